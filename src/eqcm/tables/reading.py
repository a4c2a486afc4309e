"""Open a file or standard input, tell its kind from its content, and hand it to that kind's reader."""

import gzip
import logging
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from pathlib import Path
from typing import IO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eqcm.tables.delimited import find_delimiter, read_delimited
from eqcm.tables.header import matches
from eqcm.tables.numbers import decimal_mark
from eqcm.tables.sequences import looks_like_fasta, read_fasta, read_lines
from eqcm.tables.table import FileFormat, Table
from eqcm.tables.text import text_blocks

log = logging.getLogger(__name__)

Source = str | os.PathLike[str]  # "-" is standard input

BLOCK_BYTES = 1 << 20
LARGEST_TABLE = 1 << 30
SIGNATURES = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx", b"PAR1\x15": "parquet"}


def read_chunks(source: Source, wanted: Collection[str] = (), file_format: FileFormat | None = None) -> Iterator[Table]:
    """A file's rows in order, about a megabyte at a time. There is at least one chunk, which may have no rows.

    ``wanted`` are names of columns that the file should have. They help to find the header and the sheet.
    """
    file_format = file_format or FileFormat()
    name = "standard input" if source == "-" else os.fspath(source)
    decimal, settled, empty_rows = file_format.decimal, file_format.decimal is not None, 0
    with ExitStack() as stack:
        try:
            for chunk in _raw_chunks(_opened(source, stack), name, wanted, file_format, stack):
                table = _tidied(chunk)
                empty_rows += len(chunk) - len(table)
                if not settled and len(table):
                    decimal, settled = decimal_mark(table), True
                yield replace(table, decimal=decimal)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{name} is a damaged or incomplete gzip file ({error}). Copy it again.") from None
    if empty_rows:
        log.info("%s: skipped %s empty row%s.", name, f"{empty_rows:,}", "s" * (empty_rows > 1))


def read_table(source: Source, wanted: Collection[str] = (), file_format: FileFormat | None = None) -> Table:
    """All the rows of a file, of which there must be at least one."""
    chunks, size = [], 0
    for chunk in read_chunks(source, wanted, file_format):
        chunks.append(chunk)
        if (size := size + chunk.cells.nbytes) > LARGEST_TABLE:
            raise ValueError(f"{chunk.source} holds more than the limit of 1 GiB for training. Use a sample of it.")
    lines = np.concatenate([chunk.lines for chunk in chunks])
    if not len(lines):
        raise ValueError(f"{chunks[0].source} has no rows of data.")
    return replace(chunks[-1], cells=pa.concat_tables([chunk.cells for chunk in chunks]), lines=lines)


def _opened(source: Source, stack: ExitStack) -> IO[bytes]:
    if source == "-":
        return _unzipped(sys.stdin.buffer, stack)
    return _unzipped(stack.enter_context(Path(source).open("rb")), stack)


def _unzipped(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    if not hasattr(stream, "peek") or not stream.peek(2).startswith(b"\x1f\x8b"):
        return stream
    return cast("IO[bytes]", stack.enter_context(gzip.GzipFile(fileobj=stream)))


def _raw_chunks(
    stream: IO[bytes], name: str, wanted: Collection[str], file_format: FileFormat, stack: ExitStack
) -> Iterator[Table]:
    start = stream.read(BLOCK_BYTES)
    blocks = chain([start], iter(partial(stream.read, BLOCK_BYTES), b""))
    kind = file_format.kind or next((kind for mark, kind in SIGNATURES.items() if start.startswith(mark)), None)
    if kind not in ("xlsx", "parquet"):
        return _text_chunks(text_blocks(blocks, name, file_format.encoding), name, wanted, file_format)
    if isinstance(stream, gzip.GzipFile) or not stream.seekable():  # both readers jump about
        stream = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        stream.writelines(blocks)
    stream.seek(0)
    if kind == "parquet":
        from eqcm.tables.parquet import read_parquet

        return read_parquet(stream, name)
    from eqcm.tables.workbook import read_workbook

    return read_workbook(stream, name, wanted, file_format.sheet)


def _text_chunks(blocks: Iterator[str], name: str, wanted: Collection[str], file_format: FileFormat) -> Iterator[Table]:
    start = next(blocks, "") + next(blocks, "")  # a last line without a line end comes as a block of its own
    if not start.strip():
        raise ValueError(f"{name} is empty.")
    blocks = chain([start], blocks)
    kind, delimiter = file_format.kind, file_format.delimiter
    if kind == "fasta" or (kind is None and delimiter is None and looks_like_fasta(start)):
        return read_fasta(blocks, name)
    if kind == "lines":
        return read_lines(blocks, name)
    if kind is None and re.match(r"@.*\n[A-Za-z.]+\n\+", start):
        raise ValueError(f"{name} is FASTQ, whose names and qualities would be read as inputs. Convert it to FASTA.")
    first_line = start.lstrip().partition("\n")[0].strip().strip('"')
    one_column = matches([first_line], wanted) > 0
    delimiter = delimiter or find_delimiter(start, wanted)
    if kind or delimiter or one_column or name.lower().removesuffix(".gz").endswith((".csv", ".tsv")):
        return read_delimited(blocks, name, wanted, delimiter or ",")
    return read_lines(blocks, name)


def _tidied(table: Table) -> Table:
    """Without spaces around cells, and without rows that hold nothing."""
    columns = [pc.utf8_trim_whitespace(column) for column in table.cells.columns]
    table = replace(table, cells=pa.table(columns, table.names))
    if table.kind in ("fasta", "parquet"):  # there, a row without content is still a record
        return table
    keep = reduce(np.logical_or, (pc.binary_length(column).to_numpy() > 0 for column in columns))
    return table if keep.all() else table.take(np.flatnonzero(keep))
