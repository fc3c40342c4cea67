"""Statements of the Rabi paper, tested on numbers: t = 1, and by default omega = b0 = 1."""

from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.stats import binom

from tlsmetro import (
    Gaussian,
    Jeffreys,
    Rabi,
    Uniform,
    bayesian_information,
    grid_search,
    maximum_likelihood,
    outcomes,
    posterior,
    van_trees,
)

from .counts import joint
from .entry import Finding, enter

entry = partial(enter, "Rabi")
MODEL = Rabi()
WIDE, NARROW = (0.1, 100), (1.5, 5)  # the paper's two ranges of omega0
FLAT, PEAKED, BROAD = Uniform(*NARROW), Gaussian(3, 0.5), Gaussian(10, 2, WIDE)
best_drive: Any = partial(grid_search, MODEL, 1)  # on the grid of Fig. 3, at omega0 = 1
ml_estimates = partial(maximum_likelihood, MODEL, support=WIDE)


def bmse(prior: Any, shots: int, model: Rabi = MODEL) -> float:
    """The Bayesian mean-square error of the posterior mean."""
    return outcomes(model, prior, shots).risk("mean")


@entry(
    "After (19)",
    3,
    "CFI = QFI only if the SLD is diagonal",
    conditional="For some choice of the SLD. A pure state has many, and the paper's L = 2ρ′ need "
    "not be the diagonal one.",
)
def _() -> Finding:
    model = Rabi(b0=1.75)
    x = brentq(lambda x: (model.sld(x) / model.state(x))[1, 0].imag, 2, 2.7)
    cfi, qfi, (diagonal, corner) = model.cfi(x), model.qfi(x), abs(model.sld(x)[0])
    found = (
        "At b₀ = 1.75, ω₀ = {:.6f} the CFI is {:.6f} and the QFI {:.6f}, "
        "yet L = 2ρ′ has |L₀₁| = {:.3f} and |L₁₁| = {:.3f}."
    )
    return qfi - cfi > 1e-8 or corner < 1e-6, found, x, cfi, qfi, corner, diagonal


@entry("(20), (36), (46), (47)", 7, "The evidence, the MMSE estimate and its error")
def _() -> Finding:
    x, chances = joint(MODEL, FLAT, 2)
    evidence = chances.sum(1)
    means = chances @ x / evidence
    error = sum(chances @ x**2 - evidence * means**2)
    table = outcomes(MODEL, FLAT, 2)
    ours = *table.evidence, *table.estimate("mean"), table.risk("mean")
    agree = np.allclose([*evidence, *means, error], ours)
    return agree, "Uniform on [1.5, 5], N = 2: BMSE {:.6f}.", error


@entry("(22)-(25)", 7, "The van Trees bounds, for a prior that vanishes at its ends")
def _() -> Finding:
    risk, classical = bmse(PEAKED, 8), van_trees(MODEL, PEAKED, 8)
    quantum = van_trees(MODEL, PEAKED, 8, quantum=True)
    found = "Gaussian(3, 0.5), N = 8: {:.5f} ≥ {:.5f} ≥ {:.5f}."
    return risk >= classical >= quantum, found, risk, classical, quantum


@entry(
    "(22), (26), Fig. 5",
    7,
    "The Bayesian CFI, here of a uniform prior with I = 0, gives a bound",
    conditional="For a prior that vanishes at its ends, as the paper says after (23).",
)
def _() -> Finding:
    risk, bound = bmse(FLAT, 8), 1 / (8 * FLAT.average(MODEL.cfi))
    return risk >= bound, "On [1.5, 5] with N = 8 the BMSE is {:.3f}, below {:.3f}.", risk, bound


@entry("(26)-(28)", 7, "The prior's information cancels from the Bayesian gap")
def _() -> Finding:
    bayes: Any = bayesian_information(MODEL, PEAKED, 8)
    gap = PEAKED.average(MODEL.qfi) - PEAKED.average(MODEL.cfi)
    return np.isclose(gap, bayes.qfi - bayes.cfi), "Gaussian(3, 0.5), N = 8: gap {:.6f}.", gap


@entry(
    "After (34)",
    5,
    "The ML estimate solves p = k/N",
    conditional="Only if p reaches k/N. Otherwise it is where p is nearest, which may be an end.",
)
def _() -> Finding:
    (x,) = ml_estimates(6, 8)
    top, true = MODEL.probability([x, 1.5])
    found = (
        "k/N = 6/8 gives {:.3f}, where p = {:.4f}. "
        "At ω₀ = 1.5, k/N exceeds that in {:.0%} of experiments."
    )
    return np.isclose(top, 6 / 8), found, x, top, binom.sf(int(8 * top), 8, true)


@entry(
    "After (39)",
    6,
    "Jeffreys' prior is proper on the paper's interval",
    note="It is not on the whole half-line: each further decade adds as much to the normaliser.",
)
def _() -> Finding:
    totals = [Jeffreys(MODEL, (0.1, end)).normaliser for end in (100, 1000, 10_000)]
    found = "Up to 100, 1000 and 10000 its normaliser is {:.3f}, {:.3f} and {:.3f}."
    return np.isfinite(totals[0]), found, *totals


@entry(
    "(42)",
    4,
    "At α = 0 the cost picks the drive with the largest ω²F",
    note="The factor ω² rewards a fast drive. To compare variances, scale by 1/t² instead.",
)
def _() -> Finding:
    paper, best = best_drive(0, "omega^2"), best_drive(0, "t^2")
    first, second = (drive.controls["omega"] ** 2 * drive.cfi for drive in (paper, best))
    found = (
        "At ω₀ = 1 it picks ω²F = {:.0f} and F = {:.4f}. "
        "The grid's largest F is {:.4f}, at a slow drive."
    )
    return first > second, found, first, paper.cfi, best.cfi


@entry(
    "(43)-(45), Fig. 4",
    5,
    "The main lobe gives two ML estimates",
    note="The paper confines itself to that lobe. At a low rate the side lobes add more.",
)
def _() -> Finding:
    roots = ml_estimates(1, 100, support=(-100, 100))
    lobe = sum(np.hypot(roots - 1, 2) < 2 * np.pi)  # where qt/2 is below pi
    found = "k/N = 1/100 has {} there, and {} on [0.1, 100]."
    return lobe == 2, found, lobe, sum(roots > 0.1)


@entry(
    "Fig. 2",
    4,
    "The two boxes hold drives with a large CFI and a small gap",
    note="They lie on stripes, so not every drive in a box is good.",
)
def _() -> Finding:
    model: Any = Rabi(omega=[-25, 25], b0=[8, 7.5])
    cfi = 25**2 * model.cfi(1)
    gap = 25**2 * model.qfi(1) - cfi
    found = (
        "At ω = −25, b₀ = 8 the scaled CFI is {0:.0f} and the gap {2:.0f}; "
        "at ω = 25, b₀ = 7.5 they are {1:.2f} and {3:.0f}."
    )
    return cfi[0] > gap[0], found, *cfi, *gap


@entry(
    "Fig. 3",
    4,
    "At α = 1 it is optimal not to drive at all",
    note="With b₀ = 0 any ω and θ will do. The second term of (42) is 0/0 there, and is left out.",
)
def _() -> Finding:
    qfi = Rabi(omega=0, b0=0, theta=0).qfi(1)  # The gap and the CFI add up to it.
    return qfi == 0, "The gap is {:g} there, and so is the CFI.", qfi


@entry(
    "Fig. 3",
    4,
    "Some optimal drives do not change with α",
    note="It is the place of the minimum that stays. Its value changes.",
)
def _() -> Finding:
    first, second = best_drive([0.5, 0.9], "omega^2")
    found = "At ω₀ = 1 one drive costs {:.6f} at α = 0.5, {:.6f} at 0.9."
    return first.controls == second.controls, found, first.cost, second.cost


@entry(
    "Fig. 5",
    7,
    "The information I of Jeffreys' prior does not depend on the controls",
    corrected="It depends on them, as that prior does, and it is infinite if p has an extremum "
    "inside the support with 0 < p < 1. The figure itself uses the uniform prior.",
)
def _() -> Finding:
    own = [Jeffreys(Rabi(omega), NARROW).fisher_information() for omega in (1, 0, 3)]
    found = "On [1.5, 5] it is {:.3f}, {:.3f} and {:.3f} for ω = 1, 0 and 3."
    return np.allclose(own, own[0]), found, *own


@entry(
    "Fig. 6",
    1,
    "At this figure's drive, p is greatest at ω₀ = ω",
    note="In general the line's centre is ω − 2b₀ cos θ, and a strong drive can put a dip there.",
)
def _() -> Finding:
    (best,) = ml_estimates(1, 1)
    return np.isclose(best, 1), "With ω = 1 the maximum is at {:.3f}.", best


@entry(
    "Fig. 7",
    7,
    "With the Gaussian prior, more shots help noticeably only at small b₀",
    conditional="Near some values of b₀: we find a gain that oscillates. We had the caption, but "
    "not the plot or its range, to compare with.",
)
def _() -> Finding:
    models = MODEL, Rabi(b0=9)
    weak, strong = (1 - bmse(BROAD, 40, model) / bmse(BROAD, 15, model) for model in models)
    return strong < weak, "N = 15 to 40 gains {:.1%} at b₀ = 1, and {:.1%} at b₀ = 9.", weak, strong


@entry(
    "After (52)",
    6,
    "For large N the posterior is one Gaussian and the MMSE estimate is efficient",
    conditional="If ω₀ is identifiable on the prior's support.",
)
def _() -> Finding:
    post = posterior(MODEL, Uniform(*WIDE), 690_000, 1_000_000)
    modes = post.modes()
    found = "k/N = 0.69, N = 10⁶: modes {:.3f} and {:.3f}, mean {:.3f}, variance {:.3f}."
    return len(modes) == 1, found, modes[0], modes[-1], post.mean(), post.var()


@entry(
    "Fig. 8",
    6,
    "One count gives several MAP estimates",
    conditional="If each local maximum counts as one. The global maximum is often unique.",
)
def _() -> Finding:
    post = posterior(MODEL, BROAD, 4, 8)
    best, peaks = post.modes(), post.modes(local=True)
    found = "Gaussian prior, k = 4 of 8: {} local maxima, {} global ({:.5f})."
    return len(best) > 1, found, len(peaks), len(best), *best
