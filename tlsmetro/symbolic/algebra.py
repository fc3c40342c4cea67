"""Exact proofs that an expression is zero wherever it is defined.

Trigonometric functions become exponentials. Each exponential, root and other function then
stands as one variable of a polynomial, which is reduced by root^n = radicand. Every step
holds on the principal branch, so a zero polynomial is a proof. Any other proves nothing.
"""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import Any

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction

WAVES = (TrigonometricFunction, HyperbolicFunction)
BOUNDED = (sp.sin, sp.cos, sp.exp)
MAX_DEGREE = 1000


def _terms(e: sp.Expr) -> list[sp.Expr]:
    """Multiply out sums and products, leaving the insides of functions and roots alone."""
    hidden = {f: sp.Dummy() for f in e.atoms(sp.Function, sp.Pow) if not _is_polynomial_step(f)}
    shown = {dummy: f for f, dummy in hidden.items()}
    return [term.xreplace(shown) for term in sp.Add.make_args(sp.expand(e.xreplace(hidden)))]


def _is_polynomial_step(e: sp.Expr) -> bool:
    return e.is_Add or e.is_Mul or e.is_Pow and e.exp.is_Integer and 0 < e.exp <= MAX_DEGREE


def _numerators(*expressions: sp.Expr) -> list[Any]:
    """The expressions as reduced polynomials over one common denominator."""
    powers: dict[sp.Expr, list[tuple[tuple, sp.Rational]]] = {}  # leaf: [((base, unit), multiple)]
    order: dict[tuple, int] = {}  # (base, unit): n, for the variable base^(unit/n)

    @cache
    def scan(e: sp.Expr) -> None:
        base, exponent = e.as_base_exp() if e.is_Pow or isinstance(e, sp.exp) else (e, sp.S.One)
        if e is sp.I:
            base, exponent = sp.S.NegativeOne, sp.S.Half
        if e.is_Add or e.is_Mul:
            list(map(scan, e.args))
        elif e.is_Pow and exponent.is_Integer and abs(exponent) <= MAX_DEGREE:
            scan(base)
        elif not e.is_Rational:
            powers[e] = []
            for term in _terms(exponent):
                multiple, unit = term.as_coeff_Mul(rational=True)
                if abs(multiple.p) > MAX_DEGREE:
                    multiple, unit = sp.sign(multiple), abs(multiple) * unit
                key = (
                    (-sp.S.One, sp.S.One) if (base, unit) == (sp.E, sp.I * sp.pi) else (base, unit)
                )
                if key[1] == 1 and key[0] != e:
                    scan(key[0])  # First, so that a root comes after everything under it.
                order[key] = math.lcm(order.get(key, 1), multiple.q)
                powers[e].append((key, multiple))

    list(map(scan, expressions))
    ring, *generators = sp.ring([f"z{i}" for i in range(len(order) + 1)], sp.ZZ)
    variables = dict(zip(order, generators, strict=False))

    # A fraction is a numerator and the factors of its denominator, with their multiplicities.
    def product(factors: Counter) -> Any:
        return math.prod((f**n for f, n in factors.items()), start=ring.one)

    def common(parts: list[tuple[Any, Counter]]) -> tuple[list[Any], Counter]:
        below: Counter = Counter()
        for _, factors in parts:
            below |= factors
        return [top * product(below - factors) for top, factors in parts], below

    def power(top: Any, below: Counter, n: int) -> tuple[Any, Counter]:
        if n < 0:
            if not top:
                raise ZeroDivisionError
            factors = Counter({top: 1})
            if top.is_term:
                factors = Counter(dict(zip(generators, top.LM, strict=True)) | {ring(top.LC): 1})
            top, below, n = product(below), +factors, -n
        return top**n, Counter({f: m * n for f, m in below.items()})

    def multiply(parts: list[tuple[Any, Counter]]) -> tuple[Any, Counter]:
        tops = sorted((top for top, _ in parts), key=len)
        return math.prod(tops), sum((below for _, below in parts), Counter())

    @cache
    def fraction(e: sp.Expr) -> tuple[Any, Counter]:
        if e.is_Rational:
            return ring(e.p), Counter({ring(e.q): 1})
        if e.is_Add:
            tops, below = common([fraction(a) for a in e.args])
            return sum(tops), below
        if e.is_Mul:
            return multiply([fraction(a) for a in e.args])
        if e in powers:
            return multiply(
                [power(variables[k], Counter(), int(m * order[k])) for k, m in powers[e]]
            )
        return power(*fraction(e.base), int(e.exp))

    tops, _ = common([fraction(e) for e in expressions])
    for key in reversed([key for key in order if key[1] == 1]):
        top, below = fraction(key[0])
        if top == variables[key] ** order[key]:
            continue
        index, n, bottom = generators.index(variables[key]), order[key], product(below)
        most = max(max(polynomial.degree(index), 0) for polynomial in tops) // n
        for i, polynomial in enumerate(tops):
            layers: list[dict] = [{} for _ in range(most + 1)]
            for monomial, coefficient in polynomial.items():
                whole, rest = divmod(monomial[index], n)
                layers[whole][(*monomial[:index], rest, *monomial[index + 1 :])] = coefficient
            tops[i] = ring.zero
            for j, layer in enumerate(reversed(layers)):  # Horner's rule in top/bottom
                tops[i] = tops[i] * top + ring(layer) * bottom**j
    return tops


def conjugate(e: sp.Expr) -> sp.Expr:
    """The complex conjugate. SymPy's own stops at 1/sqrt(a) if it knows only that a >= 0."""
    if e.is_Add or e.is_Mul:
        return e.func(*map(conjugate, e.args))
    if e.is_Pow and (e.exp.is_integer or e.base.is_nonnegative):
        return conjugate(e.base) ** conjugate(e.exp)
    if isinstance(e, (sp.exp, sp.sinc, *WAVES)):
        return e.func(conjugate(e.args[0]))
    return sp.conjugate(e)


def _without_parts(e: sp.Expr) -> sp.Expr:
    """Write moduli, and real and imaginary parts, with conjugates taken as far as they go."""
    e = e.replace(sp.conjugate, conjugate)
    e = e.replace(sp.re, lambda z: (z + conjugate(z)) / 2)
    e = e.replace(sp.im, lambda z: (z - conjugate(z)) / (2 * sp.I))
    e = e.replace(
        sp.atan2, lambda y, x: sp.S.Zero if y == 0 and x.is_nonnegative else sp.atan2(y, x)
    )
    return e.replace(sp.Abs, lambda z: sp.sqrt(z * conjugate(z)))


def _exponential(e: sp.Expr) -> sp.Expr:
    e = e.replace(sp.sinc, lambda z: sp.sin(z) / z)
    return e.replace(lambda f: isinstance(f, WAVES), lambda f: f.rewrite(sp.exp, deep=False))


def _ratio(a: sp.Expr, b: sp.Expr) -> sp.Rational | None:
    """a/b, if that is a rational number."""
    top, bottom = _numerators(_exponential(a), _exponential(b))
    if bottom and top and top * bottom.LC == bottom * top.LC:
        return sp.Rational(top.LC, bottom.LC)
    return None


def _unify(e: sp.Expr) -> sp.Expr:
    """Spell alike the radicands and arguments that are rational multiples of each other."""
    known: list[sp.Expr] = []

    def spell(a: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        if isinstance(a, sp.Expr) and a.has(sp.Add, *WAVES):
            for b in known:
                if a.free_symbols == b.free_symbols and (ratio := a == b or _ratio(a, b)):
                    return sp.S(1 if a == b else ratio), b
        known.append(a)
        return sp.S.One, a

    @cache
    def visit(f: sp.Basic) -> sp.Basic:
        if not (f.is_Add or f.is_Mul or f.is_Pow or isinstance(f, sp.Function)) or f.is_Piecewise:
            return f
        args = [visit(a) for a in f.args]
        if f.is_Pow and not f.exp.is_Integer:
            ratio, base = spell(args[0])
            if ratio > 0:
                return ratio ** args[1] * base ** args[1]
        elif f.is_Function:
            args = [sp.Mul(*spell(a)) if isinstance(a, sp.Expr) else a for a in args]
        return f if tuple(args) == f.args else f.func(*args)

    # A radicand that is visibly non-negative is the best spelling: its root is known to be real.
    for f in sp.ordered(e.atoms(sp.Pow)):
        if not f.exp.is_Integer and f.base.is_nonnegative:
            visit(f)
    return visit(e)


def _abbreviate(e: sp.Expr) -> sp.Expr:
    """Trade a symbol for a sum, such as a detuning, if it appears only through that sum."""
    for total in sp.ordered(e.atoms(sp.Add)):
        for term in total.args:
            factor, symbol = term.as_coeff_Mul()
            if symbol.is_Symbol and not (total - term).has(symbol):
                short = e.xreplace({symbol: (sp.Dummy() - total + term) / factor})
                if len(short.atoms(sp.Add)) < len(e.atoms(sp.Add)):
                    return short
    return e


def vanishes(e: sp.Expr) -> bool:
    """Whether `e` reduces to zero. False means only that no proof was found."""
    if e.has(sp.nan) or any(term.has(sp.oo, -sp.oo, sp.zoo) for term in e.atoms(sp.Mul)):
        return False
    frozen = e.atoms(sp.Derivative, sp.Subs, sp.Limit, sp.Integral, sp.Sum, sp.Product)
    try:
        e = _unify(e.xreplace({f: sp.Dummy(real=f.is_real) for f in frozen}))
        if e.has(sp.conjugate, sp.re, sp.im, sp.atan2, sp.Abs):
            e = _unify(_without_parts(e))
        return e == 0 or not _numerators(_exponential(_abbreviate(e)))[0]
    except ZeroDivisionError:
        return False


def on_domain(e: sp.Expr, spans: Mapping[sp.Symbol, sp.Interval | None]) -> sp.Expr:
    """`e` with the moduli, cases, roots and logarithms resolved that the domain settles."""
    twins, ranges = {}, {}
    for symbol, span in spans.items():
        if span is not None:
            above, below = bool(span.start >= 0), bool(span.end <= 0)
            strict = span.contains(0) is sp.false
            facts = {"real": True, "nonnegative": above, "nonpositive": below, "nonzero": strict}
            twin = sp.Dummy(**symbol.assumptions0 | {k: v for k, v in facts.items() if v})
            twins[symbol], ranges[twin] = twin, sp.AccumBounds(span.start, span.end)

    def bounds(u: sp.Expr) -> sp.Expr:
        if u in ranges or u.is_comparable:
            return ranges.get(u, u)
        if u.is_Add or u.is_Mul or u.is_Pow and u.exp.is_Integer or u.func in BOUNDED:
            return u.func(*map(bounds, u.args))
        return sp.nan

    def sign(u: sp.Expr, strict: bool = False) -> int:
        """1 if u >= 0 throughout, -1 if u <= 0, and 0 if neither is known."""
        for s in (1, -1):
            reach = bounds(s * u)
            least = reach.min if isinstance(reach, sp.AccumBounds) else reach
            if any(v.is_positive if strict else v.is_nonnegative for v in (s * u, least)):
                return s
        return 0

    def split(u: sp.Expr) -> tuple[list[tuple[sp.Expr, sp.Expr]], sp.Expr]:
        """The powers of non-negative factors of u, and what remains."""
        known, rest = [], sp.S.One
        if u.count_ops() < 60:
            u = sp.factor(sp.trigsimp(u) if u.has(TrigonometricFunction) else _exponential(u))
        for factor in sp.Mul.make_args(u):
            base, n = factor.as_base_exp()
            s = sign(base) if n.is_Integer else int(bool(base.is_nonnegative and n.is_real))
            known += [(s * base, n)] * abs(s)
            rest *= s**n if s else factor
        return known, rest

    def settle(f: sp.Basic) -> sp.Basic:
        if isinstance(f, sp.Abs) and (s := sign(f.args[0])):
            return s * f.args[0]
        if isinstance(f, sp.sign | sp.Heaviside) and (s := sign(f.args[0], strict=True)):
            return f.func(s)
        if f.is_Relational and (s := sign(f.lhs - f.rhs, strict=True)):
            return f.func(s, 0)
        if isinstance(f, sp.Max | sp.Min) and len(f.args) == 2:
            a, b = f.args
            return (a + b + settle(abs(a - b)) * (1 if isinstance(f, sp.Max) else -1)) / 2
        if f.is_Pow and not f.exp.is_Integer:
            known, rest = split(f.base)
            return sp.Mul(*(base ** (n * f.exp) for base, n in known), rest**f.exp)
        if isinstance(f, sp.log):
            known, rest = split(f.args[0])
            return sp.Add(*(n * sp.log(base) for base, n in known), sp.log(rest))
        return f

    # Twice, since taking a root can leave a modulus.
    return sp.bottom_up(sp.bottom_up(e.subs(twins), settle), settle)
