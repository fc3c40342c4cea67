"""Averages over a prior, against closed forms and SciPy's quadrature."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad

import tlsmetro as tm
from tlsmetro.priors import averages

pytestmark = pytest.mark.filterwarnings("error")
X, C = sp.symbols("x c", real=True)
COIN = tm.Model.from_probability(X, X)


@pytest.mark.parametrize(("a", "b"), [(3, 1.2), (1.2, 3), (3, 1.05), (1.5, 1.5)])
def test_a_pole_that_the_prior_tames_at_either_end(a, b):
    exact = (a + b - 1) * (a + b - 2) / ((a - 1) * (b - 1))
    assert tm.bayesian_information(COIN, stats.beta(a, b)).cfi == pytest.approx(exact, rel=1e-5)


@pytest.mark.parametrize("prior", [tm.Uniform(0.5, 1), tm.Uniform(0, 0.5), stats.beta(3, 1)])
def test_a_divergence_at_either_end_is_infinite(prior):
    assert tm.bayesian_information(COIN, prior).cfi == np.inf


@pytest.mark.parametrize("place", [0, 0.3, 0.5, 2])
def test_a_pole_diverges_or_not_by_its_power(place):
    def mean(power):
        return tm.Uniform(-1, 2).average(lambda x: abs(x - place) ** -power)

    assert mean(1.0) == mean(2.0) == mean(np.inf) == np.inf
    assert mean(0.5) == pytest.approx(2 / 3 * ((1 + place) ** 0.5 + (2 - place) ** 0.5), rel=1e-6)


@pytest.mark.parametrize(
    "prior",
    [
        tm.LogUniform(0.01, 30),
        tm.Gaussian(4, 0.5, support=(0, np.inf)),
        tm.Jeffreys(tm.Rabi(omega=3), (1, 12)),
        stats.triang(0.3, 1, 5),
        stats.gamma(0.4),
        stats.halfcauchy(),
    ],
    ids=lambda prior: repr(tm.as_prior(prior))[:20],
)
def test_settings_averaged_together_agree_with_each_alone(prior):
    prior, rng = tm.as_prior(prior), np.random.default_rng(0)
    drives = tm.Rabi(rng.uniform(-5, 20, 6), rng.uniform(0.1, 5, 6), t=rng.uniform(0.2, 3, 6))
    qubits = tm.Thermometer(gap=np.geomspace(1e-2, 1e2, 6), gamma_tau=0.3)
    for model in (drives, qubits):
        controls = {name: np.broadcast_to(v, 6) for name, v in model.controls.items()}
        alone = [model.replace(**{n: v[i] for n, v in controls.items()}) for i in range(6)]
        expected = [prior.average(one.cfi, one) for one in alone]
        assert_allclose(tm.bayesian_information(model, prior).cfi, expected, rtol=1e-7)


def test_each_setting_finds_its_own_narrow_line():
    width = 1e-6
    line = 0.1 + 0.8 * sp.exp(-(((X - C) / width) ** 2))
    model = tm.Model.from_probability(line, X, {C: np.linspace(2, 4, 500)})
    one = model.replace(c=0)
    exact = 2 * quad(one.cfi, 0, 8 * width)[0] / 3.5
    assert_allclose(tm.bayesian_information(model, tm.Uniform(1.5, 5)).cfi, exact, rtol=1e-7)


def test_settings_diverge_one_by_one():
    model = tm.Model.from_probability(C * X, X, {C: [0.25, 0.5, 0.75, 1]})
    c = np.array([0.25, 0.5, 0.75])
    exact = 2 * c * np.log((2 - c) / (1 - c))
    assert_allclose(tm.bayesian_information(model, tm.Uniform(0.5, 1)).cfi, [*exact, np.inf])


def test_a_pole_inside_the_support_is_met_among_many_settings():
    model = tm.Model.from_probability(abs(X - C) / 2, X, {C: [0.3, 0.7, 1.2, 1.4]})
    exact = [quad(model.replace(c=c).cfi, 0, 1)[0] for c in (1.2, 1.4)]
    found = tm.bayesian_information(model, tm.Uniform(0, 1)).cfi
    assert_allclose(found, [np.inf, np.inf, *exact])


def test_endless_fringes_are_refused():
    with pytest.raises(ValueError, match="too many fringes"):
        tm.optimal_drive(tm.Rabi(t=1e4), tm.Uniform(-30, 30))


def test_a_faint_divergence_is_found_among_many_settings_too():
    decay = tm.Model.from_probability(sp.exp(-X * C), X, {C: [1, 2, 3, 4]})  # F goes as c/x
    prior = tm.Gaussian(10, 1, support=(0, np.inf))
    assert np.isinf(tm.bayesian_information(decay, prior).cfi).all()
    with pytest.raises(ValueError, match="diverges"):
        tm.optimal_drive(decay, prior, scaling="none", bounds={C: (0.01, 1)})
    assert tm.Gaussian(5, 1).average(lambda x: 1 / abs(x)) == np.inf


def test_overflow_counts_only_where_the_prior_has_not_outrun_it():
    assert tm.as_prior(stats.expon()).average(np.exp) == np.inf
    assert tm.Gaussian(0, 1).average(np.exp) == pytest.approx(np.exp(0.5))


@pytest.mark.parametrize(
    ("sigma", "function"),
    [
        (1, lambda x: np.exp(x**2 / 2.001)),  # 44.7, from far beyond where the density underflows
        (1, lambda x: -np.cosh(x**2 / 2.01)),
        (30, np.exp),  # 1e195, from where the function overflows
    ],
)
def test_a_finite_average_beyond_floating_point_is_refused(sigma, function):
    with pytest.raises(ValueError, match="range of floating-point"):
        tm.Gaussian(0, sigma).average(function)


def test_a_function_that_revives_a_tail():
    bell = tm.Gaussian(0, 1)
    assert bell.average(lambda x: np.exp(x**2 / 2.2)) == pytest.approx(11**0.5, rel=1e-9)
    assert bell.average(lambda x: np.exp(20 * x)) == pytest.approx(np.exp(200), rel=1e-9)
    assert (
        bell.average(lambda x: np.exp(x**2 / 2)) == bell.average(lambda x: np.exp(x**2)) == np.inf
    )


@pytest.mark.parametrize("place", [0, 0.37, -20, 25.1])
def test_a_pole_counts_wherever_the_density_has_not_underflowed(place):
    assert tm.Gaussian(10, 1).average(lambda x: 1 / (x - place) ** 2) == np.inf
    assert tm.Gaussian(10, 1).average(lambda x: x**2 + 1 / abs(x - place)) == np.inf
    with pytest.raises(ValueError, match="leaves it out"):
        tm.Gaussian(10, 1).average(lambda x: 1 / (x - place))


def test_a_function_is_not_asked_where_the_density_has_underflowed():
    far = tm.Gaussian(100, 1)
    for function in (np.log, lambda x: 1 / x**2):
        exact = quad(lambda x, f=function: f(x) * far.pdf(x), 88, 112)[0]
        assert far.average(function) == pytest.approx(exact, rel=1e-10)
    with pytest.raises(ValueError, match="function's domain"):
        tm.Gaussian(3, 1).average(np.log)


def test_steep_poles_are_right_or_refused():
    found = tm.Uniform(0, 1).average(lambda x: abs(x - 0.3) ** -0.9)
    assert found == pytest.approx(10 * (0.3**0.1 + 0.7**0.1), rel=1e-7)
    with pytest.raises(ValueError, match="too steep"):
        tm.Uniform(0, 0.5).average(lambda x: 1 / (x * np.log(x) ** 2))


def test_the_phase_of_a_distant_fringe_does_not_decide_divergence():
    t = np.linspace(0, 20, 40)[11]  # F has a trough at one of the far points
    model = tm.Ramsey(t=t, t2=5)
    wrapped = stats.wrapcauchy(np.exp(-0.1 * t))
    exact = quad(lambda angle: model.cfi(angle / t) * wrapped.pdf(angle), 0, 2 * np.pi)[0]
    assert tm.bayesian_information(model, stats.cauchy(0, 0.1)).cfi == pytest.approx(exact, 1e-6)


def test_a_pole_of_the_prior_does_not_part_the_settings(monkeypatch):
    prior = tm.as_prior(stats.beta(0.5, 0.5, 1, 4))
    model = tm.Rabi(omega=np.linspace(-5, 10, 20))
    last = model.replace(omega=10)
    exact = quad(lambda angle: last.cfi(3 + 2 * np.cos(angle)), 0, np.pi)[0] / np.pi
    monkeypatch.setattr(averages, "MAX_ALONE", 0)
    assert tm.bayesian_information(model, prior).cfi[-1] == pytest.approx(exact, rel=1e-7)
