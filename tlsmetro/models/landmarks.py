"""Where an expression may hide a narrow feature, read from its structure.

A resonance, step or kink lies at a zero or an extremum of whatever some denominator, root, switch
or aperiodic function acts on. Linear factors are solved exactly. The others are scanned for
changes of sign, and then scanned again ever closer to each landmark, which splits a close pair.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp
from sympy.codegen.cfunctions import expm1
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from .._checks import Array
from .._numerics import chunks, find_roots
from .generated import Generated, derivative, linear_root
from .points import Places, Point, joined, shape_of, some_of
from .stable import expit, group

SAMPLES = (2**10, 2**13, 2**16, 2**19)  # over the range: tried in turn, until one is fine enough
SPARSE = 8  # a scan is fine enough if it has this many samples for each zero
GOLDEN = (5**0.5 - 1) / 2  # its multiples never fall in step with an oscillation
ENDLESS = 100  # more landmarks than this on an infinite range are a sample of an endless row
MILD_POWER = 8  # a whole power up to this makes no narrow feature
NARROW = 1 / 200  # the share of the range below which a line gets flanks
OVERFLOW = 700  # an exponent past which exp leaves nothing of a line
_DECADES = np.geomspace(1e-40, 1e40, 801)  # distances from zero, since the units may be any
# Distances from a landmark on each side. The gap between the sides keeps it from being found again.
_CLOSER = np.r_[np.geomspace(-1, -1e-12, 100), np.nan, np.geomspace(1e-12, 1, 100)]
_WIDTHS = np.append(0, np.geomspace(1e-30, 1e30, 121))
_FLANKS = np.array([-32, -8, -2, -1, 0, 1, 2, 8, 32])  # in widths


def switches(expr: sp.Basic) -> Iterator[sp.Expr]:
    """Expressions that change sign wherever `expr` may jump or bend."""
    for node in expr.atoms(sp.Min, sp.Max, sp.Rel):
        yield from (a - b for a, b in combinations(node.args, 2))
    yield from (sp.sin(sp.pi * node.args[0]) for node in expr.atoms(sp.floor))
    yield from (node.args[0] for node in expr.atoms(sp.sign, sp.Heaviside))


def sharp_parts(expr: sp.Basic) -> Iterator[sp.Expr]:
    """The denominators, roots, switches and aperiodic functions of `expr`."""
    for node in expr.atoms(sp.Pow, sp.Function, sp.Min, sp.Max):
        mild = node.is_Pow and node.exp.is_Integer and 0 < node.exp <= MILD_POWER
        if not (mild or isinstance(node, (sp.sin, sp.cos, group))):
            yield node


def _arguments(expr: sp.Basic) -> Iterator[sp.Expr]:
    """What the sharp parts of `expr` act on."""
    yield from switches(expr)
    for node in sharp_parts(expr):
        if not isinstance(node, (sp.Piecewise, sp.floor, sp.Min, sp.Max)):
            yield from (arg for arg in node.args if isinstance(arg, sp.Expr))


def _exponents(expr: sp.Basic) -> set[sp.Expr]:
    """What `expr` depends on exponentially: a feature made by one has no tails to give it away."""
    calls = expr.atoms(sp.exp, expm1, expit, HyperbolicFunction, sp.erf, sp.erfc)
    powers = [f for f in expr.atoms(sp.Pow) if not (f.exp.is_number and abs(f.exp) <= MILD_POWER)]
    return {f.args[0] for f in calls} | {f.exp * sp.log(f.base**2) / 2 for f in powers}


def _factors(expr: sp.Basic, x: sp.Symbol) -> Iterator[sp.Expr]:
    """The factors whose zeros in x are the zeros and extrema of the arguments in `expr`."""
    for argument in {u for u in _arguments(expr) if u.has(x)}:
        for u in (argument, derivative(argument, x)):
            for factor in sp.Mul.make_args(sp.factor_terms(u)):
                factor = factor.base if factor.is_Pow else factor
                if factor == x or (factor.has(x) and not factor.is_positive):
                    yield factor


class Landmarks:
    """The landmarks of `expr` along x. They depend on the parameters in `names` alone."""

    def __init__(self, expr: sp.Basic, x: sp.Symbol) -> None:
        expr = expr.replace(group, lambda u: u)
        roots = {factor: linear_root(factor, x) for factor in sp.ordered(set(_factors(expr, x)))}
        exponents = [u for u in sp.ordered(_exponents(expr)) if u.has(x) and not u.has(sp.I)]
        self.x = x.name
        self.names = {symbol.name for symbol in sp.Tuple(*roots, *exponents).free_symbols - {x}}
        self.solved = Generated(sp.ordered(set(roots.values()) - {None}))
        self.unsolved = [Generated([u]) for u in roots if roots[u] is None and not u.is_nonnegative]
        self.exponents = [Generated([u]) for u in exponents]

    @np.errstate(all="ignore")
    def __call__(self, low: float, high: float, at: Point) -> Places:
        """The landmarks in (low, high). `at` holds flat arrays, with an entry for each setting."""
        settings, x = math.prod(shape_of(at)), self.solved(at).ravel()
        index, span = np.arange(x.size) % settings, high - low
        if self.unsolved:
            scans = [self._scan(f, low, high, at, np.arange(settings)) for f in self.unsolved]
            index, x = joined([(index, x), *scans])
            if span < np.inf or x.size < ENDLESS * settings:
                # Look again beside each landmark, as far as two of the scan's steps.
                reach = np.fmin(
                    abs(x) / 2, 2 * span / (SAMPLES[0] + SPARSE * np.bincount(index)[index])
                )
                pairs = [self._zeros(f, at, index, x, reach, _CLOSER) for f in self.unsolved]
                index, x = joined([(index, x), *pairs])
        if self.exponents:
            flanks = [self._flanks(f, at, index, x, span) for f in self.exponents]
            index, x = joined([(index, x), *flanks])
        inside = (x > low) & (x < high)
        return index[inside], x[inside]

    def _value(self, f: Generated, at: Point, index: Any, x: Array) -> Array:
        """`f` at x, for the settings with the numbers `index`."""
        return f(some_of(at, index) | {self.x: x})[0]

    def _scan(self, f: Generated, low: float, high: float, at: Point, every: Any) -> Places:
        """The zeros of `f` that show on a grid over the whole range."""
        for samples in SAMPLES:
            steps = np.arange(samples)
            even = low + (high - low) * (steps + steps**2 * GOLDEN % 1) / samples
            grid = np.unique(np.r_[low, high, even, 0, -_DECADES, _DECADES])
            grid = grid[np.isfinite(grid) & (grid >= low) & (grid <= high)]
            index, x = self._zeros(f, at, every, 0 * every, 1 + 0 * every, grid)
            if high - low == np.inf or SPARSE * np.bincount(index, minlength=1).max() < samples:
                return index, x
        raise ValueError(
            f"the model has too many oscillations as {self.x} runs over ({low:g}, {high:g}): its "
            f"formula may have at most {samples // SPARSE} resonances or switches there"
        )

    def _zeros(
        self, f: Generated, at: Point, index: Any, start: Any, scale: Any, grid: Array
    ) -> Places:
        """Where `f` changes sign at the setting index[i], among x = start[i] + scale[i] grid."""
        found = []
        for some in chunks(index.size, grid.size):
            x = start[some] + scale[some] * grid[:, None]
            signs = np.sign(self._value(f, at, index[some], x))
            step, i = np.nonzero(abs(np.diff(signs, axis=0)) > 0)  # false next to a NaN
            found.append((index[some][i], x[step, i], x[step + 1, i]))
        index, left, right = map(np.concatenate, zip(*found, strict=True))
        return index, find_roots(lambda x, i: self._value(f, at, index[i], x), left, right)

    def _flanks(self, exponent: Generated, at: Point, index: Any, x: Array, span: float) -> Places:
        """Points about each x, on the scale at which `exponent` changes by 1, if that is narrow."""
        values = self._value(exponent, at, index, x + _WIDTHS[:, None]).T
        centre = values[:, :1]
        changed = (abs(values - centre) > 1) & (abs(centre) < OVERFLOW) & (NARROW * span > _WIDTHS)
        narrow = changed.any(axis=1)
        width = _WIDTHS[changed[narrow].argmax(axis=1), None]
        points = (np.round(x[narrow, None] / width) + _FLANKS) * width  # a lattice that lines share
        return index[narrow].repeat(_FLANKS.size), points.ravel()
