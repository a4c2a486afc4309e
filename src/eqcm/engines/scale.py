"""The size of a job's energies, from which its cost and its rounding error are estimated."""

import numpy as np

from eqcm.engines.base import Job
from eqcm.physics import Machine


def mean_energy(machine: Machine) -> float:
    """The constant in H0. It costs no steps, but it does cost digits."""
    if machine.matrix is not None:
        return float(machine.matrix.trace().real) / len(machine.matrix)
    return sum(term.coefficient for term in machine.terms if not term.string.sites)


def energy_scale(job: Job) -> float:
    """About how far energies lie from their mean: a bound for terms, and a random matrix's edge for a dense H0."""
    machine = job.machine
    free = sum(abs(term.coefficient) for term in machine.terms if term.string.sites)
    if machine.matrix is not None:
        size, mean = float(np.linalg.norm(machine.matrix)) / len(machine.matrix) ** 0.5, mean_energy(machine)
        free = 2 * abs((size - mean) * (size + mean)) ** 0.5
    delta = float(np.abs(job.patterns).max())
    return free + abs(machine.g1) * delta * machine.sites + abs(machine.g2) * delta**2 * len(machine.pairs)


def rounding_error(job: Job) -> float:
    """What double precision may cost a feature. Energies are known to a few eps, and phases grow with time."""
    energy = energy_scale(job) + abs(mean_energy(job.machine))
    return 4 * float(np.finfo(float).eps) * (energy * job.machine.longest_time + 32)
