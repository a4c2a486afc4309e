"""The Chebyshev engines' method on an NVIDIA GPU. Only the kernels and their layout are its own."""

from eqcm.engines.gpu.engine import GPU

__all__ = ["GPU"]
