"""Fits of simulated data, whose truth comes from formulas written here and not from the package."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from experiments import SIGNALS, TRAPS, fringe, gaussian, lorentzian, square
from scipy import constants, optimize, special
from scipy.optimize import least_squares

import tlsmetro as tm
from tlsmetro.cli import main

DELAYS, CLICKS = np.arange(0, 800, 100), np.array([100, 90, 65, 35, 10, 0, 10, 35])
EIGHT = {"delay_ns": DELAYS, "counts": CLICKS, "shots": 100}
TIMES, DRIVES = np.linspace(0.05, 3, 50), np.linspace(4970, 5030, 41)


def line(f, centre=5003.0, area=np.pi, low=0.04, high=0.9):
    q2 = 1 + ((f - centre) / 8) ** 2
    return low + (high - low) * np.sin(area * np.sqrt(q2) / 2) ** 2 / q2


def counts(name, x, p, shots=200, rng=0, jitter=0):
    rng = np.random.default_rng(rng)
    p = np.clip(p + jitter * rng.normal(size=len(x)), 0, 1)
    return {name: x, "counts": rng.binomial(shots, p), "shots": shots}


def thermal(clicks, shots, **options):
    return tm.fit("thermal", {"counts": clicks, "shots": shots}, frequency="5GHz", **options)


@pytest.mark.parametrize("clicks", [CLICKS, 100 - CLICKS])
def test_rows_at_0_and_100_percent_in_either_polarity(clicks):
    result = tm.fit("ramsey", EIGHT | {"counts": clicks})
    assert result.estimate == pytest.approx(1e6, rel=0.005)
    assert result.interval[0] < 1e6 < result.interval[1]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"drive": "5.001GHz"}, [5.000e9, 5.002e9]),
        ({"range": (0, "10MHz")}, [1e6, 9e6]),
        ({"range": (0, 50e6)}, [f * 1e6 for f in (1, 9, 11, 19, 21, 29, 31, 39, 41, 49)]),
        ({"range": ("5MHz", "10MHz")}, [9e6]),
        ({"drive": 5.001e9, "range": ("4.997GHz", "5.0015GHz")}, [5.000e9]),
        ({"drive": 5.001e9, "range": (0, 10e6)}, [4.992e9, 5.000e9, 5.002e9, 5.010e9]),
    ],
)
def test_every_candidate_is_reported(options, expected):
    result = tm.fit("ramsey", EIGHT, **options)
    assert result.candidates == pytest.approx(expected, abs=5e3)
    if len(expected) > 1:
        assert (result.status, result.estimate, result.interval) == ("ambiguous", None, None)
    else:
        assert result.interval[0] < result.estimate == result.candidates[0] < result.interval[1]


def test_uneven_delays_remove_the_alias():
    t = np.random.default_rng(1).uniform(0, 3, 25)
    result = tm.fit("ramsey", counts("delay_us", t, fringe(t, f=9)), range=(0, "30MHz"))
    assert result.estimate == pytest.approx(9e6, abs=3 * result.error)


def test_exact_data_give_back_every_parameter():
    t, shots = TIMES - TIMES[0], 10**9
    result = tm.fit("ramsey", {"delay_us": t, "probability": fringe(t), "shots": shots})
    assert result.estimate == pytest.approx(1.7e6, rel=1e-6)
    expected = {"contrast": 0.85, "offset": 0.46, "phase": 2.0, "decay_time": 4e-6}
    assert result.nuisance == pytest.approx(expected, rel=1e-4)
    result = tm.fit("rabi", {"drive_MHz": DRIVES, "probability": line(DRIVES), "shots": shots})
    assert result.estimate == pytest.approx(5003e6, abs=10)
    expected = {"contrast": 0.86, "offset": 0.04, "rabi_frequency": 8e6, "pulse_length": 62.5e-9}
    assert result.nuisance == pytest.approx(expected | {"coherence": 1, "slope": 0}, rel=1e-3)


def test_estimate_and_error_agree_with_a_general_optimiser():
    data = counts("delay_us", TIMES, fringe(TIMES), 1000)
    k = data["counts"]

    def model(v):
        return v[2] + (fringe(TIMES, *v[:5]) - v[2]) * np.exp(-v[5] * TIMES**2)

    def cost(v):
        return np.sum(special.rel_entr([k, 1000 - k], [1000 * model(v), 1000 * (1 - model(v))]))

    bounds = [(1.6, 1.8), (1, 3), (0.45, 0.5), (0.7, 0.89), (0, 1), (0, 1)]
    best = optimize.minimize(cost, [1.7, 2, 0.46, 0.85, 0.25, 0], bounds=bounds, tol=1e-13)
    slopes = optimize.approx_fprime(best.x, model)
    fisher = slopes.T * 1000 / (model(best.x) * (1 - model(best.x))) @ slopes
    result = tm.fit("ramsey", data)
    assert result.estimate == pytest.approx(best.x[0] * 1e6, abs=0.03 * result.error)
    assert result.scatter.deviance == pytest.approx(2 * best.fun, abs=0.01)
    drawn = tm.plot.fit_figure(result).axes[1].lines[-1].get_ydata()
    assert np.sum(drawn**2) == pytest.approx(2 * best.fun, abs=0.01)
    expected = np.linalg.inv(fisher)[0, 0] ** 0.5 * 1e6 * result.scatter.widening
    assert result.error == pytest.approx(expected, rel=0.02)


def test_order_repeats_and_single_shots_change_nothing():
    rng = np.random.default_rng(2)
    t = rng.permutation(np.repeat(TIMES, 60))
    clicks = rng.binomial(1, fringe(t))
    sums = [clicks[t == time].sum() for time in TIMES]
    single = tm.fit("ramsey", {"delay_us": t, "outcome": clicks})
    summed = tm.fit("ramsey", {"delay_us": TIMES, "counts": sums, "shots": 60})
    assert single.as_dict() | {"source": 0} == summed.as_dict() | {"source": 0}
    twice = {"delay_us": np.tile(TIMES, 2), "counts": np.tile(sums, 2), "shots": 60}
    assert tm.fit("ramsey", twice).estimate == pytest.approx(summed.estimate, rel=1e-4)


@pytest.mark.parametrize(
    "p",
    [
        line(DRIVES, low=0.8, high=0.2),
        line(DRIVES, area=2 * np.pi),
        line(DRIVES, area=np.pi / 2),
        0.05 + 0.85 / (1 + ((DRIVES - 5003) / 4) ** 2),
    ],
    ids=["dip", "split", "half", "lorentzian"],
)
def test_line_shapes(p):
    result = tm.fit("rabi", counts("drive_MHz", DRIVES, p, 500))
    assert result.estimate == pytest.approx(5003e6, abs=3 * result.error)
    assert result.deviance_per_dof < 1.8


def test_a_range_picks_the_weaker_of_two_lines():
    f = np.linspace(4850, 5050, 201)
    data = counts("drive_MHz", f, line(f) + line(f, 4900, low=0, high=0.4))
    result = tm.fit("rabi", data, range=("4.87GHz", "4.93GHz"))
    assert result.estimate == pytest.approx(4900e6, abs=3 * result.error)


def test_a_long_pulse_near_the_edge_is_found():
    f = np.linspace(4970, 5030, 121)
    result = tm.fit("rabi", counts("drive_MHz", f, line(f, 4976, 4.15 * np.pi), 2000))
    assert result.deviance_per_dof < 1.4


@pytest.mark.parametrize("seed", [1, 18, 27, 154])  # in each, a side lobe passes a quick search
def test_a_sparse_scan_of_a_long_pulse_keeps_the_true_centre(seed):
    rng = np.random.default_rng(seed)
    f, centre = rng.uniform(4940, 5060, 20), rng.uniform(4950, 5050)
    p = line(f, centre, np.pi * rng.uniform(2, 5.8))
    result = tm.fit("rabi", counts("drive_MHz", f, p, 1000, rng))
    assert min(abs(np.subtract(result.candidates, centre * 1e6))) < 3 * result.error
    assert (result.estimate is None) == (len(result.candidates) > 1)


def test_scatter_widens_the_error():
    clean = tm.fit("ramsey", counts("delay_us", TIMES, fringe(TIMES), 2000))
    rough = tm.fit("ramsey", counts("delay_us", TIMES, fringe(TIMES), 2000, jitter=0.03))
    assert rough.error / clean.error == pytest.approx(rough.deviance_per_dof**0.5, rel=0.2)
    assert rough.deviance_per_dof > 5
    assert "a poor fit, so the error is widened" in str(rough)


@pytest.mark.parametrize(
    ("kind", "data", "reason"),
    [
        ("ramsey", EIGHT | {"counts": 50}, "No fringe"),
        ("ramsey", EIGHT | {"counts": 0}, "No fringe"),
        ("rabi", {"drive_MHz": DRIVES, "counts": 9, "shots": 9}, "No line"),
        ("ramsey", counts("delay_us", TIMES, 0.1 + 0.8 * np.exp(-TIMES)), "decay or drift"),
        ("ramsey", counts("delay_us", TIMES, 0.3 + 0.1 * TIMES), "decay or drift"),
        ("rabi", counts("drive_MHz", DRIVES, 0.1 + 0.6 * (DRIVES == 5000)), "single point"),
        ("rabi", counts("drive_MHz", DRIVES, 0.2 + (DRIVES - 4970) / 200), "No line"),
    ],
)
def test_no_frequency_without_a_signal(kind, data, reason):
    result = tm.fit(kind, data)
    assert (result.status, result.estimate, result.candidates) == ("undetermined", None, ())
    assert reason in result.notes[0]


def test_intervals_cover():
    """Once each of many experiments: nine in ten should cover, with errors the size of the misses.

    ``benchmarks/fit.py --coverage`` runs each of them hundreds of times.
    """
    rng, covered, pulls = np.random.default_rng(3), [], []
    for kind, data, options, truth in (simulate(rng) for simulate in SIGNALS.values()):
        result = tm.fit(kind, data, **options)
        if result.status == "ok":  # of several lines, the truth is the strongest
            covered.append(result.interval[0] < truth < result.interval[1])
            pulls.append((result.estimate - truth) / result.error)
    assert len(covered) > 0.92 * len(SIGNALS)
    assert np.mean(covered) == pytest.approx(0.9, abs=0.09)  # chance moves it by 0.04
    assert np.sqrt(np.mean(np.square(pulls))) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("name", TRAPS)
def test_no_estimate_where_it_would_be_wrong(name):
    result = tm.fit(*TRAPS[name](np.random.default_rng(0))[:2])
    assert (result.estimate, result.interval, result.lines) == (None, None, [])
    assert result.candidates or not result.nuisance
    advice = {"decay as": "'decay'", "ramsey as": "'ramsey'", "two lines": "lines=2"}
    assert all(words in str(result) for start, words in advice.items() if name.startswith(start))


@pytest.mark.parametrize("seed", range(4))
def test_a_side_lobe_does_not_pass_for_a_line_beyond_the_scan(seed):
    f = np.linspace(4990, 5010, 81)
    data = counts("drive_MHz", f, line(f, 5020, low=0.03, high=0.93), rng=seed)
    assert tm.fit("rabi", data).estimate is None


@pytest.mark.parametrize("scale", [1e-15, -3.0, 1e12])
def test_an_analogue_decay_of_any_scale_agrees_with_least_squares(scale):
    def model(t, time, height, offset):
        return offset + height * np.exp(-t / time)

    t = np.linspace(0, 60, 40)
    y = np.random.default_rng(0).normal(model(t, 12, 1, 500), 0.02)
    best, covariance = optimize.curve_fit(model, t, y, (10, 1, 500))
    errors = np.sqrt(np.diag(covariance))
    result = tm.fit("decay", {"wait": t, "lockin": scale * y}, unit="us")
    assert result.estimate * 1e6 == pytest.approx(best[0], abs=0.1 * errors[0])
    assert result.error * 1e6 == pytest.approx(errors[0], rel=0.1)
    assert result.nuisance["contrast"] / scale == pytest.approx(best[1], abs=0.1 * errors[1])
    assert result.nuisance_error["offset"] / abs(scale) == pytest.approx(errors[2], rel=0.1)
    assert (result.unit, result.deviance_per_dof) == ("s", None)


def test_an_echo_gets_its_exponent():
    t = np.linspace(2, 60, 40)
    p = 0.5 + 0.45 * np.exp(-((t / 25) ** 2))
    result = tm.fit("decay", {"tau_us": t, "probability": p, "shots": 10**9})
    assert (result.estimate, result.nuisance["exponent"]) == pytest.approx((25e-6, 2), rel=1e-5)


@pytest.mark.parametrize(("name", "size"), [("length_ns", 1e-9), ("amplitude", 1)])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_pi_pulse_allows_for_the_rise_time(name, size, sign):
    x = np.linspace(10, 200, 50)
    p = tm.Rabi(omega=0, b0=np.pi / 80, t=x - 3).probability(0)
    result = tm.fit("oscillation", {name: x, "volts": 2 + sign * p})
    assert result.estimate * size == pytest.approx(1 / 80, rel=1e-5)
    assert result.nuisance["pi_pulse"] / size == pytest.approx(43, rel=1e-5)


@pytest.mark.parametrize("shape", [lorentzian, gaussian, square])
@pytest.mark.parametrize("centres", [[4997, 5004], [4990, 4999, 5011]])
def test_exact_lines_on_a_slope_are_found_in_order(shape, centres):
    f = np.linspace(4980, 5020, 101)
    y = (
        1
        + 0.002 * (f - 5000)
        - sum((0.2 + i / 10) * shape((f - c) / 1.5) for i, c in enumerate(centres))
    )
    result = tm.fit("rabi", {"f_MHz": f, "signal": y, "error": 1e-3}, lines=len(centres))
    assert [line["centre"] / 1e6 for line in result.lines] == pytest.approx(centres, abs=2e-3)
    assert result.estimate == result.lines[-1]["centre"]  # the strongest
    assert result.nuisance["slope"] == pytest.approx(2e-9, rel=0.01)


@pytest.mark.parametrize(
    "depth, status", [([0, 0.25, 0], "ok"), ([0.2, 0.25, 0.2], "undetermined")]
)
def test_a_stray_point_is_no_second_line(depth, status):
    f = np.linspace(-20, 20, 81)
    volts = np.random.default_rng(0).normal(0.7 - 0.3 / (1 + (f / 3) ** 2), 0.02)
    volts[10:13] -= depth
    result = tm.fit("rabi", {"detuning_MHz": f, "volts": volts})
    assert result.status == status
    assert status != "ok" or abs(result.estimate) < 3 * result.error


@pytest.mark.parametrize(("lines", "step"), [(2, 1), (3, 1), (3, 6)])
def test_too_many_lines_are_refused(lines, step):
    f = DRIVES[::step]
    result = tm.fit("rabi", counts("drive_MHz", f, line(f)), lines=lines)
    assert result.estimate is None and f"lines={lines - 1}" in str(result)


def test_a_range_that_misses_the_line_gives_no_estimate():
    f = np.linspace(-20, 20, 81)
    volts = np.random.default_rng(0).normal(lorentzian((f - 3) / 2), 0.03)
    assert tm.fit("rabi", {"detuning_MHz": f, "volts": volts}, range=(1e7, 4e7)).estimate is None


def test_one_very_precise_row_does_not_hide_the_line():
    f = np.linspace(-20, 20, 81)
    errors = np.where(f == 0, 1e-6, 0.03)
    volts = np.random.default_rng(0).normal(lorentzian((f - 3) / 2), errors)
    result = tm.fit("rabi", {"detuning_MHz": f, "volts": volts, "error": errors})
    assert result.estimate == pytest.approx(3e6, abs=3 * result.error)
    assert result.deviance_per_dof < 1.5


def test_a_short_scan_of_a_decay_has_one_answer():
    rng = np.random.default_rng(0)
    statuses = {tm.fit(*SIGNALS["decay, short scan"](rng)[:2]).status for _ in range(20)}
    assert statuses == {"ok"}


def test_nuisance_errors_are_the_size_of_the_misses():
    t, truth = TIMES - TIMES[0], {"contrast": 0.85, "offset": 0.46, "phase": 2, "decay_time": 2e-6}
    fits = [tm.fit("ramsey", counts("delay_us", t, fringe(t, rate=0.5), rng=i)) for i in range(30)]
    for name, value in truth.items():
        pulls = [(fit.nuisance[name] - value) / fit.nuisance_error[name] for fit in fits]
        assert np.sqrt(np.mean(np.square(pulls))) == pytest.approx(1, abs=0.35), name


def test_a_decay_that_is_not_seen_is_not_determined():
    result = tm.fit("ramsey", counts("delay_us", TIMES, fringe(TIMES, rate=0)))
    assert result.as_dict()["nuisance_error"]["decay_time"] is None
    assert "decay time not determined" in " ".join(result.lines())


def test_volts_in_a_probability_column_are_not_rounded_away():
    volts = 4e-5 + 1e-5 * np.random.default_rng(0).normal(fringe(TIMES), 0.03)
    result = tm.fit("ramsey", {"delay_us": TIMES, "probability": volts, "shots": 1000})
    assert result.estimate == pytest.approx(1.7e6, abs=3 * result.error)


def test_a_misfit_that_pulls_the_estimate_widens_its_error():
    p = fringe(TIMES, phase=2 + 1.2 * np.exp(-TIMES / 0.12))
    result = tm.fit("ramsey", counts("delay_us", TIMES, p, 2000))
    assert result.scatter.poor and result.scatter.widening > 1.4 * result.deviance_per_dof**0.5
    assert result.estimate == pytest.approx(1.7e6, abs=3 * result.error)


@pytest.mark.parametrize("name", ["ramsey", "decay, volts", "two lines", "thermal"])
def test_a_result_can_be_pickled_and_keeps_its_own_data(name):
    kind, data, options, _ = SIGNALS[name](np.random.default_rng(0))
    result = tm.fit(kind, data, **options)
    report, signal = result.as_dict(), result.data.signal.copy()
    for column in data.values():
        column *= 0
    copy = pickle.loads(pickle.dumps(result))
    assert copy.as_dict() == report and copy.lines() == result.lines()
    np.testing.assert_array_equal(copy.data.signal, signal)
    np.testing.assert_array_equal(copy.curve(copy.data.settings), result.curve(copy.data.settings))


def test_temperatures():
    gap = constants.h * 5e9 / constants.k
    result = thermal(100, 10_000)
    assert result.estimate == pytest.approx(gap / np.log(99), rel=1e-7)
    assert result.error == pytest.approx(result.estimate**2 / gap / np.sqrt(99), rel=0.01)
    assert (round(result.estimate * 1e3, 1), result.deviance_per_dof) == (52.2, None)
    assert round(thermal(300, 10_000, false_positive=0.02).estimate * 1e3, 1) == 52.5
    both = thermal(2000, 10_000, false_positive=0.02, false_negative=0.08)
    assert both.estimate == pytest.approx(gap / np.log(4), rel=1e-7)


def test_limits_and_impossible_populations():
    cold, gap = thermal(0, 1000), constants.h * 5e9 / constants.k
    assert (cold.status, cold.estimate, cold.interval[0]) == ("upper limit", None, 0)
    assert special.expit(gap / cold.interval[1]) ** 1000 == pytest.approx(0.05, rel=1e-4)
    assert thermal(195, 10_000, false_positive=0.02).status == "upper limit"
    assert thermal(2510, 5000).as_dict()["interval"][1] is None
    assert thermal(0, 1).status == "undetermined"
    for result in thermal(4440, 5000), thermal(10, 10_000, false_positive=0.02):
        assert (result.status, result.estimate) == ("inconsistent", None)
        assert "with a thermal state" in str(result)


@pytest.mark.parametrize(
    ("kind", "data", "options", "message"),
    [
        ("ramsey", EIGHT, {"range": (2e6, 1e6)}, "reversed"),
        ("ramsey", EIGHT, {"range": "10MHz"}, "pair"),
        ("ramsey", EIGHT, {"range": (0, "5GHz")}, "at most 500 MHz wide"),
        ("ramsey", EIGHT, {"drive": "5"}, "with a unit"),
        ("ramsey", EIGHT, {"frequency": "5GHz"}, "for thermal fits"),
        ("ramsey", EIGHT | {"delay_ns": 5}, {}, "at least 7"),
        ("rabi", counts("drive_MHz", DRIVES, 0.5), {"range": (0, 1e6)}, "overlap the scan"),
        ("thermal", EIGHT, {}, "needs the qubit's frequency"),
        ("thermal", EIGHT | {"frequency_GHz": 4}, {"frequency": 5e9}, "disagrees"),
        ("thermal", EIGHT, {"frequency": 5e9, "false_positive": 2}, "between 0 and 1"),
        ("thermal", EIGHT, {"false_positive": 0.5, "false_negative": 0.5}, "below 1"),
    ],
)
def test_bad_options(kind, data, options, message):
    with pytest.raises(ValueError, match=message):
        tm.fit(kind, data, **options)


def test_arbitrary_counts_give_a_finite_report():
    rng = np.random.default_rng(4)
    for kind, name in [
        ("ramsey", "delay_ns"),
        ("rabi", "drive_Hz"),
        ("thermal", "gap_GHz"),
        ("decay", "delay_s"),
        ("oscillation", "amp"),
    ] * 3:
        size, shots = rng.integers(7, 20), 10 ** rng.integers(0, 10)
        p = rng.choice([0, 1, rng.uniform(), rng.uniform()], size)
        result = tm.fit(kind, counts(name, 10 ** rng.uniform(0, 2, size), p, shots, rng))
        assert json.loads(json.dumps(result.as_dict(), allow_nan=False))["status"] == result.status
        assert "nan" not in str(result).split()


@pytest.fixture
def file(tmp_path):
    rows = "".join(f"{t},{k},100\n" for t, k in zip(DELAYS, CLICKS, strict=True))
    (path := tmp_path / "run $^^$ & more.csv").write_text("delay_ns,counts,shots\n" + rows)
    return path


def test_the_command_prints_json_and_plots(file, capsys):
    plot = file.with_name("fit.svg")
    assert (
        main(["fit", "ramsey", str(file), "--drive", "5.001GHz", "--json", "--plot", str(plot)])
        == 0
    )
    result = json.loads(capsys.readouterr().out)
    assert (result["estimate"], result["interval"]) == (None, None)
    assert result["candidates"] == pytest.approx([5e9, 5.002e9], abs=5e3)
    assert 0 < result["error"] < 5e4 and result["deviance_per_dof"] < 1
    assert "$^^$" in plot.read_text()


def test_a_range_of_detunings_may_be_negative(tmp_path, capsys):
    rows = np.c_[DRIVES - 5010, np.round(500 * line(DRIVES)), np.full(DRIVES.size, 500)]
    np.savetxt(path := tmp_path / "line.txt", rows, header="detuning_MHz counts shots")
    assert main(["fit", "rabi", str(path), "--range", "-20MHz", "-1MHz", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["estimate"] == pytest.approx(-7e6, abs=5e4)


def test_the_command_takes_the_options_and_names_what_it_used(tmp_path, capsys):
    y = 1 - 0.3 * lorentzian((DRIVES - 4990) / 3) - 0.2 * lorentzian((DRIVES - 5010) / 3)
    y[3] = np.nan
    np.savez(path := tmp_path / "odmr.npz", tone=DRIVES, a=y, b=0 * y + 0.01, c=y**2)
    options = "--x tone --y a --error b --unit MHz --lines 2"
    words = ["fit", "rabi", str(path), *options.split()]
    assert main([*words, "--plot", str(tmp_path / "fit.png")]) == 0
    report = " ".join(capsys.readouterr().out.split())
    assert "file 'odmr.npz', x 'tone', unit 'MHz', y 'a', error 'b', skipped rows [4]" in report
    assert main([*words, "--json"]) == 0
    lines = json.loads(capsys.readouterr().out)["lines"]
    assert [line["centre"] for line in lines] == pytest.approx([4990e6, 5010e6], abs=1e4)


def test_the_plot_never_overwrites_the_data(file, capsys):
    data = file.rename(file.with_name("data.svg"))
    assert main(["fit", "ramsey", str(data), "--plot", str(data)]) != 0
    assert "overwrite" in capsys.readouterr().err
    assert data.read_text().startswith("delay_ns")


def test_a_bad_row_ends_the_command_with_one_line(file, capsys):
    file.write_text(file.read_text() + "800,101,100\n")
    assert main(["fit", "ramsey", str(file)]) != 0
    out, err = capsys.readouterr()
    assert not out and "row 10" in err and err.count("\n") == 1


def test_the_command_loads_nothing_heavy(file):
    script = "import sys, tlsmetro.cli; tlsmetro.cli.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "fit", "ramsey", file]
    words = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert words[:2] == ["Fringe", "frequency:"]
    assert not {"sympy", "matplotlib", "pandas", "openpyxl", "scipy.stats", "scipy.optimize"} & set(
        words
    )


@pytest.mark.parametrize("floor", [1e-3, 1e-5, 1e-7])
def test_rows_with_next_to_no_error_do_not_trap_the_fit(floor):
    t = np.linspace(0, 3, 60)
    p = np.random.default_rng(1).binomial(100, 0.003 + 0.9 * np.exp(-t / 0.4)) / 100
    error = np.sqrt(p * (1 - p) / 100) + floor  # only the floor, where nothing clicked
    result = tm.fit("decay", {"delay_us": t, "y": p, "error": error})
    best = least_squares(
        lambda v: (v[0] + v[1] * np.exp(-((t / v[2]) ** v[3])) - p) / error, [0, 0.9, 0.4, 2]
    )
    assert result.estimate == pytest.approx(best.x[2] * 1e-6, abs=result.error / 10)
