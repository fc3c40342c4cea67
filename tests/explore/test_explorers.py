"""What every explorer promises, at every end and corner of its controls.

An explorer that ``tm.explore`` lists is swept with no further work. It must draw at every
position, unless `NO_PICTURE` says where it explains itself instead.
"""

import io
import itertools
import re

import ipywidgets as widgets
import numpy as np
import pytest
from matplotlib import style
from PIL import Image

import tlsmetro as tm
from tlsmetro.explore.controls import slider
from tlsmetro.explore.number import Number
from tlsmetro.explore.upload import FILE

pytestmark = pytest.mark.filterwarnings("error")

# For each explorer, the words that it may give in place of a picture, and a test of the positions
# at which it may give them.
NO_PICTURE = {
    "estimators": {"improper": lambda at: at["top"] == np.inf and at["family"] != "Jeffreys"},
    "fit": {  # at the ends of the number boxes
        "range": lambda at: at["low"] or at["high"],
        "needs an end": lambda at: at["low"] or at["high"],
        "column disagrees": lambda at: at["frequency"],
    },
}
MOST_CORNERS = 32


@pytest.fixture(scope="module", params=tm.explore.__all__)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def built(name):
    return getattr(tm.explore, name)()


@pytest.fixture
def explorer(built):
    built.reset()
    return built


def ends(control):
    """The extreme values of a number, or every option of a menu."""
    if isinstance(control, Number):
        return [control.min, control.max]
    if isinstance(control, widgets.Dropdown):
        return [option[1] if isinstance(option, tuple) else option for option in control.options]
    return [False, True] if isinstance(control, widgets.Checkbox) else []


def position(explorer):
    return {name: control.value for name, control in explorer.controls.items()}


def pixels(explorer):
    return np.asarray(Image.open(io.BytesIO(explorer.frame)), dtype=int)


def assert_sound(name, explorer):
    """A picture with numbers under it, or the explanation that is expected just here."""
    at = position(explorer)
    assert explorer.readout, at
    assert not re.search(r"\bnan\b", " ".join(explorer.readout.values())), (at, explorer.readout)
    if explorer.problem is not None:
        expected = [words for words, here in NO_PICTURE.get(name, {}).items() if here(at)]
        assert any(words in explorer.problem for words in expected), (at, explorer.problem)


def assert_complete(explorer):
    """The frame is what a full redraw gives, and nothing runs off its edge."""
    raw, file = io.BytesIO(), io.BytesIO()
    explorer.figure.savefig(raw, format="rgba")
    full = Image.frombytes("RGBA", explorer.figure.canvas.get_width_height(), raw.getvalue())
    full.convert("RGB").save(file, "jpeg", quality=90, subsampling=0)
    # A legend is blended once more than in a full redraw, and JPEG magnifies that rounding.
    assert np.abs(pixels(explorer) - np.asarray(Image.open(file))).max() < 32, position(explorer)
    for legend in filter(None, (ax.get_legend() for ax in explorer.axes)):
        assert legend.get_texts()[-1].get_window_extent().x1 < full.width, position(explorer)
    ink = np.asarray(full.convert("L")) < 200
    assert not (ink[[0, -1]].any() or ink[:, [0, -1]].any()), f"clipped at {position(explorer)}"


def sweep_corners(name, explorer):
    """The corners of the sliders, or a sample of them, while the menus go round."""
    numbers = [c for c in explorer.controls.values() if isinstance(c, Number)]
    menus = [c for c in explorer.controls.values() if c not in numbers and ends(c)]
    corners = list(itertools.product(*map(ends, numbers)))
    chosen = np.random.default_rng(0).permutation(len(corners))[:MOST_CORNERS]
    for turn, index in enumerate(chosen):
        with explorer.held():
            for control, value in zip(numbers, corners[index], strict=True):
                control.value = value
            for offset, menu in enumerate(menus):
                menu.value = ends(menu)[(turn + turn // (3 + offset)) % len(ends(menu))]
        assert_sound(name, explorer)
        if turn < 2:
            assert_complete(explorer)


def test_starts_with_a_described_picture(name, explorer):
    assert explorer.problem is None
    assert getattr(tm.explore, name).__doc__
    assert all(control.description for control in explorer.controls.values())
    data, metadata = explorer._repr_mimebundle_()
    assert {"image/png", "application/vnd.jupyter.widget-view+json"} <= set(data)
    assert len(metadata["image/png"]["alt"].split()) > 8
    assert_sound(name, explorer)
    assert_complete(explorer)


def test_each_control_acts_at_its_ends(name, explorer):
    def views(control):
        seen, start = {(explorer.frame, *explorer.readout.values())}, control.value
        if isinstance(control, widgets.Button):
            control.click()
            assert_sound(name, explorer)
            return seen | {(explorer.frame, *explorer.readout.values())}
        for value in ends(control):
            control.value = value
            assert_sound(name, explorer)
            seen.add((explorer.frame, *explorer.readout.values()))
        control.value = start
        return seen

    controls = [c for c in explorer.controls.values() if not isinstance(c, widgets.FileUpload)]
    if name == "fit":  # these wait for a file, and test_upload.py sends one
        controls = [c for c in controls if c not in map(explorer.controls.get, FILE)]
    idle = [control for control in controls if len(views(control)) == 1]
    for other in controls:  # some controls matter only once another has been used
        if isinstance(other, widgets.Dropdown | widgets.Checkbox):
            for value in ends(other) if idle else ():
                other.value = value
                idle = [control for control in idle if len(views(control)) == 1]
    assert not idle


def test_draws_at_its_corners(name, explorer):
    sweep_corners(name, explorer)


def test_draws_at_values_typed_between_its_stops(name, explorer):
    rng = np.random.default_rng(1)
    for control in explorer.controls.values():
        if isinstance(control, Number) and len(control.stops) > 2:
            low, high = control.stops[(i := rng.integers(len(control.stops) - 2)) : i + 2]
            control.box.value = f"{0.63 * low + 0.37 * high:.8g}"
            assert low <= control.value <= high
            assert float(control.box.value) == pytest.approx(control.value, rel=1e-4)
            assert_sound(name, explorer)


def test_owns_its_state_resets_and_ignores_a_dark_style(name, explorer):
    start = explorer.frame, explorer.readout
    with style.context("dark_background"):
        other = getattr(tm.explore, name)()
        assert np.abs(pixels(other) - pixels(explorer)).max() < 32
        with explorer.held():
            for control in explorer.controls.values():
                if isinstance(control, widgets.Button):
                    control.click()
                elif ends(control):
                    control.value = ends(control)[-1]
        before = other.frame
        other.refresh()
        assert (other.frame, other.readout) == (before, start[1])
    explorer.reset()
    assert (explorer.frame, explorer.readout) == start


def test_the_sweep_fails_an_explorer_that_draws_only_at_its_start():
    def draw(x):
        if x != 1:
            raise ValueError("this sounds like a very good explanation")
        return {"x": x}

    explorer = tm.Explorer(tm.plot.subplots()[0], draw, {"x": slider("x", 1, 0, 2)}, "Nothing.")
    with pytest.raises(AssertionError, match="very good explanation"):
        sweep_corners("estimator", explorer)
