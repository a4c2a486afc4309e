"""A digest of all that a pattern's result depends on, apart from the pattern."""

import hashlib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from eqcm.engines.base import Engine, Job

FORMAT = 1
_WITHOUT_EFFECT = {"patterns", "threads", "draw", "tick"}  # only sampling engines read `draw`


def fingerprint(job: Job, engines: list[Engine]) -> bytes:
    """Walks the fields of the job, its machine and the engines, so a field added to any of them counts at once."""
    settings = [getattr(job, field.name) for field in fields(job) if field.name not in _WITHOUT_EFFECT]
    digest = hashlib.sha256()
    for piece in _pieces([FORMAT, _version(), settings, engines]):
        digest.update(piece)
    return digest.digest()


@cache
def _version() -> str:
    return metadata.version("eqcm")


def _pieces(value: Any) -> Iterator[Any]:
    """Bytes that depend on the value alone. A pickle's also depend on which of its parts are one object."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float | complex):
        yield f"{value!r},".encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield f"array({value.dtype.str},{value.shape})".encode()
        yield np.ascontiguousarray(value)
    elif isinstance(value, tuple | list):
        yield f"list({len(value)})".encode()
        for item in value:
            yield from _pieces(item)
    elif is_dataclass(value):
        yield f"{type(value).__module__}.{type(value).__qualname__}".encode()
        yield from _pieces([(field.name, getattr(value, field.name)) for field in fields(value)])
    else:
        raise ValueError(
            f"cache= cannot tell one {type(value).__name__} from another. "
            "Make the engine a dataclass of numbers, strings, tuples and arrays, or leave cache out."
        )
