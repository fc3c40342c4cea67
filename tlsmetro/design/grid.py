"""A grid over a model's controls, fine enough that no fringe or resonance fits inside a step."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._checks import Array
from .._numerics import chunks
from .._progress import progress
from ..models.model import Model

MAX_SETTINGS = 3 * 10**7  # the two terms of their costs take 500 MB
MAX_STEPS = 50_000  # that refinement may give one control: some 5,000 fringes
HALVINGS = 40  # of one step: enough for a valley 1e-12 as wide, and an end to pursuing a jump
# The steps tested in each pass, widest first, and the lines that test them. The second pass gains
# from the resonances that the first has found, and the third looks for a spot that both missed.
PASSES = (MAX_STEPS, 24), (MAX_STEPS, 24), (12, 300)
ROUNDING = 1e-11  # a change by less than this share of a value is not worth following


def check_size(names: Iterable[str], shape: Iterable[int]) -> None:
    """Refuse a grid that would take too long."""
    if math.prod(shape) > MAX_SETTINGS:
        sizes = " × ".join(f"{n:,} of {name}" for name, n in zip(names, shape, strict=True))
        raise ValueError(
            f"a search takes at most {MAX_SETTINGS:,} settings, and this one needs {sizes} or "
            "more: too many fringes or points; use narrower bounds or fewer controls"
        )


class Grid:
    """Every combination of the values in `axes`, an ascending array for each control.

    A position counts steps along each axis, and may lie between the points. A control that must be
    a whole number takes every one between its ends, and nothing between them.
    """

    def __init__(self, model: Model, axes: dict[str, Array]) -> None:
        self.model, self.axes = model, axes
        self._whole = [name for name in axes if model.symbols[name].is_integer]
        check_size(
            axes, [int(np.ptp(a)) + 1 if n in self._whole else a.size for n, a in axes.items()]
        )
        axes |= {name: np.arange(axes[name][0], axes[name][-1] + 1) for name in self._whole}
        self._allowed = np.array([[model.noise], [0]])  # the change in p, and in its slope

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of points along each axis."""
        return tuple(axis.size for axis in self.axes.values())

    def controls(self, position: Iterable[Any]) -> dict[str, Array]:
        """The controls at a position, given as one number or array for each axis."""
        steps = zip(self.axes.items(), position, strict=True)
        values = {name: np.interp(at, np.arange(axis.size), axis) for (name, axis), at in steps}
        return values | {name: values[name].round() for name in self._whole}

    def at(self, position: Iterable[Any]) -> Model:
        """The model at a position."""
        return self.model.replace(**self.controls(position))

    def resolve(self, x: Array, swing: float) -> None:
        """Halve steps until p and dp/dx change by at most `swing` of their range across each.

        Each control is tested along random lines through the grid, which share out the values `x`.
        """
        rng = np.random.default_rng(0)
        continuous = [name for name in self.axes if name not in self._whole]
        for (steps, most), name in progress([*itertools.product(PASSES, continuous)]):
            others = [1 if other == name else axis.size for other, axis in self.axes.items()]
            lines = rng.permutation(max(math.prod(others), x.size))[:most] % math.prod(others)
            widest = np.diff(self.axes[name]).argsort()[-steps:]
            self._halve(
                name,
                widest,
                self.at(np.unravel_index(lines, others)),
                np.resize(x, lines.size),
                swing,
                rng,
            )

    def _halve(
        self, name: str, steps: np.ndarray, lines: Model, x: Array, swing: float, rng: Any
    ) -> None:
        """Refine some steps of one axis, as far as any of the lines needs."""
        axis = self.axes[name]
        low, high = axis[steps], axis[steps + 1]
        marks = np.r_[lines.landmarks_along(name, axis[0], axis[-1], x), axis[-1]]
        for _ in range(HALVINGS):
            # A step is tested at its ends, at a landmark, and at a random point, since even steps
            # can keep time with a fringe.
            mark = marks[(marks.searchsorted(low) + marks.searchsorted(high) - 1) // 2]
            changes = []
            for part in chunks(low.size, 4 * x.size):
                a, b = low[part, None], high[part, None]
                tests = np.broadcast_arrays(
                    a, b, mark[part, None], a + (b - a) * rng.random(x.size)
                )
                model = lines.replace(**{name: np.clip(tests, a, b)})
                signals = np.nan_to_num([model.probability(x), model.slope(x)], posinf=0, neginf=0)
                flat = signals.reshape(2, 1, -1)
                self._allowed = np.maximum(
                    self._allowed, swing * np.ptp(flat, 2) + ROUNDING * abs(flat).max(2)
                )
                # A bump between the ends counts threefold: a whole line or decay may hide there.
                spread, rise = np.ptp(signals, axis=1), abs(signals[:, 1] - signals[:, 0])
                changes.append((spread + 2 * (spread - rise)).max(2))
            coarse = (np.hstack(changes) > self._allowed).any(0)
            if not coarse.any():
                return
            middle = (low + high)[coarse] / 2
            low, high = np.r_[low[coarse], middle], np.r_[middle, high[coarse]]
            self.axes[name] = np.union1d(self.axes[name], middle)
            check_size(self.axes, self.shape)
            if low.size > MAX_STEPS:
                raise ValueError(f"p has too many fringes within the bounds of {name}; narrow them")
