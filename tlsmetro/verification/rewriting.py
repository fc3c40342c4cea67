"""Formulas in the forms that the numbers and the proofs need."""

from functools import cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from ..symbolic.algebra import vanishes

# SymPy takes exp(n t) for a polynomial of degree n in exp(t), works out 2**n in full and
# multiplies out a power at one go. No budget interrupts those, so it gets no more than this.
MAX_NUMBER, MAX_POWER = 10_000, 20
PENDING = (sp.Derivative, sp.Subs, sp.UnevaluatedExpr)
SAWS = (sp.ceiling, sp.frac, sp.Mod)
STEPS = (sp.sign, sp.Heaviside, sp.Max, sp.Min, sp.KroneckerDelta)


def too_large(e: sp.Basic) -> list[sp.Expr]:
    """The numbers and the powers of sums in `e` that SymPy's algorithms must not be given."""
    numbers = [r for r in e.atoms(sp.Rational) if max(abs(r.p), r.q) > MAX_NUMBER]
    powers = (f for f in e.atoms(sp.Pow) if f.base.is_Add and f.exp.is_Rational)
    return numbers + [f for f in powers if abs(f.exp) > MAX_POWER]


@cache
def load_integral_table() -> None:
    """Have SymPy fill its table of integrals. If that were stopped, it would stay half empty."""
    x = sp.Dummy(positive=True)
    sp.integrate(sp.exp(-(x**2)), (x, 0, sp.oo), meijerg=True)


def by_sympy(e: sp.Expr) -> sp.Expr:
    """SymPy's closed form, which may be wrong. It sees symbols in place of long numbers."""
    shown = {sp.Dummy(positive=True): abs(r) for r in too_large(e) if r.is_Rational}
    form = e.xreplace({s * r: s * symbol for symbol, r in shown.items() for s in (1, -1)})
    form = form if too_large(form) else form.doit()
    if any(f.exp.has(*shown) and (f.is_Pow or f.has(sp.log)) for f in form.atoms(sp.Pow, sp.exp)):
        return e
    return form.xreplace(shown)


def differentiated(e: Any) -> Any:
    """`e` with its derivatives carried out, and the antiderivatives that differentiate back."""

    def carry_out(f: sp.Basic) -> sp.Basic:
        if isinstance(f, sp.Integral) and len(f.limits[0]) == 1:
            form = by_sympy(f)
            return form if vanishes(form.diff(*f.variables) - f.function) else f
        return f.doit(deep=False) if isinstance(f, PENDING) else f

    return sp.bottom_up(e, carry_out) if e.has(sp.Integral, *PENDING) else e


def for_numbers(e: Any) -> Any:
    """`e` with no products or deltas, and with every step written as a Piecewise or a floor."""
    if not e.has(sp.Product, sp.DiracDelta, sp.harmonic, *STEPS, *SAWS):
        return e
    e = e.replace(sp.Product, lambda f, *limits: sp.exp(sp.Sum(sp.log(f), *limits)))
    e = e.replace(sp.Integral, _sifted).rewrite(sp.harmonic, sp.polygamma)
    return e.rewrite(STEPS, sp.Piecewise).rewrite(SAWS, sp.floor)


def _sifted(integrand: sp.Expr, *limits: sp.Tuple) -> sp.Expr:
    """The integral of f(x) δ(a x + b) is f at the zero over |a|, if the zero is inside."""
    f, delta = integrand.as_independent(sp.DiracDelta, as_Add=False)
    x, *ends = limits[0]
    if limits[1:] or len(delta.args) != 1 or (slope := delta.args[0].diff(x)).has(x):
        return sp.Integral(integrand, *limits)
    zero = -delta.args[0].subs(x, 0) / slope
    below, above = (sp.sign(end - zero) for end in ends)
    return f.subs(x, zero) * (above - below) / (2 * abs(slope))


def examples(e: sp.Tuple) -> dict:
    """A definite function for each undefined one: smooth, decaying, asymmetric and of its kind."""
    found: dict = {}
    for call in sp.ordered(e.atoms(AppliedUndef)):
        variables = sp.symbols(f"u:{len(call.args)}")
        u = sum(n * v for n, v in enumerate(variables, len(found) + 1)) + 1
        for factor in u + sp.I, u, 1:
            example = sp.Lambda(variables, factor * sp.exp(-(u**2)))
            if sp.check_assumptions(example(*call.args), call):
                found.setdefault(call.func, example)
    return found
