"""Distributions from scipy.stats as priors: frozen ones, histograms, and the newer classes."""

from __future__ import annotations

import copyreg
from functools import partial
from typing import Any

import numpy as np

from .. import _checks
from .._checks import Array
from ..quadrature.density import LOG_ZERO, bracket
from ..quadrature.mesh import LARGEST, resolve
from ..quadrature.panels import Panels
from ..quadrature.refine import integrate
from ..quadrature.sampled import Sampled
from .prior import Prior

_LEVELS = np.array([1e-4, 5e-3, 0.05, 0.25, 0.5, 0.75, 0.95, 0.995, 0.9999])  # of the break points
# SciPy shifts and scales x, and may subtract from 1. That can spoil this share of the support.
_BLUR = 0.02
#: Probability that the panels may miss before it is searched for, and before the prior is refused.
MISSING, TOO_MUCH = 1e-9, 1e-6
# A cell that holds an edge of a bin is cut so, down to 1e-20 of the support.
_CUTS, _ROUNDS = 32, 12
_FIRST_CELLS = 4099  # in which a histogram's bins are looked for; a prime, to be out of step


class ScipyPrior(Prior, Sampled):
    """A continuous distribution from scipy.stats. Made by :func:`as_prior`."""

    log_normaliser = 0.0

    @np.errstate(all="ignore")
    def __init__(self, distribution: Any) -> None:
        self.distribution, ends = distribution, distribution.support()
        if np.ndim(ends[0]) or np.isnan(ends).any():
            raise ValueError(f"prior must have valid, scalar parameters, got {self!r}")
        low, high = support = _checks.interval("support", ends, infinite=True)
        inverse = distribution.icdf if hasattr(distribution, "icdf") else distribution.ppf
        points = inverse(_LEVELS).clip(-LARGEST, LARGEST)
        # Two-sided families may have a pole or a zero in the middle.
        middle = points[_LEVELS == 0.5] if high == -low == np.inf else []
        blur = _BLUR * (high - low) if high - low < np.inf else 0.0
        super().__init__(self._logpdf, support, points, middle, blur)

    @np.errstate(all="ignore")
    def _logpdf(self, x: Array) -> Array:
        logs = self.distribution.logpdf(x)
        return np.where(logs < np.inf, logs, -np.inf)  # SciPy overflows to inf or NaN in a far tail

    @np.errstate(all="ignore")
    def find_missing_probability(self) -> None:
        """Search for narrow spikes, wherever the density falls short of what the cdf promises."""
        edges = self.edges()
        integral = integrate(self)
        promised = np.ptp(self.distribution.cdf(self.clip(edges[[0, -1]])))
        if np.exp(integral.log_total[0]) < promised - MISSING:  # a spike is a step in the cdf
            steps = resolve(self.distribution.cdf, edges, noise=MISSING).low
            self.break_points = np.append(self.break_points, steps)
            integral = integrate(self)
        total = np.exp(integral.log_total[0])
        if abs(total - 1) > TOO_MUCH:
            raise ValueError(
                f"the density of {self!r} integrates to {total:.7g}, not 1. Normalise it; or if it "
                "has a narrow spike, define its cdf too, so that the spike can be found"
            )
        self.integral = integral
        self.break_points = np.append(self.break_points, integral.panels.low)

    def __repr__(self) -> str:
        frozen = self.distribution
        if not hasattr(frozen, "dist"):
            return " ".join(str(frozen).split())
        arguments = [*map(str, frozen.args), *(f"{k}={v}" for k, v in frozen.kwds.items())]
        return f"scipy.stats.{frozen.dist.name}({', '.join(arguments)})"


class Histogram(Prior):
    """A scipy.stats.rv_histogram. SciPy keeps its bins private, so they are searched for."""

    log_normaliser = 0.0

    @np.errstate(divide="ignore")
    def __init__(self, distribution: Any) -> None:
        self.support = _checks.interval("support", distribution.support())
        # Cut up every cell that is not level, until its ends are neighbouring numbers.
        x = self.clip(np.linspace(*self.support, _FIRST_CELLS)[None])
        for _ in range(_ROUNDS):
            heights = distribution.pdf(x)
            steps = abs(np.diff(heights)) > MISSING * heights[:, 1:]
            self.break_points = x[:, 1:][steps]
            # A whole bin may hide within a cell, and only the cdf shows it.
            steps |= abs(np.diff(distribution.cdf(x)) - heights[:, 1:] * np.diff(x)) > MISSING
            x = np.linspace(x[:, :-1][steps], x[:, 1:][steps], _CUTS + 1, axis=1)
        self.kinks = bracket(self.break_points)
        edges = np.r_[self.support[0], self.break_points, self.support[1]]
        self._logs = np.log(distribution.pdf((edges[:-1] + edges[1:]) / 2))

    def log_density(self, x: Array) -> Array:
        return self._logs[self.break_points.searchsorted(x, side="right")]

    def log_slope(self, x: Array) -> Array:
        return np.zeros(x.shape)

    def log_weights(self, panels: Panels) -> Array:
        # The last node of a narrow panel is rounded on to its edge, which is in the next bin.
        x = np.minimum(panels.x, np.nextafter(panels.high, -np.inf)[:, None])
        return np.maximum(self.log_density(x), LOG_ZERO) + np.log(panels.stretch)

    def __repr__(self) -> str:
        return "scipy.stats.rv_histogram on ({:.12g}, {:.12g})".format(*self.support)


def _pickled_normal(normal: Any) -> tuple[Any, ...]:
    """SciPy's own pickle of a Normal comes back as the standard one, without its parameters."""
    return partial(normal.__class__, mu=normal.mu, sigma=normal.sigma), ()


def as_prior(prior: Any) -> Prior:
    """A tlsmetro prior, with all its methods, from a distribution of scipy.stats.

    Every function that takes a prior does this for you.

    Parameters
    ----------
    prior : Prior, Posterior, or a continuous distribution of scipy.stats
        A frozen one such as ``beta(2, 2)``, an ``rv_histogram``, an ``rv_continuous`` of your own,
        or a newer one such as ``Normal(mu=3, sigma=0.5)``, with ``truncate`` and ``Mixture``.

    Returns
    -------
    Prior

    Examples
    --------
    >>> import scipy.stats, tlsmetro as tm
    >>> round(tm.as_prior(scipy.stats.beta(3, 3)).fisher_information(), 6)
    40.0
    """
    if isinstance(prior, Prior):
        return prior
    from scipy import stats

    family = getattr(prior, "dist", prior)
    if isinstance(family, stats.rv_histogram):
        return Histogram(prior)
    classic = isinstance(family, stats.rv_continuous)
    built_in = classic and isinstance(getattr(stats, family.name, None), type(family))
    if classic and prior is family and not built_in and not family.numargs:
        prior = family.freeze()
    kinds = str(type(prior).__mro__)  # SciPy exports no base class for its newer distributions
    newer = hasattr(type(prior), "icdf") and "Discrete" not in kinds
    if not (newer or (classic and prior is not family)):
        raise TypeError(
            "prior must be a tlsmetro prior such as tm.Uniform(0, 1), or a continuous scipy.stats "
            f"distribution with its parameters, such as scipy.stats.beta(2, 2), got {prior!r:.60}"
        )
    if built_in and family.name == "vonmises":  # its density repeats for ever; take one turn
        prior = stats.vonmises_line(*prior.args, **prior.kwds)
    copyreg.pickle(stats.Normal, _pickled_normal)
    found = ScipyPrior(prior)
    if not built_in:
        found.find_missing_probability()
    return found
