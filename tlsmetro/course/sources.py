"""The source of a code cell: its id, the names that it assigns, and its packed form."""

import re
import zlib
from base64 import b64decode, b64encode
from hashlib import sha256
from symtable import symtable

from IPython.core.inputtransformer2 import TransformerManager

HEADING = "# Run this cell to check your answer."  # also all that a collapsed check shows
as_python = TransformerManager().transform_cell  # spells IPython's magics as calls


def cell_id(source: str, occurrence: int = 1) -> str:
    """The id of a lesson's cell. It follows from the source, since not every editor sends ids."""
    return sha256(f"{occurrence} {source.strip()}".encode()).hexdigest()[:8]


def assigned(source: str) -> set[str]:
    """The global names that a cell assigns or, if it is not valid Python, begins its lines with."""
    try:
        symbols = symtable(as_python(source), "cell", "exec").get_symbols()
    except SyntaxError:
        return set(re.findall(r"(?m)^(?:def )?(\w+)", source))
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


def pack(scaffold: str, check: str) -> str:
    """A check, after the statements of its gap that it takes as given, as letters.

    They show nothing to a glance or a search. This is not encryption.
    """
    return b64encode(zlib.compress(f"{scaffold}\n{HEADING}\n{check}".encode())).decode()


def unpack(packed: str) -> tuple[str, str]:
    """The scaffold and the check."""
    scaffold, _, check = zlib.decompress(b64decode(packed)).decode().rpartition(HEADING)
    return scaffold, check.strip()
