"""A whole machine on a register of known size: what every engine reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eqcm.checks import Floats
from eqcm.physics.attention import Attention
from eqcm.physics.graphs import Bonds
from eqcm.physics.hamiltonians import Hamiltonian
from eqcm.physics.observables import observable_strings
from eqcm.physics.pauli import PauliString, Term, parity_signs, sparse_matrix


@dataclass(frozen=True, eq=False)
class Machine:
    """H(z) = H0 + H_I(z) acts for each of `times`, and then `observables` are read.

    H0 is `terms`, or `matrix` where that is not `None`. Whatever was random has been drawn.
    """

    sites: int
    terms: tuple[Term, ...]
    matrix: NDArray[Any] | None
    g1: float
    g2: float
    pairs: Bonds
    times: tuple[float, ...]
    observables: tuple[PauliString, ...]

    @classmethod
    def build(
        cls,
        sites: int,
        hamiltonian: Hamiltonian,
        attention: Attention,
        times: Sequence[float],
        observables: str | Iterable[str],
    ) -> Self:
        strings = observable_strings(observables, sites)
        free = hamiltonian.declare(sites)
        terms, matrix = (free, None) if isinstance(free, tuple) else ((), free)
        for term in terms:
            term.string.require_within(sites, "hamiltonian")
        pairs = attention.coupled(sites, terms) if attention.g2 else ()
        acting = tuple(term for term in terms if term.coefficient)
        return cls(sites, acting, matrix, float(attention.g1), float(attention.g2), pairs, tuple(times), strings)

    @property
    def longest_time(self) -> float:
        return max(map(abs, self.times))

    @cached_property
    def attention_strings(self) -> tuple[PauliString, ...]:
        """Z on each site, then ZZ on each attended pair."""
        singles = (PauliString("Z", (site,)) for site in range(self.sites))
        return (*singles, *(PauliString("ZZ", pair) for pair in self.pairs))

    def attention_coefficients(self, patterns: Floats) -> Floats:
        """(..., sites) -> (..., attention strings)."""
        first, second = np.array(self.pairs, dtype=np.intp).reshape(-1, 2).T
        return np.concatenate([-self.g1 * patterns, -self.g2 * patterns[..., first] * patterns[..., second]], axis=-1)

    def attention_diagonal(self, patterns: Floats) -> Floats:
        """The diagonal of H_I: (..., sites) -> (..., 2^sites)."""
        masks = np.array([string.masks(self.sites)[1] for string in self.attention_strings])
        return self.attention_coefficients(patterns) @ parity_signs(masks[:, None] & np.arange(2**self.sites))

    def terms_for(self, z: Floats) -> tuple[Term, ...]:
        """The terms of H0, then those of H_I(z). A string may occur in both."""
        return (*self.terms, *map(Term, self.attention_coefficients(z).tolist(), self.attention_strings))

    def free_matrix(self) -> NDArray[Any]:
        """H0, dense."""
        return sparse_matrix(self.terms, self.sites).toarray() if self.matrix is None else self.matrix
