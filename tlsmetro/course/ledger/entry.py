"""An entry of the ledger, and how it is decided."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp

from tlsmetro import Verdict, verify

from ...symbolic import definitions, omega0, p, theta

r = sp.Symbol("r", positive=True)  # A second probability.
DOMAIN = {theta: (0, sp.pi), omega0: (0, sp.oo), p: (0, 1), r: (0, 1)}
HOLDS = ("numerical", "proved", "checked")
WORST_FIRST = ("undecided", "false", *HOLDS)


class Equation(NamedTuple):
    """A formula as `printed`, and what we `derived`. A reader is shown ``name = printed``.

    `name` is LaTeX. `where` gives the meaning of symbols that only `printed` needs, and
    b, D and q are spelt out after it. A formula with a slip also has the `right` one, which
    is shown beside it and verified too, and the paper's `number` for it.
    """

    name: str
    printed: Any
    derived: Any
    where: Mapping = {}
    right: Any = None
    number: str = "It"

    def verify(self, formula: Any) -> Verdict:
        claim = sp.S(formula).xreplace(self.where).xreplace(definitions)
        return verify(claim, sp.S(self.derived).xreplace(definitions), DOMAIN)

    def decide(self) -> tuple[str, str]:
        """The status of the printed formula, and the evidence if it does not hold."""
        verdict = self.verify(self.printed)
        status = verdict.status
        if self.right is not None and not (status == "false" and self.verify(self.right)):
            return "undecided", f"The correction of {self.number} is not borne out."
        if status != "false":
            return status, "" if verdict else verdict.reason
        point = verdict.counterexample or {}
        values = sorted(f"{sp.pretty(s, use_unicode=True)} = {point[s]}" for s in point)
        return status, f"{self.number} fails at {', '.join(values) or 'every point'}."


# A check gives the equations to verify. An example gives instead whether the statement held, a
# sentence, and the numbers that belong in its braces.
Equations = list[Equation]
Finding = tuple


@dataclass(frozen=True)
class Entry:
    """A claim that a paper makes, and the check that decides it.

    `expected` is "holds", "corrected" or "conditional". The last two expect a counterexample,
    and their `note` gives the correction or the condition. The note of a claim that holds says
    how to read it. `reconstructed` marks an entry that rests on our own reconstruction of a
    formula, so that it says nothing against the authors.
    """

    paper: str
    where: str
    lesson: int
    statement: str
    check: Callable[[], Equations | Finding]
    expected: str
    note: str
    reconstructed: bool

    @property
    def equations(self) -> tuple[int, ...]:
        """The numbers of the equations that it touches, with ranges such as (57)-(60) spelt out."""
        ranges = re.findall(r"\((\d+)\??\)(?:-\((\d+)\??\))?", self.where)
        return tuple(n for low, high in ranges for n in range(int(low), int(high or low) + 1))

    @property
    def figures(self) -> tuple[int, ...]:
        """The numbers of the figures that it touches."""
        return tuple(map(int, re.findall(r"Fig\. (\d+)", self.where)))

    def run(self) -> "Result":
        found = self.check()
        if isinstance(found, tuple):
            held, sentence, *numbers = found
            return Result(self, "checked" if held else "false", sentence.format(*numbers), [])
        worst = min(map(Equation.decide, found), key=lambda pair: WORST_FIRST.index(pair[0]))
        return Result(self, *worst, found)


class Result(NamedTuple):
    """`status` is that of `verify`, or "checked" if an example held in double precision."""

    entry: Entry
    status: str
    evidence: str
    formulas: Equations

    @property
    def as_expected(self) -> bool:
        return self.status in HOLDS if self.entry.expected == "holds" else self.status == "false"

    @property
    def label(self) -> str:
        if not self.as_expected:
            return f"UNEXPECTED: {self.status}"
        return self.status if self.status in HOLDS else self.entry.expected


ENTRIES: list[Entry] = []


def enter(
    paper: str,
    where: str,
    lesson: int,
    statement: str,
    *,
    note: str = "",
    corrected: str = "",
    conditional: str = "",
    ours: bool = False,
) -> Callable:
    """A decorator that adds a check to ENTRIES. `ours` marks a reconstruction.

    The statement is expected to hold, unless its note is given as `corrected` or `conditional`.
    """
    expected = "corrected" if corrected else "conditional" if conditional else "holds"
    note = corrected or conditional or note
    return lambda check: ENTRIES.append(
        Entry(paper, where, lesson, statement, check, expected, note, ours)
    )
