"""Accuracy and speed of tm.Adaptive, on simulated clicks.

    python benchmarks/adaptive.py [SCALE]

SCALE multiplies the numbers of trials. True values are drawn from the prior.
"""

import sys
import time

import numpy as np

import tlsmetro as tm

RAMSEY = tm.Ramsey(t=np.linspace(1, 1000, 200))
GEOMETRIC = tm.Ramsey(t=np.geomspace(1, 1000, 200))
THERMOMETER = tm.Thermometer(gap=np.geomspace(0.01, 300, 60))


def rabi(b0):
    return tm.Rabi(omega=np.linspace(0, 100, 101)[:, None], b0=b0), tm.Uniform(0.1, 100)


CASES = [  # name, model, prior, shots, estimator, trials, target
    ("Rabi, b0 = 1.6, 4, 8, 10", *rabi([1.6, 4, 8, 10]), 40, "mean", 100, 0.15),
    ("Rabi, b0 = 1, 2, ..., 10", *rabi(np.arange(1, 11)), 40, "mean", 100, 0.15),
    ("Rabi, b0 = 1, 2, 5, 10", *rabi([1, 2, 5, 10]), 40, "mean", 100, 0.15),
    ("Thermometer, in ln T", THERMOMETER, tm.LogUniform(0.01, 100), 200, "log_mean", 40, 0.018),
    ("Ramsey, linear times", RAMSEY, tm.Uniform(0, 1), 200, "mean", 20, 1e-8),
    ("Ramsey, geometric times", GEOMETRIC, tm.Uniform(0, 1), 200, "mean", 20, 1e-8),
]


def mean_and_error(values):
    return f"{np.mean(values):.3g} ± {np.std(values, ddof=1) / len(values) ** 0.5:.2g}"


def accuracy(name, model, prior, shots, estimator, trials, target):
    """The posterior's expected cost has the same mean as the squared error, and less scatter."""
    rng = np.random.default_rng(2025)
    truths, start = prior.sample(trials, rng), tm.Adaptive(model, prior)
    estimates, costs = np.empty((2, trials))
    for i, truth in enumerate(truths):
        posterior = start.simulate(truth, shots, rng=rng).posterior
        estimates[i], costs[i] = posterior.estimate(estimator), posterior.cost(estimator)
    errors = (np.log(estimates / truths) if estimator == "log_mean" else estimates - truths) ** 2
    print(
        f"{name:26}{trials:7}{target:8g}{mean_and_error(errors):>21}{mean_and_error(costs):>21}"
        f"{np.median(costs):10.3g}{(errors > 100 * target).sum():6}"
    )


def dense_run(x, table, chances, rng):
    """The cheapest dense rule: take the setting that lowers the expected variance most."""
    weights = np.full(x.size, 1 / x.size)
    for _ in range(200):
        click, moment = table @ weights, table @ (weights * (x - weights @ x))
        i = (moment**2 / (click * (1 - click))).argmax()
        weights *= table[i] if rng.random() < chances[i] else 1 - table[i]
        weights /= weights.sum()
        weights[weights < 1e-200] = 0  # underflow is slow
    return weights @ (x - weights @ x) ** 2


def speed(trials=31):
    """Whole runs, with the final variance. The dense table is built outside the timing."""
    rng, rows = np.random.default_rng(1), []
    x = (np.arange(20_000) + 0.5) / 20_000
    for trial in range(trials):
        spacing = (np.linspace, np.geomspace)[trial % 2]
        model, truth = tm.Ramsey(t=spacing(1, rng.uniform(500, 1500), 200)), rng.random()
        table, chances = model.probability(x[:, None]).T.copy(), model.probability(truth)
        start = time.process_time()
        run = tm.Adaptive(model, tm.Uniform(0, 1)).simulate(truth, 200, rng=rng)
        steps = time.process_time() - start
        variance = run.posterior.var()
        ours = time.process_time() - start
        dense_variance = dense_run(x, table, chances, rng)
        dense = time.process_time() - start - ours
        rows.append([ours, dense, dense / ours, dense / steps, dense_variance / variance])
    ours, dense, ratio, by_step, worse = np.median(rows, axis=0)
    print(
        f"\n| An adaptive Ramsey run of 200 shots | {ours * 1e3:.0f} ms | Greedy variance", end=""
    )
    print(f" on 20,000 nodes in NumPy | {dense * 1e3:.0f} ms | {ratio:.1f} | `adaptive` |")
    print(f"Without the final posterior the ratio is {by_step:.1f}.")
    print(f"The dense rule ends with {worse:.1f} times the variance.")


if __name__ == "__main__":
    scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1
    header = f"{'squared error':>21}{'expected cost':>21}{'median':>10}{'lost':>6}"
    print(f"{'':26}{'trials':>7}{'target':>8}{header}")
    for *case, trials, target in CASES:
        accuracy(*case, max(round(scale * trials), 2), target)
    print("median: of the expected cost; lost: trials with a squared error over 100 targets")
    speed()
