"""Numerical tools that know nothing of models or priors."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ._checks import Array

EPS = float(np.finfo(float).eps)
TINY = 1e-300  # probabilities are floored here, so that logarithms stay finite
CHUNK = 200_000  # numbers handled at once: large enough for NumPy, small enough for the cache


def chunks(length: int, cost: int) -> Iterator[slice]:
    """Slices of range(length), when each item takes `cost` numbers."""
    step = max(CHUNK // max(cost, 1), 1)
    return (slice(start, start + step) for start in range(0, max(length, 1), step))


def find_roots(
    function: Callable[[Array, Any], Array], a: Array, b: Array, tolerance: float = EPS
) -> Array:
    """A root in each bracket [a, b], to `tolerance` of its width, by Chandrupatla's method.

    ``function(x, which)`` evaluates the brackets numbered `which`. A bracket with no change of
    sign gives its better end. SciPy's ``find_root`` does the same, too slowly for a slider.
    """
    which: Any = np.arange(a.size)
    fa, fb = function(a, which), function(b, which)
    roots = np.where(abs(fa) < abs(fb), a, b)
    going = np.sign(fa) * np.sign(fb) < 0
    step, floor = np.full(a.size, 0.5), tolerance * abs(b - a)
    while going.any():
        a, b, fa, fb, step, floor, which = (v[going] for v in (a, b, fa, fb, step, floor, which))
        x = a + step * (b - a)
        fx = function(x, which)
        same = np.sign(fx) == np.sign(fa)
        c, fc = np.where(same, a, b), np.where(same, fa, fb)
        a, fa, b, fb = x, fx, np.where(same, b, a), np.where(same, fb, fa)
        roots[which] = np.where(abs(fa) < abs(fb), a, b)
        with np.errstate(all="ignore"):
            least = (EPS * abs(a) + floor) / abs(b - a)
            xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
            quadratic = fa / (fb - fa) * fc / (fb - fc)
            quadratic += (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
            safe = (phi**2 < xi) & ((1 - phi) ** 2 < 1 - xi)
            step = np.minimum(np.maximum(np.where(safe, quadratic, 0.5), least), 1 - least)
        going = (least < 0.5) & (fa != 0)
    return roots
