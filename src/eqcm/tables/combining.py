"""Several files as one table: one file per class, labels from another table, or parts of one data set."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eqcm.tables.spelling import folded
from eqcm.tables.table import Table

log = logging.getLogger(__name__)

_PARTS = "train|training|test|testing|valid|validation|eval"
PART_OF_DATA = re.compile(rf"^({_PARTS})($|[._ -])|[._ -]({_PARTS}|tr|te|val|dev)$", re.IGNORECASE)


def labelled_by_file(tables: list[Table], label: str) -> list[Table]:
    return [
        replace(table, cells=table.cells.append_column(label, pa.repeat(name, len(table))))
        for table, name in zip(tables, _class_names([table.source for table in tables]), strict=True)
    ]


def _class_names(sources: Sequence[str]) -> list[str]:
    """The files' names, or else their folders'. `AMP.tr.fa` and `AMP.te.fa` are parts of one class."""
    paths = [Path(source.removesuffix(".gz")) for source in sources]
    names = [path.stem for path in paths]
    if all(map(PART_OF_DATA.search, names)):
        names = [PART_OF_DATA.sub("", name) for name in names]
    if len(set(names)) == 1 or not all(names):
        names = [path.absolute().parent.name for path in paths]
    if len(set(names)) == 1:
        raise ValueError(
            f"{' and '.join(sources)} have no label column, and their names do not tell classes apart. "
            "Name the column with --label, or name each file after its class."
        )
    return names


def joined(tables: list[Table], labels: Table, label: str, named: Sequence[str]) -> list[Table]:
    """Add the label and the ``named`` columns from ``labels``, matched by the FASTA id (or a table's first column).

    Its other columns stay behind, since they are often what the label was derived from.
    """
    if labels.find(label) or not tables[0].find(label):
        label = labels.require(label, "the label", "Name it with --label.")
        labels.filled(label)
        if clash := next((table for table in tables if table.find(label)), None):
            raise ValueError(f"{clash.source} already has a column {label!r}. Leave out --labels, or rename it.")
    wanted = {labels.find(name) for name in (label, *named) if not tables[0].find(name)}
    added = [name for name in labels.names if name in wanted]
    if not added:
        raise ValueError(f"{labels.source} has neither the label nor the --group column. Leave out --labels.")
    keys = [table.column(table.names[0]) for table in tables]
    everything = pa.concat_arrays(keys)
    others = [name for name in labels.names if name != label] or [label]
    key = max(others, key=lambda name: pc.is_in(everything, labels.column(name)).true_count)
    ids = labels.column(key)
    for name in added:
        first = labels.column(name).take(pc.index_in(ids, ids))
        differs = pc.not_equal(pc.utf8_lower(first), pc.utf8_lower(labels.column(name)))
        what = "label" if name == label else repr(name)
        cause = (
            f"stands earlier with another {what}, so it is no id. --labels matches rows by an id, which it expects in "
            f"the first column of {tables[0].source}. If the files share none, join them into one yourself; "
            "otherwise give each id one row."
        )
        labels.refuse_any(differs, key, cause)
    if spare := pc.invert(pc.is_in(ids, everything)).true_count:
        log.warning("%s: %s of its rows match nothing in the data.", labels.source, f"{spare:,}")
    result = []
    for table, own in zip(tables, keys, strict=True):
        rows = pc.index_in(own, ids)
        table.refuse_any(rows.is_null(), table.names[0], f"is not in {labels.source}. Add its row there.")
        cells = table.cells
        for name in added:
            cells = cells.append_column(name, labels.column(name).take(rows))
        result.append(replace(table, cells=cells))
    return result


def stacked(tables: list[Table]) -> Table:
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
