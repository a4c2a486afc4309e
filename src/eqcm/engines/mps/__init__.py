"""Long chains as matrix-product states, with a checked error."""

from eqcm.engines.mps.engine import MatrixProduct

__all__ = ["MatrixProduct"]
