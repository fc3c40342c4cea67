"""The three models of the course, in forms that do not cancel."""

from functools import cache, partial

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from sympy.codegen.cfunctions import expm1

from .._checks import non_negative, positive, real
from ..symbolic.notation import E, T, b0, g, omega, omega0, t, theta
from .declaration import Declaration, Validator
from .model import Model
from .stable import bend, chop, cos_root, expit, exprel, group, share, sinc_root

_FREQUENCY = "frequency ω₀ (rad per unit time)"
_positive_or_infinite: Validator = partial(positive, infinite=True)


class Rabi(Model):
    """A two-level system of unknown frequency x = omega_0 in a rotating magnetic field.

    It starts excited, and a click finds it in the ground state after a time `t`. The field has
    strength `b0` (gamma B_0) and turns at frequency `omega`, at an angle `theta` to the z axis.
    With b = b0 sin(theta), D = omega - omega_0 - 2 b0 cos(theta) and q^2 = D^2 + 4 b^2,
    ``p = (2 b/q)^2 sin(q t/2)^2``. The state is that of the laboratory frame.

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
        super().__init__(_rabi(), {"omega": omega, "b0": b0, "theta": theta, "t": t})


class Ramsey(Model):
    """Free precession at an unknown frequency x for a time `t`, between two pi/2 pulses.

    ``p = (1 - exp(-t/t2) cos((x - omega) t + phase))/2``, where `omega` is the frequency of the
    pulses, `phase` their relative phase and `t2` the dephasing time. The system starts in the
    ground state, the second pulse undoes the first, and a click finds it excited. The state is
    the one after the second pulse, in the frame that turns at `omega`.

    >>> import tlsmetro as tm
    >>> round(tm.Ramsey(t=2).cfi(0.3), 4), round(tm.Ramsey(t=2, t2=2).qfi(0.3), 4)
    (4.0, 0.5413)
    """

    __slots__ = ()

    def __init__(
        self, t: ArrayLike = 2, omega: ArrayLike = 0, phase: ArrayLike = 0, t2: ArrayLike = np.inf
    ) -> None:
        super().__init__(_ramsey(), {"t": t, "omega": omega, "phase": phase, "t2": t2})


class Thermometer(Model):
    """A qubit of energy `gap` that has touched a bosonic bath of unknown temperature x = T.

    It starts in the ground state, and a click finds it excited. `gamma_tau` is the contact time
    in units of the decay time, and is infinite at equilibrium. With u = gap/T,
    ``p = (1 - exp(-gamma_tau coth(u/2)))/(1 + exp(u))``.

    >>> import tlsmetro as tm
    >>> model = tm.Thermometer(gap=1)
    >>> round(model.probability(1), 4), round(model.qfi(0.05), 6)
    (0.2689, 0.00033)
    """

    __slots__ = ()

    def __init__(self, gap: ArrayLike = 1, gamma_tau: ArrayLike = np.inf) -> None:
        super().__init__(_thermometer(), {"gap": gap, "gamma_tau": gamma_tau})


@cache
def _rabi() -> Declaration:
    # Half the angles that the drive and the detuning would each turn the state through.
    b = group(b0 * sp.sin(theta) * t)
    d = group(group((omega - omega0) * t) / 2 - b0 * sp.cos(theta) * t)
    z = b**2 + d**2
    cos, sinc, bent = cos_root(z), sinc_root(z), bend(z)
    flip, lag, lever = group(b * sinc), group(d * sinc), group(b * t)
    p, rest = flip**2, cos**2 + lag**2
    coherence = (
        flip * (cos * sp.sin(omega * t) - lag * sp.cos(omega * t)),
        flip * (cos * sp.cos(omega * t) + lag * sp.sin(omega * t)),
    )
    rate = group(lever * group(d * bent))  # d(flip)/d(omega0), twice
    forms = {
        "slope": [flip * rate],
        "cfi": [rate**2 / (chop(cos) ** 2 + lag**2)],  # a pi pulse takes its limit along omega0
        "qfi": [
            group(lever * group(d * (sinc**2 - bent * cos))) ** 2 + group(lever * sinc**2) ** 2
        ],
    }
    controls = {
        "omega": (omega, real),
        "b0": (b0, non_negative),
        "theta": (theta, real),
        "t": (t, non_negative),
    }
    state = (rest, p, *coherence)
    return Declaration(
        "Rabi", omega0, _FREQUENCY, controls, (p, rest), state, forms=forms, features=1 / d
    )


@cache
def _ramsey() -> Declaration:
    phase, t2 = sp.Symbol("phi", real=True), sp.Symbol("T_2", positive=True)
    angle, contrast = group((omega0 - omega) * t + phase), sp.exp(-t / t2)
    floor, impurity = -expm1(-t / t2) / 2, -expm1(-2 * t / t2)
    p = floor + contrast * sp.sin(angle / 2) ** 2
    rest = floor + contrast * sp.cos(angle / 2) ** 2
    swing = contrast * sp.sin(angle)
    qfi = (contrast * t) ** 2
    forms = {"slope": [swing * t / 2], "cfi": [t**2 * share(swing**2, impurity)], "qfi": [qfi]}
    controls: dict[str, tuple[sp.Symbol, Validator]] = {
        "t": (t, non_negative),
        "omega": (omega, real),
        "phase": (phase, real),
        "t2": (t2, _positive_or_infinite),
    }
    state = (p, rest, sp.S.Zero, swing / 2)
    return Declaration(
        "Ramsey", omega0, _FREQUENCY, controls, (p, rest), state, impurity / 4, forms
    )


@cache
def _thermometer() -> Declaration:
    u = group(E / T)
    decay = group(g / sp.tanh(u / 2))
    p = -expit(-u) * expm1(-decay)
    score = group((u * expit(u) + group(u / sp.sinh(u)) / exprel(decay)) / T)  # d(ln p)/dT
    slope = group(p * score)
    information = [slope * score / (1 - p)]
    zero = sp.S.Zero
    sld = [score, -slope / (1 - p), zero, zero]
    return Declaration(
        "Thermometer",
        T,
        "temperature T (units of energy)",
        controls={"gap": (E, positive), "gamma_tau": (g, _positive_or_infinite)},
        probabilities=(p, 1 - p),
        state=(p, 1 - p, zero, zero),
        determinant=p * (1 - p),
        forms={"slope": [slope], "cfi": information, "qfi": information, "sld": sld},
        validate=positive,
        domain=(0.0, np.inf),
    )
