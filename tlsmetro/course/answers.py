"""Compare an answer with the expected one, and name the slip when they differ."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import sympy as sp

import tlsmetro as tm

Mistakes = Sequence[tuple[Any, str]]
COLLECTIONS = (list, tuple, set, frozenset, sp.FiniteSet, sp.Tuple, range)
ANGULAR = " Frequencies here are angular."
FACTORS = [(2, "2", ""), (4, "4", ""), (2 * sp.pi, "2π", ANGULAR), (4 * sp.pi**2, "(2π)²", ANGULAR)]


class NotRight(AssertionError):
    """Feedback on an answer whose status is "wrong" or "blank"."""

    def __init__(self, message: str, status: str = "wrong") -> None:
        super().__init__(message)
        self.status = status


def is_blank(answer: Any) -> bool:
    if isinstance(answer, np.ndarray) and answer.dtype == object:
        return is_blank(answer.tolist())
    if isinstance(answer, Mapping):
        return is_blank(list(answer.values()))
    return answer is ... or isinstance(answer, list | tuple | set) and any(map(is_blank, answer))


class Numbers:
    """An expected number or array, and the tolerance within which an answer matches it."""

    def __init__(self, expected: Any, rtol: float = 5e-3, atol: float | None = None) -> None:
        self.expected = np.asarray(expected, dtype=complex).squeeze()
        scale = np.abs(self.expected[np.isfinite(self.expected)]).max(initial=0) or 1
        self.rtol, self.atol = rtol, 1e-12 * scale if atol is None else atol

    def read(self, answer: Any) -> np.ndarray:
        shape = self.expected.shape
        wanted = f"an array of numbers of shape {shape}" if shape else "a single number"
        try:
            if answer is None or np.asarray(answer).dtype.kind in "US":
                raise TypeError
            values = np.asarray(answer, dtype=complex).squeeze()
        except (TypeError, ValueError, OverflowError):
            raise NotRight(f"The answer should be {wanted}, not `{answer!r:.60}`.") from None
        if values.shape != shape:
            raise NotRight(f"The answer should be {wanted}, but has shape {values.shape}.")
        if np.isnan(values).any():
            raise NotRight("Your answer holds NaN. Look for 0/0, or a root of a negative number.")
        return values

    def same(self, answer: np.ndarray, other: Any, factor: Any = 1) -> bool:
        target = np.asarray(other, dtype=complex).squeeze()
        if factor == 1:
            return np.allclose(answer, target, self.rtol, self.atol)
        # A loose tolerance must not name a factor by coincidence.
        target = target * float(factor)
        atol = min(self.atol * abs(float(factor)), 0.03 * np.abs(target).max())
        return np.allclose(answer, target, self.rtol, atol)

    def remark(self, answer: np.ndarray) -> str:
        if np.allclose(answer, self.expected, 0.03, 0):
            return "You are within 3%. Keep more digits, or look for a small term."
        if answer.ndim:
            wrong = ~np.isclose(answer, self.expected, self.rtol, self.atol)
            return f"Entries that differ: {wrong.sum()} of {wrong.size}."
        if answer.imag or self.expected.imag:
            return "Look again at the real and imaginary parts."
        return f"Your value is too {'high' if answer.real > self.expected.real else 'low'}."


class Formulas:
    """An expected SymPy expression or matrix, which any equivalent form matches."""

    def __init__(self, expected: Any, domain: Any = None, where: Any = None) -> None:
        self.domain, self.where = domain or {}, where or {}
        self.expected = expected.subs(self.where)
        known = [*expected.free_symbols, *self.expected.free_symbols, *self.where, *self.domain]
        self.symbols = {str(symbol).replace("_", ""): symbol for symbol in known}
        self.symbols |= {str(symbol): symbol for symbol in known}

    def read(self, answer: Any) -> Any:
        shape = getattr(self.expected, "shape", None)
        wanted = f"a {shape[0]} × {shape[1]} SymPy matrix" if shape else "a SymPy expression"
        answer = answer.rhs if isinstance(answer, sp.Eq) else answer
        try:
            if np.asarray(answer).dtype.kind in "US":  # SymPy would evaluate text
                raise TypeError
            if isinstance(answer, list | tuple | np.ndarray | sp.MatrixBase):
                formula = sp.Matrix(answer)
                formula = formula if shape or len(formula) != 1 else formula[0]
            else:
                formula = sp.sympify(answer, strict=True)
            if not isinstance(formula, sp.Expr | sp.MatrixBase):
                raise TypeError
            if getattr(formula, "shape", None) != shape:
                raise TypeError
        except (TypeError, ValueError):
            raise NotRight(f"The answer should be {wanted}, not `{answer!s:.60}`.") from None
        # The learner's own symbols may carry other assumptions, and 1/3 arrives as a float.
        ours = {s: self.symbols.get(str(s), s) for s in formula.free_symbols}
        exact = {f: sp.nsimplify(f, [sp.pi], tolerance=1e-14) for f in formula.atoms(sp.Float)}
        tails = dict.fromkeys(formula.atoms(sp.Order), sp.S.Zero)  # as `series` leaves them
        return formula.xreplace(ours | exact | tails).subs(self.where).doit()

    def same(self, answer: Any, other: Any, factor: Any = 1) -> bool:
        return self.status(answer, factor * sp.sympify(other)) in ("proved", "numerical")

    def status(self, answer: Any, other: Any) -> str:
        other = other.subs(self.where)
        present = answer.free_symbols | other.free_symbols
        domain = {symbol: ends for symbol, ends in self.domain.items() if symbol in present}
        try:
            return tm.verify(answer, other, domain=domain).status
        except (TypeError, ValueError):
            return "false"

    def remark(self, answer: Any) -> str:
        if self.status(answer, self.expected) == "undecided":
            return "This form could not be compared. Simplify it, and look for a division by zero."
        missing = {  # a symbol may stand in the expected formula and yet cancel
            symbol
            for symbol in self.expected.free_symbols - answer.free_symbols
            if not self.same(self.expected.diff(symbol), self.expected, 0)
        }
        for symbols, text in [
            (answer.free_symbols - self.expected.free_symbols, "should not contain"),
            (missing, "should depend on"),
        ]:
            if symbols:
                return f"The result {text} `{', '.join(sorted(map(str, symbols)))}`."
        return "That is not equivalent to the result. Try it in a simple special case."


def standard(expected: Any, options: dict[str, Any]) -> Numbers | Formulas:
    """The comparison that suits `expected`, with the options that apply to it."""
    if unknown := set(options) - {"rtol", "atol", "domain", "where"}:
        raise TypeError(f"options must be rtol, atol, domain or where, got {sorted(unknown)}")
    if isinstance(expected, sp.Basic | sp.MatrixBase) and (
        expected.free_symbols or "domain" in options or "where" in options
    ):
        return Formulas(expected, options.get("domain"), options.get("where"))
    return Numbers(expected, options.get("rtol", 5e-3), options.get("atol"))


def compare(answer: Any, expected: Any, mistakes: Mistakes = (), **options: Any) -> None:
    """Raise NotRight unless the answer matches. A tuple is compared part by part."""
    if isinstance(expected, tuple):
        parts = as_list(answer)
        if len(parts) != len(expected):
            raise NotRight(f"The answer should have {len(expected)} parts, not {len(parts)}.")
        for i, part in enumerate(parts):
            try:
                compare(part, expected[i], [(slip[i], why) for slip, why in mistakes], **options)
            except NotRight as fault:
                raise NotRight(f"Part {i + 1} of {len(parts)}: {fault}") from None
        return
    judge = standard(expected, options)
    answer, expected = judge.read(answer), judge.expected
    if judge.same(answer, expected):
        return
    slips = [(slip, 1, message) for slip, message in mistakes]
    slips.append((expected, -1, "The sign is wrong."))
    for factor, name, why in FACTORS:
        for size, scale in [("large", factor), ("small", sp.S.One / factor)]:
            slips.append(
                (expected, scale, f"Your answer is too {size} by a factor of {name}.{why}")
            )
    with np.errstate(all="ignore"):
        named = (message for slip, factor, message in slips if judge.same(answer, slip, factor))
        raise NotRight(next(named, None) or judge.remark(answer))


def as_list(answer: Any) -> list:
    if isinstance(answer, np.ndarray):
        return list(np.atleast_1d(answer))
    return list(answer) if isinstance(answer, COLLECTIONS) else [answer]


def compare_roots(answer: Any, expected: Any, mistakes: Mistakes = (), **options: Any) -> None:
    """Raise NotRight unless the answer holds every expected root and nothing else."""

    def matches(value: Any, root: Any) -> bool:
        judge = standard(root, options)
        return judge.same(judge.read(value), judge.expected)

    def tally(roots: Any) -> tuple[int, int]:
        """How many of the roots are missing, and how many of the values are not roots."""
        roots = as_list(roots)
        hits = np.array([[matches(v, r) for r in roots] for v in values], dtype=bool)
        hits = hits.reshape(len(values), len(roots))
        return int((~hits.any(axis=0)).sum()), int((~hits.any(axis=1)).sum())

    values, roots = as_list(answer), as_list(expected)
    missing, stray = tally(roots)
    if not missing and not stray:
        return
    for slip, message in mistakes:
        if tally(slip) == (0, 0):
            raise NotRight(message)
    if values and not stray:
        found = f"you have found {len(roots) - missing} of {len(roots)}"
        raise NotRight(f"What you have is right, but {found}. Look for another solution.")
    for factor, fault in [(-1, "sign"), (2, "factor of 2"), (2 * sp.pi, "factor of 2π")]:
        if any(tally([root * f for root in roots]) == (0, 0) for f in {factor, sp.S.One / factor}):
            raise NotRight(f"Every value is out by a {fault}.")
    raise NotRight(f"Values that do not belong: {stray}. Solutions still missing: {missing}.")
