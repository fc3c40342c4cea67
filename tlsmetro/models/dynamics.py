"""A model whose equation of motion is solved numerically, with its derivatives."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebval
from scipy.fft import dct

from .._numerics import EPS
from .._progress import progress
from .closed_form import ClosedForm
from .declared import Declared
from .operators import CLOCK, Functions, Table
from .points import Places, Point, flat, joined, shape_of, some_of
from .propagators import SEED, Channels, Numbers, Rotations, Turning, WeakChannels, ordered_product
from .solver import Solver
from .steps import Steps

# Settings solved together: enough for NumPy, and few enough for the cache. The rows of a power of
# two would compete for the same lines of it.
BATCH = 750
MAX_HELD = 2**15  # different steps times settings, held at once
WEAK = 0.01  # a channel closer than this to a rotation is solved again, with its decay apart
ROUGHLY = 3  # the tolerance of the bound on how fast the state turns
SPARE_TERMS = 32  # beyond the radians turned, these bring a Chebyshev series down to rounding
SETTLED = 1e-10  # the share of its largest term that the last terms of such a series may have
RARE = 1e-10  # a series with that error gives the CFI to ten digits where p is larger than this
PROMISED = 1e-8  # the accuracy of the results
WORTHWHILE = 2  # a series must save this factor in the points to be solved
NOTHING = 1e-180  # below this, a result holds only the square of the SEED
_METRIC = np.outer([1, 1, 2, 2], [1, 1, 0.5, 0.5])  # a rotation's squared entries sum to 4 in it


@dataclass(eq=False, repr=False, kw_only=True)
class Dynamics(Declared):
    """A state that goes through a sequence of pulses, waits and drives, and is then measured."""

    #: The parts and the determinant of the initial state, the click's operator and its complement.
    ends: Functions
    #: Each kind of step. Together they give a list of different propagators.
    groups: Sequence[Steps]
    #: Which of those propagators each step of the sequence is.
    order: Any
    #: The length of each different step.
    lengths: Table
    #: Whether any step reads the clock, and whether there are jumps.
    timed: bool
    decays: bool
    #: Derives the closed form, or raises a ValueError that says why there is none.
    solve: Callable[[], ClosedForm]

    has_state = True
    impossible = 1e-20
    nudge = 1e-5

    def formula(self, quantity: str) -> Any:
        closed = self.once(self.solve)
        return (closed.with_readout if self.has_readout else closed).formula(quantity)

    @np.errstate(invalid="ignore")
    def evaluate(self, quantity: str, at: Point, others: tuple[str, ...]) -> Numbers:
        results = super().evaluate(quantity, at, others)
        if others and quantity != "slope":
            # What an echo cancels leaves rounding, which would seem to confound the other unknowns.
            matrix = results.reshape(len(others) + 1, -1, *results.shape[1:])
            for i, name in enumerate((self.unknown, *others)):
                deaf = matrix[i, i] * self.width(name, at) ** 2 < self.noise**2
                matrix[i], matrix[:, i] = np.where(deaf, 0, [matrix[i], matrix[:, i]])
            return matrix.reshape(results.shape)
        return results

    def readings(self, at: Point, along: str | None) -> Numbers:
        if 0 in (shape := shape_of(at)):
            return np.zeros((7, *shape))
        results = self._interpolated(at, along)
        if results is None:
            results = self._in_batches(self._solved, at, along)
        return results.real * (abs(results.real) > NOTHING) + results.imag * (1j / SEED)

    @np.errstate(all="ignore")
    def width(self, name: str, at: Point) -> Any:
        """The state turns by two radians over no less than this distance.

        Only rotations count: a rate changes p smoothly, on the scale of that rate.
        """

        def speed(here: Point) -> Numbers:
            moved = 2 * abs(self.ends(here).imag).reshape(3, 5, -1)[:2, :4].sum(axis=(0, 1))
            return self._propagate(Turning(ROUGHLY), here)[:1].imag + moved

        return 2 * SEED / self._in_batches(speed, at, name)[0]

    def landmarks(self, name: str, low: float, high: float, at: Point) -> Places:
        grid = Solver.landmarks(self, name, low, high, at)
        return joined([grid, super().landmarks(name, low, high, at)])

    def check_operators(self, at: Point) -> None:
        """Raise if a state, operator or duration is invalid at one point. Nothing is solved."""
        self.ends(at)
        self._propagate(Turning(tolerance=1e100), at)

    def _interpolated(self, at: Point, along: str | None) -> Numbers | None:
        """The readings at many values of x from those at a few, or None if that does not serve.

        A state that turns no faster than its :meth:`width` allows is a short Chebyshev series.
        """
        name, shape = self.unknown, shape_of(at)
        ends = at[name].min(), at[name].max()
        affordable = math.prod(shape) / math.prod(shape_of(at | {name: ends[0]})) / WORTHWHILE
        smooth = not self.features.has(self.variables[name])
        if not (self.timed and smooth and affordable > SPARE_TERMS and np.ptp(ends)):
            return None

        def nodes(count: int) -> Point:
            x = np.interp(-chebpts1(count), (-1, 1), ends)
            return at | {name: x.reshape(-1, *[1] * len(shape))}

        # A determinant turns twice as fast as the state. The width overlooks rates and fringes
        # that fade, so the series has to show that it has settled.
        count = (1.1 + self.decays) * np.ptp(ends) / self.width(name, nodes(3)).min() + SPARE_TERMS
        while count < affordable:
            states = self._in_batches(self._solved, nodes(int(count)), along)[2:]
            series = dct(states, axis=1, norm="forward").swapaxes(0, 1)
            series[1:] *= 2
            sizes = np.abs([series.real, series.imag]).max(axis=2)
            if np.all(sizes[:, -4:].max(axis=1) <= SETTLED * sizes.max(axis=1)):
                break
            count *= 2
        else:
            return None
        state = chebval(np.interp(at[name], ends, (-1, 1)), series, tensor=False)
        readings = _measured(state, self.ends(_seeded(at, along)))
        # Where a determinant or a probability passes through zero, a series has lost its digits.
        speed = abs(state.imag).max(axis=0)
        delicate = PROMISED * state[4].real < count * abs(series[-4:, 4].real).max(axis=0)
        delicate |= readings[:2].real.min(axis=0) * speed.max() ** 2 < RARE * speed**2
        if delicate.any():
            there = some_of(flat(at), delicate.ravel())
            readings[:, delicate] = self._in_batches(self._solved, there, along)
        return readings

    def _in_batches(self, solve: Callable[[Point], Numbers], at: Point, along: str | None) -> Any:
        """The rows that `solve` gives for flat parameters, at every point of `at`."""
        shape, at = shape_of(at), _seeded(flat(at), along)
        step = np.clip(MAX_HELD // (self.order.max() + 1), 1, BATCH)
        starts = progress(range(0, math.prod(shape), step), "batch")
        return np.hstack([solve(some_of(at, slice(i, i + step))) for i in starts]).reshape(
            -1, *shape
        )

    def _propagate(self, algebra: Rotations, at: Point) -> Numbers:
        """The propagator of the whole sequence at each setting."""
        (size,), lengths = shape_of(at), self.lengths(at)
        if (shortest := lengths.real.min()) < -EPS * abs(lengths.real).max():
            raise ValueError(f"a duration or time must be zero or positive, got {shortest:.12g}")
        starts, total = np.zeros((len(lengths), size), lengths.dtype), 0
        if self.timed:
            elapsed = lengths[self.order].cumsum(axis=0)
            starts[self.order[1:]], total = elapsed[:-1], elapsed.real.max()
        factors = []
        for group in self.groups:
            here = at | {CLOCK.name: starts[group.places]}
            each = group.propagators(algebra, here, lengths[group.places], total)
            factors.append(np.broadcast_to(each, (*each.shape[:-1], size)))
        return ordered_product(algebra, np.concatenate(factors, axis=-2), self.order)

    def _solved(self, at: Point) -> Numbers:
        """The readings at flat parameters."""
        ends = self.ends(at)
        if not self.decays:
            parts = _applied(Channels().pulse(self._propagate(Rotations(), at)), ends)
            return _measured(np.broadcast_arrays(*parts, ends[4]), ends)
        channel = self._propagate(Channels(), at)
        parts = _applied(channel, ends)
        parts = parts / (parts[0] + parts[1])
        det, noise = _mixed_determinant(parts, parts), np.ones(parts.shape[-1])
        weak = np.einsum("ij,ijn->n", _METRIC, channel.real**2) > 4 - WEAK
        if weak.any():  # the determinant has then lost its digits to the pure state's zero
            here = some_of(at, weak)
            blocks, first = self._propagate(WeakChannels(), here), self.ends(here)
            change, unitary = np.split(_applied(blocks[:, 4:], first), 2)
            det[weak] = first[4] + _mixed_determinant(2 * unitary + change, change)
            noise[weak] = abs(blocks[:4, 4:].real).max(axis=(0, 1))
        lost = det.real < 8 * EPS * noise * (parts[0] * parts[1]).real - NOTHING
        return _measured([*parts, np.where(lost, 0, det)], ends)


def _seeded(at: Point, along: str | None) -> Point:
    """The point at which results carry their derivatives `along` a parameter, if there is one."""
    return at | {along: at[along] + 1j * SEED} if along else at


def _applied(channel: Numbers, state: Numbers) -> Numbers:
    return np.einsum("ij...,j...->i...", channel, state[:4])


def _measured(state: Numbers, ends: Numbers) -> Numbers:
    """The probabilities of a click and of none, and then the `state` itself."""
    click, miss = _probability(ends[5:10], state), _probability(ends[10:], state)
    rarer = click.real < miss.real  # the smaller of the two has the more accurate slope
    return np.array([*np.where(rarer, [click, 1 - click], [1 - miss, miss]), *state])


def _mixed_determinant(a: Numbers, b: Numbers) -> Numbers:
    """The symmetric product that gives the determinant when `a` and `b` are one state's parts."""
    return (a[0] * b[1] + a[1] * b[0]) / 2 - a[2] * b[2] - a[3] * b[3]


def _probability(outcome: Numbers, state: Numbers) -> Numbers:
    """tr(E rho) as a sum of positive terms, so that a tiny probability keeps its digits.

    If E has unit trace, it is det E + det rho + |m + r|^2/4 for the Bloch vectors m and r.
    """
    trace = outcome[0] + outcome[1] + 1e-300  # an outcome may be impossible
    excited, ground, real, imaginary, det = outcome / trace
    along = (excited - state[1]) * (state[0] - ground)
    across = (real + state[2]) ** 2 + (imaginary + state[3]) ** 2
    return det + trace * (state[4] + along + across)
