"""Decide whether two formulas are equal: look for a counterexample, then for a proof."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.rules import Transform

from ..symbolic.algebra import vanishes
from ..symbolic.inputs import distinct, exact, expression, is_matrix, larger_than, matrix
from .budget import run, watched
from .comparison import Comparison
from .diagnosis import diagnose, lacks_definitions
from .evaluation import CALCULUS, value
from .functions import to_sympy
from .proofs import on_domain, proves
from .rewriting import by_sympy, differentiated, examples, for_numbers, load_integral_table
from .sampling import Span, span
from .verdict import Verdict

SECONDS = 4.5  # of processor time, for all the steps together
NUMERICAL, SYMBOLIC = 300, 450  # The ticks of work that a step may take: see budget.py.
MAX_NODES = 100_000
LEAST_AGREEING = 0.25  # The share of the points that "numerical" needs. The rest are unclear.
FEWEST = 3  # It needs this many too, if there are symbols.
# The searches before and after the quick proof: their ticks, and the kind and number of points.
# An integral is too slow to try everywhere.
FIRST = [(NUMERICAL, "plain", 6), (NUMERICAL, "typical", 3)]
LATER = [(NUMERICAL, kind, None) for kind in ("plain", "typical", "scale", "special")]
FIRST_IF_SLOW = [(NUMERICAL, "plain", 3)]
LATER_IF_SLOW = [(60, "typical", 6), (6, "plain", None), (60, "special", None)]
# A series may hold for one period only, or converge up to some size. Such points can be too hard
# to compute, so they may refute a claim but never leave it undecided.
FAR_IF_SLOW = [(30, size, 2) for size in ("large", "larger", "small")]
UNVALUED = (AppliedUndef, sp.DiracDelta)  # A proof can do without their values.

PROVED = "proved", "the two sides are exactly equal."
UNDEFINED = "undecided", "a side could not be evaluated on part of the domain."
UNCLEAR = "undecided", "there was no proof, and too few values could be compared."
BRANCH = "undecided", "there was no proof, and a step or a kink may hide a difference."
EXAMPLE = "undecided", "there was no proof, though it holds for one example of each function."
AGREE = "they agree to {} digits wherever tried; this is not a proof."
LARGE = f"the formulas have more than {MAX_NODES} parts."


def verify(claim: Any, reference: Any, domain: Mapping[sp.Symbol, Any] | None = None) -> Verdict:
    """Decide whether `claim` equals `reference` throughout a domain.

    Isolated points at which either side is undefined, such as a 0/0, do not count. Roots and
    logarithms take their principal values. It uses at most about 5 seconds of processor time.
    Integrals, sums and limits are also computed by numbers: SymPy is never trusted alone.

    Parameters
    ----------
    claim, reference
        SymPy expressions or numbers, or two matrices of one shape. A float means the decimal,
        the fraction or the multiple of π that it stands for. Strings are refused.
    domain
        ``{symbol: (low, high)}``, ends included, or ``{symbol: sympy.Interval}``. The symbols'
        own assumptions hold too. A symbol with neither ranges over the complex plane.

    Returns
    -------
    Verdict
        "proved" by exact algebra; "numerical" if the sides agree to many digits at all the
        points tried; "false", with a counterexample; or "undecided". Only the first two are truthy.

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
    sides = [
        matrix(name, side) if is_matrix(side) else expression(name, side)
        for name, side in [("claim", claim), ("reference", reference)]
    ]
    shapes = [getattr(side, "shape", "a scalar") for side in sides]
    if shapes[0] != shapes[1]:
        raise ValueError("claim and reference must have one shape, got {} and {}".format(*shapes))
    domain = {} if domain is None else domain
    if not isinstance(domain, Mapping) or not all(isinstance(s, sp.Symbol) for s in domain):
        raise TypeError(f"domain must map SymPy symbols to (low, high), got {domain!r:.60}")
    if larger_than(MAX_NODES, *sides):
        return Verdict("undecided", LARGE, *sides)
    distinct(*sides, *domain)
    symbols = distinct(*sides)
    if odd := [s for s in symbols if not (isinstance(s, sp.Symbol) and s.is_commutative)]:
        raise TypeError(f"claim and reference must hold only commuting Symbols, got {odd[0]}")
    entries = sp.Tuple(*(tuple(side) if side.is_Matrix else (side,) for side in sides))
    spans = [span(s, domain.get(s), entries) for s in symbols]
    status, reason, *evidence = _decide(entries, spans, getattr(sides[0], "cols", 0))
    return Verdict(status, reason, *sides, *evidence)


def closed_form(e: Any, domain: Mapping[sp.Symbol, Any] | None = None) -> Any:
    """A formula or a matrix with its derivatives, integrals, sums and limits carried out.

    SymPy's result is used only if independent numbers agree with it on `domain`.

    Raises
    ------
    ValueError
        If SymPy finds no closed form, or one that the numbers do not confirm.
    """

    def confirmed(part: sp.Expr) -> sp.Expr:
        load_integral_table()
        form = run(time.thread_time() + 4 * SECONDS, 8 * SYMBOLIC, watched, by_sympy, part)
        if form is None or form.has(*CALCULUS):
            raise ValueError(
                f"SymPy finds no closed form for {part}; write one yourself, or compute it by "
                "numbers in Model.from_function"
            )
        if not (verdict := verify(part, form, domain)):
            raise ValueError(
                f"SymPy gives {form} for {part}, which numbers do not confirm ({verdict}). "
                "Write the closed form yourself, or declare which symbols are positive"
            )
        return form

    return differentiated(e).xreplace(Transform(confirmed, lambda f: isinstance(f, CALCULUS)))


def _decide(sides: sp.Tuple, spans: list[Span], columns: int) -> tuple:
    """The status, the reason and any evidence. Each step has its own allowance of work."""
    if sides.has(sp.nan):
        return UNDEFINED
    if sides[0] == sides[1]:
        return PROVED
    if sides.has(sp.Integral):
        load_integral_table()
    attempt = partial(run, time.thread_time() + SECONDS)
    symbolic = partial(attempt, SYMBOLIC, watched)
    if not (prepared := symbolic(_prepare, sides, spans)):
        return UNCLEAR
    differences, trial, functions = prepared

    def refuted(searches: list[tuple]) -> bool:
        return any(attempt(ticks, trial.differs, *points) for ticks, *points in searches)

    if not refuted(FIRST_IF_SLOW if trial.slow else FIRST):
        # A proof is empty if a side has no value anywhere, as x/0 has none.
        if set(trial.outcomes.values()) == {"singular"} and not trial.formulas.has(*UNVALUED):
            return UNDEFINED
        if symbolic(all, map(vanishes, differences)):
            return PROVED
        refuted(LATER_IF_SLOW if trial.slow else LATER)
    outcomes = list(trial.outcomes.values())
    if trial.witness or trial.slow and refuted(FAR_IF_SLOW):
        return _refutation(trial, functions, columns, partial(attempt, NUMERICAL))

    if "hole" in outcomes:
        return UNDEFINED
    agreed = outcomes.count("agree") >= max(LEAST_AGREEING * len(outcomes), FEWEST if spans else 1)
    covered = symbolic(_saw_every_case, trial)
    if symbolic(all, (proves(difference, spans, agreed) for difference in differences)):
        return PROVED
    if agreed and covered and not functions:
        return "numerical", AGREE.format(trial.digits)
    return UNCLEAR if not agreed else EXAMPLE if functions else BRANCH


def _prepare(sides: sp.Tuple, spans: list[Span]) -> tuple[list[sp.Expr], Comparison, dict]:
    """The differences to prove zero, the comparison by numbers, and the functions that it uses."""
    definite = sides = exact(sides, keep_rounded=True)
    functions = examples(sides)
    for function, example in functions.items():
        definite = definite.replace(function, example)
    differences = [exact(a - b) for a, b in zip(*differentiated(sides), strict=True) if a != b]
    return differences, Comparison(for_numbers(differentiated(definite)), spans, {}), functions


def _saw_every_case(trial: Comparison) -> bool:
    """Whether each case of each Piecewise was tried, of those that the domain allows."""
    tried = [
        trial.known[point] for point, outcome in trial.outcomes.items() if outcome != "unclear"
    ]
    for f in trial.formulas.atoms(sp.Piecewise):
        cases = sp.Piecewise(*((i, condition) for i, (_, condition) in enumerate(f.args)))
        seen = {str(value(cases, known)) for known in tried if f in known}
        if seen and {str(i) for i, _ in on_domain(cases, trial.spans).args} - seen:
            return False
    return True


def _refutation(trial: Comparison, functions: dict, columns: int, attempt: Callable) -> tuple:
    """What the witness shows, in the order of a Verdict's fields."""
    point, i, values = trial.witness
    words, factor = attempt(diagnose, trial, columns or 1) or (None, None)
    reason = "the two sides differ"
    if not all(v.is_real for v in point.values()):
        reason += " at a complex value of a symbol"
    if attempt(lacks_definitions, trial):
        reason = "the symbols vary independently; the sides agree after .subs(definitions)"
    shown = tuple(
        to_sympy(v).evalf(trial.digits) if v.is_finite() else sp.S(float(v.real)) for v in values
    )
    entry = divmod(i, columns) if columns else None
    return "false", f"{words or reason}.", functions | point, shown, entry, words, factor
