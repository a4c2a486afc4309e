"""The scikit-learn estimators, the paper's presets, and model files."""

from eqcm.estimators import presets
from eqcm.estimators.classifier import EQCMClassifier, Verdicts
from eqcm.estimators.regressor import EQCMRegressor
from eqcm.estimators.storage import load

__all__ = ["EQCMClassifier", "EQCMRegressor", "Verdicts", "load", "presets"]
