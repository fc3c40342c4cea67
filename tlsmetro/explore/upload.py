"""Fit an uploaded file, or simulated data with a laboratory's flaws."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .. import plot
from .._checks import Array
from ..fitting import fitting, tables
from ..fitting.columns import MissingOption
from ..fitting.units import SCALES
from .controls import button, choice, log_integer, number_box, slider, upload
from .explorer import Explorer

KINDS = {
    "Ramsey fringe": "ramsey",
    "Rabi line": "rabi",
    "Rabi oscillation": "oscillation",
    "decay (T1, echo)": "decay",
    "thermal population": "thermal",
}
# Each simulation's true answer, the column that it sweeps, and its p in that column's unit.
SIMULATED: dict[str, tuple[str, str, Array, Callable[[Array], Array]]] = {
    "ramsey": (
        "1.8 MHz",
        "delay_us",
        np.linspace(0.05, 3, 60),
        lambda t: (1 - np.exp(-t / 5) * np.cos(3.6 * np.pi * t + 0.9)) / 2,
    ),
    "rabi": (  # a π pulse of 40 ns
        "5.003 GHz",
        "drive_MHz",
        np.arange(4970, 5031.0),
        lambda f: (np.pi / 2 * np.sinc(np.hypot(f - 5003, 12.5) / 25)) ** 2,
    ),
    "oscillation": (
        "12.5 MHz",
        "length_ns",
        np.linspace(0, 300, 61),
        lambda t: np.sin(np.pi * t / 80) ** 2,
    ),
    "decay": ("20 µs", "delay_us", np.linspace(0, 100, 51), lambda t: np.exp(-t / 20)),
    "thermal": (  # k T / h is 1.042 GHz
        "50 mK",
        "qubit_GHz",
        np.linspace(2, 6, 21),
        lambda f: 1 / (1 + np.exp(f / 1.042)),
    ),
}
# The controls that each kind uses, those for a simulation, and those for a file.
USES = {
    "ramsey": {"low", "high", "frequency"},
    "rabi": {"low", "high", "lines"},
    "thermal": {"frequency", "false_positive", "false_negative"},
}
SIMULATION = {"flaw", "volts", "shots", "seed"}
FILE = {"x", "y", "error", "unit", "file_shots"}


def _or_automatic(names: Iterable[str] = ()) -> list[Any]:
    """The labels and values of a menu, whose first entry leaves the choice to `tlsmetro.fit`."""
    return [("automatic", ""), *((name, name) for name in names)]


def _simulate(kind: str, flaw: str, volts: bool, shots: int, seed: int) -> tuple[Any, str]:
    """A table, and a line on what it holds."""
    truth, name, x, curve = SIMULATED[kind]
    p, source = curve(x), f"simulated, truth {truth}"
    thermal = kind == "thermal"
    if flaw == "no signal":
        p, source = np.full_like(p, 0 if thermal else 0.5), "simulated"
    p = 0.02 + (0.98 if thermal else 0.9) * p  # the errors of the readout
    rng = np.random.default_rng(seed)
    if flaw == "extra scatter":
        p = rng.beta(100 * p, 100 * (1 - p))
    if volts and not thermal:  # volts do not tell a population
        return {name: x, "signal (mV)": 40 - 10 * rng.normal(p, shots**-0.5)}, source
    return {name: x, "counts": rng.binomial(shots, p), "shots": shots}, source


def _options(kind: str, used: dict[str, Any]) -> dict[str, Any]:
    """The keywords of `tlsmetro.fit` that the controls stand for, which are all set and in use."""
    low, high = used.pop("low", 0), used.pop("high", 0)
    if low or high:
        if low >= high:
            raise MissingOption(f"a search from {low:g} MHz needs an end above that", "high")
        used["range"] = low * 1e6, high * 1e6
    if "frequency" in used:
        used["drive" if kind == "ramsey" else "frequency"] = used.pop("frequency") * 1e9
    return {name.removeprefix("file_"): value for name, value in used.items()}


def fit() -> Explorer:
    """Upload a CSV, TSV, xlsx or npz file, and see it fitted as in a terminal.

    Until a file comes, and again after Reset, the data are simulated, with an imperfect readout.
    A box that holds 0 is not used, and a change of experiment clears the settings of the fit.

    Returns
    -------
    Explorer

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.fit().readout["data"]
    'simulated, truth 1.8 MHz'
    """
    figure, (top, bottom) = plot.subplots(2, 1, size=(8, 3.8), sharex=True, height_ratios=[5, 2])
    for ax in top, bottom:  # leave room for the longest tick labels
        ax.yaxis.set_label_coords(-0.085, 0.5)

    def draw(kind: str, file: Any, **given: Any) -> dict[str, str]:
        shown = USES.get(kind, set()) | (FILE if file else SIMULATION)
        for name in given:
            controls[name].layout.display = None if name in shown else "none"
        if file:
            data, source = file[0]["content"], file[0]["name"]
        else:
            data, source = _simulate(kind, **{name: given[name] for name in SIMULATION})
        try:
            used = {name: given[name] for name in shown - SIMULATION if given[name]}
            result = fitting.fit(kind, data, **_options(kind, used))
        except MissingOption as error:
            problem, name = error.args
            label = controls.get(f"file_{name}", controls[name]).description
            raise ValueError(f"{source}: {problem}. Set “{label}”") from None
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from None
        plot.fit(top, result)
        plot.residuals(bottom, result)
        deviance = result.deviance_per_dof
        return {
            "data": source,
            result.quantity: result.answer,
            "deviance per dof": "none" if deviance is None else f"{deviance:.2f}",
            "error widened by": f"× {result.scatter.widening:.2f}",
            "note": " ".join(f"{line.rstrip('.')}." for line in result.lines()[1:]),
        }

    def clear_settings(change: Any) -> None:
        for name in set().union(*USES.values()):
            controls[name].value = int(name == "lines")

    def list_columns(change: Any) -> None:
        names = []
        with contextlib.suppress(ValueError, IndexError):  # the fit will say what is wrong
            names = [column.name for column in tables.load(change.new[0]["content"], None).columns]
        for role in "x", "y", "error":
            controls[role].options = _or_automatic(names)
            controls[role].value = ""

    controls: dict[str, Any] = {
        "kind": choice("experiment", KINDS),
        "volts": choice("simulated signal", {"counts": False, "volts": True}),
        "flaw": choice("simulated flaw", ["the usual ones", "extra scatter", "no signal"]),
        "shots": log_integer("simulated shots", 200, 1, 100_000),
        "x": choice("setting column", _or_automatic()),
        "unit": choice("its unit", _or_automatic(SCALES["s"] | SCALES["Hz"])),
        "y": choice("signal column", _or_automatic()),
        "error": choice("error column", _or_automatic()),
        "file_shots": number_box("shots in a row", 0, 0, 1e12),
        "lines": choice("lines", {"one": 1, "two": 2, "three": 3}),
        "false_positive": slider("false-positive rate", 0, 0, 0.1, 0.001),
        "false_negative": slider("false-negative rate", 0, 0, 0.3, 0.001),
        "low": number_box("search from (MHz)", 0, -1e12, 1e12),
        "high": number_box("search to (MHz)", 0, -1e12, 1e12),
        "frequency": number_box("drive or qubit (GHz)", 0, 0, 1e9),
        "seed": button("Simulate again"),
        "file": upload("Upload data", ".csv,.tsv,.txt,.dat,.xlsx,.npz"),
    }
    controls["kind"].observe(clear_settings, "value")
    controls["file"].observe(list_columns, "value")
    alt = (
        "Above: simulated click fractions against delay, with a decaying fringe fitted through "
        "them. Below: the residuals, scattered evenly and mostly within two standard deviations."
    )
    explorer = Explorer(figure, draw, controls, alt)
    for kind in reversed(SIMULATED):  # render each one's axes now, so that the menu answers at once
        controls["kind"].value = kind
    return explorer
