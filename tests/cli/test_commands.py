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
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image

from tlsmetro.cli import main
from tlsmetro.course import lessons

REFRESH = Path(__file__).parents[2] / "scripts" / "refresh.py"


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
            new_markdown_cell("It doubles.", metadata={"tags": ["answer"]}),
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
    exec("\n".join([cells[0], "product = 42", cells[3], "product = 21", cells[3]]), {})
    assert re.search("Correct.*factor of 2", capsys.readouterr().out, re.S)


@pytest.mark.parametrize(
    ("kind", "index", "change", "message"),
    [
        ("handouts", 3, {"source": "product = 42  # was ..."}, "is filled in"),
        ("nbgrader", 3, {"source": "product = 42"}, "is filled in"),
        ("handouts", 3, {"source": "print('checking...')\nproduct = 42"}, "is filled in"),
        ("handouts", 3, {"source": "product = ...\nproduct = 42"}, "is filled in"),
        ("handouts", 3, {"source": "product = table[..., 0]"}, "is filled in"),
        ("handouts", 3, {"source": "product = = ..."}, "not valid Python"),
        ("handouts", 0, {"source": "![A sketch](gone.png)"}, "no picture"),
        ("handouts", 4, {"metadata": {}}, "needs cells tagged"),
        ("handouts", 6, {"metadata": {}}, "needs cells tagged"),
        ("nbgrader", 4, {"source": "# A check.\nproduct == 42"}, "would pass any answer"),
    ],
)
def test_an_exercise_that_gives_itself_away_is_refused(kind, index, change, message, capsys):
    notebook = lesson()
    notebook.cells[index].update(change)
    nbformat.write(notebook, "mine.ipynb")
    assert main(["export", kind, "mine.ipynb"]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path("export").rglob("*.ipynb"))


def test_force_spares_a_working_copy():
    assert main(["lab", "mine", "--no-launch"]) == 0
    Path("mine/00_first.ipynb").write_text("my work")
    assert main(["export", "handouts", "0", "-o", "mine", "--force"]) == 2
    assert Path("mine/00_first.ipynb").read_text() == "my work"


def test_a_lesson_is_found_by_a_part_of_its_name_that_no_other_shares(course):
    assert lessons.find("Next") == [course / "01_next.ipynb"]
    with pytest.raises(ValueError, match="give one of"):
        lessons.find("t")


def test_an_export_takes_my_copy_or_none_and_names_its_source(course, capsys, monkeypatch):
    assert main(["lab", "mine", "--no-launch"]) == 0
    assert main(["export", "handouts", "01_next.ipynb"]) == 2
    assert "no file" in capsys.readouterr().err
    assert main(["export", "handouts", "1"]) == 0
    assert f"from {course / '01_next.ipynb'}" in capsys.readouterr().out
    monkeypatch.chdir("mine")
    for names in (["1"], ["next"], ["01_next.ipynb"], []):
        assert main(["export", "handouts", *names, "--force"]) == 0
        assert f"from {Path('01_next.ipynb').resolve()}" in capsys.readouterr().out
    Path("01_next-Copy1.ipynb").write_bytes(Path("01_next.ipynb").read_bytes())
    assert main(["export", "handouts", "1", "--force"]) == 2
    assert "ambiguous" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["handouts", "nbgrader"])
def test_a_lecturers_own_material_is_handed_out_or_named(kind, capsys):
    Image.new("L", (8, 4)).save("lab setup.png")
    Path("counts.csv").write_text("1,2")
    folds = [
        f"<details><summary>{title}</summary>\n\nBy Friday.\n\n</details>"
        for title in ("How to submit your answers", "Reminder: the Rabi solution")
    ]
    notebook = lesson()
    notebook.cells += map(new_markdown_cell, [*folds, "![Ours](lab%20setup.png)"])
    notebook.cells.append(new_code_cell("open('counts.csv')"))
    nbformat.write(notebook, "mine.ipynb")
    assert main(["export", kind, "mine.ipynb"]) == 0
    (path,) = Path("export").rglob("*.ipynb")
    *kept, picture, _ = (cell.source for cell in lessons.read(path).cells[-4:])
    assert kept == folds and picture.startswith("![Ours](data:image/png;base64,iVBOR")
    assert re.search("Left out: .*solution.*links.*counts.csv", capsys.readouterr().out)


def handed_out(*cells):
    """The sources of some cells, in the handout of a notebook with an odd name."""
    nbformat.write(new_notebook(cells=list(cells)), "Übung (3).IPYNB")
    assert main(["export", "handouts", "Übung (3).IPYNB"]) == 0
    cells = lessons.read(Path("export/handouts/Übung (3).ipynb")).cells
    return [re.sub(r"data:image/\S+?;base64,[\w+/=]+", "DATA", cell.source) for cell in cells]


def test_pictures_and_links_are_found_in_every_spelling():
    for name in ("it's.png", "a&b.png", "#1.png"):
        Image.new("L", (8, 4)).save(name)
    changed = {
        """<img src="it's.png">""": '<img src="DATA">',
        "<IMG SRC = 'a&amp;b.png'>": "<IMG SRC = 'DATA'>",
        "![a](%231.png) ![b](a&b.png?raw=true)": "![a](DATA) ![b](DATA)",
        "A stray `\n\n![a](a&b.png) `x`": "A stray `\n\n![a](DATA) `x`",
        "![a](attachment:a%20b.svg)": "![a](DATA)",
        "[![a](a&b.png)](x.ipynb) [b](<x y.ipynb> 'B')": "![a](DATA) b",
        "<a class=c href='x.ipynb'>b</a>": "b",
        "[a](Übung%20(3).ipynb)": "a",
    }
    kept = ["$n![x](y)$", "~~~\n![a](gone.png)\n~~~", r"\![a](gone.png)"]
    attachments = {"a b.svg": {"image/svg+xml": "<svg/>"}}
    cells = [new_markdown_cell(text, attachments=attachments) for text in [*changed, *kept]]
    assert handed_out(*cells) == [*changed.values(), *kept]


def test_the_files_that_a_notebook_needs_are_named(capsys):
    names = ["notes.pdf", "my sheet.txt", "helper.py", "script.py", "unused.csv"]
    for name in names:
        Path(name).touch()
    Path("runs").mkdir()
    handed_out(
        new_markdown_cell('[a](notes.pdf "A") [b][c]\n\n[c]: my%20sheet.txt'),
        new_code_cell(f"import helper\n%run script.py\nPath('runs') / '{'é' * 200}.csv'"),
    )
    assert re.findall(r"; ([^;]+) \(copy it", capsys.readouterr().out) == [
        *names[:2],
        "script.py",
        "runs",
        "helper.py",
    ]


@pytest.mark.parametrize("block", ["```Py\r\n{}\r\n```", "1. So:\n   ~~~python\n   {}\n   ~~~"])
def test_a_solution_may_stand_in_any_python_block(block):
    notebook = lesson()
    notebook.cells[6].source = block.format("product = 42")
    assert next(lessons.exercises(notebook)).code == "product = 42"


def test_a_number_finds_my_lesson_however_its_name_goes_on():
    for name in ("01-mine.ipynb", "._01-mine.ipynb"):
        Path(name).touch()
    assert lessons.find("1", lessons.paths(Path())) == [Path("01-mine.ipynb")]


def test_a_handouts_checks_can_be_opened_again():
    assert main(["export", "handouts", "0"]) == 0
    assert main(["export", "editable", "export/handouts"]) == 0
    cells = lessons.read(Path("export/editable/00_first.ipynb")).cells
    assert [cell.source for cell in cells[1:]] == [cell.source for cell in lesson().cells[1:6]]


def test_a_solved_notebook_is_executed_and_a_false_solution_is_refused(course, capsys):
    nbformat.write(lesson("product = 84"), course / "01_next.ipynb")
    assert main(["export", "solved"]) == 2
    assert re.fullmatch(r".*01_next.*factor of 2\.\n", capsys.readouterr().err)
    (path,) = Path("export/solved").iterdir()
    (exercise,) = lessons.exercises(lessons.read(path))
    assert exercise.gap.source == "product = 6 * 7"
    assert "Correct" in exercise.check.outputs[0].data["text/plain"]


def test_a_kernel_that_dies_is_blamed_on_its_cell(capsys):
    tolerated = new_code_cell("1 / 0", metadata={"tags": ["raises-exception"]})
    cells = [tolerated, new_code_cell("import os; os._exit(1)")]
    nbformat.write(new_notebook(cells=cells), "mine.ipynb")
    assert main(["export", "solved", "mine.ipynb"]) == 2
    assert "os._exit(1)', which stopped the kernel" in capsys.readouterr().err


def test_refresh_folds_executes_and_is_stable(course, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["refresh.py"])
    runpy.run_path(REFRESH, run_name="__main__")
    first, second = lessons.paths()  # equal but for their random cell ids
    assert first.read_bytes() == second.read_bytes()
    (exercise,) = lessons.exercises(lessons.read(first))
    assert exercise.solution.source.startswith("<details>")
    assert exercise.check.metadata.jupyter.source_hidden
    assert "Your turn" in exercise.check.outputs[0].data["text/plain"]


def test_the_site_names_its_missing_tools(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["build_site.py", "site"])
    monkeypatch.setitem(sys.modules, "myst_nb", None)
    with pytest.raises(SystemExit, match="uv run --group site"):
        runpy.run_path(REFRESH.with_name("build_site.py"), run_name="__main__")
