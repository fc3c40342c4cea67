"""A 2 x 2 Hermitian matrix in SymPy, as the four real parts of quantities.py."""

import sympy as sp
from sympy.simplify.fu import TR5

from ..symbolic.algebra import vanishes
from .generated import with_hidden

_COMPLEX = (sp.I, sp.conjugate, sp.re, sp.im)


def real_and_imaginary(expr: sp.Expr) -> list[sp.Expr]:
    """The two parts, taking any subexpression with no imaginary unit in it to be real.

    SymPy cannot know that sqrt(1 - x) is real, but a model is used only where it is.
    """
    if not expr.has(*_COMPLEX):
        return [expr, sp.S.Zero]
    if expr.has(sp.Piecewise) and (folded := sp.piecewise_fold(expr)).is_Piecewise:
        cases = [(real_and_imaginary(piece), where) for piece, where in folded.args]
        return [sp.Piecewise(*[(pair[i], where) for pair, where in cases]) for i in (0, 1)]
    real = [part for part in expr.atoms(sp.Add, sp.Pow, sp.Function) if not part.has(*_COMPLEX)]
    return list(with_hidden(expr, real, lambda e: sp.Tuple(*e.as_real_imag())))


def parts(matrix: sp.Matrix) -> list[sp.Expr]:
    diagonal = [real_and_imaginary(matrix[i, i])[0] for i in (0, 1)]
    return diagonal + real_and_imaginary(matrix[0, 1])


def determinant(matrix: sp.Matrix) -> sp.Expr:
    """The determinant, without the sin^2 + cos^2 that would hide how nearly pure a state is."""
    upper, lower, real, imaginary = parts(matrix)
    det = upper * lower - real**2 - imaginary**2
    if vanishes(det):
        return sp.S.Zero
    # Hidden under a name, a function or an angle is not expanded. TR5 writes sin^2 as 1 - cos^2.
    whole = [f.args[0] if isinstance(f, sp.sin | sp.cos) else f for f in det.atoms(sp.Function)]
    tidy = with_hidden(det, whole, lambda e: TR5(e.expand()).expand())
    return min(det, tidy, key=sp.count_ops)
