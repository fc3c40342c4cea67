"""From a table to a frequency, a time or a temperature, with an error bar that the data support."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import count, fraction, interval, single
from .columns import MissingOption
from .curves import Range
from .lines import MAX_LINES
from .measurements import Measurements
from .reading import read_counts
from .resonances import fit_lines
from .result import Fit
from .thermal import fit_temperature
from .units import hertz, written
from .verdict import fit_decay, fit_fringe

MIN_SETTINGS, MAX_SETTINGS = 7, 100_000
# The kinds that each option is for.
USES = {
    "range": ("ramsey", "rabi", "oscillation"),
    "drive": ("ramsey",),
    "frequency": ("thermal",),
    "lines": ("rabi",),
}


def fit(
    kind: str,
    data: Any,
    *,
    x: str | None = None,
    y: str | None = None,
    unit: str | None = None,
    shots: int | str | None = None,
    error: str | None = None,
    lines: int = 1,
    range: Sequence[float | str] | None = None,
    drive: float | str | None = None,
    frequency: float | str | None = None,
    false_positive: float = 0,
    false_negative: float = 0,
) -> Fit:
    """Fit a laboratory's data, with no starting guess. Speaks Hz, seconds and kelvin.

    The fit maximises the likelihood, binomial for counts and Gaussian for an analogue signal, over
    the estimate and the nuisance parameters. Intervals come from the profile likelihood, and widen
    when the data scatter more than their noise allows. Data that allow several answers, or none,
    get no estimate.

    Parameters
    ----------
    kind : str
        ``"ramsey"`` (a fringe), ``"rabi"`` (a line), ``"thermal"`` (a population), ``"decay"``
        (T1 or an echo) or ``"oscillation"`` (Rabi, against pulse length or amplitude).
    data : path, DataFrame, dict of arrays, or anything that :func:`read_counts` takes or returns
    x, y, error : str, optional
        The columns that hold the setting, the signal and its standard deviation.
    unit : str, optional
        The unit of `x`, such as ``"ns"`` or ``"MHz"``, if its name gives none.
    shots : int or str, optional
        The shots behind each row, or the name of their column.
    lines : {1, 2, 3}
        The number of resonances in a ``"rabi"`` scan.
    range : (low, high), optional
        Where to search. Frequencies are numbers in Hz, or text such as ``"5GHz"``. A fringe is
        otherwise sought up to the Nyquist frequency.
    drive : float or str, optional
        Given this, a Ramsey fit estimates the qubit's frequency, drive ± fringe.
    frequency : float or str, optional
        The qubit's frequency in a thermal fit, unless the data hold it.
    false_positive, false_negative : float
        The readout's error rates, for a thermal fit.

    Returns
    -------
    Fit
        With ``status``, ``estimate``, ``error``, ``interval`` and ``nuisance``. It prints a report.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> clicks = [100, 90, 65, 35, 10, 0, 10, 35]
    >>> data = {"delay_ns": range(0, 800, 100), "counts": clicks, "shots": 100}
    >>> round(tm.fit("ramsey", data).estimate / 1e6, 1)
    1.0
    >>> volts = [5.02, 3.41, 2.49, 1.88, 1.55, 1.31, 1.21, 1.10, 1.07]
    >>> tm.fit("decay", {"wait": range(0, 90, 10), "volts": volts}, unit="us").headline
    'Decay time: 19.96 ± 0.26 µs'
    """
    reading = {"x": x, "y": y, "unit": unit, "shots": shots, "error": error}
    if not isinstance(data, Measurements):
        data = read_counts(kind, data, **reading)  # type: ignore[arg-type]
    elif data.kind != kind or any(reading.values()):
        raise ValueError(f"data was read as {data.kind!r}: give the table itself to read it anew")
    if (lines := count("lines", lines, 1)) > MAX_LINES:
        raise ValueError(f"lines must be at most {MAX_LINES}, got {lines}")
    given = {"range": range, "drive": drive, "frequency": frequency, "lines": lines > 1 or None}
    for name, value in given.items():
        if value is not None and kind not in USES[name]:
            raise ValueError(f"{name} is for {' and '.join(USES[name])} fits, not for {kind}")
    rates = {"false_positive": false_positive, "false_negative": false_negative}
    rates = {name: single(name, fraction(name, rate)) for name, rate in rates.items()}
    if (errors := sum(rates.values())) >= 1:
        raise ValueError(f"false_positive + false_negative must be below 1, got {errors:g}")
    distinct = data.pooled().signal.size
    if not (1 if kind == "thermal" else MIN_SETTINGS) <= distinct <= MAX_SETTINGS:
        raise ValueError(
            f"the data have {distinct:,} distinct settings; a fit takes at most "
            f"{MAX_SETTINGS:,}, and any but a thermal one needs at least {MIN_SETTINGS}"
        )
    search = None if range is None else _range(range, data)
    drive = None if drive is None else hertz("drive", drive)
    used = {"range": search, "drive": drive, "lines": lines if lines > 1 else None}
    data = replace(data, source=data.source | used | (rates if kind == "thermal" else {}))

    if kind == "thermal":
        return fit_temperature(_at(data, frequency), **rates)
    if kind == "decay":
        result = fit_decay(data)
    elif kind == "rabi":
        result = _resonance(data, search, lines)
    elif drive is not None:
        result = _qubit(data, search, drive)
    else:
        result = fit_fringe(data, search, f"{'fringe' if kind == 'ramsey' else 'Rabi'} frequency")
    note = "The fitted contrast and offset absorb readout errors, so the rates are not used."
    return result.noting(note) if errors else result


def _range(ends: Sequence[float | str], data: Measurements) -> Range:
    if np.shape(ends) != (2,):
        raise ValueError(f"range must be a pair (low, high), got {ends!r:.60}")
    ends = ends if data.base else [float(end) for end in ends]  # cycles per unit have no unit
    return interval("range", [hertz("range", end, signed=data.kind == "rabi") for end in ends])


def _at(data: Measurements, frequency: float | str | None) -> Measurements:
    """Thermal data with the qubit's frequency on every row."""
    if data.noise != "shots" and not (data.probability and data.signal.size > 2):
        raise MissingOption("a temperature needs counts, or at least three probabilities", "shots")
    if frequency is None and data.settings is not None:
        return data
    if frequency is None or not (value := hertz("frequency", frequency)):
        problem = "a thermal fit needs the qubit's frequency, and no column like 'qubit_GHz' has it"
        raise MissingOption(problem, "frequency")
    if data.settings is not None and not np.allclose(data.settings, value, rtol=1e-3, atol=0):
        raise ValueError(f"frequency is {written(value, 'Hz')}, but the data's column disagrees")
    source = data.source | {"frequency": value}
    return replace(data, settings=np.full(data.signal.size, value), source=source)


def _resonance(data: Measurements, search: Range, lines: int) -> Fit:
    """Fit the whole scan, or only the part in the range if other lines spoil the fit."""
    whole = fit_lines(data, search, lines)
    if not search or (whole.candidates and not whole.scatter.poor):
        return whole
    inside = (data.settings >= search[0]) & (data.settings <= search[1])
    if inside.all() or np.unique(data.settings[inside]).size < MIN_SETTINGS:
        return whole
    rows = {name: getattr(data, name)[inside] for name in ("settings", "signal", "weights")}
    part = fit_lines(replace(data, **rows), search, lines)
    note = "The whole scan does not fit, so only the rows in the range are used."
    misled = whole.candidates and whole.scatter.patterned  # by a line outside the range
    return part.noting(note) if part.candidates or misled else whole


def _qubit(data: Measurements, search: Range, drive: float) -> Fit:
    """The fringe gives the size of the detuning. Only a range can give its sign."""
    low, high = 0.0, np.inf
    if search and search[1] > drive / 2:  # a range that far below the drive is one for the fringe
        low, high = search
        search = max(0, low - drive, drive - high), max(high - drive, drive - low)
    fringe = fit_fringe(data, search, "qubit frequency")
    both = sorted(drive + sign * f for f in fringe.candidates for sign in (-1, 1))
    result = replace(fringe, candidates=tuple(f for f in both if low <= f <= high), interval=None)
    if len(result.candidates) > len(fringe.candidates):
        note = "A fringe cannot tell the sign of the detuning: move the drive, or give a range."
        return replace(result, status="ambiguous").noting(note)
    if fringe.interval is None:
        return result
    low, high = sorted(drive + np.copysign(fringe.interval, result.candidates[0] - drive))
    return replace(result, interval=(float(low), float(high)))
