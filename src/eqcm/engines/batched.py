"""The Chebyshev engine for a dense H0. Attention is diagonal, so one matrix product advances every pattern.

Rigorous bounds on a dense spectrum are either loose or as dear as the evolution. The interval is therefore estimated,
and certified afterwards: an eigenvalue outside it makes the last Chebyshev vector grow faster than the error does.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Complexes, Floats, Longs
from eqcm.engines.base import Cost, Expectations, Job, Refusal, StateEngine, require_precision
from eqcm.engines.expansion import expand, most_terms, usual_terms
from eqcm.engines.measure import Observables
from eqcm.engines.scale import energy_scale, mean_energy, rounding_error
from eqcm.jit import kernel
from eqcm.physics.states import basis_index
from eqcm.tiles import DOUBLE_LANES

MAX_SITES = 16
_BATCH = 128
_LANCZOS_STEPS = 16

Recur = Callable[[Job, NDArray[Any], Floats, Longs, float, Floats, int], tuple[NDArray[Any], float]]


@dataclass(frozen=True)
class Batched(StateEngine):
    name = "batched"
    takes_mixed = False

    def cost(self, job: Job) -> Cost:
        machine, count = job.machine, len(job.patterns)
        if machine.sites > MAX_SITES:
            raise Refusal(f"it takes at most {MAX_SITES} sites")
        require_precision(job, 4 * rounding_error(job))
        size, times, angle = 2**machine.sites, len(machine.times), energy_scale(job) * machine.longest_time
        flops = 4 if machine.matrix is not None and machine.matrix.dtype.kind == "c" else 1
        step = flops * size * (2e-11 * size * (count + 16) + 3e-10 * count * (1 + times)) + 3e-6 * (1 + count // _BATCH)
        matrix = 16 * size**2 if machine.matrix is None or _offset(job) else 0
        vectors = 16 * size * (min(count, _BATCH) * (4 + 5 * times) + len(machine.attention_strings))
        seconds = 5e-4 + 1e-5 * count * times + step * usual_terms(0.7 * angle, job.tol)
        return Cost(seconds, matrix + vectors + 24 * times * most_terms(angle), batch=_BATCH, threaded=True)

    def run(self, job: Job) -> Expectations:
        machine = job.machine
        observables, width = Observables.of(machine.observables, machine.sites), max(2**machine.sites, DOUBLE_LANES)
        values, errors = [], []
        for states, error in batches(job, _recur):
            real, imag = np.zeros((2, len(states) * len(machine.times), width))
            flat = states.reshape(len(real), -1)
            real[:, : flat.shape[1]], imag[:, : flat.shape[1]] = flat.real, flat.imag
            values += [observables.measure(real, imag, start, start + width) for start in range(0, real.size, width)]
            errors += [error] * len(real)
        shape = len(job.patterns), len(machine.times), len(machine.observables)
        return Expectations(np.reshape(values, shape), np.repeat(errors, shape[2]).reshape(shape))

    def states(self, job: Job) -> Iterator[Complexes]:
        for states, _ in batches(job, _recur):
            yield from states[:, :, None]


def batches(job: Job, recur: Recur) -> Iterator[tuple[Complexes, float]]:
    """States of shape (patterns, times, size), and the bound on their features' error."""
    free, rounding = job.machine.free_matrix(), rounding_error(job)
    if offset := _offset(job):
        free = free.copy()
        np.fill_diagonal(free, free.diagonal() - offset)
    for patterns in np.array_split(job.patterns, -(-len(job.patterns) // _BATCH)):
        diagonals, starts = job.machine.attention_diagonal(patterns), basis_index(patterns)
        centre, radius = _estimated_interval(free, diagonals)
        while True:
            with np.errstate(over="ignore", invalid="ignore"):
                states, error = _evolve(job, recur, free, diagonals - centre, starts, radius, job.tol - rounding)
            if error + rounding <= job.tol:
                break
            radius *= 1.2
        yield states * np.exp(-1j * (centre + offset) * np.array(job.machine.times))[:, None], error + rounding


def _offset(job: Job) -> float:
    """A dense H0's mean energy, if that is most of its size: left in, it would swamp the sums of a matrix product."""
    mean = 0.0 if job.machine.matrix is None else mean_energy(job.machine)
    return mean if mean and 2 * abs(mean) > energy_scale(job) else 0.0


def _estimated_interval(free: NDArray[Any], diagonals: Floats) -> tuple[float, float]:
    """The centre and radius of the spectra, from Lanczos runs on the two patterns with the most extreme diagonals."""
    whole = diagonals + free.diagonal().real
    rows, columns = np.unravel_index([whole.argmin(), whole.argmax()], whole.shape)
    current = np.random.default_rng(0).normal(0, len(free) ** -0.5, (2, len(free))).astype(free.dtype)
    current[[0, 1], columns] += 1
    previous, norms = np.zeros_like(current), np.linalg.norm(current, axis=1, keepdims=True)
    tridiagonal, extremes = np.zeros((2, _LANCZOS_STEPS + 1, _LANCZOS_STEPS)), diagonals[rows]
    for k in range(_LANCZOS_STEPS):
        current /= np.maximum(norms, 1e-300)
        following = current @ free.T + extremes * current - norms * previous
        tridiagonal[:, k, k] = np.vecdot(current, following).real
        previous, current = current, following - tridiagonal[:, k, k, None] * current
        norms = np.sqrt(np.vecdot(current, current).real)[:, None]
        tridiagonal[:, k + 1, k, None] = norms
    energies, vectors = np.linalg.eigh(tridiagonal[:, :-1])
    residuals = norms * np.abs(vectors[:, -1])
    low, high = (energies - residuals)[:, 0].min(), (energies + residuals)[:, -1].max()
    return (low + high) / 2, max(1.03 * (high - low) / 2, 1e-100)


def _evolve(
    job: Job,
    recur: Recur,
    free: NDArray[Any],
    diagonals: Floats,
    starts: Longs,
    radius: float,
    allowed: float,
) -> tuple[Complexes, float]:
    times = job.machine.times
    last = max(expand(radius, times, allowed / 100).weights.shape[1] - 1, int(radius * job.machine.longest_time) + 2)
    weights = expand(radius, times, 0).weights
    weights = np.pad(weights, [(0, 0), (0, max(last + 1 - weights.shape[1], 0))])
    sums, growth = recur(job, free, diagonals, starts, radius, weights, last)
    error = _certified_error(np.abs(weights), radius * job.machine.longest_time, last, growth)
    return (sums[0] + 1j * sums[1]).swapaxes(0, 1), error


def _recur(
    job: Job,
    free: NDArray[Any],
    diagonals: Floats,
    starts: Longs,
    radius: float,
    weights: Floats,
    last: int,
) -> tuple[NDArray[Any], float]:
    """The even and odd sums up to the term `last`, of shape (2, times, patterns, size), and the largest |v_last|."""
    current, previous, product = np.zeros((3, *diagonals.shape), free.dtype)
    sums = np.zeros((2, len(weights), *diagonals.shape), free.dtype)
    current[np.arange(len(starts)), starts] = 1
    sums[0] = weights[:, :1, None] * current
    for k in range(1, last + 1):
        np.matmul(current, free.T, out=product)
        _finish_step(product, diagonals, current, previous, min(k, 2) / radius, sums[k & 1], weights, k)
        previous, current = current, previous
        job.tick(len(starts) / last)
    return sums, np.linalg.norm(current, axis=1).max()


def _certified_error(sizes: Floats, angle: float, last: int, growth: float) -> float:
    """A feature's error after the terms up to `last`, whatever the spectrum, given growth = |T_last(x) psi|.

    At x = cosh(u), the error over T_last(x) is below both twice the sum of |w_k| exp(u (k - last)) over the terms left
    out, which rises with u, and twice that sum over the kept terms and the exponential itself, which falls with u.
    So the larger of the two at any one u bounds it everywhere.
    """
    u = min(float(np.arccosh(last / max(angle, 1e-100))), 15.0)
    scaled = sizes * np.exp(u * (np.arange(sizes.shape[1]) - last))
    kept, left_out = scaled[:, : last + 1].sum(axis=1) + np.exp(-u * last), scaled[:, last + 1 :].sum(axis=1)
    miss = (sizes[:, last + 1 :].sum(axis=1) + 2 * np.maximum(kept, left_out) * growth).max()
    return miss * (2 + miss)


@kernel
def _finish_step(
    product: NDArray[Any],
    diagonals: Floats,
    current: NDArray[Any],
    previous: NDArray[Any],
    scale: float,
    sums: NDArray[Any],
    weights: Floats,
    k: int,
) -> None:
    """Overwrite `previous` with the next Chebyshev vector, and add that to the sum of each time."""
    rows, size = product.shape
    for row in range(rows):
        for i in range(size):
            previous[row, i] = scale * (product[row, i] + diagonals[row, i] * current[row, i]) - previous[row, i]
        for time in range(len(weights)):
            weight = weights[time, k]
            for i in range(size):
                sums[time, row, i] += weight * previous[row, i]
