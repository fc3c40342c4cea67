"""What a fringe and a line share: a shape between two free levels, over a scan scaled to 0..1."""

import numpy as np

from .._checks import Array
from .reading import Counts
from .units import written

# Places in a vector of parameters. Those between the frequency and the levels vary by curve.
FREQUENCY, LOW, HIGH = 0, -2, -1

MAX_ALIASES = 100  # a range may hold this many, and each needs a start of its own
THOROUGH_SHARE = 0.3  # takes the place of `Curve.share` in a thorough search
LUCK = 12  # the χ² by which noise may put the true valley behind in a rough fit
# Starts times rows. The fewer the rows, the more valleys there are, and the less each costs.
WORK, THOROUGH_WORK = 200_000, 20_000
MARGIN = 1e-3  # keeps a starting level off 0 and 1, where the likelihood is too steep


class Curve:
    """The click probability p = low + (high - low) * shape(u), where u runs from 0 to 1.

    `counts`, `shots` and `u` have one entry for each distinct setting, in ascending order.
    """

    name: str
    cure: str  # for rival fits
    origin: float  # the frequency in Hz is origin + unit * parameters[FREQUENCY]
    unit: float
    lower: Array  # bounds on the parameters
    upper: Array
    share: float  # of the best rough fit's gain, that another needs to be worth refining
    trials: float  # independent chances for noise to look like a signal

    def __init__(self, data: Counts) -> None:
        self.data, self.pooled = data, data.pooled()
        self.counts, self.shots = self.pooled.counts, self.pooled.shots
        settings = np.asarray(self.pooled.settings)
        self.first, self.span = settings[0], np.ptp(settings)
        self.u = (settings - self.first) / self.span
        self.step = np.quantile(np.diff(self.u), 0.1, method="lower")  # among the finest
        self.mean = self.counts.sum() / self.shots.sum()
        self.excess = self.counts - self.mean * self.shots

    def shape(self, u: Array, *parameters: Array) -> Array:
        """The curve from 0 to 1, given all its parameters but the levels."""
        raise NotImplementedError

    def screen(self, thorough: bool) -> tuple[Array, Array]:
        """Rough fits over the whole range: the sum of squares each explains, and its parameters."""
        raise NotImplementedError

    def describe(self, parameters: Array) -> dict[str, float]:
        """The nuisance parameters by name, in seconds and hertz."""
        raise NotImplementedError

    def caveats(self, parameters: Array) -> tuple[str, ...]:
        """What a user should know even of a good fit."""
        raise NotImplementedError

    def clear(self, parameters: Array) -> bool:
        """Whether a good fit with these parameters leaves no room for a very different one."""
        return True

    def probability(self, parameters: Array, u: Array) -> Array:
        *rest, low, high = parameters
        return low + (high - low) * self.shape(u, *rest)

    def hertz(self, frequencies: Array | list[float]) -> list[float]:
        return (self.origin + self.unit * np.asarray(frequencies)).tolist()

    def searched(self) -> str:
        """The range of frequencies, in words."""
        low, high = self.hertz([self.lower[FREQUENCY], self.upper[FREQUENCY]])
        return " to ".join(written(end, "Hz", (high - low) / 10) for end in (low, high))

    def starts(self, thorough: bool = False) -> Array:
        """The rough fits that could prove best, or tie."""
        gain, parameters = self.screen(thorough)
        share, most = self.share, np.clip(WORK // self.u.size, 4, 2 * MAX_ALIASES)
        if thorough:
            share, most = THOROUGH_SHARE, max(most, THOROUGH_WORK // self.u.size)
        order = np.argsort(-gain)[:most]
        order = order[gain[order] >= share * gain.max() - LUCK * self.mean * (1 - self.mean)]
        parameters[:, LOW:] = parameters[:, LOW:].clip(MARGIN, 1 - MARGIN)
        return parameters[order].clip(self.lower, self.upper)
