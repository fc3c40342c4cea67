"""Where an expression may hide a narrow feature, read from its structure."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp

from .._checks import Array
from .numeric import derivative, generate
from .stable import group

MAX_SAMPLES = 2**21
_DECADES = np.geomspace(1e-40, 1e40, 801)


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


class Landmarks:
    """The zeros and extrema, in the unknown, of the arguments of an expression's functions."""

    def __init__(self, symbols: Sequence[sp.Symbol], expr: sp.Expr) -> None:
        x, roots, others = symbols[0], set(), set()
        for argument in _arguments(expr.replace(group, lambda u: u)):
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

    @np.errstate(all="ignore")
    def __call__(self, low: float, high: float, controls: Sequence[Any]) -> Array:
        found = np.concatenate([[], *map(np.ravel, self.closed(*controls))])
        if self.others:
            settings = [np.ravel(control) for control in np.broadcast_arrays(*controls)]
            centres = np.unique(np.append(found[np.isfinite(found)][:8], 0))
            near = np.add.outer(centres, [*-_DECADES, 0, *_DECADES]).ravel()
            found = np.concatenate(
                [found, *(_zeros(f, low, high, near, settings) for f in self.others)]
            )
        return np.unique(found[(found > low) & (found < high)])


def _zeros(f: Callable, low: float, high: float, near: Array, settings: list[Array]) -> Array:
    """Bisect every change of sign, on a grid refined until it shows no more of them."""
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
    return np.where(sign == 0, left, right)
