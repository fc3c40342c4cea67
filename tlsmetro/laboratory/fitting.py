"""From counts to a frequency or a temperature, with an error bar that the data support."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, fraction, interval, single
from .curves import Curve, Drift, Fringe, Line
from .likelihood import Z90, Scatter, deviances, minimise, profile
from .reading import Counts, read_counts
from .result import Fit
from .thermal import fit_temperature
from .units import hertz, written

MIN_SETTINGS, MAX_SETTINGS = 7, 100_000
USES = {"range": "ramsey and rabi", "drive": "ramsey", "frequency": "thermal"}
FALSE_ALARM = 0.003  # the chance that flat data may have of giving a frequency


def fit(
    kind: str,
    data: Any,
    *,
    range: Sequence[float | str] | None = None,
    drive: float | str | None = None,
    frequency: float | str | None = None,
    false_positive: float = 0,
    false_negative: float = 0,
) -> Fit:
    """Fit a ``"ramsey"`` fringe, a ``"rabi"`` line or ``"thermal"`` counts. Speaks Hz and kelvin.

    The fit maximises the binomial likelihood over the frequency and the nuisance parameters
    (contrast, offset, phase, decay, pulse length), by a global search with no starting guess.
    Intervals come from the profile likelihood, and widen when the scatter exceeds shot noise.

    `data` is anything that :func:`read_counts` takes or returns. Frequencies are numbers in Hz or
    text such as ``"5GHz"``. `range` is the pair (low, high) in which to search; a Ramsey search
    otherwise ends at the Nyquist frequency. Given the `drive`, a Ramsey fit estimates the qubit's
    frequency, drive ± fringe. A thermal fit takes the qubit's `frequency`, unless the data hold it,
    and the readout's `false_positive` and `false_negative` rates.

    The result has ``estimate``, ``error``, ``interval``, ``candidates``, ``deviance_per_dof`` and
    ``status``, and prints as a report.

    >>> import tlsmetro as tm
    >>> clicks = [100, 90, 65, 35, 10, 0, 10, 35]
    >>> data = {"delay_ns": range(0, 800, 100), "counts": clicks, "shots": 100}
    >>> round(tm.fit("ramsey", data).estimate / 1e6, 1)
    1.0
    >>> tm.fit("thermal", {"counts": 100, "shots": 10_000}, frequency="5GHz").headline
    'Temperature: 52.2 ± 1.1 mK'
    """
    counts = data if isinstance(data, Counts) else read_counts(kind, data)
    if counts.kind != kind:
        raise ValueError(f"data was read as {counts.kind!r}, but kind is {kind!r}")
    for name, value in {"range": range, "drive": drive, "frequency": frequency}.items():
        if value is not None and kind not in USES[name]:
            raise ValueError(f"{name} is for {USES[name]} fits, not for {kind}")
    false_positive = single("false_positive", fraction("false_positive", false_positive))
    false_negative = single("false_negative", fraction("false_negative", false_negative))
    if (errors := false_positive + false_negative) >= 1:
        raise ValueError(f"false_positive + false_negative must be below 1, got {errors:g}")
    pooled = counts.pooled()
    if not (1 if kind == "thermal" else MIN_SETTINGS) <= pooled.shots.size <= MAX_SETTINGS:
        raise ValueError(
            f"the data have {pooled.shots.size:,} distinct settings; a fit takes at most "
            f"{MAX_SETTINGS:,}, and a fringe or line needs at least {MIN_SETTINGS}"
        )
    if kind == "thermal":
        return fit_temperature(_at(counts, frequency), false_positive, false_negative)

    search = None
    if range is not None:
        if np.shape(range) != (2,):
            raise ValueError(f"range must be a pair (low, high), got {range!r:.60}")
        search = interval("range", [hertz("range", end, signed=kind == "rabi") for end in range])
    if kind == "rabi":
        result = _resonance(counts, search)
    elif drive is None:
        result = _frequency(Fringe(pooled, search), counts, "fringe frequency")
    else:
        result = _qubit(counts, search, hertz("drive", drive))
    note = "The fitted contrast and offset absorb readout errors, so the rates are not used."
    return replace(result, notes=(*result.notes, note)) if errors else result


def _at(data: Counts, frequency: float | str | None) -> Counts:
    """Thermal data with the qubit's frequency on every row."""
    if frequency is None and data.settings is not None:
        return data
    if frequency is None or not (value := hertz("frequency", frequency)):
        raise ValueError(
            "a thermal fit needs the qubit's frequency, above zero: give frequency (--frequency "
            "5GHz) or a column like 'frequency_GHz'"
        )
    if data.settings is not None and not np.allclose(data.settings, value, rtol=1e-3, atol=0):
        raise ValueError(f"frequency is {written(value, 'Hz')}, but the data's column disagrees")
    return replace(data, settings=np.full(data.shots.size, value))


def _resonance(data: Counts, search: tuple[float, float] | None) -> Fit:
    """Fit the whole scan, or only the part in the range if other lines spoil the fit."""
    whole = _frequency(Line(data.pooled(), search), data, "resonance frequency")
    if not search or not whole.scatter.poor or data.settings is None:
        return whole
    inside = (data.settings >= search[0]) & (data.settings <= search[1])
    part = Counts("rabi", data.settings[inside], data.counts[inside], data.shots[inside])
    if inside.all() or np.unique(data.settings[inside]).size < MIN_SETTINGS:
        return whole
    result = _frequency(Line(part.pooled(), search), part, whole.quantity)
    note = "One line does not fit the whole scan, so only the rows in the range are used."
    return replace(result, notes=(*result.notes, note)) if result.candidates else whole


def _qubit(data: Counts, search: tuple[float, float] | None, drive: float) -> Fit:
    """The fringe gives the size of the detuning. Only a range can give its sign."""
    low, high = 0.0, np.inf
    if search and search[1] > drive / 2:  # a range that far below the drive is one for the fringe
        low, high = search
        search = max(0, low - drive, drive - high), max(high - drive, drive - low)
    fringe = _frequency(Fringe(data.pooled(), search), data, "qubit frequency")
    values = sorted(drive + sign * f for f in fringe.candidates for sign in (-1, 1))
    found = replace(fringe, candidates=tuple(f for f in values if low <= f <= high))
    if len(found.candidates) > len(fringe.candidates):
        note = "A fringe cannot tell the sign of the detuning: move the drive, or give a range."
        found = replace(found, status="ambiguous", notes=(*found.notes, note))
        return replace(found, estimate=None, interval=None)
    if fringe.interval is None:
        return found
    (estimate,) = found.candidates
    low, high = sorted(drive + float(np.sign(estimate - drive)) * f for f in fringe.interval)
    return replace(found, estimate=estimate, interval=(low, high))


def _frequency(curve: Curve, data: Counts, quantity: str) -> Fit:
    """Fit a curve, then ask: is there a signal, is it pinned down, and does anything else fit?"""
    starts = curve.starts()
    for attempt in range(5):
        points, deviance, fisher = minimise(curve, starts)
        order = np.argsort(deviance)
        points, deviance = points[order], deviance[order]
        result = _assess(curve, points[0], data, quantity)
        reason = _no_signal(curve, points[0], result.scatter)
        # Look harder before blaming the data, or trusting a fit that may have rivals.
        settled = result.scatter.p_value >= 0.01 and (reason or curve.clear(points[0]))
        if attempt == 0 and not settled:
            starts = np.vstack([points[:4], curve.starts(thorough=True)])
            continue
        if reason:
            return replace(result, notes=(reason,))
        sigma = result.scatter.sigma
        ends, reached = profile(curve, points[0], fisher[order[0]], sigma * np.r_[-3, -Z90, Z90, 3])
        if reached.min() > deviance[0] - 0.1 * sigma**2:
            break
        starts = np.vstack([points, ends])  # the profile has stumbled on a better fit

    lowest, low, high, highest = ends[:, 0]
    plausible = deviance[0] + (3 * sigma) ** 2
    rivals = points[deviance < plausible, 0]
    if isinstance(curve, Fringe):
        drift = Drift(data.pooled())
        if min(lowest, *rivals) < 0.02 or minimise(drift, drift.starts())[1].min() < plausible:
            note = "A decay or drift with no fringe fits too: use longer delays, or detune further."
            return replace(result, notes=(note,))
    if low <= curve.bounds[0, 0] or high >= curve.bounds[1, 0]:
        note = f"The best fit reaches the edge of the search, {_searched(curve)}: widen the "
        return replace(result, notes=(note + "range, or take a scan that covers it.",))
    found = [rivals[0]]
    for x in rivals:
        if np.abs(np.subtract(found, x)).min() > max(highest - rivals[0], rivals[0] - lowest):
            found.append(x)
    near = points[(deviance < deviance[0] + (Z90 * sigma) ** 2), 0]
    near = np.r_[low, high, near[(near > lowest) & (near < highest)]]
    low, high = (curve.origin + curve.unit * np.r_[near.min(), near.max()]).tolist()
    result = replace(
        result,
        error=(high - low) / (2 * Z90) * result.scatter.widening / sigma,
        candidates=tuple((curve.origin + curve.unit * np.sort(found)).tolist()),
    )
    if len(found) > 1:
        cure = "space the delays unevenly" if isinstance(curve, Fringe) else "scan more finely"
        note = f"These fit about equally well: narrow the range, or {cure}."
        return replace(result, status="ambiguous", notes=(note,))
    note = f"Searched {_searched(curve)}; a faster fringe could pass for this one."
    if isinstance(curve, Line):
        note = "" if 0 <= found[0] <= 1 else "The centre is extrapolated: it lies outside the scan."
    result = replace(result, status="ok", notes=(note,) if note else ())
    return replace(result, estimate=result.candidates[0], interval=(low, high))


def _searched(curve: Curve) -> str:
    low, high = curve.origin + curve.unit * curve.bounds[:, 0]
    return " to ".join(written(end, "Hz", (high - low) / 10) for end in (low, high))


def _assess(curve: Curve, best: Array, data: Counts, quantity: str) -> Fit:
    def probability(settings: ArrayLike) -> Array:
        u = (np.asarray(settings, dtype=float) - curve.first) / curve.span
        return curve.probability(best, u.ravel()).reshape(u.shape)

    free = int(np.sum((best > curve.bounds[0]) & (best < curve.bounds[1])))
    # Pooling repeats shows a wrong curve best; keeping them apart shows drift between them.
    views = [view for view in (data, data.pooled()) if view.settings is not None]
    scatters = [Scatter.about(probability(np.asarray(v.settings)), v, free) for v in views]
    scatter = max(scatters, key=lambda scatter: scatter.widening)
    nuisance = {name: float(value) for name, value in curve.describe(best).items()}
    return Fit(quantity, data, probability, scatter, nuisance=nuisance)


def _no_signal(curve: Curve, best: Array, scatter: Scatter) -> str:
    """Why the curve is no better than a constant, if it is not."""
    k, n = curve.counts, curve.shots
    fitted = deviances(k, n, curve.probability(best, curve.u))
    gains = deviances(k, n, curve.mean) - fitted
    # An F test, times the places searched. Shot noise counts as extra degrees of freedom, and as
    # few of them when the scatter casts doubt on it.
    dof = scatter.dof + (4 if scatter.excessive else min(30, 4 + scatter.dof))
    noise = dof + scatter.dof * max(scatter.dispersion - 1, 0)
    if curve.trials * (1 + max(gains.sum(), 0) / noise) ** (-dof / 2) > FALSE_ALARM:
        return f"No {curve.name} stands out from the scatter, from {_searched(curve)}."
    rest = np.arange(k.size) != np.argmax(gains)
    flat = deviances(k[rest], n[rest], k[rest].sum() / n[rest].sum())
    if np.sum(flat - fitted[rest]) < 12 * scatter.widening**2:
        return f"The {curve.name} rests on a single point, which may be a glitch: scan more finely."
    return ""
