"""`tlsmetro lab`, `tlsmetro export` and scripts/refresh.py, on a small course made here."""

import base64
import io
import re
import runpy
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image

from tlsmetro.cli import main
from tlsmetro.course import lessons

REFRESH = Path(__file__).parents[1] / "scripts" / "refresh.py"


def lesson(solution="product = 6 * 7"):
    file = io.BytesIO()
    Image.new("L", (8, 4)).save(file, "png")
    png = base64.b64encode(file.getvalue()).decode()
    picture = new_output(
        "display_data", {"image/png": png}, metadata={"image/png": {"alt": 'A "<b>" curve'}}
    )
    return new_notebook(
        cells=[
            new_markdown_cell("# Products\n\nOn $x^2$. Then [go on](01_next.ipynb)."),
            new_code_cell("import tlsmetro as tm", outputs=[picture]),
            new_markdown_cell("### Exercise\n\nSix sevens?", metadata={"tags": ["exercise"]}),
            new_code_cell("product = ...", metadata={"tags": ["gap"], "wrong": ["product = 13"]}),
            new_code_cell("tm.check(product, 42.0)", metadata={"tags": ["check"]}),
            new_markdown_cell("Count on your fingers.", metadata={"tags": ["hint"]}),
            new_markdown_cell(f"```python\n{solution}\n```", metadata={"tags": ["solution"]}),
            new_markdown_cell("<details><summary>Answer</summary>\n\nIt doubles.\n\n</details>"),
        ]
    )


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    folder = tmp_path / "installed"
    folder.mkdir()
    for name in ("00_first", "01_next"):
        nbformat.write(lesson(), folder / f"{name}.ipynb")
    monkeypatch.setattr(lessons, "FOLDER", folder)
    monkeypatch.chdir(tmp_path)
    return folder


def test_lab_keeps_work_and_names_newer_lessons(course, capsys):
    def unpack():
        assert main(["lab", "mine", "--no-launch"]) == 0
        return capsys.readouterr().out

    unpack()
    mine = Path("mine/00_first.ipynb")
    assert mine.read_bytes() == (course / mine.name).read_bytes()
    mine.write_text("my work")
    assert "newer" not in unpack()
    nbformat.write(lesson("product = 42"), course / mine.name)
    for _ in range(2):
        report = unpack()
        assert "newer" in report and "00_first" in report and "01_next" not in report
    assert mine.read_text() == "my work"
    mine.rename("mine/old.ipynb")
    assert "newer" not in unpack()
    assert mine.read_bytes() == (course / mine.name).read_bytes()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("lab file/inside --no-launch", "choose another folder"),
        ("lab file --no-launch", "choose another folder"),
        ("lab --no-lunch", "unknown argument --no-lunch"),
        ("export handouts 7", "give one of 00, 01"),
        ("export handouts broken.ipynb", "not a notebook"),
        ("export slides -o file/inside", "choose another folder"),
        ("export handouts -o installed --force", "source notebook"),
    ],
)
def test_bad_input_gets_one_line(command, message, capsys):
    Path("file").touch()
    Path("broken.ipynb").write_text("[1, 2")
    assert main(command.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_an_unknown_command_gets_one_line():
    done = subprocess.run([sys.executable, "-m", "tlsmetro", "x"], capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and "export" in line


def test_export_overwrites_only_when_asked(capsys):
    Path("out").mkdir()
    Path("out/01_next.ipynb").write_text("mine")
    assert main(["export", "handouts", "-o", "out"]) == 2
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]
    assert main(["export", "handouts", "-o", "out", "--force", "0", "01_next"]) == 0
    assert "[2/2]" in capsys.readouterr().out
    assert "(01_next.ipynb)" in lessons.read(Path("out/01_next.ipynb")).cells[0].source


def test_a_handout_holds_no_answer_but_still_checks(capsys):
    assert main(["export", "handouts", "0"]) == 0
    (path,) = Path("export/handouts").iterdir()
    text = path.read_text(encoding="utf-8")
    for secret in ("6 * 7", "42.0", "= 13", "doubles", "image/png", "01_next"):
        assert secret not in text
    assert "fingers" in text
    cells = [cell.source for cell in lessons.read(path).cells if cell.cell_type == "code"]
    exec("\n".join([cells[0], "product = 42", cells[2], "product = 21", cells[2]]), {})
    assert re.search("Correct.*factor of 2", capsys.readouterr().out, re.S)


def test_a_solved_notebook_is_executed_and_a_false_solution_is_refused(course, capsys):
    nbformat.write(lesson("product = 84"), course / "01_next.ipynb")
    assert main(["export", "solved"]) == 2
    assert re.fullmatch(r".*01_next.*factor of 2\.\n", capsys.readouterr().err)
    (path,) = Path("export/solved").iterdir()
    (exercise,) = lessons.exercises(lessons.read(path))
    assert exercise.gap.source == "product = 6 * 7"
    assert "Correct" in exercise.check.outputs[0].data["text/plain"]


def test_slides_are_typeset_described_and_self_contained(course):
    notebook = lesson()
    notebook.cells.append(new_markdown_cell("\n\n".join(["word " * 60] * 12)))
    notebook.cells.append(new_markdown_cell("An aside", metadata={"tags": ["no-slide"]}))
    nbformat.write(notebook, course / "00_first.ipynb")
    assert main(["export", "slides"]) == 0
    source = Path("export/slides/00_first.slides.html").read_text(encoding="utf-8")
    page = BeautifulSoup(source, "html.parser")
    assert [image["alt"] for image in page("img")] == ["x^2", 'A "<b>" curve']
    assert all(tag["src"].startswith("data:") for tag in page(src=True))
    assert [tag["href"] for tag in page(href=True)] == ["01_next.slides.html"]
    slides = [section.get_text() for section in page("section")]
    assert max(text.count("word") for text in slides) <= 240
    assert "".join(slides).count("word") == 720
    assert not any("sevens" in text and "6 * 7" in text for text in slides)
    assert not any("aside" in text or "$" in text for text in slides)


def test_refresh_folds_executes_and_is_stable(course, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["refresh.py"])
    runpy.run_path(REFRESH, run_name="__main__")
    first, second = lessons.paths()  # equal but for their random cell ids
    assert first.read_bytes() == second.read_bytes()
    (exercise,) = lessons.exercises(lessons.read(first))
    assert exercise.solution.source.startswith("<details>")
    assert exercise.check.metadata.jupyter.source_hidden
    assert "Your turn" in exercise.check.outputs[0].data["text/plain"]
