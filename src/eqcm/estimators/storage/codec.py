"""Between a model's plain data and JSON. Whatever JSON lacks is an object with one of a few tags."""

import dataclasses
import math
import pkgutil
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from eqcm.estimators.storage.kinds import LOCATIONS

_FITTED = re.compile(r"[a-z]\w*[a-z0-9]_")
_SHARED_BYTES = 1024
_COLLECTIONS: dict[str, Callable[[Any], Any]] = {"tuple": tuple, "set": frozenset, "dict": dict}


class Packer:
    """Turns values into JSON, and collects their arrays."""

    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []

    def value(self, value: Any) -> Any:
        if isinstance(value, np.bool_ | np.integer | np.floating | np.str_):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, BaseEstimator):
            return self.estimator(value, {})
        if dataclasses.is_dataclass(value) or hasattr(value, "_fields"):
            return self._record(value)
        return self._collection(value)

    def estimator(self, estimator: Any, overrides: Mapping[str, Any]) -> dict[str, Any]:
        name, arguments = _name_of(type(estimator)), estimator.get_params(deep=False)
        # Such as a pandas column, or its unique(), as the symbols of a Partition.
        arguments |= {key: np.asarray(value) for key, value in arguments.items() if getattr(value, "ndim", 0) == 1}
        if "cache" in arguments:
            arguments["cache"] = None
        if isinstance(arguments.get("random_state"), np.random.RandomState):
            arguments["random_state"] = None  # what it drew is among the fitted attributes
        fitted = {key: value for key, value in vars(estimator).items() if _FITTED.fullmatch(key)} | dict(overrides)
        return {"type": name, "arguments": self._each(arguments), "fitted": self._each(fitted)}

    def _record(self, record: Any) -> dict[str, Any]:
        if hasattr(record, "portable"):  # drops live back ends, and their credentials with them
            record = record.portable()
        name = _name_of(type(record))
        fields = getattr(record, "_fields", None) or [f.name for f in dataclasses.fields(record) if f.init]
        return {"type": name, "arguments": self._each({field: getattr(record, field) for field in fields})}

    def _collection(self, value: Any) -> Any:
        if isinstance(value, list | range):
            return list(map(self.value, value))
        if isinstance(value, tuple):
            return {"tuple": list(map(self.value, value))}
        if isinstance(value, set | frozenset):
            return {"set": list(map(self.value, sorted(value, key=repr)))}
        if isinstance(value, Mapping):
            return {"dict": [[self.value(key), self.value(item)] for key, item in value.items()]}
        raise _unsavable(type(value))

    def _array(self, array: NDArray[Any]) -> dict[str, Any]:
        if array.dtype.kind in "OT":
            return {"objects": self.value(array.tolist())}
        if array.nbytes >= _SHARED_BYTES:  # a Matrix is held by the parameters, their clone and the machine
            for number, known in enumerate(self.arrays):
                if known.dtype == array.dtype and np.array_equal(known, array):
                    return {"array": number}
        self.arrays.append(array)
        return {"array": len(self.arrays) - 1}

    def _each(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {key: self.value(value) for key, value in values.items()}


@dataclasses.dataclass(frozen=True)
class Unpacker:
    """Rebuilds values through their constructors, so that each checks its arguments as it would a user's."""

    read_array: Callable[[int], NDArray[Any]]

    def value(self, data: Any) -> Any:
        if isinstance(data, list):
            return list(map(self.value, data))
        if not isinstance(data, dict):
            return data
        if "type" in data:
            return self._instance(**data)
        [(tag, content)] = data.items()
        if tag == "array":
            return self.read_array(content)
        if tag == "objects":
            return np.array(self.value(content), dtype=object)
        return float(content) if tag == "float" else _COLLECTIONS[tag](self.value(content))

    def _instance(self, type: str, arguments: dict[str, Any], fitted: dict[str, Any] | None = None) -> Any:
        if type not in LOCATIONS:
            raise ValueError(f"it names the unknown type {type!r:.60}")
        instance = _class_named(type)(**{key: self.value(data) for key, data in arguments.items()})
        # A file has no say in which folders are written to, or which devices are called.
        if getattr(instance, "cache", None) is not None:
            raise ValueError("it names a cache folder")
        if hasattr(instance, "portable"):
            instance = instance.portable()
        for key, data in (fitted or {}).items():
            if not (isinstance(instance, BaseEstimator) and _FITTED.fullmatch(key)):
                raise ValueError(f"{key!r:.60} is not a fitted attribute of {type}")
            setattr(instance, key, self.value(data))
        return instance


@cache
def _class_named(name: str) -> Any:
    return pkgutil.resolve_name(LOCATIONS[name])


def _name_of(kind: type) -> str:
    for name, location in LOCATIONS.items():
        if location.endswith(f":{kind.__name__}") and _class_named(name) is kind:
            return name
    raise _unsavable(kind)


def _unsavable(kind: type) -> ValueError:
    return ValueError(
        f"The model holds a {kind.__module__}.{kind.__name__}, and a model file takes only eqcm's own parts and plain "
        "data (numbers, text, lists, dicts, arrays). Convert it, or keep such a model with pickle."
    )
