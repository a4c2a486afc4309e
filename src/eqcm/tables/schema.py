"""Which columns are a model's input, and how their text becomes values."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from eqcm.tables.numbers import read_numbers
from eqcm.tables.spelling import known_spellings
from eqcm.tables.table import Table, listed

if TYPE_CHECKING:
    import pandas as pd

Inputs: TypeAlias = "list[str] | list[list[str]] | pd.DataFrame"

AMBIGUOUS_BASES = "RYSWKMBDHVN-"


@dataclass(frozen=True)
class Schema:
    """One sequence column, or feature columns. It is kept with a model, so that new files are read alike."""

    columns: list[str]
    sequence: bool = False
    tokens: bool = False  # the sequence's symbols are words between spaces
    case: str | None = None  # "upper" or "lower": the sequence is put in that letter case
    categories: dict[str, list[str]] = field(default_factory=dict)  # the other feature columns are numbers
    keep_case: bool = False
    symbols: str = ""  # those of the training sequences, if they are known
    length: int | None = None  # that of every training sequence, if they had one

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def describe(self) -> str:
        if self.sequence:
            case = f", read in {self.case} case" if self.case else ""
            return f"the {'tokens' if self.tokens else 'sequence'} in column {self.columns[0]!r}{case}"
        numeric = [name for name in self.columns if name not in self.categories]
        kinds = {"numeric": numeric, "categorical": list(self.categories)}
        return " and ".join(
            f"{len(names):,} {kind} column{'s' * (len(names) > 1)} ({listed(names, 8)})"
            for kind, names in kinds.items()
            if names
        )

    def inputs(self, table: Table) -> Inputs:
        """The table's rows as a model takes them. Columns are matched by name."""
        if self.sequence:
            return self._sequences(table)
        import pandas as pd

        if missing := [name for name in self.columns if table.find(name) is None]:
            others = f"Also missing: {listed(missing[1:])}." if missing[1:] else ""
            table.require(missing[0], "an input of the model", others)
        return pd.DataFrame({name: self._feature(table, name) for name in self.columns})

    def strings(self, table: Table) -> pa.Array:
        """The sequence column, spelt as in training: in its letter case, and with its choice of T or U."""
        remedy = "Name it with --sequence, or give --format lines if there is no header."
        name = "sequence" if table.kind in ("fasta", "lines") else self.columns[0]
        cells = table.filled(table.require(name, "the model's input", remedy))
        if self.case:
            cells = pc.utf8_upper(cells) if self.case == "upper" else pc.utf8_lower(cells)
        for used, other in ("TU", "UT"):
            if set(f"ACG{used}") <= set(self.symbols) <= set(f"ACG{used}{AMBIGUOUS_BASES}"):
                cells = pc.replace_substring(cells, other, used)
        return cells

    def _sequences(self, table: Table) -> list[str] | list[list[str]]:
        strings: list[str] = self.strings(table).to_numpy(zero_copy_only=False).tolist()  # faster than to_pylist
        return [string.split() for string in strings] if self.tokens else strings

    def _feature(self, table: Table, name: str) -> Any:
        own = table.require(name, "an input of the model")
        if name not in self.categories:
            return read_numbers(table, own)
        encoded = table.column(own).dictionary_encode()
        values = encoded.dictionary.to_pylist()
        spelling = known_spellings(values, self.categories[name], self.keep_case)
        return pa.array([spelling[value] or None for value in values], pa.string()).take(encoded.indices).to_pandas()
