"""Where the fits of lines should start: rough fits of boxes, and of square pulses near the best.

The place of a line is a row of two numbers: its centre, and the logarithm of its width.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from .._checks import Array
from .curves import Curve
from .lines import line_shape

SMOOTH, PI_PULSE = (0.5, 0, 0), (1, np.log(np.pi), 1)  # the forms in which a fit starts
BOX, STRETCH = 2.8, 1.6  # the length in widths that best matches a line, and the step in length
HALVES = -0.6, 0.6  # in widths; where the parts of a split line start

FEW = 3  # of the peaks of a rough fit are refined

# Square pulses are tried on a grid around the best box. Rows are binned up to so many widths from
# it, and the ln(widths) lie in this range about the box's.
TAIL, AROUND = 9, np.array([-0.7, 2.3])
# How fine a grid is: the cells to a width, and the numbers of areas, widths and peaks refined.
COARSE, FINE, FINEST = (12, 17, 20, FEW), (16, 21, 36, 6), (20, 21, 80, 1000)


def boxes(curve: Curve, excess: Array) -> tuple[Array, Array]:
    """Slide boxes of many lengths along the `excess`.

    Returns for each length and centre the gain, and the place of such a line.
    """
    u, terms = curve.u, curve.terms(excess)
    centres = np.unique(u.clip(*curve.searched))
    # The rows to each side of a box's centre: 0, 1, 2, 3, 6, 9 and so on.
    reaches = (STRETCH ** np.arange(np.log(u.size / 2) / np.log(STRETCH)) + 0.5).astype(int) - 1
    ends = np.searchsorted(u, centres) + np.multiply.outer([-1, 1], reaches[:, None])
    first, last = ends.clip(0, u.size - 1)
    running = terms.cumsum(1)
    sums = running.take(last, 1) - (running - terms).take(first, 1)
    places = np.broadcast_arrays(centres, np.log((u[last] - u[first] + np.gradient(u)[last]) / BOX))
    return curve.gain(sums[0], sums), np.stack(places, -1)


@cache
def _templates(cells: int, areas: int) -> tuple[Any, ...]:
    """The shifts, the ln(areas), and a line for each pair as a column, with a row for each cell."""
    # The shifts of the centre are a cell apart near the box, and thin out towards five widths.
    shifts = np.float32(0.9 * np.sinh(np.arange(-2.4, 2.4, 1 / cells)))
    log_areas = np.log(np.linspace(np.pi, 5.9 * np.pi, areas, dtype=np.float32))
    detunings: Any = np.arange(-TAIL, TAIL, 1 / cells, dtype=np.float32)[:, None, None] - shifts
    lines = line_shape(detunings, 1, log_areas[:, None], 1)[0].reshape(len(detunings), -1)
    return shifts, log_areas, lines, lines**2


def one_line(curve: Curve, grid: tuple[int, ...]) -> Array:
    """The best boxes as smooth lines, and the best square pulses on a grid around the very best.

    For each width the rows are binned by their detuning, so that one product of matrices does the
    sums for every centre and area.
    """
    gains, places = boxes(curve, curve.excess)
    bumps = places[curve.promising(gains, FEW)]
    cells, areas, count, many = grid
    (centre, log_width), (shifts, log_areas, lines, squares) = bumps[0], _templates(cells, areas)
    narrowest, widest = (log_width + AROUND).clip(*curve.bounds[:, 0, 1])
    log_widths = np.linspace(narrowest, widest, count)
    widths = np.exp(log_widths)[:, None]
    bins = (((curve.u - centre) / widths + TAIL) * cells + 0.5).clip(0, len(lines) - 1).astype(int)
    binned = np.zeros((4, count, len(lines)), np.float32)
    for sums, term in zip(binned, curve.terms(curve.excess).astype(np.float32), strict=True):
        np.add.at(sums, (np.arange(count)[:, None], bins), term)
    sums = (binned.reshape(4 * count, -1) @ lines).reshape(4, count, -1)
    gains = curve.gain(binned[0] @ squares, sums).reshape(count, areas, -1)
    centres = centre + widths * shifts
    gains *= (centres == centres.clip(*curve.searched))[:, None]
    # Long pulses have handicaps to come, so they must not crowd out the π pulses.
    found = curve.promising(gains, many), curve.promising(gains[:, :1], FEW)
    indices = set(map(tuple, np.hstack(found).T))
    pulses = [(centres[i, k], log_widths[i], 1, log_areas[j], 1) for i, j, k in indices]
    return np.array([(*bump, *SMOOTH) for bump in bumps] + pulses)


def summits(curve: Curve) -> Iterator[Array]:
    """The highest peaks or deepest dips, one for each line, under more and more smoothing."""
    u = curve.u
    smoothed = curve.excess * np.sign(curve.share @ curve.excess**3)
    for reach in 2 ** np.arange(np.log2(u.size / 15 + 1)).astype(int):
        padded = np.pad(smoothed, reach, mode="edge")
        smoothed = padded[: -2 * reach] + 2 * smoothed + padded[2 * reach :]
        tops = np.diff(np.sign(np.diff(smoothed))) < 0
        centres = u[1 + np.lexsort([smoothed[1:-1], tops])[-curve.lines :]]
        yield np.array([(centre, np.log(2 * reach / u.size)) for centre in centres])


def grown(curve: Curve, fit: Array) -> list[Array]:
    """The lines of a `fit` and one more: the best box in its residuals, or half of any of them."""
    gains, places = boxes(curve, curve.data.signal - curve.trace(curve.u, fit[:, None])[0])
    lines = fit[: 2 * curve.lines].reshape(2, -1).T
    found = [np.vstack([lines, places.reshape(-1, 2)[gains.argmax()]])]
    for index, (centre, log_width) in enumerate(lines):
        halves = [(centre + side * np.exp(log_width), log_width - np.log(2)) for side in HALVES]
        found.append(np.vstack([np.delete(lines, index, 0), halves]))
    return found
