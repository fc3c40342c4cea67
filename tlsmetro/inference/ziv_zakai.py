"""The Ziv-Zakai bound: an estimator can do no better than the tests between pairs of values.

The integrand has kinks, on the diagonal and between aliases. Giving x and y grids of unrelated
spacing makes their errors average out, and only pairs whose shots look alike are visited.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from .._numerics import EPS, TINY, chunks
from .._progress import progress
from ..models.model import Model, Values
from ..priors import Prior, as_prior
from .banded import by_count, by_point
from .bounds import for_each_setting

MAX_WIDTHS = 100_000  # the length of the path that p or the state follows, in standard deviations
PAIRS = 2e7  # in a pass, for each unit of fineness; beyond this, x takes fewer points than y
REACH = 11.0  # standard deviations at which two values are confused less than once in 10^7 tests
TAIL = 6  # the counts summed over lie within this many standard deviations, and as many counts
GROWTH, PASSES = 1.45, 10  # each pass is this much finer than the last
# The first fineness, and the passes that must agree. One coarse pass errs by less than SKETCHY.
FINE, COARSE, SKETCHY = (0.3, 3), (0.2, 1), 0.01
FEWEST_CELLS = 200  # that are spread over the prior, at a fineness of 1
FLATTENING = 0.2  # they follow this power of its density, so that its tails get some
BLOCK = 256  # the most points that share their neighbours
FAINTEST = -300  # a floor for the logarithm of a probability, as underflow is slow
GOLDEN = (1 + 5**0.5) / 2
GAUSS_NODES, GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(3)


def ziv_zakai(
    model: Model, prior: Prior, shots: ArrayLike, quantum: bool = False, *, tolerance: float = 1e-4
) -> Values:
    """The Ziv-Zakai bound on the Bayesian mean-square error of any estimator, for any prior.

    It is half the integral over x < y of (y - x) sum_k min(w_k(x), w_k(y)), where w_k is the
    prior times the probability of k clicks. The sum is the error of the best test between x and y.

    Parameters
    ----------
    model : Model
    prior : Prior, or a continuous distribution of scipy.stats
    shots : int or array
        Broadcasts against the controls.
    quantum : bool
        Whether the test may be any joint measurement of all the copies. Its error is then
        Helstrom's; for mixed states, his lower bound from the fidelity.
    tolerance : float
        The relative error allowed. The value is rounded down by half of it, to stay a bound. With
        dozens of aliases it may be rounded down by more, up to 1%.

    Returns
    -------
    float or ndarray
        It is inf if the prior's variance is.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> round(tm.ziv_zakai(tm.Rabi(omega=1, b0=1), tm.Uniform(1.5, 5), shots=8), 3)
    0.395
    """
    prior, name = as_prior(prior), "tolerance"
    tolerance = _checks.single(name, _checks.positive(name, _checks.fraction(name, tolerance)))

    def bounds(one: Model, x: Array, weights: Array, shots: Array) -> list[float]:
        pairs = _Pairs(one, prior, quantum, x, weights)
        return [pairs.bound(n, tolerance) for n in progress(shots)]

    return for_each_setting(bounds, model, prior, quantum, shots)


class _Pairs:
    """The double integral for one setting and one prior, at any number of shots."""

    def __init__(self, model: Model, prior: Prior, quantum: bool, x: Array, weights: Array) -> None:
        self.model, self.prior, self.quantum, self.x = model, prior, quantum, x
        # Cells are spread along the path of the state, and over the prior and its variance. The
        # second kind are what resolves a turn of p, where the path all but stops.
        self.path = _travelled(self._points(x))
        z = (x - prior.mean()) / prior.std()
        need = (weights * (1 + z**2)) ** FLATTENING * np.gradient(np.arcsinh(z)) ** (1 - FLATTENING)
        self.bulk = (need.cumsum() - need / 2) / need.sum()
        steps = model.landmarks(x[0], x[-1]) if model.has_steps else np.empty(0)
        self.jumps = np.append(prior.kinks[0], steps)

    def _points(self, x: Array) -> Array:
        """Points whose distance is that between the shots at each x, in standard deviations.

        They are twice the roots of p and 1 - p; or for states, unit vectors u such that the
        fidelity is (1 + u.v)/2.
        """
        if not self.quantum:
            return 2 * np.sqrt(self.model.probabilities(x)).T
        r = self.model.bloch(x)
        return np.c_[r, np.sqrt(np.maximum(1 - np.vecdot(r, r), 0))]

    def bound(self, shots: float, tolerance: float) -> float:
        """Refine until the last passes agree; then round down."""
        widths = self.path[-1] * shots**0.5
        if widths > MAX_WIDTHS:
            raise ValueError(
                f"this Ziv-Zakai bound would take too long: the support spans {widths:,.0f} "
                f"widths of the likelihood, and the limit is {MAX_WIDTHS:,}; use fewer shots or a "
                "narrower prior"
            )
        values, (start, needed) = [], FINE if tolerance < SKETCHY else COARSE
        for fineness in progress(start * GROWTH ** np.arange(PASSES), "pass"):
            value, thinned = self._integral(shots, fineness)
            values.append(value)
            spread = np.ptp(values[-needed:]) if len(values) >= needed else np.inf
            if spread <= tolerance * value:
                return value * (1 - tolerance / 2)
            if thinned and fineness > 1 and spread <= SKETCHY * value:  # it now settles very slowly
                return value - spread
        raise ValueError(
            f"this Ziv-Zakai bound does not settle to the tolerance {tolerance:g}, as its last "
            f"values are {values[-3:]}; allow a larger one"
        )

    def _grid(self, measure: Array, cells: float) -> tuple[Any, ...]:
        """Gauss nodes on cells of equal measure, with their widths, points and prior densities."""
        edges = np.interp(np.linspace(measure[0], measure[-1], int(cells) + 2), measure, self.x)
        edges = np.union1d(edges, self.jumps)[:, None]
        half = np.diff(edges, axis=0) / 2
        x = self.prior.clip((edges[:-1] + half * (1 + GAUSS_NODES)).ravel())
        return x, (half * GAUSS_WEIGHTS).ravel(), self._points(x), self.prior.pdf(x)

    def _integral(self, shots: float, fineness: float) -> tuple[float, bool]:
        """One pass, with `fineness` cells to a standard deviation, and whether x had fewer."""
        from scipy.spatial import KDTree  # slow to import, and every plot imports this file

        widths, reach = self.path * shots**0.5, REACH / max(shots, 1) ** 0.5
        measure = widths + (FEWEST_CELLS + widths[-1]) * self.bulk
        y, dy, v, prior_y = self._grid(measure, cells := fineness * measure[-1])
        tree = KDTree(v)
        neighbours = tree.query_ball_point(v[:: y.size // 50 + 1], reach, return_length=True).mean()
        affordable = fineness * max(PAIRS / neighbours / GAUSS_NODES.size, FEWEST_CELLS)
        x, dx, u, prior_x = self._grid(measure, min(cells / GOLDEN, affordable))

        # Points that lie close together share their neighbours.
        order = np.arange(x.size) if self.quantum else np.argsort(u[:, 0] - u[:, 1])
        group = (2 * _travelled(u[order]) / reach + np.arange(x.size) / BLOCK).astype(int)
        overlap = partial(_overlap, fineness=cells / (1 + 2 * widths[-1]))
        least_error = _helstrom if self.quantum else overlap
        total = 0.0
        for i in np.split(order, np.flatnonzero(np.diff(group)) + 1):
            centre = u[i[i.size // 2]]
            radius = reach + np.linalg.norm(u[i] - centre, axis=1).max()
            near = np.array(tree.query_ball_point(centre, radius), int)
            for part in chunks(near.size, 4 * i.size):
                j = near[part]
                errors = least_error(u[i], v[j], prior_x[i, None], prior_y[j], shots)
                total += dx[i] @ (errors * abs(x[i, None] - y[j])) @ dy[j]
        return total / 4, affordable < cells / GOLDEN


def _travelled(points: Array) -> Array:
    """The length of the path up to each point."""
    return np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1)).cumsum()


def _overlap(u: Array, v: Array, a: Array, b: Array, shots: float, fineness: float) -> Array:
    """sum_k min(a P(k|u), b P(k|v)). A wide binomial needs only every few counts."""
    from scipy.spatial.distance import cdist

    p, q = u.T**2 / 4
    spread = np.sqrt(shots * p * q)
    first, last = shots * p - TAIL * (spread + 1), shots * p + TAIL * (spread + 1)
    stride = max(int(spread.min() / (2 * fineness**0.5)), 1)
    k = np.arange(int(max(first.min(), 0)), min(last.max(), shots + 1), stride)
    logs = np.dot(by_point(*np.r_[u, v].T ** 2 / 4).T, by_count(k, int(shots)).T)
    chances = np.exp(np.maximum(logs, FAINTEST)) * np.append(a, b)[:, None]
    one, other = np.split(chances, [len(u)])
    # min(s, t) = (s + t - |s - t|)/2. If one prior density is tiny, that is rounding alone.
    s, t = one.sum(1, keepdims=True), other.sum(1)
    return stride * np.clip((s + t - cdist(one, other, "cityblock")) / 2, 0, np.minimum(s, t))


def _helstrom(u: Array, v: Array, a: Array, b: Array, shots: float) -> Array:
    """(a + b - sqrt((a + b)^2 - 4 a b F^N))/2 for fidelity F, in a form that does not cancel."""
    from scipy.spatial.distance import cdist

    log_fidelity = shots * np.log1p(-np.minimum(cdist(u, v, "sqeuclidean") / 4, 1 - EPS))
    fidelity, total = np.exp(np.maximum(log_fidelity, FAINTEST)), np.maximum(a + b, TINY)
    mixed = 4 * (a / total) * (b / total) * fidelity
    return total * mixed / (2 + 2 * np.sqrt(np.maximum(1 - mixed, 0)))
