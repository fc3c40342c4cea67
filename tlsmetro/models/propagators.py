"""Propagators of a two-level system, many at once: the last axes of every array number them.

Derivatives ride along as imaginary parts. All the physics here is written in real numbers, so a
parameter that is given the value x + i SEED turns each result f into f + i SEED f', exactly: the
terms in SEED^2 are far below rounding. No difference is ever taken.

A `field` h stands for H = h . sigma/2, and a `decay` is the 4 x 4 matrix by which the jumps move
the four real parts of a state. Both come multiplied by the length of their step.
"""

from math import factorial
from typing import Any

import numpy as np

Numbers = Any  # a real array, or a complex one that carries derivatives

SEED = 1e-100
TAYLOR_NORM = 0.35  # below this norm, a series of degree 12 gives exp to rounding

PAULI = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
# rho = sum(parts[j] * BASIS[j]) and parts[i] = tr(DUAL[i] rho).
BASIS = np.array([[[1, 0], [0, 0]], [[0, 0], [0, 1]], PAULI[1], -PAULI[2]])
DUAL = BASIS / np.array([1, 1, 2, 2])[:, None, None]
# From the entries of a matrix M to the real parts of tr(M sigma_k), and then the imaginary parts.
TRACES = np.kron([[1], [-1j]], PAULI.conj().reshape(4, 4))
# From the entries of a map of rho's entries to those of the same map of its parts.
ON_PARTS = np.einsum("iba,jcd->ijabcd", DUAL, BASIS).reshape(4, 4, 16)
# A quaternion q stands for U = sum(q[k] * _UNITS[k]).
_UNITS = PAULI * np.array([1, -1j, -1j, -1j])[:, None, None]
_SANDWICH = np.einsum("iab,kbc,jcd,lad->ijkl", DUAL, _UNITS, BASIS, _UNITS.conj()).real
_TURN = _SANDWICH[:, :, 1:, 0]  # the part of U rho U^+ that is linear in a small rotation
_BLOCH = np.array([[0, 0, 1, 0], [0, 0, 0, 1], [0.5**0.5, -(0.5**0.5), 0, 0]])  # orthonormal


class Rotations:
    """Unitary evolution. A generator is a rotation vector, and a propagator a unit quaternion."""

    tolerance = 1e-7  # before `Magnus.propagate` extrapolates
    max_angle = 1e8  # radians in one step; beyond it, rounding alone costs the eighth digit

    def generator(self, field: Numbers, decay: Numbers | None) -> Numbers:
        return field

    def pulse(self, quaternion: Numbers) -> Numbers:
        """The propagator of an instant rotation."""
        return quaternion

    def commutator(self, a: Numbers, b: Numbers) -> Numbers:
        return np.array([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])  # a x b

    def exp(self, generator: Numbers) -> Numbers:
        angle = np.sqrt((generator**2).sum(axis=0) + 1e-300)  # never 0, which is divided by
        tangent = np.tan(angle / 4)  # quicker than a sine and a cosine
        weight = 2 / (1 + tangent**2)
        return np.concatenate([[weight - 1], weight * tangent / angle * generator])

    def times(self, later: Numbers, earlier: Numbers) -> Numbers:
        product = later[0] * earlier
        product[0] -= (later[1:] * earlier[1:]).sum(axis=0)
        product[1:] += earlier[0] * later[1:] + self.commutator(later[1:], earlier[1:])
        return product


class Channels(Rotations):
    """Evolution with decay. Generators and propagators are matrices that act on a state's parts."""

    def generator(self, field: Numbers, decay: Numbers | None) -> Numbers:
        return np.tensordot(_TURN, field, 1) + decay

    def pulse(self, quaternion: Numbers) -> Numbers:
        return np.tensordot(_SANDWICH, quaternion[:, None] * quaternion, 2)

    def commutator(self, a: Numbers, b: Numbers) -> Numbers:
        return self.times(a, b) - self.times(b, a)

    def exp(self, generator: Numbers) -> Numbers:
        """Halve each generator until its Taylor series converges at once, then square back."""
        norm = abs(generator.real).sum(axis=0).max(axis=0)
        halvings = np.frexp(norm / TAYLOR_NORM)[1].clip(0)
        first = generator * 0.5**halvings
        second = self.times(first, first)
        third, diagonal = self.times(second, first), np.diag_indices(len(first))
        result = third * (1 / factorial(12))
        for n in (9, 6, 3, 0):  # Horner's rule in the third power
            result += first * (1 / factorial(n + 1)) + second * (1 / factorial(n + 2))
            result[diagonal] += 1 / factorial(n)
            result = self.times(result, third) if n else result
        for done in range(halvings.max(initial=0)):
            result = np.where(halvings > done, self.times(result, result), result)
            if done % 8 == 7:  # rounding in the trace would double with each squaring
                result[:, :2] /= result[0, :2] + result[1, :2]
        return result

    def times(self, later: Numbers, earlier: Numbers) -> Numbers:
        return np.einsum("ij...,jk...->ik...", later, earlier)


class WeakChannels(Channels):
    """A channel M as the blocks [[M, M - R], [0, R]], where R is the evolution without the decay.

    The corner is computed without subtracting, so a decay far below rounding keeps its digits.
    """

    def generator(self, field: Numbers, decay: Numbers | None) -> Numbers:
        return _blocks(super().generator(field, 0), decay)

    def pulse(self, quaternion: Numbers) -> Numbers:
        return _blocks(super().pulse(quaternion), 0)


class Turning(Rotations):
    """No evolution, but a bound on how fast the final Bloch vector turns with the parameter.

    An element is (angle, damping). The angle's imaginary part integrates |dh/dx| over time, and
    so is that bound. Whatever happened before a damping d counts for exp(-d) of itself.
    """

    max_angle = np.inf

    def __init__(self, tolerance: float) -> None:
        self.tolerance = tolerance

    def generator(self, field: Numbers, decay: Numbers | None) -> Numbers:
        angle = np.linalg.norm(field.real, axis=0) + 1j * np.linalg.norm(field.imag, axis=0)
        damping = 0
        if decay is not None:  # the slowest rate at which any Bloch vector can shrink
            shrinking = -np.einsum("ai,ij...,bj->...ab", _BLOCH, np.real(decay), _BLOCH)
            damping = np.linalg.eigvalsh(shrinking + shrinking.swapaxes(-1, -2))[..., 0].clip(0) / 2
        return np.array(np.broadcast_arrays(angle, damping))

    def pulse(self, quaternion: Numbers) -> Numbers:
        return self.generator(2 * quaternion, None)

    def commutator(self, a: Numbers, b: Numbers) -> Numbers:
        return 0 * a

    def exp(self, generator: Numbers) -> Numbers:
        angle, damping = generator[0], generator[1].real + 1e-300
        return np.array([-angle * (np.expm1(-damping) / damping), damping])

    def times(self, later: Numbers, earlier: Numbers) -> Numbers:
        return np.array([later[0] + earlier[0] * np.exp(-later[1]), later[1] + earlier[1]])


def _blocks(unitary: Numbers, decay: Any) -> Numbers:
    whole, corner, unitary = np.broadcast_arrays(unitary + decay, decay, unitary)
    return np.vstack([np.hstack([whole, corner]), np.hstack([0 * whole, unitary])])


def ordered_product(algebra: Rotations, factors: Numbers, order: Any) -> Numbers:
    """The propagator of the steps ``factors[..., i, :]`` for i in `order`, the earliest first.

    Neighbours are multiplied in pairs, and equal pairs only once. So a long sequence takes few
    calls to NumPy, and one that repeats takes little arithmetic.
    """
    while len(order) > 1:
        size, last = factors.shape[-2], order[len(order) // 2 * 2 :]
        pairs, order = np.unique(order[1::2] * size + order[:-1:2], return_inverse=True)
        products = algebra.times(factors[..., pairs // size, :], factors[..., pairs % size, :])
        factors = np.concatenate([products, factors[..., last, :]], axis=-2)
        order = np.append(order, pairs.size + np.arange(last.size))  # an odd one out waits
    return factors[..., order[0], :]
