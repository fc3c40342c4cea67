"""Adaptive integration of prior times likelihood that misses no peak.

The range of p on a panel bounds the likelihood there from above, whatever the nodes happen to
see. A panel is split until that bound shows it cannot matter, or its nodes resolve the integrand.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..._checks import Array
from ..._numerics import EPS, TINY, chunks
from .mesh import by_panel, check_size, first_edges, look_ahead
from .panels import ORDER, WEIGHTS, Panels, roughness
from .record import Record

TOLERANCE = 3e-11  # a panel's error, as a share of the total
NEGLIGIBLE = 1e-16  # a panel's greatest possible share, below which it is dropped
PHASES = 32
MARGINAL = 1e-6  # a tail whose exponent is this close to divergence diverges


class Density(Protocol):
    """What the quadrature needs of a prior."""

    support: tuple[float, float]
    _hints: Array

    def _log_density(self, x: Array) -> Array: ...
    def _log_weights(self, panels: Panels) -> Array: ...


@dataclass(frozen=True)
class Rule:
    """Sorted panels that hold all of the integral."""

    panels: Panels
    log_prior: Array  # at the nodes, times dx/ds
    edges: Array  # the first edges, which span the whole support


def tail_decay(record: Record, prior: Density, edges: Array) -> Array:
    """How fast the mass per unit of ln|x| falls towards each end, in e-folds per e-fold of x.

    The shape is (rows, 2). An end that is neither zero nor infinite has no tail, and gives inf.
    """
    decay = np.full((len(record.counts), 2), np.inf)
    for side, (inner, outer) in enumerate((edges[[3, 0]], edges[[-4, -1]])):
        if prior.support[side] not in (0, np.inf, -np.inf):
            continue
        # Fringes may go on for ever, so each place is probed at many phases for their envelope.
        probes = np.outer([inner, outer], 1 - 4 * EPS * np.arange(PHASES) ** 2).ravel()
        heights = np.maximum(prior._log_density(probes), -1e200)
        if heights[PHASES:].max() == -1e200:
            continue
        heights, vanishes = heights - heights.max(), False
        p, q = record.probabilities(probes)
        for times, chance in ((record.counts, p), (record.misses, q)):
            floored = np.maximum(chance, TINY)
            heights = heights + times @ np.log(floored / floored[0]).T
            vanishes = vanishes | (times @ (chance[PHASES:].max(0) <= TINY) > 0)
        near, far = heights[:, :PHASES], heights[:, PHASES:]
        folds = np.log(outer / inner)
        rate = (near.max(1) - far.max(1) - folds) / abs(folds)
        rate = np.where(np.ptp(far, axis=1) > 0.1, rate.round(1), rate)  # an envelope is rough
        decay[:, side] = np.where(vanishes, np.inf, rate)
    return decay


def integrate(
    record: Record, prior: Density, *, within: Array | None = None, moments: bool = True
) -> Rule:
    """One rule for every row of the record.

    `within` lists the sorted ends of intervals, outside which nothing is integrated. Without
    `moments`, the rule serves for the total alone.
    """
    hints = prior._hints if within is None else np.r_[prior._hints, within]
    edges = first_edges(record, prior.support, hints)
    wanted = np.s_[:] if within is None else np.searchsorted(within, edges[1:]) % 2 == 1
    wide = edges[-1] > 1e4 * edges[0] > 0 or not np.isfinite(prior.support).all()
    pool = _survey(record, prior, edges[:-1][wanted], edges[1:][wanted])
    while True:
        low, high, x, shape, peak, slack, error = pool
        height = peak - peak.max(1, keepdims=True)
        weights = (shape * WEIGHTS * np.exp(height)[..., None]).reshape(len(peak), -1)
        total = weights.sum(1, keepdims=True)
        with np.errstate(over="ignore", invalid="ignore"):
            share = np.exp(np.minimum(height + slack, 50)) / total
            if moments:
                share *= _importance(weights / total, low, high, x.ravel(), wide)
            excess = np.fmax.reduce(share * error, initial=0) / TOLERANCE
        share = np.fmax.reduce(share, initial=0)
        rough = excess > 1
        if not rough.any():
            break
        # Halving a nearly resolved panel gains four digits. On a small job, rounds cost most.
        small = len(peak) * record.shots.size * rough.sum() < 40
        cuts = np.minimum(2 + np.log10(excess[rough]) // 3, 6) * (3 if small else 1)
        keep = ~rough & (share > NEGLIGIBLE**2)  # the total may yet shrink
        check_size(int(keep.sum() + cuts.sum()), record)
        look_ahead(record, low[rough], high[rough])
        parts = _survey(record, prior, *Panels(low[rough], high[rough]).split(cuts))
        pool = _join([pool.select(keep), parts])
    kept = np.flatnonzero(share > NEGLIGIBLE)
    kept = kept[low[kept].argsort()]
    panels = Panels(low[kept], high[kept])
    return Rule(panels, prior._log_weights(panels), edges)


class Survey(NamedTuple):
    """The integrand on some panels, as exp(peak) * shape, with what the nodes may have missed."""

    low: Array
    high: Array
    x: Array
    # The rest have a first axis for the rows of the record.
    shape: Array
    peak: Array
    slack: Array  # the true maximum is below exp(peak + slack)
    error: Array  # relative to that bound

    def select(self, which: np.ndarray) -> "Survey":
        return Survey(*(v[which] for v in self[:3]), *(v[:, which] for v in self[3:]))


def _join(surveys: list[Survey]) -> Survey:
    fields = enumerate(zip(*surveys, strict=True))
    return Survey(*(np.concatenate(parts, axis=int(i >= 3)) for i, parts in fields))


def _survey(record: Record, prior: Density, low: Array, high: Array) -> Survey:
    parts = list(chunks(low.size, ORDER * record.counts.size))
    if len(parts) > 1:
        return _join([_survey(record, prior, low[part], high[part]) for part in parts])
    panels = Panels(low, high)
    p, q = record.probabilities(panels.x)
    log_prior = prior._log_weights(panels)
    values = record.log_likelihood(p, q).reshape(-1, *log_prior.shape) + log_prior
    peak = values.max(-1)
    shape = np.exp(values - peak[..., None])

    # Between the nodes p can leave their range a little if it is resolved, and a lot if not.
    p = by_panel(p)
    least, most = p.min(-1), p.max(-1)
    margin = np.minimum(0.2 * (most - least) + 1e3 * roughness(p), 3 * (most - least))
    least, most = np.maximum(least - margin, 0), np.minimum(most + margin, 1)
    best = np.minimum(np.maximum(record.rates[:, None], least), most)
    click, miss = record.logs(best, 1 - best)
    ceiling = np.vecdot(click, record.counts[:, None]) + np.vecdot(miss, record.misses[:, None])
    slack = np.maximum(ceiling + log_prior.max(-1) - peak, 0)

    # That bound is loose for a long record. But in arcsin(sqrt(p)) every likelihood peak has the
    # width 1/(2 sqrt(shots)), and on a panel only a few widths across, the nodes cannot miss one.
    widths = 4 * (np.arcsin(np.sqrt(most)) - np.arcsin(np.sqrt(least))) ** 2 @ record.shots
    spread = peak - values.min(-1)
    slack = np.where(widths < 200, np.minimum(slack, 0.2 * spread), slack)

    # No split can mend the rounding of x, or that of a large logarithm.
    noise = 30 * panels.rounding() + 8 * EPS * (np.minimum(abs(peak), 1e12) + 4 * record.total**0.5)
    error = np.maximum(roughness(shape) - noise, 0) * np.exp(-np.minimum(slack, 5))
    return Survey(low, high, panels.x, shape, peak, slack, error * (panels.rounding() < 1e-3))


def _importance(weights: Array, low: Array, high: Array, x: Array, wide: bool) -> Array:
    """How much more a panel counts in a moment than in the mass: far, faint peaks can matter."""
    heaviest = weights.argmax(1, keepdims=True)
    centre, blur = x[heaviest], (high - low)[heaviest // ORDER] / 20
    moments = [(abs(x - centre) + blur, np.maximum(centre - low, high - centre) + blur)]
    if wide and low.min() > 0:
        moments.append((centre / x, centre / low))
    importance = np.ones(1)
    for at_nodes, greatest in moments:
        for power in (1, 2) if wide else (2,):
            importance = importance + greatest**power / np.vecdot(weights, at_nodes**power)[:, None]
    return importance
