"""Which column of a user's table holds the setting, the signal, the shots and the errors."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple, NoReturn

import numpy as np

from . import units
from .cells import SAMPLE, marks


class Kind(NamedTuple):
    """What an experiment sweeps, in which unit, and the telling words for it, best first."""

    quantity: str
    base: str
    words: str


DELAY = (
    "delay tau τ wait waiting evolution precession interrogation idle dark ramsey echo relaxation "
    "free separation spacing"
)
KINDS = {
    "ramsey": Kind("delay", "s", DELAY),
    "rabi": Kind("drive frequency", "Hz", "drive driving microwave mw rf probe detuning"),
    "thermal": Kind("qubit frequency", "Hz", "qubit transition gap f01 ge eg 01"),
    "decay": Kind("delay", "s", DELAY),
    "oscillation": Kind("pulse length or amplitude", "s", "length duration width tau τ"),
}
# These would also suit a clock, or another frequency than the one wanted.
VAGUE = {"s": "time t δt dt duration length", "Hz": "frequency frequencies freq f"}
SHOTS = "shots nshots trials repetitions reps attempts averages total n"
COUNTS = "count click successes hit detection k excited bright one clicked"
OUTCOMES = f"outcome result bit measurement measured state {COUNTS}"
PROBABILITY = "probability prob p p1 pe population fraction excited excitation click"
ERRORS = {"error", "err", "errors", "uncertainty", "sigma", "σ", "std", "stderr", "sem", "yerr"}
FILLERS = {"number", "num", "no", "of", "in", "n", "per", "point", "pulse", "measured", *"edq1"}
AMPLITUDE = {"amp", "amplitude", "gain"}
FRACTION = re.compile(r"(?i)prob(?!e)|population|fraction|^p\W*%")
# A column so named is never taken for the setting or the signal, unless the user asks for it.
BOOKKEEPING = re.compile(r"(?i)stamp|clock|epoch|unix|index|unnamed|^(|idx|run|shot|qubit|#)$")
# One so named is no rival to the setting, though its unit may fit.
UNRELATED = re.compile(r"(?i)readout|resonator|anharm|linewidth|(?<![a-z])(rate|counts)(?![a-z])")


class MissingOption(ValueError):
    """A fit needs an option. Its ``args`` are the problem, and the name of that option."""

    def __str__(self) -> str:
        return "{0}. Give {1}= (--{1})".format(*self.args)


class Column:
    """A column's `name` and `cells`, and the `words` and `units` (by base) of that name."""

    def __init__(self, name: str, cells: np.ndarray) -> None:
        self.name, self.cells = name, cells
        spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
        # "?s" is a µs that lost its µ on saving, and must not pass for seconds.
        parts = re.findall(r"[?\ufffd]?[^\W_]+", spaced)
        self.units = {base: [part for part in parts if units.scale(part, base)] for base in VAGUE}
        if cells.dtype.kind == "m":  # time differences carry their unit, whatever the name says
            self.units["s"] = ["s"]
        words = [part.casefold() for part in parts if not units.is_unit(part)]
        words = ["k"] if words in (["n", "e"], ["n", "1"], ["n1"]) else words  # the number excited
        self.words = {word for word in words if word not in FILLERS} or set(words)

    def rank(self, vocabulary: str) -> float:
        """The place in `vocabulary` of the name's best word; infinite if any word is not there."""
        known = vocabulary.split()
        stems = {word if word in known else word.removesuffix("s") for word in self.words}
        return min(map(known.index, stems)) if stems and stems <= set(known) else np.inf

    def is_named(self, vocabulary: str) -> bool:
        return self.rank(vocabulary) < np.inf

    def holds_numbers(self) -> bool:
        return self.cells.dtype.kind in "bm" or any(map(marks, self.cells.flat[:SAMPLE]))

    def varies(self) -> bool:
        return bool(np.any(self.cells != self.cells.flat[0]))


def is_familiar(name: str) -> bool:
    """Whether a cell names a unit or a role, and so may belong to the header."""
    column = Column(name, np.empty(0))
    return any(column.units.values()) or column.is_named(f"{SHOTS} {COUNTS} {PROBABILITY} signal")


class Roles(dict[str, Column]):
    """The columns chosen as "x", "y", "shots" and "error". A role that none plays is left out.

    Those that the user has `named` are taken first. Each of the others goes to the best candidate,
    and a tie is refused.
    """

    def __init__(self, columns: list[Column], kind: str, **named: str | None) -> None:
        self.kind, self.columns = kind, columns
        for role, name in named.items():
            if name is not None:
                pattern = rf"(?i){re.escape(str(name))}(\s*[(\[].*)?"  # "wait" finds "Wait (ns)"
                exact = [c for c in columns if c.name == name]
                self.take(role, exact or [c for c in columns if re.fullmatch(pattern, c.name)])
                if role not in self:
                    self.refuse(f"no free column is called {name!r}", role)
        self.usable = [c for c in columns if not BOOKKEEPING.search(c.name) and c.holds_numbers()]
        plain = [column for column in self.usable if not any(column.units.values())]
        self.take_by_name("shots", SHOTS, plain)
        # Beside a probability and its shots, "state" or "result" is likelier to be a label.
        order = [PROBABILITY, OUTCOMES] if "shots" in self else [OUTCOMES, PROBABILITY]
        for vocabulary in COUNTS, *order:
            self.take_by_name("y", vocabulary, plain)
        self.take("y", [c for c in self.spare() if FRACTION.search(c.name) or "signal" in c.words])
        self.take_setting()
        self.take("y", self.spare())
        if "y" not in self:
            self.refuse("no column holds the signal", "y")
        # An error column must be the signal's own, as "Error" or "signal_std" is.
        own = ERRORS | self["y"].words
        self.take("error", [c for c in plain if c.words & ERRORS and c.words <= own][:1])

    def refuse(self, problem: str, option: str) -> NoReturn:
        listed = (
            repr(c.name) + " (no plain numbers)" * (not c.holds_numbers()) for c in self.columns
        )
        raise MissingOption(f"{problem}; the columns are {', '.join(listed):.400}", option)

    def spare(self) -> list[Column]:
        """The columns that could still be the setting or the signal: those that vary, if any do."""
        columns = [c for c in self.usable if c not in self.values() and not c.words & ERRORS]
        return [c for c in columns if self.kind == "thermal" or c.varies()] or columns

    def take(self, role: str, candidates: list[Column]) -> None:
        """Give an open role to the one candidate that is still free, if there is one."""
        found = [column for column in candidates if column not in self.values()]
        if role in self or not found:
            return
        if len(found) > 1:
            names = " and ".join(repr(column.name) for column in found)
            what = {"x": KINDS[self.kind].quantity, "y": "signal"}.get(role, role)
            self.refuse(f"columns {names:.400} could each be the {what}", role)
        self[role] = found[0]

    def take_by_name(self, role: str, vocabulary: str, among: list[Column]) -> None:
        best = min((column.rank(vocabulary) for column in among), default=0)
        self.take(role, [column for column in among if column.rank(vocabulary) == best < np.inf])

    def take_setting(self) -> None:
        """A telling name settles it. Then comes a fitting unit or word, then the only choice."""
        quantity, base, telling = KINDS[self.kind]
        vocabulary, spare = f"{telling} {VAGUE[base]}", self.spare()
        told = [c for c in spare if c.rank(vocabulary) < len(telling.split())]
        self.take_by_name("x", vocabulary, [c for c in told if c.units[base]] or told)
        likely = [c for c in spare if c.units[base] or c.words & set(vocabulary.split())]
        rivals = [c for c in likely if not UNRELATED.search(c.name)]
        if self.kind == "thermal":  # it can do without, so only a familiar name will serve
            self.take("x", rivals if any(c.is_named(vocabulary) for c in rivals) else [])
            return
        swept = [c for c in spare if any(c.units.values())] or [
            c for c in spare if c.words & AMPLITUDE
        ]
        first_of_two = spare[:1] if len(spare) == 2 and "y" not in self else spare
        self.take("x", rivals or likely or swept or first_of_two)
        if "x" not in self:
            self.refuse(f"no column holds the {quantity}", "x")
