"""SymPy's operations on exact fractions and on Arb's balls, with the same principal values.

A ball contains the true value, so rounding is never taken for a difference. Where there is no
value, or none can be found, the result is NAN. A condition is 1, 0 or NAN.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import mpmath
import sympy as sp
from flint import acb, arb, ctx, fmpq

from .budget import BITS, watched

NAN = acb("nan")
MAX_EXACT_BITS = 5000  # A power that would be longer becomes a ball.
MAX_PARAMETER = 1000  # A larger order or degree could keep Arb or mpmath busy for minutes.
HUGE = arb((1, 5000))  # So could a larger argument, for which Arb adds as many bits of precision.
ROUNDED = acb(arb(1, 2.0**-49))  # The last few bits of a rounded float mean nothing.

# SymPy writes f(parameters, z), and Arb z.f(parameters).
SAME_NAME = (
    "exp log sin cos tan cot sec csc sinc sinh cosh tanh coth sech csch asin acos atan asinh "
    "acosh atanh erf erfc erfi gamma polygamma polylog expint elliptic_k arg conjugate"
)
METHODS: dict = {getattr(sp, name): getattr(acb, name) for name in SAME_NAME.split()} | {
    sp.besselj: acb.bessel_j,
    sp.besseli: acb.bessel_i,
    sp.besselk: acb.bessel_k,
    sp.hermite: acb.hermite_h,
    sp.laguerre: acb.laguerre_l,
    sp.legendre: acb.legendre_p,
    sp.factorial: lambda n: (n + 1).gamma(),
    sp.re: lambda z: z.real,
    sp.im: lambda z: z.imag,
    sp.floor: lambda z: acb(z.real.floor(), z.imag.floor()),
}


def _power(base: Any, exponent: Any) -> Any:
    whole = type(base) is type(exponent) is fmpq and exponent.q == 1
    if whole and base and base.height_bits() * abs(exponent) < MAX_EXACT_BITS:
        return base ** int(exponent)
    return acb(base) ** exponent


def _first_case(*cases: tuple) -> Any:
    """The value of a Piecewise. For balls, == and != both mean "certainly"."""
    piece, holds = next((case for case in cases if not case[1] == 0), (NAN, 1))  # noqa: SIM201
    return piece if holds != 0 else NAN


OPERATIONS: dict[Any, Callable] = {
    sp.pi: acb.pi,
    sp.I: partial(acb, 1j),
    sp.oo: partial(acb, math.inf),
    -sp.oo: partial(acb, -math.inf),
    sp.true: lambda: 1,
    **dict.fromkeys([sp.Add, sp.Or], lambda *terms: sum(terms)),
    **dict.fromkeys([sp.Mul, sp.And], lambda *factors: math.prod(factors)),
    sp.Pow: _power,
    sp.Piecewise: _first_case,
    sp.Abs: abs,
    sp.binomial: lambda n, k: acb(n - k + 1).rising(k) * acb(k + 1).rgamma(),
    sp.DiracDelta: lambda *_: NAN,
}


@lru_cache(maxsize=4096)
def operation(e: Any) -> Callable:
    """The function that turns the values of the arguments of `e` into the value of `e`."""
    if e.is_Rational:
        return partial(fmpq, e.p, e.q)
    if e.is_Float:
        return lambda: acb(e) * ROUNDED
    if e.is_Relational:
        return partial(_holds, e.func)
    if isinstance(e, sp.Tuple):
        return lambda *values: values
    if e.func in METHODS:
        return partial(_by_arb, METHODS[e.func])
    return OPERATIONS.get(e.func if e.args else e, partial(watched, _by_sympy, e))


def _holds(relation: type[sp.Rel], lhs: Any, rhs: Any) -> Any:
    gap = acb(lhs - rhs)
    if gap.contains(0) and not gap.is_zero():
        return NAN
    return bool(relation(-1 if gap.real < 0 else int(gap != 0), 0))


def _by_arb(method: Callable, *values: Any) -> acb:
    *parameters, z = map(acb, values)
    if abs(z) > HUGE and method is not acb.log or any(abs(p) > MAX_PARAMETER for p in parameters):
        return NAN
    return method(z, *parameters)


def _by_sympy(e: sp.Expr, *values: Any) -> acb:
    """Any other function or constant, by SymPy's `evalf`, of which half the digits are trusted."""
    error, balls = arb((1, -ctx.prec // 2)), list(map(acb, sp.flatten(values)))
    if all(abs(z) < MAX_PARAMETER and z.rad() < error for z in balls):
        with suppress(ArithmeticError, TypeError, ValueError):
            numbers = dict(zip(sp.flatten(e.args), map(to_sympy, balls), strict=True))
            value = acb(*map(str, e.xreplace(numbers).evalf(ctx.dps).as_real_imag()))
            return blur(value, error * (1 + abs(value)))
    return NAN


def blur(value: Any, error: Any) -> acb:
    """`value` with a further error, in both its real and its imaginary part."""
    return value + error * acb(arb(0, 1), arb(0, 1))


def to_sympy(value: acb) -> sp.Expr:
    """A ball as a whole number if it is a small one, or else as floats. Noise becomes zero."""

    def real(part: arb) -> Any:
        number = sp.Float(mpmath.ldexp(*map(int, part.mid().man_exp())), precision=BITS)
        whole = part.is_integer() and abs(part) < MAX_PARAMETER
        return 0 if part.contains(0) else sp.Integer(number) if whole else number

    return real(value.real) + sp.I * real(value.imag)
