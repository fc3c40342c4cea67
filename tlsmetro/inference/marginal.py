"""The posterior of one of two unknowns, with the other integrated out."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._checks import Array
from .._numerics import EPS, chunks
from ..models.model import Model
from ..models.response import Response
from ..priors import Prior
from ..quadrature.panels import WEIGHTS, Panels, enumerate_parts, roughness
from .cells import NODES, TOLERANCE, Plane, log_likelihoods, sides
from .likelihood import Likelihood
from .posterior import Posterior

UNRESOLVED = 1e-3  # an interpolation error that only cells of no weight are left with
HIGHEST = 2  # a cap on a polynomial, lest that of an unresolved cell overshoot its nodes wildly
LEVEL = 10 * TOLERANCE  # a slope that changes the average by less across a panel is only its error


class Averaged(Prior):
    """One unknown's prior, times the likelihood averaged over the other's prior.

    That average is a sum of polynomials, one for each interval that some cells span on this `axis`.
    """

    worst_noise = TOLERANCE

    def __init__(self, plane: Plane, axis: int) -> None:
        self.own, other, cells = plane.priors[axis], plane.priors[1 - axis], plane.cells
        self.support, self.poles, self.kinks = self.own.support, self.own.poles, self.own.kinks
        self.end_powers, self.noise = self.own.end_powers, self.own.noise
        ends, interval = np.unique(cells["ends"][:, axis], axis=0, return_inverse=True)
        self.panels, self.break_points = Panels(*ends.T), np.unique(ends)

        logs = np.full(self.panels.x.shape, -np.inf)
        for part in chunks(cells.size, NODES):
            values = log_likelihoods(cells[part]).swapaxes(1, 1 + axis)
            values += other.log_weights(sides(cells[part])[1 - axis])[:, None] + np.log(WEIGHTS)
            np.logaddexp.at(logs, interval.ravel()[part], np.logaddexp.reduce(values, axis=-1))
        self.top = logs.max(1)
        logs -= self.top[:, None]
        # The logarithm keeps its digits in the tails, but is no polynomial where the sum is 0.
        error = roughness(np.exp(logs))
        self.logarithmic = (roughness(logs) < error + TOLERANCE) | (error > UNRESOLVED)
        self.values = np.where(self.logarithmic[:, None], logs, np.exp(logs))

    def _average(self, x: Array, slope: bool = False) -> Array:
        """The logarithm of the average at x, or its slope."""
        inside = x.clip(self.break_points[0], np.nextafter(self.break_points[-1], -np.inf))
        points, back = np.unique(inside, return_inverse=True)
        # There is a term for each pair of a panel and a point in it.
        first = points.searchsorted(self.panels.low)
        panel, point, _ = enumerate_parts(points.searchsorted(self.panels.high) - first)
        point += first[panel]
        at, values, logarithmic = points[point], self.values[panel], self.logarithmic[panel]

        heights = np.minimum(np.vecdot(self.panels.basis(panel, at), values), HIGHEST)
        plain = np.where(logarithmic, 1, np.maximum(heights, EPS))
        logs = self.top[panel] + heights * logarithmic + np.log(plain)
        total = np.full(points.size, -np.inf)
        np.logaddexp.at(total, point, logs)
        if slope:
            rates = np.vecdot(self.panels.basis(panel, at, slope=True), values) / plain
            terms = np.exp(logs - total[point]) * [rates, LEVEL / self.panels.width[panel]]
            total, error = (np.bincount(point, term, points.size) for term in terms)
            total *= abs(total) > error
        return total[back].reshape(x.shape)

    def log_density(self, x: Array) -> Array:
        return self.own.log_density(x) + self._average(x)

    def log_slope(self, x: Array) -> Array:
        return self.own.log_slope(x) + self._average(x, slope=True)

    def log_weights(self, panels: Panels) -> Array:
        return self.own.log_weights(panels) + self._average(panels.x)


class _Blank(Response):
    """A model that says nothing, for a posterior whose prior already holds the data."""

    noise, resolution = 0.0, np.inf

    def probability(self, x: Array, /, *args: Any, **controls: Any) -> Array:
        return np.full_like(x, 0.5)


class Marginal(Posterior):
    """The posterior of x (`axis` 0) or of the nuisance (1). `label` names it on a plot."""

    def __init__(self, plane: Plane, axis: int, label: str) -> None:
        blank = _Blank()
        blank.label = label
        super().__init__(Averaged(plane, axis), Likelihood.of(Model(blank), 0, 0))
        self.prior, self.plane = plane.priors[axis], plane

    @property
    def log_evidence(self) -> float:
        """The logarithm of the probability of these counts, averaged over both priors."""
        total = self.log_normaliser + self.plane.likelihood.data.constant
        for prior in self.plane.priors:
            prior.require_proper()
            total -= prior.log_normaliser
        return float(total)
