"""What the drive does to the two-level system."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from .._checks import Array, real, require, whole
from .style import COLOURS, heatmap

__all__ = ["bloch_path", "bloch_sphere", "chevron", "click_fractions"]

# The page's right and up, seen from 60 degrees clockwise of x and 15 degrees above the equator.
_AROUND, _ABOVE = np.radians([-60, 15])
_RIGHT = np.array([-np.sin(_AROUND), np.cos(_AROUND), 0])
_UP = np.array([*(-np.sin(_ABOVE) * np.array([np.cos(_AROUND), np.sin(_AROUND)])), np.cos(_ABOVE)])
_FRONT = np.cross(_RIGHT, _UP)


def _project(points: ArrayLike) -> tuple[Array, Array]:
    return np.dot(points, _RIGHT), np.dot(points, _UP)


def bloch_sphere(ax: Axes) -> None:
    """An empty Bloch sphere, with the excited state at the top."""
    angle = np.linspace(0, 2 * np.pi, 121)
    cos, sin = np.cos(angle), np.sin(angle)
    ax.fill(cos, sin, facecolor="#F3F7FA", edgecolor="0.6", linewidth=1)
    thin: dict[str, Any] = {"color": "0.7", "linestyle": "-", "linewidth": 0.8}
    ax.plot(*_project(np.stack([cos, sin, 0 * angle], axis=-1)), **thin)
    for end in np.eye(3):
        ax.plot(*_project([-end, end]), **thin)
    names = {"x": (1.15, 0, 0), "y": (0, 1.25, 0), "excited": (0, 0, 1.15), "ground": (0, 0, -1.17)}
    for name, place in names.items():
        across, up = _project(place)
        ax.text(float(across), float(up), name, ha="center", va="center")
    ax.set(xlim=(-1.25, 1.25), ylim=(-1.25, 1.25), aspect="equal")
    ax.set_axis_off()


def bloch_path(ax: Axes, vectors: ArrayLike, *, axis: ArrayLike | None = None) -> None:
    """A path of Bloch vectors, shape (n, 3), on a `bloch_sphere`, with a pointer to the last.

    The path is fainter behind the sphere's centre. `axis` is a direction to mark with dashes.
    """
    points = real("vectors", vectors)
    if points.ndim != 2 or points.shape[1] != 3:
        raise ValueError(f"vectors must have shape (n, 3), got {points.shape}")
    across, up = _project(points)
    solid: dict[str, Any] = {"color": COLOURS[0], "linestyle": "-"}
    ax.plot(across, up, alpha=0.35, **solid)
    ax.plot(across, np.where(points @ _FRONT >= 0, up, np.nan), **solid)
    if axis is not None and (length := np.linalg.norm(real("axis", axis))):
        ends = np.outer([-1.1, 1.1], np.divide(axis, length))
        ax.plot(*_project(ends), color=COLOURS[1], linestyle="--", linewidth=1.4)
    ax.plot([0, across[-1]], [0, up[-1]], "k-o", markevery=[1], linewidth=2)


def click_fractions(ax: Axes, setting: ArrayLike, counts: ArrayLike, shots: ArrayLike) -> None:
    """The fraction of `shots` that clicked at each `setting`, with bars of one standard error.

    The bars are Wilson's score intervals, which keep a length when no shot or every shot clicks.
    """
    x, k, n = np.broadcast_arrays(
        real("setting", setting), whole("counts", counts), whole("shots", shots)
    )
    require("shots", n, (n > 0) & (n >= k), "positive and no fewer than the counts")
    centre, half = (k + 0.5) / (n + 1), np.sqrt(k * (n - k) / n + 0.25) / (n + 1)
    bars = np.stack([centre - half, centre + half, np.nan * n], axis=-1)
    ax.plot(np.repeat(x, 3), bars.ravel(), "k-", linewidth=1)
    ax.plot(x.ravel(), np.ravel(k / n), "ko", markersize=4, label="clicks per shot")


def chevron(ax: Axes, model: Any, omega0: float, omega: ArrayLike, t: ArrayLike) -> AxesImage:
    """The click probability of a Rabi `model` over drive frequencies `omega` and times `t`.

    >>> import numpy as np, tlsmetro as tm
    >>> figure, ax = tm.plot.subplots()
    >>> image = tm.plot.chevron(ax, tm.Rabi(), 1, [0, 1, 2], [0, np.pi / 2])
    >>> print(image.get_array()[1, 1].round(6))
    1.0
    """
    p = model.replace(omega=omega, t=np.reshape(t, (-1, 1))).probability(omega0)
    ax.set_xlabel("drive frequency ω (rad per unit time)")
    ax.set_ylabel("pulse length t (units of time)")
    return heatmap(ax, omega, t, p, vmin=0, vmax=1)
