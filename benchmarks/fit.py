"""Time and accuracy of tm.fit and `tlsmetro fit`, on simulated data.

python benchmarks/fit.py                      times, beside iminuit; add --lmfit for lmfit too
python benchmarks/fit.py --coverage 300 line  how often 90% intervals cover, in the cases so named
"""

import argparse
import contextlib
import re
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import find_peaks
from scipy.special import entr, rel_entr

import tlsmetro as tm

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "fitting"))
from experiments import SIGNALS, TRAPS, fringe, lorentzian, square  # noqa: E402

MOST_STARTS = 8


def coverage(runs, pattern):
    print(f"| Of {runs} runs | `ok` | Of those, cover | Off by five errors |\n|---|--:|--:|--:|")
    for seed, (name, simulate) in enumerate((SIGNALS | TRAPS).items()):
        if not re.search(pattern, name):
            continue
        rng, covered, far = np.random.default_rng(seed), [], []
        for kind, data, options, truth in (simulate(rng) for _ in range(runs)):
            result = tm.fit(kind, data, **options)
            if result.status == "ok":
                whole = {"centre": result.estimate} | result.as_dict()
                found = min(result.lines or [whole], key=lambda line: abs(line["centre"] - truth))
                covered.append(found["interval"][0] <= truth <= found["interval"][1])
                far.append(abs(found["centre"] - truth) > 5 * found["error"])
        rest = " |" if name in TRAPS else f" {np.mean(covered):.1%} | {np.mean(far):.1%}"
        print(f"| {name} | {len(covered) / runs:.1%} |{rest} |", flush=True)


# What a practised user would write for another fitter. Each shape is a formula, a guess made from
# the data, and how far each further start strays from that guess.
def waves(x, y):
    power = np.fft.rfft(y - y.mean(), 8 * y.size)
    peak = np.abs(power).argmax()
    f = peak / (8 * y.size * (x[1] - x[0]))
    guess = [f, np.angle(-power[peak]), y.mean(), np.ptp(y), 0.5 / x[-1]]

    def fading(x, f, phase, offset, contrast, rate, gaussian=0):
        envelope = np.exp(-x * (rate + gaussian**2 * x))
        return offset - contrast / 2 * envelope * np.cos(2 * np.pi * f * x + phase)

    strays = [0.1 / x[-1], 0.3, 0, 0, 0]
    told = (lambda x, *v: fringe(x, *v), guess, strays)
    return [told], [(fading, [*guess, 0.3 / x[-1]], [*strays, 0])]


def decays(x, y):
    guess = [np.trapezoid(y - y[-1], x) / (y[0] - y[-1]), y[-1], y[0] - y[-1]]
    plain = (lambda x, time, end, height: end + height * np.exp(-x / time), guess, [5, 0, 0])

    def stretched(x, time, end, height, power):
        return end + height * np.exp(-((x / time) ** power))

    return [plain], [plain, (stretched, [*guess, 1], [5, 0, 0, 0])]


def peaks(x, y, lines=1, told="pulse"):
    level = np.median(y)
    sign = np.sign(np.mean((y - level) ** 3))
    smoothed = np.convolve(sign * (y - level), np.ones(5) / 5, "same")
    tops, found = find_peaks(smoothed, prominence=0, width=0)
    guess, strays = [], []
    for i in np.argsort(-found["prominences"])[:lines]:
        width = found["widths"][i] * (x[1] - x[0]) / 2
        guess += [x[tops[i]], width, sign * smoothed[tops[i]]]
        strays += [width, width, 0]

    def shape(line, first=(), spread=()):
        def formula(x, *v):
            offset, slope, *form = v[3 * lines :]
            parts = (
                v[3 * i + 2] * line((x - v[3 * i]) / v[3 * i + 1], *form) for i in range(lines)
            )
            return offset + slope * (x - 5000) + sum(parts)

        return formula, [*guess, level, 0, *first], [*strays, 0, 0, *spread]

    def smooth(d, tails):
        return np.maximum(1 + tails * d**2, 1e-12) ** (-1 / tails)

    def dephased(d, area, coherence):
        return (1 - coherence * np.cos(area * np.sqrt(1 + d**2) / 2) ** 2) / (1 + d**2)

    known = shape(square, [np.pi], [6]) if told == "pulse" else shape(lorentzian)
    return [known], [shape(smooth, [0.5], [0]), shape(dephased, [np.pi, 0.9], [6, 0])]


def populations(x, y):
    guess = [0.048 * x.mean() / np.log(1 / y.mean() - 1)]
    return 2 * [[(lambda x, t: 1 / (1 + np.exp(0.04799243073 * x / t)), guess, [0.01])]]


RIVALS = {
    "ramsey": waves,
    "ramsey, volts": waves,
    "ramsey, restless": waves,
    "oscillation": waves,
    "decay": decays,
    "decay, volts": decays,
    "line": peaks,
    "line, volts": peaks,
    "line, restless": peaks,
    "line, Lorentzian": partial(peaks, told="smooth"),
    "line, area up to 5 pi": peaks,
    "two lines": partial(peaks, lines=2, told="smooth"),
    "three lines": partial(peaks, lines=3, told="smooth"),
    "thermal": populations,
}


def with_iminuit(formula, x, y, shots, start):
    """The deviance reached, and a call that gives 90% profile intervals, for a given unit of it."""
    from iminuit import Minuit

    def deviance(v):
        if shots is None:
            misses = formula(x, *v) - y
            return misses @ misses
        p = np.minimum(np.maximum(formula(x, *v), 1e-9), 1 - 1e-9)
        return perfect - 2 * shots * (y @ np.log(p) + (1 - y) @ np.log(1 - p))

    perfect = 0 if shots is None else -2 * shots * np.sum(entr(y) + entr(1 - y))
    found = Minuit(deviance, start)
    found.strategy = 0  # the quickest
    found.migrad(2000, iterate=1)

    def intervals(wanted, unit):
        found.errordef = unit
        (found if found.valid else found.migrad()).minos(*wanted, cl=0.9)

    return found.fval, intervals


def with_lmfit(formula, x, y, shots, start):
    import lmfit

    def residuals(parameters):
        p = formula(x, *parameters.valuesdict().values())
        if shots is None:
            return p - y
        p = p.clip(1e-9, 1 - 1e-9)
        return np.sign(p - y) * np.sqrt(
            np.abs(2 * shots * (rel_entr(y, p) + rel_entr(1 - y, 1 - p)))
        )

    fitter = lmfit.Minimizer(
        residuals,
        lmfit.create_params(**{f"v{i}": value for i, value in enumerate(start)}),
        nan_policy="propagate",
    )
    found = fitter.leastsq(max_nfev=500)
    return found.chisqr, lambda wanted, unit: lmfit.conf_interval(
        fitter, found, [f"v{i}" for i in wanted], sigmas=[0.9]
    )


def rival(fitter, name, table, choosing, starts, interval=True):
    """The least deviance over the shapes. Each shape that could widen the interval is profiled."""
    x, y, shots = [*table.values(), None][:3]
    y = y / shots if shots else y / np.std(np.diff(y)) * 2**0.5  # volts, in about their noise
    lines, rng, fits = 1 + ("two" in name) + 2 * ("three" in name), np.random.default_rng(0), []
    with warnings.catch_warnings(action="ignore"):
        for formula, guess, strays in RIVALS[name](x, y)[choosing]:
            offsets = np.arange(starts).clip(0, 1)[:, None] * rng.uniform(
                -1, 2, (starts, len(guess))
            )
            tried = [fitter(formula, x, y, shots, guess + row * strays) for row in offsets]
            fits.append(min(tried, key=lambda fit: np.nan_to_num(fit[0], nan=np.inf)))
        least = np.nanmin([fit[0] for fit in fits])
        unit = 1 if shots else least / y.size
        for deviance, intervals in fits:
            if interval and deviance < least + 2.7 * unit:
                with contextlib.suppress(Exception):  # a rival that gives up is charged no more
                    intervals(range(0, 3 * lines, 3), unit)
    return least if shots else y.size * np.log(least)


def deviance_of(result, table):
    """What `rival` must reach to have found the same optimum."""
    if "shots" in table:
        return result.scatter.deviance
    misses = result.curve(result.data.settings) - result.data.signal
    return misses.size * np.log(2 * misses @ misses / np.var(np.diff(result.data.signal)))


def timed(call, *arguments, **options):
    start = time.process_time()
    call(*arguments, **options)
    return 1e3 * (time.process_time() - start)


def race(fitter, name, cases, choosing):
    """The rival's median time, with the fewest starts that find the optimum in 9 tables of 11."""
    best = [
        deviance_of(tm.fit(kind, table, **more), table)
        if choosing
        else rival(with_lmfit, name, table, False, MOST_STARTS, False)
        for kind, table, more in cases
    ]
    for starts in 1, 2, 4, MOST_STARTS:
        found = [rival(fitter, name, table, choosing, starts, False) for _, table, _ in cases]
        if np.sum(np.subtract(found, best) < 1) >= 9:
            break
    theirs, ours = np.median(
        [
            (
                timed(rival, fitter, name, table, choosing, starts),
                timed(tm.fit, kind, table, **more),
            )
            for kind, table, more in cases
        ],
        axis=0,
    )
    return f"{theirs:.1f} ms ({starts}), {theirs / ours:.1f}×"


def times(pattern, fitters):
    print("Each rival's time, its starts for each shape, and how many times quicker `tm.fit` is.\n")
    columns = [(fitter, choosing) for fitter in fitters for choosing in (True, False)]
    names = [f"{f.__name__[5:]}, {'choosing' if c else 'told the shape'}" for f, c in columns]
    print(f"| 100 points | `tm.fit` | Slowest | {' | '.join(names)} |")
    print(f"|---|{'--:|' * (2 + len(names))}")
    for name in filter(re.compile(pattern).search, RIVALS):
        rng = np.random.default_rng(1)
        cases = [SIGNALS[name](rng, points=100)[:3] for _ in range(11)]
        ours = [
            min(timed(tm.fit, kind, table, **more) for _ in range(2)) for kind, table, more in cases
        ]
        others = " | ".join(race(fitter, name, cases, choosing) for fitter, choosing in columns)
        print(f"| {name} | {np.median(ours):.1f} ms | {max(ours):.0f} ms | {others} |", flush=True)


def commands():
    rng = np.random.default_rng(2)
    t = np.tile(np.arange(100) * 0.03, 10_000)
    files = {
        "ramsey, 100 rows": SIGNALS["ramsey"](rng, 100)[:2],
        "ramsey, 10,000 rows": SIGNALS["ramsey"](rng, 10_000)[:2],
        "line, 10,000 rows": SIGNALS["line"](rng, 10_000)[:2],
        "a million single shots": (
            "ramsey",
            {"delay_us": t, "outcome": rng.binomial(1, fringe(t))},
        ),
    }
    print("\n| `tlsmetro fit`, with start-up | Seconds, wall |\n|---|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "counts.csv")
        for name, (kind, data) in files.items():
            table = np.transpose(np.broadcast_arrays(*data.values()))
            np.savetxt(path, table, "%.10g", ",", header=",".join(data), comments="")
            start = time.perf_counter()
            command = [sys.executable, "-m", "tlsmetro", "fit", kind, path]
            subprocess.run(command, capture_output=True, check=True)
            print(f"| {name} | {time.perf_counter() - start:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--coverage", type=int, metavar="RUNS", help="about 0.9 s a run")
    parser.add_argument("cases", nargs="?", default="", help="only those whose name matches this")
    parser.add_argument("--lmfit", action="store_true", help="race lmfit too, which is slower")
    args = parser.parse_args()
    if args.coverage:
        coverage(args.coverage, args.cases)
    else:
        times(args.cases, [with_iminuit, with_lmfit][: 1 + args.lmfit])
        if not args.cases:
            commands()
