"""What the drive does to the two-level system."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._checks import Array, real, require, whole
from .style import COLOURS, GUIDE, STYLES

# The sphere is seen from 60 degrees clockwise of x, and 15 degrees above the equator. These are
# the directions of the page's right, of its top, and of the reader.
_RIGHT, _UP, _FRONT = (0.866, 0.5, 0), (-0.129, 0.224, 0.966), (0.483, -0.837, 0.259)


def _project(points: ArrayLike) -> Array:
    return np.inner([_RIGHT, _UP], points)


def experiment(ax: Axes) -> None:
    """A sketch of the experiment: drive, two-level system, detector, data, and back.

    Parameters
    ----------
    ax : Axes
        Where to draw.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> figure, ax = tm.plot.subplots()
    >>> tm.plot.experiment(ax)
    """
    blue, red, green = COLOURS[:3]
    ax.set(xlim=(0, 16), ylim=(0, 6.4), aspect="equal")
    ax.set_axis_off()

    def arrow(start: Any, end: Any, colour: str = "0.3") -> None:
        ax.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": colour, "lw": 1.6})

    turn = np.linspace(0, 2 * np.pi, 120)
    ax.plot([2, 2], [2.3, 5.4], **GUIDE)
    ax.plot(2 + 1.3 * np.cos(turn), 4.6 + 0.35 * np.sin(turn), "--", color=blue, linewidth=1.2)
    ax.plot(2 + np.sin(turn / 12), 2.3 + np.cos(turn / 12), "k-", linewidth=0.8)
    arrow((2, 2.3), (3.33, 4.65), blue)
    arrow((1.3, 4.27), (1.9, 4.24), blue)
    ax.hlines([2.7, 4.7], 5.3, 7.5, "black", linewidth=2.5)
    arrow((6.1, 4.7), (6.1, 2.7), red)
    ax.plot(7.4 + turn / np.pi, 3.7 + 0.18 * np.sin(4 * turn), "-", color=red)
    arrow((9.3, 3.7), (9.9, 3.7), red)
    ax.fill(10 + 1.2 * np.sin(turn / 2), 3.7 + 0.9 * np.cos(turn / 2), color=green, alpha=0.5)
    arrow((3.7, 3.7), (5, 3.7))
    arrow((11.4, 3.7), (12.5, 3.7))
    ax.plot([14.2, 14.2, 2, 2], [1.1, 0.4, 0.4, 0.7], "-", color="0.3", linewidth=1.6)
    arrow((2, 0.5), (2, 1.2))
    for x, y, words in (
        (2, 5.9, "1. Drive"),
        (6.4, 5.9, "2. Two-level system"),
        (10.5, 5.9, "3. Detector"),
        (14.2, 5.9, "4. Data"),
        (2.35, 3.65, "θ"),
        (3.2, 3.2, "b₀"),
        (0.8, 4, "ω"),
        (6.4, 5, "excited"),
        (6.4, 2.35, "ground"),
        (6.8, 3.7, "ω₀ ?"),
        (8.5, 4.3, "photon"),
        (14.2, 3.7, "0 1 1 0 1 0 0 1"),
        (2, 1.6, "a field that circles"),
        (6.4, 1.6, "driven for a time t"),
        (10.5, 1.6, "a click, or none"),
        (14.2, 1.6, "k clicks in N shots"),
        (8.1, 0.7, "estimate ω₀, then choose a better drive"),
    ):
        ax.text(x, y, words, ha="center", va="center", weight="bold" if y > 5.5 else "normal")


def bloch_sphere(ax: Axes) -> None:
    """An empty Bloch sphere, with the excited state at the top.

    Parameters
    ----------
    ax : Axes
        Where to draw.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> figure, ax = tm.plot.subplots()
    >>> tm.plot.bloch_sphere(ax)
    """
    angle = np.linspace(0, 2 * np.pi, 121)
    cos, sin = np.cos(angle), np.sin(angle)
    ax.fill(cos, sin, facecolor="#F3F7FA", edgecolor="0.6", linewidth=1)
    thin: dict[str, Any] = {"color": "0.7", "linestyle": "-", "linewidth": 0.8}
    ax.plot(*_project(np.c_[cos, sin, 0 * angle]), **thin)
    for end in np.eye(3):
        ax.plot(*_project([-end, end]), **thin)
    names = {"x": (1.3, 0, 0), "y": (0, 1.3, 0), "excited": (0, 0, 1.15), "ground": (0, 0, -1.17)}
    for name, place in names.items():
        across, up = _project(place)
        ax.text(across, up, name, ha="center", va="center")
    ax.set(xlim=(-1.25, 1.25), ylim=(-1.25, 1.25), aspect="equal")
    ax.set_axis_off()


def bloch_path(ax: Axes, vectors: ArrayLike, *, axis: ArrayLike | None = None) -> None:
    """A path of Bloch vectors, fainter behind the centre, with a pointer to the last.

    Parameters
    ----------
    ax : Axes
        Holds a `bloch_sphere`.
    vectors : array_like
        Of shape (n, 3).
    axis : array_like, optional
        A direction to mark with dashes.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> figure, ax = tm.plot.subplots()
    >>> tm.plot.bloch_sphere(ax)
    >>> tm.plot.bloch_path(ax, tm.Rabi(t=[0, 0.2, 0.4]).bloch(1.0), axis=(1, 0, 0))
    """
    points = real("vectors", vectors)
    if points.shape[1:] != (3,) or not points.size:
        raise ValueError(f"vectors must have shape (n, 3), got {points.shape}")
    across, up = _project(points)
    ax.plot(across, up, alpha=0.35, **STYLES[0])
    ax.plot(across, np.where(points @ _FRONT >= 0, up, np.nan), **STYLES[0])
    if axis is not None and (length := np.linalg.norm(real("axis", axis))):
        # It ends at the sphere, or it would cross a label.
        ends = np.outer([-1, 1], real("axis", axis)) / length
        ax.plot(*_project(ends), color=COLOURS[1], linestyle="--", linewidth=1.4)
    ax.plot([0, across[-1]], [0, up[-1]], "k-o", markevery=[1], linewidth=2)


def click_fractions(
    ax: Axes, setting: ArrayLike, counts: ArrayLike, shots: ArrayLike, **style: Any
) -> float:
    """The fraction of shots that clicked at each setting, with bars of one standard error.

    The bars are Wilson's score intervals, which keep a length when no shot or every shot clicks.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    setting, counts, shots : array_like
        The place of each point along the axis, its clicks and its shots.
    **style
        Go to ``Axes.plot`` for the dots.

    Returns
    -------
    float
        The height of the highest bar.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> figure, ax = tm.plot.subplots()
    >>> tm.plot.click_fractions(ax, [1, 2], counts=[0, 9], shots=9)
    1.0
    """
    x, k, n = np.broadcast_arrays(
        real("setting", setting), whole("counts", counts), whole("shots", shots)
    )
    require("shots", n, (n > 0) & (n >= k), "positive and no fewer than the counts")
    centre, half = (k + 0.5) / (n + 1), np.sqrt(k * (n - k) / n + 0.25) / (n + 1)
    bars = np.stack([centre - half, centre + half, np.nan * n], axis=-1)  # one line, with gaps
    dots: dict[str, Any] = {"color": "black", "markersize": 4, "label": "clicks per shot", **style}
    ax.plot(np.repeat(x, 3), bars.ravel(), "-", color=dots["color"], linewidth=1)
    ax.plot(x.ravel(), np.ravel(k / n), "o", **dots)
    return float(np.max(centre + half, initial=0))
