"""An explorer of what entangling many qubits buys under dephasing."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._checks import Array
from ..plot import COLOURS, GUIDE, STYLES, ceiling
from .controls import choice, log_integer, log_slider
from .explorer import Explorer, Readout
from .view import dot, panel, view

SIZES = np.geomspace(2, 1000, 25).round()
TWISTS = np.geomspace(0.003, 0.8, 40)  # these hold the best twist of every size
TIMES = np.geomspace(1e-4, 3, 200)  # in units of T2; these hold the best time of every probe


def rates(n: Any, twist: Any, t: Array, power: float) -> list[Array]:
    """F/t of a product, a GHZ and a squeezed probe of n qubits, each of contrast exp(-t**power).

    The squeezed probe is read through its mean spin, whose length and least variance after
    one-axis twisting are known in closed form. Here they are in units of n/2 and n/4.
    """
    length = np.cos(twist) ** (n - 1)
    a, b = 1 - np.cos(2 * twist) ** (n - 2), 4 * np.tan(twist) * length
    variance = 1 + (n - 1) / 4 * (a - np.hypot(a, b))
    loss = 2 * t**power
    squeezed = n * t * length**2 / (variance + np.expm1(loss))
    return [n * t * np.exp(-loss), n**2 * t * np.exp(-n * loss), squeezed]


def best_rates(n: Any, twist: Any, longest: float, power: float) -> list[Array]:
    """The greatest F/t of each probe, over the times up to `longest`."""
    return [rate.max(axis=-1) for rate in rates(n, twist, TIMES.clip(max=longest), power)]


@lru_cache(maxsize=1)
def _gains(longest: float, power: float) -> list[Array]:
    """The gain of each probe over the product state at each of SIZES, with the best twist."""
    best = best_rates(SIZES[:, None, None], TWISTS[:, None], longest, power)
    return [np.max(rate / best[0], axis=1) for rate in best]


def entanglement() -> Explorer:
    """Product, GHZ and squeezed probes, against the number of qubits and the kind of noise.

    Returns
    -------
    Explorer
        The information per unit time of each probe, and its gain over the product state.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> explorer = tm.explore.entanglement()
    """

    def draw(
        left: Axes,
        right: Axes,
        qubits: int = log_integer("qubits N", 10, 2, 1000),
        twist: float = log_slider("twist μ", 0.1, 0.003, 0.8),
        longest: float = log_slider("longest wait / T₂", 1, 0.001, 3),
        power: int = choice("noise", {"fast: exp(−t/T₂)": 1, "slow: exp(−t²/T₂²)": 2}),
    ) -> Readout:
        over_time, gains = rates(qubits, twist, TIMES, power), _gains(longest, power)
        product, ghz, squeezed = best = best_rates(qubits, twist, longest, power)
        for i, name in enumerate(["product", "GHZ", "squeezed"]):
            left.plot(TIMES, np.maximum(over_time[i] / qubits, 1e-9), label=name)
            right.plot(SIZES, gains[i], **STYLES[i])
            dot(right, qubits, best[i] / product, COLOURS[i])
        right.set_ylim(0, ceiling(np.max(gains) / 3) * 3)
        left.axvline(longest, **GUIDE)
        return {
            "product F/t": product,
            "gain of GHZ": ghz / product,
            "gain of squeezed": squeezed / product,
        }

    return view(
        draw,
        panel(
            ("waiting time t / T₂", (1e-4, 3), "log"),
            ("F/t per qubit (units of T₂)", (1e-3, 20), "log"),
        ),
        panel(("qubits N", (2, 1000), "log"), ("best gain over the product state",)),
        alt="Left: information per unit time against the waiting time. The GHZ probe peaks earlier "
        "than the product probe, and no higher. Right: only the squeezed probe gains with N.",
    )
