"""What every density of the unknown can do."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks
from ..._checks import Array
from ..._numerics import chunks
from .panels import WEIGHTS
from .summary import Summary


def _in_chunks(function: Callable[[Array], Array], values: Array) -> Array:
    parts = [function(values.ravel()[part]) for part in chunks(values.size, 2 * WEIGHTS.size)]
    return np.concatenate(parts).reshape(values.shape)


class Distribution:
    """A probability density on ``support``: a prior or a posterior."""

    support: tuple[float, float]

    @cached_property
    def _summary(self) -> Summary:
        raise NotImplementedError

    def _log_density(self, x: Array) -> Array:
        raise NotImplementedError

    def _inside(self, function: Callable[[Array], Array], x: ArrayLike, outside: float) -> Any:
        """The function within the support, and a constant elsewhere."""
        x = _checks.real("x", x, infinite=True)
        inside = (x >= self.support[0]) & (x <= self.support[1]) & np.isfinite(x)
        values = np.full(x.shape, outside)
        values[inside] = function(x[inside])
        return values[()]

    def logpdf(self, x: ArrayLike) -> Any:
        """The logarithm of the density."""
        return self._inside(self._log_density, x, -np.inf)

    def pdf(self, x: ArrayLike) -> Any:
        """The density; zero outside the support."""
        return np.exp(self.logpdf(x))

    def cdf(self, x: ArrayLike) -> Any:
        """The probability that the unknown is at most x."""
        x = _checks.real("x", x, infinite=True)
        mass = np.clip(_in_chunks(self._summary.below, x), 0, 1)
        return np.where(x <= self.support[0], 0.0, np.where(x >= self.support[1], 1.0, mass))[()]

    def quantile(self, q: ArrayLike) -> Any:
        """The value below which the unknown lies with probability q."""
        q = _checks.fraction("q", q)
        x = _in_chunks(self._summary.quantile, q)
        return np.where(q == 0, self.support[0], np.where(q == 1, self.support[1], x))[()]

    def mean(self) -> float:
        """The mean; inf if it diverges."""
        return float(self._summary.estimate("mean")[0])

    def var(self) -> float:
        """The variance; inf if it diverges."""
        summary = self._summary
        if np.isinf(summary.average(np.ones(summary.x.size), 2)[0]):
            return np.inf
        return float(summary.cost("mean", summary.estimate("mean"))[0])

    def std(self) -> float:
        """The standard deviation."""
        return self.var() ** 0.5

    def median(self) -> float:
        """The value with half of the probability on each side."""
        return float(self.quantile(0.5))

    def interval(self, level: float = 0.9) -> tuple[float, float]:
        """The credible interval that leaves out equal probability on each side."""
        tail = (1 - _checks.credibility(level)) / 2
        low, high = self.quantile([tail, 1 - tail]).tolist()
        return low, high

    def nodes(self) -> tuple[Array, Array]:
        """Points x and weights w such that ``w @ f(x)`` is the mean of a smooth function f."""
        return self._summary.x.copy(), self._summary.weights()[0]

    def sample(self, size: int | tuple[int, ...] | None = None, rng: Any = None) -> Any:
        """Random values; `rng` is a seed or a NumPy generator."""
        return self.quantile(np.random.default_rng(rng).random(size))
