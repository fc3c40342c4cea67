"""Relative entropy, the detectable range, confidence intervals and global accuracy."""

import json
from functools import cache
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import stats

import tlsmetro as tm

CASES = json.loads((Path(__file__).parents[1] / "reference" / "thermometry.json").read_text())[
    "cases"
]
GAPS = [1.0, 3e-24, 7e11]
NAMES = {"md": "mode", "2": "mean", "1": "median", "2l": "log_mean"}
NAMES |= {"2r": "relative_mean", "1r": "relative_median"}
QUBIT = tm.Thermometer()


def cases(quantity, gap=1.0):
    found = [case for case in CASES if case["quantity"] == quantity]
    assert found
    return [(c, tm.Thermometer(gap=gap, gamma_tau=c["gamma_tau"] or np.inf)) for c in found]


@cache
def table(shots=200, low=0, high=np.inf):
    return tm.outcomes(QUBIT, tm.Jeffreys(QUBIT, (low, high)), shots)


@pytest.mark.parametrize("gap", GAPS)
@pytest.mark.parametrize(("end", "quantity"), [(0, "T0"), (1, "Tinf")])
def test_detectable_range_matches_the_reference(gap, end, quantity):
    rows = [(c["N"], c["gamma_tau"] or np.inf, c["value"]) for c, _ in cases(quantity)]
    shots, contact, expected = np.array(rows).T
    found = tm.detectable_range(tm.Thermometer(gap=gap, gamma_tau=contact), shots)
    assert_allclose(found[end] / gap, expected, rtol=1e-10)


@pytest.mark.parametrize("gap", GAPS)
def test_relative_entropy_matches_the_reference(gap):
    for case, model in cases("relative_entropy", gap):
        found = tm.relative_entropy(model, gap * case["T1"], gap * case["T2"], case["N"])
        assert_allclose(found, case["value"], rtol=1e-12)


@pytest.mark.parametrize("gap", GAPS)
def test_global_cramer_rao_matches_the_reference(gap):
    for case, model in cases("E_CRB", gap):
        found = tm.global_cramer_rao(model, case["N"], (gap * case["t_min"], gap * case["t_max"]))
        assert_allclose(found, case["value"], rtol=1e-9)


@pytest.mark.parametrize(
    ("quantity", "function"),
    [("E_fin", tm.global_error), ("E_RMS", tm.global_rms), ("rms_deviation", tm.rms_deviation)],
)
def test_averages_match_the_reference_at_equilibrium(quantity, function):
    chosen = [c for c, _ in cases(quantity) if (c["prior"], c["gamma_tau"]) == ("jeffreys", None)]
    assert chosen
    for case in chosen:
        outcomes = table(case["N"], case["t_min"], float(case["t_max"]))
        found = function(outcomes, NAMES[case["estimator"]], *[case["T"]] if "T" in case else [])
        assert_allclose(found, float(case["value"]), rtol=1e-8, err_msg=str(case))


def test_global_figures_that_diverge_are_infinite():
    for support in [(0, 10), (0.1, np.inf), None]:
        assert tm.global_cramer_rao(QUBIT, 100, support) == np.inf
    assert tm.global_error(table(), "mean") == tm.global_error(table(), "median") == np.inf
    assert tm.global_rms(table(), "mean") == np.inf


def test_relative_entropy_at_the_ends():
    ends = np.array([0, np.inf])
    assert_allclose(tm.relative_entropy(QUBIT, ends[:, None], ends, 7), [[0, 7], [np.inf, 0]])
    assert tm.relative_entropy(QUBIT, 1, 0, shots=0) == 0
    rate = sp.Symbol("r", positive=True)
    saturating = tm.Model.from_probability(rate / (1 + rate), rate)
    assert tm.relative_entropy(saturating, 1, 0) == np.inf


@pytest.mark.parametrize("step", [1e-6, 1e-4, 2e-4, 0.1, -0.9, 50])
def test_relative_entropy_keeps_its_digits(step):
    with mpmath.workdps(50):
        a, b = (1 / (1 + mpmath.exp(1 / mpmath.mpf(x))) for x in (0.5, 0.5 * (1 + step)))
        exact = float(a * mpmath.log(a / b, 2) + (1 - a) * mpmath.log((1 - a) / (1 - b), 2))
    assert_allclose(tm.relative_entropy(QUBIT, 0.5, 0.5 * (1 + step)), exact, rtol=1e-9)


def test_the_range_is_empty_for_up_to_three_qubits():
    found = tm.detectable_range(QUBIT, np.arange(6))
    assert found.empty.tolist() == [True] * 4 + [False] * 2
    assert found.low[:2].tolist() == [np.inf, np.inf]
    assert_allclose([found.low[3], found.high[3]], [0.742, 0.708], atol=5e-4)
    assert "empty=True" in repr(tm.detectable_range(QUBIT, 3))


def test_the_range_of_a_falling_probability_solves_its_equations():
    model, support = tm.Ramsey(t=1), (-3.0, -0.2)
    low, high = tm.detectable_range(model, 50, support, bits=2)
    assert support[0] < low < high < support[1]
    assert_allclose(tm.relative_entropy(model, support, [low, high], 50), 2, rtol=1e-10)


@pytest.mark.parametrize("counts", [1, 54, 85])
def test_confidence_interval_is_clopper_and_pearsons(counts):
    exact = stats.binomtest(counts, 200).proportion_ci(0.9)
    assert_allclose(QUBIT.probability(tm.confidence_interval(QUBIT, counts, 200)), exact, rtol=1e-7)


def test_intervals_on_an_optical_frequency_keep_every_digit():
    def ends(offset):
        model, support = tm.Ramsey(t=1e-3, omega=offset), (offset, offset + 3000)
        both = (
            tm.confidence_interval(model, 3, 10, 0.9, support),
            tm.detectable_range(model, 9, support),
        )
        return np.ravel(both) - offset

    assert_allclose(ends(2.7e15), ends(0), atol=1)


def test_confidence_interval_reaches_the_ends():
    low, high = tm.confidence_interval(QUBIT, [0, 100, 200], 200)
    assert (low[0], high[1], low[2], high[2]) == (0, np.inf, np.inf, np.inf)
    assert tm.confidence_interval(QUBIT, 0, 0) == (0, np.inf)


@pytest.mark.parametrize(("shots", "level"), [(1, 0.9), (13, 0.5), (200, 0.9), (1000, 0.99)])
@pytest.mark.parametrize(
    ("model", "support", "truths"),
    [
        (tm.Thermometer(gap=3e-24, gamma_tau=0.1), None, 3e-24 * np.geomspace(1e-3, 1e3, 500)),
        (tm.Ramsey(t=1), (-3.0, 0.0), np.linspace(-3, 0, 500)),
    ],
)
def test_confidence_intervals_keep_their_level(model, support, truths, shots, level):
    intervals = tm.confidence_interval(model, np.arange(shots + 1), shots, level, support)
    assert tm.coverage(model, intervals, truths).min() >= level


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_confidence_band_keeps_its_level(level):
    for outcomes, x in [
        (table(), np.geomspace(1e-4, 1e4, 400)),
        (tm.outcomes(tm.Rabi(), tm.Uniform(0, 9), 20), np.linspace(0, 9, 91)),
    ]:
        estimates = outcomes.estimate("median")[:, None]
        low, high = tm.confidence_band(outcomes, "median", x, level)
        p = outcomes.model.probability(x).clip(1e-100)
        chance = stats.binom.pmf(outcomes.counts[:, None], outcomes.shots, p)
        assert (chance * ((low <= estimates) & (estimates <= high))).sum(0).min() >= level


def test_confidence_band_takes_the_smallest_counts_that_reach_each_tail():
    cdf = stats.binom.cdf(np.arange(201), 200, QUBIT.probability(1))
    expected = table().estimate("median")[np.searchsorted(cdf, [0.05, 0.95])]
    assert_allclose(tm.confidence_band(table(), "median", 1), expected)


def test_coverage_is_the_binomial_sum_and_averages_to_the_credibility():
    low, high = table().interval(0.9)
    x = table().prior.quantile((np.arange(4000) + 0.5) / 4000)
    found = tm.coverage(QUBIT, (low, high), x)
    chance = stats.binom.pmf(np.arange(201)[:, None], 200, QUBIT.probability(x))
    assert_allclose(
        found, (chance * ((low[:, None] <= x) & (x <= high[:, None]))).sum(0), atol=1e-11
    )
    assert_allclose(found.mean(), 0.9, atol=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tm.relative_entropy(QUBIT, -1, 1), "must be positive, got -1"),
        (lambda: tm.relative_entropy(tm.Thermometer(gap=1e200), np.inf, 1e200), "to 1e100"),
        (lambda: tm.relative_entropy(tm.Ramsey(), np.inf, 1), "has a limit"),
        (lambda: tm.relative_entropy(QUBIT, 1, 2, shots=1.5), "shots must be a whole"),
        (lambda: tm.detectable_range(tm.Rabi(), 10, (0, 20)), "only rises or only falls"),
        (lambda: tm.detectable_range(QUBIT, 10, bits=0), "bits must be positive"),
        (lambda: tm.confidence_interval(QUBIT, 11, 10), "must not exceed shots"),
        (lambda: tm.confidence_interval(QUBIT, 1, 10, level=90), "level must be"),
        (lambda: tm.confidence_band(QUBIT, "mean", 1), "table must be"),
        (lambda: tm.coverage(QUBIT, (0.5, 2), 1), "an entry for each count"),
        (lambda: tm.coverage(QUBIT, ([2, 1], [1, 2]), 1), "at most its high end"),
        (lambda: tm.global_cramer_rao(tm.Rabi(), 10, (-1, 1)), "positive unknown"),
        (lambda: tm.global_error(tm.outcomes(tm.Rabi(), tm.Uniform(-1, 1), 2), "mean"), "positive"),
        (lambda: tm.Thermometer(gap=0), "gap must be positive"),
        (lambda: tm.Thermometer(gamma_tau=0), "gamma_tau must be positive"),
        (lambda: tm.posterior(QUBIT, tm.LogUniform(0, np.inf), 54, 200), "improper"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
