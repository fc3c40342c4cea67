"""How well counts tell two values of the unknown apart, and the range that they can detect."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from .. import _checks
from .._checks import Array
from .._numerics import find_roots
from ..models.mesh import support_of
from ..models.model import Model, Values, check_model
from .frequentist import unambiguous

FAR = 1e150  # a limit at infinity is read off here, and one at zero at the reciprocal
SIZE = 1e100  # other values lie within this factor of 1, well clear of those stand-ins
SETTLED = 1e-13  # p has a limit if it changes by less over the last ten decades before FAR
VANISHED = 1e-30  # a probability below this at a stand-in tends to 0
HALVINGS = 11  # of the range of ln|x|, which bring a root within a factor of two
BLUR = 1e-12  # the rounding of such a logarithm
MOST_BITS = 1e4  # stands for infinite evidence; a finite one from one shot is below 1075


def _stand_in(model: Model, x: Any, far: float = FAR) -> Array:
    """x, with inf (and 0, for a positive unknown) replaced by a number that the model accepts."""
    x = np.where(np.isinf(x), np.sign(x) * far, x)
    return np.where(x == 0, 1 / far, x) if model.domain[0] == 0 else x


def _limits(model: Model, x: Array) -> Array:
    """p and 1 - p, as limits where x is an open end of the model's range."""
    size, far = abs(_stand_in(model, x, 1)), _stand_in(model, x)
    sized = (size <= SIZE) & ((size >= 1 / SIZE) | (model.domain[0] != 0))
    _checks.require("x", x, sized, "an end of the range, or of a size from 1e-100 to 1e100")
    pair = np.array(model.probabilities(far))
    settled = abs(pair[0] - model.probability(_stand_in(model, x, FAR / 1e10))) < SETTLED
    _checks.require("x", np.broadcast_to(x, settled.shape), settled, "a value where p has a limit")
    return np.where((pair < VANISHED) & (far != x), 0, pair)


def _bits(first: Any, second: Any) -> Array:
    """The relative entropy of one shot. With b - a added, no term is negative and none cancels."""
    total = sum(rel_entr(a, b) + (b - a) for a, b in zip(first, second, strict=True))
    return np.maximum(total, 0) / np.log(2)


def relative_entropy(model: Model, x1: ArrayLike, x2: ArrayLike, shots: ArrayLike = 1) -> Values:
    """The evidence, in bits, that counts drawn at `x1` are expected to give against `x2`.

    It is ``N (p1 log2(p1/p2) + (1 - p1) log2((1 - p1)/(1 - p2)))`` for N shots.

    Parameters
    ----------
    model : Model
    x1, x2 : float or array
        An end of the model's range, such as a temperature of 0 or inf, means the limit.
    shots : int or array

    Returns
    -------
    float or ndarray
        The arguments broadcast against the controls. It is inf if `x1` gives an outcome whose
        probability at `x2` rounds to 0.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.relative_entropy(tm.Thermometer(), [0, 1, float("inf")], 0.5, shots=200).round(2)
    array([ 36.62,  23.84, 125.16])
    """
    first, second = _checks.real("x1", x1, infinite=True), _checks.real("x2", x2, infinite=True)
    n = _checks.whole("shots", shots)
    _checks.broadcast(
        x1=first.shape, x2=second.shape, shots=n.shape, controls=check_model(model).shape
    )
    each = _bits(_limits(model, first), _limits(model, second))
    return (n * np.where(n > 0, each, 0))[()]


def monotonic_support(model: Model, support: tuple[float, float] | None) -> tuple[float, float]:
    """The support, on which p must only rise or only fall."""
    low, high = support = support_of(model, support)
    if not np.all(unambiguous(model, support)):
        raise ValueError(
            f"support must be a range where p only rises or only falls, got ({low:g}, {high:g}); "
            "narrow it to where p changes, or use tm.posterior"
        )
    return support


def crossings(
    model: Model, support: tuple[float, float], function: Callable[[Any], Array], targets: Array
) -> Array:
    """Where a monotonic ``function((p, 1 - p))`` meets each target, or else the end that is nearer.

    The targets have the shape of the result.
    """
    ends = _stand_in(model, support)

    first, last = (function(model.probabilities(end)) for end in ends)

    def excess(x: Array) -> Array:
        """How far x lies past the crossing."""
        return (function(model.probabilities(x.clip(*ends))) - targets) * np.sign(last - first)

    low, span = np.arcsinh(ends[0] * FAR), np.ptp(np.arcsinh(ends * FAR))
    for _ in range(HALVINGS):  # on a logarithmic scale, so that the same steps serve for any units
        span /= 2
        low = low + span * (excess(np.sinh(low + span) / FAR) < 0)
    x, high = np.sinh([low - BLUR, low + span + BLUR]) / FAR

    def some(points: Array, which: np.ndarray) -> Array:
        x.flat[which] = points
        return excess(x).ravel()[which]

    roots = find_roots(some, x.flatten(), high.ravel()).reshape(x.shape)
    return np.select([excess(ends[0]) >= 0, excess(ends[1]) <= 0], support, roots)


class DetectableRange(NamedTuple):
    """Values with ``low <= x <= high`` are detectable. If ``empty``, there is none.

    Attributes
    ----------
    low, high : float or ndarray
        The boundaries, from :func:`detectable_range`.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.detectable_range(tm.Thermometer(), shots=[3, 200]).empty
    array([ True, False])
    """

    low: Values
    high: Values

    @property
    def empty(self) -> bool | np.ndarray:
        """Whether the two boundaries have crossed."""
        return self.low >= self.high

    def __repr__(self) -> str:
        return f"DetectableRange(low={self.low}, high={self.high}, empty={self.empty})"


def detectable_range(
    model: Model, shots: ArrayLike, support: tuple[float, float] | None = None, bits: float = 1
) -> DetectableRange:
    """The values of the unknown that `shots` shots can tell from both ends of `support`.

    For ends a and b it solves ``K(a, low) = bits`` and ``K(b, high) = bits``, where K is
    :func:`relative_entropy`. For a thermometer these are T_0 and T_inf.

    Parameters
    ----------
    model : Model
    shots : int or array
        Broadcasts against the controls.
    support : (float, float), optional
        A range on which p only rises or only falls. By default, the model's own.
    bits : float
        The evidence that counts as a detection.

    Returns
    -------
    DetectableRange
        With too few shots its boundaries cross, and its ``empty`` is true.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> low, high = tm.detectable_range(tm.Thermometer(), shots=200)
    >>> round(low, 4), round(high, 4), tm.detectable_range(tm.Thermometer(), shots=3).empty
    (0.1766, 6.0021, True)
    """
    n = _checks.whole("shots", shots)
    needed = _checks.single("bits", _checks.positive("bits", bits))
    shape = _checks.broadcast(shots=n.shape, controls=check_model(model).shape)
    support = monotonic_support(model, support)
    ends = _limits(model, np.multiply.outer(support, np.ones(shape)))
    # A boundary that only the limit reaches is at that limit.
    each = needed / np.maximum(n, needed / MOST_BITS / 2) * (1 + 1e-15)
    targets = np.full((2, *shape), each)
    found = crossings(model, support, lambda pair: _bits(ends, pair).clip(max=MOST_BITS), targets)
    return DetectableRange(*(found if shape else found.tolist()))
