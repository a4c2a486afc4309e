"""Each identity of Sec. 7, against an operator that is built from Kronecker products and diagonalised here."""

from functools import reduce
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from eqcm import GOE, EQCMClassifier, EQCMRegressor, Panel, Partition, QuantumFeatures, presets, spectrum
from eqcm.physics import WeakMeasurements

PAULI = {"I": np.eye(2), "X": np.array([[0, 1], [1, 0]]), "Y": np.array([[0, -1j], [1j, 0]]), "Z": np.diag([1, -1])}
WORDS = ["".join(word) for word in np.random.default_rng(0).choice(list("aebc"), (80, 5))]
LABELS = np.array([(word[0] in "ae") != (word[4] in "ae") for word in WORDS])


def matrix(name, sites=5):
    axes = {int(factor[1:]): factor[0] for factor in name.split() if factor != "I"}
    return reduce(np.kron, [PAULI[axes.get(site, "I")] for site in range(sites)])


def machine(delta=1, alpha=2e-3, **features):
    return EQCMClassifier(Partition("ae", delta), QuantumFeatures(**features), alpha=alpha)


MODELS = {
    "ising": presets.ising(),
    "goe": presets.goe(),
    "mixed": machine(0.7),
    "tuned": machine(alpha="auto", tau=2),
    "no identity": machine(observables=["X0", "Y1 Z2", "Z0 Z4"]),
    "questions": machine(0.6, initial_state=["X0", "Z0", "Y2", "Z3 Z4", "X1"]),
}


@pytest.fixture(scope="module", params=MODELS)
def case(request):
    model = MODELS[request.param].fit(WORDS, LABELS)
    weights = model.named_weights()
    identity = weights.pop("I", 0) + model.intercept_[0]
    operator = identity * np.eye(32) + sum(weight * matrix(name) for name, weight in weights.items())
    return SimpleNamespace(
        model=model,
        found=spectrum(model),
        operator=operator,
        levels=np.linalg.eigvalsh(operator),
        identity=identity,
        others=np.array(list(weights.values())),
        y=model.decision_function(WORDS),
    )


def test_eqs_20_21_the_operator_and_its_decomposition(case):
    found = case.found
    np.testing.assert_allclose(found.operator, case.operator, atol=1e-12)
    np.testing.assert_allclose(found.eigenvalues, case.levels, atol=1e-11)
    rebuilt = found.eigenvectors * found.eigenvalues @ found.eigenvectors.conj().T
    np.testing.assert_allclose(rebuilt, case.operator, atol=1e-11)


def test_eqs_22_to_25_the_index_is_a_mean_of_eigenvalues(case):
    states, populations = case.model.states(WORDS), case.found.populations(WORDS)
    rho = states if states.ndim == 3 else states[:, :, None] * states[:, None].conj()
    np.testing.assert_allclose(np.einsum("rij,ji->r", rho, case.operator).real, case.y, atol=1e-7)
    np.testing.assert_allclose(populations @ case.levels, case.y, atol=1e-7)
    np.testing.assert_allclose(populations.sum(axis=1), 1, atol=1e-7)
    assert populations.min() >= 0
    assert case.levels[0] <= case.y.min() <= case.y.max() <= case.levels[-1]


def test_eqs_26_to_29_the_mean_is_the_identitys_weight(case):
    assert [np.trace(matrix(string.name)) for string in case.found.strings] == [0] * len(case.others) + [32]
    assert case.levels.mean() == pytest.approx(case.identity, abs=1e-12)
    assert case.found.mean == pytest.approx(case.identity, abs=1e-12)
    assert case.levels[0] < case.identity < case.levels[-1]


def test_eqs_37_to_45_the_radius_and_its_bound(case):
    assert {round(np.linalg.norm(matrix(string.name), 2), 12) for string in case.found.strings} == {1}
    assert case.found.radius == pytest.approx(np.linalg.norm(case.operator, 2))
    assert case.found.radius_bound == pytest.approx(np.abs(case.others).sum() + abs(case.identity))
    assert np.abs(case.levels).max() <= case.found.radius_bound


def test_eqs_46_to_49_the_variance(case):
    strings = np.array([matrix(string.name).ravel() for string in case.found.strings])
    np.testing.assert_array_equal(strings.conj() @ strings.T, 32 * np.eye(len(strings)))
    assert np.mean(case.levels**2) == pytest.approx(np.sum(case.others**2) + case.identity**2)
    assert case.levels.var() == pytest.approx(case.found.variance)
    assert case.levels.std() <= np.abs(case.others).sum()
    for relation in case.found.relations():
        exact = relation.measured == pytest.approx(relation.closed_form, abs=1e-10)
        assert exact if relation.relation == "=" else relation.measured <= relation.closed_form


def test_eq_50_ridge_narrows_the_spectrum():
    spectra = [spectrum(machine(alpha=alpha).fit(WORDS, LABELS)) for alpha in (1e-4, 1e-2, 1, 100)]
    assert np.all(np.diff([np.mean(found.eigenvalues**2) for found in spectra]) < 0)


def test_eqs_51_to_53_the_sectors(case):
    sectors, terms = case.found.sectors(WORDS, edge=1 / 8), case.found.populations(WORDS) * case.levels
    np.testing.assert_allclose(sectors.positive, terms[:, case.levels > 0].sum(axis=1), atol=1e-10)
    outer = (case.levels < case.levels[3] + 1e-10) | (case.levels > case.levels[-4] - 1e-10)
    np.testing.assert_allclose(sectors.edges, terms[:, outer].sum(axis=1), atol=1e-10)
    np.testing.assert_allclose(
        [sectors.positive + sectors.negative, sectors.edges + sectors.bulk], [case.y] * 2, atol=1e-7
    )
    share = case.found.sectors_by_class(WORDS, LABELS, edge=1 / 8)[True].edge_share
    assert share == pytest.approx(sectors.edges[LABELS].sum() / case.y[LABELS].sum(), rel=1e-5)


def test_single_shots_are_eigenvalues_that_average_to_the_index(case):
    shots = case.found.verdicts(WORDS[:5], shots=20_000)
    assert np.isin(shots, case.found.eigenvalues).all()
    assert np.all(np.abs(shots.mean(axis=1) - case.y[:5]) <= 5 * shots.std(axis=1) / 20_000**0.5)
    np.testing.assert_array_equal(shots, case.found.verdicts(WORDS[:5], shots=20_000))


def test_eqs_30_to_36_the_chiral_family_learns_and_has_a_mirrored_spectrum():
    model = machine(observables="chiral", tau=2).fit(WORDS, LABELS)
    found, gamma = spectrum(model), matrix("X0")
    assert model.score(WORDS, LABELS) > 0.95
    np.testing.assert_array_equal(gamma @ found.operator @ gamma, -found.operator)
    partners = gamma @ found.eigenvectors
    np.testing.assert_allclose(found.operator @ partners, -partners * found.eigenvalues, atol=1e-11)
    assert found.mean == 0
    assert found.asymmetry < 1e-11 < 0.01 < spectrum(machine().fit(WORDS, LABELS)).asymmetry


def test_the_semicircle_has_the_spectrums_moments(case):
    law = case.found.semicircle()
    assert (law.mean(), law.var()) == pytest.approx((case.levels.mean(), case.levels.var()), abs=1e-10)
    steps = law.cdf(case.levels)[:, None] - (np.arange(32)[:, None] + [0, 1]) / 32
    assert case.found.semicircle_distance() == pytest.approx(np.abs(steps).max())


def test_each_class_has_its_own_operator():
    model = machine().fit(WORDS, [word[0] for word in WORDS])
    found = spectrum(model, "c")
    np.testing.assert_allclose(
        found.populations(WORDS) @ found.eigenvalues, model.decision_function(WORDS)[:, 2], atol=1e-7
    )
    with pytest.raises(ValueError, match="label must be one of the classes"):
        spectrum(model)


def test_several_times_are_several_registers():
    words = [word[:2] for word in WORDS]
    model = EQCMRegressor(Partition("ae"), QuantumFeatures(GOE(), tau=[0.3, 2])).fit(
        words, np.arange(80) % 3 + [w[0] == "a" for w in words]
    )
    panel = spectrum(model)
    early, late = panel.register(0, tau=0.3), panel.register(0)
    whole = np.kron(early.operator, np.eye(4)) + np.kron(np.eye(4), late.operator) + panel.intercept * np.eye(16)
    levels, moments = np.linalg.eigvalsh(whole), panel.moments(words[:1])
    assert (moments.mean[0], moments.variance[0]) == pytest.approx((levels.mean(), levels.var()))
    assert np.abs(levels).max() <= moments.radius_bound[0]
    parts = sum(register.populations(words) @ register.eigenvalues for register in (early, late))
    np.testing.assert_allclose(parts + panel.intercept, model.predict(words), atol=1e-7)


def test_a_panels_registers_add_up_to_its_index_and_its_moments():
    words = ["ab", "bac", "ca", "aab", "bb", "cbca", "ba", "acb"]
    model = EQCMClassifier(Panel(window=2, size=0.01, alphabet="none")).fit(words, ["ab" in word for word in words])
    panel, layout, index, mean, variance = spectrum(model), model.layout(words), 0, 0, 0
    for block, tau in product(range(len(model.blocks_)), model.features_.tau):
        register, placed = panel.register(block, tau), layout.placements(block)
        index += register.populations(words) @ register.eigenvalues
        mean += register.eigenvalues.mean() * placed.shares[placed.rows == 5].sum()
        variance += register.eigenvalues.var() * np.square(placed.shares[placed.rows == 5]).sum()
    np.testing.assert_allclose(index + panel.intercept, model.decision_function(words), atol=1e-5)
    moments = panel.moments(words)
    assert (moments.mean[5], moments.variance[5]) == pytest.approx((mean + panel.intercept, variance))
    assert np.all(np.abs(model.decision_function(words)) <= moments.radius_bound)


def test_bad_input():
    with pytest.raises(ValueError, match="not fitted"):
        spectrum(machine())
    with pytest.raises(ValueError, match="weak=None"):
        spectrum(machine(weak=WeakMeasurements()).fit(WORDS, LABELS))
    with pytest.raises(ValueError, match="one label for each"):
        spectrum(machine().fit(WORDS, LABELS)).sectors_by_class(WORDS, [0, 1])
