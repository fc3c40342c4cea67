"""Declarations from a user's own SymPy expressions, checked on the way in."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef

from .. import _checks
from ..symbolic import rotating_frame
from ..symbolic.algebra import vanishes
from ..symbolic.inputs import distinct, expression, matrix, variable
from .declaration import Declaration
from .hermitian import adjoint, determinant, parts, real_and_imaginary
from .landmarks import Landmarks
from .numeric import generate
from .stable import cos_root, group, sinc_root, stabilised

Built = tuple[Declaration, dict[str, Any]]
STATES = (2, 1), (2, 2)
_ASSUMPTIONS = {
    "positive": lambda v: v > 0,
    "negative": lambda v: v < 0,
    "nonnegative": lambda v: v >= 0,
    "nonpositive": lambda v: v <= 0,
    "nonzero": lambda v: v != 0,
    "integer": lambda v: v == np.floor(v),
}


def from_probability(expr: Any, x: Any, controls: Any, domain: Any) -> Built:
    expr = expression("expr", expr)
    draft = _Draft(x, controls, domain, expr)
    p, imaginary = real_and_imaginary(draft.own(expr))
    draft.demand_zero("the probability must be real", imaginary)
    return draft.finish(p, 1 - p)


def from_state(state: Any, x: Any, click: Any, controls: Any, domain: Any) -> Built:
    state, click = matrix("state", state, *STATES), matrix("click", click, *STATES)
    draft = _Draft(x, controls, domain, state, click)
    return draft.measure(click, *draft.density("state", state))


def from_hamiltonian(
    H: Any, x: Any, initial: Any, time: Any, click: Any, frame: Any, controls: Any, domain: Any
) -> Built:
    H, initial = matrix("H", H, (2, 2)), matrix("initial", initial, *STATES)
    time, click = expression("time", time), matrix("click", click, *STATES)
    if frame is not None and not time.is_Symbol:
        raise TypeError(f"with a frame, time must be the Symbol for time in it, got {time}")
    R = matrix("frame", sp.eye(2) if frame is None else frame, (2, 2))
    draft = _Draft(x, controls, domain, H, initial, time, click, R)
    rho, det = draft.density("initial", initial)
    H, R, t = draft.own(H), draft.own(R), draft.own(time)
    draft.demand_zero("H must be Hermitian", *(H - adjoint(H)))
    draft.demand_zero("frame must be unitary", *(adjoint(R) * R - sp.eye(2)))
    draft.demand("time must be zero or positive", t)
    start = R
    if t.is_Symbol:
        H = H if frame is None else rotating_frame(H, R, t)
        upper, lower, real, imaginary = parts(H)
        if not all(vanishes(part.diff(t)) for part in (upper - lower, real, imaginary)):
            raise ValueError(
                f"H must be constant in {time}, or made so by frame, the unitary R with "
                f"psi = R psi_rotating; in the frame given it is {H.tolist()}"
            )
        H, start = H.subs(t, 0), R.subs(t, 0)
    # exp(-i H t) up to a phase, in a form that stays smooth where the two levels cross.
    upper, lower, real, imaginary = parts(H)
    a, b, c = (group(h * t) if h != 0 else 0 for h in ((upper - lower) / 2, real, imaginary))
    turn, z = sp.Matrix([[a, b + sp.I * c], [b - sp.I * c, -a]]), a**2 + b**2 + c**2
    U = cos_root(z) * sp.eye(2) - sp.I * sinc_root(z) * turn
    for step in (adjoint(start), U, R):
        rho = step * rho * adjoint(step)
    return draft.measure(click, rho, det)


class _Draft:
    """The symbols of a model being declared, and the conditions that it must meet."""

    def __init__(self, x: Any, controls: Any, domain: Any, *inputs: sp.Basic) -> None:
        variable("x", x)
        if not isinstance(controls, Mapping | None):
            raise TypeError(f"controls must map symbols to values, got {controls!r:.60}")
        controls = controls or {}
        used = distinct(x, *inputs, *(key for key in controls if isinstance(key, sp.Symbol)))
        named = {symbol.name: symbol for symbol in used}
        self.values = {
            _checks.choice("a key of controls", getattr(key, "name", key), named): value
            for key, value in controls.items()
        }
        if x.name in self.values:
            raise ValueError(f"{x} is the unknown, so it cannot be a control too")
        if missing := [s for s in used if s != x and s.name not in self.values]:
            raise ValueError(f"the symbol {missing[0]} has no value; give it one in controls")
        if undefined := sp.Tuple(*inputs).atoms(AppliedUndef):
            raise ValueError(f"the function {undefined.pop()} has no definition; write it out")
        if unreal := [s for s in used if s.is_real is False or s == x and s.is_integer]:
            raise ValueError(f"{unreal[0]} must range over real numbers: {sp.srepr(unreal[0])}")
        self.real = {s: sp.Symbol(s.name, **s.assumptions0 | {"real": True}) for s in used}
        self.symbols = [self.real[named[name]] for name in (x.name, *self.values)]
        widest = 0.0 if x.is_nonnegative else -np.inf, 0.0 if x.is_nonpositive else np.inf
        ends = _checks.interval("domain", widest if domain is None else domain, infinite=True)
        if ends[0] < widest[0] or ends[1] > widest[1]:
            raise ValueError(f"domain must lie within {widest}, as {x} is assumed to, got {ends}")
        self.domain = ends
        self.conditions: list[tuple[str, sp.Expr]] = []
        # A root is taken to be real. Where it is not, a population or a probability shows it.
        powers = sp.Tuple(*inputs).xreplace(self.real).atoms(sp.Pow)
        self.rooted = any(not (f.exp.is_integer or f.base.is_nonnegative) for f in powers)

    def own(self, item: Any) -> Any:
        """`item` in real symbols and exact numbers."""
        item = item.replace(lambda e: e.is_Mul and e.args[0].is_Float, _rejoin_exponential)
        exact = {number: _decimal(float(number)) for number in item.atoms(sp.Float)}
        item = item.xreplace(self.real | exact).doit()
        steps = (sp.Mod, sp.frac, sp.ceiling)
        return item.replace(lambda e: isinstance(e, steps), lambda e: e.rewrite(sp.floor))

    def demand(self, complaint: str, *margins: sp.Expr) -> None:
        """These must not be negative. What cannot be settled now is checked at every use."""
        for margin in margins:
            if not margin.is_nonnegative or (self.rooted and margin.free_symbols):
                self._refuse_if_hopeless(complaint, margin)
                self.conditions.append((complaint, stabilised(margin)))

    def demand_zero(self, complaint: str, *values: sp.Expr) -> None:
        for part in [part for value in values for part in real_and_imaginary(value)]:
            if not vanishes(part):
                margin = -abs(group(part))
                if np.mean(self._fails(margin, self._probes())) > 0.5:
                    raise ValueError(f"{complaint}, but is off by {part}")
                self.conditions.append((complaint, margin))

    def density(self, name: str, state: sp.Matrix) -> tuple[sp.Matrix, sp.Expr]:
        """The density matrix of a valid state, and its determinant."""
        state = self.own(state)
        rho = state if state.is_square else state * adjoint(state)
        if state.is_square:
            self.demand_zero(f"{name} must be Hermitian", *(rho - adjoint(rho)))
        self.demand_zero(f"{name} must be normalised", rho.trace() - 1)
        if rho.trace().is_Rational:  # rounding in 1/np.sqrt(2) would keep p from reaching 1
            rho = rho / rho.trace()
        det = determinant(rho) if state.is_square else sp.S.Zero
        self.demand(f"{name} must be positive (no negative eigenvalue)", det)
        return rho, det

    def measure(self, click: sp.Matrix, rho: sp.Matrix, det: sp.Expr) -> Built:
        effect = self.own(click) if click.is_square else self.density("click", click)[0]
        if effect.has(self.symbols[0]):
            raise ValueError(f"click must not depend on the unknown {self.symbols[0]}")
        self.demand_zero("click must be Hermitian", *(effect - adjoint(effect)))
        state, probabilities = parts(rho), []
        for outcome in (effect, sp.eye(2) - effect):
            weights = parts(outcome)
            complaint = "click must have eigenvalues from 0 to 1"
            self.demand(complaint, weights[0], weights[1], determinant(outcome))
            terms = zip((1, 1, 2, 2), weights, state, strict=True)
            probabilities.append(sum(n * weight * part for n, weight, part in terms))
        p, rest = probabilities
        if self.rooted:
            self.demand("the state's populations must lie between 0 and 1", *state[:2])
        return self.finish(p, rest, [stabilised(part) for part in state], stabilised(det))

    def finish(self, p: sp.Expr, rest: sp.Expr, state: Any = None, det: Any = sp.S.Zero) -> Built:
        x, *controls = self.symbols
        features = sp.Tuple(p, *(state or ()))
        if not features.has(x):
            raise ValueError(f"the model must depend on its unknown {x}, but does not")
        if state is None or self.rooted:
            self.demand("the probability must lie between 0 and 1", p, rest)
        declaration = Declaration(
            "Model",
            x,
            controls={s.name: (s, partial(_as_assumed, s)) for s in controls},
            probabilities=(stabilised(p), stabilised(rest)),
            state=state,
            determinant=det,
            conditions=self.conditions,
            features=features,
            trusted=False,
            domain=self.domain,
            originals={new: old for old, new in self.real.items()},
        )
        return declaration, self.values

    def _refuse_if_hopeless(self, complaint: str, margin: sp.Expr) -> None:
        if self._fails(margin, self._probes()).all():
            turns = Landmarks(self.symbols, 1 / margin)(*self.domain, np.c_[self._setting()])[1]
            if not margin.has(self.symbols[0]) or self._fails(margin, turns).all():
                raise ValueError(f"{complaint}, but {margin} is negative")

    def _setting(self) -> list[float]:
        return [_as_assumed(s, s.name, self.values[s.name]).flat[0] for s in self.symbols[1:]]

    def _probes(self) -> _checks.Array:
        """Ordinary values of the unknown, inside its domain."""
        (low, high), steps = self.domain, np.geomspace(1e-3, 900, 25)
        if high - low < np.inf:
            return low + (high - low) * steps / (1 + steps)
        if low > -np.inf:
            return low + steps
        return high - steps if high < np.inf else np.sinh(np.log(steps))

    @np.errstate(all="ignore")
    def _fails(self, margin: sp.Expr, x: _checks.Array) -> Any:
        (values,) = generate(self.symbols, [margin])(x, *self._setting())
        return np.asarray(values).real < -1e-9


def _decimal(number: float) -> sp.Rational:
    """A float as a fraction, less the last bit that SymPy's arithmetic adds, as in 3 * 37.1."""
    short = f"{number:.12g}"
    return sp.Rational(
        short if abs(float(short) - number) <= np.spacing(abs(number)) else repr(number)
    )


def _rejoin_exponential(product: sp.Expr) -> sp.Expr:
    """SymPy turns exp(1e9 x - 3e8) into a float far too small for NumPy, times exp(1e9 x)."""
    number, *factors = product.args
    waves, shift = [f for f in factors if isinstance(f, sp.exp)], sp.log(abs(number))
    if not waves or abs(shift) < 100:
        return product
    factors.remove(waves[0])
    return sp.Mul(sp.sign(number), *factors, sp.exp(waves[0].exp + sp.Rational(float(shift))))


def _as_assumed(symbol: sp.Symbol, name: str, value: Any) -> _checks.Array:
    values = _checks.real(name, value)
    for assumption, holds in _ASSUMPTIONS.items():
        if symbol.assumptions0.get(assumption):
            _checks.require(name, values, holds(values), f"{assumption}, as its symbol is")
    return values
