"""Compiled loops over every window of every row.

Blocks that read the same positions form a group, `bounds[g]` to `bounds[g + 1]`. The rows' symbols lie on one tape,
where site s of window i of group g is `tape[shifts[g, s] + i]`. A fixed group has one window a row, numbered like the
row; a sliding one has several, from `starts[row]` on. On the symbols c_0, c_1, ... block b takes the pattern
`first[b] + sum_s steps[s, c_s, b]`. Indices are unsigned where that spares Numba's test for negative ones.
"""

from typing import Any

import numpy as np
from numpy import uint64 as index

from eqcm.encoding.questions import ABSENT
from eqcm.jit import inlined, kernel

LONGEST_SPAN = 5
_TILE = 32  # rows whose output stays in the cache while all groups pass
_RUN = 1024  # windows whose keys are worked out at once


@kernel
def lay_tape(codes: Any, begins: Any, lengths: Any, positions: Any, sliding: bool) -> Any:
    """First all rows' symbols at each fixed position, then each row between gaps. Also return where those start."""
    rows = len(begins)
    starts = np.full(rows + 1, len(positions) * rows)
    if sliding:
        starts[1:] += np.cumsum(lengths + LONGEST_SPAN)
    tape = np.full(starts[-1] + LONGEST_SPAN, ABSENT, np.uint16)
    for row in range(rows):
        length, begin = lengths[row], begins[row]
        for place in range(len(positions)):
            position = positions[place] + length * (positions[place] < 0)
            if 0 <= position < length:
                tape[index(place * rows + row)] = codes[index(begin + position)]
        for position in range(length * sliding):
            tape[index(starts[row] + 1 + position)] = codes[index(begin + position)]
    return tape, starts


@inlined
def _windows(length: int, span: int) -> int:
    """Sliding windows reach one place past each end, and even an empty row has one."""
    return max(length - span + 3, 1)


@kernel
def pool(tape: Any, starts: Any, lengths: Any, groups: Any, steps: Any, first: Any, table: Any, out: Any) -> None:
    """Set out[row, block] to the sum of the block's `table` entries, times their shares."""
    bounds, sites, shifts, slides = groups
    patterns = np.zeros(len(first), np.uint32)
    for tile in range(0, len(lengths), _TILE):
        end = min(tile + _TILE, len(lengths))
        for group in range(len(sites)):
            low, high, width = bounds[group], bounds[group + 1], sites[group]
            if not slides[group]:
                for block in range(low, high):
                    for row in range(tile, end):
                        pattern = first[block]
                        for site in range(width):
                            pattern += steps[site, tape[index(shifts[group, site] + row)], index(block)]
                        out[index(row), index(block)] = table[index(pattern)]
                continue
            for row in range(tile, end):
                for window in range(starts[row], starts[row] + _windows(lengths[row], shifts[group, width - 1] + 1)):
                    for own in range(index(low), index(high)):
                        patterns[own] = first[own]
                    for site in range(width):
                        symbol = tape[shifts[group, site] + window]
                        for own in range(index(low), index(high)):
                            patterns[own] += steps[site, symbol, own]
                    for own in range(index(low), index(high)):
                        out[row, own] += table[patterns[own]]
                for own in range(index(low), index(high)):
                    out[row, own] /= np.float32(max(lengths[row], 1))


@kernel
def add_fixed(tape: Any, shifts: Any, levels: Any, reads: Any, strides: Any, first: Any, scores: Any, out: Any) -> None:
    """Add fixed blocks' `scores` to out[:, row], one block at a time.

    Answer a is `levels[a, tape[shifts[a] + row]]`, and site s of block b takes answer `reads[b, s]` times its stride.
    """
    answers, patterns = np.empty((len(shifts), _RUN), np.uint8), np.empty(_RUN, np.uint8)
    for run in range(0, out.shape[1], _RUN):
        count = index(min(_RUN, out.shape[1] - run))
        for answer in range(len(shifts)):
            shift = index(shifts[answer] + run)
            for step in range(count):
                answers[answer, step] = levels[answer, tape[shift + step]]
        for block in range(len(reads)):
            for step in range(count):
                patterns[step] = 0
            for site in range(reads.shape[1]):
                read, stride = index(reads[block, site]), strides[block, site]
                for step in range(count):
                    patterns[step] += answers[read, step] * stride
            own = index(first[block])
            for output in range(len(out)):
                for step in range(count):
                    out[output, index(run) + step] += scores[own + patterns[step], output]


@kernel
def total(tape: Any, starts: Any, lengths: Any, groups: Any, steps: Any, first: Any, scores: Any, out: Any) -> None:
    """Add the blocks' `scores`, times their shares, to out[:, row].

    A group's sum depends only on the symbols in the window, so it is worked out once, and then looked up by them.
    """
    bounds, sites, shifts, slides = groups
    radix, outputs, rows = steps.shape[1], len(out), len(lengths)
    room = 64
    while room < len(tape) and room * outputs < 2**21:
        room *= 2
    owners, sums = np.empty(room, np.int64), np.empty((outputs, room))
    keys, patterns = np.empty(_RUN, np.int64), np.zeros(len(first), np.uint32)
    for group in range(len(sites)):
        low, high, width, sliding = index(bounds[group]), index(bounds[group + 1]), sites[group], slides[group]
        begin, end = (starts[0], starts[rows]) if sliding else (0, rows)
        slots = room
        while slots > 64 and slots > 4 * (end - begin):
            slots //= 2
        direct = radix**width <= slots
        owners[: min(radix**width, slots)] = -1
        row, last, share = -1, -1, 1.0
        for run in range(begin, end, _RUN):
            count = min(_RUN, end - run)
            keys[:count] = 0
            for site in range(width):
                shift = index(shifts[group, site] + run)
                for step in range(index(count)):
                    keys[step] = keys[step] * radix + tape[shift + step]
            for window in range(run, run + count):
                if not sliding:
                    row = window
                elif window == starts[index(row + 1)]:
                    row += 1
                    last, share = (
                        window + _windows(lengths[row], shifts[group, width - 1] + 1),
                        1 / max(lengths[row], 1),
                    )
                elif window >= last:
                    continue
                key = keys[index(window - run)]
                slot = index(key if direct else (key * 0x1E3779B97F4A7C15 >> 40) & (slots - 1))
                if owners[slot] != key:
                    owners[slot] = key
                    for block in range(low, high):
                        patterns[block] = first[block]
                    for site in range(width):
                        symbol = tape[shifts[group, site] + window]
                        for block in range(low, high):
                            patterns[block] += steps[site, symbol, block]
                    for output in range(outputs):
                        value = 0.0
                        for block in range(low, high):
                            value += scores[patterns[block], output]
                        sums[output, slot] = value
                out[0, index(row)] += share * sums[0, slot]
                for output in range(1, outputs):
                    out[output, index(row)] += share * sums[output, slot]
