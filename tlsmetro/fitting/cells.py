"""Numbers as people write them: with either decimal mark, thousands separators or a % sign."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from .._checks import Array

SAMPLE = 200  # cells of a column, or rows of a file, that are looked at to learn its layout
MISSING = ("", "-", "nan", "na", "n/a", "#n/a", "<na>", "nat", "none", "null")
WORDS = dict.fromkeys(MISSING, np.nan) | {"true": 1.0, "false": 0.0}


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    """Numbers written with this decimal mark, with or without thousands separators."""
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}'’ \xa0\u202f\u2009]\d{{3}})+|\d*)"
    return re.compile(rf"[-+−]?(?=[{decimal}]?\d){whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?\s*%?")


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def marks(cell: Any) -> str:
    """The decimal marks with which a cell is a number: "." for 0.5, both for 12, none for text."""
    word = str(cell).strip(' "\n')
    if isinstance(cell, Real) or word.lower() in ("true", "false"):
        return ".,"
    return "".join(mark for mark in PATTERNS if PATTERNS[mark].fullmatch(word))


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """The mark that most cells demand, as 0,5 and 1.25 do and 1,250 does not. None if none does."""
    votes = [mark for mark in map(marks, cells) if len(mark) == 1]
    return max(PATTERNS, key=votes.count) if votes else None


def numbers(cells: np.ndarray, decimal: str, percent: float = 0.01) -> Array:
    """A column as floats: NaN for a missing value, infinity for a cell that is no number.

    Time differences come back in seconds, and `percent` is the worth of a % sign in a cell.
    """

    def number(cell: Any) -> float:
        if isinstance(cell, Real):
            return float(cell)
        word = str(cell).strip()
        if not PATTERNS[decimal].fullmatch(word):
            return WORDS.get(word.lower(), np.inf)
        bare = re.sub(rf"[^-+\deE{decimal}]", "", word.replace("−", "-"))
        return float(bare.replace(",", ".")) * (percent if "%" in word else 1)

    if cells.dtype.kind == "m":
        return cells / np.timedelta64(1, "s")
    if cells.dtype.kind in "biuf":
        return cells.astype(float)
    return np.vectorize(cache(number), [float])(cells)  # single shots repeat a few cells often
