import numpy as np

from eqcm import Circuits, QuantumFeatures, Sampled


def test_further_rows_add_only_their_new_patterns_to_the_table():
    z = np.array([[1, 1, -1], [1, -1, 0.5], [1, 1, -1], [-1, -1, 1]])
    features = QuantumFeatures()
    features.partial_fit_measure(z[:2])
    machine, found = features.machine_, features.partial_fit_measure(z[2:])
    assert features.machine_ is machine
    np.testing.assert_allclose(found.values, QuantumFeatures().fit_transform(z)[2:], atol=1e-8)
    assert sorted(features.table_.find(z[1:])) == [0, 1, 2]
    assert len(features.table_.patterns) == 3


def test_the_table_does_not_answer_for_another_engine_or_a_tighter_tolerance():
    z = np.array([[1, 1, -1, 1, -1, -1, 1, 1]])
    features = QuantumFeatures(tol=1e-3)
    assert features.fit_measure(z).error.max() > 1e-9
    assert features.set_params(tol=1e-9).measure(z).error.max() <= 1e-9
    assert features.set_params(tol=1e-3, engine=Sampled(shots=10)).measure(z).sampled


def test_names_and_states_are_those_of_the_fitted_times():
    features = QuantumFeatures(tau=[1, 2], observables=["Z0"]).fit([[1]]).set_params(tau=3)
    assert features.get_feature_names_out().tolist() == ["Z0@1", "Z0@2"]
    assert features.states([[1]]).shape == (1, 2, 2)


def test_a_coarse_circuits_values_do_not_answer_for_the_exact_machine():
    z = [[1, -1, 1]]
    features = QuantumFeatures(tau=2, engine=Circuits(steps=1, shots=None))
    coarse, exact = features.fit_transform(z), QuantumFeatures(tau=2).fit_transform(z)
    assert np.abs(coarse - exact).max() > 0.1
    np.testing.assert_allclose(features.set_params(engine="auto").transform(z), exact, atol=1e-8)
