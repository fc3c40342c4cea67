"""Figures for the course. Each plot function draws on the Axes that it is given first."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
