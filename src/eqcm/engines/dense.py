"""The reference engine: diagonalise each pattern's Hamiltonian. Slow, and short enough to check by eye."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eqcm.arrays import Complexes
from eqcm.engines.base import Cost, Expectations, Job, Refusal, StateEngine, require_precision
from eqcm.engines.scale import rounding_error
from eqcm.physics.pauli import parity_signs
from eqcm.physics.states import mixed_sites, mixture

MAX_SITES = 14


@dataclass(frozen=True)
class Dense(StateEngine):
    name = "dense"

    def cost(self, job: Job) -> Cost:
        machine = job.machine
        if machine.sites > MAX_SITES:
            raise Refusal(f"it takes at most {MAX_SITES} sites")
        require_precision(job, rounding_error(job))
        size, members = 2**machine.sites, 2.0 ** mixed_sites(job.patterns)
        diagonalise = 5e-5 + 3e-8 * size**2 + 5e-11 * size**3
        strings = len(machine.observables)
        read = members.mean() * size * (1e-10 * size + 5e-9 * strings) + 1e-5 * strings
        seconds = len(job.patterns) * (diagonalise + len(machine.times) * read)
        return Cost(seconds, 16 * size * (5 * size + 4 * members.max() * len(machine.times)), threaded=True)

    def states(self, job: Job) -> Iterator[Complexes]:
        free, times = job.machine.free_matrix(), np.array(job.machine.times)
        for z in job.patterns:
            energies, vectors = np.linalg.eigh(free + np.diag(job.machine.attention_diagonal(z)))
            indices, weights = mixture(z)
            start = np.sqrt(weights)[:, None] * vectors[indices].conj()
            yield (np.exp(-1j * times[:, None, None] * energies) * start) @ vectors.T
            job.tick(1)

    def run(self, job: Job) -> Expectations:
        machine, basis = job.machine, np.arange(2**job.machine.sites)
        values = np.empty((len(job.patterns), len(machine.times), len(machine.observables)))
        for row, states in enumerate(self.states(job)):
            for column, string in enumerate(machine.observables):
                flips, signs = string.masks(machine.sites)
                products = states[..., basis ^ flips].conj() * states * parity_signs(basis & signs)
                values[row, :, column] = (string.phase * products.sum(axis=(1, 2))).real
        return Expectations(values, np.full_like(values, rounding_error(job)))
