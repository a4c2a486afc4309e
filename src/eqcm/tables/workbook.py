"""Spreadsheets: xlsx, and the other kinds that calamine reads."""

import logging
import zipfile
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import IO

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from eqcm.tables.header import HEAD_ROWS, column_names, filled, find_header, fitted_rows, matches
from eqcm.tables.table import Table, listed

log = logging.getLogger(__name__)

CHUNK_CELLS = 200_000
LARGEST_UNPACKED = 1 << 30


def read_workbook(stream: IO[bytes], source: str, wanted: Collection[str], sheet: str | None) -> Iterator[Table]:
    try:
        _check_size(stream, source)
        with CalamineWorkbook.from_filelike(stream) as book:
            chosen = _choose_sheet(book, source, wanted, sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{source} cannot be read as a spreadsheet ({error}). Save it again as xlsx or CSV.") from None
    rows = _text_rows(chosen)
    head = list(islice(rows, HEAD_ROWS))
    header = find_header([row for _, row in head], wanted)
    names = column_names([row for _, row in head], header, source)
    rows = chain(head[header + 1 :], rows)
    while True:
        batch = list(islice(rows, max(1, CHUNK_CELLS // len(names))))
        lines = [number for number, _ in batch]
        cells = fitted_rows([row for _, row in batch], lines, names, f"{source}, row")
        yield Table(source, cells, np.array(lines, dtype=np.int64), "xlsx")
        if not batch:
            return


def _check_size(stream: IO[bytes], source: str) -> None:
    if zipfile.is_zipfile(stream):
        size = sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist())
        if size > LARGEST_UNPACKED:
            raise ValueError(f"{source} unpacks to {size >> 20:,} MiB; the limit is 1 GiB. Save it as CSV.")
    stream.seek(0)


def _choose_sheet(book: CalamineWorkbook, source: str, wanted: Collection[str], sheet: str | None) -> CalamineSheet:
    """The named sheet, or the only one that can be meant."""
    worksheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        names = [entry.name for entry in worksheets if entry.visible == SheetVisibleEnum.Visible]
    elif not (names := [entry.name for entry in worksheets if entry.name.casefold() == sheet.casefold()]):
        raise ValueError(f"{source} has no sheet {sheet!r}. Its sheets are {listed(book.sheet_names)}.")
    best: list[CalamineSheet] = []
    most = 0
    for name in names:
        candidate = book.get_sheet_by_name(name, load_merged_cells=False)
        found = max((1 + matches(row, wanted) for _, row in islice(_text_rows(candidate), HEAD_ROWS)), default=0)
        if found > most:
            best, most = [candidate], found
        elif found == most > 0:
            best.append(candidate)
    if not best:
        raise ValueError(f"{source} is empty." if sheet is None else f"{source}: sheet {sheet!r} is empty.")
    if len(best) > 1:
        raise ValueError(
            f"{source}: the data could be in sheets {listed([s.name for s in best])}. Choose with --sheet."
        )
    if len(names) > 1:
        log.info("%s: reading sheet %r.", source, best[0].name)
    return best[0]


def _text_rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, with their numbers."""
    if sheet.start is None:
        return
    for number, cells in enumerate(sheet.iter_rows(), 1):  # from the first row, but the first column in use
        if filled(row := [_text(cell) for cell in cells]):
            yield number, row


def _text(cell: object) -> str:
    # A spreadsheet keeps 7 as a float, and shows it without a point.
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
