"""Explorers of the driven two-level system itself."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .. import _checks, plot
from ..models.builtin import Rabi
from ..plot import GUIDE, STYLES
from .controls import button, choice, log_integer, slider, tilt, toggle
from .explorer import Explorer, Readout
from .view import CLICK_PROBABILITY, colour_bar, dot, panel, view

FREQUENCY = "drive frequency ω (rad per unit time)"


def hunt(seed: int = 0) -> Explorer:
    """A game: find a hidden frequency between 5 and 25 with 200 simulated shots.

    Bursts at one drive frequency pool into one point.

    Parameters
    ----------
    seed : int
        Each hides different frequencies.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.hunt().readout["shots left"]
    '200'
    """
    seed = _checks.count("seed", seed)
    line = np.linspace(0, 30, 401)
    expected = Rabi(line).probability
    bursts: list[tuple[Any, ...]] = []  # drive frequency, clicks, shots

    def hidden() -> float:
        return np.random.default_rng(seed + new.value).uniform(5, 25)

    def unspent() -> int:
        return 200 - sum(shots for *_, shots in bursts)

    def fire() -> None:
        if n := min(shots.value, unspent()):
            rng = np.random.default_rng([seed, new.value, unspent()])
            bursts.append((omega.value, int(Rabi(omega.value).sample(hidden(), n, rng)), n))

    def hide() -> None:
        bursts.clear()
        reveal.value = False

    omega = slider("drive frequency ω", 10, 0, 30, 0.1)
    shots = log_integer("shots in a burst", 10, 1, 50)
    reveal = toggle("reveal the answer")
    new = button("Hide a new frequency", hide)

    def draw(
        ax: Axes,
        omega: float = omega,
        shots: int = shots,
        guess: float = slider("your guess for ω₀", 15, 5, 25),
        reveal: bool = reveal,
        fire: int = button("Fire a burst", fire),
        new: int = new,
    ) -> Readout:
        truth, spare = hidden(), unspent()
        ax.plot(line, expected(guess), label="if your guess is right", **STYLES[1])
        ax.axvline(omega, label="next burst", **GUIDE)
        fired, *tallies = np.reshape(bursts, (-1, 3)).T
        places, place = np.unique(fired, return_inverse=True)
        plot.click_fractions(ax, places, *(np.bincount(place, tally) for tally in tallies))
        if reveal:
            ax.plot(line, expected(truth), label="the truth", **STYLES[0])
        return {
            "shots left": spare,
            "next burst": f"{min(shots, spare)} at ω = {omega:g}" if spare else "none left",
            "last burst": "{1} of {2} clicked".format(*bursts[-1]) if bursts else "none yet",
            "hidden ω₀": f"{truth:.2f}" if reveal else "?",
            "you are off by": f"{abs(guess - truth):.2f}" if reveal else "?",
        }

    return view(
        draw,
        panel((FREQUENCY, (0, 30)), ("fraction that click", (-0.04, 1.04))),
        alt="The fraction of shots that click against drive frequency, before any are fired. "
        "A dashed curve, peaked at the guess of 15, shows what that guess predicts.",
        reset=bursts.clear,
        legend={"ncols": 4},
    )


def bloch() -> Explorer:
    """The state's path on the Bloch sphere and its two populations, for ω₀ = 10.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.bloch().readout["largest p at any time"]
    '0.800'
    """
    omega0, times = 10, np.linspace(0, 5, 301)

    def draw(
        ball: Axes,
        ax: Axes,
        t: float = slider("time t", 1.5, 0, 5, 0.02),
        omega: float = slider("drive frequency ω", 11, 4, 16),
        b0: float = slider("drive strength b₀", 1, 0.1, 3, 0.05),
        theta: float = tilt(),
        rotating: bool = choice("seen from", {"the rotating frame": True, "the laboratory": False}),
    ) -> Readout:
        flip, detuning = 2 * b0 * np.sin(theta), omega - omega0 - 2 * b0 * np.cos(theta)
        so_far = np.linspace(0, t, 400)
        x, y, z = Rabi(omega, b0, theta, so_far).bloch(omega0).T
        across = (x + 1j * y) * np.exp(-1j * omega * so_far if rotating else 0)
        axis = (flip, 0, -detuning) if rotating else None
        plot.bloch_path(ball, np.c_[across.real, across.imag, z], axis=axis)
        p, now = Rabi(omega, b0, theta, times).probability(omega0), (1 - z[-1]) / 2
        ax.plot(times, p, label="ground: a click")
        ax.plot(times, 1 - p, label="excited", **STYLES[2])
        dot(ax, [t, t], [now, 1 - now])
        q = np.hypot(detuning, flip)
        return {
            "detuning D": f"{detuning:z.2f}",
            "Rabi frequency q": q,
            "click probability p": f"{now:z.3f}",
            "largest p at any time": f"{(flip / q) ** 2:.3f}",
        }

    return view(
        draw,
        plot.bloch_sphere,
        panel(("time t (units of time)", (0, 5)), ("population", (-0.02, 1.02))),
        alt="Left: a Bloch sphere on which the state swings from the top round a tilted axis, "
        "missing the bottom. Right: the ground population oscillates between 0 and 0.8.",
        widths=(2, 3),
    )


def chevron() -> Explorer:
    """The click probability over drive frequency and pulse length, with a cut at one length.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.chevron().readout["resonance at ω"]
    '10'
    """
    omega, times = np.linspace(0, 20, 271), np.linspace(0, 5, 121)

    def draw(
        left: Axes,
        right: Axes,
        omega0: float = slider("frequency ω₀", 10, 6, 14, 0.1),
        b0: float = slider("drive strength b₀", 1, 0.1, 3, 0.05),
        theta: float = tilt(),
        t: float = slider("pulse length t", 1.5, 0, 5),
    ) -> Readout:
        def p(omega: ArrayLike, t: ArrayLike) -> ArrayLike:
            return Rabi(omega, b0, theta, t).probability(omega0)

        plot.heatmap(left, omega, times, p(omega, times[:, None]), vmin=0, vmax=1)
        left.plot([0, 20], [t, t], color="white", linestyle="--")
        right.plot(omega, p(omega, t), label="p along the dashed cut")
        right.plot([omega0, omega0], [0, 2], label="ω₀", **GUIDE)
        resonance = omega0 + 2 * b0 * np.cos(theta)
        return {
            "resonance at ω": resonance,
            "p at resonance": f"{p(resonance, t):.3f}",
            "first full flip at t": np.pi / (2 * b0 * np.sin(theta)),
        }

    return view(
        draw,
        panel(
            (FREQUENCY,),
            ("pulse length t (units of time)",),
            colour_bar(),
            title="click probability p",
        ),
        panel((FREQUENCY, (0, 20)), CLICK_PROBABILITY),
        alt="Left: click probability over drive frequency and pulse length, a stack of chevrons "
        "centred on resonance. Right: a cut at one length, a tall peak with small side lobes.",
        widths=(6, 5),
    )
