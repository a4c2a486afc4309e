import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_checks

from eqcm import GOE, Attention, Ising, Matrix, PauliSum, QuantumFeatures, Uniform
from eqcm.engines.dense import Dense
from eqcm.features.patterns import distinct

Z = np.random.default_rng(0).choice([-1.0, 1.0], (40, 4))


def test_names_follow_the_papers_order():
    names = QuantumFeatures(observables="extended").fit(np.ones((1, 3))).get_feature_names_out()
    assert ",".join(names) == "X0,X1,X2,Y0,Y1,Y2,Z0,Z1,Z2,X0 X1,X1 X2,Y0 Y1,Y1 Y2,Z0 Z1,Z1 Z2,Z0 Z1 Z2,I"
    counts = [QuantumFeatures(observables=f).fit_transform(np.ones((1, 7))).shape[1] for f in ("local", "extended")]
    assert counts == [40, 55]


def test_several_times_stand_side_by_side_with_one_identity():
    features = QuantumFeatures(tau=[0.3, 20], observables=["X0", "I"])
    both = features.fit_transform(Z)
    assert list(features.get_feature_names_out()) == ["X0@0.3", "X0@20", "I"]
    singles = [QuantumFeatures(tau=tau, observables=["X0"]).fit_transform(Z) for tau in (0.3, 20)]
    np.testing.assert_allclose(both, np.hstack([*singles, np.ones((40, 1))]), atol=2e-8)


def test_each_distinct_pattern_is_evolved_once(monkeypatch):
    evolved, run = [], Dense.run
    monkeypatch.setattr(Dense, "run", lambda self, job: evolved.extend(map(tuple, job.patterns)) or run(self, job))
    features = QuantumFeatures(engine="dense")
    features.fit_transform(Z[:10])
    mixed_batch = features.transform(Z)
    assert sorted(evolved) == sorted(set(map(tuple, Z)))
    np.testing.assert_allclose(mixed_batch, clone(features).fit_transform(Z), atol=1e-13)


@given(
    arrays(float, st.tuples(st.integers(1, 12), st.integers(1, 3)), elements=st.sampled_from([-1, 1, 0.0, -0.0, 0.5]))
)
def test_distinct_rows_rebuild_the_input(z):
    first, rows = distinct(z)
    np.testing.assert_array_equal(z[first][rows], z)
    assert len(first) == len(set(map(tuple, z)))


def test_a_rows_features_do_not_depend_on_threads_order_or_batch():
    z = np.random.default_rng(1).choice([-1.0, 1.0], (150, 8))
    for hamiltonian in (Ising(), GOE()):
        whole = QuantumFeatures(hamiltonian, n_jobs=1).fit_transform(z)
        backwards = QuantumFeatures(hamiltonian, n_jobs=2).fit_transform(z[::-1])
        np.testing.assert_allclose(backwards[::-1], whole, rtol=0, atol=2e-8)
        np.testing.assert_allclose(QuantumFeatures(hamiltonian).fit_transform(z[:1]), whole[:1], rtol=0, atol=2e-8)


def test_nested_parameters_reach_defaults_and_immutable_parts():
    attention = Attention(g1=1)
    features = QuantumFeatures(attention=attention).set_params(attention__g2=0.5, hamiltonian__Bx=Uniform(0, 1))
    features.set_params(hamiltonian__Bx__high=3)
    assert (attention, features.attention) == (Attention(g1=1), Attention(g1=1, g2=0.5))
    assert clone(features).get_params()["hamiltonian__Bx"] == Uniform(0, 3)
    with pytest.raises(ValueError, match=r"'g3'.*'g1', 'g2', 'pairs'"):
        features.set_params(attention__g3=1)


def test_a_pipeline_can_be_searched():
    pipeline = Pipeline([("features", QuantumFeatures()), ("ridge", RidgeClassifier(alpha=1e-3))])
    grid = {"features__tau": [0, 2], "features__attention__g1": [0, 2]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(np.tile(Z, (2, 1)), np.tile(Z[:, 0] * Z[:, 1], 2))
    assert search.best_score_ == 1


@pytest.mark.parametrize(
    "check",
    ["estimator_cloneable", "estimator_repr", "no_attributes_set_in_init", "get_params_invariance", "set_params",
     "parameters_default_constructible", "do_not_raise_errors_in_init_or_set_params", "mixin_order"],
)  # fmt: skip
def test_scikit_learns_interface_checks(check):
    """The other checks feed numbers outside [-1, 1]."""
    getattr(estimator_checks, f"check_{check}")("QuantumFeatures", QuantumFeatures())


@pytest.mark.parametrize(
    ("arguments", "z", "message"),
    [
        ({}, [[1, np.nan]], r"z\[0, 1\] is NaN"),
        ({}, [[1, 1], [1.5, 1]], r"z\[1, 0\] is 1.5"),
        ({}, np.empty((0, 3)), "0 sample"),
        ({}, np.ones((1, 5000)), "limit is 2000"),
        ({"observables": "locl"}, Z, "observables.*'locl'.*Did you mean 'local'"),
        ({"observables": ["X4"]}, Z, "'X4', but the input has 4 sites"),
        ({"observables": ["X0 Z0"]}, Z, "not a Pauli string"),
        ({"observables": ["X0 Z1", "Z1 X0"]}, Z, "2 times"),
        ({"engine": "dens"}, Z, "engine.*Did you mean 'dense'"),
        ({"tau": float("inf")}, Z, "tau must be a finite"),
        ({"tau": [1, 1]}, Z, "each time once"),
        ({"tol": 0}, Z, "tol must be a finite real number above 0"),
        ({"n_jobs": 0}, Z, "n_jobs"),
        ({"hamiltonian": "ising"}, Z, r"hamiltonian must be one of Ising\(...\)"),
        ({"hamiltonian": Matrix(np.eye(4))}, Z, "acts on 2 sites, but the input has 4"),
        ({"hamiltonian": PauliSum({"X9": 1})}, Z, "hamiltonian names 'X9'"),
        ({"hamiltonian": Ising(J=[1, 2])}, Z, "J has 2 values for 3 bonds"),
        ({"hamiltonian": GOE()}, np.ones((1, 24)), "GOE.*24 sites needs.*Use fewer sites"),
        ({"hamiltonian": GOE()}, np.ones((1, 900)), "GOE.*900 sites needs"),
        ({"attention": Attention(pairs="all")}, np.ones((1, 40)), "Ways out"),
    ],
)
def test_bad_input_is_named(arguments, z, message):
    with pytest.raises(ValueError, match=message):
        QuantumFeatures(**arguments).fit_transform(z)
