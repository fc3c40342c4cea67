"""Integrals, series, limits and zeros of plain functions on balls, by numbers alone.

No finite sample bounds such a thing. Each error is estimated from two approximations and taken
SAFETY times over, and a result that does not settle is NAN. One that diverges is ±infinity.
"""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from flint import acb, arb, ctx, fmpq

from .functions import NAN, blur

SAFETY = 1000
NEGLIGIBLE = 1e-25  # A term this much smaller than the total is left out.

REACH = 7  # The nodes of an integral have |t| < 7, which is from 1e-238 to 1e238.
MAX_NODES, FINEST = 5000, 40  # The step in t is halved at most FINEST times.

# A series is probed in blocks of neighbouring terms, since some terms may happen to be zero.
RUNGS, BLOCK = [2**j for j in (*range(9), 12, 20, 40, 200)], 8
LONGEST_PLAIN = 400  # So many terms are just added.
# The widths of the windows. At the first, a wave of 3 radians a term leaves exp(-(3 * 5 / 2)^2).
WIDTHS = (5, 6, 12, 25, 50, 100, 200)

# A limit is probed at n = 2^30, 2^39, ..., 2^(10^9), with the bits to survive a cancellation.
EXPONENTS, LIMIT_BITS = [int(30 * 1.3**j) for j in range(67)], 3000
LAST = 5  # So many of the farthest probes must agree.

# Zeros are bracketed on a grid of ratios from 1e-265 to 1e270, which is finest about 1.
RATIOS = [math.exp(math.sinh(j / 8 + 0.01)) for j in range(-57, 58)]
MAX_ZEROS = 12  # of one function: those nearest to the origin
ROOT_STEPS = 40  # Enough for the Illinois method to reach the working precision.


def integral(f: Callable) -> Any:
    """The integral of f(r) from 0 to infinity, by the trapezoid rule in t, with r = exp(sinh t).

    This is Takahasi and Mori's double-exponential rule, which is at ease with any scale and with
    singular ends. The step is halved only beside the terms that matter, so it homes in on a peak.
    """

    def term(t: float) -> acb:
        r = acb(t).sinh().exp()
        value = f(r) * r * acb(t).cosh()
        return acb(0) if value.contains(0) else value  # It is noise, or has no value.

    terms: dict[float, Any] = {t: term(t) for t in range(-REACH, REACH + 1)}
    total: Any = NAN
    step = 1.0
    for _ in range(FINEST):
        step /= 2
        small = NEGLIGIBLE * sum(map(abs, terms.values()))
        needed = [t for t, value in terms.items() if abs(value) > small]
        if len(terms) > MAX_NODES or REACH in map(abs, needed):
            break
        terms |= {t: term(t) for t in {t + side for t in needed for side in (step, -step)}}
        before, total = total, step * sum(terms.values())
        if abs((total - before).mid()) <= SAFETY * step * small:
            return blur(total, SAFETY**2 * step * small) + 0 * f(acb(1))  # NAN if f has no values
    return _infinity(f) + _infinity(lambda n: f(1 / n) / n**2) or NAN


def _infinity(f: Callable) -> float:
    """The infinity to which the integral of f goes, if n f(n) does not tend to 0. Otherwise 0."""
    weight = limit(lambda n: n * f(n)).real
    return math.inf if weight > 0 else -math.inf if weight < 0 else 0


def series(total: Callable, f: Callable, mean: Callable) -> Any:
    """The sum or the integral of f(n) from 0 to infinity, given the `total(f, 0, end)` to any end.

    If f dies slowly, it is faded out by a smooth window. What fades is a wave, which adds up to
    nothing, and the `mean` about which that swings, whose sum is its integral. Both statements
    are exponentially accurate in the width of the window, and two widths must agree.
    """
    sizes = {n: sum(f(fmpq(n + i)).abs_lower() for i in range(BLOCK)) for n in RUNGS}
    small = NEGLIGIBLE * max(n * size for n, size in sizes.items())
    end = 2 * max((n for n, size in sizes.items() if n * size > small), default=1)
    if end < LONGEST_PLAIN:
        return blur(total(f, 0, end), SAFETY * small)
    small = NEGLIGIBLE * max(sizes.values())
    if not abs(f(fmpq(RUNGS[-1]))) < small:  # The terms do not tend to zero.
        return _infinity(f) or NAN

    def windowed(width: int) -> acb:
        """The window falls about n = 10 widths. It is within 1e-29 of 1 or 0 beyond 8 more."""
        kept = total(lambda n: f(n) * acb(n / width - 10).real.erfc(), 0, 18 * width)
        faded = integral(lambda r: mean((2 + r) * width) * (8 - r.real.min(20)).erfc())
        return blur(kept + width * faded, SAFETY**2 * small) / 2

    for narrow, wide in pairwise(map(windowed, WIDTHS)):
        if not wide.is_finite() or SAFETY * abs((wide - narrow).mid()) <= wide.rad():
            return wide
    return NAN


def limit(f: Callable) -> acb:
    """The limit of f(n) as the whole number n grows, from the farthest values that can be had."""
    with ctx.workprec(LIMIT_BITS):
        probes = (acb(f(acb(arb((1, e))) + j)) for j, e in enumerate(EXPONENTS))
        values = [v for v in probes if v.rad() < NEGLIGIBLE * (1 + abs(v))]
        steps = [b - a for a, b in pairwise(values)]
    if len(steps) < LAST:
        return NAN
    # It diverges if it always moves one way, and no slower than a logarithm does.
    *_, before, last = steps
    one_way = all(step.real * last.real > 0 and step.imag.contains(0) for step in steps)
    if one_way and abs(last / before) > 1.1:
        return acb(last.real.sgn() * math.inf)
    return blur(values[-1], SAFETY * sum(map(abs, steps[-LAST:])))


def grid(low: Any, high: Any, ratios: list) -> list:
    """The points that divide a range in the `ratios`, or are that far from its one finite end."""
    if low < 0 < high:
        return grid(low, 0, ratios) + grid(0, high, ratios)
    if low == -math.inf:
        return [high - r for r in reversed(ratios)]
    return [low + r if high == math.inf else (low + high * r) / (1 + r) for r in ratios]


def zeros(f: Callable, points: list[arb]) -> Iterator[arb]:
    """A zero of Re f between each two points where its sign differs, by the Illinois method."""
    signed = [(x, y.mid()) for x in points if not (y := acb(f(x)).real).contains(0)]
    brackets = [(*left, *right) for left, right in pairwise(signed) if left[1] * right[1] < 0]
    for a, fa, b, fb in sorted(brackets, key=lambda bracket: abs(bracket[0]))[:MAX_ZEROS]:
        for _ in range(ROOT_STEPS):
            c = ((a * fb - b * fa) / (fb - fa)).mid()
            if (fc := acb(f(c)).real).contains(0):
                break
            a, fa = (b, fb) if fc * fb < 0 else (a, fa / 2)
            b, fb = c, fc.mid()
        yield c
