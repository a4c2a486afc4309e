"""Pool the expectation values of patterns into the features of rows."""

import numpy as np

from eqcm.arrays import Floats
from eqcm.layout import Layout


def pooled_features(layout: Layout, values: Floats) -> Floats:
    """Return the matrix X of Eq. 9, shape (rows, blocks * K), from `values`, shape (patterns, K)."""
    return np.hstack([layout.occupancy(block) @ values for block in range(len(layout.blocks))])


def shot_penalty(layout: Layout, standard_errors: Floats, weights: Floats) -> Floats:
    """Return each feature's shot variance, summed over the weighted rows, shape (blocks * K,).

    Fresh shots add `sum_k penalty_k w_k^2` to the expected squared error. With that term in the
    loss, the weights suit the next measurement instead of memorising the last.
    """
    exposure = [weights @ layout.occupancy(block).power(2) for block in range(len(layout.blocks))]
    return np.ravel(np.array(exposure) @ standard_errors**2)


def linear_index(layout: Layout, values: Floats, coef: Floats, threads: int = 1) -> Floats:
    """Return `pooled_features(layout, values) @ coef.T` without forming the features."""
    by_block = coef.reshape(len(coef), len(layout.blocks), -1).transpose(1, 2, 0)
    return layout.total(values @ by_block, threads)
