"""A Rabi line with a laboratory's flaws, and where a fit of it should start."""

import numpy as np

from .._checks import Array
from ..models.builtin import Rabi
from .curve import FREQUENCY, THOROUGH_SHARE, Curve
from .reading import Counts
from .units import written

LOG_WIDTH = 1  # its place among the parameters
BEYOND = 0.1  # the share of the scan by which a centre may lie outside it
MAX_AREA = 6  # in units of π
MAX_CELLS = 900  # in the grid on which a scan is screened
MAX_GAP = 8  # in widths; wider gaps in the scan are closed up, which keeps that grid small
STRONG = 1000  # the χ² against a flat line, above which a peak is beyond doubt


class Line(Curve):
    """A line of free width and pulse area, fading to a Lorentzian as coherence is lost.

    Its parameters are the centre, the logarithms of the width (the Rabi frequency) and of the
    area, the coherence and the levels.
    """

    name, cure, share = "line", "scan more finely", 0.9

    def __init__(self, data: Counts, search: tuple[float, float] | None) -> None:
        super().__init__(data)
        self.origin, self.unit = self.first, self.span
        low, high = (np.array(search or (-np.inf, np.inf)) - self.first) / self.span
        if low >= 1 or high <= 0:
            ends = (written(end, "Hz", self.span / 10) for end in self.hertz([0, 1]))
            raise ValueError(f"the range must overlap the scan, from {' to '.join(ends)}")
        self.lower = np.r_[max(low, -BEYOND), np.log([self.step / 2, np.pi / 4]), 0, 0, 0]
        self.upper = np.r_[min(high, 1 + BEYOND), np.log([2, MAX_AREA * np.pi]), 1, 1, 1]
        self.trials = 3 * self.u.size

    def shape(self, u: Array, *parameters: Array) -> Array:
        centre, log_width, log_area, coherence = parameters
        detuning = (u - centre) * np.exp(-log_width)
        coherent = Rabi(omega=0, b0=0.5, t=np.exp(log_area)).probability(detuning)
        return coherence * coherent + (1 - coherence) / (1 + detuning**2)

    def screen(self, thorough: bool) -> tuple[Array, Array]:
        """Lines of every width and area, slid along the scan. Only the best of each sort stay."""
        fineness = 3 if thorough else 1
        log_widths = np.arange(self.lower[LOG_WIDTH], 0.5, 0.2 / fineness)
        fits = np.hstack([self._slide(log_width, fineness) for log_width in log_widths])
        fits = fits[:, np.argsort(-fits[0])]
        gain, centre, log_width, log_area, coherence, low, high = fits
        # The sorts are the shapes, and the peaks and dips in each sixteenth of the scan.
        sorts = [log_area + coherence, 2 * np.round(16 * centre) + (high > low)]
        if thorough:  # and every combination of width, area, sign and place
            width = np.round(2 * log_width)
            place = centre * np.maximum(48, 4 * np.exp(-width / 2))  # a quarter width, or finer
            digits = np.round([width, np.exp(log_area) / 2, high > low, place])
            sorts.append(100.0 ** np.arange(4) @ digits)
        kept = np.unique(np.hstack([np.unique(sort, return_index=True)[1] for sort in sorts]))
        return gain[kept], fits[1:, kept].T

    def _slide(self, log_width: Array, fineness: int) -> Array:
        """Least squares by FFT at one width, for each area and centre.

        Returns a column for each promising fit: its gain, then its parameters.
        """
        areas = np.r_[1, np.arange(1, MAX_AREA - 0.1, 0.5 / fineness)]
        log_area = np.log(np.pi * areas)[:, None]
        coherence = np.r_[0, np.ones(areas.size - 1)][:, None]  # the first is a Lorentzian

        width = np.exp(log_width)
        places = np.r_[0, np.cumsum(np.diff(self.u).clip(max=MAX_GAP * width))]
        step = max(max(width / 4, self.step / 2) / fineness, places[-1] / MAX_CELLS)
        size = 2 ** int(np.ceil(np.log2(2 * (1 + BEYOND) * places[-1] / step + 2)))  # no wrapping
        grid, cells = np.fft.fftfreq(size) * size * step, np.round(places / step).astype(int)
        nearest = np.interp(grid, places, np.arange(places.size)).round().astype(int)
        centre = self.u[nearest] + grid - places[nearest]  # with the gaps opened again
        inside = (centre > self.lower[FREQUENCY] - step) & (centre < self.upper[FREQUENCY] + step)

        shots, excess = np.fft.rfft(
            [np.bincount(cells, self.shots, size), np.bincount(cells, self.excess, size)]
        )
        shape = self.shape(grid, np.zeros(1), log_width, log_area, coherence)
        once, twice = np.fft.rfft([shape, shape**2])
        sums = np.fft.irfft([shots * once, shots * twice, excess * once])
        (weight, square, overlap), total = sums[..., inside], self.shots.sum()
        spread = square - weight**2 / total + 1e-9 * total  # never quite zero
        contrast = (overlap / spread).clip(-1, 1)
        low = self.mean - contrast * weight / total
        gain = contrast * (2 * overlap - contrast * spread)
        fit = (gain, centre[inside], log_width, log_area, coherence, low, low + contrast)
        return np.array(np.broadcast_arrays(*fit))[:, gain >= THOROUGH_SHARE * gain.max(initial=0)]

    def clear(self, parameters: Array) -> bool:
        """One strong peak, finely sampled on both flanks. Anything less may be a side lobe."""
        centre, log_width, log_area, coherence, _, _ = parameters
        area = np.exp(log_area) / np.pi
        reach = np.exp(log_width) / min(area, 1)
        flanks = np.histogram(self.u, centre + reach * np.linspace(-1, 1, 5))[0]
        p = self.probability(parameters, self.u)
        strong = self.shots @ (p - self.mean) ** 2 > STRONG * self.mean * (1 - self.mean)
        unsplit = area < 1.5 or coherence < 0.1
        return strong and unsplit and flanks.min() >= 2

    def describe(self, parameters: Array) -> dict[str, float]:
        _, log_width, log_area, coherence, low, high = parameters
        rabi = np.exp(log_width) * self.span
        found = {"contrast": high - low, "offset": low, "rabi_frequency": rabi}
        if coherence > 0.2:  # a Lorentzian says nothing of the pulse
            found["pulse_length"] = np.exp(log_area) / (2 * np.pi * rabi)
        return found | {"coherence": coherence}

    def caveats(self, parameters: Array) -> tuple[str, ...]:
        inside = 0 <= parameters[FREQUENCY] <= 1
        return () if inside else ("The centre is extrapolated: it lies outside the scan.",)
