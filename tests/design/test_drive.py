"""Choosing the drive."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.optimize import brentq

import tlsmetro as tm

pytestmark = pytest.mark.filterwarnings("error")
CASES = json.loads((Path(__file__).parents[1] / "reference" / "rabi.json").read_text())["cases"]
PLANE = {"omega": (-5, 10), "b0": (0, 4)}


@pytest.mark.parametrize("omega0", [0.1, 1, 10])
@pytest.mark.parametrize("scaling", ["omega^2", "none"])
def test_figure_3(omega0, scaling):
    cases = [c for c in CASES if (c.get("omega0"), c.get("scaling")) == (omega0, scaling)]
    drives = tm.grid_search(tm.Rabi(), omega0, [case["alpha"] for case in cases], scaling)
    assert drives
    for case, drive in zip(cases, drives, strict=True):
        expected = case["value"]
        assert_allclose(drive.cost, expected["cost"], 1e-6)
        assert bool(drive.equivalent) != expected["unique"]
        setting = {name: expected[name] for name in drive.controls}
        assert pytest.approx(setting) in [drive.controls, *drive.equivalent]


def test_prior_averages_the_information():
    classical, quantum = ([c for c in CASES if c["quantity"] == f"bayesian_{k}fi"] for k in "cq")
    model = tm.Rabi([c["omega"] for c in classical], [c["b0"] for c in classical])
    F, Q = (np.array([case["value"] for case in cases]) for cases in (classical, quantum))
    assert_allclose(tm.drive_cost(model, tm.Uniform(1.5, 5), 0.3), 0.3 * (Q - F) + 0.7 / F, 1e-9)


@pytest.mark.parametrize("interval", [(1.5, 5), (1.001, 2), (5, 8)])  # p = 0 at 6.96
def test_interval_averages_the_cost(interval):
    cost = quad(lambda x: tm.drive_cost(tm.Rabi(), x, 0.5), *interval)[0] / np.ptp(interval)
    assert_allclose(tm.drive_cost(tm.Rabi(), interval, 0.5), cost, 1e-7)


def test_a_blind_spot_costs_infinity():
    assert tm.drive_cost(tm.Rabi(b0=0), 2, alpha=1) == np.inf
    assert tm.drive_cost(tm.Rabi(), (1, 2)) == tm.drive_cost(tm.Rabi(b0=0), (2, 3)) == np.inf
    assert tm.drive_cost(tm.Rabi(3.25, 1.55), (1.5, 5)) == np.inf  # on a node of the rule
    assert np.isinf(tm.drive_cost(tm.Rabi(b0=[1, 1.5707]), (0.3, 2))).all()


def test_default_scaling_does_not_depend_on_the_unit_of_time():
    slow = tm.Rabi(omega=3e-3, b0=1e-3, t=1e3)
    assert_allclose(tm.drive_cost(slow, 2e-3, 0.4), tm.drive_cost(tm.Rabi(3, 1), 2, 0.4))


@pytest.mark.parametrize("x", [1.0, (1.5, 5), tm.Gaussian(3, 1)], ids=repr)
def test_continuous_optimum_beats_the_grid_and_its_own_neighbours(x):
    options = {"alpha": 0.3, "bounds": PLANE, "points": 20}
    best = tm.optimal_drive(tm.Rabi(), x, **options)
    assert best.cost < tm.grid_search(tm.Rabi(), x, **options).cost
    assert_allclose(tm.drive_cost(best.model, x, 0.3), best.cost, 1e-9)
    shifts = np.random.default_rng(0).normal(0, 0.02, (2, 50))
    near = {name: v + s for (name, v), s in zip(best.controls.items(), shifts, strict=True)}
    assert tm.drive_cost(best.model.replace(**near), x, 0.3).min() >= best.cost


def test_notch_in_the_information_is_integrated():
    model = tm.Rabi(omega=3, b0=np.pi / 2 + 1e-4)
    mean = quad(model.cfi, 1.5, 5, points=[2.99, 3, 3.01], limit=200)[0] / 3.5
    assert_allclose(tm.drive_cost(model, tm.Uniform(1.5, 5)), 1 / mean, 1e-7)


def test_mirror_optimum_is_reported():
    best = tm.optimal_drive(tm.Rabi(b0=1), 2, bounds={"omega": (-10, 10)})
    (mirror,) = best.equivalent
    assert_allclose(best.controls["omega"] + mirror["omega"], 4, 1e-5)


def test_other_models():
    best = tm.optimal_drive(tm.Thermometer(), 1, bounds={"gap": (0.1, 10)})
    gap = best.controls["gap"]
    assert_allclose(gap * np.tanh(gap / 2), 2, 1e-5)
    x, t = sp.symbols("x t")
    decay = tm.Model.from_probability(sp.exp(-x * t), x, {t: 1})
    best = tm.optimal_drive(decay, 1, scaling="none", bounds={"t": (0, 5)})
    assert_allclose(best.controls["t"], 1.59362426, 1e-5)
    assert best.qfi is None


@pytest.mark.parametrize(
    "options, message",
    [
        ({"alpha": 1.5}, "alpha"),
        ({"scaling": "t"}, "scaling"),
        ({"x": np.nan}, "x"),
        ({"x": (2, 2)}, "x must have low < high"),
        ({"x": [1, 2]}, "tuple"),
        ({"bounds": {"b0": (3, 3)}}, "b0.*empty"),
        ({"bounds": {"b0": (-1, 3)}}, "b0 must be zero or positive"),
        ({"bounds": {"gap": (1, 3)}}, "gap"),
        ({"points": 1}, "points"),
        ({"dead_time": 1}, "dead_time counts only"),
        ({"dead_time": -1, "scaling": "time"}, "dead_time must be"),
        ({"points": 10**4}, "points"),
        ({"x": (0, 30), "bounds": {"b0": (0.1, 1)}}, "tm.Uniform"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        tm.optimal_drive(tm.Rabi(), **{"x": 1} | options)


def test_the_best_drive_over_a_prior_is_an_exact_pi_pulse():
    prior = tm.Gaussian(3, 1)
    best = tm.optimal_drive(tm.Rabi(), prior, bounds=PLANE)
    assert_allclose(best.controls["b0"], np.pi / 2, 1e-6)  # any other digs a notch in F
    notched = best.model.replace(b0=np.pi / 2 + 1e-4)
    places = best.controls["omega"] + np.array([-0.1, -1e-3, 0, 1e-3, 0.1])
    mean = quad(lambda x: notched.cfi(x) * prior.pdf(x), -6, 12, points=places, limit=200)[0]
    assert_allclose(tm.drive_cost(notched, prior), 1 / mean, 1e-7)


def test_a_blind_spot_just_outside_the_interval():
    near, nearer = (tm.drive_cost(tm.Rabi(), (1 + gap, 2)) for gap in (1e-5, 1e-7))
    assert_allclose(nearer / near, 100, 1e-4)  # 1/F has a double pole at 1


def test_a_gap_is_chosen_for_a_prior_on_all_temperatures():
    prior = tm.Jeffreys(tm.Thermometer())
    best = tm.optimal_drive(tm.Thermometer(), prior, bounds={"gap": (0.1, 10)})
    mean = quad(lambda T: best.model.cfi(T) * prior.pdf(T), 0.001, 100, points=[0.1, 1])[0]
    assert_allclose(best.cfi, mean, 1e-7)
    others = tm.Thermometer(gap=np.geomspace(0.1, 10, 50))
    assert best.cost <= tm.drive_cost(others, prior).min()


def test_a_formula_that_cancels_at_the_optimum_finds_the_same_drive():
    x, omega, b0 = sp.symbols("x omega b0", real=True)
    q = sp.sqrt((omega - x) ** 2 + 4 * b0**2)
    own = tm.Model.from_probability((2 * b0 / q * sp.sin(q / 2)) ** 2, x, {omega: 1, b0: 1})
    found = [tm.optimal_drive(m, tm.Uniform(1.5, 5), bounds=PLANE) for m in (own, tm.Rabi())]
    assert_allclose(found[0].cost, found[1].cost, 1e-5)


def test_an_infinite_gap_with_no_weight_costs_nothing():
    x = sp.Symbol("x", positive=True)
    coin = tm.Model.from_state([sp.sqrt(x), sp.sqrt(1 - x)], x, click=[1, 0], domain=(0, 1))
    costs = tm.drive_cost(coin.with_readout(0.1, 0.1), tm.Uniform(0, 1), [0, 0.5])
    assert_allclose(costs, [1 / (1.6 * np.log(9)), np.inf])


@pytest.mark.parametrize("name", ["t", "tau", "omega"])
def test_the_best_delay_does_not_depend_on_its_name(name):
    x, t = sp.Symbol("x"), sp.Symbol(name)
    decay = tm.Model.from_probability(sp.exp(-x * t), x, controls={t: 3})
    assert_allclose(tm.drive_cost(decay, 1), np.expm1(3) / 9)
    best = tm.optimal_drive(decay, 1, bounds={t: (0.01, 10)})
    assert_allclose(best.controls[name], 1.59362426, 1e-5)
    # F/(t + 2) = t^2/((e^t - 1)(t + 2)) is greatest where its logarithm is flat.
    rate = tm.optimal_drive(decay, 1, scaling="time", dead_time=2, bounds={t: (0.01, 10)})
    root = brentq(lambda t: 2 / t - 1 / (t + 2) + 1 / np.expm1(-t), 0.1, 5)
    assert_allclose(rate.controls[name], root, 1e-5)


@pytest.mark.parametrize("name", ["t", "wait"])
def test_a_hamiltonians_time_scales_the_cost_unless_it_is_searched(name):
    x, t = sp.Symbol("x"), sp.Symbol(name)
    H = sp.Matrix([[0, x], [x, 0]]) / 2
    model = tm.Model.from_hamiltonian(H, x, [1, 0], t, click=[0, 1], controls={t: 3})
    assert_allclose(tm.drive_cost(model, 0.4), 1)
    assert_allclose(tm.optimal_drive(model, 0.4, bounds={t: (1, 5)}).cost, 1 / 25)


@pytest.mark.parametrize("dead", [0, 5, 200])
def test_information_per_unit_time(dead):
    bounds = {"t": (0, 50), "phase": (0, 3.2)}
    best = tm.optimal_drive(tm.Ramsey(t2=8), 1, scaling="time", dead_time=dead, bounds=bounds)
    t = brentq(lambda t: 2 / t - 2 / 8 - 1 / (t + dead), 0.1, 50)
    assert_allclose(best.controls["t"], t, 1e-4)
    assert_allclose(best.cost, (t + dead) * np.exp(t / 4) / t**2, 1e-8)


def test_a_rate_needs_a_duration():
    x, a, b = sp.symbols("x a b")
    model = tm.Model.from_probability(sp.exp(-x * a) * b, x, {a: 1, b: 1})
    with pytest.raises(ValueError, match="length of a shot"):
        tm.optimal_drive(model, 1, scaling="time", bounds={a: (0, 5), b: (0, 1)})


@pytest.mark.parametrize(
    "t, x, omega", [(1, 5000.3, (4000, 6000)), (100, 3, (0, 10)), (7, -41.7, (-90, 200))]
)
def test_a_narrow_valley_in_wide_bounds(t, x, omega):
    best = tm.optimal_drive(tm.Rabi(t=t), x, bounds={"omega": omega, "b0": (0, 5)})
    assert_allclose(best.cost, np.pi**2 / 4, 1e-8)


def test_the_best_of_two_thousand_fringes():
    best = tm.optimal_drive(tm.Ramsey(t2=300), 7, bounds={"t": (0, 2000)})
    assert_allclose(best.cfi, (300 / np.e) ** 2, 1e-5)  # the best few count as equivalent


def test_a_line_without_tails_is_found_on_a_slope():
    x, c = sp.symbols("x c")
    p = (x + c) / 10**4 + sp.exp(-((10**4 * (x - c)) ** 2)) / 2
    model = tm.Model.from_probability(p, x, {c: 1}, domain=(0, 1000))
    best = tm.optimal_drive(model, 377.7, bounds={c: (0, 1000)})
    near = model.replace(c=377.7 + np.linspace(0, 2e-4, 2001))
    assert_allclose(best.cfi, near.cfi(377.7).max(), 1e-5)


@pytest.mark.parametrize("sharpness", [3, 17, 42, 60, 95])
def test_the_top_of_a_narrow_curved_ridge(sharpness):
    x, a, b, c = sp.symbols("x a b c", real=True)
    p = (1 + 5 * sp.sin(b) ** 2 / (1 + c**2 * (a - x - b**2) ** 2)) / 10
    model = tm.Model.from_probability(p, x, {a: 0, b: np.pi / 2, c: sharpness})
    best = tm.optimal_drive(model, 0.7, bounds={a: (-5, 10), b: (0, 2.5)})
    across = model.replace(a=0.7 + np.pi**2 / 4 + np.linspace(0, 2, 20_001) / sharpness)
    assert_allclose(best.cfi, across.cfi(0.7).max(), 1e-6)


def test_a_model_without_a_formula():
    decay = tm.Model.from_function(lambda x, t: np.exp(-x * t), resolution=0.1, controls={"t": 1})
    for x in (1, (0.999, 1.001), tm.Uniform(0.999, 1.001)):
        best = tm.optimal_drive(decay, x, bounds={"t": (0.01, 10)})
        assert_allclose(best.controls["t"], 1.5936, 5e-3)
    assert pickle.loads(pickle.dumps(tm.optimal_drive(tm.Rabi(), 1, bounds=PLANE))).cost > 0


def test_too_many_fringes_are_refused():
    with pytest.raises(ValueError, match="narrower bounds"):
        tm.optimal_drive(tm.Rabi(t=1e4), 1)


@pytest.mark.parametrize("search", [tm.optimal_drive, tm.grid_search])
def test_a_whole_number_control_stays_whole(search):
    x, n = sp.Symbol("x", real=True), sp.Symbol("n", integer=True, positive=True)
    fringe = (1 - sp.exp(-n / sp.Rational(237, 10)) * sp.sin(n * x)) / 2
    model = tm.Model.from_probability(fringe, x, controls={n: 1})
    best = search(model, 0, bounds={n: (1, 500)})  # F = n^2 exp(-2n/23.7)
    assert best.controls == {"n": 24} and best.equivalent == []


def test_a_decay_that_is_over_within_the_first_step_of_the_grid():
    best = tm.optimal_drive(tm.Ramsey(t2=5e-6, phase=np.pi / 2), 0, bounds={"t": (0, 1)})
    assert best.controls["t"] == pytest.approx(5e-6, rel=1e-4)
    bounds = {"t": (0, 1e-3), "phase": (0, 3.2)}
    best = tm.optimal_drive(tm.Ramsey(t2=5e-6), tm.Gaussian(1e6, 1e3), bounds=bounds)
    assert best.controls["t"] == pytest.approx(5e-6, rel=1e-2)
