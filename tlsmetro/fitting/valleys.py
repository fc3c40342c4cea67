"""The best fits of a curve, and what can be said of its parameters around them."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from .._checks import Array
from .curves import Curve
from .descent import HOPELESS, RIDGE, minimise, scaled
from .measurements import Measurements
from .scatter import PLAUSIBLE, Z90, Scatter, reweighted

FALSE_ALARM = 0.003  # the chance that data with no feature may have of giving an estimate
SUPPORT = 12  # the least deviance by which one fit must beat another to be taken seriously
# The deviance that the search itself wins from noise. A weak signal owes that much of its height
# to luck, and its error bar is widened to that of the signal without it.
FLATTERY = 14
# For `Valleys.reported`: the length of a run, and a price that random residuals seldom exceed.
RUN, CHANCE_LEVERAGE = 3, 2.2

MAX_MOVES = 8  # along a profile
FIRST_MOVE = 0.2  # the most that an error counts for in the first one
GROWTH = 2.5  # the greatest factor between one move and the next
CLOSE = 0.1  # the relative miss at which a move is finished by proportion
ROUGHLY = 0.03  # the deviance to within which a profile is followed

NUDGE = 1e-6  # in errors, for the slopes of the nuisance parameters
# These are not determined when their error exceeds their value.
POSITIVE = ("decay_time", "decay_amplitude", "pi_pulse", "pulse_length", "rabi_frequency")


def search(curve: Curve, starts: Array, rival: Valleys | None = None) -> Valleys:
    """Fit a curve from `starts` that leave out its levels. See `Valleys` for the `rival`."""
    # From a flat signal, the first step of a descent is the least-squares fit of the levels alone.
    rows, flat = curve.rows, np.full((len(starts), len(curve.levels)), curve.mean)
    first = Valleys(curve, rows, np.hstack([starts, flat]), rival)
    if rows.noise != "scatter":
        return first
    # The first fit shows the noise, and a second one uses it. A point draws the curve to itself,
    # and so hides a share of its own variance, which repeats of a setting divide between them.
    hidden = np.sum(first.slopes * (first.inverse @ first.slopes), axis=0)
    hidden = first.by_row(hidden) * hidden.size / rows.signal.size
    rows = reweighted(rows, first.by_row(first.means), hidden, first.patterned)
    return Valleys(curve, rows, first.points[first.scores < HOPELESS * first.noise], rival)


class Valleys:
    """The fits in which descents from `starts` end, best first.

    `data` are the `rows`, pooled. `points` are the fits' parameters, and `scores` how far each lies
    above the best in deviance and handicap. Descents that will not beat a `rival` are cut short.
    """

    means: Array
    handicap: float

    def __init__(
        self, curve: Curve, rows: Measurements, starts: Array, rival: Valleys | None
    ) -> None:
        data, goal, size = rows.pooled(), np.inf, curve.u.size
        self.curve, self.rows, self.data = curve, rows, data
        if rival:
            behind = data.deviances(rival.means).sum()
            goal = behind + (rival.handicap - SUPPORT) * max(1, behind / size)
        bounds = curve.bounds[:, curve.shapes(starts)]
        points, deviances = minimise(curve, data, starts, bounds, goal)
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
    def gain(self) -> float:
        """The deviance by which the best fit beats a signal with no feature in it."""
        return self._gains(self.curve.share).sum()

    def is_glitch(self) -> bool:
        """Whether the signal rests on a single point."""
        others = np.arange(self.means.size) != self._gains(self.curve.share).argmax()
        return self._gains(self.curve.share * others) @ others < SUPPORT * self.scatter.variance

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
            * (1 + max(self.gain - self.handicap, 0) / noise) ** (-(dof + extra) / 2)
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
        gain = max(self.gain / self.scatter.variance, 2 * FLATTERY)
        return self.reported.widening**2 * gain / (gain - FLATTERY)

    def rivals(self, reach: float) -> list[float]:
        """The first parameter of each plausible fit that is not within `reach` of a better one."""
        kept: list[float] = []
        for value in self.points[self.scores < (PLAUSIBLE * self.reported.widening) ** 2, 0]:
            if all(abs(value - other) > reach for other in kept):
                kept.append(value)
        return sorted(kept)

    def intervals(self) -> Array:
        """The 90% profile interval of each wanted parameter, over all the fits near the best.

        A parameter is moved, and the rest fitted again, until the best score has risen enough.
        """
        curve, rise = self.curve, (Z90 * self.scatter.student) ** 2 * self.variance
        wanted, sides = np.arange(2 * curve.lines) // 2, np.tile([-1, 1], curve.lines)
        variances, best = self.inverse[wanted, wanted], self.best[wanted]
        errors = np.minimum(np.sqrt(variances * self.variance), FIRST_MOVE)
        shifts = (self.points[:, wanted] - best) / errors * sides
        good = np.flatnonzero((shifts.max(1) < 2 * PLAUSIBLE) & (self.scores < rise))
        # Descents that ended in the same place need one profile between them.
        places = 10 * np.round(shifts.max(1)) + curve.shapes(self.points)
        good = good[np.unique(places[good], return_index=True)[1]]
        fits, scores = self.points[good].repeat(wanted.size, 0), self.scores[good, None]
        moves = sides * errors * np.max(shifts[good] + np.sqrt((rise - scores) / self.variance), 0)
        bounds, ends = curve.bounds[:, curve.shapes(fits)], (best + moves).clip(*curve.searched)
        each = np.arange(len(fits)) % wanted.size  # the move that each fit makes
        for attempt in range(MAX_MOVES):
            bounds[:, np.arange(len(fits)), wanted[each]] = ends[each]
            following = self.inverse[wanted] * ((ends - best) / variances)[:, None]
            reached = minimise(curve, self.data, fits + following[each], bounds, np.inf, ROUGHLY)[1]
            risen = np.min(reached.reshape(good.size, -1) - self.deviances[good, None] + scores, 0)
            # Were the profile a parabola, the move should be this many times longer. Later moves
            # are more cautious, or a steep wall would throw them back and forth.
            ratio = (rise / np.maximum(risen, RIDGE)) ** (1.5 / (3 + attempt))
            tried = ends
            ends = (best + (ends - best) * ratio.clip(1 / GROWTH, GROWTH)).clip(*curve.searched)
            if np.all(abs(ends - tried) <= CLOSE * abs(tried - best)):
                break
        return ends.reshape(-1, 2)

    @np.errstate(all="ignore")
    def nuisance(self, line: int) -> tuple[dict[str, float], dict[str, float]]:
        """The other parameters by name, and their errors: infinite for any not determined."""
        covariance, values, errors = self.inverse * self.variance, {}, {}
        nudges = NUDGE * covariance.diagonal() ** 0.5
        nearby = self.best[:, None] + np.c_[0 * nudges, np.diag(nudges)]
        for name, row in self.curve.describe(nearby, line).items():
            slopes = np.where(nudges > 0, (row[1:] - row[0]) / nudges, 0)
            error, limit = np.sqrt(slopes @ covariance @ slopes), np.inf
            if name in POSITIVE:  # its errors are lopsided, so try two of them to each side
                far = self.best + np.outer([-2, 2], covariance @ slopes / error)
                reached = self.curve.describe(far.clip(*self.bounds).T, line)[name]
                error, limit = max(error, *np.abs(reached - row[0]) / 2), row[0]
            values[name] = float(row[0])
            errors[name] = float(error) if 0 < error < limit else np.inf
        if "linewidth" in values:  # without ripples, nothing shows that the drive sets the width
            errors["rabi_frequency"] = np.inf
        return values, errors
