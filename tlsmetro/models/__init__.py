"""Two-level models, each written once in SymPy."""
