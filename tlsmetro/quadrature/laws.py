"""Power laws: how a function behaves towards a place that no panel can reach.

Beside a pole floating-point numbers run out, and a function often loses its digits. So it is probed
at a ladder of distances, and the power law is taken from where that is steadiest.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._checks import Array
from .mesh import SMALLEST

#: A function follows a law if its power changes by less than this over four probes.
STEADY = 1e-3
_EXACT, _LAWLESS = 1e-8, 1e-2  # of laws that are all this steady, or unsteady, the nearest is taken
_NEAREST = 16  # the floating-point numbers between a place and its first probe
# The e-folds between probes. Powers of two would escape the rounding that is being looked for.
_RUNG = 2


class Laws(NamedTuple):
    """For each ladder: near the probe `best`, the function goes as the distance to a `power`."""

    best: Any  # an index into the probes
    power: Array
    error: Array  # of the power
    bend: Array  # how much it rises from there to the next probe


def nearest(places: Any) -> Array:
    """The least distance from each place at which a function is worth probing."""
    return np.maximum(_NEAREST * np.spacing(abs(places)), SMALLEST)


def ladders(origins: Array, first: Array, last: Any, fewest: Any = 4, sense: Any = 1) -> Array:
    """A row of probes for each origin, from the signed distance `first` to the distance `last`.

    A row has at least `fewest` probes, and repeats its last one. `sense` scales its steps.
    """
    rungs = np.fmax(np.log(last / abs(first)) // _RUNG, fewest - 1)
    folds = _RUNG * np.minimum(np.arange(rungs.max(initial=3) + 1)[:, None], rungs)
    return (origins + first * np.exp(folds * sense)).T


def power_laws(logs: Array, distances: Array, penalty: Any = 0) -> Laws:
    """The steadiest law on each ladder, from logarithms of shape (functions, ladders, probes).

    All the functions use the same probe. A `penalty` for each probe counts as unsteadiness.
    """
    powers = np.diff(logs) / np.diff(np.log(distances))
    bends = np.diff(powers)
    errors = abs(bends[..., :-1]) + abs(bends[..., 1:])
    worst = np.fmin(np.fmax.reduce(errors) + penalty, _LAWLESS)
    best = np.s_[..., np.arange(len(distances)), np.maximum(worst, _EXACT).argmin(-1)]
    return Laws(best, powers[best], errors[best], bends[best])
