"""Read the settings, counts and shots from a user's table, and check every row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._checks import MAX_SHOTS, Array, choice
from . import numerals, tables, units
from .columns import KINDS, choose, rate

SUMMARY = re.compile(r"(?i)(total|sum|mean|average)s?( \w+)?:?")
MAX_SETTING = 1e30  # as good as infinite, and safe to square


@dataclass(frozen=True, eq=False)
class Counts:
    """Clicks and shots, a row each, with delays in seconds or frequencies in Hz as `settings`.

    `settings` is None for a thermal table that has no frequency column.
    """

    kind: str
    settings: Array | None
    counts: Array
    shots: Array

    def pooled(self) -> "Counts":
        """The same data with one row for each distinct setting, in ascending order."""
        keys = np.zeros(self.shots.size) if self.settings is None else self.settings
        distinct, group = np.unique(keys, return_inverse=True)
        new = np.diff(distinct, prepend=-np.inf) > 1e-15 * np.abs(distinct)  # 0.1 + 0.2 is 0.3
        group = (np.cumsum(new) - 1)[group]
        counts, shots = (np.bincount(group, v).astype(float) for v in (self.counts, self.shots))
        settings = None if self.settings is None else distinct[new]
        return replace(self, settings=settings, counts=counts, shots=shots)


def read_counts(kind: str, data: Any, *, columns: Sequence[str] | None = None) -> Counts:
    """Read the counts of a ``"ramsey"``, ``"rabi"`` or ``"thermal"`` experiment.

    `data` is a CSV, TSV or xlsx file (a path, an open file or bytes), a DataFrame, a dict of
    arrays, a structured array, or a 2-D array whose columns are named by `columns`. It holds
    ``counts`` and ``shots``, or ``probability`` and ``shots``, or one ``outcome`` of 0 or 1 for
    each shot. The name of the delay or frequency column states its unit. Other columns are ignored.

    The result has the arrays ``settings`` (s or Hz), ``counts`` and ``shots``. Single shots at
    one setting are added up. A bad row raises ValueError with its number.

    >>> import tlsmetro as tm
    >>> data = tm.read_counts("rabi", {"drive [GHz]": [5, 5, 6], "outcome": [1, 0, 1]})
    >>> data.settings, data.counts, data.shots
    (array([5.e+09, 6.e+09]), array([1., 1.]), array([2., 1.]))
    """
    choice("kind", kind, KINDS)
    rows = _Rows(tables.load(data, lambda row: rate(row, kind), columns), kind)
    counts, shots = rows.counts_and_shots()
    result = Counts(kind, rows.settings(), counts, shots)
    return result.pooled() if shots.max() == 1 else result


class _Rows:
    """The columns that a fit needs, as numbers. Each check names the first row that fails it."""

    def __init__(self, table: tables.Table, kind: str) -> None:
        self.table, self.kind, self.columns = table, kind, choose(table, kind)
        if not table.rows:
            raise ValueError("the table has a header but no rows of data")
        self.values = numerals.numbers(table, self.columns)
        if any(SUMMARY.fullmatch(tables.text(cell)) for cell in table.rows[-1]):
            last = table.numbers[-1]
            raise ValueError(f"row {last} looks like a summary of the others: remove it")

    def require(self, role: str, valid: Any, allowed: str) -> None:
        if not valid.all():
            row, column = int(np.argmin(valid)), self.columns[role]
            number, cell = self.table.numbers[row], tables.text(self.table.rows[row][column.place])
            raise ValueError(f"row {number}: {column.name!r} must be {allowed}, got {cell}")

    def whole(self, role: str, least: int, most: Any, allowed: str) -> Array:
        nearest = np.round(self.values[role])
        close = np.isclose(self.values[role], nearest, rtol=0, atol=1e-6)
        self.require(role, close & (nearest >= least) & (nearest <= most), allowed)
        return nearest

    def counts_and_shots(self) -> tuple[Array, Array]:
        if "shots" not in self.columns:
            counts = self.whole("counts", 0, 1, "0 or 1 when there is no 'shots' column")
            return counts, np.ones(counts.size)
        shots = self.whole("shots", 1, MAX_SHOTS, f"a whole number from 1 to {MAX_SHOTS:.0e}")
        if "counts" in self.columns:
            counts = self.whole("counts", 0, shots, "a whole number from 0 to the row's shots")
        else:
            p = self.values["probability"]
            self.require("probability", (p >= 0) & (p <= 1), "between 0 and 1, or marked with %")
            counts = np.round(p * shots)
        if counts.max() <= 1 and shots.size > 2 and np.median(np.diff(shots)) == 1:
            name = self.columns["shots"].name
            raise ValueError(f"column {name!r} seems to number single shots: rename it 'index'")
        return counts, shots

    def settings(self) -> Array | None:
        """In seconds or hertz."""
        if "setting" not in self.columns:
            return None
        column, values, sweep = self.columns["setting"], self.values["setting"], KINDS[self.kind]
        if len(column.scales) != 1:
            raise ValueError(
                f"column {column.name!r} must state the unit of the {sweep.quantity}, as in "
                f"{sweep.example!r}: one of {', '.join(units.SCALES[sweep.base])}"
            )
        self.require("setting", np.abs(values) < MAX_SETTING, "finite")
        if self.kind == "ramsey":
            self.require("setting", values >= 0, "zero or positive")
        if self.kind == "thermal":
            self.require("setting", values > 0, "positive")
        return values * column.scales[0]
