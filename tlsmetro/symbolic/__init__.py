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

# ruff: noqa: F401, F403
import inspect

from .dynamics import amplitudes, rabi_frame, rabi_hamiltonian, rotating_frame, thermal_population
from .information import cfi, density_matrix, gap, qfi, sld
from .notation import *

__all__ = [name for name in dir() if name[0] != "_" and not inspect.ismodule(globals()[name])]
