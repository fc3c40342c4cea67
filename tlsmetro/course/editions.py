"""A lesson as a handout, a solved or editable notebook, an nbgrader source or slides."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from . import lessons, sealing
from .references import References
from .sources import assigned


def make(kind: str, source: Path, links: Mapping[Path, str]) -> tuple[str, list[str]]:
    """The text of one edition of the notebook at `source`, and what it leaves out."""
    notebook, left_out = lessons.read(source), list[str]()
    references = References(source.parent, links, left_out)
    if kind in ("editable", "slides"):
        sealing.unseal(notebook)
    elif kind == "solved":
        solve(notebook, source.parent)
    else:
        withhold(notebook, graded=kind == "nbgrader")
        left_out.append("cells tagged solution or answer, and outputs")
    for cell in notebook.cells:
        if kind != "editable":
            cell.metadata.pop("wrong", None)
            references.resolve(cell)
        if kind != "slides":
            references.name_files(cell.source)
    if kind == "slides":
        from .slides import slides  # nbconvert is slow to import

        return slides(notebook, left_out), left_out
    return nbformat.writes(notebook) + "\n", left_out


def drop(notebook: NotebookNode, role: str) -> None:
    notebook.cells = [cell for cell in notebook.cells if role not in cell.metadata.get("tags", [])]


def withhold(notebook: NotebookNode, graded: bool) -> None:
    """Seal the checks, and take out all else that gives an answer away."""
    drop(notebook, "answer")
    answers = sealing.seal(notebook)
    if graded:
        mark_for_grading(notebook, answers)
    drop(notebook, "solution")
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if "outputs" in cell:  # They would settle the predictions.
            cell.outputs, cell.execution_count = [], None


def solve(notebook: NotebookNode, folder: Path) -> None:
    """Fill every gap, open the folds and run the lesson. Every check must pass."""
    sealing.seal(notebook, allow_filled=True)
    exercises = list(lessons.exercises(notebook))
    checks = [exercise.check.source for exercise in exercises]
    for exercise in exercises:
        exercise.gap.source, exercise.check.source = exercise.code, exercise.strict_check
    lessons.execute(notebook, folder)
    for exercise, check in zip(exercises, checks, strict=True):
        exercise.check.source = check
    for cell in notebook.cells:
        if lessons.role(cell) in ("solution", "answer"):
            cell.source = cell.source.replace("<details>", "<details open>", 1)


def mark_for_grading(notebook: NotebookNode, answers: Mapping[str, list[str]]) -> None:
    """One point for each exercise, from a hidden check. The other code is locked.

    nbgrader matches a submission's cells by name. So a cell is named after what it assigns, and
    keeps that name when it is corrected, or when others are inserted.
    """
    seen: Counter[str] = Counter()

    def mark(cell: NotebookNode, kind: str, names: Iterable[str], **fields: object) -> None:
        name = re.sub(r"[^\w-]", "_", "-".join([kind, *sorted(names)]), flags=re.ASCII)[:60]
        seen[name] += 1
        plain = {"schema_version": 3, "grade": False, "solution": False, "locked": True}
        marks = plain | {"task": False, "grade_id": f"{name}-{seen[name]}"} | fields
        cell.metadata["nbgrader"] = marks | cell.metadata.get("nbgrader", {})  # The author's stay.

    for exercise in lessons.exercises(notebook):
        gap, check = exercise.gap, exercise.check
        mark(gap, "answer", answers[gap.id], solution=True, locked=False)
        mark(check, "exercise", answers[gap.id], grade=True, points=1)
        gap.source += f"\n### BEGIN SOLUTION\n{exercise.code}\n### END SOLUTION"
        packed = sealing.SEALED.findall(check.source)[0]
        check.source = (
            "# Run this cell to see that you have answered. It is marked after you submit.\n"
            f'import tlsmetro as tm\n\ntm.check.graded(\n    "{gap.id}",\n'
            f"    ### BEGIN HIDDEN TESTS{packed}\n    ### END HIDDEN TESTS\n)"
        )
    for cell in notebook.cells:
        if cell.cell_type == "code" and "nbgrader" not in cell.metadata:
            mark(cell, lessons.role(cell) or "cell", assigned(cell.source))
