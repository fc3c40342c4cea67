"""The best fits of a curve, and what can be said of its parameters around them."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from .._checks import Array
from .._numerics import TINY
from .curves import RIDGE, Curve
from .descent import HOPELESS, minimise, scaled
from .measurements import Measurements
from .scatter import PLAUSIBLE, Z90, Scatter, reweighted

FALSE_ALARM = 0.003  # the chance that data with no feature may have of giving an estimate
SUPPORT = 12  # the least deviance by which one fit must beat another to be taken seriously
# The deviance that the search itself wins from noise. A weak signal owes that much of its height
# to luck, and its error bar is widened to that of the signal without it.
FLATTERY = 14
# For `Valleys.reported`: the length of a run, and a price that random residuals seldom exceed.
RUN, CHANCE_LEVERAGE = 3, 2.2

STAGE = 10  # the factor by which the weight of the most precise rows grows between fits
MAX_MOVES = 8  # along a profile
FIRST_MOVE = 0.2  # the most that an error counts for in the first one
GROWTH = 2.5  # the greatest factor between one move and the next
CLOSE = 0.1  # the relative miss at which a move is finished by proportion
ROUGHLY = 0.06  # the deviance to within which a profile is followed

RADII = np.linspace(-2.25, 2.25, 10)[:, None]  # in errors, for those that are lopsided
NUDGE = 1e-6  # in errors, for the slopes of the nuisance parameters
# These are not determined when their error exceeds their value.
POSITIVE = ("decay_time", "decay_amplitude", "pi_pulse", "pulse_length", "rabi_frequency")


def search(curve: Curve, starts: Array, rival: Valleys | None = None) -> Valleys:
    """Fit a curve from `starts` that leave out its levels. See `Valleys` for the `rival`."""
    rows, data, starts, cap = curve.rows, curve.data, curve.levelled(starts), curve.weights.max()
    while cap < data.weights.max():  # Very precise rows come in by stages, or they trap a descent.
        eased = replace(data, weights=np.minimum(data.weights, cap))
        starts, cap = Valleys(curve, rows, eased, starts, rival).hopeful(), cap * STAGE
    first = Valleys(curve, rows, data, starts, rival)
    if rows.noise != "scatter":
        return first
    # The first fit shows the noise. A point draws the curve to itself, and so hides a share of its
    # own variance, which repeats of a setting divide between them.
    hidden = np.sum(first.slopes * (first.inverse @ first.slopes), axis=0)
    hidden = first.by_row(hidden) * hidden.size / rows.signal.size
    rows = reweighted(rows, first.by_row(first.means), hidden, first.patterned)
    return Valleys(curve, rows, rows.pooled(), first.hopeful(), rival)


class Valleys:
    """The fits in which descents from `starts` end, best first.

    `data` are the `rows`, pooled. `points` are the fits' parameters, and `scores` how far each lies
    above the best in deviance and handicap. Descents that will not beat a `rival` are cut short.
    """

    means: Array
    handicap: float

    def __init__(
        self,
        curve: Curve,
        rows: Measurements,
        data: Measurements,
        starts: Array,
        rival: Valleys | None,
    ) -> None:
        goal, size = np.inf, curve.u.size
        self.curve, self.rows, self.data = curve, rows, data
        if rival:
            behind = data.deviances(rival.means).sum()
            goal = behind + (rival.handicap - SUPPORT) * max(1, behind / size)
        bounds = curve.bounds[:, curve.shapes(starts)]
        points, deviances = minimise(curve, data, starts, bounds, curve.tolerance, goal)
        self.noise, handicaps = max(1, deviances.min() / size), curve.handicaps(points)
        scores = deviances + self.noise * handicaps
        order = np.argsort(scores)
        self.points, self.deviances = points[order], deviances[order]
        self.scores, self.best = scores[order] - scores.min(), self.points[0]
        self.bounds, self.handicap = bounds[:, order[0]], handicaps[order[0]]

        self.means, slopes = curve.trace(curve.u, self.best[:, None])
        self.precision = data.law.weight(data.allowed(self.means)) ** 0.5
        self.residuals = residuals = (data.signal - self.means) * self.precision
        self.slopes = slopes * self.precision
        # Whether neighbouring residuals stray together, more than chance explains.
        together = residuals[1:] @ residuals[:-1] * size**0.5
        self.patterned = bool(together > PLAUSIBLE * max(residuals @ residuals, size))
        # The inverse of the Fisher matrix, in which the bounds limit what the data do not.
        scale, matrix = scaled(self.slopes @ self.slopes.T, np.ptp(self.bounds, axis=0), 0)
        np.fill_diagonal(matrix, 1 + RIDGE)
        self.inverse = np.linalg.inv(matrix) * np.outer(scale, scale)

    def hopeful(self) -> Array:
        """The fits that could still be the best under other weights."""
        return self.points[self.scores < HOPELESS * self.noise]

    def by_row(self, values: Array) -> Array:
        """Values for each distinct setting, as values for each row."""
        return np.interp(self.rows.settings, self.data.settings, values)

    @cached_property
    def scatter(self) -> Scatter:
        """Pooling repeats shows a wrong curve best; keeping them apart shows drift between them."""
        free = int(np.all(self.best != self.bounds, axis=0).sum())
        views = [Scatter.about(self.means, self.data, free)]
        if self.rows.signal.size > self.means.size:
            views.insert(0, Scatter.about(self.by_row(self.means), self.rows, free))
        return replace(max(views, key=lambda view: view.variance), patterned=self.patterned)

    def _gains(self, weights: Array) -> Array:
        """For each setting, the deviance by which the best fit beats a baseline so weighted."""
        terms, data = self.curve.baseline, self.data
        baseline = np.linalg.solve(terms * weights @ terms.T, terms * weights @ data.signal) @ terms
        return data.deviances(baseline) - data.deviances(self.means)

    @cached_property
    def gains(self) -> Array:
        """For each setting, the deviance by which the best fit beats a signal with no feature."""
        return self._gains(self.data.weights)

    def is_glitch(self) -> bool:
        """Whether the signal rests on a single point."""
        others = self.gains < self.gains.max()
        return self._gains(self.data.weights * others) @ others < SUPPORT * self.scatter.variance

    def lead(self, other: Valleys) -> float:
        """By how much the best fit beats the `other`'s best, in units of its own noise."""
        own, others = (
            fit.rows.law.log_likelihood(fit.rows.allowed(fit.by_row(fit.means)))
            for fit in (self, other)
        )
        return float(2 * (own - others) / self.scatter.variance)

    def stands_out(self) -> bool:
        """An F test against the background, times the places searched.

        Stated noise counts as up to 30 extra degrees of freedom, and as only 4 when the scatter
        casts doubt on it.
        """
        dof, extra = self.scatter.dof, 0
        if self.data.noise != "scatter":
            extra = 4 if self.scatter.excessive else min(30, 4 + dof)
        noise = max(dof * max(self.scatter.dispersion, 1) + extra, 1)
        return (
            self.curve.trials
            * (1 + max(self.gains.sum() - self.handicap, 0) / noise) ** (-(dof + extra) / 2)
            < FALSE_ALARM
        )

    @cached_property
    def reported(self) -> Scatter:
        """The scatter, with the price of a poor fit that misses just where the estimate is made.

        That price is Newey and West's: the variance that the estimate gets from the residuals as
        they lie, in runs of neighbours, over that which it would get from random ones.
        """
        pulls = np.convolve(self.inverse[0] @ self.slopes * self.residuals, np.ones(RUN))
        leverage = pulls @ pulls / (RUN * self.inverse[0, 0] * self.scatter.variance)
        if self.scatter.poor and leverage > (1 if self.patterned else CHANCE_LEVERAGE):
            return replace(self.scatter, leverage=float(leverage))
        return self.scatter

    @cached_property
    def variance(self) -> float:
        """The rise in deviance that one standard deviation of a parameter makes."""
        gain = max(self.gains.sum() / self.scatter.variance, 2 * FLATTERY)
        return self.reported.widening**2 * gain / (gain - FLATTERY)

    def rivals(self, reach: float) -> list[float]:
        """The first parameter of each plausible fit that is not within `reach` of a better one."""
        kept: list[float] = []
        for value in self.points[self.scores < (PLAUSIBLE * self.reported.widening) ** 2, 0]:
            if all(abs(value - other) > reach for other in kept):
                kept.append(value)
        return sorted(kept)

    def intervals(self) -> Array:
        """The 90% profile interval of each wanted parameter, over all the fits near the best."""
        rise = (Z90 * self.scatter.student) ** 2 * self.variance
        wanted = np.arange(self.curve.lines).repeat(2)  # each moves down, and up
        errors = np.minimum(np.sqrt(self.inverse[wanted, wanted] * self.variance), FIRST_MOVE)
        errors[::2] *= -1
        shifts = (self.points - self.best)[:, wanted] / errors
        distances = shifts.max(1)
        good = np.flatnonzero((distances < 2 * PLAUSIBLE) & (self.scores < rise))
        # Descents that ended in the same place need one profile between them.
        places = 10 * distances.round() + self.curve.shapes(self.points)
        good = good[np.unique(places[good], return_index=True)[1]]
        reaches = shifts[good] + np.sqrt((rise - self.scores[good, None]) / self.variance)
        return self._profile(good[:, None], wanted, errors * reaches.max(0), rise).reshape(-1, 2)

    def _profile(self, good: np.ndarray, wanted: np.ndarray, moves: Array, rise: float) -> Array:
        """Move each `wanted` parameter until the least score of the `good` fits is up by `rise`.

        The other parameters are fitted again after each move. The `moves` are first guesses.
        """
        curve, fits, best = self.curve, self.points[good], self.best[wanted]
        bounds = curve.bounds[:, curve.shapes(self.points)[good]]
        moved = np.eye(self.best.size, dtype=bool)[wanted]
        following = self.inverse[wanted] / self.inverse[wanted, wanted, None]  # to first order
        tried = best
        for attempt in range(MAX_MOVES):
            ends = (best + moves).clip(*curve.searched)
            if attempt and np.all(abs(ends - tried) <= CLOSE * abs(tried - best)):
                break
            starts, tried = fits + following * (ends - tried)[:, None], ends
            held = np.where(moved, ends[:, None], bounds).reshape(2, -1, self.best.size)
            points, reached = minimise(curve, self.data, np.vstack(starts), held, ROUGHLY)
            fits = points.reshape(starts.shape)
            scores = reached.reshape(good.size, -1) - self.deviances[good] + self.scores[good]
            # Were the profile a parabola, the move should be this many times longer. Later moves
            # are more cautious, or a steep wall would throw them back and forth.
            ratio = (rise / np.maximum(scores.min(0), RIDGE)) ** (1.5 / (3 + attempt))
            moves = (ends - best) * ratio.clip(1 / GROWTH, GROWTH)
        return ends

    @np.errstate(all="ignore")
    def nuisance(self, line: int) -> dict[str, dict[str, float]]:
        """The other parameters by name, and their errors: infinite for any not determined."""
        covariance, best, values, errors = self.inverse * self.variance, self.best, {}, {}
        sigmas = covariance.diagonal() ** 0.5 + TINY
        nudged = best + NUDGE * np.vstack([0 * best, np.diag(sigmas)])
        # Errors may be lopsided, so each parameter also moves far, and the rest with it.
        far = best + RADII[..., None] * covariance / sigmas[:, None]
        allowed = np.all(far == far.clip(*self.bounds), axis=2)
        reached = self.curve.describe(far.reshape(-1, best.size).T, line)
        for name, row in self.curve.describe(nudged.T, line).items():
            slopes = (row[1:] - row[0]) / (NUDGE * sigmas)
            error, limit = np.sqrt(slopes @ covariance @ slopes), np.inf
            if name in POSITIVE:
                changes = (reached[name].reshape(RADII.size, -1) - row[0]) / RADII
                error, limit = abs(changes[allowed]).max(initial=error), row[0]
            values[name] = float(row[0])
            errors[name] = float(error) if 0 < error < limit else np.inf
        if "linewidth" in values:  # without ripples, nothing shows that the drive sets the width
            errors["rabi_frequency"] = np.inf
        return {"nuisance": values, "nuisance_error": errors}
