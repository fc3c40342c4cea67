"""A user's restatements of the Rabi model, beside the built-in one.

python benchmarks/own_model.py
"""

import time
import timeit

import numpy as np
import sympy as sp

import tlsmetro as tm
from tlsmetro import symbolic as s

CONTROLS = {s.omega: 1, s.b0: 1, s.theta: np.pi / 2, s.t: 1}
P = ((2 * s.b / s.q * sp.sin(s.q * s.t / 2)) ** 2).subs(s.definitions)
ROUTES = {
    "built in": tm.Rabi,
    "from_hamiltonian": lambda: tm.Model.from_hamiltonian(
        s.rabi_hamiltonian(),
        s.omega0,
        s.excited,
        s.t,
        click=s.ground,
        controls=CONTROLS,
        frame=s.rabi_frame(),
    ),
    "from_state": lambda: tm.Model.from_state(s.amplitudes(), s.omega0, s.ground, CONTROLS),
    "from_probability": lambda: tm.Model.from_probability(P, s.omega0, CONTROLS),
}
DATA = [(3, 8), (10, 1000), (690_000, 10**6)]


def means(model):
    return [tm.posterior(model, tm.Uniform(0.1, 100), k, n).mean() for k, n in DATA]


def main():
    expected, base = means(tm.Rabi()), None
    print(f"{'':<18}{'build, first use':>17}{'3 posteriors':>14}{'ratio':>7}{'difference':>12}")
    for name, build in ROUTES.items():
        sp.core.cache.clear_cache()
        start = time.process_time()
        model = build()
        difference = np.abs(np.divide(means(model), expected) - 1).max()
        model.cfi(2)
        if model.has_state:
            model.qfi(2)
        built = time.process_time() - start
        runs = timeit.repeat(lambda m=model: means(m), timer=time.process_time, number=3, repeat=7)
        each = min(runs) / 3
        base = base or each
        times = f"{built:>15.2f} s{1e3 * each:>11.2f} ms{each / base:>7.2f}"
        print(f"{name:<18}{times}{difference:>12.0e}")


if __name__ == "__main__":
    main()
