"""Explorers of the classical and the quantum Fisher information."""

from typing import Any

import numpy as np

from .. import plot
from .._checks import Array
from ..models.builtin import Ramsey
from ..models.model import Model
from .canvas import Explorer
from .controls import choice, log_integer, slider, toggle
from .frequentist import Support, curve_points, problem, truth_slider


def fisher(model: Model | None = None, support: Support | None = None) -> Explorer:
    """The click probability, its slope and the Fisher information, at a true value."""
    model, (low, high), sliders = problem(model, support, (0, 20))

    def setup(axes: Any) -> None:
        axes[0].set(xlim=(low, high), ylim=(0, 1), xlabel=model.label, ylabel="click probability p")
        axes[1].set_xlim(low, high)

    def draw(axes: Any, model: Model, truth: float, shots: int, quantum: bool = False) -> Any:
        p, slope, information = model.probability(truth), model.slope(truth), model.cfi(truth)
        if abs(slope) * (high - low) < 1e-10 * p * (1 - p):  # a summit, but for rounding
            slope = information = 0.0
        x = curve_points(model, low, high)
        noise = np.sqrt(p * (1 - p) / shots)
        error = (shots * information) ** -0.5 if information else np.inf
        reach, half = (high - low) / 10 * np.array([-1, 1]), min(error, high - low)
        axes[0].plot(x, model.probability(x), label="p", **plot.STYLES[0])
        axes[0].plot(truth + reach, p + slope * reach, label="slope", **plot.STYLES[1])
        across, up = np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1]])
        axes[0].plot(truth + half * across, p + noise * up, "k-", linewidth=1.2, label="error box")
        top = plot.information(axes[1], model, x, quantum=quantum).max()
        axes[1].plot(truth, information, "ko", clip_on=False)
        axes[1].set_ylim(0, plot.ceiling(max(top, information, 0.3 / (high - low) ** 2)))
        for ax in axes:
            plot.legend(ax)
        readout = {"p": p, "slope": slope, "F": information, "error 1/√(NF)": error}
        return readout | ({"quantum limit": model.qfi(truth)} if quantum else {})

    controls = {
        "truth": truth_slider(low, high, 0.15),
        "shots": log_integer("shots N", 25, 1, 10_000),
    }
    if model.has_state:
        controls["quantum"] = toggle("show the quantum limit")
    alt = (
        "Left: the click probability, with its tangent at the true value and a box one error high "
        "and wide. Right: the Fisher information, which vanishes where the probability peaks."
    )
    options = {"alt": alt, "setup": setup, "model": model, "sliders": sliders}
    return Explorer(draw, controls, panels=(1, 2), **options)


def _bloch_vector(matrix: Any) -> Array:
    return np.array(
        [2 * matrix[1, 0].real, 2 * matrix[1, 0].imag, (matrix[0, 0] - matrix[1, 1]).real]
    )


def measurement_axis(model: Model | None = None, support: Support | None = None) -> Explorer:
    """The Fisher information of a measurement along any axis, beside the quantum limit."""
    model, (low, high), sliders = problem(model, support, (0, 10))
    model.qfi((low + high) / 2)  # refuses a model that has no state
    tilts = np.linspace(0, 180, 361)

    def setup(axes: Any) -> None:
        plot.bloch_sphere(axes[0])
        axes[1].set(xlim=(0, 180), ylim=(0, 1.05), xticks=range(0, 181, 45))
        axes[1].set(xlabel="polar angle of the axis (degrees)", ylabel="F / quantum limit")
        axes[1].axhline(1, **plot.GUIDE)

    def draw(axes: Any, model: Model, truth: float, polar: float, azimuth: float) -> Any:
        rho, sld, limit = model.state(truth), model.sld(truth), model.qfi(truth)
        if limit < 1e-200:
            raise ValueError("The state does not depend on the unknown here, so no axis can help.")
        r, velocity = _bloch_vector(rho), _bloch_vector(sld @ rho + rho @ sld) / 2
        down, around = np.radians(np.append(tilts, polar)), np.radians(azimuth)
        n = np.array([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)]).T
        share = ((n @ velocity) ** 2 / limit / np.maximum(1 - (n @ r) ** 2, 1e-14)).clip(max=1)
        approach = np.linspace(max(truth - (high - low) / 8, (low + truth) / 2), truth, 40)
        plot.bloch_path(
            axes[0], _bloch_vector(model.state(approach).transpose(1, 2, 0)).T, axis=n[-1]
        )
        axes[1].plot(tilts, share[:-1], label="every polar angle at this azimuth")
        axes[1].plot(polar, share[-1], "o", color=plot.COLOURS[1], clip_on=False, label="your axis")
        plot.legend(axes[1])
        return {"F": share[-1] * limit, "quantum limit": limit, "share": f"{share[-1]:.1%}"}

    controls = {
        "polar": slider("polar angle (°)", 0, 0, 180, 1),
        "azimuth": slider("azimuth (°)", 0, 0, 180, 1),
        "truth": truth_slider(low, high, 0.2),
    }
    alt = (
        "Left: a Bloch sphere with the state, its trail as the unknown grows, and a measurement "
        "axis. Right: the share of the quantum Fisher information that each polar angle collects."
    )
    options = {"alt": alt, "setup": setup, "model": model, "sliders": sliders}
    return Explorer(draw, controls, panels=(1, 2), width_ratios=(2, 3), **options)


def noise() -> Explorer:
    """Ramsey's fringes and their information, under dephasing and readout errors."""
    detuning, times = np.linspace(-1.5, 1.5, 401), np.linspace(0.02, 20, 1000)

    def setup(axes: Any) -> None:
        axes[0].set(xlim=(-1.5, 1.5), ylim=(0, 1), ylabel="click probability p")
        axes[0].set_xlabel("ω₀ − ω (rad per unit time)")
        axes[1].set(xlim=(0, 20), xlabel="interrogation time t (units of time)")
        axes[1].set(ylim=(0, 1.05), ylabel="information / the most possible")

    def draw(axes: Any, t: float, t2: float, budget: str, **errors: float) -> dict[str, Any]:
        model = Ramsey(t=t, t2=t2, phase=np.pi / 2).with_readout(**errors)
        axes[0].plot(detuning, model.probability(detuning), label="fringes", **plot.STYLES[0])
        axes[0].plot(0, model.probability(0), "ko", label="working point")
        each = np.append(times, t)
        scan, cost = model.replace(t=each), each if budget == "per unit time" else 1
        information, limit = scan.cfi(0) / cost, scan.qfi(0) / cost
        share = information / limit.max()  # one scale serves every T₂ and either budget
        axes[1].plot(times, share[:-1], label="F at the working point", **plot.STYLES[0])
        axes[1].plot(times, limit[:-1] / limit.max(), label="quantum limit", **plot.STYLES[1])
        axes[1].plot(t, share[-1], "ko", clip_on=False)
        for ax in axes:
            plot.legend(ax)
        return {
            "contrast": np.exp(-t / t2) * (1 - sum(errors.values())),
            f"F {budget}": information[-1],
            "quantum limit": limit[-1],
            "best t": f"{times[information[:-1].argmax()]:.1f}",
        }

    controls = {
        "t": slider("interrogation time t", 3, 0.1, 20, 0.1),
        "t2": slider("dephasing time T₂", 8, 1, 10, 0.1),
        "false_positive": slider("false positives", 0, 0, 0.4, 0.01),
        "false_negative": slider("false negatives", 0, 0, 0.4, 0.01),
        "budget": choice("information", ["per shot", "per unit time"]),
    }
    alt = (
        "Left: Ramsey fringes of reduced contrast, with a working point half-way up one. Right: "
        "the information rises with the interrogation time, peaks at the dephasing time and falls."
    )
    return Explorer(draw, controls, alt=alt, panels=(1, 2), setup=setup)
