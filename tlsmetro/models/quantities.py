"""From readings and their slopes to information: the same formulas for SymPy and for NumPy.

A model's *readings* are p and 1 - p, and then, if it has a state, the state's four real *parts* and
its determinant. The parts are the two populations, and the real and imaginary parts of the upper
corner. Unlike a Bloch vector they keep the digits of a tiny population, and unlike complex entries
they give sums of squares, which do not cancel.
"""

from collections.abc import Callable, Sequence
from typing import Any

CLICK, MISS, EXCITED, GROUND, REAL, IMAGINARY, DETERMINANT = range(7)  # the order of the readings
READOUT = ("false_positive", "false_negative")


def derive(
    quantity: str,
    readings: Any,
    slope: Callable[[int, str], Any],
    unknowns: Sequence[str],
    quotient: Callable[[Any, Any], Any],
) -> Sequence[Any]:
    """The real parts of a quantity. With several `unknowns`, an information is a flat matrix.

    ``slope(i, name)`` is the derivative of ``readings[i]``. ``quotient(a, b)`` is a/b, or 0 where
    a is 0.
    """
    x, pairs = unknowns[0], [(a, b) for a in unknowns for b in unknowns]

    def information(i: int, a: str, b: str) -> Any:
        return quotient(slope(i, a) * slope(i, b), readings[i])

    match quantity:
        case "probability":
            return readings[:1]
        case "probabilities":
            return readings[:2]
        case "state":
            return readings[EXCITED:DETERMINANT]
        case "slope":
            return [slope(CLICK, name) for name in unknowns]
        case "cfi" if len(unknowns) == 1:
            return [quotient(slope(CLICK, x) ** 2, readings[CLICK] * readings[MISS])]
        case "cfi":  # outcome by outcome, since a rare one has the more accurate slopes
            return [information(CLICK, a, b) + information(MISS, a, b) for a, b in pairs]
        case "qfi":  # |r'|^2 + det'^2/det, for the Bloch vector r
            return [
                4 * sum(slope(i, a) * slope(i, b) for i in (EXCITED, REAL, IMAGINARY))
                + information(DETERMINANT, a, b)
                for a, b in pairs
            ]
    # The SLD is 2 rho' + (1 - rho) det'/det.
    excited, ground, real, imaginary, det = readings[EXCITED:]
    return [
        2 * slope(i, x) + quotient(slope(DETERMINANT, x) * part, det)
        for i, part in enumerate([ground, excited, -real, -imaginary], EXCITED)
    ]


def from_parts(parts: Any, i: Any) -> list[list[Any]]:
    """The rows of a Hermitian matrix, where `i` is SymPy's or Python's imaginary unit."""
    upper, lower, real, imaginary = parts
    return [[upper, real + i * imaginary], [real - i * imaginary, lower]]
