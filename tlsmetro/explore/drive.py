"""Explorers for choosing the Rabi drive. The pulse lasts one unit of time."""

from functools import cache
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable

from .. import plot
from ..inference.design.drive import Drive, grid_search
from ..models.builtin import Rabi
from .canvas import Explorer
from .controls import choice, slider

SCALINGS = {"F / t²": "t^2", "ω² F (the paper's)": "omega^2"}
WEIGHTS = np.linspace(0, 0.98, 50)


def information_maps() -> Explorer:
    """The Fisher information and its gap to the quantum limit, over the drive's two main knobs."""
    omegas, strengths = np.linspace(-30, 30, 241), np.linspace(0, 10, 101)

    def setup(axes: Any) -> None:
        label = "share of the highest quantum limit"
        axes[0].figure.colorbar(ScalarMappable(), ax=axes).set_label(label, fontsize=9)
        for ax, title in zip(axes, ("Fisher information", "gap"), strict=True):
            ax.set(xlabel="drive frequency ωt", title=title)
        axes[0].set_ylabel("drive strength b₀t")

    def draw(axes: Any, omega: float, b0: float, theta: float, omega0: float, scaling: str) -> Any:
        power = 2 * (scaling == "omega^2")
        drives, own = Rabi(omegas, strengths[:, None], theta), Rabi(omega, b0, theta)
        cfi, qfi = drives.cfi(omega0) * omegas**power, drives.qfi(omega0) * omegas**power
        for ax, values in zip(axes, (cfi, qfi - cfi), strict=True):
            plot.heatmap(ax, omegas, strengths, values / qfi.max(), vmin=0, vmax=1)
            ax.plot(omega, b0, "o", color="white", markeredgecolor="black", clip_on=False)
        information, gap = own.cfi(omega0), max(own.qfi(omega0) - own.cfi(omega0), 0)
        return {
            "F / t²": f"{information:.4f}",
            "gap / t²": f"{gap:.4f}",
            "ω² F": f"{omega**2 * information:.2f}",
            "ω² gap": f"{omega**2 * gap:.2f}",
        }

    controls = {
        "omega": slider("drive frequency ω", -25, -30, 30, 0.1),
        "b0": slider("drive strength b₀", 8, 0, 10, 0.05),
        "theta": slider("tilt θ (rad)", np.pi / 2, np.pi / 24, np.pi * 23 / 24, np.pi / 48),
        "omega0": slider("frequency ω₀", 1, 0, 20, 0.1),
        "scaling": choice("colour shows", SCALINGS),
    }
    alt = (
        "Two maps over drive frequency and strength, with a dot at your drive. The Fisher "
        "information and the gap both form nested arches around resonance."
    )
    return Explorer(draw, controls, alt=alt, panels=(1, 2), setup=setup, sharey=True)


@cache
def _winners(omega0: float, scaling: str) -> list[Drive]:
    return grid_search(Rabi(), omega0, WEIGHTS, scaling)


def trade_off() -> Explorer:
    """The drive that the Rabi paper's grid search picks, as the weight of the gap grows."""
    frequencies = {"1": 1.0, "0.1": 0.1, "10": 10.0}
    winners = {(x, s): _winners(x, s) for x in frequencies.values() for s in SCALINGS.values()}

    def setup(axes: Any) -> None:
        axes[0].set(xlim=(0, 1), ylim=(1e-10, 1), yscale="log", xlabel="weight α of the gap")
        for ax in axes:
            ax.set_ylabel("information / t²")
        axes[1].set(xlim=(-6, 6), ylim=(0, 0.6), xlabel="(true ω₀ − assumed ω₀) t")
        axes[1].axvline(0, **plot.GUIDE)

    def draw(axes: Any, alpha: float, omega0: float, scaling: str) -> dict[str, Any]:
        drives, at = winners[omega0, scaling], np.abs(WEIGHTS - alpha).argmin()
        cfi, gap = np.transpose([(drive.cfi, drive.qfi - drive.cfi) for drive in drives])
        axes[0].plot(WEIGHTS, cfi, label="F of the winner", **plot.STYLES[0])
        axes[0].plot(WEIGHTS, gap, label="its gap", **plot.STYLES[2])
        axes[0].plot([alpha, alpha], [cfi[at], gap[at]], "ko", clip_on=False)
        model = drives[at].model
        notch = model.landmarks(omega0 - 6, omega0 + 6) - omega0
        offsets = np.union1d(np.linspace(-6, 6, 601), notch)
        axes[1].plot(offsets, model.cfi(omega0 + offsets), label="F", **plot.STYLES[0])
        axes[1].plot(offsets, model.qfi(omega0 + offsets), label="quantum limit", **plot.STYLES[1])
        for ax in axes:
            plot.legend(ax)
        drive = "{omega:.2f}, {b0:.2f}, {theta:.2f}".format(**model.controls)
        return {"ω, b₀, θ": drive, "F": f"{cfi[at]:.4f}", "gap": f"{gap[at]:.1e}"}

    controls = {
        "alpha": slider("weight α", 0, 0, 0.98, 0.02),
        "omega0": choice("assumed ω₀", frequencies),
        "scaling": choice("cost uses", dict(reversed(SCALINGS.items()))),
    }
    alt = (
        "Left: as the weight grows, the winning drive's gap falls by orders of magnitude and its "
        "information hardly changes. Right: that drive's information if the guess is wrong."
    )
    return Explorer(draw, controls, alt=alt, panels=(1, 2), setup=setup)
