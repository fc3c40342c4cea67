"""Averages over a prior of a function of a model, for each of its many settings at once."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from .._checks import Array
from .._numerics import chunks
from .._progress import progress
from ..models.mesh import search_range, support_of
from ..models.model import Model, pick
from ..quadrature.average import NO_MARKS, average
from ..quadrature.mesh import TooManyFringes
from ..quadrature.panels import ORDER, WEIGHTS
from ..quadrature.refine import integrate
from ..quadrature.sampled import Sampled
from .prior import Prior

SMOOTH_TOLERANCE = 1e-9  # on the error of interpolation; a smooth integral does far better
FEW = 3  # so few settings share their landmarks
MAX_ALONE = 10_000  # settings with so many fringes that each is averaged alone


def average_by_setting(
    prior: Prior,
    function: Callable[[Model, Array], Array],
    model: Model,
    tolerance: float = SMOOTH_TOLERANCE,
) -> Array:
    """The mean of ``function(model, x)`` at each setting of the model."""
    prior.require_proper()
    means, points, ends = np.empty(model.shape), np.empty(0), support_of(model, prior.support)
    if means.size <= FEW:
        points, ends = search_range(model, prior)
    elif model.noise:
        ends = search_range(model, prior)[1]

    def of_rows(some: Model, rows: np.ndarray, x: Array) -> Array:
        return function(pick(some, rows), x.clip(*ends))

    for part in progress([*chunks(means.size, ORDER * prior.edges().size)], "block"):
        some = pick(model, part)
        means.flat[part] = found = average(
            prior,
            partial(of_rows, some),
            points,
            count=means.flat[part].size,
            marks=some.landmarks_by_setting(*ends) if means.size > FEW else NO_MARKS,
            tolerance=tolerance,
            noise=model.noise,
        )
        if np.isnan(found).mean() * means.size > MAX_ALONE:
            raise TooManyFringes
    for index in progress(np.flatnonzero(np.isnan(means)), "setting"):
        means.flat[index] = average_by_setting(prior, function, pick(model, index), tolerance)
    return means


def guided_nodes(
    prior: Prior, signal: Callable[[Model, Array], Array], model: Model
) -> tuple[Array, Array]:
    """Nodes that resolve the prior times a positive ``signal(model, x)``; the prior's weights."""
    points, ends = search_range(model, prior)
    product = Sampled(
        lambda x: prior.log_density(x) + np.log(signal(model, x.clip(*ends))),
        prior.support,
        np.append(prior.break_points, points),
        np.setdiff1d(prior.poles, prior.support),
    )
    product.noise = prior.noise + model.noise
    panels = integrate(product).panels
    return prior.clip(panels.x.ravel()).clip(*ends), (prior.weights(panels) * WEIGHTS).ravel()
