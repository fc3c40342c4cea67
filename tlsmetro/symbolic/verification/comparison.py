"""Compare two lists of expressions at one point, raising the precision until it is clear."""

import math
from collections.abc import Iterable
from typing import Any

import sympy as sp

from .evaluation import MARGIN, OUT_OF_REACH, UNDEFINED, Evaluation, Point

PRECISIONS = (300, 700, 2000)  # bits
FOR_LONG_FRACTIONS = (1000, 2000)
AGREEMENT = 135  # bits, which is 40 digits
SHRINKAGE = 300  # Bits by which noise falls, at least, from one precision to the next.


class Comparison:
    """A claim and a reference, entry by entry."""

    def __init__(self, claim: Iterable, reference: Iterable, context: Any) -> None:
        self.entries = [(a, b, a - b) for a, b in zip(claim, reference, strict=True)]
        self.needed = _length(*claim, *reference)
        self.mp = context

    def at(self, point: Point) -> tuple[str, int]:
        """One of "agree", "differ", "undefined", "missing" and "unclear", and in which entry."""
        noise: dict[int, float] = {}
        needed = max(self.needed, _length(*point.values()))
        for bits in PRECISIONS if needed < PRECISIONS[0] else FOR_LONG_FRACTIONS:
            evaluate = Evaluation(point, self.mp, bits)
            evaluate.blurred = bits < needed
            faults = []
            for i in range(len(self.entries)):
                try:
                    outcome = self._entry(evaluate, i, noise)
                except OUT_OF_REACH:
                    outcome = "unclear"
                except UNDEFINED:
                    outcome = "unclear" if evaluate.blurred else "undefined"
                except LookupError:
                    outcome = "missing"
                if outcome in ("differ", "missing"):
                    return outcome, i
                if outcome != "agree":
                    faults.append((outcome, i))
            if not faults:
                return "agree", 0
        return max(faults)  # "undefined" before "unclear"

    def _entry(self, evaluate: Evaluation, i: int, noise: dict[int, float]) -> str:
        """The outcome for one entry. `noise` keeps its error for the next precision to see."""
        a, b, difference = self.entries[i]
        finite = [evaluate(side) for side in (a, b) if not _is_infinity(side)]
        if len(finite) < 2:
            return "agree" if a == b else "differ"
        gap = evaluate(difference)
        if gap.nonzero:
            return "differ"
        shrank = gap.error <= noise.get(i, -math.inf) - SHRINKAGE
        noise[i] = gap.error
        if evaluate.blurred:
            return "unclear"
        if not any(side.nonzero for side in finite):  # Zero has no relative error.
            return "agree" if shrank else "undefined"
        if gap.error < max(side.size for side in finite) - AGREEMENT:
            return "agree"
        return "unclear" if shrank else "undefined"

    def values(self, point: Point, i: int) -> tuple[sp.Expr, ...]:
        """The claim, the reference and their difference, with parts that are noise set to zero."""
        evaluate = Evaluation(point, self.mp, PRECISIONS[-1])

        def value(e: sp.Expr) -> sp.Expr:
            ball = evaluate(e)
            parts = self.mp.re(ball.value), self.mp.im(ball.value)
            real, imaginary = (sp.sympify(x) if self.mp.mag(x) > ball.error else 0 for x in parts)
            return real + sp.I * imaginary

        return tuple(e if _is_infinity(e) else value(e) for e in self.entries[i])


def _is_infinity(e: sp.Expr) -> bool:
    return bool(e.is_Atom and e.is_infinite)


def _length(*items: sp.Basic) -> int:
    """The precision, in bits, at which the last digit of every fraction in `items` counts."""
    fractions = sp.Tuple(*items).atoms(sp.Rational)
    return 4 * MARGIN + max((max(abs(r.p), r.q).bit_length() for r in fractions), default=0)
