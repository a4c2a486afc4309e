"""How well a model decides on rows that it has not seen, beside classical models on the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from eqcm import checks
from eqcm.analysis.baselines import BASELINES, Guess
from eqcm.analysis.contest import Round, Rows, answer, places_among, play, rivals, with_commonest
from eqcm.analysis.findings import Evaluation, findings
from eqcm.analysis.folds import assign_folds, fold_units, one_for_each, splits_of, without_relatives
from eqcm.analysis.settings import combinations
from eqcm.arrays import Ints
from eqcm.encoding.inputs import Inputs
from eqcm.encoding.reading import read_inputs
from eqcm.estimators import EQCMClassifier
from eqcm.progress import progress

MOST_CLASSES = 100


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    similar: float | None = None,
    folds: int = 5,
    repeats: int | None = None,
    search: Mapping[str, Sequence[Any]] | None = None,
    baselines: Sequence[str] | None = None,
    positive: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Evaluation:
    """Cross-validate an `EQCMClassifier` beside itself at tau = 0 and beside tuned classical models.

    Everything is fitted and tuned inside the folds. Equal inputs are never on both sides of one.

    Parameters
    ----------
    groups : one value for each row
        Rows of one group, such as a patient, share a fold.
    similar : float in (0, 1]
        Sequences at least this alike (1 - edit distance / longer length) share a fold.
    repeats : int
        By default 3 up to 2,000 rows, 2 up to 5,000, and 1 above that.
    search : dict of parameter to values, such as `{"tau": [1, 20], "attention": [0, 2], "delta": [0.5, 1]}`
        The best combination is chosen by inner folds of each training set.
    baselines : names among "logistic", "bayes", "svm" and "forest"
        By default all, without "svm" above 5,000 rows.
    positive : label
        Of two classes, the one that precision and recall refer to. By default the last in order.
    n_jobs : int
        Folds run at once, on joblib's current back end.
    """
    _require_classifier(model)
    inputs = read_inputs(X)
    labels = one_for_each("y", y, len(inputs))
    rows = _rows(inputs, labels, _ordered(np.unique(labels), positive), groups, similar)
    folds = checks.integer("folds", folds, at_least=2)
    repeats = 1 + (len(labels) <= 5_000) + (len(labels) <= 2_000) if repeats is None else repeats
    repeats = checks.integer("repeats", repeats, at_least=1)
    seeds = np.random.default_rng(checks.integer("seed", seed)).integers(2**31, size=repeats)
    fold_of = np.stack([assign_folds(rows.truth, rows.units, folds, int(own)) for own in seeds])
    splits = [
        (repeat, *without_relatives(split, rows.families))
        for repeat in range(repeats)
        for split in splits_of(fold_of[repeat])
    ]
    if any(len(np.unique(rows.truth[train])) < 2 for _, train, _ in splits):
        raise ValueError(
            "Some fold would train on one class only, or none: the rows are too few, or too many belong together. "
            "Each class needs at least two independent rows or groups."
        )
    names, candidates = _baselines(baselines, len(labels)), combinations(model, search or {})
    tasks = (
        delayed(play)(clone(model), rows.take(train), inputs.take(test), candidates, names, seed)
        for _, train, test in splits
    )
    played: list[list[tuple[Ints, Round]]] = [[] for _ in seeds]
    with progress("Cross-validating", len(splits)) as advance:
        for (repeat, _, test), result in zip(splits, Parallel(n_jobs, return_as="generator")(tasks), strict=True):
            played[repeat].append((test, result))
            advance(1)
    wins = np.bincount([result.chosen for parts in played for _, result in parts], minlength=len(candidates))
    chosen = [(candidates[k], int(wins[k])) for k in np.argsort(-wins, kind="stable")] if search else []
    withheld = 1 - sum(len(train) for *_, train, _ in splits) / sum(len(labels) - len(test) for *_, test in splits)
    found = findings(model, rows, fold_of, [with_commonest(_joined(parts), rows) for parts in played], seed)
    return replace(found, chosen=chosen, withheld=withheld)


def evaluate_fitted(
    model: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    similar: float | None = None,
    train: tuple[Any, Any] | None = None,
    baselines: Sequence[str] | None = None,
    positive: Any = None,
    seed: int = 0,
) -> Evaluation:
    """Score a fitted `EQCMClassifier` on outside data.

    `train` is the `(X, y)` that it was fitted on. With it, the rivals are fitted there too and scored here, and
    inputs that are in both sets are counted. `groups` and `similar` widen the intervals; the rest is as in `evaluate`.
    """
    _require_classifier(model)
    check_is_fitted(model)
    classes = _ordered(model.classes_, positive)
    rows = _rows(read_inputs(X, model.schema_), y, classes, groups, similar)
    result, overlap = answer(model, X, classes), None
    if train is not None:
        seen = _rows(read_inputs(train[0], model.schema_), train[1], classes, None, None)
        others = rivals(model, seen, rows.inputs, _baselines(baselines, len(seen.truth)), seed)
        result = replace(result, guesses=result.guesses | others)
        overlap = int(np.isin(rows.inputs.fingerprints(), seen.inputs.fingerprints()).sum())
    result = with_commonest(result, rows)
    return replace(findings(model, rows, np.zeros((1, len(rows.truth)), np.intp), [result], seed), overlap=overlap)


def _require_classifier(model: Any) -> None:
    if not isinstance(model, EQCMClassifier):
        raise ValueError(f"model must be an EQCMClassifier; got {type(model).__name__}.")


def _ordered(classes: NDArray[Any], positive: Any) -> NDArray[Any]:
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise ValueError(f"An evaluation needs 2 to {MOST_CLASSES} classes; y has {len(classes)}.")
    if positive is not None and (len(classes) > 2 or positive not in classes.tolist()):
        raise ValueError(f"positive must be one of two classes; got {positive!r} for {classes.tolist()}.")
    return classes[::-1] if positive == classes[0] else classes


def _rows(inputs: Inputs, y: Any, classes: NDArray[Any], groups: Any, similar: float | None) -> Rows:
    labels = one_for_each("y", y, len(inputs))
    groups = None if groups is None else one_for_each("groups", groups, len(inputs))
    if unknown := set(labels.tolist()) - set(classes.tolist()):
        raise ValueError(f"y holds {min(unknown)!r}, but the model knows only {classes.tolist()}. Relabel those rows.")
    return Rows(inputs, places_among(classes, labels), *fold_units(inputs, groups, similar), classes)


def _baselines(names: Sequence[str] | None, rows: int) -> list[str]:
    if names is None:
        return [name for name, baseline in BASELINES.items() if rows <= baseline.most_rows]
    return [checks.choice("A baseline", name, BASELINES) for name in dict.fromkeys(np.atleast_1d(names).tolist())]


def _joined(parts: list[tuple[Ints, Round]]) -> Round:
    """The rounds of one repeat as one, in the order of the rows."""
    order = np.argsort(np.concatenate([test for test, _ in parts]))
    rounds = [result for _, result in parts]

    def join(arrays: list[NDArray[Any]]) -> NDArray[Any]:
        return np.concatenate(arrays)[order]

    guesses = {
        name: Guess(join([r.guesses[name].predicted for r in rounds]), join([r.guesses[name].scores for r in rounds]))
        for name in rounds[0].guesses
    }
    return Round(guesses, join([r.index for r in rounds]), join([r.undecided for r in rounds]))
