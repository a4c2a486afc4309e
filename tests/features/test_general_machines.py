"""Other initial states and weak measurements, against matrices written out in full."""

import itertools
from functools import reduce

import numpy as np
import pytest
from scipy.linalg import expm

from eqcm import GOE, Attention, EQCMClassifier, Partition, PauliSum, QuantumFeatures, Refusal, load, max_entropy_state
from eqcm.physics import WeakMeasurements

PAULI = {"I": np.eye(2), "X": np.array([[0, 1], [1, 0]]), "Y": np.array([[0, -1j], [1j, 0]]), "Z": np.diag([1, -1])}
Z = np.array([[1, -1, 1], [0.3, -0.8, 0], [-1, -1, 0.5]])


def matrix(word):
    return reduce(np.kron, [PAULI[axis] for axis in word])


H0 = -matrix("ZZ") + 0.7 * (matrix("XI") + matrix("IX")) + 1.5 * (matrix("ZI") + matrix("IZ"))


def hamiltonian(z):
    return H0 - 2 * (z[0] * matrix("ZI") + z[1] * matrix("IZ") + z[0] * z[1] * matrix("ZZ"))


def evolved(rho, h, time):
    return expm(-1j * h * time) @ rho @ expm(1j * h * time)


@pytest.mark.parametrize("pairs", ["nearest", "all"])
def test_the_papers_questions_in_any_order_give_the_papers_machine(pairs):
    general = QuantumFeatures(attention=Attention(pairs=pairs), initial_state=["Z1", "Z2", "Z0"])
    expected = QuantumFeatures(attention=Attention(pairs=pairs), engine="dense").fit_transform(Z)
    np.testing.assert_allclose(general.fit_transform(Z[:, [1, 2, 0]]), expected, atol=1e-9)


def test_questions_that_do_not_commute_set_the_state_and_the_attention():
    names, operators = ["X0", "Z0", "X0 X1", "Z0 Z1"], [matrix(word) for word in ("XI", "ZI", "XX", "ZZ")]
    z = np.array([0.3, -0.4, 0.2, 0.5])
    h = H0 - 2 * np.tensordot(z, operators, 1)
    for a, b in [(0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]:
        h = h - z[a] * z[b] * (operators[a] @ operators[b] + operators[b] @ operators[a])
    rho = evolved(max_entropy_state(dict(zip(names, z, strict=True)), 2), h, 1.3)
    features = QuantumFeatures(tau=1.3, observables=["Y0", "Z0 X1"], initial_state=names).fit([z])
    np.testing.assert_allclose(features.states([z])[0], rho, atol=1e-10)
    np.testing.assert_allclose(features.transform([z])[0], [np.trace(rho @ matrix(w)).real for w in ("YI", "ZX")])
    np.testing.assert_allclose(QuantumFeatures(tau=0, observables=names, initial_state=names).fit_transform([z]), [z])


def test_a_fixed_state_starts_every_input():
    rho = max_entropy_state({"Y0": 0.5, "Z0 X1": -0.6}, sites=2)
    states = QuantumFeatures(tau=[-2, 3], initial_state=rho).fit(Z[:, :2]).states(Z[:, :2])
    expected = [[evolved(rho, hamiltonian(z), time) for time in (-2, 3)] for z in Z]
    np.testing.assert_allclose(states, expected, atol=1e-10)


@pytest.mark.parametrize("machine", [{}, {"hamiltonian": GOE(), "tau": [5, 20]}])
def test_strength_zero_is_the_unitary_machine(machine):
    unitary = QuantumFeatures(**machine, engine="dense").fit_transform(Z)
    monitored = QuantumFeatures(**machine, weak=WeakMeasurements(strength=0)).fit_transform(Z)
    np.testing.assert_allclose(monitored, np.hstack([unitary, np.zeros((3, 9))]), atol=1e-11)


@pytest.mark.parametrize("strength", [0.4, 1])
def test_weak_measurements_average_over_every_sequence_of_readings(strength):
    z, probes, final, readings = [0.6, -1], ["ZI", "YX", "IZ"], 0, np.zeros(6)
    roots = {r: (((1 + r * strength) / 2) ** 0.5, ((1 - r * strength) / 2) ** 0.5) for r in (1, -1)}
    for record in itertools.product([1, -1], repeat=6):
        rho = np.diag(np.kron([0.8, 0.2], [0, 1]))
        for step, results in zip((0.5, 0.7), (record[:3], record[3:]), strict=True):
            rho = evolved(rho, hamiltonian(z), step)
            for word, (agree, differ) in zip(probes, map(roots.get, results), strict=True):
                kraus = (agree + differ) / 2 * np.eye(4) + (agree - differ) / 2 * matrix(word)
                rho = kraus @ rho @ kraus
        readings += np.trace(rho).real * np.array(record)
        final = final + evolved(rho, hamiltonian(z), 0.8)
    weak = WeakMeasurements(strength, times=[1.2, 0.5], observables=["Z0", "Y0 X1", "Z1"])
    features = QuantumFeatures(tau=2, observables=["X0", "I"], weak=weak)
    expected = [np.trace(final @ matrix("XI")).real, 1, *readings]
    np.testing.assert_allclose(features.fit_transform([z])[0], expected, atol=1e-12)
    np.testing.assert_allclose(features.states([z])[0], final, atol=1e-12)
    assert features.get_feature_names_out()[1:5].tolist() == ["I", "weak Z0@0.5", "weak Y0 X1@0.5", "weak Z1@0.5"]


def test_frequent_projective_measurements_slow_a_rotation_as_zeno_predicts():
    features = QuantumFeatures(PauliSum({"X0": 1}), Attention(0, 0), 1, ["Z0"], weak=WeakMeasurements(1, times=99))
    assert features.fit_transform([[1]])[0, 0] == pytest.approx(np.cos(2 / 100) ** 100)


@pytest.mark.parametrize(
    "machine",
    [{"weak": WeakMeasurements()}, {"initial_state": ["X0", "Z0", "Y1"]}, {"initial_state": np.full(8, 8**-0.5 * 1j)}],
)
def test_a_general_machine_trains_and_is_saved(machine, tmp_path):
    words = ["".join(word) for word in itertools.product("ab", repeat=3)]
    labels = [word[0] == word[2] for word in words]
    model = EQCMClassifier(Partition("a", delta=0.7), QuantumFeatures(tau=2, **machine), alpha=1e-6).fit(words, labels)
    model.save(tmp_path / "model.eqcm")
    assert load(tmp_path / "model.eqcm").predict(words).tolist() == labels


def test_other_engines_refuse():
    with pytest.raises(Refusal, match="neither an initial_state nor weak"):
        QuantumFeatures(engine="dense", weak=WeakMeasurements()).fit_transform(Z)


@pytest.mark.parametrize(
    ("machine", "message"),
    [
        ({"initial_state": ["X0", "Z0", "Z1"]}, "infeasible"),
        ({"initial_state": ["X0", "Z0"]}, "each of the 3 columns"),
        ({"initial_state": "X0"}, "initial_state must be a list"),
        ({"initial_state": np.eye(4) / 4}, "state of 2 sites"),
        ({"initial_state": np.eye(8)}, "trace is 8"),
        ({"weak": 0.3}, "weak must be WeakMeasurements"),
        ({"weak": WeakMeasurements(times=[30])}, "between 0 and tau=20"),
        ({"weak": WeakMeasurements(observables=["Z5"])}, "weak names 'Z5'"),
        ({"weak": WeakMeasurements(), "tau": -1}, "forward in time"),
    ],
)
def test_bad_input(machine, message):
    with pytest.raises(ValueError, match=message):
        QuantumFeatures(**machine).fit_transform(Z)


def test_a_large_register_is_refused_at_once():
    with pytest.raises(Refusal, match="at most 11 sites"):
        QuantumFeatures(weak=WeakMeasurements()).fit_transform(np.ones((1, 20)))
