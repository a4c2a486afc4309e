"""The product formula: exp(-i H tau) as a sequence of layers of commuting Pauli rotations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eqcm.arrays import Floats
from eqcm.engines import suzuki
from eqcm.physics import Machine, PauliString
from eqcm.physics.pauli import anticommute

ORDERS = (1, 2, 4)

_SYMMETRIC_STAGES = {2: (1.0,), 4: suzuki.STAGES}


@dataclass(frozen=True, eq=False)
class Formula:
    """The distinct `strings` of H0 + H_I, cut into `layers` of commuting ones. The diagonal layer is the last.

    A string that occurs in both H0 and H_I is one rotation. A symmetric step runs its last layer once and the middle
    ones twice, so an Ising chain pays for one layer of two-qubit gates a step at order 2, as at order 1.
    """

    machine: Machine
    order: int
    strings: tuple[PauliString, ...]
    layers: tuple[range, ...]

    @classmethod
    def build(cls, machine: Machine, order: int) -> Self:
        attended = [s for s in machine.attention_strings if (machine.g1 if len(s.sites) == 1 else machine.g2)]
        strings = dict.fromkeys([*(term.string for term in machine.terms if term.string.sites), *attended])
        groups = [
            *_commuting([string for string in strings if not string.is_diagonal], machine.sites),
            [string for string in strings if string.is_diagonal],
        ]
        ends = np.cumsum([len(group) for group in groups]).tolist()
        layers = tuple(range(end - len(group), end) for end, group in zip(ends, groups, strict=True))
        return cls(machine, order, tuple(string for group in groups for string in _side_by_side(group)), layers)

    def coefficients(self, patterns: Floats) -> Floats:
        """(patterns, sites) -> (patterns, strings)."""
        columns = {string: column for column, string in enumerate(self.strings)}
        values = np.zeros((len(patterns), len(columns) + 1))  # the spare column takes what does not act
        for term in self.machine.terms:
            values[:, columns.get(term.string, -1)] += term.coefficient
        attended = [columns.get(string, -1) for string in self.machine.attention_strings]
        values[:, attended] += self.machine.attention_coefficients(patterns)
        return values[:, :-1]

    def schedule(self, steps: int) -> list[tuple[int, float]]:
        """The layers in the order in which they act, each with its share of tau. Neighbours of a kind are merged."""
        forward = list(range(len(self.layers)))
        if self.order == 1:
            step = [(layer, 1.0) for layer in forward]
        else:
            step = [(layer, stage / 2) for stage in _SYMMETRIC_STAGES[self.order] for layer in forward + forward[::-1]]
        acting = [(layer, weight) for layer, weight in step if self.layers[layer]]
        merged: list[tuple[int, float]] = []
        for layer, weight in acting * steps:
            before = merged.pop()[1] if merged and merged[-1][0] == layer else 0.0
            merged.append((layer, before + weight))
        return [(layer, weight / steps) for layer, weight in merged]

    def rotations(self, steps: int) -> int:
        """At least as many as the circuit has."""
        return steps * len(self.strings) * {1: 1, 2: 2, 4: 10}[self.order]


def _commuting(strings: Sequence[PauliString], sites: int) -> list[list[PauliString]]:
    masks = {string: string.masks(sites) for string in strings}
    groups: list[list[PauliString]] = []
    for string, own in masks.items():
        for group in groups:
            if not any(anticommute(own, masks[other]) for other in group):
                group.append(string)
                break
        else:
            groups.append([string])
    return groups


def _side_by_side(strings: Sequence[PauliString]) -> list[PauliString]:
    """Order commuting strings in rounds on disjoint sites, such as even bonds and then odd ones, to cut the depth."""
    rounds: list[tuple[set[int], list[PauliString]]] = []
    for string in sorted(strings, key=lambda string: (-len(string.sites), string.sites)):
        free = next((entry for entry in rounds if entry[0].isdisjoint(string.sites)), None)
        if free is None:
            rounds.append(free := (set(), []))
        free[0].update(string.sites)
        free[1].append(string)
    return [string for _, members in rounds for string in members]
