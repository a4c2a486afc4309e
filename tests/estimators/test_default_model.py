from functools import reduce

import numpy as np
import pytest
from scipy.linalg import expm
from sklearn.datasets import load_digits, make_friedman1
from sklearn.metrics import log_loss

from eqcm import EQCMClassifier, EQCMRegressor, Panel, Sampled
from eqcm.paper.words import WordLists
from eqcm.readout import batches

PAULI = {"I": np.eye(2), "X": np.eye(2)[::-1], "Y": np.array([[0, -1j], [1j, 0]]), "Z": np.diag([1.0, -1.0])}


@pytest.fixture(scope="module")
def words():
    lists = WordLists.read()
    order = np.random.default_rng(0).permutation(len(lists.italian) + len(lists.english))[:3000]
    return np.array(lists.italian + lists.english)[order].tolist(), order < len(lists.italian)


@pytest.fixture
def in_batches(monkeypatch):
    monkeypatch.setattr(batches, "_FEWEST_ROWS", 500)
    monkeypatch.setattr(batches, "MOST_ROWS", 500)


def small(**arguments):
    return EQCMClassifier(Panel(size=0.1), **arguments)


def pauli(name):
    axes = {int(part[1:]): part[0] for part in name.split() if part != "I"}
    return reduce(np.kron, [PAULI[axes.get(site, "I")] for site in range(4)])


def expectations_by_hand(z, names):
    """Eqs. 18 and 19, and the product state of greatest entropy with <Z_k> = z_k."""
    h = sum(0.7 * pauli(f"X{k}") + (1.5 - 2 * z[k]) * pauli(f"Z{k}") for k in range(4))
    h = h + sum((-1 - 2 * z[k] * z[k + 1]) * pauli(f"Z{k} Z{k + 1}") for k in range(3))
    rho = reduce(np.kron, [np.diag([1 + value, 1 - value]) / 2 for value in z])
    values = []
    for string, _, tau in (name.partition("@") for name in names):
        u = expm(-1j * h * float(tau or 0))
        values.append(np.trace(pauli(string) @ u @ rho @ u.conj().T).real)
    return values


def test_the_index_is_one_linear_readout_of_pauli_expectations():
    rows = ["gatto", "cane", "sole", "cat", "dog", "sun", "a"]
    model = EQCMClassifier(Panel(size=0.02)).fit(rows, [1, 1, 1, 0, 0, 0, 0])
    new = ["mare", "x", "strength"]
    layout, names = model.layout(new), model.features_.get_feature_names_out()
    table = np.array([expectations_by_hand(z, names) for z in layout.patterns])
    features = np.hstack([layout.occupancy(block) @ table for block in range(len(layout.blocks))])
    np.testing.assert_allclose(model.expectations(new), features, atol=1e-7)
    np.testing.assert_allclose(model.decision_function(new), features @ model.coef_[0] + model.intercept_, atol=1e-5)


@pytest.mark.parametrize(("wrong", "most"), [(0, 0.07), (0.3, 0.13)])
def test_words_are_learned_from_300_rows(words, wrong, most):
    X, y = words
    given = y ^ (np.random.default_rng(1).random(len(y)) < wrong)
    models = [EQCMClassifier().fit(X[start : start + 300], given[start : start + 300]) for start in (0, 300, 600)]
    assert 1 - np.mean([model.score(X[900:], y[900:]) for model in models]) < most
    probability = models[0].predict_proba(X[900:])[:, 1]
    assert np.array_equal(probability > 0.5, models[0].decision_function(X[900:]) > 0)
    assert np.array_equal(probability > 0.5, models[0].predict(X[900:]))
    assert np.maximum(probability, 1 - probability).mean() == pytest.approx(
        models[0].score(X[900:], given[900:]), abs=0.06
    )


@pytest.mark.parametrize("copies", ["none", "equal", "grouped"])
def test_random_labels_give_no_confidence(words, copies):
    X, y, groups = words[0][:200], np.random.default_rng(0).integers(2, size=200), None
    if copies == "equal":
        picks = np.repeat(np.arange(200), 1 + np.arange(200) % 5)
        X, y = [X[i] for i in picks], y[picks]
    if copies == "grouped":
        X, y, groups = [w[:6] + end for w in X[:100] for end in "abc"], np.repeat(y[:100], 3), np.arange(300) // 3
    probabilities = small().fit(X, y, groups=groups).predict_proba(words[0][1000:])
    assert -np.log(probabilities).mean() < np.log(2) + 0.04


def test_copying_all_rows_or_scaling_all_weights_changes_nothing(words):
    X, y = words[0][:80], words[1][:80]
    index = small().fit(X, y).decision_function(X)
    np.testing.assert_allclose(small().fit(3 * X, np.tile(y, 3)).decision_function(X), index, atol=1e-8)
    np.testing.assert_allclose(small().fit(X, y, np.full(80, 1 / 64)).decision_function(X), index, atol=1e-8)


def test_probabilities_of_a_few_inputs_that_recur():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(20_000, 3))
    model = small().fit(X, rng.random(20_000) < 0.2 + 0.2 * X.sum(axis=1))
    found = model.predict_proba([[0, 0, 0], [0, 1, 0], [1, 1, 0], [1, 1, 1]])[:, 1]
    np.testing.assert_allclose(found, [0.2, 0.4, 0.6, 0.8], atol=0.05)


def test_groups_that_share_common_inputs_still_leave_rows_to_hold_out():
    rng = np.random.default_rng(0)
    X = np.minimum(rng.geometric(0.55, (1500, 8)), 5)
    y = rng.logistic(size=1500) < X[:, 0] - X[:, 1]
    plain, grouped = (small().fit(X[:500], y[:500], groups=groups) for groups in (None, np.arange(500) // 10))
    losses = [log_loss(y[500:], model.predict_proba(X[500:])) for model in (plain, grouped)]
    assert losses[1] < losses[0] + 0.02


def test_two_rows_give_no_certainty():
    assert small().fit(["a", "b"], [0, 1]).predict_proba(["a", "b"]).max() < 0.99


def test_balanced_weights_find_a_rare_class_under_wrong_labels():
    rng = np.random.default_rng(0)
    truth = rng.random(3000) < 0.1
    X = rng.normal(size=(3000, 4)) + 1.5 * truth[:, None]
    model = small(class_weight="balanced").fit(X[:400], truth[:400] ^ (rng.random(400) < 0.2))
    predicted = model.predict(X[400:])
    assert min(predicted[truth[400:]].mean(), 1 - predicted[~truth[400:]].mean()) > 0.8


def test_the_dynamics_supplies_interactions_that_the_observables_lack():
    X = np.random.default_rng(0).choice(["no", "yes"], (700, 9))
    y = (X[:, [0, 1, 2]] == "yes").sum(axis=1) % 2
    assert EQCMClassifier().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.95
    assert EQCMClassifier().set_params(features__tau=0).fit(X[:300], y[:300]).score(X[300:], y[300:]) < 0.7


def test_long_traces_of_tokens():
    rng, calls = np.random.default_rng(0), np.array(["open", "read", "write", "close", "stat"])
    y = np.arange(60) % 2
    steps = [rng.choice(5, rng.integers(1000, 2000), p=[0.2, 0.2 + k / 15, 0.2 - k / 15, 0.2, 0.2]) for k in y]
    X = [calls[np.cumsum(step) % 5].tolist() for step in steps]
    assert small().fit(X[:30], y[:30]).score(X[30:], y[30:]) > 0.9


def test_images():
    digits = load_digits(n_class=4)
    model = small().fit(digits.images[::6], digits.target[::6])
    assert model.score(digits.images[1::6], digits.target[1::6]) > 0.93


def test_regression_with_interactions():
    X, y = make_friedman1(800, noise=0.5, random_state=0)
    assert EQCMRegressor().fit(X[:300], 1e6 + y[:300]).score(X[300:], 1e6 + y[300:]) > 0.93  # a line gets 0.75


@pytest.mark.usefixtures("in_batches")
def test_large_samples_are_streamed(words):
    X, y = words
    model = small().fit(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) > 0.94
    assert log_loss(y[2000:], model.predict_proba(X[2000:])) < 0.16
    X, y = make_friedman1(2000, noise=0.5, random_state=0)
    assert EQCMRegressor(Panel(size=0.2)).fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) > 0.9  # a line: 0.75
    scores = []
    for X, y in (make_friedman1(2000, noise=0.5, random_state=seed) for seed in range(4)):
        classes = np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))
        scores.append(small().fit(X[:1500], classes[:1500]).score(X[1500:], classes[1500:]))
    assert np.mean(scores) > 0.83


@pytest.mark.usefixtures("in_batches")
def test_many_wrong_labels_in_batches(words):
    X, y = words
    given = y ^ (np.random.default_rng(1).random(len(y)) < 0.3)
    assert small().fit(X[:2000], given[:2000]).score(X[2000:], y[2000:]) > 0.91


@pytest.mark.usefixtures("in_batches")
def test_later_batches_are_learned():
    """Least squares on 20 columns errs by 20 / rows of the noise: 0.04 on the first batch, and 0.004 on all."""
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(6000, 20))
    truth = X @ rng.normal(size=20)
    model = EQCMRegressor(Panel(window=1)).fit(X[:5000], truth[:5000] + rng.normal(size=5000))
    assert np.mean((model.predict(X[5000:]) - truth[5000:]) ** 2) < 0.012


def test_numbers_without_noise_are_fitted_closely():
    rng = np.random.default_rng(0)
    codes, worth = rng.integers(20, size=(3000, 9)), rng.normal(size=(9, 20))
    X, y = ["".join(map(chr, row)) for row in 97 + codes], worth[np.arange(9), codes].sum(axis=1)
    assert EQCMRegressor(Panel(size=0.1)).fit(X[:2500], y[:2500]).score(X[2500:], y[2500:]) > 0.9999


@pytest.mark.usefixtures("in_batches")
def test_many_classes():
    rng = np.random.default_rng(0)
    y = rng.integers(60, size=1300)
    X = ["".join(map(chr, row)) for row in 97 + np.column_stack([y // 8, y % 8, rng.integers(8, size=(1300, 3))])]
    assert small().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.97


@pytest.mark.parametrize("alpha", ["auto", 0.1])
def test_partial_fit_does_not_depend_on_the_chunks_and_evolves_nothing(words, alpha, monkeypatch):
    X, y = words
    one, two = (EQCMClassifier(Panel(size=0.02), alpha=alpha).partial_fit(X[:20], y[:20]) for _ in range(2))
    monkeypatch.setattr("eqcm.features.parallel.run", None)
    one.partial_fit(X[20:60], y[20:60])
    two.partial_fit(X[40:60], y[40:60]).partial_fit(X[20:40], y[20:40])
    np.testing.assert_allclose(one.coef_, two.coef_, atol=1e-9)


def test_shots_cost_little_accuracy(words):
    X, y = words
    model = small().set_params(features__engine=Sampled(shots=2000)).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.88


@pytest.mark.parametrize("X", [["", "", "", ""], ["a", "a", "a", "a"], [[1.0], [1.0], [1.0], [1.0]]])
def test_inputs_that_tell_nothing_give_the_commoner_class(X):
    assert EQCMClassifier().fit(X, [0, 1, 1, 1]).predict(X).tolist() == [1, 1, 1, 1]
    np.testing.assert_allclose(EQCMRegressor().fit(X, [0, 1, 1, 2]).predict(X), 1)


def test_groups_hold_where_few_inputs_are_possible():
    """Each patient is rated eight times alike, and the labels are coin flips."""
    losses = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        patients = np.repeat(np.arange(40), 8)
        X, y = rng.integers(2, size=(40, 5))[patients], rng.integers(2, size=40)[patients]
        losses.append(-np.log(small().fit(X, y, groups=patients).predict_proba(X)).mean())
    assert np.mean(losses) < np.log(2) + 0.1


@pytest.mark.parametrize("most", [1e3, 1e20])
def test_large_weights_do_not_spoil_the_fit(most):
    rng = np.random.default_rng(0)
    X, weights = rng.integers(2, size=(600, 12)), most ** rng.uniform(0.6, 1, 300)
    y = X @ rng.normal(size=12)
    numbers = EQCMRegressor(Panel(size=0.1)).fit(X[:300], y[:300] + rng.normal(0, 0.3, 300), weights)
    assert numbers.score(X[300:], y[300:]) > 0.95
    assert small().fit(X[:300], y[:300] > np.median(y), weights).score(X[300:], y[300:] > np.median(y)) > 0.8


@pytest.mark.usefixtures("in_batches")
@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_in_few_groups_survives_the_batches(seed):
    rng, groups = np.random.default_rng(seed), np.arange(3000) // 15
    y, truth = np.isin(groups, rng.choice(200, 3, replace=False)), np.arange(1000) < 100
    X, new = (rng.normal(size=(len(labels), 4)) + 6 * np.outer(labels, np.eye(4)[0]) for labels in (y, truth))
    predicted = small().fit(X, y, groups=groups).predict(new)
    assert predicted[truth].mean() > 0.8
    assert predicted[~truth].mean() < 0.01


@pytest.mark.usefixtures("in_batches")
def test_groups_larger_than_a_batch_give_no_confidence_in_random_labels():
    rng, groups = np.random.default_rng(0), np.arange(6000) // 300
    X = rng.normal(size=(20, 6))[groups] + 0.1 * rng.normal(size=(6000, 6))
    model = small().fit(X, groups % 2, groups=groups)
    assert -np.log(model.predict_proba(rng.normal(size=(1000, 6)))).mean() < np.log(2) + 0.1
