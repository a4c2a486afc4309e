"""A whole machine on a register of known size: what every engine reads."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Floats
from eqcm.physics.attention import Attention
from eqcm.physics.graphs import Bonds
from eqcm.physics.hamiltonians import Hamiltonian
from eqcm.physics.observables import observable_strings
from eqcm.physics.pauli import PauliString, Term, parity_signs, sparse_matrix
from eqcm.physics.states import InitialState, read_initial_state
from eqcm.physics.weak import Monitor, WeakMeasurements


@dataclass(frozen=True, eq=False)
class Machine:
    """H(z) = H0 + H_I(z) acts for each of `times`, and then `observables` are read.

    H0 is `terms`, or `matrix` where that is not `None`. Whatever was random has been drawn.

    The last three fields make a machine `general`. With `questions`, z holds their expectations, the initial state is
    the one of maximum entropy that has them, and they take the place of the Z_k in H_I, whose `pairs` then number
    questions. With `initial`, every input starts in that density matrix. `monitor` measures weakly on the way.
    """

    sites: int
    terms: tuple[Term, ...]
    matrix: NDArray[Any] | None
    g1: float
    g2: float
    pairs: Bonds
    times: tuple[float, ...]
    observables: tuple[PauliString, ...]
    questions: tuple[PauliString, ...] = ()
    initial: NDArray[Any] | None = None
    monitor: Monitor | None = None

    @classmethod
    def build(
        cls,
        sites: int,
        hamiltonian: Hamiltonian,
        attention: Attention,
        times: Sequence[float],
        observables: str | Iterable[str],
        initial_state: InitialState | None = None,
        weak: WeakMeasurements | None = None,
    ) -> Self:
        """`sites` is the number of columns of z, which is the register's size unless `initial_state` has questions."""
        sites, questions, initial = read_initial_state(initial_state, sites)
        strings = observable_strings(observables, sites)
        free = hamiltonian.declare(sites)
        terms, matrix = (free, None) if isinstance(free, tuple) else ((), free)
        for term in terms:
            term.string.require_within(sites, "hamiltonian")
        pairs = attention.coupled(sites, terms) if attention.g2 else ()
        acting = tuple(term for term in terms if term.coefficient)
        if questions:
            pairs = _bonded(questions, pairs)
        monitor = None if weak is None else weak.declare(sites, times)
        g1, g2 = float(attention.g1), float(attention.g2)
        return cls(sites, acting, matrix, g1, g2, pairs, tuple(times), strings, questions, initial, monitor)

    @property
    def general(self) -> bool:
        """Whether it goes beyond the unitary evolution of the paper's product state."""
        return bool(self.questions) or self.initial is not None or self.monitor is not None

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
        return (*self.terms, *self.attention_terms(z))

    def attention_terms(self, z: Floats) -> tuple[Term, ...]:
        coefficients = self.attention_coefficients(z).tolist()
        if not self.questions:
            return tuple(map(Term, coefficients, self.attention_strings))
        singles = ((1 + 0j, question) for question in self.questions)
        products = (self.questions[a].times(self.questions[b]) for a, b in self.pairs)
        signed = zip(coefficients, (*singles, *products), strict=True)
        return tuple(Term(coefficient * sign.real, string) for coefficient, (sign, string) in signed)

    def free_matrix(self) -> NDArray[Any]:
        """H0, dense."""
        return sparse_matrix(self.terms, self.sites).toarray() if self.matrix is None else self.matrix


def _bonded(questions: Sequence[PauliString], bonds: Bonds) -> Bonds:
    """The pairs of questions that a bond joins. The symmetrised product of anticommuting ones is zero."""
    joined = {*bonds, *(bond[::-1] for bond in bonds)}
    return tuple(
        (a, b)
        for (a, first), (b, second) in itertools.combinations(enumerate(questions), 2)
        if not first.anticommutes(second) and joined.intersection(itertools.product(first.sites, second.sites))
    )
