"""The three kinds of step in a sequence, and how each becomes propagators."""

from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from .generated import derivative
from .landmarks import Landmarks, switches
from .magnus import Magnus
from .operators import CLEARLY, CLOCK, Functions, Table
from .points import Point, shape_of, some_of
from .propagators import Numbers, Rotations, ordered_product

AT_SWITCH = 1e-12  # a break point is a switch if its time is within this share of one


class Steps:
    """All the steps of one kind, which have the numbers `places` among the different steps."""

    def __init__(self, places: list[int], operators: Table, decay: Table | None) -> None:
        self.places, self.operators, self.decay = places, operators, decay
        self.features = sp.Tuple(*(table.functions.exprs for table in (operators, decay) if table))

    def propagators(self, algebra: Rotations, at: Point, lengths: Numbers, total: float) -> Numbers:
        """An array of shape (..., steps, settings).

        The steps' `lengths`, and their starts in ``at[CLOCK.name]``, have the last two of those
        axes. `total` is the longest that the whole sequence takes.
        """
        raise NotImplementedError

    def generator(self, algebra: Rotations, at: Point, lengths: Numbers, limit: float) -> Numbers:
        """The generator of H and the decay, times the `lengths`. It may turn by `limit` radians."""
        doubtful = self.operators.table[4:].any()  # whether the traces can have imaginary parts
        traces = self.operators(at, np.s_[1 : 8 if doubtful else 4])
        field, fault = traces[:3], abs(traces[3:].real).max(initial=0)
        if fault and fault > CLEARLY * abs(field.real).max():
            raise ValueError(f"H must be Hermitian, but is off by {fault:.3g}")
        field = field * lengths
        if (angle := abs(field.real).max()) > limit:
            raise ValueError(
                f"H makes too many oscillations: one step turns the state by {angle:.3g} rad, and "
                f"the limit is {limit:g}. Check the units, or use a rotating frame"
            )
        return algebra.generator(field, self.decay and self.decay(at) * lengths)


class Kicks(Steps):
    """Pulses that take no time."""

    def propagators(self, algebra: Rotations, at: Point, lengths: Numbers, total: float) -> Numbers:
        # For the quaternion q of U, these are the two parts of 2 exp(i phase) q.
        traces = self.operators(at)
        real = np.concatenate([traces[:1], -traces[5:]])
        imaginary = np.concatenate([traces[4:5], traces[1:4]])
        phase = np.angle(((real.real + 1j * imaginary.real) ** 2).sum(axis=0)) / 2
        q = real * np.cos(phase) + imaginary * np.sin(phase)
        rest = imaginary.real * np.cos(phase) - real.real * np.sin(phase)
        norm = np.sqrt((q**2).sum(axis=0))
        if (fault := max(abs(rest).max(), abs(norm.real - 2).max()) / 2) > CLEARLY:
            raise ValueError(
                f"a pulse must be unitary, but is off by {fault:.3g}; write a Hamiltonian as a "
                "pair (H, duration)"
            )
        return algebra.pulse(q / norm)


class Waits(Steps):
    """Steps under constant Hamiltonians."""

    def propagators(self, algebra: Rotations, at: Point, lengths: Numbers, total: float) -> Numbers:
        return algebra.exp(self.generator(algebra, at, lengths, algebra.max_angle))


class Drives(Steps):
    """Steps under one Hamiltonian, where it or the decay changes with time."""

    def propagators(self, algebra: Rotations, at: Point, lengths: Numbers, total: float) -> Numbers:
        at = at.copy()
        starts = at.pop(CLOCK.name)
        ends, breaks = starts + lengths, self._break_points(at, total)
        path = np.arange(ends.shape[1])
        before = np.full_like(path, -1)
        if len(ends) == 1 and not (ends.imag.any() or breaks.imag.any()):  # no junction moves
            path, before = self._relay(at, starts[0], ends[0])
            starts = np.where(before < 0, starts, ends[:, before])
        edges = np.clip(breaks, starts[:, None], ends[:, None])  # (steps, break points, settings)
        low, high = edges[:, :-1], edges[:, 1:]
        needed = low != high
        needed[:, 0] = True  # so that there is a step, even where no time passes

        def generator(times: Numbers, lengths: Numbers, setting: Any) -> Numbers:
            here = some_of(at, setting) | {CLOCK.name: times}
            return self.generator(algebra, here, np.broadcast_to(lengths, times.shape), np.inf)

        magnus = Magnus(algebra, generator, total, path.size)
        solved = magnus.propagate(low[needed], high[needed], path[np.nonzero(needed)[-1]])
        panels = np.zeros(solved.shape[:-1] + needed.shape, solved.dtype)
        panels[...] = algebra.pulse(np.eye(4)[0].reshape(4, 1, 1, 1))
        panels[..., needed] = solved
        result = ordered_product(algebra, panels, np.arange(needed.shape[1]))
        while (i := np.flatnonzero(before >= 0)).size:  # each pass doubles the legs that are joined
            result[..., i] = algebra.times(result[..., i], result[..., before[i]])
            before[i] = before[before[i]]
        return result

    def _relay(self, at: Point, starts: Numbers, ends: Numbers) -> tuple[Any, Any]:
        """Settings that differ only in when they stop share one path, and each runs one leg of it.

        This gives, for each, the first setting on its path, and the one just before it, or -1.
        """
        used = [at[symbol.name] for symbol in self.features.free_symbols - {CLOCK}]
        keys = np.real(np.broadcast_arrays(starts, *used))
        _, firsts, path = np.unique(keys, return_index=True, return_inverse=True, axis=1)
        path = firsts[path.ravel()]
        order = np.lexsort([ends.real, path])
        before = np.where(np.diff(path[order], prepend=-1), -1, np.roll(order, 1))
        return path, before[np.argsort(order)]

    @cached_property
    def _finders(self) -> tuple[Landmarks, Functions]:
        """What finds the break points, and the values and speeds of the switches among them."""
        timed = [u for u in sp.ordered(set(switches(self.features))) if u.has(CLOCK)]
        speeds = [derivative(u, CLOCK) for u in timed]
        return Landmarks(self.features, CLOCK), Functions(timed + speeds)

    @np.errstate(all="ignore")
    def _break_points(self, at: Point, total: float) -> Numbers:
        """The times of all pulses and switches, in order: a column a setting, or one for all."""
        finder, switching = self._finders
        here = {name: at[name].real for name in finder.names}
        setting, times = finder(0, total, here)
        if switching.exprs:  # a switch moves with the parameter by which we differentiate
            values, speeds = np.split(switching(some_of(at, setting) | {CLOCK.name: times}), 2)
            shifts = values / speeds.real  # Newton's step towards it
            hit = abs(shifts.real) < AT_SWITCH * times
            shift = shifts.imag.sum(axis=0, where=hit) / hit.sum(axis=0).clip(1)
            times = times - 1j * shift if shift.any() else times
        counts = np.bincount(setting, minlength=max(shape_of(here), default=1))
        table = np.full((counts.size, counts.max() + 2), np.inf, times.dtype)
        table[np.arange(table.shape[1]) < counts[:, None]] = times[np.argsort(setting)]
        table[:, -1] = -1  # so that each column begins before any step, and ends after it
        return np.sort(table).T
