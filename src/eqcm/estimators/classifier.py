"""The classifier: a deliberative index, a probability and a decision."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from eqcm import checks
from eqcm.arrays import Flags, Floats, Ints
from eqcm.encoding import Encoder
from eqcm.estimators.base import EQCM
from eqcm.estimators.examples import Examples
from eqcm.features import QuantumFeatures
from eqcm.readout.calibration import fit_precision_curve, fit_sharpness, probabilities

MAX_CLASSES = 1000


class Verdicts(NamedTuple):
    """All that a classifier says about some rows, from one measurement of each."""

    index: Floats  # type: ignore[assignment]  # the paper's word; it hides tuple.index
    probabilities: Floats
    labels: NDArray[Any]
    undecided: Flags


class EQCMClassifier(ClassifierMixin, EQCM):
    """An Extreme Quantum Cognition Machine: y = sum_k w_k Tr[rho(tau) Q_k], of which only w is learned.

    X is a list of strings, a list of lists of tokens, a 2-D array, a data frame or a stack of images. With two
    classes, y > 0 means `classes_[1]`. With more, each class has its own index and the largest wins.

    Parameters
    ----------
    encoder : Panel, Partition or FrequencyBins
        How symbols become patterns z. `None` is `Panel()`.
    features : QuantumFeatures
        The machine that evolves them. `None` is `QuantumFeatures()`, read at tau = 0.3 and 2 for a panel.
    alpha : "auto" or a number
        A number is the paper's ridge penalty (Eq. 12: targets +-0.5, no centring, no scaling).
        "auto" tunes the readout; a panel's index is then in log odds.
    class_weight : "balanced" or a dict of class to weight
        Applies to the readout and to its probabilities.
    threshold : float in (0, 1)
        With two classes, the probability of `classes_[1]` above which it is predicted.
    target_precision : float in (0, 1)
        `deliberate` marks a row undecided unless its probability reaches this, or verdicts at least as sure
        were right this often, out of fold. Like `threshold`, it can be changed without fitting again.
    random_state : int
        Seeds the folds. A panel has its own `seed`.
    n_jobs : int
        Threads. `None` leaves the choice to `features`.

    Attributes
    ----------
    classes_ : the labels, sorted.
    coef_, intercept_ : of shapes (outputs, features) and (outputs,). Two classes have one output.
    alpha_, encoder_, features_ : the penalty and the stages in use.
    metadata_ : a dict for the user's own notes, which is saved with the model.
    """

    def __init__(
        self,
        encoder: Encoder | None = None,
        features: QuantumFeatures | None = None,
        alpha: float | str = "auto",
        class_weight: str | Mapping[Any, float] | None = None,
        threshold: float = 0.5,
        target_precision: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.encoder = encoder
        self.features = features
        self.alpha = alpha
        self.class_weight = class_weight
        self.threshold = threshold
        self.target_precision = target_precision
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the weights. Equal rows, and rows of one group, stay in the same fold throughout."""
        self._forget()
        return self.partial_fit(X, y, sample_weight=sample_weight, groups=groups)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Add rows, with the result of one `fit` on all of them under the encoder that the first call fixed.

        `classes` lists every label to come, and is needed only if the first batch lacks some.
        """
        batch = self._examples(X, y, sample_weight, groups)
        present = _distinct_labels(batch.y)
        if not self.__sklearn_is_fitted__():
            self.classes_ = present if classes is None else np.unique(classes)
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes must stay {self.classes_.tolist()}; got {classes!r}. Call fit to change them.")
        self._check_classes(present)
        examples = self._gather(replace(batch, y=np.searchsorted(self.classes_, batch.y)), batch.y)
        class_weights = self._class_weights(examples)
        tested, held_out = self._train(examples, class_weights)
        labels, weights = tested.y, tested.weights
        # A panel's tuned index is in log odds already. Only a few, atypical held-out rows would ask for far more.
        most = min(1.25, len(labels) / 8) if self._is_tuned_panel else 100.0
        self.sharpness_ = fit_sharpness(held_out, labels, weights * class_weights[labels], most)
        self.precision_curves_ = tuple(
            fit_precision_curve(probability, labels == label, weights)
            for label, probability in enumerate(probabilities(held_out, self.sharpness_).T)
        )
        return self

    def decision_function(self, X: Any) -> Floats:
        """The deliberative index y, of shape (rows,) for two classes and (rows, classes) for more."""
        return _flat_if_binary(self._index(X))

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, calibrated out of fold under the class weights in use."""
        return probabilities(self._index(X), self.sharpness_)

    def predict(self, X: Any) -> NDArray[Any]:
        """A class for every row, undecided or not."""
        chosen = self._choose(self._index(X))
        return self.classes_[chosen]

    def deliberate(self, X: Any) -> Verdicts:
        """The index, probabilities and label of each row, and whether it misses `target_precision`."""
        index = self._index(X)
        chosen, chances = self._choose(index), probabilities(index, self.sharpness_)
        undecided = np.zeros(len(index), dtype=bool)
        if self.target_precision is not None:
            cutoffs = np.array([curve.cutoff(self.target_precision) for curve in self.precision_curves_])
            undecided = chances[np.arange(len(index)), chosen] < np.minimum(cutoffs[chosen], self.target_precision)
        return Verdicts(_flat_if_binary(index), chances, self.classes_[chosen], undecided)

    def _choose(self, index: Floats) -> Ints:
        self._check_decision_rule()
        if index.shape[1] > 1:
            return index.argmax(axis=1)
        return (index[:, 0] > np.log(self.threshold / (1 - self.threshold)) / self.sharpness_).astype(np.intp)

    def _check_decision_rule(self) -> None:
        _require_fraction("threshold", self.threshold)
        if self.target_precision is not None:
            _require_fraction("target_precision", self.target_precision)
        if self.threshold != 0.5 and len(self.classes_) > 2:
            raise ValueError(
                f"threshold={self.threshold} needs two classes, and y has {len(self.classes_)}. Use class_weight."
            )

    def _check_classes(self, present: NDArray[Any]) -> None:
        classes = self.classes_.tolist()
        if len(classes) < 2:
            raise ValueError(f"y holds only one class, {classes[0]!r}. Add rows of a second class.")
        if len(classes) > MAX_CLASSES:
            raise ValueError(f"y has {len(classes)} classes, and the limit is {MAX_CLASSES}. Is it the right column?")
        if unknown := [label for label in present.tolist() if label not in classes]:
            raise ValueError(f"y holds {unknown[0]!r}, which is not in {classes}. List it in classes= at the start.")
        self._check_decision_rule()

    def _class_weights(self, examples: Examples) -> Floats:
        classes, given = self.classes_.tolist(), self.class_weight
        if given is None:
            return np.ones(len(classes))
        totals = np.bincount(examples.y, examples.weights, len(classes))
        if not isinstance(given, Mapping):
            checks.choice("class_weight", given, ["balanced"], otherwise="a dict of class to weight")
            return totals[totals > 0].mean() / np.where(totals > 0, totals, 1)
        # A fold may lack a class that is listed, but a stray key beside an unlisted class is a typo.
        if (stray := set(given) - set(classes)) and set(classes) - set(given):
            raise ValueError(f"class_weight names {stray.pop()!r}, which is not one of the classes {classes}.")
        return np.array([checks.number(f"class_weight[{c!r}]", given.get(c, 1), above=0) for c in classes])


def _distinct_labels(y: NDArray[Any]) -> NDArray[Any]:
    try:
        check_classification_targets(y)
        return np.unique(y)
    except TypeError:
        kinds = sorted({type(label).__name__ for label in y})
        raise ValueError(f"y must hold labels of one type, with none missing; got {' and '.join(kinds)}.") from None


def _require_fraction(name: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must be a number between 0 and 1; got {value!r}.")


def _flat_if_binary(index: Floats) -> Floats:
    return index[:, 0] if index.shape[1] == 1 else index
