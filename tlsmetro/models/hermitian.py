"""Complex SymPy matrices in real parts.

A subexpression with no imaginary unit in it, such as sqrt(1 - x), is taken to be real: SymPy
cannot know that, and a model is used only where it is.
"""

from collections.abc import Callable
from typing import Any

import sympy as sp

from ..symbolic.algebra import conjugate, vanishes


def _with_real_leaves(operation: Callable[[sp.Expr], Any], expr: sp.Expr) -> Any:
    leaves: dict[sp.Expr, sp.Dummy] = {}

    def hide(node: sp.Expr) -> sp.Expr:
        if node.has(sp.I, sp.conjugate, sp.re, sp.im):
            return node.func(*map(hide, node.args)) if node.args else node
        return node if node.is_Atom else leaves.setdefault(node, sp.Dummy(real=True))

    if expr.has(sp.Piecewise) and (folded := sp.piecewise_fold(expr)).is_Piecewise:
        return sp.Piecewise(*[(_with_real_leaves(operation, e), where) for e, where in folded.args])
    return operation(hide(expr)).xreplace({dummy: leaf for leaf, dummy in leaves.items()})


def real_and_imaginary(expr: sp.Expr) -> list[sp.Expr]:
    if not expr.has(sp.I, sp.conjugate, sp.re, sp.im):
        return [expr, sp.S.Zero]
    return [_with_real_leaves(lambda e, i=i: e.as_real_imag()[i], expr) for i in (0, 1)]  # type: ignore[misc]


def adjoint(matrix: sp.Matrix) -> sp.Matrix:
    return matrix.T.applyfunc(lambda entry: _with_real_leaves(conjugate, entry))


def parts(matrix: sp.Matrix) -> list[sp.Expr]:
    """A Hermitian matrix's diagonal, then the real and imaginary parts of its upper corner."""
    diagonal = [real_and_imaginary(matrix[i, i])[0] for i in (0, 1)]
    return diagonal + real_and_imaginary(matrix[0, 1])


def from_parts(parts: list[Any], i: Any) -> list[list[Any]]:
    upper, lower, real, imaginary = parts
    return [[upper, real + i * imaginary], [real - i * imaginary, lower]]


def determinant(matrix: sp.Matrix) -> sp.Expr:
    """The determinant, without the sin^2 + cos^2 that would hide how nearly pure a state is."""
    upper, lower, real, imaginary = parts(matrix)
    det = upper * lower - real**2 - imaginary**2
    if vanishes(det):
        return sp.S.Zero
    squares = {s**2: 1 - sp.cos(*s.args) ** 2 for s in det.atoms(sp.sin)}
    held = {call: sp.Dummy() for call in (det + sp.Add(*squares.values())).atoms(sp.Function)}
    tidy = det.xreplace(held).expand()
    tidy = tidy.subs({k.xreplace(held): v.xreplace(held) for k, v in squares.items()}).expand()
    return min(det, tidy.xreplace({v: k for k, v in held.items()}), key=sp.count_ops)
