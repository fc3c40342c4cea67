"""The rows of an experiment, and the law of their noise."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._checks import Array
from ..inference.likelihood import Binomial, Normal

# A fitted probability stays this many clicks from 0 and 1, where the likelihood is too steep.
MARGIN = 1e-3
SAME = 1e-15  # settings that differ by less than this share differ by rounding alone


@dataclass(frozen=True, eq=False)
class Measurements:
    """An experiment's data, as :func:`tlsmetro.read_counts` returns them: an entry for each row.

    Attributes
    ----------
    kind : str
    settings : array
        Delays in seconds, frequencies in Hz, or amplitudes. None for a thermal table without them.
    signal : array
        The fraction of shots that clicked, or the analogue value.
    weights : array
        The shots, or else one over the variance of the signal.
    noise : str
        Where the errors come from: ``"shots"``, a ``"column"``, or the ``"scatter"`` about the fit.
    base : str
        The unit of the settings: ``"s"``, ``"Hz"``, or ``""`` for an amplitude.
    probability : bool
        Whether the signal's column is named as a probability.
    source : dict
        The file, the columns, the unit and the options that were used.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> data = tm.read_counts("decay", {"wait_us": [1, 2], "counts": [80, 60], "shots": 100})
    >>> data.signal, data.noise, data.source["x"]
    (array([0.8, 0.6]), 'shots', 'wait_us')
    """

    kind: str
    settings: Any
    signal: Array
    weights: Array
    noise: str
    base: str
    probability: bool = False
    source: dict[str, Any] = field(default_factory=dict)

    @property
    def shots(self) -> Array | None:
        """The shots of each row; None for an analogue signal."""
        return self.weights if self.noise == "shots" else None

    @property
    def counts(self) -> Array | None:
        """The clicks of each row; None for an analogue signal."""
        return np.round(self.signal * self.weights) if self.noise == "shots" else None

    @property
    def unit(self) -> str:
        """The unit of what this kind of experiment estimates."""
        unit = {"thermal": "K", "decay": "s"}.get(self.kind, "Hz")
        return unit if self.base else "cycles per unit"

    @cached_property
    def law(self) -> Binomial | Normal:
        """The likelihood of the rows, as a function of their predicted means."""
        if self.counts is None:
            return Normal(self.signal, self.weights**-0.5)
        return Binomial(self.counts, self.weights)

    def allowed(self, means: Array) -> Array:
        """Predicted means, kept between 0 and 1 if they are probabilities of a click.

        Parameters
        ----------
        means : array
            The predicted signal, with the rows on its last axis.

        Returns
        -------
        array

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> data = tm.read_counts("decay", {"wait_s": [2, 1, 2], "counts": [2, 8, 4], "shots": 10})
        >>> data.allowed(np.array([-1, 0.5, 2])).round(2)
        array([0. , 0.5, 1. ])
        """
        if self.noise != "shots":
            return means
        margin = MARGIN / self.weights
        return np.minimum(np.maximum(means, margin), 1 - margin)

    def deviances(self, means: Array) -> Array:
        """For each row, twice the log-likelihood that these means lose to a perfect fit.

        Parameters
        ----------
        means : array
            The predicted signal, with the rows on its last axis.

        Returns
        -------
        array

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> data = tm.read_counts("decay", {"wait_s": [2, 1, 2], "counts": [2, 8, 4], "shots": 10})
        >>> data.deviances(np.array([0.3, 0.8, 0.3])).round(1)
        array([0.5, 0. , 0.5])
        """
        return self.law.deviance(self.allowed(means))

    def pooled(self) -> Measurements:
        """The same data with one row for each distinct setting, in ascending order.

        Returns
        -------
        Measurements

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> data = tm.read_counts("decay", {"wait_s": [2, 1, 2], "counts": [2, 8, 4], "shots": 10})
        >>> data.pooled().counts
        array([8., 6.])
        """
        keys = np.zeros(self.signal.size) if self.settings is None else self.settings
        if np.all(np.diff(keys) > SAME * np.abs(keys[1:])):
            return self
        distinct, group = np.unique(keys, return_inverse=True)
        new = np.diff(distinct, prepend=-np.inf) > SAME * np.abs(distinct)  # 0.1 + 0.2 is 0.3
        merged = self.merged((np.cumsum(new) - 1)[group])
        return replace(merged, settings=None if self.settings is None else distinct[new])

    def merged(self, group: np.ndarray) -> Measurements:
        """The rows that share a number in `group` averaged into one, with no settings.

        Parameters
        ----------
        group : array of int
            For each row, the row of the result that it joins.

        Returns
        -------
        Measurements

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> data = tm.read_counts("decay", {"wait_s": [2, 1, 2], "counts": [2, 8, 4], "shots": 10})
        >>> data.merged([0, 0, 1]).shots
        array([20., 10.])
        """
        weights: Any = np.bincount(group, self.weights)
        signal = np.bincount(group, self.weights * self.signal) / weights
        return replace(self, settings=None, signal=signal, weights=weights)
