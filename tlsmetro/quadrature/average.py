"""The means of functions under a density. They may change sign, jump, have poles or diverge.

Panels cover the range in which the density has not underflowed, but for a sliver beside each pole.
Beyond that range and within those slivers, the integrand is continued as a power law.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from .._numerics import EPS, TINY
from .density import Density
from .integral import MARGINAL
from .laws import STEADY, ladders, nearest, power_laws
from .mesh import MAX_PANELS, TooManyFringes, first_edges
from .panels import ROUNDING_NOISE, WEIGHTS, Panels, roughness
from .refine import FEWEST_NUMBERS, TOLERANCE, cuts_for

#: ``functions(rows, x)`` gives the values of the functions numbered `rows`, which broadcast with x.
Functions = Callable[[Any, Array], Array]
#: Break points of single functions: their rows, and their places.
Marks = tuple[np.ndarray, Array]

NO_MARKS = (np.empty(0, int), np.empty(0))
#: The most that continuing the integrand as a power law may cost, as a share of the mean.
LAW_ERROR = 1e-5
#: Where the density is below this, a function that overflows does not make the mean infinite.
FAINT = 1e-30
#: A panel may hold a pole if the function rises there to this many times its median.
SPIKE = 4
_HUNTED = 2000  # in a round of more panels than this, the spikes are fringes and are not followed
_CLOSING_IN = 1e-9  # many functions are searched only once a panel's numbers are this far apart
_RIPPLE = 1e-7  # the interpolation error of a function that may be the foot of a pole
_GROWS = 1.01  # a function that rises by this factor between the nearest probes has a pole
_RUNGS = 12  # probes beside a pole, which lead far enough for nodes to be placed precisely
_INWARDS = -1 / 8  # probes from an end lie close together, to show what the integrand does there
_ROUNDED = 0.01  # the error that rounded nodes cause outside a sliver, over their own


@np.errstate(all="ignore")
def average(
    density: Density,
    functions: Functions,
    points: ArrayLike = (),
    *,
    count: int = 1,
    marks: Marks = NO_MARKS,
    suspects: ArrayLike = (),
    blur: float = 0.0,
    tolerance: float = TOLERANCE,
    noise: float = 0.0,
    looks: int = 0,
) -> Array:
    """The mean of each of `count` functions; infinite if it diverges.

    Parameters
    ----------
    density : Density
    functions : callable
    points, marks : break points for all the functions, and for single ones
    suspects : array
        Places to be probed for poles, besides the ends. Others are found more slowly.
    blur : float
        The greatest distance from such a place at which rounding may spoil a function.
    tolerance, noise : float
        The error allowed on one panel, and that of a function's values; both are relative.
    looks : int
        For this many rounds, a function is resolved even where the density is faint.

    Returns
    -------
    array
        NaN marks a function with too many fringes to be averaged in company.
    """

    def read(rows: Any, x: Array) -> Array:
        """The functions, read just beside any pole that is hit."""
        values = functions(rows, x)
        finite = np.isfinite(values)
        return values if finite.all() else np.where(finite, values, functions(rows, x + EPS * x))

    edges = first_edges(density.support, np.append(density.break_points, points), 2 + 30 // count)
    edges, centre = _live_edges(density, read, edges, thin=count > 1)
    places = np.append(density.poles, suspects)
    for _ in range(2):  # the second time with the poles that the first came upon
        slivers, beyond, doubt = _extrapolate(density, read, count, edges, centre, places, blur)
        rows, low, high = first_panels(count, np.concatenate((edges, slivers)), marks)
        kept = slivers.searchsorted(high) % 2 == 0
        pieces = rows[kept], low[kept], high[kept]
        totals, sizes, poles = _refine(density, read, count, *pieces, tolerance, noise, looks)
        if not poles.size:
            break
        places = np.append(places, poles)

    # A divergence counts if it is certain, or if the integrand has not died away where it starts.
    matters = doubt > LAW_ERROR * sizes[:, None]
    totals += beyond.sum(1, where=np.isfinite(beyond) | matters | (doubt == 0))
    if (matters.any(1) & np.isfinite(totals)).any():
        raise ValueError(
            "this average rests on a pole that is too steep, or on a tail that is no power law as "
            "far as it can be followed before the function or the density leaves the range of "
            "floating-point numbers; cut the support, or move the origin to the pole"
        )
    if (np.isnan(totals) > np.isnan(sizes)).any():
        raise ValueError(
            "the average does not exist: it diverges towards both inf and -inf. If a pole lies "
            "far out in a tail of the prior, give the prior a support that leaves it out"
        )
    return totals


def first_panels(count: int, edges: Array, marks: Marks) -> tuple[np.ndarray, Array, Array]:
    """The row and the ends of each panel: the `edges` for every row, cut at its marks."""
    rows = np.append(np.arange(count).repeat(edges.size), marks[0])
    x = np.append(np.tile(edges, count), marks[1])
    order = np.lexsort((x, rows))
    rows, x = rows[order], x[order]
    panel = x[:-1] < x[1:]  # false for a repeat, and where the next row begins
    return rows[:-1][panel], x[:-1][panel], x[1:][panel]


def _live_edges(density: Density, read: Functions, edges: Array, thin: bool) -> tuple[Array, Array]:
    """The edges up to where the density underflows or the function overflows, and a central x.

    To `thin` them is to make one panel of each stretch that holds no probability.
    """
    panels = Panels(edges[:-1], edges[1:])
    x, weights = density.clip(panels.x.ravel()), density.weights(panels)
    if thin:
        holds = weights.max(1) > EPS
        edges = edges[np.r_[True, holds[:-1] | holds[1:], True]]
    weights = weights.ravel()
    live, faint = weights > TINY, weights < FAINT
    if (live & faint).any():
        live[live & faint] = np.isfinite(read(np.zeros(1, int), x[live & faint]))
    ends = np.flatnonzero(live)[[0, -1]]
    ends = np.where(faint[ends] & ~live[[0, -1]], x[ends], edges[[0, -1]])
    return np.unique(edges.clip(*ends)), x[weights.argmax()]


def _extrapolate(
    density: Density,
    read: Functions,
    count: int,
    edges: Array,
    centre: Array,
    places: Array,
    blur: float,
) -> tuple[Array, Array, Array]:
    """Power laws beyond the edges, and beside those of the ends and `places` that are poles.

    It returns the sorted ends of the slivers in which they stand in for the integrand. Then come
    each function's integral under each law, and how far that is in doubt.
    """
    # One ladder of probes leads away from each end, and two from each distinct place between them.
    ends = edges[[0, -1]]
    places = np.sort(np.append(places.clip(*ends), ends))
    inner = places[np.diff(places, prepend=-np.inf) > nearest(places)][1:-1].repeat(2)
    starts, limits = np.append(ends, inner), np.append(density.support, inner)
    is_tail, endless = starts != limits, np.isinf(limits)
    origins, sense = np.where(endless, centre, limits), np.where(endless, _INWARDS, 1)
    first = np.where(is_tail, starts - origins, (-1) ** np.arange(starts.size) * nearest(starts))
    x = density.clip(ladders(origins, first, blur * sense, np.where(is_tail, 4, _RUNGS), sense))

    values = read(np.arange(count)[:, None, None], x[None])
    near, middle, far = abs(values[..., :3]).T
    is_pole = (near > _GROWS * middle) & (near - middle > middle - far)
    used = is_tail | is_pole.any(1) | (blur > 0)
    if not used.any():
        return np.empty(0), np.empty((count, 0)), np.empty((count, 0))

    distances = abs(x - origins[:, None])
    logs = np.log(abs(values)) + density.log_density(x) - density.log_normaliser
    rounding = _ROUNDED * np.spacing(abs(x)) / distances
    best, power, error, bend = power_laws(logs, distances, rounding[:, :-3])
    slivers = np.sort(np.array([limits, x[best]])[:, used], axis=None)

    # Per e-fold of distance, the integrand has a `height`, and falls at the rate `decay`.
    height = np.sign(values[best]) * np.exp(logs[best]) * distances[best]
    height = np.where(used & np.isfinite(power), height, 0)
    decay, slowing = np.sign(sense) * (power + 1), bend / sense
    falls = decay > MARGINAL + 10 * np.fmin(error, STEADY)
    diverges = ~falls & (slowing > -STEADY * abs(sense)) & (height != 0)
    beyond = np.where(falls, height / decay, height)
    doubt = abs(beyond) * np.where(falls, np.fmin(abs(slowing / decay), 1), 1)
    doubt[diverges & (error < STEADY)] = 0
    return slivers, np.where(diverges, beyond * np.inf, beyond), doubt


def _refine(
    density: Density,
    read: Functions,
    count: int,
    rows: np.ndarray,
    low: Array,
    high: Array,
    tolerance: float,
    noise: float,
    looks: int,
) -> tuple[Array, Array, Array]:
    """Split panels until they are resolved: the means, those of the moduli, and any poles met."""
    totals, sizes, poles = np.zeros(count), np.zeros(count), np.empty(0)
    while rows.size:
        # The functions share most panels. Complex numbers sort far faster than pairs do.
        distinct, which = np.unique(low + 1j * high, return_inverse=True)
        panels = Panels(distinct.real, distinct.imag)
        x, weights = density.clip(panels.x)[which], density.weights(panels)[which]
        heights = read(rows[:, None], x)
        values = np.where(weights > 0, heights * weights, 0)
        _checks.require("each x of the prior", x, ~np.isnan(values), "in the function's domain")
        size, rounding = abs(values) @ WEIGHTS, panels.rounding[which]

        # A spike is resolved in its own right, so that a pole is met however faint it is.
        spike = ripple = np.zeros(rows.size, bool)
        if rows.size < _HUNTED and (count == 1 or rounding.max() > _CLOSING_IN):
            median, peak = np.sort(abs(heights))[:, 10::10].T
            unresolved = roughness(heights) / peak
            spike = (peak > SPIKE * median) & (unresolved > STEADY)
            ripple = (unresolved > _RIPPLE) & (size > 0) & (looks > 0)
        whole = (sizes + np.bincount(rows, size * ~spike, count))[rows]
        allowed = tolerance * whole + (ROUNDING_NOISE * rounding + noise + density.noise) * size
        excess = roughness(values) / np.where(spike, (tolerance + noise) * size, allowed)
        excess[ripple] = np.inf
        rough = (excess > 1) & (rounding < 1 / FEWEST_NUMBERS)
        if (found := spike & (excess > 1) & ~rough).any():  # try every number in these panels
            x = density.clip(np.linspace(low[found], high[found], 2 * FEWEST_NUMBERS))
            poles = np.append(poles, np.diag(x[abs(read(rows[found], x)).argmax(0)]))
        totals += np.bincount(rows, np.where(rough, 0, values @ WEIGHTS), count)
        sizes += np.bincount(rows, np.where(rough, 0, size), count)

        endless = np.bincount(rows, rough, count) > MAX_PANELS / 8 / count
        if count == 1 and endless.any():
            raise TooManyFringes
        totals[endless] = sizes[endless] = np.nan
        rough &= np.isfinite(sizes[rows])
        if not rough.any():
            break
        pieces = cuts_for(excess[rough])
        rows, looks = rows[rough].repeat(pieces), looks - 1
        low, high = Panels(low[rough], high[rough]).split(pieces)
    return totals, sizes, poles
