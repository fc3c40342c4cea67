"""The SymPy side of a model: its expressions, and the functions generated from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from .. import _checks
from .landmarks import Landmarks
from .numeric import Compiled, derivative
from .stable import group, share, stabilised

Validator = Callable[[str, Any], _checks.Array]


@dataclass(frozen=True, eq=False)
class Declaration:
    """What all models of one kind share, whatever the values of their controls.

    A Hermitian matrix is held as four real parts: its diagonal, then the real and imaginary
    parts of its upper corner.
    """

    name: str
    unknown: sp.Symbol
    controls: Mapping[str, tuple[sp.Symbol, Validator]]
    probabilities: tuple[sp.Expr, sp.Expr]
    state: Sequence[sp.Expr] | None = None
    determinant: sp.Expr = sp.S.Zero  # of the state; only its dependence on a parameter matters
    forms: Mapping[str, Sequence[sp.Expr]] = field(default_factory=dict)  # stable ones, if known
    conditions: Sequence[tuple[str, sp.Expr]] = ()  # a complaint, and what must not be negative
    features: sp.Expr = sp.S.Zero  # an expression with the same narrow features as p
    trusted: bool = True  # whether the expressions are known not to cancel
    label: str = ""  # for an axis, if not the unknown's name
    validate: Validator = _checks.real  # for the unknown
    domain: tuple[float, float] = (-np.inf, np.inf)
    originals: Mapping[sp.Symbol, sp.Symbol] = field(default_factory=dict)  # the user's symbols
    _functions: dict[Any, Compiled] = field(default_factory=dict, init=False)

    def __getstate__(self) -> dict[str, Any]:
        """Generated functions cannot be pickled, and are made again when needed."""
        return {f.name: getattr(self, f.name) for f in fields(self)} | {"_functions": {}}

    @cached_property
    def symbols(self) -> list[sp.Symbol]:
        return [self.unknown, *(symbol for symbol, _ in self.controls.values())]

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(self.symbols, self.features)

    def expressions(self, quantity: str) -> Sequence[sp.Expr]:
        x = self.unknown
        if quantity in self.forms:
            return self.forms[quantity]
        if quantity in ("probability", "probabilities"):
            return self.probabilities[: 1 if quantity == "probability" else 2]
        if quantity == "slope":
            return [_slope(self.probabilities[0], x)]
        if quantity in ("cfi", "qfi"):
            return [self.information(x, x, quantum=quantity == "qfi")]
        if quantity == "state":
            return self._state()
        # L = 2 rho' + (1 - rho) det'/det solves rho' = (L rho + rho L)/2 for any qubit.
        mixing = _quotient(_slope(self.determinant, x), self.determinant)
        excited, ground, real, imaginary = state = self._state()
        rest = (ground, excited, -real, -imaginary)
        return [2 * _slope(a, x) + mixing * b for a, b in zip(state, rest, strict=True)]

    def information(self, a: sp.Symbol, b: sp.Symbol, quantum: bool) -> sp.Expr:
        """The entry (a, b) of the classical or quantum Fisher matrix."""
        if not quantum:
            p, rest = self.probabilities
            return _quotient(_slope(p, a) * _slope(p, b), p * rest)
        excited, _, real, imaginary = self._state()
        turning = 4 * sum(_slope(part, a) * _slope(part, b) for part in (excited, real, imaginary))
        mixing = _slope(self.determinant, a) * _slope(self.determinant, b)
        return turning + _quotient(mixing, self.determinant)

    def function(self, quantity: str) -> Compiled:
        if quantity not in self._functions:
            exprs, joint = self.expressions(quantity), quantity in ("state", "sld")
            compiled = Compiled(self.symbols, exprs, self.conditions, self.trusted, joint)
            self._functions[quantity] = compiled
        return self._functions[quantity]

    def matrix_function(self, unknowns: tuple[sp.Symbol, ...], quantum: bool) -> Compiled:
        if (unknowns, quantum) not in self._functions:
            exprs = [self.information(a, b, quantum) for a in unknowns for b in unknowns]
            self._functions[unknowns, quantum] = Compiled(self.symbols, exprs, self.conditions)
        return self._functions[unknowns, quantum]

    @cached_property
    def with_readout(self) -> "Declaration":
        """The same state seen by a detector that errs, with its two rates as controls."""
        rates = sp.symbols("false_positive false_negative", nonnegative=True)
        contrast = group(1 - sum(rates))
        pairs = list(zip(self.probabilities, rates, strict=True))
        kept = sp.Mul(*[share(contrast * p, rate) for p, rate in pairs])
        forms = {
            "slope": [contrast * self.expressions("slope")[0]],
            "cfi": [kept * self.expressions("cfi")[0]],
        }
        return replace(
            self,
            controls={**self.controls, **{rate.name: (rate, _checks.fraction) for rate in rates}},
            probabilities=tuple(rate + contrast * p for p, rate in pairs),
            forms={**self.forms, **forms},
        )

    def _state(self) -> Sequence[sp.Expr]:
        if self.state is None:
            raise ValueError(
                "a click probability does not determine the quantum state, so this model has no "
                "state, SLD or QFI; use cfi, or build it with from_state or from_hamiltonian"
            )
        return self.state


def _quotient(top: sp.Expr, bottom: sp.Expr) -> sp.Expr:
    """top/bottom, which is 0 on any stretch where top is identically 0."""
    top = top.replace(sp.Heaviside, lambda u, _: sp.Piecewise((1, u > 0), (0, True)))
    top = sp.piecewise_fold(top) if top.has(sp.Piecewise) else top
    pieces = top.args if top.is_Piecewise else [(top, True)]
    return sp.Piecewise(*[(piece / bottom if piece != 0 else 0, where) for piece, where in pieces])


def _slope(expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """The derivative with its common factors drawn out, so that they cancel in a quotient."""
    slope = derivative(expr, symbol)
    held = {call: sp.Dummy() for call in slope.atoms(sp.Function)}
    factored = sp.factor_terms(stabilised(slope).xreplace(held))
    return factored.xreplace({dummy: call for call, dummy in held.items()})
