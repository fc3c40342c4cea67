"""Labelled controls for explorers. Each has a ``value``, which the draw function receives."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets as widgets
import numpy as np
import traitlets

from ..inference.core.record import check_single_setting
from ..models.model import Model
from ..plot.style import ceiling


def labelled(label: str) -> dict[str, Any]:
    """The keywords that give a widget its label and the common width."""
    layout = {"width": "380px", "max_width": "98%"}
    return {"description": label, "style": {"description_width": "135px"}, "layout": layout}


def _through(distance: float, step: float) -> float:
    """A step near `step` that divides `distance`: a browser moves a value off its grid on to it."""
    return distance / max(1, round(distance / step)) if distance else step


def slider(label: str, value: float, low: float, high: float, step: float | None = None) -> Any:
    """A real number, by default in about a hundred steps."""
    step = step or ceiling((high - low) / 200)
    decimals = max(0, math.ceil(-math.log10(step) - 1e-9))
    shown = f".{decimals}f" if decimals < 6 and high - low < 1e6 else ".4g"
    step = _through(value - low, step)
    return widgets.FloatSlider(
        value, min=low, max=high, step=step, readout_format=shown, **labelled(label)
    )


def log_slider(label: str, value: float, low: float, high: float) -> Any:
    """A positive number, in twenty steps to a decade."""
    ends = {"min": math.log10(low), "max": math.log10(high)}
    step = _through(math.log10(value / low), 0.05)
    return widgets.FloatLogSlider(value, step=step, readout_format=".3g", **ends, **labelled(label))


def tilt() -> Any:
    """The tilt θ of the Rabi drive, short of the poles, where the field would drive nothing."""
    return slider("tilt θ (rad)", np.pi / 2, np.pi / 24, np.pi * 23 / 24, np.pi / 48)


def integer(label: str, value: int, low: int, high: int) -> Any:
    """A whole number."""
    return widgets.IntSlider(value, min=low, max=high, **labelled(label))


def steps(label: str, value: float, options: Iterable[float]) -> Any:
    """A slider over the given numbers, which may include infinity."""
    listed = [("∞" if x == math.inf else f"{x:.7g}", x) for x in sorted({*options, value})]
    return widgets.SelectionSlider(options=listed, value=value, **labelled(label))


def log_integer(label: str, value: int, low: int, high: int) -> Any:
    """A whole number over several decades, such as the shots: 0, 1, ..., 10, 12, 15, 20, ..."""
    leading = (10, 12, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90)
    rounded = {0, *(m * 10**power // 10 for m in leading for power in range(13))}
    return steps(label, value, {low, high, *(n for n in rounded if low < n < high)})


def choice(label: str, options: Iterable[str] | Mapping[str, Any], value: Any = None) -> Any:
    """One of several names, or the value that a mapping gives it; by default the first."""
    listed = list(options.items() if isinstance(options, Mapping) else options)
    start = {} if value is None else {"value": value}
    return widgets.Dropdown(options=listed, **start, **labelled(label))


def toggle(label: str, value: bool = False) -> Any:
    """On or off."""
    return widgets.Checkbox(value, **labelled(label))


class _Button(widgets.Button):
    value = traitlets.Int(0)


def button(label: str, action: Callable[[], object] = lambda: None) -> Any:
    """A button whose value counts its presses. `action` runs before each press is drawn."""

    def press(pressed: _Button) -> None:
        action()
        pressed.value += 1

    control = _Button(description=label, layout={"width": "auto", "min_width": "120px"})
    control.on_click(press)
    return control


def upload(label: str, accept: str = "") -> Any:
    """A file. Its value is empty, or holds one mapping with a ``name`` and a ``content``."""
    return widgets.FileUpload(description=label, accept=accept, layout={"width": "auto"})


def model_sliders(model: Model, given: Mapping[str, Any]) -> dict[str, Any]:
    """A slider for each control of `model`: the one `given`, or one around its present value."""
    return {
        name: given[name] if name in given else _around(name, float(np.squeeze(value)))
        for name, value in check_single_setting(model).controls.items()
    }


def _around(name: str, value: float) -> Any:
    """A slider for a control of which only the present value is known."""
    if math.isinf(value):
        return steps(name, value, np.outer([0.1, 1, 10, 100], [1, 2, 5]).ravel().tolist())
    if value == 0:
        return slider(name, 0, -3, 3, 0.05)
    low, high = sorted((value / 20, 3 * value))
    return slider(name, value, low, high, abs(value) / 20)
