"""Priors from SciPy and from users: each answer is right or refused."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import tlsmetro as tm

pytestmark = pytest.mark.filterwarnings("error")
BELL = stats.Normal(mu=3, sigma=0.5)


class Spike(stats.rv_continuous):
    def _pdf(self, x):
        return 0.009 + 0.1 * stats.norm.pdf(x, 42.3, 0.01)

    def _cdf(self, x):
        return 0.009 * x + 0.1 * stats.norm.cdf(x, 42.3, 0.01)


class Short(stats.rv_continuous):
    def _pdf(self, x):
        return np.full_like(x, 0.9)

    def _ppf(self, q):
        return q

    _cdf = _ppf


def test_a_narrow_spike_is_found_from_the_cdf():
    assert tm.as_prior(Spike(a=0, b=100)).mean() == pytest.approx(49.23, rel=1e-10)
    with pytest.raises(ValueError, match=r"integrates to 0\.9"):
        tm.as_prior(Short(a=0, b=1)())


@pytest.mark.parametrize(
    "new",
    [
        BELL,
        stats.truncate(BELL, 2, 5),
        stats.exp(BELL),
        stats.Mixture([BELL, stats.Normal(mu=7.7, sigma=1e-4)], weights=[0.99, 0.01]),
    ],
)
def test_scipys_newer_distributions(new):
    prior = tm.as_prior(new)
    assert_allclose([prior.mean(), prior.var()], [new.mean(), new.variance()], rtol=1e-8)


def test_a_pickled_normal_keeps_its_parameters():
    assert pickle.loads(pickle.dumps(tm.as_prior(BELL))).pdf(3.2) == pytest.approx(BELL.pdf(3.2))


@pytest.mark.parametrize("shape", [0.4, 0.5, 0.55, 0.8])
@pytest.mark.parametrize("loc", [0, 3])
def test_the_information_of_a_cusp(shape, loc):
    exact = shape**2 * special.gamma(2 - 1 / shape) / special.gamma(1 / shape)
    found = tm.as_prior(stats.gennorm(shape, loc)).fisher_information()
    assert found == pytest.approx(exact if shape > 0.5 else np.inf, rel=1e-5)


@pytest.mark.parametrize("shape", [1.5, 2, 2.07, 3])
def test_the_information_of_a_zero_inside_the_support(shape):
    exact = (shape - 1) ** 2 * special.gamma(1 - 2 / shape) if shape > 2 else np.inf
    assert tm.as_prior(stats.dweibull(shape)).fisher_information() == pytest.approx(exact, rel=1e-5)


def test_the_information_of_a_custom_prior_with_a_zero_or_a_step():
    def information(log_density):
        return tm.CustomPrior(log_density, (0, 1)).fisher_information()

    exact = 12 / (0.3137**3 + 0.6863**3)
    assert information(lambda x: 2 * np.log(abs(x - 0.3137))) == pytest.approx(exact, rel=1e-5)
    assert information(lambda x: np.log(abs(x - 0.3137))) == np.inf
    assert information(lambda x: 0.1 * (x > 0.3137)) == np.inf


@pytest.mark.parametrize("shape", [12, 13, 40])
def test_a_moment_beyond_the_range_of_the_panels_is_refused(shape):
    prior = tm.as_prior(stats.lognorm(shape))
    assert prior.median() == pytest.approx(1)
    with pytest.raises(ValueError, match="no power law"):
        prior.var()


@pytest.mark.parametrize("frozen", [stats.norm(10, 2), stats.lognorm(2), stats.beta(0.5, 0.5)])
def test_every_window_of_a_thousandth_is_seen(frozen):
    prior = tm.as_prior(frozen)
    for start in np.random.default_rng(0).uniform(0.01, 0.99, 5):
        low, high = frozen.ppf([start, start + 0.001])
        found = prior.average(lambda x, low=low, high=high: (x > low) & (x < high))
        assert found == pytest.approx(0.001, rel=1e-6)


def test_functions_that_change_sign():
    prior = tm.Gaussian(1, 0.5)
    assert prior.average(np.cos) == pytest.approx(np.cos(1) * np.exp(-1 / 8), rel=1e-10)
    assert prior.average(lambda x: -(x**3)) == pytest.approx(-1.75, rel=1e-10)
    assert tm.Uniform(0, 1).average(np.log) == pytest.approx(-1, rel=1e-10)
    assert tm.Uniform(0, 1).average(lambda x: 3 - 1 / x) == -np.inf
    with pytest.raises(ValueError, match="does not exist"):
        tm.as_prior(stats.cauchy()).average(lambda x: x)


def test_quantiles_far_in_the_tails():
    levels = np.array([1e-100, 1e-12, 1 - 1e-12])
    assert_allclose(tm.Gaussian(2, 3).quantile(levels), stats.norm(2, 3).ppf(levels), rtol=1e-7)
    assert_allclose(tm.Uniform(1, 2).quantile(levels), 1 + levels, rtol=1e-14)


@pytest.mark.parametrize("centre", [0, 0.2, 3, 6.2])
def test_circular_estimates_of_a_von_mises_density(centre):
    prior = tm.CustomPrior(lambda x: 4 * np.cos(x - centre), (0, 2 * np.pi))
    assert prior.circular_mean() == pytest.approx(centre, abs=1e-10)
    assert prior.circular_std() ** 2 == pytest.approx(-2 * np.log(special.i1(4) / special.i0(4)))


def test_a_flat_phase_has_no_direction():
    assert tm.Uniform(0, 360).circular_std(360) == np.inf
    with pytest.raises(ValueError, match="no direction"):
        tm.Uniform(0, 360).circular_mean(360)


@pytest.mark.parametrize("centre", [13.37, 42.3, 77.71])
def test_a_custom_prior_sees_a_thousandth_of_its_support(centre):
    box = tm.CustomPrior(lambda x: np.where(abs(x - centre) < 0.05, 0, -np.inf), (0, 100))
    assert_allclose([box.mean(), box.var()], [centre, 0.01 / 12], rtol=1e-8)


@pytest.mark.parametrize(
    ("log_density", "message"),
    [(lambda x: x - np.inf, "-inf wherever"), (lambda x: np.log(x - 1), "got nan")],
)
def test_a_custom_prior_without_values_is_refused(log_density, message):
    with pytest.raises(ValueError, match=message):
        tm.CustomPrior(log_density, (0, 3))


@pytest.mark.parametrize("power", [0.5, 0.7, 0.9])
@pytest.mark.parametrize("place", [0, 0.25, 0.3137])
def test_a_custom_prior_may_have_a_pole_inside(place, power):
    prior = tm.CustomPrior(lambda x: -power * np.log(abs(x - place)), (-1, 1))
    left, middle, right = np.array([1 + place, 0.6 - place, 1 - place]) ** (1 - power)
    assert prior.cdf(0.6) == pytest.approx((left + middle) / (left + right), rel=1e-6)
    assert not tm.CustomPrior(lambda x: -np.log(abs(x - 0.3137)), (0, 1)).proper


def test_a_custom_prior_may_peak_far_from_its_first_panels():
    prior = tm.CustomPrior(lambda x: -((x - 5e9) ** 2) / 2e6, (0, np.inf))
    assert_allclose([prior.var(), 1 / prior.fisher_information()], 1e6, rtol=1e-6)


def test_a_custom_prior_may_be_a_constant():
    assert tm.CustomPrior(lambda x: 0, (0, 3)).mean() == pytest.approx(1.5)


def test_a_histogram_may_have_bins_of_every_size():
    bins = stats.rv_histogram((np.ones(29), np.geomspace(1e-9, 1e3, 30)), density=False)
    assert_allclose(tm.as_prior(bins).quantile([0.01, 0.5]), bins.ppf([0.01, 0.5]), rtol=1e-7)


@pytest.mark.parametrize("scale", [1, 1e3])
def test_poles_at_both_ends_on_a_large_offset(scale):
    prior = tm.as_prior(stats.arcsine(5e9, scale))
    assert prior.var() == pytest.approx(scale**2 / 8, rel=1e-6)


def test_a_faint_divergence_is_still_infinite():
    assert tm.Uniform(0, 1).average(lambda x: 1 + 1e-14 / x) == np.inf
    assert tm.as_prior(stats.t(2)).average(lambda x: 1 + 1e-20 * x**2) == np.inf
