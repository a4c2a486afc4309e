"""Rows of text that remember where they came from."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eqcm.arrays import Ints, Longs
from eqcm.tables.spelling import folded

KINDS = ("csv", "xlsx", "parquet", "fasta", "lines")


@dataclass(frozen=True)
class FileFormat:
    """How to read a file. Whatever is left at ``None`` is worked out from the file itself."""

    kind: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.kind not in (None, *KINDS):
            raise ValueError(f"--format must be one of {listed(KINDS)}, not {self.kind!r}.")
        if self.delimiter in ("tab", r"\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n'):
            raise ValueError(f"--delimiter must be one ASCII character or 'tab', not {self.delimiter!r}.")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"--encoding must name a text encoding such as 'cp1250', not {self.encoding!r}.") from None


@dataclass(frozen=True)
class Table:
    """Some or all rows of a file. Every cell is text, and an empty cell is ``""``."""

    source: str
    cells: pa.Table
    lines: Longs  # where each row starts in the file, from 1
    kind: str
    decimal: str | None = "."  # the mark that settles "1.234", or None where the file does not show it
    origins: NDArray[np.object_] | None = None  # each row's file, where several were stacked

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def names(self) -> list[str]:
        return list(self.cells.column_names)

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.names:
            names[folded(name)].append(name)
        return dict(names)

    def find(self, name: str) -> str | None:
        """The table's spelling of a column's name; letter case counts only where it tells two apart."""
        if self.cells.schema.get_field_index(name) >= 0:
            return name
        matches = self._by_folded_name.get(folded(name), [])
        return matches[0] if len(matches) == 1 else None

    def require(self, name: str, purpose: str, remedy: str = "") -> str:
        if (own := self.find(name)) is not None:
            return own
        close = difflib.get_close_matches(name, self.names, n=1, cutoff=0.75)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        fault = f"{self.source} has no column {name!r} ({purpose}). Its columns are {listed(self.names)}."
        raise ValueError(f"{fault}{hint} {remedy}".strip())

    def column(self, name: str) -> pa.Array:
        return self.cells.column(name).combine_chunks()

    def take(self, rows: Ints) -> "Table":
        origins = None if self.origins is None else self.origins[rows]
        return replace(self, cells=self.cells.take(rows), lines=self.lines[rows], origins=origins)

    def filled(self, name: str, remedy: str = "Fill it in or delete the row.") -> pa.Array:
        """A column in which no cell may be empty."""
        cells = self.column(name)
        self.refuse_any(pc.equal(cells, ""), name, f"is empty. {remedy}")
        return cells

    def place(self, row: int) -> str:
        source = self.source if self.origins is None else self.origins[row]
        return f"{source}, {'row' if self.kind in ('xlsx', 'parquet') else 'line'} {self.lines[row]}"

    def refuse(self, row: int, name: str, cause: str) -> NoReturn:
        value = self.cells.column(name)[row].as_py()
        subject = f"{quoted(value)} in column {name!r}" if value else f"column {name!r}"
        raise ValueError(f"{self.place(row)}: {subject} {cause}")

    def refuse_any(self, faulty: pa.Array, name: str, cause: str) -> None:
        if count := faulty.true_count:
            others = f" ({count:,} rows are affected.)" if count > 1 else ""
            self.refuse(pc.index(faulty, True).as_py(), name, cause + others)


def text_table(columns: Mapping[str, Iterable[Any]]) -> pa.Table:
    return pa.table({name: pa.array(cells, pa.string()) for name, cells in columns.items()})


def quoted(text: str, limit: int = 40) -> str:
    return repr(text if len(text) <= limit else text[:limit] + "...")


def listed(names: Sequence[str], limit: int = 12) -> str:
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(quoted, names[:limit])) + rest
