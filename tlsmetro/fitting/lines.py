"""One to three resonance lines on a sloping baseline."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array
from .._numerics import TINY
from .curves import Curve, Range
from .measurements import Measurements
from .units import written

MAX_LINES = 3
AREAS = np.log([np.pi / 4, 6 * np.pi])
SMOOTH = {"tails": (-0.5, 1), "log_area": (0, 0), "coherence": (0, 0)}
SQUARE_PULSE = {"tails": (1, 1), "log_area": AREAS, "coherence": (0, 1)}
WIDEST = np.log(2)  # in scans
BEYOND = 0.1  # the share of the scan by which a centre may lie outside it
FAR = 2  # in scans; centres are sought this far out, since a side lobe can pass for a line

# The handicaps of a fit that is unusual: the ripples of a long pulse, a dip beside a peak or a
# baseline that climbs more than the line does can all mimic a plain line. And of a far centre.
UNUSUAL, OUTSIDE = 14, 4
LONG = np.log([1.2 * np.pi, 1.7 * np.pi])  # between these areas a line begins to split
STEEP = 0.8  # of a line's height; a baseline that climbs this much is fully unusual
DENSE = 60  # settings; fewer hide the ripples of a long pulse, which is then less unusual


def line_shape(detuning: Array, tails: Any, log_area: Any, coherence: Any) -> Any:
    """The line at a `detuning` d in widths, and its `slopes` in d² and in the three others.

    line = (1 + tails d²)^(-1/tails) [1 - coherence cos²(area √(1 + d²)/2)]

    The first factor is a Lorentzian if `tails` is 1, a Gaussian at 0, and below that has the flat
    top that a Gaussian pulse gives. With `tails` and `coherence` both 1 this is the line of a
    square pulse, as in `tlsmetro.Rabi`, whose width is its Rabi frequency.
    """
    square = detuning**2
    base = np.maximum(1 + tails * square, 1e-12)  # negative tails end where this does
    power = np.log(base) / tails
    half, angle = np.exp(-power) / 2, np.exp(log_area) * np.sqrt(1 + square)
    unflipped = half * (1 + np.cos(angle))
    line = 2 * half - coherence * unflipped
    turning = coherence * half * angle * np.sin(angle)
    falling = turning / (2 + 2 * square) - line / base
    return line, falling, [line * (power - square / base) / tails, turning, -unflipped]


class Lines(Curve):
    """Lines of one shape, each with its own centre, width and height, on a straight baseline.

    The parameters are the centres, the logarithms of the widths, the three of `line_shape`, the
    baseline at the left and at the right end, and the level that each line would reach mid-scan.
    """

    feature, cure = "line", "scan more widely or finely"
    sloping, limits = True, (-BEYOND, 1 + BEYOND)

    def __init__(self, rows: Measurements, search: Range, lines: int) -> None:
        super().__init__(rows)
        low, high = (np.array(search or (-np.inf, np.inf)) - self.first) / self.span
        if low >= 1 or high <= 0:
            ends = (written(end, "Hz", self.span / 10) for end in self.value([0, 1]))
            raise ValueError(f"the range must overlap the scan, from {' to '.join(ends)}")
        self.lines, self.trials, self.resolution = lines, 3 * self.u.size, self.step / 2
        self.levels = ["left", "right", *(f"peak{i}" for i in range(lines))]
        own = {"centre": (max(low, -FAR), min(high, 1 + FAR))}
        own["log_width"] = np.log(self.resolution), WIDEST
        places = {f"{name}{i}": own[name] for name in own for i in range(lines)}
        self.declare(places | SMOOTH, places | SQUARE_PULSE)
        self.density = min(self.u.size / DENSE, 1)
        self.swing = np.ptp(self.excess) + TINY  # noise included, since it leaves a height in doubt

    def parts(self, parameters: Array) -> tuple[Array, ...]:
        """The centres, widths and heights; the form; the baseline's offset and climb."""
        n = self.lines
        left, right = parameters[-n - 2 : -n]
        offset, widths = (left + right) / 2, np.exp(parameters[n : 2 * n])
        form = parameters[2 * n : -n - 2]
        return parameters[:n], widths, parameters[-n:] - offset, form, offset, right - left

    def trace(self, u: Array, parameters: Array) -> tuple[Array, list[Any]]:
        centres, widths, heights, form, offset, climb = self.parts(parameters)
        detunings = (u - centres) / widths
        lines, falling, others = line_shape(detunings, *form)
        shifting, middle = -2 * heights * falling * detunings, lines.sum(0) / 2
        slopes = [*shifting / widths, *shifting * detunings, *(heights * others).sum(1)]
        signal = offset + climb * (u - 0.5) + (heights * lines).sum(0)
        return signal, [*slopes, 1 - u - middle, u - middle, *lines]

    def handicaps(self, points: Array) -> Array:
        centres, _, heights, (_, log_area, _), _, climb = self.parts(points.T)
        steep = np.minimum(abs(climb) / (STEEP * abs(heights).max(0, initial=self.swing)), 1) ** 2
        opposed = (heights * heights[0]).min(0) < 0
        unusual = steep + opposed + np.interp(log_area, LONG, [0, self.density])
        outside = abs(centres - 0.5) > 0.5 + BEYOND
        return (log_area != 0) + UNUSUAL * unusual + OUTSIDE * outside.sum(0)

    def value(self, x: ArrayLike) -> Array:
        return self.first + np.multiply(x, self.span)

    def describe(self, parameters: Array, line: int) -> dict[str, Array]:
        _, widths, heights, (tails, log_area, coherence), offset, climb = self.parts(parameters)
        width = widths[line] * self.span
        found = {"contrast": heights[line], "offset": offset, "slope": climb / self.span}
        found["rabi_frequency"] = width
        if log_area[0]:  # a square pulse
            found["pulse_length"] = np.exp(log_area) / (2 * np.pi * width)
        else:
            found |= {"linewidth": 2 * width * np.sqrt((2**tails - 1) / tails), "tails": tails}
        return found | {"coherence": coherence}
