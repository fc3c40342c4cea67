"""Where an expression may hide a narrow feature, read from its structure."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp
from sympy.codegen.cfunctions import expm1
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from .._checks import Array
from .._numerics import chunks, find_roots
from .numeric import derivative, generate, linear_root
from .stable import expit, group

Places = tuple[Any, Array]  # the number of each landmark's setting, and its x

FIRST_SAMPLES = 1009  # a prime, so that the grid does not fall in step with an oscillation
MAX_SAMPLES = 2**21  # over all settings; the grid is not refined past this
MAX_CENTRES = 8  # known landmarks about which the grid also closes in, by _DECADES
NARROW = 1 / 200  # share of the range below which a line gets flanks
OVERFLOW = 700  # an exponent past which exp leaves nothing of a line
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


def _factors(expr: sp.Expr, x: sp.Symbol) -> Iterator[sp.Expr]:
    """The factors whose zeros in x are the zeros and extrema of the arguments in `expr`."""
    for argument in _arguments(expr):
        for u in (argument, derivative(argument, x)):
            for factor in sp.Mul.make_args(sp.factor_terms(u)):
                factor = factor.base if factor.is_Pow else factor
                if factor.has(x) and not factor.is_positive:
                    yield factor


class Landmarks:
    """The zeros and extrema, in the unknown, of the arguments of an expression's functions."""

    def __init__(self, symbols: Sequence[sp.Symbol], expr: sp.Expr) -> None:
        x, expr = symbols[0], expr.replace(group, lambda u: u)
        factors = list(sp.ordered(set(_factors(expr, x))))
        roots = {factor: linear_root(factor, x) for factor in factors}
        self.solved = generate(symbols[1:], list(sp.ordered(set(roots.values()) - {None})))
        self.unsolved = [
            generate(symbols, [u]) for u in factors if roots[u] is None and not u.is_nonnegative
        ]
        self.exponents = [
            generate(symbols, [u]) for u in _exponents(expr) if u.has(x) and not u.has(sp.I)
        ]

    @np.errstate(all="ignore")
    def __call__(self, low: float, high: float, settings: Array) -> Places:
        """The landmarks in (low, high). `settings` has a row a control and a column a setting."""
        every, roots = np.arange(settings.shape[1]), self.solved(*settings)
        index, x = _joined([(every, np.full(every.size, root, float)) for root in roots])
        found = [(index, x), *(_zeros(f, low, high, x, settings) for f in self.unsolved)]
        index, x = _joined(found)
        found += [_flanks(f, index, x, settings, high - low) for f in self.exponents if x.size]
        index, x = _joined(found)
        inside = (x > low) & (x < high)
        return index[inside], x[inside]


def _joined(found: Sequence[tuple[Any, Any]]) -> Places:
    """Several pairs of flat arrays as one pair."""
    first, second = zip((np.empty(0, int), np.empty(0, int)), *found, strict=True)
    return np.concatenate(first), np.concatenate(second)


def _flanks(exponent: Callable, index: Any, x: Array, settings: Array, span: float) -> Places:
    """Points about each x, on the scale at which `exponent` changes by 1, if that is narrow."""
    x, controls = x[:, None], [row[index, None] for row in settings]
    (centre,), (beside,) = exponent(x, *controls), exponent(x + _WIDTHS, *controls)
    changed = (abs(beside - centre) > 1) & (abs(centre) < OVERFLOW) & (NARROW * span > _WIDTHS)
    narrow = changed.any(axis=1)
    width = _WIDTHS[changed[narrow].argmax(axis=1), None]
    points = (np.round(x[narrow] / width) + _FLANKS) * width  # a lattice, which lines can share
    return np.repeat(index[narrow], _FLANKS.size), points.ravel()


def _zeros(f: Callable, low: float, high: float, known: Array, settings: Array) -> Places:
    """Every change of sign, on a grid that is refined until it shows no more of them."""
    centres = np.append(np.unique(known[np.isfinite(known)])[:MAX_CENTRES], 0)
    near = np.add.outer(centres, np.r_[-_DECADES, 0, _DECADES]).ravel()
    samples, seen = FIRST_SAMPLES, -1
    while True:
        grid = np.union1d(near, np.linspace(low, high, samples))
        grid = grid[np.isfinite(grid) & (grid >= low) & (grid <= high)]
        index, step = _sign_changes(f, grid, settings)
        if index.size == seen or 3 * samples * settings.shape[1] > MAX_SAMPLES:
            break
        samples, seen = 3 * samples + 2, index.size

    def value(x: Array, which: Any) -> Array:
        return f(x, *settings[:, index[which]])[0]

    return index, find_roots(value, grid[step], grid[step + 1])


def _sign_changes(f: Callable, grid: Array, settings: Array) -> tuple[Any, Any]:
    """The setting, and the step of the grid, of each change in the sign of `f`."""
    found = []
    for some in chunks(settings.shape[1], grid.size):
        (values,) = f(grid, *settings[:, some, None])
        signs = np.broadcast_to(np.sign(values), (settings[:, some].shape[1], grid.size))
        index, step = np.nonzero(abs(np.diff(signs)) > 0)  # false next to a NaN
        found.append((some.start + index, step))
    return _joined(found)
