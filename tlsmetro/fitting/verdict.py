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
    if found.scatter.excessive and _beats(found):
        doubt = "The fringe beats, as two close frequencies do, so no one frequency describes it."
    slow = folded < SLOW * max(1, exponential, gaussian**0.5)
    if slow and found.lead(_fit(Decay(data))) < PLAUSIBLE**2:
        doubt = (
            "A decay or drift with no fringe fits too. If that is the experiment, the kind is "
            "'decay'; if not, take a longer scan, or detune further."
        )
    result = judge(found, quantity, doubt if found.stands_out() else "")
    note = f"Searched {curve.covered}; a faster fringe could pass for this one."
    return result.noting(note) if result.status == "ok" else result


def _fit(curve: Fringe | Decay, rival: Valleys | None = None) -> Valleys:
    return search(curve, curve.starts(), rival)


def _beats(found: Valleys) -> bool:
    """Whether the residuals hold a second frequency, close to the fitted one."""
    residuals, used = found.residuals, 2 * SIDEBANDS.size  # each has a sine and a cosine
    waves = np.exp(2j * np.pi * np.outer(found.best[0] + SIDEBANDS, found.curve.u))
    power = 2 * np.sum(np.abs(waves @ residuals) ** 2) / residuals.size
    dof = found.scatter.dof - used
    strong = dof >= used and power > BEAT_SHARE * found.gains.sum()
    return strong and power * dof > BEAT_POWER * (residuals @ residuals - power)


def fit_decay(data: Measurements) -> Fit:
    """The time of a decay, unless the signal oscillates."""
    found, doubt = _fit(Decay(data)), ""
    scatter = found.scatter
    unexplained = scatter.deviance > UNEXPLAINED * found.gains.sum()
    if scatter.poor or (scatter.excessive and unexplained):
        resolved = min(found.curve.u.size / 2, MAX_FRINGES) / found.curve.span
        fringe = _fit(Fringe(data, (0, resolved)), rival=found)
        swings = np.abs(np.diff(fringe.means)).sum() > SWINGS * np.ptp(fringe.means)
        if swings and fringe.stands_out() and fringe.lead(found) > CLEARLY:
            doubt = "The signal oscillates: the kind is 'ramsey', or 'oscillation' for a pulse."
    return judge(found, "decay time", doubt)


def judge(found: Valleys, quantity: str, doubt: str) -> Fit:
    """The estimate, unless there is a `doubt`, no signal, or no interval inside the search."""
    curve, feature = found.curve, found.curve.feature
    fitted = dict(zip(curve.names, found.best, strict=True))
    predict = partial(curve.probability, found.best[0], **fitted)
    result = Fit(quantity, found.rows, predict, found.reported)
    if doubt:
        return result.noting(doubt)
    if not found.stands_out():
        return result.noting(f"No {feature} stands out from the scatter, {curve.covered}.")
    if found.is_glitch():
        return result.noting(
            f"The {feature} rests on a single point, which may be a glitch: scan more finely."
        )
    intervals = found.intervals()
    if intervals.min() <= curve.believed[0] or intervals.max() >= curve.believed[1]:
        return result.noting(
            f"The best fit reaches the edge of the search, {curve.covered}: "
            f"widen the range, or take a scan that covers the whole {feature}."
        )
    lines: list[dict[str, Any]] = []
    for line in found.best[: curve.lines].argsort():
        centre, low, high = curve.value([found.best[line], *intervals[line]]).tolist()
        error = (high - low) / (2 * Z90 * found.scatter.student)
        lines.append(
            {"centre": centre, "error": error, "interval": (low, high)} | found.nuisance(line)
        )
    main = dict(max(lines, key=lambda line: abs(line["nuisance"]["contrast"])))
    result = replace(result, candidates=(main.pop("centre"),), **main)
    rivals = found.rivals(np.ptp(intervals))
    if curve.lines > 1 or len(rivals) == 1 or not curve.cure:
        return replace(result, status="ok", components=lines if curve.sloping else [])
    candidates = tuple(curve.value(rivals).tolist())
    result = replace(result, status="ambiguous", candidates=candidates, interval=None)
    return result.noting(f"These fit about equally well: narrow the range, or {curve.cure}.")
