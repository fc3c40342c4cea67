"""The curves that are fitted: each with its formula, its bounds and where its fits should start."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array
from ..models.response import Response
from .measurements import Measurements
from .units import written

Range = tuple[float, float] | None

REACH = 10  # an analogue level may lie this many times the data's spread beyond them
SHARE = 0.6  # of the best rough fit's gain, that another needs to be worth refining
LUCK = 12  # the χ² by which noise may put the true valley behind in a rough fit
HEAVY = 100  # times the lower quartile; no row weighs more at first, or it would drown the rest
MARGIN = 0.03  # of the signal's range; keeps a start off 0 and 1, where the likelihood is steep
RIDGE = 1e-10  # keeps a matrix invertible when two parameters have the same effect
FLAT = 1e-30  # stands for the spread of a signal that has none
ROUNDING = 1e-5  # of a template's sum of squares, in single precision

MAX_ALIASES = 100  # a range may hold this many, and each needs a start of its own
MAX_FRINGES = 50_000  # over the scan, between the ends of the range searched
CELLS = 4  # delays are rounded to this many cells a fringe, so that an FFT can do the sums
OVERSAMPLING = 6  # frequencies tried, at least, for each whole fringe in the range
SIDE_PEAKS = 15  # of a periodogram, that may be refined beside those of the aliases
RATES = np.array([0, 3, 9, 27, 81])  # the decays, over the scan, under which fringes are sought

FREEDOM = 2  # the deviance that a free exponent must gain
# A scan that ends before the tail leaves the exponent more room to follow noise, so its handicap
# grows between these times.
TAIL_UNSEEN = np.log([0.4, 0.8]), (FREEDOM, 4 * FREEDOM)
TIMES = 40  # decay times tried
LONGEST = 5  # in scans; a slower decay is a straight line, from which no time can be read


class Curve(Response):
    """A model of the signal against the setting, which is scaled to run from u = 0 to 1.

    The unknown x is the first parameter, and the others are controls. The last of them are
    `levels`: the signal is linear in these, so a rough fit can leave them to least squares.

    A curve may have a second *shape*, which frees what the bounds of the first one pin. Its
    handicap, which is added to its deviance, pays for that freedom.
    """

    feature: str  # what it is called in a note
    cure = ""  # for separate valleys that fit equally well, if the curve can have any
    levels: list[str]
    trials: float  # independent chances for noise to look like a signal
    limits = (-np.inf, np.inf)  # within which the first parameter is believed
    lines = 1  # so many of the first parameters are wanted
    sloping = False  # whether the signal must stand out from a straight line, or from a constant
    tolerance = 5e-3  # a descent ends when a step promises less deviance than this
    resolution = 0.1  # of x, for a posterior

    def __init__(self, rows: Measurements) -> None:
        self.rows = rows
        self.data = data = rows.pooled()
        self.first, self.span = data.settings[0], np.ptp(data.settings)
        self.u = (data.settings - self.first) / self.span
        self.step = np.sort(np.diff(self.u))[(self.u.size - 2) // 10]  # among the finest
        self.weights = np.minimum(data.weights, HEAVY * np.sort(data.weights)[self.u.size // 4])
        self.share = self.weights / self.weights.sum()
        self.mean = self.share @ data.signal
        # The constant, and the slope if there is one, orthonormal under those shares.
        powers = np.vander(self.u - self.share @ self.u, 1 + self.sloping).T
        self.baseline = powers / np.sqrt(powers**2 @ self.share)[:, None]
        self.excess = data.signal - self.baseline @ (self.share * data.signal) @ self.baseline
        # Rough fits measure the signal in the spread of its excess, so that a perfect one gains 1.
        self.spread = np.sqrt(self.share @ self.excess**2) + FLAT

    def declare(self, *shapes: dict[str, Any]) -> None:
        """Name the parameters, with their bounds in each shape. The levels are added here."""
        signal = self.data.signal
        reach = REACH * (np.ptp(signal) or 1)
        room = (
            (0, 1) if self.data.noise == "shots" else (signal.min() - reach, signal.max() + reach)
        )
        self.names = [*shapes[0], *self.levels]
        rows = [[shape.get(name, room) for name in self.names] for shape in shapes]
        self.bounds = np.transpose(rows, (2, 0, 1))  # (lower or upper, shape, parameter)
        self.searched: Any = self.bounds[:, 0, 0]
        self.believed = self.searched.clip(*self.limits)

    @property
    def covered(self) -> str:
        """The range in which the estimate may lie, in words."""
        low, high = self.value(self.believed)
        return " to ".join(written(end, self.data.unit, (high - low) / 10) for end in (low, high))

    def trace(self, u: Array, parameters: Any) -> tuple[Array, list[Any]]:
        """The mean signal at u, and its slope in each parameter."""
        raise NotImplementedError

    def describe(self, parameters: Array, line: int) -> dict[str, Array]:
        """The nuisance parameters by name, in seconds and hertz."""
        raise NotImplementedError

    def value(self, x: ArrayLike) -> Array:
        """What the first parameter stands for, in seconds or hertz."""
        raise NotImplementedError

    def probability(self, x: Any, /, setting: Any, **others: Any) -> Array:
        """The mean signal at delays in seconds, or at drives in hertz."""
        u = np.subtract(setting, self.first) / self.span
        u, *parameters = np.broadcast_arrays(u, x, *(others[n] for n in self.names[1:]))
        return self.trace(u, np.array(parameters))[0].clip(*self.bounds[:, 0, -1])

    def shapes(self, points: Array) -> np.ndarray:
        """Which shape each fit has: 0 or 1."""
        lower, upper = self.bounds[:, 0]
        return 1 * (points != lower)[:, lower == upper].any(1)

    def handicaps(self, points: Array) -> Any:
        """What is added to the deviance of each fit, for the freedom that it has taken."""
        return np.zeros(len(points))

    def levelled(self, starts: Array) -> Array:
        """The `starts`, completed by the levels that least squares gives them."""
        n = len(self.levels)
        flat = np.hstack([starts, np.zeros((len(starts), n))])
        basis = np.stack(self.trace(self.u, flat.T[..., None])[1][-n:], 1)
        weighted = basis * self.share
        excess = weighted @ (self.data.signal - self.mean)[:, None]
        levels = (
            self.mean + np.linalg.solve(weighted @ basis.mT + RIDGE * np.eye(n), excess)[..., 0]
        )
        margin = MARGIN * np.ptp(self.data.signal) * np.array([1, -1])
        return np.hstack([starts, levels.clip(*self.bounds[:, 0, -1] + margin)])

    def terms(self, excess: Array) -> Array:
        """What a rough fit sums over the rows: the weights times 1, the excess and the baseline."""
        return self.share * np.array([np.ones(excess.size), excess / self.spread, *self.baseline])

    def promising(self, gains: Array, most: int) -> Any:
        """The indices of the peaks in a grid of rough fits that are worth refining, best first."""
        nearby = gains.copy()  # becomes the best among each fit's neighbours
        for axis in range(gains.ndim):
            view = nearby.swapaxes(0, axis)
            view[1:] = np.maximum(view[1:], view[:-1])
            view[:-1] = np.maximum(view[1:], view[:-1])
        best, size = gains.max(), self.u.size
        least = SHARE * best - LUCK * max(1 - best, 0) / size
        peaks = np.flatnonzero(gains >= np.maximum(nearby, least))
        order = np.argsort(-gains.flat[peaks])[:most]
        return np.unravel_index(peaks[order], gains.shape)

    def gain(self, squares: Array, sums: Array) -> Array:
        """The share of the excess that a template explains, at its best height and baseline.

        `sums` are those of the template times each of `terms`, and `squares` that of its square
        times the first.
        """
        norm = (1 + ROUNDING) * squares - (sums[2:] ** 2).sum(0) + ROUNDING**2
        room = (self.bounds[:, 0, -1] - self.mean) / self.spread
        height = (sums[1] / norm).clip(*room.tolist())
        return height * (2 * sums[1] - height * norm)


class Fringe(Curve):
    """A cosine of free phase between two levels, which fades exponentially, as a Gaussian or both.

    signal = low + (high - low) [1 - exp(-exponential u - gaussian u²) cos(2π fringes u + phase)]/2
    """

    feature, cure, levels = "fringe", "space the settings unevenly", ["low", "high"]

    def __init__(self, rows: Measurements, search: Range) -> None:
        super().__init__(rows)
        nyquist = 0.5 / self.step
        low, high = np.multiply(search, self.span) if search else (0, min(nyquist, MAX_FRINGES))
        widest = min(MAX_ALIASES * nyquist, MAX_FRINGES)
        if high - low > widest * (1 + 1e-9):
            raise ValueError(
                f"the range may be at most {written(widest / self.span, 'Hz')} wide for these "
                f"delays, whose Nyquist frequency is {written(nyquist / self.span, 'Hz')}"
            )
        # A decay must leave a few points of signal: each rate may take e⁻² off the fourth.
        self.fastest = fastest = 2 / self.u[3]
        fading = {"exponential": (0, fastest), "gaussian": (0, fastest**2 / 2)}
        self.declare({"fringes": (low, high), "phase": (-20, 20)} | fading)
        self.trials = OVERSAMPLING * (1 + high - low)

    def trace(self, u: Array, parameters: Any) -> tuple[Array, list[Any]]:
        fringes, phase, exponential, gaussian, low, high = parameters
        turns = 2 * np.pi * u
        angle, envelope = fringes * turns + phase, np.exp(-u * (exponential + gaussian * u)) / 2
        wave, contrast = envelope * np.cos(angle), high - low
        turning, fading = contrast * envelope * np.sin(angle), contrast * wave * u
        slopes = [turns * turning, turning, fading, fading * u, 0.5 + wave, 0.5 - wave]
        return low + contrast * slopes[-1], slopes

    def starts(self) -> Array:
        """The peaks of a periodogram, under a few decays."""
        u, (low, high) = self.u, self.searched
        band, rates = max(high - low, 2), RATES[self.fastest > 2 * RATES]
        size = 2 ** int(np.log2(OVERSAMPLING * CELLS * band) + 1)
        envelopes = np.exp(-np.outer(u, rates))
        shifted = self.terms(self.excess)[1] * np.exp(-2j * np.pi * low * u)
        cells = np.zeros((size, rates.size), complex)
        np.add.at(cells, np.round(u * CELLS * band).astype(int), shifted[:, None] * envelopes)
        sums = np.fft.fft(cells, axis=0)[: size // CELLS + 1]
        gains = 2 * np.abs(sums) ** 2 / (self.share @ envelopes**2)
        # Two peaks for each Nyquist frequency in the range, and those that a gap in the scan makes.
        aliases = int(4 * band * self.step) + SIDE_PEAKS
        index, rate = self.promising(gains, aliases)
        fringes = low + index * CELLS * band / size
        return np.transpose([fringes, np.angle(-sums[index, rate]), rates[rate], 0 * rate])

    def value(self, x: ArrayLike) -> Array:
        return np.divide(x, self.span)

    def describe(self, parameters: Array, line: int) -> dict[str, Array]:
        fringes, phase, exponential, gaussian, low, high = parameters
        angular = 2 * np.pi * fringes / self.span
        phase = phase + np.pi * (high < low) - angular * self.first  # at no delay
        rate = (exponential + np.sqrt(exponential**2 + 4 * gaussian)) / 2  # to fall to 1/e
        found = {
            "contrast": abs(high - low),
            "offset": (low + high) / 2,
            "phase": np.angle(np.exp(1j * phase)),
            "decay_time" if self.data.base else "decay_amplitude": self.span / rate,
        }
        if self.data.kind == "oscillation":  # half a turn on from the extremum nearest to no pulse
            found["pi_pulse"] = (np.pi - np.arctan(np.tan(phase))) / angular
        return found


class Decay(Curve):
    """A decay from one level to another, with the exponent n = 1 unless the data want another.

    signal = end + (start - end) exp[(first/T)ⁿ - (t/T)ⁿ], and the first parameter is ln(T/span).
    """

    feature, levels, trials = "decay", ["start", "end"], 3

    def __init__(self, rows: Measurements) -> None:
        super().__init__(rows)
        times = np.log([self.u[1] / 2, LONGEST])
        self.declare(*({"log_time": times, "exponent": ends} for ends in [(1, 1), (0.5, 4)]))

    def trace(self, u: Array, parameters: Any) -> tuple[Array, list[Any]]:
        log_time, exponent, start, end = parameters
        lead = max(self.first / self.span, 1e-100)  # the first delay
        then, now = np.log(lead) - log_time, np.log(u + lead) - log_time
        before, after = np.exp(exponent * then), np.exp(exponent * now)
        left = np.exp(before - after)
        height = (start - end) * left
        stretching = (before * then - after * now) * height
        return end + height, [exponent * (after - before) * height, stretching, left, 1 - left]

    def starts(self) -> Array:
        """The best of many exponentials, as it is and stretched."""
        shortest, longest = self.searched
        log_times, terms = np.linspace(shortest, longest, TIMES), self.terms(self.excess)
        templates = np.exp(-self.u[:, None] / np.exp(log_times))
        best = log_times[self.gain(terms[0] @ templates**2, terms @ templates).argmax()]
        return np.array([[best, 1], [best, 1.01]])

    def handicaps(self, points: Array) -> Array:
        return self.shapes(points) * np.interp(points[:, 0], *TAIL_UNSEEN)

    def value(self, x: ArrayLike) -> Array:
        return np.exp(x) * self.span

    def describe(self, parameters: Array, line: int) -> dict[str, Array]:
        _, exponent, start, end = parameters
        found = {"contrast": start - end, "offset": end}
        return found if exponent[0] == 1 else found | {"exponent": exponent}
