"""Statements in the text of the thermometry paper, tested on numbers.

Unless an entry says otherwise, N = 200 qubits are at equilibrium and the prior is Jeffreys'.
"""

from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.stats import binom, entropy

import tlsmetro as tm

from .entry import Finding, enter
from .thermometry import PROBE, RANGE, van_trees_value

entry = partial(enter, "thermometry")
ON_AVERAGE = "The paper's ranking is one of overall performance, over a wide range."


@entry(
    "Sec. III.2", 8, "The relative entropy is at most N bits", corrected="That holds if T₁ ≤ T₂."
)
def _() -> Finding:
    bits = tm.relative_entropy(PROBE, 1, 0.1, shots=200)
    return bits <= 200, f"D(1 ‖ 0.1) = {bits:.0f} bits for N = 200."


@entry(
    "After (13)",
    9,
    "The 1/T prior invalidates the median for k = 0 alone",
    conditional="The paper names k = 0; the tail at high T does the same for every k.",
)
def _() -> Finding:
    priors = [tm.LogUniform(0.01, end) for end in (1e2, 1e4, 1e8)]
    medians = [tm.posterior(PROBE, prior, 100, 200).median() for prior in priors]
    found = "For k = 100 it is {:.1f}, {:.0f} and {:.0f} with cut-offs 10², 10⁴ and 10⁸."
    return np.isclose(medians[1], medians[2], rtol=0.1), found.format(*medians)


@entry(
    "After (7)",
    9,
    "The confidence interval holds the estimate in 90% of experiments",
    corrected="The second sum must run to b, not a, as here. The least integers whose sums "
    "reach 5% and 95% guarantee 90%.",
)
def _() -> Finding:
    def covered(T: float) -> tuple[float, int]:
        sums = binom.cdf(np.arange(201), 200, PROBE.probability(T))
        a, b = (int(np.sum(sums <= level)) - 1 for level in (0.05, 0.95))
        return sums[b] - (sums[a - 1] if a > 0 else 0), a

    (share, _), (cold, a) = covered(0.2447), covered(0.2)
    found = f"It covers {share:.1%} at T = 0.2447. At T = 0.2 {'an' if a >= 0 else 'no'} a exists"
    return share >= 0.9, f"{found}, and a = 0 covers {cold:.1%}."


@entry(
    "After (4?)",
    9,
    "The median is invariant under any change of variable",
    conditional="Any monotonic one.",
)
def _() -> Finding:
    post = tm.posterior(PROBE, tm.Jeffreys(PROBE), 54, 200)
    square = np.median(np.log(post.quantile((np.arange(2000) + 0.5) / 2000)) ** 2)
    mapped = np.log(post.median()) ** 2
    found = f"For k = 54 the median of (ln T)² is {square:.3f}, but (ln median)² = {mapped:.0e}."
    return np.isclose(square, mapped, rtol=0.1), found


@entry(
    "(7)",
    9,
    "The 90% error is invariant too",
    conditional="The ends of the interval are; its width is not.",
)
def _() -> Finding:
    x = tm.posterior(PROBE, tm.Jeffreys(PROBE), 100, 200).quantile([0.05, 0.5, 0.95])
    direct, inverse = (np.ptp(y) / y[1] for y in (x, 1 / x))
    found = f"For k = 100, width/median is {direct:.1f} in T and {inverse:.2f} in 1/T."
    return np.isclose(direct, inverse), found


@entry(
    "Fig. 2a",
    8,
    "A shorter contact widens the detectable range",
    conditional="In our model the ratio of its ends grows only below about g = 0.22.",
    ours=True,
)
def _() -> Finding:
    low, high = tm.detectable_range(tm.Thermometer(gamma_tau=[np.inf, 0.47]), 200)
    ratios = high / low
    found = "The ratio is {:.2f} at equilibrium, and {:.2f} at g = 0.47.".format(*ratios)
    return ratios[1] >= ratios[0], found


@entry(
    "Fig. 2b",
    8,
    "The peak information is greatest at equilibrium",
    conditional="True for every practical purpose. At a fixed T, a short contact can win by far.",
    ours=True,
)
def _() -> Finding:
    def peak(g: float) -> float:
        model = tm.Thermometer(gamma_tau=g)
        return -minimize_scalar(lambda T: -model.cfi(T), bracket=(0.2, 0.24, 0.3)).fun

    excess = peak(16) / peak(np.inf) - 1
    gain = tm.Thermometer(gamma_tau=0.1).cfi(5) / PROBE.cfi(5)
    found = f"At g = 16 it is higher by a relative {excess:.1e}."
    return excess <= 1e-12, f"{found} At T = 5, g = 0.1 gives {gain:.0f} times the information."


@entry("(16)", 8, "There is a detectable range", conditional="For N ≥ 4.", ours=True)
def _() -> Finding:
    low, high = tm.detectable_range(PROBE, 3)
    return low < high, f"For N = 3 it would run from {low:.3f} down to {high:.3f}."


@entry("Fig. 3", 9, "The relative estimators win at each T", conditional=ON_AVERAGE, ours=True)
def _() -> Finding:
    table = tm.outcomes(PROBE, tm.Jeffreys(PROBE, support=RANGE), 200)
    mean, relative = (tm.rms_deviation(table, name, 5) / 5 for name in ("mean", "relative_mean"))
    found = f"On [0.1, 10] at T = 5, RMS/T is {mean:.3f} for the mean"
    return relative <= mean, f"{found} and {relative:.3f} for the relative mean."


@entry(
    "Fig. 4",
    9,
    "The 90% credible interval covers each T in 90% of experiments",
    conditional="It does so on average over the prior.",
    ours=True,
)
def _() -> Finding:
    table = tm.outcomes(PROBE, tm.Jeffreys(PROBE), 200)
    temperatures = np.geomspace(*tm.detectable_range(PROBE, 200), 2000)
    shares = tm.coverage(PROBE, table.interval(0.9), temperatures)
    found = f"Over the detectable range it covers from {shares.min():.0%} to {shares.max():.0%}."
    return shares.min() >= 0.9, found


@entry("Fig. 7", 9, "Jeffreys' prior wins at each T", conditional=ON_AVERAGE, ours=True)
def _() -> Finding:
    priors = tm.Jeffreys(PROBE, support=RANGE), tm.LogUniform(*RANGE), tm.Uniform(*RANGE)
    rms = [tm.rms_deviation(tm.outcomes(PROBE, p, 200), "relative_mean", 5) / 5 for p in priors]
    found = "On [0.1, 10] at T = 5, RMS/T is {:.3f} (Jeffreys), {:.3f} (1/T) and {:.3f} (flat)."
    return rms[0] == min(rms), found.format(*rms)


@entry(
    "Before (3?)",
    8,
    "Jeffreys' prior maximises the information gain",
    conditional="In the limit of large N.",
)
def _() -> Finding:
    def gain(p: np.ndarray, weights: np.ndarray) -> float:
        mean = weights @ p
        return entropy([mean, 1 - mean], base=2) - weights @ entropy([p, 1 - p], base=2)

    x, weights = tm.Jeffreys(PROBE).nodes()
    smooth = gain(PROBE.probability(x), weights)
    ends = gain(np.array([0, 0.5]), np.array([0.5, 0.5]))
    found = f"For N = 1 it gains {smooth:.3f} bit; equal weights on T = 0 and infinity, {ends:.3f}."
    return smooth >= ends, found


@entry(
    "(21), (22)",
    10,
    "E_CRB is a floor under E_fin",
    conditional="It is their common limit for large N, which is how the paper uses it.",
    ours=True,
)
def _() -> Finding:
    table = tm.outcomes(PROBE, tm.Jeffreys(PROBE, support=RANGE), 1000)
    error, limit = (
        tm.global_error(table, "relative_mean"),
        tm.global_cramer_rao(PROBE, 1000, RANGE),
    )
    found = f"On [0.1, 10] at N = 1000 the relative mean has {error:.3f}, and E_CRB is {limit:.3f}."
    return error >= limit, found


@entry(
    "(24)",
    10,
    "The van Trees value is a floor on a finite range too",
    conditional="It bounds E_RMS over all temperatures, which is where the paper derives it.",
    ours=True,
)
def _() -> Finding:
    table = tm.outcomes(PROBE, tm.Jeffreys(PROBE, support=RANGE), 10)
    errors = [f(table, "relative_mean") for f in (tm.global_error, tm.global_rms)]
    found = "On [0.1, 10] at N = 10, E_fin = {:.3f} and E_RMS = {:.3f}, under {:.3f}."
    return max(errors) >= van_trees_value(10), found.format(*errors, van_trees_value(10))
