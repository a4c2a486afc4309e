"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from eqcm.tables.header import HEAD_ROWS, column_names, filled, find_header, fitted_rows, matches
from eqcm.tables.table import Table
from eqcm.tables.text import LONGEST_LINE

DELIMITERS = ",\t;|"


def find_delimiter(start: str, wanted: Collection[str]) -> str | None:
    """The delimiter that reveals the wanted columns or splits the lines most evenly; ``None`` if none does."""
    if declared := re.match(r"sep=(.)\n", start):
        return declared[1]

    def merit(delimiter: str) -> tuple[int, int, int]:
        head = [row for row in _head(start, delimiter)[0] if filled(row)]
        width, count = Counter(map(len, head)).most_common(1)[0] if head else (0, 0)
        named = max((matches(row, wanted) for row in head if len(row) > 1), default=0)
        return named, count if width > 1 else 0, width

    merits = {delimiter: merit(delimiter) for delimiter in DELIMITERS}
    best = max(merits, key=merits.__getitem__)
    return best if any(merits[best][:2]) else None


def read_delimited(blocks: Iterator[str], source: str, wanted: Collection[str], delimiter: str) -> Iterator[Table]:
    start = next(blocks)
    head, ends = _head(start, delimiter)
    if not any(map(filled, head)):
        raise ValueError(f"{source} has no header in its first {HEAD_ROWS} lines.")
    header = find_header(head, wanted)
    names = column_names(head, header, source)
    line = ends[header] + 1
    for block in chain([start.split("\n", ends[header])[-1]], blocks):
        if (cells := _plain_cells(block, names, delimiter)) is not None:
            starts = np.arange(line, line + len(cells) + 1)
        else:
            rows, starts = _rows(block, blocks, delimiter, line, source)
            cells = fitted_rows(rows, starts.tolist(), names, f"{source}, line")
        line = int(starts[-1])
        yield Table(source, cells, starts[:-1], "csv", None if delimiter == ";" else ".")


def _reader(lines: Iterator[str], delimiter: str, strict: bool) -> "csv._reader":  # type: ignore[name-defined]
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _head(start: str, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = _reader(io.StringIO(start), delimiter, strict=False)
    numbered = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
    return [row for row, _ in numbered], [end for _, end in numbered]


def _plain_cells(block: str, names: list[str], delimiter: str) -> pa.Table | None:
    """Arrow is several times faster, but it forgives an unclosed quote and cannot name a faulty line."""
    if '"' in block:
        return None
    data = block.encode()
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None


def _rows(
    block: str, later: Iterator[str], delimiter: str, line: int, source: str
) -> tuple[list[list[str]], np.ndarray]:
    """The block's rows and their first lines, then the next line. A quoted cell may draw in later blocks."""
    drawn = block.count("\n")

    def lines() -> Iterator[str]:
        nonlocal drawn
        yield from _unpadded(block, delimiter)
        for more in later:
            drawn += more.count("\n")
            yield from _unpadded(more, delimiter)

    reader = _reader(lines(), delimiter, strict=True)
    rows, ends = [], [0]
    try:
        while ends[-1] < drawn:
            rows.append(next(reader))
            ends.append(reader.line_num)
    except csv.Error as error:
        raise ValueError(
            f"{source}, line {line + ends[-1]}: a quoted cell is not closed properly ({error}). "
            'Close it, and write a quote inside it as "".'
        ) from None
    return rows, line + np.array(ends)


def _unpadded(block: str, delimiter: str) -> io.StringIO:
    """The csv module takes spaces before a quoted cell but not after it."""
    if '" ' in block and delimiter != " ":
        edge = f"[{re.escape(delimiter)}\\n]"
        block = re.sub(rf'((?:^|(?<={edge})) *"[^"\n]*") +(?={edge})', r"\1", block)
    return io.StringIO(block)
