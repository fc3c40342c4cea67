"""Minimise the deviance of a curve from many starts at once."""

from __future__ import annotations

import numpy as np

from .._checks import Array
from .curves import RIDGE, Curve
from .measurements import Measurements

MAX_STEPS = 40
# The first damping, its factors after a good step and a bad one, and the least that a bad one adds.
DAMPING, EASE, STIFFEN, STIFF = 1e-3, 0.2, 6, 3e-3
TOO_SLOW = 5  # after its first step, a descent ends if it needs so many to catch up
# Of the descents that are hopelessly far behind, so many times fewer go on at each step, down to
# a few for each shape.
HOPELESS, THINNING, KEPT = 20, 1.5, 4
# A descent that outlasts the usual steps is crawling, and each promise counts this much less.
USUAL_STEPS, IMPATIENCE = 3, 1.7


def minimise(
    curve: Curve,
    data: Measurements,
    starts: Array,
    bounds: Array,
    tolerance: float,
    goal: float = np.inf,
) -> tuple[Array, Array]:
    """Fisher scoring, damped as by Levenberg and Marquardt, within the `bounds` of each start.

    A descent ends when a step promises less deviance than the `tolerance`. It is given up when it
    is too slow to reach the best of the others, or the deviance `goal`.
    Returns each start's parameters and deviance.
    """

    def expanded(points: Array) -> tuple[Array, Array]:
        """The deviance, and the Fisher matrix with the score as a further row."""
        means, slopes = curve.trace(curve.u, points.T[..., None])
        means = data.allowed(means)
        terms = np.array([*slopes, data.signal - means]).swapaxes(0, 1)
        weighted = terms * data.law.weight(means)[:, None]
        return data.law.deviance(means).sum(1), weighted @ terms[:, :-1].mT

    points = starts.clip(*bounds)
    deviance, moments = expanded(points)
    damping, live = np.full(len(points), DAMPING), np.arange(len(points))
    shapes = curve.shapes(points)
    for steps in range(MAX_STEPS):
        noise = max(1, deviance.min() / curve.u.size)  # the deviance that counts as one unit
        step, promised = _step(moments[live] / noise, damping[live], *(bounds - points)[:, live])
        worth = promised / IMPATIENCE ** max(steps - USUAL_STEPS, 0)
        going = worth > tolerance
        if steps and going.any():
            scores = deviance / noise + curve.handicaps(points)
            behind = scores[live] - min(scores.min(), goal / noise)
            rank = np.sum((behind[:, None] > behind) & (shapes[live, None] == shapes[live]), 1)
            ahead = rank < max(KEPT, len(points) / THINNING**steps / 3)
            going &= (worth * TOO_SLOW > behind) & (ahead | (behind < HOPELESS))
        live = live[going]
        if not live.size:
            break
        trial = (points[live] + step[going]).clip(*bounds[:, live])
        new = expanded(trial)
        gained = (deviance[live] - new[0]) / noise
        better = gained > 0
        for old, values in zip((points, deviance, moments), (trial, *new), strict=True):
            old[live[better]] = values[better]
        eased, stiffened = EASE * damping[live], STIFFEN * damping[live] + STIFF
        damping[live] = np.where(gained > promised[going] / 4, eased, stiffened)
    return points, deviance


def _step(moments: Array, damping: Array, down: Array, up: Array) -> tuple[Array, Array]:
    """Newton's step, with only so much room `down` and `up`, and the deviance that it promises."""
    fisher, score = moments[:, :-1], moments[:, -1]
    free, step = np.where(score < 0, down < 0, up > 0), 0 * score
    for _ in range(2):  # what meets a bound stops there, and the others make up for it
        scale, matrix = scaled(fisher, (up - down) * free, damping[:, None, None] + RIDGE)
        pull = scale * (score - np.vecdot(fisher, step[:, None]))
        wanted = step + scale * np.linalg.solve(matrix, pull[..., None])[..., 0]
        blocked = (wanted < down) | (wanted > up)
        if not blocked.any():
            break
        free, step = free & ~blocked, wanted.clip(down, up) * blocked
    return wanted, np.abs(np.vecdot(wanted, score))


def scaled(fisher: Array, widths: Array, damping: Array | float) -> tuple[Array, Array]:
    """Each parameter's own error, and the damped Fisher matrix in those units.

    No error exceeds the `width` of the parameter's bounds, so one whose width is zero is held.
    """
    scale = widths / np.sqrt(fisher.diagonal(0, -2, -1) * widths**2 + 1)
    return scale, fisher * scale[..., None, :] * scale[..., None] + damping * np.eye(len(scale.T))
