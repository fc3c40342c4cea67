"""The formula ledger: what the two papers state, checked against our own derivations.

`ENTRIES` holds the checks, and importing it runs none. `DEFINITIONS` gives the lesson for each
numbered equation of the Rabi paper that defines something and so cannot be wrong.
"""

from . import rabi, rabi_examples, thermometry, thermometry_examples  # noqa: F401  (fill ENTRIES)
from .entry import ENTRIES
from .report import Report, run

DEFINITIONS = {1: 1, 2: 1, 37: 6, 42: 4, 50: 6, 52: 6}

__all__ = ["DEFINITIONS", "ENTRIES", "Report", "run"]
