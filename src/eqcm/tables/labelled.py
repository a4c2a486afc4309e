"""Labelled rows from one table, from one file per class, or from sequences and a table of labels."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eqcm.tables.inference import Roles, infer_schema, merged_spellings
from eqcm.tables.reading import Source, read_table
from eqcm.tables.schema import Inputs, Schema
from eqcm.tables.spelling import folded
from eqcm.tables.table import FileFormat, Table, listed, quoted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labelled:
    """A file's rows, ready for a model. ``table`` has every column as text, and each row's place in the file."""

    inputs: Inputs
    labels: NDArray[np.str_]
    groups: NDArray[np.str_] | None
    schema: Schema
    table: Table
    label: str  # the column's name
    sources: tuple[Source, ...]  # every file that was read


def read_labelled(
    data: Source | Sequence[Source],
    roles: Roles | None = None,
    file_format: FileFormat | None = None,
    *,
    labels: Source | None = None,
    schema: Schema | None = None,
) -> Labelled:
    """Read rows and their labels, and log what was understood.

    The label is the column ``roles.label`` (by default ``label``), in the data or in the table ``labels``.
    Several files without such a column are one class each, named after the file.
    With a ``schema``, the input is that of an existing model and is not worked out again.
    """
    roles = roles or Roles()
    sources = [data] if isinstance(data, str | os.PathLike) else list(data)
    if not sources:
        raise ValueError("data must name at least one file.")
    label = roles.label or "label"
    wanted = [label, "sequence", *roles.named, *(schema.columns if schema else ())]
    tables = [read_table(source, wanted, file_format) for source in sources]
    if labels is not None:
        tables = _joined(tables, read_table(labels, [label, "id"]), label)
    elif len(tables) > 1 and not any(table.find(label) for table in tables):
        tables = _labelled_by_file(tables, label, named=label != "label")
    table = _stacked(tables)

    remedy = "Name it with --label."
    if table.kind in ("fasta", "lines"):
        remedy = "Give one file per class, or a table of labels with --labels."
    label = table.require(label, "the label", remedy)
    group = table.require(roles.group, "--group") if roles.group else None
    if group == label:
        raise ValueError(f"Column {label!r} cannot be both the label and the group.")
    cells = table.filled(label, "Every row needs a label: fill it in or delete the row.")
    for row in np.flatnonzero(pc.equal(cells, label).to_numpy(zero_copy_only=False))[:1]:
        if list(table.cells.slice(row, 1).to_pylist()[0].values()) == table.names:
            raise ValueError(f"{table.place(row)}: the header is repeated. Delete this row.")
    taken = [label, *([group] if group else [])]
    schema = schema or infer_schema(table, roles, taken)
    inputs, keep_case = schema.inputs(table), roles.keep_case or schema.keep_case
    groups = _values(table, group, keep_case) if group else None
    files = (*sources, *([] if labels is None else [labels]))
    result = Labelled(inputs, _values(table, label, keep_case), groups, schema, table, label, files)
    _tell(result, taken)
    return result


def _values(table: Table, name: str, keep_case: bool) -> NDArray[np.str_]:
    cells = table.filled(name)
    table.refuse_any(pc.greater(pc.utf8_length(cells), 200), name, "is longer than the limit of 200 characters.")
    spelling = merged_spellings(table, name, keep_case)
    return np.array([spelling[value] for value in cells.to_pylist()], dtype=np.str_)


def _tell(data: Labelled, taken: list[str]) -> None:
    table = data.table
    log.info("%s: %s rows. The input is %s.", table.source, f"{len(table):,}", data.schema.describe())
    counts = Counter(data.labels.tolist()).most_common()
    shown = ", ".join(f"{quoted(name)} ({count:,})" for name, count in counts[:8])
    log.info("The label is %r: %s%s.", data.label, shown, f" and {len(counts) - 8:,} more" if counts[8:] else "")
    used = {*taken, *map(table.find, data.schema.columns)}
    if table.kind != "fasta" and (unused := [name for name in table.names if name not in used]):
        log.info("Left out of the model: %s.", listed(unused))


def _labelled_by_file(tables: list[Table], label: str, named: bool) -> list[Table]:
    if named and tables[0].kind not in ("fasta", "lines"):
        tables[0].require(label, "the label", "Without --label, each file is one class.")
    paths = [Path(table.source.removesuffix(".gz")) for table in tables]
    classes = [path.stem for path in paths]
    if len(set(classes)) == 1:  # positive/train.fa and negative/train.fa
        classes = [path.absolute().parent.name for path in paths]
    return [
        replace(table, cells=table.cells.append_column(label, pa.repeat(name, len(table))))
        for table, name in zip(tables, classes, strict=True)
    ]


def _joined(tables: list[Table], labels: Table, label: str) -> list[Table]:
    """Add the columns of ``labels`` to each row, matched by the FASTA id (or a table's first column)."""
    label = labels.require(label, "the label", "Name it with --label.")
    labels.filled(label)
    keys = [table.column(table.names[0]) for table in tables]
    everything = pa.concat_arrays(keys)
    others = [name for name in labels.names if name != label] or [label]
    key = max(others, key=lambda name: pc.is_in(everything, labels.column(name)).true_count)
    ids = labels.column(key)
    first = labels.column(label).take(pc.index_in(ids, ids))
    differs = pc.not_equal(pc.utf8_lower(first), pc.utf8_lower(labels.column(label)))
    labels.refuse_any(differs, key, "stands earlier with another label. Keep one of the two rows.")
    if spare := pc.invert(pc.is_in(ids, everything)).true_count:
        log.warning("%s: %s of its rows match nothing in the data.", labels.source, f"{spare:,}")
    joined = []
    for table, own in zip(tables, keys, strict=True):
        if table.find(label):
            raise ValueError(f"{table.source} already has a column {label!r}. Leave out --labels, or rename it.")
        rows = pc.index_in(own, ids)
        table.refuse_any(rows.is_null(), table.names[0], f"is not in {labels.source}. Add its label there.")
        cells = table.cells
        for name in labels.names:
            if name != key and table.find(name) is None:
                cells = cells.append_column(name, labels.column(name).take(rows))
        joined.append(replace(table, cells=cells))
    return joined


def _stacked(tables: list[Table]) -> Table:
    first = tables[0]
    if len(tables) == 1:
        return first
    if any(table.kind in ("fasta", "lines") for table in tables):  # only the sequences matter
        names = [name for name in first.names if all(table.find(name) for table in tables) or name == "sequence"]
    else:
        names = list({folded(name): name for table in reversed(tables) for name in table.names}.values())
        names.sort(key=lambda name: first.names.index(name) if name in first.names else len(names))
    parts = [
        pa.table([table.cells.column(table.require(name, "as in the other files")) for name in names], names)
        for table in tables
    ]
    marks = {table.decimal for table in tables}
    return replace(
        first,
        source=" + ".join(table.source for table in tables),
        cells=pa.concat_tables(parts),
        lines=np.concatenate([table.lines for table in tables]),
        decimal=first.decimal if len(marks) == 1 else None,
        origins=np.repeat(np.array([table.source for table in tables], dtype=object), list(map(len, tables))),
    )
