"""From a state to its symmetric logarithmic derivative and its Fisher information."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp

from . import notation as s
from .algebra import conjugate, vanishes
from .inputs import exact, expression, is_matrix, matrix, variable
from .lyapunov import solve_lyapunov, tidy

CLEARLY = 1e-9  # a total probability that is this far from 1 is not just rounded


def density_matrix(state: sp.Matrix | Sequence) -> sp.Matrix:
    """rho = psi psi^+ for a ket. A square matrix is returned as it is.

    Parameters
    ----------
    state : matrix or list
        A ket or a density matrix, of any dimension.

    Returns
    -------
    sympy.Matrix

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.symbolic.density_matrix([0, 1])
    Matrix([
    [0, 0],
    [0, 1]])
    """
    ket = _ket_or_matrix(state)
    return ket if ket.is_square else ket * _dagger(ket)


def sld(state: sp.Matrix | Sequence, x: sp.Symbol) -> sp.Matrix:
    """The symmetric logarithmic derivative L, which solves rho' = (L rho + rho L)/2.

    For two levels, rho^2 = rho - det(rho). Differentiating that identity solves the equation:
    L = 2 rho' + (1 - rho) det(rho)'/det(rho). Where rho has no support the equation leaves L
    free, and it is set to zero there. For a pure state that is the usual choice, L = 2 rho'.

    Parameters
    ----------
    state : matrix or list
        A normalised ket or density matrix, of any dimension.
    x : sympy.Symbol
        The unknown. It is real, and so is any plain symbol inside a function or a root.

    Returns
    -------
    sympy.Matrix

    Examples
    --------
    >>> import sympy
    >>> from tlsmetro.symbolic import p, sld
    >>> sld(sympy.diag(p, 1 - p), p).applyfunc(sympy.factor).diagonal()
    Matrix([[1/p, 1/(p - 1)]])
    """
    real, (x,), restore = _real_state(state, [x])
    return restore(_sld(real, x))


def qfi(state: sp.Matrix | Sequence, x: sp.Symbol | Sequence[sp.Symbol]) -> sp.Expr | sp.Matrix:
    """The quantum Fisher information Tr(rho L^2) = Tr(rho' L), which no measurement beats.

    For a ket it is 4 (<psi'|psi'> - |<psi|psi'>|^2).

    Parameters
    ----------
    state : matrix or list
        A normalised ket or density matrix, of any dimension.
    x : sympy.Symbol, or a list of them
        The unknown. It is real, and so is any plain symbol inside a function or a root.

    Returns
    -------
    sympy.Expr or sympy.Matrix
        For a list of unknowns, the matrix Re Tr(rho L_a L_b).

    Examples
    --------
    >>> import sympy
    >>> from tlsmetro.symbolic import qfi, t, theta, x
    >>> qfi(sympy.Matrix([1, 0, 0, sympy.exp(2 * sympy.I * x * t)]) / sympy.sqrt(2), x)
    4*t**2
    >>> ket = [sympy.cos(theta / 2), sympy.exp(sympy.I * x) * sympy.sin(theta / 2)]
    >>> qfi(ket, [theta, x]).subs(theta, sympy.pi / 3).tolist()
    [[1, 0], [0, 3/4]]
    """
    real, unknowns, restore = _real_state(state, x)
    slopes = [_slope(real, a) for a in unknowns]
    if not real.is_square:  # a ket of many qubits is never made into a matrix
        D = sp.Matrix.hstack(*slopes)
        half = _dagger(D) * D - (_dagger(D) * real) * (_dagger(real) * D)
        result = 2 * (half + half.T)
    else:
        slds = [_sld(real, b) for b in unknowns]
        result = sp.Matrix([[(slope * L).trace() for L in slds] for slope in slopes])
    if real.cols > 2:  # the terms of the trace cancel to something short
        result = result.applyfunc(lambda entry: sp.factor(tidy(sp.cancel(entry))))
    return restore(result) if is_matrix(x) else restore(result)[0]


def cfi(
    probability: sp.Expr | Sequence[sp.Expr], x: sp.Symbol | Sequence[sp.Symbol]
) -> sp.Expr | sp.Matrix:
    """The classical Fisher information of one shot: the sum of p'^2/p over its outcomes.

    For a click of probability p that is p'^2/(p (1 - p)).

    Parameters
    ----------
    probability : sympy.Expr, or a list of them
        The probability of a click, or those of all the outcomes.
    x : sympy.Symbol, or a list of them
        The unknown.

    Returns
    -------
    sympy.Expr or sympy.Matrix
        For a list of unknowns, the matrix of the sums of (dp/da)(dp/db)/p.

    Examples
    --------
    >>> from tlsmetro.symbolic import cfi, p
    >>> cfi(p, p)
    1/(p*(1 - p))
    >>> cfi([p**2, 2 * p * (1 - p), (1 - p) ** 2], p).factor()
    -2/(p*(p - 1))
    """
    several = is_matrix(probability)
    given = probability if several else [expression("probability", probability)]
    real, unknowns, restore = _in_real_symbols(matrix("probability", given), x)
    if several:
        _require_normalised("probability", sum(real), unknowns)
    result = sp.zeros(len(unknowns))
    for p in real:
        gradient = sp.Matrix([p.diff(a) for a in unknowns])
        if any(gradient):
            result += gradient * gradient.T / (p if several else p * (1 - p))
    return restore(result) if is_matrix(x) else restore(result)[0]


def gap(
    state: sp.Matrix | Sequence, x: sp.Symbol, click: sp.Matrix | Sequence = s.ground
) -> sp.Expr:
    """QFI - CFI: the information about `x` in `state` that a measurement leaves behind.

    Parameters
    ----------
    state : matrix or list
        A normalised ket or density matrix.
    x : sympy.Symbol
        The unknown.
    click : matrix or list
        The ket, or the operator, of the outcome that counts as a click.

    Returns
    -------
    sympy.Expr

    Examples
    --------
    >>> import sympy
    >>> from tlsmetro.symbolic import gap, x
    >>> gap([sympy.cos(x), sympy.sin(x)], x).simplify()
    0
    """
    rho = density_matrix(state)
    effect = density_matrix(matrix("click", click, (rho.rows, 1), rho.shape))
    return qfi(state, x) - cfi((effect * rho).trace(), x)


def _ket_or_matrix(state: Any) -> sp.Matrix:
    result = matrix("state", state)
    if result.rows < 2 or result.cols not in (1, result.rows):
        raise ValueError(f"state must have the shape (n, 1) or (n, n), got {result.shape}")
    return result


def _real_state(state: Any, x: Any) -> tuple[sp.Matrix, list, Callable]:
    real, unknowns, restore = _in_real_symbols(_ket_or_matrix(state), x)
    total = real if real.is_square else _dagger(real) * real
    _require_normalised("state", total.trace(), unknowns)
    return real, unknowns, restore


def _in_real_symbols(item: sp.Matrix, x: Any) -> tuple[sp.Matrix, list, Callable]:
    """`item` and the unknowns `x` in real symbols, and a function that restores the user's own.

    A plain symbol is complex to SymPy. That suits an amplitude, but not an angle, time or rate.
    """
    unknowns = [variable("x", a, item) for a in (x if is_matrix(x) else [x])]
    roots = [f for f in item.atoms(sp.Pow) if not f.exp.is_integer]
    calls = [f for f in item.atoms(sp.Function) if f.func not in (sp.conjugate, sp.Abs)]
    inside = sp.Tuple(*unknowns, *roots, *calls).free_symbols
    plain = [u for u in inside if u.is_real is None and (u in unknowns or not u.is_complex)]
    real = {u: sp.Dummy(u.name, real=True) for u in plain}

    def without_conjugate(z: sp.Expr) -> sp.Expr:  # in a state, sqrt(1 - p) is real
        return z if not z.has(sp.I) and z.is_Pow and z.base.is_real else sp.conjugate(z)

    def restore(result: sp.Matrix) -> sp.Matrix:
        result = result.replace(sp.conjugate, without_conjugate)
        return result.xreplace({new: old for old, new in real.items()})

    return item.xreplace(real), [real.get(a, a) for a in unknowns], restore


def _require_normalised(name: str, total: sp.Expr, unknowns: list[sp.Symbol]) -> None:
    """Refuse a total probability that is not 1 at an ordinary point. Free amplitudes pass."""
    point = {u: sp.Float(2 + i) / (7 + 9 * i) for i, u in enumerate(sp.ordered(total.free_symbols))}
    moved = point | {x: 1.1 * point.get(x, 0) for x in unknowns}
    expected = 1 if total.free_symbols <= set(unknowns) else total.subs(moved)
    if (fault := abs(sp.N(total.subs(point) - expected))).is_Number and fault > CLEARLY:
        raise ValueError(f"{name} must be normalised, but its total is {str(total):.80}")


def _dagger(a: sp.Matrix) -> sp.Matrix:
    return a.T.applyfunc(conjugate)


def _slope(rho: sp.Matrix, x: sp.Symbol) -> sp.Matrix:
    return rho.applyfunc(lambda entry: entry.diff(x))


def _sld(state: sp.Matrix, x: sp.Symbol) -> sp.Matrix:
    rho = density_matrix(state)
    if state.is_square and rho.rows > 2:
        return solve_lyapunov(exact(rho), _slope(exact(rho), x))
    if not state.is_square or vanishes(exact(rho).det(method="laplace")):
        return 2 * _slope(rho, x)
    det = rho[0, 0] * rho[1, 1] - rho[0, 1] * rho[1, 0]
    return 2 * _slope(rho, x) + det.diff(x) / det * rho.adjugate()
