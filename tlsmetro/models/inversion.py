"""The Rabi paper's inversion of the click probability on its main lobe."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._numerics import find_roots
from .builtin import Rabi
from .model import Values


def main_lobe_estimates(model: Rabi, rate: ArrayLike) -> tuple[Values, Values]:
    """The smaller and the larger omega0 on the main lobe at which p equals the count `rate`.

    With b = abs(b0 sin(theta)), S in [0, pi] solves sinc S = sqrt(rate)/(b t), and the estimates
    are omega - 2 b0 cos(theta) -/+ 2 sqrt(S^2 - b^2 t^2)/t. They exist under the Rabi paper's
    conditions (43), sqrt(rate) <= b t, and (44), S > b t. Side lobes can hold more solutions:
    :func:`maximum_likelihood` finds them all.

    Parameters
    ----------
    model : Rabi
        The drive.
    rate : float or array
        The share of the shots that clicked. It broadcasts against the controls.

    Returns
    -------
    smaller, larger : float or masked array
        Where the conditions fail, arrays are masked and a single estimate raises a ValueError.

    Examples
    --------
    >>> import numpy as np, tlsmetro as tm
    >>> np.round(tm.main_lobe_estimates(tm.Rabi(omega=1, b0=1), rate=0.5), 5)
    array([-0.93539,  2.93539])
    """
    if not isinstance(model, Rabi):
        raise TypeError(f"model must be a tm.Rabi, got {model!r:.60}; use tm.maximum_likelihood")
    rate = _checks.fraction("rate", rate)
    shape = _checks.broadcast(rate=rate.shape, controls=model.shape)
    omega, b0, theta, t = model.controls.values()
    area, height = np.broadcast_arrays(abs(b0 * np.sin(theta) * t), np.sqrt(rate), omega)[:2]

    def excess(s: _checks.Array, which: Any) -> _checks.Array:
        return area.flat[which] * np.sinc(s / np.pi) - height.flat[which]

    s = find_roots(excess, np.zeros(area.size), np.full(area.size, np.pi)).reshape(shape)
    invertible = (height <= area) & (area > 0)
    exists = invertible & (s > area)
    if not shape and not exists:
        fault = "(44), S > |b| t" if invertible else "(43), sqrt(rate) <= |b| t"
        raise ValueError(
            f"rate = {rate:g} has no estimates on the main lobe: with |b| t = {area:g} it fails "
            f"condition {fault}; use tm.maximum_likelihood"
        )
    centre = omega - 2 * b0 * np.cos(theta)
    half = 2 * np.sqrt(np.maximum(s**2 - area**2, 0)) / np.where(exists, t, 1)
    if not shape:
        return float(centre - half), float(centre + half)
    return np.ma.array(centre - half, mask=~exists), np.ma.array(centre + half, mask=~exists)
