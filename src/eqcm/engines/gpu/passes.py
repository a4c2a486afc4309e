"""A step's passes over memory.

A block loads a tile of amplitudes whose indices differ in a few chosen bits, and applies every term that flips only
those bits from shared memory. The first pass takes the lowest bits. Each further one takes high bits, and enough low
ones that it reads whole lines of memory. A term that is in no tile reads its partners from global memory.
"""

from typing import NamedTuple

import numpy as np

from eqcm.arrays import Floats, Ints, Longs
from eqcm.engines.chebyshev.operator import LOW_BITS, Bands

LINE_BITS = 4  # 16 doubles are a line of 128 bytes
STREAMS = 3  # a pass reads two vectors and writes one, so it pays for more terms than that


class Pass(NamedTuple):
    """Element j of block b's tile is the amplitude `corners[b] | places[j]`.

    A term adds coefficient * (-1)^|i & signs| * v[i ^ flips] to amplitude i. Its row of `masks` holds flips and signs,
    and then both again in the tile's own bits. The first `inside` terms stay within the tile.
    """

    corners: Longs
    places: Longs
    masks: Longs
    coefficients: Floats
    inside: int


def arrange(bands: Bands, amplitudes: int, tile: int) -> list[Pass]:
    """The passes over a vector of `amplitudes`, which is a whole number of registers and of tiles."""
    flips, coefficients = np.repeat(bands.flips, np.diff(bands.starts)), bands.lane_values[:, 0]
    low = 1 << np.arange(LOW_BITS)
    signs = bands.signs | (bands.lane_values[:, low] != coefficients[:, None]) @ low

    passes, groups = [], assign(flips, tile)
    for number, (bits, inside) in enumerate(groups):
        terms = inside if number else np.concatenate([inside, _rest(len(flips), groups)])
        others = [bit for bit in range(amplitudes.bit_length()) if bit not in bits]
        masks = np.stack([flips[terms], signs[terms], _gather(flips[terms], bits), _gather(signs[terms], bits)], axis=1)
        corners, places = _scatter(np.arange(amplitudes // tile), others), _scatter(np.arange(tile), bits)
        passes.append(Pass(corners, places, masks, coefficients[terms], len(inside)))
    return passes


def assign(flips: Longs, tile: int) -> list[tuple[list[int], Ints]]:
    """For each pass, the bits of its tile and the terms that stay inside it."""
    size, left = tile.bit_length() - 1, flips >= tile
    groups = [(list(range(size)), np.flatnonzero(~left))]
    # From the top down, so that the terms left over have near partners, which other blocks have just put in cache.
    for seed in np.argsort(-flips, kind="stable"):
        mask = 2**LINE_BITS - 1 | int(flips[seed])
        if not left[seed] or mask.bit_count() > size:
            continue
        while mask.bit_count() < size:
            extra = flips[left] & ~mask
            extra = extra[(extra != 0) & (np.bitwise_count(extra) <= size - mask.bit_count())]
            mask |= min(extra.tolist(), key=lambda bits: (bits.bit_count(), -bits), default=mask + 1)
        inside = np.flatnonzero(left & (flips & ~mask == 0))
        if len(np.unique(flips[inside])) > STREAMS:
            groups.append(([bit for bit in range(mask.bit_length()) if mask >> bit & 1], inside))
            left[inside] = False
    return groups


def streams(passes: list[Pass], times: int) -> int:
    """How many vectors one step moves through memory, if no cache helps."""
    outside = passes[0].masks[passes[0].inside :, 0]
    return STREAMS * len(passes) + len(np.unique(outside)) + 2 * times


def _rest(count: int, groups: list[tuple[list[int], Ints]]) -> Ints:
    return np.setdiff1d(np.arange(count), np.concatenate([terms for _, terms in groups]))


def _gather(values: Longs, bits: list[int]) -> Longs:
    return (values[:, None] >> np.array(bits) & 1) @ (1 << np.arange(len(bits)))


def _scatter(values: Longs, bits: list[int]) -> Longs:
    return sum(((values >> place & 1) << bit for place, bit in enumerate(bits)), np.zeros_like(values))
