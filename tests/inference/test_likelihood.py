"""The laws of noise against SciPy's, and the rules for a record."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import tlsmetro as tm
from tlsmetro.inference.likelihood import Binomial, Likelihood, Normal

P = np.array([[0.2, 0.7, 0.99], [0.25, 0.6, 0.5]])


@pytest.mark.parametrize("scale", [1, 10**6])
def test_the_binomial_law_is_scipys(scale):
    counts, shots = scale * np.array([0.0, 7, 10]), scale * np.full(3, 10.0)
    data, exact = Binomial(counts, shots), stats.binom.logpmf(counts, shots, P)
    assert_allclose(data.log_likelihood(P), exact.sum(1), rtol=1e-12)
    perfect = stats.binom.logpmf(counts, shots, counts / shots)
    assert_allclose(data.deviance(P), 2 * (perfect - exact), rtol=1e-9, atol=1e-12)
    assert data.log_likelihood(np.array([0.5, 0.0, 0.5])) == -np.inf


def test_the_normal_law_is_scipys():
    values, sigma = np.array([0.1, 0.9, 1.2]), np.array([0.1, 0.2, 0.3])
    exact = stats.norm.logpdf(values, P, sigma).sum(1)
    assert_allclose(Normal(values, sigma).log_likelihood(P), exact)


@pytest.mark.parametrize("law", [Binomial, Normal])
def test_the_weight_is_the_curvature_at_a_perfect_fit(law):
    best, spread = np.array([0.2, 0.5, 0.8]), np.full(3, 10.0)
    data = law(best * (spread if law is Binomial else 1), spread)
    curvature = (data.deviance(best - 1e-4) + data.deviance(best + 1e-4)) / 2e-8
    assert_allclose(data.weight(best), curvature, rtol=1e-6)


def test_the_score_is_the_slope():
    data = Binomial(np.array([0.0, 7, 10]), np.full(3, 10.0))
    slope = (data.deviance(P - 1e-6) - data.deviance(P + 1e-6)) / 4e-6
    assert_allclose(data.score(P, 1 - P), slope, rtol=1e-6, atol=1e-8)


def test_a_free_control_is_the_model_at_that_value():
    times, counts = [[1, 2], [3, 4]], [[3, 7], [9, 5]]
    likelihood = Likelihood.of(tm.Ramsey(t=times), counts, 10, free=["t2"])
    p = tm.Ramsey(t=times, t2=6).probability(0.8)
    found = likelihood([0.7, 0.8], [[5], [6]])[1, 1]
    assert found == pytest.approx(stats.binom.logpmf(counts, 10, p).sum())
