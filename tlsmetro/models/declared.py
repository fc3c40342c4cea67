"""What every model that is declared in SymPy has: symbols, a duration and narrow features."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from .generated import STEPS, Generated
from .landmarks import Landmarks
from .points import Places, Point
from .solver import Solver


def real_symbols(symbols: Mapping[str, sp.Symbol]) -> dict[str, sp.Symbol]:
    """The symbols that a solver is written in: real, and named as the parameters are."""
    return {name: sp.Symbol(name, **s.assumptions0 | {"real": True}) for name, s in symbols.items()}


@dataclass(eq=False, repr=False, kw_only=True)
class Declared(Solver):
    """The base of closed forms and of dynamics that are solved numerically."""

    #: An expression with the narrow resonances, steps and kinks that p has. If a line's
    #: denominator or exponent is not in it, inference may step over that line.
    features: sp.Basic = sp.S.Zero
    #: How long a shot takes.
    length: sp.Expr | None = None

    def __post_init__(self) -> None:
        self.unknown, *controls = self.variables = real_symbols(self.symbols)
        self.has_steps = self.features.has(sp.Piecewise, *STEPS)
        times = [n for n in controls if self.length and self.length.has(self.variables[n])]
        self.time = times[0] if len(times) == 1 else None
        self._made: dict[Any, Any] = {}

    def once(self, make: Callable[..., Any], *args: Any) -> Any:
        """``make(*args)``, which is kept for the next time."""
        if (made := self._made.get((make, args))) is None:
            made = self._made[make, args] = make(*args)
        return made

    def duration(self, at: Point) -> Any:
        if self.length is None or self.length.has(self.variables[self.unknown]):
            return None
        function = self.once(Generated, (self.length,))
        return function({name: at[name] for name in function.names})[0]

    def landmarks(self, name: str, low: float, high: float, at: Point) -> Places:
        """The landmarks that can be read from `features`."""
        return self.once(Landmarks, self.features, self.variables[name])(low, high, at)
