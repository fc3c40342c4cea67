"""The distribution of the count k of clicks in N shots, which both papers use."""

from typing import Any

import numpy as np
import sympy as sp
from scipy.stats import binom
from sympy import factorial

from ...symbolic import N, k, p

BINOMIAL = factorial(N) / (factorial(k) * factorial(N - k)) * p**k * (1 - p) ** (N - k)


def mean(quantity: Any, shots: int = 5) -> sp.Expr:
    """The average of a formula in k and N over the counts."""
    return sum((BINOMIAL * quantity).subs({N: shots, k: n}) for n in range(shots + 1))


def joint(model: Any, prior: Any, shots: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes x, and the probability of each count (rows) together with each node (columns)."""
    x, weights = prior.nodes()
    return x, weights * binom.pmf(np.c_[: shots + 1], shots, model.probability(x))
