"""Picking one of a fitted model's indices."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from eqcm.arrays import Floats
from eqcm.estimators.base import EQCM


def require_fitted(model: object) -> None:
    if not isinstance(model, EQCM):
        raise ValueError(f"model must be a fitted EQCMClassifier or EQCMRegressor; got a {type(model).__name__}.")
    check_is_fitted(model)


def output_weights(model: EQCM, label: Any) -> tuple[Floats, float]:
    """The weights and intercept of the index that speaks for `label`. For `classes_[0]` of two, that is -y."""
    classes = model.classes_.tolist() if hasattr(model, "classes_") else []
    if label is None and len(model.coef_) == 1:
        return model.coef_[0], float(model.intercept_[0])
    if label not in classes:
        wanted = f"one of the classes {classes}, each of which has its own index" if classes else "None for a regressor"
        raise ValueError(f"label must be {wanted}; got {label!r}.")
    output = classes.index(label)
    sign, output = (2 * output - 1, 0) if len(model.coef_) == 1 else (1, output)
    return sign * model.coef_[output], sign * float(model.intercept_[output])
