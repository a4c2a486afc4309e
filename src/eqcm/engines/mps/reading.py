"""Expectation values of Pauli strings in a matrix-product state, by exact contraction in one sweep.

Strings that begin alike share the work, so all the runs of Z cost little more than the longest run from each site.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from eqcm.arrays import Complexes, Floats, Ints
from eqcm.engines.mps.blocks import Blocks, decode
from eqcm.physics import PauliString, Term
from eqcm.physics.pauli import sparse_matrix


class _Factors(NamedTuple):
    """Operators on one block, each of which extends one of the beginnings that reach that block."""

    beginnings: Ints
    matrices: Complexes


class Reader:
    """Reads `strings`, sweeping from block `first`. On a ring, the work grows as the square of the bond before it."""

    def __init__(self, strings: Sequence[PauliString], blocks: Blocks, first: int) -> None:
        passing: list[dict[tuple[int, int], int]] = [{(0, 0): 0} for _ in range(blocks.count)]
        ending: list[list[tuple[int, int]]] = [[] for _ in range(blocks.count)]
        lasts = []
        for string in strings:
            codes = {(block - first) % blocks.count: code for block, code in blocks.split(string).items()} or {0: 0}
            beginning, last = 0, max(codes)
            for block in range(min(codes), last):
                beginning = passing[block].setdefault((beginning, codes.get(block, 0)), len(passing[block]))
            ending[last].append((beginning, codes[last]))
            lasts.append(last)
        self._first, self._order = first, np.argsort(np.argsort(lasts, kind="stable"))
        self._passing = [_factors(list(found), blocks.size) for found in passing]
        self._ending = [_factors(found, blocks.size) for found in ending]

    def read(self, tensors: list[Complexes], pulse: Callable[[], None]) -> Floats:
        tensors = tensors[self._first :] + tensors[: self._first]
        # A ring is closed by a trace over the first bond of ket and bra: one ket index at a time, to bound the memory.
        unit = np.eye(len(tensors[0]), dtype=complex)
        sums = np.sum([self._sweep(tensors, row[:, None] * unit[:, None, :], pulse) for row in unit], axis=0).real
        return sums[self._order] / sums[-1]

    def _sweep(self, tensors: list[Complexes], ends: Complexes, pulse: Callable[[], None]) -> Complexes:
        """The values in the order in which they end, then the squared norm. `ends` is (traced, ket bond, bra bond)."""
        traced, d = len(ends), tensors[0].shape[1]
        right, closed = ends, []
        for tensor in reversed(tensors):
            ket = tensor.reshape(len(tensor) * d, -1) @ right
            right = ket.reshape(traced, len(tensor), -1) @ tensor.reshape(len(tensor), -1).conj().T
            closed.append(ket.reshape(traced * len(tensor), d, -1))

        left, values = ends[None], []
        for tensor, passing, ending in zip(tensors, self._passing, self._ending, strict=True):
            bra = (left @ tensor.reshape(len(tensor), -1).conj()).reshape(len(left), -1, *tensor.shape[1:])
            densities = (bra @ closed.pop().mT).sum(axis=1)
            values.append((densities[ending.beginnings] * ending.matrices).sum(axis=(1, 2)))
            kets = (passing.matrices[:, None] @ tensor).reshape(len(passing.matrices), 1, len(tensor) * d, -1)
            left = kets.mT @ bra[passing.beginnings].reshape(len(kets), traced, len(tensor) * d, -1)
            pulse()
        return np.concatenate([*values, [np.vdot(ends, right)]])


def _factors(found: list[tuple[int, int]], size: int) -> _Factors:
    matrices = np.array([_matrix(code, size) for _, code in found], complex).reshape(-1, 2**size, 2**size)
    return _Factors(np.array([beginning for beginning, _ in found], np.intp), matrices)


@cache
def _matrix(code: int, size: int) -> Complexes:
    return sparse_matrix([Term(1.0, decode(code))], size).toarray()
