"""The value of a formula at a point. Nothing here uses SymPy's integrals, sums or limits.

A point maps symbols to exact fractions or balls.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any

import sympy as sp
from flint import acb, arb, ctx, fmpq
from sympy.simplify.fu import TR8 as products_to_sums  # noqa: N811

from .budget import spend
from .calculus import RATIOS, grid, integral, limit, series, zeros
from .functions import NAN, operation

CALCULUS = (sp.Integral, sp.Sum, sp.Product, sp.Limit)
WAVES = (sp.sin, sp.cos, sp.besselj)
RADIANS = 3  # An integral is a series whose terms are this much of its slowest wave.
MAX_TERMS = 100_000  # of a finite sum
TOTAL_BITS = 256  # for the terms of an integral or a sum
SHARP_POWER = 100  # A power as high as this can make a narrow peak, as a function can.
FLOOR_STEPS = range(-2, 7)  # The steps of a floor that are looked at.
LONGEST_DENOMINATOR = 10**50  # A landmark that is a shorter fraction than this is hit exactly.
IRREGULAR = sp.Rational(8123, 8192)  # It keeps the probes of a limit off round numbers.


def value(e: sp.Basic, known: dict) -> Any:
    """`e` at the point `known`, to which the value of each of its parts is added."""
    if e not in known:
        spend()
        if isinstance(e, CALCULUS):
            point = {symbol: known[symbol] for symbol in e.free_symbols}
            known[e] = NAN
            with suppress(TypeError):  # The limits of a sum are not whole numbers.
                known[e] = _limit(point, *e.args) if isinstance(e, sp.Limit) else _total(point, e)
        else:
            known[e] = operation(e)(*(value(a, known) for a in e.args))
    return known[e]


def numbers(point: dict) -> dict:
    """A point in fractions and balls, from one in SymPy's numbers."""
    return {symbol: value(v, {}) for symbol, v in point.items()}


def along(e: sp.Basic, x: sp.Symbol, point: dict) -> Callable:
    """`e` as a function of x. What does not depend on x is worked out only once."""
    if e == x:
        return lambda v: v
    if x not in e.free_symbols:
        constant = value(e, dict(point))
        return lambda _: constant
    if isinstance(e, CALCULUS):
        return lambda v: value(e, point | {x: v})
    combine, operands = operation(e), [along(a, x, point) for a in e.args]

    def f(v: Any) -> Any:
        spend()
        return combine(*[operand(v) for operand in operands])

    return f


def landmarks(e: sp.Basic, x: sp.Symbol, point: dict, low: Any, high: Any) -> list[sp.Rational]:
    """Where in a range of x the parts of `e` have zeros or extrema. Peaks and steps lie there."""
    points, nudge = grid(low, high, list(map(arb, RATIOS))), arb((1, -ctx.prec // 3))

    def of(f: Callable) -> list[arb]:
        return [*zeros(f, points), *zeros(lambda v: f(v + nudge) - f(v - nudge), points)]

    found = (
        v for u in _parts(e) if x in u.free_symbols <= {x, *point} for v in of(along(u, x, point))
    )
    fractions = (sp.Rational(str((v + 1).mid().fmpq())) - 1 for v in found)  # never 2^-(10^9)
    return sorted({v.limit_denominator(LONGEST_DENOMINATOR) for v in fractions})


@lru_cache(maxsize=256)
def _parts(e: sp.Basic) -> list[sp.Expr]:
    """The conditions in `e`, and the sums and functions that its functions and roots act on."""
    calls = e.atoms(sp.Function) - e.atoms(sp.sin, sp.cos)
    calls |= {f for f in e.atoms(sp.Pow) if not (f.exp.is_Integer and 0 < f.exp < SHARP_POWER)}
    found = sp.Tuple(*(f.args for f in calls)).atoms(sp.Add, sp.Function)
    found |= {r.lhs - r.rhs for r in e.atoms(sp.Rel)}
    found |= {f.args[0] - n for f in e.atoms(sp.floor) for n in FLOOR_STEPS}
    return [u for u in found if not u.has(*CALCULUS)]


def _limit(point: dict, e: sp.Expr, x: sp.Symbol, target: sp.Expr, sides: sp.Symbol) -> acb:
    def approach(sign: str) -> acb:
        n = int(sign + "1") * x * (1 if x.is_integer else IRREGULAR)
        place = -n if target.is_infinite else target + 1 / n
        return limit(lambda v: value(e, point | {x: value(place, point | {x: v})}))

    first, *others = map(approach, str(sides))
    return first if all(map(first.overlaps, others)) else NAN


def _total(point: dict, e: sp.Integral | sp.Sum) -> Any:
    """An integral or a sum. Each term is taken alone, so that none can hide another's peak."""
    *inner, (x, low, high) = e.limits
    whole, body = isinstance(e, sp.Sum), e.function
    if inner:  # What can leave an inner integral does, and is then worked out only once.
        body = sp.factor_terms(e.func(sp.expand(body), *inner))
    low, high = (acb(value(end, dict(point))) for end in (low, high + int(whole)))
    terms = sp.Add.make_args(sp.expand_mul(body, deep=False))
    totals = [_across(term, x, point, low, high, whole) for term in terms]
    if {math.inf, -math.inf} <= {float(total.real) for total in totals}:  # as in (1 - cos x)/x^2
        return _across(body, x, point, low, high, whole)
    return sum(totals)


def _across(e: sp.Expr, x: sp.Symbol, point: dict, low: acb, high: acb, whole: bool) -> acb:
    """The total of `e` from `low` to just before `high`, from one landmark to the next."""
    if low.real > high.real:
        return -_across(e, x, point, high, low, whole)
    f = along(e, x, point)

    def finite(g: Callable, a: Any, b: Any) -> Any:
        if whole:
            ends: Any = (acb(end).unique_fmpz() for end in (a, b))
            indices = range(*ends)
            return NAN if indices[MAX_TERMS:] else sum(map(g, map(fmpq, indices)))
        return integral(lambda r: g((a + b * r) / (1 + r)) * (b - a) / (1 + r) ** 2)

    def piece(a: acb, b: acb) -> acb:
        if (a + b).is_finite():
            total = acb(finite(f, a, b))
            retry = inside and not whole and total.real.is_nan()  # It may hold further kinks.
            return _across(e, x, point, a, b, whole) if retry else total
        start, way = (a, 1) if a.is_finite() else (b - whole, -1)
        frequencies, mean = _waves(e, x)
        periods = [RADIANS / abs(acb(value(k, dict(point)))) for k in frequencies if not whole]
        unit = acb(max(periods, default=1))

        def outwards(g: Callable) -> Callable:
            return lambda n: unit * g(start + way * unit * n)

        if whole or periods:
            return series(finite, outwards(f), outwards(along(mean, x, point)))
        return integral(outwards(f))

    with ctx.workprec(TOTAL_BITS):
        marks = [0, *landmarks(e, x, point, low.real, high.real)]
        breaks = [acb(fmpq(str(m))) for m in sorted({math.ceil(m) if whole else m for m in marks})]
        inside = [m for m in breaks if low.real < m.real < high.real]
        return acb(sum(piece(a, b) for a, b in pairwise([low, *inside, high])))


@lru_cache(maxsize=256)
def _waves(e: sp.Expr, x: sp.Symbol) -> tuple[list[sp.Expr], sp.Expr]:
    """The frequencies of the waves in `e`, and a guess at the mean about which it swings."""

    def is_wave(f: sp.Basic) -> bool:
        turns = (
            f.func in WAVES or f.func is sp.exp and f.has(sp.I) or f.is_Pow and f.base.is_negative
        )
        return turns and f.args[-1].has(x) and not f.args[-1].diff(x).has(x)

    e = e.replace(sp.sinc, lambda u: sp.sin(u) / u)
    # Sines and cosines are multiplied out, since the square of one has a mean.
    mean = e.replace(lambda f: is_wave(f) and f.func not in (sp.sin, sp.cos), lambda _: 0)
    for _ in range(3):  # Each round halves an even power.
        mean = products_to_sums(sp.expand_multinomial(mean))
    waves = mean.find(is_wave) or e.find(is_wave)
    return [f.args[-1].diff(x) for f in waves], mean.replace(is_wave, lambda _: 0)
