"""Hamiltonians, attention, observables and states, as plain immutable data."""

from eqcm.physics.attention import Attention
from eqcm.physics.graphs import grid
from eqcm.physics.hamiltonians import GOE, Hamiltonian, Ising, Matrix, PauliSum, Uniform
from eqcm.physics.machine import Machine
from eqcm.physics.pauli import PauliString, Term
from eqcm.physics.weak import WeakMeasurements

__all__ = [
    "GOE",
    "Attention",
    "Hamiltonian",
    "Ising",
    "Machine",
    "Matrix",
    "PauliString",
    "PauliSum",
    "Term",
    "Uniform",
    "WeakMeasurements",
    "grid",
]
