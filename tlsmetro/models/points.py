"""Values of a model's parameters, by name: NumPy numbers, or arrays that broadcast together."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from .._checks import Array

Point = dict[str, Any]
Places = tuple[Any, Array]  # the number of each landmark's setting, and the landmark

_broadcast_shapes = lru_cache(np.broadcast_shapes)  # it is slower than a small model


def shape_of(at: Point) -> tuple[int, ...]:
    """The shape to which the parameters broadcast."""
    return _broadcast_shapes(*{value.shape for value in at.values()})


def flat(at: Point) -> Point:
    """The parameters as flat arrays. One that has a single value keeps just that."""
    shape = shape_of(at)
    return {n: (v if v.size == 1 else np.broadcast_to(v, shape)).ravel() for n, v in at.items()}


def some_of(at: Point, chosen: Any) -> Point:
    """Flat parameters at some of their places."""
    return {name: values[chosen] if values.size > 1 else values for name, values in at.items()}


def joined(found: Iterable[Places]) -> Places:
    """Several lists of landmarks as one."""
    settings, points = zip((np.arange(0), []), *found, strict=True)
    return np.concatenate(settings), np.concatenate(points)
