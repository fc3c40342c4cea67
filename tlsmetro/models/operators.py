"""The operators of an equation of motion, from SymPy to arrays that carry their derivatives."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import sympy as sp

from .generated import derivative
from .hermitian import real_and_imaginary
from .numeric import Compiled, Conditions
from .points import Point
from .propagators import Numbers
from .stable import stabilised

CLOCK = sp.Symbol("the time", real=True)  # runs from 0 through all the steps
CLEARLY = 1e-9  # a relative difference that is too large to be rounding
HUGE = 1e100  # a larger factor may be the other half of an exponential that underflows


class Functions:
    """Real expressions as one function of named parameters, which may carry derivatives."""

    def __init__(self, exprs: Iterable[sp.Expr], conditions: Conditions | None = None) -> None:
        self.exprs, self.conditions = sp.Tuple(*exprs), dict(conditions or {})
        self.symbols = list(sp.ordered(sp.Tuple(self.exprs, *self.conditions).free_symbols))
        self.compiled: dict[tuple[sp.Symbol, ...], Compiled] = {}

    def __call__(self, at: Point) -> Numbers:
        """The values, a row for each expression. Parameters that are not used add no length."""
        moving = tuple(s for s in self.symbols if np.iscomplexobj(at[s.name]))
        if moving not in self.compiled:
            exprs = [stabilised(e) for e in self.exprs]
            exprs += [derivative(e, s) for s in moving for e in exprs]
            self.compiled[moving] = Compiled(exprs, [*self.symbols, CLOCK][0], self.conditions)
        table = self.compiled[moving]({s.name: at[s.name].real for s in self.symbols})
        values, *slopes = table.reshape(1 + len(moving), len(self.exprs), *table.shape[1:])
        values = values.astype(complex) if moving else values
        for symbol, slope in zip(moving, slopes, strict=True):
            values.imag += slope * at[symbol.name].imag
        return values


class Table:
    """Matrices, each as a sum of a few real functions with constant matrices for coefficients.

    Only the functions go through SymPy, so a thousand different pulses cost little more than one.
    What is wanted of a matrix is ``(rows @ entries).real``. `adopt` is that of the `Draft`.
    """

    def __init__(
        self, matrices: Sequence, rows: Any, adopt: Callable, conditions: Conditions | None = None
    ) -> None:
        pieces = cache(lambda function: real_and_imaginary(adopt(function)))
        zeros = np.zeros((rows.shape[-1], len(matrices)), complex)
        coefficients = defaultdict(zeros.copy, {sp.S.One: zeros.copy()})  # of each real function
        for i, matrix in enumerate(matrices):
            for j, entry in enumerate(matrix):
                for number, function in _terms(entry):
                    real, imaginary = pieces(function)
                    coefficients[real][j, i] += number
                    coefficients[imaginary][j, i] += 1j * number
        coefficients.pop(sp.S.Zero, None)
        self.table = np.stack([rows @ each for each in coefficients.values()], axis=-1).real
        self.functions = Functions(coefficients, conditions)

    def __call__(self, at: Point, rows: slice = np.s_[:]) -> Numbers:
        """The `rows`, with two more axes: one for the matrices or times, and one for settings."""
        table, values = self.table[rows], self.functions(at)
        settings = values.shape[-1] if values.ndim > 1 else 1
        return np.tensordot(table, values, 1).reshape(*table.shape[:-2], -1, settings)


def dissipator(jumps: Iterable[sp.Matrix]) -> sp.Matrix:
    """The matrix by which the jumps move (rho_ee, rho_eg, rho_ge, rho_gg). Symbols are real."""
    total, one, kron = sp.zeros(4), sp.eye(2), sp.kronecker_product
    for jump in jumps:
        mirrored = jump.xreplace({sp.I: -sp.I})  # its conjugate, given that roots are real
        rates = mirrored.T * jump
        total += kron(jump, mirrored) - (kron(rates, one) + kron(one, rates.T)) / 2
    return total


@lru_cache(2**12)
def _terms(entry: sp.Expr) -> list[tuple[complex, sp.Expr]]:
    """A sum as numbers times functions. A number beyond the range of floats stays put."""
    terms = []
    for term in sp.Add.make_args(entry):
        numbers, others = sp.sift(sp.Mul.make_args(term), lambda f: f.is_number, binary=True)
        number = math.prod(map(_value, numbers))
        ordinary = 1 / HUGE < abs(number) < HUGE
        terms.append((number, sp.Mul(*others)) if ordinary else (1, term))
    return terms


@lru_cache(2**12)
def _value(number: sp.Expr) -> complex:
    return float(number) if number.is_Number else complex(number)  # the first is far quicker
