"""From SymPy expressions to NumPy or mpmath functions, and the calculus that goes with them."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from scipy import special
from sympy.printing.numpy import SciPyPrinter

from .._checks import Array
from . import stable
from .points import Point, shape_of

STEPS = (sp.floor, sp.sign, sp.Heaviside)
# Of all powers, NumPy is quick at squares only.
_POWERS = {-1: "(1/({0}))", 3: "(({0})**2*({0}))", 4: "((({0})**2)**2)"}
# What SciPy has, but SymPy does not print for it.
_SPECIAL = {
    "erfi": special.erfi,
    "erfinv": special.erfinv,
    "elliptic_k": special.ellipk,
    "elliptic_f": special.ellipkinc,
    "elliptic_e": lambda *args: (special.ellipeinc if args[1:] else special.ellipe)(*args),
    "hermite": lambda n, u: special.eval_hermite(np.int64(n), u) / (n % 1 == 0),
}
BLOCK = 12_000  # points at a time: the formula's intermediate arrays then stay in the cache


class Generated:
    """Expressions as a NumPy function of the parameters that their symbols name.

    Unlike the result of ``lambdify``, it can be pickled.
    """

    def __init__(self, exprs: Iterable[Any]) -> None:
        self.exprs = tuple(exprs)
        self.names, self.function = lambdified(self.exprs)

    def __call__(self, at: Point) -> Array:
        """A row for each expression, of the shape of all the parameters in `at`."""
        shape = shape_of(at)
        table = np.empty((len(self.exprs), *shape))
        if table.size > 2 * BLOCK * len(table) and shape[0] > 1:
            step = BLOCK // table[0, 0].size or 1
            long = [n for n, v in at.items() if v.ndim == len(shape) and len(v) > 1]
            for i in range(0, shape[0], step):
                table[:, i : i + step] = self(at | {name: at[name][i : i + step] for name in long})
        else:
            for i, row in enumerate(self.function(*[at[name] for name in self.names])):
                table[i] = row
        return table

    def __reduce__(self) -> tuple[type, tuple]:
        return Generated, (self.exprs,)


@lru_cache(256)
def lambdified(exprs: tuple, in_mpmath: bool = False) -> tuple[list[str], Callable]:
    """The names of the symbols in `exprs`, and a function of their values."""
    whole = stable.in_tangents(sp.Tuple(*exprs))
    symbols = list(sp.ordered(whole.free_symbols))
    steps, results = sp.cse(list(whole), sp.numbered_symbols("_s"))
    # A user's names need not be Python's. Renaming comes last, so that it reorders nothing.
    arguments = {symbol: sp.Symbol(f"_{i}") for i, symbol in enumerate(symbols)}
    with sp.evaluate(False):
        steps = [(name, step.xreplace(arguments)) for name, step in steps]
        results = [result.xreplace(arguments) for result in results]
        if whole.has(sp.I) and not in_mpmath:  # such as z + conj(z), in a Voigt profile
            results = list(map(sp.Function("if_real"), results))
    functions = stable.NUMPY | _SPECIAL
    options = {"fully_qualified_modules": False, "user_functions": {f: f for f in functions}}
    return [symbol.name for symbol in symbols], sp.lambdify(
        list(arguments.values()),
        results,
        modules=[stable.MPMATH, "mpmath"] if in_mpmath else [functions],
        printer=None if in_mpmath else _Printer(options),
        cse=lambda _: (steps, results),
        docstring_limit=0,
    )


class _Printer(SciPyPrinter):
    """The `_print_` methods are SymPy's documented way to extend a printer."""

    def _print_Pow(self, expr: sp.Pow, rational: bool = False) -> str:
        if expr.exp in _POWERS:
            return _POWERS[expr.exp].format(self._print(expr.base))
        return super()._print_Pow(expr, rational)

    def _print_And(self, expr: sp.And | sp.Or) -> str:  # SymPy's own form does not broadcast
        joint = ") & (" if isinstance(expr, sp.And) else ") | ("
        return f"(({joint.join(map(self._print, expr.args))}))"

    _print_Or = _print_And

    def _print_group(self, expr: stable.group) -> str:  # NumPy reuses a result that has no name
        return f"({self._print(*expr.args)})"

    def _print_LambertW(self, expr: sp.LambertW) -> str:  # SciPy's result is always complex
        return f"if_real({super()._print_LambertW(expr)})"

    def _print_not_supported(self, expr: sp.Basic) -> str:
        remedy = "from_function takes any Python code"
        if expr.has(sp.DiracDelta):
            remedy = "from_sequence takes a pulse as a unitary"
        name = type(expr).__name__
        raise ValueError(f"a model can use only functions that SciPy has, got {name}; {remedy}")

    def _print_Integer(self, expr: sp.Integer) -> str:  # a larger one would overflow in NumPy
        return str(expr if abs(expr) < 2**53 else float(expr))


def derivative(expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """The derivative, taking a step function to be flat on both sides of its step."""
    expr = expr.replace(sp.Abs, lambda u: u * sp.sign(u, evaluate=False))
    # A case for one point alone, as SymPy's integrals have, is no constant: its slope is a limit.
    lone = {e: isinstance(e, sp.Ne) for e in expr.atoms(sp.Eq, sp.Ne) if e.has(symbol)}
    expr = expr.xreplace({e: sp.S(holds) for e, holds in lone.items()})
    return with_hidden(expr, expr.atoms(*STEPS), lambda e: e.diff(symbol))


def with_hidden(expr: Any, parts: Any, operation: Callable[[Any], Any]) -> Any:
    """The `operation` on `expr`, while real symbols stand in for some of its `parts`."""
    names = {part: sp.Dummy(real=True) for part in sp.ordered(parts)}
    return operation(expr.xreplace(names)).xreplace({name: part for part, name in names.items()})


def linear_root(expr: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """The zero of `expr` if it is linear in x, and otherwise None."""
    slope = derivative(expr, x) if expr.is_polynomial(x) else sp.S.Zero
    return None if slope == 0 or slope.has(x) else -expr.subs(x, 0) / slope
