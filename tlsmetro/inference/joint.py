"""The posterior of x and one more unknown, a control of the model."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from .._numerics import chunks
from ..models.mesh import search_range
from ..models.model import Values
from ..models.solver import PANEL
from ..priors import Prior
from ..quadrature.mesh import APPROACH, first_edges
from ..quadrature.panels import Panels
from .cells import MAX_CELLS, NODES, TOLERANCE, Plane, sides
from .display import Bundle, picture
from .joint_picture import joint
from .likelihood import Likelihood
from .marginal import Marginal
from .posterior import Posterior
from .product import Impossible, bulk

if TYPE_CHECKING:
    import sympy as sp
    from matplotlib.axes import Axes

PIECES = 4, 2  # of a finite support of x and of y, at first; p is mostly quicker in x
BULK = 25  # e-folds by which a prior falls within the range where landmarks are sought
#: A Python function is scanned at this many values of y. A line is narrow if p bends by this share
SCAN, BEND = 4001, 1e-3  # of its range from one to the next: a width of under a hundredth.


class JointPosterior(Marginal):
    """The posterior of x with a control integrated out. Made by :func:`tlsmetro.posterior`.

    Every method of a :class:`Posterior` describes x alone. Those below add the control.

    Attributes
    ----------
    nuisance : str
        The name of the control.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> model, counts = tm.Ramsey(t=[1, 2, 4, 8]), [12, 26, 13, 17]
    >>> post = tm.posterior(model, tm.Uniform(0, 3), counts, 30, nuisance={"t2": tm.Uniform(1, 15)})
    >>> round(post.mean(), 3), round(post.marginal("t2").mean(), 3)
    (1.341, 7.419)
    """

    def __init__(self, priors: list[Prior], likelihood: Likelihood) -> None:
        (self.nuisance,) = likelihood.free
        edges = _first_edges(priors, likelihood)
        plane = Plane(priors, likelihood, edges)
        cells, data = plane.cells, likelihood.data
        shares = np.exp(cells["log_mass"] - cells["log_mass"].max())
        if likelihood(*(side.x for side in sides(cells[shares == 1]))).max() == -np.inf:
            raise Impossible(data.counts.sum(), data.total, "under these priors")
        for name, prior, ends, spans in zip(
            ("x", self.nuisance), priors, edges, cells["ends"].swapaxes(0, 1), strict=True
        ):
            stops = np.setdiff1d(ends[[0, -1]], prior.support)  # short of a tail
            if shares @ np.isin(spans, stops).any(1) > TOLERANCE:
                raise ValueError(
                    f"the posterior of {name} is improper, or its tail too heavy to follow; give "
                    f"its prior {prior!r} a finite support that stays clear of 0"
                )
        super().__init__(plane, 0, likelihood.model.label)
        self.model = likelihood.model

    @cached_property
    def _other(self) -> Marginal:
        return Marginal(self.plane, 1, self.nuisance.replace("$", r"\$"))

    def marginal(self, name: str | sp.Symbol) -> Posterior:
        """The posterior of the control, with x integrated out.

        Parameters
        ----------
        name : str or sympy.Symbol
            The control that was given as `nuisance`.

        Returns
        -------
        Posterior

        Examples
        --------
        >>> import tlsmetro as tm
        >>> phase = {"phase": tm.Gaussian(0, 0.1)}
        >>> post = tm.posterior(tm.Ramsey(t=1), tm.Uniform(0, 3), 50, 100, nuisance=phase)
        >>> round(post.marginal("phase").std(), 4)  # one setting teaches nothing of it
        0.1
        """
        _checks.choice("name", self.model.control_name(name, "name"), [self.nuisance])
        return self._other

    def cov(self) -> Array:
        """The covariance matrix of x and the control.

        Returns
        -------
        ndarray of shape (2, 2)
            With x first.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> phase = {"phase": tm.Gaussian(0, 0.1)}
        >>> tm.posterior(tm.Ramsey(t=1), tm.Uniform(0, 3), 50, 100, nuisance=phase).cov().round(3)
        array([[ 0.02, -0.01],
               [-0.01,  0.01]])
        """
        variances = self.var(), self._other.var()
        if np.inf in variances:
            raise ValueError(
                f"the covariance does not exist, as the variances are {variances}; use the "
                "marginals' intervals, or priors with a finite support"
            )
        cells, means, cross = self.plane.cells, (self.mean(), self._other.mean()), 0.0
        for part in chunks(cells.size, NODES):
            x, y, area, logs = self.plane.nodes(cells[part])
            cross += (area * np.exp(logs - self.log_normaliser)) @ ((x - means[0]) * (y - means[1]))
        return np.array([[variances[0], cross], [cross, variances[1]]])

    def joint_logpdf(self, x: ArrayLike, y: ArrayLike) -> Values:
        """The logarithm of the joint density.

        Parameters
        ----------
        x, y : float or array
            Values of the unknown and of the control, which broadcast together.

        Returns
        -------
        float or ndarray
            It is -inf outside the priors' supports.

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> t2 = {"t2": tm.Uniform(1, 5)}
        >>> post = tm.posterior(tm.Ramsey(), tm.Uniform(0, 2), 0, 0, nuisance=t2)
        >>> np.exp(post.joint_logpdf(1, [3, 7])).round(9)
        array([0.125, 0.   ])
        """
        x, y = _checks.real("x", x), _checks.real("y", y)
        first, second = self.plane.priors
        logs = self.plane.likelihood.kernel(first.clip(x), second.clip(y)) - self.log_normaliser
        return (
            logs + first.logpdf(x) + first.log_normaliser + second.logpdf(y) + second.log_normaliser
        )

    def __repr__(self) -> str:
        return f"{super().__repr__()} Of {self.nuisance}:{repr(self._other).partition(':')[2]}"

    def _repr_mimebundle_(self, **_: Any) -> Bundle:
        def draw(ax: Axes) -> None:
            joint(ax, self)
            ax.legend(fontsize=9)

        return picture(draw, repr(self), height=3.6)


def _first_edges(priors: list[Prior], likelihood: Likelihood) -> list[Array]:
    """Edges along x and y that follow the priors, and the model's landmarks."""
    # Where each prior's weight is greatest, begins and ends.
    x, y = (np.append(bulk(prior, 0)[0], bulk(prior, BULK)[[0, -1]]) for prior in priors)
    (name,) = likelihood.free
    model = likelihood.model.replace(**{name: y[:, None]})  # this checks the prior's range, too
    # A formula's lines are found again in each cell, so one value of the other unknown will do.
    tried = np.s_[: 3 if model.noise else 1, None]
    marks = [
        search_range(model.replace(**{name: y[tried]}), priors[0])[0],
        likelihood.model.landmarks_along(name, y[1], y[2], x[tried]),
    ]
    if model.solver.resolution:
        # A Python function states its resolution in x alone. Its slopes tell that in y.
        grid = np.union1d(marks[0], x)
        slopes = abs(model.gradient(Panels(grid[:-1], grid[1:]).x.reshape(-1, 1, 1), name))
        along_x, along_y = slopes.reshape(-1, 2).max(0)
        pieces = np.ptp(y) * along_y / (PANEL * model.solver.resolution * along_x or np.inf)
        even = np.linspace(y[1], y[2], int(min(pieces, MAX_CELLS)) + 2)[1:-1]
        marks[1] = np.append(even, _scanned_lines(likelihood, x, np.linspace(y[1], y[2], SCAN)))
    edges = []
    for axis, prior in enumerate(priors):
        points = np.append(prior.break_points, marks[axis])
        ends = first_edges(prior.support, points, PIECES[axis])
        if prior.support[0] == 0 and not prior.end_powers[0]:
            # If nothing happens towards an end at zero, one panel will do for all of those.
            near = ends[[0, APPROACH // 2], None]
            logs = likelihood(x, near) if axis else likelihood(near, y)
            if np.isfinite(logs).all() and np.ptp(logs, axis=0).max() < TOLERANCE:
                ends = np.append(0, ends[APPROACH:])
        edges.append(ends)
    return edges


def _scanned_lines(likelihood: Likelihood, x: Array, y: Array) -> Array:
    """Break points at the narrow lines that show along the even grid y, at any of a few x."""
    p = likelihood.probabilities(x[:, None], y)[0]
    least = BEND * np.ptp(p, axis=1, keepdims=True) + 10 * likelihood.model.noise
    (bent,) = (abs(np.diff(p, 2, axis=1)) > least).any(axis=(0, 2)).nonzero()
    panel = 2 * PANEL  # steps of the scan, which are then a little wider than the nodes' gaps
    return y[panel:-1:panel][
        np.isin(np.arange(1, SCAN // panel), [bent // panel, bent // panel + 1])
    ]
