"""What the classifier and the regressor share: encoder, quantum features and linear readout in a row."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from eqcm import checks, resources
from eqcm.arrays import Complexes, Floats
from eqcm.blas import blas_threads_for
from eqcm.encoding import Encoder, Panel
from eqcm.encoding.inputs import Inputs, Schema
from eqcm.encoding.reading import read_inputs
from eqcm.encoding.shuffling import shuffled
from eqcm.estimators.examples import Examples, ties
from eqcm.estimators.storage import Savable
from eqcm.estimators.training import least_squares, pool, tuned_panel
from eqcm.features import QuantumFeatures
from eqcm.layout import Layout, StructuredLayout
from eqcm.parameters import NestedParameters
from eqcm.readout.pooling import linear_index
from eqcm.readout.ridge import fixed_ridge, tuned_ridge

PANEL_TIMES = (0.3, 2.0)


class EQCM(Savable, NestedParameters):
    """index = expectations(X) @ coef_.T + intercept_."""

    encoder: Encoder | None
    features: QuantumFeatures | None
    alpha: float | str
    random_state: Any
    n_jobs: int | None

    schema_: Schema
    encoder_: Encoder
    features_: QuantumFeatures
    examples_: Examples | None
    reference_: Inputs
    salt_: int

    def read(self, X: Any) -> Inputs:
        """X as the training rows were read, with its columns checked against theirs."""
        if self.schema_.kind == "table" and getattr(X, "ndim", 2) == 2:
            validate_data(self, X, reset=False, skip_check_array=True)
        return read_inputs(X, self.schema_)

    def layout(self, X: Any) -> Layout:
        """Encode X: the distinct patterns z, and where each of them sits."""
        check_is_fitted(self)
        return self.encoder_.encode(self.read(X))

    def expectations(self, X: Any) -> Floats:
        """The features that the readout sees: pooled Pauli expectations, of shape (rows, features)."""
        layout = self.layout(X)
        return pool(layout, self.features_.measure(layout.patterns).values)

    def expectation_names(self) -> list[str]:
        """The name of each feature: "Z2 Z3" for one register, else "question | place | Z2 Z3"."""
        check_is_fitted(self)
        names = list(self.features_.get_feature_names_out())
        if len(self.blocks_) == 1:
            return names
        return [f"{question} | {place} | {name}" for question, place in self.blocks_ for name in names]

    def named_weights(self) -> dict[str, Any]:
        """The weight w_k of each feature; with more than two classes, a list with one for each class."""
        names = self.expectation_names()
        return dict(zip(names, (self.coef_[0] if len(self.coef_) == 1 else self.coef_.T).tolist(), strict=True))

    def states(self, X: Any) -> Complexes:
        """The evolved state of each row, for a model with one register. See `QuantumFeatures.states`."""
        layout = self.layout(X)
        placed = layout.placements(0)
        if len(layout.blocks) > 1 or not np.array_equal(placed.rows, np.arange(layout.n_rows)):
            raise ValueError(
                "This model has several registers for each row, so a row has no single state. "
                "Use model.features_.states(model.layout(X).patterns) for the states of the registers."
            )
        return self.features_.states(layout.patterns[placed.patterns])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _standard(self, name: str) -> Any:
        if name == "features":
            return QuantumFeatures(tau=PANEL_TIMES) if isinstance(self._part("encoder"), Panel) else QuantumFeatures()
        return Panel() if name == "encoder" else None

    def _index(self, X: Any) -> Floats:
        layout = self.layout(X)
        values = self.features_.measure(layout.patterns).values
        return linear_index(layout, values, self.coef_, self._threads) + self.intercept_

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    def _examples(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Examples:
        """Check a batch of training rows. Those of weight 0 are left out."""
        self._check_parameters()
        if self.__sklearn_is_fitted__():
            inputs = self.read(X)
        else:
            inputs = read_inputs(X)
            self.schema_, self.salt_ = inputs.schema, int(check_random_state(self.random_state).randint(2**31))
            if self.schema_.kind == "table":
                validate_data(self, X, reset=True, skip_check_array=True)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if isinstance(y, list | tuple) and len({isinstance(label, str) for label in y}) > 1:
            y = np.array(y, dtype=object)  # else NumPy would spell a missing label "nan"
        if hasattr(y, "isna"):  # scikit-learn would trip over pandas' NA, and turn its nullable types into floats
            if (missing := np.asarray(y.isna())).any():
                raise ValueError(f"y is missing (NaN) in row {missing.argmax()}. Fill it in, or leave the row out.")
            y = np.asarray(y)
        y = column_or_1d(check_array(y, input_name="y", dtype=None, ensure_2d=False), warn=True)
        if len(y) != len(inputs):
            raise ValueError(f"X has {len(inputs)} rows but y has {len(y)}. Give one label for each row.")
        weights = _row_weights(sample_weight, len(y))
        examples = Examples(inputs, y, weights, *ties(inputs, groups, self.salt_))
        return examples if weights.all() else examples.take(np.flatnonzero(weights))

    def _check_parameters(self) -> None:
        if isinstance(self.alpha, str):
            checks.choice("alpha", self.alpha, ["auto"], otherwise="a number above 0")
        else:
            checks.number("alpha", self.alpha, above=0)
        if not isinstance(self._part("encoder"), Encoder):
            raise ValueError(
                f"encoder must be Panel(...), Partition(...) or FrequencyBins(...); got {self.encoder!r:.60}."
            )
        if not isinstance(self._part("features"), QuantumFeatures):
            raise ValueError(f"features must be QuantumFeatures(...); got {self.features!r:.60}.")

    def _gather(self, batch: Examples, labels: Any) -> Examples:
        """Return all the rows so far. The first batch fixes the encoder and the machine."""
        if not self.__sklearn_is_fitted__():
            self.encoder_ = clone(self._part("encoder")).fit(batch.inputs, labels, batch.weights)
            self.features_ = clone(self._part("features"))
            if self.n_jobs is not None:
                self.features_.set_params(n_jobs=self.n_jobs)
            self.metadata_: dict[str, Any] = {}
            return batch.added_to(None, self.encoder_)
        if self.examples_ is None:
            raise ValueError(
                "partial_fit needs the earlier training rows, which this model's file left out. "
                "Save with keep_rows=True, or call fit on all the rows."
            )
        return batch.added_to(self.examples_, self.encoder_)

    def _train(self, examples: Examples, class_weights: Floats | None = None) -> tuple[Examples, Floats]:
        """Fit the readout, to numbers if there are no class weights. Return some rows and their out-of-fold index."""
        rows, reference = examples, shuffled(examples.inputs, examples.weights)
        if self._is_tuned_panel and examples.recur(reference):
            rows = examples.apart()
        layout = self.encoder_.encode(rows.inputs)
        found = self.features_.partial_fit_measure(layout.patterns)
        if isinstance(self.alpha, str) and isinstance(layout, StructuredLayout):
            readout = tuned_panel(layout, found, rows, class_weights, self._threads)
        else:
            problem = least_squares(layout, found, rows, class_weights)
            with blas_threads_for(min(problem.features.shape)):
                alpha = self.alpha
                readout = tuned_ridge(problem) if isinstance(alpha, str) else fixed_ridge(problem, float(alpha))
        self.examples_, self.blocks_, self.reference_ = examples, layout.blocks, reference
        self.coef_, self.intercept_, self.alpha_ = readout.coef, readout.intercept, readout.alpha
        tested = np.flatnonzero(~np.isnan(readout.held_out[:, 0]))
        return rows.take(tested), readout.held_out[tested]

    @property
    def _threads(self) -> int:
        return resources.thread_count(self.features_.n_jobs)

    @property
    def _is_tuned_panel(self) -> bool:
        return isinstance(self.alpha, str) and isinstance(self.encoder_, Panel)


def _row_weights(sample_weight: Any, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    weights = np.array(np.asarray(sample_weight), dtype=np.float64)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight must have shape ({rows},), one for each row; got {weights.shape}.")
    if not (valid := np.isfinite(weights) & (weights >= 0)).all():
        row = valid.argmin()
        raise ValueError(f"sample_weight must be finite and not negative; got {weights[row]} in row {row}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row. At least one weight must be positive.")
    return weights
