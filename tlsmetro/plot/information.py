"""What one shot is worth."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._checks import Array, real
from ..models.model import Model
from .style import STYLES

__all__ = ["information"]


def information(ax: Axes, model: Model, x: ArrayLike, *, quantum: bool = False) -> Array:
    """The Fisher information per shot at the points `x`, and with `quantum` its upper limit too.

    Returns the highest curve drawn.

    >>> import tlsmetro as tm
    >>> figure, ax = tm.plot.subplots()
    >>> tm.plot.information(ax, tm.Ramsey(t=3), [1, 2]).round(6)
    array([9., 9.])
    """
    x = real("x", x)
    ax.plot(x, curve := model.cfi(x), label="F, counting clicks", **STYLES[0])
    if quantum:
        ax.plot(x, curve := model.qfi(x), label="quantum limit", **STYLES[1])
    ax.set(xlabel=model.label, ylabel="Fisher information per shot")
    return np.asarray(curve)
