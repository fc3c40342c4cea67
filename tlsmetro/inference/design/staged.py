"""The posterior of a record whose fastest settings have too many fringes to search everywhere."""

from typing import cast

import numpy as np

from ..._checks import Array
from ..core.distribution import Prior
from ..core.mesh import first_edges
from ..core.panels import WEIGHTS, Panels
from ..core.record import Record
from ..posterior import Posterior

FRINGES = 1000  # settings with up to this many are searched over the whole support
DROPPED = 1e-9  # the probability that each stage before the last may leave out


class _Confined:
    """A prior that the quadrature skips outside some intervals, given by their sorted ends."""

    def __init__(self, prior: Prior, ends: Array) -> None:
        self._prior, self._ends, self._hints = prior, ends, np.r_[prior._hints, ends]

    def __getattr__(self, name: str) -> object:
        return getattr(self._prior, name)

    def __repr__(self) -> str:
        return repr(self._prior)

    def _log_density(self, x: Array) -> Array:
        return np.where(np.searchsorted(self._ends, x) % 2, self._prior._log_density(x), -np.inf)

    def _log_weights(self, panels: Panels) -> Array:
        inside = np.searchsorted(self._ends, panels.low + panels.width / 2) % 2
        return np.where(inside[:, None], self._prior._log_weights(panels), -1e200)


def _survivors(posterior: Posterior) -> Array:
    """The ends of intervals that hold all but DROPPED of the posterior."""
    panels = posterior._summary.panels
    masses = posterior.nodes()[1].reshape(panels.x.shape).sum(1)
    kept = masses.argsort()[np.sort(masses).cumsum() > DROPPED]
    return np.setxor1d(panels.low[kept], panels.high[kept])


def staged_posterior(record: Record, prior: Prior, window: Array | None = None) -> Posterior:
    """Search with ever faster settings, each time only where the slower ones leave room."""
    searched = prior if window is None else cast(Prior, _Confined(prior, window))
    edges = first_edges(record, prior.support, searched._hints)
    panels = Panels(edges[:-1], edges[1:])
    lengths = panels.stretch * WEIGHTS * (searched._log_weights(panels) > -50)
    fringes = lengths.ravel() @ abs(record.slopes(prior._open(panels.x))) / 2
    stages = np.ceil(np.log(np.maximum(fringes / FRINGES, 1)) / np.log(4))
    for stage in np.unique(stages):
        posterior = Posterior(record.subset(np.flatnonzero(stages <= stage)), searched)
        posterior.prior = prior
        searched = cast(Prior, _Confined(prior, _survivors(posterior)))
    return posterior
