"""The control behind every slider: a number that can be dragged or typed."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable
from typing import Any

import ipywidgets as widgets
import numpy as np
import traitlets

LABEL = {"description_width": "135px"}
ROW = {"width": "400px", "max_width": "98%"}
LEAST_DIGITS = 5  # that a box shows; it shows more if neighbouring stops need them
ROUND_DIGITS = 8  # as many as fit in a box beside an exponent


class Number(widgets.HBox, widgets.ValueWidget):
    """A number in a box for typing, beside a slider if it has stops.

    The box always shows the `value`. A value that cannot be used, typed or assigned, becomes the
    nearest that can, and text that is no number is put back. (ipywidgets' own sliders ignore what
    is typed beside a list of options, and their keys fail on steps under 1e-7.)

    Parameters
    ----------
    label : str
        What the number is.
    value : float
        Where it starts.
    stops : iterable of float
        Where the slider's handle can rest, besides the start.
    limits : (float, float), optional
        The range of values between the stops that may be typed. By default there are none.
    whole : bool
        Whether the value is an int.

    Examples
    --------
    >>> from tlsmetro.explore.number import Number
    >>> shots = Number("shots", 10, [1, 10, 100], limits=(1, 100), whole=True)
    >>> shots.box.value = "37.2"
    >>> shots.value, shots.box.value
    (37, '37')
    """

    disabled = traitlets.Bool(False)

    def __init__(
        self,
        label: str,
        value: float,
        stops: Iterable[float] = (),
        limits: tuple[float, float] | None = None,
        whole: bool = False,
    ) -> None:
        self.description, self.limits, self.whole = label, limits, whole
        self.stops = sorted({*stops, value})
        self.min, self.max = limits or (self.stops[0], self.stops[-1])
        self.digits = LEAST_DIGITS
        while len(set(map(self._text, self.stops))) < len(self.stops):
            self.digits += 1
        self.handle = widgets.IntSlider(
            max=len(self.stops) - 1, readout=False, description=label, style=LABEL
        )
        self.box = widgets.Text(continuous_update=False, tooltip=label, layout={"width": "100px"})
        super().__init__([self.handle, self.box], layout=ROW)
        self.value = value
        self.handle.observe(self._dragged, "value")
        self.box.observe(self._typed, "value")
        for part in (self.handle, self.box):
            traitlets.dlink((self, "disabled"), (part, "disabled"))
        if len(self.stops) == 1:
            self.children = [self.box]
            self.box.description, self.box.style, self.box.layout = label, LABEL, ROW

    def _text(self, value: float) -> str:
        """A round number in full, and one such as π to as many digits as the stops need."""
        if self.whole:
            return str(value)
        digits = ROUND_DIGITS if float(f"{value:.{ROUND_DIGITS}g}") == value else 0
        return f"{value:.{max(digits, self.digits)}g}".replace("inf", "∞")

    def _nearest_stop(self, value: float) -> int:
        return int(np.argmin([0 if stop == value else abs(stop - value) for stop in self.stops]))

    @traitlets.validate("value")
    def _usable(self, proposal: Any) -> float:
        if math.isnan(proposal.value):
            raise ValueError(f"{self.description} must be a number, got nan")
        value = min(max(proposal.value, self.min), self.max)
        if self.limits is None:
            return self.stops[self._nearest_stop(value)]
        return round(value) if self.whole else float(value)

    @traitlets.observe("value")
    def _show(self, _: object = None) -> None:
        self.handle.value = self._nearest_stop(self.value)
        self.box.value = self._text(self.value)

    def _dragged(self, change: Any) -> None:
        if change.new != self._nearest_stop(self.value):  # or else the handle follows the value
            self.value = self.stops[change.new]

    def _typed(self, change: Any) -> None:
        if change.new != self._text(self.value):  # or else the box follows the value
            with contextlib.suppress(ValueError):
                self.value = float(change.new.replace("∞", "inf").replace("−", "-"))
            self._show()
