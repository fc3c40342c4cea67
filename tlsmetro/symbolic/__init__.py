"""The course's symbols and its derivations, in SymPy. Matrices are ordered (excited, ground).

==========================  ==============================================================
``omega0, omega, theta``    unknown frequency, drive frequency, drive angle (real)
``b0, t``                   drive strength and duration (positive)
``b, D, q``                 abbreviations, spelt out by ``expr.subs(definitions)``
``T, E, g``                 temperature, gap and contact time gamma tau (positive)
``x, p, N, k``              a generic unknown, click probability, shots and clicks
``sigma_x, sigma_y, ...``   Pauli matrices; also ``sigma_plus`` and ``sigma_minus``
``excited, ground``         the basis kets
==========================  ==============================================================
"""

from .dynamics import (
    amplitudes,
    lindblad,
    propagator,
    rabi_frame,
    rabi_hamiltonian,
    rotating_frame,
    thermal_population,
)
from .information import cfi, density_matrix, gap, qfi, sld
from .notation import (
    D,
    E,
    N,
    T,
    b,
    b0,
    definitions,
    excited,
    g,
    ground,
    k,
    omega,
    omega0,
    p,
    q,
    sigma_minus,
    sigma_plus,
    sigma_x,
    sigma_y,
    sigma_z,
    t,
    theta,
    x,
)

__all__ = [
    "amplitudes",
    "cfi",
    "density_matrix",
    "gap",
    "lindblad",
    "propagator",
    "qfi",
    "rabi_frame",
    "rabi_hamiltonian",
    "rotating_frame",
    "sld",
    "thermal_population",
    "D",
    "E",
    "N",
    "T",
    "b",
    "b0",
    "definitions",
    "excited",
    "g",
    "ground",
    "k",
    "omega",
    "omega0",
    "p",
    "q",
    "sigma_minus",
    "sigma_plus",
    "sigma_x",
    "sigma_y",
    "sigma_z",
    "t",
    "theta",
    "x",
]
