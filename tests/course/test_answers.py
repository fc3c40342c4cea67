from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from sympy import exp, pi, sin

import tlsmetro as tm
from tlsmetro.course.feedback import NotRight

x, y = sp.symbols("x y", real=True)
t = sp.Symbol("t", positive=True)


def feedback(check, *args):
    """What the learner is told, or None for a right answer."""
    with tm.check.strict():
        try:
            check(*args)
        except NotRight as fault:
            return str(fault)
    return None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (sin(2 * np.pi * x), sin(2 * pi * x)),
        (np.pi * x, pi * x),
        (exp(-t / np.pi), exp(-t / pi)),
        (1.054571817e-34 * x, 1054571817 * x / 10**43),
        (1 / (1 + exp(np.log(2) / t)), 1 / (1 + 2 ** (1 / t))),
        (np.exp(-0.3) * x, exp(-sp.Rational(3, 10)) * x),
        (x * (1 / 3), x / 3),
    ],
)
def test_a_float_means_the_same_on_either_side(one, other):
    for answer, expected in (one, one), (one, other), (other, one):
        assert feedback(tm.check, answer, expected) is None
    assert feedback(tm.check, one * 1.000001, other)


def test_a_tiny_term_counts():
    assert "should not contain `x`" in feedback(tm.check, y + 1.054571817e-34 * x, y)


def test_an_integral_is_not_left_to_sympy():
    area = t * sp.Integral(abs(sp.cos(x)), (x, -pi / 2, pi / 2))
    assert feedback(tm.check, area, 2 * t) is None


def test_symbols_that_cancel_may_stand_in_a_number():
    third = sin(x) ** 2 / 3 + sp.cos(x) ** 2 / 3
    assert feedback(tm.check, third, 1 / 3) is None
    assert feedback(tm.check, third, sp.Rational(1, 3)) is None
    assert "a single number" in feedback(tm.check, sin(x) ** 2 / 3, 1 / 3)


@pytest.mark.parametrize("answer", [[1000.0], [1000.0, 1000.0], [999.0, 999.1]])
def test_one_value_is_not_two_roots(answer):
    assert "1 of 2" in feedback(tm.check.roots, answer, [999, 1001])


@pytest.mark.parametrize("size", [2, t])
def test_roots_may_come_as_sympy_gives_them(size):
    equation, roots = x**2 - size**2, [size, -size]
    forms = sp.solve(equation, x, dict=True), sp.Matrix(roots), [sp.Eq(x, r) for r in roots]
    for form in *forms, sp.solveset(equation, x), [*roots, size]:
        assert feedback(tm.check.roots, form, roots) is None
    assert "1 of 2" in feedback(tm.check.roots, forms[0][:1], roots)


@pytest.mark.parametrize(
    ("answer", "expected", "word"),
    [
        ("t**2", t**2, "quotes"),
        ("5", 5, "quotes"),
        ((10, 0), 1e4, "comma"),
        ((2, 5 * t), t, "comma"),
    ],
)
def test_quotes_and_commas_are_named(answer, expected, word):
    assert word in feedback(tm.check, answer, expected)
    assert word in feedback(tm.check.that, lambda guess: abs(guess - 21) < 1, answer)


def test_an_empty_answer_meets_no_condition():
    assert "empty" in feedback(tm.check.that, lambda a: np.asarray(a) > 1, [])
    assert feedback(tm.check.that, lambda a: len(a) == 0, []) is None


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Fraction(1, 3), 1 / 3),
        (Decimal("0.333"), 1 / 3),
        (sp.Limit(sin(x) / x, x, 0), 1),
        (sp.Integral(x, (x, 0, 1)), 0.5),
        (sp.solve(x - 2, dict=True), 2),
        (sp.solveset(x - 2), 2),
        (sp.Eq(x, 2), 2),
        (sp.solve(x - t, x, dict=True), t),
        (sp.solve([x - 1, y - t], [x, y]), (1, t)),
        (map(float, "12"), [1, 2]),
        ([t, 2], [t, 2]),
        (pd.Series([1, 2]), [1, 2]),
        (sp.Matrix([[1, 2]]), (1, 2)),
        (sp.Matrix([[t, 1]]), sp.Matrix([t, 1])),
        (np.array([[t, 0], [1, 1]]), sp.Matrix([[t, 0], [1, 1]])),
        (sp.Symbol(r"\omega_{0}"), sp.Symbol("omega_0", real=True)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_wrapping_of_an_answer_does_not_matter(answer, expected):
    assert feedback(tm.check, answer, expected) is None


def test_unwrapping_makes_no_wrong_answer_right():
    square = sp.Matrix([[t, 0], [1, 1]])
    for answer in square.T, [t, 0, 1, 1], [t, 0]:
        assert feedback(tm.check, answer, square)
    assert feedback(tm.check, {x: t, y: t}, t) and feedback(tm.check, [], t)
    assert feedback(tm.check.roots, [(2, 1)], [(1, 2)])
    assert feedback(tm.check.roots, sp.solveset(sin(x), x), [0, pi])


def test_roots_may_come_with_their_multiplicities():
    assert feedback(tm.check.roots, sp.roots((x - 3) ** 2 * (x + t), x), [3, -t]) is None
    assert feedback(tm.check.roots, sp.roots((x - 3) ** 2 * (x + 1)), (1, 2))


@pytest.mark.parametrize("form", [sp.Integer, Fraction, np.atleast_1d, lambda n: sp.Matrix([n])])
def test_a_condition_takes_a_number_in_any_form(form):
    def level(degrees):
        return bool(np.cos(np.radians([degrees, 0])).sum() > 1.9) or "Too steep."

    assert feedback(tm.check.that, level, form(10)) is None
    assert feedback(tm.check.that, level, form(80)) == "Too steep."


def test_a_condition_still_sees_an_exact_answer():
    assert feedback(tm.check.that, lambda a: a == pi / 4, pi / 4) is None
    assert feedback(tm.check.that, lambda a: len(a) == 2 or "Two.", np.ones(1)) == "Two."
    assert feedback(tm.check.that, lambda a: not a > 1, None)


@pytest.mark.parametrize(("answer", "right"), [("f(x)", "f(x)"), (["B"], "b"), ("T", "T"), (2, 2)])
def test_an_option_may_be_any_text(answer, right):
    options = {option: f"Not {option}." for option in ("f(x)", "b", "t", "T", 2)}
    assert feedback(tm.check.choice, answer, right, options) is None
    assert feedback(tm.check.choice, answer, "t", options) == f"Not {right}."
