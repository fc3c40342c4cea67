"""The ideal fringe and line, dressed in nuisance parameters, and where a fit of each should start.

A curve is p = low + (high - low) * shape(u), where u runs from 0 to 1 over the scan. Its six
parameters are the frequency in units of the scan, three of the shape, then low and high.
"""

import numpy as np

from .._checks import Array
from ..models.builtin import Rabi, Ramsey
from .reading import Counts
from .units import written

MAX_FRINGES = 50_000  # over the scan, between the ends of the range searched
MAX_ALIASES = 100


class Curve:
    name: str
    origin: float  # the frequency in Hz is origin + unit * (the first parameter)
    unit: float
    bounds: Array  # lower and upper, for each parameter
    share: float  # of the best rough fit's gain, that another needs to be worth refining
    trials: float  # independent chances for noise to look like a signal

    def __init__(self, data: Counts) -> None:
        assert data.settings is not None
        self.counts, self.shots = data.counts, data.shots
        self.first, self.span = data.settings[0], np.ptp(data.settings)
        self.u = (data.settings - self.first) / self.span
        self.step = np.quantile(np.diff(self.u), 0.1, method="lower")
        self.mean = self.counts.sum() / self.shots.sum()
        self.excess = self.counts - self.mean * self.shots

    def shape(self, u: Array, x: Array, a: Array, b: Array, c: Array) -> Array:
        raise NotImplementedError

    def screen(self, thorough: bool) -> tuple[Array, Array]:
        """Rough fits over the whole range: the sum of squares each explains, and its parameters."""
        raise NotImplementedError

    def describe(self, parameters: Array) -> dict[str, float]:
        raise NotImplementedError

    def clear(self, parameters: Array) -> bool:
        """Whether a good fit with these parameters leaves no room for a very different one."""
        return True

    def probability(self, parameters: Array, u: Array) -> Array:
        *rest, low, high = parameters.T[..., None]
        return low + (high - low) * self.shape(u, *rest)

    def starts(self, thorough: bool = False) -> Array:
        """The rough fits that could prove best, or tie."""
        gain, parameters = self.screen(thorough)
        share = 0.3 if thorough else self.share
        most = np.clip(200_000 // self.u.size, 4, 2 * MAX_ALIASES)
        # The fewer the points, the more valleys there are, and the less each costs.
        order = np.argsort(-gain)[: max(most, thorough * 20_000 // self.u.size)]
        order = order[gain[order] >= share * gain.max() - 12 * self.mean * (1 - self.mean)]
        parameters[:, 4:] = parameters[:, 4:].clip(1e-3, 1 - 1e-3)
        return parameters[order].clip(*self.bounds)


class Fringe(Curve):
    """A Ramsey fringe of free phase, under the envelope exp(-a u - b u²)."""

    name, share = "fringe", 0.75

    def __init__(self, data: Counts, search: tuple[float, float] | None) -> None:
        super().__init__(data)
        self.origin, self.unit = 0.0, 1 / self.span
        nyquist = 0.5 / self.step
        low, high = np.multiply(search, self.span) if search else (0, min(nyquist, MAX_FRINGES))
        widest = min(MAX_ALIASES * nyquist, MAX_FRINGES)
        if high - low > widest * (1 + 1e-9):
            raise ValueError(
                f"the range may be at most {written(widest * self.unit, 'Hz')} wide for these "
                f"delays, whose Nyquist frequency is {written(nyquist * self.unit, 'Hz')}"
            )
        self.fastest = 0.5 / self.u[3]  # a decay must leave a few points of signal
        upper = [high, np.inf, 4 * self.fastest, 8 * self.fastest**2, 1, 1]
        self.bounds = np.array([[low, -np.inf, 0, 0, 0, 0], upper])
        self.trials = 6 * (1 + high - low)

    def shape(self, u: Array, x: Array, a: Array, b: Array, c: Array) -> Array:
        ideal = Ramsey(t=u, phase=a).probability(2 * np.pi * x)
        return 0.5 + (ideal - 0.5) * np.exp(-u * (b + c * u))

    def screen(self, thorough: bool) -> tuple[Array, Array]:
        # A periodogram under each of a few decays. Rounding u to a fine grid lets FFTs do the sums.
        low, high = self.bounds[:, 0]
        centre, band = (low + high) / 2, max(high - low, 2)
        size = 2 ** int(np.ceil(np.log2(48 * band)))
        cells = np.round(self.u * 8 * band).astype(int)
        index = np.arange(-size // 16, size // 16 + 1)
        x = (centre + index * 8 * band / size).clip(low, high)
        carrier = np.exp(2j * np.pi * centre * self.u)

        def sums(weights: Array, harmonic: int = 1) -> np.ndarray:
            grid = np.zeros(size, complex)
            np.add.at(grid, cells, weights * carrier**harmonic)
            return np.fft.ifft(grid, norm="forward")[harmonic * index]

        total, best, fits = self.shots.sum(), np.full(x.size, -1.0), np.zeros((x.size, 6))
        decays = 3.0 ** np.linspace(0, 4, 13 if thorough else 5)[1:]
        for decay in [0, *decays[(decays < 2 * self.fastest) & (decays * band < 1e5)]]:
            envelope = np.exp(-decay * self.u)
            wave, signal = sums(self.shots * envelope), sums(self.excess * envelope)
            # The normal equations for p = offset + Re(conj(amplitude) * envelope * exp(2πi x u)).
            norm = self.shots @ envelope**2 * (1 + 1e-6) - np.abs(wave) ** 2 / total + 1
            skew = sums(self.shots * envelope**2, 2) - wave**2 / total
            amplitude = 2 * (norm * signal - skew * signal.conj()) / (norm**2 - np.abs(skew) ** 2)
            gain = (amplitude.conj() * signal).real
            offset, half = self.mean - (amplitude.conj() * wave).real / total, np.abs(amplitude)
            phase = np.pi - np.angle(amplitude)
            fit = np.broadcast_arrays(x, phase, decay, 0, offset - half, offset + half)
            fits[gain > best] = np.transpose(fit)[gain > best]
            best = np.maximum(best, gain)
        peaks = (best > np.r_[-1, best[:-1]]) & (best >= np.r_[best[1:], -1])
        return best[peaks], fits[peaks]

    def describe(self, parameters: Array) -> dict[str, float]:
        x, phase, a, b, low, high = parameters
        phase += np.pi * (high < low) - 2 * np.pi * x * self.first / self.span
        rate = (a + np.sqrt(a**2 + 4 * b)) / 2
        return {
            "contrast": abs(high - low),
            "offset": (low + high) / 2,
            "phase": np.angle(np.exp(1j * phase)),
            "decay_time": self.span / rate if rate else np.inf,
        }


class Drift(Curve):
    """A decay from any level to any other, with no oscillation: what a fringe has to beat."""

    def __init__(self, data: Counts) -> None:
        super().__init__(data)
        self.bounds = np.array([[0] * 6, [0, 0, np.inf, np.inf, 1, 1]])

    def shape(self, u: Array, x: Array, a: Array, b: Array, c: Array) -> Array:
        return np.exp(-u * (b + c * u))

    def starts(self, thorough: bool = False) -> Array:
        first, last = ((self.counts + 0.5) / (self.shots + 1))[[0, -1]]
        return np.array([[0, 0, *rates, last, first] for rates in [(1, 0), (0, 3), (10, 0)]])


class Line(Curve):
    """A Rabi line of free width and pulse area, fading to a Lorentzian as coherence is lost."""

    name, share = "line", 0.9

    def __init__(self, data: Counts, search: tuple[float, float] | None) -> None:
        super().__init__(data)
        self.origin, self.unit = self.first, self.span
        low, high = (np.array(search) - self.first) / self.span if search else (-0.1, 1.1)
        if low >= 1 or high <= 0:
            ends = (written(f, "Hz", self.span / 10) for f in (self.first, self.first + self.span))
            raise ValueError(f"the range must overlap the scan, from {' to '.join(ends)}")
        lower = [max(low, -0.1), np.log(self.step / 2), np.log(np.pi / 4), 0, 0, 0]
        self.bounds = np.array([lower, [min(high, 1.1), np.log(2), np.log(6 * np.pi), 1, 1, 1]])
        self.trials = 3 * self.u.size

    def shape(self, u: Array, x: Array, a: Array, b: Array, c: Array) -> Array:
        detuning = (u - x) * np.exp(-a)  # in units of the Rabi frequency
        coherent = Rabi(omega=0, b0=0.5, t=np.exp(b)).probability(detuning)
        return c * coherent + (1 - c) / (1 + detuning**2)

    def screen(self, thorough: bool) -> tuple[Array, Array]:
        # Slide lines of every width and area along the binned scan, by FFT.
        fineness = 3 if thorough else 1
        widths = np.arange(self.bounds[0, 1], 0.5, 0.2 / fineness)
        area = np.log(np.pi * np.r_[1, np.arange(1, 5.9, 0.5 / fineness)])[:, None]
        coherence = np.r_[0, np.ones(area.size - 1)][:, None]
        total, found = self.shots.sum(), []
        for width in widths:
            # Gaps much wider than the line are closed up, which keeps the grid small.
            places = np.r_[0, np.cumsum(np.diff(self.u).clip(max=8 * np.exp(width)))]
            step = max(max(np.exp(width) / 4, self.step / 2) / fineness, places[-1] / 900)
            size = 2 ** int(np.ceil(np.log2(2.2 * places[-1] / step + 2)))
            cells = np.round(places / step).astype(int)
            binned = [np.bincount(cells, weights, size) for weights in (self.shots, self.excess)]
            shots, excess = np.fft.rfft(binned)
            grid = np.fft.fftfreq(size) * size * step
            shape = self.shape(grid, np.zeros(1), width, area, coherence)
            once, twice = np.fft.rfft([shape, shape**2])
            nearest = np.interp(grid, places, np.arange(places.size)).round().astype(int)
            x = self.u[nearest] + grid - places[nearest]
            inside = (x > self.bounds[0, 0] - step) & (x < self.bounds[1, 0] + step)
            sums = np.fft.irfft([shots * once, shots * twice, excess * once])[..., inside]
            spread = sums[1] - sums[0] ** 2 / total + 1e-9 * total
            contrast = (sums[2] / spread).clip(-1, 1)
            low = self.mean - contrast * sums[0] / total
            gain = contrast * (2 * sums[2] - contrast * spread)
            fit = np.broadcast_arrays(gain, x[inside], width, area, coherence, low, low + contrast)
            found.append([values[gain >= 0.3 * gain.max(initial=0)] for values in fit])
        fits = np.hstack(found)
        fits = fits[:, np.argsort(-fits[0])]
        # Keep the best of each shape, and the best peak and dip in each stretch of the scan.
        groups = [fits[3] + fits[4], 2 * np.round(16 * fits[1]) + (fits[6] > fits[5])]
        if thorough:  # and the best of every combination of place, width and area
            place = fits[1] * np.maximum(48, 4 * np.exp(-np.round(2 * fits[2]) / 2))
            cell = np.round([2 * fits[2], np.exp(fits[3]) / 2, fits[6] > fits[5], place])
            groups.append(100.0 ** np.arange(4) @ cell)
        kept = np.unique(np.hstack([np.unique(group, return_index=True)[1] for group in groups]))
        return fits[0, kept], fits[1:, kept].T

    def clear(self, parameters: Array) -> bool:
        # One strong peak, finely sampled on both flanks. Anything less may be a side lobe.
        x, width, area, coherence = parameters[:4]
        reach = np.exp(width) * max(1, np.pi / np.exp(area))
        p = self.probability(parameters, self.u)
        flanks = np.histogram(self.u, x + reach * np.linspace(-1, 1, 5))[0]
        strong = self.shots @ (p - self.mean) ** 2 > 1000 * self.mean * (1 - self.mean)
        return strong and flanks.min() >= 2 and (area < np.log(1.5 * np.pi) or coherence < 0.1)

    def describe(self, parameters: Array) -> dict[str, float]:
        _, width, area, coherence, low, high = parameters
        rabi = np.exp(width) * self.span
        found = {"contrast": high - low, "offset": low, "rabi_frequency": rabi}
        pulse = {"pulse_length": np.exp(area) / (2 * np.pi * rabi)} if coherence > 0.2 else {}
        return found | pulse | {"coherence": coherence}
