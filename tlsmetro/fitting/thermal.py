"""A temperature from the excited population, at one qubit frequency or several."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from .._checks import Array
from .._numerics import find_roots
from .measurements import Measurements
from .result import Fit
from .scatter import PLAUSIBLE, Z90, Scatter, reweighted
from .units import KELVIN_PER_HERTZ

LIMIT = -2 * np.log(0.05)  # where the likelihood is down to 5%: the exact limit for no counts
COLD, HOT = 1 / 34, 1e13  # in units of hf/k; zero and infinite temperature, to rounding error
GRID, ZOOMS = 21, 10  # each zoom is tenfold, so the last reaches rounding error
TOLERANCE = 1e-8  # of a root, as a share of its bracket


def detected(floor: float, gain: float, temperature: ArrayLike, frequency: ArrayLike) -> Array:
    """The click probability: floor + gain/(1 + exp(hf/kT)), as in `tlsmetro.Thermometer`."""
    return floor + gain * expit(-KELVIN_PER_HERTZ * np.divide(frequency, temperature))


def fit_temperature(data: Measurements, false_positive: float, false_negative: float) -> Fit:
    model = partial(detected, false_positive, 1 - false_positive - false_negative)
    pooled = data.pooled()
    cold, hot = np.log(KELVIN_PER_HERTZ * pooled.settings[[0, -1]] * [COLD, HOT])

    def deviance(log_t: Array) -> Array:
        return pooled.law.deviance(model(np.exp(log_t)[:, None], pooled.settings)).sum(-1)

    best = _least(deviance, cold, hot)
    if data.noise == "scatter":
        data = reweighted(data, model(np.exp(best), data.settings), 1 / data.signal.size)
        pooled = data.pooled()
        best = _least(deviance, cold, hot)
    estimate, (least, at_cold, at_hot) = float(np.exp(best)), deviance(np.array([best, cold, hot]))
    scatter = Scatter.about(model(estimate, data.settings), data, 1)
    result = Fit("temperature", data, partial(model, estimate), scatter)
    if reason := _not_thermal(data, false_positive, false_negative):
        return replace(result, status="inconsistent").noting(reason)

    # On each side of the best, where the deviance has risen by each of these.
    unit = scatter.variance * scatter.student**2
    levels = least + np.repeat([Z90**2, LIMIT], 2) * unit
    outer, inner = np.tile([cold, hot], 2), np.full(4, best)
    ends = find_roots(lambda x, which: deviance(x) - levels[which], outer, inner, TOLERANCE)
    low, high, least_t, most_t = np.exp(ends).tolist()

    # A temperature is claimed only if the data tell it from both zero and infinity.
    to_cold, to_hot = (at_cold - least) / unit, (at_hot - least) / unit
    if to_cold <= Z90**2 and to_hot > LIMIT:
        note = "The counts cannot be told from zero temperature: take more shots, or a lower gap."
        return replace(result, status="upper limit", interval=(0, most_t)).noting(note)
    if to_hot <= Z90**2 and to_cold > LIMIT:
        note = "The counts cannot be told from infinite temperature."
        return replace(result, status="lower limit", interval=(least_t, np.inf)).noting(note)
    if min(to_cold, to_hot) <= Z90**2:
        return result.noting("Almost any temperature fits these counts.")
    error = (high - low) / (2 * Z90 * scatter.student)
    result = replace(result, status="ok", candidates=(estimate,), error=error, interval=(low, high))
    caveat = "No false positives are assumed. Any that the readout has make this too warm."
    return result if false_positive else result.noting(caveat)


def _not_thermal(data: Measurements, false_positive: float, false_negative: float) -> str:
    """Why no temperature can give this share of clicks, if none can."""
    whole = data.merged(np.zeros(data.signal.size, int))
    ceiling = (1 + false_positive - false_negative) / 2  # at infinite temperature
    if whole.deviances(whole.signal.clip(false_positive, ceiling)) <= PLAUSIBLE**2:
        return ""
    fault = (
        f"no temperature gives more than {ceiling:.1%}. Are the two outcomes swapped?"
        if whole.signal > ceiling
        else f"false positives alone would give {false_positive:.2%}. Is that rate too high?"
    )
    return f"Inconsistent with a thermal state: {whole.signal[0]:.2%} of shots click, but {fault}"


def _least(function: Callable[[Array], Array], start: float, stop: float) -> float:
    """Where a function with one valley is least, by zooming in on a grid.

    A root of the slope would not do: towards zero temperature the deviance is quite flat.
    """
    for _ in range(ZOOMS):
        grid = np.linspace(start, stop, GRID)
        best = int(np.argmin(function(grid)))
        start, stop = grid[max(best - 1, 0)], grid[min(best + 1, GRID - 1)]
    return float(grid[best])
