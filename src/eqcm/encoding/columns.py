"""Read the columns of an array or a data frame."""

from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from eqcm.arrays import Floats
from eqcm.encoding.inputs import Column, Heading, places_in
from eqcm.encoding.symbols import MISSING, as_symbol, factorize


def read_column(name: str, cells: Any, heading: Heading | None) -> Column:
    """Read an array or a series as `heading` says or, without one, as its type suggests."""
    if heading is None:
        heading = _declared(name, cells.dtype)
    array = np.asarray(cells)
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: split column {name!r} of X into two.")
    if array.dtype.kind in "mM":
        raise ValueError(f"Column {name!r} of X holds dates or durations. Convert them to numbers.")
    if array.dtype.kind in "biuf" and (heading is None or heading.kind == "number"):
        return _numbers(name, array.astype(np.float64))

    distinct, codes = factorize(array.tolist())
    symbols = [as_symbol(value) for value in distinct]
    if heading is None:
        filled = [value for value, s in zip(distinct, symbols, strict=True) if s != MISSING]
        numeric = bool(filled) and all(isinstance(value, Real | Decimal | np.bool_) for value in filled)
        heading = Heading(name, "number" if numeric else "category")
    if heading.kind == "number":
        numbers = [_number(name, *pair) for pair in zip(distinct, symbols, strict=True)]
        return _numbers(name, np.array(numbers)[codes])
    levels = heading.levels or tuple(sorted(set(symbols) - {MISSING}))
    places = places_in(levels, symbols)
    return Column(name, heading.kind, np.where(places < 0, np.nan, places)[codes], levels)


def _declared(name: str, dtype: Any) -> Heading | None:
    """Honour pandas' categorical type, which alone can say that text is ordered or numbers are not."""
    if getattr(dtype, "name", None) != "category":
        return None
    if dtype.ordered:
        return Heading(name, "ordinal", tuple(map(as_symbol, dtype.categories)))
    return Heading(name, "category")


def _number(name: str, value: Any, symbol: str) -> float:
    try:
        return np.nan if symbol == MISSING else float(value)
    except ValueError:
        raise ValueError(
            f"Column {name!r} of X held numbers in training, but now holds {value!r}. "
            "Correct the cell, or leave it empty."
        ) from None


def _numbers(name: str, values: Floats) -> Column:
    if np.isinf(values).any():
        raise ValueError(
            f"Column {name!r} of X is infinite in row {np.argmax(np.isinf(values))}. "
            "Give a finite number, or NaN for a missing cell."
        )
    return Column(name, "number", values)
