"""The most that a likelihood can be on a panel, between the nodes too.

Many shots make the likelihood far narrower than the gaps between nodes, but p itself stays smooth.
So the nodes tell the range of p, and no p in that range fits better than the one nearest the
observed rate.
"""

from __future__ import annotations

import numpy as np

from .._checks import Array
from ..quadrature.panels import ORDER
from .likelihood import Binomial

#: Between the nodes, p is allowed to leave their range by OVERSHOOT of it, plus DISTRUST times its
#: interpolation error, but by no more than WILDEST times that range.
OVERSHOOT, DISTRUST, WILDEST = 0.2, 1e3, 3
#: Below this share of its range, p's interpolation error is believed, with this factor of safety.
RESOLVED, SAFETY = 1e-4, 10
#: A panel's nodes in four runs, which share their ends.
QUARTERS = np.arange(6) + np.arange(0, ORDER - 1, 5)[:, None]
#: The mean of p draws a tangent's point of contact as strongly as this many shots do.
PULL = 2


@np.errstate(all="ignore")
def likelihood_ceiling(data: Binomial, p: Array, error: Array) -> Array:
    """A ceiling on ``data.kernel`` for each panel.

    Parameters
    ----------
    data : Binomial
    p : array of shape (panels, nodes, settings)
        For two unknowns, the nodes of a rectangle come row by row.
    error : array of shape (panels, settings)
        That of interpolating p.
    """
    least, most = p.min(1), p.max(1)
    spread = most - least
    margin = np.minimum(OVERSHOOT * spread + DISTRUST * error, WILDEST * spread)
    best = np.minimum(np.maximum(data.rates, least - margin), most + margin)
    ceiling = data.kernel(best, 1 - best)
    if data.shots.size == 1:
        return ceiling

    # That lets every setting be at its best at once, which is far too much for a long record. But
    # the log-likelihood is concave in p, so it also lies below any of its tangents. A tangent is
    # a sum of the p's, and as smooth as they are. Each quarter of the panel has its own.
    p = p.reshape(len(p), ORDER, -1)[:, QUARTERS].reshape(len(p), 4, -1, data.shots.size)
    resolved = (error < RESOLVED * spread)[:, None]
    # Any point of contact gives a bound. It is tightest near the rate if there are many shots.
    touching = (data.counts + PULL * p.mean(2)) / (data.shots + PULL)
    touching = np.where(resolved, touching.clip(p.min(2), p.max(2)), best[:, None])
    slope = data.score(touching, 1 - touching) * resolved
    rise = (p @ slope[..., None])[..., 0]
    margin = OVERSHOOT * np.ptp(rise, axis=2) + SAFETY * np.vecdot(abs(slope), error[:, None])
    start = data.kernel(touching, 1 - touching) - np.vecdot(touching, slope)
    return np.fmin(ceiling, (start + rise.max(2) + margin).max(1))
