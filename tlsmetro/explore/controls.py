"""Labelled controls for explorers. Each has a ``value``, which the draw function receives.

Every slider has a box beside it, in which any value in its range can be typed.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets as widgets
import numpy as np
import traitlets

from .. import _checks
from ..plot.style import ceiling
from .number import LABEL, ROW, Number

MOST_STEPS = 10_000  # more than a screen has pixels; finer values can be typed
LEADING = 10, 12, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90  # the digits of round numbers


def round_numbers(low: float, high: float) -> list[float]:
    """Twelve to a decade, from `low` to `high`: 1, 1.2, 1.5, 2, 2.5, 3, 4, ..., 9, 10, 12, ..."""
    powers = range(int(math.log10(low)) - 2, int(math.log10(high)) + 1)
    numbers = (float(f"{digits}e{power}") for power in powers for digits in LEADING)
    return [number for number in numbers if low <= number <= high]


def _limits(value: float, low: float, high: float) -> tuple[float, float]:
    """The range of a control, checked to hold its start."""
    _checks.interval("(low, high)", (low, high))
    if not low <= value <= high:
        raise ValueError(f"value must be from {low:g} to {high:g}, got {value:g}")
    return low, high


def slider(label: str, value: float, low: float, high: float, step: float | None = None) -> Number:
    """A slider for a real number.

    Parameters
    ----------
    label : str
        What the number is, with its unit.
    value, low, high : float
        Its start and its range.
    step : float, optional
        How far a key moves it. By default there are about a hundred steps.

    Returns
    -------
    Number
        The control.

    Examples
    --------
    >>> from tlsmetro.explore.controls import slider
    >>> slider("time (s)", 2e-9, 0, 4e-9, 1e-9).stops
    [0.0, 1e-09, 2e-09, 3e-09, 4e-09]
    """
    limits = _limits(value, low, high)
    step = max(step or ceiling((high - low) / 200), (high - low) / MOST_STEPS)
    decimals = 6 - math.floor(math.log10(step))  # so that three steps of 0.1 are 0.3
    grid = [round(x, decimals) + 0 for x in np.arange(low, high, step, dtype=float).tolist()]
    stops = [x for x in grid if min(abs(x - value), high - x) > step / 100]
    return Number(label, float(value), [*stops, float(high)], limits)


def log_slider(label: str, value: float, low: float, high: float) -> Number:
    """A slider for a positive number, in twelve steps to a decade.

    Parameters
    ----------
    label : str
        What the number is, with its unit.
    value, low, high : float
        Its start and its range.

    Returns
    -------
    Number
        The control.

    Examples
    --------
    >>> from tlsmetro.explore.controls import log_slider
    >>> log_slider("rate", 1, 0.1, 10).stops[:3]
    [0.1, 0.12, 0.15]
    """
    _checks.positive("low", low)
    limits = _limits(value, low, high)
    return Number(label, value, [*limits, *round_numbers(*limits)], limits)


def tilt() -> Number:
    """The tilt θ of the Rabi drive, short of the poles, where the field would drive nothing.

    Returns
    -------
    Number
        The control.

    Examples
    --------
    >>> from tlsmetro.explore.controls import tilt
    >>> tilt().box.value
    '1.5708'
    """
    return slider("tilt θ (rad)", np.pi / 2, np.pi / 24, np.pi * 23 / 24, np.pi / 48)


def integer(label: str, value: int, low: int, high: int) -> Number:
    """A slider for a whole number.

    Parameters
    ----------
    label : str
        What the number counts.
    value, low, high : int
        Its start and its range.

    Returns
    -------
    Number
        The control.

    Examples
    --------
    >>> from tlsmetro.explore.controls import integer
    >>> integer("qubits", 2, 1, 4).stops
    [1, 2, 3, 4]
    """
    limits = _limits(value, low, high)
    stops = range(low, high, 1 + (high - low) // MOST_STEPS)
    return Number(label, value, [*stops, high], limits, whole=True)


def log_integer(label: str, value: int, low: int, high: int) -> Number:
    """A slider for a whole number over several decades: 0, 1, ..., 10, 12, 15, 20, ...

    Parameters
    ----------
    label : str
        What the number counts.
    value, low, high : int
        Its start and its range.

    Returns
    -------
    Number
        The control.

    Examples
    --------
    >>> from tlsmetro.explore.controls import log_integer
    >>> log_integer("shots", 10, 9, 30).stops
    [9, 10, 12, 15, 20, 25, 30]
    """
    limits = _limits(value, low, high)
    stops = map(int, round_numbers(max(low, 1), high))
    return Number(label, value, [*limits, *stops], limits, whole=True)


def steps(label: str, value: float, options: Iterable[float]) -> Number:
    """A slider over a list of numbers. Any other that is typed becomes the nearest of them.

    Parameters
    ----------
    label : str
        What the number is.
    value : float
        Its start.
    options : iterable of float
        The values that it can take, which may include infinity.

    Returns
    -------
    Number
        The control.

    Examples
    --------
    >>> from tlsmetro.explore.controls import steps
    >>> level = steps("level", 0.9, [0.5, 0.9, 0.99])
    >>> level.value = 0.6
    >>> level.value
    0.5
    """
    return Number(label, value, options)


def number_box(label: str, value: float, low: float, high: float) -> Number:
    """A box for a real number, with no slider.

    Parameters
    ----------
    label : str
        What the number is, with its unit.
    value, low, high : float
        Its start and its range.

    Returns
    -------
    Number
        The control.

    Examples
    --------
    >>> from tlsmetro.explore.controls import number_box
    >>> number_box("drive (GHz)", 5, 0, 100).value
    5.0
    """
    return Number(label, value, limits=_limits(value, low, high))


def choice(
    label: str, options: Iterable[str] | Mapping[str, Any], value: Any = None
) -> widgets.Dropdown:
    """A menu.

    Parameters
    ----------
    label : str
        What is chosen.
    options : iterable of str, or mapping
        The names on the menu. A mapping gives the value for which each stands.
    value : optional
        The start, by default the first.

    Returns
    -------
    ipywidgets.Dropdown
        The control.

    Examples
    --------
    >>> from tlsmetro.explore.controls import choice
    >>> choice("frame", {"rotating": True, "laboratory": False}).value
    True
    """
    listed = list(options.items() if isinstance(options, Mapping) else options)
    start = {} if value is None else {"value": value}
    return widgets.Dropdown(options=listed, description=label, style=LABEL, layout=ROW, **start)


def toggle(label: str, value: bool = False) -> widgets.Checkbox:
    """A box to tick.

    Parameters
    ----------
    label : str
        What a tick does.
    value : bool
        The start.

    Returns
    -------
    ipywidgets.Checkbox
        The control.

    Examples
    --------
    >>> from tlsmetro.explore.controls import toggle
    >>> toggle("show the limit").value
    False
    """
    return widgets.Checkbox(value, description=label, style=LABEL, layout=ROW)


class _Button(widgets.Button):
    value = traitlets.Int(0)


def button(label: str, action: Callable[[], object] = lambda: None) -> widgets.Button:
    """A button whose value counts its presses.

    Parameters
    ----------
    label : str
        What a press does.
    action : callable, optional
        Runs at each press, before the picture is drawn.

    Returns
    -------
    ipywidgets.Button
        The control.

    Examples
    --------
    >>> from tlsmetro.explore.controls import button
    >>> again = button("Simulate again")
    >>> again.click()
    >>> again.value
    1
    """

    def press(_: object) -> None:
        action()
        control.value += 1

    control = _Button(description=label, layout={"width": "auto", "min_width": "100px"})
    control.on_click(press)
    return control


class Upload(widgets.FileUpload):
    """A button that takes a file of up to so many `megabytes`. `upload` makes one."""

    megabytes = traitlets.Float()

    def check_size(self) -> None:
        """Raise ValueError if the file is too large."""
        for file in self.value:
            if (size := len(file["content"]) / 1e6) > self.megabytes:
                raise ValueError(
                    f"{file['name']} is too large: it has {size:.1f} MB, and the limit is "
                    f"{self.megabytes:g} MB. Upload a smaller file."
                )


def upload(label: str, accept: str = "", megabytes: float = 20) -> Upload:
    """A button that takes a file.

    Parameters
    ----------
    label : str
        What to upload.
    accept : str, optional
        The endings to offer, such as ``".csv,.txt"``.
    megabytes : float
        The largest size. An explorer refuses a larger file in its readout, and does not draw.

    Returns
    -------
    Upload
        The control. Its value is empty, or holds one mapping with a ``name`` and a ``content``.

    Examples
    --------
    >>> from tlsmetro.explore.controls import upload
    >>> upload("Upload counts", ".csv").value
    ()
    """
    return Upload(description=label, accept=accept, megabytes=megabytes, layout={"width": "auto"})
