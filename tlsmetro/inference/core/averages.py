"""Averages over a prior: of one function, or of one for each of a model's many settings."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks
from ..._checks import Array
from ..._numerics import chunks
from ...models.model import Model
from .mesh import TooManyFringes, first_edges
from .panels import ORDER, WEIGHTS, Panels, roughness
from .quadrature import TOLERANCE
from .record import Record, check_domain, pick
from .summary import Summary

if TYPE_CHECKING:
    from .prior import Prior

Function = Callable[[Array], ArrayLike]
OfModel = Callable[[Model, Array], Array]

MAX_ALONE = 10_000  # settings that each need a rule of their own
MAX_EVALUATIONS = 10**8  # in all of those rules
CROWD = 200  # a setting that wants more new panels than this gets a rule of its own
HUGE = 1e300  # stands for an infinite value of the function
INWARDS = np.array([1, -1])  # from each end of a support


class Budget:
    """A number of points at which models may still be evaluated. Past it, the job is refused."""

    def __init__(self, points: float) -> None:
        self.points = points

    def limit(self, function: OfModel) -> OfModel:
        def counted(model: Model, x: Array) -> Array:
            self.points -= x.size
            if self.points < 0:
                raise TooManyFringes
            return function(model, x)

        return counted


class _Weighted:
    """A prior times a function, as the quadrature sees a density."""

    def __init__(self, prior: "Prior", function: Function) -> None:
        self.support, self._hints = prior.support, prior._hints
        self._prior, self._function = prior, function
        self.overflowed = False  # whether the function has reached HUGE anywhere

    @np.errstate(all="ignore")
    def _log_function(self, x: Array) -> Array:
        flat = self._prior._open(x.ravel())
        values = np.broadcast_to(self._function(flat), x.size)
        if np.any(pole := values == np.inf):  # a node may have hit one: read just beside it
            beside = self._prior._open(np.nextafter(flat, np.inf))
            values = np.where(pole, self._function(beside), values)
        values = _checks.non_negative("the function's value", values, infinite=True)
        self.overflowed |= bool((values >= HUGE).any())
        return np.log(np.minimum(values, HUGE)).reshape(x.shape)

    @np.errstate(invalid="ignore")
    def _log_density(self, x: Array) -> Array:
        return self._prior._log_density(x) + self._log_function(x)

    def _log_weights(self, panels: Panels) -> Array:
        return np.maximum(self._prior._log_weights(panels) + self._log_function(panels.x), -1e200)


def guided_nodes(prior: "Prior", guide: Function, model: Model) -> tuple[Array, Array]:
    """Nodes that resolve the prior times a positive function, with the weights of the prior."""
    summary = Summary.of(Record.empty(model), _Weighted(prior, guide))
    x = prior._open(summary.x)
    return x, summary.weights()[0] * np.exp(summary.log_total[0]) / guide(x)


def average(prior: "Prior", function: Function, model: Model | None = None) -> float:
    """The mean of a function that is nowhere negative; inf if it diverges."""
    ends, margins, powers = np.array(prior.support), np.zeros(2), np.zeros(2)
    if (sparse := _sparse_ends(prior)).any():
        margin = np.minimum(_margin(ends[sparse]), 1e-4 * np.ptp(ends))
        log_function = _Weighted(prior, function)._log_function
        powers[sparse] = _pole_power(log_function, ends[sparse], INWARDS[sparse] * margin)
        margins[sparse] = margin * (powers[sparse] < 0)
    return average_with_poles(prior, function, margins, powers, model)


def _sparse_ends(prior: "Prior") -> np.ndarray:
    """The ends near which numbers run out. Zero is approached as infinity is, on a ladder."""
    return np.isfinite(prior.support) & np.not_equal(prior.support, 0)


def _margin(point: Array) -> Array:
    return np.maximum(1e6 * np.spacing(abs(point)), 1e-130)


@np.errstate(all="ignore")
def _pole_power(log_function: Callable[[Array], Array], point: Array, step: Array) -> Array:
    """The negative power of the distance that a function follows within a step of a point, or 0."""
    x = point + step * np.array([[1e-4], [1e-2], [1]])
    inner, outer = np.diff(log_function(x), axis=0) / np.diff(np.log(abs(x - point)), axis=0)
    return np.where((outer < -0.01) & (abs(inner - outer) < 0.01), outer, 0)


def average_with_poles(
    prior: "Prior", function: Function, margins: Array, powers: Array, model: Model | None = None
) -> float:
    """The mean of a function that goes as a power of the distance, within a margin of each end.

    Floating-point numbers are too sparse to follow a pole there. So the function is held
    constant across the margin, and the power law gives what that leaves out.
    """
    inner, poles = prior.support + INWARDS * margins, margins > 0
    own, joint = prior.end_powers[poles] + 1, (prior.end_powers + powers)[poles] + 1
    if (joint < 1e-4).any():
        return np.inf
    held = _Weighted(prior, lambda x: function(x.clip(*inner)))
    summary = Summary.of(Record.empty(model), held, moments=False)
    if not summary.proper or _diverges_inside(held, summary):
        return np.inf
    total = np.exp(summary.log_total[0])
    if poles.any():
        total += np.exp(held._log_density(inner[poles])) * margins[poles] @ (1 / joint - 1 / own)
    return float(total)


def _too_narrow(panels: Panels) -> np.ndarray:
    return (panels.rounding() > 1e-4) | (panels.width < 1e-140)


def _diverges_inside(density: _Weighted, summary: Summary) -> bool:
    """Whether the function overflows where it matters, or has a pole of the first order or more."""
    weights, narrow = summary.weights()[0], _too_narrow(summary.panels).repeat(ORDER)
    if density.overflowed:
        huge = density._log_function(summary.x) >= np.log(HUGE)
        if weights @ huge > TOLERANCE:
            return True
    if not narrow.any():
        return False
    pole = summary.x[narrow][density._log_density(summary.x[narrow]).argmax()]
    step = 1e3 * _margin(pole)  # the pole's place is known only to a few units of rounding
    if not density.support[0] + step < pole < density.support[1] - step:
        return False
    power = _pole_power(density._log_density, pole, step * INWARDS).min()
    if -0.999 < power < 0 and weights @ narrow > 1e-3:
        raise ValueError(
            f"the function's pole at {pole:.9g} is too steep to integrate; "
            "move the origin there, or end the support there"
        )
    return power <= -0.999


def average_by_setting(
    prior: "Prior", function: OfModel, model: Model, tolerance: float = TOLERANCE
) -> Array:
    """The :func:`average` of ``function(model, x)``, at each of the model's settings."""
    prior._require_proper()
    check_domain(model, prior.support)
    means = np.full(model.shape, np.nan)
    if means.size > 3:
        whole = first_edges(Record.empty(None), prior.support, prior._hints, pieces=4)
        edges = np.unique(whole.clip(*prior._summary.span))
        for part in chunks(means.size, 2 * edges.size * ORDER):
            some = pick(model, part)
            found = _in_step(prior, function, some, edges, tolerance)
            found[_may_diverge(prior, function, some, whole)] = np.nan
            means.flat[part] = found
            if np.isnan(found).mean() * means.size > MAX_ALONE:
                raise TooManyFringes
    alone = np.flatnonzero(np.isnan(means))
    for index in alone:
        one = pick(model, index)
        limited = Budget(MAX_EVALUATIONS / alone.size).limit(function)
        means.flat[index] = average(prior, partial(limited, one), one)
    return means


@np.errstate(all="ignore")
def _in_step(
    prior: "Prior", function: OfModel, model: Model, edges: Array, tolerance: float
) -> Array:
    """Refine the panels of a row of settings together. NaN marks those that need more care."""
    (size,) = model.shape
    setting, low, high = first_panels(model, edges)
    # The edges stop where the prior has died away, and the function had better not revive it.
    rims = [end for end in edges[[0, -1]] if end not in prior.support]
    totals, beyond = np.zeros(size), np.zeros(size)
    while setting.size:
        distinct, which = np.unique(low + 1j * high, return_inverse=True)  # settings share most
        panels = Panels(distinct.real, distinct.imag)
        heights = function(pick(model, setting[:, None]), prior._open(panels.x)[which])
        values = heights * np.exp(prior._log_weights(panels))[which]
        masses = values @ WEIGHTS
        estimates = totals + np.bincount(setting, masses, size)
        noise = 30 * panels.rounding()[which] * masses
        rough = roughness(values) > tolerance * estimates[setting] + noise
        totals += np.bincount(setting, masses * ~rough, size)
        for side, rim in zip((0, -1), (low, high), strict=True):
            beyond += np.bincount(setting, values[:, side] * np.isin(rim, rims), size)
        narrow = np.flatnonzero(
            _too_narrow(panels)[which] & (masses > tolerance * estimates[setting])
        )
        poles = narrow[heights[narrow].min(axis=1) < 0.99 * heights[narrow].max(axis=1)]
        totals[setting[poles]] = np.nan
        totals[np.bincount(setting, 4 * rough, size) > CROWD] = np.nan
        rough &= np.isfinite(totals[setting])
        setting = setting[rough].repeat(4)
        low, high = Panels(low[rough], high[rough]).split(np.full(rough.sum(), 4))
    return np.where(beyond <= tolerance * totals, totals, np.nan)


@np.errstate(all="ignore")
def _may_diverge(prior: "Prior", function: OfModel, model: Model, edges: Array) -> np.ndarray:
    """For a row of settings, whether the integral fails to die away towards an end."""
    ends, sparse = np.array(prior.support), _sparse_ends(prior)
    beside = ends + INWARDS * _margin(ends) * [[1e-4], [1]]
    x = prior._open(np.where(sparse, beside, edges[[[0, -1], [1, -2]]]))
    values = function(model, x[..., None])
    weights = prior._log_density(x) + np.log(abs(x - np.where(sparse, ends, 0)))
    outer, inner = np.log(values) + weights[..., None]
    return (outer > inner - 0.01).any(axis=0)


def first_panels(model: Model, edges: Array) -> tuple[np.ndarray, Array, Array]:
    """For a row of settings, the setting and ends of each panel: `edges`, cut at its landmarks."""
    marked, marks = model.landmarks_by_setting(edges[0], edges[-1])
    setting = np.r_[np.arange(*model.shape).repeat(edges.size), marked]
    x = np.r_[np.tile(edges, model.shape), marks]
    order = np.lexsort((x, setting))
    setting, x = setting[order], x[order]
    panel = x[:-1] < x[1:]  # false for a repeat, and where the next setting begins
    return setting[:-1][panel], x[:-1][panel], x[1:][panel]
