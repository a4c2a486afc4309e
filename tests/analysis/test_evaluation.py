import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from eqcm import presets
from eqcm.analysis.baselines import BASELINES, Guess, Training, baseline_guesses
from eqcm.analysis.classical_features import classical_views
from eqcm.analysis.evaluation import evaluate, evaluate_fitted
from eqcm.analysis.folds import assign_folds, fold_units, splits_of, tuning_splits, without_relatives
from eqcm.analysis.intervals import Estimate, difference, metric_draws
from eqcm.encoding.reading import read_inputs
from eqcm.report.wording import conclusions

RNG = np.random.default_rng(0)
WORDS = ["".join(letters) for letters in RNG.choice(list("aeiostrn"), (150, 4))]
OPEN = np.array([word[-1] in "aeio" for word in WORDS])
LABELS = np.where(OPEN ^ (RNG.random(150) < 0.15), "open", "closed")
QUICK = {"folds": 3, "repeats": 1, "baselines": []}


@given(st.lists(st.tuples(st.text("abc", min_size=3, max_size=3), st.integers(0, 99), st.integers(0, 2)), min_size=6))
def test_equal_inputs_and_groups_never_straddle_folds(rows):
    words, groups, truth = map(list, zip(*rows, strict=True))
    units, families = fold_units(read_inputs(words), groups)
    if units.max() == 0:
        with pytest.raises(ValueError, match="join the rows into 1"):
            assign_folds(np.array(truth), units, 2, 0)
        return
    for split in splits_of(assign_folds(np.array(truth), units, 2, 0)):
        train, test = without_relatives(split, families)
        assert not any(set(values[train]) & set(values[test]) for values in map(np.array, (words, groups)))


def test_one_common_input_does_not_join_all_the_groups():
    words = ["aaaa" if row % 3 == 0 else word for row, word in enumerate(WORDS)]
    result = evaluate(presets.ising(), words, LABELS, groups=np.arange(150) // 3, **QUICK)
    assert result.units == 50
    assert result.withheld == pytest.approx(1 / 3, abs=0.03)
    assert "several groups" in " ".join(conclusions(result))


def test_similar_sequences_are_linked_in_chains():
    inputs = read_inputs(["AAAAAAAAAA", "CCCCCCCCCC", "AAAAAAAAGG", "AAAAAAGGGG", "CCCCCCCCC", "CCCCCCCTTT"])
    assert pd.factorize(fold_units(inputs, similar=0.8)[0])[0].tolist() == [0, 1, 0, 0, 1, 2]


@pytest.mark.parametrize("classes", [2, 4])
def test_the_areas_are_scikit_learns_with_ties(classes):
    rng = np.random.default_rng(classes)
    truth = rng.integers(classes, size=80)
    scores = (np.eye(classes)[truth] + rng.normal(size=(80, classes))).round()
    draws = metric_draws({"m": [Guess(scores.argmax(1), scores)]}, truth, np.arange(80), np.zeros((1, 80), int), 0)["m"]
    scored = [1] if classes == 2 else range(classes)
    for name, oracle in [
        ("roc_area", metrics.roc_auc_score),
        ("precision_recall_area", metrics.average_precision_score),
    ]:
        assert draws[name][0] == pytest.approx(np.mean([oracle(truth == k, scores[:, k]) for k in scored]))


@pytest.mark.parametrize("found", [30, 40])
def test_the_interval_is_jeffreys_for_independent_rows_and_copies_do_not_narrow_it(found):
    truth, predicted = np.repeat([1, 0], 40), np.repeat([1, 0], [found, 80 - found])

    def recall(copies):
        rows = np.tile(np.arange(80), copies)
        guess = Guess(predicted[rows], np.zeros((len(rows), 2)))
        return Estimate.of(
            metric_draws({"m": [guess]}, truth[rows], rows, np.zeros((1, len(rows)), int), 0)["m"]["recall"]
        )

    low, high = beta.ppf([0.025, 0.975], found + 0.5, 40 - found + 0.5)
    assert (recall(1).low, recall(1).high) == pytest.approx((low, high), abs=0.02)
    assert (recall(5).low, recall(5).high) == pytest.approx((low, high), abs=0.025)


def test_a_difference_that_varies_between_folds_is_noise():
    folds, tight = np.repeat(np.arange(4), 10)[None], np.full(100, 0.25)
    gap = difference(tight, (folds == 0) * 1.0, np.ones(40), folds)
    assert gap.low == pytest.approx(0.25 - 3.18245 * 0.5 * np.sqrt(1 / 4 + 1 / 3), abs=1e-4)


def test_n_gram_counts_are_scikit_learns_on_the_training_vocabulary():
    train, test = ["abcab", "b", "", "cca"], ["abd", "ca"]
    ours = classical_views(read_inputs(train), read_inputs(test))["1-3-grams"]
    counter = CountVectorizer(analyzer="char", ngram_range=(1, 3), preprocessor=lambda s: f"^{s}$").fit(train)
    theirs = counter.transform(train), counter.transform(test)
    np.testing.assert_array_equal((ours[1] @ ours[0].T).toarray(), (theirs[1] @ theirs[0].T).toarray())


def test_every_baseline_learns_a_rule_on_mixed_columns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.random(160), "colour": rng.choice(["red", "blue"], 160)})
    truth = ((X.dose > 0.5) | (X.colour == "red")).to_numpy().astype(int)
    X.loc[::20, "dose"] = np.nan
    training = Training(truth[:100], 2, np.ones(100), tuning_splits(truth[:100], np.arange(100), 0))
    guesses = baseline_guesses(list(BASELINES), read_inputs(X[:100]), read_inputs(X[100:]), training)
    assert len(guesses) == 4
    assert all(metrics.roc_auc_score(truth[100:], guess.scores[:, 1]) > 0.9 for guess in guesses.values())


def test_out_of_fold_answers_are_scikit_learns_on_the_same_folds_and_on_any_back_end():
    result = evaluate(presets.ising(), WORDS, LABELS, **QUICK)
    for name, tau in [("EQCM", 20), ("EQCM at tau = 0", 0)]:
        model = presets.ising().set_params(features__tau=tau)
        predicted = cross_val_predict(model, WORDS, LABELS, cv=PredefinedSplit(result.folds[0]))
        assert result.metrics[name]["accuracy"].value == pytest.approx(np.mean(predicted == LABELS))
    with joblib.parallel_config(backend="threading", n_jobs=2):
        turned = evaluate(presets.ising(), WORDS, LABELS, positive="closed", **QUICK)
    assert turned.classes == ["open", "closed"]
    np.testing.assert_array_equal(turned.index > 0, turned.predicted == 1)


def test_memorising_duplicates_of_random_labels_gains_nothing():
    words = sorted(set(WORDS))
    labels = np.random.default_rng(1).integers(2, size=len(words))
    result = evaluate(presets.ising(), words * 4, np.tile(labels, 4), **QUICK | {"baselines": ["logistic"]})
    assert result.units == len(words)
    assert result.metrics["logistic regression"]["accuracy"].value < 0.65
    assert "not clearly better" in " ".join(conclusions(result))


def test_a_better_baseline_is_called_better():
    labels = ["s" in word or "a" in word for word in WORDS]  # the split into vowels cannot see this
    result = evaluate(presets.ising(), WORDS, labels, folds=5, repeats=1, baselines=["logistic"])
    assert result.verdict("logistic regression") == "worse"
    assert "Logistic regression is better by" in " ".join(conclusions(result))


def test_the_search_picks_the_setting_that_works():
    search = {"encoder__symbols": ["at", "aeio"]}
    result = evaluate(presets.ising(), WORDS, OPEN, search=search, **QUICK)
    assert result.chosen == [({"encoder__symbols": "aeio"}, 3), ({"encoder__symbols": "at"}, 0)]


def test_contradictions_set_the_ceiling():
    model = presets.ising().fit(WORDS, LABELS)
    X, y = ["aaaa"] * 3 + ["ssss"] * 3, ["open", "open", "closed", "open", "open", "open"]
    found = evaluate_fitted(model, X, y).contradictions
    assert (found.inputs, found.rows) == (1, 3)
    assert (found.accuracy_ceiling, found.balanced_accuracy_ceiling) == pytest.approx((5 / 6, (1 + 3 / 5) / 2))


def test_outside_data_of_one_class_has_undefined_areas():
    result = evaluate_fitted(presets.ising().fit(WORDS, LABELS), WORDS[:9], ["open"] * 9)
    assert result.as_dict()["metrics"]["EQCM"]["roc_area"] is None


def test_a_class_with_one_member_is_never_found_but_stops_nothing():
    result = evaluate(presets.ising(), WORDS, ["alone", *LABELS[1:]], **QUICK | {"baselines": ["svm"]})
    assert result.confusion[0].tolist() in ([0, 1, 0], [0, 0, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "folds must be"),
        ({"groups": LABELS, "folds": 2}, "one class only|join the rows"),
        ({"similar": 80}, "similar must be a share"),
        ({"baselines": ["forrest"]}, "Did you mean 'forest'"),
        ({"search": {"tau": 3}}, "list of values"),
        ({"search": {"tua": [3]}}, "'tua'"),
        ({"positive": "ajar"}, "positive must be"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(presets.ising(), WORDS, LABELS, **options)
