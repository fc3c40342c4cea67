"""SymPy functions that keep their digits where the textbook forms cancel or divide 0 by 0."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any

import mpmath as mp
import numpy as np
import sympy as sp
from sympy.codegen.cfunctions import expm1

from .._numerics import EPS


class Stable(sp.Function):
    """A real function with a `plain` meaning and a careful implementation in NUMPY and MPMATH."""

    is_real = True
    plain: Callable[..., sp.Expr]


class group(Stable):
    """Brackets that SymPy does not open, to fix the order of floating-point operations."""

    plain = staticmethod(sp.factor_terms)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.S.One


class share(Stable):
    """a/(a + b), which is 1 whenever b = 0."""

    plain = staticmethod(lambda a, b: a / (a + b))


class chop(Stable):
    """A cosine, read as 0 if only the rounding of pi/2 keeps it from that."""


class rounding(Stable):
    """The rounding error of a sum of these terms, at the working precision."""


class size(Stable):
    """An absolute value, which SymPy does not try to simplify."""


class exprel(Stable):
    """(exp(u) - 1)/u."""

    plain = staticmethod(lambda u: (sp.exp(u) - 1) / u)


class expit(Stable):
    """The logistic function."""

    is_positive = True
    plain = staticmethod(lambda u: 1 / (1 + sp.exp(-u)))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * expit(-self.args[0])


def _root(z: sp.Expr) -> sp.Expr:
    return sp.sqrt(sp.factor_terms(z))


# A rotation by 2S is smooth in z = S^2, so these three have no square root to differentiate.
class cos_root(Stable):
    """cos S."""

    plain = staticmethod(lambda z: sp.cos(_root(z)))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -sinc_root(*self.args) / 2


class sinc_root(Stable):
    """sin(S)/S."""

    plain = staticmethod(lambda z: sp.sinc(_root(z)))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -bend(*self.args) / 2


class bend(Stable):
    """(sin S - S cos S)/S^3."""

    plain = staticmethod(lambda z: (sp.sinc(_root(z)) - sp.cos(_root(z))) / z)


def plain(expr: Any) -> Any:
    """The same expression in SymPy's ordinary functions."""
    expr = expr.replace(lambda e: isinstance(e, Stable), lambda e: e.plain(*e.args))
    return expr.replace(expm1, lambda u: sp.exp(u) - 1)


def in_tangents(expr: sp.Basic) -> sp.Basic:
    """Spell the rotation functions in tan(S/2), which is quicker than a sine and a cosine."""
    root, quotient = sp.symbols("half_root bend", cls=sp.Function)
    expr = expr.replace(bend, lambda z: quotient(z, sinc_root(z) - cos_root(z)))

    def spelt(call: Stable) -> sp.Expr:
        half = root(*call.args)
        tangent = sp.tan(half, evaluate=False)
        weight = group(1 + tangent**2)
        return group(2 / weight - 1 if call.func == cos_root else tangent / (half * weight))

    return expr.replace(lambda e: e.func in (cos_root, sinc_root), spelt)


def stabilised(expr: sp.Expr) -> sp.Expr:
    """Rewrite the commonest sums that cancel or overflow, such as 1 - cos u and 1/(1 + exp u)."""
    expr = expr.replace(sp.sinc, lambda u: sinc_root(u**2))
    # SymPy would print these two as ratios of exponentials, which cancel.
    expr = expr.replace(sp.coth, lambda u: 1 / sp.tanh(u)).replace(
        sp.csch, lambda u: 1 / sp.sinh(u)
    )
    return expr.replace(lambda e: e.is_Add or e.is_Mul, _rewrite)


def _rewrite(node: sp.Expr) -> sp.Expr:
    """One step of `stabilised`, whose arguments have been rewritten already."""
    if node.is_Mul:  # exp(u)/(1 + exp(u))
        for factor in node.args:
            if factor.func == sp.exp and expit(-factor.exp) in node.args:
                return node / (factor * expit(-factor.exp)) * expit(factor.exp)
        return node
    constant, rest = node.as_coeff_Add()
    factor, term = rest.as_coeff_Mul()
    call, power = term.args if term.is_Pow else (term, 1)
    form = _ONE_PLUS.get((constant / factor, call.func, power))
    return constant * form(*call.args) if form else node


# 1 + sign * function(u)**power, by (sign, function, power).
_ONE_PLUS: dict[tuple[Any, Any, int], Callable[[sp.Expr], sp.Expr]] = {
    (-1, sp.exp, 1): lambda u: -expm1(u),
    (+1, sp.exp, 1): lambda u: 1 / expit(-u),
    (-1, expit, 1): lambda u: expit(-u),
    (-1, sp.cos, 1): lambda u: 2 * sp.sin(u / 2) ** 2,
    (+1, sp.cos, 1): lambda u: 2 * sp.cos(u / 2) ** 2,
    (-1, sp.cos, 2): lambda u: sp.sin(u) ** 2,
    (-1, sp.sin, 2): lambda u: sp.cos(u) ** 2,
    (-1, sp.tanh, 1): lambda u: 2 * expit(-2 * u),
    (+1, sp.tanh, 1): lambda u: 2 * expit(2 * u),
    (-1, sp.tanh, 2): lambda u: 4 * expit(2 * u) * expit(-2 * u),
    (-1, sp.erf, 1): lambda u: sp.erfc(group(u)),
    (+1, sp.erf, 1): lambda u: sp.erfc(group(-u)),
}


def _bend(z: Any, difference: Any) -> Any:
    """`bend`, from the `difference` sinc S - cos S, or by its series where that cancels."""
    result, small = np.asarray(difference / z), z < 0.01
    if np.count_nonzero(small):
        z = z[small]
        result[small] = 1 / 3 - z * (1 / 30 - z * (1 / 840 - z * (1 / 45360 - z / 3991680)))
    return result


NUMPY = {
    "share": lambda a, b: np.where(b, a / (a + b), 1.0),
    "chop": lambda u: u * (abs(u) > 2e-15),
    "rounding": lambda *terms: 0.7 * EPS * reduce(add, map(abs, terms)),
    "size": abs,
    "exprel": lambda u: np.where(u > 710, np.inf, np.expm1(u) / u),
    "expit": lambda u: 1 / (1 + np.exp(-u)),
    "half_root": lambda z: 0.5 * np.sqrt(z + 1e-300),  # never 0, which sinc_root divides by
    "bend": _bend,
    "if_real": lambda z: np.where(z.imag == 0, z.real, np.nan),
}
MPMATH = NUMPY | {
    "group": lambda u: u,
    "share": lambda a, b: a / (a + b),
    "rounding": lambda *terms: mp.eps * mp.fsum(terms, absolute=True),
    "exprel": lambda u: mp.expm1(u) / u,
    "expit": mp.sigmoid,
    "half_root": lambda z: mp.sqrt(z) / 2,
    "bend": lambda z, difference: mp.hyp0f1(2.5, -z / 4) / 3,
}
