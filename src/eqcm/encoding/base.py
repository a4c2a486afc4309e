"""The one interface between an estimator and its encoder."""

from abc import ABC, abstractmethod
from typing import Any, Self

from sklearn.base import BaseEstimator

from eqcm.encoding.inputs import Inputs
from eqcm.layout import Layout


class Encoder(BaseEstimator, ABC):
    """Symbols to patterns and a layout. `X` is anything that `read_inputs` takes, or has made."""

    @abstractmethod
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Choose the questions. `y` holds class labels, or is None."""

    @abstractmethod
    def encode(self, X: Any) -> Layout:
        """Answer the questions about each row."""

    def coarsen(self, inputs: Inputs) -> Inputs | None:
        """Replace rows that are encoded alike by one stand-in, or return None if too few are.

        Training then merges them, and costs no more for a million rows than for the distinct ones.
        """
        return None
