"""From a Hamiltonian or a master equation to the state of a two-level system."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from . import notation as s
from .information import CLEARLY
from .inputs import expression, matrix, variable


def rabi_hamiltonian() -> sp.Matrix:
    """H = omega_0 sigma_z / 2 + gamma B(t) . sigma, Eqs. (1)-(2) of the Rabi paper.

    The field has strength gamma B = b_0 and turns at the rate omega on a cone of angle theta.

    Returns
    -------
    sympy.Matrix
        In the symbols ``omega0, omega, b0, theta`` and ``t``.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.symbolic.rabi_hamiltonian()[0, 0]
    b_0*cos(theta) + omega_0/2
    """
    across = sp.cos(s.omega * s.t) * s.sigma_x + sp.sin(s.omega * s.t) * s.sigma_y
    drive = s.b0 * (sp.sin(s.theta) * across + sp.cos(s.theta) * s.sigma_z)
    return s.omega0 / 2 * s.sigma_z + drive


def rabi_frame() -> sp.Matrix:
    """The unitary R = exp(-i omega t sigma_z / 2) that turns with the drive.

    Returns
    -------
    sympy.Matrix

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.symbolic.rabi_frame()[0, 0]
    exp(-I*omega*t/2)
    """
    return sp.ImmutableMatrix((-sp.I * s.omega * s.t * s.sigma_z / 2).exp())


def rotating_frame(hamiltonian: sp.Matrix, frame: sp.Matrix, time: sp.Symbol = s.t) -> sp.Matrix:
    """The Hamiltonian R^+ H R - i R^+ dR/dt that moves phi, where psi = R phi.

    Parameters
    ----------
    hamiltonian : matrix
        The 2 x 2 Hamiltonian H that moves psi.
    frame : matrix
        The unitary R.
    time : sympy.Symbol
        The symbol for time in both.

    Returns
    -------
    sympy.Matrix

    Examples
    --------
    >>> from tlsmetro.symbolic import rabi_frame, rabi_hamiltonian, rotating_frame
    >>> rotating_frame(rabi_hamiltonian(), rabi_frame())[0, 1]
    b_0*sin(theta)
    """
    H, R = matrix("hamiltonian", hamiltonian, (2, 2)), matrix("frame", frame, (2, 2))
    variable("time", time, H, R)
    turned = R.H * H * R - sp.I * R.H * R.diff(time)
    # As exponentials, the phases of the frame cancel those of the drive on expansion.
    waves = {f: f.rewrite(sp.exp) for f in turned.atoms(sp.sin, sp.cos) if f.has(time)}
    turned = turned.xreplace(waves)
    # An envelope stays whole: expanded, exp(-(t - 30)^2) would overflow.
    whole = {f: sp.Dummy() for f in turned.atoms(sp.Function) if f.has(time) and not f.has(sp.I)}
    return turned.xreplace(whole).expand().xreplace({name: f for f, name in whole.items()})


def amplitudes(initial: sp.Matrix | Sequence = s.excited) -> sp.Matrix:
    """The ket (c_1, c_0) that `rabi_hamiltonian` makes of the ket `initial` in the time t.

    It is R exp(-i H' t) `initial`, with H' the Hamiltonian in the frame R of the drive.

    Parameters
    ----------
    initial : matrix or list
        The normalised ket at time 0.

    Returns
    -------
    sympy.Matrix

    Examples
    --------
    >>> from tlsmetro.symbolic import amplitudes, b, definitions, q
    >>> amplitudes()[1].subs(definitions[q], q).subs(definitions[b], b)
    -2*I*b*exp(I*omega*t/2)*sin(q*t/2)/q
    """
    ket = matrix("initial", initial, (2, 1))
    if (norm := ket.norm()).is_number and abs(norm.evalf() - 1) > CLEARLY:
        raise ValueError(f"initial must be normalised, got a ket of norm {norm}")
    constant = rotating_frame(rabi_hamiltonian(), rabi_frame())
    constant = constant.subs(s.omega0, s.omega - s.D - 2 * s.b0 * sp.cos(s.theta))
    constant = constant.subs(s.definitions[s.b], s.b)
    # Its square is (q/2)^2, so the even and odd terms of the exponential sum to cos and sin.
    U = sp.cos(s.q * s.t / 2) * sp.eye(2) - 2 * sp.I * sp.sin(s.q * s.t / 2) / s.q * constant
    return (rabi_frame() * U).xreplace(s.definitions) * ket


def _dissipator(jump: sp.Matrix, rho: sp.Matrix) -> sp.Matrix:
    """The term of a master equation for the jump operator `jump` at unit rate."""
    return jump * rho * jump.H - (jump.H * jump * rho + rho * jump.H * jump) / 2


def thermal_population(contact: sp.Expr | float = s.g) -> sp.Expr:
    """The excited population, in T and E, of a ground-state qubit that has touched a bosonic bath.

    It solves the master equation with the rates gamma (n + 1) down and gamma n up, where
    n = 1/(exp(E/T) - 1).

    Parameters
    ----------
    contact : sympy.Expr or float
        The contact time g = gamma tau. ``sympy.oo`` gives equilibrium.

    Returns
    -------
    sympy.Expr

    Examples
    --------
    >>> import sympy, tlsmetro as tm
    >>> tm.symbolic.thermal_population(sympy.oo)
    1/(exp(E/T) + 1)
    """
    contact = expression("contact", contact)
    if contact.is_extended_nonnegative is False or contact is sp.nan:
        raise ValueError(f"contact must be zero or positive, got {contact}")
    n = sp.Dummy("n", positive=True)
    rho = sp.diag(s.p, 1 - s.p)  # It commutes with H, so only the jumps move it.
    flow = ((n + 1) * _dissipator(s.sigma_minus, rho) + n * _dissipator(s.sigma_plus, rho))[0, 0]
    rate = -flow.diff(s.p)  # The flow is linear in p, so p relaxes exponentially.
    bose = {n: 1 / (sp.exp(s.E / s.T) - 1)}
    steady = sp.cancel((flow.subs(s.p, 0) / rate).subs(bose))
    return steady * (1 - sp.exp(-contact * rate).subs(bose))
