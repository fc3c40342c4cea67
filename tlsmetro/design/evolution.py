"""Differential evolution in thousands of valleys at once.

SciPy's optimisers take one start at a time, which makes a search ten times slower.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .._checks import Array
from .._progress import progress

GENERATIONS = 400
PATIENCE = 20  # generations without a better cost, after which the search ends
HOPE = 30  # a crowd goes on while it trails the best by less than this many times its own spread
HALF_LIFE = 3  # generations in which the worse half of the crowds drops out
FINALISTS = 8  # crowds that may go on to the end; more, if they fit in a batch
STRIDES = 1, 1, 3, 9  # of a point's successive tries; long ones carry a crowd along a narrow valley


def descend(
    cost: Callable[[Array], Array],
    starts: np.ndarray,
    top: np.ndarray,
    precision: float,
    batch: int,
) -> tuple[Array, Array]:
    """The best point found near each start, and its cost, within the box from 0 to `top`.

    `cost` is positive, and takes coordinates along its last axis; up to `batch` points take it
    hardly longer than one. A crowd of points begins within one unit of each start, and stops when
    its costs agree to the relative `precision`.
    """
    rng, size = np.random.default_rng(0), 6 + 4 * top.size
    finalists = max(FINALISTS, batch // size)
    crowds = (starts[:, None] + rng.uniform(-1, 1, (len(starts), size, top.size))).clip(0, top)
    crowds[:, 0] = starts
    costs, records = cost(crowds), [np.inf] * PATIENCE
    for generation in progress(range(GENERATIONS)):
        least, most = costs.min(axis=1), costs.max(axis=1)
        records.append(least.min())
        live = least.argsort()[: max(len(starts) >> generation // HALF_LIFE, finalists)]
        hopeful = least - records[-1] <= HOPE * (most - least)
        live = live[(hopeful & (most > least * (1 + precision)))[live]]
        if not live.size or records[-PATIENCE - 1] <= records[-1] * (1 + precision):
            break
        # Each point tries moves towards its crowd's leader, and along the crowd's own scatter.
        own, leaders = crowds[live, :, None], crowds[live, costs[live].argmin(axis=1), None, None]
        shape = size, max(batch // (live.size * size), 1)
        one = rng.integers(size, size=shape)
        scatter = own[:, one, 0] - own[:, one - rng.integers(1, size, shape), 0]
        stride = rng.uniform(0.5, 1, shape) * np.resize(STRIDES, shape[1])
        trials = (own + stride[..., None] * (leaders - own + scatter)).clip(0, top)
        everyone, scores = np.concatenate([own, trials], 2), np.dstack([costs[live], cost(trials)])
        crowds[live] = np.take_along_axis(everyone, scores.argmin(2)[..., None, None], 2)[:, :, 0]
        costs[live] = scores.min(2)
    return crowds[np.arange(len(starts)), costs.argmin(axis=1)], costs.min(axis=1)
