"""Turn exercises as an author writes them into what a learner gets, and back.

Sealing packs each check, and adds a setup cell with the outline that ``scopes.py`` follows.
"""

import ast
import re
import textwrap
from collections import Counter
from typing import Any

from nbformat import NotebookNode, v4

from . import lessons
from .sources import HEADING, as_python, assigned, cell_id, pack, unpack

SETUP_HEADING = "# Run this cell to set up the exercises."
SEALED = re.compile(
    r'(?:import tlsmetro as tm\s+)?tm\.check\.sealed\(((?:\s*"[\w+/=]+")+),\s*globals\(\)[^)]*\)'
)
OUTLINE = re.compile(r"(?m)^tm\.check\.outline\($")  # Its tag may be on an author's cell too.
WIDTH = 92  # characters in a line of a packed string, which ruff then leaves alone


def unseal(notebook: NotebookNode) -> None:
    """Make every check plain to read and edit, and drop the setup cell."""
    notebook.cells = [cell for cell in notebook.cells if not OUTLINE.search(cell.source)]
    for cell in notebook.cells:
        if lessons.role(cell) == "check":
            cell.metadata.pop("jupyter", None)
            # Base 64 skips the quotes and line breaks.
            source = SEALED.sub(lambda sealed: unpack(sealed[1])[1], cell.source)
            cell.source = source.removeprefix(HEADING).strip()


def seal(notebook: NotebookNode, allow_filled: bool = False) -> dict[str, list[str]]:
    """Give a notebook the form that learners get. Sealing it again changes nothing.

    Returns the outline: the answer names of each code cell, by its id.
    """
    unseal(notebook)
    name_cells(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]
    outline: dict[str, list[str]] = {cell.id: [] for cell in code if lessons.role(cell) != "check"}
    for exercise in lessons.exercises(notebook):
        gap = exercise.gap.id
        scaffold, outline[gap] = divide(exercise, allow_filled)
        packed = quoted(pack(scaffold, exercise.check.source))
        hide(exercise.check, HEADING, f'sealed(\n{packed},\n    globals(),\n    gap="{gap}",\n)')
    if any(outline.values()):
        place = notebook.cells.index(code[0]) + 1  # after the imports, which nobody skips
        if outline[code[0].id]:  # But it must come before any gap.
            outline, place = {"setup": [], **outline}, place - 1
        words = " ".join(":".join([cell, *answers]) for cell, answers in outline.items())
        setup = v4.new_code_cell(id="setup", metadata={"tags": ["setup"]})
        hide(setup, SETUP_HEADING, f"outline(\n{quoted(words)},\n)")
        notebook.cells.insert(place, setup)
    return outline


def name_cells(notebook: NotebookNode) -> None:
    """Derive each cell's id from its source."""
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)  # the first with cell ids
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        seen[cell.source.strip()] += 1
        cell.id = cell_id(cell.source, seen[cell.source.strip()])


def quoted(text: str) -> str:
    lines = textwrap.wrap(text, WIDTH, drop_whitespace=False)
    return "\n".join(f'    "{line}"' for line in lines)


def hide(cell: NotebookNode, heading: str, call: str) -> None:
    """Make a collapsed cell that calls a method of ``tm.check``, even in a fresh kernel."""
    cell.source = f"{heading}\nimport tlsmetro as tm\n\ntm.check.{call}"
    cell.metadata["jupyter"] = {"source_hidden": True}


def parse(source: str) -> ast.Module:
    try:
        return ast.parse(as_python(source))
    except SyntaxError as error:
        raise ValueError(f"the cell {source!r:.60} is not valid Python: {error.msg}") from None


def mentioned(code: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}


def holds_blank(code: ast.AST) -> bool:
    """Whether ``...`` stands in the code, but not in a string or as in ``array[..., 0]``."""
    nodes = list(ast.walk(code))
    indices = [getattr(node.slice, "elts", []) for node in nodes if isinstance(node, ast.Subscript)]
    others = set(nodes).difference(*indices)
    return any(getattr(node, "value", None) is ... for node in others)


def divide(exercise: lessons.Exercise, allow_filled: bool) -> tuple[str, list[str]]:
    """The code of a gap that its check takes as given, and the names that are the learner's.

    Theirs is whatever is set by a statement that holds ``...``, or that uses such a name.
    """
    gap, check = exercise.gap.source, exercise.check.source
    if not re.search(r"^[^#\n]*\b(check[.(]|assert\b)", check, re.M):
        raise ValueError(f"the check {check!r:.60} would pass any answer: call tm.check in it")
    given, answers = "", set[str]()
    statement: Any
    for statement in parse(gap).body:
        code = ast.unparse(statement)
        afresh = isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)
        if holds_blank(statement) or answers & mentioned(statement.value if afresh else statement):
            changed = re.findall(r"^\s*(\w+)[.[]", code, re.M)  # as in `rows.append(...)`
            answers |= assigned(code) | assigned(gap).intersection(changed)
        else:
            given += f"{code}\n"
            answers -= assigned(code)
    needed = mentioned(parse(check))
    solved = assigned(exercise.code) & needed
    answers = answers & needed or solved - assigned(given)
    if not (answers or solved):
        raise ValueError(f"the check of {gap!r:.60} must use a name that its solution assigns")
    if not (answers or allow_filled):
        raise ValueError(f"the gap {gap!r:.60} is filled in: put ... in place of the answer")
    return given if assigned(given) & needed else "", sorted(answers or solved)
