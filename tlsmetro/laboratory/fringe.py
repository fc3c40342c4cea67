"""A Ramsey fringe with a laboratory's flaws, and where a fit of it should start."""

import numpy as np

from .._checks import Array
from ..models.builtin import Ramsey
from .curve import FREQUENCY, MAX_ALIASES, Curve
from .reading import Counts
from .units import written

MAX_FRINGES = 50_000  # over the scan, between the ends of the range searched
CELLS = 8  # delays are rounded to this many cells a fringe, so that FFTs can do the sums
OVERSAMPLING = 6  # frequencies tried, at least, for each whole fringe in the range
MAX_DECAY_WORK = 1e5  # decay rate times fringes; past it, a decay is not screened


class _Grid:
    """Evenly spaced numbers of `fringes` from low to high, and Fourier sums at them."""

    def __init__(self, u: Array, low: float, high: float) -> None:
        centre, self.band = (low + high) / 2, max(high - low, 2)
        size = 2 ** int(np.ceil(np.log2(OVERSAMPLING * CELLS * self.band)))
        reach = size // (2 * CELLS)
        self.index = np.arange(-reach, reach + 1)
        self.fringes = (centre + self.index * CELLS * self.band / size).clip(low, high)
        self.cells = np.round(u * CELLS * self.band).astype(int)
        self.carrier, self.buffer = np.exp(2j * np.pi * centre * u), np.empty(size, complex)

    def sums(self, weights: Array, harmonic: int = 1) -> np.ndarray:
        """The sum over the scan of weights exp(2πi harmonic fringes u)."""
        self.buffer.fill(0)
        np.add.at(self.buffer, self.cells, weights * self.carrier**harmonic)
        return np.fft.ifft(self.buffer, norm="forward", out=self.buffer)[harmonic * self.index]


class Fringe(Curve):
    """A fringe of free phase, under the envelope exp(-exponential u - gaussian u²).

    Its parameters are the fringes over the scan, the phase, those two rates and the levels.
    """

    name, cure, share = "fringe", "space the delays unevenly", 0.75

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
        # A decay must leave a few points of signal: each rate may take e⁻² off the fourth.
        self.fastest = 2 / self.u[3]
        self.lower = np.array([low, -np.inf, 0, 0, 0, 0])
        self.upper = np.array([high, np.inf, self.fastest, self.fastest**2 / 2, 1, 1])
        self.trials = OVERSAMPLING * (1 + high - low)

    def shape(self, u: Array, *parameters: Array) -> Array:
        fringes, phase, exponential, gaussian = parameters
        ideal = Ramsey(t=u, phase=phase).probability(2 * np.pi * fringes)
        return 0.5 + (ideal - 0.5) * np.exp(-u * (exponential + gaussian * u))

    def screen(self, thorough: bool) -> tuple[Array, Array]:
        """The peaks of a periodogram, each under the best of a few decays."""
        grid = _Grid(self.u, self.lower[FREQUENCY], self.upper[FREQUENCY])
        decays = np.geomspace(1, 81, 13 if thorough else 5)[1:]
        best, fits = self._periodogram(grid, 0)
        for decay in decays[(decays < self.fastest / 2) & (decays * grid.band < MAX_DECAY_WORK)]:
            gain, fit = self._periodogram(grid, decay)
            best, fits = np.maximum(best, gain), np.where(gain > best, fit, fits)
        peaks = (best > np.r_[-1, best[:-1]]) & (best >= np.r_[best[1:], -1])
        return best[peaks], fits.T[peaks]

    def _periodogram(self, grid: _Grid, decay: float) -> tuple[Array, Array]:
        """Least squares at each frequency of the grid: the gains, and a row for each parameter."""
        # The normal equations for p = offset + Re(conj(amplitude) envelope exp(2πi fringes u)).
        # The small additions to `norm` keep them solvable at zero and at the Nyquist frequency.
        envelope, total = np.exp(-decay * self.u), self.shots.sum()
        wave, signal = grid.sums(self.shots * envelope), grid.sums(self.excess * envelope)
        norm = self.shots @ envelope**2 * (1 + 1e-6) - np.abs(wave) ** 2 / total + 1
        skew = grid.sums(self.shots * envelope**2, 2) - wave**2 / total
        amplitude = 2 * (norm * signal - skew * signal.conj()) / (norm**2 - np.abs(skew) ** 2)
        offset, half = self.mean - (amplitude.conj() * wave).real / total, np.abs(amplitude)
        fit = (grid.fringes, np.pi - np.angle(amplitude), decay, 0, offset - half, offset + half)
        return (amplitude.conj() * signal).real, np.array(np.broadcast_arrays(*fit))

    def describe(self, parameters: Array) -> dict[str, float]:
        fringes, phase, exponential, gaussian, low, high = parameters
        phase += np.pi * (high < low) - 2 * np.pi * fringes * self.first / self.span  # at no delay
        rate = (exponential + np.sqrt(exponential**2 + 4 * gaussian)) / 2  # to fall to 1/e
        return {
            "contrast": abs(high - low),
            "offset": (low + high) / 2,
            "phase": np.angle(np.exp(1j * phase)),
            "decay_time": self.span / rate if rate else np.inf,
        }

    def caveats(self, parameters: Array) -> tuple[str, ...]:
        return (f"Searched {self.searched()}; a faster fringe could pass for this one.",)


class Drift(Curve):
    """A decay from any level to any other, with no oscillation: what a fringe has to beat."""

    lower, upper = np.zeros(4), np.array([np.inf, np.inf, 1, 1])

    def shape(self, u: Array, *parameters: Array) -> Array:
        exponential, gaussian = parameters
        return np.exp(-u * (exponential + gaussian * u))

    def starts(self, thorough: bool = False) -> Array:
        first, last = ((self.counts + 0.5) / (self.shots + 1))[[0, -1]]
        return np.array([[*rates, last, first] for rates in [(1, 0), (0, 3), (10, 0)]])
