"""What counts as one symbol."""

from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any
from unicodedata import combining, normalize

import numpy as np
from numpy.typing import NDArray

MISSING = ""


def as_symbol(value: object) -> str:
    """Spell a token or a cell. 7, 7.0 and "7" are one symbol; so are both forms of an accent."""
    if isinstance(value, str):
        return str(normalize("NFC", value))
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return MISSING
    if isinstance(value, bool | np.bool_):
        return str(bool(value))
    if isinstance(value, Integral):
        return str(int(value))
    if type(value).__name__ == "Interval":  # a bin of pandas.cut
        return str(value)
    if isinstance(value, Real | Decimal):
        number = float(value)
        return MISSING if np.isnan(number) else repr(number + 0.0).removesuffix(".0")
    raise _not_a_symbol(value)


def factorize(values: Sequence[Any]) -> tuple[list[Any], NDArray[np.int32]]:
    """Return the distinct values in order of appearance, and each value's place among them."""
    try:
        place = {value: i for i, value in enumerate(dict.fromkeys(values))}
    except TypeError:
        raise _not_a_symbol(next(v for v in values if v.__hash__ is None)) from None
    if (0 in place or 1 in place) and not {bool, np.bool_}.isdisjoint(map(type, values)):
        # True equals 1, but is another symbol.
        typed, codes = factorize([(type(value), value) for value in values])
        return [value for _, value in typed], codes
    return list(place), np.fromiter(map(place.__getitem__, values), np.int32, len(values))


def in_case_of(known: Sequence[str], symbols: Sequence[str]) -> Sequence[str]:
    """Where all `known` symbols have one letter case, the other case is only another way to write them."""
    text = "".join(known)
    if text.isupper() or text.islower():
        return list(map(str.upper if text.isupper() else str.lower, symbols))
    return symbols


def without_accents(symbol: str) -> str:
    return normalize("NFC", "".join(c for c in normalize("NFD", symbol) if not combining(c)))


def _not_a_symbol(value: object) -> TypeError:
    return TypeError(
        f"Each symbol or cell of an argument must be a string or a real number, got {value!r:.60} "
        f"of type {type(value).__name__}. Convert it, or leave its column out."
    )
