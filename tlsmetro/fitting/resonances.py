"""Fit the lines of a scan, and test that it holds as many as were asked for."""

from __future__ import annotations

import numpy as np

from .._checks import Array
from .._numerics import TINY
from .bumps import COARSE, FINE, FINEST, PI_PULSE, SMOOTH, grown, one_line, summits
from .curves import Range
from .lines import MAX_LINES, Lines
from .measurements import Measurements
from .result import Fit
from .scatter import PLAUSIBLE
from .valleys import SUPPORT, Valleys, search
from .verdict import CLEARLY, judge

SLIGHT = 1e-3  # a misfit below this share of the signal is a flaw of the shape, and no further line
GLITCH = 0.6  # a further line that owes this share of its gain to one setting is a stray point
ENOUGH = 40  # settings; among fewer, a true line may well rest on a single one
NEAR = np.linspace(-2, 2, 9)[:, None]  # in widths; where a line half as wide may hide in another
# The deviance that a further line must promise to be fitted: within a line, and anywhere.
HINT, FAR_HINT = 6, 15
LOOSELY = 1  # the deviance to within which fewer lines than those asked for are fitted


def fit_lines(data: Measurements, within: Range, lines: int) -> Fit:
    """Add one line at a time. The last one asked for must be needed, and a further one not."""
    curves = [Lines(data, within, number) for number in range(1, lines + 1)]
    for curve in curves[:-1]:
        curve.tolerance = LOOSELY
    first, doubt = curves[0], ""
    sparse = first.u.size < ENOUGH  # then there are many narrow valleys
    fits = [search(first, one_line(first, FINEST if sparse else COARSE))]
    # A misfit just where the line is may mean that a long pulse has slipped through the grid.
    if lines == 1 and not sparse and (fits[0].patterned or fits[0].reported.leverage > 1):
        fits = [search(first, np.vstack([fits[0].best[:5], one_line(first, FINE)]))]
    for curve in curves[1:]:
        fits.append(_grow(curve, fits[-1]))
    found = fits.pop()
    suspect = lines < MAX_LINES and (sparse or found.patterned or _may_hide_another(found))
    if suspect and _is_better(_grow(Lines(data, within, lines + 1), found, rival=found), found):
        doubt = f"The scan holds more lines than {lines}: fit lines={lines + 1}, or give a range."
    elif not all(_is_better(found, fewer) for fewer in fits):
        doubt = f"The data do not show {lines} lines: fit lines={lines - 1}."
    result = judge(found, "resonance frequency", doubt)
    if result.candidates and np.abs(found.best[:lines] - 0.5).max() > 0.5:
        return result.noting("The centre is extrapolated: it lies outside the scan.")
    return result


def _grow(curve: Lines, fewer: Valleys, rival: Valleys | None = None) -> Valleys:
    """Start from the summits of the signal, and from the fits that have one line `fewer`."""
    # The best of those may be a long pulse that mimics two lines, so the best smooth one grows too.
    smooth = fewer.points[fewer.curve.shapes(fewer.points).argmin()]
    places = [*summits(curve), *grown(fewer.curve, smooth)]
    starts = [[*place.T.flat, *form] for place in places for form in (SMOOTH, PI_PULSE)]
    form = fewer.best[2 * fewer.curve.lines :][:3]
    starts.append([*grown(fewer.curve, fewer.best)[0].T.flat, *form])
    return search(curve, np.array(starts), rival)


def _may_hide_another(found: Valleys) -> bool:
    """Rao's score test: what a small further line would gain, were all else fitted again.

    It is tried within each line, and where the residuals are largest.
    """
    centres, log_widths = grown(found.curve, found.best)[0].T[..., None]
    *lines, bump = (found.curve.u - centres) / np.exp(log_widths)
    detunings = np.vstack([bump, *(2 * (line - NEAR) for line in lines)])
    probes: Array = found.precision / (1 + detunings**2)
    overlaps = probes @ found.slopes.T
    norms = np.vecdot(probes, probes) - np.vecdot(overlaps, overlaps @ found.inverse) + TINY
    far, *near = (probes @ found.residuals) ** 2 / norms / found.scatter.variance + found.handicap
    return far > FAR_HINT or max(near) > HINT


def _is_better(more: Valleys, fewer: Valleys) -> bool:
    """Whether one more line is needed. Less evidence will do if it moves one of the others."""
    centres, before = more.best[: more.curve.lines], fewer.best[: fewer.curve.lines]
    moves, variance = np.abs(centres[:, None] - before).min(0), more.scatter.variance
    moved = moves**2 > PLAUSIBLE**2 * fewer.variance * fewer.inverse.diagonal()[: before.size]
    needed = max(SUPPORT if moved.any() else CLEARLY, SLIGHT * more.gains.sum() / variance)
    # A long pulse splits one line in two, so there a tie goes to the two lines.
    handicap = more.handicap - fewer.handicap
    gains = more.data.deviances(fewer.means) - more.data.deviances(more.means)
    stray = gains.size >= ENOUGH and gains.max() > GLITCH * (gains.sum() - handicap * variance)
    return not stray and more.lead(fewer) > needed + handicap and more.stands_out()
