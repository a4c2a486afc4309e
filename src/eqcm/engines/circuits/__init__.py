"""The machine as a gate circuit, on a simulator or a device. Qiskit is imported only when a circuit is compiled."""

from eqcm.engines.circuits.engine import Circuits, Unplugged
from eqcm.engines.circuits.journal import JobFailed
from eqcm.engines.circuits.measured import Measured

__all__ = ["Circuits", "JobFailed", "Measured", "Unplugged"]
