"""The formulas of the thermometry paper, with E = 1 and p for the paper's q.

We had the paper's running text without its displayed equations. So all but the inline formulas
are our reconstructions (`ours=True`), and a number such as (9?) is inferred from the order.
"""

from functools import cache

import numpy as np
import sympy as sp
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.stats import binom, norm
from sympy import asin, cosh, coth, exp, log, oo, pi, sqrt

from ... import symbolic as ours
from ...inference.accuracy import global_cramer_rao, global_rms
from ...inference.outcomes import outcomes
from ...inference.posterior import posterior
from ...inference.priors import Jeffreys, LogUniform, Uniform
from ...models.builtin import Thermometer
from ...symbolic import E, N, T, g, p
from ...symbolic.verification.decision import verify
from ...symbolic.verification.verdict import Verdict
from .entry import Finding, Ledger

ledger = Ledger("thermometry")
K2 = 2 * norm.ppf(0.95)
RANGE = (0.1, 10)

population = cache(lambda contact=g: ours.thermal_population(contact).subs(E, 1))
BOSE, FERMI, MEMORY = 1 / (exp(1 / T) - 1), 1 / (exp(1 / T) + 1), exp(-g * coth(1 / (2 * T)))
PRIOR = 1 / (pi * T**2 * cosh(1 / (2 * T)))


def entropy(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    """Our (15?): the relative entropy of one shot, in bits."""
    return (first * log(first / second) + (1 - first) * log((1 - first) / (1 - second))) / log(2)


def van_trees_value(shots: int) -> float:
    """Our (25?)."""
    return K2 / np.sqrt((shots + 1) * np.pi**2 / 8 - (shots - 1))


@ledger.holds("Text", 9, "The mean and the relative mean <1/T>/<1/T^2> minimise their costs")
def _() -> Verdict:
    guess, *moments = sp.symbols("theta m_-2 m_-1 m_0 m_1", positive=True)
    means = dict(zip(range(-2, 2), moments, strict=True)) | {0: 1}
    slopes = [cost.diff(guess).expand() for cost in ((guess - T) ** 2, (guess / T - 1) ** 2)]
    best = [sp.solve(sum(s.coeff(T, j) * m for j, m in means.items()), guess)[0] for s in slopes]
    return verify([means[1], means[-1] / means[-2]], best)


@ledger.holds("(1), (2?), (4?), (5?)", 9, "Each of five estimators minimises its cost", ours=True)
def _() -> Finding:
    post = posterior(Thermometer(), Jeffreys(Thermometer(), support=RANGE), 3, 10)
    x = np.geomspace(*RANGE, 20_001)
    weights = x * np.sqrt(Thermometer().cfi(x)) * binom.pmf(3, 10, Thermometer().probability(x))
    costs = {
        "mean": lambda a: (a - x) ** 2,
        "relative_mean": lambda a: (a / x - 1) ** 2,
        "median": lambda a: abs(a - x),
        "relative_median": lambda a: abs(a / x - 1),
        "log_mean": lambda a: np.log(a / x) ** 2,
    }
    best = [minimize_scalar(lambda a, c=c: weights @ c(a), bounds=RANGE).x for c in costs.values()]
    agree = np.allclose(best, [post.estimate(name) for name in costs], rtol=1e-3)
    return agree, "k = 3 of 10 on [0.1, 10]: " + ", ".join(f"{a:.2f}" for a in best) + "."


@ledger.holds("Text", 9, "The relative median is the median of the posterior divided by T")
def _() -> Finding:
    relative = posterior(Thermometer(), Uniform(*RANGE), 3, 10).estimate("relative_median")
    median = posterior(Thermometer(), LogUniform(*RANGE), 3, 10).median()
    return np.isclose(relative, median), f"Flat prior on [0.1, 10], k = 3 of 10: {median:.5f}."


@ledger.holds("Text", 9, "3.29 standard deviations span 90% of a Gaussian")
def _() -> Finding:
    return round(K2, 2) == 3.29, f"The exact factor is {K2:.6f}."


@ledger.holds("(6?)-(8)", 9, "For large N all five errors equal the 90% width", ours=True)
def _() -> Finding:
    post = posterior(Thermometer(), Jeffreys(Thermometer(), support=RANGE), 200_000, 10**6)
    names = "mean", "relative_mean", "median", "relative_median", "log_mean"
    width = post.quantile(0.95) - post.quantile(0.05)
    agree = np.allclose([post.error(name) for name in names], width, rtol=1e-4, atol=0)
    return agree, f"k/N = 0.2, N = 10^6: all are {width:.6f}."


@ledger.holds("(9?), (10)", 8, "The population solves the master equation", ours=True)
def _() -> Verdict:
    P = FERMI * (1 - MEMORY)
    return verify([P, P.diff(g)], [population(), BOSE - (2 * BOSE + 1) * P])


@ledger.holds("(10)", 8, "Its slope with temperature", ours=True)
def _() -> Verdict:
    slope = FERMI * (1 - FERMI) * (1 - MEMORY) + 2 * g * FERMI * BOSE * (BOSE + 1) * MEMORY
    return verify(slope / T**2, population().diff(T))


@ledger.holds("(12)", 8, "N qubits hold the information N p'^2/(p(1 - p)) (N = 5)", ours=True)
def _() -> Verdict:
    chances = [sp.binomial(5, n) * p**n * (1 - p) ** (5 - n) for n in range(6)]
    return verify(5 / (p * (1 - p)), sum(P.diff(p) ** 2 / P for P in chances), {p: (0, 1)})


@ledger.holds("(3?), (13)", 8, "The equilibrium information and Jeffreys' prior", ours=True)
def _() -> Verdict:
    information = ours.cfi(population(oo), T)
    claims = [1 / (4 * T**4 * cosh(1 / (2 * T)) ** 2), PRIOR]
    return verify(claims, [information, 2 / pi * sqrt(information)])


@ledger.holds(
    "Text", 8, "p tends to 1/2, and the prior is normalised, with a 1/T^2 tail", ours=True
)
def _() -> Verdict:
    coin, cold = (sp.limit(population(oo), T, end) for end in (oo, 0))
    mass = 4 / pi * (asin(sqrt(coin)) - asin(sqrt(cold)))
    return verify([sp.S.Half, 1, 1 / pi], [coin, mass, sp.limit(T**2 * PRIOR, T, oo)])


@ledger.holds("After (13)", 9, "The posterior mean diverges, and four other estimates do not")
def _() -> Finding:
    table = outcomes(Thermometer(), Jeffreys(Thermometer()), 10)
    others = [table.estimate(n) for n in ("median", "relative_mean", "relative_median", "log_mean")]
    return np.isinf(table.estimate("mean")).all() and np.isfinite(others).all(), "N = 10, every k."


@ledger.holds("(14?), (15?)", 8, "The relative entropy of N shots (N = 3)", ours=True)
def _() -> Verdict:
    r = sp.Symbol("r", positive=True)
    chances = [sp.binomial(3, n) * p**n * (1 - p) ** (3 - n) for n in range(4)]
    total = sum(P * log(P / P.subs(p, r)) for P in chances) / log(2)
    return verify(3 * entropy(p, r), total, {p: (0, 1), r: (0, 1)})


@ledger.holds("(16)", 8, "The ends of the detectable range lie at one bit", ours=True)
def _() -> Verdict:
    cold, hot = 1 - 2 ** (-1 / N), (1 - sqrt(1 - 4 ** (-1 / N))) / 2
    return verify([-N * log(1 - cold) / log(2), N * entropy(sp.S.Half, hot)], [1, 1])


@ledger.holds("(17?)-(19?), (23?)", 10, "Averaging over T or over k gives one E_RMS", ours=True)
def _() -> Finding:
    prior = Jeffreys(Thermometer(), support=RANGE)
    table = outcomes(Thermometer(), prior, 10)
    estimates, (x, weights) = table.estimate("relative_mean")[:, None], prior.nodes()
    chances = binom.pmf(table.counts[:, None], 10, Thermometer().probability(x))
    value = K2 * np.sqrt(weights @ (chances * (estimates / x - 1) ** 2).sum(0))
    return np.isclose(value, global_rms(table, "relative_mean")), f"N = 10: {value:.4f}."


@ledger.holds("(20?)", 10, "The prior's mass is (4/pi) arcsin sqrt(p)", ours=True)
def _() -> Verdict:
    return verify((4 / pi * asin(sqrt(population(oo)))).diff(T), PRIOR)


@ledger.holds("(22)", 10, "E_CRB in closed form", ours=True)
def _() -> Finding:
    low, high = np.arcsin(np.sqrt(Thermometer().probability(RANGE)))
    value = K2 * np.log(RANGE[1] / RANGE[0]) / (2 * (high - low))
    agree = np.isclose(value, global_cramer_rao(Thermometer(), 1, RANGE))
    return agree, f"On [0.1, 10] it is {value:.4f}/sqrt(N)."


@ledger.holds("(24), (25?)", 10, "The modified van Trees bound and its closed form", ours=True)
def _() -> Finding:
    integrands = T**2 * ours.cfi(population(oo), T), (T * log(PRIOR).diff(T)) ** 2
    J, own = (quad(sp.lambdify(T, PRIOR * f), 0.01, np.inf)[0] for f in integrands)
    least = global_rms(outcomes(Thermometer(), Jeffreys(Thermometer()), 10), "relative_mean")
    bound = K2 / np.sqrt(10 * J + own)
    holds = np.isclose(bound, van_trees_value(10)) and least >= bound
    return holds, f"N = 10: the least E_RMS is {least:.4f}, the bound {bound:.4f}."
