"""A check accepts every form of the right answer, and says something useful about the rest."""

import numpy as np
import pytest
import sympy as sp

import tlsmetro as tm
from tlsmetro.course.feedback import Feedback, NotRight

x, t, q = sp.symbols("x t q", positive=True)
plain_x = sp.Symbol("x")


def outcome(check, *args, **options):
    try:
        with tm.check.strict():
            check(*args, **options)
    except NotRight as fault:
        return f"{fault.status}: {fault}"
    return "right"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (1.41, 2**0.5),
        (sp.sqrt(2), 2**0.5),
        (np.array([0.25]), sp.Rational(1, 4)),
        (1e-17, 0),
        (np.inf, np.inf),
        (sp.oo, np.inf),
        ([1, 2j], np.array([1, 2j])),
        ([3, x + x], (3.0, 2 * x)),
        (np.eye(2), sp.eye(2)),
        (1 - sp.cos(x) ** 2, sp.sin(x) ** 2),
        (plain_x**2, x**2),
        (sp.Symbol("b0"), sp.Symbol("b_0", positive=True)),
        (sp.Symbol("x", real=True) / 3, x / 3),
        (1 / 3 * x**0.5, sp.sqrt(x) / 3),
        (2 * np.pi * x, 2 * sp.pi * x),
        (sp.Eq(q, 2 * x), 2 * x),
        (sp.sin(t * x).series(x, 0, 2), t * x),
        (sp.Derivative(plain_x**2, plain_x), 2 * x),
        ([[plain_x, 0], [0, 1]], sp.diag(x, 1)),
    ],
)
def test_equivalent_forms_pass(answer, expected):
    assert outcome(tm.check, answer, expected) == "right"


@pytest.mark.parametrize(
    ("answer", "expected", "feedback"),
    [
        (-3, 3, "sign"),
        (6, 3, "large by a factor of 2."),
        (3 / (2 * np.pi), 3, "small by a factor of 2π"),
        (3.05, 3, "within 3%"),
        (10, 3, "too high"),
        (0, 1e-20, "too low"),
        (np.inf, 3, "too high"),
        (3, np.inf, "too low"),
        (np.nan, 3, "NaN"),
        ("3", 3, "single number"),
        (None, 3, "single number"),
        (x, 3, "single number"),
        (np.sin, 3, "single number"),
        ([3, 3], 3, "a single number, not `[3, 3]`"),
        ([1, [2, 3]], [1, 2], "array of numbers"),
        ([1, 5], [1, 2], "1 of 2"),
        ((1, -2), (1, 2), "Part 2 of 2: The sign"),
        (1, (1, 2), "2 parts"),
        (-x, x, "sign"),
        (x / 2, x, "small by a factor of 2."),
        (2 * sp.pi * sp.diag(x, 1), sp.diag(x, 1), "large by a factor of 2π"),
        (x * (1 + sp.Rational(1, 10**6)), x, "not equivalent"),
        (39.48 / x**2, 4 * sp.pi**2 / x**2, "rounded a constant"),
        (x * t, x, "should not contain `t`"),
        (3, x, "should depend on `x`"),
        (3, t * (sp.sin(x) ** 2 + sp.cos(x) ** 2), "should depend on `t`."),
        ("x", x, "SymPy expression"),
        (None, x, "SymPy expression"),
        (x > 1, x, "SymPy expression"),
        (sp.nan, x, "could not be compared"),
        (sp.Function("f")(x), x, "not equivalent"),
        (x, sp.diag(x, 1), "2 × 2"),
        (sp.diag(x, 1), x, "SymPy expression"),
    ],
)
def test_wrong_answers_are_explained(answer, expected, feedback):
    result = outcome(tm.check, answer, expected)
    assert result.startswith("wrong") and feedback in result


def test_an_authors_mistake_comes_before_the_usual_ones():
    assert outcome(tm.check, 4, 2, mistakes=[(4, "Not squared.")]) == "wrong: Not squared."
    assert outcome(tm.check, 1, x, mistakes=[(1, "A limit.")]) == "wrong: A limit."
    assert outcome(tm.check, (2, 1), (1, 2), mistakes=[((2, 1), "Swap.")]).endswith("Swap.")


def test_tolerance_domain_and_abbreviations():
    assert outcome(tm.check, 401, 400, rtol=0) != "right"
    assert outcome(tm.check, sp.Abs(1 - x), 1 - x, domain={x: (0, 1)}) == "right"
    assert outcome(tm.check, sp.Abs(1 - x), 1 - x) != "right"
    for answer in (q**2, x**2 + t**2):
        assert outcome(tm.check, answer, q**2, where={q: sp.sqrt(x**2 + t**2)}) == "right"
    with pytest.raises(TypeError, match="rtoll"):
        tm.check(1, 1, rtoll=0)


@pytest.mark.parametrize(
    ("answer", "expected", "feedback"),
    [
        ({3, -1}, [-1, 3], "right"),
        (np.array([3.001, -1]), np.array([-1, 3]), "right"),
        (sp.FiniteSet(-plain_x, plain_x), [x, -x], "right"),
        ([], [], "right"),
        (3, [-1, 3], "wrong: What you have is right, but you have found 1 of 2"),
        ([3, 3], [-1, 3], "wrong: What you have is right"),
        ([1, -3], [-1, 3], "wrong: The sign is wrong"),
        ([-2, 6], [-1, 3], "wrong: Your answer is too large by a factor of 2"),
        ([-1, 3, 7], [-1, 3], "wrong: Values that do not belong: 1"),
        ([], [-1, 3], "wrong"),
        ("none", [-1, 3], "wrong"),
    ],
)
def test_roots(answer, expected, feedback):
    assert outcome(tm.check.roots, answer, expected).startswith(feedback)


def test_each_choice_has_its_own_feedback():
    options = {"a": "No.", "b": "Yes."}
    assert outcome(tm.check.choice, " B ", "b", options) == "right"
    assert outcome(tm.check.choice, "a", "b", options) == "wrong: No."
    assert '`"a"`, `"b"`' in outcome(tm.check.choice, 7, "b", options)


@pytest.mark.parametrize(
    ("answer", "feedback"),
    [
        (lambda v: v * v, "right"),
        (lambda v: np.multiply(v, v, out=v), "right"),
        (lambda v: v / 0 * 0, "NaN"),
        (lambda v: v[5], "raised `IndexError"),
        (lambda: 1, "raised `TypeError"),
        (lambda v: None, "`return`"),
        (lambda v: v, "Square it."),
        (lambda v: ..., "blank"),
        (lambda v: v * ..., "blank"),
        (4.0, "should be a function"),
    ],
)
def test_functions(answer, feedback):
    inputs, mistakes = [np.array([2.0, 3.0])], [(abs, "Square it.")]
    assert feedback in outcome(tm.check.function, answer, np.square, inputs, mistakes=mistakes)


def test_a_long_input_does_not_bury_the_feedback():
    feedback = outcome(tm.check.function, lambda m: -np.trace(m), np.trace, [np.eye(2)])
    assert feedback == "wrong: With one of our inputs: The sign is wrong."


def test_conditions():
    assert outcome(tm.check.that, lambda a, b: a < b, 1, 2) == "right"
    assert outcome(tm.check.that, lambda a: a > 0, np.array([1, -1]), otherwise="No") == "wrong: No"
    assert "must be" in outcome(tm.check.that, lambda n: tm.Rabi(t=n).cfi(1) > 0, -1)


@pytest.mark.parametrize("blank", [..., (1, ...), [[...]], np.array([..., 1]), {"a": ...}])
def test_a_blank_is_invited_but_fails_a_strict_check(blank, capsys):
    assert outcome(tm.check, blank, 1).startswith("blank")
    assert outcome(tm.check.that, bool, blank).startswith("blank")
    tm.check(blank, 1)
    assert "Your turn" in capsys.readouterr().out


def test_feedback_is_escaped():
    page = Feedback("wrong", "not `<img src=x>` & <b>")._repr_html_()
    assert "<code>&lt;img src=x&gt;</code> &amp; &lt;b&gt;" in page


def test_a_loose_tolerance_names_no_factor_by_coincidence():
    assert "factor" not in outcome(tm.check, 0.5, 0.02, atol=0.01)
    assert "factor of 2" in outcome(tm.check, 0.04, 0.02, atol=0.01)
