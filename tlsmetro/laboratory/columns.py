"""Which column of a user's table holds the setting, which the counts and which the shots."""

import re
import unicodedata
from typing import NamedTuple

from . import units
from .tables import Row, Table


class Sweep(NamedTuple):
    """What an experiment varies, and the words by which its column is known."""

    quantity: str
    base: str
    example: str
    telling: list[str]  # words that leave no doubt
    vague: list[str]  # words that would also suit a clock, or another frequency


_DELAY = "delay tau τ wait waiting evolution precession interrogation idle dark ramsey free"
_DELAY += " separation spacing"
_DRIVE, _QUBIT = "drive driving microwave mw rf probe detuning", "qubit transition gap f01"
_TIME, _FREQUENCY = ["time", "t", "δt", "dt"], ["frequency", "frequencies", "freq", "f"]
KINDS = {
    "ramsey": Sweep("delay", "s", "delay_ns", _DELAY.split(), _TIME),
    "rabi": Sweep("drive frequency", "Hz", "drive_GHz", _DRIVE.split(), _FREQUENCY),
    "thermal": Sweep("qubit frequency", "Hz", "frequency_GHz", _QUBIT.split(), _FREQUENCY),
}
# A column plays a role if every word of its name, but for fillers, is listed for that role.
# Earlier words are preferred.
WORDS = {
    "shots": "shots nshots trials repetitions reps attempts averages total n",
    "counts": "count click successes hit detection k excited bright one clicked outcome result "
    "bit measurement measured state",
    "probability": "probability prob p p1 pe population fraction excited excitation click state",
}
FILLERS = {"number", "num", "no", "of", "in", "n", "per", "point", "pulse", "measured", *"edq1"}
# A column with one of these words is not the setting, though its unit may fit.
UNRELATED = {"timestamp", "stamp", "clock", "epoch", "unix", "readout", "resonator", "amplitude"}
UNRELATED |= {"error", "err", "std", "sigma", "uncertainty", "rate", "counts"}
# With one of these, the values may be a multiple of the setting.
FACTORS = {"omega", "ω", "angular", "rad", "pi", "π", "per", "half"}
CLOCK_TICK = 1e-3  # seconds; a column in a finer unit is no clock
MAX_NAME = 60  # characters; a longer cell is prose


class Column(NamedTuple):
    place: int
    name: str
    words: list[str]  # of its name, without the units
    scales: list[float]  # the sizes of those units in its name that fit the experiment


def rate(header: Row, kind: str) -> int:
    """How much a row looks like the header: 2 for each role that it names, and 1 for a unit."""
    columns = _parse(header, kind)
    return 2 * len(_roles(columns, kind)) + any(column.scales for column in columns)


def choose(table: Table, kind: str) -> dict[str, Column]:
    """The column for each role: "setting", "shots", and "counts" or "probability"."""
    columns = _parse(table.header, kind)
    roles = _roles(columns, kind)
    seen = f"the columns are {table.header!r:.200}" if any(table.header) else "the table is empty"
    has_fractions = {"probability", "shots"} <= roles.keys()
    if "counts" in roles:
        # Beside a probability, a column such as "state" or "result" is likelier to be a label.
        vague = roles["counts"][0][0] >= WORDS["counts"].split().index("outcome")
        roles.pop("counts" if vague and has_fractions else "probability", None)
    elif not has_fractions:
        raise ValueError(
            "the header must name 'counts' and 'shots', or 'probability' and 'shots', "
            f"or an 'outcome' of 0 or 1 for each shot; {seen}"
        )
    chosen = {role: _best(ranked) for role, ranked in roles.items()}
    if setting := _setting(chosen.get("setting"), columns, table, kind):
        chosen["setting"] = setting
    elif kind != "thermal":
        sweep = KINDS[kind]
        raise ValueError(
            f"a {kind} fit needs the {sweep.quantity} in a column like {sweep.example!r}, "
            f"in {', '.join(units.SCALES[sweep.base])}; {seen}"
        )
    return chosen


def _parse(header: Row, kind: str) -> list[Column]:
    """The cells of a row that could be names, and not numbers, split into words and units."""
    columns = []
    for place, name in enumerate(header):
        if isinstance(name, str) and len(name) <= MAX_NAME and re.search(r"[^\W\deE]", name):
            plain = unicodedata.normalize("NFKC", name)
            plain = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", plain)  # delayNs
            # "?s" is a µs that lost its µ on saving, and must not pass for seconds.
            words = re.findall(r"[?\ufffd]?[^\W_]+", plain)
            scales = [units.scale(word, KINDS[kind].base) for word in words]
            words = [word.casefold() for word, size in zip(words, scales, strict=True) if not size]
            columns.append(Column(place, name, words, [size for size in scales if size]))
    return columns


def _roles(columns: list[Column], kind: str) -> dict[str, list[tuple[float, Column]]]:
    """For each role, the columns whose names suit it, each after its rank, best first."""
    roles: dict[str, list[tuple[float, Column]]] = {}
    for column in columns:
        if found := _role(column, kind):
            role, rank = found
            roles.setdefault(role, []).append((rank, column))
    return {role: sorted(ranked) for role, ranked in roles.items()}


def _role(column: Column, kind: str) -> tuple[str, float] | None:
    """The role that a column's name suits, and its rank there. Lower is better."""
    if column.name.strip().lower() == "qubit":  # it holds labels
        return None
    words = [word for word in column.words if word not in FILLERS] or column.words
    if column.words in (["n", "e"], ["n", "1"], ["n1"]):  # the number excited
        words = ["k"]
    setting = KINDS[kind].telling + KINDS[kind].vague
    if (rank := _rank(words, setting)) is not None:
        if column.scales:
            return "setting", rank
        # Without a unit it comes last, except that a bare "delay" beats a clock's "time (s)".
        return "setting", rank + (0.5 if setting[rank] in ("delay", "tau") else len(setting))
    for role, known in WORDS.items():
        rank = _rank(words, known.split())
        if rank is not None and not column.scales and not (role == "counts" and "%" in column.name):
            return role, rank
    return None


def _rank(words: list[str], known: list[str]) -> int | None:
    """The earliest place in `known` of these words, if it has them all, singular or plural."""
    stems = {word if word in known else word.removesuffix("s") for word in words}
    return min(map(known.index, stems)) if stems and stems <= set(known) else None


def _best(ranked: list[tuple[float, Column]]) -> Column:
    first, *tied = (column for rank, column in ranked if rank == ranked[0][0])
    if tied:
        raise ValueError(f"columns {first.name!r} and {tied[0].name!r} mean the same: rename one")
    return first


def _setting(known: Column | None, columns: list[Column], table: Table, kind: str) -> Column | None:
    """The column that was swept, given the best of those whose names are `known`.

    A telling name settles it. A vague or unfamiliar one must have no rival.
    """
    sweep = KINDS[kind]

    def telling(column: Column) -> bool:
        return any(word.removesuffix("s") in sweep.telling for word in column.words)

    def varies(column: Column) -> bool:
        cells = table.column(column.place)
        return len(cells) < 2 or len(set(cells)) > 1

    if (known and telling(known)) or (not known and kind == "thermal"):
        return known
    rivals = [
        column
        for column in columns
        # A clock always has a unit that fits, so a delay without one competes with it too.
        if (column.scales or (kind == "ramsey" and telling(column)))
        and UNRELATED.isdisjoint(column.words)
        and (kind == "thermal" or varies(column))
    ]
    if len(rivals) > 1:
        raise ValueError(
            f"columns {' and '.join(repr(column.name) for column in rivals)} could each be the "
            f"{sweep.quantity}: name the right one like {sweep.example!r}, with its own unit"
        )
    return rivals[0] if rivals and _safe(rivals[0], kind) else known


def _safe(column: Column, kind: str) -> bool:
    """Whether a column of unfamiliar name can be taken for the setting, on its unit alone."""
    if kind == "thermal" or not column.scales:  # a lone frequency could be that of anything
        return False
    if kind == "ramsey" and column.scales[0] >= CLOCK_TICK:
        return False
    scaled = any(word in FACTORS or word[0].isdigit() for word in column.words)
    one_word_in_brackets = re.fullmatch(r"[^(\[]*([(\[]\w+[)\]])?", column.name)
    return bool(one_word_in_brackets) and not scaled
