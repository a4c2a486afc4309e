"""A machine's terms, laid out for the kernels: a real diagonal, plus bands that each flip a fixed set of bits."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eqcm.arrays import Floats, Longs
from eqcm.jit import kernel
from eqcm.physics import Machine
from eqcm.physics.pauli import parity_signs
from eqcm.tiles import MOST_LANES, aligned_empty

LOW_BITS = MOST_LANES.bit_length() - 1
_LOW = MOST_LANES - 1


class Diagonal(NamedTuple):
    """D[i] = table[rows[high] + low] + offsets[high], with high, low = divmod(i, MOST_LANES).

    The table has a row for each setting of the high bits that are coupled to low ones: two rows for a chain. So the
    diagonal stays in cache, where storing it whole would add half as much again to the kernel's memory traffic.
    """

    table: Floats
    rows: Longs
    offsets: Floats


class Bands(NamedTuple):
    """Band b holds the terms `starts[b]` to `starts[b + 1]`: H[i, i ^ flips[b]] sums their signed coefficients.

    `lane_values` holds each term's coefficient times the signs that depend on the low bits of i.
    """

    flips: Longs
    starts: Longs
    signs: Longs
    lane_values: Floats


def is_complex(machine: Machine) -> bool:
    return any(term.string.axes.count("Y") % 2 for term in machine.terms)


def register_bits(machine: Machine) -> int:
    """Idle bits on top fill a small register up to one tile."""
    return max(machine.sites + is_complex(machine), LOW_BITS)


def coupled_bits(machine: Machine) -> int:
    """The mask of the high bits that share a diagonal term with a low bit."""
    strings = (*(term.string for term in machine.terms if term.string.is_diagonal), *machine.attention_strings)
    mask = 0
    for signs in (string.masks(machine.sites)[1] for string in strings):
        mask |= signs & ~_LOW if signs & _LOW else 0
    return mask


@dataclass(frozen=True, eq=False)
class Operator:
    """All that the patterns of a job share. `fields[bit]` is the coefficient of X there; `others` is the rest.

    A complex H = A + iB is made real by a spare top bit, as A + iB Y_spare. Started from |0> there, the state's two
    halves u and v then give the true state as u - iv.
    """

    bits: int
    is_complex: bool
    fields: Floats
    others: Bands | None
    bands: Bands
    fixed_coefficients: Floats
    slots: Longs
    rows: Longs

    @classmethod
    def of(cls, machine: Machine) -> Self:
        bits, spare = register_bits(machine), 1 << machine.sites
        fields, diagonal = np.zeros(bits), list[tuple[int, float]]()
        bands: dict[int, list[tuple[int, float]]] = defaultdict(list)
        for term in machine.terms:
            (flips, signs), phase = term.string.masks(machine.sites), complex(term.string.phase)
            if phase.imag:
                flips, signs, phase = flips | spare, signs | spare, phase * 1j
            (bands[flips] if flips else diagonal).append((signs, term.coefficient * phase.real))
        others = {}
        for flips, terms in bands.items():
            if flips.bit_count() == 1 and not any(signs for signs, _ in terms):
                fields[flips.bit_length() - 1] = sum(value for _, value in terms)
            else:
                others[flips] = terms

        masks = [signs for signs, _ in diagonal] + [s.masks(machine.sites)[1] for s in machine.attention_strings]
        kept, signs_array = coupled_bits(machine) | _LOW, np.array(masks)
        # The table and the offsets lie end to end, and each term's coefficient has a slot in one of them.
        slots = np.where(
            signs_array & _LOW, _packed(signs_array, kept), 2 ** kept.bit_count() + (signs_array >> LOW_BITS)
        )
        rows = _packed(np.arange(0, 2**bits, MOST_LANES), kept)
        coefficients = np.array([value for _, value in diagonal])
        return cls(
            bits,
            is_complex(machine),
            fields,
            _bands(others) if others else None,
            _bands(bands),
            coefficients,
            slots,
            rows,
        )

    def diagonal(self, attention: Floats) -> Diagonal:
        """The diagonal of H0 + H_I, given the coefficients of H_I. Those of several patterns lie end to end."""
        attention, split = np.atleast_2d(attention), self.rows[-1] + MOST_LANES
        values = np.zeros((len(attention), split + len(self.rows)))
        _fill_diagonals(values, split, self.slots, self.fixed_coefficients, attention)
        rows = self.rows + split * np.arange(len(attention))[:, None]
        return Diagonal(values[:, :split].ravel(), rows.ravel(), values[:, split:].ravel())


def _packed(indices: Longs, mask: int) -> Longs:
    """The bits of `indices` that `mask` selects, moved down next to one another."""
    packed = indices & _LOW
    for place, bit in enumerate((bit for bit in range(LOW_BITS, mask.bit_length()) if mask >> bit & 1), LOW_BITS):
        packed |= (indices >> bit & 1) << place
    return packed


def _bands(bands: dict[int, list[tuple[int, float]]]) -> Bands:
    terms = [term for band in bands.values() for term in band]
    signs, values = np.array([signs for signs, _ in terms], np.int64), np.array([value for _, value in terms])
    lane_values = aligned_empty((len(terms), MOST_LANES), float)
    lane_values[:] = values[:, None] * parity_signs(signs[:, None] & np.arange(MOST_LANES))
    return Bands(np.array(list(bands), np.int64), np.cumsum([0, *map(len, bands.values())]), signs & ~_LOW, lane_values)


@kernel
def _fill_diagonals(values: Floats, split: int, slots: Longs, fixed: Floats, attention: Floats) -> None:
    for pattern in range(len(values)):
        row = values[pattern]
        for term in range(len(slots)):
            row[slots[term]] += fixed[term] if term < len(fixed) else attention[pattern, term - len(fixed)]
        # A Walsh transform turns the coefficients of Z strings, indexed by mask, into the diagonal of their sum.
        for start, stop in ((0, split), (split, len(row))):
            half = 1
            while half < stop - start:
                for block in range(start, stop, 2 * half):
                    for i in range(block, block + half):
                        row[i], row[i + half] = row[i] + row[i + half], row[i] - row[i + half]
                half *= 2
