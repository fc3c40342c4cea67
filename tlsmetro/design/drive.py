"""Choosing the controls that make a shot, or a second, worth most."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._progress import one_job
from ..models.model import Model, check_model
from .grid import Grid, check_size
from .objective import Objective, weighted
from .search import Drive, Search

if TYPE_CHECKING:
    from ..models.model import Values
    from ..priors import Prior

Bounds = Mapping[Any, tuple[float, float]]

POINTS, AVERAGED_POINTS = 100, 40  # on each axis of a grid; an average costs more, and is smoother
LONE_POINTS = 2000  # a single control at a single x can afford a fine start
QUANTILES = (np.arange(24) + 0.5) / 24  # of a prior, at which the grid is tested for fringes
# The share of its range by which p may change across a step: 8 steps to a fringe, or 4 if averaged.
SWING, AVERAGED_SWING = 0.4, 0.7


def drive_cost(
    model: Model,
    x: float | tuple[float, float] | Prior,
    alpha: ArrayLike = 0,
    scaling: str | None = None,
    *,
    dead_time: float = 0,
) -> Values:
    """The cost alpha (F_Q - F) + (1 - alpha)/F of each of the model's settings.

    This is Eq. (42) of Law and Bernád, arXiv:2411.10199. A setting with F = 0 costs inf.

    Parameters
    ----------
    model : Model
    x : float, tuple or prior
        What is known of the unknown. A number gives the cost at that value. A tuple (low, high)
        gives the mean cost over that interval, which is inf if F vanishes in it. A prior gives
        the cost of the mean F and the mean gap.
    alpha : float or array
        From 0 to 1: the weight of the information left in the state, against the variance.
    scaling : str, optional
        What both informations are first multiplied by. ``"none"``: 1. ``"time"``:
        1/(t + `dead_time`), where t is the length of a shot. ``"t^2"``: 1/t^2, which frees the
        cost of units. ``"omega^2"``: the square of the control omega, as in the paper's figures.
        The default is ``"t^2"`` for a state that evolves for a time, and otherwise ``"none"``.
    dead_time : float
        The time that each shot loses to preparation and readout.

    Returns
    -------
    float or ndarray
        With the shape of the controls and `alpha`.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> model = tm.Rabi(omega=1, b0=1)
    >>> [round(tm.drive_cost(model, x), 2) for x in (2, (1.5, 5), tm.Uniform(1.5, 5))]
    [16.4, 10.4, 7.49]
    """
    weight = _checks.fraction("alpha", alpha)
    _checks.broadcast(alpha=weight.shape, controls=check_model(model).shape)
    scaling = _default_scaling(model) if scaling is None else scaling
    cost = weighted(weight, *Objective(x, weight, scaling, dead_time)(model))
    return cost if cost.ndim else float(cost)


@one_job()
def grid_search(
    model: Model,
    x: float | tuple[float, float] | Prior,
    alpha: ArrayLike = 0,
    scaling: str | None = None,
    *,
    bounds: Bounds | None = None,
    points: int | None = None,
    dead_time: float = 0,
) -> Drive | list[Drive]:
    """The setting of least :func:`drive_cost` among the points of an even grid.

    For the best setting of all, use :func:`optimal_drive`.

    Parameters
    ----------
    model, x, alpha, scaling, bounds, dead_time
        As in :func:`optimal_drive`. Many weights `alpha` cost little more than one.
    points : int, optional
        The number of values of each control: by default 100, or 40 for an interval or a prior.

    Returns
    -------
    Drive
        Or a list of them, for a sequence of weights.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> best = tm.grid_search(tm.Rabi(), 1, scaling="omega^2")
    >>> best.controls["omega"], best.controls["b0"], round(best.cfi, 4)
    (30.0, 10.0, 0.2511)
    """
    grid, objective, weights = _problem(model, x, alpha, scaling, bounds, points, dead_time)
    drives = Search(grid, objective).on_grid(weights)
    return drives if weights.ndim else drives[0]


@one_job()
def optimal_drive(
    model: Model,
    x: float | tuple[float, float] | Prior,
    alpha: ArrayLike = 0,
    scaling: str | None = None,
    *,
    bounds: Bounds | None = None,
    points: int | None = None,
    dead_time: float = 0,
) -> Drive | list[Drive]:
    """The setting of least :func:`drive_cost` anywhere within `bounds`.

    A grid is refined until it follows every fringe and resonance, and its valleys are then
    searched. Bounds that hold too many fringes for that are refused.

    Parameters
    ----------
    model : Model
        Controls that are not searched keep its values.
    x, alpha, scaling, dead_time
        As in :func:`drive_cost`, except that a search over the length of a shot is by default
        not scaled, and so finds the best single shot. ``scaling="time"`` finds the most
        information per unit time, F/(t + `dead_time`).
    bounds : dict
        The range (low, high) of each control to search, by name or symbol. For :class:`Rabi`
        the default is the box of Law and Bernád's Fig. 3.
    points : int, optional
        The number of values of each control before the grid is refined.

    Returns
    -------
    Drive
        Or a list of them, for a sequence of weights.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> bounds = {"t": (0, 20), "phase": (0, 3.2)}
    >>> best = tm.optimal_drive(tm.Ramsey(t2=5), 1, bounds=bounds)
    >>> round(best.controls["t"], 3), round(best.cfi, 3)
    (5.0, 3.383)
    >>> best = tm.optimal_drive(tm.Ramsey(t2=5), 1, scaling="time", dead_time=5, bounds=bounds)
    >>> round(best.controls["t"], 3)
    3.904
    """
    if points is None:
        lone = isinstance(bounds, Mapping) and len(bounds) == 1 and isinstance(x, Real)
        blind = check_model(model).solver.resolution  # a function has no landmarks in a control
        points = LONE_POINTS if lone and blind else AVERAGED_POINTS
    grid, objective, weights = _problem(model, x, alpha, scaling, bounds, points, dead_time)
    if objective.prior is None:
        grid.resolve(np.array([objective.x]), SWING)
    else:
        grid.resolve(objective.prior.quantile(QUANTILES), AVERAGED_SWING)
    search = Search(grid, objective)
    drives = [search.anywhere(weight) for weight in weights.flat]
    return drives if weights.ndim else drives[0]


def _default_scaling(model: Model) -> str:
    return "t^2" if model.has_state and model.duration is not None else "none"


def _problem(
    model: Model,
    x: Any,
    alpha: ArrayLike,
    scaling: str | None,
    bounds: Bounds | None,
    points: int | None,
    dead_time: float,
) -> tuple[Grid, Objective, _checks.Array]:
    """The even grid, the cost and the weights of a search, checked."""
    weights = _checks.fraction("alpha", alpha)
    if weights.ndim > 1:
        raise ValueError(f"alpha must be a number or a sequence, got shape {weights.shape}")
    check_model(model)
    bounds = model.solver.default_bounds if bounds is None else bounds
    if not isinstance(bounds, Mapping) or not bounds:
        raise ValueError(f"bounds must give some controls a range (low, high), got {bounds}")
    ranges = {
        model.control_name(key): _checks.interval(f"bounds[{key!r}]", ends)
        for key, ends in bounds.items()
    }
    if model.replace(**{name: ends[0] for name, ends in ranges.items()}).shape:
        raise ValueError(f"the controls outside bounds must be single numbers, got {model}")
    if scaling is None:
        # Dividing by t^2 is a mere choice of unit, unless the search changes t.
        timed = np.array(model.replace(**ranges).duration).size > 1
        scaling = "none" if timed else _default_scaling(model)
    objective = Objective(x, weights, scaling, dead_time, [*ranges])
    if points is None:
        points = POINTS if objective.prior is None else AVERAGED_POINTS
    points = _checks.count("points", points, least=2)
    check_size(ranges, [points] * len(ranges))
    axes = {name: np.linspace(*ends, points) for name, ends in ranges.items()}
    return Grid(model, axes), objective, weights
