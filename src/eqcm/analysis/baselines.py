"""Tuned classical models, to stand beside ours on the same folds."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from eqcm.analysis.classical_features import classical_views
from eqcm.analysis.folds import Split
from eqcm.arrays import Floats, Ints
from eqcm.encoding.inputs import Inputs

Setting = TypeVar("Setting")


@dataclass(frozen=True)
class Baseline:
    title: str
    build: Callable[..., Any]
    parameter: str
    grid: tuple[float, ...]  # the first wins a tie
    unit_rows: bool = False
    most_rows: float = np.inf
    while_tuning: Mapping[str, Any] = field(default_factory=dict)


def _logistic(C: float) -> LogisticRegression:
    model = LogisticRegression(max_iter=300)
    # scikit-learn 1.10 deprecates C in favour of its inverse.
    return model.set_params(alpha=1 / C) if hasattr(model, "alpha") else model.set_params(C=C)


BASELINES = {
    "logistic": Baseline("logistic regression", _logistic, "C", (10, 1, 100, 0.1), True),
    "bayes": Baseline("naive Bayes", MultinomialNB, "alpha", (1, 0.3, 3, 10)),
    "svm": Baseline("RBF support vectors", SVC, "C", (1, 3, 10, 0.3), True, most_rows=5_000),  # its cost is quadratic
    "forest": Baseline(
        "random forest",
        partial(RandomForestClassifier, random_state=0),
        "min_samples_leaf",
        (1, 4),
        while_tuning={"n_estimators": 25},
    ),
}


@dataclass(frozen=True)
class Guess:
    """One model's answers for some rows: the class, and a score for each class that grows with its likelihood."""

    predicted: Ints
    scores: Floats

    @classmethod
    def among(cls, classes: int, seen: Ints, predicted: Ints, scores: Floats) -> "Guess":
        """From a model that was trained on the classes `seen` only."""
        full = np.full((len(predicted), classes), min(0.0, scores.min()))
        full[:, seen] = scores
        return cls(predicted, full)


@dataclass(frozen=True)
class Training:
    """What every model is told about the training rows of one fold."""

    truth: Ints
    classes: int
    weights: Floats  # the class weights, by row
    splits: Sequence[Split]

    def best(self, settings: Iterable[Setting], predict: Callable[[Setting, Ints, Ints], Ints]) -> Setting:
        """The setting under which `predict(setting, train, test)` gets most weight right on the inner folds."""

        def merit(setting: Setting) -> float:
            hits = (
                (predict(setting, train, test) == self.truth[test]) @ self.weights[test] for train, test in self.splits
            )
            return float(sum(hits))

        candidates = list(settings)
        return max(candidates, key=merit) if len(candidates) > 1 else candidates[0]


def baseline_guesses(names: Sequence[str], train: Inputs, test: Inputs, training: Training) -> dict[str, Guess]:
    """Each baseline's answers for `test`, with its features and its setting chosen inside `train`."""
    views = classical_views(train, test)
    everything = np.arange(len(train))

    def fit(baseline: Baseline, value: float, matrix: Any, rows: Ints, **others: Any) -> Any:
        model = baseline.build(**{baseline.parameter: value}, **others)
        weights = training.weights[rows]
        return model.fit(matrix[rows], training.truth[rows], sample_weight=weights / weights.mean())

    def tuned(baseline: Baseline, choices: Sequence[str]) -> tuple[str, Guess]:
        matrices = {view: [normalize(m) if baseline.unit_rows else m for m in views[view]] for view in choices}

        def predict(setting: tuple[str, float], rows: Ints, held: Ints) -> Ints:
            matrix = matrices[setting[0]][0]
            return fit(baseline, setting[1], matrix, rows, **baseline.while_tuning).predict(matrix[held])

        view, value = training.best([(view, value) for view in choices for value in baseline.grid], predict)
        model, new = fit(baseline, value, matrices[view][0], everything), matrices[view][1]
        scores = model.predict_proba(new) if hasattr(model, "predict_proba") else model.decision_function(new)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return view, Guess.among(training.classes, model.classes_, model.predict(new), scores)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        # The quick models try every view; the slow ones take the view that suits logistic regression.
        view, logistic = tuned(BASELINES["logistic"], list(views))
        return {
            BASELINES[name].title: logistic
            if name == "logistic"
            else tuned(BASELINES[name], list(views) if name == "bayes" else [view])[1]
            for name in names
        }
