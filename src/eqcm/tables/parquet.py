"""Parquet."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from eqcm.tables.header import checked_names
from eqcm.tables.table import Table, text_table

CHUNK_CELLS = 200_000


def read_parquet(stream: IO[bytes], source: str) -> Iterator[Table]:
    try:
        file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False)
        names = checked_names(file.schema_arrow.names, source)
        yield Table(source, text_table(dict.fromkeys(names, ())), np.arange(0), "parquet")
        row = 1
        for batch in file.iter_batches(max(1, CHUNK_CELLS // max(1, len(names))), use_threads=False):
            cells = pa.table([_text(column) for column in batch.columns], names)
            cells.validate(full=True)
            yield Table(source, cells, np.arange(row, row + len(cells)), "parquet")
            row += len(cells)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise ValueError(f"{source} cannot be read as a Parquet table of text and numbers: {error}") from None


def _text(column: pa.Array) -> pa.Array:
    """Numbers become the shortest text that reads back the same, and lists become tokens between spaces."""
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), " ")
    return column.cast(pa.string()).fill_null("")
