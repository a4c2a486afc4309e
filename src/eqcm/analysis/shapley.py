"""Exact Shapley values of every entry of a table at once."""

from collections.abc import Sequence

import numpy as np

from eqcm.arrays import Floats


def shapley_values(tables: Floats, marginals: Sequence[Floats]) -> Floats:
    """Split each table, minus its mean, among its axes: shape (..., tables, *levels) to (..., tables, *levels, axes).

    A coalition's worth is the table's mean when the other axes are drawn independently from `marginals`, each of shape
    (tables, levels). With E_i the mean over axis i, the values are (1 - E_i) P for the one potential P = integral over
    t from 0 to 1 of prod_j (t + (1 - t) E_j) table / t. Up to a constant that is a polynomial, which Gauss's rule
    integrates exactly.
    """
    count = len(marginals)

    def mean(values: Floats, axis: int) -> Floats:
        spread = np.expand_dims(marginals[axis], [1 + other for other in range(count) if other != axis])
        return (values * spread).sum(axis=axis - count, keepdims=True)

    potential = np.zeros(tables.shape)
    for node, weight in zip(*np.polynomial.legendre.leggauss((count + 1) // 2), strict=True):
        t, blended = (node + 1) / 2, tables
        for axis in range(count):
            blended = t * blended + (1 - t) * mean(blended, axis)
        potential += weight / (2 * t) * blended
    return np.stack([potential - mean(potential, axis) for axis in range(count)], axis=-1)
