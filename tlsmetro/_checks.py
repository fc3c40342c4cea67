"""Validators whose errors name the argument, what came and what is allowed."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

MAX_SHOTS = 10**12


def require(name: str, values: Array, valid: Any, allowed: str) -> Array:
    """Return `values`, or raise with the first entry at which `valid` is false."""
    if valid is not np.True_ and np.count_nonzero(valid) < valid.size:  # quicker than `all`
        raise ValueError(f"{name} must be {allowed}, got {values[~valid].flat[0]:.12g}")
    return values


def real(name: str, value: ArrayLike, *, infinite: bool = False) -> Array:
    """An array of real numbers, finite unless `infinite` allows otherwise."""
    try:
        values = np.asarray(value)
        if values.dtype.kind not in "biufO" or value is None:
            raise TypeError
        values = values.astype(float, copy=False)
    except (TypeError, ValueError):
        message = f"{name} must be a real number or an array of them, got {value!r:.60}"
        raise TypeError(message) from None
    if values is not value and hasattr(value, "filled") and np.ma.is_masked(value):
        raise ValueError(f"{name} must have no masked entries; leave those out")
    if infinite:
        return require(name, values, ~np.isnan(values), "a number")
    return require(name, values, np.isfinite(values), "finite")


def positive(name: str, value: ArrayLike, *, infinite: bool = False) -> Array:
    values = real(name, value, infinite=infinite)
    return require(name, values, values > 0, "positive")


def non_negative(name: str, value: ArrayLike, *, infinite: bool = False) -> Array:
    values = real(name, value, infinite=infinite)
    return require(name, values, values >= 0, "zero or positive")


def fraction(name: str, value: ArrayLike) -> Array:
    values = real(name, value)
    return require(name, values, (values >= 0) & (values <= 1), "between 0 and 1")


def whole(name: str, value: ArrayLike) -> Array:
    """Whole numbers from 0 to MAX_SHOTS, as floats."""
    values = real(name, value)
    valid = (values >= 0) & (values <= MAX_SHOTS) & (values == np.floor(values))
    return require(name, values, valid, f"a whole number from 0 to {MAX_SHOTS:.0e}")


def single(name: str, values: Array) -> float:
    if values.size != 1:
        raise ValueError(f"{name} must be a single number, got an array of shape {values.shape}")
    return float(values.flat[0])


def count(name: str, value: ArrayLike, least: int = 0) -> int:
    """One whole number."""
    values = whole(name, value)
    return int(single(name, require(name, values, values >= least, f"at least {least}")))


def credibility(level: float) -> float:
    values = real("level", level)
    valid = (values > 0) & (values < 1)
    return single("level", require("level", values, valid, "strictly between 0 and 1"))


def interval(name: str, value: Any, *, infinite: bool = False) -> tuple[float, float]:
    """A pair (low, high) with low < high."""
    ends = real(name, value, infinite=infinite)
    if ends.shape != (2,):
        raise ValueError(f"{name} must be a pair (low, high), got {value!r:.60}")
    low, high = ends.tolist()
    if not low < high:
        fault = "empty" if low == high else "reversed"
        raise ValueError(f"{name} must have low < high, but ({low:.12g}, {high:.12g}) is {fault}")
    return low, high


def choice(name: str, value: str, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r}")
    return value


def broadcast(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The common shape of the named arguments."""
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
        raise ValueError(f"these shapes do not broadcast together: {listed}") from None
