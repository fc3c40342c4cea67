"""The parts of `tm.verify`. Start with decision.py, which calls the others in turn."""
