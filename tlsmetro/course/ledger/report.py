"""Results of the ledger: in ASCII for a terminal, and as a typeset table for a notebook."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from html import escape

import sympy as sp

from ..._progress import progress
from .entry import Entry, Result

# A pipe on Windows has no Greek, so everything that the entries use has a plain spelling.
ASCII = str.maketrans(
    dict(zip("₀₁₂′−⟨⟩é", "012'-<>e", strict=True))
    | {"ω": "omega", "θ": "theta", "α": "alpha", "ρ": "rho", "φ": "phi", "π": "pi", "∞": "infinity"}
    | {"²": "^2", "⁴": "^4", "⁶": "^6", "√": "sqrt ", "≤": "<=", "≥": ">=", "‖": "||"}
)
WIDTH, INDENT = 100, " " * 13
LONG = 130  # characters of LaTeX. MathJax does not wrap lines, so a longer sum is set in pieces.
TINT = "background-color:rgba(213, 94, 0, 0.12)"  # that of a wrong answer
CELL = '<td style="text-align:left;vertical-align:top">'
NOTES = {"holds": "Note", "corrected": "Correction", "conditional": "Condition"}
latex = partial(sp.latex, ln_notation=True, inv_trig_style="full")


def _sentences(result: Result) -> Iterator[str]:
    """The statement, and then any evidence and note."""
    entry, status, evidence, formulas = result
    slip = entry.expected == "corrected" and not formulas
    yield "[reconstructed] " * entry.reconstructed + "As printed (wrong): " * slip + entry.statement
    if evidence:
        yield "Counterexample: " * (status == "false") + evidence
    if entry.note:
        yield f"{NOTES[entry.expected]}: {entry.note}"


def _formulas(result: Result) -> Iterable[tuple[str, str, sp.Basic]]:
    """The label and two sides of each formula. A wrong one never stands without the right one."""
    shown = []
    for name, printed, _, _, right, number in result.formulas:
        slip = {f"{number} as printed (wrong): ": printed, f"{number} corrected: ": right}
        versions = {"": printed} if right is None else slip
        shown += [(label, name, sp.S(formula)) for label, formula in versions.items()]
    return dict.fromkeys(shown)  # Several may differ only in `where`.


def _as_text(result: Result) -> list[str]:
    entry, (statement, *details) = result.entry, _sentences(result)
    details += [f"{label}{name} = {formula}" for label, name, formula in _formulas(result)]
    head = f"{result.label:12} {entry.paper} {entry.where}: {statement} (lesson {entry.lesson:02})"
    return [head, *(INDENT + line for line in details)]


def _as_row(result: Result) -> str:
    from ..lessons import find  # Slow to import, and a terminal needs no links.

    entry = result.entry
    statement, *details = map(escape, _sentences(result))
    text = re.sub(r"_(\w+)", r"<sub>\1</sub>", "<br>".join([f"<b>{statement}</b>", *details]))
    for label, name, formula in _formulas(result):
        long = formula.is_Add and len(latex(formula)) > LONG
        terms = map(latex, formula.as_ordered_terms() if long else [formula])
        equation = escape(r"$ $\displaystyle {} + ".join(terms)).replace("+ -", "-")
        style = TINT * ("wrong" in label)
        text += rf'<p style="margin:0.5em 0;{style}">{label}$\displaystyle {name} = {equation}$</p>'
    lesson = f"{entry.lesson:02}"
    return (
        f"<tr>{CELL}{entry.paper} {entry.where}<br><b>{result.label}</b><br>"
        f'<a href="{find(lesson)[0].name}">lesson&nbsp;{lesson}</a></td>{CELL}{text}</td></tr>'
    )


class Report(list[Result]):
    """Results, which a notebook shows as a table with links to the lessons."""

    remarks: Iterable[str] = ()  # what a look-up has to say besides its entries

    def summary(self) -> str:
        counts = Counter(result.label for result in self)
        return f"{len(self)} entries: " + ", ".join(f"{counts[label]} {label}" for label in counts)

    def __repr__(self) -> str:
        lines = [*(line for result in self for line in _as_text(result)), *self.remarks]
        return "\n".join(
            textwrap.fill(line.translate(ASCII), WIDTH, subsequent_indent=INDENT) for line in lines
        )

    def _repr_html_(self) -> str:
        rows = "\n".join(map(_as_row, self))
        table = rows and f"<table><tr><th>Where</th><th>Statement</th></tr>\n{rows}</table>"
        return table + "".join(f"<p>{remark}</p>" for remark in self.remarks)


def run(entries: Iterable[Entry]) -> Report:
    """Compute the verdict of each entry afresh.

    Parameters
    ----------
    entries
        Some or all of ``ledger.ENTRIES``.

    Returns
    -------
    Report
        One result for each.

    Examples
    --------
    >>> from tlsmetro.course import ledger
    >>> ledger.run(e for e in ledger.ENTRIES if e.paper == "Rabi" and 29 in e.equations)
    proved       Rabi (29), (32), (64): The click probability (lesson 01)
                 p = 4*b**2*sin(q*t/2)**2/q**2
    """
    return Report(entry.run() for entry in progress(list(entries), "entry"))
