"""Exact Shapley values of every entry of a table at once."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from eqcm.checks import Floats


def shapley_values(tables: Floats, marginals: Sequence[Floats]) -> Floats:
    """Split each table, minus its mean, among its axes: shape (tables, *levels) to (tables, *levels, axes).

    A coalition's worth is the table's mean when the other axes are drawn independently from `marginals`. With E_i the
    mean over axis i, the values are (1 - E_i) P for the one potential P = integral over t from 0 to 1 of
    prod_j (t + (1 - t) E_j) table / t. Up to a constant that is a polynomial, which Gauss's rule integrates exactly.
    """
    nodes, weights = _gauss_rule(len(marginals))
    t, blended = nodes.reshape(-1, *[1] * tables.ndim), tables[None]
    axes = list(enumerate(marginals, start=-len(marginals)))
    for axis, marginal in axes:
        blended = t * blended + (1 - t) * _mean(blended, marginal, axis)
    potential = (weights / nodes @ blended.reshape(len(nodes), -1)).reshape(tables.shape)
    return np.stack([potential - _mean(potential, marginal, axis) for axis, marginal in axes], axis=-1)


@cache
def _gauss_rule(axes: int) -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss((axes + 1) // 2)
    return (nodes + 1) / 2, weights / 2


def _mean(table: Floats, marginal: Floats, axis: int) -> Floats:
    return (table.swapaxes(axis, -1) @ marginal)[..., None].swapaxes(axis, -1)
