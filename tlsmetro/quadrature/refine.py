"""Adaptive integration: split each panel until it is resolved, or cannot matter.

A density reports its values at a panel's nodes, and a ceiling on its values between them. The
ceiling limits the share of the integral that the panel can hold. That share times the panel's
interpolation error must fall below a tolerance.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._checks import Array
from .._numerics import EPS, chunks
from .._progress import progress
from .density import Density
from .integral import Integral
from .mesh import MAX_PANELS, check_size
from .panels import ORDER, ROUNDING_NOISE, WEIGHTS, Panels, roughness

TOLERANCE = 3e-11  # a panel's error, as a share of the total
#: A panel is dropped if its greatest possible share is below this times the tolerance.
NEGLIGIBLE = 3e-6
#: Up to this many e-folds between the highest node and the ceiling, no peak is taken to hide.
HEADROOM = 5
#: A panel of fewer floating-point numbers than this is not split.
FEWEST_NUMBERS = 1000
#: A peak may hold at most this share of its probability on a single floating-point number.
COARSEST = 1e-3
#: A support of more decades than this is wide: moments of 1/x are then resolved too.
WIDE = 4
_SMALL_JOB = 48  # panels times work, below which a round costs more than its nodes
_LARGEST_LOG = 1e12  # a logarithm past this size is no longer trusted to be merely rounded


class Survey(NamedTuple):
    """What is known on some panels. The first axis runs over them, and any second over rows."""

    low: Array
    high: Array
    logs: Array  # at the nodes
    log_mass: Array
    ceiling: Array
    error: Array  # of the interpolation, as a share of exp(ceiling)

    def select(self, which: np.ndarray) -> Survey:
        return Survey(*(field.take(which, axis=0) for field in self))


def integrate(
    density: Density,
    within: Array | None = None,
    *,
    moments: bool = True,
    tolerance: float = TOLERANCE,
    limit: float = MAX_PANELS,
) -> Integral:
    """Resolve a density, and return it normalised on its panels.

    Parameters
    ----------
    density : Density
    within : array, optional
        The sorted ends of intervals, outside which nothing is integrated.
    moments : bool
        Whether to resolve the first two moments as well as the total.
    tolerance : float
        The error allowed on one panel, as a share of the total.
    limit : int
        The number of panels past which it gives up, and raises TooManyFringes.
    """
    edges = cuts = density.edges(pieces=max(_SMALL_JOB // density.work, 16))
    wanted: slice | np.ndarray = slice(None)
    if within is not None:
        cuts = np.union1d(edges, np.clip(within, edges[0], edges[-1]))
        wanted = np.searchsorted(within, cuts[1:]) % 2 == 1
    wide = edges[-1] > 10**WIDE * edges[0] > 0 or np.inf in map(abs, density.support)
    check_size(cuts[1:][wanted].size, density.work, limit)
    pool = _survey(density, cuts[:-1][wanted], cuts[1:][wanted])
    while True:
        share = _greatest_share(pool, moments, wide)
        excess = (share * pool.error).max(1) / tolerance
        rough = excess > 1
        if not rough.any():
            break
        pieces = cuts_for(excess[rough], density.work)
        check_size(rough.size + pieces.sum(), density.work, limit)
        parts = Panels(pool.low[rough], pool.high[rough]).split(pieces)
        pool = _join([pool.select((~rough).nonzero()[0]), _survey(density, *parts)])
    kept = (share.max(1) > NEGLIGIBLE * tolerance).nonzero()[0]
    kept = kept[pool.low[kept].argsort()]
    panels = Panels(pool.low[kept], pool.high[kept])
    integral = Integral.of(density, panels, pool.logs[kept].swapaxes(0, 1), edges)
    if moments:
        _require_digits(integral)
    return integral


def cuts_for(excess: Array, work: int = 1) -> Array:
    """The pieces to cut panels into, whose errors are `excess` times too large.

    Halving a nearly resolved panel gains some three digits; a wild one is cut in six. A small job
    is cut up to five times as finely, which saves a round.
    """
    pieces = np.fmin(2 + np.log10(excess) / 3, 6).astype(int)
    return pieces * min(max(4 * _SMALL_JOB // (pieces.sum() * work), 1), 5)


def _survey(density: Density, low: Array, high: Array) -> Survey:
    parts = list(chunks(low.size, ORDER * density.work))
    if len(parts) > 1:
        return _join([_survey(density, low[part], high[part]) for part in progress(parts, "block")])
    panels = Panels(low, high)
    logs, ceiling = density.survey(panels)
    logs = logs.reshape(-1, low.size, ORDER).swapaxes(0, 1)
    peak = logs.max(-1)
    shape = np.exp(logs - peak[..., None])
    hidden = np.maximum(ceiling.reshape(-1, low.size).T - peak, 0)

    # No split can mend the rounding of x, or that of a large logarithm.
    rounding = panels.rounding[:, None]
    noise = ROUNDING_NOISE * rounding + 8 * EPS * np.minimum(abs(peak), _LARGEST_LOG)
    error = np.maximum(roughness(shape) - noise - density.noise, 0)
    error *= np.exp(-np.minimum(hidden, HEADROOM)) * (rounding < 1 / FEWEST_NUMBERS)
    return Survey(low, high, logs, peak + np.log(shape @ WEIGHTS), peak + hidden, error)


def _join(surveys: list[Survey]) -> Survey:
    return Survey(*map(np.concatenate, zip(*surveys, strict=True)))


@np.errstate(over="ignore")
def _greatest_share(pool: Survey, moments: bool, wide: bool) -> Array:
    """The most that each panel can add to the total or to a moment, as a share of it.

    A far, faint peak may hold nothing of the total and yet much of the variance.
    """
    top = pool.log_mass.max(0)
    mass, low, high = np.exp(pool.log_mass - top), pool.low[:, None], pool.high[:, None]
    factors = []
    if moments:
        centre = pool.low[mass.argmax(0)]
        distance = np.maximum(high - centre, centre - low)
        factors = [distance**2, distance] if wide else [distance**2]
        if wide and low.min() > 0:
            factors += [1 / low, 1 / low**2]
    importance = 1 / mass.sum(0) + sum(factor / np.vecdot(mass.T, factor.T) for factor in factors)
    return np.minimum(np.exp(pool.ceiling - top) * importance, 1 / EPS)


def _require_digits(integral: Integral) -> None:
    """Refuse a density that lies on so few floating-point numbers that its spread is wrong."""
    rounding = integral.panels.rounding
    if rounding.max() < COARSEST:
        return
    if (np.vecdot(integral.masses, integral.masses * rounding > COARSEST) > 0.5).any():
        x = integral.centre[0]
        raise ValueError(
            f"the probability lies on too few floating-point numbers: near {x:.6g} they are "
            f"{np.spacing(abs(x)):.2g} apart. Measure the unknown from a nearby value: for a "
            "frequency, use the detuning"
        )
