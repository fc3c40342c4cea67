"""A model that is Python code. Its equations are not known, so its slopes are differences."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .. import _checks
from .._checks import Array
from .._numerics import EPS
from .points import Point, flat, shape_of
from .response import Response
from .solver import Solver

WEIGHTS = np.array([48, -36, 16, -3]) / 12  # of f(x + k h) - f(x), in a slope of fourth order
FIRST_STEP = 0.02  # as a share of the function's scale
SHRINK = 5  # each step is this much shorter than the last
MAX_STEPS = 14  # enough for a line a billionth as wide as its distance from zero
SETTLED = 1e-7  # the last two slopes agree this well, so the later one is right to 1e-9
ROUGHLY = 0.01  # slopes that have agreed this well, and then agree less, have met the noise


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
        self.response, self.controls = response, controls
        self.has_state = type(response).state is not Response.state

    def width(self, name: str, at: Point) -> Any:
        return self.resolution if name == self.unknown else np.inf

    def readings(self, at: Point, along: str | None) -> Any:
        values = self._read(at)
        return values + 1j * self._slopes(at, along, values) if along else values

    def _slopes(self, at: Point, name: str, values: Array) -> Array:
        """One-sided differences, whose step shrinks until two agree or noise makes them differ."""
        x, width = at[name], self.width(name, at)
        room = self.room(x) if name == self.unknown else np.inf
        scale = width if width < np.inf else np.where(x, abs(x), 1)
        # Far out in a prior's tail, floating-point numbers are further apart than the width.
        scale = np.maximum(scale, SHRINK**2 / FIRST_STEP * np.spacing(abs(x)))
        step = FIRST_STEP * np.clip(room, -scale, scale)
        best = last = np.nan * values
        least, done = np.array(np.inf), np.array(False)
        for _ in range(MAX_STEPS):
            step = (x + step) - x  # a step that floating-point numbers can take
            changes = [self._read(at | {name: x + k * step}) - values for k in (1, 2, 3, 4)]
            slope = np.tensordot(WEIGHTS, changes, 1) / step
            # Next to an extremum the slope is tiny, so the error is set against the whole change.
            error = abs((slope - last) * step).max(axis=0) - 30 * EPS
            error = error.clip(0) / (abs(changes[-1]).max(axis=0) + 1e-300)
            better = ~done & (error < least)
            best, least = np.where(better, slope, best), np.where(better, error, least)
            done = done | (least < SETTLED) | ((least < ROUGHLY) & (error > least))
            if done.all():
                break
            last, step = slope, step / SHRINK
        return best

    def _read(self, at: Point) -> Array:
        """The readings, from the user's own methods."""
        shape, here = shape_of(at), flat(at)
        x = here[self.unknown] + np.zeros(shape).ravel()
        controls = {name: _like(given, here[name]) for name, given in self.controls.items()}
        try:
            p = np.asarray(self.response.probability(x.copy(), **controls))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"the function p({', '.join(['x', *controls])}) must take an array of x and "
                f"broadcast, as np.vectorize makes it do, but it raised: {error}"
            ) from error
        if p.shape != x.shape:
            raise ValueError(
                f"the function p must broadcast: for x of shape {x.shape} it gave shape {p.shape}"
            )
        wrong = ~(abs(p - p.real.clip(0, 1)) <= 10 * self.noise)
        if wrong.any():
            got = f"{p[wrong][0]:.12g} at x = {x[wrong][0]:.12g}"
            raise ValueError(f"the probability must lie between 0 and 1, got {got}")
        readings = [p, 1 - p]
        if self.has_state:
            rho = np.asarray(self.response.state(x, **controls))
            excited, ground, corner = rho[:, 0, 0].real, rho[:, 1, 1].real, rho[:, 0, 1]
            det = excited * ground - abs(corner) ** 2
            det *= det > self.impossible * excited * ground
            readings += [excited, ground, corner, corner.imag, det]
        return np.real(readings).astype(float).reshape(len(readings), *shape)


def _like(given: Any, values: Array) -> Any:
    """A control as an array or one number. What was `given` as an int stays one, for range(n)."""
    if values.size != 1:
        return values
    (value,) = values
    return int(value) if isinstance(given, int) and value.is_integer() else value
