"""A record with too many fringes to search at once: its slow settings go first.

Each stage adds faster settings, and looks only where the last one left any probability. If the
model is right, what a stage drops almost never comes back: on average, more counts leave the
probability of a region as it is. If the model is wrong, the peak so found fits the later settings
badly. Then the stages are not trusted.
"""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from .._checks import Array
from .._numerics import EPS, TINY
from .._progress import one_job
from ..quadrature.integral import Integral
from ..quadrature.mesh import TooManyFringes
from ..quadrature.refine import TOLERANCE, integrate
from .product import Product, bulk

#: A record is first tried whole, with up to this many panels times settings.
FIRST_TRY = 1e5
#: A stage has this many times the fringes times settings of the last. Fewer settings than
GROWTH, FEW_SETTINGS = 4, 30  # this cost as much as this many.
#: Settings are ranked by speed at this many places, within this many e-folds of the prior's top.
PROBES, BULK = 21, 10
#: A stage is resolved to this tolerance, and a panel survives if it holds this share of the
#: probability, or that tolerance's share of the variance.
STAGE_TOLERANCE, SURVIVES = 1e-9, 1e-14
#: Once the probability is scattered over this many panels, tolerances are eased by this factor.
SCATTERED, EASE = 100, 1000
#: At the truth, the mean deviance of one setting is below this, whatever its shots.
DEVIANCE = 1.4
#: Chance may add this much to a deviance, and this for each root of the number of settings. What
#: a stage drops is behind by 2 ln(1 / SURVIVES), or 64.
CHANCE, CHANCE_PER_ROOT = 20, 4


@one_job()
def locate(product: Product) -> Integral:
    """Integrate a posterior: at once if that is quick, and otherwise in stages."""
    settings = product.likelihood.data.shots.size
    if settings == 1:
        return integrate(product)
    with suppress(TooManyFringes):
        return integrate(product, limit=FIRST_TRY / max(settings, FEW_SETTINGS))
    if integral := _in_stages(product):
        return integral
    try:
        return integrate(product)
    except TooManyFringes:
        raise ValueError(
            "the slow and the fast settings of this record do not agree on one value, and it has "
            "too many fringes to search them all. Allow for decay and errors of readout in the "
            "model, check for drift, or use a narrower prior"
        ) from None


def _in_stages(product: Product) -> Integral | None:
    """The integral, unless its peak fits worse than that of some stage should."""
    stages, deviances, survivors, ease = _stages(product), [], None, 1
    for slower in stages:
        partial = Product(product.base, product.likelihood.subset(slower))
        stage = integrate(partial, survivors, tolerance=ease * STAGE_TOLERANCE)
        variance = stage.times((stage.x - stage.centre) ** 2).masses[0]
        kept = (stage.masses[0] > SURVIVES) | (variance > STAGE_TOLERANCE * variance.sum())
        survivors = np.setxor1d(stage.panels.low[kept], stage.panels.high[kept])
        ease = EASE if kept.size > SCATTERED else 1
        deviances.append(_fit(partial, stage)[0])
    integral = integrate(product, survivors, tolerance=ease * TOLERANCE)
    deviance, expected = _fit(product, integral)
    for slower, earlier in zip(stages, deviances, strict=True):
        later = np.delete(expected, slower)
        if deviance > earlier + later.sum() + CHANCE + CHANCE_PER_ROOT * later.size**0.5:
            return None
    return integral


def _stages(product: Product) -> list[np.ndarray]:
    """The settings of each stage but the last, ranked by the slope of p in the prior's bulk."""
    x = product.held(bulk(product.base, BULK))
    speeds = abs(product.likelihood.model.slope(x[:: x.size // PROBES + 1, None])).mean(0)
    order = speeds.argsort()
    work = speeds[order] * np.arange(1, order.size + 1).clip(FEW_SETTINGS)
    stages = np.log(np.maximum(work / work[-1], EPS)) // -np.log(GROWTH)
    return [order[: last + 1] for last in np.flatnonzero(np.diff(stages))]


def _fit(product: Product, integral: Integral) -> tuple[float, Array]:
    """The deviance at the peak, and for each setting what the truth would give on average."""
    data, (p, q) = product.likelihood.data, product.probabilities(integral.centre[0])
    rarer = (data.shots * np.minimum(p, q)).clip(TINY, 1)  # the expected count of the rarer outcome
    return data.deviance(p).sum(), np.minimum(2 * rarer * (1 - np.log(rarer)), DEVIANCE)
