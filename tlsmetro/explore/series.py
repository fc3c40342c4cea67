"""A quick stand-in for a model that is solved numerically.

One frame asks for p dozens of times at the same setting, and each call would solve the dynamics
again. A Chebyshev series holds p and its slope over the whole support, from a single solution.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.polynomial.chebyshev import chebpts1

from ..models.model import Model
from ..models.points import Point
from ..models.solver import PANEL, Solver

SPARE_TERMS = 40  # beyond two for each of the model's widths, these bring a series to rounding
MOST_TERMS = 300  # a longer series is no quicker than the model
SETTLED = 1e-9  # the most that its last terms may be, as a share of the swing of p
RAREST = 1e-9  # a rarer outcome needs the digits that only the model itself keeps


@dataclass(eq=False, repr=False, kw_only=True)
class Series(Solver):
    """A model with no controls. Its series gives p + i dp/dx, as a solver's readings do."""

    series: Chebyshev

    def readings(self, at: Point, along: str | None) -> Any:
        p = self.series(at["x"])
        p = np.where(p.real * (1 - p.real) > 0, p, p.real > 0.5)  # rounding may pass 0 or 1
        return np.array([p, 1 - p])

    def width(self, name: str, at: Point) -> Any:
        return self.resolution


@lru_cache(maxsize=1)
def tabulated(model: Model, support: tuple[float, float]) -> Model:
    """The stand-in on `support`; or the model, if it has a formula or no series serves."""
    if not model.noise or np.isinf(support).any():
        return model
    widths = PANEL * (model.landmarks(*support).size + 1)
    if (terms := 2 * widths + SPARE_TERMS) > MOST_TERMS:
        return model
    x = np.interp(chebpts1(terms), (-1, 1), support)
    p = model.probability(x)
    series: Any = Chebyshev.fit(x, p, terms - 1, support)
    if np.min(p * (1 - p)) < RAREST or abs(series.coef[-4:]).max() > SETTLED * np.ptp(p):
        return model
    solver = Series(
        series=series + 1j * series.deriv(),
        label=model.label,
        domain=support,
        noise=model.noise,
        resolution=np.ptp(support) / widths,
    )
    return Model(solver)
