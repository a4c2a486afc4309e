"""Evolves density matrices: the engine for any initial state, and for weak measurements on the way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Complexes, Floats
from eqcm.engines.base import Cost, Expectations, Job, Refusal, StateEngine, require_precision
from eqcm.engines.scale import rounding_error
from eqcm.physics import Machine, Term
from eqcm.physics.max_entropy import PRECISION, Constraints
from eqcm.physics.pauli import parity_signs, sparse_matrix
from eqcm.physics.states import mixture
from eqcm.physics.weak import Monitor

MAX_SITES = 11


@dataclass(frozen=True)
class Density(StateEngine):
    name = "density"
    takes_general = True

    def cost(self, job: Job) -> Cost:
        machine = job.machine
        if machine.sites > MAX_SITES:
            raise Refusal(f"it takes at most {MAX_SITES} sites")
        require_precision(job, _error(job))
        size, stops = 2**machine.sites, len(_stops(machine))
        start = 1e-3 + 6e-8 * size**2 + 1e-10 * size**3
        seconds = len(job.patterns) * (start + stops * (1e-4 + 3e-8 * size**2 + 4e-10 * size**3))
        return Cost(seconds, 16 * size**2 * (10 + 3 * len(machine.times)), threaded=True)

    def run(self, job: Job) -> Expectations:
        machine, basis = job.machine, np.arange(2**job.machine.sites)
        flips, signs = np.array([string.masks(machine.sites) for string in machine.observables]).T[..., None]
        entries = np.array([[string.phase] for string in machine.observables]) * parity_signs(basis & signs)
        values = np.array([(rho[:, basis, basis ^ flips] * entries).sum(axis=-1).real for rho in _evolve(job)])
        return Expectations(values, np.full_like(values, _error(job)))

    def states(self, job: Job) -> Iterator[Complexes]:
        for z, rho in zip(job.patterns, _evolve(job), strict=True):
            weights, vectors = np.linalg.eigh(rho)
            rank = weights.shape[1] if job.machine.general else len(mixture(z)[0])
            yield (np.sqrt(weights.clip(0))[..., None] * vectors.mT)[:, -rank:]


def _error(job: Job) -> float:
    return rounding_error(job) * len(_stops(job.machine)) + PRECISION * bool(job.machine.questions)


def _stops(machine: Machine) -> list[float]:
    return sorted({*machine.times, *(machine.monitor.times if machine.monitor else ())})


def _evolve(job: Job) -> Iterator[Complexes]:
    """For each pattern, rho of shape (times, 2^sites, 2^sites), before any weak measurement at that same time."""
    machine, monitor = job.machine, job.machine.monitor
    free, start = machine.free_matrix(), _starter(machine)
    disturb = _back_action(monitor, machine.sites) if monitor else None
    for z in job.patterns:
        rho, clock, found = start(z), 0.0, {}
        energies, vectors = np.linalg.eigh(free + sparse_matrix(machine.attention_terms(z), machine.sites).toarray())
        for time in _stops(machine):
            step = (vectors * np.exp(-1j * (time - clock) * energies)) @ vectors.conj().T
            rho, clock = step @ rho @ step.conj().T, time
            if time in machine.times:
                found[time] = rho
            if monitor and disturb and time in monitor.times:
                rho = disturb(rho)
            job.tick(1 / len(_stops(machine)))
        yield np.array([found[time] for time in machine.times])


def _starter(machine: Machine) -> Callable[[Floats], NDArray[Any]]:
    """z -> rho_0."""
    if machine.questions:
        names = [question.name for question in machine.questions]
        return Constraints(names, [(Term(1.0, question),) for question in machine.questions], machine.sites).state
    if (initial := machine.initial) is not None:
        return lambda _: initial
    return lambda z: np.diag(np.bincount(*mixture(z), minlength=2**machine.sites))


def _back_action(monitor: Monitor, sites: int) -> Callable[[Complexes], Complexes]:
    """Averaged over its readings, measuring P takes rho to ((1 + c) rho + (1 - c) P rho P) / 2, with c the coherence.

    Such channels commute, and the diagonal ones merge into one factor for each entry of rho.
    """
    basis, kept = np.arange(2**sites), (1 + monitor.coherence) / 2
    damping, flipping = np.ones((2**sites, 2**sites)), []
    for flips, mask in (string.masks(sites) for string in monitor.strings):
        signs = parity_signs(basis & mask)
        if flips:
            flipping.append((basis ^ flips, signs))
        else:
            damping *= kept + (1 - kept) * np.outer(signs, signs)

    def disturb(rho: Complexes) -> Complexes:
        for order, signs in flipping:
            rho = kept * rho + (1 - kept) * np.outer(signs, signs) * rho[np.ix_(order, order)]
        return rho * damping

    return disturb
