"""The formula ledger: what the two papers state, checked against our own derivations.

`ENTRIES` holds the checks, and importing it runs none. `DEFINITIONS` gives the lesson for each
numbered equation of the Rabi paper that defines something and so cannot be wrong.
"""

from . import rabi, rabi_examples, thermometry, thermometry_examples
from .entry import Entry, Report, Result, run

ENTRIES: tuple[Entry, ...] = (
    *rabi.ledger,
    *rabi_examples.ledger,
    *thermometry.ledger,
    *thermometry_examples.ledger,
)
DEFINITIONS = rabi.DEFINITIONS

__all__ = ["DEFINITIONS", "ENTRIES", "Entry", "Report", "Result", "run"]
