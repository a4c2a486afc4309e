"""The regressor: the deliberative index itself is the prediction."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_array

from eqcm.arrays import Floats
from eqcm.encoding import Encoder
from eqcm.estimators.base import EQCM
from eqcm.features import QuantumFeatures


class EQCMRegressor(RegressorMixin, EQCM):
    """An Extreme Quantum Cognition Machine whose index is trained on numbers, such as ratings.

    The inputs, parameters and attributes are those of `EQCMClassifier`, less the ones about classes.
    """

    def __init__(
        self,
        encoder: Encoder | None = None,
        features: QuantumFeatures | None = None,
        alpha: float | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.encoder = encoder
        self.features = features
        self.alpha = alpha
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the weights. Equal rows, and rows of one group, stay in the same fold throughout."""
        self._forget()
        return self.partial_fit(X, y, sample_weight, groups)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Add rows, with the result of one `fit` on all of them. The first call fixes the encoder."""
        batch = self._examples(X, y, sample_weight, groups)
        try:
            numbers = batch.y.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"y must hold numbers ({error}). For labels, use EQCMClassifier.") from None
        examples = self._gather(replace(batch, y=check_array(numbers, input_name="y", ensure_2d=False)), None)
        self._train(examples)
        return self

    def predict(self, X: Any) -> Floats:
        """The deliberative index y."""
        return self._index(X)[:, 0]
