"""Looking up an equation or a figure by its number."""

import re

from ... import _checks
from .entry import ENTRIES
from .report import Report, run

LAST_EQUATION = {"rabi": 83, "thermometry": 25}
# Equations of the Rabi paper that define something and so cannot be wrong, with their lessons.
DEFINITIONS = {1: 1, 2: 1, 37: 6, 42: 4, 50: 6, 52: 6}
NUMBER = r"""\s* (?: (fig)[a-z]* | eq[a-z]* )? [.\s(]*   # Fig. or Eq.
    (\d{1,3}) [a-f]? [?)\s]*
    (?: [-–] [\s(]* (\d{1,3}) [?)\s]* )? \.?           # the end of a range"""
SYMBOLS = (
    "In the Rabi paper's formulas b₀ is its gamma B₀, b = b₀ sin θ, D = ω − ω₀ − 2b₀ cos θ and "
    "q² = D² + 4b². To verify one, first substitute tm.symbolic.definitions."
)


def lookup(number: int | str, paper: str | None = None) -> Report:
    """Every entry that touches an equation or a figure, checked afresh.

    Parameters
    ----------
    number
        An equation, as ``80``, ``"(80)"`` or ``"Eq. 80"``; a range, as ``"55-62"``; or a
        figure, as ``"Fig. 3"``.
    paper
        "Rabi" or "thermometry". By default both are searched.

    Returns
    -------
    Report
        The entries with their formulas, and a remark on a number that has none.

    Examples
    --------
    >>> from tlsmetro.course import ledger
    >>> [(result.entry.where, result.label) for result in ledger.lookup(80)]
    [('(12), (78)-(81)', 'proved')]
    >>> ledger.lookup(1, "Rabi")
    Eq. (1) of the Rabi paper is a definition: see lesson 01.
    """
    papers = (
        [_checks.choice("paper", str(paper).lower(), LAST_EQUATION)] if paper else LAST_EQUATION
    )
    asked = re.fullmatch(NUMBER, str(number), re.X | re.I)
    if not asked:
        raise ValueError(f'give a number such as 80, "55-62" or "Fig. 3", got {number!r:.60}')
    figure, first, last = asked.groups()
    wanted = set(range(int(first), int(last or first) + 1))
    report = run(
        entry
        for entry in ENTRIES
        if entry.paper.lower() in papers
        and wanted.intersection(entry.figures if figure else entry.equations)
    )
    report.remarks = [
        f"Eq. ({n}) of the Rabi paper is a definition: see lesson {lesson:02}."
        for n, lesson in DEFINITIONS.items()
        if n in wanted and "rabi" in papers and not figure
    ]
    if any(result.formulas and result.entry.paper == "Rabi" for result in report):
        report.remarks.append(SYMBOLS)
    if not (report or report.remarks):
        known = " and ".join(f"{LAST_EQUATION[name]} ({name})" for name in papers)
        raise ValueError(f"no entry touches {number!r}: the equations run to {known}")
    return report
