"""Models that are Python code: a function, or a class of a few lines."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tlsmetro as tm

pytestmark = pytest.mark.filterwarnings("error")
from_function = tm.Model.from_function


def fringe(x, t, t2):
    return (1 - np.exp(-t / t2) * np.cos(x * t)) / 2


class Precession(tm.Response):
    resolution = 0.3

    def probability(self, x, t, t2):
        return fringe(x, t, t2)

    def state(self, x, t, t2):
        p, corner = fringe(x, t, t2), 0.5j * np.exp(-t / t2) * np.sin(x * t)
        return np.moveaxis(np.array([[p, corner], [corner.conj(), 1 - p]]), -1, 0)


@pytest.mark.parametrize("unit", [1, 1e-9])
def test_a_function_agrees_with_its_formula(unit):
    controls = {"t": np.array([0.5, 3]) * unit, "t2": 4 * unit}
    ours = from_function(fringe, 0.3 / unit, controls).with_readout(0.02, [0, 0.1])
    exact = tm.Ramsey(**controls).with_readout(0.02, [0, 0.1])
    x = np.linspace(0.1, 7, 9)[:, None] / unit
    for quantity in ("probabilities", "slope", "cfi"):
        assert_allclose(getattr(ours, quantity)(x), getattr(exact, quantity)(x), 1e-8)
    others = "t", "t2", "false_positive", "false_negative"
    sizes = abs(exact.gradient(x, *others)).max(axis=0)
    assert (abs(ours.gradient(x, *others) - exact.gradient(x, *others)) < 1e-9 * sizes).all()
    assert_allclose(ours.information(x, "t2"), exact.information(x, "t2"), 1e-7)
    assert ours.time == "t" and ours.duration[1] == 3 * unit
    assert pickle.loads(pickle.dumps(ours)).cfi(1).tolist() == ours.cfi(1).tolist()


def test_a_class_with_a_state_has_the_quantum_quantities():
    ours, exact = tm.Model(Precession(), t=2, t2=3), tm.Ramsey(t=2, t2=3)
    for quantity in ("qfi", "sld", "bloch"):
        assert_allclose(getattr(ours, quantity)(0.7), getattr(exact, quantity)(0.7), 1e-8, 1e-12)
    assert_allclose(ours.replace(t2=1e300).qfi([0, 0.4]), 4, 1e-8)


def test_a_function_takes_limits_and_stays_in_its_domain():
    model = from_function(fringe, 0.5, {"t": 2, "t2": 1e300})
    assert_allclose(model.cfi([0, 1e-9, np.pi / 2, np.pi]), 4, 1e-6)
    line = from_function(lambda x: np.sqrt(x) ** 2, 0.1, domain=(0, 1))
    assert_allclose(line.cfi([0, 0.5, 1]), [np.inf, 4, np.inf])
    tail = from_function(lambda x: np.exp(-x), 1)
    assert_allclose(tail.cfi([30, 200]), np.exp([-30, -200]), 1e-7)
    assert from_function(lambda x: x**4, 0.1, domain=(0, 1)).cfi(0) < 1e-12


def test_the_slope_along_a_control_with_a_narrow_line():
    def line(x, centre):
        return 1 / (1 + (x - centre) ** 2)

    model = from_function(line, 1, {"centre": 1e6})
    assert_allclose(model.gradient(1e6 + 1, "centre"), [-0.5, 0.5], 1e-7)


def test_a_narrow_line_in_a_wide_prior_is_found():
    model = from_function(lambda x: 0.01 + 0.9 * np.exp(-(((x - 73.21) / 0.01) ** 2)), 0.01)
    post = tm.posterior(model, tm.Uniform(0, 100), 45, 50)
    assert abs(post.mean() - 73.21) < 1e-8 and post.std() < 0.01


def test_a_wrapper_of_scalar_code_gets_flat_arrays_and_its_own_integers():
    def echo(x, n):
        return np.array([np.sin(sum(value for _ in range(n))) ** 2 for value in x])

    model = from_function(echo, 0.1, {"n": 3})
    assert_allclose(model.cfi([[0.1], [0.2]]), 36, 1e-8)
    assert type(model.probability(0.1)) is float
    assert model.cfi(np.empty((0, 2))).shape == (0, 2)


def test_a_function_needs_no_sympy():
    code = "import sys, tlsmetro as tm; tm.Model.from_function(abs, 1).cfi(0.5); "
    subprocess.run([sys.executable, "-c", code + "assert 'sympy' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: from_function(0.5, 1), "p must be a function"),
        (lambda: from_function(abs, 0), "resolution must be positive"),
        (lambda: from_function(abs, 1, [2]), "controls must map"),
        (lambda: from_function(abs, 1, {"x": 1}), "x is the unknown"),
        (lambda: from_function(abs, 1, time="tau"), "time must be one of"),
        (lambda: from_function(abs, 1).probability([0.5, 2]), "between 0 and 1, got 2 at x = 2"),
        (lambda: from_function(lambda x: x * np.nan, 1).cfi(1), "between 0 and 1, got nan"),
        (lambda: from_function(lambda x: 0.5, 1).probability([1, 2]), "must broadcast"),
        (lambda: from_function(lambda x: min(x, 1), 1).probability([1, 2]), "broadcast"),
        (lambda: from_function(abs, 1).qfi(0.5), "use cfi"),
        (lambda: from_function(abs, 1).formula("cfi"), "Python code"),
        (lambda: from_function(abs, 1e-9).landmarks(0, 1), "too many oscillations"),
        (lambda: tm.Model(Precession), "instance of tm.Response"),
        (lambda: tm.Model(tm.Response()).landmarks(0, 1), "resolution must be"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_a_response_has_only_the_two_methods_that_a_user_writes():
    methods = {name for name, member in vars(tm.Response).items() if callable(member)}
    assert {name for name in methods if not name.startswith("_")} == {"probability", "state"}


@pytest.mark.parametrize(
    ("value", "unit"),
    [(2 * np.pi * 5e9, 1), (0, 1e-9), (0, 1e12), (1e-17, 1), (1e-9, 1), (3e-24, 1e-24)],
)
def test_the_slope_along_a_control_needs_no_scale(value, unit):
    model = from_function(lambda x, c: np.sin(x + (c - value) / unit) ** 2, 0.5, {"c": value})
    assert_allclose(model.gradient(1, "c"), np.sin(2) / np.array([1, unit]), rtol=1e-7)
    weak = from_function(lambda x, c: 1e-4 * np.sin(x + (c - value) / unit) ** 2, 0.5, {"c": value})
    assert_allclose(weak.gradient(1, "c"), 1e-4 * model.gradient(1, "c"), rtol=1e-7)


def test_slopes_at_the_end_of_a_control_and_of_a_tiny_probability():
    model = from_function(lambda x, c: c * np.sin(x) ** 2, 0.5, {"c": 1})
    assert model.gradient(1.5, "c")[1] == pytest.approx(np.sin(1.5) ** 2)
    cold = from_function(lambda T: 1 / (1 + np.exp(1 / T)), 0.05, domain=(0, 9))
    assert_allclose(cold.slope(0.02), 2500 * np.exp(-50), rtol=1e-7)


def test_a_control_without_effect_confounds_nothing():
    model = from_function(lambda x, c: np.sin((x + c) - c) ** 2, 0.5, {"c": 0.37})
    assert_allclose(tm.fisher_matrix(model, 0.7, ["c"]).variance, [0.25, np.inf])


def test_habits_of_ordinary_code():
    def doubled(x, t):
        t *= 2
        return np.sin(x * t) ** 2

    ramp = from_function(
        np.vectorize(lambda x: 0 if x <= 0 else x), 1
    )  # its first result is an int
    assert_allclose(ramp.probability([0, 0.5]), [0, 0.5])
    slopes = from_function(doubled, 0.2, {"t": [1, 2]}).slope([[0.3], [0.3]])
    assert_allclose(slopes[0], [2 * np.sin(1.2), 4 * np.sin(2.4)])
    assert (
        from_function(lambda x, n: x / len(range(n)), 1, {"n": np.int64(2)}).probability(1) == 0.5
    )
    with pytest.raises(ValueError, match="each x by itself"):
        from_function(lambda x: x / x.max(), 1).probability([1, 2])
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="noise"):
        from_function(lambda x: rng.normal(x, 1e-3), 1).cfi(0.5)


def test_a_response_is_copied_and_its_state_checked():
    class Mixture(tm.Response):
        resolution, trace = 0.1, 1

        def probability(self, x):
            return x

        def state(self, x):
            return self.trace * np.array([np.diag([p, 1 - p]) for p in x])

    model = tm.Model(response := Mixture())
    response.trace = 2
    assert model.qfi(0.5) == pytest.approx(4)
    with pytest.raises(ValueError, match="normalised"):
        tm.Model(response).qfi(0.5)
