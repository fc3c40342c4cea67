"""The posterior of one experiment."""

from __future__ import annotations

from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from .. import _checks
from .._checks import Array
from .._numerics import find_roots
from ..models.mesh import resolving_points
from ..priors import Prior
from ..quadrature.density import LOG_ZERO, Density
from ..quadrature.maxima import maxima
from . import estimators
from .display import Bundle, describe, draw_density, picture
from .estimators import check_estimator
from .likelihood import Likelihood
from .product import Product
from .stages import locate

MOST_LISTED = 30  # tied modes, in an error message
REGION_ERROR = 1e-5  # in the probability that a region holds, above which none is reported
_EDGE_ERROR = 1e-9  # of an edge of a region, as a share of the gap between the nodes beside it
_CLIFF = 1e3  # a drop in the log-density that is as good as infinite


class Posterior(Product, Prior):
    """What is known of the unknown after the counts. Made by :func:`tlsmetro.posterior`.

    It has every method of a :class:`Prior`, and can be the prior of the next experiment.

    Parameters
    ----------
    prior : Prior
    likelihood : Likelihood

    Attributes
    ----------
    model : Model
    prior : Prior
    record : Likelihood
        That of these counts alone. If the prior is a posterior of the same kind of model,
        `likelihood` holds its counts too, and `base` is the first prior of the chain.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> first = tm.posterior(tm.Ramsey(t=1), tm.Uniform(0, 3), counts=3, shots=10)
    >>> second = tm.posterior(tm.Ramsey(t=2), first, counts=8, shots=10)
    >>> both = tm.posterior(tm.Ramsey(t=[1, 2]), tm.Uniform(0, 3), counts=[3, 8], shots=10)
    >>> round(second.mean(), 9) == round(both.mean(), 9)
    True
    """

    def __init__(self, prior: Prior, likelihood: Likelihood) -> None:
        self.model, self.prior, self.record = likelihood.model, prior, likelihood
        base: Density = prior
        likelihood = likelihood.measured()
        if isinstance(prior, Posterior) and prior.likelihood.model.solver is self.model.solver:
            # One longer record is quicker than a chain of posteriors, and the same.
            base, likelihood = prior.base, prior.likelihood.joined(likelihood)
        super().__init__(base, likelihood)
        self.integral = locate(self)
        self.require_answer(self.integral)
        self.break_points = np.concatenate(
            (self.break_points, self.integral.panels.low, self.integral.panels.high)
        )

    @property
    def log_evidence(self) -> float:
        """The logarithm of the probability of these counts, averaged over the prior."""
        self.prior.require_proper()
        total = self.log_normaliser - self.prior.log_normaliser
        if not isinstance(self.prior, Posterior) or self.base is self.prior:
            return float(total + self.likelihood.data.constant)
        # The constants of a joined record are huge and cancel. Their sum shows at any one x.
        x = self.held(self.integral.centre)
        added = self.likelihood.kernel(x) - self.prior.likelihood.kernel(x)
        return float(total + (self.record(x) - added)[0])

    @cached_property
    def _grid(self) -> Array:
        """Sorted points that show every peak and valley wherever there is any probability."""
        return self.clip(self.grid(self.integral.x))

    @cached_property
    def _tops(self) -> Array:
        """The local maxima wherever there is any probability."""
        return maxima(self, self._grid, local=True).x

    def modes(self, local: bool = False) -> Array:
        """Every highest point of the density.

        Parameters
        ----------
        local : bool
            Whether to list every local maximum, however low.

        Returns
        -------
        array
            Ascending. A flat top is listed by its two edges.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.posterior(tm.Ramsey(t=1), tm.Uniform(0, 6), counts=5, shots=10).modes().round(4)
        array([1.5708, 4.7124])
        """
        grid = self._grid
        if local:
            fringes = resolving_points(self.likelihood.model, self.searched)
            grid = self.grid(grid, fringes, self.base.edges())
        found = maxima(self, grid, local=local).x
        # Where an echo cancels x, the slope is rounding, and changes its sign all over.
        ripples = found.size > 1 and np.ptp(self.log_density(self.clip(grid))) <= self.worst_noise
        if ripples or not found.size:
            raise ValueError("the posterior is flat, so every value is a mode; use the median")
        return found

    def region(self, level: float = 0.9) -> list[tuple[float, float]]:
        """The smallest set that holds a given probability: where the density is highest.

        Parameters
        ----------
        level : float

        Returns
        -------
        list of (low, high)
            One interval for each peak that is high enough.

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> post = tm.posterior(tm.Ramsey(t=1), tm.Uniform(0, 2 * np.pi), counts=50, shots=100)
        >>> np.round(post.region(0.9), 2)
        array([[1.41, 1.73],
               [4.55, 4.88]])
        """
        level, panels = _checks.credibility(level), self.integral.panels
        gaps = (panels.high[:-1] + panels.low[1:]) / 2
        x = np.unique(np.r_[self._grid, gaps, self._tops].clip(*self._grid[[0, -1]]))
        heights = np.maximum(self.logpdf(x), LOG_ZERO)

        def edges(height: Array | float) -> Array:
            """Where the log-density crosses a height, in pairs. The support's ends count too."""

            def above(x: Array, _: Any) -> Array:
                return np.maximum(self.log_density(x) - self.log_normaliser - height, -_CLIFF)

            (cross,) = np.diff(heights > height, prepend=False, append=False).nonzero()
            left, right = x.take([cross - 1, cross], mode="clip")
            found = find_roots(above, left, right, _EDGE_ERROR)
            return np.select([cross == 0, cross == x.size], self.support, found).reshape(-1, 2)

        # The points, taken from the highest down, tell roughly which height holds which share.
        # The search is over that share, as the true probability is almost linear in it.
        order = np.argsort(-heights)
        shares = np.diff(self.cdf(x), prepend=0)[order].cumsum()
        height = partial(np.interp, xp=shares, fp=heights[order])

        def excess(share: Array, _: Any = None) -> Array:
            held = np.diff(self.cdf(edges(height(share)))).sum(0)
            return (held - level).round(10)  # once this is 0, the search ends

        share = find_roots(excess, np.zeros(1), shares[-1:])
        found = edges(height(share))
        steps = np.spacing(abs(found[np.isfinite(found)]))  # an edge moves by whole numbers only
        if abs(excess(share)) > REGION_ERROR + 4 * np.exp(height(share)) * steps.sum():
            heavy = self.integral.tails.sum() > REGION_ERROR
            cause = "tails too heavy to search" if heavy else "a flat top, so no region is smallest"
            raise ValueError(f"the posterior has {cause}; use interval()")
        if not found.size:  # a level so small that the region shrinks to the modes
            found = self.modes()[:, None].repeat(2, axis=1)
        return list(map(tuple, found.tolist()))

    def estimate(self, name: str) -> float:
        """The value that minimises the expected cost of an estimator.

        Parameters
        ----------
        name : str
            "mode", "mean", "median", "relative_mean", "relative_median" or "log_mean". If several
            modes tie, "mode" raises a ValueError that lists them.

        Returns
        -------
        float

        Examples
        --------
        >>> import tlsmetro as tm
        >>> post = tm.posterior(tm.Thermometer(), tm.LogUniform(0.1, 10), counts=54, shots=200)
        >>> round(post.estimate("log_mean"), 3), round(post.error("log_mean"), 3)
        (1.042, 0.593)
        """
        if check_estimator(name, self.support) != "mode":
            return float(estimators.estimate(self.integral, name)[0])
        modes = self.modes()
        if modes.size > 1:
            listed = ", ".join(f"{mode:.12g}" for mode in modes[:MOST_LISTED])
            listed += ", ..." if modes.size > MOST_LISTED else ""
            raise ValueError(
                f"the mode is ambiguous: {modes.size} values tie ({listed}); "
                "use modes() for all of them, or narrow the prior"
            )
        return float(modes[0])

    def cost(self, name: str) -> float:
        """The posterior mean of the cost that an estimator minimises: for "mean", the variance.

        Parameters
        ----------
        name : str
            As in :meth:`estimate`, but not "mode".

        Returns
        -------
        float

        Examples
        --------
        >>> import tlsmetro as tm
        >>> post = tm.posterior(tm.Ramsey(t=1), tm.Uniform(0, 3), counts=30, shots=100)
        >>> round(post.cost("mean"), 5), round(post.var(), 5)
        (0.00989, 0.00989)
        """
        best = self.estimate(check_estimator(name, self.support, costed=True))
        return float(estimators.expected_cost(self.integral, name, np.array([best]))[0])

    def error(self, name: str, level: float = 0.9) -> float:
        """The estimator's own error, as a full width.

        Parameters
        ----------
        name : str
            As in :meth:`estimate`, but not "mode".
        level : float
            The error equals the width of this credible interval if the posterior is a narrow
            Gaussian.

        Returns
        -------
        float

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> post = tm.posterior(tm.Ramsey(t=1), tm.Uniform(0, 3), counts=30, shots=100)
        >>> round(post.error("mean"), 3), round(float(np.ptp(post.interval(0.9))), 3)
        (0.327, 0.327)
        """
        cost = self.cost(name)
        return float(estimators.matched_error(name, self.estimate(name), cost, level))

    def peaks(self, least: float = 0.01) -> Array:
        """The local maxima that hold real probability.

        Parameters
        ----------
        least : float
            The probability that must lie between the valleys on each side of a maximum.

        Returns
        -------
        array
            Ascending.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.posterior(tm.Rabi(), tm.Uniform(2, 100), counts=3, shots=8).peaks().round(2)
        array([3.57, 9.76])
        """
        least = _checks.single("least", _checks.fraction("least", least))
        x = self._grid
        logs, starts = self.log_density(x), x.searchsorted(self._tops).clip(max=x.size - 1)
        valleys = [x[a + logs[a : b + 1].argmin()] for a, b in pairwise(starts)]
        shares = np.diff(self.cdf([-np.inf, *valleys, np.inf]))
        return self._tops[shares[: starts.size] >= least]

    def __getstate__(self) -> dict[str, Any]:
        """The earlier posteriors go first, so that pickle does not recurse down a long chain."""
        chain = [self.prior]
        while isinstance(chain[-1], Posterior):
            chain.append(chain[-1].prior)
        return {"_chain": chain[::-1]} | vars(self)

    def __repr__(self) -> str:
        return describe(self, self.peaks)

    def _repr_mimebundle_(self, **_: Any) -> Bundle:
        return picture(lambda ax: draw_density(ax, self, self._grid, self.model.label), repr(self))
