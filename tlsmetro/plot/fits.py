"""Laboratory data, the curve fitted to them, and what is left over."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._checks import Array
from ..laboratory.columns import KINDS
from ..laboratory.likelihood import deviances
from ..laboratory.reading import Counts
from ..laboratory.result import Fit
from ..laboratory.units import prefixed
from .style import COLOURS, ceiling, legend, subplots

MAX_POINTS = 400  # more are merged with their neighbours


def _points(result: Fit) -> tuple[Array, Counts, Array, str, float]:
    """Where to draw the data, their counts, their fitted probabilities, the axis label and unit."""
    data = result.data
    quantity, base, *_ = KINDS[data.kind]
    settings = np.asarray(data.settings)
    unit, size = prefixed(settings, base)
    x, label = settings / size, f"{quantity} ({unit})"
    if not np.ptp(x):  # repeats at one setting
        x, label, size = np.arange(1.0, x.size + 1), "run", 0
    group = np.arange(x.size)
    if x.size > MAX_POINTS:
        ranks = np.unique(x, return_inverse=True)[1]
        group = ranks * min(MAX_POINTS, ranks.max() + 1) // (ranks.max() + 1)
    counts, shots = (np.bincount(group, v).astype(float) for v in (data.counts, data.shots))
    x, p = (np.bincount(group, data.shots * v) / shots for v in (x, result.curve(settings)))
    return x, Counts(data.kind, None, counts, shots), p, label, size


def fit(ax: Axes, result: Fit) -> None:
    """The fraction of clicks with its 68% (Wilson) interval, and the curve from `tlsmetro.fit`."""
    x, data, p, label, size = _points(result)
    k, n = data.counts, data.shots
    centre, half = (k + 0.5) / (n + 1), np.sqrt(k * (n - k) / n + 0.25) / (n + 1)
    bars = np.transpose([centre - half, centre + half, np.full(x.size, np.nan)])
    ax.plot(np.repeat(x, 3), bars.ravel(), "-", color=COLOURS[0], linewidth=0.8)
    name = "data" if x.size == result.data.shots.size else "data, neighbours merged"
    ax.plot(x, k / n, "o", color=COLOURS[0], markersize=3.5, label=name)
    fine = np.linspace(x.min(), x.max(), 1200) if size else np.array([0.5, x.max() + 0.5])
    curve = result.curve(fine * size) if size else p[[0, 0]]
    name = "fit" if result.candidates else "best fit, not to be trusted"
    ax.plot(fine, curve, "-", color=COLOURS[1], linewidth=1.4, label=name, zorder=1.5)
    top = min(1, ceiling(max((centre + half).max(), curve.max())))
    ax.set(ylabel="fraction of clicks", ylim=(-0.03 * top, 1.03 * top))
    _horizontal(ax, x, label, size)


def residuals(ax: Axes, result: Fit) -> None:
    """The misfit of each point in units of its shot noise. One in twenty should lie beyond ±2."""
    x, data, p, label, size = _points(result)
    misfit = np.sign(data.counts - data.shots * p) * deviances(data.counts, data.shots, p) ** 0.5
    _horizontal(ax, x, label, size)
    for level in (-2, 0, 2):
        ax.plot(ax.get_xlim(), [level, level], ":" if level else "-", color="0.35", linewidth=1)
    ax.plot(x, misfit, "o", color=COLOURS[0], markersize=3.5)
    reach = 5 * np.ceil(0.01 + np.abs(misfit).max() / 4.8)
    ax.set(ylabel="residual (σ)", ylim=(-reach, reach))


def _horizontal(ax: Axes, x: Array, label: str, size: float) -> None:
    margin = 0.02 * np.ptp(x) if size else 0.5
    ax.set(xlim=(x.min() - margin, x.max() + margin))
    ax.set_xlabel(label, visible=bool(ax.xaxis.get_tick_params().get("labelbottom", True)))
    ax.locator_params("x", integer=not size, min_n_ticks=2 if size else 1, nbins=7)
    ax.ticklabel_format(axis="x", useOffset=False)


def fit_figure(result: Fit, title: str = "") -> Figure:
    """Data and fit above the residuals, headed by `title` and the answer.

    >>> import tlsmetro as tm
    >>> result = tm.fit("thermal", {"counts": [42, 33, 53], "shots": 5000}, frequency="5GHz")
    >>> [ax.get_ylabel() for ax in tm.plot.fit_figure(result).axes]
    ['fraction of clicks', 'residual (σ)']
    """
    figure, (top, bottom) = subplots(2, 1, size=(7.5, 4.8), sharex=True, height_ratios=[5, 2])
    fit(top, result)
    legend(top)
    residuals(bottom, result)
    quality = f"   (deviance/dof {result.deviance_per_dof:.2f})" if result.scatter.dof else ""
    figure.suptitle(f"{title}\n{result.headline}{quality}".strip(), fontsize=11, parse_math=False)
    return figure
