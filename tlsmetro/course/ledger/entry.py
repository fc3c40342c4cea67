"""An entry of the ledger, its result, and a report of many."""

import html
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...symbolic.verification.verdict import Verdict

# An identity goes to `verify`. Any other check says whether the statement held, and its numbers.
Finding = tuple[bool | np.bool, str]
Check = Callable[[], Verdict | Finding]

LESSONS = {
    1: "01_rabi_solution",
    2: "02_fisher_information",
    3: "03_sld_and_qfi",
    4: "04_choosing_the_drive",
    5: "05_maximum_likelihood",
    6: "06_priors_and_posteriors",
    7: "07_risk_and_bounds",
    8: "08_qubit_thermometer",
    9: "09_estimators_and_errors",
    10: "10_global_accuracy",
}


@dataclass(frozen=True)
class Entry:
    """A statement of a paper, and the check that decides it.

    `expected` is "holds", "corrected" or "conditional". The last two expect a counterexample,
    and `note` says what is right. `reconstructed` marks an entry that rests on our own
    reconstruction of a formula, so that it says nothing against the authors.
    """

    paper: str
    where: str
    lesson: str
    statement: str
    check: Check
    expected: str = "holds"
    note: str = ""
    reconstructed: bool = False

    @property
    def equations(self) -> tuple[int, ...]:
        """The equation numbers in `where`, with ranges such as (57)-(60) spelt out."""
        ranges = re.findall(r"\((\d+)\??\)(?:-\((\d+)\??\))?", self.where)
        return tuple(n for low, high in ranges for n in range(int(low), int(high or low) + 1))

    def run(self) -> "Result":
        found = self.check()
        if not isinstance(found, Verdict):
            return Result(self, "checked" if found[0] else "false", found[1])
        reason, *example = str(found).removeprefix(f"{found.status}: ").splitlines()
        sentences = [f"{line}." for line in example]
        if found.diagnosis and found.counterexample or found.status == "undecided":
            sentences.append(reason[0].upper() + reason[1:])
        return Result(self, found.status, " ".join(sentences))


@dataclass(frozen=True)
class Result:
    """`status` is that of `verify`, or "checked" if an example held in double precision."""

    entry: Entry
    status: str
    evidence: str

    @property
    def as_expected(self) -> bool:
        holds = self.entry.expected == "holds"
        return self.status in (("proved", "numerical", "checked") if holds else ("false",))

    @property
    def label(self) -> str:
        if not self.as_expected:
            return f"UNEXPECTED: {self.status}"
        return self.status if self.entry.expected == "holds" else self.entry.expected

    @property
    def statement(self) -> str:
        return "[reconstructed] " * self.entry.reconstructed + self.entry.statement

    @property
    def details(self) -> list[str]:
        evidence = "Counterexample: " * (self.status == "false") + self.evidence
        return [line for line in (evidence, self.entry.note) if line]

    def __str__(self) -> str:
        head = f"{self.label:12} {self.entry.where}: {self.statement} "
        lines = [head + f"(lesson {self.entry.lesson[:2]})", *(" " * 13 + d for d in self.details)]
        return "\n".join(textwrap.fill(line, 100, subsequent_indent=" " * 13) for line in lines)


class Report(list[Result]):
    """Results, which a notebook shows as a table with links to the lessons."""

    def summary(self) -> str:
        counts = Counter(result.label for result in self)
        return f"{len(self)} entries: " + ", ".join(f"{n} {label}" for label, n in counts.items())

    def __repr__(self) -> str:
        return "\n".join(map(str, self))

    def _repr_html_(self) -> str:
        def row(tag: str, *cells: str) -> str:
            style = 'style="text-align:left;vertical-align:top"'
            return "<tr>" + "".join(f"<{tag} {style}>{cell}</{tag}>" for cell in cells) + "</tr>"

        rows = [row("th", "Where", "Statement", "Verdict", "Lesson")]
        for result in self:
            where, lesson = html.escape(result.entry.where), html.escape(result.entry.lesson)
            details = "".join(f"<br>{html.escape(line)}" for line in result.details)
            text = f"<b>{html.escape(result.statement)}</b>{details}"
            link = f'<a href="{lesson}.ipynb">{lesson[:2]}</a>'
            rows.append(row("td", where, text, result.label, link))
        return "<table>\n" + "\n".join(rows) + "\n</table>"


def run(entries: Iterable[Entry]) -> Report:
    """Compute the verdict of each entry afresh.

    >>> from tlsmetro.course import ledger
    >>> ledger.run(e for e in ledger.ENTRIES if e.paper == "Rabi" and e.equations == (16,))
    proved       (16): The CFI in closed form (lesson 02)
    """
    return Report(entry.run() for entry in entries)


class Ledger(list[Entry]):
    """The entries of one paper. Its methods decorate a check to enter it."""

    def __init__(self, paper: str) -> None:
        self.paper = paper

    def _enter(self, where: str, lesson: int, statement: str, *rest: Any) -> Callable:
        head = self.paper, where, LESSONS[lesson], statement
        return lambda check: self.append(Entry(*head, check, *rest))

    def holds(self, where: str, lesson: int, statement: str, *, ours: bool = False) -> Callable:
        return self._enter(where, lesson, statement, "holds", "", ours)

    def corrected(self, where: str, lesson: int, statement: str, note: str) -> Callable:
        """Only what the paper itself says can be corrected, so there is no `ours` here."""
        return self._enter(where, lesson, statement, "corrected", note)

    def conditional(
        self, where: str, lesson: int, statement: str, note: str, *, ours: bool = False
    ) -> Callable:
        return self._enter(where, lesson, statement, "conditional", note, ours)
