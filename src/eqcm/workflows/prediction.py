"""From a file of any length to a file of decisions."""

import copy
import logging
import os
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
from sklearn.base import is_regressor

from eqcm.estimators import load
from eqcm.tables import FileFormat, Schema, Table, read_chunks, write_csv
from eqcm.tables.novelty import warn_of_novelty
from eqcm.tables.reading import Source
from eqcm.workflows.models import threshold_for
from eqcm.workflows.saved import index_sign, positive_class, schema_of, with_columns

log = logging.getLogger(__name__)


def predict_file(
    model: Any,
    data: Source,
    out: IO[bytes],
    file_format: FileFormat | None = None,
    *,
    sequence: str | None = None,
    threshold: float | None = None,
    target_precision: float | None = None,
    all_classes: bool = False,
) -> int:
    """Write the rows of `data` to `out` as CSV, with a prediction, index and probability each. Returns their number.

    `model` is a fitted model or its file. The rows keep their order, and only a chunk of them is held at a time.
    With two classes, the index and probability are those of the positive class; with more, of the predicted one.
    """
    model = with_decision_rule(model, threshold, target_precision)
    schema, count = schema_of(model, sequence), 0
    told: set[str] = set()
    for number, chunk in enumerate(_chunks(data, schema, file_format)):
        answers = _answers(model, schema, chunk, all_classes)
        if number == 0:
            _tell(model, schema, chunk)
        warn_of_novelty(schema, chunk, told)
        write_csv(with_columns(chunk, answers), out, header=number == 0)
        out.flush()
        count += len(chunk)
    return count


def with_decision_rule(model: Any, threshold: float | None, target_precision: float | None) -> Any:
    """A fitted model, or the one in a file, under another threshold or target precision. The original is kept."""
    model = load(model) if isinstance(model, str | os.PathLike) else copy.copy(model)
    if is_regressor(model) and (threshold, target_precision) != (None, None):
        raise ValueError("--threshold and --target-precision need a classifier, and this model predicts a number.")
    if threshold is not None:
        model.threshold = threshold_for(threshold, index_sign(model))
    if target_precision is not None:
        model.target_precision = target_precision
    return model


def _tell(model: Any, schema: Schema, chunk: Table) -> None:
    read = {"lines": "one string a line, without a header", "fasta": "FASTA"}.get(chunk.kind, schema.describe())
    positive = positive_class(model)
    meaning = "" if positive is None else f" The index and probability are those of {positive!r}."
    log.info("%s: reading %s.%s", chunk.source, read, meaning)


def _chunks(data: Source, schema: Schema, file_format: FileFormat | None) -> Iterator[Table]:
    """The chunks that have rows, or one that has none, so that a header still comes out."""
    found = False
    for chunk in read_chunks(data, schema.columns, file_format):
        if len(chunk):
            found = True
            yield chunk
    if not found:
        yield chunk


def _answers(model: Any, schema: Schema, chunk: Table, all_classes: bool) -> dict[str, Any]:
    inputs, regressor = schema.inputs(chunk), is_regressor(model)
    names = ["prediction"] if regressor else _names(model, all_classes)
    if not len(chunk):
        return {name: pa.array([], pa.string()) for name in names}
    try:
        if regressor:
            return {"prediction": model.predict(inputs)}
        verdicts = model.deliberate(inputs)
    except ValueError:
        _name_the_row(model, schema, chunk)
        raise
    chosen, sign = np.searchsorted(model.classes_, verdicts.labels), index_sign(model)
    if verdicts.index.ndim == 1:
        index, probability = sign * verdicts.index, verdicts.probabilities[:, int(sign > 0)]
    else:
        rows = np.arange(len(chosen))
        index, probability = verdicts.index[rows, chosen], verdicts.probabilities[rows, chosen]
    columns = [pa.DictionaryArray.from_arrays(chosen, [str(label) for label in model.classes_]), index, probability]
    if model.target_precision is not None:
        columns.append(verdicts.undecided)
    if all_classes:
        columns.extend(verdicts.probabilities.T)
    return dict(zip(names, columns, strict=True))


def _names(model: Any, all_classes: bool) -> list[str]:
    undecided = [] if model.target_precision is None else ["undecided"]
    by_class = [f"probability_{label}" for label in model.classes_] if all_classes else []
    return ["prediction", "index", "probability", *undecided, *by_class]


def _name_the_row(model: Any, schema: Schema, chunk: Table) -> None:
    """If the encoder refuses a row of the chunk, find the first by halving and give its place in the file."""
    try:
        model.layout(schema.inputs(chunk))
    except ValueError as error:
        if len(chunk) == 1:
            raise ValueError(f"{chunk.place(0)}: {str(error).replace('row 0', 'this row')}") from None
        for half in np.array_split(np.arange(len(chunk)), 2):
            _name_the_row(model, schema, chunk.take(half))
