"""What every density of the unknown can do, be it a prior or a posterior."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array
from .._numerics import chunks
from .._progress import progress
from ..models.mesh import search_range
from ..models.model import Model, Values
from ..quadrature.average import average
from ..quadrature.density import Density
from ..quadrature.integral import Integral
from ..quadrature.panels import ORDER, WEIGHTS
from ..quadrature.refine import FEWEST_NUMBERS, TOLERANCE, integrate

#: One integration gives probabilities to about 1e-11. A tail that holds less than this share is
#: integrated again on its own, so that its quantiles keep their digits.
FAR_TAIL = 1e-6
#: In an average no node stands for more probability than this, so that no larger window is missed.
FINEST_WINDOW = 8e-4
#: Rounds in which the function is searched for the foot of a pole, where the prior is faint too.
LOOKS = 3
#: A mean direction does not exist if the mean of exp(i angle) is shorter than this.
NO_DIRECTION = 1e-9
#: A step in the log-density across a kink, above which the density jumps there.
JUMP = 1e-3
#: The density is compared on both sides of a kink, near and far, in units of its uncertainty.
BESIDE = np.array([[-10, 10], [-1000, 1000]])
LINEAR = 105  # a density that grows by more than this from near to far has a zero of higher order
#: A numerical score is noisy: within this share of the bulk of a singular point, and by this.
SCORE_BLUR, SCORE_TOLERANCE = 1e-3, 1e-9


class Prior(Density):
    """A probability density for the unknown. All priors and posteriors share these methods.

    To make your own, pass its logarithm to :class:`CustomPrior`, or subclass this: set `support`
    and define ``log_density(x)`` and ``log_slope(x)``, which need not be normalised. The class
    ``tlsmetro.quadrature.density.Density`` describes the rest of what inference asks of a prior.

    Attributes
    ----------
    support : (float, float)
        The range of the unknown.
    proper : bool
        An improper prior has a density up to a constant, and no moments.
    end_powers : array of two
        Near a finite end, the density goes as the distance to it raised to this power.

    Examples
    --------
    >>> import numpy as np, tlsmetro as tm
    >>> class Ramp(tm.Prior):
    ...     support = (1, 2)
    ...     def log_density(self, x):
    ...         return np.log(x)
    ...     def log_slope(self, x):
    ...         return 1 / x
    >>> round(Ramp().mean() * 9, 9), round(float(Ramp().pdf(1.5)), 9)
    (14.0, 1.0)
    """

    proper = True

    @cached_property
    def integral(self) -> Integral:
        """The normalised density on panels that resolve it."""
        self.require_proper()
        return integrate(self)

    @cached_property
    def log_normaliser(self) -> float:  # type: ignore[override]
        """What must be taken from ``log_density`` to normalise it; 0 if that is impossible."""
        return float(self.integral.log_total[0]) if self.proper else 0.0

    def require_proper(self) -> None:
        """Raise a ValueError if the density cannot be normalised.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Uniform(0, float("inf")).require_proper()
        Traceback (most recent call last):
        ValueError: Uniform(0, inf) is improper, so it has no averages; use a finite support
        """
        if not self.proper:
            raise ValueError(f"{self!r} is improper, so it has no averages; use a finite support")

    def _inside(self, function: Callable[[Array], Array], x: Array, outside: float) -> Array:
        """The function within the support, and a constant elsewhere."""
        inside = (x >= self.support[0]) & (x <= self.support[1]) & np.isfinite(x)
        values = np.full(x.shape, outside)
        values[inside] = function(self.clip(x[inside]))
        return values

    def logpdf(self, x: ArrayLike) -> Values:
        """The logarithm of :meth:`pdf`, which keeps its digits far into the tails.

        Parameters
        ----------
        x : float or array

        Returns
        -------
        float or array
            It is -inf outside the support.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> round(float(tm.Gaussian(0, 1).logpdf(100)), 3)
        -5000.919
        """
        x = _checks.real("x", x, infinite=True)
        logs = self._inside(self.log_density, x, -np.inf)
        for side, end in enumerate(self.support):
            if (x == end).any() and self.end_powers[side]:
                logs[x == end] = -np.inf * self.end_powers[side]
        return logs[()] - self.log_normaliser

    def pdf(self, x: ArrayLike) -> Values:
        """The probability density.

        Parameters
        ----------
        x : float or array

        Returns
        -------
        float or array
            Zero outside the support, and inf at a pole.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Uniform(0, 4).pdf([1, 5])
        array([0.25, 0.  ])
        """
        return np.exp(self.logpdf(x))

    def score(self, x: ArrayLike) -> Values:
        """The slope of :meth:`logpdf` at x; zero outside the support.

        Parameters
        ----------
        x : float or array

        Returns
        -------
        float or array

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Gaussian(10, 2).score([8, 14])
        array([ 0.5, -1. ])
        """
        return self._inside(self.log_slope, _checks.real("x", x, infinite=True), 0.0)[()]

    def cdf(self, x: ArrayLike) -> Values:
        """The probability that the unknown is at most x.

        Parameters
        ----------
        x : float or array

        Returns
        -------
        float or array
            Rounded at about 1e-10.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Gaussian(0, 1).cdf([-1, 1]).round(4)
        array([0.1587, 0.8413])
        """
        x = _checks.real("x", x, infinite=True)
        mass = np.clip(_in_chunks(self.integral.below, x), 0, 1)
        return np.where(x <= self.support[0], 0.0, np.where(x >= self.support[1], 1.0, mass))[()]

    def quantile(self, q: ArrayLike) -> Values:
        """The value below which the unknown lies with probability q: the inverse of :meth:`cdf`.

        Parameters
        ----------
        q : float or array, from 0 to 1

        Returns
        -------
        float or array

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Gaussian(0, 1).quantile([1e-20, 0.975]).round(4)
        array([-9.2623,  1.96  ])
        """
        q = _checks.fraction("q", q)
        x = _in_chunks(self.integral.quantile, q)
        for i in np.flatnonzero(np.minimum(q, 1 - q) < FAR_TAIL):
            x.flat[i] = self._far_quantile(q.flat[i])
        return x[()]

    def _far_quantile(self, q: float) -> float:
        """Close in on a tail, integrating ever less of it, until q is a fair share of that."""
        side, integral = round(q), self.integral
        share, end = abs(side - q), self.support[side]
        if not share:
            return end
        while (
            level := np.exp(np.log(share) + self.log_normaliser - integral.log_total[0])
        ) < FAR_TAIL:
            (cut,) = integral.quantile(abs(side - FAR_TAIL))
            near_end = abs(cut - end) < FEWEST_NUMBERS * np.spacing(abs(cut))
            if near_end or not integral.x[0] < cut < integral.x[-1]:  # a power law takes over
                break
            integral = integrate(self, np.sort([cut, end]), moments=False)
        return integral.quantile(abs(side - level))[0]

    def mean(self) -> float:
        """The mean of the unknown; inf if it diverges. For a phase, see :meth:`circular_mean`.

        Returns
        -------
        float

        Examples
        --------
        >>> import tlsmetro as tm
        >>> round(tm.LogUniform(1, 100).mean(), 4)
        21.4976
        """
        return float(self.integral.mean()[0])

    def var(self) -> float:
        """The variance of the unknown; inf if it diverges.

        Returns
        -------
        float

        Examples
        --------
        >>> import tlsmetro as tm
        >>> round(tm.Uniform(0, 6).var(), 9)
        3.0
        """
        integral = self.integral
        if integral.times(np.ones(1), 2).total()[0] == np.inf:
            return np.inf
        return float(integral.times((integral.x - self.mean()) ** 2, 2).total()[0])

    def std(self) -> float:
        """The standard deviation: the root of :meth:`var`.

        Returns
        -------
        float

        Examples
        --------
        >>> import tlsmetro as tm
        >>> round(tm.Gaussian(10, 2).std(), 9)
        2.0
        """
        return self.var() ** 0.5

    def median(self) -> float:
        """The value with half of the probability on each side.

        Returns
        -------
        float

        Examples
        --------
        >>> import tlsmetro as tm
        >>> round(tm.LogUniform(1, 100).median(), 9)
        10.0
        """
        return float(self.quantile(0.5))

    def interval(self, level: float = 0.9) -> tuple[float, float]:
        """The credible interval that leaves out equal probability on each side.

        Parameters
        ----------
        level : float
            The probability inside.

        Returns
        -------
        (float, float)

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> np.round(tm.Uniform(0, 10).interval(0.9), 9)
        array([0.5, 9.5])
        """
        tail = (1 - _checks.credibility(level)) / 2
        low, high = np.asarray(self.quantile([tail, 1 - tail])).tolist()
        return low, high

    def nodes(self) -> tuple[Array, Array]:
        """Points x and weights w such that ``w @ f(x)`` is the mean of a smooth function f.

        Returns
        -------
        x, w : arrays
            For a function that jumps, oscillates or has poles, use :meth:`average`.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> x, w = tm.Uniform(0, 3).nodes()
        >>> round(float(w @ x**2), 9)
        3.0
        """
        return self.integral.x.copy(), self.integral.weights()[0]

    def sample(
        self,
        size: int | tuple[int, ...] | None = None,
        rng: int | np.random.Generator | None = None,
    ) -> Values:
        """Random values of the unknown.

        Parameters
        ----------
        size : int or shape, optional
            By default, a single number.
        rng : a seed or a NumPy generator, optional

        Returns
        -------
        float or array

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Uniform(2, 3).sample(2, rng=0).round(3)
        array([2.637, 2.27 ])
        """
        return self.quantile(np.random.default_rng(rng).random(size))

    def average(self, function: Callable[[Array], ArrayLike], model: Model | None = None) -> float:
        """The mean of a function of the unknown.

        The function may change sign, jump, or have poles. Every feature that spans a thousandth
        of the probability is seen. The prior ends where its density underflows, below 1e-300:
        within that range a pole counts however faint the density is, and beyond it nothing does.

        Parameters
        ----------
        function : callable
            Takes an array of x, and gives a real value for each.
        model : Model, optional
            The model that the function comes from, so that its narrow lines are seen too.

        Returns
        -------
        float
            Infinite if the mean diverges.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> rabi = tm.Rabi(omega=1, b0=1)
        >>> round(tm.Uniform(1.5, 5).average(rabi.cfi, rabi), 6)
        0.133512
        >>> round(tm.Gaussian(10, 2).average(lambda x: abs(x - 11) < 0.05), 4)
        0.0176
        """
        if not callable(function):
            raise TypeError(f"function must be callable, such as np.cos, got {function!r:.60}")
        heaviest = self.integral.values.reshape(-1, ORDER).max(1) * WEIGHTS.max()
        points = np.append(*self.integral.panels.split(heaviest // FINEST_WINDOW + 1))
        landmarks, ends = search_range(model, self) if model is not None else ((), self.support)

        def checked(_: object, x: Array) -> Array:
            values = np.asarray(function(x.ravel().clip(*ends)))
            if values.shape not in ((), (x.size,)) or values.dtype.kind not in "biufO":
                raise ValueError(
                    f"the function must give one real value for each x, got {values.dtype} of "
                    f"shape {values.shape} for {x.size} values"
                )
            return np.broadcast_to(values.astype(float), x.size).reshape(x.shape)

        marks, noise = (np.zeros(points.size, int), points), getattr(model, "noise", 0)
        return average(
            self, checked, landmarks, marks=marks, suspects=[0], noise=noise, looks=LOOKS
        ).item()

    def _on_circle(self, period: float) -> tuple[float, float]:
        """The mean direction, as a value of x, and 1 - |<exp(i angle)>|."""
        rate = 2 * np.pi / _checks.single("period", _checks.positive("period", period))
        centre = self.integral.centre[0]
        sine = self.average(lambda x: np.sin(rate * (x - centre)))
        mean = centre + np.arctan2(sine, self.average(lambda x: np.cos(rate * (x - centre)))) / rate
        return mean, self.average(lambda x: 2 * np.sin(rate * (x - mean) / 2) ** 2)

    def circular_mean(self, period: float = 2 * np.pi) -> float:
        """The estimate of a phase: the direction of the mean of exp(2 pi i x / period).

        It minimises the mean of 1 - cos of the error in angle. The plain mean will not do for a
        phase: that of a peak at 0, on the support (0, 2 pi), is pi.

        Parameters
        ----------
        period : float
            Values of x this far apart are the same phase.

        Returns
        -------
        float
            Within the support, if that is one turn; otherwise within half a turn of the peak.

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> post = tm.posterior(tm.Ramsey(t=1), tm.Uniform(0, 2 * np.pi), counts=0, shots=50)
        >>> round(post.mean(), 4), round(post.circular_mean(), 4), round(post.circular_std(), 4)
        (3.1416, 0.0, 0.199)
        """
        mean, spread = self._on_circle(period)
        if spread > 1 - NO_DIRECTION:
            raise ValueError(
                f"the circular mean does not exist: with the period {period:g}, no direction is "
                "preferred; take more data, or another phase of the drive"
            )
        # A phase that only rounding keeps from the start of a turn is reported as the start.
        (low, high), slack = self.support, NO_DIRECTION * period
        if not low < mean < high - slack and high - low < np.inf:
            mean = low + max((mean - low + slack) % period - slack, 0)
        return float(mean)

    def circular_std(self, period: float = 2 * np.pi) -> float:
        """The spread of a phase: sqrt(-2 ln R) in angle, with R = |<exp(2 pi i x / period)>|.

        Parameters
        ----------
        period : float
            As in :meth:`circular_mean`.

        Returns
        -------
        float
            In units of x. It is sigma for a Gaussian, and inf if no direction is preferred.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> round(tm.Gaussian(350, 20).circular_std(period=360), 6)
        20.0
        """
        spread = self._on_circle(period)[1]
        if spread > 1 - NO_DIRECTION:
            return np.inf
        return float(np.sqrt(-2 * np.log1p(-spread)) * period / (2 * np.pi))

    def fisher_information(self, relative: bool = False) -> float:
        """The mean square of the :meth:`score`, inside the support.

        A jump at an end is not counted, so a uniform prior gives 0.

        Parameters
        ----------
        relative : bool
            Whether to multiply the score by x, as a bound on the relative error needs.

        Returns
        -------
        float
            Infinite if it diverges, or if the density jumps.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> round(tm.Gaussian(10, 2).fisher_information(), 9)
        0.25
        """
        self.require_proper()
        if relative and self.support[0] < 0:
            raise ValueError(f"relative=True needs a positive unknown, got the prior {self!r}")
        # The score has a pole at a cusp, whose exact place may be a break point.
        below, above = self.kinks
        points = np.sort(np.append(self.break_points, np.inf))
        exact = points[points.searchsorted(below)]
        places = np.where(exact <= above, exact, (below + above) / 2)
        # A jump is infinite information, and so is a zero of the first order or less.
        near, far = np.asarray(self.pdf(places + (above - below) * BESIDE[..., None]))
        if ((np.ptp(near, 0) > JUMP * near.max(0)) & (far.max(0) < LINEAR * near.max(0))).any():
            return np.inf
        numerical = self.slope_accuracy > TOLERANCE
        return average(
            self,
            lambda _, x: (self.log_slope(x) * x**relative) ** 2,
            suspects=places,
            blur=SCORE_BLUR * np.ptp(self.interval(0.5)) if numerical else 0,
            tolerance=SCORE_TOLERANCE if numerical else TOLERANCE,
        ).item()


def _in_chunks(function: Callable[[Array], Array], values: Array) -> Array:
    flat = values.ravel()
    parts = [function(flat[part]) for part in progress([*chunks(flat.size, 2 * ORDER)], "block")]
    return np.concatenate(parts).reshape(values.shape)
