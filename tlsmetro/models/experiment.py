"""A user's sequence of steps, and the two ways to solve it: in closed form, or numerically."""

from collections import defaultdict
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from ..symbolic import rotating_frame
from ..symbolic.algebra import vanishes
from ..symbolic.inputs import expression, is_matrix, matrix, variable
from ..verification.decision import closed_form
from .closed_form import ClosedForm
from .draft import KET_OR_MATRIX, Draft, is_time, radicands
from .dynamics import Dynamics
from .hermitian import determinant, parts
from .landmarks import sharp_parts
from .operators import CLOCK, Functions, Table, dissipator
from .propagators import ON_PARTS, TRACES
from .quantities import from_parts
from .stable import cos_root, group, sinc_root
from .steps import Drives, Kicks, Waits

MAX_STEPS = 100_000
MAX_WRITTEN_OUT = 7  # steps in a closed form, whose length doubles with each
# The entries of a dissipator that leave the populations and the coherence each to themselves.
_UNCOUPLED = {(0, 0), (0, 3), (3, 0), (3, 3), (1, 1), (2, 2)}


class Step(NamedTuple):
    """A Hamiltonian and how long it acts, or a unitary and None."""

    operator: sp.ImmutableMatrix
    length: sp.Expr | None = None


class Experiment(Draft):
    """The state `initial` goes through `steps` while the `jumps` act, and is then measured.

    In the steps and the jumps, CLOCK takes the place of the user's symbol for the running time.
    """

    remedy = "give it one in controls. If it is the running time, give it as `time` too"

    def from_hamiltonian(
        self, H: Any, initial: Any, time: Any, click: Any, jumps: Any, frame: Any
    ) -> ClosedForm | Dynamics:
        time = _duration("time", time)
        self.clock = time if time.is_Symbol else None
        self.steps = [Step(self._operator("H", H), time)]
        if frame is not None:
            if not self.clock:
                raise TypeError(f"with a frame, time must be the Symbol for time in it, got {time}")
            self.steps.append(Step(self._operator("frame", frame)))
        self._read(initial, click, jumps)
        inside = sp.Tuple(*sp.Tuple(self.steps[0].operator, *self.jumps).atoms(sp.Function))
        times = {s.name for s in time.free_symbols - {self.x} if is_time(s, time)}
        if frozen := times & {symbol.name for symbol in inside.free_symbols}:
            raise ValueError(
                f"with time={time}, {min(frozen)} would be held fixed in H and the jumps. If they "
                "change with time, give time as one symbol; if not, use from_sequence"
            )
        if frame is not None:
            self._enter_frame()
        timed = any(H.has(CLOCK) for H, length in self.steps if length is not None)
        return self.dynamics() if timed or self.jumps else self.solved()

    def from_sequence(
        self, steps: Any, initial: Any, click: Any, jumps: Any, time: Any
    ) -> Dynamics:
        if not isinstance(steps, list | tuple) or not 0 < len(steps) <= MAX_STEPS:
            raise ValueError(
                f"steps must be a list of 1 to {MAX_STEPS} unitaries and pairs (H, duration), "
                f"got {steps!r:.60}"
            )
        self.clock, self.steps = None if time is None else variable("time", time), []
        self.keys.append(self.clock)
        read: dict[int, sp.Matrix] = {}  # a long sequence holds the same few objects many times
        for i, step in enumerate(steps):
            name, length = f"steps[{i}], if not a pair (H, duration),", None
            if isinstance(step, list | tuple) and len(step) == 2 and not is_matrix(step[1]):
                step, length = step
                name, length = f"H in steps[{i}]", _duration(f"the duration in steps[{i}]", length)
            if id(step) not in read:
                read[id(step)] = self._operator(name, step)
            self.steps.append(Step(read[id(step)], length))
        self._read(initial, click, jumps)
        lengths = sp.Tuple(*{step.length for step in self.steps} - {None}, self.initial, self.click)
        if time in self.symbols.values() and not lengths.has(time):
            raise ValueError(
                f"the clock {time} runs to the end of the steps, so its value would not be used; "
                "leave it out of controls, or put it in a duration"
            )
        return self.dynamics()

    def _operator(self, name: str, value: Any) -> sp.ImmutableMatrix:
        if isinstance(value, np.ndarray) and value.dtype == complex:
            value = np.frompyfunc(_sympified, 1, 1)(value)
        operator = matrix(name, value, (2, 2))
        if self.clock:
            return operator.xreplace({self.clock: CLOCK})
        if frozen := {symbol.name for symbol in operator.free_symbols} & {"t", "time"}:
            raise ValueError(
                f"{name} depends on {min(frozen)}, which would be held fixed. If it is the running "
                f"time, pass time={min(frozen)}; if it is a constant, give it another name"
            )
        return operator

    def _read(self, initial: Any, click: Any, jumps: Any) -> None:
        """Take the arguments that come beside the steps."""
        self.initial = matrix("initial", initial, *KET_OR_MATRIX)
        self.click = matrix("click", click, *KET_OR_MATRIX)
        jumps = list(jumps) if isinstance(jumps, np.ndarray) and jumps.ndim == 3 else jumps
        if not isinstance(jumps, list | tuple | None):
            raise TypeError(f"jumps must be a list of 2 x 2 matrices, got {jumps!r:.60}")
        jumps = [self._operator("each of jumps", jump) for jump in jumps or ()]
        operators, lengths = map(set, zip(*self.steps, strict=True))
        entries = {entry for entry in chain(*(H.flat() for H in operators)) if not entry.is_number}
        self.declare(self.initial, self.click, *jumps, *entries, *lengths - {None})
        self.jumps = list(map(self.adopt, jumps))

    def _enter_frame(self) -> None:
        """Rewrite the steps H and R as H in the frame R, between the pulses R(0)^+ and R."""
        (H, time), (R, _) = self.steps
        H, R = self.adopt(H), self.adopt(R)
        fault = R.H * R - sp.eye(2)
        self.demand_zero("frame must be unitary", *fault.subs(CLOCK, self.adopt(time)))
        H = rotating_frame(H, R, CLOCK)
        if all(vanishes(part - part.subs(CLOCK, 0)) for part in _traceless(H)):
            H = H.subs(CLOCK, 0)
        self.steps = [Step(R.subs(CLOCK, 0).H), Step(H, time), Step(R)]
        self.jumps = [R.H * jump * R for jump in self.jumps]

    def solved(self) -> ClosedForm:
        """The model in SymPy. A ValueError says why it has no such form."""
        if len(self.steps) > MAX_WRITTEN_OUT:
            raise _no_formula(f"only sequences of up to {MAX_WRITTEN_OUT} steps are written out")
        (rho, det), now = self.density("initial", self.initial), sp.S.Zero
        for operator, length in self.steps:
            H = self.adopt(operator)
            U = H.subs(CLOCK, now)
            if length is not None:
                length = self.adopt(length)
                self.demand("time must be zero or positive", length)
                self.demand_zero("H must be Hermitian", *(U - U.H))
                U, now = _propagator(H, now, length), now + length
                if self.jumps:
                    rho = _decayed(rho, H, dissipator(self.jumps), length)
            rho = U * rho * U.H
        return self.measured(rho, determinant(rho) if self.jumps else det, self.click, now)

    def dynamics(self) -> Dynamics:
        """The model that is solved numerically."""
        rho, det = self.density("initial", self.initial)
        ends = Functions([*parts(rho), det, *chain(*self.outcomes(self.click))], self.conditions)
        jumps, decay = sp.Tuple(*self.jumps), None
        if jumps:
            rates = dict.fromkeys(radicands(jumps), "a jump's rate must be zero or positive")
            decay = Table([dissipator(jumps)], ON_PARTS, self.adopt, rates)

        # Equal steps are solved once, unless they read the clock. Those go by their operator.
        waits_read = bool(decay and decay.functions.exprs.has(CLOCK))
        timed = {
            step
            for step in set(self.steps)
            if self.clock and (step.operator.has(CLOCK) or waits_read and step.length is not None)
        }
        keys = [(step, i if step in timed else None) for i, step in enumerate(self.steps)]
        kinds = defaultdict(list)
        for step, i in dict.fromkeys(keys):
            kind = Kicks if step.length is None else Waits if i is None else Drives
            kinds[kind, None if i is None else step.operator].append((step, i))
        numbers = {key: n for n, key in enumerate(chain(*kinds.values()))}
        groups = []
        for (kind, shared), members in kinds.items():
            matrices = [step.operator for step, _ in members] if shared is None else [shared]
            places = [numbers[key] for key in members]
            groups.append(kind(places, Table(matrices, TRACES, self.adopt), decay))
        order = np.array([numbers[key] for key in keys])
        lengths = Table([[step.length or sp.S.Zero] for step, _ in numbers], np.ones(1), self.adopt)

        total = sp.S(np.bincount(order) @ lengths.table @ list(lengths.functions.exprs))
        everything = sp.Tuple(ends.exprs, total, *(each.features for each in groups))
        dynamics = Dynamics(
            ends=ends,
            groups=groups,
            order=order,
            lengths=lengths,
            timed=bool(timed),
            decays=bool(jumps),
            solve=self.solved,
            mixes=bool(jumps) or det.has(self.unknown),
            # Where a pulse or a switch meets the end of the sequence, p has a feature too.
            features=sp.Tuple(*sharp_parts(everything)).xreplace({CLOCK: total}),
            noise=1e-10,
            **self.declaration(total),
        )
        # Refuse now a model that is invalid at every ordinary value of its unknown.
        (probes, setting), faults = self.probes(), []
        for x in probes[::4, None]:
            try:
                dynamics.check_operators({self.x.name: x} | setting)
                return dynamics
            except ValueError as fault:
                faults.append(fault)
        raise faults[0]


def _sympified(z: complex) -> sp.Expr:
    """SymPy's own conversion would take a second for 1,000 pulses."""
    return sp.Add(z.real, sp.Mul(z.imag, sp.I, evaluate=False), evaluate=False)


def _duration(name: str, value: Any) -> sp.Expr:
    length = expression(name, value)
    if length.has(sp.I, sp.oo, -sp.oo, sp.zoo, sp.nan):
        raise ValueError(f"{name} must be real and finite, got {length}")
    return length


def _no_formula(reason: str) -> ValueError:
    return ValueError(f"this model has no closed form, and is solved numerically: {reason}")


def _traceless(H: sp.Matrix) -> sp.Tuple:
    upper, lower, real, imaginary = parts(H)
    return sp.Tuple((upper - lower) / 2, real, imaginary)


def _propagator(H: sp.Matrix, start: sp.Expr, length: sp.Expr) -> sp.Matrix:
    """exp(-i integral of H) up to a phase, which solves a step if H commutes with itself."""
    field = _traceless(H)
    one_axis, areas = field.args.count(0) == 2, [h * length for h in field]
    if field.has(CLOCK):
        if not one_axis:
            raise _no_formula("H changes with time, and no frame makes it constant")
        try:
            areas = [
                h and closed_form(sp.Integral(h, (CLOCK, start, start + length))) for h in field
            ]
        except ValueError as refusal:
            raise _no_formula(f"H changes with time, and {refusal}") from None
    a, b, c = (area and group(area) for area in areas)
    turn, angle, z = sp.Matrix(from_parts([a, -a, b, c], sp.I)), a + b + c, a**2 + b**2 + c**2
    if one_axis and angle:  # there is no root to take
        return sp.cos(angle) * sp.eye(2) - sp.I * sp.sin(angle) * turn / angle
    return cos_root(z) * sp.eye(2) - sp.I * sinc_root(z) * turn  # smooth where the levels cross


def _decayed(rho: sp.Matrix, H: sp.Matrix, D: sp.Matrix, t: sp.Expr) -> sp.Matrix:
    """`rho` after the dissipator D has acted alone, which is enough if it commutes with H."""
    if D.has(CLOCK):
        raise _no_formula("a jump changes with time")
    if not H.is_diagonal() or D.todok().keys() - _UNCOUPLED:
        raise _no_formula(
            "H or a jump couples the populations of a decaying state to its coherence"
        )
    (excited, corner, other, _), up, rate = rho, D[0, 3], D[0, 3] + D[3, 0]
    if rate:
        excited = up / rate + (excited - up / rate) * sp.exp(-rate * t)
    corner, other = corner * sp.exp(D[1, 1] * t), other * sp.exp(D[2, 2] * t)
    return sp.Matrix([[excited, corner], [other, 1 - excited]])
