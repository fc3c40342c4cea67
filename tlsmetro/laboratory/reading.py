"""Find the setting, the counts and the shots in a user's table, and check every row."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._checks import MAX_SHOTS, Array, choice
from . import tables, units

# For each kind of experiment: what it sweeps, in which unit, and an example of its header.
KINDS = {
    "ramsey": ("delay", "s", "delay_ns"),
    "rabi": ("drive frequency", "Hz", "drive_GHz"),
    "thermal": ("qubit frequency", "Hz", "frequency_GHz"),
}
# A column plays a role if every word of its name is listed. Earlier words are preferred.
WORDS = {
    "ramsey": "delay tau τ wait waiting evolution precession interrogation idle dark ramsey free "
    "separation spacing time t δt dt",
    "rabi": "drive driving microwave mw rf probe detuning frequency frequencies freq f",
    "thermal": "qubit transition gap f01 frequency frequencies freq f",
    "counts": "count click successes hit detection k excited bright one clicked outcome result "
    "bit measurement measured state",
    "probability": "probability prob p p1 pe population fraction excited excitation click state",
    "shots": "shots nshots trials repetitions reps attempts averages total n",
}
FILLERS = {"number", "num", "no", "of", "in", "n", "per", "point", "pulse", "measured", *"edq1"}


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
    quantity, base, example = KINDS[choice("kind", kind, KINDS)]
    table = tables.load(data, lambda row: len(_roles(row, kind)), columns)
    wanted = _choose(table.header, kind)
    if not table.rows:
        raise ValueError("the table has a header but no rows of data")
    values = tables.numbers(table, wanted)

    def require(role: str, valid: Any, allowed: str) -> None:
        if not valid.all():
            row = int(np.argmin(valid))
            name, cell = table.header[wanted[role]], tables.text(table.rows[row][wanted[role]])
            raise ValueError(f"row {table.numbers[row]}: {name!r} must be {allowed}, got {cell}")

    def whole(role: str, least: int, most: Any, allowed: str) -> Array:
        require(role, np.isfinite(values[role]), allowed)
        nearest = np.round(values[role])
        close = np.abs(values[role] - nearest) < 1e-6
        require(role, close & (nearest >= least) & (nearest <= most), allowed)
        return nearest

    if "shots" not in wanted:
        shots = np.ones(len(table.rows))
        counts = whole("counts", 0, 1, "0 or 1 when there is no 'shots' column")
    else:
        shots = whole("shots", 1, MAX_SHOTS, f"a whole number from 1 to {MAX_SHOTS:.0e}")
        if "counts" in wanted:
            counts = whole("counts", 0, shots, "a whole number from 0 to the row's shots")
        else:
            p = values["probability"]
            require("probability", (p >= 0) & (p <= 1), "between 0 and 1, or marked with %")
            counts = np.round(p * shots)
        if counts.max() <= 1 and shots.size > 2 and np.median(np.diff(shots)) == 1:
            name = table.header[wanted["shots"]]
            raise ValueError(f"column {name!r} seems to number single shots: rename it 'index'")
    summary = r"(?i)(total|sum|mean|average)s?( \w+)?:?"
    if any(re.fullmatch(summary, tables.text(cell)) for cell in table.rows[-1]):
        raise ValueError(f"row {table.numbers[-1]} looks like a summary of the others: remove it")
    settings = None
    if kind in wanted:
        name = table.header[wanted[kind]]
        sizes = _words(name, base)[1]
        if len(sizes) != 1:
            raise ValueError(
                f"column {name!r} must state the unit of the {quantity}, as in {example!r}: "
                f"one of {', '.join(units.SCALES[base])}"
            )
        require(kind, np.abs(values[kind]) < 1e30, "finite")
        settings = values[kind] * sizes[0]
        if kind == "ramsey":
            require(kind, settings >= 0, "zero or positive")
        if kind == "thermal":
            require(kind, settings > 0, "positive")
    result = Counts(kind, settings, counts, shots)
    return result.pooled() if shots.max() == 1 else result


def _words(name: str, base: str) -> tuple[list[str], list[float]]:
    """The words of a column's name, and apart from them the sizes of the units among them."""
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))  # delayNs
    found = [(word.casefold(), units.scale(word, base)) for word in re.findall(r"[^\W_]+", name)]
    words = [word for word, size in found if not size]
    words = ["k"] if words in (["n", "e"], ["n", "1"], ["n1"]) else words
    return [w for w in words if w not in FILLERS] or words, [size for _, size in found if size]


def _roles(header: tables.Row, kind: str) -> dict[str, list[tuple[int, int]]]:
    """For each role, the (rank, index) of the columns that could play it, best first."""
    roles: dict[str, list[tuple[int, int]]] = {}
    for index, name in enumerate(header):
        if not isinstance(name, str) or len(name) > 60 or not re.search(r"[^\W\deE]", name):
            continue
        words, sizes = _words(name, KINDS[kind][1])
        for role in (kind,) if sizes else (kind, "shots", "counts", "probability"):
            known = WORDS[role].split()
            stems = [word if word in known else word.removesuffix("s") for word in words]
            if stems and set(stems) <= set(known) and not (role == "counts" and "%" in name):
                rank = 2 * min(map(known.index, stems))
                if role == kind and not sizes:  # a bare "delay" still beats a clock's "time (s)"
                    rank += 1 if "delay" in stems or "tau" in stems else 200
                roles.setdefault(role, []).append((rank, index))
                break
    if kind == "thermal":  # a column called "qubit" holds labels
        roles[kind] = [c for c in roles.get(kind, []) if header[c[1]].strip().lower() != "qubit"]
    return {role: sorted(found) for role, found in roles.items() if found}


def _choose(header: list[str], kind: str) -> dict[str, int]:
    """The index of the column for each role that the fit needs."""
    roles = _roles(header, kind)
    seen = f"the columns are {header!r:.200}" if any(header) else "the table is empty"
    if "counts" in roles:
        vague = roles["counts"][0][0] >= 2 * WORDS["counts"].split().index("outcome")
        better = vague and {"probability", "shots"} <= set(roles)
        roles.pop("counts" if better else "probability", None)
    elif "probability" not in roles or "shots" not in roles:
        raise ValueError(
            "the header must name 'counts' and 'shots', or 'probability' and 'shots', "
            f"or an 'outcome' of 0 or 1 for each shot; {seen}"
        )
    if kind not in roles and kind != "thermal":
        quantity, base, example = KINDS[kind]
        raise ValueError(
            f"a {kind} fit needs the {quantity} in a column like {example!r}, "
            f"in {', '.join(units.SCALES[base])}; {seen}"
        )
    for found in roles.values():
        if len(found) > 1 and found[0][0] == found[1][0]:
            first, second = (header[index] for _, index in found[:2])
            raise ValueError(f"columns {first!r} and {second!r} mean the same: rename one")
    return {role: found[0][1] for role, found in roles.items()}
