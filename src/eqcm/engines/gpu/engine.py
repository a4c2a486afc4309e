"""The engine's face: what a job costs, and expectations or states from the batches on the device."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numba import cuda

from eqcm.arrays import Complexes, Floats
from eqcm.engines import batched
from eqcm.engines.base import Cost, Expectations, Job, Refusal, StateEngine, require_precision
from eqcm.engines.chebyshev.engine import MAX_SITES
from eqcm.engines.chebyshev.operator import LOW_BITS, coupled_bits, register_bits
from eqcm.engines.expansion import most_terms, usual_terms
from eqcm.engines.gpu import device, kernels, matrix, terms
from eqcm.engines.gpu.device import Batch
from eqcm.engines.measure import Observables
from eqcm.engines.scale import energy_scale, rounding_error
from eqcm.physics import Machine

SPAN = 2**16  # amplitudes that one block measures
_BATCH_BYTES = 2**30  # enough that a pass takes longer than its launch
_MOST_PATTERNS = 1024
_BYTES_PER_SECOND, _FLOPS, _LAUNCH_SECONDS = 1.5e12, 5e12, 1e-4  # nominal; they only size the tasks

T = TypeVar("T")


@dataclass(frozen=True)
class GPU(StateEngine):
    name = "gpu"
    takes_mixed = False

    def cost(self, job: Job) -> Cost:
        machine, count = job.machine, len(job.patterns)
        device.require(0)
        if machine.sites > MAX_SITES:
            raise Refusal(f"it holds all 2^sites amplitudes, and takes at most {MAX_SITES} sites")
        require_precision(job, 4 * rounding_error(job))
        times, angle = len(machine.times), energy_scale(job) * machine.longest_time
        steps = usual_terms(0.8 * angle, job.tol)
        if machine.matrix is not None:
            host = batched.Batched().cost(job)
            device.require(machine.matrix.nbytes + host.bytes)
            return replace(host, seconds=steps * (_LAUNCH_SECONDS + 2 * count * machine.matrix.size / _FLOPS))

        bits, batch = register_bits(machine), min(_batch(machine), count)
        tables = 8 * batch * (2 ** (LOW_BITS + coupled_bits(machine).bit_count()) + 2 ** (bits - LOW_BITS + 1))
        weights = 24 * times * most_terms(angle)
        device.require(8 * (2 + 2 * times) * batch * 2**bits + tables + weights)
        step = 8 * (10 + 2 * times) * count * 2**bits / _BYTES_PER_SECOND + _LAUNCH_SECONDS * count / batch
        return Cost(steps * step + 2e-4 * count, 4 * tables + weights, batch=batch, threaded=True)

    def run(self, job: Job) -> Expectations:
        observables = Observables.of(job.machine.observables, job.machine.sites)

        def read(batch: Batch) -> tuple[Floats, Floats]:
            values = _measure(batch, observables, job.machine.sites)
            return values, np.full_like(values, batch.error)

        values, errors = zip(*_each_batch(job, read), strict=True)
        return Expectations(np.concatenate(values), np.concatenate(errors))

    def states(self, job: Job) -> Iterator[Complexes]:
        def read(batch: Batch) -> Complexes:
            sums = batch.sums.copy_to_host().reshape(len(job.machine.times), 2, -1, 2**batch.bits)
            real, imag = sums[:, :, : len(batch.phases), : 2**job.machine.sites].transpose(1, 2, 0, 3)
            return (real + 1j * imag) * batch.phases[..., None]

        for states in _each_batch(job, read):
            yield from states[:, :, None]


def _batch(machine: Machine) -> int:
    size = 8 * (2 + 2 * len(machine.times)) * 2 ** register_bits(machine)
    return min(max(_BATCH_BYTES // size, 1), _MOST_PATTERNS)


def _each_batch(job: Job, read: Callable[[Batch], T]) -> Iterator[T]:
    """No batch outlives its reading, so that the next has the whole device."""
    if job.machine.matrix is None:
        for patterns in np.array_split(job.patterns, math.ceil(len(job.patterns) / _batch(job.machine))):
            with device.turn():
                found = read(terms.evolve(replace(job, patterns=patterns)))
            yield found
        return
    for states, error in batched.batches(job, matrix.recur):
        parts = np.stack([states.real, states.imag]).transpose(2, 0, 1, 3).reshape(len(job.machine.times), 2, -1)
        phases = np.ones(states.shape[:2], complex)
        with device.turn():
            found = read(Batch(cuda.to_device(np.ascontiguousarray(parts)), job.machine.sites, phases, error))
        yield found


def _measure(batch: Batch, observables: Observables, sites: int) -> Floats:
    """Blocks leave partial sums, which are added here in a fixed order, so that results repeat to the last bit."""
    (count, times), span = batch.phases.shape, min(2**sites, SPAN)
    strings = [cuda.to_device(array) for array in (observables.flips, observables.signs, observables.imaginary)]
    shares = cuda.device_array((count, 2**sites // span, len(observables.flips)))
    values = []
    for time in range(times):
        kernels.measure[shares.size, kernels.THREADS](batch.sums[time], batch.bits, span, *strings, shares)
        values.append(shares.copy_to_host().sum(axis=1))
    return np.stack(values, axis=1) * observables.lane_factors[:, 0]
