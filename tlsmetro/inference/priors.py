"""Priors: what is believed about the unknown before the counts arrive."""

from typing import Any

import numpy as np

from .. import _checks
from .._checks import Array
from ..models.model import Model
from .core.distribution import Prior as Prior
from .core.mesh import TooManyFringes, first_edges, natural_scale, resolved_nodes, turning_points
from .core.record import Record, support_of
from .opaque import OpaquePrior


class Uniform(Prior):
    """Every value from `low` to `high` is equally likely. An infinite end makes it improper.

    >>> import tlsmetro as tm
    >>> round(tm.Uniform(0, 6).var(), 9)
    3.0
    """

    def __init__(self, low: float, high: float) -> None:
        self.support = low, high = _checks.interval("support", (low, high), infinite=True)
        self.proper = high - low < np.inf
        self._height = -np.log(high - low) if self.proper else 0.0

    def _log_density(self, x: Array) -> Array:
        return np.full(x.shape, self._height)

    def _score(self, x: Array) -> Array:
        return np.zeros(x.shape)

    def __repr__(self) -> str:
        return "Uniform({:.12g}, {:.12g})".format(*self.support)


class LogUniform(Prior):
    """Every decade is equally likely: the density goes as 1/x. An end at 0 or inf is improper.

    >>> import tlsmetro as tm
    >>> round(tm.LogUniform(0.01, 100).median(), 9)
    1.0
    """

    def __init__(self, low: float, high: float) -> None:
        self.support = low, high = _checks.interval("support", (low, high), infinite=True)
        _checks.non_negative("low", low, infinite=True)
        self.proper = low > 0 and high < np.inf
        self.end_powers = np.array([-1.0 if low == 0 else 0.0, 0.0])
        self._height = -np.log(np.log1p((high - low) / low)) if self.proper else 0.0

    def _log_density(self, x: Array) -> Array:
        with np.errstate(divide="ignore"):
            return self._height - np.log(x)

    def _score(self, x: Array) -> Array:
        with np.errstate(divide="ignore"):
            return -1 / x

    def __repr__(self) -> str:
        return "LogUniform({:.12g}, {:.12g})".format(*self.support)


class Gaussian(Prior):
    """A normal density, cut to `support` and normalised there.

    >>> import tlsmetro as tm
    >>> round(tm.Gaussian(0, 1, support=(0, 50)).mean(), 6)
    0.797885
    """

    def __init__(
        self, mean: float, sigma: float, support: tuple[float, float] = (-np.inf, np.inf)
    ) -> None:
        from scipy.special import erf, log_ndtr

        self.centre = _checks.single("mean", _checks.real("mean", mean))
        self.sigma = _checks.single("sigma", _checks.positive("sigma", sigma))
        self.support = _checks.interval("support", support, infinite=True)
        if self.sigma < 1e-14 * abs(self.centre):
            raise ValueError(f"sigma must be at least 1e-14 of the mean, got {self.sigma:g}")
        self._hints = self.centre + self.sigma * np.array([-32, -16, -9, -5, -2, 2, 5, 9, 16, 32])
        ends = (np.array(self.support) - self.centre) / self.sigma
        far, near = ends if ends[0] < -ends[1] else -ends[::-1]  # mirrored into the left tail
        if near > -1:
            log_mass = np.log((erf(near / 2**0.5) - erf(far / 2**0.5)) / 2)
        else:
            log_mass = log_ndtr(near) + np.log(-np.expm1(log_ndtr(far) - log_ndtr(near)))
        self._height = -np.log(self.sigma * np.sqrt(2 * np.pi)) - log_mass

    def _log_density(self, x: Array) -> Array:
        with np.errstate(over="ignore"):
            return self._height - ((x - self.centre) / self.sigma) ** 2 / 2

    def _score(self, x: Array) -> Array:
        return (self.centre - x) / self.sigma / self.sigma

    def __repr__(self) -> str:
        ends = "({:.12g}, {:.12g})".format(*self.support)
        return f"Gaussian({self.centre:.12g}, {self.sigma:.12g}, support={ends})"


class Jeffreys(OpaquePrior):
    """The prior proportional to the square root of the model's Fisher information.

    It is the same in every parametrisation of the unknown. With arrays of controls it uses the
    information summed over the settings. The default `support` is the model's whole range.

    >>> import tlsmetro as tm
    >>> round(tm.Jeffreys(tm.Rabi(omega=1, b0=1), support=(0.1, 100)).normaliser, 5)
    5.60073
    """

    def __init__(self, model: Model, support: tuple[float, float] | None = None) -> None:
        self.support = low, high = support_of(model, support)
        self._record = record = Record.empty(model)
        self.model = model
        if high - low == np.inf:
            self._hints = natural_scale(record, self.support)
        middle = self._hints[0] if self._hints.size else (low + high) / 2
        edges = first_edges(record, self.support, self._hints)
        try:
            x = resolved_nodes(record, edges)
        except TooManyFringes as error:
            if high - low < np.inf:
                raise
            raise ValueError(
                "Jeffreys' prior is improper or out of reach on this support, where p oscillates "
                "without end; give a finite support"
            ) from error
        self._turns = np.empty(0)
        if record.shots.size == 1:
            self._turns = turns = turning_points(record, x)[0]
            p, q = record.probabilities(turns)  # where p only touches 0 or 1, F stays positive
            self._zeros = turns[np.minimum(p, q)[:, 0] > 1e-13 * record.probabilities(x)[0].max()]
        else:  # F vanishes only where every setting turns at once
            liveliest = abs(record.slopes(x[:: x.size // 200 + 1])).max(0).argmax(keepdims=True)
            turns, gaps = turning_points(record.subset(liveliest), x)
            at, beside = self._root_information(np.array([turns, turns + gaps / 2]))
            self._zeros = turns[at < beside * (1e-6 + 8 * np.spacing(abs(turns)) / gaps)]
        self._hints = np.r_[self._hints, self._turns, model.landmarks(low, high)]
        self.normaliser = 1.0
        self._probe_ends(middle)
        summary = self._integral(model)
        if summary.log_total[0] < -325:  # the normaliser goes as the root of p, which underflows
            raise ValueError(
                f"Jeffreys' prior does not exist on ({low:g}, {high:g}): there p does not depend "
                "on the unknown, or stays below about 1e-280; check the support and its units"
            )
        self.proper = summary.proper
        self.normaliser = float(np.exp(summary.log_total[0])) if self.proper else 1.0

    def _root_information(self, x: Array) -> Array:
        information = self.model.cfi(self._record.columns(self._open(x)))
        return np.sqrt(np.reshape(information, (*x.shape, self._record.shots.size)).sum(-1))

    def _log_density(self, x: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self._root_information(np.where(x == 0, 1e-150, x)) / self.normaliser)

    def _mass(self, low: Array, high: Array) -> Array:
        (p0, q0), (p1, q1) = self._record.probabilities(low), self._record.probabilities(high)
        turned = np.arcsin(np.sqrt(p1 * q0) - np.sqrt(p0 * q1))  # the change in arcsin(sqrt(p))
        return 2 * np.linalg.norm(turned, axis=1) / self.normaliser

    def _scale(self, x: Array) -> Array:
        edges = np.r_[self.support[0], self._turns, self.support[1]]
        lobe = np.diff(edges)[np.searchsorted(self._turns, x)]
        lobe = np.where(np.isinf(lobe), abs(x) + abs(self._hints).max(initial=0), lobe)
        return np.minimum(lobe / 4, 1 / np.maximum(self._root_information(x), 1e-300))

    def __repr__(self) -> str:
        return "Jeffreys({!r}, support=({:.12g}, {:.12g}))".format(self.model, *self.support)


class _Frozen(OpaquePrior):
    """A continuous distribution from scipy.stats."""

    def __init__(self, distribution: Any) -> None:
        if distribution.dist.name == "vonmises":  # its density repeats for ever; take one turn
            from scipy.stats import vonmises_line

            distribution = vonmises_line(*distribution.args, **distribution.kwds)
        self._frozen = distribution
        ends = distribution.support()
        if np.ndim(ends[0]) or np.isnan(ends).any():
            raise ValueError(f"prior must have valid, scalar parameters, got {self!r}")
        self.support = _checks.interval("support", ends, infinite=True)
        with np.errstate(all="ignore"):
            quantiles = distribution.ppf([1e-4, 5e-3, 0.05, 0.25, 0.5, 0.75, 0.95, 0.995, 0.9999])
            self._hints = quantiles[(abs(quantiles) > 1e-100) & (abs(quantiles) < 1e100)]
            quantiles = quantiles.clip(-1e100, 1e100)
            self._middle, self._spread = quantiles[4], quantiles[5] - quantiles[3]
            singular = np.isinf(distribution.logpdf(self._middle))
        low, high = self.support
        bulk = quantiles[6 if low > -np.inf else 2]
        self._probe_ends((low + high) / 2 if high - low < np.inf else bulk)
        if singular and high == -low == np.inf:  # two-sided families may have a cusp in the middle
            power = self._power(self._middle, bulk)
            self._poles = np.array([self._middle] * int(power < 0))
            self._zeros = np.array([self._middle] * int(0 < power < 1.001))

    def _log_density(self, x: Array) -> Array:
        for pole in self._poles:  # read just beside it, so that integrals stay finite
            x = np.where(x == pole, pole + max(np.spacing(abs(pole)), 1e-150), x)
        with np.errstate(all="ignore"):
            values = self._frozen.logpdf(x)
        inside = (x > self.support[0]) & (x < self.support[1])
        return np.where(np.isnan(values) | (inside & (values == np.inf)), -np.inf, values)

    def _mass(self, low: Array, high: Array) -> Array:
        cdf, sf = self._frozen.cdf, self._frozen.sf
        return np.where(cdf(low) < sf(high), cdf(high) - cdf(low), sf(low) - sf(high))

    def _scale(self, x: Array) -> Array:
        return np.maximum(self._spread, abs(x - self._middle)) / 2

    def __repr__(self) -> str:
        frozen = self._frozen
        arguments = [*map(str, frozen.args), *(f"{k}={v}" for k, v in frozen.kwds.items())]
        return f"scipy.stats.{frozen.dist.name}({', '.join(arguments)})"


class _Histogram(_Frozen):
    """A scipy.stats.rv_histogram. Sampling could miss a bin, so their edges are read from it."""

    def __init__(self, distribution: Any) -> None:
        super().__init__(distribution)
        (low, high), bins = self.support, distribution.dist._hbins
        bins = low + (high - low) * (bins - bins[0]) / (bins[-1] - bins[0])  # loc and scale
        heights = distribution.pdf((bins[1:] + bins[:-1]) / 2)
        self._jumps = bins[1:-1][~np.isclose(heights[1:], heights[:-1], rtol=1e-9, atol=0)]
        self._hints = self._jumps

    def _score(self, x: Array) -> Array:
        return np.zeros(x.shape)


def as_prior(prior: Any) -> Prior:
    """A tlsmetro prior, from one or from a frozen continuous scipy.stats distribution.

    >>> import scipy.stats, tlsmetro as tm
    >>> round(tm.as_prior(scipy.stats.beta(3, 3)).fisher_information(), 6)
    40.0
    """
    if isinstance(prior, Prior):
        return prior
    if hasattr(prior, "_hbins"):  # a histogram has no parameters to freeze
        prior = prior.freeze()
    if hasattr(prior, "dist") and hasattr(prior.dist, "logpdf"):
        return _Histogram(prior) if hasattr(prior.dist, "_hbins") else _Frozen(prior)
    raise TypeError(
        "prior must be a tlsmetro prior such as tm.Uniform(0, 1), or a frozen continuous "
        f"scipy.stats distribution such as scipy.stats.beta(2, 2), got {prior!r:.60}"
    )
