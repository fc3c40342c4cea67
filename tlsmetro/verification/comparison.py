"""Whether two formulas differ at a point."""

from itertools import islice
from typing import Any

import sympy as sp
from flint import acb

from .evaluation import CALCULUS, numbers, value
from .sampling import SIZES, Point, Span, special, sweep

DIGITS, DIGITS_WITH_CALCULUS, DIGITS_WITH_FLOATS = 40, 15, 10  # to which the sides must agree
SATURATING = (sp.tanh, sp.coth, sp.erf, sp.erfc)  # These come exponentially close to 1 or 2.


class Comparison:
    """A claim and a reference, entry by entry, and what the points tried so far have shown.

    `outcomes` has, for each point, "agree", "unclear", "singular" (no finite value, perhaps only
    there) or "hole" (an integral, a sum, a limit or a Piecewise has no value at a generic point).
    `known` has the values of the parts there, so that a diagnosis can use the integrals again.
    """

    def __init__(self, formulas: sp.Tuple, spans: list[Span], known: dict) -> None:
        self.formulas, self.spans, self.known = formulas, spans, known
        self.entries = [(a, b, a - b) for a, b in zip(*formulas, strict=True)]
        self.slow = formulas.has(*CALCULUS)
        self.digits = DIGITS_WITH_CALCULUS if self.slow else DIGITS
        if formulas.has(sp.Float):
            self.digits = DIGITS_WITH_FLOATS
        self.outcomes: dict[tuple, str] = {}
        self.witness: Any = None  # a point, an entry, and the two sides and their difference there

    def differs(self, kind: str, count: int | None = None) -> bool:
        """Whether the sides differ at one of the first `count` points of a kind."""
        points = (
            special(self.spans, self.formulas) if kind == "special" else sweep(self.spans, kind)
        )
        generic = kind in SIZES or bool(count)  # The first plain values are not 0 or ±1.
        return any(self.differs_at(point, generic) for point in islice(points, count))

    def differs_at(self, point: Point, generic: bool = True) -> bool:
        key, outcome = tuple(point.values()), "agree"
        known = self.known.setdefault(key, numbers(point))
        for i, entry in enumerate(self.entries):
            a, b, gap = (acb(value(e, known)) for e in entry)
            if (a + b + gap).is_finite():
                differ = not gap.contains(0)
                size = 1 if b.contains(0) else abs(b)  # Zero has no relative error.
                if not gap.rad() * 10**self.digits < size:
                    outcome = "unclear"
            # An infinity differs from any other definite value, unless at an isolated point.
            elif generic and all(v.rad() * 1000 < 1 + abs(v) for v in (a.real, b.real)):
                differ = a.real != b.real
            else:
                parts = self.formulas.atoms(sp.Piecewise, *CALCULUS)
                defined = all(acb(known.get(e, 0)).is_finite() for e in parts)
                differ, outcome = False, "hole" if generic and not defined else "singular"
            if differ:
                self.witness = point, i, (a, b, gap)
                return True
        lost = outcome == "agree" and _loses_a_term(known)
        self.outcomes.setdefault(key, "unclear" if lost else outcome)
        return False


def _loses_a_term(known: dict) -> bool:
    """Whether a term is too small to show in its sum, as in 1 + exp(-10000) or tanh(10000)."""
    for e, total in known.items():
        if e.is_Add and any(0 < abs(acb(known[term])) < acb(total).rad() for term in e.args):
            return True
        if isinstance(e, SATURATING) and total.contains_integer() and abs(known[e.args[0]]) > 1:
            return True
    return False
