"""An explorer of what a sequence of π pulses hears, and what it shuts out."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from .._checks import Array
from ..plot import GUIDE
from .controls import integer, log_slider, slider
from .explorer import Explorer, Readout
from .view import curves, panel, view

SIGNAL = 10  # its angular frequency
HUM_WIDTH = 0.1  # the half width of the hum's line
FREQUENCIES = np.linspace(0.01, 35, 600)  # up to past the filter's third harmonic


def switches(pulses: int, t: float) -> tuple[Array, Array]:
    """The times at which the sign y of a CPMG sequence jumps, and by how much. Outside, y is 0."""
    times = np.r_[0, t * np.arange(0.5, pulses) / pulses, t]
    return times, np.diff((-1) ** np.arange(pulses + 1), prepend=0, append=0)


def response(times: Array, jumps: Array, omega: Array | float) -> NDArray[np.complex128]:
    """The Fourier transform of y. Its squared modulus is the filter function."""
    return 1j * np.exp(1j * np.multiply.outer(omega, times)) @ jumps / omega


def contrast(times: Array, jumps: Array, rates: NDArray[np.complex128]) -> float:
    """The contrast under Gaussian noise whose correlation is the sum of Re exp(-rate |lag|).

    Two integrations by parts turn the variance of the phase into a sum over pairs of switches.
    """
    decay = abs(times[:, None] - times)[..., None] * rates
    twice_integrated = ((np.expm1(-decay) + decay) / rates**2).real.sum(axis=-1)
    return np.exp(jumps @ twice_integrated @ jumps / 2)


def pulse_sequence() -> Explorer:
    """A sequence of π pulses, its filter function, and the spectrum of the noise.

    Returns
    -------
    Explorer
        The noise is a slow drift and a hum, each of variance 1. The readout gives the
        information about the amplitude of a signal of known frequency and phase.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> explorer = tm.explore.pulse_sequence()
    """
    share = np.linspace(0, 1, 300)

    def draw(
        left: Axes,
        right: Axes,
        pulses: int = integer("pulses n", 1, 0, 24),
        t: float = slider("duration t", 2, 0.1, 8),
        memory: float = log_slider("drift memory τ", 1, 0.01, 100),
        hum: float = slider("hum frequency", 20, 1, 35, 0.5),
    ) -> Readout:
        times, jumps = switches(pulses, t)
        heard = response(times, jumps, SIGNAL)
        left.step(times / t, jumps.cumsum(), where="post", label="sign y")
        left.plot(share, np.cos(SIGNAL * t * share - np.angle(heard)), label="signal")
        rates = np.array([1 / memory, HUM_WIDTH + 1j * hum])
        spectrum = sum(2 * rate / (rate**2 + FREQUENCIES**2) for rate in rates).real
        window = abs(response(times, jumps, FREQUENCIES)) ** 2 / t
        right.axvline(SIGNAL, **GUIDE)
        curves(right, FREQUENCIES, {"filter": window, "noise": spectrum})
        c, w = contrast(times, jumps, rates), abs(heard) ** 2
        return {"contrast": c, "filter at the signal": w, "F/t": c**2 * w / t}

    return view(
        draw,
        panel(("clock s / t", (0, 1)), ("sign, and signal", (-1.2, 1.2))),
        panel(
            ("frequency ω (rad per unit time)", (0, 35)),
            ("spectrum S, and filter W/t", (1e-3, 30), "log"),
        ),
        alt="Left: the sign of an echo turns over once, while the signal swings several times. "
        "Right: its filter peaks at a low frequency, where the noise is strong.",
    )
