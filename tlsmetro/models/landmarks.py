"""Where an expression may hide a narrow feature, read from its structure."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
import sympy as sp
from sympy.codegen.cfunctions import expm1
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from .._checks import Array
from .numeric import derivative, generate
from .stable import expit, group

MAX_SAMPLES = 2**21
_DECADES = np.geomspace(1e-40, 1e40, 801)
_WIDTHS = np.geomspace(1e-30, 1e30, 121)
_FLANKS = np.array([-32, -8, -2, -1, 0, 1, 2, 8, 32])  # in widths


def _arguments(expr: sp.Expr) -> Iterator[sp.Expr]:
    """What the denominators, roots, switches and aperiodic functions of `expr` act on."""
    for node in expr.atoms(sp.Pow, sp.Function, sp.Min, sp.Max, sp.Rel):
        if node.is_Pow:
            if not (node.exp.is_Integer and 0 < node.exp <= 8):
                yield from node.args
        elif isinstance(node, (sp.Min, sp.Max, sp.Rel)):
            yield from (a - b for a, b in combinations(node.args, 2))
        elif isinstance(node, sp.floor):
            yield sp.sin(sp.pi * node.args[0])
        elif not isinstance(node, (sp.sin, sp.cos, sp.Piecewise, group)):
            yield from (arg for arg in node.args if isinstance(arg, sp.Expr))


def _exponents(expr: sp.Expr) -> set[sp.Expr]:
    """What `expr` depends on exponentially: a feature made by one has no tails to give it away."""
    calls = expr.atoms(sp.exp, expm1, expit, HyperbolicFunction, sp.erf, sp.erfc)
    powers = [f for f in expr.atoms(sp.Pow) if not (f.exp.is_number and abs(f.exp) <= 8)]
    return {f.args[0] for f in calls} | {f.exp * sp.log(f.base**2) / 2 for f in powers}


class Landmarks:
    """The zeros and extrema, in the unknown, of the arguments of an expression's functions."""

    def __init__(self, symbols: Sequence[sp.Symbol], expr: sp.Expr) -> None:
        x, roots, others = symbols[0], set(), set()
        expr = expr.replace(group, lambda u: u)
        for argument in _arguments(expr):
            for u in (argument, derivative(argument, x)):
                for factor in sp.Mul.make_args(sp.factor_terms(u)):
                    factor = factor.base if factor.is_Pow else factor
                    if not factor.has(x) or factor.is_positive:
                        continue
                    slope = derivative(factor, x)
                    if factor.is_polynomial(x) and slope != 0 and not slope.has(x):
                        roots.add(-factor.subs(x, 0) / slope)
                    elif not factor.is_nonnegative:
                        others.add(factor)
        self.closed = generate(symbols[1:], list(sp.ordered(roots)))
        self.others = [generate(symbols, [u]) for u in sp.ordered(others)]
        exponents = [u for u in sp.ordered(_exponents(expr)) if u.has(x) and not u.has(sp.I)]
        self.exponents = [generate(symbols, [u]) for u in exponents]
        self.stepped = expr.has(sp.Piecewise, sp.Heaviside, sp.sign, sp.floor)

    @np.errstate(all="ignore")
    def __call__(self, low: float, high: float, controls: Sequence[Any]) -> Array:
        places = [(root, controls) for root in self.closed(*controls)]  # each with its settings
        found = np.concatenate([[], *(np.ravel(x) for x, _ in places)])
        if self.others:
            settings = [np.ravel(control) for control in np.broadcast_arrays(*controls)]
            centres = np.unique(np.append(found[np.isfinite(found)][:8], 0))
            near = np.add.outer(centres, [*-_DECADES, 0, *_DECADES]).ravel()
            places += [_zeros(f, low, high, near, settings) for f in self.others]
            found = np.concatenate([np.ravel(x) for x, _ in places])
        for exponent, (x, setting) in product(self.exponents, places):
            found = np.append(found, _flanks(exponent, x, setting, high - low))
        return np.unique(found[(found > low) & (found < high)])

    @np.errstate(all="ignore")
    def flanks(self, span: float, controls: Sequence[Any]) -> list[Array]:
        """The flanks of the features whose centres have a closed form, a row for each setting."""
        pairs = product(self.exponents, self.closed(*controls))
        return [_flanks(exponent, x, controls, span) for exponent, x in pairs]


def _flanks(exponent: Callable, x: Any, controls: Sequence[Any], span: float) -> Array:
    """Points about each x, on the scale at which `exponent` changes by 1; NaN unless narrow."""
    x, *controls = (np.reshape(v, (-1, 1)) for v in np.broadcast_arrays(x * 1.0, *controls))
    (centre,), (beside,) = exponent(x, *controls), exponent(x + _WIDTHS, *controls)
    changed = (abs(beside - centre) > 1) & (abs(centre) < 700) & (span / 200 > _WIDTHS)
    width = np.where(changed.any(1), _WIDTHS[changed.argmax(1)], np.nan)[:, None]
    return (np.round(x / width) + _FLANKS) * width  # on a lattice, which overlapping lines share


def _zeros(f: Callable, low: float, high: float, near: Array, settings: list[Array]) -> Any:
    """Bisect every change of sign, on a grid refined until it shows no more of them.

    The result is the zeros, and the setting of each.
    """
    count, bounded = (settings[0].size if settings else 1), np.isfinite(high - low)
    samples, seen = 1009, -1
    while True:
        grid = np.union1d(near, np.linspace(low, high, samples)) if bounded else np.unique(near)
        grid = grid[(grid >= low) & (grid <= high)]
        signs = np.sign(np.broadcast_to(f(grid[:, None], *settings)[0], (grid.size, count)))
        row, column = np.nonzero((signs[:-1] != signs[1:]) & np.isfinite(signs[:-1] + signs[1:]))
        if row.size == seen or not bounded or 3 * samples * count > MAX_SAMPLES:
            break
        samples, seen = 3 * samples + 2, row.size
    left, right, sign = grid[row], grid[row + 1], signs[row, column]
    chosen = [setting[column] for setting in settings]
    for _ in range(60 if row.size else 0):
        middle = (left + right) / 2
        before = np.sign(f(middle, *chosen)[0]) == sign
        left, right = np.where(before, middle, left), np.where(before, right, middle)
    return np.where(sign == 0, left, right), chosen
