"""Propagators of a generator that changes with time, by Magnus steps that halve themselves."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._numerics import EPS
from .propagators import Numbers, Rotations

BATCH = 2**14  # numbers in the propagators of one batch of steps, which then stay in the cache
MAX_STEPS = 2**19  # for one setting; an oscillation takes about 50
MAX_HALVINGS = 200  # enough for an integrable singularity, such as 1/sqrt(t)
ROUNDING = 50 * EPS  # the error of one step that no halving can remove
# A step's tolerance follows its share of the time between these. Below, rounding would rule; above,
# a long step could hold the tail of a pulse, which extrapolation does not improve.
LEAST_SHARE, MOST_SHARE = 1e-4, 1e-2
HALF_TURN = np.pi  # the Magnus series converges for a step that turns the state by less
GAIN = 100  # in accuracy, from extrapolating; a longer step has to do without
RESOLVED = 0.01  # a derivative with a smaller relative error shows how large derivatives are

# Lobatto's four nodes. They include a step's ends, so a pulse at a break point cannot be missed.
# The outer two lie just inside, so that a switch at a break point is seen from the right side.
_NODES = 0.5 + np.array([-1 + 1e-13, -(0.2**0.5), 0.2**0.5, 1 - 1e-13]) / 2
_MOMENTS = np.array([1, 5, 5, 1]) / 12 * (_NODES - 0.5) ** np.arange(3)[:, None]
# From the values at the nodes to the generator's first three Taylor terms at the midpoint.
_TO_TAYLOR = np.array([[9 / 4, 0, -15], [0, 12, 0], [-15, 0, 180]]) @ _MOMENTS


class Magnus:
    """Steps of sixth order (Blanes, Casas and Ros), each compared with its two halves.

    ``generator(times, lengths, settings)`` gives the generator at `times`, of shape (4, steps),
    multiplied by the `lengths` of the steps, at the settings with those numbers. There are `size`
    settings, and the whole experiment takes up to the time `total`.
    """

    def __init__(self, algebra: Rotations, generator: Callable, total: float, size: int) -> None:
        self.algebra, self.generator, self.total = algebra, generator, total
        # For each setting: the steps taken so far, and the largest derivative found.
        self.spent, self.scale = np.zeros((2, size))

    @np.errstate(all="ignore")  # a step that is far too long may overflow, and is then halved
    def propagate(self, start: Numbers, end: Numbers, setting: Any) -> Numbers:
        """The propagator from each `start` to its `end`.

        A step is accepted when its halves agree with it to the algebra's tolerance, times its
        share of the time. Extrapolating from the two then gains a factor of 100 to 1000.
        """
        whole, _, change = self._step(start, end, setting)
        # Errors count against the effect of what varies, so that a weak drive keeps its digits.
        self.varying = np.array([np.bincount(setting, sizes) for sizes in _sizes(change)])
        return self._refine(start, end, setting, whole, 0)

    def _step(self, start: Numbers, end: Numbers, setting: Any) -> tuple[Numbers, Numbers, Numbers]:
        """One Magnus step over each interval, and the mean and the change of its generator."""
        length, commutator = end - start, self.algebra.commutator
        times = start + length * _NODES[:, None]
        inset = np.minimum(4 * EPS * start.real, length.real / 4)  # a short step's would round away
        times[0] += inset
        times[-1] -= inset
        values = self.generator(times, length, setting)
        first = values[..., :1, :]  # taken out, so that a constant generator is exactly that
        mean, slope, bend = np.moveaxis(_TO_TAYLOR @ (values - first), -2, 0)
        mean = mean + first[..., 0, :]
        inner = commutator(mean, slope)
        outer = commutator(mean, 2 * bend + inner) * (-1 / 60)
        correction = commutator(inner - 20 * mean - bend, slope + outer) * (1 / 240)
        return self.algebra.exp(mean + bend * (1 / 12) + correction), mean, slope + bend

    def _refine(self, start: Any, end: Any, setting: Any, whole: Numbers, depth: int) -> Numbers:
        if whole.size > BATCH:
            sides = np.array_split(np.arange(start.size), 2)
            pieces = [
                self._refine(start[s], end[s], setting[s], whole[..., s], depth) for s in sides
            ]
            return np.concatenate(pieces, axis=-1)
        middle, times = (start + end) / 2, self.algebra.times
        parts = np.ravel([start, middle], "F"), np.ravel([middle, end], "F"), setting.repeat(2)
        halves, mean, change = self._step(*parts)
        both = times(halves[..., 1::2], halves[..., ::2])
        result = both + (both - whole) * (1 / 63)  # halving cuts the error by 2^6

        error, angle = _sizes(both - whole), _sizes(mean, 2)[0]
        if (long := angle > HALF_TURN).any():
            # Whole turns hide a weak drive from a step and its halves alike, so they agree. Count
            # all that the change of the generator can do to such a step as an error.
            hidden = _sizes(self.algebra.commutator(mean, change), 2)
            error += hidden * np.where(long, GAIN / angle, 0)
        rough = ~self._accurate(both, error, angle, end - start, setting)

        np.add.at(self.spent, setting, 2.0)
        if depth > MAX_HALVINGS or self.spent.max() > MAX_STEPS:
            raise ValueError(
                "H or a jump has too many oscillations, or a singularity, near the time "
                f"{start.real[0]:.6g}: the limit is about 10,000 oscillations while it changes "
                "with time. Check the units, or take out a fast carrier with a rotating frame"
            )
        if rough.any():
            starts, ends, settings, halves = (
                part[..., rough.repeat(2)] for part in (*parts, halves)
            )
            halves = self._refine(starts, ends, settings, halves, depth + 1)
            result[..., rough] = times(halves[..., 1::2], halves[..., ::2])
        return result

    def _accurate(self, result: Numbers, error: Any, angle: Any, length: Any, setting: Any) -> Any:
        """Which steps have a small enough error, both in themselves and in their derivatives."""
        share = np.fmin(length.real / self.total, MOST_SHARE).clip(LEAST_SHARE)
        tolerance, varying = self.algebra.tolerance * share, self.varying[:, setting]
        allowed = tolerance * np.minimum(varying[0], 1) + ROUNDING * (1 + angle)
        right, slope = error[0] <= allowed, _sizes(result)[1]
        np.fmax.at(self.scale, setting, slope * (right & (error[1] < RESOLVED * slope)))
        # A moving end adds to the derivative, even if something else cancels that.
        scale = np.fmax(self.scale[setting], angle * abs(length.imag) / length.real)
        return right & (error[1] <= tolerance * np.minimum(varying[1], scale) + allowed * scale)


def _sizes(matrices: Numbers, together: int = 1) -> Any:
    """The largest entry of each step, or of each few `together`, and of its derivative."""
    sizes = np.abs([matrices.real, matrices.imag]).reshape(2, -1, matrices.shape[-1]).max(axis=1)
    return np.maximum(sizes[:, ::together], sizes[:, together - 1 :: together])
