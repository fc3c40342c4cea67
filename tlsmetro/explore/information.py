"""Explorers of the classical and the quantum Fisher information."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from .. import plot
from ..models.builtin import Ramsey
from ..models.model import Model
from ..plot import COLOURS, GUIDE, ceiling
from .controls import choice, log_integer, slider, toggle
from .explorer import Explorer, Readout
from .problems import Support, curve_points, problem, standard_error, truth_slider
from .series import tabulated
from .view import CLICK_PROBABILITY, curves, dot, panel, view

PAULI = [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]
FLAT = 1e-10  # a relative change of p over the whole support that is only the rounding of a summit
LEAST_TOP = 0.3  # of the information's axis, in 1/support²: less tells nothing in a shot
HEADROOM = 1.01  # so that a level curve at a round value does not lie on the frame
NO_INFORMATION = 1e-200  # below which ratios of informations underflow
CERTAIN = 1e-14  # the rounding of 4 p (1 - p), along the axis of a pure state
SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])  # its corners, once round


def fisher(model: Model | None = None, support: Support | None = None) -> Explorer:
    """The click probability, its slope and the Fisher information, at a true value.

    Parameters
    ----------
    model : Model, optional
        Any model with one setting; each of its controls gets a slider. By default the Rabi drive.
    support : (float, float), optional
        The range of the unknown. A model of your own needs it, unless its domain is finite.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.fisher(tm.Ramsey(t=3), support=(0, 1)).readout["F"]
    '9'
    """
    model, support, sliders = problem(model, support, (0, 20))
    span = np.ptp(support)

    def draw(
        left: Axes,
        right: Axes,
        model: Model,
        truth: float = truth_slider(support, 0.15),
        shots: int = log_integer("shots N", 25, 1, 10_000),
        quantum: bool = model.has_state and toggle("show the quantum limit"),
    ) -> Readout:
        model = model if quantum else tabulated(model, support)
        p, slope, information = model.probability(truth), model.slope(truth), model.cfi(truth)
        if abs(slope) * span < FLAT * p * (1 - p):
            slope = information = 0.0
        x = curve_points(model, support)
        left.plot(x, model.probability(x), label="p")
        reach = np.array([-span, span]) / 10
        left.plot(truth + reach, p + slope * reach, label="slope")
        error = standard_error(information, shots)
        box = (truth, p) + SQUARE * (min(error, span), np.sqrt(p * (1 - p) / shots))
        left.plot(*box.T, "k-", linewidth=1.2, label="error box")
        heights = np.append(plot.information(right, model, x, quantum=quantum), information)
        dot(right, truth, information)
        top = heights.max(where=np.isfinite(heights), initial=LEAST_TOP / span**2)
        right.set_ylim(0, ceiling(HEADROOM * top))
        readout = {"p": p, "slope": slope, "F": information, "error 1/√(NF)": error}
        return readout | ({"quantum limit": model.qfi(truth)} if quantum else {})

    return view(
        draw,
        panel((model.label, support), CLICK_PROBABILITY),
        panel((model.label, support)),
        alt="Left: the click probability, with its tangent at the true value and a box one error "
        "high and wide. Right: the Fisher information, which vanishes where the probability peaks.",
        gap=0.36,
        model=model,
        sliders=sliders,
    )


def measurement_axis(model: Model | None = None, support: Support | None = None) -> Explorer:
    """The Fisher information of a measurement along any axis, beside the quantum limit.

    Parameters
    ----------
    model : Model, optional
        Any model with a state and one setting. By default the Rabi drive.
    support : (float, float), optional
        The range of the unknown. A model of your own needs it, unless its domain is finite.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.measurement_axis(tm.Ramsey(t=3), support=(0, 1)).readout["quantum limit"]
    '9'
    """
    model, support, sliders = problem(model, support, (0, 10))
    model.qfi(np.mean(support))  # refuses a model that has no state
    tilts = np.linspace(0, 180, 361)

    def draw(
        ball: Axes,
        ax: Axes,
        model: Model,
        polar: float = slider("polar angle (°)", 0, 0, 180),
        azimuth: float = slider("azimuth (°)", 0, 0, 180),
        truth: float = truth_slider(support, 0.2),
    ) -> Readout:
        limit = model.qfi(truth)
        if limit < NO_INFORMATION:
            raise ValueError("The state does not depend on the unknown here, so no axis can help.")
        start = max(truth - np.ptp(support) / 8, (support[0] + truth) / 2)
        r = model.bloch(np.linspace(start, truth, 40))
        velocity = np.einsum("kij,ji", PAULI, model.sld(truth) @ model.state(truth)).real  # dr/dx
        down, around = np.radians(np.append(tilts, polar)), np.radians(azimuth)
        n = np.c_[np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)]
        information = (n @ velocity) ** 2 / np.maximum(1 - (n @ r[-1]) ** 2, CERTAIN)
        *shares, share = np.minimum(information / limit, 1)
        plot.bloch_path(ball, r, axis=n[-1])
        ax.plot(tilts, shares, label="all angles at this azimuth")
        dot(ax, polar, share, COLOURS[1], label="your axis")
        return {"F": share * limit, "quantum limit": limit, "share": f"{share:.1%}"}

    return view(
        draw,
        plot.bloch_sphere,
        panel(
            ("polar angle of the axis (degrees)", (0, 180)),
            ("F / quantum limit", (0, 1.05)),
            lambda ax: ax.axhline(1, **GUIDE),
            xticks=tilts[::90],
        ),
        alt="Left: a Bloch sphere with the state, its trail as the unknown grows, and a "
        "measurement axis. Right: the share of the quantum Fisher information that each polar "
        "angle collects.",
        widths=(2, 3),
        model=model,
        sliders=sliders,
    )


def noise() -> Explorer:
    """Ramsey's fringes and their information, under dephasing and readout errors.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.noise().readout["best t"]
    '8.0'
    """
    detuning = np.linspace(-1.5, 1.5, 401)

    def draw(
        left: Axes,
        right: Axes,
        t: float = slider("interrogation time t", 3, 0.1, 20),
        t2: float = slider("dephasing time T₂", 8, 1, 10, 0.1),
        false_positive: float = slider("false positives", 0, 0, 0.4, 0.01),
        false_negative: float = slider("false negatives", 0, 0, 0.4, 0.01),
        budget: str = choice("information", ["per shot", "per unit time"]),
    ) -> Readout:
        model = Ramsey(t=t, t2=t2, phase=np.pi / 2).with_readout(false_positive, false_negative)
        left.plot(detuning, model.probability(detuning), label="fringes")
        dot(left, 0, model.probability(0), label="working point")
        times = np.union1d(np.linspace(0.02, 20, 1000), t)
        scan, cost = model.replace(t=times), times if budget == "per unit time" else 1
        information, limit = np.array([scan.cfi(0), scan.qfi(0)]) / cost
        most = limit.max()  # one scale then serves every T₂ and either budget
        now = times.searchsorted(t)
        curves(
            right,
            times,
            {"F at that point": information / most, "quantum limit": limit / most},
        )
        dot(right, t, information[now] / most)
        return {
            "contrast": np.exp(-t / t2) * (1 - false_positive - false_negative),
            f"F {budget}": information[now],
            "quantum limit": limit[now],
            "best t": f"{times[information.argmax()]:.1f}",
        }

    return view(
        draw,
        panel(("ω₀ − ω (rad per unit time)", (-1.5, 1.5)), CLICK_PROBABILITY),
        panel(
            ("interrogation time t (units of time)", (0, 20)),
            ("information / the most possible", (0, 1.05)),
        ),
        alt="Left: Ramsey fringes of reduced contrast, with a working point half-way up one. "
        "Right: the information rises with the interrogation time, peaks at the dephasing time and "
        "falls.",
    )
