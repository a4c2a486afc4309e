import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from eqcm.analysis.shapley import shapley_values


def by_definition(table, marginals, entry):
    """The mean gain of each axis over every order of revealing them."""

    def worth(revealed):
        mean = table
        for axis, marginal in enumerate(marginals):
            mean = mean[entry[axis]] if axis in revealed else np.tensordot(marginal, mean, 1)
        return mean

    orders = list(itertools.permutations(range(table.ndim)))
    before = [[order[: order.index(axis)] for order in orders] for axis in range(table.ndim)]
    return [np.mean([worth((*known, axis)) - worth(known) for known in before[axis]]) for axis in range(table.ndim)]


@given(st.lists(st.integers(1, 3), min_size=1, max_size=5), st.integers(0, 1000))
def test_the_values_are_those_of_the_definition(shape, seed):
    rng = np.random.default_rng(seed)
    tables, marginals = rng.normal(size=(2, *shape)), [rng.dirichlet(np.ones(levels), 2) for levels in shape]
    entry = tuple(rng.integers(shape))
    expected = by_definition(tables[1], [marginal[1] for marginal in marginals], entry)
    np.testing.assert_allclose(shapley_values(tables, marginals)[1][entry], expected, atol=1e-12)
