"""Sets of rows that belong together, also through a chain of others."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from eqcm.arrays import Ints

LARGEST_SHARE = 0.2  # of the rows; a larger set would overfill one of five folds


def codes_of(values: Any) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def components(left: Ints, right: Ints, size: int) -> Ints:
    """Number `size` things alike where pairs of `left` and `right` link them."""
    links = coo_array((np.ones(len(left), dtype=bool), (left, right)), shape=(size, size))
    return connected_components(links, directed=False)[1].astype(np.intp)


def joined_by(first: Ints, second: Ints) -> Ints:
    """Number the rows alike that share their `first` or their `second` code."""
    size = first.max() + 1
    return codes_of(components(first, size + second, size + second.max() + 1)[first])
