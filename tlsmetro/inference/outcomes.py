"""Every outcome of an experiment at once: estimates, bias and risk, by exact sums."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .._checks import Array
from .._numerics import chunks
from .._progress import progress
from ..models.mesh import break_points
from ..models.model import Model, Values, check_single_setting
from ..priors import as_prior
from ..priors.prior import FAR_TAIL
from ..quadrature.integral import Integral
from ..quadrature.maxima import maxima
from ..quadrature.mesh import first_edges
from ..quadrature.panels import Panels
from ..quadrature.refine import integrate
from . import estimators
from .banded import Bands, Table, by_count, by_point, outcome_average, spaced_counts
from .estimators import check_estimator
from .likelihood import Likelihood
from .product import Impossible

MAX_TABLE_SHOTS = 2_000_000
# Counts that steer the panels for one block of the table. Once p has many fringes, the nodes cost
# more than the rounds of splitting do, and short blocks need fewer of them.
_PROBES, _FEW_PROBES, _MANY_SWEEPS = 13, 4, 20
_KEPT = 4_000_000  # a table with fewer values at its nodes than this keeps them between questions
_THINNED = np.s_[:, 0:-1:4]  # the nodes of each panel that bracket the modes of a table


class Outcomes:
    """One posterior for each count from 0 to `shots`. Made by :func:`tlsmetro.outcomes`.

    Arrays run over ``counts``. The estimators' names are those of :meth:`Posterior.estimate`.

    Attributes
    ----------
    model : Model
    prior : Prior
    shots : int
    counts : array
    ties : str
        Which of several tied modes stands in the table.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> table = tm.outcomes(tm.Ramsey(t=1), tm.Uniform(0, 3), shots=2)
    >>> table.estimate("mean").round(3), table.evidence.round(3)
    (array([0.722, 1.57 , 2.331]), array([0.393, 0.262, 0.346]))
    """

    def __init__(self, model: Model, prior: Any, shots: int, ties: str = "lowest") -> None:
        self.model, self.prior = check_single_setting(model), as_prior(prior)
        self.shots = _checks.count("shots", shots)
        if self.shots > MAX_TABLE_SHOTS:
            raise ValueError(
                f"a table holds at most {MAX_TABLE_SHOTS:,} shots, got {self.shots:,}; "
                "use tm.posterior for one outcome"
            )
        self.ties = _checks.choice("ties", ties, ("lowest", "highest"))
        self.counts = np.arange(self.shots + 1)
        self.counts.flags.writeable = False
        self._product = Table(self.prior, Likelihood.of(model, 0, self.shots))
        self._columns: dict[Any, Array] = {}
        # Either way, a table that is improper or would take too long is refused at once.
        self._bands = Bands(self._product) if self.prior.proper else None
        if not self._bands:
            self.estimate("median")

    def _rows(self, counts: np.ndarray) -> Table:
        return self._product.with_counts(counts, self.shots)

    @cached_property
    def _blocks(self) -> list[tuple[np.ndarray, Panels]]:
        """Runs of counts that share panels, refined for probes two standard deviations apart."""
        probes = spaced_counts(self.shots, 2)
        step = _FEW_PROBES if self._bands and self._bands.sweeps > _MANY_SWEEPS else _PROBES
        runs = np.array_split(np.c_[probes[:-1], probes[1:]], probes.size // step or 1)
        blocks: list[tuple[np.ndarray, Panels]] = []
        for block in map(np.unique, progress(runs, "block")):
            integral = integrate(product := self._rows(block))
            try:
                product.require_answer(integral)
            except Impossible:
                if not self._blind():
                    raise
            blocks.append((self.counts[block[0] + bool(blocks) : block[-1] + 1], integral.panels))
        return blocks

    def _blind(self) -> bool:
        """Whether p is the same on the model's whole range, so that every row repeats the prior."""
        x = first_edges(self.model.domain, break_points(self.model, self.model.domain))
        return not self.model.noise and np.ptp(self.model.probability(x)) == 0

    def _integrals(self) -> Iterator[tuple[np.ndarray, Integral]]:
        """The posteriors of all counts, a few at a time."""
        product = self._product
        for counts, panels in progress(self._blocks, "block"):
            columns = by_point(*product.probabilities(panels.x))
            prior, edges = self.prior.log_weights(panels).ravel(), product.edges()
            for part in chunks(counts.size, prior.size):
                some = counts[part]
                logs = by_count(some, self.shots) @ columns + prior
                yield some, Integral.of(self._rows(some), panels, logs, edges)

    @cached_property
    def _kept(self) -> list[tuple[np.ndarray, Integral]]:
        """The :meth:`_integrals`, if they are small enough to keep between questions."""
        small = sum(counts.size * panels.x.size for counts, panels in self._blocks) < _KEPT
        return list(self._integrals()) if small else []

    def _column(self, key: Any, compute: Callable[[np.ndarray, Integral], ArrayLike]) -> Array:
        """What `compute` gives for every count. It is remembered under `key`."""
        if key not in self._columns:
            self._columns[key] = np.hstack([*starmap(compute, self._kept or self._integrals())])
        return self._columns[key].copy()

    @cached_property
    def _modes(self) -> Array:
        """The lowest and the highest global mode of each count."""
        ends = np.repeat(np.array(self.prior.support)[:, None], self.counts.size, axis=1)
        for counts, panels in progress(self._blocks, "block"):
            grid = self._product.grid(panels.x[_THINNED], panels.high)
            for part in chunks(counts.size, grid.size // 10):
                rows, x = maxima(self._rows(counts[part]), grid)
                found, first, tied = np.unique(rows, return_index=True, return_counts=True)
                ends[:, counts[part][found]] = x[first], x[first + tied - 1]
        return ends

    def _solved(self, name: str) -> Array:
        """The estimates, their expected costs, and the log-probability of each count."""

        def solve(counts: np.ndarray, integral: Integral) -> Array:
            best = estimators.estimate(integral, name)
            cost = estimators.expected_cost(integral, name, best)
            return np.array([best, cost, integral.log_total])

        return self._column(name, solve)

    @property
    def evidence(self) -> Array:
        """The probability of each count, averaged over the prior."""
        self.prior.require_proper()
        solved = next((name for name in estimators.COSTS if name in self._columns), "median")
        return np.exp(self._solved(solved)[2] - self.prior.log_normaliser)

    @property
    def tied(self) -> NDArray[np.bool_]:
        """Whether each count has several global modes."""
        return self._modes[0] != self._modes[1]

    def estimate(self, name: str) -> Array:
        """The estimate that each count leads to.

        Parameters
        ----------
        name : str
            The estimator, as in :meth:`Posterior.estimate`.

        Returns
        -------
        array over the counts

        Examples
        --------
        >>> import tlsmetro as tm
        >>> table = tm.outcomes(tm.Ramsey(t=1), tm.Uniform(0, 3), shots=2)
        >>> table.estimate("median").round(3)
        array([0.628, 1.57 , 2.424])
        """
        if check_estimator(name, self.prior.support) == "mode":
            return self._modes[int(self.ties == "highest")].copy()
        return self._solved(name)[0]

    def cost(self, name: str, cost: str | None = None) -> Array:
        """The expected cost of each count's estimate.

        Parameters
        ----------
        name : str
            The estimator.
        cost : str, optional
            Another estimator, by whose cost this one is judged.

        Returns
        -------
        array

        Examples
        --------
        >>> import tlsmetro as tm
        >>> table = tm.outcomes(tm.Ramsey(t=1), tm.Uniform(0, 3), shots=2)
        >>> table.cost("mean").round(3)
        array([0.269, 0.321, 0.239])
        """
        cost = check_estimator(cost or name, self.prior.support, costed=True)
        if cost == name:
            return self._solved(name)[1]
        best = self.estimate(name)
        return self._column(
            (name, cost),
            lambda rows, posterior: estimators.expected_cost(posterior, cost, best[rows]),
        )

    def error(self, name: str, level: float = 0.9) -> Array:
        """The error of each count's estimate, as a full width: see :meth:`Posterior.error`.

        Parameters
        ----------
        name : str
            The estimator, as in :meth:`Posterior.estimate`.
        level : float
            The probability inside the credible interval.

        Returns
        -------
        array over the counts

        Examples
        --------
        >>> import tlsmetro as tm
        >>> table = tm.outcomes(tm.Ramsey(t=1), tm.Uniform(0, 3), shots=2)
        >>> table.error("mean").round(3)
        array([1.705, 1.865, 1.61 ])
        """
        costs = self.cost(name)
        return estimators.matched_error(name, self.estimate(name), costs, level)

    def quantile(self, q: float) -> Array:
        """For each count, the value below which the unknown lies with probability `q`.

        Parameters
        ----------
        q : float, from 0 to 1

        Returns
        -------
        array over the counts

        Examples
        --------
        >>> import tlsmetro as tm
        >>> table = tm.outcomes(tm.Ramsey(t=1), tm.Uniform(0, 3), shots=2)
        >>> table.quantile(0.05).round(3)
        array([0.059, 0.634, 1.392])
        """
        q = _checks.single("q", _checks.fraction("q", q))
        if q in (0, 1):
            return np.full(self.shots + 1, self.prior.support[int(q)])
        if min(q, 1 - q) < FAR_TAIL / 10:
            raise ValueError(
                f"q must be at least {FAR_TAIL / 10:g} from 0 and 1 in a table, got {q:.12g}; "
                "tm.posterior gives any quantile of one count"
            )
        return self._column(q, lambda _, posterior: posterior.quantile(q))

    def interval(self, level: float = 0.9) -> tuple[Array, Array]:
        """Each count's credible interval, which leaves out equal probability on each side.

        Parameters
        ----------
        level : float
            The probability inside the credible interval.

        Returns
        -------
        low, high : arrays over the counts

        Examples
        --------
        >>> import tlsmetro as tm
        >>> table = tm.outcomes(tm.Ramsey(t=1), tm.Uniform(0, 3), shots=2)
        >>> low, high = table.interval(0.9)
        >>> (high - low).round(3)
        array([1.651, 1.87 , 1.555])
        """
        tail = (1 - _checks.credibility(level)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    def average(self, values: ArrayLike, x: ArrayLike) -> Values:
        """The mean of a quantity over repeats of the experiment: an exact sum over the counts.

        Parameters
        ----------
        values : array
            The quantity for each count.
        x : float or array
            The true value of the unknown.

        Returns
        -------
        float or array of the shape of `x`

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> table = tm.outcomes(tm.Ramsey(t=1), tm.Uniform(0, 3), shots=10)
        >>> round(float(table.average(table.counts, np.pi / 2)), 9)
        5.0
        """
        values = _checks.real("values", values, infinite=True)
        if values.shape != self.counts.shape:
            raise ValueError(f"values must have shape {self.counts.shape}, got {values.shape}")
        return outcome_average(self.model, values, x, lambda value, _: value)

    def bias(self, name: str, x: ArrayLike) -> Values:
        """The mean of an estimate over repeats of the experiment, minus the truth.

        Parameters
        ----------
        name : str
            The estimator, as in :meth:`Posterior.estimate`.
        x : float or array
            The true value of the unknown.

        Returns
        -------
        float or array of the shape of `x`

        Examples
        --------
        >>> import tlsmetro as tm
        >>> table = tm.outcomes(tm.Ramsey(t=1), tm.Uniform(0, 3), shots=2)
        >>> table.bias("mean", [0.5, 2.5]).round(3)
        array([ 0.325, -0.321])
        """
        return outcome_average(self.model, self.estimate(name), x, np.subtract)

    def mse(self, name: str, x: ArrayLike) -> Values:
        """The mean-square error of an estimate over repeats: its variance plus its bias squared.

        Parameters
        ----------
        name : str
            The estimator, as in :meth:`Posterior.estimate`.
        x : float or array
            The true value of the unknown.

        Returns
        -------
        float or array of the shape of `x`

        Examples
        --------
        >>> import tlsmetro as tm
        >>> table = tm.outcomes(tm.Ramsey(t=1), tm.Uniform(0, 3), shots=2)
        >>> table.mse("mean", [0.5, 2.5]).round(3)
        array([0.188, 0.209])
        """
        return outcome_average(self.model, self.estimate(name), x, lambda e, x: (e - x) ** 2)

    def variance(self, name: str, x: ArrayLike) -> Values:
        """The variance of an estimate over repeats of the experiment.

        Parameters
        ----------
        name : str
            The estimator, as in :meth:`Posterior.estimate`.
        x : float or array
            The true value of the unknown.

        Returns
        -------
        float or array of the shape of `x`

        Examples
        --------
        >>> import tlsmetro as tm
        >>> table = tm.outcomes(tm.Ramsey(t=1), tm.Uniform(0, 3), shots=2)
        >>> table.variance("mean", [0.5, 2.5]).round(3)
        array([0.082, 0.106])
        """
        estimates = self.estimate(name)
        mean = np.nan_to_num(self.average(estimates, x), posinf=0, neginf=0)
        return outcome_average(self.model, estimates, x, lambda e, m: (e - m) ** 2, about=mean)

    def risk(self, name: str, cost: str | None = None) -> float:
        """The Bayes risk: an estimator's cost, averaged over the prior and the counts.

        Parameters
        ----------
        name : str
            The estimator. The risk of "mean" is the Bayesian mean-square error.
        cost : str, optional
            Another estimator, by whose cost this one is judged.

        Returns
        -------
        float

        Examples
        --------
        >>> import tlsmetro as tm
        >>> table = tm.outcomes(tm.Ramsey(t=1), tm.Uniform(0, 3), shots=10)
        >>> round(table.risk("mean"), 4), round(table.risk("mode", cost="mean"), 4)
        (0.0799, 0.1163)
        """
        self.prior.require_proper()
        if name == "mean" and cost in (None, "mean") and self._bands and self._bands.usable:
            return self._bands.risks([self.shots])[0]
        costs = self.cost(name, cost)
        return np.inf if np.isinf(costs).any() else float(self.evidence @ costs)

    def __repr__(self) -> str:
        return (
            f"Outcomes of {self.shots} shots of {self.model!r} with the prior {self.prior!r}; "
            f"of tied modes, the {self.ties} is taken"
        )


def outcomes(model: Model, prior: Any, shots: int, ties: str = "lowest") -> Outcomes:
    """The table of every outcome of `shots` shots at one setting: exact sums, no simulation.

    Parameters
    ----------
    model : Model
    prior : Prior, Posterior, or a continuous distribution of scipy.stats
    shots : int, at most 2,000,000
    ties : "lowest" or "highest"
        Which of several tied modes stands for a count. Under a uniform prior the mode is the
        maximum-likelihood estimate.

    Returns
    -------
    Outcomes

    Examples
    --------
    >>> import tlsmetro as tm
    >>> table = tm.outcomes(tm.Rabi(omega=1, b0=1), tm.Uniform(0.1, 100), shots=15)
    >>> round(table.risk("mean"), 3)
    661.926
    """
    return Outcomes(model, prior, shots, ties)


def mean_square_errors(model: Model, prior: Any, shots: list[int]) -> list[float]:
    """``outcomes(model, prior, n).risk("mean")`` for each n in `shots`, on shared nodes."""
    bands = Bands(Table(as_prior(prior), Likelihood.of(model, 0, max(shots))))
    if bands.usable:
        return bands.risks(shots)
    return [Outcomes(model, prior, n).risk("mean") for n in shots]
