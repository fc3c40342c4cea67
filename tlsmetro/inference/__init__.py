"""Estimators, bounds and design, from a click probability, a prior and counts."""
