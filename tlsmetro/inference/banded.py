"""Sums over all counts in time linear in the shots: each p reaches only a band of counts.

A *width* is the standard deviation of the likelihood. In the angle arcsin(sqrt(p)) it is the same
for every count, 1/(2 sqrt(shots)), so that p runs from 0 to 1 in pi sqrt(shots) widths.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from .._numerics import TINY, chunks
from ..models.model import Model, Values
from ..quadrature.panels import NODES, WEIGHTS, Panels
from ..quadrature.refine import integrate
from .likelihood import Binomial, Likelihood, log_choose
from .product import Product

MAX_WORK = 2e7  # shots times the number of times that p sweeps from 0 to 1
_PANEL = 10  # widths that one panel may span
_BLOCK, _FEW_COUNTS = 5, 50  # widths that a block of counts spans; smaller blocks save no time
# A count adds nothing to a risk beyond these widths. Near a rate of 0 or 1 its likelihood is
# skewed, and reaches this many counts further towards 1/2.
_REACH, _SKEW = 6.5, 25
_LIGHT_TAIL = 0.4  # the decay of a variance's integrand that leaves nothing beyond the panels
_UNDERFLOW = -300  # logarithms are floored here, since subnormal numbers are slow


def spaced_counts(shots: int, widths: float) -> np.ndarray:
    """Counts from 0 to `shots`, at most this many `widths` apart. Some may repeat."""
    angles = np.linspace(0, np.pi / 2, int(np.pi * shots**0.5 / widths) + 2)
    return np.rint(shots * np.sin(angles) ** 2).astype(int)


def by_count(counts: np.ndarray, shots: int) -> Array:
    """Rows that give ln P(counts | p), when multiplied by the columns of :func:`by_point`."""
    return np.array([counts, shots - counts, log_choose(shots, counts)]).T


def by_point(p: Array, q: Array) -> Array:
    """The columns for :func:`by_count`, one for each p."""
    return np.log(np.maximum([p.ravel(), q.ravel(), np.full(p.size, np.e)], TINY))


class Table(Product):
    """A product at one setting, whose rows are different counts."""

    def with_counts(self, counts: np.ndarray, shots: float) -> Self:
        """A row for each of the `counts` in `shots` shots."""
        return self._with(Binomial(counts[:, None, None], np.full(1, float(shots))))

    def select(self, rows: Any) -> Self:
        data = self.likelihood.data
        return self._with(Binomial(data.counts[rows, 0], data.shots))

    def _with(self, data: Binomial) -> Self:
        table = copy(self)  # which keeps the landmarks
        table.likelihood = Likelihood(self.likelihood.model, data)
        table.work = self.base.work + data.counts.size - 1
        return table


class Bands:
    """The Bayesian mean-square error for the prior and the one setting of a product.

    It refuses a job that would take too long. ``usable`` is false if the prior's tails are too
    heavy for plain nodes and weights. ``sweeps`` counts how often p runs from 0 to 1 or back.
    """

    def __init__(self, product: Table) -> None:
        shots = product.likelihood.data.total
        integral = integrate(product.with_counts(np.arange(2), 1))  # a click and a miss resolve p
        self._product, self._panels = product, integral.panels
        p = product.probabilities(integral.panels.x)[0][..., 0]
        steps = abs(np.diff(np.arcsin(np.sqrt(p))))
        self.sweeps = steps.sum() / (np.pi / 2)
        if self.sweeps * shots > MAX_WORK:
            raise ValueError(
                f"this table is too large: p sweeps its range {self.sweeps:,.0f} times on the "
                f"support, and sweeps times shots may not exceed {MAX_WORK:.0e}; use fewer shots "
                "or a narrower prior"
            )
        self.usable = (integral.decay - 1 - integral.outwards >= _LIGHT_TAIL).all()
        self._pieces = (steps / np.diff(NODES)).max(1) * 2 * shots**0.5 // _PANEL + 1

    def risks(self, shots: list[int]) -> list[float]:
        """The posterior variance averaged over the counts, for numbers of shots up to its own."""
        product, panels = self._product, Panels(*self._panels.split(self._pieces))
        logs = product.base.log_weights(panels)
        weights = np.exp(logs - logs.max()) * WEIGHTS
        p, q = product.probabilities(panels.x)
        order = p.argsort(axis=None)
        nodes = [values.take(order) for values in (panels.x, weights, p, q)]
        return [_mean_variance(n, *nodes) for n in shots]


def _mean_variance(shots: int, x: Array, weights: Array, p: Array, q: Array) -> float:
    """The risk from the prior's nodes and weights, which are in order of p."""
    rows, columns = by_count(np.arange(shots + 1), shots), by_point(p, q)
    cuts = spaced_counts(shots, max(_BLOCK, _FEW_COUNTS / (shots + 1) ** 0.5))
    rates = cuts / max(shots, 1)
    reach = _REACH * np.sqrt(cuts * (1 - rates)) + 1
    lows, highs = (shots * p).searchsorted(cuts - _SKEW * rates + [-reach, reach + _SKEW])
    cuts[-1] += 1

    sums = []
    for (start, stop), low, high in zip(pairwise(cuts), lows, highs[1:], strict=False):
        if low < high:
            w, block = weights[low:high], rows[start:stop]
            offset = x[low:high] - x[low + w.argmax()]  # moments about a near centre keep digits
            moments = np.array([w, w * offset, w * offset**2]).T
            for part in chunks(len(block), w.size):
                logs = block[part] @ columns[:, low:high]
                sums.append(np.exp(np.maximum(logs, _UNDERFLOW, out=logs), out=logs) @ moments)
    mass, first, second = np.vstack(sums).T
    return float((second - first * (first / (mass + TINY))).sum() / mass.sum())


@np.errstate(over="ignore", invalid="ignore")
def outcome_average(
    model: Model,
    values: Array,
    x: ArrayLike,
    function: Callable[[Array, Array], Array],
    about: ArrayLike | None = None,
) -> Values:
    """The binomial mean at each true x of function(value of the count, x or `about`)."""
    x = _checks.real("x", x)
    other = np.reshape(x if about is None else about, (-1, 1))
    shots, infinite = values.size - 1, np.isinf(values)
    p, q = model.probabilities(x.ravel())
    rows, columns = by_count(np.arange(values.size), shots), by_point(p, q).T[..., None]
    band = min(values.size, int(14 * shots**0.5) + 80)  # 14 widths each way, and a Poisson tail
    firsts = (shots * p.reshape(-1, 1) - band / 2).clip(0, values.size - band).astype(int)
    result = np.empty(x.size)
    for part in chunks(x.size, band):
        counts = firsts[part] + np.arange(band)
        chance = np.exp(rows.take(counts, axis=0) @ columns[part])[..., 0]
        terms = chance * function(values[counts], other[part])
        result[part] = terms.sum(1, where=(chance > 0) & ~infinite[counts]) / chance.sum(1)
    if infinite.any():  # such a value counts however unlikely it is, unless it is impossible
        limit = function(values[infinite], np.zeros(1)).sum()
        if np.isnan(limit):
            raise ValueError("the average does not exist: its terms include both inf and -inf")
        result[np.where(p == 0, infinite[0], (q > 0) | infinite[-1]).ravel()] = limit
    return result.reshape(x.shape)[()]
