"""The free Hamiltonians H0. Each declares itself, for a register of any size, as terms or as one matrix."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqcm import checks
from eqcm.physics import graphs
from eqcm.physics.operators import hermitian
from eqcm.physics.pauli import PauliString, Term
from eqcm.resources import require_memory

_GRAPHS = {"chain": graphs.chain, "ring": graphs.ring, "all": graphs.complete}


@dataclass(frozen=True)
class Uniform:
    """A coupling or field drawn for each bond or site, uniformly between `low` and `high`."""

    low: float
    high: float

    def __post_init__(self) -> None:
        checks.number("Uniform's high", self.high, at_least=checks.number("Uniform's low", self.low))


Strength = float | Sequence[float] | Uniform


@dataclass(frozen=True)
class Ising:
    """H0 = sum over bonds of J Z_i Z_j + sum over sites of (Bz Z_k + Bx X_k), the paper's Eq. 18.

    `J`, `Bx` and `Bz` are each a number, a value for every bond or site, or a `Uniform` range drawn with `seed`.
    `bonds` is "chain" (open), "ring", "all", or a list of pairs such as `grid(3, 4)`.
    """

    J: Strength = -1.0
    Bx: Strength = 0.7
    Bz: Strength = 1.5
    bonds: str | Sequence[Sequence[int]] = "chain"
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("J", "Bx", "Bz"):
            value = getattr(self, name)
            if not isinstance(value, Uniform):
                check = checks.number if isinstance(value, Real) else checks.numbers
                object.__setattr__(self, name, check(name, value))
        if isinstance(self.bonds, str):
            checks.choice("bonds", self.bonds, _GRAPHS, otherwise="a list of pairs of sites")
        else:
            object.__setattr__(self, "bonds", graphs.listed_bonds("bonds", self.bonds))
        checks.integer("seed", self.seed)

    def declare(self, sites: int) -> tuple[Term, ...]:
        bonds = _GRAPHS[self.bonds](sites) if isinstance(self.bonds, str) else self.bonds
        groups = {
            "J": [PauliString("ZZ", tuple(bond)) for bond in bonds],
            "Bx": [PauliString("X", (site,)) for site in range(sites)],
            "Bz": [PauliString("Z", (site,)) for site in range(sites)],
        }
        return tuple(
            Term(value, string)
            for stream, (name, strings) in enumerate(groups.items())
            for value, string in zip(self._values(name, len(strings), stream), strings, strict=True)
        )

    def _values(self, name: str, count: int, stream: int) -> Sequence[float]:
        value = getattr(self, name)
        if isinstance(value, Uniform):
            return np.random.default_rng([self.seed, stream]).uniform(value.low, value.high, count).tolist()
        if isinstance(value, float):
            return [value] * count
        if len(value) != count:
            place = "bond" if name == "J" else "site"
            raise ValueError(f"{name} has {len(value)} values for {count} {place}s. Give one a {place}, or one number.")
        return value


@dataclass(frozen=True)
class PauliSum:
    """H0 as a mapping from Pauli strings to real coefficients, such as {"X0 X1": 1.0, "Z0": -0.5}."""

    terms: Mapping[str, float]

    def __post_init__(self) -> None:
        if not isinstance(self.terms, Mapping):
            raise ValueError(f"terms must be a mapping such as {{'X0 X1': 1.0}}; got {reprlib.repr(self.terms)}.")
        for name in self.terms:
            PauliString.parse(name)
        checked = {name: checks.number(f"The coefficient of {name!r}", value) for name, value in self.terms.items()}
        object.__setattr__(self, "terms", checked)

    def declare(self, sites: int) -> tuple[Term, ...]:
        return tuple(Term(value, PauliString.parse(name)) for name, value in self.terms.items())


@dataclass(frozen=True)
class GOE:
    """A real symmetric Gaussian matrix, with `variance` off the diagonal and twice that on it (Sec. 4.3)."""

    variance: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        checks.number("variance", self.variance, at_least=0)
        checks.integer("seed", self.seed)

    def declare(self, sites: int) -> NDArray[Any]:
        remedy = "Use fewer sites, or a Hamiltonian made of terms, such as Ising()."
        require_memory(16 * 4**sites, f"hamiltonian=GOE() on {sites} sites", remedy)
        half = np.random.default_rng(self.seed).normal(0, math.sqrt(self.variance / 2), (2**sites, 2**sites))
        return half + half.T


@dataclass(frozen=True, eq=False)
class Matrix:
    """H0 as a Hermitian matrix `h` of shape (2^sites, 2^sites)."""

    h: NDArray[Any]

    def __post_init__(self) -> None:
        h = hermitian("h", self.h)
        h.setflags(write=False)
        object.__setattr__(self, "h", h)

    def __repr__(self) -> str:
        return f"Matrix(<{len(self.h)} x {len(self.h)}>)"

    def declare(self, sites: int) -> NDArray[Any]:
        if len(self.h) != 2**sites:
            raise ValueError(
                f"hamiltonian={self!r} acts on {len(self.h).bit_length() - 1} sites, but the input has {sites}. "
                "Give a matrix with 2^sites rows."
            )
        return self.h


Hamiltonian = Ising | PauliSum | GOE | Matrix
