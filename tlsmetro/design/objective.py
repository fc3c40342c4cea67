"""The two terms of a drive's cost, at one value of the unknown or averaged over many."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import copy_context
from numbers import Real
from typing import Any

import numpy as np

from .. import _checks
from .._checks import Array
from .._numerics import chunks, find_roots
from ..models.mesh import support_of
from ..models.model import Model, pick
from ..models.numeric import ACCURACY
from ..priors import Uniform, as_prior
from ..priors.averages import SMOOTH_TOLERANCE, average_by_setting
from ..quadrature.average import first_panels

SCALINGS = ("t^2", "time", "omega^2", "none")
PROBES = 33  # points of an interval between which p is watched for a turn
BLIND = 1e-6  # where p turns, F counts as zero if it is this much smaller than on either side
SLIVER = 1e-6  # of an interval: a shorter stretch is too near rounding to show a flat p or a dip


def weighted(alpha: Any, gap: Array, variance: Array) -> Array:
    """alpha gap + (1 - alpha) variance, which is inf at every weight if the variance is."""
    useful = variance < np.inf
    gap, variance = np.where(alpha, gap, 0), np.where(useful, variance, 0)
    return np.where(useful, alpha * gap + (1 - alpha) * variance, np.inf)


class Objective:
    """The scaled F_Q - F and 1/F of every setting of a model, as in `drive_cost`."""

    def __init__(
        self, x: Any, alpha: Array, scaling: str, dead_time: float, searched: Sequence[str] = ()
    ) -> None:
        self.scaling, self.searched = _checks.choice("scaling", scaling, SCALINGS), searched
        self.dead_time = _checks.single("dead_time", _checks.non_negative("dead_time", dead_time))
        if self.dead_time and scaling != "time":
            raise ValueError(f"dead_time counts only with scaling='time', got {scaling!r}")
        self.needs_gap, self.interval = alpha.any(), isinstance(x, tuple)
        self.prior: Any = None
        if self.interval:
            self.prior = Uniform(*_checks.interval("x", x))
        elif isinstance(x, Real | list | np.ndarray | str) or hasattr(x, "is_number"):
            self.x = _checks.single("x, unless a tuple or a prior,", _checks.real("x", x))
        else:
            self.prior = as_prior(x)

    @np.errstate(all="ignore")
    def __call__(self, model: Model, tolerance: float = SMOOTH_TOLERANCE) -> tuple[Array, Array]:
        """The gap and the variance, with averages to the relative `tolerance`."""
        scale = self._scale(model)
        cfi = self.mean(Model.cfi, model, tolerance) if self.needs_gap or not self.interval else 0
        gap = self.mean(Model.qfi, model, tolerance) - cfi if self.needs_gap else 0
        variance = self._mean_variance(model, tolerance) if self.interval else 1 / cfi
        variance = np.where(variance < np.inf, variance / scale, np.inf)
        return np.where(gap > 0, gap * scale, 0), variance

    def mean(
        self,
        function: Callable[[Model, Any], Any],
        model: Model,
        tolerance: float = SMOOTH_TOLERANCE,
    ) -> Any:
        """``function(model, x)`` for each setting, averaged over what is known of x."""
        if self.prior is None:
            return np.asarray(function(model, self.x))
        context = copy_context()
        if tolerance > SMOOTH_TOLERANCE:  # spare mpmath the slivers where a formula cancels
            context.run(ACCURACY.set, 0.01)
        return context.run(average_by_setting, self.prior, function, model, tolerance)

    def _scale(self, model: Model) -> Any:
        """The factor by which both informations are multiplied."""
        if self.scaling == "none":
            return 1.0
        if self.scaling == "omega^2":
            return np.square(model.controls[model.control_name("omega", "the scaling's control")])
        duration = model.controls.get("t") if model.duration is None else model.duration
        if duration is None and self.scaling == "t^2":
            return 1.0
        if duration is None:
            if len(self.searched) != 1:  # a lone control is the time, or the scaling would be idle
                raise ValueError(
                    f"scaling='time' needs the length of a shot, which {model} does not state; "
                    "name its control when you make the model, as in time='tau'"
                )
            duration = model.controls[self.searched[0]]
        duration = _checks.non_negative("the length of a shot", duration)
        return 1 / (duration + self.dead_time if self.scaling == "time" else duration**2)

    def _mean_variance(self, model: Model, tolerance: float) -> Array:
        """The mean of 1/F over the interval. A blind spot within rounding of an end counts."""
        support_of(model, self.prior.support)
        ends = self.prior.support + np.spacing(np.abs(self.prior.support).max()) * np.array([-4, 4])
        low, high = ends.clip(*np.nextafter(model.domain, model.domain[::-1]))
        x = np.linspace(low, high, PROBES)
        means = np.full(model.shape, np.inf)
        for part in chunks(means.size, PROBES):
            settings = np.arange(means.size)[part]
            settings = settings[~_has_blind_spot(pick(model, settings), x)]
            if settings.size:
                seeing = pick(model, settings)
                means.flat[settings] = self.mean(lambda m, x: 1 / m.cfi(x), seeing, tolerance)
        return means


def _has_blind_spot(model: Model, x: Array) -> Any:
    """Whether F vanishes between x[0] and x[-1], for each of a row of settings.

    It does where p is flat or turns round, unless p touches 0 or 1 there. A quadrature could miss
    it, as the dip in F is very narrow where p nearly touches.
    """
    setting, low, high = first_panels(model.shape[0], x, model.landmarks_by_setting(x[0], x[-1]))
    before, after = np.asarray(pick(model, setting).slope([low, high]))
    blind, sliver = np.zeros(model.shape, bool), SLIVER * np.ptp(x)
    blind[setting[(before == 0) & (after == 0) & (high - low > sliver)]] = True
    setting, low, high = (v[(before > 0) != (after > 0)] for v in (setting, low, high))
    turns = find_roots(lambda at, i: np.asarray(pick(model, setting[i]).slope(at)), low, high)
    beside = turns + np.maximum(high - low, sliver) * [[-1], [0], [1]]
    cfi = np.asarray(pick(model, setting).cfi(beside.clip(x[0], x[-1])))
    blind[setting[cfi[1] <= BLIND * cfi.max(axis=0)]] = True
    return blind
