"""Read the settings and the signal from a user's table, and check every row."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._checks import MAX_SHOTS, Array, choice, count
from .cells import SAMPLE, decimal_mark, numbers
from .columns import COUNTS, FRACTION, KINDS, PROBABILITY, VAGUE, Column, Roles
from .measurements import Measurements
from .tables import Table, check_rows, load
from .units import SCALES, is_unit, scale

MAX_VALUE = 1e30  # as good as infinite, and safe to square
ROUNDING = 1e-7  # of an analogue signal's spread; its noise is taken to be no smaller
CLOCK = 1  # seconds; a column that reaches this may tell the time of day, and not a delay
FAINT = 0.1  # "probabilities" that all lie below this, and are no whole counts, may be volts
CORRECTED = 0.2  # how far beyond 0 and 1 a probability may lie, once corrected for the readout
# A word like these may mark a multiple of the setting: 2π f, say, or steps of "10 ns".
SCALED = re.compile(r"omega|ω|angular|rad|2?π|half|x?\d+")
OTHER_KINDS = {
    "s": "If it is a drive's frequency, the kind is 'rabi'",
    "Hz": "If it is a pulse's length or amplitude, the kind is 'oscillation', and if a delay, "
    "'ramsey' or 'decay'",
}


def read_counts(
    kind: str,
    data: Any,
    *,
    columns: Sequence[str] | None = None,
    x: str | None = None,
    y: str | None = None,
    unit: str | None = None,
    shots: int | str | None = None,
    error: str | None = None,
) -> Measurements:
    """Read a table of counts, single shots, probabilities or analogue values, ready to fit.

    A table with one sensible reading needs no options. Otherwise the ValueError lists its columns
    and names the option to give. A row with a missing value is skipped, and any other bad row is
    refused by its number. Single shots at one setting are added up.

    Parameters
    ----------
    kind : {"ramsey", "rabi", "thermal", "decay", "oscillation"}
    data : path, open file, bytes, DataFrame, dict of arrays, structured array or 2-D array
        A file is CSV, TSV, xlsx or npz.
    columns : list of str, optional
        Names for the columns of a 2-D array. Without them they are called "1", "2" and so on.
    x, y, error : str, optional
        The names of the columns that hold the setting, the signal and its standard deviation.
    unit : str, optional
        The unit of `x`, such as ``"ns"`` or ``"MHz"``, if its name gives none.
    shots : int or str, optional
        The shots behind each row, or the name of their column.

    Returns
    -------
    Measurements
        With the arrays ``settings`` (s or Hz), ``signal``, ``counts`` and ``shots``.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> data = tm.read_counts("rabi", {"drive [GHz]": [5, 5, 6], "outcome": [1, 0, 1]})
    >>> data.settings, data.counts, data.shots
    (array([5.e+09, 6.e+09]), array([1., 1.]), array([2., 1.]))
    """
    choice("kind", kind, KINDS)
    table = load(data, columns)
    if not any(column.cells.size for column in table.columns):
        raise ValueError("the table has no rows of data")
    named = shots if isinstance(shots, str) else None
    roles = Roles(table.columns, kind, x=x, y=y, shots=named, error=error)
    if shots is not None and not named:
        roles["shots"] = Column(str(count("shots", shots, 1)), np.array(shots))
    rows = _Rows(table, roles)
    settings, base = None, KINDS[kind].base
    if "x" in roles:
        base, unit = _unit(roles, unit)
        settings = rows.values["x"] * (scale(unit or "", base) or 1)
        rows.require("x", (settings >= 0) | (base != "s"), "zero or positive")
        rows.require("x", (settings > 0) | (kind != "thermal"), "positive")
        # Whole seconds under a vague name are the setting only if nothing else could be.
        vague = x is None and roles["x"].words.isdisjoint(KINDS[kind].words.split())
        if base == "s" and vague and settings.max() >= CLOCK:
            for other in filter(Column.varies, roles.spare()):
                clock = roles["x"].name
                roles.refuse(f"{clock!r} may be a clock, and {other.name!r} the setting", "x")

    signal, weights, noise = _signal(rows, shots is not None, error is not None)
    path = data if hasattr(data, "items") else getattr(data, "name", data)  # a Series has a name
    names = {role: column.name for role, column in roles.items()}
    source = {
        "file": os.path.basename(path) if isinstance(path, str) else None,
        "x": names.get("x"),
        "unit": unit,
        "y": names["y"],
        "shots": names.get("shots") if noise == "shots" else None,
        "error": names["error"] if noise == "column" else None,
        "skipped_rows": rows.skipped,
    }
    result = Measurements(kind, settings, signal, weights, noise, base, rows.probability, source)
    return result.pooled() if noise == "shots" and weights.max() == 1 else result


class _Rows:
    """The `values` of each role as numbers, in the rows where none is missing."""

    def __init__(self, table: Table, roles: Roles) -> None:
        self.roles, y = roles, roles["y"]
        named = y.is_named(PROBABILITY) and not y.is_named(COUNTS)
        self.probability = named or bool(FRACTION.search(y.name))
        self.cells = {role: _aligned(column, roles) for role, column in roles.items()}
        self.numbers = np.array(table.rows[: self.cells["y"].size])
        texts = [cells[:SAMPLE] for cells in self.cells.values() if cells.dtype.kind not in "biuf"]
        mark = decimal_mark(cell for cells in texts for cell in cells)
        decimal, self.values = mark or table.decimal, {}
        for role, cells in self.cells.items():
            percent = 0.01 if "%" in roles[role].name and role != "x" else 1
            self.values[role] = numbers(cells, decimal, 0.01 / percent) * percent
            bad = np.abs(self.values[role]) >= MAX_VALUE
            self.require(role, ~bad, f"a finite number like 12{decimal}5")
            if not mark and cells.dtype == object:
                self._require_plain(role, decimal)
        whole = ~np.isnan(sum(self.values.values()))
        if not whole.any():
            raise ValueError(f"every row lacks one of {[c.name for c in roles.values()]}")
        self.skipped, self.numbers = self.numbers[~whole].tolist(), self.numbers[whole]
        for role in roles:
            self.values[role], self.cells[role] = self.values[role][whole], self.cells[role][whole]

    def require(self, role: str, valid: Any, allowed: str) -> None:
        if not np.all(valid):
            row, name = np.argmin(valid), self.roles[role].name
            cell = str(self.cells[role][row])
            raise ValueError(f"row {self.numbers[row]}: {name!r} must be {allowed}, got {cell:.40}")

    def _require_plain(self, role: str, decimal: str) -> None:
        """Refuse a cell such as 1,250, when no other cell shows what its mark means."""
        words = [
            cell.strip() if isinstance(cell, str) else "" for cell in self.cells[role][:SAMPLE]
        ]
        whole = role == "shots" or self.roles[role].is_named(COUNTS)  # these have no decimals
        doubtful = set() if whole else {".", ","} - {decimal}
        if any(re.fullmatch(r"\d{3}", word) for word in words):  # beside 750, 1.000 may be 1000
            doubtful.add(decimal)
        advice = "saved without thousands separators, or with a fourth decimal. It is ambiguous"
        self.require(role, [doubtful.isdisjoint(word) for word in words], advice)


def _aligned(column: Column, roles: Roles) -> np.ndarray:
    """A cell for each row. In a block, such as delays × shots, a list lies where it fits."""
    largest = max(roles.values(), key=lambda other: other.cells.size)
    cells, shape = column.cells, largest.cells.shape
    check_rows(largest.cells.size)
    if cells.squeeze().shape == largest.cells.squeeze().shape:
        return cells.ravel()
    if cells.ndim == 1 and shape.count(cells.size) == 1:
        cells = cells.reshape([n if n == cells.size else 1 for n in shape])
    fits = cells.ndim == len(shape) and np.all(
        np.equal(cells.shape, shape) | np.equal(cells.shape, 1)
    )
    if not fits and cells.size != 1:
        raise ValueError(
            f"{column.name!r} {cells.shape} and {largest.name!r} {shape} do not broadcast in just "
            "one way: give a value for each row, or mark the axis, as in delays[:, None]"
        )
    return np.broadcast_to(cells if fits else cells.ravel(), shape).ravel()


def _unit(roles: Roles, given: str | None) -> tuple[str, Any]:
    """The base unit of the setting (none for an amplitude), and the unit that it is written in."""
    (quantity, base, words), column = KINDS[roles.kind], roles["x"]
    stated = column.units[base]
    if stated and not given and any(map(SCALED.fullmatch, column.words)):
        roles.refuse(f"{column.name!r} may hold a multiple of the {quantity}", "unit")
    found = {scale(unit, base): unit for unit in (*stated, given) if unit}
    if len(found) > 1 and given:
        raise ValueError(f"unit is {given!r}, but column {column.name!r} is in {stated[0]}")
    if len(found) == 1 and None not in found:
        return base, found.popitem()[1]
    timed = column.words & set(f"{words} {VAGUE[base]} delay wait".split())
    if roles.kind == "oscillation" and not (timed or column.units["Hz"] or is_unit(given or "")):
        return "", given
    return roles.refuse(
        f"column {column.name!r} must state the unit of the {quantity}, one of "
        f"{', '.join(SCALES[base])}{f', got {given!r}' * bool(given)}. {OTHER_KINDS[base]}",
        "unit",
    )


def _signal(rows: _Rows, given_shots: bool, given_error: bool) -> tuple[Array, Array, str]:
    """The signal, its weights, and where they come from: "shots", a "column" or the "scatter"."""
    y, shots, errors = rows.values["y"], rows.values.get("shots"), rows.values.get("error")
    if shots is None and not rows.probability and np.isin(y, (0, 1)).all():
        shots = np.ones(y.size)  # a row for each shot
    if shots is not None and not given_error:
        counts = _counts(rows, y, shots, given_shots)
        if counts is not None:
            return counts / shots, shots, "shots"
    if given_error:
        rows.require("error", rows.values["error"] > 0, "positive")
    if errors is not None and errors.min() > 0:
        return y, errors**-2.0, "column"
    return y, np.full(y.size, ROUNDING * (np.ptp(y) or 1)) ** -2, "scatter"  # until a fit shows it


def _counts(rows: _Rows, y: Array, shots: Array, given_shots: bool) -> Array | None:
    """The clicks that the signal y stands for. None if it is analogue, whatever the shots."""
    column, whole = rows.roles["y"], _is_whole(y)
    valid = _is_whole(shots) & (shots >= 1) & (shots <= MAX_SHOTS)
    rows.require("shots", valid, f"a whole number from 1 to {MAX_SHOTS:.0e}")
    if rows.probability or (given_shots and not whole.all() and not column.is_named(COUNTS)):
        swept = rows.roles.kind != "thermal"  # so that the scatter can give the errors
        beyond, counts = np.abs(y - y.clip(0, 1)), np.round(y * shots)
        rows.require("y", beyond <= CORRECTED * swept, "between 0 and 1, or marked with %")
        faint = y.max() < FAINT and np.any(np.abs(y * shots - counts) > np.minimum(counts, 0.25))
        return None if swept and (faint or beyond.any()) else counts
    if y.max() == 1 and shots.max() > 1:
        name = rows.roles["shots"].name
        if shots.size > 2 and np.median(np.diff(shots)) == 1:
            raise ValueError(f"column {name!r} seems to number single shots: rename it 'index'")
        if whole.all() and not column.is_named(COUNTS):
            raise ValueError(
                f"column {name!r} seems to tally each {column.name!r}: give the tally of the "
                "ones as 'counts', and the sum of both as 'shots'"
            )
    valid = whole & (y >= 0) & (y <= shots)
    if given_shots or column.is_named(COUNTS):
        rows.require("y", valid, "a whole number from 0 to the row's shots")
    return np.round(y) if valid.all() else None


def _is_whole(values: Array) -> np.ndarray:
    return np.abs(values - np.round(values)) < 1e-6
