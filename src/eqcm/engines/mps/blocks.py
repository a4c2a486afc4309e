"""Group the sites into a row or a ring of small blocks, so that every term lies within two neighbouring blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from eqcm.engines.base import Refusal
from eqcm.physics import Machine, PauliString

_AXES = "IXYZ"
_SIZES = (3, 4)
_SHORTEST_RING = 17  # correlations soon wrap around a shorter one, and then folding it flat is cheaper


@dataclass(frozen=True)
class Blocks:
    """An even `count` of blocks with `size` slots each. `places[site]` is (block, slot); empty slots are idle spins."""

    count: int
    size: int
    ring: bool
    places: dict[int, tuple[int, int]]

    @property
    def pairs(self) -> int:
        """Pair k is block k and the next one."""
        return self.count if self.ring else self.count - 1

    def split(self, string: PauliString) -> dict[int, int]:
        """The factor of `string` in each block that it touches, as a code that `decode` reads."""
        codes: dict[int, int] = {}
        for axis, site in zip(string.axes, string.sites, strict=True):
            block, slot = self.places[site]
            codes[block] = codes.get(block, 0) | _AXES.index(axis) << 2 * slot
        return codes

    def within_pairs(self, string: PauliString) -> Iterator[tuple[int, PauliString]]:
        """Each pair that holds all of `string`, and the string on that pair's slots. The last block pairs with 0."""
        codes = self.split(string)
        for left in {(block - back) % self.count for block in codes for back in (0, 1)}:
            right = (left + 1) % self.count
            if codes.keys() <= {left, right}:
                yield left, decode(codes.get(left, 0) | codes.get(right, 0) << 2 * self.size)

    def holds(self, support: Sequence[int]) -> bool:
        touched = {self.places[site][0] for site in support}
        return max(touched) - min(touched) <= 1 or (self.ring and touched == {0, self.count - 1})

    def splitting_order(self, machine: Machine) -> int:
        """The order of a plain step. It rises with the number of terms that it takes to cross a block."""
        slots = {site: self.size * block + slot for site, (block, slot) in self.places.items()}
        lengths = {abs(slots[first] - slots[second]) for first, second in _couplings(machine)}
        if lengths - {1, self.count * self.size - 1}:
            return 2
        return 6 if all(term.string.is_diagonal or len(term.string.sites) < 2 for term in machine.terms) else 4


@cache
def decode(code: int) -> PauliString:
    """The string on slots that has two bits a slot in `code`."""
    slots = tuple(slot for slot in range(code.bit_length()) if code >> 2 * slot & 3)
    return PauliString("".join(_AXES[code >> 2 * slot & 3] for slot in slots), slots)


def arrange(machine: Machine) -> Blocks:
    """The cheapest arrangement that holds every term. Raises `Refusal` if there is none."""
    supports = _supports(machine)
    for blocks in _arrangements(machine):
        if all(map(blocks.holds, supports)):
            return blocks
    raise Refusal(
        f"it needs short-range terms, such as those of a chain, a ring, a ladder or a strip up to {_SIZES[-1]} sites "
        'wide, and attention with pairs="nearest"'
    )


def _supports(machine: Machine) -> list[tuple[int, ...]]:
    return [*(term.string.sites for term in machine.terms if len(term.string.sites) > 1), *machine.pairs]


def _couplings(machine: Machine) -> Iterator[tuple[int, int]]:
    return (pair for support in _supports(machine) for pair in combinations(support, 2))


def _arrangements(machine: Machine) -> Iterator[Blocks]:
    sites = np.arange(machine.sites)
    for size in _SIZES:
        count = 2 * -(-machine.sites // (2 * size))
        yield _in_a_row(sites.tolist(), count, size)
        if machine.sites >= _SHORTEST_RING:
            groups = enumerate(np.array_split(sites, count))
            places = {int(site): (block, slot) for block, group in groups for slot, site in enumerate(group)}
            yield Blocks(count, size, True, places)
        ends = np.array(list(_couplings(machine))).T
        row_length = np.ptp(ends, axis=0).max()  # if this is a grid numbered along its length
        yield _in_a_row(np.argsort(sites % row_length, kind="stable").tolist(), count, size)
        graph = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(machine.sites, machine.sites))
        yield _in_a_row(reverse_cuthill_mckee(graph).tolist(), count, size)


def _in_a_row(order: list[int], count: int, size: int) -> Blocks:
    return Blocks(count, size, False, {site: divmod(position, size) for position, site in enumerate(order)})
