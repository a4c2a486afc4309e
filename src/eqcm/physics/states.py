"""The maximum-entropy product state rho_0 = product over sites of (1 + z_k Z_k) / 2 (Sec. 4.2).

It is diagonal: a mixture of basis states, and a single one when every z_k is +1 or -1.
"""

import numpy as np
from numpy.typing import NDArray

from eqcm.checks import Floats


def mixed_sites(patterns: Floats) -> NDArray[np.intp]:
    """For each pattern, how many sites are not in a pure state."""
    return np.count_nonzero(np.abs(patterns) < 1, axis=-1)


def basis_index(patterns: Floats) -> NDArray[np.int64]:
    """The likeliest basis state of each pattern. z = +1 is |0>, and site 0 is the most significant bit."""
    return (patterns < 0) @ (1 << np.arange(patterns.shape[-1])[::-1])


def mixture(z: Floats) -> tuple[NDArray[np.int64], Floats]:
    """The basis states that rho_0(z) holds, and their probabilities."""
    indices, weights = np.array([basis_index(z)]), np.ones(1)
    for site in np.flatnonzero(np.abs(z) < 1):
        doubt = (1 - abs(z[site])) / 2
        indices = np.concatenate([indices, indices ^ (1 << len(z) - 1 - site)])
        weights = np.concatenate([weights * (1 - doubt), weights * doubt])
    return indices, weights
