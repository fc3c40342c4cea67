"""Jeffreys' prior, for any model."""

from __future__ import annotations

import numpy as np

from .._checks import Array
from ..models.mesh import break_points, columns, resolving_points, support_of, turning_points
from ..models.model import Model
from ..quadrature.mesh import TooManyFringes
from .simple import SampledPrior

# The normaliser goes as the root of p. Below this logarithm of it, p has underflowed.
_UNDERFLOW = -325
# At a turn, p counts as touching 0 or 1 if it comes within this share of its greatest value.
_TOUCHES = 1e-13


class Jeffreys(SampledPrior):
    """The prior proportional to the square root of the model's Fisher information.

    It is the same in every parametrisation of the unknown.

    Parameters
    ----------
    model : Model
        With arrays of controls, the information is summed over the settings.
    support : (float, float), optional
        By default, the model's whole range.

    Attributes
    ----------
    normaliser : float
        The integral of the root of the information; 1 if the prior is improper.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> round(tm.Jeffreys(tm.Rabi(omega=1, b0=1), support=(0.1, 100)).normaliser, 5)
    5.60073
    """

    def __init__(self, model: Model, support: tuple[float, float] | None = None) -> None:
        low, high = support = support_of(model, support)
        self.model, self.noise, self.work = model, model.noise, int(np.prod(model.shape))
        try:
            x = resolving_points(model, support)
        except TooManyFringes as error:
            if high - low < np.inf:
                raise
            raise ValueError(
                "Jeffreys' prior is improper or out of reach on this support, where p oscillates "
                "without end; give a finite support"
            ) from error
        turns = zeros = np.empty(0)
        if self.work == 1:  # the information vanishes where p turns, unless p is 0 or 1 there
            turns = turning_points(model, x)[0]
            rarer = np.minimum(*model.probabilities(turns)).ravel()
            zeros = turns[rarer > _TOUCHES * np.max(model.probability(x)) + model.noise]
        super().__init__(self._log_root, support, np.r_[turns, break_points(model, support)])
        self.known_kinks = zeros
        if self.log_normaliser < _UNDERFLOW:
            raise ValueError(
                f"Jeffreys' prior does not exist on ({low:g}, {high:g}): there p does not depend "
                "on the unknown, or stays below about 1e-280; check the support and its units"
            )
        self.normaliser = float(np.exp(self.log_normaliser))

    @np.errstate(divide="ignore")
    def _log_root(self, x: Array) -> Array:
        information = self.model.cfi(columns(self.model, x))
        return np.log(np.reshape(information, (*x.shape, self.work)).sum(-1)) / 2

    def __repr__(self) -> str:
        return "Jeffreys({!r}, support=({:.12g}, {:.12g}))".format(self.model, *self.support)
