"""Every maximum of prior times likelihood, with ties kept."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._checks import Array
from ..._numerics import EPS, find_roots
from .mesh import turning_points
from .prior import Prior
from .record import Record

TIE = 1e-9  # log-densities closer than this, plus rounding, are equal
INFINITE = 1e300  # stands for the log-density at a pole, so that poles tie
PLATEAU = 10  # level grid points in a row that make a flat top, and not just rounding


def search_grid(record: Record, *points: Array) -> Array:
    """The points, sorted, with both sides of each extremum of p: twin peaks can hug one."""
    x = np.unique(np.concatenate([values.ravel() for values in points]))
    if record.shots.size > 1:
        return x
    turns, gaps = turning_points(record, x)
    step = np.maximum(1e-9 * gaps, 4 * EPS * abs(turns))
    return np.unique(np.clip(np.concatenate((x, turns - step, turns + step)), x[0], x[-1]))


class Peaks(NamedTuple):
    """Maxima, in order of row and then of position, with their log-densities."""

    rows: NDArray[np.intp]
    x: Array
    height: Array

    def select(self, which: np.ndarray) -> "Peaks":
        return Peaks(self.rows[which], self.x[which], self.height[which])


def maxima(record: Record, prior: Prior, grid: Array, *, local: bool = False) -> Peaks:
    """The global maxima of each row, or the `local` ones. A flat row has none.

    The grid's first and last points stand for the ends of the support.
    """
    peaks = _where_the_slope_turns(record, prior, prior._open(grid))
    if record.model.has_steps or prior._jumps.size or prior._poles.size:
        peaks = _merged(peaks, _on_jumps(record, prior))
    if local:
        return peaks
    top = np.full(len(record.counts), -INFINITE)
    np.maximum.at(top, peaks.rows, peaks.height)
    lowest = top - TIE - EPS * (16 * abs(top) + 4 * record.total)
    return peaks.select(peaks.height >= lowest[peaks.rows])


def _where_the_slope_turns(record: Record, prior: Prior, grid: Array) -> Peaks:
    sign = np.sign(record.score(grid) + prior._score(grid))
    # As if the density rose into the support and fell out of it; level stretches are skipped.
    sloped = sign.any(1, keepdims=True)
    sign = np.hstack((1.0 * sloped, sign, -1.0 * sloped))
    rows, columns = np.nonzero(sign)
    moves = sign[rows, columns]
    turn = np.flatnonzero((moves[:-1] > 0) & (moves[1:] < 0))
    rows, left, right = rows[turn], columns[turn] - 1, columns[turn + 1] - 1
    first, last = left < 0, right == grid.size
    left = np.where(first, 0, np.where(last, -1, left))
    right = np.where(first | last, left, right)

    def slope(x: Array, which: NDArray[np.intp]) -> Array:
        return record.score(x, rows[which]) + prior._score(x)

    x = find_roots(slope, grid[left], grid[right], prior._score_accuracy)
    if (flat := right - left > PLATEAU).any():  # both edges stand for a flat top, as a tie
        x[flat] = grid[left[flat] + 1]
        after = np.flatnonzero(flat) + 1
        x, rows = np.insert(x, after, grid[right[flat] - 1]), np.insert(rows, after, rows[flat])
        first, last = np.insert(first, after, False), np.insert(last, after, False)
    height = record.paired(x, rows) + prior._log_density(x)
    possible = height > -np.inf
    for side, at_end in enumerate((first, last)):
        x[at_end] = prior.support[side]
        if prior.end_powers[side] < 0:
            height[at_end] = INFINITE
    return Peaks(rows, x, height).select(possible)


def _on_jumps(record: Record, prior: Prior) -> Peaks:
    """The maxima at the top of a jump, or on a pole of the prior."""
    steps = record.model.landmarks(*prior.support) if record.model.has_steps else np.empty(0)
    marks = np.unique(np.r_[steps, prior._jumps, prior._poles])
    reach = np.where(np.isin(marks, prior._jumps), abs(prior._jumps).max(initial=0), abs(marks))
    sides = marks + np.maximum(8 * np.spacing(reach), 1e-100) * [[-1], [1]]
    x = np.tile(prior._open(sides), len(record.counts))
    rows = np.repeat(np.arange(len(record.counts)), marks.size)
    height = np.array([record.paired(side, rows) + prior._log_density(side) for side in x])
    slope = np.array([record.score(side, rows) + prior._score(side) for side in x])
    places: Array = np.tile(marks, len(record.counts))
    pole = np.isin(places, prior._poles)
    pole[pole] = record.paired(places[pole], rows[pole]) > -np.inf
    x[0, pole], height[0, pole], slope[0, pole] = places[pole], INFINITE, 0
    top = np.nonzero((height > height[::-1] + TIE) & (slope * [[1], [-1]] >= 0))
    return Peaks(rows[top[1]], x[top], height[top])


def _merged(first: Peaks, second: Peaks) -> Peaks:
    """Both lists as one. The slope can turn at a jump too: of the two points, the higher stays."""
    both = Peaks._make(map(np.append, first, second))
    rows, x, height = both = both.select(np.lexsort((both.x, both.rows)))
    twin = (np.diff(rows) == 0) & np.isclose(x[1:], x[:-1], 1e-13, 1e-99)
    lower = np.flatnonzero(twin) + (np.diff(height)[twin] < 0)
    return both.select(np.delete(np.arange(x.size), lower))
