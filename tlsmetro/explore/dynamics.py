"""Explorers of the driven two-level system itself."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable

from .. import plot
from ..models.builtin import Rabi
from .canvas import Explorer
from .controls import slider


def chevron() -> Explorer:
    """The click probability over drive frequency and pulse length, with a cut at one length."""
    omega, times = np.linspace(0, 20, 161), np.linspace(0, 5, 101)
    fine = np.linspace(0, 20, 601)

    def setup(axes: Any) -> None:
        axes[0].figure.colorbar(ScalarMappable(), ax=axes[0])
        axes[0].set_title("click probability p", fontsize=10)
        axes[1].set(xlim=(0, 20), ylim=(0, 1.02), ylabel="click probability p")
        axes[1].set_xlabel("drive frequency ω (rad per unit time)")

    def draw(axes: Any, omega0: float, b0: float, theta: float, t: float) -> dict[str, Any]:
        model = Rabi(omega=fine, b0=b0, theta=theta, t=t)
        plot.chevron(axes[0], model, omega0, omega, times)
        axes[0].plot([0, 20], [t, t], color="white", linestyle="--")
        axes[1].plot(fine, model.probability(omega0), label="p along the dashed cut")
        axes[1].plot([omega0, omega0], [0, 1.02], label="ω₀", **plot.GUIDE)
        plot.legend(axes[1])
        resonance = omega0 + 2 * b0 * np.cos(theta)
        return {
            "resonance at ω": resonance,
            "p at resonance": f"{model.replace(omega=resonance).probability(omega0):.3f}",
            "first full flip at t": np.pi / (2 * b0 * np.sin(theta)),
        }

    controls = {
        "omega0": slider("frequency ω₀", 10, 6, 14, 0.1),
        "b0": slider("drive strength b₀", 1, 0.1, 3, 0.05),
        "theta": slider("tilt θ (rad)", np.pi / 2, np.pi / 40, np.pi * 39 / 40, np.pi / 40),
        "t": slider("pulse length t", 1.5, 0, 5, 0.05),
    }
    alt = (
        "Left: click probability over drive frequency and pulse length, a stack of chevrons "
        "centred on resonance. Right: a cut at one length, a tall peak with small side lobes."
    )
    return Explorer(draw, controls, alt=alt, panels=(1, 2), setup=setup)
