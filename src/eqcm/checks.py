"""Argument checks whose messages name the argument, the requirement and the value."""

import difflib
import math
import reprlib
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np


def number(name: str, value: object, *, at_least: float = -math.inf, above: float = -math.inf) -> float:
    if isinstance(value, Real) and math.isfinite(value) and float(value) >= at_least and float(value) > above:
        return float(value)
    limit = f" above {above:g}" if above > -math.inf else f" of at least {at_least:g}" if at_least > -math.inf else ""
    raise ValueError(f"{name} must be a finite real number{limit}; got {reprlib.repr(value)}.")


def integer(name: str, value: object, *, at_least: int = 0) -> int:
    if isinstance(value, Integral) and int(value) >= at_least:
        return int(value)
    raise ValueError(f"{name} must be a whole number of at least {at_least}; got {reprlib.repr(value)}.")


def numbers(name: str, value: object) -> tuple[float, ...]:
    """A flat sequence of finite real numbers."""
    if isinstance(value, str) or not np.iterable(value):
        raise ValueError(f"{name} must be a number or a list of numbers; got {reprlib.repr(value)}.")
    return tuple(number(f"{name}[{index}]", item) for index, item in enumerate(value))


def choice(name: str, value: object, options: Collection[str], *, otherwise: str = "") -> str:
    """One of `options`; `otherwise` describes what else the caller accepts."""
    if isinstance(value, str) and value in options:
        return value
    close = difflib.get_close_matches(str(value).lower(), options, n=1)
    allowed = ", ".join(map(repr, options)) + (f" or {otherwise}" if otherwise else "")
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise ValueError(f"{name} must be one of {allowed}; got {reprlib.repr(value)}.{hint}")
