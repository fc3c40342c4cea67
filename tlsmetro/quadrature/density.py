"""What the quadrature asks of a function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from .._checks import Array
from .._numerics import EPS
from .laws import nearest
from .mesh import first_edges
from .panels import Panels

#: Stands for the logarithm of zero at a node, so that differences of logarithms stay numbers.
LOG_ZERO = -1e200
#: Stands for an end at zero, where a density may have no value.
NEAR_ZERO = 1e-150

# Fringes may go on for ever, so a tail is probed at many neighbouring numbers for its envelope.
_PHASES = 1 - 4 * EPS * np.arange(32) ** 2
# Probes that differ by this many e-folds oscillate, and give a power to one decimal only.
_OSCILLATING = 0.1


class Density:
    """A function that is nowhere negative, given by its logarithm. It need not be normalised.

    A subclass sets `support` and defines :meth:`log_density`. To have its maxima found, it also
    defines :meth:`log_slope`. These methods check nothing, and take x inside the support only.

    A density may be several functions that share their panels, such as the posteriors of every
    count in a table. Its results then have a first axis for these *rows*.

    Attributes
    ----------
    support : (float, float)
    break_points : array
        Places at which the first panels must end: narrow peaks, jumps, the scale of the bulk.
    kinks : array of two rows
        Points just below and just above each place where it is not smooth, sorted.
    poles : array
        Places where it is infinite, ends included.
    end_powers : array of two
        Near a finite end it goes as this power of the distance: negative where it is infinite,
        positive where it vanishes.
    log_normaliser : float
        What to take from the logarithm to normalise it, if that is known.
    noise, worst_noise : float
        The typical and the greatest error of its logarithm, beyond the rounding of one number.
    slope_accuracy : float
        How closely a zero of :meth:`log_slope` is worth finding, as a share of its bracket.
    work : int
        The work at one node, in evaluations of a plain function.
    """

    support: tuple[float, float]
    break_points: Array = np.empty(0)
    kinks: Array = np.empty((2, 0))
    poles: Array = np.empty(0)
    end_powers: Array = np.zeros(2)
    log_normaliser = noise = worst_noise = 0.0
    slope_accuracy = EPS
    work = 1

    def log_density(self, x: Array) -> Array:
        """The logarithm of the function."""
        raise NotImplementedError(f"{type(self).__name__} must define log_density(self, x)")

    def log_slope(self, x: Array) -> Array:
        """The slope of :meth:`log_density`."""
        raise NotImplementedError(f"{type(self).__name__} must define log_slope(self, x)")

    def log_weights(self, panels: Panels) -> Array:
        """The logarithm at the nodes, per unit of the position s within each panel."""
        return np.maximum(self.log_density(self.clip(panels.x)), LOG_ZERO) + np.log(panels.stretch)

    def weights(self, panels: Panels) -> Array:
        """The normalised density at the nodes, per unit of s."""
        return np.exp(self.log_weights(panels) - self.log_normaliser)

    def survey(self, panels: Panels) -> tuple[Array, Array]:
        """The :meth:`log_weights`, and for each panel a ceiling on them between its nodes.

        With nothing but values to go by, the ceiling is the highest node.
        """
        logs = self.log_weights(panels)
        return logs, logs.max(-1)

    def tail_powers(self, probes: Array) -> Array:
        """The :func:`powers` of the function at three places that approach zero or infinity."""
        return powers(self.log_density, probes)

    def select(self, rows: Any) -> Self:
        """The density whose value at x[i] is that of the row rows[i]."""
        return self

    def edges(self, pieces: int = 16) -> Array:
        """The edges of the first panels."""
        return first_edges(self.support, self.break_points, pieces)

    def clip(self, x: Array) -> Array:
        """x moved inside the support and off its ends, where a density may be infinite."""
        low, high = self.support
        low = np.nextafter(low, high) if low else NEAR_ZERO
        return np.minimum(np.maximum(x, low), np.nextafter(high, low) if high else -NEAR_ZERO)


def bracket(places: Array) -> Array:
    """Points just below and just above places that are known but for rounding, as two rows."""
    gap = nearest(places) / 2
    return np.array([places - gap, places + gap])


@np.errstate(all="ignore")
def powers(log_function: Callable[[Array], Array], probes: Array, origin: float = 0.0) -> Array:
    """The powers of the distance from `origin` that a function follows between successive probes.

    The probes lead to a limit, at the origin or at infinity. The power is infinite if the
    function has vanished by then.
    """
    x = origin + (probes - origin)[:, None] * _PHASES
    logs, folds = log_function(x), np.diff(np.log(abs(probes - origin)))
    envelope = logs.max(-1)
    found = np.where(envelope[..., 1:] > LOG_ZERO, np.diff(envelope), -np.inf) / folds
    oscillates = np.ptp(logs[..., -1:, :], axis=-1) > _OSCILLATING
    return np.where(oscillates, found[..., -1:].round(1), found)
