"""From a state to its symmetric logarithmic derivative and its Fisher information."""

from typing import Any

import sympy as sp

from . import notation as s
from .algebra import conjugate, vanishes
from .inputs import exact, expression, matrix, variable


def density_matrix(state: Any) -> sp.Matrix:
    """rho = psi psi^+ for a ket. A 2 x 2 matrix is returned as it is.

    >>> import tlsmetro as tm
    >>> tm.symbolic.density_matrix([0, 1])
    Matrix([
    [0, 0],
    [0, 1]])
    """
    state = matrix("state", state, (2, 1), (2, 2))
    return state if state.is_square else state * state.T.applyfunc(conjugate)


def _slope(rho: sp.Matrix, x: Any) -> sp.Matrix:
    variable("x", x, rho)
    return rho.applyfunc(lambda entry: entry.diff(x))


def sld(state: Any, x: sp.Symbol) -> sp.Matrix:
    """The symmetric logarithmic derivative L, which solves rho' = (L rho + rho L)/2.

    For two levels, rho^2 = rho - det(rho). Differentiating that identity solves the equation:
    L = 2 rho' + (1 - rho) det(rho)'/det(rho). A pure state leaves one entry of L free, and
    the usual choice L = 2 rho' is made. `state` is a normalised ket or density matrix in `x`.

    >>> import sympy
    >>> from tlsmetro.symbolic import p, sld
    >>> sld(sympy.diag(p, 1 - p), p).applyfunc(sympy.factor).diagonal()
    Matrix([[1/p, 1/(p - 1)]])
    """
    state = matrix("state", state, (2, 1), (2, 2))
    rho = density_matrix(state)
    slope = _slope(rho, x)
    if not state.is_square or vanishes(exact(rho).det(method="laplace")):
        return 2 * slope
    det = rho[0, 0] * rho[1, 1] - rho[0, 1] * rho[1, 0]
    return 2 * slope + det.diff(x) / det * rho.adjugate()


def qfi(state: Any, x: sp.Symbol) -> sp.Expr:
    """The quantum Fisher information Tr(rho L^2) = Tr(rho' L) that `state` holds about `x`.

    >>> import sympy
    >>> from tlsmetro.symbolic import qfi, t, x
    >>> qfi(sympy.Matrix([1, sympy.exp(sympy.I * x * t)]) / sympy.sqrt(2), x)
    t**2
    """
    return (_slope(density_matrix(state), x) * sld(state, x)).trace()


def cfi(probability: Any, x: sp.Symbol) -> sp.Expr:
    """The classical Fisher information p'^2 / (p (1 - p)) of one shot, about `x`.

    >>> from tlsmetro.symbolic import cfi, p
    >>> cfi(p, p)
    1/(p*(1 - p))
    """
    p = expression("probability", probability)
    slope = p.diff(variable("x", x, p))
    return slope if slope == 0 else slope**2 / (p * (1 - p))


def gap(state: Any, x: sp.Symbol, click: Any = s.ground) -> sp.Expr:
    """QFI - CFI: the information about `x` in `state` that a measurement leaves behind.

    `click` is the ket, or the operator, of the outcome that counts as a click.

    >>> import sympy
    >>> from tlsmetro.symbolic import gap, x
    >>> gap([sympy.cos(x), sympy.sin(x)], x).simplify()
    0
    """
    effect = density_matrix(matrix("click", click, (2, 1), (2, 2)))
    return qfi(state, x) - cfi((effect * density_matrix(state)).trace(), x)
