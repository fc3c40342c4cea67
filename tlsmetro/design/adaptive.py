"""Experiments in which the data so far choose the next setting."""

from __future__ import annotations

from copy import copy
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from .._numerics import TINY
from .._progress import progress
from ..inference.likelihood import Binomial, Likelihood, check_counts
from ..inference.posterior import Posterior
from ..models.model import Model, check_model, pick
from ..priors import Prior, as_prior
from .policy import Nodes

MAX_CANDIDATES = 100_000
NODES = 256  # more if there are more resonances to tell apart, while the table fits in 400 MB
COARSENING = 8  # the nodes are placed afresh when this many times fewer carry the weight,
SURPRISE = 25  # or when a value without a node might have gained this many e-folds on them,
HEARING = 30  # or, if a candidate was too fast, when the shots have doubled and gained this many


class Adaptive:
    """An experiment that chooses each setting from the results so far.

    :meth:`ask` for a setting, measure, and :meth:`tell` the result. It asks for the candidate whose
    counts would best tell apart two values that are still plausible, above all two distant ones.
    Nothing is random: the same data always lead to the same choice.

    Parameters
    ----------
    model : Model
        Its controls are arrays of candidate settings, which broadcast to a grid of any shape, with
        up to 100,000 points. An index counts through that grid as ``ravel()`` does.
    prior : Prior, or a continuous distribution of scipy.stats
        It must be proper.

    Attributes
    ----------
    history : tuple of (index, counts, shots)
        Each result, in the order told.

    Examples
    --------
    >>> import numpy as np, tlsmetro as tm
    >>> experiment = tm.Adaptive(tm.Ramsey(t=np.geomspace(1, 1000, 200)), tm.Uniform(0, 1))
    >>> rng = np.random.default_rng(1)
    >>> for _ in range(100):
    ...     i = experiment.ask()
    ...     click = tm.Ramsey(**experiment.setting(i)).sample(0.618, 1, rng=rng)  # or measure
    ...     experiment.tell(i, counts=click, shots=1)
    >>> round(experiment.posterior.mean(), 3)
    0.618
    """

    def __init__(self, model: Model, prior: Prior) -> None:
        self.model, self.prior = check_model(model), as_prior(prior)
        self.prior.require_proper()
        self._size = size = int(np.prod(model.shape))
        if size > MAX_CANDIDATES:
            raise ValueError(
                f"model must have 1 to {MAX_CANDIDATES:,} candidate settings, got {size:,}"
            )
        self.history: tuple[tuple[int, int, int], ...] = ()
        self._candidates = Likelihood.of(model, 0, 0)
        resonances = model.landmarks(*self.prior.support).size
        self._count = min(max(NODES, 2 * resonances), NODES * MAX_CANDIDATES // size)
        self._tally = np.zeros((2, size))  # counts and shots of every candidate
        self._posterior: Posterior | None = None
        self._place_nodes(self._tally)

    def _record(self, tally: Array) -> Likelihood:
        return Likelihood(self._candidates.model, Binomial(*tally)).measured()

    def _place_nodes(self, tally: Array, within: Array | None = None) -> None:
        """Start again from the whole record. Without `within`, a dropped region can come back."""
        nodes = Nodes(self.prior, self._record(tally), self._candidates, self._count, within)
        self._nodes, self._placed_at = nodes, tally
        self._ideal = 0.0  # no value of x gives the counts since then a greater log-likelihood
        self._effective, self._evidence = nodes.effective(), nodes.log_evidence()
        self._hearing = 2 * tally[1].sum() + HEARING if nodes.too_fast.any() else np.inf

    def ask(self, shots: int = 1) -> int:
        """The candidate at which to measure next.

        Parameters
        ----------
        shots : int
            How many shots will be taken there before the next question.

        Returns
        -------
        int
            Its index, for :meth:`setting` and :meth:`tell`.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Adaptive(tm.Ramsey(t=[0.1, 3, 1000]), tm.Uniform(0, 1)).ask()
        1
        """
        return int(self._nodes.confusion(_checks.count("shots", shots, least=1)).argmin())

    def setting(self, index: int) -> dict[str, float]:
        """The controls of a candidate.

        Parameters
        ----------
        index : int
            As :meth:`ask` returns.

        Returns
        -------
        dict
            The value of each control, by name.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Adaptive(tm.Ramsey(t=[0.1, 3]), tm.Uniform(0, 1)).setting(1)["t"]
        3.0
        """
        chosen = pick(self.model, self._check_index(index))
        return {name: float(value) for name, value in chosen.controls.items()}

    def tell(self, index: int, counts: ArrayLike, shots: ArrayLike = 1) -> None:
        """Add a result. Data that are invalid, or impossible, raise and are not kept.

        Parameters
        ----------
        index : int
            Any candidate, asked for or not.
        counts, shots : int
            The clicks, and the shots that gave them.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> experiment = tm.Adaptive(tm.Ramsey(t=[0.1, 3]), tm.Uniform(0, 1))
        >>> experiment.tell(1, counts=4, shots=10)
        >>> experiment.history
        ((1, 4, 10),)
        """
        index = self._check_index(index)
        self._add(index, *map(_checks.single, ("counts", "shots"), check_counts(counts, shots)))

    def _add(self, index: int, counts: float, shots: float) -> None:
        tally, nodes = self._tally.copy(), self._nodes.told(index, counts, shots)
        tally[0, index] += counts
        tally[1, index] += shots
        lost = self._evidence - nodes.log_evidence()
        ideal = self._ideal
        if lost + ideal > SURPRISE:  # more data only lower it, so it need not be renewed sooner
            ideal = _best_fit(*(tally - self._placed_at))
        if lost + ideal > SURPRISE:
            self._place_nodes(tally)
        elif COARSENING * nodes.effective() < self._effective or tally[1].sum() > self._hearing:
            self._place_nodes(tally, nodes.survivors)
        else:
            self._nodes, self._ideal = nodes, ideal
        self._tally, self._posterior = tally, None
        self.history += ((index, int(counts), int(shots)),)

    @property
    def posterior(self) -> Posterior:
        """The :func:`tlsmetro.posterior` of everything told so far, computed when asked for."""
        if self._posterior is None:
            self._posterior = Posterior(self.prior, self._record(self._tally))
        return self._posterior

    def simulate(
        self, x: ArrayLike, steps: int, shots: int = 1, rng: int | np.random.Generator | None = None
    ) -> Adaptive | list[Adaptive]:
        """Continue a copy of this experiment on simulated clicks. A long run shows its progress.

        Parameters
        ----------
        x : float or list of float
            The true value.
        steps, shots : int
            Each step asks once, and takes `shots` shots.
        rng : a seed or a NumPy generator, optional

        Returns
        -------
        Adaptive
            The finished experiment, or a list of them for a list of true values.

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> gaps = tm.Thermometer(gap=np.geomspace(0.01, 300, 50))
        >>> start = tm.Adaptive(gaps, tm.LogUniform(0.01, 100))
        >>> runs = start.simulate([0.1, 10], steps=20, shots=1000, rng=1)
        >>> [round(float(np.log10(run.posterior.median())), 1) for run in runs]
        [-1.0, 1.0]
        """
        truths, rng = _checks.real("x", x), np.random.default_rng(rng)
        if truths.ndim > 1:
            raise ValueError(f"x must be a number or a list of them, got shape {truths.shape}")
        steps = _checks.count("steps", steps)
        shots = _checks.count("shots", shots, least=1)
        runs = [copy(self) for _ in truths.flat]
        for tick in progress(range(truths.size * steps)):
            trial, step = divmod(tick, steps)
            if step == 0:
                run, chances = runs[trial], np.ravel(self.model.probability(truths.flat[trial]))
            index = int(run._nodes.confusion(shots).argmin())
            run._add(index, rng.binomial(shots, chances[index]), shots)
        return runs if truths.ndim else runs[0]

    def _check_index(self, index: int) -> int:
        if not isinstance(index, Integral) or isinstance(index, bool):
            raise TypeError(f"index must be an integer, as ask() returns, got {index!r:.60}")
        if not 0 <= index < self._size:
            raise ValueError(f"index must be from 0 to {self._size - 1}, got {index}")
        return int(index)

    def __repr__(self) -> str:
        return f"<Adaptive: {self._size} candidates, {self._tally[1].sum():.0f} shots so far>"


def _best_fit(counts: Array, shots: Array) -> float:
    """The greatest log-likelihood that any click probabilities could give these counts."""
    times = np.array([counts, shots - counts])[:, shots > 0]
    return float(np.vdot(times, np.log(times / times.sum(0) + TINY)))
