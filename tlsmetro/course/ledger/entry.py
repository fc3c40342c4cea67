"""An entry of the ledger, and how it is decided."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

import tlsmetro as tm

from ...symbolic import definitions, omega0, p, theta

r = sp.Symbol("r", positive=True)  # A second probability.
DOMAIN = {theta: (0, sp.pi), omega0: (0, sp.oo), p: (0, 1), r: (0, 1)}
WORST_FIRST = ("false", "undecided", "numerical", "proved")


class Equation(NamedTuple):
    """A formula as `printed`, and what we `derived`. A reader is shown ``name = printed``.

    `name` is LaTeX. `where` gives the meaning of symbols that only `printed` needs, and
    b, D and q are spelt out after it.
    """

    name: str
    printed: Any
    derived: Any
    where: Mapping = {}

    def verify(self) -> tm.Verdict:
        sides = sp.S(self.printed).xreplace(self.where), self.derived
        claim, reference = (sp.S(side).xreplace(definitions) for side in sides)
        return tm.verify(claim, reference, DOMAIN)


# A check gives the equations to verify, or else whether an example held, and its numbers.
Equations = list[Equation]
Finding = tuple[bool | np.bool, str]


@dataclass(frozen=True)
class Entry:
    """A statement of a paper, and the check that decides it.

    `expected` is "holds", "corrected" or "conditional". The last two expect a counterexample,
    and `note` says what is right. `reconstructed` marks an entry that rests on our own
    reconstruction of a formula, so that it says nothing against the authors.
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
        """The equation numbers in `where`, with ranges such as (57)-(60) spelt out."""
        ranges = re.findall(r"\((\d+)\??\)(?:-\((\d+)\??\))?", self.where)
        return tuple(n for low, high in ranges for n in range(int(low), int(high or low) + 1))

    def run(self) -> "Result":
        found = self.check()
        if isinstance(found, tuple):
            return Result(self, "checked" if found[0] else "false", found[1], [])
        verdict = min(map(Equation.verify, found), key=lambda v: WORST_FIRST.index(v.status))
        sentences = ["".join(verdict.phrases(_unicode))]
        if verdict.diagnosis and verdict.counterexample or verdict.status == "undecided":
            sentences.append(verdict.reason.rstrip("."))
        evidence = " ".join(f"{s[0].upper()}{s[1:]}." for s in sentences if s)
        return Result(self, verdict.status, evidence, found)


def _unicode(e: sp.Basic) -> str:
    """A symbol or a number, on one line."""
    if e.is_Symbol:
        return sp.pretty(e, use_unicode=True)
    return sp.sstr(e, full_prec=False).replace("*I", "i").replace("-", "−")


class Result(NamedTuple):
    """`status` is that of `verify`, or "checked" if an example held in double precision."""

    entry: Entry
    status: str
    evidence: str
    formulas: Equations

    @property
    def as_expected(self) -> bool:
        holds = self.entry.expected == "holds"
        return self.status in (("proved", "numerical", "checked") if holds else ("false",))

    @property
    def label(self) -> str:
        if not self.as_expected:
            return f"UNEXPECTED: {self.status}"
        return self.status if self.entry.expected == "holds" else self.entry.expected


ENTRIES: list[Entry] = []


def enter(
    paper: str,
    where: str,
    lesson: int,
    statement: str,
    *,
    corrected: str = "",
    conditional: str = "",
    ours: bool = False,
) -> Callable:
    """A decorator that adds a check to ENTRIES. `ours` marks a reconstruction.

    The statement is expected to hold, unless a note is given as `corrected` or `conditional`.
    """
    expected = "corrected" if corrected else "conditional" if conditional else "holds"
    return lambda check: ENTRIES.append(
        Entry(paper, where, lesson, statement, check, expected, corrected or conditional, ours)
    )
