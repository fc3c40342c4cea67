"""What computes a model's numbers. `Model` checks the input, and leaves the rest to a `Solver`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._checks import Array
from .points import Places, Point, flat, joined, shape_of, some_of
from .quantities import READOUT, derive

Validator = Callable[[str, Any], Array]

PANEL = 8  # most widths between landmarks: 21 nodes then put one within a third of any width
MAX_LANDMARKS = 2**17  # for one setting: some 200,000 fringes
MAX_IN_ALL = 2**24  # landmarks of all the settings, which have to fit in memory
MAX_PIECES = 64  # cut from a panel at once, so that the grid can follow a width that varies
AGREEMENT = 0.01  # values beside a point that differ by less than this tend to a limit there
STEEPENS = 1.5  # a slope whose changes grow by this factor towards a point is infinite there
_PROBES = np.array([[1e-9], [0.5], [1 - 1e-9]])  # of a panel, whose very ends may be singular


@dataclass(eq=False, repr=False, kw_only=True)
class Solver:
    """A model without the values of its controls.

    A numerical solver gives its :meth:`readings` and :meth:`width`, from which every quantity and
    the landmarks follow. A closed form has its own :meth:`evaluate` and :meth:`landmarks` instead.
    """

    #: What the model is called when it is printed, and x on an axis.
    title: str = "Model"
    label: str
    domain: tuple[float, float] = (-np.inf, np.inf)
    #: The control that sets the length of a shot.
    time: str | None = None
    #: The absolute error of p, beyond rounding. It is 0 for a closed form alone, and so marks one.
    noise: float = 0.0
    has_readout: bool = False
    #: Whether the purity may change with x, so that the QFI of a pure state is a limit too.
    mixes: bool = False
    #: The user's SymPy symbols by name, the unknown first, if there are any.
    symbols: Mapping[str, Any] = field(default_factory=dict)
    #: What a parameter's value must meet, if more than being finite.
    checks: Mapping[str, Validator] = field(default_factory=dict)
    #: The ranges of the controls that a search for the best setting covers by default.
    default_bounds: Mapping[str, tuple[float, float]] | None = None
    #: The width in x of the narrowest feature, if the user had to state it.
    resolution: float | None = None

    unknown = "x"
    has_state = has_steps = False
    impossible = 1e-10  # an outcome rarer than this has its information hidden by rounding
    nudge = 1e-3  # the step, in widths, to the points from which that is then extrapolated

    def readings(self, at: Point, along: str | None) -> Any:
        """The readings of `quantities.py`. Their slopes `along` a parameter are imaginary parts."""
        raise NotImplementedError

    def width(self, name: str, at: Point) -> Any:
        """The least distance along the parameter `name`, near `at`, in which p can change much."""
        raise NotImplementedError

    def duration(self, at: Point) -> Any:
        """The time that one shot takes, or None."""
        return at.get(self.time or "")

    def formula(self, quantity: str) -> Any:
        raise ValueError(f"this model has no formula for its {quantity}: it is Python code")

    @cached_property
    def with_readout(self) -> Self:
        """The same state seen by a detector that errs, whose two rates become controls."""
        seen = copy(self)
        seen.has_readout = True
        return seen

    def landmarks(self, name: str, low: float, high: float, at: Point) -> Places:
        """Points in (low, high) along the parameter `name`, between which no line can hide.

        They cut a finite range into halves, quarters and so on, until each panel is a few times
        the :meth:`width`. Settings thus share their points. `at` holds the others, flat.
        """
        size, found = high - low, []
        setting = np.arange(math.prod(shape_of(at)) if size < np.inf else 0)
        start = np.full(setting.size, low, float)
        while setting.size:
            probes = start + size * _PROBES
            width = self.width(name, some_of(at, setting) | {name: probes})
            needed = size / PANEL / np.broadcast_to(width, probes.shape).min(axis=0)
            wide = needed > 1
            done = ~wide & (start > low)
            found.append((setting[done], start[done]))
            pieces = 2 ** math.ceil(np.log2(needed[wide].min(initial=MAX_PIECES)))
            counts = pieces * np.bincount(setting, wide)
            if counts.max() > MAX_LANDMARKS or counts.sum() > MAX_IN_ALL:
                raise ValueError(
                    f"the model can have too many oscillations as {name} runs over ({low:g}, "
                    f"{high:g}): the limit is about 100,000, and less for many settings. Use a "
                    "narrower range or a shorter time"
                )
            size, setting = size / pieces, setting[wide].repeat(pieces)
            start = np.add.outer(start[wide], size * np.arange(pieces)).ravel()
        return joined(found)

    @np.errstate(all="ignore")
    def evaluate(self, quantity: str, at: Point, others: tuple[str, ...]) -> Array:
        """The real parts of a quantity, a row for each. The controls `others` are unknown too."""
        results, readings = self._derived(quantity, at, others)
        singular = np.isnan(results[0]) & (quantity == "slope")
        if quantity == "cfi" or (quantity == "qfi" and self.mixes):
            rarest = readings[:2].min(axis=0) if quantity == "cfi" else readings[-1]
            singular = rarest < self.impossible
        if singular.any():
            there = some_of(flat(at), singular.ravel())
            results[:, singular] = self._limit(quantity, there, others, results[:, singular])
        if np.isnan(results).any():
            raise ValueError(
                f"the {quantity} cannot be found where the state or an operator has no finite "
                "slope, as sqrt(x) has none at 0; leave out the ends of the range"
            )
        return results

    def _derived(self, quantity: str, at: Point, others: tuple[str, ...]) -> tuple[Array, Array]:
        """A quantity by its defining formula, and the readings that it came from."""
        names = [self.unknown, *others]
        sloped = quantity in ("slope", "cfi", "qfi", "sld")
        seen = {name: self._seen(at, name if sloped else None) for name in names}
        readings = seen[self.unknown].real

        def quotient(top: Array, bottom: Array) -> Array:
            return np.where(top == 0, 0, top / np.maximum(bottom, 0))

        parts = derive(quantity, readings, lambda i, name: seen[name][i].imag, names, quotient)
        return np.array(parts), readings

    def _seen(self, at: Point, along: str | None) -> Any:
        """The :meth:`readings` behind the detector, which is linear in them and in its rates."""
        readings = self.readings(at, along)
        if self.has_readout:
            dark, missed = (at[rate] + 1j * (rate == along) for rate in READOUT)
            readings = readings + 0j
            readings[:2] *= 1 - dark - missed
            readings[0] += dark
            readings[1] += missed
        return readings

    def _limit(self, quantity: str, at: Point, others: tuple[str, ...], direct: Array) -> Array:
        """The limit along x, from three points beside it, or else the `direct` value."""
        name = self.unknown
        x = at[name]
        room = self.room(x)
        step = self.nudge * np.fmin(self.width(name, at), abs(room))
        step = np.where((step > 0) & (step < np.inf), step, self.nudge * (abs(x) + 1e-6))
        # Where x has no effect to first order, the width there says nothing of the step.
        beyond = self.width(name, at | {name: x + np.copysign(step, room)})
        step = np.copysign(np.minimum(step, self.nudge * beyond), room)
        # A slope is lost only at a square root, beside which it is a series in the step's root.
        near = x + step * np.vstack([1, 2, 3]) ** (2 if quantity == "slope" else 1)
        first, second, third = self._derived(quantity, at | {name: near}, others)[0].swapaxes(0, 1)
        change = abs(first - second)
        limit = 3 * (first - second) + third
        if quantity == "slope":
            infinite = change > STEEPENS * abs(second - third) + self.noise / abs(step)
            return np.where(infinite, first * np.inf, limit)
        vanishes = ~np.isfinite(direct[0]) & (first[0] < second[0])
        return np.where(change[0] <= AGREEMENT * second[0], limit, np.where(vanishes, 0, direct))

    def room(self, x: Array) -> Array:
        """The signed distance from x to the farther end of the domain."""
        low, high = self.domain
        return np.where(high - x >= x - low, high - x, low - x)
