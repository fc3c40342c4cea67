"""Compare an answer with the expected one, and name the slip when they differ.

Numbers, Formulas and Roots each take an answer and an expected value. They say whether the first
is the `same` as the second times a factor, and give a last `remark` if it matches nothing.
"""

import re
from collections.abc import Iterator, Sequence, ValuesView
from contextlib import suppress
from typing import Any

import numpy as np
import sympy as sp

import tlsmetro as tm

from ..symbolic.inputs import expression, matrix
from .feedback import NotRight, typing_slip

Mistakes = Sequence[tuple[Any, str]]
COLLECTIONS = (list, tuple, set, frozenset, dict, ValuesView, range, sp.FiniteSet, sp.Tuple)
OPTIONS = {"rtol", "atol", "domain", "where"}
NEAR = 0.03  # An answer this close has the right idea.
ANGULAR = " Frequencies here are angular."
FACTORS = {2: "2.", 4: "4.", 2 * sp.pi: f"2π.{ANGULAR}", 4 * sp.pi**2: f"(2π)².{ANGULAR}"}
SLIPS = {-1: "The sign is wrong."} | {
    sp.Pow(factor, power): f"Your answer is too {size} by a factor of {name}"
    for power, size in [(1, "large"), (-1, "small")]
    for factor, name in FACTORS.items()
}


def as_list(answer: Any) -> list:
    """The items of any collection, or else the answer alone."""
    if hasattr(answer, "__array__"):  # A row will do for a column.
        answer = np.asarray(answer).squeeze().tolist()
    # `solve` gives its results as the values of a dictionary, but `roots` as the keys.
    if isinstance(answer, dict) and all(isinstance(key, sp.Symbol | str) for key in answer):
        answer = answer.values()
    return list(answer) if isinstance(answer, COLLECTIONS) else [answer]


def plain(answer: Any) -> Any:
    """An answer as a value or nested lists. A collection of one, or x = value, is that value."""
    items = as_list(answer)
    if len(items) != 1:
        return list(map(plain, items))
    if items[0] is not answer:
        return plain(*items)
    return answer.rhs if isinstance(answer, sp.Eq) else answer


def numeric(answer: Any) -> Any:
    """SymPy's numbers, fractions and an optimiser's array of one as floats. All else stays."""
    with suppress(TypeError, ValueError):
        values = np.asarray(answer)
        if values.dtype == object or (values.shape == (1,) and values is answer):
            return np.real_if_close(np.vectorize(complex)(plain(answer)))[()]
    return answer


def unfit(answer: Any, wanted: str) -> NotRight:
    """The feedback on an answer of the wrong kind."""
    return NotRight(f"The answer should be {wanted}, not `{answer!r:.60}`.{typing_slip(answer)}")


class Numbers:
    """A number or an array, which must match to a tolerance."""

    def __init__(
        self, answer: Any, expected: Any, rtol: float = 5e-3, atol: Any = None, **_: Any
    ) -> None:
        self.expected = target = np.asarray(expected, complex).squeeze()
        self.size = abs(target[np.isfinite(target)]).max(initial=0)
        self.rtol, self.atol = rtol, 1e-12 * (self.size or 1) if atol is None else atol
        shape = target.shape
        wanted = f"an array of numbers of shape {shape}" if shape else "a single number"
        try:
            values = np.asarray(answer if isinstance(answer, np.ndarray) else plain(answer))
            if answer is None or values.dtype.kind in "US":
                raise TypeError
            symbolic = values.dtype == object and sp.Tuple(*values.flat).has(sp.Symbol)
            if symbolic and tm.verify(values.tolist(), expected):
                values = target  # It is a limit, say, or its symbols cancel.
            self.answer = values.astype(complex).squeeze()
        except (TypeError, ValueError, OverflowError):
            raise unfit(answer, wanted) from None
        if self.answer.shape != shape:
            raise unfit(answer, wanted)
        if np.isnan(self.answer).any():
            raise NotRight("Your answer holds NaN. Look for 0/0, or a root of a negative number.")

    def same(self, factor: Any = 1) -> bool:
        if factor == 1:
            return np.allclose(self.answer, self.expected, self.rtol, self.atol)
        atol = min(self.atol, NEAR * self.size)  # A loose one would name a factor by coincidence.
        return np.allclose(self.answer / float(factor), self.expected, self.rtol, atol)

    def remark(self) -> str:
        answer, expected = self.answer, self.expected
        if np.allclose(answer, expected, NEAR, 0):
            return "You are within 3%. Keep more digits, or look for a small term."
        if answer.ndim:
            wrong = ~np.isclose(answer, expected, self.rtol, self.atol)
            return f"Entries that differ: {wrong.sum()} of {wrong.size}."
        if answer.imag or expected.imag:
            return "Look again at the real and imaginary parts."
        return f"Your value is too {'high' if answer > expected else 'low'}."


def spelling(symbol: sp.Symbol) -> str:
    r"""What omega0, omega_0 and \omega_{0} have in common."""
    return re.sub(r"[\\_{}]", "", str(symbol))


class Formulas:
    """A SymPy expression or matrix, which any equivalent form matches."""

    def __init__(
        self, answer: Any, expected: Any, domain: Any = None, where: Any = None, **_: Any
    ) -> None:
        where, self.domain = where or {}, domain or {}
        self.expected = target = expected.subs(where)
        shape = target.shape if target.is_Matrix else ()
        try:
            value = plain(answer)
            if shape:
                formula = matrix(
                    "answer", value if len(target) > 1 else [value], shape, (max(shape), 1)
                )
                formula = formula.reshape(*shape)
            else:
                formula = expression("answer", value)
        except (TypeError, ValueError):
            wanted = "a {} × {} SymPy matrix".format(*shape) if shape else "a SymPy expression"
            raise unfit(answer, wanted) from None
        # The learner's own symbols may carry other assumptions, or be spelt otherwise.
        known = [*expected.free_symbols, *target.free_symbols, *where, *self.domain]
        ours = {name(symbol): symbol for name in (spelling, str) for symbol in known}
        meant = {s: ours.get(str(s), ours.get(spelling(s), s)) for s in formula.free_symbols}
        tails = dict.fromkeys(formula.atoms(sp.Order), sp.S.Zero)  # as `series` leaves them
        self.answer = formula.xreplace(meant | tails).subs(where)

    def same(self, factor: Any = 1) -> Any:
        try:
            return tm.verify(self.answer, factor * self.expected, self.domain)
        except (TypeError, ValueError):
            return None

    def remark(self) -> str:
        if getattr(self.same(), "status", "") == "undecided":
            return "This form could not be compared. Simplify it, and look for a division by zero."
        expected, theirs = self.expected, self.answer.free_symbols
        missing = {  # A symbol may stand in the expected formula and yet cancel.
            symbol
            for symbol in expected.free_symbols - theirs
            if not tm.verify(expected.diff(symbol), 0 * expected, self.domain)
        }
        stray = theirs - expected.free_symbols
        if stray or missing:
            symbols = ", ".join(sorted(map(str, stray or missing)))
            return f"The result should {'not contain' if stray else 'depend on'} `{symbols}`."
        return "That is not equivalent to the result. " + (
            "If you have rounded a constant, give it exactly, with `sp.pi` and the like."
            if self.answer.has(sp.Float)
            else "Try it in a simple special case."
        )


def comparison(answer: Any, expected: Any, **options: Any) -> Numbers | Formulas:
    """The comparison that suits `expected`."""
    if isinstance(expected, list | np.ndarray) and np.asarray(expected).dtype == object:
        expected = sp.Matrix(expected)  # It may hold formulas.
    symbols = getattr(expected, "free_symbols", None)
    symbolic = symbols is not None and (symbols or options.keys() & {"domain", "where"})
    return (Formulas if symbolic else Numbers)(answer, expected, **options)


class Roots:
    """Numbers or expressions in any order, which an answer must hold all of and no more."""

    def __init__(self, answer: Any, expected: Any, **options: Any) -> None:
        roots = sp.Tuple(*{repr(root): root for root in as_list(expected)}.values())
        if roots.free_symbols:  # Then a root that is a number may meet a formula too.
            options.setdefault("domain", None)
        self.count = len(roots)
        self.table = [[comparison(v, root, **options) for root in roots] for v in as_list(answer)]

    def tally(self, factor: Any = 1) -> tuple[int, int]:
        """How many of the roots are missing, and how many of the values are not roots."""
        found: list[int] = []
        for row in self.table:
            hits: Any = [pair for pair in row if pair.same(factor)]
            if len(hits) > 1 and isinstance(hits[0], Numbers):
                # A value counts for one root, the nearest, however loose the tolerance is.
                hits.sort(key=lambda pair: abs(pair.answer - pair.expected).sum())
            found += map(row.index, hits[:1])
        return self.count - len(set(found)), len(self.table) - len(found)

    def same(self, factor: Any = 1) -> bool:
        return not any(self.tally(factor))

    def remark(self) -> str:
        missing, stray = self.tally()
        if not self.table:
            return "Your list is empty."
        if stray:
            return f"Values that do not belong: {stray}. Solutions still missing: {missing}."
        return (
            f"What you have is right, but you have found {self.count - missing} of {self.count}. "
            "Look for another solution."
        )


def compare(
    answer: Any, expected: Any, mistakes: Mistakes, options: dict, kind: Any = comparison
) -> None:
    """Raise NotRight unless the answer matches. A tuple is compared part by part."""
    if unknown := options.keys() - OPTIONS:
        raise TypeError(f"options must be rtol, atol, domain or where, got {sorted(unknown)}")
    if isinstance(answer, Iterator):
        answer = list(answer)
    if isinstance(expected, tuple) and kind is comparison:
        parts, count = as_list(answer), len(expected)
        if len(parts) != count:
            raise NotRight(f"The answer should have {count} parts, not {len(parts)}.")
        for i, part in enumerate(parts):
            try:
                compare(part, expected[i], [(slip[i], why) for slip, why in mistakes], options)
            except NotRight as fault:
                raise NotRight(f"Part {i + 1} of {count}: {fault}") from None
        return

    def matches(value: Any) -> bool:
        try:
            return kind(answer, value, **options).same()
        except NotRight:  # A listed mistake may be of another kind than the result.
            return False

    if matches(expected):
        return
    for slip, why in mistakes:
        if matches(slip):
            raise NotRight(why)
    pair = kind(answer, expected, **options)
    with np.errstate(all="ignore"):
        raise NotRight(next((SLIPS[f] for f in SLIPS if pair.same(f)), "") or pair.remark())
