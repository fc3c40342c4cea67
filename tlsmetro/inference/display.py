"""How a posterior shows itself: a line of text and a small picture."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._checks import Array
from ..priors import Prior

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SHOWN = 0.002, 0.05, 0.5, 0.95, 0.998  # the quantiles of a picture's ends, interval and middle
BLUE = "#0072B2"
Bundle = tuple[dict[str, Any], dict[str, Any]]  # the data and the metadata of a notebook's output


def describe(post: Prior, find_peaks: Callable[..., Array]) -> str:
    """The median or the peaks, and an interval, with digits enough to tell its ends apart."""
    low, high = post.interval(0.9)
    ends = np.clip([low, high], -1e300, 1e300)
    narrowness = abs(ends).max() / max(np.ptp(ends), np.spacing(abs(ends[1])))
    form = f".{3 + int(np.log10(max(narrowness, 1)) + 0.5)}g"
    interval = f"90% interval [{low:{form}}, {high:{form}}]"
    peaks = find_peaks()
    peaks = peaks if peaks.size else find_peaks(0)  # so many that none holds a hundredth
    if peaks.size > 1:
        places = ", ".join(f"{peak:{form}}" for peak in peaks[:4]) + ", ..." * (peaks.size > 4)
        return f"Posterior: several peaks (at {places}), so one number can mislead; {interval}."
    return f"Posterior: median {post.median():{form}}, {interval}."


def draw_density(ax: Axes, post: Prior, x: Array, label: str) -> None:
    """The density on the points x and more, with its 90% interval shaded."""
    first, low, middle, high, last = np.clip(post.quantile(SHOWN), x[0], x[-1])
    if first > 0 and last > max(100 * first, 20 * middle):
        ax.set_xscale("log")
    else:
        margin = 0.08 * (last - first)
        first, last = max(first - margin, x[0]), min(last + margin, x[-1])
    x = np.unique(np.r_[x.clip(first, last), np.linspace(first, last, 400), low, high])
    density, inside = np.asarray(post.pdf(x)), (x >= low) & (x <= high)
    ax.plot(x, density, color=BLUE)
    ax.fill_between(x, density, where=inside, color=BLUE, alpha=0.25, linewidth=0)
    top = 1.08 * density[(x > post.support[0] + 1e-3 * (high - low)) | inside].max()  # but a pole
    ax.set(xlabel=label, ylabel="density", ylim=(0, top), xmargin=0)
    ax.spines[["top", "right"]].set_visible(False)


def picture(draw: Callable[[Axes], None], title: str, height: float = 2.5) -> Bundle:
    """What `draw` draws, as the output of a notebook cell."""
    from matplotlib.figure import Figure

    from .._picture import bundle, pixels_of

    figure = Figure(figsize=(6, height), dpi=100, facecolor="white", layout="constrained")
    draw(ax := figure.subplots())
    ax.set_title(textwrap.fill(title, 78), fontsize=9, loc="left", parse_math=False)
    data, metadata = bundle(pixels_of(figure), title)
    return data | {"text/plain": title}, metadata
