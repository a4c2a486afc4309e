import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from eqcm import EQCMClassifier, EQCMRegressor, Panel, Partition, QuantumFeatures
from eqcm.analysis.audit import audit

MACHINE = EQCMClassifier(Partition("ae"), QuantumFeatures(tau=0.3), alpha=1.0)


def words(count, seed=0):
    return ["".join(word) for word in np.random.default_rng(seed).choice(list("aebcdf"), (count, 5))]


@pytest.mark.parametrize("model", [MACHINE, EQCMClassifier(Panel(size=0.05))])
def test_flipped_labels_come_first_with_the_true_label_suggested(model):
    X = words(120)
    truth = np.array([word[-1] in "ae" for word in X])
    flipped = np.arange(120) % 10 == 0
    found = audit(X, np.where(truth ^ flipped, "open", "closed"), model, repeats=1, folds=4)
    assert average_precision_score(flipped, found.doubt) > 0.9
    assert np.mean(found.suggested == np.where(truth, "open", "closed")) > 0.95
    assert np.all(np.diff(found.doubt[found.ranking]) <= 0)
    np.testing.assert_allclose(found.probabilities.sum(axis=1), 1)


class Spy(EQCMClassifier):
    folds = ()

    def fit(self, X, y, groups=None):
        self.seen = {"".join(X.symbols(row)) for row in range(len(X))}
        return super().fit(X, y, groups=groups)

    def predict_proba(self, X):
        Spy.folds += ((self.seen, {"".join(X.symbols(row)) for row in range(len(X))}),)
        return super().predict_proba(X)


def test_no_row_is_judged_by_a_model_that_saw_it_or_its_group(monkeypatch):
    monkeypatch.setattr(Spy, "folds", ())
    X = words(60) + words(10)
    audit(X, np.arange(70) % 2, Spy(**MACHINE.get_params(deep=False)), groups=[word[:2] for word in X], repeats=2)
    assert len(Spy.folds) == 10
    for seen, judged in Spy.folds:
        assert {word[:2] for word in seen}.isdisjoint(word[:2] for word in judged)


def test_copies_outvote_a_model_that_cannot_tell_but_not_from_within_a_group():
    distinct = list(dict.fromkeys(words(40)))
    X, labels = np.repeat(distinct, 5), np.repeat(np.random.default_rng(1).integers(2, size=len(distinct)), 5)
    labels[[2, 17]] ^= 1
    found = audit(X, labels, MACHINE, repeats=1)
    assert sorted(found.ranking[:2]) == [2, 17]
    assert [conflict.rows.tolist() for conflict in found.conflicts] == [[0, 1, 2, 3, 4], [15, 16, 17, 18, 19]]
    assert found.conflicts[0].counts == {labels[0]: 4, labels[2]: 1}
    grouped = audit(X, labels, MACHINE, groups=X, repeats=1)
    np.testing.assert_array_equal(grouped.probabilities[2], grouped.probabilities[0])


def test_a_label_that_occurs_once_is_the_most_doubtful():
    X = words(30)
    assert audit(X, ["typo"] + ["usual"] * 29, MACHINE, repeats=1).doubt[0] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [0, 1]}, "each of the 20 rows"),
        ({"y": ["a"] * 20}, "only the class 'a'"),
        ({"y": ["a", None] * 10}, "y is missing in row 1"),
        ({"groups": [0, 1] * 10}, "5 folds need"),
        ({"folds": 1}, "folds"),
        ({"model": EQCMRegressor()}, "EQCMClassifier"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        audit(**{"X": words(20), "y": [0, 1] * 10, "model": MACHINE} | arguments)
