"""What the explorers that take any model share: its support, its sliders and its curve."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _checks
from .._checks import Array
from ..models.builtin import Rabi
from ..models.mesh import resolving_points
from ..models.model import Model, check_single_setting
from ..plot import ceiling
from ..plot.inference import inner_points
from ..priors import Prior
from .controls import slider, tilt
from .explorer import number
from .model_sliders import slider_for
from .number import Number

Support = tuple[float, float]
MOST_LISTED = 6
MOST_SETTINGS = 12  # that `clicks` simulates
TRIAL_POINTS = 100  # of the curve, on which each slider's step is tried
ROUNDING = 1e-9  # a value under this share of its range is zero, but for the errors of a sum


def problem(
    model: Model | None, support: Support | None, usual: Support = (0.1, 20)
) -> tuple[Model, Support, dict[str, Any]]:
    """The model, a finite support and any special sliders.

    The default model is the Rabi drive, and the support of a Rabi drive is by default the `usual`.
    """
    sliders = {}
    if model is None:
        model = Rabi()
        sliders = {
            "omega": slider("drive frequency ω", 1, -5, 15),
            "b0": slider("drive strength b₀", 1, 0.1, 4, 0.05),
            "theta": tilt(),
            "t": slider("pulse length t", 1, 0.1, 3, 0.05),
        }
    check_single_setting(model)
    if support is None:
        support = usual if isinstance(model, Rabi) else model.domain
        if np.isinf(support).any():
            raise ValueError("this model needs support=(low, high), the range of x to explore")
    support = _checks.interval("support", support)
    if not sliders:
        x = curve_points(model, support)
        x = x[:: x.size // TRIAL_POINTS]
        sliders = {name: slider_for(model, name, x) for name in model.controls}
    return model, support, sliders


def finite_support(prior: Prior) -> Support:
    """The support of `prior`, with an infinite end brought in to leave out a thousandth of it."""
    return tuple(np.where(np.isinf(prior.support), prior.quantile([0.001, 0.999]), prior.support))


def curve_points(model: Model, support: Support) -> Array:
    """Even steps, and more wherever p has a line or a fringe."""
    x = inner_points(*support)
    return np.union1d(x[::3], resolving_points(model, (x[0], x[-1])))


def truth_slider(support: Support, share: float) -> Number:
    """The true value of the unknown, which starts at a `share` of the support."""
    step = ceiling(np.ptp(support) / 201)
    start, low, high = step * np.rint(np.quantile(support, [share, 0, 1]) / step)
    return slider("true value", start, low + step, high - step, step)


def clicks(p: Any, shots: Any, run: int) -> Array:
    """Simulated counts. Each shot of a run is a fixed random number, and clicks if that is below p.

    So an experiment stays the same one while the controls move, and more shots extend it.
    """
    draws = np.random.default_rng(run).random((np.max(shots), MOST_SETTINGS)).T
    settings = zip(draws, np.broadcast(p, shots), strict=False)
    return np.reshape([np.sum(row[:n] < chance) for row, (chance, n) in settings], p.shape)


def standard_error(information: Any, shots: int) -> float:
    """1/√(NF)."""
    return (shots * information) ** -0.5 if shots and information else np.inf


def listed(values: Any, span: float) -> str:
    """The first few values, with digits enough to tell them apart within `span`."""
    largest = np.abs(values).max(where=np.isfinite(values), initial=span)
    digits = 3 + int(np.log10(largest / span))
    shown = [number(x if abs(x) > ROUNDING * span else 0, digits) for x in values[:MOST_LISTED]]
    return ", ".join([*shown, "…"] if len(values) > MOST_LISTED else shown)
