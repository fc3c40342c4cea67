"""Integrals, quantiles and maxima of functions of one variable. It knows nothing of models.

Read ``panels``, ``density``, ``refine`` and ``integral``, in that order. ``sampled`` and
``average`` deal with functions that are known only by their values, and ``laws`` with their poles.
"""
