"""The one likelihood: a model predicts, and a law of noise compares that with the data.

The laws, :class:`Binomial` and :class:`Normal`, work on arrays of predictions whose last axis runs
over the settings. They check nothing, so that a fit can call them cheaply. :class:`Likelihood`
joins a law to a model, and makes it a function of the free parameters.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, rel_entr, xlogy

from .. import _checks
from .._checks import Array
from .._numerics import EPS, TINY, chunks
from ..models.model import Model, check_model, pick

# Past this many shots in all, k ln p is so large that its rounding would show in a posterior.
MANY_SHOTS = 1e4


def check_counts(counts: ArrayLike, shots: ArrayLike) -> tuple[Array, Array]:
    """Counts and shots as float arrays of one shape."""
    k, n = _checks.whole("counts", counts), _checks.whole("shots", shots)
    if k.shape != n.shape:
        _checks.broadcast(counts=k.shape, shots=n.shape)
        k, n = np.broadcast_arrays(k, n)
    if (k > n).any():
        got = f"{k[k > n][0]:.0f} of {n[k > n][0]:.0f}"
        raise ValueError(f"counts must not exceed shots, got {got}")
    return k, n


def log_choose(shots: Array | float, counts: np.ndarray) -> Array:
    """The logarithm of the binomial coefficient C(shots, counts)."""
    return gammaln(shots + 1) - gammaln(counts + 1) - gammaln(shots - counts + 1)


def _stirling(n: Array) -> Array:
    """ln n! - n ln n + n, by Stirling's series where that cancels."""
    large = np.maximum(n, MANY_SHOTS)
    series = np.log(2 * np.pi * large) / 2 + 1 / (12 * large)
    return np.where(n < MANY_SHOTS, gammaln(n + 1) - xlogy(n, n) + n, series)


def _sum(first: Array, second: Any) -> Array:
    """The sum of products over the settings. NumPy's own is slow for a single one."""
    return (first * second)[..., 0] if second.shape[-1] == 1 else np.vecdot(first, second)


def _log_ratio(p: Array, r: Array, excess: Array) -> Array:
    """ln(p / r), from the `excess` p - r unless p is far below r."""
    close = np.log1p(np.maximum(excess / r, -0.5))
    return np.where(p > r / 2, close, np.log(p / r))


class Binomial:
    """Counts of clicks: the probability of k in N shots is C(N, k) p^k q^(N - k), with q = 1 - p.

    Every method takes p with the settings on its last axis. Some take q too, as 1 - p may cancel.

    Parameters
    ----------
    counts : array of shape (..., settings)
        Any leading axes are separate experiments, and broadcast against those of p.
    shots : array of shape (settings,)
    """

    def __init__(self, counts: Array, shots: Array) -> None:
        self.counts, self.shots, self.misses = counts, shots, shots - counts
        self.rates = counts / np.maximum(shots, 1)
        self.total = float(shots.sum())

    @cached_property
    def _reference(self) -> Array:
        """A rate near the observed one, and never 0 or 1."""
        return (self.counts.reshape(-1, self.shots.size).mean(0) + 0.5) / (self.shots + 1)

    def kernel(self, p: Array, q: Array) -> Array:
        """The sum of k ln p + (N - k) ln q over the settings, up to a constant. It is never -inf.

        With many shots, p and q are divided by a reference rate r and by 1 - r, and both logarithms
        come from the one difference p - r. Their rounding then cancels, even at 10^12 shots.
        """
        p, q = np.maximum(p, TINY), np.maximum(q, TINY)
        if self.total <= MANY_SHOTS:
            click, miss = np.log(p), np.log(q)
        else:
            r = self._reference
            excess = np.where(r < 0.5, p - r, (1 - r) - q)
            click, miss = _log_ratio(p, r, excess), _log_ratio(q, 1 - r, -excess)
        return _sum(click, self.counts) + _sum(miss, self.misses)

    @cached_property
    def constant(self) -> Array:
        """All that the :meth:`kernel` leaves out of the log-likelihood."""
        if self.total <= MANY_SHOTS:
            return log_choose(self.shots, self.counts).sum(-1)
        # The large terms would cancel, so start from the log-probability of a perfect fit.
        perfect = _stirling(self.shots) - _stirling(self.counts) - _stirling(self.misses)
        return perfect.sum(-1) - self.kernel(self.rates, self.misses / np.maximum(self.shots, 1))

    def impossible(self, p: Array, q: Array) -> Any:
        """Whether the counts include an outcome that has no probability."""
        return (((p <= TINY) & (self.counts > 0)) | ((q <= TINY) & (self.misses > 0))).any(-1)

    def log_likelihood(self, p: Array, q: Array | None = None) -> Array:
        """The log-probability of the counts, summed over the settings; -inf if impossible."""
        q = 1 - p if q is None else q
        return np.where(self.impossible(p, q), -np.inf, self.kernel(p, q) + self.constant)

    def deviance(self, p: Array) -> Array:
        """For each setting, twice the log-likelihood that p loses to a perfect fit."""
        lost = rel_entr(self.counts, self.shots * p) + rel_entr(self.misses, self.shots * (1 - p))
        return np.maximum(2 * lost, 0)

    def score(self, p: Array, q: Array) -> Array:
        """For each setting, the slope of the log-likelihood in p: (k - N p)/(p q)."""
        expected = self.counts * q
        surplus = expected - self.misses * p  # k - N p, without cancelling where p is near 1
        surplus[abs(surplus) < 2 * EPS * expected] = 0  # what is left is rounding
        return surplus / np.maximum(p * q, TINY * (1 + self.shots))

    def weight(self, p: Array) -> Array:
        """For each setting, the Fisher information about p: N/(p q)."""
        return self.shots / np.maximum(p * (1 - p), TINY * (1 + self.shots))


class Normal:
    """An analogue signal with Gaussian noise. It has what a fit uses of :class:`Binomial`.

    Parameters
    ----------
    values, sigma : arrays of shape (settings,)
        The readings and their standard deviations.
    """

    def __init__(self, values: Array, sigma: Array) -> None:
        self.values, self.sigma = values, sigma

    def log_likelihood(self, p: Array) -> Array:
        """The log-density of the readings when their means are p, summed over the settings."""
        return -(self.deviance(p) + np.log(2 * np.pi * self.sigma**2)).sum(-1) / 2

    def deviance(self, p: Array) -> Array:
        """For each setting, its term of χ²."""
        return ((self.values - p) / self.sigma) ** 2

    def weight(self, p: Array) -> Array:
        """For each setting, the Fisher information about p."""
        return np.broadcast_to(self.sigma**-2.0, p.shape)


def _pooled(setting: np.ndarray, *tallies: Array) -> Binomial:
    """The totals for each setting, from the setting's number for each of the counts and shots."""
    return Binomial(*(np.bincount(setting, tally, 1).astype(float) for tally in tallies))


class Likelihood:
    """The likelihood of counts as a function of x, and of any controls that are set free.

    Methods take x and then one array for each free control. These broadcast together.

    Parameters
    ----------
    model : Model
        With one setting, or a flat row of them. :meth:`of` accepts any shape, and checks it.
    data : Binomial
    free : names of controls

    Examples
    --------
    >>> import tlsmetro as tm
    >>> likelihood = Likelihood.of(tm.Ramsey(t=[1, 2]), [3, 7], 10, free=["t2"])
    >>> likelihood(1.0, [2, 20]).round(3)
    array([-2.996, -2.73 ])
    """

    def __init__(self, model: Model, data: Binomial, free: Sequence[str] = ()) -> None:
        self.model, self.data, self.free = model, data, tuple(free)

    @classmethod
    def of(
        cls, model: Model, counts: ArrayLike, shots: ArrayLike, free: Sequence[str] = ()
    ) -> Likelihood:
        """The likelihood of a user's record, copied, with the repeats of a setting pooled."""
        k, n = check_counts(counts, shots)
        shape = _checks.broadcast(controls=check_model(model).shape, counts_and_shots=k.shape)
        if np.size(counts) < math.prod(shape) and n.any():
            raise ValueError(
                f"a record needs one count for each setting, but counts of shape "
                f"{np.shape(counts)} would be reused for controls and shots of shape {shape}; to "
                "compare values of a control, loop over them, and if it is unknown, use nuisance="
            )
        setting = np.arange(math.prod(model.shape)).reshape(model.shape)
        flat = pick(model, slice(None)) if len(model.shape) > 1 else model
        return cls(flat, _pooled(*map(np.ravel, np.broadcast_arrays(setting, k, n))), free)

    def subset(self, settings: np.ndarray) -> Likelihood:
        """The likelihood of the counts at some of the settings."""
        data = Binomial(self.data.counts[settings], self.data.shots[settings])
        return Likelihood(pick(self.model, settings), data, self.free)

    def measured(self) -> Likelihood:
        """The same likelihood, without the settings that have no shots, if any has some."""
        if self.data.shots.all():
            return self
        return self.subset(np.flatnonzero(self.data.shots) if self.data.total else np.zeros(1, int))

    def joined(self, other: Likelihood) -> Likelihood:
        """The likelihood of both records, whose models differ in their controls alone."""
        names = list(self.model.controls)
        columns = (
            [one.data.counts, one.data.shots, *(one.model.controls[n] for n in names)]
            for one in (self, other)
        )
        table = np.hstack([np.broadcast_arrays(*column) for column in columns])
        settings, which = np.unique(table[2:], axis=1, return_inverse=True)
        model = self.model.replace(**dict(zip(names, settings, strict=True)))
        return Likelihood(model, _pooled(which.ravel(), *table[:2]))

    def probabilities(self, x: ArrayLike, *values: ArrayLike) -> tuple[Any, Any]:
        """p and 1 - p, with a last axis for the settings."""
        model = self.model
        if values:
            columns = (np.asarray(value)[..., None] for value in values)
            model = model.replace(**dict(zip(self.free, columns, strict=True)))
        return model.probabilities(np.asarray(x)[..., None])

    def __call__(self, x: ArrayLike, *values: ArrayLike) -> Array:
        """The logarithm of the probability of the counts; -inf where they cannot happen."""
        return self.kernel(x, *values) + self.data.constant

    def kernel(self, x: ArrayLike, *values: ArrayLike, floored: bool = False) -> Array:
        """As a call, but less ``data.constant``, which would round away the digits that vary.

        If `floored`, an impossible outcome counts as merely having the least probability.
        """

        def kernel(*point: Array) -> Array:
            p, q = self.probabilities(*point)
            logs = self.data.kernel(p, q)
            return logs if floored else np.where(self.data.impossible(p, q), -np.inf, logs)

        return self._in_chunks(kernel, x, *values)

    @np.errstate(over="ignore")
    def score(self, x: Array) -> Array:
        """The slope of the log-likelihood in x, with the controls as they are in the model."""

        def slope(x: Array) -> Array:
            return _sum(self.data.score(*self.probabilities(x)), self.model.slope(x[..., None]))

        return self._in_chunks(slope, x)

    def _in_chunks(self, function: Callable[..., Array], *point: ArrayLike) -> Array:
        """A long record at many points would not fit in memory at once."""
        if self.data.shots.size == 1:
            return function(*point)
        arrays = np.broadcast_arrays(*point)
        parts = chunks(arrays[0].size, self.data.shots.size)
        results = [function(*(array.flat[part] for array in arrays)) for part in parts]
        return np.concatenate(results).reshape(arrays[0].shape)
