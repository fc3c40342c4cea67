"""From a file, a DataFrame or arrays to a header and numbered rows, and from cells to numbers."""

import csv
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import Array, broadcast

MAX_BYTES = 200_000_000
MAX_ROWS = 5_000_000
TITLE_ROWS = 200  # the header is looked for this far down

Row = Sequence[Any]
Rating = Callable[[Row], int]  # how much a row looks like the header


@dataclass
class Table:
    header: list[str]
    rows: list[Row]
    numbers: list[int]  # of the rows, as the user counts them
    decimal: str = "."  # the mark customary in this kind of file


def load(source: Any, rate: Rating, columns: Sequence[str] | None) -> Table:
    """The table in `source`, under the row that `rate` likes best or under `columns`."""
    if isinstance(source, str | os.PathLike):
        with Path(source).expanduser().open("rb") as file:
            source = file.read(MAX_BYTES + 1)
    elif hasattr(source, "read"):
        source = source.read(MAX_BYTES + 1)
        source = source.encode() if isinstance(source, str) else source
    if isinstance(source, bytes | bytearray | memoryview):
        if len(source) > MAX_BYTES:
            raise ValueError(f"the file is larger than the limit of {MAX_BYTES // 10**6} MB")
        if columns is not None:
            raise ValueError("columns names the columns of an array; a file needs a header row")
        data = bytes(source)
        return _workbook(data, rate) if data.startswith(b"PK\x03\x04") else _text(data, rate)
    if hasattr(source, "reset_index") and any(source.index.names):
        source = source.reset_index(allow_duplicates=True)
    if hasattr(source, "items"):
        named = list(source.items())
    elif getattr(getattr(source, "dtype", None), "names", None):
        named = [(name, source[name]) for name in source.dtype.names]
    elif columns is not None and np.ndim(source) == 2 and np.shape(source)[1] == len(columns):
        named = list(zip(columns, np.asanyarray(source).T, strict=True))
    else:
        raise TypeError(
            "data must be a file, a DataFrame, a dict such as {'delay_ns': ..., 'counts': ..., "
            "'shots': ...}, or a 2-D array with a name for each column in columns=[...], "
            f"got {source!r:.60}"
        )
    shape = broadcast(**{str(name): np.shape(values) for name, values in named}) or (1,)
    if np.prod(shape) > MAX_ROWS:
        raise ValueError(f"the table has more than the limit of {MAX_ROWS:,} rows")
    cells = (np.where(np.ma.getmask(values), None, values) for _, values in named)
    rows = zip(*(np.broadcast_to(column, shape).ravel().tolist() for column in cells), strict=True)
    return _table([name for name, _ in named], rows, 1)


def _header(rows: Iterable[Row], rate: Rating) -> tuple[int, int]:
    """The rating and the index of the likeliest header: the first filled row if none is likely."""
    top = enumerate(islice(rows, TITLE_ROWS))
    rated = [(rate(row), index) for index, row in top if any(row)]
    return max(rated, key=lambda pair: pair[0], default=(0, 0))


def _text(data: bytes, rate: Rating) -> Table:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("the file is not UTF-8 text: save it as 'CSV UTF-8' or .xlsx") from None

    def split(lines: Iterable[str], mark: str, strict: bool = False) -> Iterator[Row]:
        return map(tuple, csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=strict))

    lines, top = io.StringIO(text, newline=None), re.split(r"\r\n?|\n", text[:100_000])
    seen, start = count(1), -1
    try:
        found = {mark: _header(split(top, mark), rate) for mark in ",;\t "}
        delimiter = max(found, key=lambda mark: found[mark][0])
        start = found[delimiter][1]
        header = list(next(islice(split(lines, delimiter), start, None), ()))
        # Strictly, or an open quote would swallow the rest.
        rows = (row for row, _ in zip(split(lines, delimiter, strict=True), seen, strict=False))
        if delimiter == " ":  # drop numpy.savetxt's "#", and keep "(ns)" with its name
            header = re.split(r"\n(?![(\[])", "\n".join(header).removeprefix("#\n"))
            header = [name.replace("\n", " ") for name in header]
        return _table(header, rows, start + 2, "," if delimiter == ";" else ".")
    except csv.Error as error:
        number = start + 1 + next(seen)
        raise ValueError(f"row {number} is not CSV ({error}): is a quote left open?") from None


def _workbook(data: bytes, rate: Rating) -> Table:
    import warnings

    import openpyxl

    def shown(cell: Any) -> Any:
        percent = cell.data_type == "n" and cell.value and "%" in cell.number_format
        return f"{cell.value * 100:.12e}%" if percent else cell.value

    sheets = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            for sheet in openpyxl.load_workbook(io.BytesIO(data), True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some writers record them wrongly
                rows = islice(sheet.rows, MAX_ROWS + TITLE_ROWS + 1)
                sheets[sheet.title] = [tuple(map(shown, row)) for row in rows]
    except Exception as error:  # a damaged archive fails in many ways
        raise ValueError(f"the file is not a readable .xlsx workbook ({error})") from None
    found = {title: _header(rows, rate) for title, rows in sheets.items()}
    best = [title for title in found if found[title][0] == max(found.values())[0]]
    if len(best) > 1 and found[best[0]][0]:
        raise ValueError(f"the sheets {best} all hold counts: save the one to fit on its own")
    start, cells = found[best[0]][1], sheets[best[0]] or [()]
    return _table(cells[start], cells[start + 1 :], start + 2)


def _table(header: Row, rows: Iterable[Row], first: int, decimal: str = ".") -> Table:
    """Number the rows from `first`, leaving out empty ones, comments and repeats of the header."""
    table = Table([text(cell) for cell in header], [], [], decimal)
    width = max((i + 1 for i, name in enumerate(table.header) if name), default=0)
    header = tuple(header)
    for number, row in enumerate(rows, first):
        lead = text(row[0]) if row else ""
        if lead.startswith("#") and not re.match(r"#(\d+$|#+$|N/A|[A-Z/0]+[!?])", lead):
            continue  # a comment, unlike a label (#3) or a spreadsheet error (#REF!)
        if not (lead or any(map(text, row))) or (lead == table.header[0] and row == header):
            continue
        if len(row) > width and any(map(text, row[len(header) :])):
            raise ValueError(
                f"row {number} has {len(row)} cells but the header has {len(header)}: "
                "name every column, and use semicolons between numbers with decimal commas"
            )
        if number - first >= MAX_ROWS:
            raise ValueError(f"the table has more than the limit of {MAX_ROWS:,} rows")
        table.rows.append(row)
        table.numbers.append(number)
    return table


def text(cell: Any) -> str:
    """A cell as text; empty if its value is missing."""
    if isinstance(cell, str):
        return cell.strip()
    return "" if cell is None or str(cell) in ("nan", "<NA>", "NaT") else str(cell)


def _pattern(decimal: str) -> re.Pattern[str]:
    """Numbers written with this decimal mark, with or without thousands separators."""
    group = "," if decimal == "." else "."
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group}'’ \xa0\u202f\u2009]\d{{3}})+|\d*)"
    return re.compile(rf"[-+−]?(?=[{decimal}]?\d){whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?\s*%?")


PATTERNS = {mark: _pattern(mark) for mark in ".,"}


def numbers(table: Table, wanted: Mapping[str, int]) -> dict[str, Array]:
    """The `wanted` columns as numbers, read with one decimal mark that the cells leave no doubt of.

    Percentages, by a sign in the cell or in the header, are allowed for "probability" alone.
    """
    cells = {
        role: [row[index] if index < len(row) else None for row in table.rows]
        for role, index in wanted.items()
    }
    distinct = {role: dict.fromkeys(column) for role, column in cells.items()}
    votes = dict.fromkeys(PATTERNS, 0)
    for cell in (cell for column in distinct.values() for cell in column):
        if isinstance(cell, str) and not cell.isdecimal():
            fits = [mark for mark in PATTERNS if PATTERNS[mark].fullmatch(cell.strip())]
            if len(fits) == 1:
                votes[fits[0]] += 1
    decimal = max(votes, key=lambda mark: (votes[mark], mark == table.decimal))
    plain = str.maketrans({decimal: ".", "−": "-"} | dict.fromkeys(set(".,'’%") - {decimal}))

    def number(cell: Any, role: str, hundreds: bool) -> float:
        percent = role == "probability" and "%" in table.header[wanted[role]]
        word = text(cell)
        if not word:
            raise ValueError("is empty")
        if word.lower() in ("true", "false") and role == "counts":
            return float(word.lower() == "true")
        if isinstance(cell, int | float | np.number) and not isinstance(cell, bool):
            return float(cell) / (100 if percent else 1)
        if not PATTERNS[decimal].fullmatch(word) or ("%" in word and role != "probability"):
            raise ValueError(f"must be a number like 12{decimal}5, got {word!r:.40}")
        if not votes[decimal] and re.search("[.,]", word):  # such as 1,250
            grouped = decimal not in word
            if (role not in ("counts", "shots")) if grouped else hundreds:
                raise ValueError(
                    f"is ambiguous: the mark in {word!r} may set off decimals or thousands. "
                    "Save the numbers without thousands separators, or with a fourth decimal"
                )
        value = float("".join(word.translate(plain).split()))
        return value / (100 if percent or "%" in word else 1)

    result = {}
    for role, values in distinct.items():
        # Next to 750, the cell 1.000 is as likely to be a thousand as to be one.
        hundreds = any(re.fullmatch(r"\d{3}", text(cell)) for cell in values)
        for cell in values:
            try:
                values[cell] = number(cell, role, hundreds)
            except ValueError as error:
                row = next(n for n, c in zip(table.numbers, cells[role], strict=True) if c is cell)
                raise ValueError(f"row {row}: {table.header[wanted[role]]!r} {error}") from None
        result[role] = np.array([values[cell] for cell in cells[role]], dtype=float)
    return result
