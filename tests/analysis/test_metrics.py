import numpy as np
import pytest
from sklearn import metrics as reference

from eqcm.analysis.metrics import ceiling, metrics, rates


def test_the_papers_figure_4b():
    truth, predicted = np.repeat([["it", "en", "en"], ["it", "en", "it"]], [150, 136, 14], axis=1)
    expected = {"tp": 150, "tn": 136, "fp": 14, "fn": 0, "accuracy": 0.953, "balanced_accuracy": 0.953}
    expected |= {"precision": 0.915, "recall": 1, "specificity": 0.907, "negative_predictive_value": 1}
    expected |= {"false_positive_rate": 0.093, "false_negative_rate": 0}
    assert metrics(truth, predicted) == pytest.approx(expected, abs=5e-4)
    assert metrics(truth, predicted, ["it", "en"])["fn"] == 14


@pytest.mark.parametrize(("classes", "average"), [(2, "binary"), (4, "macro")])
def test_rates_equal_scikit_learns(classes, average):
    truth, predicted = np.random.default_rng(0).integers(classes, size=(2, 3, 50))
    found = rates([reference.confusion_matrix(*pair) for pair in zip(truth, predicted, strict=True)])
    pair = truth[2], predicted[2]
    assert found["accuracy"][2] == pytest.approx(reference.accuracy_score(*pair))
    assert found["balanced_accuracy"][2] == pytest.approx(reference.balanced_accuracy_score(*pair))
    assert found["precision"][2] == pytest.approx(reference.precision_score(*pair, average=average))
    assert found["recall"][2] == pytest.approx(reference.recall_score(*pair, average=average))


@pytest.mark.filterwarnings("error")
def test_precision_without_positive_verdicts_is_undefined():
    assert np.isnan(rates([[3, 0], [2, 0]])["precision"])


def test_ceiling_takes_the_commonest_label_of_each_key():
    assert ceiling(["a", "a", "a", "b"], [0, 0, 1, 1]) == 3 / 4
    assert ceiling(["a", "a", "a", "b"], [0, 0, 1, 1], [1, 1, 5, 1]) == 6 / 8
