"""The one canvas of all explorers.

A draw function paints on axes that seem empty each time. What is slow to render (ticks, labels,
legends and scenery) is kept as pixels, so a frame costs little more than its curves.
"""

import base64
import contextlib
import html
import io
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import ipywidgets as widgets
import numpy as np
import traitlets
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator
from PIL import Image

from .._picture import bundle
from ..plot import style
from .controls import model_sliders

KEPT = 4  # backgrounds in memory, about a megabyte each


def _contents(ax: Any) -> list[Any]:
    """What has been drawn on `ax`, in order, without its decorations."""
    drawn = {*ax.images, *ax.collections, *ax.patches, *ax.lines, *ax.texts, *ax.artists}
    return [artist for artist in ax.get_children() if artist in drawn]


def _decorations(ax: Any) -> tuple[Any, ...]:
    """Everything about `ax` that its background shows."""
    key = [ax.get_visible(), ax.axison, ax.get_aspect(), *ax.viewLim.extents]
    key += [ax.get_title(side) for side in ("left", "center", "right")]
    for axis in (ax.xaxis, ax.yaxis):
        key += [axis.get_scale(), axis.get_label_text()]
        for ticker in (axis.major, axis.minor):
            key += [type(ticker.locator), type(ticker.formatter)]
            if isinstance(ticker.locator, FixedLocator):
                ticks = ticker.locator()
                key += [*ticks, *ticker.formatter.format_ticks(ticks)]
    return tuple(key)


class Canvas:
    """Renders a figure again and again. What is on it at the start is scenery, and stays."""

    def __init__(self, figure: Figure) -> None:
        self.figure: Any = figure
        self.panels: list[Any] = [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]
        self.scenery = {artist for ax in self.panels for artist in _contents(ax)}
        self.starts = [(ax.get_legend(), ax.dataLim.frozen()) for ax in self.panels]
        self.backgrounds: dict[tuple[Any, ...], Any] = {}
        self.legends: dict[Any, tuple[Any, ...]] = {}
        for ax in self.panels:  # a saved figure stacks its layers as a frame does
            for artist in (*_contents(ax), *ax.spines.values(), ax.xaxis, ax.yaxis):
                artist.set_zorder(artist.get_zorder() - 100)

    def _moving(self, ax: Any) -> list[Any]:
        return [artist for artist in _contents(ax) if artist not in self.scenery]

    def clear(self) -> None:
        """Take away all but the scenery."""
        for ax, (legend, limits) in zip(self.panels, self.starts, strict=True):
            for artist in self._moving(ax):
                artist.remove()
            ax.containers.clear()
            ax.legend_ = legend
            ax.dataLim.set_points(limits.get_points().copy())
            ax.ignore_existing_data_limits = not np.isfinite(limits.get_points()).any()
            ax.set_prop_cycle(style.CYCLE)

    def render(self) -> Image.Image:
        """The figure's pixels, valid until the next call."""
        if self.figure.get_constrained_layout():  # lay out once, so that nothing jumps later
            self.figure.get_layout_engine().set(w_pad=0.12, h_pad=0.06)
            self.figure.get_layout_engine().execute(self.figure)
            self.figure.set_layout_engine("none")
        moving = [
            artist
            for ax in self.panels
            if ax.get_visible()
            for artist in sorted(self._moving(ax), key=lambda artist: artist.get_zorder())
        ]
        legends = [ax.get_legend() for ax in self.panels if ax.get_legend() and ax.get_visible()]
        renderer = self._background(moving + legends)
        for artist in moving:
            artist.draw(renderer)
        self.legends = {key: self.legends.get(key) or self._cut_out(key) for key in legends}
        for placed in self.legends.values():
            renderer.draw_image(renderer.new_gc(), *placed)
        size = self.figure.canvas.get_width_height()
        return Image.frombuffer("RGBX", size, renderer.buffer_rgba(), "raw", "RGBX", 0, 1)

    def _background(self, foreground: list[Any]) -> Any:
        """A renderer that holds everything but `foreground`."""
        canvas = self.figure.canvas
        if any(artist.stale for artist in self.scenery):
            self.backgrounds.clear()
        key = (*self.figure.bbox.size, *map(_decorations, self.figure.axes))
        key += tuple(text.get_text() for text in self.figure.texts)
        if key in self.backgrounds:
            self.backgrounds[key] = self.backgrounds.pop(key)  # now the newest
            canvas.restore_region(self.backgrounds[key])
            for ax in self.panels:
                if ax.get_aspect() != "auto":
                    ax.apply_aspect()
            return canvas.get_renderer()
        shown = [artist for artist in foreground if artist.get_visible()]
        for artist in shown:
            artist.set_visible(False)
        canvas.draw()
        for artist in shown:
            artist.set_visible(True)
        for artist in self.scenery:
            artist.stale = False
        self.legends.clear()
        self.backgrounds[key] = canvas.copy_from_bbox(self.figure.bbox)
        if len(self.backgrounds) > KEPT:
            del self.backgrounds[next(iter(self.backgrounds))]
        return canvas.get_renderer()

    def _cut_out(self, legend: Any) -> tuple[Any, ...]:
        """The corner and the pixels of a legend, on a clear ground."""
        width, height = self.figure.canvas.get_width_height()
        renderer = RendererAgg(width, height, self.figure.dpi)
        legend.draw(renderer)
        layer = Image.fromarray(np.asarray(renderer.buffer_rgba())[::-1])
        box = layer.getbbox() or (0, 0, 1, 1)
        return box[0], box[1], np.array(layer.crop(box))


class _Picture(widgets.Image):
    # A tooltip names the image for screen readers, but its view fails without a description.
    description = traitlets.Unicode("").tag(sync=True)


def _readout_html(readout: Mapping[str, str]) -> str:
    """Equal cells and a line of fixed height, so that changing numbers move nothing."""
    cells = "".join(
        f'<div><div style="opacity:.75">{html.escape(name)}</div><b>{html.escape(text)}</b></div>'
        for name, text in readout.items()
        if name != "note"
    )
    grid = "display:grid;grid-template-columns:repeat(auto-fit,minmax(140px,1fr));gap:2px 12px"
    note = html.escape(readout.get("note", ""))
    return (
        f'<div role="status" style="line-height:1.4;min-height:4.6em">'
        f'<div style="{grid}">{cells}</div><div style="margin-top:.3em">{note}</div></div>'
    )


class Explorer:
    """A live figure: controls, a picture that follows them, and a readout.

    ``draw(axes, **values)`` gets the value of each of `controls` by name, and returns the readout:
    a mapping from labels to numbers or text, in which ``"note"`` is a sentence. Where there is
    nothing to draw it raises ValueError, and the explorer shows the message.

    `alt` describes the starting picture. ``setup(axes)`` draws what never changes, and `reset`
    empties any state of the explorer's own. With a `model`, each of its controls gets a slider
    (the one in `sliders`, where None holds it fixed) and `draw` gets the adjusted ``model``.
    `panels` is (rows, columns), and `layout` goes to `tlsmetro.plot.subplots`.

    The result has ``controls`` (widgets by name), ``figure`` (to save), ``frame`` (the JPEG on
    screen), ``readout`` (text by label) and ``problem`` (why there is no picture, or None).

    >>> from tlsmetro.explore.controls import slider
    >>> def draw(ax, slope):
    ...     ax.plot([0, 1], [0, slope])
    ...     return {"height": slope}
    >>> explorer = Explorer(draw, {"slope": slider("slope", 1, 0, 2)}, alt="A rising line.")
    >>> explorer.controls["slope"].value = 0.5
    >>> explorer.readout
    {'height': '0.5'}
    """

    def __init__(
        self,
        draw: Callable[..., Mapping[str, Any] | None],
        controls: Mapping[str, Any],
        *,
        alt: str,
        panels: tuple[int, int] = (1, 1),
        setup: Callable[[Any], object] = lambda axes: None,
        reset: Callable[[], object] = lambda: None,
        model: Any = None,
        sliders: Mapping[str, Any] | None = None,
        **layout: Any,
    ) -> None:
        self.alt, self._draw, self._forget, self._model = alt, draw, reset, model
        self._own = dict(controls)
        self._sliders = {} if model is None else model_sliders(model, sliders or {})
        self.controls = {
            f"model_{name}" if name in controls else name: control
            for name, control in self._sliders.items()
        } | self._own
        self._start = {control: control.value for control in self.controls.values()}
        self._held = False

        self.figure, self.axes = style.subplots(*panels, **layout)
        setup(self.axes)
        self._canvas = Canvas(self.figure)

        width = f"{self.figure.bbox.width:.0f}px"
        fitted = {"width": width, "max_width": "100%", "margin": "4px 0"}
        self._image = _Picture(value=self._paint(), format="url", tooltip=alt, layout=fitted)
        self._readout = widgets.HTML(_readout_html(self.readout))
        restart = widgets.Button(description="Reset", layout={"width": "80px"})
        restart.on_click(lambda _: self.reset())
        row = widgets.Box([*self.controls.values(), restart], layout={"flex_flow": "row wrap"})
        self.widget = widgets.VBox([row, self._image, self._readout], layout={"max_width": "810px"})
        self.widget.add_class("tlsmetro-explorer")
        for control in self.controls.values():
            control.observe(lambda _: None if self._held else self.refresh(), "value")

    def refresh(self) -> None:
        """Draw the present position of the controls."""
        self._image.value = self._paint()
        self._readout.value = _readout_html(self.readout)

    def _paint(self) -> bytes:
        """Make the frame and return it as a data URL, which a browser loads sooner than bytes."""
        values = {name: control.value for name, control in self._own.items()}
        self._canvas.clear()
        self.problem: str | None = None
        try:
            if self._model is not None:
                settings = {name: control.value for name, control in self._sliders.items()}
                values["model"] = self._model.replace(**settings)
            readout = self._draw(self.axes, **values) or {}
        except ValueError as error:
            self.problem = str(error)
            readout = {"note": f"No picture here: {error}"}
            self._canvas.clear()
            ax = self._canvas.panels[0]
            ax.text(0.5, 0.5, "No picture here", ha="center", transform=ax.transAxes)
        self.readout = {
            name: f"{value:.4g}".replace("inf", "∞") if isinstance(value, float) else str(value)
            for name, value in readout.items()
        }
        file = io.BytesIO()
        self._canvas.render().save(file, "jpeg", quality=90, subsampling=0)
        self.frame = file.getvalue()
        return b"data:image/jpeg;base64," + base64.b64encode(self.frame)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Move several controls inside this ``with`` block, and draw once at its end."""
        self._held = True
        try:
            yield
        finally:
            self._held = False
        self.refresh()

    def reset(self) -> None:
        """Return to the starting position."""
        with self.held():
            for control, value in self._start.items():
                control.value = value
            self._forget()

    def __repr__(self) -> str:
        return f"<Explorer: {self.alt}>"

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The live view, and a picture for wherever there is no kernel."""
        data, metadata = bundle(self._canvas.render(), self.alt)
        data = self.widget._repr_mimebundle_() | data | {"text/plain": repr(self)}
        return data, metadata | {"tlsmetro": {"explorer": True}}
