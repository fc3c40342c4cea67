"""Prior times likelihood for two unknowns, integrated on rectangles that split where it matters.

A cell is a panel in x times a panel in the nuisance y. As for one unknown, the range of p on a
cell puts a ceiling on the likelihood there, and the cell is split until it is resolved or cannot
matter. Nothing is assumed of the shape, so aliases and curved ridges are found alike.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from .._checks import Array
from .._numerics import EPS, TINY, chunks
from .._progress import one_job, progress
from ..models.model import pick
from ..priors import Prior
from ..quadrature.panels import ORDER, ROUNDING_NOISE, WEIGHTS, Panels, roughness
from .ceiling import likelihood_ceiling
from .likelihood import Likelihood

NODES = ORDER**2
TOLERANCE = 1e-7  # a cell's interpolation error, as a share of the heaviest; sums do far better
#: Their values take 280 MB. A cell counts once more for every SETTINGS that p is computed at.
MAX_CELLS, SETTINGS = 80_000, 10
WAIT = 15  # an error within twice this many e-folds of the tolerance is never put off
NIL = -200  # the logarithm of a prior probability so small that its cell is left for later
POLYNOMIAL = 1e-8  # a log-likelihood that interpolates to this is not computed again in its cell
LOPSIDED = 1e-3  # a side whose error is this much less than the other side's is not cut
WILD = 1e-2  # a side with a greater error is cut in four, as halving would not be enough

CELL = np.dtype(
    [
        ("ends", float, (2, 2)),  # (low, high) in x, and then in y
        ("parent", float, (2, 2)),  # the ends of the cell that it was cut from
        ("logs", object),  # the log-likelihood at its nodes; until it is filled in, its parent's
        ("polynomial", bool),  # whether those values may be interpolated
        ("log_mass", float),  # of prior times likelihood
        ("log_error", float),  # the most by which that may be wrong
        ("cuts", int, 2),  # the pieces to cut each side into, if the error is too large
    ]
)


def sides(cells: np.ndarray, field: str = "ends") -> list[Panels]:
    """The cells' panels in x and in y."""
    return [Panels(*ends) for ends in cells[field].transpose(1, 2, 0)]


def log_likelihoods(cells: np.ndarray) -> Array:
    """The log-likelihood at the nodes, of shape (cells, ORDER, ORDER)."""
    return np.array(cells["logs"].tolist())


class Plane:
    """Two priors times a likelihood with one free control, resolved between the given first edges.

    Attributes
    ----------
    priors, likelihood
    cells : array of CELL
        They cover all of the plane that has any probability.
    """

    @one_job()
    def __init__(self, priors: Sequence[Prior], likelihood: Likelihood, edges: list[Array]) -> None:
        self.priors, self.likelihood, self._spent = priors, likelihood, 0.0
        rates = likelihood.data.rates
        self._perfect = likelihood.data.kernel(rates, 1 - rates)  # no p can fit better

        x, y = (np.c_[ends[:-1], ends[1:]] for ends in edges)
        self._spend(len(x) * len(y))
        cells = np.zeros(len(x) * len(y), CELL)
        cells["ends"] = np.stack(np.broadcast_arrays(x[:, None], y), axis=2).reshape(-1, 2, 2)
        prior = self._log_prior(*sides(cells)).max((1, 2))
        cells[["log_mass", "cuts"]] = -np.inf, 1
        cells["log_error"], rough = prior + self._perfect, prior > prior.max() + NIL
        while rough.any():
            cells = np.concatenate([cells[~rough], *self._split(cells[rough])])
            rough = _too_rough(cells)
        self.cells = cells[cells["log_mass"] > -np.inf]

    def nodes(self, cells: np.ndarray) -> Array:
        """Four rows: x, y, the area that each node stands for, and ln(prior times likelihood)."""
        x, y = sides(cells)
        stretch = x.stretch[..., None] * y.stretch[:, None]
        logs = log_likelihoods(cells) + self._log_prior(x, y) - np.log(stretch)
        rows = x.x[..., None], y.x[:, None], stretch * np.outer(WEIGHTS, WEIGHTS), logs
        return np.reshape(np.broadcast_arrays(*rows), (4, -1))

    def _log_prior(self, x: Panels, y: Panels) -> Array:
        """The priors at the nodes of cells with these sides, per unit of position in each."""
        return self.priors[0].log_weights(x)[..., None] + self.priors[1].log_weights(y)[:, None]

    def _spend(self, cells: float) -> None:
        self._spent += cells
        if self._spent > MAX_CELLS:
            raise ValueError(
                "the joint posterior has too fine a structure: too many fringes, or a ridge over "
                "about 10,000 times longer than wide. Narrow the priors, give a prior with heavy "
                "tails a finite support, or add settings that tell the two unknowns apart"
            )

    def _split(self, cells: np.ndarray) -> Iterator[np.ndarray]:
        """The parts of the cells, filled in, a batch at a time."""
        settings = self.likelihood.data.shots.size
        self._spend(
            cells["cuts"].prod(1) @ np.where(cells["polynomial"], 1, 1 + settings / SETTINGS)
        )
        cells["parent"] = cells["ends"]
        for axis in (0, 1):
            cuts = cells["cuts"][:, axis]
            ends = sides(cells)[axis].split(cuts)
            cells = cells.repeat(cuts)
            cells["ends"][:, axis] = np.transpose(ends)
        known = cells["polynomial"]
        for fill, some, work in (
            (self._interpolate, cells[known], 1),
            (self._evaluate, cells[~known], settings),
        ):
            if some.size:
                for part in progress([*chunks(some.size, NODES * work)], "block"):
                    yield fill(some[part])

    def _evaluate(self, cells: np.ndarray) -> np.ndarray:
        """Fill in cells from the model."""
        data = self.likelihood.data
        x, y = (prior.clip(side.x) for prior, side in zip(self.priors, sides(cells), strict=True))
        p, q = self.likelihood.probabilities(x[..., None], y[:, None])
        logs, errors = data.kernel(p, q), _roughness(p).max(0)
        p = p.reshape(cells.size, NODES, -1)
        hidden = self._hides_a_line(x, y, p)
        cells["polynomial"] = (_roughness(logs).max(0) < POLYNOMIAL) & ~hidden
        # Near a peak, a solver's error in p counts some 4 sqrt(shots) times in the logarithm.
        noise = 4 * data.total**0.5 * np.minimum(errors.max(1), self.likelihood.model.noise)
        ceiling = np.where(hidden, self._perfect, likelihood_ceiling(data, p, errors))
        return self._judge(cells, logs, ceiling, noise - hidden)

    def _hides_a_line(self, x: Array, y: Array, p: Array) -> np.ndarray:
        """Whether a formula's narrow line crosses each cell unseen, as a slanted one can."""
        hidden = np.zeros(len(x), bool)
        model = self.likelihood.model.replace(**{self.likelihood.free[0]: y[..., None]})
        if not model.noise:  # or else its landmarks are a grid, which the first cells follow
            index, marks = model.landmarks_by_setting(x.min(), x.max())
            cell = index // (ORDER * p.shape[-1])
            inside = (marks > x[cell, 0]) & (marks < x[cell, -1])
            if inside.any():
                where = cell[inside], index[inside] % p.shape[-1]
                there = pick(model, index[inside]).probability(marks[inside])
                beyond = abs(there - p.min(1)[where]) - 2 * np.ptp(p, axis=1)[where]
                hidden[where[0][beyond > POLYNOMIAL * there]] = True
        return hidden

    def _interpolate(self, cells: np.ndarray) -> np.ndarray:
        """Fill in cells from their parents, which spares a long, narrow ridge most of its cost."""
        each = np.arange(cells.size)[:, None]
        pairs = zip(sides(cells, "parent"), sides(cells), strict=True)
        x, y = (parent.basis(each, side.x) for parent, side in pairs)
        return self._judge(cells, x @ log_likelihoods(cells) @ y.mT, self._perfect, 0)

    def _judge(
        self, cells: np.ndarray, logs: Array, ceiling: Array, noise: Array | int
    ) -> np.ndarray:
        """Record the cells' masses and errors, from the log-likelihood and a ceiling on it."""
        x, y = sides(cells)
        values = logs + self._log_prior(x, y)
        peak, best = values.max((1, 2)), logs.max((1, 2))
        shape = np.exp(np.maximum(values - peak[:, None, None], 2 * np.log(EPS)))
        # No split can mend the rounding of the nodes, or that of a large logarithm.
        noise = noise + ROUNDING_NOISE * (x.rounding + y.rounding) + 8 * EPS * abs(best)
        errors = np.maximum(_roughness(shape) - noise, TINY)
        worst = errors.max(0)
        # Above its nodes, a parabola rises by at most a quarter of its steps between them.
        smooth = (logs + sum(map(abs, np.gradient(logs, 2, axis=(1, 2))))).max((1, 2))
        ceiling = np.minimum(ceiling, np.where(cells["polynomial"], smooth, np.inf))
        cells["logs"] = np.fromiter(logs, object)
        cells["log_mass"] = peak + np.log(shape @ WEIGHTS @ WEIGHTS)
        cells["log_error"] = peak + np.maximum(ceiling - best, 0) + np.log(worst)
        cells["cuts"] = np.select([errors < LOPSIDED * worst, errors > WILD], [1, 4], 2).T
        return cells


@np.errstate(divide="ignore")
def _too_rough(cells: np.ndarray) -> np.ndarray:
    """Which cells to split next. A faint peak far away may matter to a variance alone."""
    top = cells["log_mass"].max()
    mass = np.exp(cells["log_mass"] - top)
    squares = ((cells["ends"] - cells["ends"][mass.argmax()].mean(1)[:, None]) ** 2).max(2)
    errors = cells["log_error"] + np.log1p(squares @ (mass.sum() / (mass @ squares)))
    errors -= top + np.log(TOLERANCE)
    return errors > max(0, errors.max() / 2 - WAIT)  # the rest can wait, as the total may yet grow


def _roughness(values: Array) -> Array:
    """The interpolation error along x and along y, for values of shape (cells, x, y, ...)."""
    return np.array([roughness(np.moveaxis(values, axis, -1)).max(1) for axis in (1, 2)])
