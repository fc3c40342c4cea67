"""The parts of `tm.verify`. Start with decision.py, which calls the others in turn.

decision     the order of the searches and the proofs, and the work allowed to each
rewriting    formulas in the forms that the numbers and the proofs need
sampling     the range of each symbol, and the points to try
comparison   whether two sides differ at a point
evaluation   a formula's value there, as a ball; functions has SymPy's operations on balls
calculus     integrals, series, limits and zeros of plain functions
proofs       the proofs that use the domain; the quick one is in ../symbolic/algebra.py
diagnosis    the slip behind a false claim
verdict      the result, and its display
budget       how a step is stopped
"""
