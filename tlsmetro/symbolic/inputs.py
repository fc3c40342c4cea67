"""Accept SymPy objects and numbers. Text is refused, because SymPy would run it as code."""

import math
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
import sympy as sp

ROUNDING = 5e-16  # The relative error that a few operations leave in a float.
# So short that a float of random digits passes for one less than once in a thousand times.
SHORT_DIGITS, SHORT_DENOMINATOR = 10, 1000
CONSTANTS = sp.S("1, pi, 1/pi, pi**2, pi**-2, sqrt(2), sqrt(3), sqrt(pi), 1/sqrt(pi), sqrt(2*pi)")
CONSTANTS += sp.S("1/sqrt(2*pi), log(2), 1/log(2), E, 1/E")
UNITS = {unit: Fraction(str(sp.N(unit, 40))) for unit in CONSTANTS}
LONG_FLOAT = 26  # characters: more than one of Python's floats can need
MAX_ENTRIES = 20_000  # of a matrix. SymPy takes about a second to read so many.


def expression(name: str, value: Any) -> sp.Expr:
    try:
        result = sp.sympify(value, strict=True)
    except sp.SympifyError:
        result = None
    if not isinstance(result, sp.Expr) or result.is_Matrix:
        kind = "the string" if isinstance(value, str) else type(value).__name__
        raise TypeError(f"{name} must be a SymPy expression or a number, got {kind} {value!r:.60}")
    return result


def is_matrix(value: Any) -> bool:
    kinds = list | tuple | sp.MatrixBase | sp.MatrixExpr
    return isinstance(value, kinds) or isinstance(value, np.ndarray) and value.ndim > 0


def matrix(name: str, value: Any, *shapes: tuple[int, int]) -> sp.ImmutableMatrix:
    """A matrix, of one of `shapes` if any is given. A flat list is a column."""
    if hasattr(value, "full") and hasattr(value, "dims"):  # QuTiP's Qobj
        value = value.full()
    if isinstance(value, sp.Piecewise):  # one matrix in each case, as for a switched Hamiltonian
        cases = [(matrix(name, piece, *shapes), when) for piece, when in value.args]
        value = sp.Matrix(
            *cases[0][0].shape, lambda *ij: sp.Piecewise(*((m[ij], c) for m, c in cases))
        )
    if not is_matrix(value):
        raise TypeError(f"{name} must be a SymPy matrix, got {value!r:.60}")
    if (entries := math.prod(getattr(value, "shape", ()))) > MAX_ENTRIES:
        raise ValueError(f"{name} must have at most {MAX_ENTRIES} entries, got {entries}")
    if isinstance(value, sp.MatrixExpr):
        value = value.as_explicit()
    rows = value.tolist() if hasattr(value, "tolist") else value
    rows = [row if is_matrix(row) else [row] for row in rows]
    if len({len(row) for row in rows}) != 1:
        raise ValueError(f"{name} must have rows of one length, got {value!r:.60}")
    result = sp.ImmutableMatrix([[expression(f"each entry of {name}", e) for e in r] for r in rows])
    if shapes and result.shape not in shapes:
        allowed = " or ".join(map(str, shapes))
        raise ValueError(f"{name} must have shape {allowed}, got {result.shape}")
    return result


def larger_than(nodes: int, *items: sp.Basic) -> bool:
    """Whether the trees of `items` have more than `nodes` nodes, without walking all of them."""
    return any(True for _ in islice(sp.preorder_traversal(items), nodes, None))


def distinct(*items: sp.Basic) -> list[sp.Symbol]:
    """The free symbols of `items` in order of name. Two may not share one."""
    symbols = sorted(set().union(*(item.free_symbols for item in items)), key=sp.default_sort_key)
    seen: dict[str, sp.Symbol] = {}
    for one in symbols:
        if (other := seen.setdefault(str(one), one)) != one and not one.is_Dummy:
            both = " and ".join(sorted(map(sp.srepr, (one, other))))
            raise ValueError(f"two different symbols are named {one}: {both}; use one of them")
    return symbols


def variable(name: str, value: Any, *items: sp.Basic) -> sp.Symbol:
    """A symbol that has no namesake in `items`."""
    if not isinstance(value, sp.Symbol):
        raise TypeError(f"{name} must be a SymPy Symbol, got {value!r:.60}")
    distinct(value, *items)
    return value


def familiar(number: sp.Float) -> sp.Expr | None:
    """A short decimal or fraction, times a constant such as π, that rounds to `number`."""
    value = Fraction(*map(int, sp.Rational(number).as_numer_denom()))
    for unit, size in UNITS.items():
        multiple = value / size
        decimal = Fraction(f"{float(multiple):.{SHORT_DIGITS}g}")
        fraction = multiple.limit_denominator(SHORT_DENOMINATOR)
        for short in (fraction, decimal) if abs(multiple) < SHORT_DENOMINATOR**2 else [decimal]:
            if abs(short - multiple) <= ROUNDING * abs(multiple):
                return sp.Rational(short) * unit
    return None


def _meaning(number: sp.Float, keep_rounded: bool) -> sp.Expr:
    if number and not sp.Float("1e-4000") < abs(number) < sp.Float("1e4000"):
        raise ValueError(f"floats must lie between 1e-4000 and 1e4000 in size, got {number}")
    shown = sp.Rational(str(number))
    if not 1e-300 < abs(number) < 1e300:
        return shown
    typed = sp.Rational(repr(float(number)))
    if len(str(number)) > LONG_FLOAT and number != sp.Float(number, precision=53):
        return shown  # It was given more digits on purpose.
    if (meant := familiar(number)) is not None:
        return meant
    return number if keep_rounded and typed != sp.Rational(f"{float(number):.12e}") else typed


def exact(e: Any, keep_rounded: bool = False) -> Any:
    """`e` with the numbers that its floats stand for.

    0.1 + 0.2 is 3/10, 1.05e-34 is that decimal, and 2 * np.pi is 2π. A float that fills all its
    digits and is nothing familiar becomes its own decimal, or stays a float if `keep_rounded`.
    """
    return e.xreplace({number: _meaning(number, keep_rounded) for number in e.atoms(sp.Float)})
