"""Fit a curve, then ask: is there a signal, is it of this kind, and does anything else fit?"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .curves import MAX_FRINGES, Decay, Fringe, Range
from .measurements import Measurements
from .result import Fit
from .scatter import PLAUSIBLE, Z90
from .units import written
from .valleys import Valleys, search

CLEARLY = 22  # the deviance by which one more line, or a fringe, must improve a fit to be believed
SLOW = 3  # a fringe with fewer turns than this before it fades could be a plain decay
UNEXPLAINED = 0.1  # of a decay's signal; scatter above this could hide an oscillation
SWINGS = 1.3  # a curve that travels this many times its own range does not merely decay
# Two fringes beat if the residuals at these many turns from the fitted frequency hold this share of
# its power, and this much deviance. Noise gives them that about once in 1,000 times.
SIDEBANDS, BEAT_SHARE, BEAT_POWER = np.arange(-2, 3), 0.03, 29


def fit_fringe(data: Measurements, within: Range, quantity: str) -> Fit:
    """The frequency of a fringe or a Rabi oscillation, unless it beats or could be a decay."""
    found, doubt = _fit(curve := Fringe(data, within)), ""
    fringes, _, exponential, gaussian, *_ = found.best
    folded = abs(fringes - round(fringes * curve.step) / curve.step)  # as the delays see it
    if _beats(found):
        doubt = "The fringe beats, as two close frequencies do, so no one frequency describes it."
    slow = folded < SLOW * max(1, exponential, gaussian**0.5)
    if slow and found.lead(_fit(Decay(data))) < PLAUSIBLE**2:
        doubt = (
            "A decay or drift with no fringe fits too. If that is the experiment, the kind is "
            "'decay'; if not, take a longer scan, or detune further."
        )
    result = judge(found, quantity, doubt if found.stands_out() else "")
    note = f"Searched {_searched(found)}; a faster fringe could pass for this one."
    return result.noting(note) if result.status == "ok" else result


def _fit(curve: Fringe | Decay, rival: Valleys | None = None) -> Valleys:
    return search(curve, curve.starts(), rival)


def _beats(found: Valleys) -> bool:
    """Whether the residuals hold a second frequency, close to the fitted one."""
    residuals, used = found.residuals, 2 * SIDEBANDS.size  # each has a sine and a cosine
    waves = np.exp(2j * np.pi * np.outer(found.best[0] + SIDEBANDS, found.curve.u))
    power = 2 * np.sum(np.abs(waves @ residuals) ** 2) / residuals.size
    dof = found.scatter.dof - used
    if dof < used or not found.scatter.excessive or power < BEAT_SHARE * found.gain:
        return False
    return power > BEAT_POWER * (residuals @ residuals - power) / dof


def fit_decay(data: Measurements) -> Fit:
    """The time of a decay, unless the signal oscillates."""
    found, doubt = _fit(Decay(data)), ""
    scatter = found.scatter
    unexplained = scatter.deviance > UNEXPLAINED * found.gain
    if scatter.poor or (scatter.excessive and unexplained):
        resolved = min(found.curve.u.size / 2, MAX_FRINGES) / found.curve.span
        fringe = _fit(Fringe(data, (0, resolved)), rival=found)
        swings = np.abs(np.diff(fringe.means)).sum() > SWINGS * np.ptp(fringe.means)
        if swings and fringe.stands_out() and fringe.lead(found) > CLEARLY:
            doubt = "The signal oscillates: the kind is 'ramsey', or 'oscillation' for a pulse."
    return judge(found, "decay time", doubt)


def _searched(found: Valleys) -> str:
    curve = found.curve
    low, high = curve.value(curve.searched.clip(*curve.limits))
    return " to ".join(written(end, curve.data.unit, (high - low) / 10) for end in (low, high))


def judge(found: Valleys, quantity: str, doubt: str) -> Fit:
    """The estimate, unless there is a `doubt`, no signal, or no interval inside the search."""
    curve = found.curve
    fitted = dict(zip(curve.names, found.best, strict=True))
    predict = partial(curve.probability, found.best[0], **fitted)
    result = Fit(quantity, found.rows, predict, found.reported)
    if doubt:
        return result.noting(doubt)
    if not found.stands_out():
        return result.noting(f"No {curve.feature} stands out from the scatter, {_searched(found)}.")
    if found.is_glitch():
        return result.noting(
            f"The {curve.feature} rests on a single point, which may be a glitch: scan more finely."
        )
    components: list[dict[str, Any]] = []
    lower, upper = curve.searched.clip(*curve.limits)
    for line, (low, high) in sorted(enumerate(found.intervals()), key=lambda pair: pair[1][0]):
        if low <= lower or high >= upper:
            return result.noting(
                f"The best fit reaches the edge of the search, {_searched(found)}: "
                f"widen the range, or take a scan that covers the whole {curve.feature}."
            )
        centre, *interval = curve.value([found.best[line], low, high]).tolist()
        error = (interval[1] - interval[0]) / (2 * Z90 * found.scatter.student)
        nuisance, errors = found.nuisance(line)
        component = {"centre": centre, "error": error, "interval": tuple(interval)}
        components.append(component | {"nuisance": nuisance, "nuisance_error": errors})
    main = dict(max(components, key=lambda line: abs(line["nuisance"]["contrast"])))
    result = replace(result, candidates=(main.pop("centre"),), **main)
    rivals = found.rivals(high - low)
    if curve.lines > 1 or len(rivals) == 1:
        return replace(result, status="ok", components=components if curve.sloping else [])
    cure = "scan more widely or finely" if curve.sloping else "space the settings unevenly"
    candidates = tuple(curve.value(rivals).tolist())
    result = replace(result, status="ambiguous", candidates=candidates, interval=None)
    return result.noting(f"These fit about equally well: narrow the range, or {cure}.")
