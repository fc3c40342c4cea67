"""From a file, a DataFrame or arrays to named columns of cells."""

from __future__ import annotations

import csv
import io
import os
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .cells import SAMPLE, marks
from .columns import Column, is_familiar
from .units import is_unit

MAX_BYTES = 200_000_000
MAX_ROWS = 5_000_000
# Tried in this order, unless a byte-order mark names the encoding. The last never fails.
ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
# A comment starts with # or with MATLAB's %, but is no label (#3), error (#REF!) or unit (%).
COMMENT = re.compile(r"\s*(#(?!\d+\s*$|#+$|N/A|[A-Z/0]+[!?])|%\s*\w)")
# Between spaces, a comment's sign and a unit in brackets stay with their name.
WORD = re.compile(r'(?:[#%!/]+\s*)?(?:"[^"]*"|\S+)(?:\s+[(\[].*?[)\]])?')
NAME_END = re.compile(r"(?<=\w)\s\s+|(?<=[)\]])\s+")
SUMMARY = re.compile(r"(?i)\s*(total|sum|mean|average)s?( \w+)?:?\s*")
# Formats that are not read: how such a file starts, its name, and how Python opens it.
OTHER_FORMATS = [
    (rb"\x89HDF", "HDF5 or NetCDF", "h5py.File(path)"),
    (rb"MATLAB \d", "MATLAB (MAT)", "scipy.io.loadmat(path, squeeze_me=True)"),
    (rb"\x80[\2-\5]", "a pickle (open it only if you trust it)", "pandas.read_pickle(path)"),
    (rb"\x93NUMPY", "a NumPy array (.npy)", "dict(zip('xy', numpy.load(path).T))"),
    (rb"PAR1", "Parquet", "pandas.read_parquet(path)"),
    (rb"\x1f\x8b", "compressed (gzip)", "pandas.read_csv(path)"),
    (rb'\s*(\[\s*)?\{\s*"', "JSON", "pandas.read_json(path)"),
    (rb"\xd0\xcf\x11\xe0", "an old workbook (save it as CSV or .xlsx)", "pandas.read_excel(path)"),
    (
        rb"\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*|%PDF",
        "an image (PNG, JPEG, GIF, TIFF or PDF)",
        "the_arrays_from_which_it_was_drawn",
    ),
]

Row = Sequence[Any]
BROKEN = ("\0",)  # stands for a row that is not CSV


class Table(NamedTuple):
    columns: list[Column]
    rows: Sequence[int] = range(1, MAX_ROWS + 1)  # their numbers, as the user counts them
    decimal: str = "."  # the mark customary in this kind of file


def load(source: Any, names: Sequence[str] | None) -> Table:
    """The table in a path, an open file, bytes or arrays. `names` are for a plain 2-D array."""
    if isinstance(source, str | os.PathLike):
        with Path(source).expanduser().open("rb") as file:
            return load(file, names)
    if hasattr(source, "read"):
        source = source.read(MAX_BYTES + 1)
        source = source.encode() if isinstance(source, str) else source
    if not isinstance(source, bytes | bytearray | memoryview):
        return Table([Column(*named) for named in _arrays(source, names)])
    if names is not None:
        raise ValueError("columns names the columns of an array; a file has a header row")
    data = bytes(source)
    _check_size(len(data))
    for start, name, recipe in OTHER_FORMATS:
        if re.match(start, data):
            raise ValueError(
                f"the file is {name}, not CSV, TSV, xlsx or npz. Pass its arrays, in Python:\n"
                f"    f = {recipe};\n"
                "    tm.fit(kind, {'delay_ns': f[x_name], 'signal': f[y_name]})"
            )
    return _archive(data) if data.startswith(b"PK\3\4") else _delimited(data)


def check_rows(rows: float) -> None:
    if rows > MAX_ROWS:
        raise ValueError(f"the table has more than the limit of {MAX_ROWS:,} rows")


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"the file holds more than the limit of {MAX_BYTES // 10**6} MB")


def _arrays(source: Any, names: Sequence[str] | None) -> Iterator[tuple[str, np.ndarray]]:
    if hasattr(source, "reset_index") and any(source.index.names):
        source = source.reset_index(allow_duplicates=True)
    if hasattr(source, "items"):
        named = source.items()
    elif _fields(source):
        named = [("", source)]
    elif isinstance(source, tuple) and len(source) == 2 and names is None:
        named = zip("12", source, strict=True)  # the settings and the signal
    elif np.ndim(source) == 2 and (names is None or np.shape(source)[1] == len(names)):
        named = zip(names or range(1, SAMPLE), np.asanyarray(source).T, strict=False)
    else:
        raise TypeError(
            "data must be a file, a DataFrame, a dict such as {'delay_ns': ..., 'signal': ...}, "
            f"or a 2-D array with a name for each column in columns=[...], got {source!r:.60}"
        )
    for name, values in named:
        if fields := _fields(values):
            yield from ((field, values[field]) for field in fields)
        elif np.iscomplexobj(values):
            yield from ((f"{name}.{part}", getattr(np, part)(values)) for part in ("real", "imag"))
        elif np.ma.is_masked(values):
            yield str(name), np.where(values.mask, np.nan, values)
        else:
            yield str(name), np.asarray(values)


def _fields(array: Any) -> tuple[str, ...] | None:
    """The names of a structured array's columns."""
    return array.dtype.names if isinstance(array, np.ndarray) else None


def _archive(data: bytes) -> Table:
    """NumPy's npz and Excel's xlsx are both zip archives."""
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        _check_size(sum(member.file_size for member in members))
        if members[0].filename.endswith(".npy"):
            return load(_plain_arrays(np.load(io.BytesIO(data), allow_pickle=False)), None)
        sheets = _sheets(data)
    except Exception as error:  # a damaged archive fails in many ways
        raise ValueError(f"the file is not a readable .xlsx workbook or .npz ({error})") from None
    ratings = {title: _header(rows)[0] for title, rows in sheets.items()}
    best = [title for title in sheets if ratings[title] == max(ratings.values())]
    if len(best) > 1 and ratings[best[0]]:
        raise ValueError(f"the sheets {best} all hold data: save the one to fit on its own")
    return _table(sheets[best[0]])


def _plain_arrays(npz: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays of an npz file, without the notes and settings that were saved as pickles."""
    arrays = {}
    for name in npz:
        try:
            arrays[name] = npz[name]
        except ValueError:  # never opened, but listed: the signal itself may be in there
            arrays[f"{name} (a pickle, not read)"] = np.array("")
    return arrays


def _sheets(data: bytes) -> dict[str, list[Row]]:
    import openpyxl

    def shown(cell: Any) -> Any:
        if not (cell.data_type == "n" and cell.value and "%" in cell.number_format):
            return "" if cell.value is None else cell.value
        # The format 0% shows 0.84 as 84%. In 0"%" and 0\% the sign is only a label.
        factor = 100 if "%" in re.sub(r'".*?"|\\.', "", cell.number_format) else 1
        return f"{cell.value * factor:.12e}%"

    sheets: dict[str, list[Row]] = {}
    with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
            sheet.reset_dimensions()  # some writers record them wrongly
            sheets[sheet.title] = [tuple(map(shown, row)) for row in sheet.rows]
    return sheets


def _delimited(data: bytes) -> Table:
    """A text table, cut at whichever delimiter sets the most numbers apart."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup or ""
    lines = list(islice(io.StringIO(text, newline=None), MAX_ROWS + SAMPLE))
    check_rows(len(lines) - SAMPLE + 1)

    def rating(delimiter: str) -> int:
        rows = [line[:1000].split(delimiter.strip(" ") or None) for line in lines[:SAMPLE]]
        found = [(_count_numbers(row), len(row)) for row in rows]
        # Spaces also set apart the numbers in a sentence, so there the words count against them.
        return sum(max(2 * n - cells, 0) if delimiter == " " else n for n, cells in found)

    delimiter = max("\t;,| ", key=rating)
    rows = _split_at_spaces(lines) if delimiter == " " else _split(lines, delimiter)
    return _table(rows, "," if delimiter == ";" else ".")


def _split_at_spaces(lines: list[str]) -> list[Row]:
    """The cells of each row. The header's names may hold spaces, if it is plain where they end."""
    rows: list[Row] = [WORD.findall(line) for line in lines]
    start = _header(rows)[1]
    width = max((len(row) for row in rows[start:SAMPLE] if _count_numbers(row[:1])), default=0)
    if start and 0 < width != len(rows[start - 1]):
        names = NAME_END.split(lines[start - 1].strip())
        rows[start - 1] = names if len(names) == width else [lines[start - 1]]
    return rows


def _split(lines: list[str], delimiter: str) -> list[Row]:
    """The cells of each row. A title may quote as it likes, so a bad row is only marked."""
    rows: list[Row] = []
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        try:
            rows.extend(map(tuple, reader))
            return rows
        except csv.Error:
            rows.append(BROKEN)


def _count_numbers(row: Row) -> int:
    comment = row and COMMENT.match(str(row[0]))
    return 0 if comment else sum(bool(marks(cell)) for cell in row)


def _header(rows: Iterable[Row]) -> tuple[int, int]:
    """The likeliest header: its rating and its row number, or zeros if there is none.

    A row gains a point for each name that stands over a number, and more for a familiar name. Of
    equals, the one nearest above the first row of data wins. A line between like rows of numbers
    is only a remark.
    """
    best, titles, above = (0, 0), [], 0
    for number, row in enumerate(islice(rows, SAMPLE), 1):
        if not _count_numbers(row):
            titles.append((number, row))
            continue
        for place, title in reversed(titles if above != len(row) else []):
            pairs = zip(map(str, title), row, strict=False)
            names = [name for name, cell in pairs if name and marks(cell) and not is_unit(name)]
            best = max(best, (len(names) + sum(map(is_familiar, names)), place), key=lambda b: b[0])
        titles, above = [], len(row) if all(marks(cell) for cell in row if cell != "") else 0
    return best


def _table(rows: list[Row], decimal: str = ".") -> Table:
    """The rows under the header, but for empty ones, comments and repeats of the header."""
    start = _header(rows)[1]
    header = rows[start - 1] if start else ()
    if BROKEN in rows[start:]:
        raise ValueError(f"row {rows.index(BROKEN, start) + 1} is not CSV: is a quote left open?")
    numbers = [
        number
        for number, row in enumerate(rows[start:], start + 1)
        if row != header and row.count("") < len(row) and not COMMENT.match(str(row[0]))
    ]
    body = [rows[n - 1] for n in numbers]
    names = [str(cell).lstrip("#!/").strip('" ') for cell in header]
    if not any(map(_count_numbers, body)):
        raise ValueError("the file is empty, or has no rows of numbers")
    if len(header) == 1 < min(map(len, body)):  # a title, over columns without names
        header, names = (), []
    if not _count_numbers(body[0]):  # a row of units
        del numbers[0]
        for place, unit in enumerate(map(str, body.pop(0)[: len(names)])):
            if is_unit(unit) or "%" in unit:
                names[place] += f" ({unit.strip('()[] ')})"
    if any(SUMMARY.fullmatch(str(cell)) for cell in body[-1]):
        raise ValueError(f"row {numbers[-1]} looks like a summary of the others: remove it")
    columns = []
    for place in range(max(map(len, body))):
        cells = np.array([row[place] if place < len(row) else "" for row in body], dtype=object)
        if place < len(names) or not header:
            columns.append(Column(names[place] if header else str(place + 1), cells))
        elif cells.any():
            raise ValueError(
                f"row {numbers[np.argmax(cells != '')]} has more cells than the header: name "
                "every column, and use semicolons between numbers with decimal commas"
            )
    return Table(columns, numbers, decimal)
