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
from ..quadrature.density import Density
from ..quadrature.mesh import TooManyFringes
from ..quadrature.panels import ORDER, Panels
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


class Guided(Density):
    """A prior times a positive, bounded `signal` from a model. Its panels resolve them both."""

    def __init__(self, prior: Prior, signal: Callable[[Array], Array], model: Model) -> None:
        points, self.searched = search_range(model, prior)
        self.prior, self.signal, self.support = prior, signal, prior.support
        self.break_points = np.append(prior.break_points, points)
        self.noise = prior.noise + model.noise

    def log_density(self, x: Array) -> Array:
        """That of the prior alone, which is all that decides the tails."""
        return self.prior.log_density(x)

    def log_weights(self, panels: Panels) -> Array:
        signal = self.signal(self.clip(panels.x).clip(*self.searched))
        return self.prior.log_weights(panels) + np.log(signal)
