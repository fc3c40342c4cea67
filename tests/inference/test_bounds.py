"""The bounds against closed forms, reference values, brute force and the exact risk."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
import sympy as sp
from numpy.testing import assert_allclose
from scipy.linalg import solve_continuous_lyapunov

import tlsmetro as tm

RABI = tm.Rabi(omega=1, b0=1)
FIG6 = tm.Gaussian(10, 2, support=(0.1, 100))
X = sp.Symbol("x")


def cases(paper, *quantities):
    listed = json.loads((Path(__file__).parents[1] / "reference" / f"{paper}.json").read_text())
    return [case for case in listed["cases"] if case["quantity"] in quantities]


def test_cramer_rao_broadcasts_and_is_infinite_without_information():
    bound = tm.cramer_rao(tm.Ramsey(t=[[1], [2]]), 0.3, [0, 1, 100])
    assert_allclose(bound, [[np.inf, 1, 0.01], [np.inf, 0.25, 0.0025]])
    assert tm.cramer_rao(tm.Rabi(b0=0), 2, 10) == np.inf
    assert tm.cramer_rao(RABI, 2, 10, quantum=True) == pytest.approx(0.1 / RABI.qfi(2))


@pytest.mark.parametrize("case", cases("rabi", "bayesian_cfi", "bayesian_qfi"))
def test_bayesian_information_matches_the_reference(case):
    model = tm.Rabi(omega=case["omega"], b0=case["b0"], theta=case["theta"])
    info = tm.bayesian_information(model, tm.Uniform(case["lower"], case["upper"]), shots=8)
    assert getattr(info, case["quantity"][-3:]) == pytest.approx(case["value"], rel=1e-9)
    assert info.gap == pytest.approx(info.qfi - info.cfi)


@pytest.mark.parametrize("prior", [tm.Uniform(1.5, 5), FIG6, scipy.stats.beta(0.5, 0.5, 1, 3)])
def test_a_map_of_settings_agrees_with_each_alone(prior):
    omega, b0 = np.linspace(-30, 30, 21), np.array([[0], [1e-6], [1.57], [8]])
    together = tm.bayesian_information(tm.Rabi(omega=omega, b0=b0), prior)
    for i, j in np.ndindex(4, 5):
        alone = tm.bayesian_information(tm.Rabi(omega=omega[j + 9], b0=b0[i, 0]), prior)
        assert_allclose([together.cfi[i, j + 9], together.qfi[i, j + 9]], alone[:2], rtol=1e-7)


def test_the_prior_adds_its_information_over_the_shots():
    info = tm.bayesian_information(tm.Ramsey(t=2), tm.Gaussian(1, 0.5), shots=[0, 1, 8])
    assert_allclose([info.cfi, info.qfi], [[np.inf, 8, 4.5]] * 2)
    assert_allclose(info.gap, 0, atol=1e-9)
    coin = tm.Model.from_probability(X, X)
    assert tm.bayesian_information(coin, scipy.stats.beta(3, 3))[:3] == (
        pytest.approx(5),
        None,
        None,
    )
    assert tm.bayesian_information(coin, tm.Uniform(0, 1)).cfi == np.inf


@pytest.mark.parametrize("gap", [1, 1e-10, 3e10])
@pytest.mark.parametrize("gamma_tau", [None, 0.1])
def test_relative_van_trees_matches_the_reference(gamma_tau, gap):
    model = tm.Thermometer(gap=gap, gamma_tau=gamma_tau or np.inf)
    prior = tm.Jeffreys(model)
    listed = cases("thermometry", "van_trees_J", "van_trees_I0", "van_trees_bound")
    j, own, *bounds = (case for case in listed if case["gamma_tau"] == gamma_tau)
    info = tm.bayesian_information(model, prior, relative=True)
    assert_allclose([info.cfi, info.prior], [j["value"], own["value"]], rtol=1e-7)
    ours = tm.van_trees(model, prior, [case["N"] for case in bounds], relative=True)
    assert_allclose(3.289707253902945 * ours**0.5, [case["value"] for case in bounds], rtol=1e-7)


@pytest.mark.parametrize(
    "prior",
    [
        tm.Uniform(1.5, 5),
        tm.LogUniform(1e-6, 1e6),
        tm.Gaussian(3, 1, support=(0, 50)),
        tm.Jeffreys(RABI, (0.1, 100)),
        scipy.stats.expon(),
        scipy.stats.beta(0.5, 3),
    ],
)
def test_van_trees_refuses_a_prior_that_does_not_vanish(prior):
    with pytest.raises(ValueError, match="ziv_zakai"):
        tm.van_trees(RABI, prior, 8)


def test_a_gaussian_cut_near_five_sigma_still_gives_a_true_bound():
    assert 1 / FIG6.fisher_information() > FIG6.var()  # the plain formula is just too high
    assert FIG6.var() * (1 - 5e-5) < tm.van_trees(RABI, FIG6, 0) <= FIG6.var()


def test_infinite_information_gives_zero():
    assert tm.van_trees(RABI, scipy.stats.beta(2, 2, 1, 3), 8) == 0
    assert tm.van_trees(RABI, scipy.stats.beta(2, 3, 1, 3), 8, relative=True) == 0
    stairs = scipy.stats.rv_histogram(([0, 1, 3, 0], [0, 1, 2, 3, 4]), density=True)()
    assert tm.van_trees(RABI, stairs, 8) == 0
    step = tm.Model.from_probability(sp.Piecewise((0.1, X < 1), (0.9, True)), X)
    assert_allclose(tm.van_trees(step, tm.Gaussian(1, 2), [0, 8]), [4, 0])
    height = sp.Symbol("h")
    step = tm.Model.from_probability(0.5 + height * sp.sign(X - 1), X, {height: [0, 0.3]})
    assert_allclose(tm.van_trees(step, tm.Gaussian(1, 2), 8), [4, 0])


def midpoints(prior, size):
    low, high = prior.support
    x = low + (high - low) * (np.arange(size) + 0.5) / size
    return x, prior.pdf(x) * (high - low) / size


def extrapolated(errors, prior, size):
    """Half the integral over x < y by the midpoint rule, on two even grids."""
    grids = [midpoints(prior, n) for n in (size, 2 * size)]
    coarse, fine = (
        (abs(x[:, None] - x) * errors(x, w)).sum() * (x[1] - x[0]) / 4 for x, w in grids
    )
    return (4 * fine - coarse) / 3


@pytest.mark.parametrize(
    ("model", "prior", "shots"),
    [
        (RABI, tm.Uniform(1.5, 5), 8),
        (RABI, tm.Gaussian(6, 3, support=(0.1, 20)), 30),
        (RABI.with_readout(0.1, 0.2), tm.LogUniform(1, 9), 3),
        (tm.Ramsey(t=1, t2=3), tm.Uniform(1, 2), 400),
    ],
)
def test_ziv_zakai_matches_brute_force(model, prior, shots):
    def errors(x, w):
        rows = w * scipy.stats.binom.pmf(np.arange(shots + 1)[:, None], shots, model.probability(x))
        return sum(np.minimum(row[:, None], row) for row in rows)

    brute = extrapolated(errors, prior, 250 if shots > 100 else 500)
    assert brute * (1 - 1.5e-4) < tm.ziv_zakai(model, prior, shots) < brute * (1 + 1e-5)


@pytest.mark.parametrize("model", [RABI, tm.Ramsey(t=0.5, t2=1)])
def test_quantum_ziv_zakai_matches_the_trace_norm_of_two_copies(model):
    def errors(x, w):
        copies = np.array([np.kron(rho, rho) for rho in model.state(x)]) * w[:, None, None]
        return (w[:, None] + w - abs(np.linalg.eigvalsh(copies[:, None] - copies)).sum(-1)) / 2

    prior = tm.Uniform(1.5, 5)
    ratio = tm.ziv_zakai(model, prior, 2, quantum=True) / extrapolated(errors, prior, 60)
    assert (1 - 1e-4 if model is RABI else 0.5) < ratio < 1  # equal for pure states


@pytest.mark.parametrize("quantum", [False, True])
@pytest.mark.parametrize("prior", [tm.Uniform(0, 3), tm.Gaussian(1, 2), scipy.stats.laplace()])
def test_ziv_zakai_is_tight_for_a_symmetric_peak_and_no_shots(prior, quantum):
    assert 1 - 1e-4 < tm.ziv_zakai(RABI, prior, 0, quantum) / prior.var() <= 1


@pytest.mark.parametrize("prior", [tm.Gaussian(3, 0.2), scipy.stats.gamma(5)])
def test_one_coarse_pass_keeps_its_tolerance_under_an_endless_prior(prior):
    coarse, fine = (tm.ziv_zakai(RABI, prior, [1, 9], tolerance=t) for t in (0.01, 1e-4))
    assert (coarse < fine).all() and (coarse > 0.99 * fine).all()


def test_a_million_shots_reach_the_gaussian_limit():
    bound = tm.ziv_zakai(tm.Ramsey(t=1), tm.Gaussian(1.5, 0.1), 10**6)
    assert bound == pytest.approx(1 / (10**6 + 100), rel=1e-4)


def test_heavy_tails_give_infinity():
    model = tm.Thermometer()
    assert tm.ziv_zakai(model, tm.Jeffreys(model), 10) == np.inf
    assert tm.personick(model, tm.Jeffreys(model)) == np.inf


def test_personick_solves_the_lyapunov_equation_and_is_attained():
    x, w = midpoints(prior := tm.Uniform(1.5, 5), 20_000)
    states = RABI.state(x)
    b = solve_continuous_lyapunov(np.tensordot(w, states, 1), 2 * np.tensordot(w * x, states, 1))
    estimates, basis = np.linalg.eigh(b)
    chance = np.einsum("ik,nij,jk->nk", basis.conj(), states, basis).real
    achieved = w @ (chance * (estimates - x[:, None]) ** 2).sum(1)
    assert tm.personick(RABI, prior) == pytest.approx(achieved, rel=1e-7)
    assert tm.personick(tm.Rabi(b0=0), prior) == pytest.approx(prior.var())


@pytest.mark.parametrize(("unit", "offset"), [(1e-10, 0), (1e10, 0), (1e3, 5e9)])
def test_units_and_offsets_do_not_matter(unit, offset):
    def bounds(unit, offset):
        model = tm.Rabi(omega=offset + unit, b0=unit, t=1 / unit)
        prior = tm.Gaussian(offset + 3 * unit, unit)
        values = [f(model, prior, 8, q) for f in (tm.van_trees, tm.ziv_zakai) for q in (0, 1)]
        return np.array([*values, tm.personick(model, prior)]) / unit**2

    scaled, plain = bounds(unit, offset), bounds(1, 0)
    assert_allclose(scaled, plain, rtol=1e-4)
    assert_allclose(scaled[[0, 1, 4]], plain[[0, 1, 4]], rtol=1e-7)


def random_problem(seed):
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(0.2, 3, 3)
    models = [tm.Rabi(omega=3 * a - 2, b0=b, theta=c), tm.Ramsey(t=a, phase=b, t2=3 * c)]
    model = [*models, tm.Ramsey(t=a), tm.Thermometer(gap=a, gamma_tau=b)][rng.integers(4)]
    model = model.with_readout(*rng.uniform(0, 0.2, 2)) if rng.random() < 0.3 else model
    low, width = rng.uniform(0.1, 2), 10 ** rng.uniform(-1, 1.2)
    ends = (low, low + width)
    priors = [
        lambda: tm.Uniform(*ends),
        lambda: tm.LogUniform(*ends),
        lambda: tm.Jeffreys(model, ends),
        lambda: tm.Gaussian(low + width / 2, width / rng.uniform(8.4, 14), support=ends),
        lambda: scipy.stats.beta(*rng.uniform(0.5, 6, 2), low, width),
        lambda: scipy.stats.gamma(rng.uniform(1, 6), low, width / 20),
    ]
    return model, tm.as_prior(priors[seed % 6]()), int(rng.choice([0, 1, 2, 7, 40, 300]))


@pytest.mark.parametrize("seed", range(36))
def test_no_bayesian_bound_exceeds_the_exact_risk(seed):
    model, prior, shots = random_problem(seed)
    risk = tm.outcomes(model, prior, shots).risk("mean")
    classical, quantum = (tm.ziv_zakai(model, prior, shots, q) for q in (False, True))
    assert quantum > 0 and quantum <= classical * (1 + 1e-4) and max(classical, quantum) <= risk
    best = tm.personick(model, prior)
    assert best <= tm.outcomes(model, prior, 1).risk("mean") * (1 + 1e-9)
    assert tm.ziv_zakai(model, prior, 1, quantum=True) <= best
    if seed % 6 == 3 or (seed % 6 > 3 and prior.end_powers[0] > 0 <= prior.end_powers[1]):
        classical, quantum = (tm.van_trees(model, prior, shots, q) for q in (False, True))
        assert quantum <= classical * (1 + 1e-9) and classical <= risk


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tm.cramer_rao(RABI, 2, -1), "shots"),
        (lambda: tm.cramer_rao(RABI, [1, 2], [1, 2, 3]), "broadcast"),
        (lambda: tm.van_trees(RABI, FIG6, 2.5), "shots"),
        (lambda: tm.van_trees(RABI, tm.Gaussian(0, 1), 2, relative=True), "positive"),
        (lambda: tm.van_trees(RABI, tm.Uniform(0, np.inf), 2), "improper"),
        (lambda: tm.ziv_zakai(RABI, tm.Uniform(0, np.inf), 2), "improper"),
        (lambda: tm.ziv_zakai(RABI, tm.Uniform(0, 9), 10**12), "limit"),
        (lambda: tm.personick(tm.Model.from_probability(X, X), tm.Uniform(0, 1)), "state"),
        (lambda: tm.main_lobe_estimates(tm.Rabi(b0=0.5), 0.5), r"\(43\)"),
        (lambda: tm.main_lobe_estimates(RABI, 0.75), r"\(44\)"),
        (lambda: tm.main_lobe_estimates(RABI, 1.5), "rate"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_main_lobe_estimates_reproduce_the_rate():
    rate, b0 = np.linspace(0, 1, 14)[:, None], np.linspace(0, 4, 17)
    model = tm.Rabi(omega=2, b0=b0, theta=2.2, t=1.5)
    area = b0 * np.sin(2.2) * 1.5
    for estimates in tm.main_lobe_estimates(model, rate):
        assert np.array_equal(~estimates.mask, (rate < np.sin(area) ** 2) & (area < np.pi))
        error = model.probability(estimates.filled(0)) - rate
        assert abs(error[~estimates.mask]).max() < 1e-13
    assert_allclose(tm.main_lobe_estimates(RABI, 0.5), [-0.9353882679878129, 2.9353882679878125])


def test_ziv_zakai_loses_nothing_at_a_priors_jumps():
    prior = scipy.stats.rv_histogram(([1, 3, 2], [1.5, 2.2, 3.6, 5]), density=True)()

    def errors(x, w):
        rows = w * scipy.stats.binom.pmf(np.arange(9)[:, None], 8, RABI.probability(x))
        return sum(np.minimum(row[:, None], row) for row in rows)

    brute = extrapolated(errors, tm.as_prior(prior), 350)  # its cells end at the jumps
    assert brute * (1 - 1.5e-4) < tm.ziv_zakai(RABI, prior, 8) < brute
    assert brute * 0.99 < tm.ziv_zakai(RABI, prior, 8, tolerance=0.01) < brute


def test_every_bound_takes_a_model_without_a_formula():
    x, t = sp.symbols("x t")
    H, plus = sp.diag(x, -x) / 2, np.ones(2) / 2**0.5
    solved = tm.Model.from_hamiltonian(2 * t * H, x, plus, t, click=plus, controls={t: 1})
    coded = tm.Model.from_function(lambda x: np.cos(x / 2) ** 2, resolution=0.5)
    prior, exact = tm.Gaussian(1, 0.3), tm.Ramsey(t=1)
    for bound in (tm.van_trees, tm.ziv_zakai):
        for model in (solved, coded):
            assert bound(model, prior, 20) == pytest.approx(bound(exact, prior, 20), rel=1e-4)
    assert tm.personick(solved, prior) == pytest.approx(tm.personick(exact, prior), rel=1e-7)
    for model in (solved, coded):
        found = tm.confidence_interval(model, 14, 20, support=(0.1, 3))
        assert found == pytest.approx(tm.confidence_interval(exact, 6, 20, support=(0.1, 3)))
        found = tm.detectable_range(model, 20, (0.1, 3))
        assert found == pytest.approx(tm.detectable_range(exact, 20, (0.1, 3)))
