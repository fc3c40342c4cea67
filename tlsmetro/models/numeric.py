"""From SymPy expressions to NumPy functions that know when they have lost their digits."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import mpmath as mp
import numpy as np
import sympy as sp

from .._checks import Array
from .._numerics import EPS
from .._progress import progress
from .generated import STEPS, Generated, lambdified, linear_root
from .points import Point
from .stable import group, rounding, size

Conditions = Mapping[sp.Expr, str]  # what must not be negative, and the complaint if it is

# The relative error above which a point is computed again in mpmath. A search may relax it.
ACCURACY = ContextVar("ACCURACY", default=1e-10)
ROUNDING = 1e-12  # by how much a condition may fail
NEGLIGIBLE = 1e-25  # an error or an imaginary part of this size in a probability or a condition
NUDGE = 1e-11  # the relative step in x that shows how steep a value is
HARMLESS = 0.01  # an error below this share of the change over that step only shifts x a little
MAX_SLOW_POINTS = 50_000  # in one call; each takes about a millisecond
DIGITS = (30, 120, 480, 1920)  # tried in turn
OFFSETS = (40, 80)  # a limit is read this many decades from the point
SHRINKS, GROWS = 1e-3, 1.5  # a value that changes so between the two tends to 0, or diverges
_TOUCHY = (sp.log, sp.acos, sp.acosh, sp.atanh)  # of 1 + u, these lose the digits of a small u


def rounding_errors(exprs: Sequence[sp.Expr], x: sp.Symbol) -> list[sp.Expr]:
    """Bounds on the errors that cancelling sums leave in `exprs`."""

    @cache
    def error(node: sp.Expr) -> sp.Expr:
        if node.is_Piecewise:
            return sp.Piecewise(*[(error(piece), where) for piece, where in node.args])
        if not isinstance(node, sp.Expr) or node.is_Atom or isinstance(node, STEPS):
            return sp.S.Zero
        args, errors = list(node.args), list(map(error, node.args))
        if node.is_Add:  # positive terms do not cancel, and a + b x only shifts x by an ulp
            safe = linear_root(node, x) is not None or all(term.is_nonnegative for term in args)
            return sp.Add(*errors, 0 if safe else rounding(*args))
        if isinstance(node, _TOUCHY) or (node.is_Pow and node.base.args and node.exp.has(x)):
            errors[0] += rounding(args[0])
        moved = [node]  # as each argument in turn moves by its error
        for i in np.flatnonzero(errors):
            args[i] = group(args[i] + errors[i])
            moved.append(node.func(*args))
        return sp.Add(*(size(after - before) for before, after in pairwise(moved)))

    return list(map(error, exprs))


def _about_its_zero(node: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """3x - 1 as 3 (x - 1/3). Sums with one zero must round alike, or their ratio gains a pole."""
    zero = linear_root(node, x)
    if zero is None or not sp.denom(sp.together(zero := zero.expand())).is_number:
        return node
    return group(node.diff(x) * group(x - zero))


class Compiled:
    """Real expressions as one function of arrays, whose limits are taken along x.

    NumPy does the work. The few points where it overflows, meets 0/0 or cancels are computed again
    in mpmath, and one that fails the `conditions` is refused. `trusted` expressions are known not
    to cancel. `joint` ones are the parts of one matrix, whose errors count against the largest.
    """

    def __init__(
        self,
        exprs: Sequence[sp.Expr],
        x: sp.Symbol,
        conditions: Conditions,
        trusted: bool = True,
        joint: bool = False,
    ) -> None:
        self.x, self.conditions, self.trusted, self.joint = x, conditions, trusted, joint
        self.count, self.exprs = len(exprs), sp.Tuple(*exprs, *conditions)
        errors = []
        if not trusted:
            self.exprs = self.exprs.replace(lambda e: e.is_Add, lambda e: _about_its_zero(e, x))
            errors = rounding_errors(self.exprs[: self.count], x)
        self.fast = Generated([*self.exprs, *errors])  # the values, the conditions and the errors

    @np.errstate(all="ignore")
    def __call__(self, at: Point) -> Array:
        """A row for each expression, of the shape of all the parameters in `at`."""
        table, count = self.fast(at), self.count
        values = table[:count]
        good = np.isfinite(values)
        if self.conditions:
            good &= table[count : len(self.exprs)].min(axis=0) >= -ROUNDING
        if not self.trusted:
            good &= self._accurate(values, table[-count:], at)
        if np.count_nonzero(good) < good.size:  # quicker than `all`
            bad = ~good.all(axis=0)
            points = np.transpose([np.broadcast_to(v, bad.shape)[bad] for v in at.values()])
            named = (dict(zip(at, point, strict=True)) for point in progress(points, "point"))
            repaired = map(self._precise, named)
            if len(points) > MAX_SLOW_POINTS:
                next(repaired)  # an invalid model is the likelier fault
                raise ValueError(
                    f"the model's formula cancels or is 0/0 at {len(points)} points, and at most "
                    f"{MAX_SLOW_POINTS} are recomputed at high precision; ask for fewer at once"
                )
            values[:, bad] = np.transpose(list(repaired))
        return values

    def _accurate(self, values: Array, errors: Array, at: Point) -> Any:
        """Where the errors are small enough."""
        sizes = abs(values).max(axis=0) if self.joint else abs(values)
        fine = errors <= ACCURACY.get() * sizes
        if np.count_nonzero(fine) == fine.size:
            return fine
        # Next to a zero, an error worth a shift of x by a few hundred ulps is no fault.
        # Root finders end up just there, and would be tens of times slower in mpmath.
        nudged = self.fast(at | {self.x.name: at[self.x.name] * (1 + NUDGE)})
        errors = errors + nudged[-self.count :]
        return fine | (errors < HARMLESS * abs(nudged[: self.count] - values))

    def _precise(self, point: dict[str, float]) -> Array:
        """The values at one point, or their limit from either side. An invalid model raises."""
        problem = "the model has no real value, or none that 1900 digits can find,"
        # A large number stands in for an infinite control, and could hide a 0/0 from mpmath.
        hidden = not self.trusted and np.inf in point.values()
        for side in (1, -1) if hidden else (0, 1, -1):
            with suppress(ArithmeticError):
                results = self._limit(point, side) if side else self._converged(point)
                margins = zip(self.conditions.values(), results[self.count :], strict=True)
                faults = [f"{text}, but is off by {-m:.3g}" for text, m in margins if m < -ROUNDING]
                if not faults:
                    return results[: self.count]
                problem = faults[0]
        place = ", ".join(f"{name} = {value:.12g}" for name, value in point.items())
        raise ValueError(f"{problem} at {place}")

    def _limit(self, point: dict[str, float], side: int) -> Array:
        """The limit along x, from two ever closer points."""
        far, near = (self._converged(point, side, offset) for offset in OFFSETS)
        trend = abs(near / far)
        return np.select([trend <= SHRINKS, trend > GROWS], [0, near * np.inf], near)

    def _converged(self, point: dict[str, float], side: int = 0, offset: int = 0) -> Array:
        """The values and conditions at `point`, or `offset` decades to one `side` of it.

        An ArithmeticError says that they are singular or complex there.
        """
        names, function = lambdified(self._with_errors, in_mpmath=True)
        floors = [math.ulp(0)] * self.count + [NEGLIGIBLE] * len(self.conditions)
        step = side * mp.mpf(10) ** -offset
        drift = abs(step) ** 5  # of the controls, in case the 0/0 is theirs
        for digits in DIGITS:
            with mp.workdps(digits + 5 * offset):
                at = [_moved(point[n], step if n == self.x.name else drift) for n in names]
                try:
                    results = [complex(result) for result in function(*at)]
                except (ZeroDivisionError, ValueError, TypeError):  # the last, if no case applies
                    if digits < DIGITS[-2]:  # the singularity may have been made by rounding
                        continue
                    break
            values, errors = np.reshape(results, (2, -1))
            if np.all(abs(errors) <= EPS * abs(values) + floors):
                if np.all(abs(values.imag) <= ROUNDING * abs(values.real) + NEGLIGIBLE):
                    return values.real
                break
        raise ArithmeticError

    @cached_property
    def _with_errors(self) -> tuple[sp.Expr, ...]:
        return (*self.exprs, *rounding_errors(self.exprs, self.x))


def _moved(value: float, step: Any) -> Any:
    """A finite mpmath number for `value`, a relative `step` nearer to zero, or that far from it."""
    number = mp.mpf(1e300 if value == np.inf else value)
    return number - step * number or step
