"""Explorers of the posterior and of the Bayes risk."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .. import plot
from ..inference.bayes import posterior as infer
from ..inference.bounds import van_trees
from ..inference.outcomes import mean_square_errors
from ..inference.ziv_zakai import ziv_zakai
from ..models.model import Model
from ..plot import COLOURS, STYLES, ceiling
from ..priors import Gaussian, Jeffreys, Uniform, as_prior
from .controls import button, choice, log_integer, toggle
from .explorer import Explorer, Readout, number
from .problems import Support, finite_support, listed, problem, standard_error, truth_slider
from .series import tabulated
from .view import panel, view

RISK_SHOTS = 1, 3, 10, 30, 100
LOWEST_SHARE = 0.003  # of the prior's variance on the axis, unless the risk falls further


def _problem(model: Model | None, prior: Any, support: Support | None) -> tuple[Any, ...]:
    """As `problem`, with the priors on offer: the one given, or two on the support."""
    if prior is not None:
        prior = as_prior(prior)
        support = finite_support(prior) if support is None else support
        return *problem(model, support), {"as given": prior}
    model, ends, sliders = problem(model, support)
    bell = Gaussian(sum(ends) / 2, np.ptp(ends) / 10, ends)
    return model, ends, sliders, {"uniform": Uniform(*ends), "Gaussian": bell}


def posterior(
    model: Model | None = None, prior: Any = None, support: Support | None = None
) -> Explorer:
    """From prior to posterior as simulated shots arrive, beside the Gaussian that it may become.

    Parameters
    ----------
    model : Model, optional
        Any model with one setting; each of its controls gets a slider. By default the Rabi drive.
    prior : Prior, optional
        By default a menu offers a uniform one, a Gaussian and Jeffreys', on the support.
    support : (float, float), optional
        The range of the unknown. By default that of the prior, or the model's finite domain.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.posterior(tm.Rabi(), tm.Uniform(1.5, 5)).readout["clicks"]
    '5 of 8'
    """
    model, ends, sliders, priors = _problem(model, prior, support)
    reach = [*ends, *(end for each in priors.values() for end in each.support)]
    z = np.linspace(-5, 5, 201)

    def draw(
        left: Axes,
        right: Axes,
        model: Model,
        truth: float = truth_slider(ends, 0.15),
        shots: int = log_integer("shots N", 8, 0, 100_000),
        prior: str = choice("prior", [*priors, "Jeffreys"] if prior is None else [*priors]),
        run: int = button("New experiment"),
    ) -> Readout:
        model = tabulated(model, (min(reach), max(reach)))
        p, slope = model.probability(truth), model.slope(truth)
        counts = np.sum(np.random.default_rng(run).random(shots) < p)  # new shots extend a run
        post = infer(model, priors.get(prior) or Jeffreys(model, ends), counts, shots)
        plot.posterior(left, post, ends, prior=True, scaled=True)
        left.axvline(truth, label="truth", color=COLOURS[1], linestyle=":")
        note = "The shots are simulated."
        unit = standard_error(model.cfi(truth), shots)
        if slope and 0 < unit < np.inf:
            centre = (counts / shots - p) / slope / unit
            right.plot(z, np.minimum(unit * post.pdf(truth + unit * z), 1), label="posterior")
            bell = np.exp(-((z - centre) ** 2) / 2) / np.sqrt(2 * np.pi)
            right.plot(z, bell, label="Gaussian limit", **STYLES[2])
        elif shots:
            note += " They carry no information at the truth, so there is no Gaussian limit."
        else:
            note = "With no shots the posterior is the prior. Add some to fill the right panel."
        return {
            "clicks": f"{counts} of {shots}",
            "posterior mean": listed([post.mean()], min(10 * post.std(), np.ptp(ends))),
            "posterior s.d.": post.std(),
            "1/√(NF)": unit,
            "note": note,
        }

    return view(
        draw,
        panel(ylim=(0, 1.05)),
        panel(
            ("distance from the truth, in units of 1/√(NF)", (-5, 5)),
            ("probability density", (0, 0.6)),
        ),
        alt="Left: the prior and the posterior after a few simulated shots, with the true value. "
        "Right: the posterior near the truth, beside the Gaussian that it should approach.",
        model=model,
        sliders=sliders,
    )


def risk(model: Model | None = None, prior: Any = None, support: Support | None = None) -> Explorer:
    """The exact Bayesian mean-square error against the shots, with the bounds beneath it.

    To keep up with the sliders, the Ziv–Zakai bound is computed to 1%, and rounded down.

    Parameters
    ----------
    model : Model, optional
        Any model with one setting; each of its controls gets a slider. By default the Rabi drive.
    prior : Prior, optional
        With a finite variance. By default a menu offers a Gaussian and a uniform one.
    support : (float, float), optional
        The range of the unknown. By default that of the prior, or the model's finite domain.

    Returns
    -------
    Explorer
        Make it the last line of a cell.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> tm.explore.risk(tm.Rabi(), tm.Uniform(1.5, 5)).readout["exact risk"]
    '0.067'
    """
    model, ends, sliders, priors = _problem(model, prior, support)
    if any(each.var() == np.inf for each in priors.values()):
        raise ValueError("the risk is infinite, as the prior's variance is; use a finite support")
    if model.has_state:  # compile these now, so that the first tick of the box does not wait
        middle = sum(ends) / 2
        model.state(middle)
        model.qfi(middle)
    exact = lru_cache(1)(mean_square_errors)

    def draw(
        ax: Axes,
        model: Model,
        prior: str = choice("prior", sorted(priors)),
        quantum: bool = model.has_state and toggle("quantum bounds"),
    ) -> Readout:
        belief, kind = priors[prior], "quantum " if quantum else ""
        model = model if quantum else tabulated(model, belief.support)
        note = "Mean-square errors at N = 100."
        risks = exact(model, belief, RISK_SHOTS)
        errors: dict[str, Any] = {
            "exact risk": risks,
            f"{kind}Ziv–Zakai": ziv_zakai(model, belief, RISK_SHOTS, quantum, tolerance=0.01),
        }
        try:
            errors[f"{kind}van Trees"] = van_trees(model, belief, RISK_SHOTS, quantum)
        except ValueError as refusal:
            reason, *_ = str(refusal).split(";")  # what follows is advice for code
            note += f" No van Trees bound: {reason}."
        shares = {label: np.divide(values, belief.var()) for label, values in errors.items()}
        plot.risk_curves(ax, RISK_SHOTS, shares)
        lowest = min(LOWEST_SHARE, 0.5 / ceiling(belief.var() / risks[-1]))
        ax.set(ylabel="mean-square error / prior variance", ylim=(lowest, 1.2))
        return {label: number(values[-1], 2) for label, values in errors.items()} | {"note": note}

    return view(
        draw,
        panel(xlim=(1, 100)),
        alt="The Bayesian mean-square error falls with the shots, and its lower bounds run beneath "
        "it.",
        model=model,
        sliders=sliders,
    )
