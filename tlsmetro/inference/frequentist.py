"""The likelihood, its score and its maxima."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .._checks import Array
from .._numerics import EPS
from ..models.mesh import resolving_points, support_of
from ..models.model import Model, Values, check_model, pick
from ..priors import Uniform
from ..quadrature.maxima import maxima
from .likelihood import Likelihood
from .product import Impossible, Product
from .stages import locate

_TOGETHER = 32  # settings examined at once; each brings its own landmarks to all the others


def log_likelihood(model: Model, x: ArrayLike, counts: ArrayLike, shots: ArrayLike) -> Values:
    """The logarithm of the probability of the counts: ln C(N, k) + k ln p + (N - k) ln(1 - p).

    A record sums that over its settings, with the repeats of a setting pooled.

    Parameters
    ----------
    model : Model
    x : float or array
    counts, shots : as in :func:`posterior`

    Returns
    -------
    float or array of the shape of `x`
        It is -inf where the counts cannot happen.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> round(float(tm.log_likelihood(tm.Rabi(omega=1, b0=1), 2.0, counts=5, shots=8)), 4)
    -1.2755
    """
    return Likelihood.of(model, counts, shots)(_checks.real("x", x))[()]


def score(model: Model, x: ArrayLike, counts: ArrayLike, shots: ArrayLike) -> Values:
    """The slope of the log-likelihood, (k - N p) p' / (p (1 - p)), summed over a record.

    Parameters
    ----------
    model : Model
    x : float or array
    counts, shots : as in :func:`posterior`

    Returns
    -------
    float or array of the shape of `x`

    Examples
    --------
    >>> import tlsmetro as tm
    >>> round(float(tm.score(tm.Rabi(omega=1, b0=1), 2.0, counts=0, shots=8)), 3)
    2.674
    """
    likelihood, x = Likelihood.of(model, counts, shots), _checks.real("x", x)
    _checks.require("x", x, likelihood(x) > -np.inf, "a value at which these counts are possible")
    return likelihood.score(x)[()]


def maximum_likelihood(
    model: Model, counts: ArrayLike, shots: ArrayLike, support: tuple[float, float] | None = None
) -> Array:
    """Every value of the unknown at which the likelihood is greatest.

    Side lobes and end points are included, and so is a count rate that p cannot reach.

    Parameters
    ----------
    model : Model
    counts, shots : as in :func:`posterior`
    support : (float, float), optional
        Where to look; by default the model's whole range. An end may be infinite.

    Returns
    -------
    array
        Ascending. An estimate may be infinite.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.maximum_likelihood(tm.Rabi(omega=1, b0=1), 1, 100, support=(0.1, 100)).round(3)
    array([ 6.343,  7.706, 12.181, 14.994, 17.727])
    """
    likelihood = Likelihood.of(model, counts, shots).measured()
    flat = Uniform(*support_of(model, support))
    product, data, points = Product(flat, likelihood), likelihood.data, []
    if data.shots.size > 1:  # the peaks of a record are not tied to the turns of any one p
        points.append(locate(product).x)
    if data.shots.size == 1 or not flat.proper:  # an endless tail outweighs any peak
        points.append(resolving_points(likelihood.model, flat.support))
    grid = product.grid(*points)
    found = maxima(product, grid).x
    if not found.size:
        if likelihood(grid).max() == -np.inf:
            where = "anywhere in ({:g}, {:g})".format(*flat.support)
            raise Impossible(data.counts.sum(), data.total, where)
        raise ValueError("every value is equally likely: these shots say nothing of the unknown")
    return found


def unambiguous(model: Model, support: tuple[float, float]) -> bool | NDArray[np.bool_]:
    """Whether every count has one maximum-likelihood estimate: whether p is strictly monotonic.

    Parameters
    ----------
    model : Model
    support : (float, float)

    Returns
    -------
    bool, or an array with one for each setting

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.unambiguous(tm.Rabi(omega=[1, 3], b0=1), support=(1.5, 5))
    array([ True, False])
    """
    ends = _checks.interval("support", support, infinite=True)
    answer = np.empty(check_model(model).shape, bool)
    rounding = 4 * EPS * np.abs(ends).max(where=np.isfinite(ends), initial=0)  # of a turn at an end
    for some in np.array_split(np.arange(answer.size), 1 + answer.size // _TOGETHER):
        settings = pick(model, some)
        x = resolving_points(settings, ends)
        slopes = settings.slope(x[(x > ends[0] + rounding) & (x < ends[1] - rounding), None])
        level = model.noise * np.abs(slopes).max(0, initial=0)
        answer.flat[some] = (slopes > level).any(0) != (slopes < -level).any(0)
    return answer if answer.ndim else bool(answer)
