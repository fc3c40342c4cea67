"""Rendering one figure again and again, quickly.

What is slow to render is kept as pixels, so that a frame costs little more than its curves. The
background holds all but those curves. Each axis and each legend is also kept apart, as a stamp, so
that when one of them changes, a new background need not render the others.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator
from PIL import Image

from ..plot import style

MAX_STAMPS = 40  # of about 50 kB each
_LOOKS = "label color facecolor edgecolor alpha hatch linestyle linewidth marker markersize"


def _contents(ax: Any) -> list[Any]:
    """What has been drawn on `ax`, in order, without its axes, titles and legend."""
    drawn = {*ax.images, *ax.collections, *ax.patches, *ax.lines, *ax.texts, *ax.artists}
    return [artist for artist in ax.get_children() if artist in drawn]


def _axis_state(axis: Any) -> tuple[Any, ...]:
    """What decides the look of an x or y axis."""
    state = [axis.get_scale(), axis.get_label_text(), *axis.get_view_interval()]
    for ticker in (axis.major, axis.minor):
        state += [type(ticker.locator), type(ticker.formatter)]
        if isinstance(ticker.locator, FixedLocator):
            ticks = ticker.locator()
            state += [*ticks, *ticker.formatter.format_ticks(ticks)]
    return tuple(state)


def _legend_state(ax: Any) -> str:
    """What decides the look of the legend of `ax`."""
    handles, _ = ax.get_legend_handles_labels()
    return repr([getattr(h, f"get_{name}", tuple)() for h in handles for name in _LOOKS.split()])


def _view_state(ax: Any) -> tuple[Any, ...]:
    """What else about `ax` the background shows."""
    titles = [ax.get_title(side) for side in ("left", "center", "right")]
    return ax, ax.get_aspect(), *ax.viewLim.extents, *titles


class Canvas:
    """Renders a figure again and again. What is on it at the start is scenery, and stays.

    A panel with labelled artists gets a legend, to which `legend` gives options.
    """

    def __init__(self, figure: Figure, legend: Mapping[str, Any]) -> None:
        self.figure: Any = figure
        self.panels: list[Any] = [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]
        self._scenery = {artist for ax in self.panels for artist in _contents(ax)}
        self._scenery_limits = {ax: ax.dataLim.get_points().copy() for ax in self.panels}
        self._legend_options = legend
        self._legends: dict[Any, tuple[str, Any]] = dict.fromkeys(self.panels, ("", None))
        self._stamps: dict[tuple[Any, ...], tuple[Any, ...]] = {}
        self._background = self._background_state = None
        for ax in self.panels:  # a saved figure stacks its layers as a frame does
            for artist in (*_contents(ax), *ax.spines.values(), ax.xaxis, ax.yaxis):
                artist.set_zorder(artist.get_zorder() - 100)

    def _moving(self, ax: Any) -> list[Any]:
        """What a frame has added to `ax`, from the back to the front."""
        added = [artist for artist in _contents(ax) if artist not in self._scenery]
        return sorted(added, key=lambda artist: artist.get_zorder())

    def clear(self) -> None:
        """Take away all but the scenery."""
        for ax, limits in self._scenery_limits.items():
            for artist in self._moving(ax):
                artist.remove()
            ax.containers.clear()
            ax.dataLim.set_points(limits.copy())
            ax.ignore_existing_data_limits = not np.isfinite(limits).any()
            ax.set_prop_cycle(style.CYCLE)

    def render(self) -> Image.Image:
        """The figure's pixels, valid until the next call."""
        self._add_legends()
        if self.figure.get_constrained_layout():  # lay out once, so that nothing jumps later
            self.figure.get_layout_engine().set(w_pad=0.12, h_pad=0.06)
            self.figure.get_layout_engine().execute(self.figure)
            self.figure.set_layout_engine("none")
        moving = [artist for ax in self.panels if ax.get_visible() for artist in self._moving(ax)]
        renderer = self._start_frame(moving)
        for artist in moving:
            artist.draw(renderer)
        size = self.figure.canvas.get_width_height()
        return Image.frombuffer("RGBX", size, renderer.buffer_rgba(), "raw", "RGBX", 0, 1)

    def _add_legends(self) -> None:
        """A legend is slow to build, so each stays for as long as its state does."""
        for ax, (state, legend) in self._legends.items():
            if (now := _legend_state(ax)) != state:
                legend = style.legend(ax, **self._legend_options)
                self._legends[ax] = now, legend
            ax.legend_ = legend

    def _start_frame(self, moving: list[Any]) -> Any:
        """A renderer that holds the background, which is drawn afresh if its state has changed."""
        figure = self.figure
        stamped: dict[Any, tuple[Any, ...]] = {}
        shown = [ax for ax in figure.axes if ax.get_visible()]
        for ax in shown:
            if ax.axison:
                stamped |= {axis: _axis_state(axis) for axis in (ax.xaxis, ax.yaxis)}
        for entries, legend in self._legends.values():
            if legend and legend.axes in shown:
                stamped[legend] = (entries,)
        texts = [text.get_text() for text in figure.texts]
        state: Any = (*figure.bbox.size, *texts, *map(_view_state, shown), *stamped.values())
        if state != self._background_state or any(artist.stale for artist in self._scenery):
            self._draw_background(moving, stamped)
            self._background_state = state
        figure.canvas.restore_region(self._background)
        return figure.canvas.get_renderer()

    def _draw_background(self, moving: list[Any], stamped: dict[Any, tuple[Any, ...]]) -> None:
        """Keep the pixels of everything but `moving`. `stamped` maps artists to their states."""
        canvas = self.figure.canvas
        stamps = [self._stamp(artist, state) for artist, state in stamped.items()]
        hidden = [artist for artist in (*moving, *stamped) if artist.get_visible()]
        for artist in hidden:
            artist.set_visible(False)
        canvas.draw()
        for artist in hidden:
            artist.set_visible(True)
        for artist in self._scenery:
            artist.stale = False
        renderer = canvas.get_renderer()
        for stamp in stamps:
            renderer.draw_image(renderer.new_gc(), *stamp)
        self._background = canvas.copy_from_bbox(self.figure.bbox)

    def _stamp(self, artist: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
        """The left, the bottom and the pixels of an axis or a legend, on a clear ground."""
        ax = artist.axes
        locator = ax.get_axes_locator()  # a colour bar has one
        ax.apply_aspect(locator(ax, None) if locator else None)  # as drawing the axes would
        key = (ax, type(artist), *ax.bbox.extents, *state)
        if key not in self._stamps:
            if len(self._stamps) == MAX_STAMPS:
                self._stamps.clear()
            renderer = self.figure.canvas.get_renderer()
            renderer.clear()
            artist.draw(renderer)
            layer = Image.fromarray(np.asarray(renderer.buffer_rgba())[::-1])
            box = layer.getbbox() or (0, 0, 1, 1)
            self._stamps[key] = box[0], box[1], np.array(layer.crop(box))
        return self._stamps[key]
