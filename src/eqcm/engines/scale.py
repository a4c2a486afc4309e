"""The size of a job's energies, from which its cost and its rounding error are estimated."""

import numpy as np

from eqcm.engines.base import Job


def energy_scale(job: Job) -> float:
    """About the largest |energy| of any pattern: a bound for terms, and a random matrix's edge for a dense H0."""
    machine = job.machine
    free = sum(abs(term.coefficient) for term in machine.terms)
    if machine.matrix is not None:
        free = 2 * float(np.linalg.norm(machine.matrix)) / len(machine.matrix) ** 0.5
    delta = float(np.abs(job.patterns).max())
    return free + abs(machine.g1) * delta * machine.sites + abs(machine.g2) * delta**2 * len(machine.pairs)


def rounding_error(job: Job) -> float:
    """What double precision may cost a feature. Energies are known to a few eps, and phases grow with time."""
    return 4 * float(np.finfo(float).eps) * (energy_scale(job) * job.machine.longest_time + 32)
