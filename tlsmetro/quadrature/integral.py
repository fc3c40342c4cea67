"""A function on its panels, continued as a power law beyond them: its moments and quantiles."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._checks import Array
from .._numerics import find_roots
from .density import Density
from .mesh import tails
from .panels import ORDER, WEIGHTS, Panels, antiderivative, polynomial

#: A tail whose decay is below this diverges. It allows for the rounding of a measured power.
MARGINAL = 1e-6
#: The most that continuing a tail as a power law may cost, as a share of the integral.
TAIL_ERROR = 1e-8
_STEEPEST = 1e6  # a decay past which a tail is a wall


@dataclass(frozen=True)
class Integral:
    """Rows of functions on the same sorted panels. Made by :meth:`of`.

    Attributes
    ----------
    panels : Panels
    values : array of shape (rows, nodes)
        The function times dx/ds, divided by exp(log_total).
    log_total : array of shape (rows,)
        The logarithm of the integral of the original density.
    decay, bend : arrays of shape (rows, 2)
        Towards each end, the e-folds that the weight per unit of ln|x| loses in an e-fold of x,
        and how much that has still been changing. The decay is inf where there is no tail.
    outwards : array of two
        +1 where x grows in size towards an end, and -1 where it shrinks.
    reach : array of two
        |x| / (dx/ds) at the outermost nodes; zero if the panels stop short of a tail.
    """

    panels: Panels
    values: Array
    log_total: Array
    decay: Array
    bend: Array
    outwards: Array
    reach: Array

    @classmethod
    def of(cls, density: Density, panels: Panels, logs: Array, edges: Array) -> Integral:
        """The normalised density, from its `logs` at the nodes and the `edges` of its support."""
        logs = logs.reshape(-1, panels.x.size)
        top = logs.max(1, keepdims=True)
        outwards, reach = np.where(np.isinf(density.support), 1, -1), np.zeros(2)
        decay, bend = np.full((len(logs), 2), np.inf), np.zeros((len(logs), 2))
        for end, probes in tails(density.support, edges):
            inner, outer = -outwards[end] * (density.tail_powers(probes).T + 1)
            decay[:, end] = outer
            np.subtract(outer, inner, where=np.isfinite(outer), out=bend[:, end])
            if edges[end] in (panels.low[0], panels.high[-1]):
                reach[end] = abs(edges[end]) / panels.stretch[end, end]
        values = np.exp(logs - top)
        total = cls(panels, values, top, decay, bend, outwards, reach).followed
        values /= total[:, None]
        return cls(panels, values, top[:, 0] + np.log(total), decay, bend, outwards, reach)

    @property
    def x(self) -> Array:
        """The nodes, flat."""
        return self.panels.x.ravel()

    @cached_property
    def masses(self) -> Array:
        """The integral on each panel, of shape (rows, panels)."""
        return (self.values.reshape(-1, ORDER) @ WEIGHTS).reshape(len(self.values), -1)

    @property
    def followed(self) -> Array:
        """The integral, with each tail followed as if it converged."""
        return self.masses.sum(1) + (self.tails.sum(1) if self.reach.any() else 0)

    @cached_property
    def tails(self) -> Array:
        """The integral beyond each end of the panels, of shape (rows, 2)."""
        return self.values[:, [0, -1]] * self.reach / np.maximum(self.decay, MARGINAL)

    @property
    def diverges(self) -> np.ndarray:
        """Whether the integral is infinite towards each end, of shape (rows, 2)."""
        return self.decay <= MARGINAL

    @cached_property
    def centre(self) -> Array:
        """The node with the greatest value, in each row. Moments about it keep their digits."""
        return self.x[self.values.argmax(1)]

    def weights(self) -> Array:
        """The share of the integral that each node stands for."""
        return (self.values.reshape(-1, ORDER) * WEIGHTS).reshape(self.values.shape)

    @np.errstate(over="ignore", invalid="ignore")
    def times(self, factor: Array, power: int = 0) -> Integral:
        """The function times a `factor` at the nodes, which goes as |x|^power in the tails."""
        decay = self.decay - np.maximum(self.outwards * power, 0)
        return replace(self, values=self.values * factor, decay=decay)

    def total(self) -> Array:
        """The integral of each row; inf if it diverges."""
        if self.bend.any():
            error = abs(self.tails * self.bend) / np.maximum(self.decay, MARGINAL)
            unsure = error > TAIL_ERROR * abs(self.masses).sum(1, keepdims=True)
            if np.where(self.diverges, self.bend > MARGINAL, unsure).any():
                raise ValueError(
                    "this moment rests on a tail that is no power law as far out as it can be "
                    "followed; use the median and an interval, or a finite support"
                )
        return np.where(self.diverges.any(1), np.inf, self.followed)

    def mean(self) -> Array:
        """The mean of x; infinite if one tail diverges."""
        offset = self.x - self.centre[:, None]
        if self.decay.min() == np.inf:  # no tails
            return np.vecdot(self.weights(), offset) + self.centre
        first = self.times(offset, 1)
        if first.diverges.all(1).any():
            raise ValueError("the mean does not exist, as both tails diverge; use 'median'")
        return np.where(first.diverges[:, 0], -1, 1) * first.total() + self.centre

    @cached_property
    def _running(self) -> Array:
        """The integral up to the start of each panel, and to the end of the last."""
        return np.hstack((self.tails[:, :1], self.masses)).cumsum(1)

    def _within_panel(self, index: np.ndarray) -> tuple[Array, Array]:
        """For the panels `index`, the integral up to their starts, and a polynomial from there."""
        rows = np.arange(len(self.values))
        by_panel = self.values.reshape(rows.size, -1, ORDER)
        return self._running[rows, index], antiderivative(by_panel[rows, index])

    def _heavy_ends(self) -> Iterator[tuple[int, float, Array]]:
        """Each side with a tail, its last node, and the power of |x| that its mass follows."""
        for side in np.flatnonzero(self.tails.any(0)):
            power = -self.outwards[side] * self.decay[:, side].clip(MARGINAL, _STEEPEST)
            yield int(side), self.x[-side], power

    @np.errstate(all="ignore")
    def below(self, x: Array) -> Array:
        """The integral up to x: one x for each row, or many for a single row."""
        index, s = self.panels.locate(x)
        start, series = self._within_panel(index)
        total = start + polynomial(series, s)
        for side, last, power in self._heavy_ends():
            passed = self.tails[:, side] * (1 - abs(x / last) ** power)
            total += np.where(x > last, passed, 0) if side else np.where(x < last, -passed, 0)
        return total

    @np.errstate(all="ignore")
    def quantile(self, level: Array | float) -> Array:
        """The x below which a share `level` of the integral lies: many only for a single row."""
        whole = self._running[:, -1] + self.tails[:, 1]
        target, inner = level * whole, self._running[:, 1:-1]
        if len(inner) == 1:
            index = np.searchsorted(inner[0], target)
        else:
            index = (inner < target[:, None]).sum(1)
        start, series = self._within_panel(index)
        rest, ends = target - start, np.zeros(index.size)
        s = find_roots(
            lambda s, i: polynomial(series.take(i, 1), s) - rest[i], ends, ends + 1, 1e-12
        )
        x = self.panels.place(index, s)[0]
        for side, last, power in self._heavy_ends():
            share = (whole - target if side else target) / self.tails[:, side]
            x = np.where(share < 1, last * share ** (1 / power), x)
        return x
