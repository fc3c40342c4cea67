"""What every lesson must satisfy. nbval, separately, re-runs each and compares its outputs."""

import copy
import re
from urllib.parse import unquote

import nbformat
import numpy as np
import pytest
import sympy as sp
from careless import careless

from tlsmetro.course import lessons, sealing
from tlsmetro.course.server import WIDGET_VIEW
from tlsmetro.course.sources import assigned

pytestmark = pytest.mark.parametrize("path", lessons.paths(), ids=lambda path: path.stem)


def cells(path, kind):
    return [cell for cell in lessons.read(path).cells if cell.cell_type == kind]


def test_file_is_small_valid_and_free_of_widget_state(path):
    notebook = lessons.read(path)
    nbformat.validate(notebook)
    assert path.stat().st_size < 1_000_000
    assert set(notebook.metadata) == {"kernelspec", "language_info", "tlsmetro"}
    assert notebook.cells[0].source.startswith("# "), "open with the title"


def test_coverage_of_the_papers_is_declared(path):
    for paper, items in lessons.read(path).metadata.tlsmetro.covers.items():
        assert paper in ("rabi", "thermometry")
        assert set(items) <= {"figures", "equations"}
        assert all(isinstance(n, int | str) for numbers in items.values() for n in numbers)


def test_cells_ran_in_order_without_complaint(path):
    code = cells(path, "code")
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    for cell in code:
        marks = cell.source + " ".join(cell.metadata.get("tags", []))
        assert "nbval" not in marks.lower(), "nbval must compare every cell"
        for output in cell.outputs:
            assert output.output_type != "error", cell.source
            assert output.get("name") != "stderr", output.text
            assert WIDGET_VIEW not in output.get("data", {})


def test_every_picture_has_alternative_text(path):
    for cell in cells(path, "code"):
        for output in cell.outputs:
            for kind in output.get("data", {}):
                if kind.startswith("image/"):
                    assert len(output.metadata.get(kind, {}).get("alt", "")) > 20, cell.source
    for cell in cells(path, "markdown"):
        assert "![]" not in cell.source
        assert all("alt=" in tag for tag in re.findall("<img[^>]*>", cell.source))


def test_links_resolve(path):
    for cell in cells(path, "markdown"):
        prose = re.sub(r"```.*?```|`[^`]*`|\$\$.*?\$\$|\$[^$]*\$", "", cell.source, flags=re.S)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert not target.startswith(".."), "an unpacked course holds only notebooks/"
            assert (path.parent / unquote(target)).exists(), target


def test_exercises_are_complete_and_folded(path):
    notebook = lessons.read(path)
    roles = [lessons.role(cell) for cell in notebook.cells]
    parts = [role for role in roles if role not in (None, "answer", "setup")]
    count = parts.count("gap")
    assert parts == ["exercise", "gap", "check", "hint", "solution"] * count
    assert count >= 4 or not path.name[0].isdigit()
    for cell, role in zip(notebook.cells, roles, strict=True):
        if role in ("hint", "solution", "answer"):
            assert cell.source.startswith("<details>") and cell.source.endswith("</details>")
        else:
            assert not re.search("<summary>.*(answer|solution)", cell.source, re.I), "tag it"
        if role == "check":
            assert cell.metadata.jupyter.source_hidden
        if role == "gap":
            assert cell.metadata.get("wrong"), f"no wrong answer for {cell.source}"


def test_checks_are_sealed_as_the_cells_now_stand(path):
    stored, fresh = lessons.read(path), lessons.read(path)
    sealing.seal(fresh)
    assert len(stored.cells) == len(fresh.cells), "run scripts/refresh.py"
    for old, new in zip(stored.cells, fresh.cells, strict=True):
        # The packed letters themselves depend on the version of zlib.
        outsides = [sealing.SEALED.sub("", cell.source) for cell in (old, new)]
        assert (old.id, outsides[0]) == (new.id, outsides[1]), "run scripts/refresh.py"


def contents(names):
    """What would show a change to any of these values, in place or not."""
    state = {name: getattr(value, "bit_generator", value) for name, value in names.items()}
    changeable = list | dict | set | np.ndarray | sp.Matrix
    return {
        name: copy.copy(value) if isinstance(value, changeable) else id(value)
        for name, value in state.items()
    } | {name: v.state for name, v in state.items() if isinstance(v, np.random.BitGenerator)}


def test_every_exercise_judges_the_present_answer_alone(path, kernel, monkeypatch):
    """As a learner does it: Run All, and then the exercises."""
    notebook = lessons.read(path)
    monkeypatch.chdir(path.parent)
    while notebook.cells and lessons.role(notebook.cells[-1]) != "solution":
        notebook.cells.pop()  # nbval runs the rest.
    kernel.run_all(notebook)
    own = set().union(*(assigned(c.source) for c in cells(path, "code") if not lessons.role(c)))
    own &= kernel.names.keys()
    before = contents({name: kernel.names[name] for name in own})
    for exercise in lessons.exercises(notebook):
        for wrong in exercise.gap.metadata.wrong:
            verdict = kernel.verdict(wrong, exercise)
            assert verdict.startswith("✗") and "Your cell raised" not in verdict, (wrong, verdict)
        verdict = kernel.verdict(careless(exercise, own), exercise)
        assert verdict.startswith("✓"), (exercise.code, verdict)
        assert kernel.run(exercise.check.source).startswith("✎"), "the gap may have been emptied"
        assert "ZeroDivisionError" in kernel.verdict(f"{exercise.gap.source}\n1 / 0", exercise)
    np.testing.assert_equal(contents({name: kernel.names[name] for name in own}), before)
