"""Why a model gave an index: exact parts of it, for single inputs and for the model as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from eqcm import checks, resources
from eqcm.analysis import phrases
from eqcm.analysis.attribution import Codes, attribute
from eqcm.analysis.outputs import output_weights, require_fitted
from eqcm.checks import Floats
from eqcm.encoding.inputs import Inputs, Sequences
from eqcm.encoding.reading import read_inputs
from eqcm.estimators.base import EQCM

VIEWS = ("position", "answer", "question", "observable")
_TERMS_AT_ONCE = 2**21


class Part(NamedTuple):
    name: str
    contribution: float


class Influence(NamedTuple):
    """Over many rows: the mean size of a part, and its mean value in the rows that have it."""

    name: str
    size: float
    effect: float


class Terms(NamedTuple):
    """The finest parts: one for each answer about each position of each row. Position -1 is the row's length."""

    rows: Codes
    positions: Codes
    statements: Codes
    contributions: Floats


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

    def _sums(self, by: str, terms: Terms, places: Codes, names: list[phrases.Place]) -> tuple[tuple[str, ...], Any]:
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
    inputs = usual if X is None else model._read(X)
    layout, names = model.layout(inputs), model.features_.get_feature_names_out()
    labels, outputs = _labels(model, inputs, label)
    coef, intercepts = map(np.array, zip(*(output_weights(model, label) for label in labels), strict=True))
    offsets = inputs.offsets if isinstance(inputs, Sequences) else len(inputs.columns) * np.arange(len(inputs) + 1)
    resources.require_memory(2000 * offsets[-1], f"Explaining {offsets[-1]:,} cells", "Pass fewer rows at a time.")

    baseline, observables, count = intercepts[outputs], np.zeros((len(inputs), len(names))), np.zeros(len(inputs))
    wording, ledger = phrases.Wording(model, layout), _Ledger(offsets)
    by_block = coef.reshape(len(coef), -1, len(names))
    for parts in attribute(model.features_, layout, model.layout(usual), by_block, outputs):
        baseline, observables, count = baseline + parts.typical, observables + parts.observables, count + parts.length
        ledger.add(parts.placed.rows[:, None], *wording.statements(parts.block, parts.placed), parts.sites)
    uneven = np.flatnonzero(np.abs(count) > 1e-13)
    ledger.add(uneven, np.array(-1), np.array(phrases.LENGTH), count[uneven])
    spoken_for = () if labels == [None] else tuple(labels[output] for output in outputs)
    return Explanation(inputs, spoken_for, baseline, ledger.terms(), tuple(wording.known), tuple(names), observables)


def _labels(model: EQCM, inputs: Inputs, label: Any) -> tuple[list[Any], Codes]:
    """The classes whose indices are needed, and which of them each row is about."""
    if label is None and hasattr(model, "classes_"):
        if len(model.coef_) > 1:
            predicted, outputs = np.unique(model.predict(inputs), return_inverse=True)
            return predicted.tolist(), outputs
        label = model.classes_.tolist()[1]
    return [label], np.zeros(len(inputs), dtype=np.intp)


class _Ledger:
    """Adds up contributions by cell and statement as they come, so that many windows take no more room than one."""

    def __init__(self, offsets: Codes) -> None:
        self.starts = offsets + np.arange(len(offsets))  # each row has one more cell, in front, for its length
        self.entries: list[list[NDArray[Any]]] = []
        self.room = _TERMS_AT_ONCE

    def add(self, rows: Codes, positions: Codes, statements: Codes, contributions: Floats) -> None:
        arrays = np.broadcast_arrays(contributions, self.starts[rows] + 1 + positions, statements)
        self.entries.append([array.ravel() for array in arrays])
        self.room -= contributions.size
        if self.room < 0:
            self._merge()

    def terms(self) -> Terms:
        contributions, cells, statements = self._merge()
        rows = np.searchsorted(self.starts, cells, side="right") - 1
        return Terms(rows, cells - self.starts[rows] - 1, statements.astype(np.intp), contributions)

    def _merge(self) -> list[NDArray[Any]]:
        values, cells, statements = map(np.concatenate, zip(*self.entries, strict=True))
        sums = (
            coo_array((values, (cells, statements)), (self.starts[-1], statements.max(initial=0) + 1)).tocsr().tocoo()
        )
        self.entries, self.room = [[sums.data, sums.row, sums.col]], max(_TERMS_AT_ONCE, sums.nnz)
        resources.require_memory(64 * self.room, f"Holding {sums.nnz:,} contributions", "Pass fewer rows at a time.")
        return self.entries[0]
