"""Rendering one figure again and again, quickly.

What is slow to render is kept as pixels, so that a frame costs little more than its curves. The
background holds all but those curves. Each axis and each legend is also kept apart, as a stamp, so
that when one of them changes, a new background need not render the others.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator
from PIL import Image

from .._picture import put_on_white
from ..plot import style

MOST_BACKGROUNDS = 4  # of 1 MB each, or 4 MB if dense
MOST_STAMPS = 40  # of about 100 kB each
MARGIN = 0.12  # inches, which leave room for longer tick labels later
BEHIND = 100  # taken from the z-order of scenery, so that a saved figure stacks as a frame does
LOOKS = "label color facecolor edgecolor alpha hatch linestyle linewidth marker markersize"


def _contents(ax: Any) -> list[Any]:
    """What has been drawn on `ax`, from the back to the front, without its axes and legend."""
    drawn = [*ax.images, *ax.collections, *ax.patches, *ax.artists, *ax.lines, *ax.texts]
    return sorted(drawn, key=lambda artist: artist.zorder)


def _axis_state(axis: Any) -> tuple[Any, ...]:
    """What decides the look of an x or y axis."""
    state = [axis.get_scale(), axis.get_label_text(), *axis.get_view_interval()]
    for ticker in (axis.major, axis.minor):
        state += [type(ticker.locator), type(ticker.formatter)]
        if isinstance(ticker.locator, FixedLocator):
            state += [*(ticks := ticker.locator()), *ticker.formatter.format_ticks(ticks)]
    return tuple(state)


def _legend_state(ax: Any) -> str:
    """What decides the look of the legend of `ax`."""
    handles, _ = ax.get_legend_handles_labels()
    return repr([getattr(h, f"get_{name}", tuple)() for h in handles for name in LOOKS.split()])


class Canvas:
    """Renders a figure again and again. What is on it at the start is scenery, and stays.

    A panel with labelled artists gets a legend, to which `legend` gives options.
    """

    def __init__(self, figure: Figure, legend: Mapping[str, Any]) -> None:
        put_on_white(figure)
        self.figure: Any = figure
        self.panels: list[Any] = [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]
        self._scenery = {artist for ax in self.panels for artist in _contents(ax)}
        self._scenery_limits = {ax: ax.dataLim.frozen() for ax in self.panels}
        for ax in self.panels:
            for artist in ax.get_children():
                artist.zorder -= BEHIND
        # These are slow to make, and depend on nothing but the state that they are given.
        self._background = lru_cache(MOST_BACKGROUNDS)(self._new_background)
        self._stamp = lru_cache(MOST_STAMPS)(self._new_stamp)
        self._legend = lru_cache(MOST_STAMPS)(lambda ax, state: style.legend(ax, **legend))

    def _moving(self) -> list[Any]:
        """What a frame has added."""
        return [each for ax in self.panels for each in _contents(ax) if each not in self._scenery]

    def clear(self) -> None:
        """Take away all but the scenery."""
        for artist in self._moving():
            artist.remove()
        for ax, limits in self._scenery_limits.items():
            ax.containers.clear()
            ax.dataLim = limits.frozen()
            ax.set_prop_cycle(style.CYCLE)

    def render(self, density: int = 1) -> Image.Image:
        """The figure's pixels at `density` times its resolution, valid until the next call."""
        figure = self.figure
        state = [text.get_text() for text in figure.texts]
        stamped = []
        for ax in self.panels:
            ax.legend_ = self._legend(ax, _legend_state(ax))
        for ax in figure.axes:
            if ax.get_visible():
                titles = map(ax.get_title, ("left", "center", "right"))
                state += [ax, ax.get_aspect(), *ax.viewLim.extents, *titles]
                stamped += [(axis, _axis_state(axis)) for axis in (ax.xaxis, ax.yaxis) if ax.axison]
                stamped += [(ax.legend_, ())] if ax.legend_ else []
        if figure.get_constrained_layout():  # lay out once, so that nothing jumps later
            figure.get_layout_engine().set(w_pad=MARGIN)
            figure.get_layout_engine().execute(figure)
            figure.set_layout_engine("none")
        if any(artist.stale for artist in self._scenery):
            self._background.cache_clear()

        figure.dpi *= density
        try:
            canvas, size = figure.canvas, figure.canvas.get_width_height()
            canvas.restore_region(self._background(tuple(stamped), size, *state))
            renderer = canvas.get_renderer()
            for artist in self._moving():
                if artist.axes.get_visible():
                    artist.draw(renderer)
            return Image.frombuffer("RGBX", size, renderer.buffer_rgba(), "raw", "RGBX", 0, 1)
        finally:
            figure.dpi /= density

    def _new_background(self, stamped: Any, *state: Any) -> Any:
        """The pixels of all that does not move. `stamped` pairs axes and legends with states."""
        canvas, box = self.figure.canvas, self.figure.bbox
        hidden = [artist for artist in (*self._moving(), *dict(stamped)) if artist.get_visible()]
        for artist in hidden:
            artist.set_visible(False)
        canvas.draw()
        for artist in hidden:
            artist.set_visible(True)
        for artist in self._scenery:
            artist.stale = False
        bare = canvas.copy_from_bbox(box)
        renderer = canvas.get_renderer()
        stamps = [self._stamp(artist, look, *artist.axes.bbox.extents) for artist, look in stamped]
        canvas.restore_region(bare)
        for stamp in stamps:
            renderer.draw_image(renderer.new_gc(), *stamp)
        return canvas.copy_from_bbox(box)

    def _new_stamp(self, artist: Any, *state: Any) -> tuple[Any, ...]:
        """The left, the bottom and the pixels of an axis or a legend, on a clear ground."""
        renderer = self.figure.canvas.get_renderer()
        renderer.clear()
        artist.draw(renderer)
        layer = np.asarray(renderer.buffer_rgba())
        left, top, right, bottom = Image.fromarray(layer).getbbox() or (0, 0, 1, 1)
        return left, len(layer) - bottom, layer[top:bottom, left:right][::-1].copy()
