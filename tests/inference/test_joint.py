"""The posterior of two unknowns, against closed forms and dense grids."""

import itertools
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import special, stats

import tlsmetro as tm

pytestmark = pytest.mark.filterwarnings("error")
TIMES = np.linspace(0.3, 9, 12)
RAMSEY, COUNTS = tm.Ramsey(t=TIMES), [2, 18, 25, 19, 18, 10, 12, 13, 17, 23, 14, 14]
FREQUENCY, T2 = tm.Uniform(0, 3), {"t2": tm.Uniform(1, 15)}
X, Y = sp.symbols("x y")
UNIT = tm.Uniform(0, 1)


def fringes(x, t2, t=TIMES):
    return (1 - np.exp(-t / t2) * np.cos(x * t)) / 2


def gauss(low, high, n):
    nodes, weights = np.polynomial.legendre.leggauss(n)
    return low + (high - low) * (nodes + 1) / 2, weights * (high - low) / 2


def agrees_with_grid(post, p, counts, shots, x, y):
    """`x` and `y` are nodes with the priors' weights."""
    (x, u), (y, v) = x, y
    logs = stats.binom.logpmf(counts, shots, p(x[:, None, None], y[:, None])).sum(-1)
    weights = np.exp(logs) * np.outer(u, v)
    points = np.reshape(np.meshgrid(x, y, indexing="ij"), (2, -1))
    cov = np.cov(points, aweights=weights.ravel(), ddof=0)
    means = post.mean(), post.marginal(post.nuisance).mean()
    assert_allclose(means, points @ weights.ravel() / weights.sum(), 1e-7)
    assert_allclose(post.cov(), cov, 1e-6, 1e-7 * np.sqrt(cov[0, 0] * cov[1, 1]))
    assert_allclose(post.log_evidence, np.log(weights.sum()), atol=1e-7)


@pytest.fixture(scope="module")
def post():
    return tm.posterior(RAMSEY, FREQUENCY, COUNTS, 30, nuisance=T2)


def test_reference_values(post):
    assert isinstance(post, tm.Posterior)
    assert_allclose([post.mean(), post.marginal("t2").mean()], [1.3395054763, 4.5704108115], 1e-9)
    assert_allclose(post.cov(), [[0.00329445, -0.01264158], [-0.01264158, 1.32454478]], atol=1e-8)


def test_a_marginal_density_is_the_evidence_of_a_slice(post):
    for t2 in (2.0, 4.4, 12.0):
        fixed = tm.posterior(RAMSEY.replace(t2=t2), FREQUENCY, COUNTS, 30)
        density = np.exp(fixed.log_evidence - post.log_evidence) / 14
        assert_allclose(post.marginal("t2").pdf(t2), density, 1e-6)
        assert_allclose(post.joint_logpdf(1.3, t2), fixed.logpdf(1.3) + np.log(density))


def test_the_mode_is_that_of_the_marginal(post):
    t2, weights = gauss(1, 15, 80)
    (mode,) = post.modes()
    p = fringes((mode + np.array([-1e-5, 1e-5]))[:, None, None], t2[:, None])
    left, right = stats.binom.pmf(COUNTS, 30, p).prod(-1) @ weights
    assert_allclose(left, right, 1e-8)


@pytest.mark.parametrize("shots", [30, 10**4, 10**6])
def test_a_curved_ridge(shots):
    k, n = int(0.3 * shots), shots
    model = tm.Model.from_probability(X * Y, X, {Y: 1}, domain=(0, 1))
    post = tm.posterior(model, UNIT, k, n, nuisance={Y: UNIT})
    # The product u = x y has the prior density -ln u, and x given u is log-uniform on (u, 1).
    total = special.digamma(n + 2) - special.digamma(k + 1)
    u = stats.beta(k + 1, n - k + 1)
    mean = (1 - u.mean()) / total
    product = u.mean() * (special.digamma(n + 3) - special.digamma(k + 2)) / total
    assert_allclose(post.log_evidence, np.log(total / (n + 1)), atol=1e-7)
    assert_allclose([post.mean(), post.marginal(Y).mean()], mean, 1e-7)
    assert_allclose(
        post.cov()[0], [(1 - u.moment(2)) / 2 / total - mean**2, product - mean**2], 1e-6
    )
    x = np.r_[u.ppf([0.1, 0.6]), np.linspace(0.31, 0.99, 50)]
    assert_allclose(post.pdf(x), u.cdf(x) / x / total, atol=1e-6)


def test_a_slanted_ridge_adds_the_priors_variance():
    model, shots = RAMSEY.replace(t2=5), 10**4
    counts = model.sample(1.3, shots, rng=1)
    post = tm.posterior(model, FREQUENCY, counts, shots, nuisance={"omega": tm.Uniform(-0.5, 0.5)})
    alone = tm.posterior(model, FREQUENCY, counts, shots)
    assert_allclose(post.cov(), [[alone.var() + 1 / 12, 1 / 12], [1 / 12, 1 / 12]], 1e-7)
    assert_allclose(post.log_evidence, alone.log_evidence, atol=1e-7)


def test_aliases_at_a_million_shots_share_the_weight():
    model = tm.Ramsey(t=[4, 4], phase=[0, 1])
    counts, prior = [300_000, 600_000], tm.Uniform(0, 2 * np.pi)
    post = tm.posterior(model, prior, counts, 10**6, nuisance=T2)
    assert_allclose(post.cdf(np.pi / 2 * np.arange(1, 4)), [0.25, 0.5, 0.75], 1e-7)
    assert_allclose(np.diff(post.modes()), [np.pi / 2] * 3, 1e-7)


def test_a_million_shots():
    counts = RAMSEY.replace(t2=5).sample(1.3, 10**6, rng=1)
    post = tm.posterior(RAMSEY, FREQUENCY, counts, 10**6, nuisance=T2)
    (x, u), (y, v) = gauss(1.297, 1.303, 70), gauss(4.93, 5.07, 70)
    agrees_with_grid(post, fringes, counts, 10**6, (x, u / 3), (y, v / 14))


def test_priors_with_tails_and_a_pole():
    t, counts = np.array([1.0, 3.0]), [12, 26]
    nuisance = {"t2": stats.powerlaw(0.5, 2, 4)}
    post = tm.posterior(tm.Ramsey(t=t), tm.Gaussian(1, 0.5), counts, 30, nuisance=nuisance)
    (x, u), (root, v) = gauss(-3, 5, 300), gauss(0, 1, 40)
    x, y = (x, u * stats.norm.pdf(x, 1, 0.5)), (2 + 4 * root**2, v)
    agrees_with_grid(post, lambda x, t2: fringes(x, t2, t), counts, 30, x, y)


def test_a_heavy_tail_keeps_its_infinite_mean():
    prior, contact = tm.Jeffreys(tm.Thermometer()), {"gamma_tau": tm.Uniform(50, 60)}
    post = tm.posterior(tm.Thermometer(), prior, 54, 200, nuisance=contact)
    alone = tm.posterior(tm.Thermometer(), prior, 54, 200)  # at equilibrium, as any such contact is
    assert post.mean() == np.inf
    assert_allclose(post.estimate("relative_mean"), alone.estimate("relative_mean"), 1e-7)
    with pytest.raises(ValueError, match="covariance does not exist"):
        post.cov()


def test_a_slanted_line_without_tails_is_found():
    model = tm.Model.from_probability(0.1 + 0.8 * sp.exp(-((1000 * (X - Y)) ** 2)), X, {Y: 0})
    wide = tm.Uniform(-30, 100)
    post = tm.posterior(model, wide, 50, 100, nuisance={Y: tm.Uniform(0, 0.02)})
    alone = tm.posterior(model, wide, 50, 100)
    assert_allclose(post.log_evidence, alone.log_evidence, atol=1e-7)
    assert_allclose(post.var(), alone.var() + 0.02**2 / 12, 1e-6)


def test_a_python_function(post):
    model = tm.Model.from_function(fringes, resolution=0.2, controls={"t": TIMES, "t2": 1})
    assert_allclose(tm.posterior(model, FREQUENCY, COUNTS, 30, nuisance=T2).cov(), post.cov(), 1e-7)


def test_an_unknown_rate_of_decay():
    t, rate = sp.symbols("t rate", positive=True)
    H, lower = sp.Matrix([[X, 2], [2, -X]]) / 2, sp.Matrix([[0, 0], [1, 0]])
    model = tm.Model.from_hamiltonian(
        H,
        X,
        [0, 1],
        t,
        click=[1, 0],
        controls={t: [1.5, 3], rate: 1},
        jumps=[sp.sqrt(rate) * lower],
    )
    post = tm.posterior(model, UNIT, [12, 8], 20, nuisance={rate: tm.Uniform(1, 2)})

    def p(x, y):
        return model.replace(rate=y).probability(x)

    agrees_with_grid(post, p, [12, 8], 20, gauss(0, 1, 20), gauss(1, 2, 20))


def test_it_can_be_stored_and_be_the_next_prior(post):
    again = pickle.loads(pickle.dumps(post))
    later = tm.posterior(tm.Ramsey(t=2), again, 9, 10)
    x, weights = post.nodes()
    weights = weights * stats.binom.pmf(9, 10, np.sin(x) ** 2)
    assert_allclose(later.mean(), weights @ x / weights.sum(), 1e-8)
    assert_allclose(later.log_evidence, np.log(weights.sum()), 1e-8)
    with pytest.raises(ValueError, match="would forget"):
        tm.posterior(RAMSEY, post, COUNTS, 30, nuisance=T2)


def test_the_outlines_enclose_their_probabilities(post):
    ax = tm.plot.subplots()[1]
    x, y, density = tm.plot.joint(ax, post, levels=[0.5, 0.9])
    masses = density * (x[1] - x[0]) * (y[1] - y[0])
    inside = [masses[density > outline.levels[0]].sum() for outline in ax.collections]
    assert_allclose(inside, [0.5, 0.9], atol=0.01)
    assert "Of t2" in post._repr_mimebundle_()[0]["text/plain"]


def test_a_peak_narrower_than_a_pixel_is_drawn():
    counts = RAMSEY.replace(t2=5).sample(1.3, 10**6, rng=1)
    post = tm.posterior(RAMSEY, FREQUENCY, counts, 10**6, nuisance=T2)
    x, y, density = tm.plot.joint(tm.plot.subplots()[1], post, [(0, 3), (1, 15)])
    assert density[abs(y - 5).argmin(), abs(x - 1.3).argmin()] > 1e4


@pytest.mark.parametrize(
    ("model", "nuisance", "error", "message"),
    [
        (RAMSEY, {"T2": UNIT}, ValueError, "the nuisance must be one of .*'t2'"),
        (RAMSEY, T2 | {"phase": UNIT}, ValueError, "tm.fit"),
        (RAMSEY, {"t": UNIT}, ValueError, "several values"),
        (RAMSEY, "t2", TypeError, "must be a dict"),
        (RAMSEY, {"t2": 5}, TypeError, "prior"),
        (RAMSEY, {"t2": tm.Gaussian(5, 1)}, ValueError, "t2 must be positive"),
        (RAMSEY, {"t2": tm.Uniform(1, np.inf)}, ValueError, "t2 is improper"),
        (tm.Rabi(omega=TIMES, b0=0), {"t": UNIT}, ValueError, "cannot produce these data"),
    ],
)
def test_bad_input_is_named(model, nuisance, error, message):
    with pytest.raises(error, match=message):
        tm.posterior(model, FREQUENCY, COUNTS, 30, nuisance=nuisance)


def test_too_fine_a_structure_is_refused(monkeypatch):
    monkeypatch.setattr("tlsmetro.inference.cells.MAX_CELLS", 500)
    with pytest.raises(ValueError, match="too fine"):
        tm.posterior(tm.Ramsey(), FREQUENCY, 10**8, 10**9, nuisance={"phase": UNIT})


def test_a_million_shots_that_the_model_fits_badly():
    t, counts = np.array([1.0, 2, 3]), [2e5, 6e5, 8e5]
    nuisance = {"phase": tm.Gaussian(0, 0.01)}
    post = tm.posterior(tm.Ramsey(t=t), tm.Uniform(0, 1.5), counts, 10**6, nuisance=nuisance)
    phase = post.marginal("phase")
    x, u = gauss(post.mean() - 9 * post.std(), post.mean() + 9 * post.std(), 90)
    y, v = gauss(phase.mean() - 9 * phase.std(), phase.mean() + 9 * phase.std(), 90)
    p = np.sin((x[:, None, None] * t + y[:, None]) / 2) ** 2
    logs = stats.binom.logpmf(counts, 10**6, p).sum(-1) + stats.norm.logpdf(y, 0, 0.01)
    total = special.logsumexp(logs, b=np.outer(u / 1.5, v))
    assert_allclose(post.log_evidence, total, atol=1e-7, rtol=0)


def test_many_short_rounds_share_one_wait_for_a_bar(monkeypatch):
    """The clock ticks once for each block of cells, so a short round alone would show none."""
    bars, clock = [], SimpleNamespace(monotonic=itertools.count(1).__next__)
    monkeypatch.setattr("tlsmetro._progress.time", clock)
    monkeypatch.setattr("tlsmetro._progress.PATIENCE", 8)
    monkeypatch.setattr("tqdm.auto.tqdm", lambda rest, total, **_: bars.append(total) or rest)
    counts = RAMSEY.replace(t2=5).sample(1.3, 10**4, rng=1)
    tm.posterior(RAMSEY, FREQUENCY, counts, 10**4, nuisance={"omega": tm.Uniform(-0.5, 0.5)})
    assert bars and min(bars) < 8


def test_a_narrow_line_of_a_function_along_the_nuisance_is_found():
    def line(x, centre):
        return 0.05 + x * np.exp(-(((centre - 3.3) / 0.002) ** 2))

    model = tm.Model.from_function(line, 0.3, {"centre": 1})
    post = tm.posterior(
        model, tm.Uniform(0.1, 0.9), 60, 100, nuisance={"centre": tm.Uniform(0, 10)}
    )
    assert (post.mean(), post.marginal("centre").mean()) == pytest.approx((0.66588, 3.3), abs=1e-5)
