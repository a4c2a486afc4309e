"""Split the evolution into layers of exact gates on pairs of blocks, and predict the error of doing so.

With E and O the Hamiltonians of the even and the odd pairs, and B that of the blocks alone, H = E + O - B. One step is

    exp(-iEh/2) exp(+iBh/2) exp(-iOh) exp(+iBh/2) exp(-iEh/2).

It errs only by what crosses a whole block within the step, so its order is 6 on an Ising chain and at least 4 on any
chain. Where couplings reach further it may be 2, and five such steps make one of order 4 (Suzuki's fractal).
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Complexes, Floats
from eqcm.engines import suzuki
from eqcm.engines.mps.spectra import Spectra

_PROBE_PHASE, _LARGEST_PHASE = 16, 80  # steps, times the width of a pair's spectrum
_PLAIN = (1.0,)


def layer_times(stages: tuple[float, ...], step: float, steps: int) -> Floats:
    """For how long each layer acts: even pairs first and last, odd pairs in between."""
    odd = np.tile(stages, steps) * step
    times = np.empty(2 * len(odd) + 1)
    times[1::2], times[::2] = odd, np.convolve(odd, [0.5, 0.5])
    return times


@dataclass(frozen=True)
class Splitting:
    """A step of length h is made of `stages`, and errs by about (h * rate)^(order + 1) in the worst block.

    Beyond the step `longest`, the error no longer falls reliably with the step, and comparing runs would not show it.
    """

    stages: tuple[float, ...]
    order: int
    rate: float
    longest: float = math.inf

    @classmethod
    def probe(cls, spectra: Spectra, plain_order: int) -> Self:
        """Measure the rate: one step against two half steps, on a random state of every three neighbouring blocks."""
        stages, order = (suzuki.STAGES, 4) if plain_order == 2 else (_PLAIN, plain_order)
        width = float(np.ptp(spectra.pair_energies, axis=1).max())
        if len(spectra.pair_energies) == 1 or width < 1e-100:
            return cls(_PLAIN, 6, 0.0)
        step = _PROBE_PHASE / width
        whole, halves = (_evolve_windows(spectra, layer_times(stages, step / n, n)) for n in (1, 2))
        error = float(np.linalg.norm(whole - halves, axis=1).max())
        return cls(stages, order, error ** (1 / (order + 1)) / step, _LARGEST_PHASE / width)

    def steps(self, time: float, error: float) -> int:
        """How many steps keep the sum of their errors within `error`."""
        turns = time * self.rate
        return math.ceil(min(max(turns * (turns / error) ** (1 / self.order), time / self.longest, 1), 1e99))


def _evolve_windows(spectra: Spectra, times: Floats) -> Complexes:
    """Apply the layers to blocks k to k + 2 alone, for each k: (windows, d^3)."""
    count, d = spectra.block_energies.shape
    right = np.arange(1, count - 1 if len(spectra.pair_energies) < count else count + 1) % count
    sides = [(spectra.pair_energies[pairs, :, None], spectra.pair_vectors[pairs]) for pairs in (right - 1, right)]
    middle = spectra.block_energies[right, None, :, None]
    start = np.exp(2j * np.pi * np.random.default_rng(0).random((d, d, d))) / d**1.5
    states = np.tile(start, (len(right), 1, 1, 1))
    for layer, time in enumerate(times):
        if layer % 2:
            back = np.exp(0.5j * time * middle)
            turned = (back * states).transpose(0, 2, 3, 1)
            states = back * _evolve_pairs(*sides[1], time, turned).transpose(0, 3, 1, 2)
        else:
            states = _evolve_pairs(*sides[0], time, states)
    return states.reshape(len(right), -1)


def _evolve_pairs(energies: Floats, vectors: NDArray[Any], time: float, states: Complexes) -> Complexes:
    columns = np.ascontiguousarray(states).reshape(*vectors.shape[:2], -1)
    # Viewed as real, complex columns take half the arithmetic from real vectors.
    columns = (vectors.conj().mT @ columns.view(vectors.dtype)).view(complex) * np.exp(-1j * time * energies)
    return (vectors @ columns.view(vectors.dtype)).view(complex).reshape(states.shape)
