"""Where to look: the first panels on a support, and panels that show every wiggle of a function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array
from .._numerics import chunks
from .panels import ORDER, ROUNDING_NOISE, Panels, roughness

#: Finite ends and break points are 0 or lie between these sizes, so that squares cannot overflow.
SMALLEST, LARGEST = 1e-100, 1e100
#: The size of a job: its panels, and its nodes times the work of each. Each takes 1 or 2 seconds.
MAX_PANELS, MAX_EVALUATIONS = 300_000, 3e7
#: This many panels are allowed whatever their work, so that a long record is not refused for that.
ALWAYS_ALLOWED = 2000

# The first panels span at most this many e-folds of x, which resolves powers up to the third.
# So many of them approach an end at zero or infinity: 35 decades.
_WIDEST, APPROACH = 4.0, 20
# To show its wiggles, a function is resolved to this share of its range on each panel,
_RESOLUTION = 1e-7
# or to the rounding of its largest value. Quartering a panel this often pins a jump to 1e-14 of it.
_ROUNDING, _QUARTERINGS = 1e-14, 24


class TooManyFringes(ValueError):
    """A function oscillates too often for the limits of size."""

    def __str__(self) -> str:
        return (
            "the click probability has too many fringes on this support: the limit is about "
            "10,000 for one setting, and fewer for a table of outcomes or a very long record. "
            "Use a narrower, finite support or a shorter time"
        )


def check_size(panels: float, work: int, limit: float = MAX_PANELS) -> None:
    """Refuse more panels than `limit`, or than can be afforded at `work` evaluations a node."""
    if panels > min(limit, max(MAX_EVALUATIONS / (ORDER * work), ALWAYS_ALLOWED)):
        raise TooManyFringes


def first_edges(support: tuple[float, float], points: ArrayLike = (), pieces: int = 16) -> Array:
    """Sorted edges that span `support` and include `points`.

    A finite support is also cut into equal `pieces`. An end at zero or infinity is not reached:
    what lies beyond the outermost edge is a tail.
    """
    low, high = support
    if any(end not in (0, np.inf) and not SMALLEST <= end <= LARGEST for end in map(abs, support)):
        raise ValueError(
            "each end of the support must be 0, infinite, or between 1e-100 and 1e100 in size, "
            f"got ({low:g}, {high:g})"
        )
    even: Any = low + (high - low) * np.arange(1, pieces) / pieces if high - low < np.inf else []
    edges = np.concatenate((support, even, points))
    sizes = abs(edges)
    usable = (edges >= low) & (edges <= high) & (sizes >= SMALLEST) & (sizes <= LARGEST)
    sizes = sizes[usable] if usable.any() else np.ones(1)
    last = np.log(sizes.max() / sizes.min()) / _WIDEST + APPROACH
    ladder = sizes.min() * np.exp(_WIDEST * np.arange(-APPROACH * (0 in support), last + 1))
    edges = np.concatenate((edges[usable], ladder, -ladder, [0] if low < 0 < high else []))
    return np.unique(edges[(edges >= low) & (edges <= high)])


def tails(support: tuple[float, float], edges: Array) -> list[tuple[int, Array]]:
    """Each end (0 or -1) that the first `edges` only approach, and three edges that lead to it."""
    probes = (0, edges[4::-2]), (-1, edges[-5::2])
    return [(end, places) for end, places in probes if edges[end] != support[end]]


def resolve(
    function: Callable[[Array], Any], edges: Array, work: int = 1, noise: float = 0.0
) -> Panels:
    """Sorted panels between `edges`, on each of which `function` is smooth.

    The function may add a last axis for its `work` components. Its absolute error is `noise`.
    Panels crowd together at a kink or a jump.
    """
    low, high = edges[:-1], edges[1:]
    finished: list[Array] = []
    largest = 0.0
    for _ in range(_QUARTERINGS):
        count = sum(ends.size for ends in finished) + low.size
        check_size(count, work, MAX_PANELS / 4)  # a fringe takes fewer panels than in an integral
        panels, rough = Panels(low, high), np.empty(low.size, bool)
        for part in chunks(low.size, ORDER * work):
            values = function(panels.x[part]).reshape(-1, ORDER, work).swapaxes(1, 2)
            largest = max(largest, values.max())
            share = _RESOLUTION + ROUNDING_NOISE * panels.rounding[part, None]
            allowed = share * np.ptp(values, axis=-1) + _ROUNDING * largest + noise
            rough[part] = (roughness(values) > allowed).any(1)
        finished.append(low[~rough])
        low, high = panels.split(4 * rough)
        if not low.size:
            break
    edges = np.unique(np.concatenate([*finished, low, edges[-1:]]))
    return Panels(edges[:-1], edges[1:])
