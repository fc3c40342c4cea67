"""The general explorers on models that they were not designed for."""

import functools

import numpy as np
import pytest
import sympy as sp
from matplotlib.text import Text

import tlsmetro as tm
from tlsmetro.explore.series import tabulated

pytestmark = pytest.mark.filterwarnings("error")

GHZ, MHZ = 2e9 * np.pi, 2e6 * np.pi
x, drive, delta = sp.symbols("x drive delta", real=True)
t, width = sp.symbols("t width", positive=True)
n = sp.Symbol("n", integer=True, positive=True)


def line():
    p = 0.9 / (1 + ((x - drive) / width) ** 2)
    model = tm.Model.from_probability(p, x, controls={drive: 5 * GHZ, width: 4 * MHZ})
    return model, (5 * GHZ - 30 * MHZ, 5 * GHZ + 30 * MHZ)


def whole():
    return tm.Model.from_probability(sp.sin(n * x / 2) ** 2, x, controls={n: 5}), (0, 0.5)


def microseconds():
    return tm.Ramsey(t=2e-6), (0, 0.4 * MHZ)


def millikelvin():
    return tm.Thermometer(gap=0.24), (0.02, 0.3)


def function():
    def p(x, wait):
        return np.exp(-wait / x)

    model = tm.Model.from_function(p, resolution=5e-6, controls={"wait": 3e-5}, domain=(1e-6, 1e-4))
    return model, None


@functools.cache
def damped():
    H = sp.Matrix([[x - drive, width], [width, drive - x]]) / 2
    jump = sp.Matrix([[0, 0], [1000, 0]])  # T₁ is a microsecond
    controls = {drive: 5 * GHZ, width: 5 * MHZ, t: 1e-7}
    model = tm.Model.from_hamiltonian(H, x, [0, 1], t, [1, 0], controls, jumps=[jump])
    return model, (5 * GHZ - 10 * MHZ, 5 * GHZ + 30 * MHZ)


MODELS = [line, whole, microseconds, millikelvin, function, damped]
GENERAL = ["fisher", "roots", "sampling", "posterior", "risk", "estimators"]


def assert_no_text_collides(figure):
    """Labels, legends and the factors of axes are whole, and clear of each other."""
    boxes = []
    for ax in figure.axes:
        parts = [ax.get_legend(), ax.xaxis.label, ax.yaxis.label]
        parts += [axis.get_offset_text() for axis in (ax.xaxis, ax.yaxis)]
        shown = [p for p in parts if p and (not isinstance(p, Text) or p.get_text())]
        boxes += [part.get_window_extent() for part in shown]
    for box in boxes:
        assert box.count_overlaps(boxes) == 1
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)


@pytest.mark.parametrize("name", GENERAL)
@pytest.mark.parametrize("make", MODELS)
def test_a_general_explorer_follows_each_control_of_the_model(name, make):
    model, support = make()
    explorer = getattr(tm.explore, name)(model, support=support)
    assert_no_text_collides(explorer.figure)
    for control, value in model.controls.items():
        slider = explorer.controls[control]
        assert slider.value == value
        before = slider.box.value, explorer.frame
        slider.handle.value += -6 if value == np.inf else 3
        assert explorer.problem is None
        assert slider.box.value != before[0] and explorer.frame != before[1]


@pytest.mark.parametrize("make", MODELS)
def test_one_step_of_a_slider_moves_the_curve_a_little(make):
    model, support = make()
    explorer = tm.explore.fisher(model, support)
    points = explorer.axes[0].lines[0].get_xdata()
    p = model.probability(points)
    for name, value in model.controls.items():
        stops = explorer.controls[name].stops
        if value != np.inf and name != "n":
            moved = model.replace(**{name: stops[stops.index(value) + 1]}).probability(points)
            assert 0.005 < abs(moved - p).max() / np.ptp(p) < 0.15, name


def test_the_best_axis_reaches_the_quantum_limit_of_a_state_with_no_formula():
    explorer = tm.explore.measurement_axis(*damped())
    truth = explorer.controls["truth"].value
    assert float(explorer.readout["F"]) == pytest.approx(damped()[0].cfi(truth), rel=1e-3)
    _, axes = np.linalg.eigh(damped()[0].sld(truth))
    up, down = axes[:, np.angle(axes[1] / axes[0]).argmax()]
    explorer.controls["polar"].value = np.degrees(2 * np.arctan2(abs(down), abs(up)))
    explorer.controls["azimuth"].value = np.angle(down / up, deg=True)
    assert explorer.readout["share"] == "100.0%"


def test_a_whole_number_moves_in_whole_steps():
    explorer = tm.explore.fisher(*whole())
    assert explorer.readout["F"] == "25"
    assert explorer.controls["n"].stops == list(range(1, 16))
    explorer.controls["n"].box.value = "40.2"
    assert explorer.readout["F"] == "1600"


def test_a_value_that_the_model_refuses_is_explained():
    explorer = tm.explore.fisher(*microseconds())
    explorer.controls["t"].box.value = "-1"
    assert explorer.problem.startswith("t must be")


def test_a_dephasing_time_that_starts_infinite_offers_the_scale_of_the_wait():
    stops = tm.explore.fisher(*microseconds()).controls["t2"].stops
    assert 1e-8 <= stops[0] < 1e-6 and 1e-5 < stops[-2] < 1e-2


def test_the_series_for_a_driven_qubit_gives_its_curves_and_its_estimates():
    H = sp.Matrix([[x / 2, width * sp.cos(5 * t)], [width * sp.cos(5 * t), -x / 2]])
    model = tm.Model.from_hamiltonian(H, x, [0, 1], t, [1, 0], {width: 1, t: 3})
    quick, points = tabulated(model, (2, 8)), np.linspace(2, 8, 50)
    assert quick is not model
    np.testing.assert_allclose(quick.probability(points), model.probability(points), atol=1e-9)
    np.testing.assert_allclose(quick.cfi(points), model.cfi(points), rtol=1e-5, atol=1e-8)
    explorer = tm.explore.posterior(model, tm.Uniform(4, 6), support=(2, 8))  # the truth is outside
    clicks = int(explorer.readout["clicks"].split()[0])
    exact = tm.posterior(model, tm.Uniform(4, 6), clicks, 8)
    assert explorer.readout["posterior s.d."] == f"{exact.std():.4g}"


@pytest.mark.parametrize(
    ("p", "resolution"),
    [
        (lambda x: np.where(x < 0.37, 0.2, 0.7), 0.1),
        (lambda x: np.abs(x - 0.37), 0.1),
        (lambda x: 0.9 * np.exp(-(((x - 0.37) / 1e-3) ** 2)), 1e-3),
        (lambda x: 1e-9 * x, 1),
        (lambda x: np.exp(-40 * x), 0.5),
    ],
)
def test_no_series_stands_in_for_a_step_a_kink_a_narrow_line_or_a_faint_signal(p, resolution):
    model = tm.Model.from_function(p, resolution)
    assert tabulated(model, (0, 1)) is model
