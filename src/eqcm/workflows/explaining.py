"""From a saved model and a user's input to its explanation."""

import logging
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from eqcm.analysis.explanation import Explanation, explain
from eqcm.estimators import load
from eqcm.tables import FileFormat, Schema, Table, read_table
from eqcm.tables.reading import Source
from eqcm.tables.table import text_table
from eqcm.workflows.saved import DATA_FILE, class_named, positive_class, schema_of

log = logging.getLogger(__name__)

MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 1_000, 30_000, 16


def explain_file(
    model: Any,
    data: Source | None = None,
    file_format: FileFormat | None = None,
    *,
    text: str | None = None,
    line: int | None = None,
    sequence: str | None = None,
    label: object = None,
) -> Explanation:
    """Explain the rows of the file `data`, its row on one `line`, the sequence `text`, or else the model itself.

    `model` is a fitted model or its file. Of a long file, a seeded sample of the rows is explained.
    """
    model = load(model) if isinstance(model, str | os.PathLike) else model
    schema = schema_of(model, sequence)
    if label is not None and not hasattr(model, "classes_"):
        raise ValueError("--class needs a classifier, and this model predicts a number.")
    label = positive_class(model) if label is None else class_named(label, model.classes_, "--class")
    if data is None:
        if line is not None:
            raise ValueError(f"--line {line} picks a row of a file, and none is given.")
        return explain(model, None if text is None else schema.inputs(_typed(text, schema)), label)
    table = read_table(data, schema.columns, file_format)
    rows = _sample(table, schema) if line is None else _on_line(table, line)
    return explain(model, schema.inputs(table.take(rows)), label)


def names_a_file(argument: str) -> bool:
    """Whether the command's INPUT is meant as a file rather than as a sequence. A missing `new.csv` is no sequence."""
    exists = os.path.exists(argument) and not os.path.isdir(argument)  # noqa: PTH110, PTH112  Path raises on long text
    return argument == "-" or exists or bool(DATA_FILE.search(argument))


def as_record(found: Explanation, views: Sequence[str]) -> dict[str, Any]:
    """Every part of every view, ready for JSON."""
    record: dict[str, Any] = {
        "rows": len(found.index),
        "class": found.labels[0] if len(set(found.labels)) == 1 else None,
    }
    if len(found.index) > 1:
        return record | {by: [influence._asdict() for influence in found.overall(by)] for by in views}
    record |= {"index": float(found.index[0]), "baseline": float(found.baseline[0])}
    return record | {by: [part._asdict() for part in found.parts(by)] for by in views}


def _typed(text: str, schema: Schema) -> Table:
    if not schema.sequence:
        raise ValueError(
            f"There is no file {text!r}. This model reads {schema.describe()}, so give a file with those columns, "
            "and --line to pick one row."
        )
    return Table("INPUT", text_table({"sequence": [text.strip()]}), np.array([1]), "lines")


def _on_line(table: Table, line: int) -> Any:
    if line not in table.lines:
        raise ValueError(
            f"No row of {table.source} starts on --line {line}. Its rows are on lines {table.lines[0]} to "
            f"{table.lines[-1]}; the nearest is {table.lines[np.abs(table.lines - line).argmin()]}."
        )
    return np.flatnonzero(table.lines == line)


def _sample(table: Table, schema: Schema) -> Any:
    order = np.random.default_rng(0).permutation(len(table))[:MOST_ROWS]
    drawn = schema.inputs(table.take(order))
    width = np.mean(list(map(len, drawn))) if schema.sequence else len(schema.columns)
    rows = np.sort(order[: max(int(_MOST_CELLS / width), _FEWEST_ROWS)])
    if len(rows) < len(table):
        log.info("Explaining a random %s of the %s rows.", f"{len(rows):,}", f"{len(table):,}")
    return rows
