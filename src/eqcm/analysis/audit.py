"""Which training labels are doubtful, judged by models that never saw them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import joblib
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils.multiclass import check_classification_targets

from eqcm import checks
from eqcm.analysis.folds import Split, assign_folds, one_for_each, splits_of
from eqcm.arrays import Floats, Ints, Longs
from eqcm.encoding.inputs import Inputs
from eqcm.encoding.reading import read_inputs
from eqcm.estimators import EQCMClassifier
from eqcm.estimators.links import codes_of
from eqcm.progress import progress

_FEW_ROWS = 2_000  # beyond this, another shuffle of the folds changes little


class Conflict(NamedTuple):
    """Rows with one and the same input, and how many of them have each label."""

    rows: Ints
    counts: dict[Any, int]


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """`probabilities`, of shape (rows, classes), are what each row's label would be guessed to be, were it hidden."""

    classes: NDArray[Any]
    labels: NDArray[Any]
    probabilities: Floats
    conflicts: tuple[Conflict, ...]

    def __repr__(self) -> str:
        doubted = (self.suggested != self.labels).sum()
        return f"<Audit of {len(self.labels)} rows: {doubted} have a likelier label, {len(self.conflicts)} conflicts>"

    @property
    def doubt(self) -> Floats:
        """1 minus the probability of the given label."""
        return 1 - self.probabilities[self.labels[:, None] == self.classes]

    @property
    def suggested(self) -> NDArray[Any]:
        """The likeliest label, which for most rows is the given one."""
        return self.classes[self.probabilities.argmax(axis=1)]

    @property
    def ranking(self) -> Ints:
        """The rows, most doubtful first."""
        return np.argsort(-self.doubt, kind="stable")


def audit(
    X: Any,
    y: ArrayLike,
    model: EQCMClassifier | None = None,
    *,
    groups: ArrayLike | None = None,
    folds: int = 5,
    repeats: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Audit:
    """Rank the rows by how doubtful their label is, and list identical inputs whose labels disagree.

    Clones of `model` (by default `EQCMClassifier()`) are fitted on folds that keep `groups`, or else copies, whole.
    Their probabilities are averaged over `repeats` shuffles (3, or 1 beyond 2,000 rows). The labels that the same
    input has in other rows, outside the row's own group, then count as further evidence. `n_jobs` folds run at once.
    """
    model = EQCMClassifier() if model is None else model
    if not isinstance(model, EQCMClassifier):
        raise ValueError(f"model must be an EQCMClassifier; got a {type(model).__name__}.")
    inputs = read_inputs(X)
    labels = one_for_each("y", y, len(inputs))
    members = None if groups is None else one_for_each("groups", groups, len(inputs))
    check_classification_targets(labels)
    classes = np.unique(labels)
    if len(classes) < 2:
        raise ValueError(f"y holds only the class {classes.tolist()[0]!r}. Add rows of a second class.")
    folds, seed = checks.integer("folds", folds, at_least=2), checks.integer("seed", seed)
    repeats = (
        (3 if len(inputs) <= _FEW_ROWS else 1) if repeats is None else checks.integer("repeats", repeats, at_least=1)
    )

    # Equal inputs are not tied across groups: a few common ones would chain nearly all the groups into one fold.
    truth, copies = np.searchsorted(classes, labels), codes_of(inputs.fingerprints())
    units = copies if members is None else codes_of(members)
    splits = [split for r in range(repeats) for split in splits_of(assign_folds(truth, units, folds, seed + r))]
    held_out = np.zeros((len(inputs), len(classes)))
    with progress("Auditing", len(splits)) as advance:
        tasks = (joblib.delayed(_guess)(model, inputs, labels, members, split) for split in splits)
        for (_, test), (seen, found) in zip(splits, joblib.Parallel(n_jobs, return_as="generator")(tasks), strict=True):
            held_out[np.ix_(test, np.searchsorted(classes, seen))] += found / repeats
            advance(1)

    votes = _label_counts(copies, truth)
    own = np.arange(len(truth)) if members is None else codes_of(copies * len(truth) + units)
    probabilities = _with_copies(held_out, votes[copies] - _label_counts(own, truth)[own], truth)
    return Audit(classes, labels, probabilities, _conflicts(copies, votes, classes))


def _guess(
    model: EQCMClassifier, inputs: Inputs, labels: NDArray[Any], groups: NDArray[Any] | None, split: Split
) -> tuple[NDArray[Any], Floats]:
    train, test = split
    if len(seen := np.unique(labels[train])) == 1:
        return seen, np.ones((len(test), 1))
    fitted = clone(model).fit(inputs.take(train), labels[train], groups=None if groups is None else groups[train])
    return fitted.classes_, fitted.predict_proba(inputs.take(test))


def _label_counts(sets: Ints, truth: Ints) -> Longs:
    counts = np.zeros((sets.max() + 1, truth.max() + 1), dtype=np.int64)
    np.add.at(counts, (sets, truth), 1)
    return counts


def _with_copies(held_out: Floats, votes: Longs, truth: Ints) -> Floats:
    """A Dirichlet update, in which the model counts as the number of votes that predicts the labels best."""
    totals, rows = votes.sum(axis=1), np.arange(len(truth))
    guessed, agreeing = held_out[rows, truth] + 1e-12, votes[rows, truth]
    worth = max(2.0 ** np.arange(8, -3, -0.5), key=lambda k: np.log((k * guessed + agreeing) / (k + totals)).sum())
    return (worth * held_out + votes) / (worth + totals[:, None])


def _conflicts(copies: Ints, votes: Longs, classes: NDArray[Any]) -> tuple[Conflict, ...]:
    """In the order of their first rows."""
    order, ends = np.argsort(copies, kind="stable"), np.cumsum(votes.sum(axis=1))
    found = (
        Conflict(
            order[ends[kind] - votes[kind].sum() : ends[kind]],
            {label: count for label, count in zip(classes.tolist(), votes[kind].tolist(), strict=True) if count},
        )
        for kind in np.flatnonzero(np.count_nonzero(votes, axis=1) > 1)
    )
    return tuple(sorted(found, key=lambda conflict: conflict.rows[0]))
