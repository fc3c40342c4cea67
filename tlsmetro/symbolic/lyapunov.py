"""The SLD's equation in any dimension, solved without eigenvectors.

Between the eigenvalues a and b of rho, L is rho' times 2/(a + b). On the roots of rho's
characteristic polynomial, that weight equals a polynomial sum(w_ij a^i b^j). Hence
L = sum(w_ij rho^i rho' rho^j), and no root is ever needed.
"""

import sympy as sp

from .algebra import vanishes


def solve_lyapunov(rho: sp.Matrix, slope: sp.Matrix) -> sp.Matrix:
    """The L with (L rho + rho L)/2 = `slope` that is zero where `rho` has no support."""
    L = sp.zeros(rho.rows)
    for levels in rho.connected_components():  # levels with no coherence between them stay apart
        block, change = rho[levels, levels], slope[levels, levels]
        divisor, weight = _weight(block.charpoly(simplify=tidy).all_coeffs())
        total = 0 * block
        for row in weight:  # Horner's rule, in a from the left and in b from the right
            right = 0 * block
            for w in row:
                right = (right * block + w * change).applyfunc(tidy)
            total = (block * total + right).applyfunc(tidy)
        for (i, j), entry in total.todok().items():
            L[levels[i], levels[j]] = sp.factor(entry / divisor)
    return L


def tidy(expr: sp.Expr) -> sp.Expr:
    """`expr` multiplied out, with no square of a sine left."""
    expr = sp.expand(expr, power_exp=False).replace(
        lambda e: e.is_Pow and isinstance(e.base, sp.sin) and e.exp.is_Integer and e.exp > 1,
        lambda e: (1 - sp.cos(*e.base.args) ** 2) ** (e.exp // 2) * e.base ** (e.exp % 2),
    )
    return sp.expand(expr, power_exp=False)


def _weight(coefficients: list[sp.Expr]) -> tuple[sp.Expr, list[list[sp.Expr]]]:
    """A common divisor and the w_ij, highest powers first, from the characteristic polynomial."""
    a, b, singular = sp.Dummy("a"), sp.Dummy("b"), vanishes(coefficients[-1])
    while vanishes(coefficients[-1]):
        coefficients.pop()
    support = sp.Poly(coefficients, a).sqf_part().as_expr()  # zero at each nonzero eigenvalue
    whole = a * support if singular else support
    kernel = support / support.subs(a, 0) if singular else 0  # 1 at a = 0, and 0 at the others

    # whole(b) - whole(-a) has the factor a + b, and whole(b) = 0.
    mirrored = whole.subs(a, -a)
    quotient = sp.quo(whole.subs(a, b) - mirrored, a + b, b)
    inverse = sp.invert(mirrored, support, a) if support.has(a) else 0
    weight = sp.rem(-2 * quotient * inverse * (1 - kernel), whole, a)
    weight += kernel * weight.xreplace({a: b, b: 0})  # the row of a = 0 mirrors the column of b = 0
    divisor, polynomial = sp.Poly(weight, a, b).clear_denoms()
    return divisor, [sp.Poly(row, b).all_coeffs() for row in sp.Poly(polynomial, a).all_coeffs()]
