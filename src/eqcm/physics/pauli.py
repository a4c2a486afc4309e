"""Pauli strings. Site 0 is the first tensor factor, so it is the most significant bit of a basis index."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from eqcm.arrays import Floats

_FACTOR = re.compile(r"([XYZ])([0-9]{1,9})")


@dataclass(frozen=True)
class PauliString:
    """The product of `axes[k]` on site `sites[k]`, with the sites ascending. The empty string is the identity."""

    axes: str = ""
    sites: tuple[int, ...] = ()

    @classmethod
    def parse(cls, name: object) -> Self:
        """Read a name such as "X0", "Z2 Z3" or "I"."""
        words = name.split() if isinstance(name, str) else []
        if words == ["I"]:
            return cls()
        factors = sorted((int(match[2]), match[1]) for match in map(_FACTOR.fullmatch, words) if match)
        sites = tuple(site for site, _ in factors)
        if not words or len(set(sites)) < len(words):
            raise ValueError(
                f"{name!r} is not a Pauli string. Write X, Y or Z and a site for each factor, with spaces between "
                "factors and no site twice, such as 'X0' or 'Z2 Z3'; the identity is 'I'."
            )
        return cls("".join(axis for _, axis in factors), sites)

    @property
    def name(self) -> str:
        return " ".join(f"{axis}{site}" for axis, site in zip(self.axes, self.sites, strict=True)) or "I"

    @property
    def is_diagonal(self) -> bool:
        return not self.axes.strip("Z")

    @property
    def phase(self) -> complex:
        """The string is phase * X^flips Z^signs, since Y = iXZ."""
        return (1, 1j, -1, -1j)[self.axes.count("Y") % 4]

    def masks(self, register: int) -> tuple[int, int]:
        """The bits `flips` and `signs` on `register` sites: P|b> = phase * (-1)^|b & signs| |b ^ flips>."""
        flips = signs = 0
        for axis, site in zip(self.axes, self.sites, strict=True):
            bit = 1 << (register - 1 - site)
            flips |= bit * (axis != "Z")
            signs |= bit * (axis != "X")
        return flips, signs

    def anticommutes(self, other: "PauliString") -> bool:
        register = 1 + max(self.sites + other.sites, default=0)
        return anticommute(self.masks(register), other.masks(register))

    def times(self, other: "PauliString") -> tuple[complex, "PauliString"]:
        """The product, as a phase and a string."""
        phase, factors = 1 + 0j, dict(zip(self.sites, self.axes, strict=True))
        for site, second in zip(other.sites, other.axes, strict=True):
            first = factors.pop(site, None)
            if first is None:
                factors[site] = second
            elif first != second:
                factors[site] = "XYZ".replace(first, "").replace(second, "")
                phase *= 1j if first + second in "XYZX" else -1j
        sites = tuple(sorted(factors))
        return phase, PauliString("".join(factors[site] for site in sites), sites)

    def require_within(self, register: int, argument: str) -> None:
        if self.sites and self.sites[-1] >= register:
            raise ValueError(
                f"{argument} names {self.name!r}, but the input has {register} sites, numbered 0 to {register - 1}. "
                "Remove it or use a longer input."
            )


@dataclass(frozen=True)
class Term:
    coefficient: float
    string: PauliString


def anticommute(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Of two strings, given by their masks."""
    return bool(((first[0] & second[1]) ^ (first[1] & second[0])).bit_count() & 1)


def parity_signs(bits: NDArray[np.integer[Any]]) -> Floats:
    """(-1)^(number of set bits)."""
    return 1.0 - 2.0 * (np.bitwise_count(bits) & 1)


def sparse_matrix(terms: Iterable[Term], register: int) -> sparse.csr_array:
    """The sum of `terms`, of shape (2^register, 2^register); real unless a term has an odd number of Y."""
    basis = np.arange(2**register)
    bands: dict[int, Any] = {0: np.zeros(len(basis))}
    for term in terms:
        flips, signs = term.string.masks(register)
        band = term.coefficient * term.string.phase * parity_signs((basis ^ flips) & signs)
        bands[flips] = bands.get(flips, 0) + band
    columns = basis[:, None] ^ np.array(list(bands))
    starts = len(bands) * np.arange(len(basis) + 1)
    values = np.stack(list(bands.values()), axis=1)
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=(len(basis), len(basis)))
