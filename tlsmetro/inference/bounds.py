"""Lower bounds on the mean-square error, for any model and any prior."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from .._progress import progress
from ..models.mesh import support_of
from ..models.model import Model, Values, check_model, pick
from ..priors import Prior, as_prior
from ..priors.averages import average_by_setting, guided_nodes
from ..quadrature.density import bracket

MAX_PEDESTAL = 1e-3  # a Gaussian cut beyond 4.1 sigma has less
ROUNDING = 1e-14  # a bound that is attained is lowered so that rounding cannot lift it too high
PURE = 1e-15  # a floor for 1 - |r|^2, which is 0 but for rounding in a pure state
OBLIQUE = [0.43, 0.61, 0.53]  # a direction along which every rotation of a Bloch vector shows
JUMP = 1e-7  # the least change of p across a landmark that counts as a step


def cramer_rao(model: Model, x: ArrayLike, shots: ArrayLike, quantum: bool = False) -> Values:
    """The least variance of an unbiased estimator when the truth is x: 1/(N F).

    Parameters
    ----------
    model : Model
    x : float or array
    shots : int or array
        These two broadcast against the controls.
    quantum : bool
        Whether to use the QFI, so that the bound holds for every measurement.

    Returns
    -------
    float or ndarray
        It is inf where the shots carry no information.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> round(tm.cramer_rao(tm.Ramsey(t=2), 0.7, shots=100), 9)
    0.0025
    """
    check_model(model)
    information = model.qfi(x) if quantum else model.cfi(x)
    return _reciprocal(_total(shots, information))


class BayesianInformation(NamedTuple):
    """The Bayesian CFI, QFI and gap per shot, and the prior's own information I.

    Attributes
    ----------
    cfi, qfi : float or ndarray
        <F> + I/N and <F_Q> + I/N, for each setting.
    gap : float or ndarray
        <F_Q - F>. A model with no state has None for this and for `qfi`.
    prior : float
        I, the mean square of the prior's score inside its support. Whether it makes a bound is for
        :func:`van_trees` to say.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> info = tm.bayesian_information(tm.Ramsey(t=2), tm.Gaussian(1, 0.5), shots=8)
    >>> round(info.cfi, 9), round(info.prior, 9)
    (4.5, 4.0)
    """

    cfi: Values
    qfi: Values | None
    gap: Values | None
    prior: float


def bayesian_information(
    model: Model, prior: Prior, shots: ArrayLike | None = None, *, relative: bool = False
) -> BayesianInformation:
    """The Fisher information averaged over the prior: Eqs. (26)-(28) of Law and Bernád.

    Parameters
    ----------
    model : Model
    prior : Prior, or a continuous distribution of scipy.stats
    shots : int or array, optional
        N, which shares out the prior's own information. Without it, the averages are plain.
    relative : bool
        Whether to weight every average by x^2.

    Returns
    -------
    BayesianInformation

    Examples
    --------
    >>> import tlsmetro as tm
    >>> info = tm.bayesian_information(tm.Rabi(omega=25, b0=8), tm.Uniform(1.5, 5))
    >>> round(info.cfi, 6), round(info.qfi, 6), info.prior
    (0.092729, 0.217137, 0.0)
    """
    prior = as_prior(prior)
    own = prior.fisher_information(relative)
    share = 0 if shots is None else _reciprocal(_checks.whole("shots", shots))
    share = np.where(share, own, 0) * np.where(own, share, 0)  # I/N, with 0/0 = 0
    _checks.broadcast(controls=check_model(model).shape, shots=share.shape)
    cfi = _mean_information(model, prior, False, relative)
    if not model.has_state:
        return BayesianInformation(_plain(cfi + share), None, None, own)
    if np.isinf(cfi).any():
        raise ValueError("the gap does not exist: both averages diverge; use a narrower prior")
    qfi = _mean_information(model, prior, True, relative)
    gap = np.maximum(qfi - cfi, np.zeros_like(share))
    return BayesianInformation(_plain(cfi + share), _plain(qfi + share), _plain(gap), own)


def van_trees(
    model: Model, prior: Prior, shots: ArrayLike, quantum: bool = False, *, relative: bool = False
) -> Values:
    """The van Trees bound on the Bayesian mean-square error of any estimator: 1/(N <F> + I).

    <F> is the Fisher information averaged over the prior, and I is the prior's own information.

    The prior must vanish at its ends. If it nearly does, the bound is multiplied by (1 - m)^2,
    which keeps it a true bound; m is the probability that lies under the height of the higher
    end, 2e-5 for a Gaussian cut at 5 sigma. Past m = 0.001 it raises: use :func:`ziv_zakai`.

    Parameters
    ----------
    model : Model
    prior : Prior, or a continuous distribution of scipy.stats
    shots : int or array
        Broadcasts against the controls.
    quantum : bool
        Whether to use the QFI, so that the bound holds for every measurement.
    relative : bool
        Whether to bound the mean of (estimate/x - 1)^2, with <F> and I weighted by x^2.

    Returns
    -------
    float or ndarray
        Infinite information gives 0.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> round(tm.van_trees(tm.Ramsey(t=2), tm.Gaussian(1, 0.5), shots=24), 9)
    0.01
    """
    prior = as_prior(prior)
    if (pedestal := _pedestal(prior)) > MAX_PEDESTAL:
        raise ValueError(
            f"the van Trees inequality needs a prior that vanishes at both ends, and {prior!r} "
            "does not; use tm.ziv_zakai, which holds for any prior"
        )
    mean = _mean_information(check_model(model), prior, quantum, relative)
    mean = np.where(_steps(model, prior), np.inf, mean)
    total = _total(shots, mean) + prior.fisher_information(relative)
    return _reciprocal(total / (1 - pedestal - ROUNDING) ** 2)


def personick(model: Model, prior: Prior) -> Values:
    """The least Bayesian mean-square error of one shot, over all measurements and estimators.

    It is var(x) - tr(<rho> B^2), where <rho> B + B <rho> = 2 <(x - <x>) rho> and <.> averages
    over the prior. Measuring B attains it.

    Parameters
    ----------
    model : Model
        It must have a state.
    prior : Prior, or a continuous distribution of scipy.stats

    Returns
    -------
    float or ndarray
        One value for each setting; inf if the prior's variance is.

    Examples
    --------
    >>> import numpy as np, tlsmetro as tm
    >>> round(tm.personick(tm.Ramsey(t=1), tm.Gaussian(0, 1)), 6)  # 1 - 1/e
    0.632121
    """
    prior = as_prior(prior)

    def least(one: Model, x: Array, weights: Array, _: Array) -> Any:
        r = one.bloch(x)
        mean, moment = weights @ r, (weights * (x - prior.mean())) @ r
        gain = moment @ moment + (moment @ mean) ** 2 / np.maximum(1 - mean @ mean, PURE)
        return max(prior.var() - gain, 0)

    return for_each_setting(least, model, prior, quantum=True)


def for_each_setting(
    bound: Callable[[Model, Array, Array, Array], Any],
    model: Model,
    prior: Prior,
    quantum: bool,
    shots: ArrayLike = 1,
) -> Values:
    """``bound(setting, x, weights, its shots)``, or inf if the prior's variance is.

    The nodes x resolve the prior, whose weights they have, and p or the whole state.
    """
    support_of(model, prior.support)
    if quantum and not model.has_state:
        model.state(prior.median())  # raises, and says how to give the model a state
    shots = _checks.whole("shots", shots)
    values = np.full(_checks.broadcast(controls=model.shape, shots=shots.shape), np.inf)
    settings = np.arange(np.prod(model.shape, dtype=int)).reshape(model.shape)

    def signal(one: Model, x: Array) -> Array:
        return 2 + one.bloch(x) @ OBLIQUE if quantum else 1 + one.probability(x)

    for setting in progress(settings.ravel() if prior.var() < np.inf else [], "setting"):
        one, its = pick(model, setting), np.broadcast_to(settings == setting, values.shape)
        nodes = guided_nodes(prior, signal, one)
        values[its] = bound(one, *nodes, np.broadcast_to(shots, values.shape)[its])
    return _plain(values)


def _plain(values: Any) -> Values:
    """An array, or a float in place of one with no axes."""
    return values if np.ndim(values) else float(values)


def _mean_information(model: Model, prior: Prior, quantum: bool, relative: bool) -> Array:
    def information(model: Model, x: Array) -> Any:
        values = model.qfi(x) if quantum else model.cfi(x)
        return values * x * x if relative else values

    return average_by_setting(prior, information, model)


def _pedestal(prior: Prior) -> float:
    """The probability under the height of the higher end. Above it, the density does vanish."""
    height = np.max(prior.pdf(prior.support))
    return height and prior.average(lambda x: 1 / np.maximum(prior.pdf(x) / height, 1))


def _steps(model: Model, prior: Prior) -> Any:
    """Whether p jumps, by setting: that is infinite information, which no derivative shows."""
    jumps = np.zeros(model.shape, bool)
    if model.has_steps:
        setting, x = model.landmarks_by_setting(*prior.support)
        sides = pick(model, setting).probability(prior.clip(bracket(x)))
        jumps.flat[setting[np.ptp(sides, 0) > JUMP]] = True
    return jumps


@np.errstate(over="ignore")
def _total(shots: ArrayLike, information: Any) -> Any:
    """The information in all the shots: none in no shots, even if one has infinitely much."""
    shots = _checks.whole("shots", shots)
    _checks.broadcast(shots=shots.shape, x_and_controls=np.shape(information))
    return shots * np.where(shots > 0, information, 0)


@np.errstate(divide="ignore", over="ignore")
def _reciprocal(values: Any) -> Any:
    return _plain(np.divide(1, values))
