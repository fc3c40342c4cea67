"""What a prior adds to a distribution."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._checks import Array
from ..._numerics import EPS
from ...models.model import Model
from .averages import Function, average, average_with_poles
from .distribution import Distribution
from .panels import Panels
from .record import Record
from .summary import Summary


class Prior(Distribution):
    """A probability density for the unknown. All priors share these methods.

    ``support`` is its range. Near a finite end the density goes as the distance to that end raised
    to ``end_powers``: negative where it is infinite, positive where it vanishes. An improper prior
    (``proper`` is false) has a density up to a constant, and no moments.
    """

    # A subclass sets `support`, and defines `_log_density` and `_score` inside it. The names with
    # an underscore serve the inference layer, and check no arguments.
    proper = True
    end_powers: Array = np.zeros(2)
    _score_accuracy = EPS
    _cancels = False  # whether the density rounds to zero near an end, as 1 + cos(x) does
    _hints: Array = np.empty(0)  # edges at which the quadrature starts
    # Places inside the support where the density jumps, is infinite, or falls steeply to zero.
    _jumps: Array = np.empty(0)
    _poles: Array = np.empty(0)
    _zeros: Array = np.empty(0)

    def score(self, x: ArrayLike) -> Any:
        """The slope of the log-density; zero outside the support."""
        return self._inside(self._score, x, 0.0)

    def average(self, function: Function, model: Model | None = None) -> float:
        """The mean of a function that is nowhere negative; inf if it diverges.

        The function is sampled, so a spike or a window may pass between the nodes. If it comes from
        a `model`, pass that, and its narrow features are found. For a window, use :meth:`cdf`.

        >>> import tlsmetro as tm
        >>> rabi = tm.Rabi(omega=1, b0=1)
        >>> round(tm.Uniform(1.5, 5).average(rabi.cfi, rabi), 6)
        0.133512
        """
        self._require_proper()
        return average(self, function, model)

    def fisher_information(self, relative: bool = False) -> float:
        """The mean square of the score, or if `relative` of x times it; inf if it diverges.

        A jump at an end is not counted, so a uniform prior gives 0.

        >>> import tlsmetro as tm
        >>> round(tm.Gaussian(10, 2).fisher_information(), 9)
        0.25
        """
        self._require_proper()
        if relative and self.support[0] < 0:
            raise ValueError(f"relative=True needs a positive unknown, got the prior {self!r}")
        ends = np.array(self.support)
        powers = np.where(relative & (ends == 0), 0, self.end_powers)
        if self._poles.size or self._zeros.size or ((powers != 0) & (powers < 1.001)).any():
            return np.inf
        # Where the density vanishes steeply, rounding hides part of the pole in the score.
        hidden = (powers > 1) & (powers < 3 if self._cancels else (powers < 2) & (ends != 0))
        margins = np.zeros(2)
        if hidden.any():
            span = abs(ends[hidden] - self.median())
            rounding = np.sqrt(np.spacing(abs(ends[hidden])) * span)
            margins[hidden] = 1e-3 * span if self._cancels else rounding
        information = average_with_poles(
            self, lambda x: (self._score(x) * x**relative) ** 2, margins, np.full(2, -2.0)
        )
        return np.inf if information < np.inf and self._has_jump() else information

    def _has_jump(self) -> bool:
        """Whether the density jumps inside the support, which the score does not show."""
        if self._jumps.size or (self.end_powers < 0).any():
            return self._jumps.size > 0
        # Otherwise integration by parts turns the total probability into this.
        x, weights = self.nodes()
        x, centre = self._open(x), x[weights.argmax()]
        reach = np.nan_to_num(np.subtract(self.support, centre), posinf=0, neginf=0)
        total = np.diff(reach * self._end_heights())[0] - weights @ ((x - centre) * self.score(x))
        return abs(total - 1) > 1e-3

    def _end_heights(self) -> Array:
        heights = self.pdf(self._open(np.array(self.support)).clip(-1e100, 1e100))
        return np.where((self.end_powers > 0) | np.isinf(self.support), 0, heights)

    def _score(self, x: Array) -> Array:
        raise NotImplementedError

    def _log_weights(self, panels: Panels) -> Array:
        """The log-density at the nodes, per unit of the position within each panel."""
        return np.maximum(self._log_density(panels.x), -1e200) + np.log(panels.stretch)

    def _require_proper(self) -> None:
        if not self.proper:
            raise ValueError(f"{self!r} is improper, so it has no averages; use a finite support")

    def _open(self, x: Array) -> Array:
        """x moved off the ends, where a density may be infinite."""
        return np.clip(x, *np.nextafter(self.support, self.support[::-1]))

    @cached_property
    def _summary(self) -> Summary:
        self._require_proper()
        return Summary.of(Record.empty(None), self)
