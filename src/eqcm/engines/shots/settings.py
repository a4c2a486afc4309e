"""Measurement settings: the axis along which each site is read, and the observables that each setting covers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from eqcm import resources
from eqcm.physics import PauliString

AXES = "XYZ"

_REGROUPINGS = 400
_REGROUPING_WORK = 2_000_000  # comparisons of a string with a setting


@dataclass(frozen=True, eq=False)
class Settings:
    """`names` gives an axis for every site, such as "XXZ", and `axes` the same as indices into `AXES`.

    `covers` has shape (settings, observables), and `supports` (observables, sites).
    """

    names: tuple[str, ...]
    axes: NDArray[np.int8]
    covers: sparse.csr_array
    supports: sparse.csr_array

    @classmethod
    def build(cls, names: Sequence[str], observables: Sequence[PauliString]) -> Self:
        axes = np.array([[AXES.index(axis) for axis in name] for name in names], dtype=np.int8)
        weights = np.array([len(string.sites) for string in observables])
        sites = np.array([site for string in observables for site in string.sites], dtype=np.intp)
        wanted = np.array([AXES.index(axis) for string in observables for axis in string.axes], dtype=np.intp)
        starts, ones = np.append(0, weights.cumsum()), np.ones(len(sites), dtype=np.int32)
        factors = sparse.csr_array((ones, 3 * sites + wanted, starts), shape=(len(weights), 3 * axes.shape[1]))
        matches = factors @ (axes[..., None] == np.arange(3)).reshape(len(axes), -1).T
        supports = sparse.csr_array((ones, sites, starts), shape=(len(weights), axes.shape[1]))
        return cls(tuple(names), axes, sparse.csr_array(weights == matches.T), supports)

    def __len__(self) -> int:
        return len(self.names)


def choose(observables: Sequence[PauliString], sites: int, shadows: int | None, seed: int) -> Settings:
    """As few settings as can be found, or `shadows` random ones.

    Random settings are followed by grouped ones for whatever they miss, so every observable has an unbiased estimate.
    """
    if shadows is None:
        return Settings.build(grouped(observables, sites), observables)
    size = 8 * shadows * (len(observables) + 4 * sites)
    resources.require_memory(size, f"shadows={shadows} for {len(observables)} observables", "Use fewer shadows.")
    names = list(map("".join, np.random.default_rng(seed).choice(list(AXES), (shadows, sites)).tolist()))
    drawn = Settings.build(names, observables)
    missed = [string for string, hits in zip(observables, drawn.covers.sum(axis=0), strict=True) if not hits]
    return Settings.build(names + grouped(missed, sites), observables) if missed else drawn


def grouped(observables: Sequence[PauliString], sites: int) -> list[str]:
    """Settings that cover `observables`, by iterated greedy colouring; the fewest possible is NP-hard in general.

    Strings on the same sites cannot share a setting, which bounds the number from below and ends the search early.
    """
    fewest = max(Counter(string.sites for string in observables).values())
    heaviest_first = sorted(observables, key=lambda string: -len(string.sites))
    groups = _first_fit([string.masks(sites) for string in heaviest_first])
    rng = np.random.default_rng(0)
    for _ in range(min(_REGROUPINGS, _REGROUPING_WORK // (len(observables) * len(groups)))):
        if len(groups) <= fewest:
            break
        # Taken group by group in any order, the strings never need more groups than before.
        groups = _first_fit([member for index in rng.permutation(len(groups)) for member in groups[index][2]])
    bits = range(sites - 1, -1, -1)
    return sorted("".join("ZXZY"[(x >> bit & 1) + 2 * (z >> bit & 1)] for bit in bits) for x, z, _ in groups)


def _first_fit(masks: Sequence[tuple[int, int]]) -> list[list[Any]]:
    """Put each string in the first group that agrees with it on shared sites. A group is [flips, signs, members]."""
    groups: list[list[Any]] = []
    for x, z in masks:
        for group in groups:
            if not ((x ^ group[0]) | (z ^ group[1])) & (x | z) & (group[0] | group[1]):
                break
        else:
            groups.append(group := [0, 0, []])
        group[0] |= x
        group[1] |= z
        group[2].append((x, z))
    return groups
