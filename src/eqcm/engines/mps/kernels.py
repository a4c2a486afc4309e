"""Apply gates to a matrix-product state and truncate it.

Each block has a tensor (left bond, block state, right bond). The state is their product, every tensor is kept nearly
right-isometric, and `weights` holds the squared Schmidt values at each block's left bond. The weights only steer the
truncation and are never divided by (Hastings' form of time-evolving block decimation).
"""

from typing import Any

import numpy as np

from eqcm.arrays import Complexes, Floats, Ints
from eqcm.jit import kernel

_WORK_PER_CALL = 1e8  # multiplications: a few hundredths of a second
_ROUNDING = 1e-28  # a squared amplitude that is only noise


@kernel
def advance(
    entries: Complexes,
    bonds: Ints,
    weights: Floats,
    block_energies: Floats,
    pair_energies: Floats,
    pair_vectors: Floats,
    times: Floats,
    cutoff: float,
    gate: int,
) -> tuple[Complexes, int]:
    """Apply the layers from `gate` on, for a short while. Returns the new entries and the next gate, or -1 on overflow.

    `entries` is the tensors end to end. `bonds` and `weights` (blocks, widest bond allowed) are updated in place.
    """
    count, d = block_energies.shape
    tensors, end = [entries] * count, 0
    for block in range(count):
        start, end = end, end + bonds[block] * d * bonds[(block + 1) % count]
        tensors[block] = entries[start:end]

    work = 0
    while gate < len(times) * count // 2 and work < _WORK_PER_CALL:
        layer, odd = gate // (count // 2), gate // (count // 2) % 2
        left = gate % (count // 2) * 2 + odd
        right = (left + 1) % count
        gate += 1
        if left == len(pair_energies):  # the ends of an open chain
            continue
        rows, columns = bonds[left] * d, d * bonds[(right + 1) % count]
        pair = tensors[left].reshape((rows, -1)) @ tensors[right].reshape((-1, columns))
        back = _pair_phases(block_energies[left], block_energies[right], 0.5 * odd * times[layer])
        _evolve(pair.reshape((bonds[left], d * d, -1)), back, pair_energies[left], pair_vectors[left], times[layer])
        tensors[left], tensors[right], rank = _split(pair, weights[left], weights[right], d, cutoff)
        if rank > weights.shape[1]:
            return entries, -1
        bonds[right] = rank
        work += pair.size * (d * d + 3 * rank)

    entries, end = np.empty(sum([len(tensor) for tensor in tensors]), np.complex128), 0
    for tensor in tensors:
        for index in range(len(tensor)):
            entries[end + index] = tensor[index]
        end += len(tensor)
    return entries, gate


@kernel
def _pair_phases(left: Floats, right: Floats, time: float) -> Complexes:
    d = len(left)
    phases = np.empty(d * d, np.complex128)
    for j in range(d):
        phases[j] = np.exp(1j * time * right[j])
    for i in range(d - 1, -1, -1):
        first = np.exp(1j * time * left[i])
        for j in range(d):
            phases[i * d + j] = first * phases[j]
    return phases


@kernel
def _evolve(pair: Complexes, back: Complexes, energies: Floats, vectors: Floats, time: float) -> None:
    """Apply back * V exp(-i energies time) V^dagger * back to the middle axis of `pair`, in place.

    A real V acts on real and imaginary parts side by side. A complex V comes as a real matrix of twice the size.
    """
    left, states, right = pair.shape
    parts, modes = np.empty((states, 2, left * right)), np.empty((states, 2, left * right))
    for s in range(states):
        for a in range(left):
            for b in range(right):
                value = pair[a, s, b] * back[s]
                parts[s, 0, a * right + b], parts[s, 1, a * right + b] = value.real, value.imag
    flat_parts, flat_modes = parts.reshape((len(vectors), -1)), modes.reshape((len(vectors), -1))
    np.dot(vectors.T, flat_parts, flat_modes)
    for s in range(states):
        cos, sin = np.cos(time * energies[s]), np.sin(time * energies[s])
        real, imag = modes[s, 0], modes[s, 1]
        for k in range(left * right):
            real[k], imag[k] = cos * real[k] + sin * imag[k], cos * imag[k] - sin * real[k]
    np.dot(vectors, flat_modes, flat_parts)
    for s in range(states):
        for a in range(left):
            for b in range(right):
                pair[a, s, b] = complex(parts[s, 0, a * right + b], parts[s, 1, a * right + b]) * back[s]


@kernel
def _split(pair: Complexes, outer: Floats, inner: Floats, d: int, cutoff: float) -> tuple[Any, Any, int]:
    """Factor `pair` as (tensor) @ (orthonormal rows), leaving out an amplitude below `cutoff`.

    Rows count by the weights `outer`, and the new weights go to `inner`. The basis grows from the row that it misses
    most, with one power iteration: that finds nearly the singular vectors, and only those that are kept. It takes one
    more than `cutoff` asks for, so that an amplitude too small to notice in one step can still build up over many.
    """
    rows, columns = pair.shape
    most = min(rows, columns, len(inner) + 1)
    basis, factors = np.empty((most, columns), np.complex128), np.empty((most, rows), np.complex128)
    missed, scratch = np.empty(rows), np.empty(rows, np.complex128)
    total = left_out = _row_weights(pair, outer, d, missed)
    rank, trusted, spare = 0, 1e-13 * total, True
    while rank < most and left_out > _ROUNDING and (spare or left_out > cutoff**2):
        if rank == len(inner):
            return basis.ravel(), basis.ravel(), rank + 1
        spare = left_out > cutoff**2
        np.dot(pair, _orthonormal(pair[np.argmax(missed)], basis[:rank], basis[rank]), scratch)
        for i in range(rows):
            scratch[i] = outer[i // d] * scratch[i].conjugate()
        np.dot(pair, _orthonormal(scratch @ pair, basis[:rank], basis[rank]), factors[rank])
        inner[rank] = left_out = 0.0
        for i in range(rows):
            caught = outer[i // d] * (factors[rank, i].real ** 2 + factors[rank, i].imag ** 2)
            inner[rank] += caught / total
            missed[i] -= caught
            left_out += missed[i]
        rank += 1
        if left_out < trusted:  # the subtractions have used up the digits
            left_out = _row_weights(pair - factors[:rank].T @ basis[:rank], outer, d, missed)
            trusted = 1e-13 * left_out

    tensor = np.empty(rows * rank, np.complex128)
    for i in range(rows):
        for k in range(rank):
            tensor[i * rank + k] = factors[k, i] * total**-0.5
    return tensor, basis[:rank].ravel(), rank


@kernel
def _row_weights(matrix: Complexes, outer: Floats, d: int, out: Floats) -> float:
    total = 0.0
    for i in range(len(matrix)):
        out[i] = outer[i // d] * np.vdot(matrix[i], matrix[i]).real
        total += out[i]
    return total


@kernel
def _orthonormal(vector: Complexes, basis: Complexes, out: Complexes) -> Complexes:
    """Write the unit part of `vector` outside the rows of `basis` to `out`, and return its conjugate."""
    conjugate = np.conj(vector)
    for _ in range(2 if len(basis) else 0):  # the second pass removes the rounding errors of the first
        inside = np.conj(basis @ conjugate) @ basis
        for j in range(len(vector)):
            conjugate[j] -= inside[j].conjugate()
    scale = np.vdot(conjugate, conjugate).real ** -0.5
    for j in range(len(vector)):
        conjugate[j] *= scale
        out[j] = conjugate[j].conjugate()
    return conjugate
