"""Say when new rows hold what no training row had. A model answers for them all the same, and may look sure."""

import logging
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from eqcm.tables.schema import Schema
from eqcm.tables.spelling import known_spellings
from eqcm.tables.table import Table, listed, quoted

log = logging.getLogger(__name__)

_MOST_SYMBOLS = 2_000  # with more, new ones are to be expected


def warn_of_novelty(schema: Schema, table: Table, told: set[str]) -> None:
    """Warn of the first such row for each cause that is not yet in ``told``, and add the cause to it."""
    for cause, row, remark in (_in_sequences if schema.sequence else _in_categories)(schema, table, told):
        told.add(cause)
        log.warning("%s: %s. Answers for such rows are less reliable.", table.place(row), remark)


def _in_sequences(schema: Schema, table: Table, told: set[str]) -> Iterator[tuple[str, int, str]]:
    cells = schema.strings(table)
    if "symbol" not in told and 0 < len(schema.symbols) <= _MOST_SYMBOLS:
        known = "".join(f"\\x{{{ord(symbol):x}}}" for symbol in schema.symbols)
        if (row := _first(pc.match_substring_regex(cells, f"[^{known}]"))) >= 0:
            new = sorted(set(cells[row].as_py()) - set(schema.symbols))
            yield "symbol", row, f"no training sequence had {listed(new, 5)}"
    if "length" not in told and schema.length is not None:
        lengths = pc.utf8_length(cells)
        if (row := _first(pc.not_equal(lengths, schema.length))) >= 0:
            yield "length", row, f"its length is {lengths[row].as_py():,}, and in training always {schema.length:,}"


def _in_categories(schema: Schema, table: Table, told: set[str]) -> Iterator[tuple[str, int, str]]:
    for name, known in schema.categories.items():
        if name in told or not known:
            continue
        cells, usual = table.column(table.require(name, "an input of the model")), {"", *known}
        spelling = known_spellings(cells.unique().to_pylist(), known, schema.keep_case)
        if new := [value for value, spelt in spelling.items() if spelt not in usual]:
            row = _first(pc.is_in(cells, pa.array(new)))
            yield name, row, f"{quoted(cells[row].as_py())} is new in column {name!r}, which had {listed(known, 5)}"


def _first(flags: pa.Array) -> int:
    return int(pc.index(flags, True).as_py())
