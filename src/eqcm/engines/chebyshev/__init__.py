"""The matrix-free Chebyshev engine, for any Hamiltonian made of terms."""

from eqcm.engines.chebyshev.engine import Chebyshev

__all__ = ["Chebyshev"]
