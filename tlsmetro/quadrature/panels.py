"""Panels: intervals with 21 Gauss-Lobatto nodes each, on which a function is a polynomial."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray
from scipy.special import eval_legendre, roots_jacobi

from .._checks import Array
from .._numerics import EPS

ORDER = 21
_LINEAR = 0.7  # a panel of fewer e-folds than this, a factor of two, is linear
_MANY = 100  # for more points than this, Horner's rule is quicker than a table of powers
#: No panel can be resolved below this width. It plays the part of rounding next to zero.
FINEST = 1e-155
#: The roughness that rounding the nodes causes, at most, in units of :attr:`Panels.rounding`.
ROUNDING_NOISE = 30

_POINTS = np.r_[-1, roots_jacobi(ORDER - 2, 1, 1)[0], 1]
#: Nodes on [0, 1]. The end nodes lie just inside, so that a jump at an edge does no harm.
NODES = np.clip((_POINTS + 1) / 2, 1e-14, 1 - 1e-14)
WEIGHTS = 1 / (ORDER * (ORDER - 1) * eval_legendre(ORDER - 1, _POINTS) ** 2)

# Matrices that turn the values at the nodes into a Chebyshev series, and that into powers.
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(2 * NODES - 1, ORDER - 1)).T
_LAST_TERMS = _TO_SERIES[:, -2:].copy()
_TO_SLOPE = chebyshev.chebder(_TO_SERIES.T, scl=2)
_TO_INTEGRAL = chebyshev.chebint(_TO_SERIES, lbnd=-1, scl=0.5, axis=1)
_TO_POWERS = np.array(
    [np.pad(chebyshev.cheb2poly(row), (0, ORDER - i)) for i, row in enumerate(np.eye(ORDER + 1))]
)


class Panels:
    """Intervals from `low` to `high`, each the image of a position s in [0, 1].

    The map is linear, or geometric if the ends differ by more than a factor of two. The
    integrals of a function f over the panels are ``(f(x) * stretch) @ WEIGHTS``.
    """

    @np.errstate(all="ignore")
    def __init__(self, low: Array, high: Array) -> None:
        self.low, self.high, self.width = low, high, high - low
        folds = np.log(high / low)
        self._rate = np.where(np.isfinite(folds) & (abs(folds) > _LINEAR), folds, 0.0)

    @cached_property
    def _nodes(self) -> tuple[Array, Array]:
        return self.place(np.s_[:, None], NODES)

    @property
    def x(self) -> Array:
        """The nodes, with a row for each panel."""
        return self._nodes[0]

    @property
    def stretch(self) -> Array:
        """dx/ds at the nodes."""
        return self._nodes[1]

    @property
    def rounding(self) -> Array:
        """The spacing of floating-point numbers, as a fraction of each panel."""
        return (EPS * np.maximum(-self.low, self.high) + FINEST) / self.width

    def place(self, index: Any, s: Array) -> tuple[Array, Array]:
        """x and dx/ds at the positions `s` of the panels `index`."""
        low, width, rate = self.low[index], self.width[index], self._rate[index]
        x = low + width * s
        stretch = np.full(x.shape, width)
        if rate.any():
            x = np.where(rate, low * np.exp(rate * s), x)
            stretch = np.where(rate, rate * x, stretch)
        return x, stretch

    def locate(self, x: Array) -> tuple[NDArray[np.intp], Array]:
        """The last of the sorted panels that starts before x, and the position s within it."""
        index = np.maximum(np.searchsorted(self.low, x, side="right") - 1, 0)
        return index, self._position(index, np.clip(x, self.low[index], self.high[index]))

    @np.errstate(all="ignore")
    def _position(self, index: Any, x: Array) -> Array:
        low, rate = self.low[index], self._rate[index]
        return np.where(rate, np.log(x / low) / rate, (x - low) / self.width[index])

    def basis(self, index: Any, x: Array, slope: bool = False) -> Array:
        """Weights (last axis) that turn the node values of the panels `index` into those at x."""
        s = self._position(index, x)
        terms = chebyshev.chebvander(2 * s - 1, ORDER - 1 - slope)
        if slope:
            return terms @ _TO_SLOPE / self.place(index, s)[1][..., None]
        return terms @ _TO_SERIES.T

    def split(self, pieces: NDArray[Any]) -> tuple[Array, Array]:
        """The ends of the parts, when panel i is cut into pieces[i]; zero drops it."""
        index, part, parts = enumerate_parts(pieces)
        low = self.place(index, part / parts)[0]
        following = np.concatenate((low[1:], low[:1]))
        return low, np.where(part + 1 == parts, self.high[index], following)


def enumerate_parts(pieces: NDArray[Any]) -> tuple[NDArray[np.intp], ...]:
    """For every part: its panel, its number within the panel, and the panel's count of parts."""
    pieces = pieces.astype(np.intp)
    index = np.arange(pieces.size).repeat(pieces)
    return index, np.arange(index.size) - (pieces.cumsum() - pieces)[index], pieces[index]


def roughness(values: Array) -> Array:
    """The interpolation error of node values (last axis), judged by their last Chebyshev terms."""
    terms = abs(values.reshape(-1, ORDER) @ _LAST_TERMS)
    return (terms[:, 0] + terms[:, 1]).reshape(values.shape[:-1])


def antiderivative(values: Array) -> Array:
    """For each row of node values, a column: the :func:`polynomial` that is its integral from 0."""
    return _TO_POWERS.T @ (values @ _TO_INTEGRAL).T  # in two steps: the product is ill-conditioned


def polynomial(coefficients: Array, s: Array) -> np.ndarray:
    """Each column of an :func:`antiderivative` at its own position s."""
    if s.size > _MANY:
        return polyval(2 * s - 1, coefficients, tensor=False)
    return np.vecdot(coefficients.T, np.vander(2 * s - 1, ORDER + 1, increasing=True))
