"""A lesson as slides for a hall, in one HTML file that needs no network.

Here we choose what is shown, what is left to the speaker's notes, and where a slide must begin.
The browser knows how tall things are, so ``slides.html`` carries over whatever does not fit.
"""

import re
from importlib.resources import files
from itertools import pairwise
from typing import Any

from bs4 import BeautifulSoup
from nbformat import NotebookNode

from .typesetting import listing, markdown, output, plain

# What a cell's tags, or its slide type in JupyterLab, make of it.
OMITTED = {"no-slide", "skip", "check"}
SPOKEN = OMITTED | {"notes", "hint", "answer"}  # An omitted cell is still needed for its macros.
STARTING = {"slide", "subslide", "solution"}
WHOLE = STARTING | {"fragment", "exercise", "gap"}

PREAMBLE = re.compile(r"(?s).*^(?=\w)", re.M)  # the code before a cell's last statement
SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z(]|$)(?<!Eq\. )(?<!Eqs\. )")
CUT = "\0"  # marks the ends of sentences, since no text holds it
# What is shown of a paragraph's sentences, by their HTML.
KEY = re.compile(
    r"""<strong>                            # a term in bold
    | \\(newcommand|def)                    # a macro, which the next sentence may need
    | ^[a-z]                                # the rest of a sentence, after a formula
    | ^(?!.*[.!][)"”]?(</\w+>)*$)           # a question, formula or picture; words that lead on
    """,
    re.S | re.X,
)
DISPLAYED = re.compile(r'<span class="math display">.*?</span>', re.S)
MACRO = re.compile(r"\\((re)?newcommand|def\b|DeclareMathOperator)")


def parsed(page: str) -> Any:
    """HTML with every tag closed, each fold open under its title, and no scripts or styles.

    JupyterLab ignores those in Markdown too.
    """
    soup = BeautifulSoup(page, "html.parser")
    for tag in soup(["script", "style"]):
        tag.decompose()
    for tag in soup(["details", "section", "main"]):
        tag.unwrap()
    for tag in soup("summary"):
        tag.name = "h4"
    return soup


class Deck:
    """Slides as they are built: for each, its title and then its blocks of HTML."""

    def __init__(self, left_out: list[str]) -> None:
        self.slides, self.left_out = [""], left_out
        self.title = self.topic = ""  # the last heading, and the last that was no exercise's
        self.ended = False  # whether the next thing shown starts a slide
        self.opening = True  # whether the next sentence follows a heading or a result

    def show(self, block: Any, opening: bool = False) -> None:
        if self.ended:
            self.slides.append(self.title)
        self.slides[-1] += str(block)
        self.ended, self.opening = False, opening

    def note(self, block: Any, opening: bool = False) -> None:
        self.slides[-1] += f'<aside class="notes">{block}</aside>'

    def add(self, cell: NotebookNode) -> None:
        source, metadata = cell.source, cell.metadata
        marks = {*metadata.get("tags", []), metadata.get("slideshow", {}).get("slide_type")}
        if marks & OMITTED and not MACRO.search(source):
            self.left_out.append("checks" if "check" in marks else "cells tagged no-slide")
            return
        if marks & STARTING:
            self.ended = self.opening = True
        spoken, whole = marks & SPOKEN, marks & WHOLE
        if cell.cell_type == "code":
            self.code(cell, whole, self.note if spoken else self.show)
            return
        page = parsed(plain(source) if cell.cell_type == "raw" else markdown(source))
        if page(class_="mermaid"):
            self.left_out.append("Mermaid diagrams (their code is shown)")
        if spoken or cell.cell_type == "raw":
            self.note(page)
        else:
            self.prose(page, whole)
        if "solution" in marks:
            self.title, self.ended = self.topic, True
        elif "exercise" not in marks:
            self.topic = self.topic if marks & {"hint", "answer"} else self.title
            self.ended |= source.rstrip("*_ \n").endswith("?")

    def prose(self, page: Any, whole: set) -> None:
        for element in page:
            if element.name in ("h1", "h2", "h3"):
                self.title, self.ended = str(element), True
                self.show("", opening=True)
            elif element.name == "p" and not whole:
                self.paragraph(element)
            elif element.name:
                self.show(element, opening=element.name == "h4")
            elif element.text.strip():
                self.show(f"<p>{element.output_ready()}</p>")

    def paragraph(self, element: Any) -> None:
        """Show the key sentences, and keep the whole paragraph for the speaker."""
        prose = str(element)
        for text in element(string=True, recursive=False):
            text.replace_with(SENTENCE_END.sub(CUT, text))
        for block in element(class_="display", recursive=False):
            block.insert_before(CUT)
            block.insert_after(CUT)
        parts = [part.strip() for part in element.decode_contents().split(CUT) if part.strip()]
        shown = [
            part
            for i, (part, following) in enumerate(pairwise([*parts, ""]))
            # The sentence before a question usually sets its scene.
            if KEY.search(part) or (self.opening and i == 0) or "?" in following
        ]
        if shown:
            self.show(f"<p>{' '.join(shown)}</p>")
        if shown != parts:
            self.note(DISPLAYED.sub("(formula)", prose))  # A copy would take an equation number.

    def code(self, cell: NotebookNode, whole: set, put: Any) -> None:
        source, blocks = cell.source, list(map(output, cell.outputs))
        if None in blocks:
            self.left_out.append(f"the interactive output of {source!r:.40}")
        results = "".join(str(parsed(block)) for block in blocks if block)
        # Printed lines, figures and tables explain themselves. A bare value needs its code.
        bare = any("execution_count" in shown for shown in cell.outputs)
        if not whole and bare and not re.search("<figure|<table", results):
            put(listing(PREAMBLE.sub("", source, 1)))
        (put if whole else self.note)(listing(source))
        if results:
            put(results, opening=True)


def slides(notebook: NotebookNode, left_out: list[str]) -> str:
    """The page of slides for a notebook. What it cannot hold is added to `left_out`."""
    deck = Deck(left_out)
    for cell in notebook.cells:
        deck.add(cell)
    if not any(cell.get("outputs") for cell in notebook.cells):
        left_out.append("results, since the notebook was saved without outputs")
    sections = "\n".join(f"<section>{slide}</section>" for slide in deck.slides if slide)
    mathjax = (files("mathjax") / "static/mathjax/es5/tex-svg-full.js").read_text("utf-8")
    page = (files(__package__) / "slides.html").read_text("utf-8")
    return page.replace("/* MathJax */", mathjax).replace("<!-- slides -->", sections)
