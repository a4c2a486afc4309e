"""Diagonalise each block and each pair of blocks, so that they can be evolved exactly for any time."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Floats
from eqcm.engines.mps.blocks import Blocks
from eqcm.physics import Machine, Term
from eqcm.physics.pauli import parity_signs, sparse_matrix


@dataclass(frozen=True)
class Spectra:
    """Energies, and eigenvectors as columns, for one pattern.

    States are kept in each block's eigenbasis, where a block's own evolution is a phase. `pair_vectors` is in it too.
    """

    block_energies: Floats  # (blocks, d)
    block_vectors: NDArray[Any]  # (blocks, d, d)
    pair_energies: Floats  # (pairs, d^2)
    pair_vectors: NDArray[Any]  # (pairs, d^2, d^2)


class PairHamiltonians:
    """For each pair of blocks, the sum of the terms that lie within it."""

    def __init__(self, machine: Machine, blocks: Blocks) -> None:
        self._machine, self._blocks = machine, blocks
        slots = 2 * blocks.size
        terms: list[list[Term]] = [[] for _ in range(blocks.count)]
        for term in machine.terms:
            for pair, string in blocks.within_pairs(term.string):
                terms[pair].append(Term(term.coefficient, string))
        alike = {group: sparse_matrix(group, slots).toarray() for group in set(map(tuple, terms))}
        self._free = np.stack([alike[tuple(group)] for group in terms])
        attention = [
            (index, pair, local.masks(slots)[1])
            for index, string in enumerate(machine.attention_strings)
            for pair, local in blocks.within_pairs(string)
        ]
        self._indices, self._pairs, masks = np.array(attention).T
        self._signs = parity_signs(masks[:, None] & np.arange(2**slots))
        # A uniform machine has one pair Hamiltonian for each local pattern, and few of those.
        self._diagonalise = lru_cache(maxsize=256)(self._eigh)

    def _eigh(self, entries: bytes) -> tuple[Floats, NDArray[Any]]:
        return np.linalg.eigh(np.frombuffer(entries, self._free.dtype).reshape(self._free.shape[1:]))

    def spectra(self, z: Floats) -> Spectra:
        count, pairs, d = self._blocks.count, self._blocks.pairs, 2**self._blocks.size
        attention = np.zeros((count, d * d))
        np.add.at(attention, self._pairs, self._machine.attention_coefficients(z)[self._indices, None] * self._signs)
        h = self._free.copy()
        h.reshape(count, -1)[:, :: d * d + 1] += attention
        # Every term that reaches into the next block has no trace there.
        block_energies, block_vectors = np.linalg.eigh(np.einsum("kaibi->kab", h.reshape(count, d, d, d, d)) / d)
        energies, vectors = map(np.stack, zip(*(self._diagonalise(pair.tobytes()) for pair in h[:pairs]), strict=True))
        inverse = block_vectors.conj().mT
        vectors = inverse[:pairs] @ vectors.reshape(pairs, d, -1)
        vectors = np.roll(inverse, -1, axis=0)[:pairs, None] @ vectors.reshape(pairs, d, d, -1)
        return Spectra(block_energies, block_vectors, energies, vectors.reshape(pairs, d * d, d * d))
