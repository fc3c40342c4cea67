"""Markdown and cell outputs as HTML, with the formulas marked for MathJax."""

import json
import re
from html import escape

from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode

from .references import CODE, FORMULA, data_address

PICTURES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp")
# Code, pictures, addresses and tags come first, since a formula cannot be typeset in them.
PROSE = rf"(?x) {CODE} | !\[[^]]*] | ]\([^()]*\) | <[a-z]+\s[^<>]*=[^<>]*> | {FORMULA}"
MARK = "\ue000"  # of private use, so that no text holds it
render = MarkdownWithMath(IPythonRenderer(escape=False, exclude_anchor_links=True)).render


def markdown(source: str) -> str:
    """As in JupyterLab, formulas are set aside first, so that a ket cannot split a table's cell.

    Only those that are marked here are typeset, so a price stays a price.
    """
    formulas = []

    def set_aside(found: re.Match) -> str:
        if formula := found["inline"]:
            formulas.append(f'<span class="math">${escape(formula)}$</span>')
        elif formula := found["display"] or found["environment"]:
            formulas.append(f'<span class="math display">$${escape(formula)}$$</span>')
        else:
            return found[0]
        return f"{MARK}{len(formulas) - 1}{MARK}"

    page = render(re.sub(PROSE, set_aside, source))
    return re.sub(rf"{MARK}(\d+){MARK}", lambda found: formulas[int(found[1])], page)


def listing(code: str) -> str:
    return render(f"````python\n{code}\n````")


def plain(text: str) -> str:
    return f"<pre>{escape(strip_ansi(text).rstrip())}</pre>"


def figure(shown: NotebookNode, kind: str) -> str:
    details = shown.metadata.get(kind, {})
    # An explorer's caption only says how to get its sliders back.
    caption = "" if "tlsmetro" in shown.metadata else details.get("caption", "")
    return (
        f'<figure><img alt="{escape(details.get("alt", "A figure"))}" '
        f'src="{data_address(kind, shown.data[kind])}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )


def output(shown: NotebookNode) -> str | None:
    """One output of a code cell, or None if it needs a kernel, a script or a viewer of its own."""
    match shown:
        case {"text": text}:
            return plain(text)
        case {"ename": name, "evalue": message}:
            return plain(f"{name}: {message}")
    data = shown.data
    for kind in PICTURES:  # SymPy may add a coarse picture of a formula, which is passed over.
        if kind in data and "text/latex" not in data:
            return figure(shown, kind)
    match data:
        case {"text/html": page}:
            return None if "<script" in page else f'<div class="math">{page}</div>'
        case {"text/markdown": source}:
            return f"<div>{markdown(source)}</div>"
        case {"text/latex": formula}:
            return f'<div class="math result">{escape(formula)}</div>'
        case {"application/json": record}:
            return plain(json.dumps(record, indent=1, ensure_ascii=False))
        case {"text/plain": text} if len(data) == 1:
            return plain(text)
    return None
