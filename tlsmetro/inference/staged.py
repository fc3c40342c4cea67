"""The posterior of a record whose fastest settings have too many fringes to search everywhere."""

from typing import cast

import numpy as np

from .._checks import Array
from .distribution import Prior
from .mesh import first_edges
from .panels import WEIGHTS, Panels
from .posterior import Posterior
from .record import Record

FRINGES = 1000  # settings with up to this many are searched over the whole support
DROPPED = 1e-9  # the probability that each stage before the last may leave out


class _Survivors:
    """A prior that the quadrature skips where an earlier posterior holds next to nothing."""

    def __init__(self, earlier: Posterior) -> None:
        panels = earlier._summary.panels
        masses = earlier.nodes()[1].reshape(panels.x.shape).sum(1)
        kept = masses.argsort()[np.sort(masses).cumsum() > DROPPED]
        self._prior, self._ends = earlier.prior, np.setxor1d(panels.low[kept], panels.high[kept])
        self._hints = np.r_[self._prior._hints, self._ends]

    def __getattr__(self, name: str) -> object:
        return getattr(self._prior, name)

    def _log_weights(self, panels: Panels) -> Array:
        inside = np.searchsorted(self._ends, panels.low + panels.width / 2) % 2
        return np.where(inside[:, None], self._prior._log_weights(panels), -1e200)


def subset(record: Record, which: np.ndarray) -> Record:
    """The record at some of its settings, by flat index."""
    model = record.model
    controls = {
        name: np.broadcast_to(values, model.shape).flat[which]
        for name, values in model.controls.items()
        if np.ndim(values)
    }
    return Record(model.replace(**controls), record.counts[:, which], record.shots[which])


def staged_posterior(record: Record, prior: Prior) -> Posterior:
    """Search with ever faster settings, each time only where the slower ones leave room."""
    edges = first_edges(record, prior.support, prior._hints)
    panels = Panels(edges[:-1], edges[1:])
    lengths = panels.stretch * WEIGHTS * (prior._log_weights(panels) > -50)
    fringes = lengths.ravel() @ abs(record.slopes(prior._open(panels.x))) / 2
    stages = np.ceil(np.log(np.maximum(fringes / FRINGES, 1)) / np.log(4))
    searched = prior
    for stage in np.unique(stages):
        posterior = Posterior(subset(record, np.flatnonzero(stages <= stage)), searched)
        posterior.prior = prior
        searched = cast(Prior, _Survivors(posterior))
    return posterior
