"""The curves' slopes are those of their formulas, and the formulas those of the models."""

import numpy as np
import pytest

import tlsmetro as tm
from tlsmetro.fitting.curves import Decay, Fringe
from tlsmetro.fitting.lines import Lines, line_shape
from tlsmetro.fitting.thermal import detected
from tlsmetro.fitting.units import KELVIN_PER_HERTZ
from tlsmetro.fitting.valleys import search

DATA = tm.read_counts("ramsey", {"delay_s": np.linspace(0.1, 0.9, 20), "counts": 1, "shots": 2})


@pytest.mark.parametrize(
    ("curve", "point"),
    [
        (Fringe(DATA, None), [2.3, 0.4, 0.7, 1.1, 0.1, 0.8]),
        (Decay(DATA), [-1, 1.4, 0.9, 0.2]),
        (Lines(DATA, None, 1), [0.4, -1.5, -0.3, 1.2, 0.6, 0.1, 0.2, 0.9]),
        (Lines(DATA, None, 2), [0.3, 0.6, -2, -1.5, 0.7, 1.9, 0.6, 0.1, 0.2, 0.9, 0.5]),
    ],
)
def test_slopes(curve, point):
    point, nudges = np.array(point)[:, None], 1e-6 * np.eye(len(point))
    above, below = (curve.trace(curve.u, (point + d)[..., None])[0] for d in (nudges, -nudges))
    np.testing.assert_allclose(curve.trace(curve.u, point)[1], (above - below) / 2e-6, atol=1e-7)


def test_a_curve_is_a_model_whose_posterior_agrees_with_the_fit():
    t = np.linspace(0, 3e-6, 40)
    clicks = np.random.default_rng(0).binomial(1000, 0.05 + 0.9 * np.exp(-t / 1e-6))
    curve = Decay(tm.read_counts("decay", {"delay_s": t, "counts": clicks, "shots": 1000}))
    found = search(curve, curve.starts())
    controls = dict(zip(curve.names[1:], found.best[1:], strict=True))
    model = tm.Model(curve, setting=t, **controls)
    posterior = tm.posterior(model, tm.Uniform(-3, 1), clicks, 1000)
    fisher = found.slopes[0] @ found.slopes[0]
    assert 1000 * model.cfi(found.best[0]).sum() == pytest.approx(fisher, rel=1e-4)
    assert posterior.mean() == pytest.approx(found.best[0], abs=0.1 * fisher**-0.5)


def test_ideal_curves_are_the_built_in_models():
    u = np.linspace(0, 1, 9)
    fringe, _ = Fringe(DATA, None).trace(u, [2.3, 0.4, 0.7, 0, 0, 1])
    assert fringe == pytest.approx(tm.Ramsey(t=u, phase=0.4, t2=1 / 0.7).probability(4.6 * np.pi))
    line = line_shape(5 * u, 1, np.log(4.0), 1)[0]
    assert line == pytest.approx(tm.Rabi(omega=0, b0=0.5, t=4).probability(5 * u))
    thermometer = tm.Thermometer(gap=5e9 * KELVIN_PER_HERTZ).with_readout(0.02, 0.1)
    assert detected(0.02, 0.88, 0.06, 5e9) == pytest.approx(thermometer.probability(0.06))
