"""The recurrence for a dense H0: one tiled matrix product advances every pattern."""

# Numba leaves the names that exist only inside kernels untyped.
# mypy: disable-error-code="attr-defined"

import math
from typing import Any

import numpy as np
from numba import cuda
from numpy.typing import NDArray

from eqcm.arrays import Floats, Longs
from eqcm.engines.base import Job
from eqcm.engines.gpu import device
from eqcm.engines.gpu.terms import take_steps

SIDE = 16  # a block has SIDE x SIDE threads
REACH = 4  # a thread holds REACH x REACH results in registers
SPAN = SIDE * REACH
PADDED = SPAN + 1  # rows of odd length fall in different banks of shared memory
_CALL = 2**39  # multiplications between two looks at Ctrl-C


def recur(
    job: Job,
    free: NDArray[Any],
    diagonals: Floats,
    starts: Longs,
    radius: float,
    weights: Floats,
    last: int,
) -> tuple[NDArray[Any], float]:
    """What `batched.batches` asks for: the even and odd sums at each time, and the largest norm of v_last."""
    count, size = diagonals.shape
    vectors, sums = np.zeros((2, count, size), free.dtype), np.zeros((2, len(weights), count, size), free.dtype)
    vectors[0, np.arange(count), starts] = 1
    sums[0] = weights[:, :1, None] * vectors[0]
    with device.turn():
        arrays = [cuda.to_device(np.ascontiguousarray(a)) for a in (vectors, sums, free, diagonals, weights)]
        launch = advance[(math.ceil(count / SPAN), math.ceil(size / SPAN)), (SIDE, SIDE)]
        stride = _CALL // (count * size**2)
        take_steps(lambda k: launch(*arrays, k, min(k, 2) / radius), last, stride, lambda done: job.tick(done * count))
        vectors, sums = arrays[0].copy_to_host(), arrays[1].copy_to_host()
    return sums, np.linalg.norm(vectors[last & 1], axis=1).max()


@cuda.jit
def advance(vectors: Any, sums: Any, free: Any, diagonals: Any, weights: Any, k: int, scale: float) -> None:
    """Replace v_(k-2), in `vectors[k % 2]`, by v_k = scale * H v_(k-1) - v_(k-2), and add that to the sums."""
    states = cuda.shared.array((SIDE, PADDED), free.dtype)
    entries = cuda.shared.array((SIDE, PADDED), free.dtype)
    product = cuda.local.array((REACH, REACH), free.dtype)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    top, left = cuda.blockIdx.x * SPAN, cuda.blockIdx.y * SPAN
    source, target, (count, size) = vectors[(k + 1) & 1], vectors[k & 1], diagonals.shape
    for r in range(REACH):
        for c in range(REACH):
            product[r, c] = 0

    for start in range(0, size, SIDE):
        j = start + x
        for r in range(REACH):
            line = y + r * SIDE
            states[x, line] = source[top + line, j] if top + line < count and j < size else 0
            entries[x, line] = free[left + line, j] if left + line < size and j < size else 0
        cuda.syncthreads()
        for depth in range(SIDE):
            for r in range(REACH):
                for c in range(REACH):
                    product[r, c] += states[depth, y + r * SIDE] * entries[depth, x + c * SIDE]
        cuda.syncthreads()

    for r in range(REACH):
        for c in range(REACH):
            pattern, i = top + y + r * SIDE, left + x + c * SIDE
            if pattern < count and i < size:
                target[pattern, i] = (
                    scale * (product[r, c] + diagonals[pattern, i] * source[pattern, i]) - target[pattern, i]
                )
    for place in range(REACH * REACH):
        pattern, i = top + y + place // REACH * SIDE, left + x + place % REACH * SIDE
        if pattern < count and i < size:
            for time in range(weights.shape[0]):
                sums[k & 1, time, pattern, i] += weights[time, k] * target[pattern, i]
