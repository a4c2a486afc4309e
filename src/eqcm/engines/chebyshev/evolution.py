"""Drives the kernels through one pattern: in calls short enough for Ctrl-C, and over the job's threads."""

import cmath
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Floats
from eqcm.engines.base import Job
from eqcm.engines.chebyshev import kernels
from eqcm.engines.chebyshev.operator import Diagonal, Operator
from eqcm.engines.chebyshev.precision import Recurrence, recurrence
from eqcm.engines.ensemble import Ensemble, ensemble
from eqcm.engines.expansion import expand
from eqcm.engines.scale import rounding_error
from eqcm.physics.states import basis_index, mixed_sites
from eqcm.tiles import DOUBLE_LANES, MOST_LANES, aligned_empty

GROUP = 2**15  # amplitudes that a thread takes at once from the members of a small register
SHARED = 2**21  # threads share a state from this size on; a smaller one would mostly travel between their caches
_SMALL = 2**10
_CALL = 2**27  # plain amplitude updates between two looks at Ctrl-C

T = TypeVar("T")


class Part(NamedTuple):
    """Vectors phase * (real + i imag) at `times[time]`, weights included, of shape (patterns, members, size).

    They are some of the members of one pattern, or the only members of several.
    """

    patterns: range
    time: int
    real: Floats
    imag: Floats
    phase: complex
    error: float


class Evolution:
    """A job's operator and threads, for use in a `with` block."""

    def __init__(self, job: Job) -> None:
        self.job, self.operator, self.rounding = job, Operator.of(job.machine), rounding_error(job)
        self.size = 2**self.operator.bits
        self.pool = ThreadPoolExecutor(max(job.threads - 1, 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.shutdown()

    def spread(self, work: Callable[[int, int], T], amplitudes: int) -> list[T]:
        """Call `work(start, stop)` on each thread's share: tiles of a large state, or whole small states."""
        grain = MOST_LANES if self.size >= SHARED else self.size
        shares = min(self.job.threads, amplitudes // grain)
        if shares == 1:
            return [work(0, amplitudes)]
        own, *others = pairwise(amplitudes // grain * share // shares * grain for share in range(shares + 1))
        futures = [self.pool.submit(work, *share) for share in others]
        return [work(*own), *(future.result() for future in futures)]

    def parts(self) -> Iterator[Part]:
        """The evolved vectors, pattern after pattern."""
        patterns = self.job.patterns
        # Setting up takes longer than evolving a small pure state, so such patterns share it, and one interval.
        together = GROUP // self.size if self.size <= _SMALL and not mixed_sites(patterns).any() else 1
        for first in range(0, len(patterns), together):
            rows = range(len(patterns))[first : first + together]
            z = patterns[first : first + together]
            if together == 1:
                yield from self._evolved(rows, z, ensemble(z[0], self.job.tol))
            else:
                yield from self._evolved(rows, z, Ensemble(z[0], basis_index(z), np.ones(len(z)), 0.0))

    def _evolved(self, rows: range, z: Floats, start: Ensemble) -> Iterator[Part]:
        machine = self.job.machine
        diagonal = self.operator.diagonal(machine.attention_coefficients(z))
        # Truncation errors fall faster than exponentially, so they make do with a small part of the tolerance.
        left = (self.job.tol - start.error) / (2 if self.operator.is_complex else 1) - self.rounding
        steps = recurrence(self.operator, diagonal, *self.bounds(diagonal), machine.longest_time, 0.9 * left)
        expansion = expand(steps.radius, machine.times, left - steps.error)
        error = start.error + (self.rounding + steps.error + expansion.error) * (2 if self.operator.is_complex else 1)

        weights = _paired(expansion.weights, steps)
        group = 1 if self.size >= SHARED else max(GROUP // self.size, 1) * self.job.threads
        for first in range(0, len(start.weights), group):
            amplitudes = np.sqrt(start.weights[first : first + group, None]) / steps.unit
            vectors = aligned_empty((2, len(amplitudes), self.size), steps.dtype)
            vectors.fill(0)
            start.write(first, vectors[0], steps.unit)
            if steps.dither:
                kernels.dither(vectors[0], steps.dither)
            sums = self._sums(vectors, steps, weights, share=len(rows) * len(amplitudes) / len(start.weights))
            del vectors
            for index, time in enumerate(machine.times):
                pair = sums[index] if steps.dtype is np.float64 else aligned_empty(sums[index].shape, float)
                np.multiply(sums[index], amplitudes, out=pair)
                if self.operator.is_complex:
                    _fold_spare_bit(pair, 2**machine.sites)
                real, imag = pair.reshape(2, len(rows), -1, self.size)
                yield Part(rows, index, real, imag, cmath.exp(-1j * steps.centre * time), error)
                del pair, real, imag  # or they would outlive the next allocation
            del sums

    def bounds(self, diagonal: Diagonal) -> tuple[float, float]:
        def edges_of(start: int, stop: int) -> Floats:
            edges = np.empty((2, DOUBLE_LANES))
            kernels.spectral_bounds(diagonal, self.operator.bands, start, stop, edges)
            return edges

        below, above = (
            np.concatenate(self.spread(edges_of, len(diagonal.rows) * MOST_LANES), axis=1).max(axis=1).tolist()
        )
        return -below, above

    def _sums(self, vectors: NDArray[Any], steps: Recurrence, weights: NDArray[Any], share: float) -> NDArray[Any]:
        """The even and the odd sum at each time, of shape (times, 2, members, size)."""
        sums = aligned_empty((len(weights), *vectors.shape), steps.dtype)
        sums.fill(0)

        def advance(first: int, last: int, scale: float, start: int, stop: int) -> None:
            operator = steps.diagonal, steps.residuals, steps.fields, steps.others, steps.dither
            kernels.advance(vectors, sums, start, stop, first, last, weights, scale, *operator)

        amplitudes, terms = vectors[0].size, weights.shape[1]
        effort = 1 + (len(weights) + (len(steps.others.signs) if steps.others else 0)) // 4
        stride = 1 if self.size >= SHARED and self.job.threads > 1 else max(_CALL // (amplitudes * effort), 1)
        self.spread(partial(advance, 1, 2, steps.scale / 2), amplitudes)  # T_1 = x T_0, where the rest have 2 x
        for first in range(2, terms, stride):
            last = min(first + stride, terms)
            self.spread(partial(advance, first, last, steps.scale), amplitudes)
            self.job.tick(share * (last - first) / (terms - 2))
        return sums


def _paired(weights: Floats, steps: Recurrence) -> NDArray[Any]:
    """w_k v_k + w_(k-2) v_(k-2) in terms of what the kernel has at hand: H v_(k-1) and v_(k-2)."""
    fours = weights.reshape(len(weights), -1, 2, 2)
    fours[:, :, 0] -= fours[:, :, 1]
    fours[:, :, 1] *= steps.scale
    return weights.astype(steps.diagonal.table.dtype, copy=False)


def _fold_spare_bit(pair: Floats, half: int) -> None:
    """Replace the halves u and v of a state by u - iv and 0."""
    (u_real, u_imag), (v_real, v_imag) = pair[..., :half], pair[..., half : 2 * half]
    u_real += v_imag
    u_imag -= v_real
    pair[..., half:] = 0
