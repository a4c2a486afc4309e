from itertools import product

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold

from eqcm import EQCMClassifier, EQCMRegressor, Partition, QuantumFeatures, presets
from eqcm.features import parallel

WORDS = ["".join(letters) for letters in product("aebcd", repeat=4)]
ENDS_IN_VOWEL = np.array([word[-1] in "ae" for word in WORDS])
NOISY = ENDS_IN_VOWEL ^ (np.random.default_rng(0).random(len(WORDS)) < 0.15)
LABELS = np.where(NOISY, "yes", "no")


@pytest.fixture
def evolved(monkeypatch):
    counts, run = [], parallel.run
    monkeypatch.setattr(parallel, "run", lambda job, *rest: counts.append(len(job.patterns)) or run(job, *rest))
    return counts


@pytest.mark.parametrize("preset", [presets.ising, presets.goe])
def test_readout_is_equation_12(preset):
    model = preset().fit(WORDS, LABELS)
    x = clone(model.features).fit_transform(Partition("ae").fit_transform(WORDS))
    w = np.linalg.solve(x.T @ x + 2e-3 * np.eye(x.shape[1]), x.T @ (NOISY - 0.5))
    np.testing.assert_allclose(list(model.named_weights().values()), w, atol=1e-7)
    np.testing.assert_allclose(model.decision_function(WORDS), x @ w, atol=1e-7)
    assert list(model.named_weights())[-1] == "I"
    assert (model.predict(WORDS) == np.where(x @ w > 0, "yes", "no")).all()


@pytest.mark.parametrize("alpha", ["auto", 0.1])
def test_index_probability_and_label_agree_for_four_classes(alpha):
    labels = ["rare"] + [("none", "one", "both")[(w[0] in "ae") + (w[1] in "ae")] for w in WORDS[1:]]
    model = presets.ising().set_params(alpha=alpha).fit(WORDS, labels)
    index = model.decision_function(WORDS)
    np.testing.assert_allclose(index, model.expectations(WORDS) @ model.coef_.T + model.intercept_, atol=1e-12)
    assert (model.predict_proba(WORDS).argmax(axis=1) == index.argmax(axis=1)).all()
    assert model.predict(WORDS)[1:].tolist() == labels[1:]


def test_probabilities_match_the_label_noise():
    model = presets.ising().fit(WORDS, LABELS)
    assert model.predict_proba(WORDS).max(axis=1).mean() == pytest.approx(np.mean(NOISY == ENDS_IN_VOWEL), abs=0.03)


def test_threshold_and_band_change_only_the_decision():
    model = presets.ising().fit(WORDS, LABELS)
    plain = model.deliberate(WORDS)
    strict = model.set_params(threshold=0.85, target_precision=0.87).deliberate(WORDS)
    np.testing.assert_array_equal(strict.probabilities, plain.probabilities)
    assert ((strict.labels == "yes") == (plain.probabilities[:, 1] > 0.85)).all()
    assert not plain.undecided.any()
    assert 0 < strict.undecided.mean() < 1
    assert (strict.labels == LABELS)[~strict.undecided].mean() >= 0.87


def test_weights_equal_repeated_rows():
    counts = np.random.default_rng(0).integers(0, 3, len(WORDS))
    repeated = presets.ising().fit(np.repeat(WORDS, counts), np.repeat(LABELS, counts))
    weighted = presets.ising().fit(WORDS, LABELS, sample_weight=counts)
    np.testing.assert_allclose(weighted.predict_proba(WORDS), repeated.predict_proba(WORDS), atol=1e-9)


def test_balanced_classes_equal_their_sample_weights():
    balanced = presets.ising().set_params(class_weight="balanced").fit(WORDS, LABELS)
    weights = np.where(NOISY, 0.5 / NOISY.mean(), 0.5 / (1 - NOISY.mean()))
    weighted = presets.ising().fit(WORDS, LABELS, sample_weight=weights)
    np.testing.assert_allclose(balanced.predict_proba(WORDS), weighted.predict_proba(WORDS), atol=1e-6)


@pytest.mark.parametrize("alpha", ["auto", 2e-3])
def test_chunks_equal_one_fit_in_bounded_room(alpha):
    whole = presets.ising().set_params(alpha=alpha, class_weight="balanced").fit(WORDS, LABELS)
    chunked = clone(whole)
    for rows in np.split(np.arange(len(WORDS)), [1, 200, 300]):
        chunked.partial_fit(np.take(WORDS, rows), LABELS[rows], classes=["yes", "no"])
    np.testing.assert_allclose(chunked.predict_proba(WORDS), whole.predict_proba(WORDS), atol=1e-6)
    assert len(chunked.examples_.y) <= 16 * 2 * 10  # patterns, classes, folds


def test_each_pattern_is_evolved_once_and_new_labels_evolve_nothing(evolved):
    model = presets.ising().fit(WORDS, LABELS)
    model.partial_fit(WORDS, LABELS[::-1]).predict(WORDS)
    assert evolved == [16]


def test_states_give_the_features():
    model = presets.ising().fit(WORDS, LABELS)
    z0 = np.abs(model.states(WORDS[:40])) ** 2 @ np.repeat([1, -1], 8)
    np.testing.assert_allclose(z0, model.expectations(WORDS[:40])[:, model.expectation_names().index("Z0")], atol=1e-7)


def test_regressor_counts_vowels():
    vowels = [sum(letter in "ae" for letter in word) for word in WORDS]
    assert EQCMRegressor(Partition("ae"), QuantumFeatures()).fit(WORDS, vowels).score(WORDS, vowels) > 0.999


def test_search_over_nested_parameters():
    parity = [(word[0] in "ae") != (word[3] in "ae") for word in WORDS]
    model = EQCMClassifier(Partition("ae"), QuantumFeatures(), alpha=2e-3)
    search = GridSearchCV(
        model, {"features__tau": [0, 5], "features__attention__g1": [0.5]}, cv=KFold(2, shuffle=True, random_state=0)
    )
    assert search.fit(WORDS, parity).best_params_["features__tau"] == 5


@pytest.mark.parametrize(
    ("changes", "labels", "message"),
    [
        ({}, ["a", "a"], "only one class, 'a'"),
        ({}, ["a"], "2 rows but y has 1"),
        ({}, ["a", None], "one type, with none missing"),
        ({}, ["a", float("nan")], "NaN"),
        ({"alpha": "atuo"}, "ab", "Did you mean 'auto'"),
        ({"alpha": 0}, "ab", "alpha must be .* above 0; got 0"),
        ({"class_weight": "balance"}, "ab", "Did you mean 'balanced'"),
        ({"class_weight": {"c": 2}}, "ab", "class_weight names 'c'"),
        ({"threshold": 80}, "ab", "threshold must be .* between 0 and 1; got 80"),
        ({"encoder": "aeiou"}, "ab", "encoder must be .*; got 'aeiou'"),
    ],
)
def test_bad_input_is_refused_before_any_evolution(changes, labels, message, evolved):
    model = presets.ising().set_params(**changes)
    with pytest.raises(ValueError, match=message):
        model.fit(["ab", "ba"], list(labels))
    assert not evolved
    with pytest.raises(NotFittedError):
        model.predict(["ab"])


def test_a_register_too_large_for_memory_is_refused():
    with pytest.raises(ValueError, match=r"40 sites needs .* memory"):
        presets.goe().fit(["ab" * 20, "ba" * 20], [0, 1])
