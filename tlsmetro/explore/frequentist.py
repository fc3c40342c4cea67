"""Explorers of the maximum-likelihood estimate."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.scale import FuncScale

from .. import _checks, plot
from ..inference.bounds import cramer_rao
from ..inference.outcomes import outcomes
from ..models.model import Model
from ..plot import COLOURS, GUIDE, STYLES
from ..plot.inference import inner_points
from ..priors import Uniform
from .controls import integer, log_integer
from .explorer import Explorer, Readout
from .problems import Support, curve_points, listed, problem, truth_slider
from .series import tabulated
from .view import dot, panel, view

ROOT = 1e-7  # p this close to the count rate equals it, to the accuracy of a solved model


def roots(model: Model | None = None, support: Support | None = None, shots: int = 100) -> Explorer:
    """Every maximum-likelihood estimate, as the counts and the controls change.

    Parameters
    ----------
    model : Model, optional
        Any model with one setting; each of its controls gets a slider. By default the Rabi drive.
    support : (float, float), optional
        The range of the unknown. A model of your own needs it, unless its domain is finite.
    shots : int
        The number of shots, whose clicks a slider sets.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.roots(support=(1.5, 5)).readout["estimates"]
    '1'
    """
    model, support, sliders = problem(model, support)
    shots = _checks.count("shots", shots, least=1)

    def draw(
        left: Axes,
        right: Axes,
        model: Model,
        counts: int = integer(f"clicks k of {shots}", round(shots / 25), 0, shots),
    ) -> Readout:
        model = tabulated(model, support)
        estimates = plot.likelihood(right, model, counts, shots, support)
        rate = counts / shots
        reached: Any = model.probability(estimates.clip(*np.nextafter(support, support[::-1])))
        x = curve_points(model, support)
        left.plot(x, model.probability(x), label="click probability p")
        left.axhline(rate, label="count rate k/N", **STYLES[5])
        dot(left, estimates, reached, COLOURS[1])
        note = f"Maximum likelihood at {listed(estimates, np.ptp(support))}."
        if abs(reached[0] - rate) > ROOT:
            note += " p never equals k/N here, so the nearest approach wins."
        return {"count rate k/N": rate, "estimates": estimates.size, "note": note}

    root_scale = FuncScale(None, (lambda p: np.abs(p) ** 0.5, np.square))
    return view(
        draw,
        panel(
            (model.label, support),
            ("p (square-root scale)", (0, 1), root_scale),
            yticks=[0, 0.01, 0.1, 0.25, 0.5, 1],
        ),
        panel(),
        alt="Left: the click probability over the unknown, with a level line at the count rate. "
        "Right: the likelihood, with a dot on each of its highest peaks.",
        model=model,
        sliders=sliders,
    )


def sampling(model: Model | None = None, support: Support | None = None) -> Explorer:
    """The exact distribution, bias and spread of the maximum-likelihood estimate.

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
    >>> tm.explore.sampling().readout["spread (s.d.)"]
    '0.6064'
    """
    model, support, sliders = problem(model, support, (1.5, 5))
    low, high = support
    x, span = inner_points(low, high)[2::5], high - low
    table_for = lru_cache(1)(lambda model, shots: outcomes(model, Uniform(low, high), shots))

    def draw(
        left: Axes,
        right: Axes,
        model: Model,
        truth: float = truth_slider(support, 0.5),
        shots: int = log_integer("shots N", 20, 1, 400),
    ) -> Readout:
        model = tabulated(model, support)
        table, at = table_for(model, shots), np.append(x, truth)
        plot.sampling_distribution(left, table, "mode", truth, scaled=True)
        bias: Any = table.bias("mode", at)
        spread: Any = table.variance("mode", at) ** 0.5
        bound: Any = cramer_rao(model, at, shots) ** 0.5
        for label, values in {"spread": spread, "Cramér–Rao": bound, "|bias|": abs(bias)}.items():
            right.plot(x, values[:-1].clip(span / 1e4, span * 10), label=label)
        right.axvline(truth, **GUIDE)
        ties = "Some counts have several estimates; the lowest is taken."
        return {
            "bias": bias[-1],
            "spread (s.d.)": spread[-1],
            "Cramér–Rao s.d.": bound[-1],
            "note": ties if table.tied.any() else "",
        }

    return view(
        draw,
        panel(xlim=(low - span / 40, high + span / 40), ylim=(0, 1.05)),
        panel(
            (f"true {model.label}", support),
            ("error, in the same units", (span / 1000, 2 * span), "log"),
        ),
        alt="Left: the values that the estimate can take, as stems whose heights are "
        "probabilities. Right: its spread, its bias and the Cramér-Rao bound, over the true value.",
        model=model,
        sliders=sliders,
    )
