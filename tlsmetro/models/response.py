"""The public interface that any model can meet. It needs NumPy alone."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array


class Response:
    """How a click probability responds to an unknown x and to controls, written as a class.

    A subclass needs only :meth:`probability` and `resolution`, and :meth:`state` adds the quantum
    quantities. ``tm.Model(response, **controls)`` gives the controls their values, checks all
    input, finds the slopes, and is what every estimator, bound and explorer takes.

    Attributes
    ----------
    resolution : float
        The width in x of the narrowest line, fringe or step of p. Inference looks that closely.
    domain : (float, float)
        The range that x may take.
    label : str
        What the axes of plots call x.
    time : str
        The control that is the length of a shot, if there is one.
    noise : float
        The absolute error of p. The default allows for an ODE solver behind it.

    Examples
    --------
    >>> import numpy as np, tlsmetro as tm
    >>> class Decay(tm.Response):
    ...     domain, resolution = (0, np.inf), 0.1
    ...     def probability(self, x, t):
    ...         return np.exp(-x * t)
    >>> model = tm.Model(Decay(), t=2)
    >>> round(model.cfi(0.5), 6), round(tm.posterior(model, tm.Uniform(0, 5), 37, 100).mean(), 4)
    (2.327907, 0.5064)
    """

    resolution: float = np.nan
    domain: tuple[float, float] = (-np.inf, np.inf)
    label: str = "x"
    time: str = "t"
    noise: float = 1e-7

    def probability(self, x: Array, /, *args: Any, **controls: Any) -> ArrayLike:
        """The probability of a click.

        Parameters
        ----------
        x : ndarray
            The unknown, as a flat array.
        **controls : float or ndarray
            Each control, as one number or as an array like x.

        Returns
        -------
        ndarray
            Of the shape of x.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> class Coin(tm.Response):
        ...     domain, resolution = (0, 1), 0.1
        ...     def probability(self, x):
        ...         return x
        >>> tm.Model(Coin()).probability(0.25)
        0.25
        """
        raise NotImplementedError("a Response must define probability(self, x, **controls)")

    def state(self, x: Array, /, *args: Any, **controls: Any) -> ArrayLike | None:
        """Optional: the density matrix, ordered (excited, ground).

        Parameters
        ----------
        x : ndarray
            The unknown, as a flat array.
        **controls : float or ndarray
            Each control, as one number or as an array like x.

        Returns
        -------
        ndarray of shape (len(x), 2, 2)

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> class Mixture(tm.Response):
        ...     domain, resolution = (0, 1), 0.1
        ...     def probability(self, x):
        ...         return x
        ...     def state(self, x):
        ...         return np.array([np.diag([p, 1 - p]) for p in x])
        >>> round(tm.Model(Mixture()).qfi(0.5), 6)
        4.0
        """
