"""Moments, quantiles, estimators and their costs, for every row of a record at once."""

from collections.abc import Iterator
from functools import cached_property
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from ... import _checks
from ..._checks import Array
from ..._numerics import find_roots
from .panels import WEIGHTS, antiderivative, polynomial
from .quadrature import MARGINAL, Density, Rule, integrate, tail_decay
from .record import Record

COSTS = ("mean", "median", "relative_mean", "relative_median", "log_mean")
ESTIMATORS = ("mode", *COSTS)


def check_estimator(name: str, support: tuple[float, float], *, costed: bool = False) -> str:
    _checks.choice("name", name, ESTIMATORS)
    if costed and name == "mode":
        raise ValueError(
            "the mode minimises a hit-or-miss cost, which gives no error or risk; use a credible "
            "interval, or judge it by another estimator's cost, as in cost='mean'"
        )
    if name.startswith(("relative", "log")) and support[0] < 0:
        raise ValueError(
            f"{name!r} needs a positive unknown, but the support ({support[0]:g}, {support[1]:g}) "
            "includes negative values; use 'mean' or 'median'"
        )
    return name


def matched_error(name: str, estimate: Array, cost: Array, level: float) -> Array:
    """The expected cost as a width: that of the credible interval, for a narrow Gaussian."""
    width = -2 * NormalDist().inv_cdf((1 - _checks.credibility(level)) / 2)
    spread = width * (cost * np.sqrt(np.pi / 2) if name.endswith("median") else np.sqrt(cost))
    if name in ("mean", "median"):
        return spread
    with np.errstate(over="ignore"):
        relative = 2 * np.sinh(spread / 2) if name == "log_mean" else spread
    # An estimate driven to zero by a divergent moment is off by an unbounded factor.
    return np.where(estimate > 0, estimate, np.inf) * relative


class Summary:
    """The normalised posteriors of a record's rows, on one quadrature rule."""

    def __init__(self, record: Record, prior: Density, rule: Rule) -> None:
        self.record, self.prior, self.rule, self.panels = record, prior, rule, rule.panels
        self.x, self.span = rule.panels.x.ravel(), (rule.panels.low[0], rule.panels.high[-1])
        self.decay = tail_decay(record, prior, rule.edges)
        self._infinite = np.isinf(prior.support)

        density = record.log_likelihood(*record.probabilities(self.x))
        density += rule.log_prior.ravel()
        heaviest = density.argmax(1)
        self.centre = self.x[heaviest]
        top = density[np.arange(len(density)), heaviest]
        density -= top[:, None]
        self._density = np.exp(density, out=density)  # per unit of s, and not yet normalised
        self._weights = np.tile(WEIGHTS, len(rule.log_prior))
        # A tail goes on from each end node, unless the panels stop short of that end.
        self._rim = np.zeros(self.decay.shape)
        for end in (0, -1):
            if self.span[end] == rule.edges[end]:
                self._rim[:, end] = density[:, end] * abs(
                    self.x[end] / self.panels.stretch[end, end]
                )
        self.proper = bool((self.decay > MARGINAL).all())
        self._beyond = self._rim / np.maximum(self.decay, MARGINAL)
        self._total = density @ self._weights + self._beyond.sum(1)
        self.log_total = top + np.log(self._total)

    @classmethod
    def of(cls, record: Record, prior: Density, **options: Any) -> Self:
        """The posteriors on a rule of their own, with the `options` of :func:`integrate`."""
        return cls(record, prior, integrate(record, prior, **options))

    def require_proper(self) -> None:
        if not self.proper:
            row, side = np.argwhere(self.decay <= MARGINAL)[0]
            raise ValueError(
                f"the posterior is improper: for {self.record.counts[row].sum():.0f} counts in "
                f"{self.record.total:.0f} shots, prior times likelihood has infinite weight "
                f"towards x = {self.prior.support[side]:g}; use a finite support or a proper prior"
            )

    def weights(self) -> Array:
        """The probability that each node stands for."""
        return self._density * self._weights / self._total[:, None]

    def _margin(self, power: int) -> Array:
        """The decay that is left at each end once the density is multiplied by |x|^power."""
        return self.decay - np.maximum(np.where(self._infinite, power, -power), 0)

    def _tails(self, values: Array, margin: Array) -> Array:
        """The integral of the density times values beyond each end, where it decays at `margin`."""
        return self._rim * values[..., [0, -1]] / np.maximum(margin, MARGINAL)

    def average(self, values: Array, power: int = 0) -> Array:
        """The mean of values at the nodes, which go as |x|^power; inf where that diverges."""
        margin = self._margin(power)
        with np.errstate(over="ignore", invalid="ignore"):
            if values.ndim == 1:
                inside = self._density @ (values * self._weights)
            else:
                inside = (self._density * values) @ self._weights
            mean = (inside + self._tails(values, margin).sum(1)) / self._total
        return np.where((margin > MARGINAL).all(1), mean, np.inf)

    def _running(self, values: Array | None, power: int) -> tuple[Array, Array, Array]:
        """The integrand by panel, its integral up to the start of each panel, and its tails."""
        integrand = self._density if values is None else self._density * values
        tails = self._beyond if values is None else self._tails(values, self._margin(power))
        masses = (integrand.reshape(-1, WEIGHTS.size) @ WEIGHTS).reshape(len(integrand), -1)
        running = np.hstack((tails[:, :1], masses)).cumsum(1)
        return integrand.reshape(*masses.shape, -1), running, tails

    @cached_property
    def _mass(self) -> tuple[Array, Array, Array]:
        return self._running(None, 0)

    def _heavy_ends(self, tails: Array, power: int) -> Iterator[tuple[int, float, Array]]:
        """Each side with weight beyond the last node, that node, and the tail's power of |x|."""
        for side in np.flatnonzero(tails.any(0)):
            sign = -1 if self._infinite[side] else 1
            yield int(side), self.x[-side], sign * self._margin(power)[:, side].clip(MARGINAL, 1e6)

    def below(self, x: Array, values: Array | None = None, power: int = 0) -> Array:
        """The integral of the density (times values) up to x: one x a row, or many for one row."""
        integrand, running, tails = self._mass if values is None else self._running(values, power)
        index, s = self.panels.locate(x)
        rows = np.arange(len(running))
        total = running[rows, index] + polynomial(antiderivative(integrand[rows, index]), s)
        for side, last, exponent in self._heavy_ends(tails, power):
            with np.errstate(all="ignore"):
                passed = tails[:, side] * (1 - abs(x / last) ** exponent)
            total += np.where(x > last, passed, 0) if side else np.where(x < last, -passed, 0)
        return total / self._total

    def quantile(self, level: Array, values: Array | None = None, power: int = 0) -> Array:
        """The inverse of `below`, with `level` a share of the whole integral."""
        integrand, running, tails = self._mass if values is None else self._running(values, power)
        rows = np.arange(len(running))
        whole = self._total if values is None else running[:, -1] + tails[:, 1]
        target = level * whole
        if rows.size == 1:
            index = np.searchsorted(running[0, 1:-1], target)
        else:
            index = (running[:, 1:-1] < target[:, None]).sum(1)
        series, rest = antiderivative(integrand[rows, index]), target - running[rows, index]
        ends = np.zeros(index.size), np.ones(index.size)
        s = find_roots(lambda s, i: polynomial(series[i], s) - rest[i], *ends, 1e-12)
        x = self.panels.place(index, s)[0]
        for side, last, exponent in self._heavy_ends(tails, power):
            with np.errstate(all="ignore"):
                share = (whole - target if side else target) / tails[:, side]
                x = np.where(share < 1, last * share ** (1 / exponent), x)
        return x

    def estimate(self, name: str) -> Array:
        """The value that minimises the expected cost `name`."""
        x, centre = self.x, self.centre
        if name == "median":
            return self.quantile(np.array([0.5]))
        if name == "mean":
            left, right = (self._margin(1) <= MARGINAL).T
            if (left & right).any():
                raise ValueError("the mean does not exist, as both tails diverge; use 'median'")
            return np.where(left, -np.inf, centre + self.average(x - centre[:, None], 1))
        if name == "log_mean":
            if (self._beyond.sum(1) > 1e-10 * self._total).any():
                raise ValueError("the tails are too heavy to compute 'log_mean'; use 'median'")
            return centre[0] * np.exp(self.average(np.log(x / centre[0])))
        inverse = centre[0] / x
        if name == "relative_median":
            finite = (self._margin(-1) > MARGINAL).all(1)
            return np.where(finite, self.quantile(np.array([0.5]), inverse, -1), 0.0)
        first, second = self.average(inverse, -1), self.average(inverse**2, -2)
        return centre[0] * np.where(np.isfinite(second), first, 0) / second

    def cost(self, name: str, estimate: Array) -> Array:
        """The expected cost `name` of reporting `estimate`."""
        relative = name.startswith(("relative", "log"))
        zero = relative & (estimate == 0)
        usable = np.isfinite(estimate) & ~zero
        guess = np.where(usable, estimate, self.centre)
        miss = self.x - guess[:, None]
        if name == "log_mean":
            logs = np.log(self.x / guess[0]) - np.log(guess / guess[0])[:, None]
            return np.where(usable, self.average(logs**2), np.inf)
        if relative:
            miss /= self.x
        sign = -1 if relative else 1
        if name.endswith("mean"):
            cost = self.average(miss**2, 2 * sign)
        else:  # the absolute value has a kink, so integrate up to it
            cost = self.average(miss, sign) - 2 * self.below(guess, miss, sign)
        return np.where(usable, cost, np.where(zero, 1.0, np.inf))
