"""Estimators: each is the value that minimises the posterior mean of a cost."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from .. import _checks
from .._checks import Array
from ..quadrature.integral import TAIL_ERROR, Integral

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


def matched_error(name: str, estimate: Array | float, cost: Array | float, level: float) -> Array:
    """The expected cost as a width: that of the credible interval, for a narrow Gaussian."""
    width = -2 * NormalDist().inv_cdf((1 - _checks.credibility(level)) / 2)
    spread = width * (cost * np.sqrt(np.pi / 2) if name.endswith("median") else np.sqrt(cost))
    if name in ("mean", "median"):
        return spread
    with np.errstate(over="ignore"):
        relative = 2 * np.sinh(spread / 2) if name == "log_mean" else spread
    # An estimate driven to zero by a divergent moment is off by an unbounded factor.
    return np.where(estimate > 0, estimate, np.inf) * relative


def estimate(posterior: Integral, name: str) -> Array:
    """For each row, the value that minimises the expected cost `name`."""
    if name == "mean":
        return posterior.mean()
    if name == "median":
        return posterior.quantile(0.5)
    unit = posterior.centre[0]  # keeps powers of x from overflowing
    if name == "log_mean":
        if (posterior.tails.sum(1) > TAIL_ERROR / 100).any():  # there ln x is about 100
            raise ValueError("the tails are too heavy to compute 'log_mean'; use 'median'")
        return unit * np.exp(posterior.times(np.log(posterior.x / unit)).total())
    first = posterior.times(unit / posterior.x, -1)
    if name == "relative_median":
        return np.where(np.isfinite(first.total()), first.quantile(0.5), 0.0)
    second = posterior.times((unit / posterior.x) ** 2, -2).total()
    return unit * np.where(np.isfinite(second), first.total(), 0) / second


def expected_cost(posterior: Integral, name: str, estimate: Array) -> Array:
    """For each row, the posterior mean of the cost `name` of reporting `estimate`."""
    relative, x = name.startswith(("relative", "log")), posterior.x
    zero = relative & (estimate == 0)
    usable = np.isfinite(estimate) & ~zero
    guess = np.where(usable, estimate, posterior.centre)
    if name == "log_mean":
        logs = np.log(x / guess[0]) - np.log(guess / guess[0])[:, None]
        return np.where(usable, posterior.times(logs**2).total(), np.inf)
    miss, power = x - guess[:, None], -1 if relative else 1
    if relative:
        miss /= x
    if name.endswith("mean"):
        cost = posterior.times(miss**2, 2 * power).total()
    else:  # the absolute value has a kink, so integrate up to it
        signed = posterior.times(miss, power)
        cost = signed.total() - 2 * signed.below(guess)
    return np.where(usable, cost, np.where(zero, 1.0, np.inf))
