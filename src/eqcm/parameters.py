"""Nested scikit-learn parameters that reach into `None` defaults and immutable parts."""

import dataclasses
from collections import defaultdict
from typing import Any, Self

from sklearn.base import BaseEstimator


class NestedParameters(BaseEstimator):
    """An estimator on which `part__name` works when `part` is an estimator, a frozen dataclass or `None`."""

    def _standard(self, name: str) -> Any:
        """A new copy of the object that `None` stands for in parameter `name`, if there is one."""
        return None

    def _part(self, name: str) -> Any:
        """Parameter `name`, or the standard object where it is `None`."""
        value = getattr(self, name)
        return self._standard(name) if value is None else value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = super().get_params(deep=False)
        if not deep:
            return own
        return own | {f"{name}__{key}": value for name in own for key, value in _parameters(self._part(name)).items()}

    def set_params(self, **params: Any) -> Self:
        own, nested = _split(self, params)
        for name, value in own.items():
            setattr(self, name, value)
        for name, changes in nested.items():
            setattr(self, name, _changed(self._part(name), changes))
        return self


def _parameters(part: Any) -> dict[str, Any]:
    if isinstance(part, BaseEstimator):
        return part.get_params(deep=True)
    if not dataclasses.is_dataclass(part) or isinstance(part, type):
        return {}
    own = {field.name: getattr(part, field.name) for field in dataclasses.fields(part) if field.init}
    return own | {f"{name}__{key}": inner for name, value in own.items() for key, inner in _parameters(value).items()}


def _split(part: Any, changes: dict[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Sort `changes` into those of `part` itself and those of its parts."""
    valid = [name for name in _parameters(part) if "__" not in name]
    own: dict[str, Any] = {}
    nested: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in changes.items():
        name, _, rest = key.partition("__")
        if name not in valid:
            raise ValueError(f"Invalid parameter {name!r} for {part!r}. Valid parameters are: {valid}.")
        if rest:
            nested[name][rest] = value
        else:
            own[name] = value
    return own, nested


def _changed(part: Any, changes: dict[str, Any]) -> Any:
    if isinstance(part, BaseEstimator):
        return part.set_params(**changes)
    own, nested = _split(part, changes)
    for name, inner in nested.items():
        own[name] = _changed(own.get(name, getattr(part, name)), inner)
    return dataclasses.replace(part, **own)
