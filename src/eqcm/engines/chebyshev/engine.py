"""The engine's face: what a job costs, and expectations or states from the evolved vectors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from eqcm.arrays import Complexes
from eqcm.engines.base import Cost, Expectations, Job, Refusal, StateEngine, require_precision
from eqcm.engines.chebyshev.evolution import GROUP, SHARED, Evolution
from eqcm.engines.chebyshev.operator import LOW_BITS, coupled_bits, register_bits
from eqcm.engines.ensemble import largest_ensemble, member_counts
from eqcm.engines.expansion import most_terms, usual_terms
from eqcm.engines.measure import Observables
from eqcm.engines.scale import energy_scale, rounding_error

MAX_SITES = 34


@dataclass(frozen=True)
class Chebyshev(StateEngine):
    name = "chebyshev"
    takes_matrix = False

    def cost(self, job: Job) -> Cost:
        machine = job.machine
        if machine.sites > MAX_SITES:
            raise Refusal(f"it holds all 2^sites amplitudes, and takes at most {MAX_SITES} sites")
        require_precision(job, 4 * rounding_error(job))
        bits, times, angle = register_bits(machine), len(machine.times), energy_scale(job) * machine.longest_time
        largest = largest_ensemble(job.patterns, job.tol)
        members = float(member_counts(job.patterns, len(largest.weights)).mean())
        others = sum(len(term.string.sites) > 1 and not term.string.is_diagonal for term in machine.terms)
        slowdown = (1 if job.tol >= 1e-6 else 1.5) * max(1, 1.3 ** (bits - 18))
        step = slowdown * (1.4e-11 * bits + 1.2e-10 * others + 3e-11 * (times - 1)) * 2**bits + 1e-8
        read = 1e-10 * times * len(machine.observables) * 2**bits
        seconds = len(job.patterns) * (
            (1e-5 if members == 1 and bits <= 10 else 8e-5)
            + members * (step * usual_terms(0.8 * angle, job.tol) + read)
        )
        drawing = 6 if len(largest.weights) > len(largest.indices) else 0
        vectors = (8 * (2 + max(2 * times, drawing)) + 64 / 2**LOW_BITS) * max(2**bits, GROUP)
        vectors *= job.threads if members > 1 and 2**bits < SHARED else 1  # each thread takes members of its own
        tables = 24 * 2 ** (LOW_BITS + coupled_bits(machine).bit_count()) + 24 * times * most_terms(angle)
        return Cost(seconds, vectors + tables, threaded=2**bits >= 4 * SHARED)

    def run(self, job: Job) -> Expectations:
        machine = job.machine
        observables = Observables.of(machine.observables, machine.sites)
        values = np.zeros((len(job.patterns), len(machine.times), len(machine.observables)))
        error = np.empty_like(values)
        with Evolution(job) as evolution:
            for part in evolution.parts():
                for row, real, imag in zip(part.patterns, part.real, part.imag, strict=True):
                    values[row, part.time] += sum(evolution.spread(partial(observables.measure, real, imag), real.size))
                    error[row] = part.error
                del part, real, imag  # or they would outlive the next allocation
                job.tick(0)
        return Expectations(values, error)

    def states(self, job: Job) -> Iterator[Complexes]:
        times, size = job.machine.times, 2**job.machine.sites
        with Evolution(job) as evolution:
            for _, parts in groupby(evolution.parts(), key=lambda part: part.patterns):
                at_time: list[list[Complexes]] = [[] for _ in times]
                for part in parts:
                    at_time[part.time].append((part.real[..., :size] + 1j * part.imag[..., :size]) * part.phase)
                yield from np.stack([np.concatenate(members, axis=1) for members in at_time], axis=1)
