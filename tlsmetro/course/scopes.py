"""In the kernel: run each answer in a scope of its own, and keep the lesson's values for its check.

A kernel is not told the tags of a cell, and a learner may type over any marker. So a lesson's setup
cell hands over an outline of its code cells, which ``sealing.py`` writes, and IPython's events
report each cell that is run. Cells that the learner adds run as in any notebook.
"""

from __future__ import annotations

import builtins
import re
from collections.abc import Container
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import cache, update_wrapper
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import sympy as sp

from .feedback import NOT_BEGUN, NotRight, Unanswered, require
from .sources import assigned, cell_id

Names = dict[str, Any]
BUILTINS = vars(builtins)
NO_CODE = re.compile(r"(\s|#.*+|pass|\.\.\.)*")


def module_of(names: Names) -> ModuleType:
    module = ModuleType("__main__")
    vars(module).update(names)
    return module


def fork(names: Names, home: Names, used: Container[str] = ()) -> Names:
    """A copy of `names` that can be changed, even in place, without changing the original.

    Functions whose globals are `home` get the copy as theirs. Only the names that are `used` are
    copied to any depth, which would be slow for all of a lesson's figures and models.
    """
    copies = dict(names)
    for name, value in names.items():
        if name.startswith("_") or isinstance(value, sp.Basic):  # IPython's own, or immutable
            continue
        if isinstance(value, ModuleType):
            copies[name] = module_of(vars(value))
        elif isinstance(value, FunctionType) and value.__globals__ is home:
            twin = FunctionType(value.__code__, copies, None, value.__defaults__, value.__closure__)
            twin.__kwdefaults__ = value.__kwdefaults__
            copies[name] = update_wrapper(twin, value)
        elif name in used or isinstance(value, np.random.Generator):
            with suppress(Exception):  # A widget or an open file has no copy, and is shared.
                copies[name] = deepcopy(value)
        elif isinstance(value, list | dict | set | np.ndarray | sp.Matrix):
            copies[name] = copy(value)
    return copies


@dataclass
class Attempt:
    """One run of a gap: the lesson's values at that place, and what the gap assigned."""

    source: str
    lesson: Names
    values: Names
    error: BaseException | None = None
    doubted: bool = False  # whether a later cell may have been this gap again, with its answer gone


@dataclass(eq=False)
class Cell:
    """A code cell of the outline. It is a gap if it has `answers`, the names that it must set."""

    id: str
    answers: list[str]
    alias: str | None = None  # the id that the editor sends for it, which may be its own
    # What a lesson's cell assigned. For a gap, copies of the lesson's values as it first met them.
    values: Names | None = None
    attempt: Attempt | None = None  # a gap's last run, until its check takes it


class Sitting:
    """What has been run of a lesson in one kernel."""

    last: Cell  # the cell of the outline that ran last, or whose check did

    def __init__(self, shell: Any) -> None:
        self.shell, self.module, self.names = shell, shell.user_module, shell.user_ns
        self.cells: list[Cell] = []
        self.owners: dict[str, str] = {}  # who last assigned a name: lesson, answer or learner
        self.running: Any = None  # IPython's record of the cell that is being run
        self.cell: Cell | None = None  # which cell of the outline that is
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_run_cell", self.after)

    def begin(self, outline: str) -> None:
        """Take an outline of words: ``ID`` for a lesson's cell, and ``ID:name:name`` for a gap."""
        words = (word.split(":") for word in outline.split())
        self.cells = [self.find(id) or Cell(id, answers) for id, *answers in words]
        self.last = first = self.cells[0]
        first.values = first.values or dict(self.names)  # It ran before the setup cell, unseen.
        self.forget()

    def find(self, id: str | None) -> Cell | None:
        return next((cell for cell in self.cells if id and id in (cell.id, cell.alias)), None)

    def forget(self) -> None:
        for cell in self.cells:
            cell.attempt = None

    def identify(self, info: Any) -> Cell | None:
        """Which cell of the outline is being run: by its id, its source, or what it answers."""
        if cell := self.find(info.cell_id):
            return cell
        cell = self.find(cell_id(info.raw_cell))
        if cell and not cell.answers:  # Two gaps may well read alike.
            return cell
        cells, names, unchecked = self.cells, assigned(info.raw_cell), self.last.attempt
        due = cells.index(self.last) + (not unchecked)  # how far Run All would have come
        gaps = [cell for cell in cells if names.intersection(cell.answers)]
        if not (gaps or info.cell_id or unchecked):  # A run without ids goes in order.
            gaps = [cell for cell in cells[due : due + 1] if cell.answers]
        return min(gaps, key=lambda gap: abs(cells.index(gap) - due), default=None)

    def values_at(self, gap: Cell) -> Names:
        """What the lesson had assigned by a gap, whatever other cells have assigned since."""
        values: Names = {}
        for cell in self.cells[: self.cells.index(gap)]:
            if not cell.answers:  # One that we never saw may have run edited, and replaced any.
                values = {} if cell.values is None else values | cell.values
        return values

    def before(self, info: Any) -> None:
        if self.running or not self.cells:  # A magic such as %%capture runs a cell within a cell.
            return
        self.running = info
        self.cell = cell = self.identify(info)
        if cell:
            self.last, cell.alias = cell, cell.alias or info.cell_id
            if cell.answers:
                self.enter(cell, info)

    def enter(self, gap: Cell, info: Any) -> None:
        """Point the shell at a copy of the namespace, for as long as this gap runs."""
        names, owner = self.names, self.owners.get
        for name in gap.answers:  # A gap starts afresh, but a scratch cell may build on it.
            if owner(name) == "answer" and info.cell_id in (gap.id, gap.alias):
                names.pop(name, None)
        gap.values = lesson = gap.values or fork(self.values_at(gap), home={})
        # The learner sees their own values, but none from further down the lesson.
        earlier = {name: lesson[name] for name in lesson if owner(name) == "lesson"}
        if gap.attempt and not info.cell_id and gap.attempt.values.keys().isdisjoint(gap.answers):
            earlier |= gap.attempt.values  # from a scratch cell that stood where the gap was due
        others = {name: names[name] for name in names if name not in BUILTINS}
        gap.attempt = Attempt(info.raw_cell, fork(others | lesson, names), {})
        used = set(re.findall(r"\w+", info.raw_cell)).difference(self.shell.user_ns_hidden)
        scope = module_of(fork(names | earlier, names, used))
        self.shell.user_module, self.shell.user_ns = scope, vars(scope)

    def after(self, result: Any) -> None:
        if result and result.info is not self.running:
            return
        shell, names, cell = self.shell, self.names, self.cell
        scope = shell.user_ns
        shell.user_module, shell.user_ns, self.running = self.module, names, None
        if not result:  # The cell was interrupted.
            self.forget()
            return
        source, error = result.info.raw_cell, result.error_before_exec or result.error_in_exec
        new = assigned(source)
        values = {name: scope[name] for name in scope if name in new or name not in names}
        unchecked, owner = self.last.attempt, "learner"
        if cell and unchecked:  # a gap
            unchecked.values, unchecked.error, owner = values, error, "answer"
            # The learner's other cells may use an answer's names, where these hide nothing.
            taken = {name for name in names | BUILTINS if self.owners.get(name) != owner}
            values = {name: values[name] for name in values.keys() - taken}
            names |= values
        elif cell and not cell.answers:  # a cell of the lesson
            cell.values, owner = values, "lesson"
            for below in self.cells[self.cells.index(cell) :]:
                if below.answers:
                    below.values = None
        elif unchecked and not result.info.cell_id and (error or NO_CODE.fullmatch(source)):
            unchecked.doubted = True
        self.owners |= dict.fromkeys(values, owner)

    def take(self, id: str, grading: bool = False) -> Attempt:
        """The last run of a gap, with its answers alone. It is given out once only."""
        gap = self.find(id)
        if not gap:
            raise Unanswered(NOT_BEGUN)
        self.last, attempt, gap.attempt = gap, gap.attempt, None
        if not attempt or (attempt.doubted and not grading):  # A grader runs each cell once.
            raise Unanswered("Run your answer's cell, then this check.")
        if attempt.error:
            raise NotRight(f"Your cell raised `{type(attempt.error).__name__}`. Mend that first.")
        for name in gap.answers:
            if name not in attempt.values:
                raise Unanswered(f"Your cell must set `{name}`. Run it, then this check.")
        attempt.values = {name: attempt.values[name] for name in gap.answers}
        require(attempt.values)
        return attempt


sitting = cache(Sitting)  # the one sitting of an IPython shell
