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
    """What all models of one kind share, whatever the values of their controls."""

    name: str
    unknown: sp.Symbol
    label: str  # for the unknown's axis
    controls: Mapping[str, tuple[sp.Symbol, Validator]]
    probabilities: tuple[sp.Expr, sp.Expr]  # p and 1 - p
    state: Sequence[sp.Expr]  # in the four real parts of hermitian.py; empty if there is none
    determinant: sp.Expr = sp.S.Zero  # of the state; only its dependence on a parameter matters
    forms: Mapping[str, Sequence[sp.Expr]] = field(default_factory=dict)  # stable ones, if known
    conditions: Sequence[tuple[str, sp.Expr]] = ()  # a complaint, and what must not be negative
    features: sp.Expr = sp.S.Zero  # an expression with the same narrow features as p
    trusted: bool = True  # whether the expressions are known not to cancel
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

    def expressions(self, quantity: str, *others: str) -> Sequence[sp.Expr]:
        """The real parts of a quantity.

        If `others` names controls that are unknown too, "cfi" and "qfi" are Fisher matrices.
        """
        if quantity in self.forms and not others:
            return self.forms[quantity]
        if quantity in ("qfi", "state", "sld") and not self.state:
            raise ValueError(
                "a click probability does not determine the quantum state, so this model has no "
                "state, SLD or QFI; use cfi, or build it with from_state or from_hamiltonian"
            )
        unknowns = [self.unknown, *(self.controls[name][0] for name in others)]
        recipes: dict[str, Callable[[], Sequence[sp.Expr]]] = {
            "probability": lambda: self.probabilities[:1],
            "probabilities": lambda: self.probabilities,
            "slope": lambda: [_slope(self.probabilities[0], self.unknown)],
            "cfi": lambda: [self._classical(a, b) for a in unknowns for b in unknowns],
            "qfi": lambda: [self._quantum(a, b) for a in unknowns for b in unknowns],
            "state": lambda: self.state,
            "sld": self._sld,
        }
        return recipes[quantity]()

    def function(self, quantity: str, *others: str) -> Compiled:
        """The :meth:`expressions`, compiled at their first use."""
        if (quantity, others) not in self._functions:
            self._functions[quantity, others] = Compiled(
                self.symbols,
                self.expressions(quantity, *others),
                self.conditions,
                trusted=self.trusted and not others,
                joint=quantity in ("state", "sld"),
            )
        return self._functions[quantity, others]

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

    # The next three are tm.symbolic's cfi, qfi and sld, in real parts. Products of its complex
    # entries would have to be expanded, and a sum of squares would become terms that cancel.

    def _classical(self, a: sp.Symbol, b: sp.Symbol) -> sp.Expr:
        p, rest = self.probabilities
        return _quotient(_slope(p, a) * _slope(p, b), p * rest)

    def _quantum(self, a: sp.Symbol, b: sp.Symbol) -> sp.Expr:
        excited, _, real, imaginary = self.state
        turning = 4 * sum(_slope(part, a) * _slope(part, b) for part in (excited, real, imaginary))
        mixing = _slope(self.determinant, a) * _slope(self.determinant, b)
        return turning + _quotient(mixing, self.determinant)

    def _sld(self) -> list[sp.Expr]:
        x, (excited, ground, real, imaginary) = self.unknown, self.state
        mixing = _quotient(_slope(self.determinant, x), self.determinant)
        rest = (ground, excited, -real, -imaginary)  # 1 - rho
        return [2 * _slope(a, x) + mixing * b for a, b in zip(self.state, rest, strict=True)]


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
