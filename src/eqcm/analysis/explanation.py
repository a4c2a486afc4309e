"""Why a model gave an index: exact parts of it, for single inputs and for the model as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from eqcm import checks
from eqcm.analysis import phrases
from eqcm.analysis.attribution import attribute
from eqcm.analysis.ledger import Ledger, Terms
from eqcm.analysis.outputs import output_weights, require_fitted
from eqcm.arrays import Floats, Ints
from eqcm.encoding.inputs import Inputs, Sequences
from eqcm.encoding.reading import read_inputs
from eqcm.estimators.base import EQCM
from eqcm.layout import Layout
from eqcm.progress import progress
from eqcm.readout.pooling import linear_index

VIEWS = ("position", "answer", "question", "observable")


class Part(NamedTuple):
    name: str
    contribution: float


class Influence(NamedTuple):
    """Over many rows: the mean size of a part, and its mean value in the rows that have it."""

    name: str
    size: float
    effect: float


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """For each row and each of the four views, `baseline` plus the parts is `index`.

    `labels` holds the class that each row's index speaks for, and is empty for a regressor.
    """

    inputs: Inputs
    labels: tuple[Any, ...]
    baseline: Floats
    terms: Terms
    statements: tuple[phrases.Statement, ...]
    observable_names: tuple[str, ...]
    observables: Floats

    def __repr__(self) -> str:
        return f"<Explanation of {len(self.baseline)} rows>"

    @property
    def index(self) -> Floats:
        return self.baseline + self.observables.sum(axis=1)

    @property
    def positions(self) -> Floats:
        """Each position's or column's part, of shape (rows, longest + 1). The last is that of the row's length."""
        width = self.inputs.lengths.max() if isinstance(self.inputs, Sequences) else len(self.inputs.columns)
        places = self.terms.rows, self.terms.positions % (width + 1)
        return coo_array((self.terms.contributions, places), (len(self.baseline), width + 1)).toarray()

    def title(self, by: str) -> str:
        return "column" if by == "position" and not isinstance(self.inputs, Sequences) else by

    def heading(self, by: str) -> str:
        return f"By {self.title(by)}" + ", whether the answer is yes or no" * (by == "question")

    def parts(self, by: str = "position", row: int = 0) -> list[Part]:
        """One row's parts, by "position" (or column), "answer", "question" or "observable".

        Positions come in their order, and the others by falling size.
        """
        if checks.integer("row", row) >= len(self.baseline):
            raise ValueError(f"row must be below {len(self.baseline)}, the number of rows explained; got {row}.")
        if checks.choice("by", by, VIEWS) == "observable":
            names, values = self.observable_names, self.observables[row]
        else:
            own = Terms(*(array[self.terms.rows == row] for array in self.terms))
            names, sums = self._sums(by, own, *phrases.places_of_row(self.inputs, row, own.positions))
            values = sums.sum(axis=0)
        parts = list(map(Part, names, values.tolist()))
        return parts if by == "position" else sorted(parts, key=lambda part: -abs(part.contribution))

    def overall(self, by: str = "position") -> list[Influence]:
        """The same views over all the rows. Of ragged sequences, only the outer positions are told apart."""
        if checks.choice("by", by, VIEWS) == "observable":
            names, sums = self.observable_names, coo_array(self.observables)
        else:
            names, sums = self._sums(by, self.terms, *phrases.shared_places(self.inputs, *self.terms[:2]))
        counts = np.maximum(np.bincount(sums.col, minlength=len(names)), 1)
        sizes, effects = abs(sums).sum(axis=0) / len(self.baseline), sums.sum(axis=0) / counts
        found = list(map(Influence, names, sizes.tolist(), effects.tolist()))
        return found if by == "position" else sorted(found, key=lambda influence: -influence.size)

    def _sums(self, by: str, terms: Terms, places: Ints, names: list[phrases.Place]) -> tuple[tuple[str, ...], Any]:
        """The names of a view's parts, and their values as a sparse matrix of shape (rows, parts)."""
        count = len(self.statements)
        keys = places * count + (terms.statements if by != "position" else 0)
        distinct, columns = np.unique(keys, return_inverse=True)
        texts = [phrases.name(by, names[key // count], self.statements[key % count]) for key in distinct.tolist()]
        if by == "answer" and len(set(self.labels)) > 1 and len(terms.rows) == len(self.terms.rows):
            classes, own = np.unique(self.labels, return_inverse=True)
            distinct, columns = np.unique(columns * len(classes) + own[terms.rows], return_inverse=True)
            texts = [f"{texts[key // len(classes)]} (for {classes[key % len(classes)]})" for key in distinct.tolist()]
        numbers: dict[str, int] = {}
        merged = np.array([numbers.setdefault(text, len(numbers)) for text in texts], dtype=np.intp)[columns]
        sums = coo_array((terms.contributions, (terms.rows, merged)), (len(self.baseline), len(numbers)))
        return tuple(numbers), sums.tocsr().tocoo()


def largest(parts: Sequence[Part], top: int) -> list[Part]:
    """The `top` largest parts in their given order, and the others as one, so that the sum stays."""
    if len(parts) <= top:
        return list(parts)
    kept = set(np.argsort([-abs(part.contribution) for part in parts], kind="stable")[:top].tolist())
    rest = sum(part.contribution for number, part in enumerate(parts) if number not in kept)
    return [*(parts[number] for number in sorted(kept)), Part(f"the other {len(parts) - top:,}", rest)]


def explain(model: EQCM, X: Any = None, label: Any = None, reference: Any = None) -> Explanation:
    """Split the index of each row of X exactly. Without X, explain the model as a whole, on its `reference_`.

    Within each register, the answers share its score by their Shapley values. An answer that is left out is drawn
    as often as it occurs there in `reference`, by default `model.reference_`, which stands for the training set.
    `label` is the class whose index is explained: by default `classes_[1]` of two, and else each row's predicted one.
    """
    require_fitted(model)
    usual = model.reference_ if reference is None else read_inputs(reference, model.schema_)
    inputs = usual if X is None else model.read(X)
    layout, names = model.encoder_.encode(inputs), model.features_.get_feature_names_out()
    labels, outputs = _labels(model, layout, label)
    coef, intercepts = map(np.array, zip(*(output_weights(model, label) for label in labels), strict=True))
    ledger, baseline = Ledger(inputs, layout), intercepts[outputs]
    observables, by_block = np.zeros((len(inputs), len(names))), coef.reshape(len(coef), -1, len(names))
    with progress("Explaining", len(layout.blocks), show=len(layout.blocks) > 1) as advance:
        for parts in attribute(model.features_, layout, model.encoder_.encode(usual), by_block, outputs):
            baseline += parts.typical
            observables += parts.observables
            ledger.add(parts, phrases.site_questions(model, layout, parts.block))
            advance(1)
    spoken_for = () if labels == [None] else tuple(labels[output] for output in outputs)
    return Explanation(inputs, spoken_for, baseline, *ledger.close(), tuple(names), observables)


def _labels(model: EQCM, layout: Layout, label: Any) -> tuple[list[Any], Ints]:
    """The classes whose indices are needed, and which of them each row is about."""
    if label is None and hasattr(model, "classes_"):
        if len(model.coef_) > 1:
            index = linear_index(layout, model.features_.measure(layout.patterns).values, model.coef_)
            predicted, outputs = np.unique((index + model.intercept_).argmax(axis=1), return_inverse=True)
            return model.classes_[predicted].tolist(), outputs
        label = model.classes_.tolist()[1]
    return [label], np.zeros(layout.n_rows, dtype=np.intp)
