"""A fixed and an adaptive experiment, side by side."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from .._checks import Array
from ..design.adaptive import Adaptive
from ..models.builtin import Rabi, Ramsey, Thermometer
from ..models.model import Model, pick
from ..plot import COLOURS, STYLES
from ..priors import LogUniform, Uniform
from .controls import button, choice, integer
from .explorer import Explorer, Readout
from .problems import listed
from .view import Axis, dot, panel, view

SHOTS = 60
# Quantiles of the prior, at least one to the narrowest standard deviation that SHOTS reach. Such a
# grid is enough for so few shots, and gives all their posteriors in the time of one exact one.
QUANTILES = np.linspace(0, 1, 2001)[1::2]


class Contest(NamedTuple):
    """Two rivals, and the axes on which to show them."""

    adaptive: Adaptive  # before its first shot
    fixed: Model  # one setting, close to the best
    control: str  # the one whose choices are drawn
    unknown_axis: Axis
    setting_axis: Axis
    width_limits: tuple[float, float]
    shown: Any = np.asarray  # from an unknown or a setting to its place on the axis


def _contests() -> dict[str, Contest]:
    return {
        "Rabi": Contest(
            Adaptive(Rabi(np.linspace(0, 100, 51)[:, None], [1.6, 4, 8, 10]), Uniform(0.1, 100)),
            fixed=Rabi(omega=12, b0=10),
            control="omega",
            unknown_axis=("frequency ω₀", (0, 100)),
            setting_axis=("drive frequency ω", (-4, 104)),
            width_limits=(0.1, 60),
        ),
        "thermometer": Contest(
            Adaptive(Thermometer(gap=np.geomspace(0.01, 300, 50)), LogUniform(0.01, 100)),
            fixed=Thermometer(),
            control="gap",
            unknown_axis=("log₁₀ T", (-2, 2)),
            setting_axis=("log₁₀ of the splitting E", (-2.2, 2.7)),
            width_limits=(0.05, 2),
            shown=np.log10,
        ),
        "Ramsey": Contest(
            Adaptive(Ramsey(t=np.geomspace(1, 100, 100)), Uniform(0, 1)),
            fixed=Ramsey(t=np.pi),
            control="t",
            unknown_axis=("frequency ω₀", (0, 1)),
            setting_axis=("waiting time t", (-4, 104)),
            width_limits=(0.001, 0.6),
        ),
    }


def _race(contest: Contest, rng: np.random.Generator) -> tuple[Any, ...]:
    """A hidden value, a grid, each rival's posteriors on it, and the settings and clicks chosen.

    The posteriors are the weights, the means and the standard deviations after 0, 1, ... shots.
    """
    adaptive, fixed, control, *_, shown = contest
    grid: Any
    truth, grid = adaptive.prior.sample(rng=rng), adaptive.prior.quantile(QUANTILES)
    run: Any = adaptive.simulate(truth, SHOTS, rng=rng)
    indices, clicks, _ = np.transpose(run.history)
    used, turn = np.unique(indices, return_inverse=True)  # settings recur, and p is slow
    places = shown(grid)

    def unfold(p: Any, clicks: np.ndarray) -> tuple[Array, ...]:
        factors = np.where(clicks[:, None], p, 1 - p)
        weights = np.vstack([np.ones_like(grid), factors]).cumprod(axis=0)
        mean, square = [places, places**2] @ weights.T / weights.sum(axis=1)
        return weights, mean, np.sqrt(square - mean**2)

    posteriors = {
        "adaptive": unfold(pick(run.model, used[:, None]).probability(grid)[turn], clicks),
        "fixed": unfold(fixed.probability(grid), rng.random(SHOTS) < fixed.probability(truth)),
    }
    settings = [shown(model.controls[control]) for model in (pick(run.model, indices), fixed)]
    return shown(truth), places, posteriors, *settings, clicks


def adaptive(seed: int = 0) -> Explorer:
    """One fixed setting against a choice made afresh for each shot, on simulated clicks.

    The choices are those of `tlsmetro.Adaptive`.

    Parameters
    ----------
    seed : int
        Each hides different values.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.adaptive().readout["true frequency ω₀"]
    '63.73'
    """
    contests = _contests()
    race = lru_cache(3)(lambda name, new: _race(contests[name], np.random.default_rng([seed, new])))

    def draw(
        left: Axes,
        middle: Axes,
        right: Axes,
        shots: int = integer("shots so far", 40, 0, SHOTS),
        problem: str = choice("experiment", [*contests]),
        new: int = button("Hide a new value"),
    ) -> Readout:
        truth, places, posteriors, chosen, fixed, clicks = race(problem, new)
        *_, (unknown, support), (setting, choices), widths, _ = contests[problem]
        left.set(xlabel=unknown, xlim=support)
        middle.set(ylabel=setting, ylim=choices)
        right.set_ylim(widths)
        readout: dict[str, Any] = {f"true {unknown}": float(truth)}
        heights = {}
        for name, (weights, mean, sigma) in posteriors.items():
            heights[name] = weights[shots] / weights[shots].max()
            right.plot(sigma[: shots + 1], label=name, marker="o", markevery=[-1], markersize=4)
            readout |= {f"{name} mean": listed([mean[shots]], sigma[0]), f"{name} σ": sigma[shots]}
        left.fill_between(places, heights["fixed"], label="fixed", facecolor=COLOURS[1], alpha=0.35)
        left.plot(places, heights["adaptive"], label="adaptive")
        left.plot(truth, 1.05, "kv", label="truth")
        middle.plot([0, shots], [fixed, fixed], **STYLES[1])
        for click, label, fill in (0, "no click", "none"), (1, "click", "full"):
            taken = np.flatnonzero(clicks[:shots] == click)
            dot(middle, taken + 1, chosen[taken], COLOURS[0], label=label, fillstyle=fill, ms=4)
        return readout

    shot = "shot", (-1, SHOTS + 1)
    explorer = view(
        draw,
        panel(y=("posterior, scaled to its peak", (0, 1.1))),
        panel(shot),
        panel(shot, ("posterior width σ", (0.1, 60), "log")),
        alt="After 40 Rabi shots. Left: the adaptive posterior is one spike at the true frequency, "
        "while the fixed one has many peaks. Middle: the chosen drive frequencies roam, then "
        "settle beside the true value. Right: the adaptive width falls far below the fixed one.",
        widths=(5, 4, 4),
        gap=0.45,
        legend={"handletextpad": 0.4, "columnspacing": 0.8, "handlelength": 1.5},
    )
    for name in reversed(contests):  # race and draw each now, so that the menu answers at once
        explorer.controls["problem"].value = name
    return explorer
