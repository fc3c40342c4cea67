"""The identities of the Rabi paper. Each is as printed, with gamma B_0 written b_0."""

from functools import cache, partial
from typing import Any

import sympy as sp
from sympy import I, Integral, Matrix, cos, exp, log, oo, pi, sin, sqrt, symbols

from ...symbolic.dynamics import amplitudes, rabi_frame, rabi_hamiltonian, rotating_frame
from ...symbolic.information import cfi, density_matrix, gap, qfi, sld
from ...symbolic.notation import D, N, b, b0, k, omega, omega0, p, q, t, theta, x
from .counts import BINOMIAL, mean
from .entry import Equation, Equations, enter

entry = partial(enter, "Rabi")
psi = cache(amplitudes)

S = q * t / 2
SIN, COS = sin(S), cos(S)
VARIANCE = p * (1 - p)  # of one shot

# Names that the printed formulas use. An equation's `where` says what they stand for.
c0, c1, F, F_Q, rho00, rho11, drho00, drho01, A, B, A1, B1, rate = symbols(
    r"c_0 c_1 F F_Q rho_00 rho_11 \rho_{00}' \rho_{01}' A B A' B' \dot{c}_0"
)

# Statements about any state, probability or prior involve it only through a few derivatives at
# one point. So a general one is written with those derivatives as symbols, and x is then set to 0.
w, dw, phi, dphi, dp, d2p, s, mu = symbols(r"w w' phi \varphi' p' p'' s mu", real=True)
ANY_KET = Matrix([cos(w + dw * x), exp(I * (phi + dphi * x)) * sin(w + dw * x)])
ANY_RHO = density_matrix(ANY_KET)
ANY_SLOPE = ANY_RHO.diff(x)
ELEMENTS = {
    rho00: ANY_RHO[1, 1],
    rho11: ANY_RHO[0, 0],
    drho00: ANY_SLOPE[1, 1],
    drho01: ANY_SLOPE[1, 0],
}
ANY_P = p + dp * x + d2p * x**2 / 2
ANY_CFI = cfi(ANY_P, x)
LOG_LIKELIHOOD = sp.expand_log(log(BINOMIAL), force=True).subs(p, ANY_P)

sigma = symbols("sigma", positive=True)
GAUSSIAN = exp(-((x - mu) ** 2) / (2 * sigma**2)) / (sqrt(2 * pi) * sigma)


def at_zero(e: Any, order: int = 1) -> Any:
    return e.diff(x, order).subs(x, 0)


SCORE = at_zero(LOG_LIKELIHOOD)


def click_probability() -> sp.Expr:
    return density_matrix(psi())[1, 1]


def stationary_rate(prior_score: sp.Expr) -> sp.Expr:
    """The k/N at which the posterior is stationary. Its score is linear in k."""
    return -(SCORE.subs(k, 0) + prior_score) / SCORE.diff(k) / N


def appendix(sign: int) -> dict[str, sp.Expr]:
    """The right sides of the steps of Appendix A, by number.

    With sign = 1 they are as printed. Exchanging c0 and c1 in the equations of motion is the
    same as turning a, omega and D into their negatives, which sign = -1 does.
    """
    a, w, ratio = sign * (omega0 / 2 + b0 * cos(theta)), sign * omega, sign * D / q
    phase, shift = exp(I * w * t / 2), I * (a - w / 2)
    return {
        "(55)": -I * a * c0 - I * b * c1 / phase**2,
        "(56)": I * a * c1 - I * b * c0 * phase**2,
        "(57)": -I * w * rate - (a**2 + b**2 - w * a) * c0,
        "(58)": (A * exp(I * S) + B * exp(-I * S)) / phase,
        "(59)": (A1 * COS + B1 * SIN) / phase,
        "(60)": I * phase / b * ((shift * A1 + q / 2 * B1) * COS + (shift * B1 - q / 2 * A1) * SIN),
        "(4), (61)": -2 * I * b / q * SIN / phase,
        "(5), (62)": phase * (COS - I * ratio * SIN),
        "(65)": b / q * (ratio * (1 - cos(q * t)) - I * sin(q * t)) / phase**2,
    }


@entry("(3)", 1, "The amplitudes are normalised")
def _() -> Equations:
    printed = appendix(1)
    where = {c0: printed["(4), (61)"], c1: printed["(5), (62)"]}
    return [Equation("1", abs(c0) ** 2 + abs(c1) ** 2, 1, where)]


@entry("(6)", 1, "q is the level splitting in the rotating frame")
def _() -> Equations:
    printed = sqrt((omega0 - omega) ** 2 + 4 * b0 * cos(theta) * (omega0 - omega) + 4 * b0**2)
    H = rotating_frame(rabi_hamiltonian(), rabi_frame())
    return [Equation("q", printed, sqrt(-4 * H.det(method="laplace")))]


@entry(
    "(7), (8), (21), (30), (48), (66)-(68)",
    2,
    "The binomial distribution of k, which sums to 1 (N = 5)",
    note="The paper writes the whole sequence of outcomes as its argument, but sums over k.",
)
def _() -> Equations:
    sequences = sp.expand((1 - p + p * x) ** 5)  # Each click brings a factor x.
    each = [Equation("P(k)", BINOMIAL, sequences.coeff(x, n), {N: 5, k: n}) for n in range(6)]
    return [*each, Equation(r"\sum_k P(k)", 1, mean(1))]


@entry("(9), (14), (76)", 2, "The CFI is the mean square score")
def _() -> Equations:
    return [Equation("F", dp**2 / VARIANCE, mean(SCORE**2, shots=1))]


@entry("(10), (75)", 2, "k/N is unbiased and attains the Cramér-Rao bound for p (N = 5)")
def _() -> Equations:
    variance, where = mean((k / N - p) ** 2), {N: 5, F: cfi(p, p)}
    return [
        Equation(r"\langle k/N \rangle", p, mean(k / N)),
        Equation(r"\mathrm{var}(k/N)", VARIANCE / N, variance, where),
        Equation(r"\mathrm{var}(k/N)", 1 / (N * F), variance, where),
    ]


@entry("(11)", 3, "Measuring the SLD attains the QFI, for any pure state")
def _() -> Equations:
    information, L = qfi(ANY_KET, x).subs(x, 0), sld(ANY_KET, x).subs(x, 0)
    click = (1 + (L * ANY_RHO).trace() / q) / 2  # L has the eigenvalues q and -q.
    measured = cfi(click, x).subs(x, 0).subs(q, sqrt(information))
    return [Equation("F", F_Q, measured, {F_Q: information})]


@entry("(12), (78)-(81)", 3, "L = 2ρ′ solves the SLD equation, for any pure state")
def _() -> Equations:
    L, rho = sp.MatrixSymbol("L", 2, 2), sp.MatrixSymbol("rho", 2, 2)
    where = {rho: ANY_RHO, L: 2 * ANY_SLOPE}
    return [Equation(r"2\rho'", L * rho + rho * L, 2 * ANY_SLOPE, where)]


@entry(
    "(13), (63)",
    3,
    "The density matrix, in the declared basis",
    corrected="Its elements are right, but their order is reversed: Sec. II puts |1⟩ first. It "
    "matters only beside the Pauli matrices, and no result of the paper is affected.",
)
def _() -> Equations:
    coherence, ground = c0 * c1.conjugate(), abs(c0) ** 2
    printed = Matrix([[ground, coherence], [coherence.conjugate(), 1 - ground]])
    one, zero = ANY_KET.subs(x, 0)
    derived, where = ANY_RHO.subs(x, 0), {c0: zero, c1: one}
    return [Equation(r"\rho", printed, derived, where, printed[::-1, ::-1], "(13), (63)")]


@entry("(15), (77), (82), (83)", 3, "The QFI and L² from ρ₀₀ and ρ₀₁, for any pure state")
def _() -> Equations:
    printed = 4 * (drho00**2 + abs(drho01) ** 2)
    return [
        Equation("F_Q", printed, qfi(ANY_KET, x), ELEMENTS),
        Equation("L^2", printed * sp.Identity(2), sld(ANY_KET, x) ** 2, ELEMENTS),
    ]


@entry("(16)", 2, "The CFI in closed form")
def _() -> Equations:
    printed = 16 * b**2 / q**4 * D**2 * (SIN - S * COS) ** 2 / (q**2 - 4 * b**2 * SIN**2)
    return [Equation("F", printed, cfi(click_probability(), omega0))]


@entry("(17)", 3, "The QFI in closed form")
def _() -> Equations:
    qt = q * t
    first = 4 * b**2 / q**2 * D**2 * (2 - 2 * cos(qt) - qt * sin(qt)) ** 2
    second = ((q**2 - 2 * D**2) * (1 - cos(qt)) / q + D**2 * t * sin(qt)) ** 2
    third = D**2 * (qt * cos(qt) - sin(qt)) ** 2
    printed = sum(4 * b**2 / q**6 * term for term in (first, second, third))
    return [Equation("F_Q", printed, qfi(psi(), omega0))]


@entry("(18)", 3, "CFI ≤ QFI, since the gap is a square (φ is the phase of ρ₀₁)")
def _() -> Equations:
    return [Equation("F_Q - F", 4 * VARIANCE * dphi**2, gap(ANY_KET, x), {p: ELEMENTS[rho00]})]


@entry("(19)", 3, "The gap from ρ₀₀ and ρ₀₁, for any pure state")
def _() -> Equations:
    printed = (4 - 1 / (rho00 * rho11)) * drho00**2 + 4 * abs(drho01) ** 2
    return [Equation("F_Q - F", printed, gap(ANY_KET, x), ELEMENTS)]


@entry("(29), (32), (64)", 1, "The click probability")
def _() -> Equations:
    return [Equation("p", 4 * b**2 / q**2 * SIN**2, click_probability())]


@entry("(31), (33), (74)", 2, "The score for p, which vanishes at k/N")
def _() -> Equations:
    return [Equation(r"\partial_p \ln P(k)", N / VARIANCE * (k / N - p), SCORE / dp)]


@entry("(34)", 5, "The score for ω₀")
def _() -> Equations:
    return [Equation(r"[\ln P(k)]'", dp * (k - N * p) / VARIANCE, SCORE)]


@entry("(35)", 5, "The curvature of the log-likelihood where p = k/N")
def _() -> Equations:
    derived = at_zero(LOG_LIKELIHOOD, 2).subs(k, N * p)
    return [Equation(r"[\ln P(k)]''", -N / VARIANCE * dp**2, derived)]


@entry("(38), (41)", 6, "The uniform and Gaussian priors are normalised")
def _() -> Equations:
    low, high = symbols("x_1 x_2", real=True)
    totals = Integral(1 / (high - low), (x, low, high)), Integral(GAUSSIAN, (x, -oo, oo))
    return [Equation("1", total, 1) for total in totals]


@entry("(39), (40)", 6, "Jeffreys' prior from p")
def _() -> Equations:
    return [Equation(r"\sqrt{F}", abs(dp) / sqrt(VARIANCE), sqrt(ANY_CFI.subs(x, 0)))]


@entry("(43)-(45)", 5, "On the main lobe, p gives qt/2, and qt/2 gives D")
def _() -> Equations:
    return [
        Equation("p", (b * t * sp.sinc(S)) ** 2, click_probability()),
        Equation("D^2 t^2", 4 * (S**2 - (b * t) ** 2), (D * t) ** 2),
    ]


@entry("(49), (51)", 6, "The MAP condition, for a prior π whose score is s = π′/π")
def _() -> Equations:
    return [
        Equation(r"[\ln \pi P(k)]'", (k - N * p) / VARIANCE * dp + s, SCORE + s),
        Equation("k/N", p - s / N * VARIANCE / dp, stationary_rate(s)),
    ]


@entry("(53)", 6, "The MAP condition for Jeffreys' prior")
def _() -> Equations:
    printed = -VARIANCE / (N * dp) * (d2p / dp) + (1 - 2 * p) / (2 * N) + p
    return [Equation("k/N", printed, stationary_rate(at_zero(log(ANY_CFI) / 2)))]


@entry("(54)", 6, "The MAP condition for the Gaussian prior")
def _() -> Equations:
    printed = (x - mu) / (N * sigma**2) * VARIANCE / dp + p
    return [Equation("k/N", printed, stationary_rate(log(GAUSSIAN).diff(x)))]


@entry(
    "(4), (5), (55)-(62), (65)",
    1,
    "The equations of motion and their solution",
    corrected="One slip: (55) and (56) have c₀ and c₁ exchanged, and each later step follows "
    "rightly from them. The moduli, and so the click probability, the CFI and the QFI, are "
    "unaffected.",
)
def _() -> Equations:
    printed, right = appendix(1), appendix(-1)
    one, zero = psi()
    # The general solution, from the values that its corrected form takes at t = 0.
    start = Matrix([right["(60)"], right["(59)"]]).subs(t, 0)
    any_one, any_zero = amplitudes(start)
    derived = {
        "(55)": (r"\dot c_0", zero.diff(t)),
        "(56)": (r"\dot c_1", one.diff(t)),
        "(57)": (r"\ddot c_0", zero.diff(t, 2)),
        "(58)": ("c_0", any_zero),
        "(59)": ("c_0", any_zero),
        "(60)": ("c_1", any_one),
        "(4), (61)": ("c_0", zero),
        "(5), (62)": ("c_1", one),
        "(65)": (r"\rho_{01}", zero * one.conjugate()),
    }
    where = {c0: zero, c1: one, rate: zero.diff(t), A: (A1 - I * B1) / 2, B: (A1 + I * B1) / 2}
    return [
        Equation(name, printed[number], true, where, right[number], number)
        for number, (name, true) in derived.items()
    ]


@entry("(69)-(73)", 2, "The regularity condition: the mean score is zero (N = 5)")
def _() -> Equations:
    printed = mean(k / VARIANCE - N / (1 - p))
    return [
        Equation(r"\left\langle \frac{k}{p(1 - p)} - \frac{N}{1 - p} \right\rangle", 0, printed),
        Equation(r"\langle [\ln P]' \rangle", 0, mean(SCORE)),
        Equation(r"\sum_{x_i} P(x_i)", 1, mean(1, shots=1)),
        Equation(r"\langle x_i \rangle", p, mean(k, shots=1)),
    ]
