"""The feature map: distinct patterns, the choice of engine and the parallel map."""

from eqcm.engines.base import Expectations
from eqcm.features.transformer import QuantumFeatures

__all__ = ["Expectations", "QuantumFeatures"]
