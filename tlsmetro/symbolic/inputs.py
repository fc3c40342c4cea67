"""Accept SymPy objects and numbers. Text is refused, because SymPy would run it as code."""

from itertools import islice
from typing import Any

import numpy as np
import sympy as sp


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
    if not is_matrix(value):
        raise TypeError(f"{name} must be a SymPy matrix, got {value!r:.60}")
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


def _meaning(number: sp.Float) -> sp.Rational:
    """The simple fraction that rounds to a float, or else the float's own decimal."""
    if number and not sp.Float("1e-4000") < abs(number) < sp.Float("1e4000"):
        raise ValueError(f"floats must lie between 1e-4000 and 1e4000 in size, got {number}")
    if number._prec != 53 or not 1e-300 < abs(number) < 1e300:
        return sp.Rational(str(number))
    fraction = sp.Rational(number).limit_denominator(1000)
    return (
        fraction if fraction.p / fraction.q == float(number) else sp.Rational(repr(float(number)))
    )


def is_rounded(number: sp.Float) -> bool:
    """Whether a float uses all its digits, as the result of rounding does."""
    value = _meaning(number)
    return number._prec == 53 and value.q > 1000 and value != sp.Rational(str(number.evalf(13)))


def exact(e: Any) -> Any:
    """`e` with rational numbers in place of its floats."""
    return e.xreplace({number: _meaning(number) for number in e.atoms(sp.Float)})
