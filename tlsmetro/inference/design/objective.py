"""The two terms of a drive's cost, at one value of the unknown or averaged over many."""

from numbers import Real
from typing import Any

import numpy as np

from ... import _checks
from ..._checks import Array
from ..._numerics import find_roots
from ...models.model import Model
from ..core.record import pick
from ..priors import Uniform, as_prior

MAX_NODES = 10**5
MAX_WORK = 10**9  # settings times nodes
CHUNK = 2**16


def weighted(alpha: Any, gap: Array, variance: Array) -> Array:
    """Eq. (42), which is inf at every weight where there is no information."""
    useful = variance < np.inf
    return np.where(useful, alpha * gap + (1 - alpha) * np.where(useful, variance, 0), np.inf)


class Objective:
    """The scaled F_Q - F and 1/F of every setting of a model. `x` is as in `drive_cost`."""

    def __init__(self, x: Any, scaling: str, needs_gap: bool) -> None:
        self.scaling = _checks.choice("scaling", scaling, ("t^2", "omega^2", "none"))
        self.x, self.needs_gap, self.interval = x, needs_gap, isinstance(x, tuple)
        if self.interval:
            self.prior: Any = Uniform(*_checks.interval("x", x))
        elif isinstance(x, Real | list | np.ndarray | str) or hasattr(x, "is_number"):
            self.prior = None
            self.x = _checks.single("x, unless a tuple or a prior,", _checks.real("x", x))
        else:
            self.prior = as_prior(x)
        self._rules: list[tuple[Array, Array]] = []

    @np.errstate(divide="ignore", invalid="ignore", over="ignore")
    def __call__(self, model: Model, rough: bool = False) -> tuple[Array, Array]:
        factor: Any = 1.0
        if self.scaling == "t^2":
            factor = 1 / np.square(model.controls.get("t", 1.0))
        elif self.scaling == "omega^2":
            if "omega" not in model.controls:
                raise ValueError(f"scaling 'omega^2' needs a control omega, got {model}")
            factor = np.square(model.controls["omega"])
        cfi, qfi, variance = self._means(model, self.needs_gap, self.interval, rough)
        gap = np.where(qfi > cfi, qfi - cfi, 0)
        return np.where(gap > 0, gap * factor, 0), np.where(cfi > 0, variance / factor, np.inf)

    @np.errstate(divide="ignore", invalid="ignore", over="ignore")
    def information(self, model: Model) -> tuple[float, Any]:
        """The mean F and F_Q of one setting; F_Q is None for a model with no state."""
        cfi, qfi, _ = self._means(model, model.has_state, False)
        return float(cfi), float(qfi) if model.has_state else None

    def _means(self, model: Model, quantum: bool, invert_first: bool, rough: bool = False) -> Any:
        """F, F_Q and 1/F. Each setting's quadrature is refined until it settles.

        Where p almost touches 0 or 1, F has a notch too narrow for that. Such settings are
        integrated adaptively, one by one, unless a `rough` mean will do.
        """
        if self.prior is None:
            cfi = np.asarray(model.cfi(self.x))
            return cfi, model.qfi(self.x) if quantum else cfi, 1 / cfi
        columns = {
            n: np.broadcast_to(v, model.shape).reshape(-1, 1) for n, v in model.controls.items()
        }
        todo = np.arange(np.prod(model.shape, dtype=int))
        means, level = np.full((3, todo.size), np.nan), 0
        near = np.zeros(todo.size)  # for how many levels running a mean has hardly moved
        while todo.size:
            x, weights = self._rule(level)
            if x.size > MAX_NODES or x.size * todo.size > MAX_WORK:
                if invert_first and x.size > MAX_NODES:  # F vanishes at an end, to rounding
                    means[2, todo] = np.inf
                    break
                raise ValueError(
                    f"x spans too many fringes to average {todo.size} settings over; "
                    "narrow it or search fewer points"
                )
            before = means[:, todo]
            for rows in np.array_split(todo, min(todo.size, 1 + todo.size * x.size // CHUNK)):
                some = model.replace(**{name: column[rows] for name, column in columns.items()})
                at, shares, flanks = self._fitted(some, x, weights)
                cfi = np.atleast_2d(some.cfi(at))
                means[0, rows] = np.vecdot(cfi, shares)
                means[1, rows] = np.vecdot(some.qfi(at), shares) if quantum else means[0, rows]
                means[2, rows] = np.vecdot(1 / cfi, shares) if invert_first else 1 / means[0, rows]
                if invert_first:
                    low, high = self.x + np.abs(self.x) * [-1e-15, 1e-15]  # a zero at an end counts
                    probes = np.r_[low, np.union1d(x, flanks), high].clip(*model.domain)
                    means[2, rows[_has_blind_spot(some, probes)]] = np.inf
            settled = np.isclose(means[:, todo], before, rtol=1e-6, atol=0).all(axis=0)
            if invert_first:
                settled |= means[2, todo] == np.inf
            else:
                near[todo] = (near[todo] + 1) * np.isclose(means[0, todo], before[0], 0.01, 0)
                notched = ~settled & (near[todo] >= 3)
                for row in () if rough else todo[notched]:
                    one = pick(model, row)
                    mean = self.prior.average(one.cfi, one)
                    means[:, row] = (
                        mean,
                        self.prior.average(one.qfi, one) if quantum else mean,
                        1 / mean,
                    )
                settled |= notched
            todo, level = todo[~settled], level + 1
        return means.reshape(3, *model.shape)

    def _fitted(self, model: Model, x: Array, weights: Array) -> tuple[Array, Array, Array]:
        """The rule, redrawn for each of a column of settings if a line would fall between nodes."""
        flanks = model._declaration.landmarks.flanks(x[-1] - x[0], model._arguments)
        if not flanks or np.isnan(marks := np.hstack(flanks)).all():
            return x, weights, np.empty(0)
        marks = np.nan_to_num(marks, nan=x[0]).clip(x[0], x[-1])
        edges = np.sort(np.c_[np.tile(np.r_[x[::16], x[-1]], (len(marks), 1)), marks])[..., None]
        (nodes, shares), half = np.polynomial.legendre.leggauss(16), np.diff(edges, axis=1) / 2
        at = (edges[:, :-1] + half * (1 + nodes)).reshape(len(marks), -1)
        return at, (half * shares).reshape(at.shape) * self.prior.pdf(at), marks

    def _rule(self, level: int) -> tuple[Array, Array]:
        """Nodes and weights, about twice as many at each level."""
        while len(self._rules) <= level:
            if self.interval:  # crowded at the ends, beyond which 1/F may have a pole
                u, weights = Uniform(1, 2).nodes(width=1.01 / 2 ** len(self._rules))
                angle = np.pi * (u - 1)
                x = self.x[0] + (self.x[1] - self.x[0]) * np.sin(angle / 2) ** 2
                weights = weights * np.sin(angle) * np.pi / 2
            else:
                x, weights = self.prior.nodes()
                width = np.ptp(x[weights > 1e-16])
                while self._rules and (weights > 1e-16).sum() < 1.7 * self._rules[-1][0].size:
                    x, weights = self.prior.nodes(width=(width := width / 2))
            order = np.argsort(x)
            order = order[weights[order] > 1e-16]
            self._rules.append((x[order], weights[order]))
        return self._rules[level]


def _has_blind_spot(model: Model, x: Array) -> Any:
    """Whether F vanishes between x[0] and x[-1], for each of a column of settings.

    It does where p turns round, unless p touches 0 or 1 there.
    """
    rising = np.atleast_2d(model.slope(x)) > 0
    row, column = np.nonzero(rising[:, 1:] != rising[:, :-1])
    turns = find_roots(lambda at, i: pick(model, row[i]).slope(at), x[column], x[column + 1])
    beside = x.take([column - 2, column + 3], mode="clip")
    cfi = pick(model, row).cfi(np.vstack([turns, beside]))
    return np.isin(np.arange(len(rising)), row[cfi[0] <= 1e-6 * cfi.max(axis=0)])
