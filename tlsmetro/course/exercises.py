"""Checks that tell a learner at once whether an answer is right, and what may have gone wrong."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, suppress
from copy import deepcopy
from typing import Any

import numpy as np
from IPython import get_ipython
from IPython.display import display
from IPython.utils.capture import capture_output

from .answers import Mistakes, Roots, compare, numeric
from .feedback import BLANK, NOT_BEGUN, Feedback, NotRight, Unanswered, blaming, require
from .scopes import Names, sitting
from .sources import unpack

LINE = 120  # characters; more would bury the feedback that follows them


def describe(arguments: tuple) -> str:
    """Name a trial of a learner's function by its arguments, if they fit on a line."""
    text = ", ".join(map(str, arguments))
    return f"input `{text}`" if len(text) <= LINE and "\n" not in text else "one of our inputs"


def bare(option: Any) -> str:
    """An option without its case, and without the marks that may stand around it."""
    return str(option).strip("()[]{}.,*'\" ").casefold()


class Check:
    """The checks behind the exercises, available as ``tm.check``.

    Each shows one line of feedback and never raises on an answer, except under
    :meth:`strict`. An answer that is still ``...`` gets an invitation to try. Every
    check takes ``note``, a sentence to show once the answer is right.

    >>> import tlsmetro as tm
    >>> tm.check(0.333, 1 / 3)
    ✓ Correct.
    >>> tm.check(-2, 2)
    ✗ Not yet. The sign is wrong.
    """

    _strict = False

    def __call__(
        self, answer: Any, expected: Any, *, mistakes: Mistakes = (), note: str = "", **options: Any
    ) -> None:
        """Compare with a number, an array, a SymPy expression or matrix, or a tuple of parts.

        Parameters
        ----------
        answer, expected
            The learner's value, and the right one.
        mistakes
            Pairs (wrong value, feedback). They take precedence over the usual slips: a sign, or a
            factor of 2 or 2π.
        note
            A sentence to show once the answer is right.
        **options
            Numbers must agree to ``rtol`` (by default three significant figures) or ``atol``.
            Expressions go to ``tm.verify`` over ``domain``, once the abbreviations in ``where``
            have been substituted.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.check(0.25, 0.5, mistakes=[(0.25, "That is the variance.")])
        ✗ Not yet. That is the variance.
        """
        with self._verdict(note):
            require(answer)
            compare(answer, expected, mistakes, options)

    def roots(
        self, answer: Any, expected: Any, *, mistakes: Mistakes = (), note: str = "", **options: Any
    ) -> None:
        """Compare collections of numbers or expressions, in any order.

        Parameters
        ----------
        answer, expected
            The learner's roots, and all the right ones.
        mistakes, note, **options
            As for ``tm.check`` itself.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.check.roots([3.0], [-1, 3])
        ✗ Not yet. What you have is right, but you have found 1 of 2. Look for another solution.
        """
        with self._verdict(note):
            require(answer)
            compare(answer, expected, mistakes, options, Roots)

    def choice(self, answer: Any, correct: str, options: Mapping[str, str]) -> None:
        """Check a multiple-choice answer.

        Parameters
        ----------
        answer
            The learner's option. Case and brackets do not matter.
        correct
            The right option.
        options
            Every option, with its feedback.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.check.choice("(B)", "b", {"a": "Try N = 4.", "b": "Errors fall as 1/√N."})
        ✓ Correct. Errors fall as 1/√N.
        """
        with self._verdict(options[correct]):
            require(answer)
            chosen = [option for option in options if bare(option) == bare(answer)]
            if len(chosen) > 1:  # such as "T" and "t"
                chosen = [option for option in chosen if option == answer]
            if not chosen:
                listed = ", ".join(f'`"{option}"`' for option in options)
                raise NotRight(f"Answer with one of {listed}.")
            if correct not in chosen:
                raise NotRight(options[chosen[0]])

    def function(
        self,
        answer: Any,
        expected: Callable,
        inputs: Iterable,
        *,
        mistakes: Mistakes = (),
        note: str = "",
        **options: Any,
    ) -> None:
        """Try a function beside ``expected`` on some inputs.

        Parameters
        ----------
        answer, expected
            The learner's function, and a right one.
        inputs
            For each trial, a tuple of arguments or a single one.
        mistakes
            Pairs (wrong function, feedback).
        note, **options
            As for ``tm.check`` itself, but ``rtol`` is 1e-6 by default.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.check.function(lambda p: 2 * p * (1 - p), lambda p: p - p**2, [0.5, 0.1])
        ✗ Not yet. With input `0.5`: Your answer is too large by a factor of 2.
        """
        with self._verdict(note):
            require(answer)
            if not callable(answer):
                raise NotRight("The answer should be a function: use `def`, and do not call it.")
            for case in inputs:
                arguments = case if isinstance(case, tuple) else (case,)
                given = f"With {describe(arguments)}:"
                copies = [deepcopy(a) if isinstance(a, np.ndarray | list) else a for a in arguments]
                with blaming(f"{given} Your function"):
                    result = answer(*copies)
                require(result)
                if result is None:
                    raise NotRight("Your function returns nothing. Is `return` missing?")
                slips = [(slip(*arguments), message) for slip, message in mistakes]
                try:
                    compare(result, expected(*arguments), slips, {"rtol": 1e-6} | options)
                except NotRight as fault:
                    raise NotRight(f"{given} {fault}") from None

    def that(self, test: Callable, *answers: Any, otherwise: str = "", note: str = "") -> None:
        """Check any condition.

        Parameters
        ----------
        test
            Takes the answers, and gives True, False, or feedback on a failure.
        *answers
            The learner's values. SymPy's numbers and the like are also tried as floats.
        otherwise, note
            The feedback if the test gives False, and if it gives True.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.check.that(lambda n: n >= 100 or f"{n} shots are too few.", 30)
        ✗ Not yet. 30 shots are too few.
        """

        def objection(values: Iterable) -> str | None:
            met = test(*values)
            if isinstance(met, str):
                return met
            if not np.size(met):
                return "Your answer is empty."
            return None if np.all(met) else otherwise or "That does not meet the target."

        with self._verdict(note), blaming("Trying your answer", *answers):
            require(answers)
            numbers, objections = list(map(numeric, answers)), []
            if any(map(operator.is_not, answers, numbers)):  # The test may need either form.
                for values in answers, numbers:
                    with suppress(Exception):
                        objections.append(objection(values))
            objections = objections or [objection(answers)]
            if None not in objections:
                raise NotRight(objections[0])

    def outline(self, cells: str) -> None:
        """Tell the kernel which cells are the lesson's, and which are gaps.

        ``tlsmetro export`` writes this call into a notebook's setup cell. From then on each
        answer runs in a scope of its own, where it cannot disturb its check or the lesson.
        """
        if shell := get_ipython():
            sitting(shell).begin(cells)

    def sealed(self, packed: str, namespace: Names, gap: str = "") -> None:
        """Run a check that ``tlsmetro export`` has packed, to keep it from sight.

        It sees the lesson's values, and the named answers from the last run of the cell with
        the id ``gap``. That run is judged once only, since no editor tells the kernel when a
        cell is emptied. Without a ``gap``, or outside IPython, the check runs in ``namespace``.
        """
        scaffold, code = unpack(packed)
        if not (gap and get_ipython()):
            return exec(code, namespace)
        with self._verdict(), blaming("Checking your answer"):
            attempt = sitting(get_ipython()).take(gap, self._strict)
            scope = dict(attempt.lesson)
            try:
                with capture_output():
                    exec(scaffold, scope)
                exec(code, scope | attempt.values)
            except NameError as error:
                raise Unanswered(f"The lesson's `{error.name}` is missing. {NOT_BEGUN}") from None

    def graded(self, gap: str, packed: str = "") -> None:
        """The check of an nbgrader assignment, which ``tlsmetro export`` writes.

        It is a strict :meth:`sealed`. A student's copy lacks ``packed``, and then it only asks
        that the gap has an answer. It says so on stderr, which fails ``nbgrader validate``
        without stopping Run All.
        """
        if packed:  # nbgrader would take the point away for a warning or a progress bar.
            with self.strict(), redirect_stderr(sys.stdout):
                return self.sealed(packed, {}, gap)
        try:
            if "return ..." in sitting(get_ipython()).take(gap).source:
                raise Unanswered(BLANK)
            print("Answered. It will be marked after you submit.")
        except NotRight as fault:
            print(fault, file=sys.stderr)

    @contextmanager
    def strict(self) -> Iterator[None]:
        """Within this ``with`` block, a wrong or blank answer raises ``AssertionError``.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> with tm.check.strict():
        ...     tm.check(2, 2)
        ✓ Correct.
        """
        before, self._strict = self._strict, True
        try:
            yield
        finally:
            self._strict = before

    @contextmanager
    def _verdict(self, note: str | None = None) -> Iterator[None]:
        """Show the feedback that a ``with`` block raises, or else that the answer is right."""
        try:
            yield
        except NotRight as fault:
            if self._strict:
                raise
            display(Feedback(fault.status, str(fault)))
        else:
            if note is not None:
                display(Feedback("right", note))


check = Check()
