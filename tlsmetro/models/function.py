"""A model that is Python code. Its equations are not known, so its slopes are differences."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

import numpy as np

from .. import _checks
from .._checks import Array
from .._numerics import EPS
from .._progress import progress
from .points import Point, flat, shape_of, some_of
from .response import Response
from .solver import Solver

WEIGHTS = np.array([48, -36, 16, -3]) / 12  # of f(x + k h) - f(x), in a slope of fourth order
FIRST_STEP = 0.02  # as a share of the function's scale
SHRINK = 5  # each step is this much shorter than the last
MAX_STEPS = 14  # enough for a line a billionth as wide as its distance from zero
SETTLED = 1e-7  # the last two slopes agree this well, so the later one is right to 1e-9
ROUGHLY = 0.01  # slopes that have agreed this well, and then agree less, have met the noise
GROWTH, VISIBLE = 37, 1e-3  # a control's first step grows by this factor until p changes this much
NEAR_ZERO = 1e-13  # a smaller value may be a rounded zero, which says nothing of the units


class Function(Response):
    """A bare function ``p(x, **controls)`` as a `Response`."""

    def __init__(self, p: Callable[..., Any]) -> None:
        if not callable(p):
            raise TypeError(f"p must be a function p(x, **controls), got {p!r:.60}")
        self.p = p

    def probability(self, x: Array, /, *args: Any, **controls: Any) -> Any:
        return self.p(x, **controls)


class Code(Solver):
    """The solver of a `Response`, which takes the `controls`."""

    def __init__(self, response: Response, controls: Mapping[str, Any]) -> None:
        if not isinstance(response, Response):
            raise TypeError(f"response must be an instance of tm.Response, got {response!r:.60}")
        resolution = _checks.positive("resolution", response.resolution, infinite=True)
        super().__init__(
            title="Model" if isinstance(response, Function) else type(response).__name__,
            label=response.label,
            domain=_checks.interval("domain", response.domain, infinite=True),
            time=response.time if response.time in controls else None,
            noise=response.noise,
            resolution=_checks.single("resolution", resolution),
        )
        self.response, self.controls = copy(response), controls
        self._longest = 0  # the most values of x at which p has been checked in one call
        self.has_state = type(response).state is not Response.state

    def width(self, name: str, at: Point) -> Any:
        return self.resolution if name == self.unknown else np.inf

    def readings(self, at: Point, along: str | None) -> Any:
        values = self._read(at, checked=True)
        return values + 1j * self._slopes(at, along, values) if along else values

    def _slopes(self, at: Point, name: str, values: Array) -> Array:
        """One-sided differences, whose step shrinks until two agree or noise makes them differ."""
        x, step = at[name], self._first_step(at, name, values[0])
        best = last = np.nan * values
        least, done, rounding = np.array(np.inf), np.array(False), 30 * EPS * abs(values)
        for i in range(MAX_STEPS):
            step = (x + step) - x  # a step that floating-point numbers can take
            changes = [self._read(at | {name: x + k * step}) - values for k in (1, 2, 3, 4)]
            if i == 0:
                unmoved = np.all(np.abs(changes) <= rounding, axis=(0, 1))
            slope = np.tensordot(WEIGHTS, changes, 1) / step
            # Next to an extremum the slope is tiny, so the error is set against the whole change.
            error = (abs((slope - last) * step) - rounding).max(axis=0)
            error = error.clip(0) / (abs(changes[-1]).max(axis=0) + 1e-300)
            better = ~done & (error < least)
            best, least = np.where(better, slope, best), np.where(better, error, least)
            done = done | unmoved | (least < SETTLED) | ((least < ROUGHLY) & (error > least))
            if done.all():
                break
            last, step = slope, step / SHRINK
        return np.where(unmoved, 0, best)

    def _first_step(self, at: Point, name: str, p: Array) -> Array:
        """A step over which p is smooth. For a control, it grows from nothing until p responds."""
        x, width = at[name], self.width(name, at)
        size = np.where(abs(x) > NEAR_ZERO, abs(x), 1)
        # Far out in a prior's tail, floating-point numbers are further apart than the width.
        step = SHRINK**2 * np.spacing(np.where(x, abs(x), 1))
        if name == self.unknown:
            most = np.maximum(FIRST_STEP * (width if width < np.inf else size), step)
            return np.clip(FIRST_STEP * self.room(x), -most, most)
        change, growing = 0 * p, np.full(p.shape, True)
        while growing.any():
            longer = GROWTH * step
            before, change = change, abs(self._read(at | {name: x + longer})[0] - p)
            faint = (change <= 10 * self.noise) & (longer < FIRST_STEP * size)
            growing &= faint | (change > SHRINK * before + 30 * EPS * p)
            step = np.where(growing, longer, step)
            growing &= change < VISIBLE
        return step

    def _read(self, at: Point, checked: bool = False) -> Array:
        """The readings. Those for a slope are not `checked`: a visibility of 1 has one too."""
        shape, here = shape_of(at), flat(at)
        x = here[self.unknown] = here[self.unknown] + np.zeros(shape).ravel()
        p = self._call(self.response.probability, here)
        if checked:
            self._check(p, here)
        readings = [p, 1 - p]
        if self.has_state:
            rho = self._call(self.response.state, here, 2, 2)
            excited, ground, corner = rho[:, 0, 0].real, rho[:, 1, 1].real, rho[:, 0, 1]
            det = excited * ground - abs(corner) ** 2
            faults = np.max([abs(excited + ground - 1), abs(corner - rho[:, 1, 0].conj()), -det], 0)
            valid = (faults <= 10 * self.noise + SETTLED) | (not checked)
            _checks.require("x", x, valid, "where the state is Hermitian, normalised and positive")
            det *= det > self.impossible * excited * ground
            readings += [excited, ground, corner, corner.imag, det]
        return np.real(readings).astype(float).reshape(len(readings), *shape)

    def _call(self, method: Callable[..., Any], at: Point, *each: int) -> Any:
        """A user's `method` at flat parameters. For one x it gives an array of the shape `each`."""
        x, name = at[self.unknown], "state" if each else "p"
        controls = {name: _like(given, at[name]) for name, given in self.controls.items()}
        try:
            result = np.asarray(method(x.copy(), **controls))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"the function {name}({', '.join(['x', *controls])}) must take an array of x and "
                f"broadcast, as np.vectorize makes it do, but it raised: {error}"
            ) from error
        if result.shape != (x.size, *each):
            raise ValueError(
                f"the function {name} must broadcast: for x of shape {x.shape} it gave shape "
                f"{result.shape}, and not {(x.size, *each)}"
            )
        if result.dtype.kind == "i" and x.size > 1:  # np.vectorize truncates all after a first `0`
            points = progress(range(x.size), "point")
            return np.concatenate([self._call(method, some_of(at, [i]), *each) for i in points])
        return result * 1.0

    def _check(self, p: Array, at: Point) -> None:
        """Refuse what is no probability, or depends on the other values of x in the call."""
        x, wrong = at[self.unknown], ~(abs(p - p.real.clip(0, 1)) <= 10 * self.noise)
        if wrong.any():
            got = f"{p[wrong][0]:.12g} at x = {x[wrong][0]:.12g}"
            raise ValueError(f"the probability must lie between 0 and 1, got {got}")
        if p.size > self._longest:
            i = p.real.argmin()
            (alone,) = self._call(self.response.probability, some_of(at, [i]))
            # A solver's steps, and so its errors, do depend on the other values.
            if not abs(alone - p[i]) <= ROUGHLY * (p.size > 1) + 10 * self.noise:
                raise ValueError(
                    f"the function p must treat each x by itself, but at x = {x[i]:.12g} it gave "
                    f"{p[i]:.6g} and then, alone, {alone:.6g}; look for a max, a sum or noise"
                )
            self._longest = p.size


def _like(given: Any, values: Array) -> Any:
    """A control as an array or one number. What was `given` as an int stays one, for range(n)."""
    if values.size != 1:
        return values.copy()  # the function may change it in place
    (value,) = values
    return int(value) if isinstance(given, int | np.integer) and value.is_integer() else value
