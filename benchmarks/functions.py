"""Every public function on a small and a large input, in milliseconds of CPU after a first call.

Explorers are timed by frames.py, commands and lessons by lessons.py, and fits by fit.py.
"""

import time

import numpy as np
import sympy as sp

import tlsmetro as tm

RABI, HOT = tm.Rabi(omega=3.7, b0=2.3, theta=1.1), tm.Thermometer(gap=2.5, gamma_tau=0.7)
FLAT, BELL = tm.Uniform(0.3, 60), tm.Gaussian(9, 1.3, support=(0.3, 60))
WARM = tm.Jeffreys(HOT, support=(0.2, 30))
POINTS, SHOTS, MANY = (100, 10**6), (30, 10**5), (30, 10**9)
x, t = sp.symbols("x t", positive=True)


def grid(size):
    return np.linspace(0.3, 60, size)


def post(shots):
    return tm.posterior(RABI, FLAT, shots // 30, shots)


def record(size):
    model = tm.Ramsey(t=np.linspace(0.01, 5, size), t2=9)
    return model, model.sample(7.7, 50, rng=1)


def table(shots):
    return tm.outcomes(HOT, WARM, shots)


def adaptive(size):
    return tm.Adaptive(tm.Ramsey(t=np.geomspace(0.05, 50, size)), FLAT).simulate(7.7, 50, rng=1)


def own_model(terms):
    series = sum(sp.sin(k * x * t) ** 2 for k in range(1, terms + 1)) / terms
    sp.core.cache.clear_cache()
    return tm.Model.from_probability(series, x, controls={t: 1}).cfi(0.3)


def identity(power):
    sp.core.cache.clear_cache()
    return tm.verify(sp.expand_trig(sp.cos(power * x)), sp.cos(power * x))


def fitted(size):
    delays = np.linspace(0, 4, size)
    counts = tm.Ramsey(t=delays, t2=5, phase=0.4).sample(11.0, 200, rng=1)
    return tm.fit("ramsey", {"delay_us": delays, "counts": counts, "shots": np.full(size, 200)})


JOBS = [  # what, the meaning of n, its two values, the call
    ("`Model.probability`", "points", POINTS, lambda n: RABI.probability(grid(n))),
    ("`Model.cfi`", "points", POINTS, lambda n: RABI.cfi(grid(n))),
    ("`Model.qfi`", "points", POINTS, lambda n: HOT.qfi(grid(n))),
    ("`Model.state`", "points", POINTS, lambda n: RABI.state(grid(n))),
    ("`Model.sld`", "points", POINTS, lambda n: RABI.sld(grid(n))),
    ("`Model.sample`", "points", POINTS, lambda n: RABI.sample(grid(n), 100, rng=1)),
    (
        "`with_readout`, `cfi`",
        "points",
        POINTS,
        lambda n: RABI.with_readout(0.02, 0.05).cfi(grid(n)),
    ),
    ("`Model.from_probability`", "terms", (1, 20), own_model),
    (
        "`fisher_matrix`",
        "settings",
        POINTS,
        lambda n: tm.fisher_matrix(tm.Ramsey(t=grid(n)), 2, ["phase"]),
    ),
    ("`verify`", "degree", (3, 30), identity),
    ("`Jeffreys`", "range", (60, 10**4), lambda n: tm.Jeffreys(RABI, support=(0.3, n))),
    ("`Prior.sample`", "values", POINTS, lambda n: BELL.sample(n, rng=1)),
    ("`log_likelihood`", "points", POINTS, lambda n: tm.log_likelihood(RABI, grid(n), 3, 30)),
    ("`score`", "points", POINTS, lambda n: tm.score(RABI, grid(n), 3, 30)),
    (
        "`maximum_likelihood`",
        "range",
        (60, 10**4),
        lambda n: tm.maximum_likelihood(RABI, 1, 10**6, (0, n)),
    ),
    ("`unambiguous`", "settings", (10, 10**4), lambda n: tm.unambiguous(tm.Rabi(grid(n)), (1, 5))),
    (
        "`main_lobe_estimates`",
        "rates",
        POINTS,
        lambda n: tm.main_lobe_estimates(RABI, grid(n) / 90),
    ),
    ("`posterior`, `mean`", "shots", MANY, lambda n: post(n).mean()),
    ("`posterior`, `interval`", "shots", MANY, lambda n: post(n).interval()),
    ("`posterior`, `modes`", "shots", MANY, lambda n: post(n).modes()),
    ("`posterior`, `region`", "shots", MANY, lambda n: post(n).region()),
    (
        "`posterior` of a record",
        "settings",
        (10, 3000),
        lambda n: tm.posterior(record(n)[0], FLAT, record(n)[1], 50),
    ),
    (
        '`outcomes`, `risk("mean")`',
        "shots",
        SHOTS,
        lambda n: tm.outcomes(RABI, FLAT, n).risk("mean"),
    ),
    ('`outcomes`, `risk("median")`', "shots", SHOTS, lambda n: table(n).risk("median")),
    ('`outcomes`, `mse("mode")`', "shots", SHOTS, lambda n: table(n).mse("mode", grid(100))),
    ("`cramer_rao`", "points", POINTS, lambda n: tm.cramer_rao(RABI, grid(n), 30)),
    (
        "`bayesian_information`",
        "settings",
        (1, 10**4),
        lambda n: tm.bayesian_information(tm.Rabi(grid(n)), BELL),
    ),
    ("`van_trees`", "shots", MANY, lambda n: tm.van_trees(RABI, BELL, n)),
    ("`ziv_zakai`", "shots", SHOTS, lambda n: tm.ziv_zakai(RABI, FLAT, n)),
    ("`personick`", "range", (60, 10**4), lambda n: tm.personick(RABI, tm.Uniform(0, n))),
    ("`relative_entropy`", "points", POINTS, lambda n: tm.relative_entropy(HOT, grid(n), 2)),
    ("`detectable_range`", "shots", MANY, lambda n: tm.detectable_range(HOT, n)),
    (
        "`confidence_interval`",
        "counts",
        SHOTS,
        lambda n: tm.confidence_interval(HOT, np.arange(n + 1), n),
    ),
    (
        "`confidence_band`",
        "shots",
        SHOTS,
        lambda n: tm.confidence_band(table(n), "median", grid(100)),
    ),
    ("`coverage`", "shots", SHOTS, lambda n: tm.coverage(HOT, table(n).interval(), grid(100))),
    ("`rms_deviation`", "shots", SHOTS, lambda n: tm.rms_deviation(table(n), "mean", grid(100))),
    ("`global_error`", "shots", SHOTS, lambda n: tm.global_error(table(n), "log_mean")),
    ("`global_rms`", "shots", SHOTS, lambda n: tm.global_rms(table(n), "relative_median")),
    ("`global_cramer_rao`", "shots", MANY, lambda n: tm.global_cramer_rao(HOT, n, (0.2, 30))),
    ("`drive_cost`", "settings", POINTS, lambda n: tm.drive_cost(tm.Rabi(grid(n)), 2.2, 0.3)),
    (
        "`grid_search`",
        "points a side",
        (20, 200),
        lambda n: tm.grid_search(RABI, 2.2, 0.3, points=n),
    ),
    (
        "`optimal_drive`",
        "points a side",
        (20, 200),
        lambda n: tm.optimal_drive(RABI, 2.2, 0.3, points=n),
    ),
    (
        "`optimal_drive`, a prior",
        "points a side",
        (10, 40),
        lambda n: tm.optimal_drive(RABI, BELL, points=n),
    ),
    ("`Adaptive`, 50 shots", "candidates", (30, 10**4), adaptive),
    ("`fit`", "rows", (40, 4000), fitted),
]


def milliseconds(call, size):
    times = []
    while len(times) < 5 and sum(times) < 0.5:
        start = time.process_time()
        call(size)
        times.append(time.process_time() - start)
    return f"{float(f'{1e3 * min(times):.2g}'):,g}"


def main():
    print("| Call | Size | Small | ms | Large | ms |\n|---|---|--:|--:|--:|--:|")
    for name, meaning, (small, large), call in JOBS:
        call(small)
        cells = f"{small:,} | {milliseconds(call, small)} | {large:,} | {milliseconds(call, large)}"
        print(f"| {name} | {meaning} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
