"""Exact proofs that an expression is zero wherever it is defined.

Trigonometric functions become exponentials. Each exponential, root and other function then
stands as one variable of a polynomial, which is reduced by root^n = radicand. Every step
holds on the principal branch, so a zero polynomial is a proof. Any other proves nothing.
"""

import math
import operator
from collections import Counter
from functools import cache, reduce
from typing import Any

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction

WAVES = (TrigonometricFunction, HyperbolicFunction)
MAX_DEGREE = 1000  # A higher power stays whole, as a variable of its own.

Atom = tuple[sp.Expr, sp.Expr]  # (base, unit) stands for base^unit.
MINUS_ONE = (sp.S.NegativeOne, sp.S.One)  # i and exp(i pi r) are its powers.
# A numerator, and the factors of a denominator. SymPy's own fractions take a gcd at every step.
Fraction = tuple[Any, Counter]


def _is_step(e: sp.Expr) -> bool:
    """Whether `e` is a step of arithmetic: a sum, a product or a moderate whole power."""
    return e.is_Add or e.is_Mul or e.is_Pow and e.exp.is_Integer and abs(e.exp) <= MAX_DEGREE


def _powers(leaf: sp.Expr) -> list[tuple[Atom, sp.Rational]]:
    """`leaf` as a product of atoms to rational powers: exp(2x - y/3) is (e^x)^2 (e^y)^(-1/3)."""
    base, exponent = leaf.as_base_exp() if isinstance(leaf, sp.Pow | sp.exp) else (leaf, sp.S.One)
    if leaf is sp.I:
        return [(MINUS_ONE, sp.S.Half)]
    # Multiply out the exponent, leaving the insides of its functions and roots alone.
    opaque = [f for f in exponent.atoms(sp.Function, sp.Pow) if not (_is_step(f) and f.exp > 0)]
    hidden = {f: sp.Dummy() for f in opaque}
    shown = {dummy: f for f, dummy in hidden.items()}
    powers = []
    for term in sp.Add.make_args(sp.expand(exponent.xreplace(hidden))):
        multiple, unit = term.xreplace(shown).as_coeff_Mul(rational=True)
        if abs(multiple.p) > MAX_DEGREE:
            multiple, unit = sp.sign(multiple), abs(multiple) * unit
        atom = MINUS_ONE if (base, unit) == (sp.E, sp.I * sp.pi) else (base, unit)
        powers.append((atom, multiple))
    return powers


class _Polynomials:
    """A ring with one variable for each atom of some expressions.

    The variable is the atom to the power 1/n, with the least n that makes all its powers whole.
    """

    def __init__(self, *expressions: sp.Expr) -> None:
        self.leaves: dict[sp.Expr, list[tuple[Atom, sp.Rational]]] = {}
        self.order: dict[Atom, int] = {}  # The n of each atom.
        self.scan, self.fraction = cache(self._scan), cache(self._fraction)
        for e in expressions:
            self.scan(e)
        self.ring, *generators = sp.ring([f"z{i}" for i in range(len(self.order))], sp.ZZ)
        self.variables = dict(zip(self.order, generators, strict=True))

    def _scan(self, e: sp.Expr) -> None:
        if _is_step(e):
            for argument in e.args:
                self.scan(argument)
        elif not e.is_Rational:
            self.leaves[e] = _powers(e)
            for (base, unit), multiple in self.leaves[e]:
                if unit == 1 and base != e:
                    self.scan(base)  # First, so that a root comes after everything under it.
                self.order[base, unit] = math.lcm(self.order.get((base, unit), 1), multiple.q)

    def _fraction(self, e: sp.Expr) -> Fraction:
        if e.is_Rational:
            return self.ring(e.p), Counter({self.ring(e.q): 1})
        if e.is_Add:
            parts = [self.fraction(term) for term in e.args]
            common = reduce(operator.or_, (below for _, below in parts))
            return sum(top * self.expand(common - below) for top, below in parts), common
        if e.is_Mul:
            parts = [self.fraction(factor) for factor in e.args]
        elif e in self.leaves:
            wholes = [(atom, int(multiple * self.order[atom])) for atom, multiple in self.leaves[e]]
            parts = [self._power(self.variables[atom], Counter(), n) for atom, n in wholes]
        else:
            return self._power(*self.fraction(e.base), int(e.exp))
        tops = sorted((top for top, _ in parts), key=len)
        return math.prod(tops), sum((below for _, below in parts), Counter())

    def _power(self, top: Any, below: Counter, n: int) -> Fraction:
        if n >= 0:
            return top**n, Counter({factor: m * n for factor, m in below.items()})
        if not top:
            raise ZeroDivisionError
        factors = Counter({top: 1})
        if top.is_term:  # Split a monomial, so that other denominators can share its factors.
            factors = Counter(dict(zip(self.ring.gens, top.LM, strict=True)))
            factors[self.ring(top.LC)] = 1
        return self._power(self.expand(below), +factors, -n)

    def expand(self, factors: Counter) -> Any:
        return math.prod((factor**n for factor, n in factors.items()), start=self.ring.one)


def _reduced(e: sp.Expr, mark: sp.Dummy) -> Any:
    """The numerator of `e` as a polynomial whose first variable is `mark`.

    It is reduced by root^n = radicand, from the outermost root inwards.
    """
    e = exponential(e)
    polynomials = _Polynomials(mark, e)
    result, _ = polynomials.fraction(e)
    for (base, unit), root in reversed(polynomials.variables.items()):
        if unit == 1:
            top, below = polynomials.fraction(base)
            if relation := polynomials.expand(below) * root ** polynomials.order[base, unit] - top:
                result = result.prem(relation, root)
    return result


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


def exponential(e: sp.Expr) -> sp.Expr:
    """`e` with exponentials in place of its trigonometric and hyperbolic functions."""
    e = e.replace(sp.sinc, lambda z: sp.sin(z) / z)
    return e.replace(lambda f: isinstance(f, WAVES), lambda f: f.rewrite(sp.exp, deep=False))


def _ratio(a: sp.Expr, b: sp.Expr) -> sp.Rational | None:
    """a/b, if that is a rational number."""
    mark = sp.Dummy()  # It keeps the two apart while they are reduced over one denominator.
    both = _reduced(a + mark * b, mark)
    top, bottom = both.coeff_wrt(0, 0), both.coeff_wrt(0, 1)
    if bottom and top and top * bottom.LC == bottom * top.LC:
        return sp.Rational(top.LC, bottom.LC)
    return None


def _unify(e: sp.Expr) -> sp.Expr:
    """Spell alike the radicands and arguments that are rational multiples of each other."""
    known: list[sp.Expr] = []

    def spell(a: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """`a` as a rational multiple of the first spelling that allows it."""
        if a.has(sp.Add, *WAVES):
            for b in known:
                ratio = sp.S.One if a == b else a.free_symbols == b.free_symbols and _ratio(a, b)
                if ratio:
                    return ratio, b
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
    """Trade a symbol for a sum, such as a detuning, if it appears only through that sum.

    This halves the time of the proofs about the Rabi drive.
    """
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
        return not _reduced(_abbreviate(e), sp.Dummy())
    except ZeroDivisionError:
        return False
