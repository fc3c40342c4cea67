"""What every density of the unknown can do, and what a prior adds."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks
from ..._checks import Array
from ..._numerics import EPS, chunks
from ...models.model import Model
from .panels import WEIGHTS, Panels
from .quadrature import Rule, integrate
from .record import Record, check_single_setting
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

    def sample(self, size: int | tuple[int, ...] | None = None, rng: Any = None) -> Any:
        """Random values; `rng` is a seed or a NumPy generator."""
        return self.quantile(np.random.default_rng(rng).random(size))


class Prior(Distribution):
    """A probability density for the unknown. All priors share these methods.

    ``support`` is its range. Near a finite end the density goes as the distance to that end raised
    to ``end_powers``: negative where it is infinite, positive where it vanishes. An improper prior
    (``proper`` is false) has a density up to a constant, and no moments.
    """

    proper = True
    end_powers: Array = np.zeros(2)
    _score_accuracy = EPS
    _cancels = False  # whether the density rounds to zero near an end, as 1 + cos(x) does
    _hints: Array = np.empty(0)  # edges at which the quadrature starts
    # Places inside the support where the density jumps, is infinite, or falls steeply to zero.
    _jumps: Array = np.empty(0)
    _poles: Array = np.empty(0)
    _zeros: Array = np.empty(0)

    def _score(self, x: Array) -> Array:
        raise NotImplementedError

    def _log_weights(self, panels: Panels) -> Array:
        return np.maximum(self._log_density(panels.x), -1e200) + np.log(panels.stretch)

    def score(self, x: ArrayLike) -> Any:
        """The slope of the log-density; zero outside the support."""
        return self._inside(self._score, x, 0.0)

    def average(self, function: Callable[[Array], ArrayLike], model: Model | None = None) -> float:
        """The mean of a function that is nowhere negative; inf if it diverges.

        Pass the `model` that the function comes from, so that its narrow features are found.

        >>> import tlsmetro as tm
        >>> rabi = tm.Rabi(omega=1, b0=1)
        >>> round(tm.Uniform(1.5, 5).average(rabi.cfi, rabi), 6)
        0.133512
        """
        self._require_proper()
        summary = _Weighted(self, function)._integral(model)
        return float(np.exp(summary.log_total[0])) if summary.proper else np.inf

    def nodes(self, model: Model | None = None, width: float = np.inf) -> tuple[Array, Array]:
        """Points x and weights w such that ``w @ f(x)`` is the mean of a smooth function f.

        They resolve the click probability of `model`, and no 21 of them span more than `width`.
        """
        self._require_proper()
        panels = self._rule(model).panels
        pieces = np.ceil(panels.width / _checks.positive("width", width, infinite=True)).clip(1)
        if pieces.sum() > 10**6:
            raise ValueError(f"{self!r} is too wide for panels of width {width:g}; narrow it")
        return self._subdivided(panels, pieces)

    def fisher_information(self) -> float:
        """The mean square of the score, inside the support; inf if it diverges.

        A jump at an end is not counted, so a uniform prior gives 0.

        >>> import tlsmetro as tm
        >>> round(tm.Gaussian(10, 2).fisher_information(), 9)
        0.25
        """
        return self._information(relative=False)

    def _information(self, relative: bool) -> float:
        """The mean square of the score, or of x times the score."""
        ends = np.array(self.support)
        powers = np.where(relative & (ends == 0), 0, self.end_powers)
        sharp = self._jumps.size + self._poles.size + self._zeros.size
        if sharp or ((powers != 0) & (powers < 1.001)).any():
            return np.inf
        # Rounding hides the score next to a steep end. Within `cap` of it the score is held
        # constant, and the power law gives what that leaves out.
        steep = (powers > 1) & (powers < 3 if self._cancels else (powers < 2) & (ends != 0))
        ends, powers, inwards = ends[steep], powers[steep], np.array([1, -1])[steep]
        span = abs(ends - self.median()) if ends.size else ends
        cap = np.maximum(np.sqrt(np.spacing(abs(ends)) * span), 1e-3 * span * self._cancels)

        def square(x: Array) -> Array:
            held = (abs(x[:, None] - ends) < cap) @ (powers / cap)
            return (np.where(held, held, self._score(x)) * x**relative) ** 2

        rest = 2 * (powers * ends**relative) ** 2 / (powers**2 - 1) / cap
        return self.average(square) + float(rest @ self.pdf(ends + inwards * cap))

    def _require_proper(self) -> None:
        if not self.proper:
            raise ValueError(f"{self!r} is improper, so it has no averages; use a finite support")

    def _rule(self, model: Model | None) -> Rule:
        """A rule for the prior times p and times 1 - p."""
        if model is None:
            return self._summary.rule
        return integrate(Record(check_single_setting(model), np.eye(2, 1), np.ones(1)), self)

    def _subdivided(self, panels: Panels, pieces: Array) -> tuple[Array, Array]:
        """Nodes and weights on finer panels, each group keeping the mass of its parent."""
        x, weights = panels.subdivided(pieces)
        weights *= np.exp(self._log_density(self._open(x)))
        parent = np.repeat(np.arange(pieces.size), pieces.astype(int) * WEIGHTS.size)
        masses = np.exp(self._log_weights(panels)) @ WEIGHTS
        return x, weights * (masses / np.maximum(np.bincount(parent, weights), 1e-300))[parent]

    def _open(self, x: Array) -> Array:
        """x moved off the ends, where a density may be infinite."""
        return np.clip(x, *np.nextafter(self.support, self.support[::-1]))

    def _integral(self, model: Model | None = None) -> Summary:
        record = Record.empty(model)
        return Summary(record, self, integrate(record, self))

    @cached_property
    def _summary(self) -> Summary:
        self._require_proper()
        return self._integral()


class _Weighted(Prior):
    """A prior times a function, not normalised."""

    def __init__(self, prior: Prior, function: Callable[[Array], ArrayLike]) -> None:
        self.support, self._hints = prior.support, prior._hints
        self._prior, self._function = prior, function

    def _log_function(self, x: Array) -> Array:
        with np.errstate(all="ignore"):
            values = np.broadcast_to(self._function(self._open(x.ravel())), x.size)
            values = _checks.non_negative("the function's value", values, infinite=True)
            return np.log(np.minimum(values, 1e300)).reshape(x.shape)

    def _log_density(self, x: Array) -> Array:
        return self._prior._log_density(x) + self._log_function(x)

    def _log_weights(self, panels: Panels) -> Array:
        return np.maximum(self._prior._log_weights(panels) + self._log_function(panels.x), -1e200)
