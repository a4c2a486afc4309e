"""Numbers as people write them: with a decimal point or comma, and marks between thousands."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eqcm.arrays import Floats
from eqcm.tables.table import Table

MISSING = r"^(?i:|na|n/a|n\.a\.|nan|null|none|missing|\?|-+|\.|#[a-z/0]+[!?]?)$"
SPACES = " '\u2019\u00a0\u202f"
THOUSANDS = {".": "," + SPACES, ",": "." + SPACES}
SAMPLE_CELLS = 200_000
EMPTY, NO_TEXT = pa.scalar(""), pa.scalar(None, pa.string())


def _pattern(mark: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{THOUSANDS[mark]}]\d{{3}})+)"
    return rf"^[-+−]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


NUMBER = {mark: _pattern(mark) for mark in ".,"}


def is_missing(cells: pa.Array) -> pa.Array:
    return pc.match_substring_regex(cells, MISSING)


def is_number(cells: pa.Array, marks: str = ".,") -> pa.Array:
    return pc.match_substring_regex(cells, "|".join(NUMBER[mark] for mark in marks))


def decimal_mark(table: Table) -> str | None:
    """The decimal mark that the file's numbers show, else the one usual for its kind, else ``None``."""
    sample = table.cells.slice(0, SAMPLE_CELLS // len(table.names))
    cells = pa.concat_arrays([column.combine_chunks() for column in sample.columns])
    point, comma = is_number(cells, "."), is_number(cells, ",")
    points, commas = pc.and_not(point, comma).true_count, pc.and_not(comma, point).true_count
    doubtful = pc.and_(point, pc.match_substring(cells, ",")).true_count
    if bool(points) != bool(commas):
        return "." if points else ","
    return None if doubtful or commas else table.decimal


def _plain_numbers(cells: pa.Array, decimal: str | None) -> Floats | None:
    """Most columns need no pattern, and compiling one for each would dominate the time of a wide table."""
    if decimal != ".":
        return None
    try:
        values = pc.if_else(pc.equal(cells, EMPTY), NO_TEXT, cells).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(values).any() else values


def read_numbers(table: Table, name: str, remedy: str = "Correct the cell, or empty it.") -> Floats:
    """A column as floats, with NaN for missing cells. Any other text is refused with its line."""
    if (plain := _plain_numbers(table.column(name), table.decimal)) is not None:
        return plain
    encoded = table.column(name).dictionary_encode()  # each distinct cell is parsed once
    cells, rows = encoded.dictionary, encoded.indices
    cells = pc.if_else(is_missing(cells), None, cells)
    for word, digit in (("true", "1"), ("false", "0")):  # a column that was Boolean in training
        cells = pc.if_else(pc.equal(pc.utf8_lower(cells), word), digit, cells)
    fits = {mark: is_number(cells, mark) for mark in ".,"}
    mark = max(".,", key=lambda mark: (fits[mark].true_count, mark == table.decimal))
    neither = pc.invert(pc.or_(*fits.values()))
    table.refuse_any(neither.take(rows), name, f"is not a number. {remedy}")
    cause = f"is written differently from the column's other numbers, whose decimal mark is {mark!r}. Use one style."
    table.refuse_any(pc.invert(fits[mark]).take(rows), name, cause)
    if table.decimal is None and fits["."].true_count == fits[","].true_count:
        cause = "could have a decimal mark or a mark between thousands. Give --decimal . or --decimal ,"
        table.refuse_any(pc.match_substring_regex(cells, "[.,]").take(rows), name, cause)
    cells = pc.replace_substring_regex(cells, f"[{THOUSANDS[mark]}]", "")
    values = pc.replace_substring(pc.replace_substring(cells, mark, "."), "−", "-").cast(pa.float64())
    table.refuse_any(pc.is_inf(values).take(rows), name, f"is too large. {remedy}")
    return np.asarray(values.take(rows).to_numpy(zero_copy_only=False), dtype=np.float64)
