"""Time and accuracy of tm.fit and `tlsmetro fit`, beside SciPy, on simulated data.

python benchmarks/fit.py                  times, beside a multi-start curve_fit
python benchmarks/fit.py --coverage 1000  how often 90% intervals cover, and false alarms
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import curve_fit

import tlsmetro as tm


def fringe(t, f, phase, offset=0.47, contrast=0.88, rate=0.25):
    return offset - contrast / 2 * np.exp(-rate * t) * np.cos(2 * np.pi * f * t + phase)


def line(f, centre, rabi, area, low=0.03, high=0.93):
    q2 = 1 + ((f - centre) / rabi) ** 2
    return low + (high - low) * np.sin(area * np.sqrt(q2) / 2) ** 2 / q2


def draw(rng, name, settings, p, shots, dispersion):
    """A table of counts, whose variance is `dispersion` times the binomial's."""
    if dispersion > 1:
        size = (shots - dispersion) / (dispersion - 1)
        p = rng.beta(p * size, (1 - p) * size)
    return {name: settings, "counts": rng.binomial(shots, p), "shots": shots}


def ramsey(rng, points=60, shots=100, fringes=(2, 12), dispersion=1, uneven=False, **shape):
    t = np.sort(rng.uniform(0, 3, points)) if uneven else np.linspace(0, 3, points)
    f = rng.uniform(*fringes) / 3
    p = fringe(t, f, rng.uniform(0, 2 * np.pi), **shape)
    return "ramsey", draw(rng, "delay_us", t, p, shots, dispersion), f * 1e6


def rabi(rng, points=60, shots=500, centres=(-15, 15), areas=(0.8, 1.2), dispersion=1, **levels):
    f, centre = 5000 + np.linspace(-30, 30, points), 5000 + rng.uniform(*centres)
    if areas:
        p = line(f, centre, rng.uniform(4, 12), np.pi * rng.uniform(*areas), **levels)
    else:
        p = 0.03 + 0.45 / (1 + ((f - centre) / rng.uniform(2, 10)) ** 2)
    return "rabi", draw(rng, "drive_MHz", f, p, shots, dispersion), centre * 1e6


def thermal(rng, shots=5000, kelvin=(0.04, 0.1), dispersion=1):
    f, temperature = np.linspace(4, 6, 12), rng.uniform(*kelvin)
    p = 1 / (1 + np.exp(0.04799243073 * f / temperature))
    return "thermal", draw(rng, "frequency_GHz", f, p, shots, dispersion), temperature


SIGNALS = {
    "ramsey": ramsey,
    "ramsey, 8 delays": lambda rng: ramsey(rng, 8, fringes=(0.8, 2.5)),
    "ramsey, uneven delays": lambda rng: ramsey(rng, 40, uneven=True),
    "ramsey, 300 single shots": lambda rng: ramsey(rng, 300, 1),
    "ramsey, full contrast": lambda rng: ramsey(rng, offset=0.5, contrast=1, rate=0),
    "ramsey, weak": lambda rng: ramsey(rng, contrast=0.25),
    "ramsey, fast decay": lambda rng: ramsey(rng, rate=2, fringes=(5, 12)),
    "ramsey, under one fringe": lambda rng: ramsey(rng, fringes=(0.5, 1)),
    "ramsey, 1.5 x variance": lambda rng: ramsey(rng, dispersion=1.5),
    "ramsey, 4 x variance": lambda rng: ramsey(rng, dispersion=4),
    "rabi": rabi,
    "rabi, 15 points": lambda rng: rabi(rng, 15),
    "rabi, dip": lambda rng: rabi(rng, low=0.8, high=0.3),
    "rabi, area up to 4 pi": lambda rng: rabi(rng, areas=(0.5, 4)),
    "rabi, Lorentzian": lambda rng: rabi(rng, areas=None),
    "rabi, at the edge": lambda rng: rabi(rng, centres=(25, 30)),
    "rabi, 4 x variance": lambda rng: rabi(rng, dispersion=4),
    "thermal": thermal,
    "thermal, few counts": lambda rng: thermal(rng, 100, (0.03, 0.05)),
    "thermal, 4 x variance": lambda rng: thermal(rng, dispersion=4),
}
FLAT = {
    "ramsey": lambda rng: ramsey(rng, contrast=0),
    "ramsey, 8 delays": lambda rng: ramsey(rng, 8, contrast=0),
    "ramsey, 4 x variance": lambda rng: ramsey(rng, contrast=0, dispersion=4),
    "ramsey, 8 delays, 4 x variance": lambda rng: ramsey(rng, 8, contrast=0, dispersion=4),
    "rabi": lambda rng: rabi(rng, high=0.03),
    "rabi, 4 x variance": lambda rng: rabi(rng, high=0.03, dispersion=4),
}


def coverage(runs):
    print(f"{'of ' + str(runs) + ' experiments':34}{'interval given':>15}{'of those, covers':>18}")
    for name, simulate in SIGNALS.items():
        rng, seen = np.random.default_rng(0), Counter()
        for _ in range(runs):
            kind, data, truth = simulate(rng)
            if ends := tm.fit(kind, data).interval:
                seen.update(given=1, covers=int(ends[0] <= truth <= ends[1]))
        given, covers = seen["given"] / runs, seen["covers"] / max(seen["given"], 1)
        print(f"{name:34}{given:15.1%}{covers:18.1%}", flush=True)
    print(f"\n{'flat data':34}{'false alarms':>15}")
    for name, simulate in FLAT.items():
        rng = np.random.default_rng(0)
        alarms = sum(tm.fit(*simulate(rng)[:2]).estimate is not None for _ in range(runs))
        print(f"{name:34}{alarms / runs:15.1%}", flush=True)


def multi_start(kind, data):
    """Weighted least squares from starts spread evenly over the range: one for each fringe."""
    x, k, n = data.values()
    y, smoothed = k / n, (k + 0.5) / (n + 1)
    sigma = np.sqrt(smoothed * (1 - smoothed) / n)
    if kind == "ramsey":
        curve, starts = (
            fringe,
            [(f, 1, y.mean(), np.ptp(y), 0.1) for f in np.arange(1, x.size / 2) / 3],
        )
    else:
        curve, starts = (
            line,
            [(f, 8, np.pi, y.min(), y.max()) for f in np.linspace(*x[[0, -1]], 12)],
        )
    fits = []
    for start in starts:
        try:
            with warnings.catch_warnings(action="ignore"):
                found = curve_fit(curve, x, y, start, sigma)[0]
        except RuntimeError:
            continue
        if kind == "rabi" or abs(found[0]) < x.size / 6:  # drop aliases
            fits.append((np.sum(((curve(x, *found) - y) / sigma) ** 2), abs(found[0])))
    return min(fits)[1] * 1e6


def times():
    tm.fit(*ramsey(np.random.default_rng(0))[:2]), tm.fit(*rabi(np.random.default_rng(0))[:2])
    print(f"{'function':24}{'tm.fit':>10}{'rms error':>12}{'curve_fit':>12}{'rms error':>12}")
    for simulate, points, runs in (
        (ramsey, 60, 20),
        (ramsey, 1000, 4),
        (rabi, 60, 20),
        (rabi, 1000, 8),
    ):
        rng = np.random.default_rng(1)
        cases = [simulate(rng, points) for _ in range(runs)]
        row = f"{simulate.__name__}, {points} points".ljust(22)
        for method in (lambda kind, data: tm.fit(kind, data).estimate), multi_start:
            start = time.process_time()
            errors = [method(kind, data) - truth for kind, data, truth in cases]
            spent, rms = (time.process_time() - start) / runs, np.sqrt(np.mean(np.square(errors)))
            row += f"{spent * 1e3:9.0f} ms{rms / 1e3:8.2f} kHz"
        print(row, flush=True)

    rng = np.random.default_rng(2)
    t = np.tile(np.arange(100) * 0.03, 10_000)
    shots = {"delay_us": t, "outcome": rng.binomial(1, fringe(t, 1.7, 1))}
    files = {
        "ramsey, 100 rows": ramsey(rng, 100),
        "rabi, 60 rows": rabi(rng),
        "thermal, 12 rows": thermal(rng),
        "ramsey, 10,000 rows": ramsey(rng, 10_000),
        "rabi, 10,000 rows": rabi(rng, 10_000),
        "ramsey, 1,000,000 shots": ("ramsey", shots, 1.7e6),
    }
    print(f"\n{'command, with start-up':26}{'wall':>8}{'truth':>14}  answer")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "counts.csv")
        for name, (kind, data, truth) in files.items():
            table = np.transpose(np.broadcast_arrays(*data.values()))
            np.savetxt(path, table, "%.10g", ",", header=",".join(data), comments="")
            command = [Path(sys.executable).with_name("tlsmetro"), "fit", kind, path]
            start = time.perf_counter()
            report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            spent = time.perf_counter() - start
            print(f"{name:26}{spent:6.2f} s{truth:14.7g}  {report.splitlines()[0]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--coverage", type=int, metavar="RUNS", help="about 0.3 s a run")
    runs = parser.parse_args().coverage
    coverage(runs) if runs else times()
