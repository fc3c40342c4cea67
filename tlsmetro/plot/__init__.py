"""Figures for the course. Each plot function draws on the Axes that it is given first.

The public names are those in the ``__all__`` of every module of this package.
"""

import importlib
import pkgutil
from typing import Any

_public = {
    name: getattr(module, name)
    for found in pkgutil.iter_modules(__path__)
    for module in [importlib.import_module(f"{__name__}.{found.name}")]
    for name in getattr(module, "__all__", ())
}
globals().update(_public)
__all__ = sorted(_public)


def __getattr__(name: str) -> Any:
    raise AttributeError(f"tlsmetro.plot has no {name!r}; it has {', '.join(__all__)}")
