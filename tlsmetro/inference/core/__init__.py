"""The quadrature behind every posterior, table and bound."""
