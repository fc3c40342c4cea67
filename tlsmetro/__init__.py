"""Parameter estimation with two-level quantum systems.

Frequencies are angular, hbar = k_B = 1, and matrices are ordered (excited, ground).
The public names are listed in ``__init__.pyi`` and load on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
