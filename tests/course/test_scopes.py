"""A verdict depends on the present answer alone, and no answer disturbs the lesson."""

import copy

import pytest
from nbformat import v4

import tlsmetro as tm
from tlsmetro.course import lessons, sealing
from tlsmetro.course.sources import pack

RIGHT, WRONG, BLANK = "✓ Correct.", "✗ Not yet.", "✎ Your turn."
START = "import numpy as np\nimport tlsmetro as tm"
DATA = """
slope, data, rows, rng = 2, np.ones(3), [[1]], np.random.default_rng(0)
def draw():
    rows.append([2])
    return slope * rng.random()
"""
LATER = "print(slope, data, rows, draw(), np.pi, sum(data), tm.check is not None)"
LATER_SHOWS = "2 [1. 1. 1.] [[1], [2]] 1.2739233746429086 3.141592653589793 3.0 True\n"
CHOICE = 'tm.check.choice(choice, "{}", {{"a": "First.", "b": "Second."}})'


def exercise(gap, check, solution="pass"):
    return [
        v4.new_code_cell(gap, metadata={"tags": ["gap"]}),
        v4.new_code_cell(check, metadata={"tags": ["check"]}),
        v4.new_markdown_cell(f"```python\n{solution}\n```", metadata={"tags": ["solution"]}),
    ]


def sealed(*parts):
    cells = [c for p in parts for c in ([v4.new_code_cell(p)] if isinstance(p, str) else p)]
    notebook = v4.new_notebook(cells=cells)
    sealing.seal(notebook)
    return notebook


@pytest.fixture
def lesson():
    return sealed(
        START,
        DATA,
        exercise("n = 5\nprint('given')\ntotal = ...", "tm.check(total, n * slope + sum(data))"),
        exercise("choice = ...", CHOICE.format("a")),
        exercise("choice = ...", CHOICE.format("b")),
        exercise("def f(x):\n    return ...", "tm.check.function(f, lambda x: slope * x, [1, 4])"),
        "choice = 'b'\nfinished = True",
    )


@pytest.fixture
def tasks(kernel, lesson):
    """The exercises, once the lesson has been run as far as the first."""
    kernel.run_all(v4.new_notebook(cells=lesson.cells[:3]))
    return list(lessons.exercises(lesson))


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("slope = 13\ntotal = slope", RIGHT),
        ("total = 13\ntm = np = sum = data = draw = None\ndel rows", RIGHT),
        ("data *= 0\nrows[0].clear()\nrng.random()\ntotal = 13", RIGHT),
        ("slope = None\ndraw()\ntotal = 13", RIGHT),
        ("np.pi = 3\ntm.check = None\ntotal = 13", RIGHT),
        ("import sympy as s\ntotal = s.lambdify((), 13 * s.cos(0.0, evaluate=False), np)()", RIGHT),
        ("from sympy import *\ntotal: int = Integer(13)", RIGHT),
        ("%time total = 13", RIGHT),
        ("%%capture\nslope = 0\ntotal = 13", RIGHT),
        ("n = 0\ntotal = 3", WRONG),
        ("slope = 0\ntotal = 3", WRONG),
        ("slope = 0\ntotal = 13\n1 / 0", WRONG),
        ("total = 13 +", WRONG),
        ("slope = 0", BLANK),
        ("total = ...", BLANK),
    ],
)
def test_an_answer_changes_neither_its_check_nor_the_lesson(kernel, tasks, answer, verdict, ids):
    assert kernel.verdict(answer, tasks[0], ids).startswith(verdict)
    assert kernel.run(LATER) == LATER_SHOWS


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize(
    "spoilt", ["total = a", "total = total", "total = = 13", "1 / 0", "# later", "..."]
)
def test_an_earlier_answer_is_never_judged(kernel, tasks, spoilt, ids):
    assert kernel.verdict("total = 13", tasks[0], ids) == RIGHT
    assert RIGHT not in kernel.verdict(spoilt, tasks[0], ids)
    kernel.run("total = 13", ids and tasks[0].gap or None)
    assert RIGHT not in kernel.verdict(spoilt, tasks[0], ids)


def test_a_check_alone_asks_for_the_answer_since_its_cell_may_be_empty(kernel, tasks):
    assert kernel.verdict("total = 13", tasks[0]) == RIGHT
    assert "Run your answer's cell" in kernel.run(tasks[0].check.source)


def test_scratch_cells_do_not_reach_a_check(kernel, tasks):
    kernel.run("def f(x):\n    return slope * x", tasks[3].gap)
    kernel.run("total = 13", tasks[0].gap)
    kernel.run("data += 1\nslope = tm = np = sum = None")
    assert kernel.run(tasks[0].check.source) == kernel.run(tasks[3].check.source) == RIGHT
    assert kernel.verdict("total = 13", tasks[0]) == RIGHT


def test_an_answer_and_the_learners_other_cells_see_each_other(kernel, tasks):
    kernel.run("mine = 13", v4.new_code_cell())
    assert kernel.run("total = mine\nprint('so')\ntotal + 1", tasks[0].gap).split()[-1] == "14"
    assert kernel.run("total = float(total)\nprint(total)", v4.new_code_cell()) == "13.0\n"
    assert kernel.run(tasks[0].check.source) == RIGHT


def test_a_grader_sees_scratch_cells_as_the_learner_did(kernel, tasks):
    for source in ("slope = 13", "total = slope", "1 / 0"):
        kernel.run(source)
    assert kernel.run(tasks[0].strict_check) == RIGHT


def test_exercises_with_one_answer_name_are_kept_apart(kernel, tasks):
    kernel.verdict("total = 13", tasks[0], ids=False)
    assert kernel.verdict("choice = 'b'", tasks[1], ids=False).startswith(WRONG)
    assert kernel.run(tasks[2].check.source).startswith(BLANK)
    kernel.run("choice = 'b'", tasks[2].gap)
    kernel.run("choice = 'a'", tasks[1].gap)
    assert kernel.run(tasks[2].check.source) == f"{RIGHT} Second."
    assert kernel.run(tasks[1].check.source) == f"{RIGHT} First."


def test_an_editors_own_ids_are_learnt(kernel, tasks):
    cell = v4.new_code_cell(id="its-own")
    kernel.run("total = 13", cell)
    kernel.run("slope = 0", cell)
    assert "must set `total`" in kernel.run(tasks[0].check.source)
    assert kernel.names["slope"] == 2


def test_after_run_all_an_exercise_has_the_values_of_its_own_place(kernel):
    task = exercise("b = ...", "tm.check(b, a * len(c))")
    lesson = sealed(START, "a, c = 1, []", "c.append(0)", task, "a = 2\nb = 7\nc.clear()")
    kernel.run_all(lesson)
    (task,) = lessons.exercises(lesson)
    assert kernel.verdict("b = a", task) == kernel.verdict("b = 1", task) == RIGHT
    assert kernel.run("print(a, b)") == "2 7\n"


def test_a_lessons_own_cell_can_be_edited(kernel, lesson, tasks):
    kernel.run(DATA.replace("= 2,", "= 3,"), lesson.cells[2])
    assert kernel.verdict("total = 18", tasks[0]) == RIGHT


def test_a_fresh_kernel_is_told_what_to_run(kernel, lesson):
    task = next(lessons.exercises(lesson))
    assert "Run All" in kernel.verdict("total = 13", task)
    kernel.run(lesson.cells[1].source)
    assert "`slope` is missing" in kernel.verdict("total = 13", task)


@pytest.mark.parametrize(
    ("gap", "check", "answer"),
    [
        ("a = ...\nb = 2 * a", "tm.check(b, 6)", "a = 3\nb = 2 * a"),
        ("b = []\nfor i in (1, 2):\n    b.append(...)", "tm.check(b, [1, 2])", "b = [1, 2]"),
        ("b = [0, 0]\nb[1] = ...", "tm.check(b, [0, 2])", "b = [0, 2]"),
        ("...  # set b", "tm.check(b, 6)", "b = 6"),
        ("b = ...", "# Mine\nimport tlsmetro as tm\ntm.check(b, 6)", "b = 6"),
    ],
)
def test_any_shape_of_gap_can_open_a_notebook(kernel, gap, check, answer):
    lesson = sealed(exercise(gap, check, answer))
    kernel.run(lesson.cells[0].source)
    assert kernel.verdict(answer, next(lessons.exercises(lesson)), ids=False) == RIGHT


def test_an_error_in_an_authors_check_becomes_feedback(kernel):
    lesson = sealed(START, exercise("b = ...", "assert b.real == 6, 'Not six.'", "b = 6"))
    kernel.run_all(lesson)
    (task,) = lessons.exercises(lesson)
    for answer, words in ("b = 5", "Not six."), ("b = 'six'", "AttributeError"):
        verdict = kernel.verdict(answer, task)
        assert verdict.startswith(WRONG) and words in verdict


def test_sealing_hides_a_check_and_loses_nothing(lesson):
    assert not any("Second." in cell.source for cell in lesson.cells)
    again = copy.deepcopy(lesson)
    sealing.unseal(again)
    assert list(lessons.exercises(again))[2].check.source == CHOICE.format("b")
    sealing.seal(again)
    assert again == lesson


def test_sealing_again_keeps_what_an_author_has_added(lesson):
    lesson.cells[0].metadata.tags = ["setup"]
    next(lessons.exercises(lesson)).check.source += "\nprint('Well done')"
    sealing.seal(lesson)
    sealing.unseal(lesson)
    assert lesson.cells[0].source == START
    assert next(lessons.exercises(lesson)).check.source.endswith("sum(data))\nprint('Well done')")


def test_a_check_of_no_gap_runs_in_the_namespace_that_it_is_given(capsys):
    tm.check.sealed(pack("", "tm.check(a, 1)"), {"tm": tm, "a": 1})
    assert RIGHT in capsys.readouterr().out
