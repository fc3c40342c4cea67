"""Cut a lesson into slides that fit a screen, as one HTML file that needs no network."""

import base64
import functools
import html
import io
import math
import re
from collections.abc import Iterator
from pathlib import Path

import ziamath
from nbconvert import SlidesExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode, v4
from PIL import Image

from . import lessons

ROWS, COLUMNS = 18.5, 95  # lines of prose on a slide, and characters in a line
CODE_ROW, PICTURE_ROWS = 0.72, 12
SQUEEZE = 3  # rows by which a slide may run over, to keep a short paragraph on it
LONG_CODE = 12  # lines; longer code is shown by its outputs alone
IMPORTS, TABLE = r"((import|from) .*\n*)+", r"(?s)<table>.*</tr>.*</table>\s*$"
RESPELLINGS = {  # LaTeX that ziamath draws badly
    r"\\[lr]vert\b": "|",
    r"\\\\\[\w+]": r"\\\\",
    r"\\hat\s*(\{[^{}]*}|\\[a-zA-Z]+|\w)": r"{\\overset{ˆ}{\1}}",
    r"\\operatorname\{\w+}(?=\s*[\w\\])(?!\s*(_|\\left))": r"\g<0>\\,",
}


@functools.cache
def typeset(latex: str, inline: bool = False) -> str:
    """A formula as an SVG picture that scales with the text."""
    source = latex
    for pattern, replacement in RESPELLINGS.items():
        source = re.sub(pattern, replacement, source)
    try:
        svg = ziamath.Latex(source, size=100, inline=inline).svg()
    except Exception:  # its parser's errors share no base class
        raise ValueError(f"cannot typeset {latex!r:.80}: simplify it, or tag it no-slide") from None
    _, top, width, height = (
        float(n) / 100 for n in svg.split('viewBox="')[1].split('"')[0].split()
    )
    return (
        f'<img class="{"inline" if inline else "display"}" alt="{html.escape(latex)}" '
        f'style="width:{width:.2f}em;vertical-align:{-top - height:.2f}em" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'
    )


class Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return typeset(body, inline=True)

    def block_math(self, body: str) -> str:
        return typeset(body)

    def latex_environment(self, name: str, body: str) -> str:
        return typeset(rf"\begin{{{name}}}{body}\end{{{name}}}")


def markdown(source: str) -> str:
    renderer = Renderer(escape=False, exclude_anchor_links=True)
    page = MarkdownWithMath(renderer=renderer).render(source)
    # Browsers would break a line between a picture and its punctuation.
    return re.sub(r'\(?<img class="inline"[^>]*>[.,;:?)]+', r"<span class=whole>\g<0></span>", page)


def embed_pictures(cell: NotebookNode, folder: Path) -> None:
    """Put the pictures of a Markdown cell, pasted or in files under `folder`, into its text."""
    renderer = IPythonRenderer(
        embed_images=True, path=str(folder), attachments=cell.get("attachments")
    )
    render = MarkdownWithMath(renderer=renderer).render
    cell.source = re.sub(r"!\[.*?]\(.*?\)", lambda m: render(m[0]).strip(), cell.source)


def output_html(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        alt = html.escape(output.metadata.get("image/png", {}).get("alt", "A figure"))
        return f'<img class="figure" alt="{alt}" src="data:image/png;base64,{data["image/png"]}">'
    if "text/latex" in data:
        return typeset(data["text/latex"].strip("$"))
    if "text/markdown" in data:
        return markdown(data["text/markdown"])
    if "text/html" in data:
        formula = r"\$+([^$<>]+)\$+"
        return re.sub(formula, lambda m: typeset(html.unescape(m[1]), True), data["text/html"])
    return f"<pre>{html.escape(output.get('text') or data.get('text/plain', ''))}</pre>"


def paragraphs(source: str) -> Iterator[str]:
    """Split Markdown at blank lines outside code and formulas, and cut up long lists."""
    source = re.sub("<summary>(.*?)</summary>", r"#### \1", re.sub("</?details.*?>", "", source))
    for block in re.findall(r"(?:```.*?```|\s*\$\$.*?\$\$|[^\n]|\n(?!\n))+", source, re.S):
        block = block.strip("\n")
        if rows(block) > ROWS / 2 and re.match(r"[-*] |\d+\. ", block):
            yield from re.split(r"\n(?=[-*] |\d+\. )", block)
        elif block:
            yield block


def rows(text: str) -> float:
    """The rough height of a block of Markdown, in lines of prose."""
    if text.startswith("```"):
        return CODE_ROW * text.count("\n") + 0.5
    text, formulas = re.subn(r"\$\$.*?\$\$", "", text, flags=re.S)
    text, pictures = re.subn("<img.*?>", "", text)
    lines = re.split(r"\n(?=[-*|] |\d+\. )", re.sub(r"\\[a-zA-Z]+|]\(.*?\)|[${}_^]", "", text))
    prose = sum(math.ceil(len(line) / COLUMNS) for line in lines)
    return prose + 2.5 * formulas + PICTURE_ROWS * pictures + 0.6


def output_rows(output: NotebookNode) -> float:
    data = output.get("data", {})
    if "image/png" in data:
        width, height = Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).size
        return min(27 * height / width, ROWS - 1)
    if "text/latex" in data:
        return 3 + 1.5 * data["text/latex"].count(r"\\")
    return CODE_ROW * len((output.get("text") or data.get("text/plain", "")).splitlines()) + 0.8


def table_parts(table: str) -> Iterator[tuple[NotebookNode, float]]:
    """An HTML table in parts that fit a slide, each under the header row."""

    def height(lines: list[str]) -> float:
        texts = [re.sub("<.*?>", "", text) for line in lines for text in line.split("<br>")]
        return sum(0.85 * math.ceil(len(text) / (0.9 * COLUMNS)) + 0.2 for text in texts)

    header, *body = re.findall("<tr.*?</tr>", table, re.S)
    parts = [[header]]
    for line in body:
        if height([*parts[-1], line]) > ROWS - 2:
            parts.append([header])
        parts[-1].append(line)
    for part in parts:
        yield v4.new_raw_cell(f"<table>{''.join(part)}</table>"), height(part) + 0.6


def pieces(cell: NotebookNode) -> Iterator[tuple[NotebookNode, float]]:
    """The parts of a cell between which a slide may end, with their heights."""
    if cell.cell_type == "markdown":
        for text in paragraphs(cell.source):
            if re.match(r"\|.*\n\|[ :]*-", text):
                yield from table_parts(markdown(text))
            else:
                yield v4.new_markdown_cell(text), rows(text) + text.startswith("#")
    elif cell.cell_type == "code" and (cell.outputs or not re.fullmatch(IMPORTS, cell.source)):
        pictured = any("image/png" in output.get("data", {}) for output in cell.outputs)
        shown = not pictured and (cell.source.count("\n") < LONG_CODE or not cell.outputs)
        code = f"```python\n{cell.source}\n```"
        height = sum(map(output_rows, cell.outputs))
        tables = [
            o for o in cell.outputs if re.match(TABLE, o.get("data", {}).get("text/html", ""))
        ]
        if shown and not tables and rows(code) + height <= ROWS:
            yield v4.new_code_cell(cell.source, outputs=cell.outputs), rows(code) + height
        elif cell.outputs:
            for output in cell.outputs:
                if output in tables:
                    yield from table_parts(output_html(output))
                else:
                    yield v4.new_code_cell(outputs=[output]), output_rows(output)
        else:
            yield v4.new_code_cell(cell.source), rows(code)


def tag(notebook: NotebookNode) -> list[NotebookNode]:
    """Cells with slide types: a new slide at each heading or answer, and whenever one is full."""
    cells: list[NotebookNode] = []
    used, topic, after_heading = math.inf, "", False
    for cell in notebook.cells:
        own_type = cell.metadata.get("slideshow", {}).get("slide_type")
        marks = {*cell.metadata.get("tags", []), own_type, lessons.role(cell)}
        if marks & {"no-slide", "skip", "notes", "check", "hint"}:
            continue
        if marks & {"slide", "subslide", "solution", "answer"}:
            used, after_heading = math.inf, False
        for piece, height in pieces(cell):
            heading = piece.cell_type == "markdown" and piece.source.startswith("#")
            short = piece.cell_type == "markdown" and height < SQUEEZE
            new = not after_heading and (heading or used + height > ROWS + SQUEEZE * short)
            used, after_heading = height if new else used + height, heading
            if heading and piece.source.startswith(("# ", "## ")):
                topic = piece.source.partition("\n")[0].strip("# ")
            piece.metadata.update(slideshow={"slide_type": "slide" if new else "-"}, topic=topic)
            cells.append(piece)
        if marks & {"solution", "answer"}:
            used = math.inf
    return cells


def slides(notebook: NotebookNode, folder: Path) -> str:
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            embed_pictures(cell, folder)
    exporter = SlidesExporter(
        raw_template=Path(__file__).with_name("slides.html.j2").read_text(encoding="utf-8"),
        filters={"markdown": markdown, "output_html": output_html},
    )
    deck = v4.new_notebook(cells=tag(notebook))
    deck.metadata.title = deck.cells[0].source.partition("\n")[0].strip("# ") if deck.cells else ""
    return exporter.from_notebook_node(deck)[0]
