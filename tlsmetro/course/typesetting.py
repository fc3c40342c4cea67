"""Markdown and cell outputs as HTML that needs no network: every formula becomes a picture.

Formulas and figures state their height in lines of prose, as ``data-rows``.
"""

import base64
import functools
import html
import io
import re
from typing import Any

import ziamath
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from PIL import Image

EM = 100  # the font size at which formulas are drawn
LINE_HEIGHT = 1.35  # in ems, as in the slides' style sheet
FIGURE_WIDTH = 27  # in lines of prose; the least at which a figure reads well
RESPELLINGS = {  # LaTeX that ziamath draws badly
    r"\\[lr]vert\b": "|",
    r"\\\\\[\w+]": r"\\\\",
    r"\\hat\s*(\{[^{}]*}|\\[a-zA-Z]+|\w)": r"{\\overset{ˆ}{\1}}",
    r"\\operatorname\{\w+}(?=\s*[\w\\])(?!\s*(_|\\left))": r"\g<0>\\,",
}


@functools.cache
def formula(latex: str, inline: bool = False) -> str:
    """A formula as an SVG picture that scales with the text."""
    source = latex
    for pattern, replacement in RESPELLINGS.items():
        source = re.sub(pattern, replacement, source)
    try:
        svg = ziamath.Latex(source, size=EM, inline=inline).svg()
    except Exception:  # its parser's errors share no base class
        raise ValueError(f"cannot typeset {latex!r:.80}: simplify it, or tag it no-slide") from None
    box = re.findall('viewBox="(.*?)"', svg)[0]
    _, top, width, height = (float(length) / EM for length in box.split())
    return (
        f'<img class="{"inline" if inline else "display"}" alt="{html.escape(latex)}" '
        f'style="width:{width:.2f}em;vertical-align:{-top - height:.2f}em" '
        f'data-rows="{height / LINE_HEIGHT:.1f}" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'
    )


class Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return formula(body, inline=True)

    def block_math(self, body: str) -> str:
        return formula(body)

    def latex_environment(self, name: str, body: str) -> str:
        return formula(rf"\begin{{{name}}}{body}\end{{{name}}}")

    def inline_html(self, html: str) -> str:
        # In looking for pictures to embed, nbconvert would close any other tag at once.
        return super().inline_html(html) if html.startswith("<img") else html


def markdown(source: str, **pictures: Any) -> str:
    """`pictures` says where to find those to embed: a folder's ``path``, and ``attachments``."""
    renderer = Renderer(escape=False, exclude_anchor_links=True, embed_images=True, **pictures)
    page = MarkdownWithMath(renderer=renderer).render(source)
    # Browsers would break a line between a picture and its punctuation.
    return re.sub(r'\(?<img class="inline"[^>]*>[.,;:?)]+', r"<span class=whole>\g<0></span>", page)


def output(shown: NotebookNode) -> str:
    """One output of a code cell, in the richest form that it has."""
    data = shown.get("data", {})
    if png := data.get("image/png"):
        alt = html.escape(shown.metadata.get("image/png", {}).get("alt", "A figure"))
        width, height = Image.open(io.BytesIO(base64.b64decode(png))).size
        return (
            f'<img class="figure" alt="{alt}" data-rows="{FIGURE_WIDTH * height / width:.1f}" '
            f'src="data:image/png;base64,{png}">'
        )
    if "text/latex" in data:
        return formula(data["text/latex"].strip("$"))
    if "text/markdown" in data:
        return markdown(data["text/markdown"])
    if "text/html" in data:
        dollars = r"\$+([^$<>]+)\$+"
        return re.sub(dollars, lambda m: formula(html.unescape(m[1]), True), data["text/html"])
    return f"<pre>{html.escape(shown.get('text') or data.get('text/plain', ''))}</pre>"
