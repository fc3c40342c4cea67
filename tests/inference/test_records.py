"""Records of many settings, updates in sequence, and models without a formula."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import tlsmetro as tm
from tlsmetro.inference import product, stages
from tlsmetro.inference.likelihood import Likelihood
from tlsmetro.quadrature import mesh
from tlsmetro.quadrature.panels import Panels

pytestmark = pytest.mark.filterwarnings("error")
UNIT = tm.Uniform(0, 1)


def test_a_posterior_keeps_its_own_counts():
    counts, shots = np.array([3.0, 4.0]), np.array([10.0, 10.0])
    post = tm.posterior(tm.Ramsey(t=[1, 2]), UNIT, counts, shots)
    counts += 5
    shots += 5
    assert post.modes() == pytest.approx([0.7917], abs=1e-4)


@pytest.mark.parametrize("counts", [3, [3, 4]])
def test_a_count_is_never_reused(counts):
    model = tm.Ramsey(t=[1, 2], t2=np.linspace(1, 15, 40)[:, None])
    with pytest.raises(ValueError, match="one count for each setting"):
        tm.posterior(model, UNIT, counts, 10)
    with pytest.raises(ValueError, match="one count for each setting"):
        tm.log_likelihood(model, 0.5, counts, 10)


def test_a_table_refuses_what_a_posterior_does():
    table = tm.outcomes(tm.Thermometer(), tm.Uniform(0.0005, 0.0012), 10)
    with pytest.raises(ValueError, match="below 1e-300"):
        table.estimate("mean")
    with pytest.raises(ValueError, match="any quantile of one count"):
        tm.outcomes(tm.Ramsey(), UNIT, 3).quantile(1e-12)


def test_a_peak_on_too_few_floating_point_numbers_is_refused():
    w = 2 * np.pi * 4.29e14
    with pytest.raises(ValueError, match="use the detuning"):
        tm.posterior(tm.Ramsey(t=1, omega=w), tm.Uniform(w, w + 3), 50, 100)


@pytest.mark.parametrize("prior", [UNIT, tm.Jeffreys(tm.Ramsey(), (0, 1)), stats.beta(0.5, 0.5)])
def test_results_can_be_pickled(prior):
    table, post = tm.outcomes(tm.Ramsey(), prior, 5), tm.posterior(tm.Ramsey(), prior, 2, 5)
    expected = table.estimate("mean")[2], table.risk("mean"), post.median()
    table, post = pickle.loads(pickle.dumps((table, post)))
    assert (table.estimate("mean")[2], table.risk("mean"), post.median()) == expected


@pytest.mark.parametrize("shots", [10, 10**6])
@pytest.mark.parametrize("same_family", [True, False])
def test_updating_in_turn_is_updating_at_once(shots, same_family):
    times, counts = [9, 1, 23], [shots // 5, shots // 10, shots // 2]  # they disagree
    post, evidence = tm.as_prior(stats.beta(0.5, 2)), 0
    whole = tm.posterior(tm.Ramsey(t=times), post, counts, shots)
    for t, k in zip(times, counts, strict=True):
        model = tm.Ramsey(t=t) if same_family or t != 1 else tm.Ramsey(t=t).with_readout()
        post = tm.posterior(model, post, k, shots)
        evidence += post.log_evidence
    found = [post.mean(), post.std(), evidence, *post.modes()]
    assert_allclose(found, [whole.mean(), whole.std(), whole.log_evidence, *whole.modes()], 1e-7)


def test_a_posterior_serves_tables_and_bounds():
    post = tm.posterior(tm.Ramsey(t=1), tm.Uniform(0, np.pi), 20, 50)
    risk = tm.outcomes(tm.Ramsey(t=1), post, 10).risk("mean")
    assert 0.95 * risk < tm.van_trees(tm.Ramsey(t=1), post, 10) < risk < post.var()
    assert post.average(lambda x: x) == pytest.approx(post.mean(), rel=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_the_ceiling_holds_between_the_nodes(seed):
    rng = np.random.default_rng(seed)
    model, shots = tm.Ramsey(t=rng.uniform(0, 200, 40)), 10**seed
    likelihood = Likelihood.of(model, model.sample(0.4, shots, rng=rng), shots)
    edges = np.sort(rng.uniform(0.3, 0.5, 8))
    panels = Panels(edges[:-1], edges[1:])
    ceiling = product.Product(UNIT, likelihood).survey(panels)[1] - np.log(panels.width)
    assert (likelihood.kernel(np.linspace(panels.low, panels.high, 500)).max(0) <= ceiling).all()


@pytest.mark.parametrize("fast_truth", [0.618, 0.2])
def test_stages_agree_with_one_search_even_if_the_settings_do_not(monkeypatch, fast_truth):
    model = tm.Ramsey(t=np.geomspace(1, 300, 12))
    truths, shots = np.where(np.arange(12) < 6, 0.618, fast_truth), np.repeat([300, 10**5], 6)
    counts = model.sample(truths, shots, rng=1)
    whole = tm.posterior(model, UNIT, counts, shots)
    monkeypatch.setattr(stages, "FIRST_TRY", 0)
    assert_allclose(tm.posterior(model, UNIT, counts, shots).interval(), whole.interval(), 1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_single_shots_can_overrule_the_slow_settings(monkeypatch, seed):
    """The frequency has jumped after the first two settings, and the other hundred know better."""
    model, slow = tm.Ramsey(t=np.r_[1, 2, np.geomspace(3, 600, 100)]), np.arange(102) < 2
    shots = np.where(slow, 300, 1)
    counts = model.sample(np.where(slow, 0.3, 0.59), shots, rng=seed)
    x = np.linspace(0, 1, 10_001)
    logs = tm.log_likelihood(model, x, counts, shots)
    monkeypatch.setattr(stages, "FIRST_TRY", 0)
    found = tm.posterior(model, UNIT, counts, shots).mean()
    assert found == pytest.approx(np.average(x, weights=np.exp(logs - logs.max())), abs=1e-7)


@pytest.mark.parametrize("seed", [30, 46])
def test_an_alias_near_the_slow_settings_does_not_hide_the_fast_ones_peak(monkeypatch, seed):
    """The slow settings are off by 6 to 11 standard deviations, so a stage drops the truth."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([40, 200]), rng.integers(3, 7)
    slow = rng.uniform(1, 3, sizes[0])
    times = np.r_[slow, np.geomspace(60, rng.uniform(300, 900), sizes[1])]
    shots = np.repeat([rng.choice([1, 10]), rng.choice([100, 3000])], sizes)
    model = tm.Ramsey(t=times, phase=rng.uniform(0, 6, times.size))
    truth, bias = rng.uniform(0, 0.1), rng.uniform(6, 11) / (shots[0] * slow @ slow) ** 0.5
    record = (
        model,
        tm.Uniform(-0.1, 1.1),
        model.sample(truth + bias * (times < 4), shots, rng),
        shots,
    )
    monkeypatch.setattr(stages, "FIRST_TRY", np.inf)
    whole = tm.posterior(*record)
    monkeypatch.setattr(stages, "FIRST_TRY", 0)
    assert tm.posterior(*record).std() == pytest.approx(whole.std(), rel=1e-7, abs=0)


def test_a_fast_record_that_contradicts_itself_is_refused(monkeypatch):
    monkeypatch.setattr(mesh, "MAX_EVALUATIONS", 0)  # to be refused sooner
    model, slow = tm.Ramsey(t=np.r_[1, 2, 1.125 ** np.arange(90)]), np.arange(92) < 2
    shots = np.where(slow, 300, 1)
    counts = model.sample(np.where(slow, 0.3, 0.6), shots, rng=1)
    with pytest.raises(ValueError, match="do not agree"):
        tm.posterior(model, UNIT, counts, shots)


@pytest.mark.parametrize(
    "model",
    [tm.Ramsey(t=1.5 ** np.arange(40)), tm.Rabi(omega=np.linspace(0, 1, 1500), b0=0.02, t=70)],
)
def test_long_and_fast_records_reach_the_cramer_rao_bound(model):
    shots = 30 if model.shape == (40,) else 1
    post = tm.posterior(model, UNIT, model.sample(0.618, shots, rng=2), shots)
    sigma = (shots * model.cfi(0.618).sum()) ** -0.5
    assert abs(post.mean() - 0.618) < 4 * sigma and 0.7 < post.std() / sigma < 1.5


@pytest.mark.parametrize(
    "prior", [tm.Uniform(0, 3), tm.Gaussian(1, 0.3), stats.gamma(3), stats.t(5, 1, 0.1)]
)
def test_a_function_gives_what_its_formula_gives(prior):
    formula = tm.Ramsey(t=2, t2=5)
    function = tm.Model.from_function(formula.probability, resolution=0.5)

    def answers(model):
        post, table = tm.posterior(model, prior, 30, 50), tm.outcomes(model, prior, 5)
        return [post.mean(), post.std(), *post.modes(), table.risk("mean"), table.risk("median")]

    assert_allclose(answers(function), answers(formula), rtol=1e-7)


def test_a_narrow_line_without_a_formula_is_found_under_an_endless_prior():
    line = tm.Model.from_function(lambda x: 0.9 * np.exp(-(((x - 7.123) / 1e-3) ** 2)), 1e-3)
    assert tm.posterior(line, tm.Gaussian(5, 1), 5, 10).mean() == pytest.approx(7.123, abs=1e-5)
    slope = tm.Model.from_function(lambda x: 0.5 + np.arctan(x) / np.pi, 1)
    with pytest.raises(ValueError, match="far into the tail"):
        tm.posterior(slope, tm.Gaussian(0, 0.01), 900_000, 10**6)


def test_probabilities_of_counts_keep_their_digits_at_the_most_shots():
    model, shots = tm.Ramsey(t=1), 10**12
    found = tm.log_likelihood(model, np.pi / 2, shots // 2, shots)
    assert found == pytest.approx(-np.log(np.pi * shots / 2) / 2, abs=1e-8)
    evidence = tm.posterior(model, tm.Uniform(0, np.pi), 3 * 10**11, shots).log_evidence
    assert evidence == pytest.approx(-np.log(np.pi * shots * 0.21**0.5), abs=1e-8)
    later = tm.posterior(model, tm.posterior(model, tm.Uniform(0, 3), shots // 2, shots), 5, 10)
    assert later.log_evidence == pytest.approx(stats.binom.logpmf(5, 10, 0.5), abs=1e-8)


def test_a_long_chain_of_posteriors_can_be_pickled():
    post = UNIT
    for _ in range(300):
        post = tm.posterior(tm.Ramsey(), post, 1, 2)
    assert pickle.loads(pickle.dumps(post)).mean() == post.mean()


def test_masked_counts_and_changes_to_a_table_are_refused():
    with pytest.raises(ValueError, match="counts must have no masked"):
        tm.posterior(tm.Ramsey(t=[1, 2]), UNIT, np.ma.masked_equal([3, 0], 0), 10)
    with pytest.raises(ValueError, match="read-only"):
        tm.outcomes(tm.Ramsey(), UNIT, 3).counts += 1
