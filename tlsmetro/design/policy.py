"""Which setting to try next, judged on a few hundred nodes that stand for the posterior."""

from __future__ import annotations

import math
from copy import copy
from typing import Self

import numpy as np

from .._checks import Array
from .._numerics import TINY, chunks
from ..inference.likelihood import Likelihood
from ..inference.product import Product
from ..inference.stages import locate
from ..priors import Prior
from ..quadrature.panels import WEIGHTS
from ..quadrature.refine import integrate

CAUTION = 0.5  # the likelihood is raised to this power, so that faint rivals still count
SPREAD = 0.25  # and to this one where nodes are placed, so that fainter ones can still recover
DISTANCE = 1.0  # the extra cost of confusing two values a typical distance apart
PLANNED_SHOTS = 64  # a larger batch is planned as one of this size
MAX_STEP = 0.05  # the mean square step of the amplitude between nodes, at 10 nodes to a fringe
ROUGH = 1e-4  # the tolerance of a posterior that only says where the nodes go
FAINTEST = -200  # a floor for the logarithm of a weight, as underflow is slow
RANK_ROUNDING = 1e-14  # ranks that differ by less are the same
GOLDEN = (5**0.5 - 1) / 2


class Nodes:
    """The working posterior, and what every candidate setting would show at each of its nodes.

    Parameters
    ----------
    prior : Prior
    record, candidates : Likelihood
        The counts so far, and the settings on offer.
    count : int
        The number of nodes.
    within : array, optional
        The `survivors` of earlier nodes. Without them the whole support is searched, in full.

    Attributes
    ----------
    x, weights : ndarray
        The weights are the prior's times the likelihood to the power CAUTION.
    rank : ndarray
        The prior probability below each node: a coordinate free of units and tails.
    amplitudes : ndarray of shape (nodes, candidates)
        sqrt(1 - p) + i sqrt(p).
    survivors : ndarray
        The ends of intervals outside which the probability is negligible.
    too_fast : ndarray of bool
        Candidates with more fringes than the nodes can follow.
    """

    def __init__(
        self,
        prior: Prior,
        record: Likelihood,
        candidates: Likelihood,
        count: int,
        within: Array | None = None,
    ) -> None:
        product = Product(prior, record)
        integral = (
            locate(product)
            if within is None
            else integrate(product, within, moments=False, tolerance=ROUGH)
        )
        product.require_answer(integral)
        panels, widths = integral.panels, np.resize(WEIGHTS, integral.x.size)
        self.survivors = np.setxor1d(panels.low, panels.high)
        log_prior = prior.log_weights(panels).ravel()
        boost = SPREAD * (np.log(integral.values[0] + TINY) - log_prior.clip(np.log(TINY)))
        share = log_prior + boost
        total = np.r_[0, (widths * np.exp(share - share.max())).cumsum()]
        # The steps are irregular, since on an even grid a fast fringe can pass for a slow one.
        steps = np.arange(count)
        targets = (steps + (0.5 + steps**2 * GOLDEN) % 1) / count * total[-1]
        panel, position = np.divmod(np.interp(targets, total, np.r_[0, widths.cumsum()]), 1)
        self.x = prior.clip(panels.place(panel.astype(int), position)[0])
        self.rank = prior.cdf(self.x)
        self._log_prior = -boost[np.searchsorted(total, targets) - 1]  # of a node's own stretch
        self._weigh(record.kernel(self.x, floored=True))

        size = candidates.data.shots.size
        self.amplitudes, squares = np.empty((count, size), complex), np.zeros(size)
        for part in chunks(count, size):
            table, (p, q) = self.amplitudes[part], candidates.probabilities(self.x[part])
            np.sqrt(p, out=table.imag)
            np.sqrt(q, out=table.real)
        for part in chunks(count - 1, size):
            step = (self.amplitudes[1:][part] - self.amplitudes[:-1][part]).view(float)
            squares += (self.weights[1:][part] @ step**2).reshape(-1, 2).sum(1)
        self.too_fast = squares > max(MAX_STEP, squares.min())

    def _weigh(self, log_likelihood: Array) -> None:
        self._log_likelihood = log_likelihood
        logs = self._log_prior + CAUTION * log_likelihood
        weights = np.exp(np.maximum(logs - logs.max(), FAINTEST))
        self.weights = weights / weights.sum()

    def told(self, index: int, counts: float, shots: float) -> Self:
        """The same nodes after more data."""
        amplitude, after, logs = self.amplitudes[:, index], copy(self), self._log_likelihood
        for times, root in (counts, amplitude.imag), (shots - counts, amplitude.real):
            if times:
                logs = logs + times * np.log(root**2 + TINY)
        after._weigh(logs)
        return after

    def effective(self) -> float:
        """How many nodes carry the weight."""
        return 1 / (self.weights @ self.weights)

    def log_evidence(self) -> float:
        """The log-probability of the counts, up to a constant."""
        logs = self._log_prior + self._log_likelihood
        top = logs.max()
        return top + math.log(np.exp(np.maximum(logs - top, FAINTEST)).sum())

    def confusion(self, shots: int) -> Array:
        """For each candidate, how alike the counts of two plausible values would look.

        With p = sin^2(phi), the distributions of counts at nodes i and j overlap by
        cos^shots(phi_i - phi_j). This is its weighted sum over all pairs. The power is a short
        Fourier series, and each term a product of sums over single nodes.
        """
        weights = self.weights
        u = self.rank - weights @ self.rank
        u *= (DISTANCE / (2 * (weights @ u**2) + RANK_ROUNDING**2)) ** 0.5
        moments = np.array([[weights], [weights * u], [weights * u**2]])
        shots = min(shots, PLANNED_SHOTS)
        total = np.where(self.too_fast, np.inf, 0)  # the term m = 0 is the same for all
        for part in chunks(total.size, 2 * weights.size):
            wave = self.amplitudes[:, part]  # exp(i m phi), for m = 1, 3, ... or m = 2, 4, ...
            step = wave * wave if shots > 1 else wave
            wave = wave if shots % 2 else step
            for m in range(2 - shots % 2, shots + 1, 2):
                wave = wave * step if m > 2 else wave
                zeroth, first, second = (moments @ wave.view(float))[:, 0].view(complex)
                pairs = (zeroth + 2 * second) * zeroth.conj() - 2 * first * first.conj()
                total[part] += math.comb(shots, (shots - m) // 2) / 2 ** (shots - 1) * pairs.real
        return total
