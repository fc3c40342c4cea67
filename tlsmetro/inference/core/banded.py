"""Sums over all counts in time linear in the shots: each p reaches only a band of counts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks
from ..._checks import Array
from ..._numerics import TINY, chunks
from ...models.model import Model
from .panels import NODES, WEIGHTS
from .prior import Prior
from .quadrature import Rule, integrate, tail_decay
from .record import Record, log_choose

MAX_WORK = 2e7  # shots times the number of times that p sweeps from 0 to 1
_WIDTHS = 10.0  # standard deviations of the likelihood that one panel may span
_REACH = 7.0  # standard deviations beyond which a count adds nothing to a risk
_STEPS = np.diff(NODES)


def fine_rule(model: Model, prior: Prior, shots: int) -> Callable[[], tuple[Array, Array]] | None:
    """A maker of nodes and prior weights that resolve the likelihood of every count.

    None if the prior's tails are too heavy for a plain rule. Refuses a table that is too large.
    """
    one_shot = Record(model, np.eye(2, 1), np.ones(1))  # its rule resolves both p and 1 - p
    rule, record = integrate(one_shot, prior), Record.empty(model)
    p = record.probabilities(rule.panels.x)[0].reshape(rule.panels.x.shape)
    steps = abs(np.diff(np.arcsin(np.sqrt(p))))
    sweeps = steps.sum() / (np.pi / 2)
    if sweeps * shots > MAX_WORK:
        raise ValueError(
            f"this table is too large: p sweeps its range {sweeps:,.0f} times on the support, and "
            f"sweeps times shots may not exceed {MAX_WORK:.0e}; use fewer shots or a narrower prior"
        )
    if (tail_decay(record, prior, rule.edges) < np.where(np.isinf(prior.support), 2.4, 0.4)).any():
        return None
    pieces = np.ceil((steps / _STEPS).max(1) * 2 * shots**0.5 / _WIDTHS).clip(1)
    return lambda: _subdivided(prior, rule, pieces)


def _subdivided(prior: Prior, rule: Rule, pieces: Array) -> tuple[Array, Array]:
    """Nodes and weights on finer panels, each group keeping the mass of its parent."""
    x, weights = rule.panels.subdivided(pieces)
    weights *= np.exp(prior._log_density(prior._open(x)))
    parent = np.repeat(np.arange(pieces.size), pieces.astype(int) * WEIGHTS.size)
    masses = np.exp(rule.log_prior) @ WEIGHTS
    return x, weights * (masses / np.maximum(np.bincount(parent, weights), TINY))[parent]


def bayes_mean_square_error(model: Model, x: Array, weights: Array, shots: int) -> float:
    """The posterior variance averaged over counts, from the prior's nodes and weights."""
    p, q = (np.maximum(values[:, 0], TINY) for values in Record.empty(model).probabilities(x))
    odds = np.log(p / q)
    order = np.argsort(odds)
    x, weights, odds, p, q = x[order], weights[order], odds[order], p[order], q[order]
    # The log-likelihood of a count k at a node is the product of (k, 1, ln C(N, k)) with this.
    terms = np.array([odds, shots * np.log(q), np.ones(x.size)])
    counts = np.arange(shots + 1.0)
    factors = np.array([counts, np.ones(shots + 1), log_choose(shots, counts)]).T

    # In arcsin(sqrt(rate)) each count reaches equally far, so blocks are spaced evenly in it.
    sigma = 0.5 / max(shots, 1) ** 0.5
    cuts = np.linspace(0, np.pi / 2, int(np.pi / 2 / (5 * sigma)) + 2)
    starts = np.ceil(shots * np.sin(cuts) ** 2).astype(int)
    starts[-1] = shots + 1
    angles = np.arctan2(np.sqrt(p), np.sqrt(q))
    # Near a rate of 0 or 1 the binomial is skewed, and reaches further.
    reach = sigma * (_REACH + 3 * (np.minimum(cuts, np.pi / 2 - cuts) < 20 * sigma))
    lows = np.searchsorted(angles, (cuts - reach)[:-1])
    highs = np.searchsorted(angles, (cuts + reach)[1:])

    sums = np.zeros((shots + 1, 3))
    for start, stop, low, high in zip(starts[:-1], starts[1:], lows, highs, strict=True):
        if low == high or start >= stop:
            continue
        w = weights[low:high]
        offset = x[low:high] - x[low + w.argmax()]  # moments about a near centre keep their digits
        moments = np.array([w, w * offset, w * offset**2]).T
        for part in chunks(stop - start, high - low):
            likelihood = factors[start:stop][part] @ terms[:, low:high]
            np.exp(np.maximum(likelihood, -300, out=likelihood), out=likelihood)
            sums[start:stop][part] = likelihood @ moments
    mass, first, second = sums[sums[:, 0] > 0].T
    return float((second - first * (first / mass)).sum() / mass.sum())


def outcome_average(
    model: Model,
    values: Array,
    x: ArrayLike,
    function: Callable[[Array, Array], Array],
    about: ArrayLike | None = None,
) -> Any:
    """The binomial mean at each true x of function(value of the count, x or `about`)."""
    x = _checks.real("x", x)
    other = np.reshape(x if about is None else about, (-1, 1))
    shots = values.size - 1
    p, q = Record.empty(model).probabilities(x)
    width = min(shots + 1, int(14 * shots**0.5) + 80)
    log_binomial = log_choose(shots, np.arange(shots + 1))
    finite = np.where(np.isinf(values), 0, values)
    result = np.empty(x.size)
    for part in chunks(x.size, width):
        first = np.rint(shots * p[part] - width / 2).clip(0, shots + 1 - width).astype(int)
        k = first + np.arange(width)
        log_p, log_q = np.log(np.maximum(p[part], TINY)), np.log(np.maximum(q[part], TINY))
        chance = np.exp(log_binomial[k] + k * log_p + (shots - k) * log_q)
        with np.errstate(over="ignore", invalid="ignore"):
            terms = np.where(chance > 0, chance * function(finite[k], other[part]), 0)
        result[part] = terms.sum(1) / chance.sum(1)
    # An infinite value counts however unlikely it is, unless it is impossible.
    infinite = np.flatnonzero(np.isinf(values))
    if infinite.size:
        limits = np.unique(function(values[infinite], np.zeros(1)))
        if limits.size > 1:
            raise ValueError("the average does not exist: its terms include both inf and -inf")
        possible = np.where(p == 0, 0 in infinite, np.where(q == 0, shots in infinite, True))
        result[possible[:, 0]] = limits[0]
    return result.reshape(x.shape)[()]
