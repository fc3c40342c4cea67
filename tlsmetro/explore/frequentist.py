"""Explorers of the maximum-likelihood estimate."""

from functools import lru_cache
from typing import Any

import numpy as np

from .. import _checks, plot
from ..inference.bounds import cramer_rao
from ..inference.core.mesh import first_edges, resolved_nodes
from ..inference.core.record import Record, check_single_setting
from ..inference.outcomes import Outcomes
from ..inference.priors import Uniform
from ..models.builtin import Rabi
from ..models.model import Model
from ..plot.inference import inner_points
from .canvas import Explorer
from .controls import integer, log_integer, slider

Support = tuple[float, float]


def problem(model: Model | None, support: Support | None, usual: Support) -> tuple[Any, ...]:
    """The model, a finite support and any special sliders; by default those of the Rabi drive."""
    sliders = {}
    if model is None:
        model = Rabi(omega=1, b0=1)
        sliders = {
            "omega": slider("drive frequency ω", 1, -5, 15, 0.1),
            "b0": slider("drive strength b₀", 1, 0.1, 4, 0.05),
            "theta": slider("tilt θ (rad)", np.pi / 2, np.pi / 40, np.pi * 39 / 40, np.pi / 40),
            "t": slider("pulse length t", 1, 0.1, 3, 0.05),
        }
    if support is None:
        support = usual if isinstance(check_single_setting(model), Rabi) else model.domain
        if np.isinf(support).any():
            raise ValueError("this model needs support=(low, high), the range of x to explore")
    return check_single_setting(model), _checks.interval("support", support), sliders


def curve_points(model: Model, low: float, high: float) -> Any:
    """Even steps, with more where they would pass over a line or a fringe of p."""
    x, record = inner_points(low, high), Record.empty(model)
    fine = resolved_nodes(record, first_edges(record, (x[0], x[-1]), x[:0]))
    p = model.probability(fine)
    missed = abs(p - np.interp(fine, x, model.probability(x))).max() > 0.02 * np.ptp(p)
    return np.union1d(x, fine) if missed else x


def truth_slider(low: float, high: float, share: float) -> Any:
    """The true value of the unknown, which starts at a `share` of the support."""
    step = plot.ceiling((high - low) / 201)
    start, first, last = np.rint(np.array([low + share * (high - low), low, high]) / step)
    return slider("true value", start * step, (first + 1) * step, (last - 1) * step, step)


def listed(values: Any, span: float) -> str:
    """The first few values, with digits enough to tell them apart within `span`."""
    digits = 3 + int(np.log10(max(np.abs(values).max() / span, 1)))
    return ", ".join(f"{x:.{digits}g}" for x in values[:6]) + ", …" * (len(values) > 6)


def roots(model: Model | None = None, support: Support | None = None, shots: int = 100) -> Explorer:
    """Every maximum-likelihood estimate in `support`, as the counts and the controls change."""
    model, (low, high), sliders = problem(model, support, (0.1, 20))
    shots = int(_checks.single("shots", _checks.positive("shots", _checks.whole("shots", shots))))

    def setup(axes: Any) -> None:
        axes[0].set_yscale("function", functions=(lambda p: np.sqrt(abs(p)), np.square))
        axes[0].set(xlim=(low, high), ylim=(0, 1), xlabel=model.label)
        axes[0].set(yticks=[0, 0.01, 0.1, 0.25, 0.5, 1], ylabel="p (square-root scale)")

    def draw(axes: Any, model: Model, counts: int) -> dict[str, Any]:
        estimates = plot.likelihood(axes[1], model, counts, shots, (low, high))
        reached = model.probability(estimates.clip(*np.nextafter((low, high), (high, low))))
        x = curve_points(model, low, high)
        axes[0].plot(x, model.probability(x), label="click probability p")
        axes[0].axhline(rate := counts / shots, label="count rate k/N", **plot.STYLES[5])
        axes[0].plot(estimates, reached, "o", color=plot.COLOURS[1], clip_on=False)
        for ax in axes:
            plot.legend(ax)
        note = f"Maximum likelihood at {listed(estimates, high - low)}."
        if abs(reached[0] - rate) > 1e-7:
            note += " p never equals k/N here, so the nearest approach wins."
        return {"count rate k/N": rate, "estimates": estimates.size, "note": note}

    controls = {"counts": integer(f"clicks k of {shots}", round(shots / 25), 0, shots)}
    alt = (
        "Left: the click probability over the unknown, with a level line at the count rate. "
        "Right: the likelihood, with a dot on each of its highest peaks."
    )
    options = {"alt": alt, "setup": setup, "model": model, "sliders": sliders}
    return Explorer(draw, controls, panels=(1, 2), **options)


def sampling(model: Model | None = None, support: Support | None = None) -> Explorer:
    """The exact distribution, bias and spread of the maximum-likelihood estimate in `support`."""
    model, (low, high), sliders = problem(model, support, (1.5, 5))
    x, span = inner_points(low, high)[2::5], high - low

    @lru_cache(maxsize=1)
    def tabulate(shots: int, **controls: float) -> Outcomes:
        return Outcomes(model.replace(**controls), Uniform(low, high), shots)

    def setup(axes: Any) -> None:
        axes[0].set(xlim=(low - span / 40, high + span / 40), ylim=(0, 1.05))
        axes[1].set(xlim=(low, high), yscale="log", ylim=(span / 1000, 2 * span))
        axes[1].set(xlabel=f"true {model.label}", ylabel="error, in the same units")

    def draw(axes: Any, model: Model, truth: float, shots: int) -> dict[str, Any]:
        table, at = tabulate(shots, **model.controls), np.r_[x, truth]
        plot.sampling_distribution(axes[0], table, "mode", truth, scaled=True)
        bias = table.bias("mode", at)
        spread = np.sqrt(np.maximum(table.mse("mode", at) - bias**2, 0))
        bound = np.sqrt(cramer_rao(model, at, shots))
        for label, values in {"spread": spread, "Cramér–Rao": bound, "|bias|": abs(bias)}.items():
            axes[1].plot(x, values[:-1].clip(span / 1e4, span * 10), label=label)
        axes[1].axvline(truth, **plot.GUIDE)
        for ax in axes:
            plot.legend(ax)
        return {
            "bias": f"{bias[-1]:.3g}",
            "spread (s.d.)": f"{spread[-1]:.3g}",
            "Cramér–Rao s.d.": float(f"{bound[-1]:.3g}"),
            "note": "Some counts have several estimates; the lowest is taken."
            * table.tied.any().item(),
        }

    controls = {"truth": truth_slider(low, high, 0.5), "shots": log_integer("shots N", 20, 1, 400)}
    alt = (
        "Left: the values that the estimate can take, as stems whose heights are probabilities. "
        "Right: its spread, its bias and the Cramér-Rao bound, over the true value."
    )
    options = {"alt": alt, "setup": setup, "model": model, "sliders": sliders}
    return Explorer(draw, controls, panels=(1, 2), **options)
