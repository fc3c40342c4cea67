"""Name the simple slip, if there is one, that turns the reference into a false claim."""

import sympy as sp

from ..symbolic.inputs import distinct, familiar
from ..symbolic.notation import definitions
from .comparison import Comparison
from .functions import to_sympy
from .sampling import span
from .verdict import rounded

LONGEST_FACTOR = 10**40  # The largest constant factor, and the longest denominator of one.


def diagnose(found: Comparison, columns: int) -> tuple[str, sp.Expr | None] | None:
    """A slip that explains the difference at all the points tried: words, and a factor."""
    point, _, (a, b, _) = found.witness
    claim, entries = found.formulas
    reference = sp.Matrix(len(entries) // columns, columns, entries)
    slips: list[tuple] = []
    if 1 / LONGEST_FACTOR < abs(a / b) < LONGEST_FACTOR:
        real, imaginary = map(_recognise, to_sympy(a / b).as_real_imag())
        factor = real + sp.I * imaginary
        shown = f"1 + ({sp.N(factor - 1, 3)})" if abs(factor - 1) < 1e-4 else rounded(factor)
        words = f"is the reference times the constant factor {shown}"
        slips.append(
            ("has the opposite sign" if factor == -1 else words, factor, factor * reference)
        )
    if not b.imag.contains(0):
        mirrored = reference.applyfunc(lambda e: sp.conjugate(e, evaluate=False))
        slips.append(("is the complex conjugate of the reference", None, mirrored))
        slips.append(("is minus the complex conjugate", None, -mirrored))
    for words, factor, result in [*slips, ("is the transpose of the reference", None, reference.T)]:
        trial = Comparison(sp.Tuple(claim, tuple(result)), found.spans, found.known)
        if not trial.differs_at(point) and _agrees(trial):
            return f"the claim {words}", factor
    return None


def lacks_definitions(found: Comparison) -> bool:
    """Whether the sides agree once the lessons' b, D and q are spelt out."""
    spelt = found.formulas.xreplace(definitions)
    given = {old.symbol: old for old in found.spans}
    spans = [given.get(s) or span(s, None, spelt) for s in distinct(spelt)]
    return spelt != found.formulas and _agrees(Comparison(spelt, spans, {}))


def _agrees(trial: Comparison) -> bool:
    plan = {"plain": 2} if trial.slow else {"plain": 6, "scale": 30}
    return not any(map(trial.differs, plan, plan.values())) and "agree" in trial.outcomes.values()


def _recognise(ratio: sp.Expr) -> sp.Expr:
    """The fraction or the familiar number that `ratio` is, or else a float."""
    fraction = sp.Rational(ratio).limit_denominator(LONGEST_FACTOR)
    if abs(ratio - fraction) * LONGEST_FACTOR**3 <= abs(ratio):
        return fraction
    return familiar(ratio) or ratio.evalf(17)
