"""The formulas of the thermometry paper, with E = 1 and p for the paper's q.

We had the paper's running text without its displayed equations. So all but the inline formulas
are our reconstructions (`ours=True`), and a number such as (9?) is inferred from the order.
"""

from functools import cache, partial

import numpy as np
import sympy as sp
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.stats import norm
from sympy import asin, cosh, coth, exp, limit, log, oo, pi, sqrt

from tlsmetro import (
    Jeffreys,
    LogUniform,
    Thermometer,
    Uniform,
    global_cramer_rao,
    global_rms,
    outcomes,
    posterior,
)

from ...symbolic import E, N, T, cfi, g, p, thermal_population
from .counts import BINOMIAL, joint, mean
from .entry import Equation, Equations, Finding, enter, r

entry = partial(enter, "thermometry")
K2 = 2 * norm.ppf(0.95)
RANGE = (0.1, 10)
PROBE = Thermometer()  # At equilibrium.
jeffreys = cache(partial(Jeffreys, PROBE))  # over all temperatures, or on a range
COSTS = {  # of reporting a when the temperature is T
    "mean": lambda a, T: (a - T) ** 2,
    "relative_mean": lambda a, T: (a / T - 1) ** 2,
    "median": lambda a, T: abs(a - T),
    "relative_median": lambda a, T: abs(a / T - 1),
    "log_mean": lambda a, T: np.log(a / T) ** 2,
}

POPULATION = thermal_population().subs(E, 1)
EQUILIBRIUM = thermal_population(oo).subs(E, 1)
BOSE, FERMI, MEMORY = 1 / (exp(1 / T) - 1), 1 / (exp(1 / T) + 1), exp(-g * coth(1 / (2 * T)))
PRIOR = 1 / (pi * T**2 * cosh(1 / (2 * T)))
MASS = 4 / pi * asin(sqrt(EQUILIBRIUM))  # of that prior, below T
HALF = sp.S.Half


def entropy(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    """Our (15?): the relative entropy of N shots, in bits."""
    return N * (first * log(first / second, 2) + (1 - first) * log((1 - first) / (1 - second), 2))


@entry("Text", 9, "The mean and the relative mean minimise their costs")
def _() -> Equations:
    means = {
        j: sp.Symbol(rf"\langle {{{name}}} \rangle")
        for j, name in {-2: "1/T^{2}", -1: "1/T", 1: "T"}.items()
    }

    def best(name: str) -> sp.Expr:
        """The report r at which the slope of a cost, averaged term by term, vanishes."""
        slope = COSTS[name](r, T).diff(r).expand()
        return sp.solve(slope.xreplace({T**j: means[j] for j in means}), r)[0]

    return [
        Equation(r"\hat T_\mathrm{mean}", means[1], best("mean")),
        Equation(r"\hat T_\mathrm{relative}", means[-1] / means[-2], best("relative_mean")),
    ]


@entry("(1), (2?), (4?), (5?)", 9, "Each of five estimators minimises its cost", ours=True)
def _() -> Finding:
    post = posterior(PROBE, jeffreys(RANGE), 3, 10)
    x = np.geomspace(*RANGE, 20_001)
    weights = x * post.pdf(x)
    best = [
        minimize_scalar(lambda a, c=c: weights @ c(a, x), bounds=RANGE).x for c in COSTS.values()
    ]
    agree = np.allclose(best, [post.estimate(name) for name in COSTS], rtol=1e-3)
    return agree, "k = 3 of 10 on [0.1, 10]: {:.2f}, {:.2f}, {:.2f}, {:.2f}, {:.2f}.", *best


@entry("Text", 9, "The relative median is the median of the posterior divided by T")
def _() -> Finding:
    relative = posterior(PROBE, Uniform(*RANGE), 3, 10).estimate("relative_median")
    median = posterior(PROBE, LogUniform(*RANGE), 3, 10).median()
    return np.isclose(relative, median), "Flat prior on [0.1, 10], k = 3 of 10: {:.5f}.", median


@entry("Text", 9, "3.29 standard deviations span 90% of a Gaussian")
def _() -> Finding:
    return round(K2, 2) == 3.29, "The exact factor is {:.6f}.", K2


@entry("(6?)-(8)", 9, "For large N all five errors equal the 90% width", ours=True)
def _() -> Finding:
    post = posterior(PROBE, jeffreys(RANGE), 200_000, 1_000_000)
    width = np.ptp(post.quantile([0.05, 0.95]))
    agree = np.allclose([post.error(name) for name in COSTS], width, rtol=1e-4)
    return agree, "k/N = 0.2, N = 10⁶: all are {:.6f}.", width


@entry("(9?), (10)", 8, "The population solves the master equation", ours=True)
def _() -> Equations:
    P = FERMI * (1 - MEMORY)
    return [
        Equation("p", P, POPULATION),
        Equation(r"\partial_g p", BOSE - (2 * BOSE + 1) * p, P.diff(g), {p: P}),
    ]


@entry("(10)", 8, "Its slope with temperature", ours=True)
def _() -> Equations:
    slope = FERMI * (1 - FERMI) * (1 - MEMORY) + 2 * g * FERMI * BOSE * (BOSE + 1) * MEMORY
    return [Equation(r"T^2 \partial_T p", slope, T**2 * POPULATION.diff(T))]


@entry("(12)", 8, "The information of N qubits (N = 5)", ours=True)
def _() -> Equations:
    slope = sp.Symbol("p'", real=True)
    derived = mean((log(BINOMIAL).diff(p) * slope) ** 2)
    return [Equation("F_N", N * slope**2 / (p * (1 - p)), derived, {N: 5})]


@entry("(3?), (13)", 8, "The equilibrium information and Jeffreys' prior", ours=True)
def _() -> Equations:
    information = cfi(EQUILIBRIUM, T)
    return [
        Equation("F", 1 / (4 * T**4 * cosh(1 / (2 * T)) ** 2), information),
        Equation(r"\pi(T)", PRIOR, 2 / pi * sqrt(information)),
    ]


@entry("Text", 8, "p tends to 1/2, and the prior is normalised, with a 1/T² tail", ours=True)
def _() -> Equations:
    return [
        Equation(r"\lim_{T \to \infty} p", HALF, limit(EQUILIBRIUM, T, oo)),
        Equation(r"\int_0^\infty \pi(T) \, dT", 1, limit(MASS, T, oo) - limit(MASS, T, 0)),
        Equation(r"\lim_{T \to \infty} T^2 \pi(T)", 1 / pi, limit(T**2 * PRIOR, T, oo)),
    ]


@entry("After (13)", 9, "The posterior mean diverges, and four other estimates do not")
def _() -> Finding:
    means, *others = map(outcomes(PROBE, jeffreys(), 10).estimate, COSTS)
    return np.isinf(means).all() and np.isfinite(others).all(), "N = 10, every k."


@entry("(14?), (15?)", 8, "The relative entropy of N shots, in bits (N = 3)", ours=True)
def _() -> Equations:
    derived = mean(log(BINOMIAL / BINOMIAL.subs(p, r), 2), shots=3)
    return [Equation(r"K(p \parallel r)", entropy(p, r), derived, {N: 3})]


@entry(
    "(16)",
    8,
    "The ends of the detectable range lie at one bit",
    note="They enclose a range once N ≥ 4.",
    ours=True,
)
def _() -> Equations:
    cold, hot = 1 - 2 ** (-1 / N), (1 - sqrt(1 - 4 ** (-1 / N))) / 2
    return [
        Equation(rf"K(0 \parallel {sp.latex(cold)})", 1, -N * log(1 - cold, 2)),
        Equation(rf"K\left(\frac12 \parallel {sp.latex(hot)}\right)", 1, entropy(HALF, hot)),
    ]


@entry("(17?)-(19?), (23?)", 10, "Averaging over T or over k gives one E_RMS", ours=True)
def _() -> Finding:
    table = outcomes(PROBE, jeffreys(RANGE), 10)
    x, chances = joint(PROBE, jeffreys(RANGE), 10)
    value = K2 * np.sqrt(np.sum(chances * (np.c_[table.estimate("relative_mean")] / x - 1) ** 2))
    return np.isclose(value, global_rms(table, "relative_mean")), "N = 10: {:.4f}.", value


@entry("(20?)", 10, "The prior's mass below T", ours=True)
def _() -> Equations:
    return [Equation(r"\pi(T)", sp.Derivative(MASS, T), PRIOR)]


@entry(
    "(22)", 10, "E_CRB = 3.29 ln(T_max/T_min)/((φ_max − φ_min) √N), with φ = 2 arcsin √p", ours=True
)
def _() -> Finding:
    phi = 2 * np.arcsin(np.sqrt(PROBE.probability(RANGE)))
    value = K2 * np.ptp(np.log(RANGE)) / np.ptp(phi)
    agree = np.isclose(value, global_cramer_rao(PROBE, 1, RANGE))
    return agree, "On [0.1, 10] it is {:.4f}/√N.", value


@entry(
    "(24), (25?)",
    10,
    "Van Trees: E_RMS ≥ 3.29/√((N + 1)π²/8 − (N − 1))",
    note="As the paper says, this is over all temperatures. A finite range can lie below it.",
    ours=True,
)
def _() -> Finding:
    information = 10 * cfi(EQUILIBRIUM, T) + log(PRIOR).diff(T) ** 2
    bound = K2 / np.sqrt(quad(sp.lambdify(T, PRIOR * T**2 * information), 0.01, np.inf)[0])
    least = global_rms(outcomes(PROBE, jeffreys(), 10), "relative_mean")
    holds = np.isclose(bound, K2 / np.sqrt(11 * np.pi**2 / 8 - 9)) and least >= bound
    return holds, "N = 10: the least E_RMS is {:.4f}, the bound {:.4f}.", least, bound
