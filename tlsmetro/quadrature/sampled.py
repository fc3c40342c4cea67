"""A density known only by its values. Its poles, kinks and slope are found by sampling it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array
from .._numerics import EPS
from .density import LOG_ZERO, Density, bracket
from .integral import MARGINAL
from .laws import STEADY, ladders, nearest, power_laws
from .mesh import LARGEST, SMALLEST, resolve, tails
from .panels import NODES, Panels

# Nodes this close to a pole, relative to its place, are rounded enough to need a correction.
_ROUNDED = 1e-3
_GRADES = np.r_[0, 4.0 ** np.arange(24)]  # the distances of the edges that close in on a pole
# A tail that decays more slowly than this, and still bends, is followed for 100 more decades.
_SLOW_DECAY = 10
# A panel that has shrunk by this factor, or to so few numbers, is closing in on a kink.
_NARROW, _FEW_NUMBERS = 1e-8, 1e5
# The step of a numerical slope, as a share of the length over which the density is smooth.
_STEP = 1e-3
_STENCIL = np.arange(-2.0, 3.0)
_STENCIL_SLOPE = np.linalg.inv(np.vander(_STENCIL, increasing=True))[1:].T * np.arange(1, 5)


class PowerLaw(NamedTuple):
    """On one `side` (+1 or -1) of `place`, within `reach`: exp(height) (distance/reach)^power."""

    place: float
    side: int
    reach: float
    height: float
    power: float


class Sampled(Density):
    """The density exp(function(x)).

    Close to a point where it is infinite or zero, a function loses its digits, and floating-point
    numbers run out. So its power law is measured where that is steadiest, and stands in for it.

    Parameters
    ----------
    function : callable
        The logarithm of the density, on arrays.
    support : (float, float)
    break_points : array
    suspects : array
        Places inside the support where it may be singular. Finite ends are always probed.
    blur : float
        The greatest distance from such a place at which rounding may spoil the function.
    """

    slope_accuracy = 1e-9

    @np.errstate(all="ignore")
    def __init__(
        self,
        function: Callable[[Array], Array],
        support: tuple[float, float],
        break_points: ArrayLike = (),
        suspects: ArrayLike = (),
        blur: float = 0.0,
    ) -> None:
        self.function, self.support = function, support
        self._measure(np.append(support, np.repeat(suspects, 2)), blur)
        self._sharp_ends = np.array(support)[self.end_powers != 0]
        self.poles = np.unique([law.place for law in self.laws if law.power < 0])
        #: The places of kinks that need no search. A subclass may know of more.
        self.known_kinks = np.setdiff1d([law.place for law in self.laws], support)
        # Panels close in on each pole, as they always do on an end at zero.
        self._steep = [
            law for law in self.laws if law.power < 0 and (law.place or 0 not in support)
        ]
        graded = [law.place + law.side * nearest(law.place) * _GRADES for law in self._steep]
        self.break_points = np.concatenate([np.ravel(break_points), *graded])
        # They go further along a tail that is no power law yet, as a log-normal's.
        for end, probes in tails(support, self.edges()):
            inner, outer = self.tail_powers(probes)
            if abs(outer) < _SLOW_DECAY and abs(outer - inner) > MARGINAL:
                far = np.copysign(LARGEST if support[end] else SMALLEST, probes[0])
                self.break_points = np.append(self.break_points, far)

    def _measure(self, places: Array, blur: float) -> None:
        """Find the power laws above and below the places, in turn."""
        finite = np.isfinite(places)
        places, sides = places[finite], (-1) ** np.flatnonzero(finite)
        x = self.clip(ladders(places, sides * nearest(places), blur))
        logs, distances = self.function(x), abs(x - places[:, None])
        best, (power,), (error,), _ = power_laws(logs[None], distances)
        power[~np.isfinite(power)] = np.inf  # the density has vanished by then
        power[abs(power) < STEADY] = 0
        # A support of few floating-point numbers shows a pole only roughly.
        steady = (error < STEADY) | ((error < -power / 10) & (places != 0))
        found = map(PowerLaw, places, sides.tolist(), distances[best], logs[best], power)
        self.laws = list(compress(found, steady & (power != 0)))
        self.end_powers = np.array([power[places == end].sum() for end in self.support])
        #: Whether a pole is of the first order or more, as nearly as its power is known.
        self.has_infinite_pole = any(power + 1 < MARGINAL + 10 * error.clip(max=STEADY))

    @np.errstate(all="ignore")
    def log_density(self, x: Array) -> Array:
        logs = self.function(x)
        for law in self.laws:
            share = law.side * (x - law.place) / law.reach
            near = (share >= 0) & (share < 1)
            logs = np.where(near, law.height + law.power * np.log(share), logs)
        return logs

    @np.errstate(all="ignore")
    def log_weights(self, panels: Panels) -> Array:
        logs = super().log_weights(panels)
        for place, side, reach, _, power in self._steep:
            # A node is rounded, but its intended distance from the pole is known exactly.
            gap = np.minimum(side * (panels.low - place), side * (panels.high - place))
            zone = min(_ROUNDED * abs(place) or reach, (self.support[1] - self.support[0]) / 2)
            near = (gap >= 0) & (gap + panels.width <= zone)
            if near.any():
                gap, width = gap[near, None], panels.width[near, None]
                # On the panel that touches the pole, every node takes the law's mean value.
                distance = gap + width * np.where(gap, NODES[::side], (1 + power) ** (-1 / power))
                x = place + side * np.maximum(distance, np.spacing(abs(place)))
                correction = power * np.log(distance / abs(x - place))
                logs[near] = np.maximum(self.log_density(x), LOG_ZERO) + correction + np.log(width)
        return logs

    @cached_property
    def _smooth(self) -> tuple[Panels, Array]:
        """Panels on which the density is smooth, and the kinks at which they crowd together."""
        edges = self.edges()
        top, gaps = self.log_density(self.clip(edges)).max(), np.diff(edges)
        fixed = np.append(edges[[0, -1]], self.known_kinks)
        # A kink on an edge, or on a cut, would go unseen. So start at odd places between the edges.
        edges = (edges[:-1] + gaps / np.e)[gaps > nearest(edges[1:])]
        if 0 not in self._sharp_ends:  # panels that approach zero would only be noisy
            sizes = abs(np.append(self.break_points, self.support))
            scale = np.median(sizes[sizes < np.inf]) if np.isfinite(sizes).any() else 1
            edges = edges[abs(edges) > _STEP * scale]
        edges = np.union1d(edges, fixed)
        panels = resolve(
            lambda x: np.exp(self.log_density(self.clip(x)) - top), edges, noise=self.noise
        )
        share = panels.width / np.diff(edges)[edges.searchsorted(panels.high) - 1]
        crowded = (share < _NARROW) | ((share < 0.5) & (panels.rounding > 1 / _FEW_NUMBERS))
        kinks = list(bracket(self.known_kinks).T)
        for start, stop in np.flatnonzero(np.diff(np.r_[False, crowded, False])).reshape(-1, 2):
            if abs(fixed - panels.low[start]).min() > 2 * panels.width[start:stop].sum():
                i = start + panels.width[start:stop].argmin()  # one of four that hold the kink
                kinks.append(panels.low[i] + panels.width[i] * np.array([-4, 5]))
        return panels, np.sort(np.reshape(kinks, (-1, 2)), axis=0).T

    @property
    def kinks(self) -> Array:  # type: ignore[override]
        return self._smooth[1]

    @np.errstate(all="ignore")
    def log_slope(self, x: Array) -> Array:
        panels, kinks = self._smooth
        sharp = np.sort(np.r_[-np.inf, self._sharp_ends, kinks.mean(0), np.inf])
        after = np.searchsorted(sharp, x)
        distance = np.minimum(x - sharp[after - 1], sharp[after] - x)
        step = _STEP * np.minimum(
            panels.place(*panels.locate(x.ravel()))[1].reshape(x.shape) / 4, distance
        )
        step = 2.0 ** np.floor(np.log2(np.maximum(step, np.spacing(abs(x)))))  # it adds exactly

        # The slope of the polynomial through five points, which stay inside the support.
        centre = np.clip(x, self.support[0] + 2 * step, self.support[1] - 2 * step)
        logs = self.log_density(self.clip(centre[..., None] + step[..., None] * _STENCIL))
        offsets = ((x - centre) / step)[..., None] ** np.arange(4)
        rise = np.vecdot((logs - logs[..., 2:3]) @ _STENCIL_SLOPE, offsets)
        rounding = 4 * EPS * (1 + abs(logs[..., 2]))
        return np.where((abs(rise) > rounding) & np.isfinite(rise), rise / step, 0)
