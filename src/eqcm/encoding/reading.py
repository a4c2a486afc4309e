"""Turn whatever a user passes as X into `Sequences` or a `Table`."""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import chain
from os import PathLike
from typing import Any
from unicodedata import is_normalized, normalize

import numpy as np
from scipy.sparse import issparse

from eqcm.encoding.columns import read_column
from eqcm.encoding.images import read_images
from eqcm.encoding.inputs import Inputs, Schema, Sequences, Table, offsets_of, places_in, renumber
from eqcm.encoding.symbols import as_symbol, factorize

_ROW_TYPES = (list, tuple, np.ndarray)


def read_inputs(X: Any, schema: Schema | None = None) -> Inputs:
    """Read strings, lists of tokens, a 2-D array, a data frame or a stack of images.

    Nested lists are tokens if they are ragged or hold only text, and a table otherwise. A single
    column of text is a list of strings. Given the `schema` of the training set, nothing is guessed.
    """
    if isinstance(X, Sequences | Table):
        return X
    X = _as_rows(X)
    if len(X) == 0:
        raise ValueError("X has no rows (0 sample(s)), but at least one is needed.")
    if schema.image if schema else _holds_images(X):
        return read_images(X, schema.image if schema else ())
    kind = _guess_kind(X) if schema is None else schema.kind
    if kind == "table":
        return _read_table(X, schema)
    if not isinstance(X, list):
        array = np.asarray(X)
        X = (array.ravel() if kind == "strings" and array.shape[1:] == (1,) else array).tolist()
    return _read_strings(X) if kind == "strings" else _read_tokens(X)


def as_sequences(inputs: Inputs) -> Sequences:
    """View each row of a table as the sequence of its cells."""
    if isinstance(inputs, Sequences):
        return inputs
    cells = [
        c.values if c.kind == "number" else np.array([*c.levels, None], dtype=object)[c.codes] for c in inputs.columns
    ]
    return _read_tokens(np.column_stack(cells).tolist())


def _as_rows(X: Any) -> Any:
    """Return a list, an array or a data frame."""
    if isinstance(X, str | bytes | PathLike):
        raise ValueError(f"X must hold one input per row, got the bare {X!r:.60}. Put it in a list.")
    if issparse(X):
        raise TypeError("X is a sparse matrix, which is not supported. Pass X.toarray().")
    if isinstance(X, list) or _is_frame(X):
        return X
    if isinstance(X, Sequence | Iterator):
        return list(X)
    array = np.asarray(X)
    if isinstance(X, Mapping | Set) or array.ndim == 0:
        raise ValueError(f"X must be a list, an array or a data frame, got a {type(X).__name__}.")
    return array


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "dtypes")


def _holds_images(X: Any) -> bool:
    return not _is_frame(X) and getattr(X[0], "ndim", 0) > 1


def _is_text(cells: Any) -> bool:
    return any(isinstance(cell, str) for cell in cells[:100])


def _guess_kind(X: Any) -> str:
    if _is_frame(X):
        plain = X.shape[1] == 1 and str(next(iter(X.dtypes))) != "category"
        return "strings" if plain and _is_text(np.asarray(X)[:, 0]) else "table"
    if isinstance(X, np.ndarray) and X.ndim > 1:
        return "strings" if X.shape[1:] == (1,) and _is_text(X[:, 0]) else "table"
    if _is_text(X):
        return "strings"
    if not all(isinstance(row, _ROW_TYPES) for row in X):
        return "table"
    ragged = len(set(map(len, X))) > 1
    only_text = all(isinstance(cell, str) for row in X for cell in row)
    return "tokens" if ragged or only_text else "table"


def _read_strings(rows: list[Any]) -> Sequences:
    try:
        text = "".join(rows)
    except TypeError:
        raise _wrong_row(rows, (str,), "a string") from None
    if not is_normalized("NFC", text):
        rows = [normalize("NFC", row) for row in rows]
        text = "".join(rows)
    points, codes = renumber(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4"))
    offsets = offsets_of(np.fromiter(map(len, rows), np.intp, len(rows)))
    return Sequences("strings", tuple(map(chr, points)), codes, offsets)


def _read_tokens(rows: list[Any]) -> Sequences:
    if not all(issubclass(kind, _ROW_TYPES) for kind in set(map(type, rows))):
        raise _wrong_row(rows, _ROW_TYPES, "a list of tokens")
    distinct, codes = factorize(list(chain.from_iterable(rows)))
    symbols = [as_symbol(token) for token in distinct]
    alphabet = tuple(sorted(set(symbols)))
    offsets = offsets_of(np.fromiter(map(len, rows), np.intp, len(rows)))
    return Sequences("tokens", alphabet, places_in(alphabet, symbols)[codes], offsets)


def _wrong_row(rows: list[Any], types: tuple[type, ...], wanted: str) -> ValueError:
    i = next(i for i, row in enumerate(rows) if not isinstance(row, types))
    return ValueError(
        f"Each row of X must be {wanted}, like the training rows, but row {i} is {rows[i]!r:.60}. "
        "Convert it, or remove it if it is missing."
    )


def _read_table(X: Any, schema: Schema | None) -> Table:
    if isinstance(X, list):
        X = np.array(X, dtype=object)
    if len(X.shape) != 2:
        raise ValueError(
            f"X must be a table with rows of equal length, got shape {X.shape}. Reshape your data "
            "with X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
        )
    width = X.shape[1]
    if width == 0:
        raise ValueError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    if schema is not None and width != len(schema.columns):
        raise ValueError(f"X has {width} columns, but the training rows had {len(schema.columns)}.")
    names = [str(name) for name in X.columns] if _is_frame(X) else [f"x{i}" for i in range(width)]
    cells = getattr(X, "iloc", X)
    if schema is None:
        return Table(tuple(read_column(name, cells[:, i], None) for i, name in enumerate(names)))
    expected = [heading.name for heading in schema.columns]
    if _is_frame(X) and names != expected and sorted(names) == sorted(expected):  # scikit-learn checks only text names
        raise ValueError(f"X has the training rows' columns in another order. Put them in the order {expected!r:.200}.")
    return Table(tuple(read_column(h.name, cells[:, i], h) for i, h in enumerate(schema.columns)))
