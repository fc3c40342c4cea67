"""How the course's own explorers are written: a draw function, and a panel for each picture.

The draw function takes the panels' Axes, and then the value of each control. The controls
themselves are its defaults, so each is declared once, where it is used::

    def draw(ax, slope=slider("slope", 1, 0, 2)):
        ax.plot([0, 1], [0, slope])
        return {"height": slope}

    view(draw, panel(("time", (0, 1)), ("height", (0, 2))), alt="A rising line.")
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ipywidgets import Widget
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable

from ..plot import bloch_sphere, subplots
from .explorer import Explorer, Readout

#: An axis is its label, then its limits, and then its scale. What is left out, `draw` sets.
Axis = tuple[Any, ...]
SetUp = Callable[[Axes], object]

CLICK_PROBABILITY = "click probability p", (0, 1.02)
SCALED_POSTERIOR = "posterior / its peak", (0, 1.05)

SIZE = 8, 3.4  # inches
# As shares of the figure, with room for the longest tick labels that a slider may bring. Fixed
# margins also save the time of laying a figure out, which is a quarter of building it.
MARGINS = {"right": 0.97, "bottom": 0.19, "top": 0.915}
LEFT_MARGIN = 0.1  # which a Bloch sphere, with no axis, does not need


def panel(x: Axis = (), y: Axis = (), *scenery: SetUp, **settings: Any) -> SetUp:
    """A function that gives an Axes its two axes and other `settings`, and draws what stays."""

    def set_up(ax: Axes) -> None:
        ax.update(dict(zip(("xlabel", "xlim", "xscale"), x, strict=False)))
        ax.update(dict(zip(("ylabel", "ylim", "yscale"), y, strict=False)))
        ax.update(settings)
        ax.minorticks_off()
        for draw in scenery:
            draw(ax)

    return set_up


def colour_bar(label: str = "") -> SetUp:
    """The scenery of a colour map from 0 to 1."""
    return lambda ax: ax.figure.colorbar(ScalarMappable(), ax=ax, label=label)


def view(
    draw: Callable[..., Readout],
    *panels: SetUp,
    alt: str,
    widths: tuple[float, ...] | None = None,
    gap: float = 0.3,
    **options: Any,
) -> Explorer:
    """An explorer with `panels` side by side, each `gap` of their mean width from the next."""
    grid = dict(MARGINS, wspace=gap, left=0.01 if panels[0] is bloch_sphere else LEFT_MARGIN)
    figure, _ = subplots(1, len(panels), size=SIZE, width_ratios=widths, gridspec_kw=grid)
    figure.set_layout_engine("none")
    axes = figure.axes
    for set_up, ax in zip(panels, axes, strict=True):
        set_up(ax)
    arguments = inspect.signature(draw).parameters.values()
    controls = {each.name: each.default for each in arguments if isinstance(each.default, Widget)}
    return Explorer(figure, partial(draw, *axes), controls, alt, **options)


def curves(ax: Axes, x: Any, heights: Mapping[str, Any], **style: Any) -> None:
    """A labelled curve for each of `heights`."""
    for label, y in heights.items():
        ax.plot(x, y, label=label, **style)


def dot(ax: Axes, x: Any, y: Any, color: str = "black", **style: Any) -> None:
    """Mark the present position on a curve."""
    ax.plot(x, y, "o", color=color, clip_on=False, **style)
