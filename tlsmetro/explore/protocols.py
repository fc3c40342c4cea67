"""A fixed and an adaptive experiment, side by side."""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from .. import plot
from .._checks import Array
from .._numerics import TINY
from ..inference.design.adaptive import Adaptive
from ..inference.priors import LogUniform, Uniform
from ..models.builtin import Rabi, Ramsey, Thermometer
from ..models.model import Model
from .canvas import Explorer
from .controls import button, choice, integer

SHOTS, POINTS = 60, 3000


def _problem(name: str) -> tuple[Model, Any, Model, str]:
    """The candidates, the prior, a fixed setting close to the best, and the control to show."""
    if name == "Rabi":
        drives = Rabi(omega=np.linspace(0, 100, 51)[:, None], b0=[1.6, 4, 8, 10])
        return drives, Uniform(0.1, 100), Rabi(omega=12, b0=10), "omega"
    if name == "Ramsey":
        return Ramsey(t=np.geomspace(1, 100, 100)), Uniform(0, 1), Ramsey(t=np.pi), "t"
    return Thermometer(gap=np.geomspace(0.01, 300, 50)), LogUniform(0.01, 100), Thermometer(), "gap"


_AXES = {  # of the unknown, of the setting, and of the posterior's width
    "Rabi": ("frequency ω₀", (0, 100), "drive frequency ω", (-4, 104), (0.1, 60)),
    "thermometer": ("log₁₀ T", (-2, 2), "log₁₀ of the gap E", (-2.2, 2.7), (0.05, 2)),
    "Ramsey": ("frequency ω₀", (0, 1), "waiting time t", (-4, 104), (0.001, 0.6)),
}


def _unfold(p: Array, clicks: Array, u: Array) -> tuple[Array, Array]:
    """The posterior on the even grid `u` after 0, 1, ... shots, with peak 1, and its widths."""
    logs = np.log(np.where(clicks[:, None], p, 1 - p) + TINY).cumsum(0)
    logs = np.vstack([0 * u, logs - logs.max(1, keepdims=True)])
    heights = np.exp(np.maximum(logs, -100))
    mean, square = np.array([u, u**2]) @ heights.T / heights.sum(1)
    return heights, np.sqrt(square - mean**2)


def adaptive(seed: int = 0) -> Explorer:
    """One fixed setting against ``tm.Adaptive``, shot by shot, on simulated clicks.

    Each `seed` hides different values.
    """

    @cache
    def start(problem: str) -> Adaptive:
        return Adaptive(*_problem(problem)[:2])

    @lru_cache(4)
    def race(problem: str, new: int) -> tuple[Any, ...]:
        candidates, prior, fixed, control = _problem(problem)
        shown: Any = np.log10 if problem == "thermometer" else np.asarray
        rng = np.random.default_rng([seed, new])
        truth, x = prior.sample(rng=rng), prior.quantile((np.arange(POINTS) + 0.5) / POINTS)
        run = start(problem).simulate(truth, SHOTS, rng=rng)
        settings = [run.setting(index) for index, _, _ in run.history]
        used = {name: np.array([[each[name]] for each in settings]) for name in settings[0]}
        clicks = np.array([counts == 1 for _, counts, _ in run.history])
        u, chosen = shown(x), shown(used[control][:, 0])
        results = {
            "adaptive": _unfold(candidates.replace(**used).probability(x), clicks, u),
            "fixed": _unfold(fixed.probability(x), rng.random(SHOTS) < fixed.probability(truth), u),
        }
        return float(shown(truth)), u, results, chosen, clicks, shown(fixed.controls[control])

    def setup(axes: Any) -> None:
        axes[0].set(ylim=(0, 1.1), ylabel="posterior, scaled to its peak")
        axes[2].set(yscale="log", ylabel="posterior width σ")
        for ax in axes[1:]:
            ax.set(xlim=(-1, SHOTS + 1), xlabel="shot")

    def draw(axes: Any, shots: int, problem: str, new: int) -> dict[str, Any]:
        truth, u, results, chosen, clicks, fixed = race(problem, new)
        unknown, support, setting, settings, widths = _AXES[problem]
        axes[0].set(xlabel=unknown, xlim=support)
        axes[1].set(ylabel=setting, ylim=settings)
        axes[2].set(ylim=widths)
        readout = {f"true {unknown}": f"{truth:.4g}"}
        for (name, (heights, sigma)), style in zip(results.items(), plot.STYLES, strict=False):
            axes[2].plot(sigma[: shots + 1], label=name, marker="o", markevery=[-1], ms=4, **style)
            readout[f"{name} mean"] = f"{np.average(u, weights=heights[shots]):.4g}"
            readout[f"{name} σ"] = f"{sigma[shots]:.3g}"
        shade = {"color": plot.COLOURS[1], "alpha": 0.35, "linewidth": 0}
        axes[0].fill_between(u, results["fixed"][0][shots], label="fixed", **shade)
        axes[0].plot(u, results["adaptive"][0][shots], label="adaptive", **plot.STYLES[0])
        axes[0].plot(truth, 1.05, "kv", label="truth")
        axes[1].plot([0, shots], [fixed, fixed], **plot.STYLES[1])
        dots = {"marker": "o", "ms": 4, "linestyle": "none", "color": plot.COLOURS[0]}
        for label, face, which in (("no click", "white", ~clicks), ("click", None, clicks)):
            taken = np.flatnonzero(which[:shots])
            axes[1].plot(taken + 1, chosen[taken], label=label, markerfacecolor=face, **dots)
        for ax in axes:
            plot.legend(ax, handletextpad=0.4, columnspacing=0.8, handlelength=1.5)
        return readout

    controls = {
        "shots": integer("shots so far", 40, 0, SHOTS),
        "problem": choice("experiment", list(_AXES)),
        "new": button("Hide a new value"),
    }
    alt = (
        "After 40 Rabi shots. Left: the adaptive posterior is one spike at the true frequency, "
        "while the fixed one has many peaks. Middle: the chosen drive frequencies roam, then "
        "settle beside the true value. Right: the adaptive width falls far below the fixed one."
    )
    return Explorer(draw, controls, alt=alt, panels=(1, 3), setup=setup, width_ratios=(5, 4, 4))
