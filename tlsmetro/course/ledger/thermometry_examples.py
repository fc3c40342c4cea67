"""Statements in the text of the thermometry paper, tested on numbers.

Unless an entry says otherwise, N = 200 qubits are at equilibrium and the prior is Jeffreys'.
"""

from typing import Any

import numpy as np
from scipy.stats import binom, entropy
from sympy import exp

from tlsmetro import (
    Jeffreys,
    LogUniform,
    Model,
    Prior,
    Thermometer,
    Uniform,
    detectable_range,
    global_cramer_rao,
    global_error,
    outcomes,
    posterior,
    relative_entropy,
    rms_deviation,
)

from ...symbolic import x
from .counts import joint
from .entry import Finding
from .thermometry import PROBE, RANGE, entry, jeffreys

WIDE = (0.01, 200)  # The paper does not state the cut-offs of its priors: we assume these.


def deviation(estimator: str, T: float, prior: Prior | None = None) -> float:
    """The paper's RMS deviation, relative to the true temperature."""
    return float(rms_deviation(outcomes(PROBE, prior or jeffreys(WIDE), 200), estimator, T) / T)


@entry(
    "After (15?)",
    8,
    "The relative entropy is at most N bits",
    corrected="It is at most N bits if its first temperature is the colder, and unbounded "
    "otherwise. The detectable range is unaffected.",
)
def _() -> Finding:
    bits = relative_entropy(PROBE, 1, 0.1, shots=200)
    return bits <= 200, "K(1 ‖ 0.1) = {:.0f} bits for N = 200.", bits


@entry(
    "After (13)",
    9,
    "The 1/T prior invalidates the median for k = 0",
    note="Its tail at high T also makes the median of every other count depend on the cut-off.",
)
def _() -> Finding:
    ends = 1e-2, 1e-4, 1e-8
    high, middle, low = (posterior(PROBE, LogUniform(end, 100), 0, 200).median() for end in ends)
    found = "It is {:.2g}, {:.2g} and {:.2g} with lower cut-offs of 0.01, 0.0001 and 1e-8."
    return high > 5 * middle > 25 * low, found, high, middle, low


@entry(
    "After (7)",
    9,
    "The confidence interval holds the estimate in 90% of experiments",
    conditional="Roughly, since counts are whole numbers. (We read the second sum as running to "
    "b.) The least integers whose sums reach 5% and 95% guarantee 90%.",
)
def _() -> Finding:
    def covered(T: float) -> float:
        """The probability of a count from a to b, the last whose sums are within 5% and 95%."""
        count = binom(200, PROBE.probability(T))
        a, b = count.ppf([0.05, 0.95]) - 1
        return count.cdf(b) - count.cdf(a - 1)

    share = covered(0.2447)
    found = "It covers {:.1%} at T = 0.2447. At T = 0.2 no a exists, and a = 0 covers {:.1%}."
    return share >= 0.9, found, share, covered(0.2)


@entry(
    "After (4?)",
    9,
    "The median is invariant under a change of variable",
    note="The change must be one to one, as a re-parametrisation is.",
)
def _() -> Finding:
    beta = Model.from_probability(1 / (1 + exp(x)), x)  # x = 1/T, whose range is the same
    direct, inverse = (posterior(m, Jeffreys(m, RANGE), 3, 10).median() for m in (PROBE, beta))
    found = "For k = 3 of 10 the median of T is {:.5f}, and that of 1/T is 1/{:.5f}."
    return np.isclose(direct, 1 / inverse), found, direct, 1 / inverse


@entry(
    "(7)",
    9,
    "The 90% error is invariant too",
    conditional="If it means the two ends of the interval. Its width changes.",
)
def _() -> Finding:
    T: Any = posterior(PROBE, jeffreys(), 100, 200).quantile([0.05, 0.5, 0.95])
    widths = [np.ptp(y) / y[1] for y in (T, 1 / T)]
    return (
        np.isclose(*widths),
        "For k = 100, width/median is {:.1f} in T and {:.2f} in 1/T.",
        *widths,
    )


@entry(
    "Fig. 2a",
    8,
    "A shorter contact widens the detectable range",
    conditional="Both ends always rise, but in our model their ratio grows only below g = 0.22.",
    ours=True,
)
def _() -> Finding:
    low, high = detectable_range(Thermometer(gamma_tau=[np.inf, 0.47]), 200)
    long, short = np.divide(high, low)
    return short >= long, "The ratio is {:.2f} at equilibrium, and {:.2f} at g = 0.47.", long, short


@entry(
    "Fig. 2b",
    8,
    "The peak information falls as the contact shortens",
    note="That concerns the peak. At a fixed T, a short contact can win by far.",
    ours=True,
)
def _() -> Finding:
    T = np.c_[np.geomspace(0.1, 100, 2000)]
    peaks = Thermometer(gamma_tau=[np.inf, 3, 1, 0.1, 0.01]).cfi(T).max(axis=0)
    found = "At g = 3, 1, 0.1 and 0.01 it is {:.3f}, {:.3f}, {:.3f} and {:.3f} of equilibrium's."
    return all(np.diff(peaks) < 0), found, *peaks[1:] / peaks[0]


@entry(
    "Fig. 3",
    9,
    "The relative estimators beat the median at high T, and are a little worse in the cold",
    note="With cut-offs 0.01 and 200. A prior that ends at 10 reverses the order near that end.",
    ours=True,
)
def _() -> Finding:
    hot, cold = ([deviation(name, T) for name in ("relative_mean", "median")] for T in (3, 0.2))
    found = (
        "RMS/T of the relative mean and the median: {:.3f} and {:.3f} at T = 3; "
        "{:.3f} and {:.3f} at 0.2."
    )
    return hot[0] < hot[1] and cold[0] > cold[1], found, *hot, *cold


@entry(
    "Fig. 4",
    9,
    "At high T the 90% credible range is far wider than the actual deviation",
    note="So the paper rejects it as an error measure. Its coverage is another matter.",
    ours=True,
)
def _() -> Finding:
    table = outcomes(PROBE, jeffreys(WIDE), 200)
    width = table.average(table.quantile(0.95) - table.quantile(0.05), 5) / 5
    actual = deviation("relative_median", 5)
    found = "At T = 5 it averages {:.3f} T, and the relative median's RMS is {:.3f} T."
    return width > 2 * actual, found, width, actual


@entry(
    "Fig. 7",
    9,
    "Outside the sensitive range, the 1/T and flat priors amplify the errors",
    note="With cut-offs 0.01 and 200.",
    ours=True,
)
def _() -> Finding:
    priors = jeffreys(WIDE), LogUniform(*WIDE), Uniform(*WIDE)
    rms = [deviation("relative_median", 3, prior) for prior in priors]
    found = (
        "At T = 3 the relative median's RMS/T is {:.3f} (Jeffreys), {:.3f} (1/T), {:.3f} (flat)."
    )
    return rms[0] == min(rms), found, *rms


@entry(
    "Before (3?)",
    8,
    "Jeffreys' prior maximises the information gain",
    conditional="In the limit of large N.",
)
def _() -> Finding:
    def gain(chances: np.ndarray) -> float:
        """The mutual information of the count (rows) and the temperature (columns), in bits."""
        independent = np.outer(chances.sum(1), chances.sum(0))
        return entropy(chances, independent, base=2, axis=None)

    smooth = gain(joint(PROBE, jeffreys(), 1)[1])
    ends = gain(np.array([[0.5, 0.25], [0, 0.25]]))  # p = 0 or 1/2, with equal weights
    found = "For N = 1 it gains {:.3f} bit; equal weights on T = 0 and infinity, {:.3f}."
    return smooth >= ends, found, smooth, ends


@entry(
    "(21), (22), Fig. 6",
    10,
    "E_fin approaches E_CRB for large N",
    note="It is a limit, and may be approached from below.",
    ours=True,
)
def _() -> Finding:
    few, more, many = (
        global_error(outcomes(PROBE, jeffreys(RANGE), shots), "relative_mean")
        / float(global_cramer_rao(PROBE, shots, RANGE))
        for shots in (100, 1000, 10_000)
    )
    found = (
        "On [0.1, 10] the relative mean has {:.2f}, {:.2f} and {:.2f} of it at N = 100, 1000, 10⁴."
    )
    return few < more < many and abs(many - 1) < 0.05, found, few, more, many
