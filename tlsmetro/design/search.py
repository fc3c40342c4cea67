"""The search for the best setting: a grid, and then a descent into each of its valleys."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import Array
from .._numerics import chunks
from .._progress import progress
from ..models.model import Model
from .evolution import descend
from .grid import Grid
from .objective import Objective, weighted

ROUGH = 1e-6  # the tolerance of averages during a search
TIE = 1e-9  # the relative difference below which two costs on the grid are the same
SAME = 10 * ROUGH  # and that for two optima between its points
FINE = 1e-11  # the precision of a cost that is no average; it places an optimum to about 1e-6
RIVALS = 2  # a valley can be the best if its grid point costs up to this many times the least
MAX_LISTED = 32  # settings that share the least cost
BATCH = 600  # evaluations of the model that take hardly longer than one
AVERAGE_COST = 50  # evaluations of the model in an average, at the least


@dataclass(frozen=True)
class Drive:
    """The best setting that a search found.

    Attributes
    ----------
    controls : dict
        The values of the controls that were searched, by name.
    cost : float
        The :func:`drive_cost` there, with the scaling of the search.
    cfi, qfi : float
        The classical and quantum Fisher information per shot, unscaled; their means for an
        interval or a prior. `qfi` is None for a model with no state.
    equivalent : list of dict
        Other settings found with the same cost. Where such settings form a curve, some of them.
    model : Model
        The model at this setting.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.optimal_drive(tm.Thermometer(), 1, bounds={"gap": (0.1, 10)})
    Drive(gap=2.39936; cost 2.27672, F = 0.439229, 0 equivalent)
    """

    controls: dict[str, float]
    cost: float
    cfi: float
    qfi: float | None
    equivalent: list[dict[str, float]]
    model: Model

    def __repr__(self) -> str:
        setting = ", ".join(f"{name}={value:.6g}" for name, value in self.controls.items())
        others = len(self.equivalent)
        return f"Drive({setting}; cost {self.cost:.6g}, F = {self.cfi:.6g}, {others} equivalent)"


class Search:
    """The two terms of the cost on a grid, and the best drives that they lead to."""

    def __init__(self, grid: Grid, objective: Objective) -> None:
        self.grid, self.objective = grid, objective
        self._work = 1 if objective.prior is None else AVERAGE_COST
        terms = np.empty((2, *grid.shape))
        first, *rest = np.indices(grid.shape, sparse=True)
        for slab in progress([*chunks(first.size, terms[0, 0].size * self._work)]):
            terms[0, slab], terms[1, slab] = objective(grid.at([first[slab], *rest]), ROUGH)
        self.gap, self.variance = terms.reshape(2, -1)
        if np.isinf(self.variance).all():
            raise ValueError(
                "every setting on the grid has F = 0 at x, or somewhere in the interval, and so "
                "an infinite cost; change the bounds or the points, or average F with a prior such "
                "as tm.Uniform"
            )
        if objective.prior is not None and not self.variance.all():
            raise ValueError("the mean of F over x diverges, so no setting is best; narrow x")

    def on_grid(self, weights: Array) -> list[Drive]:
        """The best point of the grid, for each weight."""
        drives, candidates = {}, np.flatnonzero(self.variance < np.inf)
        for alpha in np.unique(weights)[::-1]:
            variance = self.variance[candidates]
            cost = weighted(alpha, self.gap[candidates], variance)
            tied = np.flatnonzero(cost <= cost.min() * (1 + TIE))
            best = candidates[tied[cost[tied].argsort(kind="stable")][:MAX_LISTED]]
            drives[alpha] = self._drive(
                np.transpose(np.unravel_index(best, self.grid.shape)), alpha
            )
            # A smaller weight never chooses a larger variance.
            candidates = candidates[variance <= variance[tied].max() * (1 + ROUGH)]
        return [drives[alpha] for alpha in weights.flat]

    def anywhere(self, alpha: float) -> Drive:
        """The best point in any of the grid's valleys."""
        from scipy.ndimage import minimum_filter

        def cost(places: Array) -> Array:
            return weighted(alpha, *self.objective(self.grid.at(places.T), ROUGH)).T

        heights = weighted(alpha, self.gap, self.variance).reshape(self.grid.shape)
        lowest = heights == minimum_filter(heights, 3, mode="nearest")
        starts = np.argwhere(lowest & (heights <= RIVALS * heights.min()))
        top, precision = np.subtract(heights.shape, 1), FINE if self._work == 1 else ROUGH
        batches = progress([*chunks(len(starts), 10 * self._work)])
        ends = [
            descend(cost, starts[batch], top, precision, BATCH // self._work) for batch in batches
        ]
        places, costs = map(np.concatenate, zip(*ends, strict=True))
        best: list[Array] = []
        for i in costs.argsort(kind="stable")[:MAX_LISTED]:
            distinct = all(abs(places[i] - other).max() > 0.5 for other in best)
            if distinct and costs[i] <= costs.min() * (1 + SAME):
                best.append(places[i])
        return self._drive(best, alpha)

    def _drive(self, places: Any, alpha: float) -> Drive:
        best, *others = [{n: float(v) for n, v in self.grid.controls(at).items()} for at in places]
        model, objective = self.grid.model.replace(**best), self.objective
        cfi = float(objective.mean(Model.cfi, model))
        qfi = float(objective.mean(Model.qfi, model)) if model.has_state else None
        return Drive(best, float(weighted(alpha, *objective(model))), cfi, qfi, others, model)
