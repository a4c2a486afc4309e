"""CSV that a spreadsheet opens without running any of it."""

from collections.abc import Mapping
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from eqcm.tables.numbers import is_number

# Where the list separator is a semicolon, a spreadsheet starts a new cell inside our unquoted text as well.
FORMULA = r"(^|[;\t])(\s*[=+@-])"


def write_csv(columns: Mapping[str, Any] | pa.Table, out: IO[bytes], header: bool = True) -> None:
    """Write columns (lists, NumPy or Arrow arrays) as UTF-8 CSV.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers and bare signs stay as they are.
    """
    table = columns if isinstance(columns, pa.Table) else pa.table(dict(columns))
    if header:
        _write([pa.array([name]) for name in table.column_names], out)
    if len(table):
        _write([column.combine_chunks() for column in table.columns], out)


def _write(columns: list[pa.Array], out: IO[bytes]) -> None:
    # Arrow's own writer quotes either every text or none.
    rows = pc.binary_join_element_wise(*map(_cells, columns), ",")
    lines = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")
    out.write(lines[0].as_buffer())
    out.write(b"\n")


def _cells(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return _cells(column.dictionary).take(column.indices).fill_null("")
    text = column.cast(pa.string()).fill_null("")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return text
    raw = (text.buffers()[2] or pa.py_buffer(b"")).to_pybytes()  # one scan rules most columns out
    if any(mark in raw for mark in b"=+@-"):
        risky = pc.match_substring_regex(text, FORMULA)
        if risky.true_count:
            defused = pc.replace_substring_regex(text, FORMULA, r"\1'\2")
            text = pc.if_else(pc.or_(is_number(text), pc.match_substring_regex(text, "^[+-]+$")), text, defused)
    if any(mark in raw for mark in b',"\n\r'):
        wrapped = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(pc.match_substring_regex(text, '[,"\n\r]'), wrapped, text)
    return text
