"""Extreme Quantum Cognition Machines: symbols -> z -> Pauli expectations -> ridge -> a graded decision."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, so that `eqcm --help` waits for no numerics.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
