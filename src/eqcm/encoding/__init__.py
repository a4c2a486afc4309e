"""From symbols to patterns z and their layout."""

from eqcm.encoding.base import Encoder
from eqcm.encoding.panel import Panel
from eqcm.encoding.two_bins import FrequencyBins, Partition

__all__ = ["Encoder", "FrequencyBins", "Panel", "Partition"]
