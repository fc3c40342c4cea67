"""The answer of `verify`, and how it is shown."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import sympy as sp

from ..symbolic.inputs import larger_than

SHORT = 12  # Characters of a number that is shown exactly.
LONGEST = 160  # Characters of LaTeX; a longer formula is left out of the display.


# A name that LaTeX can take as it is: letters, Greek, accents, and indices in matched braces.
_WORD = r"(?:[\w^',+-]|\\[A-Za-z]+)"
TYPESET_NAME = re.compile(rf"(?:{_WORD}|\{{(?:{_WORD}|\{{{_WORD}*+\}})*+\}})++")


def latex(e: sp.Basic) -> str:
    """LaTeX for a formula. If a name in it could break the page, it is shown as plain text."""
    names = [str(getattr(part, "name", "f")) for part in sp.preorder_traversal(e)]
    if all(map(TYPESET_NAME.fullmatch, names)):
        return sp.latex(e)
    escaped = re.sub(r"[$%#&_{}]", r"\\\g<0>", re.sub(r"[\\^~]", "?", str(e)))
    return rf"\mathtt{{{escaped}}}"


def rounded(value: sp.Expr) -> sp.Expr:
    """A number as it is if it is short, and otherwise to six digits."""
    return value if not value.is_number or len(str(value)) < SHORT else value.evalf(6)


@dataclass(frozen=True, repr=False)
class Verdict:
    """What `verify` found. It is truthy when the status is "proved" or "numerical".

    Attributes
    ----------
    status
        "proved", "numerical", "false" or "undecided".
    reason
        The grounds, in words.
    claim, reference
        What was compared.
    counterexample
        When false, exact values ``{symbol: value}`` at which the two differ; otherwise None.
    values
        The claim, the reference and their difference at the counterexample.
    entry
        For matrices, the (row, column) that `values` describes.
    diagnosis
        When false throughout for a simple cause, such as a sign, that cause in words.
    factor
        The constant c, if claim = c * reference.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> from tlsmetro.symbolic import x
    >>> verdict = tm.verify(2 * x, x)
    >>> verdict.status, verdict.counterexample, verdict.factor
    ('false', {x: 2}, 2)
    """

    status: Literal["proved", "numerical", "false", "undecided"]
    reason: str
    claim: sp.Basic
    reference: sp.Basic
    counterexample: dict[sp.Symbol, sp.Expr] | None = None
    values: tuple[sp.Expr, ...] = ()
    entry: tuple[int, int] | None = None
    diagnosis: str | None = None
    factor: sp.Expr | None = None

    def __bool__(self) -> bool:
        return self.status in ("proved", "numerical")

    def _phrases(self, show: Callable[[sp.Basic], str], words: str = "{}") -> list[str]:
        """The counterexample in phrases, with mathematics through `show` and text in `words`."""
        if self.counterexample is None:
            return []
        say = words.format
        place = ", ".join(f"{show(s)} = {show(rounded(v))}" for s, v in self.counterexample.items())
        claim, reference, difference = (show(rounded(v)) for v in self.values)
        entry = say(f"in entry {self.entry}, ") if self.entry else ""
        return [
            say("At ") + place + say(": ") if place else say("Here "),
            entry + say("the claim is ") + claim,
            say(" and the reference is ") + reference,
            (say("; they differ by ") + difference) * (claim == reference),
        ]

    def __repr__(self) -> str:
        evidence = "".join(self._phrases(lambda e: sp.sstr(e, full_prec=False)))
        return f"{self.status}: {self.reason}\n{evidence}".strip()

    def _repr_latex_(self) -> str:
        lines = [rf"\textbf{{{self.status.capitalize()}: }}\text{{{self.reason}}}"]
        if not larger_than(LONGEST, self.claim, self.reference):
            relation = {"proved": "=", "numerical": r"\approx", "false": r"\neq"}
            sign = relation.get(self.status, r"\overset{?}{=}")
            with suppress(ValueError):  # Python does not print a number of over 4300 digits.
                sides = latex(self.claim), latex(self.reference)
                if max(map(len, sides)) < LONGEST:
                    lines.append(rf"\displaystyle {sides[0]} \;{sign}\; {sides[1]}")
        phrases = self._phrases(latex, r"\text{{{}}}")
        if len("".join(phrases)) > LONGEST:  # MathJax does not wrap lines.
            lines += [phrases[0], phrases[1], "".join(phrases[2:])]
        elif phrases:
            lines.append("".join(phrases))
        return r"$\begin{array}{l}" + r" \\[4pt] ".join(lines) + r"\end{array}$"
