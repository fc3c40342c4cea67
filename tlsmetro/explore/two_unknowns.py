"""Explorers of two unknowns: their joint posterior, and the trade-off in measuring both."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._checks import Array
from ..inference.likelihood import Binomial
from ..models.builtin import Ramsey
from ..plot import COLOURS, GUIDE, heatmap
from .controls import button, integer, log_integer, slider
from .explorer import Explorer, Readout
from .problems import MOST_SETTINGS, clicks
from .view import SCALED_POSTERIOR, curves, dot, panel, view

TRUE_X, TRUE_T2 = 1.3, 5
# Midpoints of a grid that resolves the narrowest posterior which the sliders can make.
XS, T2S = np.arange(0.0075, 3, 0.015), np.arange(1.125, 15, 0.25)


def joint() -> Explorer:
    """The joint posterior of a frequency and a dephasing time, as simulated shots arrive.

    Returns
    -------
    Explorer
        The joint density of a Ramsey scan, and the frequency's posterior with and without a
        known dephasing time.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> explorer = tm.explore.joint()
    """

    def draw(
        left: Axes,
        right: Axes,
        shots: int = log_integer("shots at each wait", 12, 1, 200),
        waits: int = integer("different waits", 12, 1, MOST_SETTINGS),
        longest: float = slider("longest wait", 9, 1, 12, 0.25),
        run: int = button("New experiment"),
    ) -> Readout:
        scan = Ramsey(t=np.linspace(longest / waits, longest, waits), t2=TRUE_T2)
        record = Binomial(clicks(scan.probability(TRUE_X), shots, run), np.full(waits, shots))

        def posterior(t2: ArrayLike) -> Array:
            logs = record.log_likelihood(scan.replace(t2=t2).probability(XS[:, None]))
            return np.exp(logs - logs.max())

        density, known = posterior(T2S[:, None, None]), posterior(TRUE_T2)
        heatmap(left, XS, T2S, density, cmap="Blues")
        left.plot(TRUE_X, TRUE_T2, "x", color=COLOURS[1], label="truth")
        marginal = density.sum(axis=0)
        curves(right, XS, {"T₂ unknown": marginal / marginal.max(), "T₂ known": known})
        beliefs = {
            "error of x": (XS, marginal),
            "if T₂ were known": (XS, known),
            "error of T₂": (T2S, density.sum(axis=1)),
        }
        return {name: np.cov(x, aweights=w, ddof=0) ** 0.5 for name, (x, w) in beliefs.items()}

    frequency = "frequency x", (0, 3)
    return view(
        draw,
        panel(frequency, ("dephasing time T₂",)),
        panel(frequency, SCALED_POSTERIOR),
        alt="Left: the joint posterior is a tall band, narrow in the frequency and broad in the "
        "dephasing time. Right: the frequency's posterior, with and without a known dephasing "
        "time.",
    )


def incompatible() -> Explorer:
    """The trade-off in measuring both angles of a qubit's state.

    Returns
    -------
    Explorer
        The shots are split between two axes at right angles to the state, the first along
        the meridian. The pictures are the shares of each angle's QFI, and the error ellipse.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> explorer = tm.explore.incompatible()
    """
    turn = np.radians(range(361))
    circle = np.array([np.cos(turn), np.sin(turn)])

    def draw(
        left: Axes,
        right: Axes,
        first: float = slider("shots on axis 1", 0.8, 0.05, 0.95, 0.01),
        angle: float = slider("angle between (°)", 50, 10, 170),
        contrast: float = slider("detector's contrast", 1, 0.5, 1, 0.01),
    ) -> Readout:
        second = np.cos(np.radians([angle, 90 - angle]))
        shares = contrast**2 * (np.diag([first, 0]) + (1 - first) * np.outer(second, second))
        covariance = np.linalg.inv(shares)
        left.fill([0, 1, 0], [0, 0, 1], color="0.9", label="possible")
        left.plot(1, 1, "k*", markersize=10, label="both QFIs")
        dot(left, shares[0, 0], shares[1, 1], COLOURS[0], label="yours")
        right.plot(*circle, **GUIDE)
        right.plot(*np.linalg.cholesky(covariance) @ circle)
        u, v = covariance.diagonal()
        return {
            "sum of shares": shares.trace(),
            "variance of u": u,
            "variance of v": v,
            "their sum": u + v,
        }

    return view(
        draw,
        panel(("share for u", (0, 1.05)), ("share for v", (0, 1.05))),
        panel(
            ("error in u / its quantum limit", (-4, 4)), ("the same for v", (-4, 4)), aspect="equal"
        ),
        alt="Left: the shares of the two quantum Fisher informations lie in a triangle, far from "
        "the corner where both are 1. Right: a slanted error ellipse, around the limit's circle.",
    )
