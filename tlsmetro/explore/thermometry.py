"""Explorers of the qubit thermometer, and of the six estimators on any model."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .. import plot
from ..inference import resolution
from ..inference.accuracy import global_error, global_rms, rms_deviation, width
from ..inference.bayes import posterior
from ..inference.bounds import van_trees
from ..inference.coverage import confidence_interval
from ..inference.coverage import coverage as exact_coverage
from ..inference.estimators import COSTS, ESTIMATORS
from ..inference.outcomes import outcomes
from ..models.builtin import Thermometer
from ..models.model import Model
from ..plot import COLOURS, GUIDE, ceiling
from ..plot.thermometry import stripe
from ..priors import Jeffreys, LogUniform, Prior, Uniform, as_prior
from .controls import choice, log_integer, log_slider, round_numbers, slider, steps
from .explorer import Explorer, Readout, number
from .number import Number
from .problems import Support, finite_support, listed, problem
from .series import tabulated
from .view import Axis, curves, panel, view

TEMPERATURE = "true temperature T (units of E)"
LOWEST, HIGHEST = 0.01, 200  # the temperatures at which lesson 09 cuts off its priors
PRIORS = ("Jeffreys", "1/T", "flat")
LEAST_INFORMATION = 1e-100  # stands for none, whose error would be infinite
LONG_TAIL = 20  # a prior that reaches this many times its median needs a logarithmic axis


def _contact() -> Number:
    return Number("contact time g", np.inf, round_numbers(0.001, 10), (0.001, np.inf))


def _estimator(names: tuple[str, ...]) -> Any:
    return choice("estimator", {name.replace("_", " "): name for name in names}, "relative_median")


@lru_cache(maxsize=8)
def _prior(family: str, model: Model, top: float) -> Prior:
    if family == "Jeffreys":
        return Jeffreys(model, (LOWEST, top))
    return (LogUniform if family == "1/T" else Uniform)(LOWEST, top)


def detectable_range() -> Explorer:
    """The temperatures that N qubits can detect, against how sharply they measure them.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.detectable_range().readout["T₀"]
    '0.1766'
    """
    T = np.geomspace(0.005, 1e4, 400)

    def draw(
        left: Axes,
        right: Axes,
        shots: int = log_integer("qubits N", 200, 1, 10**5),
        g: float = _contact(),
        gap: float = log_slider("splitting E", 1, 0.1, 10),
    ) -> Readout:
        model = Thermometer(gap, g)
        found = resolution.detectable_range(model, shots)
        for end, label in (0, "K(0‖T)"), (np.inf, "K(∞‖T)"):
            left.plot(T, resolution.relative_entropy(model, end, T, shots), label=label)
        left.axhline(1, label="1 bit", **GUIDE)
        information = Thermometer(gap, [g, np.inf]).cfi(T[:, None]).clip(LEAST_INFORMATION).T
        errors = 1 / (T * np.sqrt(shots * information))
        right.plot(T, errors.T, label=["after contact g", "at equilibrium"])
        for ax in left, right:
            plot.undetectable(ax, found)
        now, settled = information.max(axis=1)
        return {
            "T₀": found.low,
            "T∞": found.high,
            "ratio T∞/T₀": "no range" if found.empty else found.high / found.low,
            "peak F / equilibrium": f"{now / settled:.2g}",
            "least relative error": f"{errors[0].min():.2g}",
            "note": "The boundaries have crossed: nothing is detectable." if found.empty else "",
        }

    temperature = "temperature T (units of energy)", (0.005, 1e4), "log"
    return view(
        draw,
        panel(temperature, ("relative entropy (bits)", (1e-2, 1e6), "log")),
        panel(temperature, ("relative error 1/(T√(NF))", (3e-4, 30), "log")),
        alt="Left: the relative entropies from zero and from infinite temperature cross one bit at "
        "the ends of the detectable range. Right: the relative error is least inside that range.",
    )


def estimators(
    model: Model | None = None, prior: Any = None, support: Support | None = None
) -> Explorer:
    """One posterior, with the six estimates and their five errors.

    If the unknown may be negative, the three relative estimators are left out.

    Parameters
    ----------
    model : Model, optional
        Any model with one setting; each of its controls gets a slider. By default a thermometer.
    prior : Prior, optional
        By default Jeffreys', at the starting controls; the default thermometer offers three.
    support : (float, float), optional
        The range of Jeffreys' prior, if no prior is given.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.estimators().readout["mode"]
    '2.05'
    """
    sliders: dict[str, Number] = {}
    family: Any = None
    top: Any = None
    if model is None:
        model = Thermometer()
        sliders = {"gap": log_slider("splitting E", 1, 0.1, 10), "gamma_tau": _contact()}
        if prior is None and support is None:
            family = choice("prior", PRIORS)
            tops = [*round_numbers(10, 1e6), np.inf]
            top = Number("highest T allowed", HIGHEST, tops, (10, np.inf))
    if prior is None and not isinstance(model, Thermometer):
        _, support, _ = problem(model, support)
        prior = Jeffreys(tabulated(model, support), support)
    fixed = Jeffreys(model, support) if prior is None else as_prior(prior)
    low: Any
    low, high = finite_support(fixed)
    sliders = sliders or problem(model, (low, high))[2]
    if logarithmic := low >= 0 and high > LONG_TAIL * fixed.median():
        low = low or fixed.quantile(1e-6) / 4  # the axis cannot reach zero

    def draw(
        left: Axes,
        right: Axes,
        model: Model,
        shots: int = log_integer("shots N", 200, 1, 10**5),
        rate: float = slider("click rate k/N", 0.4, 0, 1),
        family: str = family,
        top: float = top,
    ) -> Readout:
        counts = round(rate * shots)
        belief = _prior(family, model, top) if family else fixed
        post = posterior(tabulated(model, belief.support), belief, counts, shots)
        first, median, last = np.ravel(post.quantile([0.05, 0.5, 0.95]))
        span = last - first
        if logarithmic:  # the axis grows to hold the posterior, in a few large steps
            start, stop = 1 / ceiling(1 / first), ceiling(last)
        else:
            start, stop = np.clip([first - span, last + span], *post.support)
        plot.posterior(left, post, (min(low, start), max(high, stop)), scaled=True, label=None)
        for ax, ends in (left, (first, last)), (right, ([first, last] - median) / span):
            stripe(ax, *ends, facecolor=COLOURS[0], alpha=0.15)
        found = plot.estimator_bars(right, post, median, span)
        readout = {"mode": listed(found.pop("mode")[0], span)}
        for name, (value, error) in found.items():
            readout[name.replace("_", " ")] = f"{listed([value], span)}, error {number(error, 3)}"
        key = "The 90% credible interval is shaded. An infinite error has no bar."
        return readout | {"note": f"{counts} clicks. {key}"}

    return view(
        draw,
        panel(xscale="log" if logarithmic else "linear", ylim=(0, 1.05)),
        panel(
            ("offset from the median (credible widths)", (-1.25, 1.25)),
            ylim=(-5.6 if fixed.support[0] >= 0 else -2.6, 0.6),
        ),
        alt="Left: a posterior density with its 90% credible interval shaded. Right: the "
        "estimates, one above another, each on a bar as wide as its own error.",
        gap=0.5,
        model=model,
        sliders=sliders,
    )


# The next two explorers have discrete controls, so their slow parts are all worked out before a
# control moves, and are kept for the next time that the cell is run.


@cache
def _coverages(ladder: tuple[int, ...], levels: tuple[float, ...]) -> dict[Any, Any]:
    """By shots, prior and level: the outcomes, the detectable range, and two kinds of interval."""
    qubit, found = Thermometer(), {}
    for shots in ladder:
        detectable = resolution.detectable_range(qubit, shots)
        tables = {name: outcomes(qubit, _prior(name, qubit, HIGHEST), shots) for name in PRIORS}
        for level in levels:
            confidence = confidence_interval(qubit, range(shots + 1), shots, level)
            for name, table in tables.items():
                intervals = {"credible": table.interval(level), "confidence": confidence}
                found[shots, name, level] = table, detectable, intervals
    return found


def coverage() -> Explorer:
    """Where an estimator's values fall, and how often two kinds of interval hold the truth.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.coverage().readout["least coverage, confidence"]
    '90.6%'
    """
    T = np.geomspace(0.05, 50, 241)
    ladder, levels = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200), (0.5, 0.68, 0.9, 0.99)

    def draw(
        left: Axes,
        right: Axes,
        shots: int = steps("qubits N", 50, ladder),
        level: float = steps("level", 0.9, levels),
        name: str = _estimator(ESTIMATORS),
        family: str = choice("prior", PRIORS),
    ) -> Readout:
        table, found, intervals = _coverages(ladder, levels)[shots, family, level]
        plot.estimate_bands(left, table, name, T[::2], [level])
        left.collections[-1].set(label="band of estimates", alpha=0.3)  # one legend at any level
        inside = (found.low <= T) & (found.high >= T)
        readout = {"bias at T = 3": f"{table.bias(name, 3) / 3:+.1%}"}
        for kind, ends in intervals.items():
            chance: Any = exact_coverage(table.model, ends, T)
            right.plot(T, chance, linewidth=1.2, label=kind)
            least = "no range" if found.empty else f"{chance[inside].min():.1%}"
            readout[f"least coverage, {kind}"] = least
        for ax, height in (left, 1), (right, level):
            ax.axhline(height, **GUIDE)
            plot.undetectable(ax, found)
        return readout | {"note": "The least values are among the plotted T that are not grey."}

    temperature = TEMPERATURE, (0.05, 50), "log"
    return view(
        draw,
        panel(temperature, ("estimate / T", (0.08, 12), "log")),
        panel(temperature, ("coverage", (0, 1.02))),
        alt="Left: estimate over true temperature stays near one in the detectable range. Right: "
        "the credible interval's coverage zigzags about 90%, and the confidence interval's stays "
        "above.",
    )


@cache
def _accuracy(ladder: tuple[int, ...], g: float) -> tuple[Any, ...]:
    """For each number of qubits: the outcomes and, by estimator, the errors and their bound."""
    model = Thermometer(gamma_tau=g)
    prior = Jeffreys(model)
    tables = [outcomes(model, prior, shots) for shots in ladder]
    bound = width(van_trees(model, prior, ladder, relative=True))
    return tables, {
        name: (
            [global_rms(table, name) for table in tables],
            [global_error(table, name) for table in tables],
            bound,
        )
        for name in COSTS[1:]
    }


def scaling() -> Explorer:
    """Global accuracy against the number of qubits, and local accuracy against temperature.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.scaling().readout["van Trees bound"]
    '0.6395'
    """
    T, ladder = np.geomspace(0.1, 1000, 120), (1, 3, 10, 30, 100, 200)
    accuracy = {g: _accuracy(ladder, g) for g in (0.01, 0.03, 0.1, 0.3, 1, np.inf)}

    def draw(
        left: Axes,
        right: Axes,
        shots: int = steps("qubits N", 200, ladder),
        g: float = steps("contact time g", 0.1, accuracy),
        name: str = _estimator(COSTS[1:]),
    ) -> Readout:
        (tables, errors), (settled_tables, _) = accuracy[g], accuracy[np.inf]
        (actual, reported, bound), here = errors[name], ladder.index(shots)
        left.set_ylim(0.4, 6 if name.startswith("relative") else 60)
        left.plot(ladder, actual, marker="o", label="actual")
        left.plot(ladder, reported, marker="s", label="reported")
        left.plot(ladder, bound, label="van Trees")
        left.axvline(shots, **GUIDE)
        now, settled = (rms_deviation(each[here], name, T) / T for each in (tables, settled_tables))
        curves(right, T, {"after contact g": now, "at equilibrium": settled})
        plot.undetectable(right, resolution.detectable_range(tables[here].model, shots))
        return {
            "actual global error": actual[here],
            "reported error": reported[here],
            "van Trees bound": bound[here],
            "least RMS / T": f"{now.min():.2f} at T = {T[now.argmin()]:.2g}",
            "note": "Jeffreys' prior on all T. An infinite error has no curve.",
        }

    def error_panel(x: Axis, label: str, ticks: list[float]) -> Any:
        return panel(x, (label, (0.25, 8), "log"), yticks=ticks, yticklabels=ticks)

    return view(
        draw,
        error_panel(
            ("qubits N", (0.8, 250), "log"), "global relative error", [0.5, 1, 2, 5, 10, 20, 50]
        ),
        error_panel((TEMPERATURE, (0.1, 1000), "log"), "RMS deviation / T", [0.3, 0.5, 1, 2, 5]),
        alt="Left: actual and reported global errors fall slowly with the number of qubits, above "
        "the van Trees bound. Right: a short contact moves the least RMS deviation to higher T.",
    )
