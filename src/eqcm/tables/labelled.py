"""Labelled rows from one table, from one file per class, or from sequences and a table of labels."""

import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from eqcm.tables.combining import joined, labelled_by_file, stacked
from eqcm.tables.inference import FEW_VALUES, PERSON_NAME, Roles, infer_schema, merged_spellings
from eqcm.tables.novelty import warn_of_novelty
from eqcm.tables.reading import Source, read_table
from eqcm.tables.schema import Inputs, Schema
from eqcm.tables.spelling import folded
from eqcm.tables.table import FileFormat, Table, listed, quoted

log = logging.getLogger(__name__)

LABEL_NAME = re.compile(r"class|target|y|outcome|diagnosis|category|verdict|.*\blabels?\b.*")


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
    by_file = labels is None and len(tables) > 1 and not any(table.find(label) for table in tables)
    if labels is not None:
        tables = joined(tables, read_table(labels, [label, "id"]), label, roles.named)
    elif by_file:
        if label != "label" and tables[0].kind not in ("fasta", "lines"):
            tables[0].require(label, "the label", "Without --label, each file is one class.")
        tables = labelled_by_file(tables, label)
    table = stacked(tables)

    remedy = "Name it with --label."
    if table.kind in ("fasta", "lines"):
        remedy = "Give one file per class, or a table of labels with --labels."
    label = table.require(label, "the label", remedy)
    group = table.require(roles.group, "--group") if roles.group else _repeated_person(table, roles, schema)
    if group == label:
        raise ValueError(f"Column {label!r} cannot be both the label and the group.")
    cells = table.filled(label, "Every row needs a label: fill it in or delete the row.")
    for row in np.flatnonzero(pc.equal(cells, label).to_numpy(zero_copy_only=False))[:1]:
        if list(table.cells.slice(row, 1).to_pylist()[0].values()) == table.names:
            raise ValueError(f"{table.place(row)}: the header is repeated. Delete this row.")
    taken = [label, *([group] if group else [])]
    if schema is None:
        schema = infer_schema(table, roles, taken)
        if by_file:
            _refuse_overlooked_label(table, roles, schema, taken)
    else:
        warn_of_novelty(schema, table, set())
    inputs, keep_case = schema.inputs(table), roles.keep_case or schema.keep_case
    groups = _values(table, group, keep_case) if group else None
    files = (*sources, *([] if labels is None else [labels]))
    result = Labelled(inputs, _values(table, label, keep_case), groups, schema, table, label, files)
    _tell(result, taken)
    return result


def _repeated_person(table: Table, roles: Roles, schema: Schema | None) -> str | None:
    """A forgotten --group would flatter every score, so a column such as `patient_id` is one unless given a role."""
    spoken_for = set(map(table.find, [*roles.named, *(schema.columns if schema else ())]))
    for name in table.names:
        person = name not in spoken_for and PERSON_NAME.fullmatch(folded(name))
        if person and FEW_VALUES < len(table.column(name).unique()) < len(table):
            table.filled(name, "It groups the rows: fill it in, or leave the column out with --id.")
            log.info("Column %r repeats, so it is the --group. With --id, it is only left out.", name)
            return name
    return None


def _refuse_overlooked_label(table: Table, roles: Roles, schema: Schema, taken: list[str]) -> None:
    """Several files are one class each only if no column could be the label that the user forgot to name."""
    spoken_for = {*taken, *map(table.find, roles.named)}
    for name in (name for name in table.names if name not in spoken_for and table.kind != "fasta"):
        spare = schema.sequence and name not in schema.columns
        if LABEL_NAME.fullmatch(folded(name)) or (spare and 1 < len(table.column(name).unique()) <= FEW_VALUES):
            raise ValueError(
                f"{table.source}: is column {name!r} the label, or is each file one class? "
                f"Give --label {name!r} for the first, or --id {name!r} for the second."
            )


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
    for name in () if data.schema.sequence or len(table) < 10 * len(counts) else data.schema.columns:
        cells = table.column(table.find(name) or name)
        if len(cells.unique()) == len(counts) == len(set(zip(cells.to_pylist(), data.labels, strict=True))) > 1:
            log.warning("Column %r gives the label away. If it is a copy of it, leave it out with --id.", name)
