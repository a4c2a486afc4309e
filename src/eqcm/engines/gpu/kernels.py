"""The kernels for a Hamiltonian made of terms. Indices are 64-bit; a batch of patterns is one long vector."""

# Numba leaves the names that exist only inside kernels untyped.
# mypy: disable-error-code="attr-defined, operator"

from typing import Any

from numba import cuda, float64, int64

from eqcm.engines.chebyshev.operator import LOW_BITS

THREADS = 512
EACH = 8  # amplitudes that a thread holds: few enough registers for two blocks to share a multiprocessor
TILE = THREADS * EACH  # 32 kB of shared memory
_LOW = 2**LOW_BITS - 1
_POSITIVE = 2**62 - 1  # a masked index spares the compiler Python's rule for negative ones


@cuda.jit
def begin(vectors: Any, sums: Any, weights: Any, starts: Any, bits: int) -> None:
    """v_0 is the basis state `starts[p]` for each pattern p; the sums get their first term."""
    for e in range(EACH):
        i = int64(cuda.blockIdx.x) * TILE + e * THREADS + cuda.threadIdx.x
        amplitude = 1.0 if i & ((1 << bits) - 1) == starts[i >> bits] else 0.0
        vectors[0, i] = amplitude
        vectors[1, i] = 0.0
        for time in range(weights.shape[0]):
            sums[time, 0, i] = weights[time, 0] * amplitude
            sums[time, 1, i] = 0.0


@cuda.jit
def sweep(
    vectors: Any,
    sums: Any,
    weights: Any,
    k: int,
    scale: float,
    table: Any,
    rows: Any,
    offsets: Any,
    first: bool,
    last: bool,
    corners: Any,
    places: Any,
    masks: Any,
    coefficients: Any,
    inside: int,
) -> None:
    """One pass's share of v_k = scale * H v_(k-1) - v_(k-2), where v_k replaces v_(k-2) in `vectors[k % 2]`.

    The `first` pass, whose tiles are contiguous, also takes the diagonal and the terms that fit no tile. The `last`
    adds v_k to the sums. `passes.Pass` describes the remaining arguments.
    A loop never both loads and stores global memory, which would make each load wait for the store before it.
    """
    tile = cuda.shared.array(TILE, float64)
    total = cuda.local.array(EACH, float64)
    thread, source, target = cuda.threadIdx.x & (THREADS - 1), vectors[(k + 1) & 1], vectors[k & 1]
    corner = corners[cuda.blockIdx.x]
    own = corner | places[thread]

    kept = -1.0 if first else 1.0
    for e in range(EACH):
        i = (own | places[e * THREADS]) & _POSITIVE
        tile[e * THREADS + thread] = source[i]
        total[e] = kept * target[i]
    if first:
        for e in range(EACH):
            i = (corner + e * THREADS + thread) & _POSITIVE
            energy = table[(rows[i >> LOW_BITS] + (i & _LOW)) & _POSITIVE] + offsets[i >> LOW_BITS]
            total[e] += scale * energy * tile[e * THREADS + thread]
    cuda.syncthreads()

    for term in range(inside):
        coefficient = scale * coefficients[term] * (1 - 2 * (cuda.popc(corner & masks[term, 1]) & 1))
        partner, signs = (thread ^ masks[term, 2]) & (TILE - 1), masks[term, 3] & (TILE - 1)
        if signs == 0:
            for e in range(EACH):
                total[e] += coefficient * tile[partner ^ (e * THREADS)]
        else:
            for e in range(EACH):
                odd = cuda.popc((e * THREADS + thread) & signs) & 1
                total[e] += (-coefficient if odd else coefficient) * tile[partner ^ (e * THREADS)]
    for term in range(inside, len(coefficients)):
        coefficient, flips, signs = scale * coefficients[term], masks[term, 0], masks[term, 1]
        for e in range(EACH):
            i = corner + e * THREADS + thread
            total[e] += (-coefficient if cuda.popc(i & signs) & 1 else coefficient) * source[(i ^ flips) & _POSITIVE]

    for e in range(EACH):
        target[(own | places[e * THREADS]) & _POSITIVE] = total[e]
    if last:
        summed = cuda.local.array(EACH, float64)
        for time in range(weights.shape[0]):
            weight, part = weights[time, k], sums[time, k & 1]
            if weight != 0:
                for e in range(EACH):
                    summed[e] = part[(own | places[e * THREADS]) & _POSITIVE] + weight * total[e]
                for e in range(EACH):
                    part[(own | places[e * THREADS]) & _POSITIVE] = summed[e]


@cuda.jit
def fold_spare_bit(sums: Any, sites: int) -> None:
    """Replace the lower half u of each state by u - iv, where v is the half above it."""
    for e in range(EACH):
        i = int64(cuda.blockIdx.x) * TILE + e * THREADS + cuda.threadIdx.x
        if not (i >> sites) & 1:
            for time in range(sums.shape[0]):
                sums[time, 0, i] += sums[time, 1, i + (1 << sites)]
                sums[time, 1, i] -= sums[time, 0, i + (1 << sites)]


@cuda.jit
def measure(state: Any, bits: int, span: int, flips: Any, signs: Any, imaginary: Any, shares: Any) -> None:
    """Fill `shares`, of shape (patterns, spans, observables), with the sum that `Observables` defines, less its factor.

    Neighbouring blocks read one span for different observables, so that most of them find it in cache.
    """
    partial = cuda.shared.array(THREADS, float64)
    block, thread = int64(cuda.blockIdx.x), cuda.threadIdx.x
    k, place = block % shares.shape[2], block // shares.shape[2]
    pattern, part = place // shares.shape[1], place % shares.shape[1]
    real, imag, across, mask, turned = state[0], state[1], flips[k], signs[k], imaginary[k]
    start, total = (pattern << bits) + part * span, 0.0
    for step in range(thread, span, THREADS):
        i, j = (start + step) & _POSITIVE, ((start + step) ^ across) & _POSITIVE
        product = real[j] * imag[i] - imag[j] * real[i] if turned else real[j] * real[i] + imag[j] * imag[i]
        total += -product if cuda.popc(i & mask) & 1 else product
    partial[thread] = total
    half = THREADS // 2
    while half:
        cuda.syncthreads()
        if thread < half:
            partial[thread] += partial[thread + half]
        half //= 2
    if thread == 0:
        shares[pattern, part, k] = partial[0]
