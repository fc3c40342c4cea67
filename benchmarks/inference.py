"""Posteriors, risks and tables beside SciPy's quad and a dense Gauss-Legendre rule.

Every timed call builds its own model and prior, so that nothing is kept between calls. The
baselines are written for this one problem, on Python's math module or on NumPy.
"""

import math
import time
import tracemalloc
import warnings
from statistics import NormalDist

import numpy as np
from scipy import integrate, optimize, special

import tlsmetro as tm

LOW, HIGH = 0.1, 100.0
BREAKS = np.linspace(LOW, HIGH, 101)[1:-1]
NAMES = ["mode", "mean", "median", "relative_mean", "relative_median", "log_mean"]


def best_time(function, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        value = function()
        times.append(time.process_time() - start)
    return min(times), np.asarray(value)


def compare(label, ours, baseline, repeats, calls=1):
    (fast, value), (slow, reference) = best_time(ours, 5 * repeats), best_time(baseline, repeats)
    difference = np.max(abs(value / reference - 1))
    times = f"{1e3 * fast / calls:9.2f} {1e3 * slow / calls:11.1f}"
    print(f"{label:52} {times} {slow / fast:7.1f} {difference:11.0e}")


def quad_mean(k, n):
    top = special.xlogy(k, min(k / n, 0.708)) + special.xlog1py(n - k, -min(k / n, 0.708))

    def likelihood(x):
        s = math.hypot(x - 1, 2) / 2
        p = (math.sin(s) / s) ** 2
        return math.exp(k * math.log(p) + (n - k) * math.log1p(-p) - top)

    options = {"points": BREAKS, "limit": 1000, "epsabs": 0, "epsrel": 1e-9}
    mass = integrate.quad(likelihood, LOW, HIGH, **options)[0]
    return integrate.quad(lambda x: x * likelihood(x), LOW, HIGH, **options)[0] / mass


def our_mean(k, n):
    return tm.posterior(tm.Rabi(omega=1, b0=1), tm.Uniform(LOW, HIGH), k, n).mean()


NODES, WEIGHTS = special.roots_legendre(4000)  # not timed


def dense_risk(n):
    x, w = LOW + (HIGH - LOW) * (NODES + 1) / 2, WEIGHTS / 2
    p = np.sinc(np.hypot(x - 1, 2) / (2 * np.pi)) ** 2
    k = np.arange(n + 1.0)[:, None]
    choose = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    likelihood = np.exp(choose + k * np.log(p / (1 - p)) + n * np.log1p(-p))
    mass, first, second = (likelihood @ np.array([w, w * x, w * x**2]).T).T
    return (second - first**2 / np.maximum(mass, 1e-300)).sum()


def our_risk(n):
    return tm.outcomes(tm.Rabi(omega=1, b0=1), tm.Uniform(LOW, HIGH), n).risk("mean")


def quad_row(k, n, low=0.1, high=10.0):
    """Six estimates and five errors of the thermometer, under Jeffreys' prior."""
    rate = min(max(k / n, 1e-4), 0.475)
    top = k * math.log(rate) + (n - k) * math.log1p(-rate)

    def density(T):
        p = 1 / (1 + math.exp(1 / T))
        return math.exp((k + 0.5) * math.log(p) + (n - k + 0.5) * math.log1p(-p) - top) / T**2

    def slope(T):
        return (k + 0.5 - (n + 1) / (1 + math.exp(1 / T))) / T**2 - 2 / T

    def integral(f, upper=high):
        return integrate.quad(lambda T: f(T) * density(T), low, upper, epsabs=0, epsrel=1e-10)[0]

    def halfway(f, total):
        return optimize.brentq(lambda T: integral(f, T) - total / 2, low, high, rtol=1e-9)

    mass, m1, m2, r1, r2 = (integral(lambda T, a=a: T**a) for a in (0, 1, 2, -1, -2))
    l1, l2 = (integral(lambda T, a=a: math.log(T) ** a) / mass for a in (1, 2))
    mode = high if slope(high) > 0 else optimize.brentq(slope, low, high)
    median, relative = halfway(lambda T: 1, mass), halfway(lambda T: 1 / T, r1)
    k2 = 2 * NormalDist().inv_cdf(0.95)
    k1 = k2 * math.sqrt(math.pi / 2)
    return [
        *(mode, m1 / mass, median, r1 / r2, relative, math.exp(l1)),
        k2 * math.sqrt(m2 / mass - (m1 / mass) ** 2),
        k1 * (m1 - 2 * integral(lambda T: T, median)) / mass,
        k2 * r1 / r2 * math.sqrt(1 - r1**2 / r2 / mass),
        k1 * relative * (1 - 2 * integral(lambda T: 1, relative) / mass),
        2 * math.exp(l1) * math.sinh(k2 * math.sqrt(l2 - l1**2) / 2),
    ]


def our_table(n):
    model = tm.Thermometer()
    table = tm.outcomes(model, tm.Jeffreys(model, support=(0.1, 10)), n)
    return np.array([*map(table.estimate, NAMES), *map(table.error, NAMES[1:])]).T


def main():
    warnings.simplefilter("ignore", integrate.IntegrationWarning)
    print(f"{'':52} {'ours, ms':>9} {'baseline':>11} {'ratio':>7} {'difference':>11}")
    counts = range(0, 1001, 50)
    compare(
        "One posterior mean, N = 1000; quad, 99 break points",
        lambda: [our_mean(k, 1000) for k in counts],
        lambda: [quad_mean(k, 1000) for k in counts],
        repeats=3,
        calls=len(counts),
    )
    for n in (1000, 10_000):
        label = f"Bayesian MSE, N = {n}; 4,000 Gauss-Legendre nodes"
        compare(label, lambda n=n: our_risk(n), lambda n=n: dense_risk(n), repeats=4)
    compare(
        "11 estimates and errors, N = 200; quad and brentq",
        lambda: our_table(200),
        lambda: [quad_row(k, 200) for k in range(201)],
        repeats=3,
    )
    print(f"\n{'Growth with the shots':52} {'ms':>9} {'peak MB':>11}")
    jobs = [(f"One posterior mean, N = {n:.0e}", our_mean, n // 100, n) for n in (10**6, 10**9)]
    jobs += [(f"Bayesian MSE, N = {n:.0e}", our_risk, n) for n in (10**5, 10**6)]
    jobs += [(f"11 estimates and errors, N = {n:.0e}", our_table, n) for n in (10**4, 10**5)]
    for label, function, *arguments in jobs:
        seconds = best_time(lambda f=function, a=arguments: f(*a), 2)[0]
        tracemalloc.start()
        function(*arguments)
        print(f"{label:52} {1e3 * seconds:9.1f} {tracemalloc.get_traced_memory()[1] / 1e6:11.0f}")
        tracemalloc.stop()


if __name__ == "__main__":
    main()
