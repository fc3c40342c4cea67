"""Results of the ledger: in ASCII for a terminal, and as a typeset table for a notebook."""

import html
import re
import textwrap
from collections import Counter
from collections.abc import Iterable
from functools import partial

import sympy as sp

from .entry import Entry, Equation, Result

# A pipe on Windows has no Greek, so everything that the entries use has a plain spelling.
ASCII = str.maketrans(
    dict(zip("₀₁₂′−⟨⟩é", "012'-<>e", strict=True))
    | {"ω": "omega", "θ": "theta", "α": "alpha", "ρ": "rho", "φ": "phi", "π": "pi", "∞": "infinity"}
    | {"²": "^2", "⁴": "^4", "⁶": "^6", "⁸": "^8", "√": "sqrt ", "≤": "<=", "≥": ">=", "‖": "||"}
)
WIDTH, INDENT = 100, " " * 13
latex = partial(sp.latex, ln_notation=True, inv_trig_style="full")
LONG = 130  # Characters of LaTeX. A longer sum may be broken between its terms.


def _describe(result: Result) -> list[str]:
    """The statement, and then any evidence and note."""
    statement = "[reconstructed] " * result.entry.reconstructed + result.entry.statement
    evidence = "Counterexample: " * (result.status == "false") + result.evidence
    return [line for line in (statement, evidence, result.entry.note) if line]


def _as_text(result: Result) -> str:
    statement, *details = _describe(result)
    head = f"{result.label:12} {result.entry.where}: {statement} (lesson {result.entry.lesson:02})"
    lines = [line.translate(ASCII) for line in (head, *(INDENT + d for d in details))]
    return "\n".join(textwrap.fill(line, WIDTH, subsequent_indent=INDENT) for line in lines)


def _formula(equation: Equation) -> str:
    """An equation between dollars. MathJax does not wrap lines, so a long sum is in pieces."""
    printed = sp.S(equation.printed)
    long = printed.is_Add and len(latex(printed)) > LONG
    first, *rest = map(latex, printed.as_ordered_terms() if long else [printed])
    pieces = [f"{equation.name} = {first}", *(t if t[0] == "-" else f"+ {t}" for t in rest)]
    return " ".join(rf"$\displaystyle {{}} {html.escape(piece)}$" for piece in pieces)


def _cells(result: Result) -> list[str]:
    from ..lessons import find  # Slow to import, and a terminal needs no links.

    lines = [re.sub(r"_(\w+)", r"<sub>\1</sub>", html.escape(line)) for line in _describe(result)]
    formulas = dict.fromkeys(map(_formula, result.formulas))  # Several may differ only in `where`.
    shown = "".join(f'<p style="margin:0.5em 0">{formula}</p>' for formula in formulas)
    text = f"<b>{lines[0]}</b>{shown or '<br>'}{'<br>'.join(lines[1:])}"
    lesson = f"{result.entry.lesson:02}"
    link = f'<a href="{find(lesson)[0].name}">{lesson}</a>'
    return [html.escape(result.entry.where), text, result.label, link]


class Report(list[Result]):
    """Results, which a notebook shows as a table with links to the lessons."""

    def summary(self) -> str:
        counts = Counter(result.label for result in self)
        return f"{len(self)} entries: " + ", ".join(f"{n} {label}" for label, n in counts.items())

    def __repr__(self) -> str:
        return "\n".join(map(_as_text, self))

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            style = 'style="text-align:left;vertical-align:top"'
            return "<tr>" + "".join(f"<{tag} {style}>{cell}</{tag}>" for cell in cells) + "</tr>"

        header = row("th", ["Where", "Statement", "Verdict", "Lesson"])
        return "\n".join(["<table>", header, *(row("td", _cells(r)) for r in self), "</table>"])


def run(entries: Iterable[Entry]) -> Report:
    """Compute the verdict of each entry afresh.

    >>> from tlsmetro.course import ledger
    >>> ledger.run(e for e in ledger.ENTRIES if e.paper == "Rabi" and e.equations == (16,))
    proved       (16): The CFI in closed form (lesson 02)
    """
    return Report(entry.run() for entry in entries)
