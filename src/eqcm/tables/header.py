"""Find the header below a title, and fit the rows to it."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence

import pyarrow as pa

from eqcm.tables.spelling import folded
from eqcm.tables.table import listed, text_table

log = logging.getLogger(__name__)

HEAD_ROWS = 100
MOST_COLUMNS = 20_000
LONGEST_NAME = 1_000  # a longer cell is data, and not worth comparing
Row = Sequence[str]


def filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def matches(row: Row, wanted: Collection[str]) -> int:
    """How many of the wanted column names the row holds."""
    return len({folded(cell) for cell in filled(row) if len(cell) <= LONGEST_NAME} & set(map(folded, wanted)))


def find_header(head: Sequence[Row], wanted: Collection[str]) -> int:
    """The row that names most of the wanted columns, or else the first that spans the table."""
    widths = [len(filled(row)) for row in head]
    found = [matches(row, wanted) for row in head]
    if any(found):
        return max(range(len(head)), key=lambda row: (found[row], widths[row]))
    usual = Counter(filter(None, widths)).most_common(1)[0][0]
    return next(row for row, width in enumerate(widths) if width > usual / 2)


def column_names(head: Sequence[Row], header: int, source: str) -> list[str]:
    """The header's names, up to the last column in use. Says what stood above them."""
    if title := [" ".join(cells) for row in head[:header] if (cells := filled(row))]:
        log.warning("%s: skipped the text above the header: %s.", source, listed(title, 3))
    cells = [" ".join(cell.split()) for cell in head[header]]
    while not cells[-1] and not any(filled(row[len(cells) - 1 : len(cells)]) for row in head[header:]):
        cells.pop()
    return checked_names(cells, source)


def checked_names(cells: Row, source: str) -> list[str]:
    if len(cells) > MOST_COLUMNS:
        raise ValueError(f"{source} has {len(cells):,} columns; the limit is {MOST_COLUMNS:,}.")
    names = [cell.strip() or f"unnamed {number}" for number, cell in enumerate(cells, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"{source}: the header repeats {listed(repeated)}. The first row must give each column its own name."
        )
    return names


def fitted_rows(rows: list[list[str]], lines: Sequence[int], names: Row, place: str) -> pa.Table:
    """Rows as columns. A row may differ from the header's width only by empty cells."""
    width = len(names)
    for number, row in enumerate(rows):
        if len(row) == width:
            continue
        if filled(row[width:] if len(row) > width else row):
            raise ValueError(
                f"{place} {lines[number]}: {len(row)} cell{'s' * (len(row) > 1)} ({listed(row, 4)}) where the header "
                f"has {width}. Mend or delete the row; a cell that holds the separator needs quotes."
            )
        rows[number] = row[:width] if len(row) > width else [""] * width
    return text_table(dict(zip(names, zip(*rows, strict=True) if rows else [()] * width, strict=True)))
