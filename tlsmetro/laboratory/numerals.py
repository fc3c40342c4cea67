"""From the cells of a table to numbers, with one decimal mark that the cells leave no doubt of."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._checks import Array
from .columns import Column
from .tables import Table, text


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    """Numbers written with this decimal mark, with or without thousands separators."""
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}'’ \xa0\u202f\u2009]\d{{3}})+|\d*)"
    return re.compile(rf"[-+−]?(?=[{decimal}]?\d){whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?\s*%?")


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def numbers(table: Table, wanted: Mapping[str, Column]) -> dict[str, Array]:
    """The column of each role as numbers. Only a probability may be a percentage."""
    cells = {role: table.column(column.place) for role, column in wanted.items()}
    distinct = {role: dict.fromkeys(column) for role, column in cells.items()}  # each is read once
    votes = _votes(cell for column in distinct.values() for cell in column)
    decimal = max(PATTERNS, key=lambda mark: (votes[mark], mark == table.decimal))
    result = {}
    for role, values in distinct.items():
        name = wanted[role].name
        doubtful = "" if votes else _doubtful_marks(values, role, decimal)
        for cell in values:
            try:
                values[cell] = _number(cell, role, name, decimal, doubtful)
            except ValueError as error:
                row = table.numbers[cells[role].index(cell)]
                raise ValueError(f"row {row}: {name!r} {error}") from None
        result[role] = np.array([values[cell] for cell in cells[role]], dtype=float)
    return result


def _votes(cells: Iterable[Any]) -> Counter[str]:
    """For each decimal mark, how many cells make sense with it alone, as 0,5 and 1.25 do."""
    votes: Counter[str] = Counter()
    for cell in cells:
        if isinstance(cell, str) and not cell.isdecimal():
            marks = [mark for mark in PATTERNS if PATTERNS[mark].fullmatch(cell.strip())]
            if len(marks) == 1:
                votes[marks[0]] += 1
    return votes


def _doubtful_marks(cells: Iterable[Any], role: str, decimal: str) -> str:
    """The marks not to be trusted in a cell such as 1,250, when no other cell shows their use."""
    thousands = "," if decimal == "." else "."
    marks = "" if role in ("counts", "shots") else thousands  # whole numbers have no decimals
    # Next to 750, the cell 1.000 is as likely to be a thousand as to be one.
    hundreds = any(re.fullmatch(r"\d{3}", text(cell)) for cell in cells)
    return marks + decimal if hundreds else marks


def _number(cell: Any, role: str, name: str, decimal: str, doubtful: str) -> float:
    word = text(cell)
    if not word:
        raise ValueError("is empty")
    if role == "counts" and word.lower() in ("true", "false"):
        return float(word.lower() == "true")
    divisor = 100 if role == "probability" and "%" in name + word else 1
    if isinstance(cell, int | float | np.number) and not isinstance(cell, bool):
        return float(cell) / divisor
    if not PATTERNS[decimal].fullmatch(word) or ("%" in word and role != "probability"):
        raise ValueError(f"must be a number like 12{decimal}5, got {word!r:.40}")
    if any(mark in word for mark in doubtful):
        raise ValueError(
            f"is ambiguous: the mark in {word!r} may set off decimals or thousands. "
            "Save the numbers without thousands separators, or with a fourth decimal"
        )
    bare = re.sub(rf"[^-+\deE{decimal}]", "", word.replace("−", "-"))
    return float(bare.replace(",", ".")) / divisor
