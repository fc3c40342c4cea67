"""Where to look: first panels on a support, panels that resolve p, and the extrema of p."""

import numpy as np
from numpy.typing import ArrayLike

from ..._checks import Array
from ..._numerics import chunks, find_roots
from .panels import ORDER, RUNG, Panels, e_folds, enumerate_parts, roughness
from .record import Record, check_domain

MAX_PANELS = 300_000
MAX_EVALUATIONS = 10**9  # nodes times settings, in one round of refinement

# An end at zero or infinity is approached on a ladder of geometric panels, to a factor of 1e35.
# Beyond it a density is taken to be a power law.
_LADDER = np.exp(RUNG * np.arange(1, 21))


def first_edges(
    record: Record, support: tuple[float, float], hints: ArrayLike = (), pieces: int = 16
) -> Array:
    """Sorted edges that span the support and include the hints and the model's landmarks.

    A finite support is also cut into equal `pieces`.
    """
    (low, high), hints = support, np.asarray(hints, float)
    check_domain(record.model, support)
    if any(end not in (0, np.inf) and not 1e-100 <= end <= 1e100 for end in map(abs, support)):
        raise ValueError(
            "each end of the support must be 0, infinite, or between 1e-100 and 1e100 in size, "
            f"got ({low:g}, {high:g})"
        )
    if np.isfinite(high - low):
        inner = low + (high - low) * (np.arange(1, pieces) / pieces)
    else:
        inner = hints if hints.size else natural_scale(record, support)
    edges = np.concatenate((support, inner, hints, record.model.landmarks(low, high)))
    edges = np.unique(edges[(edges >= low) & (edges <= high) & np.isfinite(edges)])
    if (low == 0 or high == np.inf) and record.model.domain[0] == 0 and edges[-1] > 0:
        # A positive unknown may have its scale far from the prior's: the ladders must pass both.
        scale = natural_scale(record, support)
        far = (scale < 1e-12 * edges[int(low == 0)]) | (scale > 1e12 * edges[-1])
        edges = np.union1d(edges, scale[far])
    span = max(abs(edges[0]), abs(edges[-1])) or 1.0
    if high == np.inf:
        edges = np.concatenate((edges, edges[-1] + span * _LADDER / _LADDER[0]))
    if low == -np.inf:
        edges = np.concatenate((edges[0] - span * _LADDER[::-1] / _LADDER[0], edges))
    if low == 0:
        edges = np.concatenate((edges[1] / _LADDER[::-1], edges[1:]))
    if high == 0:
        edges = np.concatenate((edges[:-1], edges[-2] / _LADDER))
    folds = e_folds(edges[:-1], edges[1:])
    if abs(folds).max() < 1.01 * RUNG:
        return edges
    index, part, parts = enumerate_parts(abs(folds) // (1.01 * RUNG) + 1)
    return np.append(edges[index] * np.exp(folds[index] * part / parts), edges[-1])


def natural_scale(record: Record, support: tuple[float, float]) -> Array:
    """The decade of the support in which p changes most."""
    decades = 10.0 ** np.arange(-40, 41)
    x = np.r_[-decades[::-1], decades]
    x = x[(x > support[0]) & (x < support[1])]
    if x.size < 2:
        return x
    change = abs(np.diff(record.probabilities(x)[0], axis=0)).sum(1)
    return x[[change.argmax() + 1 if change.any() else abs(abs(x) - 1).argmin()]]


class TooManyFringes(ValueError):
    def __str__(self) -> str:
        return (
            "the click probability has too many fringes on this support: the limit is about "
            "10,000 for one setting, and fewer for a table of outcomes or a very long record. "
            "Use a narrower, finite support or a shorter time"
        )


def check_size(panels: int, record: Record) -> None:
    rows, settings = record.counts.shape
    if panels * max(rows / 3, 1) > MAX_PANELS or panels * ORDER * settings > MAX_EVALUATIONS:
        raise TooManyFringes


def look_ahead(record: Record, low: Array, high: Array) -> None:
    """Refuse early if p still swings wildly on a sample of the finest panels within the limit."""
    if low.size > 500:
        starts, widths = (values[:: low.size // 16] for values in (low, high - low))
        widths = np.maximum(widths * low.size / MAX_PANELS, np.spacing(abs(starts)))
        p = record.probabilities(Panels(starts, starts + widths).x)[0]
        if (roughness(by_panel(p)) > 1e-3).any(1).mean() > 0.5:
            raise TooManyFringes


def resolved_nodes(record: Record, edges: Array) -> Array:
    """Sorted points, dense enough to show every wiggle of p at every setting."""
    low, high = edges[:-1], edges[1:]
    found, count, largest = [], 0, 0.0
    for _ in range(24):  # by then a kink or a jump is pinned to 1e-14 of its panel
        check_size(count + low.size, record)
        look_ahead(record, low, high)
        panels = Panels(low, high)
        rounding = panels.rounding()
        rough = np.empty(low.size, bool)
        for part in chunks(low.size, ORDER * record.shots.size):
            p = by_panel(record.probabilities(panels.x[part])[0])
            largest = max(largest, p.max())
            allowed = np.ptp(p, axis=-1) * (1e-7 + 30 * rounding[part, None]) + 1e-14 * largest
            rough[part] = (roughness(p) > allowed).any(1)
        found.append(panels.x[~rough].ravel())
        count += low.size - rough.sum()
        low, high = panels.split(4 * rough)
        if not low.size:
            break
    return np.unique(np.concatenate([*found, low]))


def by_panel(values: Array) -> Array:
    """(nodes, settings) as (panels, settings, ORDER)."""
    return values.reshape(-1, ORDER, values.shape[-1]).swapaxes(1, 2)


def turning_points(record: Record, x: Array) -> tuple[Array, Array]:
    """The extrema of p at a single setting among the sorted points x, and the gaps they lie in."""
    sign = np.sign(record.slopes(x)[:, 0])
    x, sign = x[sign != 0], sign[sign != 0]
    turn = np.flatnonzero(sign[:-1] != sign[1:])
    roots = find_roots(lambda x, _: record.slopes(x)[:, 0], x[turn], x[turn + 1])
    gaps = np.diff(x, prepend=x[:1], append=x[-1:])
    return roots, np.maximum(gaps[turn], gaps[turn + 1])
