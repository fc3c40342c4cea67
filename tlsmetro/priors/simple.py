"""Priors with a closed form, and one from any log-density."""

from __future__ import annotations

from collections.abc import Callable
from math import erf

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from ..quadrature.density import LOG_ZERO
from ..quadrature.integral import Integral
from ..quadrature.panels import ORDER, Panels
from ..quadrature.refine import TOLERANCE, integrate
from ..quadrature.sampled import Sampled
from .prior import Prior

# A Gaussian's break points, in standard deviations. Past the last, its density underflows.
_SIGMAS = np.array([-32, -16, -9, -5, -2, 2, 5, 9, 16, 32])
# A panel closes in on a pole if its numbers are this share of it apart, and it has such a spike.
_STALLED, _SPIKE = 1e-4, 2
_BLUR = 1e-4  # of the place of that pole: it is known far better, and its law is sought this far
_SLICE = 1e-3  # a Gaussian cut to less than this is normalised by its integral, since erf cancels
_PIECES = 100  # of a finite support, so that its nodes are under a thousandth of it apart
_NARROWEST = 1e-12  # sigma/mean; a narrower Gaussian lies on too few floating-point numbers


class Uniform(Prior):
    """Every value from `low` to `high` is equally likely.

    Parameters
    ----------
    low, high : float
        An infinite end makes the prior improper.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> round(tm.Uniform(0, 6).var(), 9)
    3.0
    """

    def __init__(self, low: float, high: float) -> None:
        self.support = low, high = _checks.interval("support", (low, high), infinite=True)
        self.proper = high - low < np.inf
        self.log_normaliser = np.log(high - low) if self.proper else 0.0

    def log_density(self, x: Array) -> Array:
        return np.zeros(x.shape)

    log_slope = log_density

    def log_weights(self, panels: Panels) -> Array:
        return np.log(panels.stretch)

    def __repr__(self) -> str:
        return "Uniform({:.12g}, {:.12g})".format(*self.support)


class LogUniform(Prior):
    """Every decade is equally likely: the density goes as 1/x.

    Parameters
    ----------
    low, high : float
        An end at 0 or inf makes the prior improper.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> round(tm.LogUniform(0.01, 100).median(), 9)
    1.0
    """

    def __init__(self, low: float, high: float) -> None:
        self.support = low, high = _checks.interval("support", (low, high), infinite=True)
        _checks.non_negative("low", low, infinite=True)
        self.proper = low > 0 and high < np.inf
        self.log_normaliser = np.log(np.log1p((high - low) / low)) if self.proper else 0.0
        if low == 0:
            self.poles, self.end_powers = np.zeros(1), np.array([-1.0, 0.0])

    def log_density(self, x: Array) -> Array:
        return -np.log(x)

    def log_slope(self, x: Array) -> Array:
        return -1 / x

    def __repr__(self) -> str:
        return "LogUniform({:.12g}, {:.12g})".format(*self.support)


class Gaussian(Prior):
    """A normal density, cut to `support` and normalised there.

    Parameters
    ----------
    mean, sigma : float
        The centre and the standard deviation, before the cut.
    support : (float, float)

    Examples
    --------
    >>> import tlsmetro as tm
    >>> round(tm.Gaussian(0, 1, support=(0, 50)).mean(), 6)
    0.797885
    """

    def __init__(
        self, mean: float, sigma: float, support: tuple[float, float] = (-np.inf, np.inf)
    ) -> None:
        self.centre = _checks.single("mean", _checks.real("mean", mean))
        self.sigma = _checks.single("sigma", _checks.positive("sigma", sigma))
        self.support = _checks.interval("support", support, infinite=True)
        if self.sigma < _NARROWEST * abs(self.centre):
            raise ValueError(
                f"sigma must be at least {_NARROWEST:g} of the mean, got {self.sigma:g}; measure "
                "the unknown from a nearby value: for a frequency, use the detuning"
            )
        self.break_points = self.centre + self.sigma * _SIGMAS
        low, high = (erf((end - self.centre) / self.sigma / 2**0.5) for end in self.support)
        if high - low > _SLICE:
            self.log_normaliser = np.log(self.sigma * np.sqrt(np.pi / 2) * (high - low))

    @np.errstate(over="ignore")
    def log_density(self, x: Array) -> Array:
        return -(((x - self.centre) / self.sigma) ** 2) / 2

    def log_slope(self, x: Array) -> Array:
        return (self.centre - x) / self.sigma / self.sigma

    def __repr__(self) -> str:
        ends = "({:.12g}, {:.12g})".format(*self.support)
        return f"Gaussian({self.centre:.12g}, {self.sigma:.12g}, support={ends})"


class SampledPrior(Prior, Sampled):
    """A prior known by the values of its logarithm, and normalised if it can be."""

    def __init__(
        self, function: Callable[[Array], Array], support: tuple[float, float], points: ArrayLike
    ) -> None:
        super().__init__(function, support, points)
        if not self.has_infinite_pole:
            integral = integrate(self)
            if (poles := _poles_met(integral)).size:
                super().__init__(function, support, points, poles, _BLUR * abs(poles).max())
                integral = integral if self.has_infinite_pole else integrate(self)
        self.proper = not (self.has_infinite_pole or integral.diverges.any())
        if self.proper:
            self.integral = integral


def _poles_met(integral: Integral) -> Array:
    """The spikes on panels that were too narrow to split, and yet hold probability."""
    panels, values = integral.panels, integral.values.reshape(-1, ORDER)
    stalled = (panels.rounding > _STALLED) & (integral.masses[0] > TOLERANCE)
    stalled &= values.max(1) > _SPIKE * values.mean(1)
    poles = panels.x[stalled, values[stalled].argmax(1)]
    return poles[np.diff(poles, prepend=-np.inf) > _BLUR * abs(poles)]


class CustomPrior(SampledPrior):
    """The prior proportional to exp(log_density(x)). It is normalised for you, if it can be.

    Parameters
    ----------
    log_density : callable
        Takes an array of x of any shape, and gives a value for each: -inf where x is impossible.
    support : (float, float)
    break_points : array
        Places that the panels must not step over. The function is only sampled, so list the centre
        and flanks of any peak that is narrower than a thousandth of a finite support.

    Examples
    --------
    >>> import numpy as np, tlsmetro as tm
    >>> prior = tm.CustomPrior(lambda x: 2 * np.log(np.sin(x)), (0, np.pi))
    >>> round(prior.fisher_information(), 6)
    4.0
    """

    def __init__(
        self,
        log_density: Callable[[Array], Array],
        support: tuple[float, float],
        break_points: ArrayLike = (),
    ) -> None:
        if not callable(log_density):
            raise TypeError(f"log_density must be a function of x, got {log_density!r:.60}")
        support = _checks.interval("support", support, infinite=True)
        self._log_density, points = log_density, _checks.real("break_points", break_points).ravel()
        if np.isfinite(support).all():
            points = np.append(points, np.linspace(*support, _PIECES + 1))
        super().__init__(self._checked, support, points)
        if self.log_normaliser < LOG_ZERO / 2:
            raise ValueError(
                "log_density is -inf wherever it was sampled; narrow the support, or list the "
                "edges of its peak in break_points"
            )
        if self.proper:  # so that a posterior sees whatever has been found
            self.break_points = np.append(self.break_points, self.integral.panels.low)

    @np.errstate(all="ignore")
    def _checked(self, x: Array) -> Array:
        logs = _checks.real("log_density(x)", self._log_density(x), infinite=True)
        return np.where(logs < np.inf, logs, -np.inf) + np.zeros(x.shape)  # a pole has no width

    def __repr__(self) -> str:
        return "CustomPrior(support=({:.12g}, {:.12g}))".format(*self.support)
