"""Prior times likelihood, as the quadrature sees it."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from .._checks import Array
from .._numerics import EPS, TINY
from ..models.mesh import search_range, turning_points
from ..quadrature.density import Density, bracket, powers
from ..quadrature.integral import Integral
from ..quadrature.mesh import SMALLEST
from ..quadrature.panels import ORDER, Panels, roughness
from .ceiling import likelihood_ceiling
from .likelihood import Likelihood

# A solver's error in p is not chased, but it may excuse no more roughness than this.
_MOST_NOISE = 1e-5
#: The probability that may rest on what is not known of p: underflow, or the far tails.
UNFOUNDED = 1e-9
_CLIFF = 1e30  # no likelihood can revive a prior that falls as so high a power, as a Gaussian does
_FLOORED = -300  # a log-evidence below this may rest on the floor under p, which is exp(-690)
_END_PROBES = np.array([1e4, 1e2])  # floating-point numbers from an end, where a power is measured
_APART = 1e-9  # of the gap between nodes: points closer than this differ by rounding alone


class Product(Density):
    """A prior times a likelihood. It is not normalised.

    Attributes
    ----------
    base : Density
        The prior.
    likelihood : Likelihood
    landmarks : array
        The model's break points.
    searched : (float, float)
        The support, or for a model without a formula the part of an infinite one that matters.
    """

    def __init__(self, base: Density, likelihood: Likelihood) -> None:
        self.base, self.likelihood, self.support = base, likelihood, base.support
        model, data = likelihood.model, likelihood.data
        self.landmarks, self.searched = search_range(model, base)
        self.break_points = np.concatenate((base.break_points, self.landmarks))
        self.poles, self.slope_accuracy = base.poles, base.slope_accuracy
        self.work = base.work + data.counts.size - 1
        # An error in p moves the log-likelihood by that times its slope: about sqrt(shots) near
        # a peak, and up to the shots where p cannot reach the observed rate.
        error = 32 * EPS + 4 * model.noise
        self.noise = base.noise + min(error * data.total**0.5, _MOST_NOISE)
        self.worst_noise = base.worst_noise + 4 * EPS * data.total + self.noise

    def held(self, x: Array) -> Array:
        """x, kept to the range in which the model is searched."""
        return x if self.searched == self.support else x.clip(*self.searched)

    def probabilities(self, x: Array) -> tuple[Array, Array]:
        """p and 1 - p, with a last axis for the settings."""
        return self.likelihood.probabilities(self.held(x))

    def survey(self, panels: Panels) -> tuple[Array, Array]:
        """The logarithm at the nodes, and a ceiling on it for each panel, so no peak can hide."""
        p, q = self.probabilities(panels.x.ravel())
        logs = self.likelihood.data.kernel(p, q)
        prior, prior_ceiling = self.base.survey(panels)
        p = p.reshape(len(prior), ORDER, -1)
        ceiling = likelihood_ceiling(self.likelihood.data, p, roughness(p.swapaxes(1, 2)))
        return logs.reshape(*logs.shape[:-1], -1, ORDER) + prior, ceiling + prior_ceiling

    def log_density(self, x: Array) -> Array:
        likelihood = self.likelihood.kernel(self.held(x))
        return likelihood + np.where(likelihood > -np.inf, self.base.log_density(x), 0)

    def log_slope(self, x: Array) -> Array:
        return self.likelihood.score(self.held(x)) + self.base.log_slope(x)

    def log_weights(self, panels: Panels) -> Array:
        logs = self.likelihood.kernel(self.held(panels.x), floored=True)
        return logs + self.base.log_weights(panels)

    def tail_powers(self, probes: Array) -> Array:
        prior = self.base.tail_powers(probes)
        return prior if abs(prior).min() > _CLIFF else prior + self._likelihood_powers(probes)

    @np.errstate(divide="ignore", invalid="ignore")
    def _likelihood_powers(self, probes: Array, origin: float = 0.0, digits: int = 12) -> Array:
        """If p and q go as powers of the distance, the likelihood's is a sum over the shots."""

        def logs(x: Array) -> Array:
            both = np.concatenate(self.probabilities(x), axis=-1)
            return np.log(both * (both > TINY)).transpose(2, 0, 1)

        data = self.likelihood.data
        times = np.concatenate((data.counts, data.misses), axis=-1)[..., None]
        found = np.where(times > 0, times * powers(logs, probes, origin).round(digits), 0).sum(-2)
        return found[:, 0] if found.ndim > 1 else found

    @cached_property
    def end_powers(self) -> Array:  # type: ignore[override]
        found = self.base.end_powers.copy()
        for side in np.flatnonzero(np.isfinite(self.support)):
            end = self.support[side]
            probes = end + (1 - 2 * side) * max(np.spacing(abs(end)), SMALLEST) * _END_PROBES
            found[side] += self._likelihood_powers(probes, end, digits=2)[0]
        return found

    @cached_property
    def kinks(self) -> Array:  # type: ignore[override]
        steps = self.landmarks if self.likelihood.model.has_steps else np.empty(0)
        return np.sort(np.hstack((self.base.kinks, bracket(steps))))

    def grid(self, *points: Array) -> Array:
        """A grid for maxima: the points, and both sides of each turn of p, which twin peaks hug."""
        x = np.unique(np.concatenate([self.edges()[[0, -1]], *map(np.ravel, points)]))
        # Where panels meet, up to three points all but coincide, and could show one turn twice.
        for _ in range(2):
            gaps = np.diff(x)
            x = x[np.r_[True, gaps[:-1] > _APART * gaps[1:], True]]
        if self.likelihood.data.shots.size > 1:
            return x
        turns, gaps = turning_points(self.likelihood.model, np.unique(self.held(x)))
        step = np.maximum(_APART * gaps, 4 * EPS * abs(turns))
        return np.union1d(x, np.clip([turns - step, turns + step], x[0], x[-1]))

    def require_answer(self, integral: Integral) -> None:
        """Refuse a posterior that is improper, or that rests on what is not known of p."""
        data, x = self.likelihood.data, integral.x
        counts = data.counts.reshape(-1, data.shots.size)
        if integral.diverges.any():
            row, side = np.argwhere(integral.diverges)[0]
            raise ValueError(
                f"the posterior is improper: for {counts[row].sum():.0f} counts in "
                f"{data.total:.0f} shots, prior times likelihood has infinite weight towards x = "
                f"{self.support[side]:g}; use a finite support or a proper prior"
            )
        if (
            self.searched != self.support
            and (integral.weights() @ (x != self.held(x)) > UNFOUNDED).any()
        ):
            raise ValueError(
                f"these counts lead far into the tail of the prior {self.base!r}, where a model "
                "without a formula is not searched; use a wider prior"
            )
        # Probabilities are floored, so weight can land where the counts cannot happen.
        if (integral.log_total + data.constant.ravel()).min() < _FLOORED:
            impossible = self.likelihood.kernel(self.held(x)) == -np.inf
            (rows,) = np.nonzero((integral.weights() * impossible).sum(1) > UNFOUNDED)
            if rows.size:
                where = f"where the prior {self.base!r} has its weight"
                raise Impossible(counts[rows[0]].sum(), data.total, where)


class Impossible(ValueError):
    """The counts need an outcome that has no probability. Its arguments: counts, shots, where."""

    def __str__(self) -> str:
        return (
            "the model cannot produce these data ({:.0f} counts in {:.0f} shots) {}: they need an "
            "outcome whose probability is 0, or below 1e-300; check the controls, the support and "
            "their units, or allow for errors with model.with_readout"
        ).format(*self.args)


def bulk(prior: Density, depth: float) -> Array:
    """Ascending points at which a prior's weight is within `depth` e-folds of its greatest."""
    edges = prior.edges(pieces=2)
    panels = Panels(edges[:-1], edges[1:])
    logs = prior.log_weights(panels)
    return prior.clip(panels.x[logs >= logs.max() - depth])
