"""The built-in models against reference values, their equations of motion and textbook forms."""

import json
import pickle
import typing
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.linalg import expm

import tlsmetro as tm
from tlsmetro.symbolic.algebra import vanishes

pytestmark = pytest.mark.filterwarnings("error")
X, Y, Z = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
MODELS = [
    tm.Rabi(3, 1.3, 0.7, t=1.7),
    tm.Ramsey(t=2, omega=0.3, phase=0.4),
    tm.Ramsey(t=2, omega=0.3, phase=0.4, t2=3),
    tm.Thermometer(),
    tm.Thermometer(gap=2, gamma_tau=0.3),
    tm.Rabi().with_readout(0.02, 0.05),
]


def cases(paper, *quantities):
    text = (Path(__file__).parents[1] / "reference" / f"{paper}.json").read_text()
    return [case for case in json.loads(text)["cases"] if case["quantity"] in quantities]


@pytest.mark.parametrize("case", cases("rabi", "probability", "cfi", "qfi"))
def test_rabi_reference(case):
    model = tm.Rabi(case["omega"], case["b0"], case["theta"])
    value = getattr(model, case["quantity"])(case["omega0"])
    if case.get("path_dependent"):
        assert 0 <= value <= model.qfi(case["omega0"]) * (1 + 1e-12)
    else:
        rtol = max(1e-10, case.get("input_rounding", 0))
        assert_allclose(value, case["value"], rtol, atol=1e-15 * ("exact_inputs" in case))


def test_thermometer_reference():
    for case in cases("thermometry", "probability", "fisher_information"):
        model = tm.Thermometer(gamma_tau=case["gamma_tau"] or np.inf)
        quantity = model.probability if case["quantity"] == "probability" else model.cfi
        assert_allclose(case.get("N", 1) * quantity(case["T"]), case["value"], 1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_rabi_state_solves_the_schrodinger_equation(seed):
    x, omega, b0, theta, t = np.random.default_rng(seed).uniform(0.2, 3, 5)

    def motion(s, psi):
        across = np.cos(omega * s) * X + np.sin(omega * s) * Y
        return -1j * (x * Z / 2 + b0 * (np.sin(theta) * across + np.cos(theta) * Z)) @ psi

    psi = solve_ivp(motion, (0, t), [1 + 0j, 0], "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]
    assert_allclose(tm.Rabi(omega, b0, theta, t).state(x), np.outer(psi, psi.conj()), atol=1e-10)


def test_ramsey_state_is_two_pulses_around_a_dephasing_precession():
    x, t, omega, phase, t2 = 1.1, 2, 0.3, 0.4, 3
    pulse = expm(-1j * np.pi / 4 * Y)
    step = expm(-0.5j * ((x - omega) * t + phase) * Z) @ pulse
    contrast = np.exp(-t / t2)
    rho = step @ np.diag([0, 1]) @ step.conj().T * [[1, contrast], [contrast, 1]]
    expected = pulse.conj().T @ rho @ pulse
    assert_allclose(tm.Ramsey(t, omega, phase, t2).state(x), expected, atol=1e-14)


def test_thermometer_solves_the_master_equation():
    T, gap, contact = 1.3, 2, 0.4
    n, down = 1 / np.expm1(gap / T), np.array([[0, 0], [1, 0]])

    def motion(_, flat):
        rho = flat.reshape(2, 2)
        change = -0.5j * gap * (Z @ rho - rho @ Z)
        for rate, J in [(n + 1, down), (n, down.T)]:
            change += rate * (J @ rho @ J.T - (J.T @ J @ rho + rho @ J.T @ J) / 2)
        return change.ravel()

    rho = solve_ivp(motion, (0, contact), [0j, 0, 0, 1], rtol=1e-12, atol=1e-12).y[:, -1]
    assert_allclose(tm.Thermometer(gap, contact).state(T).ravel(), rho, atol=1e-10)


def test_stable_forms_are_proved_equal_to_the_textbook_ones():
    s = tm.symbolic

    b, D, q, t = s.definitions[s.b], s.definitions[s.D], s.definitions[s.q], s.t
    rabi, ramsey, thermometer = tm.Rabi(), tm.Ramsey(), tm.Thermometer()
    phase, t2 = ramsey.symbols["phase"], ramsey.symbols["t2"]
    fringe = (1 - sp.exp(-t / t2) * sp.cos((s.omega0 - s.omega) * t + phase)) / 2
    for model, p in [
        (rabi, (2 * b / q * sp.sin(q * t / 2)) ** 2),
        (ramsey, fringe),
        (thermometer, s.thermal_population()),
    ]:
        x = model.unknown
        ours, slope = model.formula("probability"), model.formula("slope")
        cfi = slope**2 / (ours * (1 - ours))
        for quantity, textbook in [("probability", p), ("slope", p.diff(x)), ("cfi", cfi)]:
            assert vanishes(model.formula(quantity) - textbook), (model, quantity)
    qfi = (
        16 * b**2 * (D**2 * (q * t - sp.sin(q * t)) ** 2 / 4 + q**2 * sp.sin(q * t / 2) ** 4) / q**6
    )
    assert vanishes(rabi.formula("qfi") - qfi)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_quantities_obey_their_definitions(model):
    x, h = np.linspace(0.3, 9, 30), 1e-6
    (p, rest), rho, L = model.probabilities(x), model.state(x), model.sld(x)
    assert_allclose(p + rest, 1, 1e-14)
    assert_allclose((np.eye(2) + np.tensordot(model.bloch(x), [X, Y, Z], 1)) / 2, rho, atol=1e-15)
    slope = (model.probability(x + h) - model.probability(x - h)) / (2 * h)
    assert_allclose(model.slope(x), slope, atol=1e-8)
    assert_allclose(model.cfi(x), model.slope(x) ** 2 / (p * rest), 1e-12)
    motion = (model.state(x + h) - model.state(x - h)) / (2 * h)
    assert_allclose((L @ rho + rho @ L) / 2, motion, atol=1e-8)
    assert_allclose(model.qfi(x), np.trace(rho @ L @ L, axis1=1, axis2=2).real, 1e-11)
    assert (model.cfi(x) <= model.qfi(x) * (1 + 1e-12)).all()


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_extreme_arguments_give_numbers(model):
    x = np.geomspace(1e-105, 1e105, 211)
    for quantity in (model.probabilities, model.slope, model.cfi, model.qfi, model.sld):
        assert np.isfinite(quantity(x)).all()


@pytest.mark.parametrize("gap", [1e-25, 1, 1e25])
@pytest.mark.parametrize("contact", [0.01, np.inf])
def test_hot_thermometer_has_its_power_law_tail(gap, contact):
    assert_allclose(tm.Thermometer(gap, contact).cfi(1e50 * gap), 0.25e-200 / gap**2, 1e-12)


def test_removable_points():
    assert_allclose(tm.Ramsey(t=[0, 1, 3]).cfi(0), [0, 1, 9])
    assert tm.Ramsey(t2=5).cfi(0) == tm.Rabi(t=0).cfi(1) == tm.Thermometer().cfi(1e-250) == 0
    assert_allclose(tm.Ramsey(t=1).with_readout(false_negative=0.1).cfi(0), 0.9)


def test_readout_changes_the_clicks_and_not_the_state():
    ideal, rates = tm.Rabi(), np.array([0, 0.02, 0.3])
    noisy, p = ideal.with_readout(rates, 0.05), ideal.probability(2)
    assert_allclose(noisy.probability(2), rates * (1 - p) + 0.95 * p)
    assert_allclose(noisy.state(2), [ideal.state(2)] * 3)
    assert_allclose(noisy.qfi(2), [ideal.qfi(2)] * 3)
    first = noisy.probability(2)
    assert_allclose(noisy.with_readout(0.1, 0.2).probability(2), 0.1 * (1 - first) + 0.8 * first)


def test_broadcasting_and_immutability():
    strengths = np.array([1.0, 2.0])
    model = tm.Rabi(omega=[[0], [1], [2]], b0=strengths)
    strengths[0] = 9
    assert model.state(np.ones((4, 1, 1))).shape == (4, 3, 2, 2, 2)
    assert model.cfi(2)[1, 0] == model.replace(omega=1, b0=1).cfi(2) == tm.Rabi().cfi(2)
    assert type(tm.Ramsey().qfi(2)) is float and tm.Ramsey().qfi([1, 2]).shape == (2,)
    assert_allclose(model.replace(b0=0.5, theta=0).landmarks(-1, 9), [0, 1])
    with pytest.raises(ValueError, match="read-only"):
        model.controls["b0"][0] = 3
    with pytest.raises(AttributeError):
        model.b0 = 3


def test_a_used_model_can_be_pickled():
    for model in MODELS:
        expected = model.cfi(2)
        assert pickle.loads(pickle.dumps(model)).cfi(2) == expected


def test_samples_are_seeded_and_binomial():
    counts = tm.Rabi().sample(np.full(4000, 2), 50, rng=1)
    p = tm.Rabi().probability(2)
    assert_allclose([counts.mean(), counts.var()], [50 * p, 50 * p * (1 - p)], 0.06)
    assert (counts == tm.Rabi().sample(np.full(4000, 2), 50, rng=1)).all()


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: tm.Rabi(omega=np.nan), "omega must be finite"),
        (lambda: tm.Rabi(t=-1), "t must be zero or positive"),
        (lambda: tm.Rabi(b0="1"), "b0 must be a real number"),
        (lambda: tm.Rabi([1, 2], [1, 2, 3]), r"omega \(2,\), b0 \(3,\)"),
        (lambda: tm.Rabi([1, 2]).cfi([1, 2, 3]), r"x \(3,\)"),
        (lambda: tm.Rabi().cfi(np.nan), "omega_0"),
        (lambda: tm.Rabi().replace(gap=1), "gap"),
        (lambda: tm.Rabi().sample(1, 2.5), "shots"),
        (lambda: tm.Rabi().formula("entropy"), "quantity"),
        (lambda: tm.Rabi().with_readout(0.6, 0.5), "false_positive . false_negative"),
        (lambda: tm.Ramsey(t2=0), "t2 must be positive"),
        (lambda: tm.Thermometer(gap=0), "gap must be positive"),
        (lambda: tm.Thermometer(gamma_tau=-1), "gamma_tau must be positive"),
        (lambda: tm.Thermometer().probability(0), r"\(T\) must be positive"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("omega", [0, 1, 7.3])
@pytest.mark.parametrize(("halves", "t"), [(1, 1), (3, 1), (1, 0.37), (5, 2)])
def test_a_pi_pulse_on_resonance_takes_the_limit_along_the_unknown(omega, halves, t):
    model = tm.Rabi(omega=omega, b0=halves * np.pi / 2 / t, t=t)
    limit = (2 * t / (halves * np.pi)) ** 2
    assert model.cfi(omega + np.array([0, 1e-15, 1e-9])) == pytest.approx([limit] * 3, rel=1e-9)


@pytest.mark.parametrize("shape", [(50_000,), (7, 9000), (2, 30_000), (1, 30_000)])
def test_a_large_map_agrees_with_its_points_one_by_one(shape):
    rng = np.random.default_rng(0)
    omega, b0 = rng.uniform(0, 9, shape), rng.uniform(0, 3, shape[-1])
    whole = tm.Rabi(omega, b0).cfi(2)
    for i in zip(*rng.integers(0, shape, (20, len(shape))).T, strict=True):
        assert_allclose(whole[i], tm.Rabi(omega[i], b0[i[-1]]).cfi(2), 1e-9)


def test_results_have_the_types_that_are_declared():
    model = tm.Rabi()
    for method in (model.probability, model.slope, model.cfi, model.qfi):
        declared = typing.get_type_hints(method)["return"]
        assert declared == float | np.typing.NDArray[np.float64]
        assert type(method(2)) is float and method([1, 2]).dtype == np.float64
