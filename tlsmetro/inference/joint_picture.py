"""A picture of a joint posterior, with its credible regions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._checks import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PIXELS = 120  # along each side
SHOWN = 0.002  # the probability that the default limits leave out on each side, before a margin
MISSED = 0.05  # the probability that may lie well above its pixel's centre, before lines thicken
FAINT = 1e-7  # of the heaviest cell: a lighter one cannot show
SAMPLED = 1500  # cells, whose nodes are enough to draw any ridge without a gap
DASHES = "-", "--", ":"
MARGIN = 0.15  # as a share of the range shown


def joint(
    ax: Axes, post: Any, limits: Sequence[Any] | None = None, *, levels: ArrayLike = (0.68, 0.95)
) -> tuple[Array, Array, Array]:
    """The joint density of two unknowns, with the smallest regions that hold given probabilities.

    A peak or ridge narrower than a pixel is drawn three pixels wide, so that none is lost.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
    post : JointPosterior
        From ``tm.posterior(..., nuisance=...)``.
    limits : ((low, high), (low, high)), optional
        Of x and of the control. By default they hold nearly all the probability.
    levels : sequence of float
        The probabilities inside the regions. Their outlines are labelled, for a legend.

    Returns
    -------
    x, y, density : ndarray
        The centres of the pixels, and ``density[j, i]`` at ``(x[i], y[j])``.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> model, counts = tm.Ramsey(t=[1, 2, 4, 8]), [12, 26, 13, 17]
    >>> post = tm.posterior(model, tm.Uniform(0, 3), counts, 30, nuisance={"t2": tm.Uniform(1, 15)})
    >>> figure, ax = tm.plot.subplots()
    >>> x, t2, density = tm.plot.joint(ax, post)
    >>> ax.get_legend_handles_labels()[1]
    ['68% region', '95% region']
    """
    if not hasattr(post, "nuisance"):
        raise TypeError(f"post must come from tm.posterior(..., nuisance=...), got {post!r:.60}")
    other = post.marginal(post.nuisance)
    limits = [_limits(post), _limits(other)] if limits is None else limits
    if np.shape(limits) != (2, 2):
        raise ValueError(f"limits must be (low, high) for x and for the control, got {limits}")
    ranges = [_checks.interval("limits", ends) for ends in limits]
    x, y = (np.linspace(*ends, 2 * PIXELS + 1)[1::2] for ends in ranges)
    logs = post.joint_logpdf(x, y[:, None])

    cells = post.plane.cells
    cells = cells[cells["log_mass"] > cells["log_mass"].max() + np.log(FAINT)]
    *nodes, area, heights = post.plane.nodes(cells[:: cells.size // SAMPLED + 1])
    heights -= post.log_normaliser
    weights = area * np.exp(heights)
    low, high = np.transpose(ranges)[..., None]
    places = (nodes - low) / (high - low)
    seen = (abs(places - 0.5) < 0.5).all(0)
    pixels = tuple((PIXELS * places[::-1, seen]).astype(int))
    if weights[seen] @ (heights[seen] > logs[pixels] + 1) > MISSED * weights.sum():
        from scipy.ndimage import maximum_filter

        np.maximum.at(logs, pixels, heights[seen])
        logs = maximum_filter(logs, 3)

    density = np.exp(logs)
    frame: dict[str, Any] = {"aspect": "auto", "origin": "lower", "extent": np.ravel(ranges)}
    ax.imshow(density, "Blues", vmin=0, vmax=1.3 * density.max(), **frame)
    for level, dashes in zip(sorted(map(_checks.credibility, np.ravel(levels))), cycle(DASHES)):
        edge = np.exp(np.quantile(heights, 1 - level, weights=weights, method="inverted_cdf"))
        ax.contour(x, y, density, [edge], colors="k", linestyles=dashes, linewidths=1.2)
        ax.plot([], [], "k" + dashes, linewidth=1.2, label=f"{100 * level:g}% region")
    ax.set(xlabel=post.model.label, ylabel=other.model.label)
    return x, y, density


def _limits(marginal: Any) -> Array:
    ends = marginal.quantile([SHOWN, 1 - SHOWN])
    return np.clip(ends + MARGIN * (ends - ends[::-1]), *marginal.support)
