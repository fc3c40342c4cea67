"""Exact proofs that an expression is zero wherever it is defined.

Trigonometric functions become exponentials. Each exponential, root and other function then
stands as one variable of a polynomial, which is reduced by root^n = radicand. Every step
holds on the principal branch, so a zero polynomial is a proof. Any other proves nothing.
"""

import math
from functools import cache, lru_cache, reduce

import sympy as sp
from flint import fmpz_mpoly, fmpz_mpoly_ctx
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction

WAVES = (TrigonometricFunction, HyperbolicFunction)
MAX_DEGREE = 1000  # A higher power stays whole, as a variable of its own.
# Nothing interrupts one multiplication, so its terms and a power's coefficients are limited.
MAX_PRODUCTS, MAX_TERMS, MAX_BITS = 2_000_000, 100_000, 5000

Atom = tuple[sp.Expr, sp.Expr]  # (base, unit) stands for base^unit.
MINUS_ONE = (sp.S.NegativeOne, sp.S.One)  # i and exp(i pi r) are its powers.
Fraction = tuple[fmpz_mpoly, fmpz_mpoly]  # A numerator and a denominator.


@lru_cache(maxsize=1024)
def _unwave(e: sp.Expr) -> sp.Expr:
    """A trigonometric or hyperbolic function in exponentials. Anything else stays."""
    return e.rewrite(sp.exp, deep=False) if isinstance(e, WAVES) else e


def _is_step(e: sp.Expr) -> bool:
    """Whether `e` is a step of arithmetic: a sum, a product or a moderate whole power."""
    return e.is_Add or e.is_Mul or e.is_Pow and e.exp.is_Integer and abs(e.exp) <= MAX_DEGREE


@lru_cache(maxsize=1024)
def _powers(leaf: sp.Expr) -> list[tuple[Atom, sp.Rational]]:
    """`leaf` as a product of atoms to rational powers: exp(2x - y/3) is (e^x)^2 (e^y)^(-1/3)."""
    base, exponent = leaf.as_base_exp() if isinstance(leaf, sp.Pow | sp.exp) else (leaf, sp.S.One)
    if leaf is sp.I:
        return [(MINUS_ONE, sp.S.Half)]
    powers = []
    for term in sp.Add.make_args(sp.expand(exponent)):
        multiple, unit = sp.factor_terms(term).as_coeff_Mul(rational=True)
        if abs(multiple.p) > MAX_DEGREE:
            multiple, unit = sp.sign(multiple), abs(multiple) * unit
        atom = MINUS_ONE if (base, unit) == (sp.E, sp.I * sp.pi) else (base, unit)
        powers.append((atom, multiple))
    return powers


def _times(a: fmpz_mpoly, b: fmpz_mpoly) -> fmpz_mpoly:
    if len(a) * len(b) > MAX_PRODUCTS or len(a) + len(b) > MAX_TERMS:
        raise OverflowError
    return a * b


def _product(a: Fraction, b: Fraction) -> Fraction:
    return _times(a[0], b[0]), _times(a[1], b[1])


def _sum(a: Fraction, b: Fraction) -> Fraction:
    small = max(a[1].total_degree(), b[1].total_degree()) < MAX_DEGREE
    common = a[1].gcd(b[1]) if small else 1
    return _times(a[0], b[1] / common) + _times(b[0], a[1] / common), _times(a[1], b[1] / common)


def _power(base: Fraction, n: int) -> Fraction:
    bits = max(map(abs, base[0].coeffs() + base[1].coeffs())).bit_length()
    if n < 0 and not base[0] or abs(n) * bits > MAX_BITS:
        raise ArithmeticError
    return reduce(_product, [base if n > 0 else base[::-1]] * abs(n))


def _reduced(e: sp.Expr, mark: sp.Dummy) -> fmpz_mpoly:
    """The numerator of `e` as a polynomial whose first variable is `mark`.

    It has one variable for each atom: the atom to the power 1/n, with the least n that makes all
    its powers whole. It is reduced by root^n = radicand, from the outermost root inwards.
    """
    order = {(mark, sp.S.One): 1}  # The n of each atom.

    @cache
    def scan(e: sp.Expr) -> None:
        e = _unwave(e)
        if _is_step(e):
            for argument in e.args:
                scan(argument)
        elif not e.is_Rational:
            for (base, unit), multiple in _powers(e):
                if unit == 1 and base != e:
                    scan(base)  # First, so that a root comes after everything under it.
                order[base, unit] = math.lcm(order.get((base, unit), 1), multiple.q)

    scan(e)
    ring = fmpz_mpoly_ctx.get(("z", len(order)))
    variables = dict(zip(order, ring.gens(), strict=True))

    @cache
    def fraction(e: sp.Expr) -> Fraction:
        e = _unwave(e)
        if e.is_Rational:
            return ring.constant(e.p), ring.constant(e.q)
        if e.is_Add or e.is_Mul:
            return reduce(_sum if e.is_Add else _product, map(fraction, e.args))
        if _is_step(e):
            return _power(fraction(e.base), int(e.exp))
        wholes = [(variables[atom], int(multiple * order[atom])) for atom, multiple in _powers(e)]
        return reduce(_product, ((z ** max(n, 0), z ** max(-n, 0)) for z, n in wholes))

    result, _ = fraction(e)
    for (base, unit), root in reversed(variables.items()):
        if unit == 1:
            top, bottom = fraction(base)
            whole = root ** order[base, unit]
            while top != whole and (parts := divmod(result, whole))[0]:
                result = _times(parts[0], top) + _times(parts[1], bottom)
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


def _ratio(a: sp.Expr, b: sp.Expr) -> sp.Rational | None:
    """a/b, if that is a rational number."""
    mark = sp.Dummy()  # It keeps the two apart while they are reduced over one denominator.
    both = _reduced(a + mark * b, mark)
    bottom, top = divmod(both, both.context().gen(0))
    m, n = top.leading_coefficient(), bottom.leading_coefficient()
    return sp.Rational(int(m), int(n)) if m and n and top * n == bottom * m else None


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


def vanishes(e: sp.Expr) -> bool:
    """Whether `e` reduces to zero. False means only that no proof was found."""
    if e.has(sp.nan) or any(term.has(sp.oo, -sp.oo, sp.zoo) for term in e.atoms(sp.Mul)):
        return False
    frozen = e.atoms(sp.Derivative, sp.Subs, sp.Limit, sp.Integral, sp.Sum, sp.Product)
    try:
        e = e.xreplace({f: sp.Dummy(real=f.is_real) for f in frozen})
        e = _unify(e.replace(sp.sinc, lambda z: sp.sin(z) / z))
        if e.has(sp.conjugate, sp.re, sp.im, sp.atan2, sp.Abs):
            e = _unify(_without_parts(e))
        return not _reduced(e, sp.Dummy())
    except ArithmeticError:
        return False
