"""One run: evolve one pattern through all the times, with a fixed step and cutoff."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eqcm.arrays import Complexes, Floats, Ints
from eqcm.engines.mps.blocks import Blocks
from eqcm.engines.mps.kernels import advance
from eqcm.engines.mps.spectra import Spectra
from eqcm.engines.mps.splitting import layer_times

_TIMES_I = np.array([[0.0, -1.0], [1.0, 0.0]])


class TooEntangled(Exception):
    """A bond outgrew its limit, at about `time`."""

    def __init__(self, time: float) -> None:
        self.time = time


class Settings(NamedTuple):
    """Steps of length `step`, each made of `stages`. A gate may drop an amplitude of `cutoff`."""

    stages: tuple[float, ...]
    step: float
    cutoff: float
    max_bond: int


class _State(NamedTuple):
    """A matrix-product state at `time`, as `kernels.advance` takes it."""

    entries: Complexes
    bonds: Ints
    weights: Floats
    time: float


class Evolution:
    """The evolution of the basis state `z`."""

    def __init__(self, z: Floats, blocks: Blocks, spectra: Spectra) -> None:
        self._block_vectors, vectors = spectra.block_vectors, spectra.pair_vectors
        if np.iscomplexobj(vectors):
            vectors = np.kron(vectors.real, np.eye(2)) + np.kron(vectors.imag, _TIMES_I)
        self._tables = (spectra.block_energies, spectra.pair_energies, vectors)
        indices = np.zeros(blocks.count, np.intp)
        for site in np.flatnonzero(z < 0).tolist():
            block, slot = blocks.places[site]
            indices[block] += 1 << blocks.size - 1 - slot
        self._start = self._block_vectors[np.arange(blocks.count), indices].conj().astype(complex)

    def visit(
        self, times: Sequence[float], settings: Settings, pulse: Callable[[float], None]
    ) -> Iterator[tuple[int, list[Complexes]]]:
        """Each time's index and the blocks' tensors then, in the basis of the spins.

        A time between two steps is reached by a short side step, so that it adds no error to later times. Between
        short spells of work, `pulse` is told how much time they covered.
        """
        count = len(self._start)
        start = _State(self._start.ravel(), np.ones(count, np.intp), np.ones((count, settings.max_bond)), 0.0)
        for sign in (1, -1):
            state, done = start, 0
            for time, index in sorted((abs(t), index) for index, t in enumerate(times) if (t >= 0) == (sign > 0)):
                whole = math.floor(time / settings.step * (1 + 1e-15))
                state, done = self._advance(state, settings, sign * settings.step, whole - done, pulse), whole
                rest = time - whole * settings.step
                yield index, self._tensors(self._advance(state, settings, sign * rest, int(rest > 1e-15 * time), pulse))

    def _advance(
        self, state: _State, settings: Settings, step: float, steps: int, pulse: Callable[[float], None]
    ) -> _State:
        if not steps:
            return state
        times = layer_times(settings.stages, step, steps)
        entries, bonds, weights = state.entries, state.bonds.copy(), state.weights.copy()
        gate, gates = 0, len(times) * len(bonds) // 2
        while gate < gates:
            entries, reached = advance(entries, bonds, weights, *self._tables, times, settings.cutoff, gate)
            if reached < 0:
                raise TooEntangled(state.time + step * steps * gate / gates)
            pulse(abs(step) * steps * (reached - gate) / gates)
            gate = reached
        return _State(entries, bonds, weights, state.time + step * steps)

    def _tensors(self, state: _State) -> list[Complexes]:
        tensors, end, bonds = [], 0, state.bonds.tolist()
        for vectors, left, right in zip(self._block_vectors, bonds, bonds[1:] + bonds[:1], strict=True):
            start, end = end, end + left * len(vectors) * right
            tensors.append(vectors @ state.entries[start:end].reshape(left, -1, right))
        return tensors
