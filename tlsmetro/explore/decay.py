"""An explorer of a qubit that decays while it is driven."""

from __future__ import annotations

import numpy as np
import sympy as sp
from matplotlib.axes import Axes

from .. import plot
from ..models.model import Model
from ..symbolic import excited, ground, sigma_minus, sigma_x, sigma_z, t, x
from .controls import slider
from .explorer import Explorer, Readout
from .view import CLICK_PROBABILITY, dot, panel, view


def damping() -> Explorer:
    """The damped Bloch vector of a driven qubit, its line and its information.

    Returns
    -------
    Explorer
        Time is in lifetimes of the excited state, and frequencies in their inverse.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> explorer = tm.explore.damping()
    """
    drive, dephasing = sp.symbols("drive dephasing", nonnegative=True)
    qubit = Model.from_hamiltonian(
        (x * sigma_z + drive * sigma_x) / 2,
        x,
        ground,
        time=t,
        click=excited,
        controls={drive: 2, dephasing: 0, t: 3},
        jumps=[sigma_minus, sp.sqrt(dephasing / 2) * sigma_z],
    )
    detunings = np.linspace(-6, 6, 201)
    along_path = np.linspace(1e-6, 1, 150)  # the symbol for time is positive

    def draw(
        ball: Axes,
        line: Axes,
        worth: Axes,
        drive: float = slider("Rabi frequency Ω / Γ", 2, 0.1, 6),
        t: float = slider("time Γt", 3, 0.1, 15),
        dephasing: float = slider("dephasing γ / Γ", 0, 0, 3, 0.05),
        truth: float = slider("detuning x / Γ", 0.7, -6, 6, 0.05),
    ) -> Readout:
        model = qubit.replace(drive=drive, dephasing=dephasing, t=t)
        path = model.replace(t=t * along_path).bloch(truth)
        plot.bloch_path(ball, path)
        points = np.append(detunings, truth)
        p, information = model.probability(points), model.cfi(points)
        for ax, values in (line, p), (worth, information):
            ax.plot(detunings, values[:-1])
            dot(ax, truth, values[-1])
        worth.set_ylim(0, plot.ceiling(information.max(initial=0.5)))
        return {"p": p[-1], "F": information[-1], "length of r": np.linalg.norm(path[-1])}

    detuning = "detuning x / Γ", (-6, 6)
    return view(
        draw,
        plot.bloch_sphere,
        panel(detuning, CLICK_PROBABILITY),
        panel(detuning, ("Fisher information F Γ²",)),
        alt="Left: the Bloch vector leaves the south pole and spirals into the sphere. Middle: a "
        "broad line with ripples. Right: its Fisher information, with a peak at each steep place.",
        gap=0.45,
    )
