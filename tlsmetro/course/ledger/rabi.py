"""The identities of the Rabi paper. Each claim is as printed, with gamma B_0 written b_0."""

from functools import cache
from itertools import product
from typing import Any

import sympy as sp
from sympy import I, cos, exp, log, pi, sin, sqrt

from ... import symbolic as ours
from ...symbolic import D, N, b, b0, k, omega, omega0, p, q, t, theta, x
from ...symbolic.verification.decision import verify
from ...symbolic.verification.verdict import Verdict
from .entry import LESSONS, Ledger

ledger = Ledger("Rabi")
DEFINITIONS = {
    ("Rabi", number): LESSONS[lesson]
    for lesson, numbers in {1: (1, 2), 4: (42,), 6: (37, 50, 52)}.items()
    for number in numbers
}

S = q * t / 2
a = omega0 / 2 + b0 * cos(theta)
C0 = -2 * I * exp(-I * omega * t / 2) * b / q * sin(S)
C1 = exp(I * omega * t / 2) * (cos(S) - I * D / q * sin(S))
SWAP = "It follows from (55)-(56), which have c0 and c1 exchanged. "

# Statements about any state or probability involve it only through a few derivatives at one
# point. So a general one is written with those derivatives as symbols, and x is then set to 0.
u, v, w, phase = sp.symbols("u v w phi", real=True)
sigma = sp.Symbol("sigma", positive=True)
ANY_KET = sp.Matrix([cos(w + u * x), exp(I * (phase + v * x)) * sin(w + u * x)])
ANY_P = p + u * x + v * x**2 / 2
LOG_LIKELIHOOD = log(sp.binomial(N, k)) + k * log(ANY_P) + (N - k) * log(1 - ANY_P)
GAUSSIAN = exp(-((x - w) ** 2) / (2 * sigma**2)) / (sqrt(2 * pi) * sigma)


def same(claim: Any, reference: Any) -> Verdict:
    """Verify on the paper's domain, with b, D and q spelt out."""
    sides = [sp.Matrix(e) if isinstance(e, list) else sp.S(e) for e in (claim, reference)]
    claim, reference = (side.xreplace(ours.definitions) for side in sides)
    return verify(claim, reference, {theta: (0, pi), omega0: (0, sp.oo), p: (0, 1)})


psi = cache(lambda: ours.amplitudes())
rho = cache(lambda: ours.density_matrix(psi()))


def at_zero(e: Any, order: int = 1) -> Any:
    return e.diff(x, order).subs(x, 0)


def sequences(shots: int) -> list[tuple[int, sp.Expr]]:
    """The count and the true probability of every sequence of outcomes."""
    rows = product((0, 1), repeat=shots)
    return [(sum(row), sp.Mul(*(p**c * (1 - p) ** (1 - c) for c in row))) for row in rows]


def printed_equations(c1: sp.Expr, c0: sp.Expr) -> list[sp.Expr]:
    """The left sides of (55) and (56) minus their right sides."""
    return [
        c0.diff(t) + I * a * c0 + I * b * exp(-I * omega * t) * c1,
        c1.diff(t) - I * a * c1 + I * b * exp(I * omega * t) * c0,
    ]


def printed_second_order(c0: sp.Expr) -> sp.Expr:
    return c0.diff(t, 2) + I * omega * c0.diff(t) + (a**2 + b**2 - omega * a) * c0


@ledger.holds("(3)", 1, "The amplitudes are normalised")
def _() -> Verdict:
    return same(abs(C0) ** 2 + abs(C1) ** 2, rho().trace())


@ledger.corrected("(4), (61)", 1, "The amplitude c0", SWAP + "The modulus is right.")
def _() -> Verdict:
    return same(C0, psi()[1])


@ledger.corrected("(5), (62)", 1, "The amplitude c1", SWAP + "The modulus is right.")
def _() -> Verdict:
    return same(C1, psi()[0])


@ledger.holds("(6)", 1, "q is the level splitting in the rotating frame")
def _() -> Verdict:
    printed = sqrt((omega0 - omega) ** 2 + 4 * b0 * cos(theta) * (omega0 - omega) + 4 * b0**2)
    H = ours.rotating_frame(ours.rabi_hamiltonian(), ours.rabi_frame())
    return same(printed, sqrt(-4 * H.det(method="laplace")))


@ledger.corrected(
    "(7), (21), (66)-(68)",
    2,
    "With its binomial coefficient, the PMF sums to 1 over sequences (N = 3, p = 1/4)",
    "It is the distribution of the count k. No estimate or information changes.",
)
def _() -> Verdict:
    total = sp.Add(*(sp.binomial(3, n) * P for n, P in sequences(3)))
    return same(total.subs(p, sp.S(1) / 4), 1)


@ledger.holds("(8), (30), (48)", 2, "The binomial distribution of k, which sums to 1 (N = 5)")
def _() -> Verdict:
    f = sp.factorial
    printed = [f(5) / (f(n) * f(5 - n)) * p**n * (1 - p) ** (5 - n) for n in range(6)]
    counted = [sum(P for m, P in sequences(5) if m == n) for n in range(6)]
    return same([*printed, sum(printed)], [*counted, 1])


@ledger.holds("(9), (14), (76)", 2, "The mean square score is p'^2/(p(1 - p))")
def _() -> Verdict:
    mean_square = sum(P * log(P).diff(x) ** 2 for P in (ANY_P, 1 - ANY_P))
    return same(u**2 / (p * (1 - p)), at_zero(mean_square, 0))


@ledger.holds("(10), (75)", 2, "k/N is unbiased and attains the Cramer-Rao bound for p (N = 5)")
def _() -> Verdict:
    mean, square = (sum(P * sp.Rational(n, 5) ** j for n, P in sequences(5)) for j in (1, 2))
    bounds = [p, p * (1 - p) / 5, 1 / (5 * ours.cfi(p, p))]
    return same(bounds, [mean, square - mean**2, square - mean**2])


@ledger.holds("(11)", 3, "Measuring the SLD attains the QFI, for any pure state")
def _() -> Verdict:
    information = at_zero(ours.qfi(ANY_KET, x), 0)
    click = (sp.eye(2) + at_zero(ours.sld(ANY_KET, x), 0) / q) / 2  # L has eigenvalues +-q.
    P = (click * ours.density_matrix(ANY_KET)).trace()
    cfi = at_zero(P) ** 2 / (at_zero(P, 0) * (1 - at_zero(P, 0)))
    return same(information, cfi.subs(q, sqrt(information)))


@ledger.holds("(12), (78)-(81)", 3, "L = 2 rho' solves the SLD equation, for any pure state")
def _() -> Verdict:
    state = ours.density_matrix(ANY_KET)
    L = 2 * state.diff(x)
    return same((L * state + state * L) / 2, state.diff(x))


@ledger.corrected(
    "(13), (63)",
    3,
    "The density matrix has |c0|^2 at the top left (c1 = cos w, c0 = exp(i phi) sin w)",
    "In the declared basis |1> comes first, so both the rows and the columns are reversed.",
)
def _() -> Verdict:
    c1, c0 = ANY_KET.subs(x, 0)
    printed = [[abs(c0) ** 2, c0 * c1.conjugate()], [c0.conjugate() * c1, 1 - abs(c0) ** 2]]
    return same(printed, ours.density_matrix([c1, c0]))


@ledger.holds("(15), (77), (82), (83)", 3, "The QFI and L^2 from rho00 and rho01")
def _() -> Verdict:
    slope = ours.density_matrix(ANY_KET).diff(x)
    printed = 4 * (slope[1, 1] ** 2 + abs(slope[1, 0]) ** 2)
    square = ours.sld(ANY_KET, x) ** 2
    return same([printed, *(printed * sp.eye(2))], [ours.qfi(ANY_KET, x), *square])


@ledger.holds("(16)", 2, "The CFI in closed form")
def _() -> Verdict:
    fraction = (sin(S) - S * cos(S)) ** 2 / (q**2 - 4 * b**2 * sin(S) ** 2)
    return same(16 * b**2 / q**4 * D**2 * fraction, ours.cfi(rho()[1, 1], omega0))


@ledger.holds("(17)", 3, "The QFI in closed form")
def _() -> Verdict:
    first = 4 * b**2 / q**2 * D**2 * (2 - 2 * cos(q * t) - q * t * sin(q * t)) ** 2
    second = ((q**2 - 2 * D**2) * (1 - cos(q * t)) / q + D**2 * t * sin(q * t)) ** 2
    third = D**2 * (q * t * cos(q * t) - sin(q * t)) ** 2
    return same(4 * b**2 / q**6 * (first + second + third), ours.qfi(psi(), omega0))


@ledger.holds("(18)", 3, "CFI <= QFI: the gap is the square 4p(1 - p)(arg rho01)'^2")
def _() -> Verdict:
    P = ours.density_matrix(ANY_KET)[1, 1]
    return same(4 * P * (1 - P) * v**2, ours.gap(ANY_KET, x))


@ledger.holds("(19)", 3, "The gap from rho00 and rho01")
def _() -> Verdict:
    state = ours.density_matrix(ANY_KET)
    slope = state.diff(x)
    printed = (4 - 1 / (state[1, 1] * state[0, 0])) * slope[1, 1] ** 2 + 4 * abs(slope[1, 0]) ** 2
    return same(printed, ours.gap(ANY_KET, x))


@ledger.holds("(29), (32), (64)", 1, "The click probability")
def _() -> Verdict:
    return same(4 * b**2 / q**2 * sin(S) ** 2, rho()[1, 1])


@ledger.holds("(31), (33), (74)", 2, "The score for p, which vanishes at k/N")
def _() -> Verdict:
    return same(N / (p * (1 - p)) * (k / N - p), at_zero(LOG_LIKELIHOOD).subs(u, 1))


@ledger.holds("(34)", 5, "The score for omega_0")
def _() -> Verdict:
    return same(u * (k - N * p) / (p * (1 - p)), at_zero(LOG_LIKELIHOOD))


@ledger.holds("(35)", 5, "The curvature of the log-likelihood where p = k/N")
def _() -> Verdict:
    return same(-N / (p * (1 - p)) * u**2, at_zero(LOG_LIKELIHOOD, 2).subs(k, N * p))


@ledger.holds("(38), (41)", 6, "The uniform and Gaussian priors are normalised")
def _() -> Verdict:
    uniform = sp.Integral(1 / (v - u), (x, u, v))
    return same([uniform, sp.Integral(GAUSSIAN.subs(x, w + x), (x, -sp.oo, sp.oo))], [1, 1])


@ledger.holds("(39), (40)", 6, "Jeffreys' prior from p")
def _() -> Verdict:
    return same((p * (1 - p)) ** -sp.S.Half * abs(u), sqrt(at_zero(ours.cfi(ANY_P, x), 0)))


@ledger.holds("(43)-(45)", 5, "On the main lobe, sinc S = sqrt(p)/|b| and D^2 = 4(S^2 - b^2)")
def _() -> Verdict:
    return same([(b * t * sp.sinc(S)) ** 2, 4 * (S**2 - (b * t) ** 2)], [rho()[1, 1], (D * t) ** 2])


@ledger.holds("(49), (51)", 6, "The MAP condition, for a prior whose score is w")
def _() -> Verdict:
    score = at_zero(LOG_LIKELIHOOD) + w
    printed = [(k - N * p) / (p * (1 - p)) * u + w, -w / N * p * (1 - p) / u + p]
    return same(printed, [score, stationary_rate(w)])


def stationary_rate(prior_score: sp.Expr) -> sp.Expr:
    """The k/N at which the posterior is stationary. Its score is linear in k."""
    score = at_zero(LOG_LIKELIHOOD) + prior_score
    return -score.subs(k, 0) / score.diff(k) / N


@ledger.holds("(53)", 6, "The MAP condition for Jeffreys' prior")
def _() -> Verdict:
    printed = -p * (1 - p) / (N * u) * (v / u) + (1 - 2 * p) / (2 * N) + p
    return same(printed, stationary_rate(at_zero(log(ours.cfi(ANY_P, x)) / 2)))


@ledger.holds("(54)", 6, "The MAP condition for the Gaussian prior")
def _() -> Verdict:
    printed = (x - w) / (N * sigma**2) * p * (1 - p) / u + p
    return same(printed, stationary_rate(log(GAUSSIAN).diff(x)))


@ledger.corrected(
    "(55), (56)",
    1,
    "The equations of motion follow from the Hamiltonian (1)-(2)",
    "Exchange c0 and c1 in them. The click probability, the CFI and the QFI are unaffected.",
)
def _() -> Verdict:
    return same(printed_equations(*psi()), [0, 0])


@ledger.holds("(55), (56)", 1, "With c0 and c1 exchanged, they do follow from the Hamiltonian")
def _() -> Verdict:
    return same(printed_equations(*psi()[::-1]), [0, 0])


@ledger.corrected("(57)-(60)", 1, "The true c0 solves the second-order equation", SWAP.strip())
def _() -> Verdict:
    return same(printed_second_order(psi()[1]), 0)


@ledger.holds("(57)-(62)", 1, "Each step of Appendix A follows from (55)-(56) as printed")
def _() -> Verdict:
    A, B = sp.symbols("A B")
    A1, B1 = A + B, I * (A - B)
    c0 = exp(-I * omega * t / 2) * (A1 * cos(S) + B1 * sin(S))
    shift = I * ((omega0 - omega) / 2 + b0 * cos(theta))
    braces = (shift * A1 + q / 2 * B1) * cos(S) + (shift * B1 - q / 2 * A1) * sin(S)
    c1 = I * exp(I * omega * t / 2) / b * braces
    steps = [printed_second_order(c0), *printed_equations(c1, c0), *printed_equations(C1, C0)]
    steps.append(c0 - exp(-I * omega * t / 2) * (A * exp(I * S) + B * exp(-I * S)))
    return same([*steps, C0.subs(t, 0), C1.subs(t, 0) - 1], [0] * 8)


@ledger.corrected("(65)", 3, "The coherence rho01", SWAP + "The modulus is right.")
def _() -> Verdict:
    printed = b / q * exp(-I * omega * t) * (D / q * (1 - cos(q * t)) - I * sin(q * t))
    return same(printed, rho()[1, 0])


@ledger.holds("(69)-(73)", 2, "The regularity condition: the mean score is zero (N = 5)")
def _() -> Verdict:
    printed = sum(P * (n / (p * (1 - p)) - 5 / (1 - p)) for n, P in sequences(5))
    chain = sum(P * at_zero(log(P.subs(p, ANY_P))) for _, P in sequences(5))
    moments = [sum(n**j * P for n, P in sequences(1)) for j in (0, 1)]
    return same([printed, chain, *moments], [0, 0, 1, p])
