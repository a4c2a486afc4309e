import numpy as np

from eqcm import QuantumFeatures


def test_further_rows_add_only_their_new_patterns_to_the_table():
    z = np.array([[1, 1, -1], [1, -1, 0.5], [1, 1, -1], [-1, -1, 1]])
    features = QuantumFeatures()
    features.partial_fit_measure(z[:2])
    machine, found = features.machine_, features.partial_fit_measure(z[2:])
    assert features.machine_ is machine
    np.testing.assert_allclose(found.values, QuantumFeatures().fit_transform(z)[2:], atol=1e-8)
    assert sorted(features.table_.find(z[1:])) == [0, 1, 2]
    assert len(features.table_.patterns) == 3
