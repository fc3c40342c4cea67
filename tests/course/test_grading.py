"""Assignments under the real nbgrader, with its exchange in a local folder."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from careless import careless
from nbformat import v4

from tlsmetro.cli import main
from tlsmetro.course import lessons
from tlsmetro.course.sources import assigned

pytestmark = pytest.mark.release


def nbgrader(*words, cwd):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # for alembic
    command = ["nbgrader", *map(str, words)]
    # Whether a progress bar appears, and where it starts, depends on the clock.
    env = os.environ | {"PATH": path, "TQDM_DISABLE": "1"}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def generate(source, course):
    assert main(["export", "nbgrader", str(source), "--output", str(course), "--force"]) == 0
    nbgrader("generate_assignment", source.stem, "--force", cwd=course)
    return course / "release" / source.stem / source.name


def answered(released, answers):
    notebook = lessons.read(released)
    gaps = [cell for cell in notebook.cells if lessons.role(cell) == "gap"]
    for gap, answer in zip(gaps, answers, strict=True):
        gap.source = answer
    return nbformat.writes(notebook).encode()


def marks(name, course):
    nbgrader("autograde", name, cwd=course)
    nbgrader("export", cwd=course)
    rows = csv.DictReader((course / "grades.csv").read_text().splitlines())
    return {row["student_id"]: float(row["score"]) for row in rows}


def results(path):
    """What the lesson's own cells show."""
    cells = [c for c in lessons.read(path).cells if c.cell_type == "code" and not lessons.role(c)]
    return [
        "".join(o.get("text") or o.get("data", {}).get("text/plain") or o.ename for o in c.outputs)
        for c in cells
    ]


@pytest.mark.parametrize("source", lessons.paths(), ids=lambda path: path.stem)
def test_every_exercise_is_marked_on_its_own_answer(source, tmp_path):
    notebook, released = lessons.read(source), generate(source, tmp_path)
    for cell in lessons.read(released).cells:
        assert lessons.role(cell) not in ("solution", "answer")
        assert lessons.role(cell) != "check" or cell.source.count('"') == 2, "only the gap's id"
    code = [c.source for c in notebook.cells if c.cell_type == "code" and not lessons.role(c)]
    names, exercises = set().union(*map(assigned, code)), list(lessons.exercises(notebook))
    students = {
        "careless": [careless(exercise, names) for exercise in exercises],
        "emptied": [""] * len(exercises),
        "raising": [f"{careless(exercise, names)}\n1 / 0" for exercise in exercises],
    }
    for student, answers in students.items():
        path = tmp_path / "submitted" / student / source.stem / source.name
        lessons.write(path, answered(released, answers))
    assert marks(source.stem, tmp_path) == {"careless": len(exercises), "emptied": 0, "raising": 0}
    first, *others = map(results, tmp_path.glob("autograded/*/*/*.ipynb"))
    assert others == [first, first]


def exercise(gap, check, solution):
    return [
        v4.new_code_cell(gap, metadata={"tags": ["gap"]}),
        v4.new_code_cell(check, metadata={"tags": ["check"]}),
        v4.new_markdown_cell(f"```python\n{solution}\n```", metadata={"tags": ["solution"]}),
    ]


def test_marks_survive_the_exchange_and_an_edit_of_the_lesson(tmp_path):
    choose = exercise("choice = ...", 'tm.check.choice(choice, "a", {"a": "Yes."})', 'choice = "a"')
    cells = [v4.new_code_cell("import tlsmetro as tm"), v4.new_code_cell("a = 2"), *choose]
    cells += exercise("def f():\n    return ...", "tm.check(f(), a)", "def f():\n    return 2")
    cells += exercise(choose[0].source, choose[1].source, 'choice = "a"')
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    source, course, home = tmp_path / "week.ipynb", tmp_path / "course", tmp_path / "home"
    nbformat.write(v4.new_notebook(cells=cells, metadata=kernel), source)
    generate(source, course)

    (tmp_path / "exchange").mkdir()
    home.mkdir()
    shared = [f"--Exchange.root={tmp_path}/exchange", f"--Exchange.cache={tmp_path}/cache"]
    shared += ["--course=tlsmetro", "week"]
    nbgrader("release_assignment", *shared, cwd=course)
    nbgrader("fetch_assignment", *shared, cwd=home)
    copy = home / "week" / "week.ipynb"
    assert "FAILED ON 3 CELL" in nbgrader("validate", copy, cwd=home)
    noisy = "import sys\ndef f():\n    print('A warning', file=sys.stderr)\n    return a"
    copy.write_bytes(answered(copy, ["choice = 'a'", noisy, "choice = 'a'"]))
    assert "passes all" in nbgrader("validate", copy, cwd=home)
    copy.write_bytes(answered(copy, ["choice = 'a'", noisy, ""]))
    nbgrader("submit", *shared, cwd=home)
    nbgrader("collect", *shared, cwd=course)

    cells[1].source += "  # a comment"
    cells[:0] = [v4.new_markdown_cell("Due on Friday.")]
    cells[3:3] = [v4.new_code_cell("b = 1"), *exercise("c = ...", "tm.check(c, b)", "c = 1")]
    nbformat.write(v4.new_notebook(cells=cells, metadata=kernel), source)
    generate(source, course)
    assert list(marks("week", course).values()) == [2]
