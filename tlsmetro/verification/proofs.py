"""The slower proofs, which use the domain. The quick one is in ../symbolic/algebra.py."""

import sympy as sp

from ..symbolic.algebra import vanishes
from .evaluation import CALCULUS
from .rewriting import by_sympy, too_large
from .sampling import Span


def proves(difference: sp.Expr, spans: list[Span], agreed: bool) -> bool:
    """Whether a difference reduces to zero on the domain.

    SymPy's closed forms and its `simplify` are used only once the numbers have `agreed`.
    """
    e = by_sympy(difference) if agreed else difference
    if too_large(e):
        return vanishes(e)
    if e.has(*CALCULUS):
        return vanishes(sp.factor_terms(e))  # Constant factors move outside.
    # With every step as a sign, and |u| as u sign(u), no case need be gone through.
    e = on_domain(e.rewrite((sp.Max, sp.Min), sp.Abs).rewrite(sp.Heaviside, sp.sign), spans)
    signed = e.replace(sp.Abs, lambda u: u * sp.sign(u) if u.is_real else abs(u))
    if vanishes(e) or vanishes(signed):
        return True
    return agreed and (vanishes(sp.expand_func(e)) or vanishes(e.simplify()))


def on_domain(e: sp.Expr, spans: list[Span]) -> sp.Expr:
    """`e` inside the domain, with the moduli, cases, roots and logarithms that this settles.

    Each stated range is swept by a positive u, as 0 < p < 1 is by p = u/(1 + u). Then 1 - p is
    1/(1 + u) once it is factored, and SymPy sees its sign. An angle is swept by atan(u).
    """

    def swept(low: sp.Expr, high: sp.Expr) -> sp.Expr:
        u, width = sp.Dummy(positive=True), high - low
        if width.is_finite:
            return low + width * (2 * sp.atan(u) / sp.pi if width.has(sp.pi) else u / (1 + u))
        return low + u if low.is_finite else high - u if high.is_finite else sp.log(u)

    def settle(f: sp.Basic) -> sp.Basic:
        if f.is_Relational:
            return f.func(sp.factor(f.lhs - f.rhs), 0)
        if f.func in (sp.Abs, sp.log) or f.is_Pow and not f.exp.is_Integer:
            u = sp.factor(sp.expand_trig(sp.trigsimp(f.args[0])))
            return sp.expand_log(f.func(u, *f.args[1:]))
        return f

    inside = {span.symbol: swept(*span.ends) for span in spans if span.stated and not span.whole}
    return sp.bottom_up(e.subs(inside), settle)
