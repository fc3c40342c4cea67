"""The panel that a learner sees: controls, a picture and a readout."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import html
import io
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import ipywidgets as widgets
import traitlets
from matplotlib.figure import Figure

from .._picture import DENSITY, bundle, dark_ink
from ..models.model import Model, check_single_setting
from .canvas import Canvas
from .controls import Upload, button
from .model_sliders import slider_for

Readout = Mapping[str, Any]

# A dense frame has four times the pixels, so it waits until the controls have been still for this
# many seconds: longer than the gap between the events of a drag or of a held key.
REST = 0.3
# Stands under the saved picture, which a notebook shows until its new kernel has run the cell.
STILL = "This is a still picture. To get its sliders, choose Run ▸ Run All Cells in JupyterLab."


def number(value: float, digits: int = 4) -> str:
    """A number as a readout shows it."""
    return f"{value:z.{digits}g}".replace("inf", "∞")


class _Picture(widgets.Image):
    # A tooltip names the image for screen readers, but its view fails without a description.
    description = traitlets.Unicode("").tag(sync=True)


def _readout_html(readout: Mapping[str, str]) -> str:
    """Equal cells and a line of fixed height, so that changing numbers move nothing."""
    cells = [
        f'<div><div style="opacity:.75">{html.escape(name)}</div><b>{html.escape(text)}</b></div>'
        for name, text in readout.items()
        if name != "note"
    ]
    least_width = 140 if len(cells) <= 5 else 200  # pixels: a row of five, or else rows of three
    note = html.escape(readout.get("note", ""))
    return (
        '<div role="status" style="line-height:1.4;min-height:4.6em;overflow-wrap:anywhere">'
        '<div style="display:grid;gap:2px 12px;'
        f'grid-template-columns:repeat(auto-fit,minmax({least_width}px,1fr))">{"".join(cells)}</div>'
        f'<div style="margin-top:.3em">{note}</div></div>'
    )


class Explorer:
    """A live figure: controls, a picture that follows them, and a readout.

    Parameters
    ----------
    figure : Figure
        From `tlsmetro.plot.subplots`. What is on it already stays.
    draw : callable
        ``draw(**values)`` gets the value of each control by name, and adds one frame to the
        figure. It returns the readout, a mapping from labels to numbers or text, in which
        ``"note"`` is a sentence. Where there is nothing to draw it raises ValueError, and the
        explorer shows the message.
    controls : mapping
        Controls from `tlsmetro.explore.controls`, by name.
    alt : str
        What the starting picture looks like, for readers who cannot see it.
    model : Model, optional
        Each of its controls gets a slider, and `draw` gets the adjusted ``model``.
    sliders : mapping, optional
        Sliders for some of the model's controls, in place of those guessed from their values.
    legend : mapping, optional
        Options for the legends that labelled curves get.
    reset : callable, optional
        Empties any state of the explorer's own, when Reset is pressed.

    Attributes
    ----------
    controls : dict
        The widgets, by name.
    figure : Figure
        The present view, to save.
    axes : list of Axes
        Its panels.
    frame : bytes
        The picture on screen, as JPEG.
    readout : dict
        The text under the picture, by label.
    problem : str or None
        Why there is no picture.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> from tlsmetro.explore.controls import slider
    >>> figure, ax = tm.plot.subplots()
    >>> def draw(slope):
    ...     ax.plot([0, 1], [0, slope])
    ...     return {"height": slope}
    >>> explorer = tm.Explorer(figure, draw, {"slope": slider("slope", 1, 0, 2)}, "A rising line.")
    >>> explorer.controls["slope"].value = 0.5
    >>> explorer.readout
    {'height': '0.5'}
    """

    def __init__(
        self,
        figure: Figure,
        draw: Callable[..., Readout | None],
        controls: Mapping[str, Any],
        alt: str,
        *,
        model: Model | None = None,
        sliders: Mapping[str, Any] | None = None,
        legend: Mapping[str, Any] | None = None,
        reset: Callable[[], object] | None = None,
    ) -> None:
        self._canvas = Canvas(figure, legend or {})
        self.figure, self.axes, self.alt = figure, self._canvas.panels, alt
        self._draw, self._forget, self._own = draw, reset, controls
        self._sliders = {}
        if model:
            for name in check_single_setting(model).controls:
                self._sliders[name] = (sliders or {}).get(name) or slider_for(model, name)
        # The model stays one object until its own sliders move, so that `draw` can cache on it.
        self._model = lru_cache(1)(model.replace) if model else None
        self.controls = {
            f"model_{name}" if name in controls else name: control
            for name, control in self._sliders.items()
        } | dict(controls)
        self._start = {control: control.value for control in self.controls.values()}
        self._held = False
        self._lock = threading.RLock()  # a kernel may run cells and widgets on different threads

        fitted = {"width": f"{figure.bbox.width:.0f}px", "max_width": "100%", "margin": "4px 0"}
        self._image = _Picture(format="url", tooltip=alt, layout=fitted)
        self._readout = widgets.HTML()
        self.refresh()
        restart = button("Reset", self.reset)
        row = widgets.Box([*self._start, restart], layout={"flex_flow": "row wrap"})
        self.widget = widgets.VBox([row, self._image, self._readout], layout={"max_width": "810px"})
        self.widget.add_class("tlsmetro-explorer")
        for control in self._start:
            control.observe(lambda _: None if self._held else self.refresh(), "value")

    def refresh(self) -> None:
        """Draw the present position of the controls.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> explorer = tm.explore.chevron()
        >>> title = explorer.figure.suptitle("Week 3")
        >>> explorer.refresh()
        """
        with self._lock, dark_ink():
            self._canvas.clear()
            self.problem: str | None = None
            try:
                readout = self._draw(**self._values()) or {}
            except Exception as error:  # the last picture must not stay, whatever went wrong
                self.problem = str(error)
                self._canvas.clear()
                ax = self.axes[0]
                ax.text(0.5, 0.5, "No picture here", ha="center", transform=ax.transAxes)
                self._show({"note": f"No picture here: {error}"})
                if not isinstance(error, ValueError):
                    raise
            else:
                self._show(readout)

    def _values(self) -> dict[str, Any]:
        """The arguments for `draw`."""
        values = {}
        for name, control in self._own.items():
            if isinstance(control, Upload):
                control.check_size()
            values[name] = control.value
        if self._model:
            values["model"] = self._model(**{name: s.value for name, s in self._sliders.items()})
        return values

    def _show(self, readout: Readout) -> None:
        self.readout = {
            name: number(value) if isinstance(value, float) else str(value)
            for name, value in readout.items()
        }
        self._send_picture(1)
        self._readout.value = _readout_html(self.readout)
        with contextlib.suppress(RuntimeError):  # a script has no event loop, and no screen
            asyncio.get_running_loop().call_later(REST, self._sharpen, self.readout)

    def _sharpen(self, readout: Readout) -> None:
        """Send a dense picture, unless another frame has followed that of this `readout`."""
        with self._lock, dark_ink():
            if readout is self.readout:
                self._send_picture(DENSITY)

    def _send_picture(self, density: int) -> None:
        file = io.BytesIO()
        self._canvas.render(density).save(file, "jpeg", quality=90, subsampling=0)
        self.frame = file.getvalue()
        # A browser loads a data URL sooner than bytes.
        self._image.value = b"data:image/jpeg;base64," + base64.b64encode(self.frame)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Move several controls inside this ``with`` block, and draw once at its end.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> explorer = tm.explore.chevron()
        >>> with explorer.held():
        ...     explorer.controls["omega0"].value = 12
        ...     explorer.controls["b0"].value = 2
        >>> explorer.readout["resonance at ω"]
        '12'
        """
        self._held = True
        try:
            yield
        finally:
            self._held = False
            self.refresh()

    def reset(self) -> None:
        """Return to the starting position.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> explorer = tm.explore.chevron()
        >>> explorer.controls["b0"].value = 2
        >>> explorer.reset()
        >>> explorer.controls["b0"].value
        1.0
        """
        with self.held():
            for control, value in self._start.items():
                control.value = value
            if self._forget:
                self._forget()

    def __repr__(self) -> str:
        return f"<Explorer: {self.alt}>"

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The live view, and a picture for wherever there is no kernel."""
        with self._lock, dark_ink():
            data, metadata = bundle(self._canvas.render(DENSITY), self.alt, STILL)
        data = self.widget._repr_mimebundle_() | data | {"text/plain": repr(self)}
        return data, metadata | {"tlsmetro": {"explorer": True}}
