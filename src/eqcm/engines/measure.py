"""Pauli expectations of state vectors, all observables in one pass over memory."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from eqcm.arrays import Flags, Floats, Longs
from eqcm.jit import kernel
from eqcm.physics.pauli import PauliString, parity_signs
from eqcm.tiles import DOUBLE_LANES, aligned_empty, full_like, load, permute, total

_BLOCK = 2048  # amplitudes whose real and imaginary parts stay in the first-level cache


class Observables(NamedTuple):
    """<P> is the sum over b of (-1)^|b & signs| * factor * part(conj(psi[b ^ flips]) psi[b]), real or `imaginary`.

    `lane_factors` holds the factor times the signs that vary within a tile.
    """

    flips: Longs
    signs: Longs
    imaginary: Flags
    lane_factors: Floats

    @classmethod
    def of(cls, strings: Iterable[PauliString], sites: int) -> Self:
        masks, phases = zip(*((string.masks(sites), complex(string.phase)) for string in strings), strict=True)
        flips, signs = np.array(masks).T.copy()
        phase = np.array(phases)
        lane_factors = aligned_empty((len(phase), DOUBLE_LANES), float)
        lane_factors[:] = (phase.real - phase.imag)[:, None] * parity_signs(signs[:, None] & np.arange(DOUBLE_LANES))
        return cls(flips, signs, phase.imag != 0, lane_factors)

    def measure(self, real: Floats, imag: Floats, start: int, stop: int) -> Floats:
        """The share of amplitudes `start` to `stop`, whole tiles, in the expectations summed over the vectors.

        `real` and `imag` are contiguous, of shape (members, size).
        """
        values = np.zeros(len(self.flips))
        _measure(real, imag, start, stop, *self, values)
        return values


@kernel
def parity(bits: int) -> int:
    for shift in (32, 16, 8, 4, 2, 1):
        bits ^= bits >> shift
    return bits & 1


@kernel
def _measure(
    real: Floats,
    imag: Floats,
    start: int,
    stop: int,
    flips: Longs,
    signs: Longs,
    imaginary: Flags,
    lane_factors: Floats,
    values: Floats,
) -> None:
    for block in range(start, stop, _BLOCK):
        for k in range(len(flips)):
            across = flips[k] & -DOUBLE_LANES
            # Amplitudes b and b ^ flips contribute alike, so of two tiles only one is visited, and counts twice.
            skipped = across & -across
            first, second = (imag, real) if imaginary[k] else (real, imag)
            second_sign = -1.0 if imaginary[k] else 1.0
            factors = load(lane_factors, k * DOUBLE_LANES)
            sums = full_like(factors, 0.0)
            for i in range(block, min(block + _BLOCK, stop), DOUBLE_LANES):
                if i & skipped:
                    continue
                product = permute(load(real, i ^ across), flips[k]) * load(first, i)
                product += permute(load(imag, i ^ across), flips[k]) * load(second, i) * second_sign
                sums += product * (1 - 2 * parity(i & signs[k]))
            values[k] += total(sums * factors) * (2 if skipped else 1)
