"""A model that is written in SymPy, and the NumPy functions generated from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Self

import sympy as sp

from .._checks import Array
from .declared import Declared
from .generated import derivative, with_hidden
from .numeric import Compiled, Conditions
from .points import Point
from .quantities import READOUT, derive, from_parts
from .stable import chop, cos_root, group, plain, share, stabilised


@dataclass(eq=False, repr=False, kw_only=True)
class ClosedForm(Declared):
    """Every quantity is derived in SymPy, and compiled when it is first needed."""

    #: The readings: p and 1 - p, and for a state rho_ee, rho_gg, Re rho_eg, Im rho_eg and det rho.
    expressions: Sequence[sp.Expr]
    #: Quantities that are given ready, and not derived from those.
    forms: Mapping[str, Sequence[sp.Expr]] = field(default_factory=dict)
    #: Whether the expressions and the forms are known not to cancel.
    trusted: bool = False
    #: What :meth:`formula` shows for p, if that is not the first expression.
    textbook: sp.Expr | None = None
    #: What must not be negative, each with its complaint. Without them p is clipped to [0, 1].
    conditions: Conditions = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.has_state = len(self.expressions) > 2

    def evaluate(self, quantity: str, at: Point, others: tuple[str, ...]) -> Array:
        return self.once(self._compiled, quantity, others)(at)

    def formula(self, quantity: str) -> Any:
        parts = [plain(part) for part in self._derived_parts(quantity)]
        result = parts[0] if len(parts) == 1 else sp.ImmutableMatrix(from_parts(parts, sp.I))
        if quantity == "probability":
            result = self.textbook or result
        return result.xreplace({self.variables[name]: s for name, s in self.symbols.items()})

    @cached_property
    def with_readout(self) -> Self:
        rates = sp.symbols(READOUT, nonnegative=True)
        contrast = group(1 - sum(rates))
        (p, rest, *state), (dark, missed) = self.expressions, rates
        (slope,), (cfi,) = map(self._derived_parts, ("slope", "cfi"))
        # Written as the share of the information that is kept, the CFI has no new 0/0.
        kept = share(contrast * p, dark) * share(contrast * rest, missed)
        return replace(
            self,
            symbols={**self.symbols, dark.name: dark, missed.name: missed},
            expressions=[dark + contrast * p, missed + contrast * rest, *state],
            forms={**self.forms, "slope": [contrast * slope], "cfi": [kept * cfi]},
            textbook=None,
            has_readout=True,
        )

    def _derived_parts(self, quantity: str, others: Sequence[str] = ()) -> Sequence[sp.Expr]:
        if quantity in self.forms and not others:
            return self.forms[quantity]
        slope = cache(lambda i, name: _slope(self.expressions[i], self.variables[name]))
        return derive(quantity, self.expressions, slope, [self.unknown, *others], _quotient)

    def _compiled(self, quantity: str, others: Sequence[str]) -> Compiled:
        parts = sp.Tuple(*self._derived_parts(quantity, others))
        if quantity == "cfi":  # a pi pulse, to within rounding, takes the limit along x
            parts = parts.replace(cos_root, lambda z: chop(cos_root(z)))
        x, trusted = self.variables[self.unknown], self.trusted and not others
        return Compiled(parts, x, self.conditions, trusted, joint=quantity in ("state", "sld"))


def _quotient(top: sp.Expr, bottom: sp.Expr) -> sp.Expr:
    """top/bottom, which is 0 on any stretch where top is identically 0."""
    top = top.replace(sp.Heaviside, lambda u, _: sp.Piecewise((1, u > 0), (0, True)))
    top = sp.piecewise_fold(top) if top.has(sp.Piecewise) else top
    pieces = top.args if top.is_Piecewise else [(top, True)]
    return sp.Piecewise(*[(piece and piece / bottom, where) for piece, where in pieces])


def _slope(expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """The derivative with its common factors drawn out, so that they cancel in a quotient."""
    slope = stabilised(derivative(expr, symbol))
    return with_hidden(slope, slope.atoms(sp.Function), sp.factor_terms)
