"""Decide whether two formulas are equal: look for a counterexample, then for a proof."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from ..algebra import conjugate, on_domain, vanishes
from ..inputs import distinct, exact, expression, is_matrix, is_rounded, larger_than, matrix
from .deadline import attempt
from .evaluation import Comparison, Evaluation, Point
from .sampling import Sampler, span
from .verdict import Verdict, rounded

Outcomes = dict[str, list[Point]]

SECONDS = 4.5  # of processor time, so that the load on the machine does not change a verdict
WALL_SECONDS = 20  # on the clock, however busy the machine is
MAX_NODES = 100_000
UNITS = (1, sp.pi, 1 / sp.pi, sp.pi**2, sp.pi**-2, sp.sqrt(2), sp.sqrt(sp.pi), 1 / sp.sqrt(sp.pi))

REASONS = {
    "proved": "the two sides are exactly equal.",
    "numerical": "they agree to 40 digits wherever tried; this is not a proof.",
    "undefined": "a side could not be evaluated on part of the domain.",
    "rounding": "they differ only as rounded floats do; use exact numbers.",
    "unclear": "there was no proof, and time or precision ran out.",
    "branch": "there was no proof, and a step or a kink may hide a difference.",
    "functions": "there was no proof for arbitrary functions.",
}


def verify(claim: Any, reference: Any, domain: Mapping[sp.Symbol, Any] | None = None) -> Verdict:
    """Decide whether `claim` equals `reference` throughout a domain.

    Isolated points at which either side is undefined, such as a 0/0, do not count. Roots and
    logarithms take their principal values. It uses at most about 5 seconds of processor time.

    Parameters
    ----------
    claim, reference
        SymPy expressions or numbers, or two matrices of one shape. A float means the decimal
        or the simple fraction that it stands for. Strings are refused.
    domain
        ``{symbol: (low, high)}``, ends included, or ``{symbol: sympy.Interval}``. The symbols'
        own assumptions hold too. A symbol with neither ranges over the complex plane.

    Returns
    -------
    Verdict
        "proved" by exact algebra; "numerical" if the sides agree to at least 40 digits at the
        points tried, edges and extreme scales among them; "false", with a counterexample; or
        "undecided". Only the first two are truthy.

    Examples
    --------
    >>> import sympy, tlsmetro as tm
    >>> x = sympy.Symbol("x", real=True)
    >>> tm.verify(sympy.sqrt(x**2), x, domain={x: (0, 10)}).status
    'proved'
    >>> tm.verify(sympy.sqrt(x**2), x)
    false: the two sides differ.
    At x = -2: the claim is 2.0 and the reference is -2.0
    """
    limits = time.process_time() + SECONDS, time.monotonic() + WALL_SECONDS
    given = {"claim": claim, "reference": reference}.items()
    sides = [(matrix if is_matrix(side) else expression)(name, side) for name, side in given]
    shapes = [side.shape if side.is_Matrix else "a scalar" for side in sides]
    if shapes[0] != shapes[1]:
        raise ValueError("claim and reference must have one shape, got {} and {}".format(*shapes))
    claim, reference = sides
    domain = {} if domain is None else domain
    if not isinstance(domain, Mapping) or not all(isinstance(s, sp.Symbol) for s in domain):
        raise TypeError(f"domain must map SymPy symbols to (low, high), got {domain!r:.60}")
    if larger_than(MAX_NODES, *sides):
        reason = f"the formulas have more than {MAX_NODES} parts."
        return Verdict("undecided", reason, claim, reference)
    distinct(*sides, *domain)
    symbols = distinct(*sides)
    if odd := [s for s in symbols if not (isinstance(s, sp.Symbol) and s.is_commutative)]:
        raise TypeError(f"claim and reference must hold only commuting Symbols, got {odd[0]}")
    sampler = Sampler({s: span(s, domain.get(s)) for s in symbols})
    return _Case(claim, reference, sampler, limits).decide()


class _Case:
    """One claim, taken through steps that each have an allowance of time."""

    def __init__(self, claim: Any, reference: Any, sampler: Sampler, limits: tuple) -> None:
        self.given, self.sampler = (claim, reference), sampler
        self.budget, self.deadline = limits
        sides = [sp.Tuple(*(side if side.is_Matrix else [side])) for side in self.given]
        self.sides = sp.Tuple(*sides)
        self.rounded = any(map(is_rounded, self.sides.atoms(sp.Float)))
        self.trial: dict[sp.Basic, sp.Expr] = {}

    def within(self, cpu: float, step: Any, *args: Any) -> Any:
        cpu = min(cpu, self.budget - time.process_time())
        return attempt(lambda: step(*args), cpu, self.deadline)

    def decide(self) -> Verdict:
        outcome = self.examine()
        if isinstance(outcome, Verdict):
            return outcome
        status: Any = outcome if outcome in ("proved", "numerical") else "undecided"
        return Verdict(status, REASONS[outcome], *self.given)

    def examine(self) -> Verdict | str:
        """A refutation, or a key of REASONS."""
        defined = not self.sides.has(sp.nan)  # A proof by algebra is empty otherwise.
        if defined and self.sides[0] == self.sides[1]:
            return "proved"
        self.sides = exact(self.sides)
        self.sides = self.within(1.5, _evaluated, self.sides) or self.sides
        self.concrete = self.within(0.5, self.instance) or self.sides
        self.comparison = Comparison(self.concrete[0], self.concrete[1], self.sampler.context)
        differences = [a - b for a, b in zip(*self.sides, strict=True) if a != b]

        first = self.within(1.5, self.search, self.sampler.first())
        if isinstance(first, Verdict):
            return first
        defined &= not (first and self.has_holes(first, 3))
        if defined and self.within(2, all, map(vanishes, differences)):
            return "proved"

        found = self.within(3, self.search, self.sampler.thorough(self.concrete))
        if isinstance(found, Verdict):
            return found
        found = found or defaultdict(list)
        total = sum(map(len, found.values()))
        if not defined or self.has_holes(found, total):
            return "undefined"
        if self.within(1, all, (vanishes(on_domain(d, self.sampler.spans)) for d in differences)):
            return "proved"
        if found["rounding"]:
            return "rounding"
        hidden = self.within(2, self.search, self.sampler.bracketed(self.concrete))
        if isinstance(hidden, Verdict):
            return hidden
        if hidden is None or 4 * len(found["agree"]) <= total:
            return "unclear"
        if not self.within(1, self.sampler.covers, self.concrete, found):
            return "branch"
        # SymPy's own simplification is trusted only once the numbers agree.
        if self.within(1, all, map(self.simplifies, differences)):
            return "proved"
        return "functions" if self.trial else "numerical"

    def has_holes(self, found: Outcomes, total: int) -> bool:
        """Whether a side is undefined on more than isolated points, which integers often hit."""
        integers = any(s.is_integer for s in self.sampler.spans)
        return bool(found["missing"]) or len(found["undefined"]) > 0.7 * total * integers

    def simplifies(self, difference: sp.Expr) -> bool:
        difference = on_domain(difference, self.sampler.spans)
        if difference.count_ops() > 150:
            return False
        return vanishes(sp.expand_func(difference)) or vanishes(sp.simplify(difference))

    def instance(self) -> sp.Tuple:
        """The sides with a definite positive function in place of each undefined one."""
        sides = self.sides
        for i, call in enumerate(sp.ordered(sides.atoms(AppliedUndef))):
            args = sp.symbols(f"u:{len(call.args)}", cls=sp.Dummy)
            body = sp.Lambda(args, 2 + sp.sin(i + sum(u / (j + 2) for j, u in enumerate(args))))
            facts = call.func.default_assumptions.items()
            if sides.has(call.func) and all(getattr(sp.pi, f"is_{k}") == v for k, v in facts):
                sides, self.trial[call] = sides.replace(call.func, body), body(*call.args)
        return _evaluated(sides) if self.trial else sides

    def search(self, points: Iterable[tuple[Point, bool]]) -> Verdict | Outcomes:
        """A refutation, or else the points sorted by their outcome."""
        found: Outcomes = defaultdict(list)
        for key, generic in _unique(points):
            outcome, i = self.comparison.at(point := dict(key))
            if outcome == "differ":
                values = tuple(self.comparison.value(e, point) for e in self.comparison.entries[i])
                if not self.rounded or abs(values[2]) > 1e-12 * max(map(abs, values[:2])) > 0:
                    return self.refutation(point, i, values)
                outcome = "rounding"
            isolated = outcome in ("undefined", "missing") and not generic
            found["singular" if isolated else outcome].append(point)
        return found

    def refutation(self, point: Point, i: int, values: tuple[sp.Expr, ...]) -> Verdict:
        entry = divmod(i, self.given[0].cols) if self.given[0].is_Matrix else None
        verdict = Verdict("false", "the two sides differ.", *self.given)
        verdict = replace(verdict, counterexample=point | self.trial, values=values, entry=entry)
        if cause := self.within(0.7, self.diagnose, point, i, values):
            return replace(verdict, reason=f"{cause[0]}.", diagnosis=cause[0], factor=cause[1])
        if not all(value.is_real for value in point.values()):
            return replace(verdict, reason="the two sides differ at a complex value of a symbol.")
        return verdict

    def diagnose(self, point: Point, i: int, values: tuple) -> tuple[str, sp.Expr | None] | None:
        """A simple slip that accounts for the difference everywhere, and its factor."""
        claim, reference = self.concrete
        guesses: list[tuple[str, Any, list]] = [
            ("the claim has the opposite sign", sp.S(-1), [-e for e in reference]),
            (
                "the claim is the complex conjugate of the reference",
                None,
                [*map(conjugate, reference)],
            ),
            ("the claim is minus the complex conjugate", None, [-conjugate(e) for e in reference]),
        ]
        if self.given[1].is_Matrix and self.given[1].is_square:
            flipped = list(sp.Matrix(reference).reshape(*self.given[1].shape).T)
            guesses.append(("the claim is the transpose of the reference", None, flipped))
        if all(value.is_finite and value != 0 for value in values):
            factor = _recognise(sp.expand(values[0] / values[1]))
            evaluate = Evaluation(point, self.sampler.context, 300)
            if factor is None and point and evaluate(claim[i] / reference[i]) and evaluate.tame:
                factor = (claim[i] / reference[i]).subs(point)
            if factor is not None:
                near_one = abs(excess := sp.expand(values[2] / values[1])) < 1e-4
                shown = f"1 + ({excess.evalf(3)})" if near_one else rounded(factor)
                words = f"the claim is the reference times the constant factor {shown}"
                guesses.append((words, factor, [factor * e for e in reference]))
        for words, factor, guess in guesses:
            other = Comparison(claim, guess, self.sampler.context)
            if _never_differ(other, [(point, True), *self.sampler.first()]):
                if all(vanishes(d) for _, _, d in other.entries):
                    return words, factor
                everywhere = self.sampler.thorough(self.concrete)
                if other.at(point)[0] == "agree" and _never_differ(other, everywhere):
                    return words, factor
        return None


def _unique(points: Iterable[tuple[Point, bool]]) -> Iterable[tuple[tuple, bool]]:
    seen = set()
    for point, generic in points:
        if (key := tuple(point.items())) not in seen:
            seen.add(key)
            yield key, generic or not point


def _never_differ(comparison: Comparison, points: Iterable[tuple[Point, bool]]) -> bool:
    return all(comparison.at(dict(key))[0] != "differ" for key, _ in _unique(points))


def _evaluated(sides: sp.Tuple) -> sp.Tuple:
    """Carry out derivatives, integrals, limits and series. Finite sums are added up later."""

    def pending(e: sp.Basic) -> bool:
        if isinstance(e, sp.Sum | sp.Product):
            return not e.has_finite_limits
        return isinstance(e, sp.Derivative | sp.Integral | sp.Limit | sp.Subs | sp.UnevaluatedExpr)

    return sides.replace(pending, lambda e: e.doit())


def _recognise(number: sp.Expr) -> sp.Expr | None:
    """A simple fraction times a familiar constant that equals `number` to 100 digits."""
    for unit in (*UNITS, sp.I):
        real, imaginary = (number / unit).evalf(120).as_real_imag()
        if 1e-20 < abs(real) < 1e20:
            fraction = sp.Rational(real).limit_denominator(10**6)
            if abs(real - fraction) + abs(imaginary) < abs(real) / 10**100:
                return fraction * unit
    return None
