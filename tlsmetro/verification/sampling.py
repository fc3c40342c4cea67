"""Where to look for a counterexample: plain values, every scale, edges and landmarks."""

import random
from collections.abc import Iterator
from functools import lru_cache
from itertools import cycle
from operator import length_hint, mul
from typing import Any, NamedTuple

import sympy as sp
from flint import acb

from ..symbolic.inputs import exact, expression
from .calculus import RATIOS, grid
from .evaluation import landmarks, numbers, value

Point = dict[sp.Symbol, sp.Expr]

PLAIN = sp.S((2, 3, -2, "1/2", 5, "-1/2", 7, "3/4", "1/3", -3, "1/5", 12, 40))
EIGHTHS = sp.S((1, "1/3", 3, "1/7", 7))  # the ratios that divide a range into eighths
TURNS = sp.S(("1 + 2*I", "-1 + I/2", "I", "-1 - I/3", "1 - I"))  # into the complex plane
SIZES: dict[str, list[float]] = {
    "typical": [r for r in RATIOS if 0.1 < r < 10],
    "large": [11],
    "larger": [170],
    "small": [0.02],
    "scale": RATIOS[7:-6:3],  # to 1e±100
}
BESIDE = sp.Rational(1, 10**40)  # Each side of a landmark is tried, at this distance.
# From how many landmarks of the other symbols each symbol is moved, with cases and without.
BASES_WITH_CASES, BASES_WITHOUT = 100, 2


class Span(NamedTuple):
    """The range of a symbol. Its assumptions hold too. With neither, it is the complex plane."""

    symbol: sp.Symbol
    stated: sp.Interval | None
    ends: tuple[sp.Expr, sp.Expr]
    whole: bool

    def admit(self, values: list) -> list:
        """Those of the values, or of the whole numbers beside them, that the symbol can take."""
        if self.whole:
            values = [sp.floor(v) + j for v in values for j in (0, 1)]
        finite = (v for v in dict.fromkeys(values) if v.is_finite)
        values = [v for v in finite if sp.check_assumptions(v, **self.symbol.assumptions0)]
        return [v for v in values if self.stated is None or v in self.stated]


def span(symbol: sp.Symbol, stated: Any, formulas: sp.Tuple) -> Span:
    """The range that is `stated`, if one is. A symbol in the limits of a sum is whole."""
    limits = sp.Tuple(*(f.limits for f in formulas.atoms(sp.Sum, sp.Product)))
    whole = symbol.is_integer or limits.has(symbol)
    if stated is None:
        return Span(symbol, None, (-sp.oo, sp.oo), whole)
    interval = _interval(f"domain[{symbol}]", stated)
    result = Span(symbol, interval, interval.args[:2], whole)
    if not _values(result, "plain"):
        raise ValueError(f"domain[{symbol}] holds no values that {sp.srepr(symbol)} can take")
    return result


def _interval(name: str, stated: Any) -> sp.Interval:
    ends = stated.args if isinstance(stated, sp.Interval) else stated
    if ends is stated and (isinstance(ends, str) or length_hint(ends) != 2):
        raise TypeError(f"{name} must be a pair (low, high), got {stated!r:.60}")
    low, high, *is_open = ends
    low, high = (exact(expression(f"each end of {name}", end)) for end in (low, high))
    if not (low.is_comparable and high.is_comparable and low < high):
        raise ValueError(f"{name} must be real numbers with low < high, got {stated!r:.60}")
    return sp.Interval(low, high, *is_open)


@lru_cache(maxsize=1024)
def _values(span: Span, kind: str) -> list[sp.Expr]:
    """Values that are "plain", or of one of the SIZES.

    The latter are generic: no formula is singular there by coincidence. The symbol's name
    is their seed, so that no two symbols share them.
    """
    values = [*PLAIN, *grid(*span.ends, EIGHTHS)]
    if kind != "plain":
        rng = random.Random(str(span.symbol))
        own = rng.uniform(0.9, 1.1)
        values = grid(*span.ends, [sp.Rational(f"{own * r:.7e}") for r in SIZES[kind]])
        rng.shuffle(values)
    if not (span.stated or span.whole or span.symbol.is_extended_real):
        values[4::2] = map(mul, values[4::2], cycle(TURNS))
    inside = kind != "plain" and not span.whole  # To ask the interval about each is slow.
    return (span._replace(stated=None) if inside else span).admit(values)


def sweep(spans: list[Span], kind: str) -> Iterator[Point]:
    """Points at which each symbol goes through its values of one kind."""
    columns = {span.symbol: _values(span, kind) for span in spans}
    for j in range(max(map(len, columns.values()), default=1)):
        yield {s: values[i % len(values)] for i, (s, values) in enumerate(columns.items(), j)}


def special(spans: list[Span], e: sp.Tuple) -> Iterator[Point]:
    """The edges and the landmarks of `e` along each axis, also from those of the earlier axes."""
    most = BASES_WITH_CASES if e.has(sp.Piecewise) else BASES_WITHOUT
    bases: list[Point] = []
    for span, start in zip(spans, cycle(sweep(spans, "typical"))):
        ends = [acb(value(end, {})).real for end in span.ends]
        for base in [start, *bases[:: 1 + len(bases) // most]]:
            marks = landmarks(e, span.symbol, numbers(base), *ends)
            near = [mark + side * BESIDE for mark in marks for side in (1, -1, 0)]
            for v in span.admit([*span.ends, sp.S.Zero, *near]):
                bases.append(base | {span.symbol: v})
                yield bases[-1]
