"""The metrics of the paper's Appendix B, and the best accuracy that an encoding allows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from sklearn.metrics import confusion_matrix

from eqcm.arrays import Floats


def metrics(truth: ArrayLike, predicted: ArrayLike, classes: ArrayLike | None = None) -> dict[str, float]:
    """Every rate of `rates` and, for two classes, the counts "tp", "tn", "fp" and "fn".

    `classes` is the order of the labels, sorted by default. Of two, the second is the positive one.
    """
    counts = confusion_matrix(truth, predicted, labels=classes)
    found = {name: float(rate) for name, rate in rates(counts).items()}
    if len(counts) == 2:
        found |= zip(("tn", "fp", "fn", "tp"), counts.ravel().tolist(), strict=True)
    return found


def rates(counts: ArrayLike) -> dict[str, Floats]:
    """The rates of confusion matrices, of shape (..., true class, predicted class). 0/0 is NaN.

    Leading axes serve repeats and bootstrap samples, which scikit-learn's scorers would take one by one.
    Of two classes, the second is the positive one. With more, each rate is the mean over the classes.
    """
    matrix = np.asarray(counts, dtype=np.float64)
    total = matrix.sum(axis=(-2, -1))
    tp = np.diagonal(matrix, axis1=-2, axis2=-1)
    fn, fp = matrix.sum(axis=-1) - tp, matrix.sum(axis=-2) - tp
    tn = total[..., None] - tp - fn - fp
    with np.errstate(invalid="ignore"):
        by_class = {
            "recall": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "false_positive_rate": fp / (fp + tn),
            "false_negative_rate": fn / (fn + tp),
            "precision": tp / (tp + fp),
            "negative_predictive_value": tn / (tn + fn),
        }
        overall = {"accuracy": tp.sum(axis=-1) / total, "balanced_accuracy": _defined_mean(by_class["recall"])}
        return overall | {name: r[..., 1] if tp.shape[-1] == 2 else _defined_mean(r) for name, r in by_class.items()}


def ceiling(keys: ArrayLike, labels: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The accuracy of giving each key its commonest label. No classifier that sees only the key does better."""
    cells = tuple(np.unique(np.asarray(values), return_inverse=True)[1] for values in (keys, labels))
    mass: Any = np.ones(len(cells[0])) if weights is None else np.asarray(weights, dtype=np.float64)
    return float(coo_array((mass, cells)).tocsr().max(axis=1).sum() / mass.sum())


def _defined_mean(by_class: Floats) -> Floats:
    return np.nansum(by_class, axis=-1) / np.isfinite(by_class).sum(axis=-1)
