"""Evolves a batch of patterns under a Hamiltonian made of terms. Its vectors never leave the device."""

import math
from collections.abc import Callable

import numpy as np
from numba import cuda

from eqcm.engines.base import Job
from eqcm.engines.chebyshev.evolution import Evolution
from eqcm.engines.chebyshev.operator import Diagonal
from eqcm.engines.expansion import expand
from eqcm.engines.gpu import kernels
from eqcm.engines.gpu.device import Batch
from eqcm.engines.gpu.passes import arrange
from eqcm.physics.states import basis_index

_CALL = 2**33  # amplitude updates between two looks at Ctrl-C


def evolve(job: Job) -> Batch:
    machine, count = job.machine, len(job.patterns)
    with Evolution(job) as evolution:
        operator = evolution.operator
        amplitudes = kernels.TILE * math.ceil((count << operator.bits) / kernels.TILE)
        members = np.arange(amplitudes >> operator.bits) % count  # repeats fill the last tile
        table, rows, offsets = operator.diagonal(machine.attention_coefficients(job.patterns[members]))
        rows, offsets = rows.reshape(len(members), -1), offsets.reshape(len(members), -1)
        lows, highs = np.array([evolution.bounds(Diagonal(table, rows[p], offsets[p])) for p in range(count)]).T
    # Each spectrum is centred by itself. One radius, and so one expansion, serves them all.
    centres, radius = (
        (lows + highs) / 2,
        max(float((highs - lows).max()) / 2 * (1 + 1e-3), 1e-3 / (machine.longest_time or 1)),
    )
    halves = 2 if operator.is_complex else 1
    expansion = expand(radius, machine.times, job.tol / halves - evolution.rounding)

    diagonal = [cuda.to_device(array.ravel()) for array in (table, rows, offsets - centres[members, None])]
    passes = [
        (*map(cuda.to_device, arrays), inside) for *arrays, inside in arrange(operator.bands, amplitudes, kernels.TILE)
    ]
    weights, starts = cuda.to_device(expansion.weights), cuda.to_device(basis_index(job.patterns)[members])
    vectors, sums = cuda.device_array((2, amplitudes)), cuda.device_array((len(machine.times), 2, amplitudes))
    grid = amplitudes // kernels.TILE, kernels.THREADS

    def step(k: int) -> None:
        scale = min(k, 2) / radius  # T_1 = x T_0, where the rest have 2 x
        for place, one in enumerate(passes):
            kernels.sweep[grid](vectors, sums, weights, k, scale, *diagonal, place == 0, one is passes[-1], *one)

    kernels.begin[grid](vectors, sums, weights, starts, operator.bits)
    take_steps(step, expansion.weights.shape[1] - 1, _CALL // amplitudes, lambda share: job.tick(share * count))
    if operator.is_complex:
        kernels.fold_spare_bit[grid](sums, machine.sites)
    phases = np.exp(-1j * np.outer(centres, machine.times))
    return Batch(sums, operator.bits, phases, halves * (evolution.rounding + expansion.error))


def take_steps(step: Callable[[int], None], last: int, stride: int, done: Callable[[float], None]) -> None:
    """Steps 1 to `last`. Launches only join a queue, so wait for the device after each `stride` of them."""
    stride = min(max(stride, 1), 256)
    for first in range(1, last + 1, stride):
        steps = range(first, min(first + stride, last + 1))
        for k in steps:
            step(k)
        cuda.synchronize()
        done(len(steps) / last)
