"""The maximum-entropy product state rho_0 = product over sites of (1 + z_k Z_k) / 2 (Sec. 4.2).

It is diagonal: a mixture of basis states, and a single one when every z_k is +1 or -1.
"""

import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Floats, Ints, Longs
from eqcm.physics.limits import require_sites
from eqcm.physics.observables import listed_strings
from eqcm.physics.operators import density_matrix
from eqcm.physics.pauli import PauliString

InitialState = Sequence[str] | NDArray[Any]


def mixed_sites(patterns: Floats) -> Ints:
    """For each pattern, how many sites are not in a pure state."""
    return np.count_nonzero(np.abs(patterns) < 1, axis=-1)


def basis_index(patterns: Floats) -> Longs:
    """The likeliest basis state of each pattern. z = +1 is |0>, and site 0 is the most significant bit."""
    return (patterns < 0) @ (1 << np.arange(patterns.shape[-1])[::-1])


def mixture(z: Floats) -> tuple[Longs, Floats]:
    """The basis states that rho_0(z) holds, and their probabilities."""
    indices, weights = np.array([basis_index(z)]), np.ones(1)
    for site in np.flatnonzero(np.abs(z) < 1):
        doubt = (1 - abs(z[site])) / 2
        indices = np.concatenate([indices, indices ^ (1 << len(z) - 1 - site)])
        weights = np.concatenate([weights * (1 - doubt), weights * doubt])
    return indices, weights


def read_initial_state(
    initial_state: InitialState | None, columns: int
) -> tuple[int, tuple[PauliString, ...], NDArray[Any] | None]:
    """The register's size, and the questions or the density matrix that replace the product state, if any."""
    if initial_state is None:
        return columns, (), None
    if isinstance(initial_state, np.ndarray) and initial_state.dtype.kind in "iufc":
        state = density_matrix("initial_state", initial_state)
        if len(state) != 2**columns:
            raise ValueError(
                f"initial_state is a state of {len(state).bit_length() - 1} sites, but the input has {columns}. "
                "Give a state with 2^sites rows."
            )
        return columns, (), state
    if not isinstance(initial_state, list | tuple | np.ndarray):
        raise ValueError(
            "initial_state must be a list of questions such as ['X0', 'Z0'], or an array such as "
            f"max_entropy_state(...) returns; got {reprlib.repr(initial_state)}."
        )
    questions = listed_strings("initial_state", initial_state)
    if len(questions) != columns or PauliString() in questions:
        raise ValueError(
            f"initial_state must list one question, other than 'I', for each of the {columns} columns of z; "
            f"got {len(questions)}: {reprlib.repr(initial_state)}."
        )
    sites = 1 + max(question.sites[-1] for question in questions)
    require_sites("The register that initial_state names", sites, "Number its sites from 0.")
    return sites, questions, None
