"""Confidence intervals that keep their promise, and the exact coverage of any interval."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, logit

from .. import _checks
from .._checks import Array
from .._numerics import TINY
from ..models.model import Model, Values, check_model, check_single_setting
from .accuracy import check_table
from .banded import outcome_average
from .likelihood import check_counts
from .outcomes import Outcomes
from .resolution import crossings, monotonic_support

DIGITS = 14  # of the logarithm of the odds; the search would only chase the rounding of any more
NO_ODDS = -800  # stands for the logarithm of 0, and lies below that of any probability


def confidence_interval(
    model: Model,
    counts: ArrayLike,
    shots: ArrayLike,
    level: float = 0.9,
    support: tuple[float, float] | None = None,
) -> tuple[Values, Values]:
    """An interval (low, high) that holds the true x with probability `level` or more, at every x.

    It keeps each x for which the counts lie in neither tail of the binomial distribution, where a
    tail holds ``(1 - level)/2``: Clopper and Pearson's interval for p, carried over to x. It needs
    no prior.

    Parameters
    ----------
    model : Model
    counts, shots : int or array
        They broadcast against the controls, and each entry is a separate experiment.
    level : float
        The least coverage.
    support : (float, float), optional
        A range on which p only rises or only falls. By default, the model's own.

    Returns
    -------
    low, high : float or ndarray
        An end may be 0 or inf. If the counts rule out every x, both are the nearest end of the
        support.

    Examples
    --------
    >>> import numpy as np, tlsmetro as tm
    >>> np.round(tm.confidence_interval(tm.Thermometer(), counts=54, shots=200), 3)
    array([0.785, 1.381])
    """
    k, n = check_counts(counts, shots)
    shape = _checks.broadcast(counts_and_shots=k.shape, controls=check_model(model).shape)
    tail, support = (1 - _checks.credibility(level)) / 2, monotonic_support(model, support)
    # The least odds of a click, and of a miss, that the counts allow. Odds keep a small p's digits.
    m = np.array([np.broadcast_to(m, shape) for m in (k, n - k)])
    click, miss = np.where(m > 0, logit(betaincinv(m, n - m + 1, tail)), NO_ODDS).round(DIGITS)

    def log_odds(pair: Any) -> Array:
        return np.subtract(*np.log(np.maximum(pair, TINY))).round(DIGITS)

    low, high = np.sort(crossings(model, support, log_odds, np.array([click, -miss])), axis=0)
    return low, high


def confidence_band(
    table: Outcomes, name: str, x: ArrayLike, level: float = 0.9
) -> tuple[Values, Values]:
    """A band (low, high) that holds the estimate with probability `level` or more, at a true x.

    It spans the estimates `name` of the counts from a to b, the smallest counts at which the
    binomial distribution function reaches ``(1 - level)/2`` and ``(1 + level)/2``. This is the
    thermometry paper's confidence interval, with a rule for a and b that guarantees the level.

    Parameters
    ----------
    table : Outcomes
        From :func:`outcomes`.
    name : str
        The estimator, such as ``"relative_mean"``.
    x : float or array
        The true value.
    level : float
        The least probability inside the band.

    Returns
    -------
    low, high : float or ndarray

    Examples
    --------
    >>> import numpy as np, tlsmetro as tm
    >>> table = tm.outcomes(tm.Thermometer(), tm.Jeffreys(tm.Thermometer()), shots=200)
    >>> np.round(tm.confidence_band(table, "relative_median", 1.0), 3)
    array([0.778, 1.278])
    """
    from scipy.stats import binom

    tail, x = (1 - _checks.credibility(level)) / 2, _checks.real("x", x)
    estimates = np.append(check_table(table).estimate(name), 0)  # so that b + 1 is an index
    p = np.maximum(table.model.probability(x), 1e-100)  # a smaller p gives no click either
    a, b = binom.ppf([tail, 1 - tail], table.shots, p.reshape(-1, 1)).astype(int).T
    runs = np.column_stack((a, b + 1)).ravel()
    low, high = (pick.reduceat(estimates, runs)[::2] for pick in (np.minimum, np.maximum))
    return low.reshape(x.shape)[()], high.reshape(x.shape)[()]


def coverage(model: Model, intervals: ArrayLike, x: ArrayLike) -> Values:
    """The probability that the reported interval holds the true value x: an exact sum over counts.

    Parameters
    ----------
    model : Model
        With one setting.
    intervals : (low, high)
        Two arrays with an entry for each count from 0 to the number of shots, as from
        :meth:`Outcomes.interval` or :func:`confidence_interval`.
    x : float or array
        The true value.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> import tlsmetro as tm
    >>> model = tm.Thermometer()
    >>> credible = tm.outcomes(model, tm.Jeffreys(model), shots=200).interval(0.9)
    >>> tm.coverage(model, credible, [0.2, 1.0]).round(3)
    array([0.954, 0.906])
    """
    ends = _checks.real("intervals", intervals, infinite=True)
    if ends.ndim != 2 or len(ends) != 2 or not ends.size:
        raise ValueError(
            f"intervals must be (low, high), with an entry for each count, got shape {ends.shape}"
        )
    low, high = ends
    _checks.require("the low end of an interval", low, low <= high, "at most its high end")
    counts: Any = np.arange(low.size)

    def holds(k: Any, truth: Any) -> Any:
        return (low[k] <= truth) & (truth <= high[k])

    return np.minimum(outcome_average(check_single_setting(model), counts, x, holds), 1)
