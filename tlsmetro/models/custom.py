"""Declarations from a user's own SymPy expressions."""

import re
from typing import Any

import numpy as np
import sympy as sp

from .. import _checks
from .declaration import Declaration
from .stable import stabilised


def label(symbol: sp.Symbol) -> str:
    """A name such as omega_0 typeset; any other as plain text."""
    if re.fullmatch(r"[A-Za-z]+_?[A-Za-z0-9]*", symbol.name):
        return f"${sp.latex(symbol)}$"
    return symbol.name.replace("$", r"\$")


def from_probability(expr: Any, x: Any, controls: Any, domain: Any) -> tuple[Declaration, dict]:
    values = {symbol.name: value for symbol, value in (controls or {}).items()}
    real = {
        s: sp.Symbol(s.name, **{**s.assumptions0, "real": True}) for s in [x, *(controls or {})]
    }
    p = stabilised(expr.xreplace(real))
    rest = stabilised(1 - expr.xreplace(real))
    domain = domain or (0.0 if x.is_nonnegative else -np.inf, np.inf)
    declaration = Declaration(
        "Model",
        real[x],
        {s.name: (real[s], _checks.real) for s in controls or {}},
        (p, rest),
        conditions={
            "the probability must be at least 0": p,
            "the probability must be at most 1": rest,
        },
        features=p,
        trusted=False,
        domain=domain,
        originals={new: old for old, new in real.items()},
    )
    return declaration, values
