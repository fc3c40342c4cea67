"""Where to look for a counterexample: plain values, edges, every scale, and landmarks."""

import itertools
import random
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import mpmath
import sympy as sp
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from ..algebra import on_domain
from ..inputs import exact, expression
from .evaluation import Evaluation, Point

PLAIN = sp.S((2, 3, -2, sp.S.Half, 5, -sp.S.Half, 7, sp.S(3) / 4, sp.S(1) / 3, -3, sp.S(1) / 5))
DECADES = (-100, -30, -12, -6, -3, -1, 1, 2, 3, 6, 12, 30, 100)


class Values(NamedTuple):
    """The values of one symbol to try. Unlike plain ones and edges, typical ones and scales
    are irregular, so a formula is not singular there by coincidence."""

    plain: list[sp.Expr]
    edges: list[sp.Expr]
    typical: list[sp.Expr]
    scales: list[sp.Expr]


def span(symbol: sp.Symbol, stated: Any) -> sp.Interval | None:
    """The interval that the assumptions and the `stated` range leave. None if not real."""
    if stated is None and not symbol.is_extended_real:
        return None
    low = 0 if symbol.is_extended_nonnegative else -sp.oo
    high = 0 if symbol.is_extended_nonpositive else sp.oo
    assumed = sp.Interval(low, high, bool(symbol.is_positive), bool(symbol.is_negative))
    if stated is None:
        return assumed
    name = f"domain[{symbol}]"
    if not isinstance(stated, sp.Interval):
        if not hasattr(stated, "__len__") or isinstance(stated, str) or len(stated) != 2:
            raise TypeError(f"{name} must be a pair (low, high), got {stated!r:.60}")
        ends = [exact(expression(f"each end of {name}", end)) for end in stated]
        if not all(end.is_comparable for end in ends) or not ends[0] < ends[1]:
            raise ValueError(f"{name} must be real numbers with low < high, got {stated!r:.60}")
        stated = sp.Interval(*ends)
    both = assumed & stated.xreplace({f: exact(f) for f in stated.atoms(sp.Float)})
    if not isinstance(both, sp.Interval) or not both.start.is_comparable & both.end.is_comparable:
        raise ValueError(f"{name} must be a range that {sp.srepr(symbol)} can take, got {stated}")
    return both


def _allowed(symbol: sp.Symbol, interval: sp.Interval | None, value: sp.Expr) -> bool:
    if interval is not None:
        low, high = interval.start, interval.end
        closed = [low][interval.left_open is sp.true :] + [high][interval.right_open is sp.true :]
        if not (value in closed or low < value < high):
            return False
    return all(getattr(value, f"is_{k}") == v for k, v in symbol.assumptions0.items())


@lru_cache(maxsize=256)
def values(symbol: sp.Symbol, interval: sp.Interval | None) -> Values:
    rng = random.Random(str(symbol))  # So that two symbols never share a value.
    ends = [] if interval is None else [e for e in interval.args[:2] if e.is_finite]
    anchors = [e if e.is_Rational else sp.Rational(e.evalf(120)) for e in ends]

    def irregular() -> sp.Rational:
        return sp.Rational(rng.randrange(10**7) * 10 + 3, 10**8)

    if len(ends) == 2:
        low, width = anchors[0], anchors[1] - anchors[0]
        plain = [*PLAIN, *(ends[0] + (ends[1] - ends[0]) * j / 8 for j in (4, 2, 6, 1, 7))]
        typical = [low + width * (j + irregular()) / 40 for j in range(40)]
    else:
        plain = [*PLAIN, *(end + step for end in ends for step in PLAIN)]
        typical = [sum(anchors) + (j + irregular()) / 3 * s for j in range(30) for s in (1, -1)]
    steps = [s * (1 + irregular()) * sp.S(10) ** n for n in DECADES for s in (1, -1)]
    groups = [
        plain,
        [*ends, *sp.S((0, 1, -1))],
        typical,
        [a + s for a in {0, *anchors} for s in steps],
    ]
    groups[3].sort()
    if symbol.is_integer:
        groups = [[sp.floor(v) + j for j in (0, 1) for v in group] for group in groups]
    elif symbol.is_imaginary or symbol.is_irrational:
        unit = sp.I if symbol.is_imaginary else sp.sqrt(2)
        groups = [[unit * v for v in group] for group in groups]
    elif interval is None:
        turns = itertools.cycle([sp.I, 1 + sp.I, -1 + sp.I / 2, -1 - sp.I / 3, 1 - 2 * sp.I])
        groups = [group + [sp.expand(v * next(turns)) for v in group] for group in groups]
        groups[0][4:4] = [1 + 2 * sp.I, -2 - 5 * sp.I]
    groups = [
        [v for v in dict.fromkeys(group) if _allowed(symbol, interval, v)] for group in groups
    ]
    if not (found := sum(groups, [])):
        raise ValueError(f"domain[{symbol}] holds no value that {sp.srepr(symbol)} can take")
    return Values(*(group or found for group in groups))


class Sampler:
    """The points to try in a domain. Each comes with whether it is generic."""

    def __init__(self, spans: Mapping[sp.Symbol, sp.Interval | None]) -> None:
        self.spans = spans
        self.context = mpmath.MPContext()  # Our own, because precision is shared state.
        self.exhaustive = True  # No combination of landmarks was left out.
        self.values = {symbol: values(symbol, interval) for symbol, interval in spans.items()}

    def _draw(self, rng: random.Random, *kinds: str) -> Point:
        return {s: rng.choice(getattr(v, rng.choice(kinds))) for s, v in self.values.items()}

    def first(self) -> Iterator[tuple[Point, bool]]:
        """A few points, beginning with those that make a readable counterexample."""
        for j in range(6):
            columns = enumerate(self.values.items())
            yield {s: v.plain[(i + j) % len(v.plain)] for i, (s, v) in columns}, False
        rng = random.Random(1)
        for _ in range(3):
            yield self._draw(rng, "typical"), True

    def thorough(self, e: sp.Basic) -> Iterator[tuple[Point, bool]]:
        rng = random.Random(2)
        for symbol, own in self.values.items():
            for value in own.edges + own.plain:
                yield self._draw(rng, "plain") | {symbol: value}, False
        for _ in range(24):
            yield self._draw(rng, "edges"), False
        for symbol, own in self.values.items():
            for value in own.scales + own.typical[:: len(self.values)]:
                yield self._draw(rng, "typical") | {symbol: value}, True
        for _ in range(40):
            yield self._draw(rng, "typical", "scales", "scales"), True
        # Along each axis in turn, and then from landmarks of the others: a narrow box is found.
        sums = list(sp.ordered(switches(e) | e.atoms(sp.Add)))
        bases, most = [(self._draw(rng, "typical"), True)], 200 if switches(e) else 6
        for symbol in self.spans:
            self.exhaustive &= len(bases) <= most or not switches(e)
            bases = bases[:1] + rng.sample(bases[1:], min(len(bases) - 1, most))
            moved = [
                (base | {symbol: value}, generic and between)
                for base, generic in bases
                for value, between in self._landmarks(sums, symbol, base)
            ]
            yield from moved
            bases += moved

    def _landmarks(self, sums: list, symbol: sp.Symbol, base: Point) -> list[tuple[sp.Expr, bool]]:
        """The zeros and extrema of the polynomials among `sums`, and points between them."""
        others = {s: v for s, v in base.items() if s != symbol}
        evaluate = Evaluation(base, self.context, 330)
        interval, marks = self.spans[symbol], set()
        for total in sums:
            if {symbol} <= total.free_symbols <= set(base) and _is_simple(total, symbol):
                hard = total.atoms(sp.Function, sp.Pow) - {
                    f for f in total.atoms(sp.Pow) if f.exp.is_Integer
                }
                with suppress(ArithmeticError, LookupError):
                    known = {f: _fraction(evaluate(f).value) for f in hard if f.free_symbols}
                    for part in sp.fraction(sp.together(total.xreplace(known | others))):
                        marks |= _roots(part, symbol) | _roots(part.diff(symbol), symbol)
        ordered = sorted(marks)
        ends = [] if interval is None else [e for e in interval.args[:2] if e.is_finite]
        beyond = [m + s * (1 + abs(m)) for m in ordered[:1] + ordered[-1:] for s in (-1, 1)]
        fences = sorted({*ordered, *ends, *beyond})
        between = [(a * 503 + b * 497) / 1000 for a, b in itertools.pairwise(fences)]
        found = [(m, False) for m in ordered] + [(m, True) for m in between if ordered]
        if symbol.is_integer:
            found = [(sp.floor(m) + j, False) for m in ordered for j in (0, 1, -1)]
        return [mark for mark in found if _allowed(symbol, interval, mark[0])]

    def bracketed(self, e: sp.Basic) -> Iterator[tuple[Point, bool]]:
        """The zeros and extrema of the other things that functions and roots act on."""
        calls = e.atoms(sp.Function) - e.atoms(TrigonometricFunction)
        calls |= {f for f in e.atoms(sp.Pow) if not (f.exp.is_Integer and abs(f.exp) < 100)}
        inner = sp.Tuple(*(a for f in calls for a in f.args))
        sums = inner.atoms(sp.Add, sp.Function) | switches(e)
        base = self._draw(random.Random(3), "typical")
        for total, (symbol, own) in itertools.product(sp.ordered(sums), self.values.items()):
            if {symbol} <= total.free_symbols <= set(base) and not _is_simple(total, symbol):
                grid = sorted({v for v in own.typical + own.edges + own.scales if v.is_Rational})
                for u in (total, total.diff(symbol)):
                    for zero in itertools.islice(self._zeros(u, symbol, base, grid), 6):
                        if _allowed(symbol, self.spans[symbol], zero):
                            yield base | {symbol: zero}, False

    def _zeros(self, u: sp.Expr, symbol: sp.Symbol, base: Point, grid: list) -> Iterator[sp.Expr]:
        """A zero of the real part of `u` between each two points where it changes sign."""

        def f(value: Any) -> Any:
            with suppress(ArithmeticError, LookupError, TypeError, ValueError):
                ball = Evaluation(base | {symbol: _fraction(value)}, self.context, 200)(u)
                return ball.value.real * ball.nonzero
            return 0

        signed = [(v, height > 0) for v in grid if (height := f(v))]
        brackets = [(a, b) for (a, up), (b, then) in itertools.pairwise(signed) if up != then]
        for bracket in sorted(brackets, key=lambda ends: abs(ends[0])):
            with suppress(ArithmeticError):
                ends = [self.context.mpf(v.p) / v.q for v in bracket]
                yield _fraction(self.context.findroot(f, ends, solver="ridder", verify=False))

    def covers(self, e: sp.Basic, outcomes: Mapping[str, list[Point]]) -> bool:
        """Whether the points of agreement visit every side of the steps and kinks of `e`.

        Landmarks separate the sides of a polynomial in one symbol. For all other switches,
        every combination of signs must have been seen.
        """

        def sides(among: list[sp.Expr], points: list[Point]) -> set[tuple[bool, ...]]:
            seen = set()
            for point in points:
                with suppress(ArithmeticError, LookupError):
                    balls = [*map(Evaluation(point, self.context, 1000), among)]
                    if all(ball.nonzero for ball in balls):
                        seen.add(tuple(ball.value.real > 0 for ball in balls))
            return seen

        live = [u for u in switches(e) if set() < u.free_symbols <= set(self.spans)]
        live = [u for u in live if on_domain(abs(u), self.spans).has(sp.Abs)]
        wild = [u for u in live if len(u.free_symbols) > 1 or not _is_simple(u, *u.free_symbols)]
        return (
            self.exhaustive
            and not e.has(sp.DiracDelta)
            and len(sides(wild, outcomes["agree"])) == 2 ** len(wild)
            and sides(live, outcomes["unclear"]) <= sides(live, outcomes["agree"])
        )


def switches(e: sp.Basic) -> set[sp.Expr]:
    """The expressions whose change of sign gives `e` a step or a kink."""
    found = {r.lhs - r.rhs for r in e.atoms(sp.core.relational.Relational)}
    found |= {f.args[0] for f in e.atoms(sp.sign, sp.Heaviside, sp.arg)}
    found |= {f.args[0] for f in e.atoms(sp.Abs) if not f.has(sp.I)}
    for f in e.atoms(sp.Max, sp.Min, sp.KroneckerDelta):
        found |= {a - b for a, b in itertools.combinations(f.args, 2)}
    for f in e.atoms(sp.floor, sp.ceiling, sp.frac, sp.Mod):
        found |= {sp.Mul(f.args[0], *(1 / a for a in f.args[1:])) - n for n in range(-2, 4)}
    return {min(u, -u, key=sp.default_sort_key) for u in found if not u.has(sp.oo, -sp.oo)}


def _is_simple(e: sp.Expr, symbol: sp.Symbol) -> bool:
    """A ratio of short polynomials in `symbol`."""
    small = all(abs(f.exp) <= 6 for f in e.atoms(sp.Pow) if f.exp.is_Integer)
    return small and not e.has(sp.I) and bool(e.is_rational_function(symbol)) and e.count_ops() < 30


def _fraction(number: Any) -> sp.Rational:
    """A real number as a fraction, to 100 digits if it is not one already."""
    number = sp.sympify(number)
    if number.is_Rational:
        return number
    number = number.evalf(100)
    if not number.is_Float or not sp.Float("1e-500") < abs(number) < sp.Float("1e500"):
        raise OverflowError
    return sp.Rational(number)


def _roots(e: sp.Expr, symbol: sp.Symbol) -> set[sp.Expr]:
    """The real roots: exact for a line, and otherwise if rational, or else to 100 digits."""
    if not e.has(symbol) or not all(c.is_real for c in sp.Poly(e, symbol).coeffs()):
        return set()
    coefficients = sp.Poly(e, symbol).all_coeffs()
    if len(coefficients) == 2:
        return {-coefficients[1] / coefficients[0]}
    return set(map(_fraction, sp.Poly([*map(_fraction, coefficients)], symbol).real_roots()))
