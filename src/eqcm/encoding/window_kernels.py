"""Compiled loops over every window of every row.

Blocks that read the same positions form a group, `bounds[g]` to `bounds[g + 1]`. The pattern of block b on the
symbols c_0, c_1, ... is number `first[b] + sum_s steps[s, c_s, b]`.
"""

from typing import Any

import numpy as np

from eqcm.encoding.questions import ABSENT
from eqcm.engines.jit import inlined, kernel

_TILE = 32  # rows whose output stays in the cache while all groups pass


@inlined
def _windows(length: int, span: int, sliding: bool) -> tuple[int, float]:
    """How many windows a row has, and the share of each. They reach one place past each end."""
    return (max(length - span + 3, 1), 1 / max(length, 1)) if sliding else (1, 1.0)


@inlined
def _symbol(codes: Any, start: int, length: int, window: int, offset: int, sliding: bool) -> Any:
    position = window - 1 + offset if sliding else offset + length * (offset < 0)
    return codes[start + position] if 0 <= position < length else ABSENT


@inlined
def _add_steps(patterns: Any, steps: Any) -> None:
    for block in range(len(steps)):
        patterns[block] += steps[block]


@kernel
def pool(codes: Any, starts: Any, lengths: Any, groups: Any, steps: Any, first: Any, table: Any, out: Any) -> None:
    """Add each block's `table` entries, times their shares, to out[row, block]."""
    bounds, sites, offsets, slides = groups
    patterns = np.zeros(len(first), np.uint8)
    for tile in range(0, len(starts), _TILE):
        for group in range(len(sites)):
            low, high, sliding = bounds[group], bounds[group + 1], slides[group]
            for row in range(tile, min(tile + _TILE, len(starts))):
                count, share = _windows(lengths[row], offsets[group, sites[group] - 1] + 1, sliding)
                if high - low == 1 and not sliding:
                    pattern = first[low]
                    for site in range(sites[group]):
                        symbol = _symbol(codes, starts[row], lengths[row], 0, offsets[group, site], False)
                        pattern += steps[site, symbol, low]
                    out[row, low] = table[pattern]
                    continue
                own, sums, firsts = patterns[low:high], out[row, low:high], first[low:high]
                for window in range(count):
                    own[:] = 0
                    for site in range(sites[group]):
                        symbol = _symbol(codes, starts[row], lengths[row], window, offsets[group, site], sliding)
                        _add_steps(own, steps[site, symbol, low:high])
                    for block in range(high - low):
                        sums[block] += table[np.uint32(firsts[block] + own[block])]
                sums *= np.float32(share)


@kernel
def total(codes: Any, starts: Any, lengths: Any, groups: Any, steps: Any, first: Any, scores: Any, out: Any) -> None:
    """Add all blocks' `scores`, times their shares, to out[row].

    A group's sum depends only on the symbols in the window, so it is worked out once and then looked up.
    """
    bounds, sites, offsets, slides = groups
    radix, outputs = steps.shape[1], out.shape[1]
    room = 256
    while room < 2 * len(codes) and room * outputs < 2**20:
        room *= 2
    keys, sums = np.empty(room, np.int64), np.empty((room, outputs))
    patterns, symbols = np.zeros(len(first), np.uint8), np.zeros(4, np.int64)
    for group in range(len(sites)):
        low, high, sliding, width = bounds[group], bounds[group + 1], slides[group], sites[group]
        slots = room
        while not sliding and slots > 256 and slots > 4 * len(starts):
            slots //= 2
        direct = radix**width <= slots
        keys[: min(radix**width, slots)] = -1
        own, firsts = patterns[low:high], first[low:high]
        for row in range(len(starts)):
            count, share = _windows(lengths[row], offsets[group, width - 1] + 1, sliding)
            for window in range(count):
                key = 0
                for site in range(width):
                    symbols[site] = _symbol(codes, starts[row], lengths[row], window, offsets[group, site], sliding)
                    key = key * radix + symbols[site]
                slot = key if direct else (key * 0x1E3779B97F4A7C15 >> 40) & (slots - 1)
                if keys[slot] != key:
                    keys[slot], own[:] = key, 0
                    for site in range(width):
                        _add_steps(own, steps[site, symbols[site], low:high])
                    for output in range(outputs):
                        value = 0.0
                        for block in range(high - low):
                            value += scores[np.uint32(firsts[block] + own[block]), output]
                        sums[slot, output] = value
                for output in range(outputs):
                    out[row, output] += share * sums[slot, output]
