"""An explorer of phase estimation with doubling times."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from ..inference.frequentist import log_likelihood
from ..models.builtin import Ramsey
from ..plot import GUIDE
from .controls import button, integer, slider
from .explorer import Explorer, Readout
from .problems import clicks
from .view import SCALED_POSTERIOR, panel, view

TURN = 2 * np.pi
# Evenly spaced nodes integrate a periodic function exactly if they outnumber its harmonics. The
# longest run has about 2,500, and those beyond 1,024 are too weak to show.
PHASES = np.linspace(0, TURN, 1024, endpoint=False)
FAINTEST = 1e-12  # the bottom of the logarithmic axis


def phase_estimation() -> Explorer:
    """The posterior of a phase, stage by stage, in a simulated run with doubling times.

    Returns
    -------
    Explorer
        The posterior over the whole turn, on a scale that shows its rival fringes too.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> explorer = tm.explore.phase_estimation()
    """

    def draw(
        left: Axes,
        right: Axes,
        stages: int = integer("stages", 2, 1, 6),
        last: int = integer("last stage’s shots", 3, 1, 15),
        extra: int = integer("extra per stage", 0, 0, 6),
        truth: float = slider("true phase (rad)", 2.1, 0, 6.28, 0.02),
        run: int = button("New experiment"),
    ) -> Readout:
        stage = np.arange(stages)[:, None]
        times, shots = 2**stage, last + extra * stage[::-1]
        model = Ramsey(t=times, phase=[0, TURN / 4])
        logs = log_likelihood(model, PHASES, clicks(model.probability(truth), shots, run), shots)
        density = np.exp(logs - np.max(logs))
        for ax in left, right:
            ax.plot(PHASES, density.clip(FAINTEST / 10))
            ax.axvline(truth, label="truth", **GUIDE)
        arrow = np.average(np.exp(1j * PHASES), weights=density)
        spread = np.sqrt(max(abs(arrow), FAINTEST) ** -2 - 1)
        total = 2 * np.sum(shots * times)
        return {
            "total time": total,
            "circular mean": np.angle(arrow) % TURN,
            "Holevo spread": spread,
            "spread × time": spread * total,
        }

    phase = "phase x (rad)", (0, TURN)
    return view(
        draw,
        panel(phase, SCALED_POSTERIOR),
        panel(phase, ("the same, logarithmic", (FAINTEST, 2), "log")),
        alt="The posterior of a phase over one turn, on a linear and on a logarithmic scale. After "
        "two stages it has one tall peak near the true phase, among fainter rivals.",
    )
