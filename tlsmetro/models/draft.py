"""A user's symbols and expressions, checked on their way into a model."""

import re
from collections.abc import Mapping
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef

from .. import _checks
from ..symbolic import density_matrix
from ..symbolic.algebra import vanishes
from ..symbolic.inputs import distinct, exact, expression, matrix, variable
from ..verification.decision import closed_form
from .closed_form import ClosedForm
from .declared import real_symbols
from .generated import Generated
from .hermitian import determinant, parts, real_and_imaginary
from .landmarks import Landmarks
from .operators import CLEARLY, CLOCK
from .points import Point
from .stable import group, plain, stabilised

KET_OR_MATRIX = (2, 1), (2, 2)
MAX_TERMS = 1000  # of a sum that is written out
# Ordinary distances from zero, or from an end of the domain.
_STEPS = np.outer([1, -1], np.geomspace(1e-3, 900, 25))
_ASSUMPTIONS: dict[str, Any] = {  # and how a number that meets each compares with zero
    "positive": np.greater,
    "negative": np.less,
    "nonnegative": np.greater_equal,
    "nonpositive": np.less_equal,
    "nonzero": np.not_equal,
    "integer": lambda value, zero: value % 1 == zero,
}


class Draft:
    """A model being declared: its symbols, and the conditions that it must meet.

    The arguments are those that every way to make a model takes, with `label` already made plain.
    """

    remedy = "give it one in controls"  # for a symbol without a value

    def __init__(self, x: sp.Symbol, controls: Mapping, domain: Any, label: str | None) -> None:
        self.x, self.keys = variable("x", x), list(controls)
        self.values = {str(getattr(k, "name", k)): copy(value) for k, value in controls.items()}
        widest = 0.0 if x.is_nonnegative else -np.inf, 0.0 if x.is_nonpositive else np.inf
        low, high = _checks.interval("domain", widest if domain is None else domain, infinite=True)
        if low < widest[0] or high > widest[1]:
            raise ValueError(f"domain must lie within {widest}, as {x} is assumed to, got {domain}")
        simple = re.fullmatch(r"[A-Za-z]+_?[A-Za-z0-9]*", x.name)  # and so safe to typeset
        self.label = label or (f"${sp.latex(x)}$" if simple else x.name.replace("$", r"\$"))
        self.domain = low, high
        self.conditions: dict[sp.Expr, str] = {}
        self.has_roots = False

    def from_probability(self, expr: Any, time: Any) -> ClosedForm:
        expr, time = expression("expr", expr), time and expression("time", time)
        self.declare(expr, time or 0)
        p, imaginary = real_and_imaginary(self.adopt(expr))
        self.demand_zero("the probability must be real", imaginary)
        self.demand("the probability must lie between 0 and 1", p, 1 - p)
        return self._finished([p, 1 - p], time)

    def from_state(self, state: Any, click: Any, time: Any) -> ClosedForm:
        state = matrix("state", state, *KET_OR_MATRIX)
        click, time = matrix("click", click, *KET_OR_MATRIX), time and expression("time", time)
        self.declare(state, click, time or 0)
        return self.measured(*self.density("state", state), click, time)

    def declare(self, *inputs: Any) -> None:
        """Check the symbols in all of the user's expressions, and choose real ones for them."""
        x, whole = self.x, sp.Tuple(*inputs)
        keys = [key for key in self.keys if isinstance(key, sp.Symbol)]
        named = {symbol.name: symbol for symbol in distinct(x, whole, *keys)}
        for name in self.values:
            _checks.choice("a key of controls", name, named)
        self.symbols = {name: named[name] for name in (x.name, *self.values)}
        used = whole.free_symbols - {CLOCK}
        for symbol in sp.ordered(used):
            if symbol.name not in self.symbols:
                raise ValueError(f"the symbol {symbol} has no value; {self.remedy}")
            if symbol.is_real is False or (symbol == x and x.is_integer):
                raise ValueError(f"{symbol} must range over real numbers: {sp.srepr(symbol)}")
        if undefined := whole.atoms(AppliedUndef):
            raise ValueError(f"the function {undefined.pop()} has no definition; write it out")
        if x not in used:
            raise ValueError(f"the model must depend on its unknown {x}, but does not")
        self.real = {named[name]: real for name, real in real_symbols(self.symbols).items()}
        self.unknown, *self.controls = self.real.values()

    def adopt(self, item: Any) -> Any:
        """`item` in real symbols and exact numbers, with floor as its only sawtooth."""
        item = item.replace(lambda e: e.is_Mul and e.args[0].is_Float, _rejoin_exponential)
        item = exact(item).xreplace(self.real).replace(sp.Sum, _written_out)
        item = item.replace(lambda e: isinstance(e, sp.Integral) and e.is_number, _number)
        item = closed_form(item, {self.unknown: self.domain}).doit()
        # A root is taken to be real, unless its radicand is plainly negative.
        item = item.replace(
            lambda e: e.is_Pow and not e.exp.is_integer and e.base.is_nonpositive,
            lambda e: (-1) ** e.exp * (-e.base) ** e.exp,
        )
        item = item.replace(lambda e: e.is_Pow and e.is_number and e.base == -1, sp.expand_complex)
        self.has_roots |= bool(radicands(item))
        steps = (sp.Mod, sp.frac, sp.ceiling)
        return item.replace(lambda e: isinstance(e, steps), lambda e: e.rewrite(sp.floor))

    def density(self, name: str, state: sp.Matrix) -> tuple[sp.Matrix, sp.Expr]:
        """The density matrix of a valid state, and its determinant."""
        rho, det = density_matrix(self.adopt(state)), sp.S.Zero
        if state.is_square:
            self.demand_zero(f"{name} must be Hermitian", *(rho - rho.H))
        trace = sp.Add(*parts(rho)[:2])
        self.demand_zero(f"{name} must be normalised", trace - 1)
        if trace.is_number:  # rounding in 0.7071067811865476 would keep p from reaching 1
            rho = rho / trace
        if state.is_square:
            det = determinant(rho)
            self.demand(f"{name} must be positive (no negative eigenvalue)", det)
        return rho, det

    def outcomes(self, click: sp.Matrix) -> list[list[sp.Expr]]:
        """The parts and the determinant of the operators for a click and for none."""
        if click.has(self.x):
            raise ValueError(f"click must not depend on the unknown {self.x}")
        effect = self.adopt(click) if click.is_square else self.density("click", click)[0]
        self.demand_zero("click must be Hermitian", *(effect - effect.H))
        both = [[*parts(e), determinant(e)] for e in (effect, sp.eye(2) - effect)]
        for upper, lower, *_, det in both:
            self.demand("click must have eigenvalues from 0 to 1", upper, lower, det)
        return both

    def measured(self, rho: sp.Matrix, det: sp.Expr, click: sp.Matrix, length: Any) -> ClosedForm:
        """The model in which the state `rho`, of determinant `det`, gives the outcome `click`."""
        state = parts(rho)
        probabilities = [  # tr(outcome rho)
            sum(n * a * b for n, a, b in zip((1, 1, 2, 2), outcome, state, strict=False))
            for outcome in self.outcomes(click)
        ]
        if self.has_roots:  # where one is not real, a probability or a population shows it
            complaint = "the probability and the state's populations must lie between 0 and 1"
            self.conditions |= {stabilised(e): complaint for e in probabilities + state[:2]}
        return self._finished([*probabilities, *state, det], length)

    def demand(self, complaint: str, *margins: sp.Expr) -> None:
        """These must not be negative. What cannot be settled now is checked at every use."""
        for margin in margins:
            if not margin.is_nonnegative:
                if self._is_hopeless(margin):
                    raise ValueError(f"{complaint}, but is off by {plain(-margin)}")
                self.conditions.setdefault(stabilised(margin), complaint)

    def demand_zero(self, complaint: str, *values: sp.Expr) -> None:
        pieces = [part for value in values for part in real_and_imaginary(value)]
        self.demand(complaint, *(-abs(group(part)) for part in pieces if not vanishes(part)))

    def declaration(self, length: sp.Expr | None) -> dict[str, Any]:
        """The fields of a solver. Without a `length`, a control named t is taken to be that."""
        named = {symbol.name: symbol for symbol in self.controls}
        length = named.get("t") if length is None else length.xreplace(self.real)
        return {
            "symbols": self.symbols,
            "checks": {
                name: partial(_as_assumed, s, is_time(s, length)) for name, s in named.items()
            },
            "length": length,
            "label": self.label,
            "domain": self.domain,
        }

    @np.errstate(invalid="ignore")
    def probes(self) -> tuple[_checks.Array, Point]:
        """Ordinary values of the unknown, inside its domain, and one value of each control."""
        low, high = self.domain
        x = np.append(np.linspace(low, high, 27)[1:-1], np.add.outer([0, low, high], _STEPS))
        checked = {s.name: _as_assumed(s, True, s.name, self.values[s.name]) for s in self.controls}
        setting = {name: np.append(values, 1)[:1] for name, values in checked.items()}
        return x[np.isfinite(x) & (x >= low) & (x <= high)], setting

    def _finished(self, readings: list[sp.Expr], length: sp.Expr | None) -> ClosedForm:
        return ClosedForm(
            expressions=[stabilised(reading) for reading in readings],
            features=sp.Tuple(readings[0], *readings[2:-1]),
            conditions=self.conditions,
            **self.declaration(length),
        )

    @np.errstate(all="ignore")
    def _is_hopeless(self, margin: sp.Expr) -> bool:
        """Whether, at the first setting, `margin` is negative at most x and positive at none."""
        (x, setting), function = self.probes(), Generated([margin])
        if np.mean(function(setting | {self.x.name: x}) < -CLEARLY) <= 0.5:
            return False
        # The valid range may be narrow or far away: look at the margin's zeros and extrema too.
        _, marks = Landmarks(1 / margin, self.unknown)(*self.domain, setting)
        x = np.append(x, np.outer(marks, [1 - CLEARLY, 1, 1 + CLEARLY]))
        return not np.any(function(setting | {self.x.name: x}) > 0)


def radicands(item: Any) -> set[sp.Expr]:
    """What lies under the roots of `item`, and may be negative."""
    return {f.base for f in item.atoms(sp.Pow) if not (f.exp.is_integer or f.base.is_nonnegative)}


def _written_out(term: sp.Expr, *limits: sp.Tuple) -> sp.Expr:
    """A short sum, such as a train of pulses, term by term. Any other stays a Sum."""
    (index, first, last), *outer = limits
    if outer or last - first not in range(MAX_TERMS):
        return sp.Sum(term, *limits)
    return sp.Add(*(term.subs(index, first + i) for i in range(last - first + 1)))


def _number(part: sp.Expr) -> sp.Expr:
    """A definite integral, exactly if SymPy's form is confirmed, and otherwise by quadrature."""
    try:
        return closed_form(part)
    except ValueError as refusal:
        try:
            return sp.Rational(part.evalf(20, strict=True))
        except (sp.PrecisionExhausted, TypeError):
            raise refusal from None


def _rejoin_exponential(product: sp.Expr) -> sp.Expr:
    """SymPy turns exp(1e9 x - 3e8) into a float far too small for NumPy, times exp(1e9 x)."""
    number, *factors = product.args
    waves, shift = [f for f in factors if isinstance(f, sp.exp)], sp.log(abs(number))
    if not waves or abs(shift) < 100:  # well inside the range of floats
        return product
    factors.remove(waves[0])
    return sp.Mul(sp.sign(number), *factors, sp.exp(waves[0].exp + sp.Rational(float(shift))))


def is_time(symbol: sp.Symbol, length: sp.Expr | None) -> bool:
    """Whether `symbol` is a time within the `length` of a shot, and not a frequency or a count."""
    return bool(
        length and length.has(symbol) and length.is_polynomial(symbol) and not symbol.is_integer
    )


def _as_assumed(symbol: sp.Symbol, may_vanish: bool, name: str, value: Any) -> _checks.Array:
    """`value`, if it is as `symbol` is assumed to be. A positive time `may_vanish`, as a limit."""
    values = _checks.real(name, value)
    for assumption, holds in _ASSUMPTIONS.items():
        if symbol.assumptions0.get(assumption):
            valid = holds(values, 0) | (may_vanish and values == 0)
            _checks.require(name, values, valid, f"{assumption}, as its symbol is")
    return values
