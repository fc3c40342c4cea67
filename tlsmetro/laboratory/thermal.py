"""A temperature from excited-state counts, at one qubit frequency or several."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array
from ..models.builtin import Thermometer
from .likelihood import Z90, Scatter, deviances
from .reading import Counts
from .result import Fit
from .units import KELVIN_PER_HERTZ

LIMIT = -2 * np.log(0.05)  # where the likelihood is down to 5%: the exact limit for no counts


def fit_temperature(data: Counts, false_positive: float, false_negative: float) -> Fit:
    def probability(frequency: ArrayLike, log_t: Array | float) -> Array:
        qubit = Thermometer(gap=np.multiply(frequency, KELVIN_PER_HERTZ))
        excited = qubit.probability(np.exp(log_t))
        return false_positive + (1 - false_positive - false_negative) * excited

    pooled = data.pooled()
    assert data.settings is not None and pooled.settings is not None
    frequencies = pooled.settings

    def deviance(log_t: Array) -> Array:
        p = probability(frequencies, log_t[:, None])
        return deviances(pooled.counts, pooled.shots, p).sum(-1)

    # To rounding error, these ends are zero and infinite temperature.
    cold, hot = np.log(frequencies[[0, -1]] * KELVIN_PER_HERTZ * [1 / 34, 1e13])
    best = _least(deviance, cold, hot)
    least, at_cold, at_hot = deviance(np.array([best, cold, hot]))
    scatter = Scatter.about(probability(data.settings, best), data, 1)
    result = Fit("temperature", data, lambda frequency: probability(frequency, best), scatter)

    seen, shots = data.counts.sum(), data.shots.sum()
    ceiling = (1 + false_positive - false_negative) / 2
    nearest = np.clip(seen / shots, false_positive, ceiling)
    if deviances(seen, shots, nearest) > 3**2:
        fault = (
            f"no temperature gives more than {ceiling:.1%}. Are the two outcomes swapped?"
            if nearest == ceiling
            else f"false positives alone would give {false_positive:.2%}. Is that rate too high?"
        )
        note = f"Inconsistent with a thermal state: {seen / shots:.2%} of shots click, but {fault}"
        return replace(result, status="inconsistent", notes=(note,))

    def end(rise: float, side: float) -> float:
        level = least + rise * scatter.sigma**2
        return float(np.exp(_least(lambda log_t: np.abs(deviance(log_t) - level), best, side)))

    # A temperature is claimed only if the data tell it from both zero and infinity.
    rise = Z90**2 * scatter.sigma**2
    if at_cold - least <= rise and at_hot - least > LIMIT * scatter.sigma**2:
        note = "The counts cannot be told from zero temperature: take more shots, or a lower gap."
        return replace(result, status="upper limit", interval=(0, end(LIMIT, hot)), notes=(note,))
    if at_hot - least <= rise and at_cold - least > LIMIT * scatter.sigma**2:
        note = "The counts cannot be told from infinite temperature."
        interval = (end(LIMIT, cold), np.inf)
        return replace(result, status="lower limit", interval=interval, notes=(note,))
    if min(at_cold, at_hot) - least <= rise:
        return replace(result, notes=("Almost any temperature fits these counts.",))
    estimate, low, high = float(np.exp(best)), end(Z90**2, cold), end(Z90**2, hot)
    error = (end(1, hot) - end(1, cold)) / 2 * scatter.widening / scatter.sigma
    caveat = "No false positives are assumed. Any that the readout has make this too warm."
    result = replace(result, status="ok", notes=() if false_positive else (caveat,), error=error)
    return replace(result, estimate=estimate, interval=(low, high), candidates=(estimate,))


def _least(function: Callable[[Array], Array], start: float, stop: float) -> float:
    """Where a function with one valley is least, by zooming in on a grid."""
    for _ in range(8):
        grid = np.linspace(start, stop, 49)
        best = int(np.argmin(function(grid)))
        start, stop = grid[max(best - 1, 0)], grid[min(best + 1, 48)]
    return float(grid[best])
