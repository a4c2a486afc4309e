"""One round of an evaluation: every model learns from the same rows and answers for the same others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_sample_weight

from eqcm.analysis.baselines import Guess, Training, baseline_guesses
from eqcm.analysis.folds import tuning_splits
from eqcm.analysis.settings import configured
from eqcm.arrays import Flags, Floats, Ints
from eqcm.encoding.inputs import Inputs

OURS, STILL, COMMONEST = "EQCM", "EQCM at tau = 0", "commonest class"


@dataclass(frozen=True)
class Rows:
    inputs: Inputs
    truth: Ints  # places in `classes`
    units: Ints
    families: Ints
    classes: NDArray[Any]  # with two, the positive one is last

    def take(self, rows: Ints) -> "Rows":
        return Rows(self.inputs.take(rows), self.truth[rows], self.units[rows], self.families[rows], self.classes)

    @property
    def labels(self) -> NDArray[Any]:
        return self.classes[self.truth]


@dataclass(frozen=True)
class Round:
    guesses: dict[str, Guess]
    index: Floats  # ours: of the positive class, or with more classes of the predicted one
    undecided: Flags
    chosen: int = 0  # which of the searched settings won


def places_among(classes: NDArray[Any], labels: Any) -> Ints:
    order = np.argsort(classes)
    return order[np.searchsorted(classes, labels, sorter=order)]


def answer(model: Any, inputs: Any, classes: NDArray[Any]) -> Round:
    """What a fitted model says about `inputs`."""
    verdicts = model.deliberate(inputs)
    seen, predicted = places_among(classes, model.classes_), places_among(classes, verdicts.labels)
    if verdicts.index.ndim > 1:
        index = verdicts.index.max(axis=1)
    else:
        index = abs(verdicts.index) if len(classes) > 2 else verdicts.index * (1 if seen[1] else -1)
    return Round({OURS: Guess.among(len(classes), seen, predicted, verdicts.probabilities)}, index, verdicts.undecided)


def play(
    model: Any, train: Rows, test: Inputs, settings: Sequence[Mapping[str, Any]], baselines: Sequence[str], seed: int
) -> Round:
    """Choose among `settings` inside `train`, fit our model and its rivals there, and answer for `test`."""

    def predict(setting: int, rows: Ints, held: Ints) -> Ints:
        fitted = _fitted(model, settings[setting], train.take(rows))
        return places_among(train.classes, fitted.predict(train.inputs.take(held)))

    chosen = _training(model, train, seed).best(range(len(settings)), predict) if len(settings) > 1 else 0
    ours = answer(_fitted(model, settings[chosen], train), test, train.classes)
    others = rivals(configured(model, settings[chosen]), train, test, baselines, seed)
    return Round(ours.guesses | others, ours.index, ours.undecided, chosen)


def rivals(model: Any, train: Rows, test: Inputs, baselines: Sequence[str], seed: int) -> dict[str, Guess]:
    """The answers of the same model without dynamics, and of the classical models."""
    still = answer(_fitted(model, {"tau": 0.0}, train), test, train.classes).guesses[OURS]
    classical = baseline_guesses(baselines, train.inputs, test, _training(model, train, seed)) if baselines else {}
    return {STILL: still, **classical}


def with_commonest(result: Round, rows: Rows) -> Round:
    """Add the commonest class of the scored rows. A training fold's could be the rarer one, and flatter us."""
    count = len(rows.truth)
    guess = Guess(np.full(count, np.bincount(rows.truth).argmax()), np.zeros((count, len(rows.classes))))
    return replace(result, guesses=result.guesses | {COMMONEST: guess})


def _fitted(model: Any, setting: Mapping[str, Any], rows: Rows) -> Any:
    return configured(model, setting).fit(rows.inputs, rows.labels, groups=rows.units)


def _training(model: Any, rows: Rows, seed: int) -> Training:
    """Every rival gets our model's class weights, and is tuned for the accuracy under them."""
    if isinstance(model.class_weight, Mapping):
        weights = np.array([model.class_weight.get(label, 1.0) for label in rows.classes.tolist()], float)[rows.truth]
    else:
        weights = compute_sample_weight(model.class_weight, rows.truth)
    return Training(rows.truth, len(rows.classes), weights, tuning_splits(rows.truth, rows.units, seed))
