"""Every maximum of a density, with ties kept."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Array
from .._numerics import EPS, find_roots
from .density import Density, bracket

TIE = 1e-9  # logarithms closer than this, plus rounding, are equal
POLE = 1e300  # stands for the logarithm at a pole, so that poles tie
PLATEAU = 10  # level grid points in a row that make a flat top, and not just rounding


class Peaks(NamedTuple):
    """Maxima, in order of row and then of position."""

    rows: NDArray[np.intp]
    x: Array


@np.errstate(invalid="ignore")
def maxima(density: Density, grid: Array, *, local: bool = False) -> Peaks:
    """The global maxima of each row, or the `local` ones. A flat row has none.

    A maximum lies wherever the density stops rising and starts to fall. The sorted `grid` must be
    fine enough to show each turn, and its first and last points stand for the ends of the support.
    """
    grid, direction = _directions(density, density.clip(grid))
    # The density rises into the support and falls out of it. Level stretches are skipped.
    sloped = direction.any(1, keepdims=True).astype(np.int8)
    direction = np.hstack((sloped, direction, -sloped))
    (sloping,) = np.nonzero(direction.ravel())
    turn = np.flatnonzero(np.diff(direction.ravel()[sloping]) < 0)
    rows, left = np.divmod(sloping[turn], direction.shape[1])
    right = sloping[turn + 1] % direction.shape[1]
    first, last = left == 0, right > grid.size
    left, right = np.where(first, 0, np.where(last, -1, [left - 1, right - 1]))

    def slope(x: Array, which: NDArray[np.intp]) -> Array:
        return density.select(rows[which]).log_slope(x)

    x = find_roots(slope, grid[left], grid[right], density.slope_accuracy)
    height = density.select(rows).log_density(x)
    x[first], x[last] = density.support
    possible = height > -np.inf
    for pole, below, above in zip(density.poles, *bracket(density.poles), strict=True):
        there = (x >= below) & (x <= above)
        x[there], height[there] = pole, POLE
    top = np.full(len(direction), -np.inf)
    np.maximum.at(top, rows, height)
    lowest = top - TIE - 16 * EPS * abs(top) - density.worst_noise
    kept = possible if local else possible & (height >= lowest[rows])

    # Both edges stand for a flat top, as a tie.
    flat = kept & (right - left > PLATEAU)
    x[flat] = grid[left[flat] + 1]
    rows, x = np.r_[rows[kept], rows[flat]], np.r_[x[kept], grid[right[flat] - 1]]
    order = np.lexsort((x, rows)) if flat.any() else slice(None)
    return Peaks(rows[order], x[order])


def _directions(density: Density, grid: Array) -> tuple[Array, NDArray[np.int8]]:
    """Points, and whether each row rises (+1) or falls (-1) at them.

    Each side of a kink is listed twice: once with the slope there, and once with the direction of
    the step from one side to the other. So the top of a jump is a turn like any other.
    """
    sides = density.clip(density.kinks)
    both = np.sort(sides, axis=None)
    grid = np.union1d(grid[np.searchsorted(both, grid) % 2 == 0], both)
    direction = np.sign(np.atleast_2d(density.log_slope(grid))).astype(np.int8)
    if both.size:
        step = np.atleast_2d(density.log_density(sides[1]) - density.log_density(sides[0]))
        across = (step > TIE).astype(np.int8) - (step < -TIE)
        at = np.searchsorted(grid, sides[1]).repeat(2)
        grid = np.insert(grid, at, sides.T.ravel())
        direction = np.insert(direction, at, across.repeat(2, axis=1), axis=1)
    return grid, direction
