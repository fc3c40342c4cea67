"""The three models of the course: each textbook formula, and beside it a form that does not cancel.

The tests prove the two equal.
"""

from __future__ import annotations

from functools import cache, partial

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from sympy.codegen.cfunctions import expm1

from .._checks import non_negative, positive
from ..symbolic import notation as s
from .closed_form import ClosedForm
from .declared import real_symbols
from .model import Model
from .solver import Validator
from .stable import bend, cos_root, expit, exprel, group, share, sinc_root

_FREQUENCY = "frequency ω₀ (rad per unit time)"
_positive_or_infinite: Validator = partial(positive, infinite=True)


class Rabi(Model):
    """A two-level system of unknown frequency x = omega_0 in a rotating magnetic field.

    It starts excited, and a click finds it in the ground state. With b = b0 sin(theta),
    D = omega - omega_0 - 2 b0 cos(theta) and q^2 = D^2 + 4 b^2, ``p = (2 b/q)^2 sin(q t/2)^2``.
    The state is that of the laboratory frame.

    Parameters
    ----------
    omega : float or array
        The angular frequency at which the field turns.
    b0 : float or array
        Its strength, gamma B_0. On resonance and at theta = pi/2, b0 t = pi/2 is a pi pulse.
    theta : float or array
        Its angle to the z axis.
    t : float or array
        The length of the pulse.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> model = tm.Rabi(omega=1, b0=1)
    >>> round(model.probability(2), 4), round(model.cfi(2), 4), round(model.qfi(2), 4)
    (0.6469, 0.061, 0.4857)
    """

    __slots__ = ()

    def __init__(
        self,
        omega: ArrayLike = 1,
        b0: ArrayLike = 1,
        theta: ArrayLike = np.pi / 2,
        t: ArrayLike = 1,
    ) -> None:
        super().__init__(_rabi(), omega=omega, b0=b0, theta=theta, t=t)


class Ramsey(Model):
    """Free precession at an unknown frequency x for a time `t`, between two pi/2 pulses.

    ``p = (1 - exp(-t/t2) cos((x - omega) t + phase))/2``. The system starts in the ground state,
    the second pulse undoes the first, and a click finds it excited. The state is the one after
    the second pulse, in the frame that turns at `omega`.

    Parameters
    ----------
    t : float or array
        The wait between the pulses.
    omega : float or array
        The angular frequency of the pulses.
    phase : float or array
        Their relative phase.
    t2 : float or array
        The dephasing time.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> round(tm.Ramsey(t=2).cfi(0.3), 4), round(tm.Ramsey(t=2, t2=2).qfi(0.3), 4)
    (4.0, 0.5413)
    """

    __slots__ = ()

    def __init__(
        self, t: ArrayLike = 2, omega: ArrayLike = 0, phase: ArrayLike = 0, t2: ArrayLike = np.inf
    ) -> None:
        super().__init__(_ramsey(), t=t, omega=omega, phase=phase, t2=t2)


class Thermometer(Model):
    """A qubit of energy `gap` that has touched a bosonic bath of unknown temperature x = T.

    It starts in the ground state, and a click finds it excited. With u = gap/T,
    ``p = (1 - exp(-gamma_tau coth(u/2)))/(1 + exp(u))``.

    Parameters
    ----------
    gap : float or array
        The level splitting, in the units of T.
    gamma_tau : float or array
        The contact time in units of the decay time. It is infinite at equilibrium.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> model = tm.Thermometer(gap=1)
    >>> round(model.probability(1), 4), round(model.qfi(0.05), 6)
    (0.2689, 0.00033)
    """

    __slots__ = ()

    def __init__(self, gap: ArrayLike = 1, gamma_tau: ArrayLike = np.inf) -> None:
        super().__init__(_thermometer(), gap=gap, gamma_tau=gamma_tau)


@cache
def _rabi() -> ClosedForm:
    symbols = {"omega_0": s.omega0, "omega": s.omega, "b0": s.b0, "theta": s.theta, "t": s.t}
    omega0, omega, b0, theta, t = real_symbols(symbols).values()
    textbook = (2 * s.b / s.q * sp.sin(s.q * t / 2)) ** 2

    # That is 0/0 at q = 0, and its 1 - p cancels near a pi pulse. Write instead the amplitudes in
    # the rotating frame, (cos S + i detuning sinc S, -i area sinc S), where S = q t/2.
    area = group(b0 * sp.sin(theta) * t)  # b t
    detuning = group(group((omega - omega0) * t) / 2 - b0 * sp.cos(theta) * t)  # D t/2
    s_squared = area**2 + detuning**2
    cos, sinc = cos_root(s_squared), sinc_root(s_squared)
    flipped, stayed = group(area * sinc), group(detuning * sinc)
    p, rest = flipped**2, cos**2 + stayed**2
    real = flipped * (cos * sp.sin(omega * t) - stayed * sp.cos(omega * t))
    imaginary = flipped * (cos * sp.cos(omega * t) + stayed * sp.sin(omega * t))

    # d(sinc S)/dS = -S bend(S^2), and `bend` has a series where sin S - S cos S cancels.
    area_t, sinc_slope = group(area * t), bend(s_squared)
    amplitude_slope = group(area_t * group(detuning * sinc_slope))  # 2 d(flipped)/d(omega0)
    in_plane = group(area_t * group(detuning * (sinc**2 - sinc_slope * cos)))
    return ClosedForm(
        symbols=symbols,
        expressions=[p, rest, rest, p, real, imaginary, sp.S.Zero],
        forms={
            "slope": [flipped * amplitude_slope],
            "cfi": [amplitude_slope**2 / rest],
            "qfi": [in_plane**2 + group(area_t * sinc**2) ** 2],  # the two parts of |dr/dx|^2
        },
        features=1 / detuning,
        textbook=textbook.subs(s.definitions),
        checks={"b0": non_negative, "t": non_negative},
        length=t,
        trusted=True,
        title="Rabi",
        label=_FREQUENCY,
        # The box of the Rabi paper's Fig. 3.
        default_bounds={"b0": (0, 10), "omega": (-30, 30), "theta": (1e-4, np.pi - 1e-4)},
    )


@cache
def _ramsey() -> ClosedForm:
    phi, T2 = sp.Symbol("phi", real=True), sp.Symbol("T_2", positive=True)
    symbols = {"omega_0": s.omega0, "t": s.t, "omega": s.omega, "phase": phi, "t2": T2}
    omega0, t, omega, phase, t2 = real_symbols(symbols).values()
    textbook = (1 - sp.exp(-t / t2) * sp.cos((omega0 - omega) * t + phase)) / 2

    # That cancels at the bottom of a fringe. As a sum of two positive terms it does not.
    angle, contrast = group((omega0 - omega) * t + phase), sp.exp(-t / t2)
    least, impurity = -expm1(-t / t2) / 2, -expm1(-2 * t / t2)  # (1 - c)/2 and 1 - c^2
    p = least + contrast * sp.sin(angle / 2) ** 2
    rest = least + contrast * sp.cos(angle / 2) ** 2
    swing = contrast * sp.sin(angle)
    return ClosedForm(
        symbols=symbols,
        expressions=[p, rest, p, rest, sp.S.Zero, swing / 2, impurity / 4],
        forms={
            "slope": [swing * t / 2],
            "cfi": [t**2 * share(swing**2, impurity)],
            "qfi": [(contrast * t) ** 2],
        },
        features=contrast,
        textbook=textbook,
        checks={"t": non_negative, "t2": _positive_or_infinite},
        length=t,
        trusted=True,
        title="Ramsey",
        label=_FREQUENCY,
    )


@cache
def _thermometer() -> ClosedForm:
    symbols = {"T": s.T, "gap": s.E, "gamma_tau": s.g}
    T, E, g = real_symbols(symbols).values()
    textbook = (1 - sp.exp(-g / sp.tanh(E / (2 * T)))) / (1 + sp.exp(E / T))

    # That overflows in the cold, and cancels for a short contact. expit and expm1 do neither.
    u = group(E / T)
    decay = group(g / sp.tanh(u / 2))
    p, zero = -expit(-u) * expm1(-decay), sp.S.Zero
    score = group((u * expit(u) + group(u / sp.sinh(u)) / exprel(decay)) / T)  # d(ln p)/dT
    slope = group(p * score)
    information = [slope * score / (1 - p)]  # the state is diagonal, so the CFI is the QFI
    return ClosedForm(
        symbols=symbols,
        expressions=[p, 1 - p, p, 1 - p, zero, zero, p * (1 - p)],
        forms={
            "slope": [slope],
            "cfi": information,
            "qfi": information,
            "sld": [score, -slope / (1 - p), zero, zero],
        },
        textbook=textbook,
        checks={"T": positive, "gap": positive, "gamma_tau": _positive_or_infinite},
        trusted=True,
        title="Thermometer",
        label="temperature T (units of energy)",
        domain=(0.0, np.inf),
    )
