"""Explorers for choosing the Rabi drive. The pulse lasts one unit of time."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..design.drive import grid_search
from ..models.builtin import Rabi
from ..plot import GUIDE, STYLES, heatmap
from .controls import choice, slider, steps, tilt
from .explorer import Explorer, Readout
from .view import colour_bar, curves, dot, panel, view

SCALINGS = {"F / t²": "t^2", "ω² F (the paper's)": "omega^2"}
ASSUMED = {"1": 1, "0.1": 0.1, "10": 10}
WEIGHTS = [n / 50 for n in range(50)]


def information_maps() -> Explorer:
    """The Fisher information and its gap to the quantum limit, over the drive's two main knobs.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.information_maps().readout["ω² F"]
    '113.76'
    """
    omegas, strengths = np.linspace(-30, 30, 241), np.linspace(0, 10, 101)

    def draw(
        left: Axes,
        right: Axes,
        omega: float = slider("drive frequency ω", -25, -30, 30, 0.1),
        b0: float = slider("drive strength b₀", 8, 0, 10),
        theta: float = tilt(),
        omega0: float = slider("frequency ω₀", 1, 0, 20),
        scaling: str = choice("colour shows", SCALINGS),
    ) -> Readout:
        factor = omegas**2 if scaling == "omega^2" else 1
        drives, own = Rabi(omegas, strengths[:, None], theta), Rabi(omega, b0, theta)
        cfi, qfi = drives.cfi(omega0) * factor, drives.qfi(omega0) * factor
        for ax, values in (left, cfi), (right, qfi - cfi):
            heatmap(ax, omegas, strengths, values / np.max(qfi), vmin=0, vmax=1)
            dot(ax, omega, b0, "white", markeredgecolor="black")
        information = own.cfi(omega0)
        gap = own.qfi(omega0) - information
        return {
            "F / t²": f"{information:.4f}",
            "gap / t²": f"{gap:z.4f}",
            "ω² F": f"{omega**2 * information:.2f}",
            "ω² gap": f"{omega**2 * gap:z.2f}",
        }

    return view(
        draw,
        panel(("drive frequency ωt",), ("drive strength b₀t",), title="Fisher information"),
        panel(("drive frequency ωt",), (), colour_bar("share of the highest limit"), title="gap"),
        alt="Two maps over drive frequency and strength, with a dot at your drive. The Fisher "
        "information and the gap both form nested arches around resonance.",
        widths=(4, 5),
        gap=0.15,
    )


@cache
def _winners() -> dict[tuple[float, str], Any]:
    """The winning drive at each weight, for all that the menus offer, so that they never wait."""
    return {
        (omega0, scaling): grid_search(Rabi(), omega0, WEIGHTS, scaling)
        for omega0 in ASSUMED.values()
        for scaling in SCALINGS.values()
    }


def trade_off() -> Explorer:
    """The drive that the Rabi paper's grid search picks, as the weight of the gap grows.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.trade_off().readout["F"]
    '0.2511'
    """

    def draw(
        left: Axes,
        right: Axes,
        alpha: float = steps("weight α", 0, WEIGHTS),
        omega0: float = choice("assumed ω₀", ASSUMED),
        scaling: str = choice("cost uses", SCALINGS, "omega^2"),
    ) -> Readout:
        drives = _winners()[omega0, scaling]
        left.plot(WEIGHTS, [each.cfi for each in drives], label="F of the winner")
        left.plot(WEIGHTS, [each.qfi - each.cfi for each in drives], label="its gap", **STYLES[2])
        best = drives[WEIGHTS.index(alpha)]
        model, gap = best.model, best.qfi - best.cfi
        dot(left, [alpha, alpha], [best.cfi, gap])
        ends = omega0 - 6, omega0 + 6
        x = np.union1d(np.linspace(*ends, 601), model.landmarks(*ends))
        curves(right, x - omega0, {"F": model.cfi(x), "quantum limit": model.qfi(x)})
        drive = "{omega:.2f}, {b0:.2f}, {theta:.2f}".format(**model.controls)
        return {"ω, b₀, θ": drive, "F": best.cfi, "gap": f"{gap:.1e}"}

    return view(
        draw,
        panel(("weight α of the gap", (0, 1)), ("information / t²", (1e-10, 1), "log")),
        panel(
            ("(true ω₀ − assumed ω₀) t", (-6, 6)),
            ("information / t²", (0, 0.6)),
            lambda ax: ax.axvline(0, **GUIDE),
        ),
        alt="Left: as the weight grows, the winning drive's gap falls by orders of magnitude and "
        "its information hardly changes. Right: that drive's information if the guess is wrong.",
    )
