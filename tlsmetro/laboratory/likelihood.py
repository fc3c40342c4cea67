"""The binomial deviance: judging a fit by it, minimising it, and profiling it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, rel_entr, stdtrit

from .._checks import Array
from .curves import Curve
from .reading import Counts

Z90 = 1.6448536269514722  # half of a 90% interval, in standard deviations
EDGE = 1e-15  # keeps log p and log(1 - p) finite


def deviances(counts: Array, shots: Array, p: Array | float) -> Array:
    """For each row, twice the log-likelihood that p loses to a perfect fit."""
    p = np.clip(p, EDGE, 1 - EDGE)
    lost = rel_entr(counts, shots * p) + rel_entr(shots - counts, shots * (1 - p))
    return np.maximum(2 * lost, 0)


@dataclass(frozen=True)
class Scatter:
    """How far the data stray from a fit, against what shot noise allows."""

    deviance: float
    dof: int
    dispersion: float  # Pearson's χ² per degree of freedom, which few counts do not bias
    p_value: float

    @classmethod
    def about(cls, p: Array, data: Counts, parameters: int) -> "Scatter":
        deviance, dof = float(deviances(data.counts, data.shots, p).sum()), p.size - parameters
        if dof < 1:
            return cls(deviance, 0, 1.0, 1.0)
        variance = data.shots * np.maximum(p * (1 - p), EDGE)
        pearson = np.sum((data.counts - data.shots * p) ** 2 / variance)
        # Few counts make χ² spread more widely than its usual law, by this factor in variance.
        spread = 1 + np.mean(np.maximum(0.5 - 3 * p * (1 - p), 0) / np.maximum(variance, 0.2))
        return cls(deviance, dof, pearson / dof, float(chdtrc(dof / spread, pearson / spread)))

    @property
    def excessive(self) -> bool:
        return self.p_value < 0.1

    @property
    def poor(self) -> bool:
        return self.p_value < 1e-3

    @property
    def widening(self) -> float:
        """The factor by which the error grows."""
        return float(np.sqrt(self.dispersion)) if self.excessive else 1.0

    @property
    def sigma(self) -> float:
        """The same for intervals, by Student's law when the scatter had to be estimated."""
        return self.widening * (float(stdtrit(self.dof, 0.95)) / Z90 if self.excessive else 1)


def minimise(curve: Curve, starts: Array, *, pinned: bool = False) -> tuple[Array, Array, Array]:
    """Fisher scoring, damped as by Levenberg and Marquardt, from many starts at once.

    Returns the parameters, the deviances and the Fisher matrices. `pinned` holds the frequency.
    """
    k, n, eye = curve.counts, curve.shots, np.eye(6)

    def expand(points: Array) -> tuple[Array, Array, Array]:
        steps = np.array([1e-5 * curve.step, 1e-6, 1e-6, 1e-6])
        steps[0] = max(steps[0], 1e-12 * np.abs(points[:, 0]).max())
        nearby = points[:, None, :4] + eye[:5, :4] * steps  # the last is the point itself
        shapes = curve.shape(curve.u, *np.moveaxis(nearby, -1, 0)[..., None])
        shape, low, high = shapes[:, 4:], points[:, 4, None, None], points[:, 5, None, None]
        slopes = (high - low) * (shapes[:, :4] - shape) / steps[:, None]
        jacobian = np.concatenate([slopes, 1 - shape, shape], axis=1)
        p = (low + (high - low) * shape).clip(EDGE, 1 - EDGE)
        score = (jacobian * ((k - n * p) / (p * (1 - p)))).sum(-1)
        weight = n / (p * (1 - p) + 0.03 / n)  # stays finite on rows at 0% and 100%
        return deviances(k, n, p[:, 0]).sum(-1), score, (jacobian * weight) @ jacobian.mT

    points = starts.copy()
    deviance, score, fisher = expand(points)
    damping, live = np.full(len(points), 1e-3), np.arange(len(points))
    for iteration in range(150):
        held = np.where(score < 0, points <= curve.bounds[0], points >= curve.bounds[1])[live]
        held[:, 0] |= pinned
        free = ~held / np.sqrt(np.einsum("bii->bi", fisher[live]) + 0.1)
        matrix = fisher[live] * free[:, None] * free[..., None] + damping[live, None, None] * eye
        step = free * np.linalg.solve(matrix, (free * score[live])[..., None])[..., 0]
        trial = (points[live] + step).clip(*curve.bounds)
        promised, new = (step * score[live]).sum(-1), expand(trial)
        gained = deviance[live] - new[0]
        better = gained > 0
        for old, values in zip((points, deviance, score, fisher), (trial, *new), strict=True):
            old[live[better]] = values[better]
        damping[live] = np.maximum(damping[live] * np.where(gained > promised / 4, 0.2, 6), 1e-10)
        noise = max(1, deviance.min() / k.size)
        # A start that is far behind and closing slowly will not catch up.
        behind = 0 if pinned or iteration < 4 else deviance[live] - deviance.min() - 100 * noise
        live = live[promised > np.maximum(1e-3 * noise, behind / 100)]
        if not live.size:
            break
    return points, deviance, fisher


def profile(curve: Curve, best: Array, fisher: Array, targets: Array) -> tuple[Array, Array]:
    """Move the frequency, refitting the rest, until the deviance has risen by each target squared.

    Negative targets go downwards. A move ends early at the edge of the range searched.
    Returns the parameters and the deviances reached.
    """
    least = deviances(curve.counts, curve.shots, curve.probability(best, curve.u)).sum()
    points, reached = np.tile(best, (targets.size, 1)), np.zeros(targets.size)
    move = (targets / np.sqrt(fisher[0, 0] + 1e-12)).clip(-0.2, 0.2)
    near, far = np.zeros(targets.size), np.full(targets.size, np.inf)  # these bracket each move
    live = np.arange(targets.size)
    for _ in range(20):
        points[live, 0] = (best[0] + move[live]).clip(*curve.bounds[:, 0])
        points[live], reached[live], _ = minimise(curve, points[live], pinned=True)
        ratio = np.abs(targets) / np.sqrt(np.maximum(reached - least, 1e-12))
        size = np.abs(points[:, 0] - best[0])
        near, far = np.where(ratio > 1, size, near), np.where(ratio > 1, far, size)
        at_edge = (points[:, 0] != best[0] + move) & (ratio > 1)
        live = live[((np.abs(ratio - 1) > 0.02) & ~at_edge & (near < 0.98 * far))[live]]
        guess = size * np.minimum(ratio, 2.5)
        halfway = np.minimum((near + far) / 2, 2 * size)
        guess = np.where((guess > near) & (guess < far), guess, halfway)
        move[live] = np.copysign(guess, targets)[live]
        if not live.size:
            break
    close = np.abs(ratio - 1) <= 0.02  # finish these by proportion
    points[close, 0] = (best[0] + move * ratio).clip(*curve.bounds[:, 0])[close]
    return points, reached
