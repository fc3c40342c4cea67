"""The three kinds of step in a sequence, and how each becomes propagators."""

from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from .generated import derivative
from .landmarks import Landmarks, switches
from .magnus import ROUNDING, Magnus
from .operators import CLEARLY, CLOCK, Functions, Table
from .points import Point, flat, joined, shape_of, some_of
from .propagators import Numbers, Rotations

AT_SWITCH = 1e-12  # a break point is a switch if its time is within this share of one
CLOCK_ERROR = 1e-6  # the most that rounding the clock may cost a step, in radians or as a share
CROSSING = 1e-6  # two times cross if their speeds differ by this share of the greatest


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

    def generator(self, algebra: Rotations, at: Point, lengths: Numbers, typical: slice) -> Numbers:
        """The generator of H and the decay, times the `lengths`.

        Its `typical` steps or times, which are not singular, must not turn the state too far.
        """
        doubtful = self.operators.table[4:].any()  # whether the traces can have imaginary parts
        traces = self.operators(at, np.s_[1 : 8 if doubtful else 4])
        field, fault = traces[:3], abs(traces[3:].real).max(initial=0)
        # A loss that is tiny beside a carrier still counts if it has the time to act.
        size = fault and abs(field.real).max()
        if fault > CLEARLY * size or (
            fault > ROUNDING * size and fault * lengths.real.max() > CLEARLY
        ):
            raise ValueError(f"H must be Hermitian, but is off by {fault:.3g}")
        field = field * lengths
        if (angle := abs(field.real[:, typical]).max()) > algebra.max_angle:
            raise ValueError(
                f"H makes too many oscillations: one step turns the state by {angle:.3g} rad, and "
                f"the limit is {algebra.max_angle:g}. Check the units, or use a rotating frame"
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
        return algebra.exp(self.generator(algebra, at, lengths, np.s_[:]))


class Drives(Steps):
    """Steps under one Hamiltonian, where it or the decay changes with time.

    Steps that differ only in when they stop share a *path*. It is cut at each of those times, and
    at every switch and pulse. Its pieces are solved apart, and then multiplied up.
    """

    def propagators(self, algebra: Rotations, at: Point, lengths: Numbers, total: float) -> Numbers:
        self._require_resolved(algebra, at, lengths)
        breaks = self._break_points(at, total)
        if self._switches.exprs and np.any(nudge := _parting(at[CLOCK.name], lengths, breaks)):
            at, lengths = (
                {n: v + nudge * v.imag for n, v in at.items()},
                lengths + nudge * lengths.imag,
            )
            breaks = self._break_points(at, total)
        shape, ends, at = shape_of(at), np.ravel(at[CLOCK.name] + lengths), flat(at)
        # A time that moves with the parameter by which we differentiate needs a path of its own.
        moves = ends.imag.any() or breaks.imag.any()
        used = [at[symbol.name] for symbol in self.features.free_symbols | {CLOCK}]
        keys = np.real(np.broadcast_arrays(moves * np.arange(ends.size), *used))
        _, firsts, path = np.unique(keys, return_index=True, return_inverse=True, axis=1)
        path, at = path.ravel(), some_of(at, firsts)
        starts, stops = at[CLOCK.name], np.zeros(firsts.size)
        np.maximum.at(stops, path, ends.real)

        breaks = breaks[firsts % len(breaks)]  # a row for each path
        inside = (breaks.real > starts.real[:, None]) & (breaks.real < stops[:, None])
        path, high = joined([(path, ends), (np.nonzero(inside)[0], breaks[inside])])
        order = np.lexsort([high.real, path])
        path, high = path[order], high[order]
        low = np.where(np.diff(path, prepend=-1), starts[path], np.roll(high, 1))

        def generator(times: Numbers, lengths: Numbers, path: Any) -> Numbers:
            here = some_of(at, path) | {CLOCK.name: times}
            return self.generator(algebra, here, np.broadcast_to(lengths, times.shape), np.s_[1:-1])

        result, reach = Magnus(algebra, generator, total, firsts.size).propagate(low, high, path), 1
        while (i := np.flatnonzero(path[reach:] == path[:-reach])).size:
            result[..., i + reach] = algebra.times(result[..., i + reach], result[..., i])
            reach *= 2  # each result now spans twice as many of the pieces before it
        return result[..., np.argsort(order)[: ends.size].reshape(shape)]

    def _require_resolved(self, algebra: Rotations, at: Point, lengths: Numbers) -> None:
        """Refuse a strong step so short and so late that rounding the clock changes its angle."""
        starts = at[CLOCK.name].real
        tick = np.spacing(starts) * (lengths.real > 0)
        coarse = tick > CLOCK_ERROR * lengths.real
        if coarse.any():
            middle = at | {CLOCK.name: starts + lengths.real / 2}
            if (
                abs(self.generator(algebra, middle, tick * coarse, np.s_[:]).real).max()
                > CLOCK_ERROR
            ):
                raise ValueError(
                    "a step that reads the clock is too short for the time at which it starts: "
                    f"there the clock is rounded to {tick[coarse].max():.1g}. Give that pulse as a "
                    "unitary, or as a constant H"
                )

    @cached_property
    def _finder(self) -> Landmarks:
        return Landmarks(self.features, CLOCK)

    @cached_property
    def _switches(self) -> Functions:
        """What changes sign at a switch, and then how fast."""
        timed = [u for u in sp.ordered(set(switches(self.features))) if u.has(CLOCK)]
        return Functions(timed + [derivative(u, CLOCK) for u in timed])

    @np.errstate(all="ignore")
    def _break_points(self, at: Point, total: float) -> Numbers:
        """The times of all pulses and switches: a row for each setting, or one for all."""
        here = {name: at[name].real for name in self._finder.names}
        setting, times = self._finder(0, total, here)
        if self._switches.exprs:  # a switch moves with the parameter by which we differentiate
            there = some_of({n: v for n, v in at.items() if n != CLOCK.name}, setting)
            values, speeds = np.split(self._switches(there | {CLOCK.name: times}), 2)
            shifts = values / speeds.real  # Newton's step towards it
            hit = abs(shifts.real) < AT_SWITCH * times
            if shifts.imag[hit].any():  # each switch that falls on a time is listed for itself
                plain, which = ~hit.any(axis=0), np.nonzero(hit)[1]
                moving = setting[which], times[which] - 1j * shifts.imag[hit]
                setting, times = joined([(setting[plain], times[plain]), moving])
        counts = np.bincount(setting, minlength=max(shape_of(here), default=1))
        table = np.zeros((counts.size, counts.max()), times.dtype)  # no step holds the time 0
        table[np.arange(counts.max()) < counts[:, None]] = times[np.argsort(setting)]
        return table


@np.errstate(all="ignore")
def _parting(starts: Numbers, lengths: Numbers, breaks: Numbers) -> Any:
    """For each setting, a tiny move along the derivative that parts the times which cross there.

    Where a switch passes another, or the end of a step, no time lies between them at which to read
    the Hamiltonian that the derivative needs.
    """
    breaks = np.broadcast_to(breaks, (starts.shape[1], breaks.shape[1])).T
    times = np.sort(np.vstack([starts, starts + lengths, breaks]), axis=0)
    gaps, near = np.diff(times, axis=0), AT_SWITCH * times[1:].real
    cross = (gaps.real < near) & (abs(gaps.imag) > CROSSING * abs(times.imag).max(axis=0))
    return np.max(3 * near / abs(gaps.imag), axis=0, where=cross, initial=0)
