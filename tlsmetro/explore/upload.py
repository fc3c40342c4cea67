"""Fit an uploaded file of counts, or simulated ones with a laboratory's flaws."""

from functools import lru_cache
from typing import Any

import ipywidgets as widgets
import numpy as np

from .. import plot
from ..laboratory import fitting
from ..laboratory.reading import Counts, read_counts
from ..laboratory.units import KELVIN_PER_HERTZ, written
from ..models.builtin import Rabi, Ramsey, Thermometer
from .controls import button, choice, labelled, log_integer, slider, upload
from .explorer import Explorer

FRINGE, RESONANCE, TEMPERATURE = 1.8e6, 5.003e9, 0.05
RATES = ("false_positive", "false_negative")
TRUTH = {"ramsey": FRINGE, "rabi": RESONANCE, "thermal": TEMPERATURE}


def _simulate(kind: str, flaw: str, shots: int, seed: int) -> Counts:
    if kind == "ramsey":
        settings = np.linspace(0.05e-6, 3e-6, 60)
        p = Ramsey(t=settings, phase=0.9, t2=5e-6).probability(2 * np.pi * FRINGE)
    elif kind == "rabi":
        settings = np.linspace(4.97e9, 5.03e9, 61)
        pulse = Rabi(omega=2 * np.pi * settings, b0=np.pi / 80e-9, t=37e-9)
        p = pulse.probability(2 * np.pi * RESONANCE)
    else:
        settings = np.linspace(2e9, 6e9, 21)
        p = Thermometer(gap=settings * KELVIN_PER_HERTZ).probability(TEMPERATURE)
    rng = np.random.default_rng(seed)
    if flaw == "no signal":
        p = np.full(p.size, 0.0 if kind == "thermal" else 0.5)
    p = 0.02 + (0.98 if kind == "thermal" else 0.9) * p  # the errors of the readout
    if flaw == "extra scatter":
        p = rng.beta(100 * p, 100 * (1 - p))
    return Counts(
        kind, settings, rng.binomial(shots, p).astype(float), np.full(p.size, shots * 1.0)
    )


def fit() -> Explorer:
    """Upload a CSV, TSV or xlsx file of counts, and see `tlsmetro.fit` at work on it.

    Until a file comes, and again after Reset, the data are simulated, with an imperfect readout.
    A frequency box that holds 0 is not used. The readout's rates apply to a temperature only.
    """
    read = lru_cache(1)(read_counts)

    def number(label: str, least: float, most: float) -> Any:
        return widgets.BoundedFloatText(0, min=least, max=most, step=None, **labelled(label))

    figure, axes = plot.subplots(2, 1, size=(8, 3.8), sharex=True, height_ratios=[5, 2])
    for ax in axes:  # leave room for the longest tick labels
        ax.yaxis.set_label_coords(-0.085, 0.5)

    def draw(kind: str, file: Any, **given: Any) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if kind == "thermal":
            options = {name: given[name] for name in RATES}
        elif given["low"] or given["high"]:
            options["range"] = given["low"] * 1e6, given["high"] * 1e6
        if kind != "rabi" and given["frequency"]:
            options["drive" if kind == "ramsey" else "frequency"] = given["frequency"] * 1e9
        unused = {"ramsey": RATES, "rabi": ("frequency", *RATES), "thermal": ("low", "high")}
        for name in given:
            simulates = name in ("flaw", "shots", "seed")
            controls[name].disabled = bool(file) if simulates else name in unused[kind]
        if file:
            data, source = read(kind, bytes(file[0]["content"])), file[0]["name"]
        else:
            data = _simulate(kind, given["flaw"], given["shots"], given["seed"])
            truth = written(TRUTH[kind], "K" if kind == "thermal" else "Hz")
            source = "simulated" + (f", truth {truth}" if given["flaw"] != "no signal" else "")
        result = fitting.fit(kind, data, **options)
        plot.fit(axes[0], result)
        plot.residuals(axes[1], result)
        headline, *details = result.lines()
        return {
            "data": source,
            result.quantity: headline.split(": ")[1],
            "deviance per dof": f"{result.deviance_per_dof:.2f}" if result.scatter.dof else "none",
            "error widened by": f"× {result.scatter.widening:.2f}",
            "note": " ".join(f"{d.rstrip('.')}." for d in details if not d.startswith("Deviance")),
        }

    kinds = {"Ramsey fringe": "ramsey", "Rabi line": "rabi", "thermal population": "thermal"}
    controls = {
        "kind": choice("experiment", kinds),
        "flaw": choice("simulated flaw", ["the usual ones", "extra scatter", "no signal"]),
        "shots": log_integer("simulated shots", 200, 1, 100_000),
        "false_positive": slider("false-positive rate", 0, 0, 0.1, 0.001),
        "false_negative": slider("false-negative rate", 0, 0, 0.3, 0.001),
        "low": number("search from (MHz)", -1e12, 1e12),
        "high": number("search to (MHz)", -1e12, 1e12),
        "frequency": number("drive or qubit (GHz)", 0, 1e9),
        "seed": button("Simulate again"),
        "file": upload("Upload counts", ".csv,.tsv,.txt,.dat,.xlsx"),
    }
    alt = (
        "Above: simulated click fractions against delay, with a decaying fringe fitted through "
        "them. Below: the residuals, scattered evenly and mostly within two standard deviations."
    )
    return Explorer(figure, draw, controls, alt)
