"""What a model remembers about the file it was fitted on, and the files that come out of it."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from eqcm.tables import Schema, Table
from eqcm.tables.reading import Source
from eqcm.tables.spelling import known_spellings
from eqcm.tables.table import listed

DATA_FILE = re.compile(r"\.(csv|tsv|txt|xlsx?|ods|parquet|fa|faa|fna|fasta|gz)$", re.IGNORECASE)


def schema_of(model: Any, sequence: str | None = None) -> Schema:
    """How to read a file for this model. `sequence` names its input column, if that differs from training."""
    if "columns" in model.metadata_.get("file", {}):
        try:
            schema = Schema(**model.metadata_["file"])
        except TypeError:
            raise ValueError("The model's record of its columns is damaged. Fit it again.") from None
    elif model.schema_.kind == "table":  # fitted in Python
        columns = model.schema_.columns
        categories = {c.name: list(c.levels) or _symbols(model, k) for k, c in enumerate(columns) if c.kind != "number"}
        schema = Schema([column.name for column in columns], categories=categories)
    else:
        seen = "".join(_symbols(model, 0))
        case = "upper" if seen.isupper() else "lower" if seen.islower() else None
        tokens = model.schema_.kind == "tokens"
        schema = Schema(["sequence"], sequence=True, tokens=tokens, case=case, symbols="" if tokens else seen)
    if sequence is None:
        return schema
    if not schema.sequence:
        raise ValueError(f"--sequence does not apply: this model reads {schema.describe()}.")
    return replace(schema, columns=[sequence])


def _symbols(model: Any, column: int) -> list[str]:
    """The symbols or categories of the training rows, where the encoder keeps them all."""
    codings = getattr(model.encoder_, "codings_", None)
    return list(codings[column].symbols) if codings else []


def class_named(name: object, classes: Any, purpose: str) -> Any:
    """The class that a user means by `name`, whatever its type and letter case."""
    by_text = {str(label): label for label in np.unique(classes).tolist()}
    text = known_spellings([str(name)], by_text)[str(name)]
    if text not in by_text:
        raise ValueError(f"{purpose} names {name!r}, but the classes are {listed(list(by_text))}.")
    return by_text[text]


def positive_class(model: Any) -> Any:
    """The class that a positive index stands for in files and reports; `None` unless there are two classes."""
    classes = np.asarray(getattr(model, "classes_", ())).tolist()
    return model.metadata_.get("positive", classes[1]) if len(classes) == 2 else None


def index_sign(model: Any) -> int:
    """-1 where the positive class is `classes_[0]`, so that the model's own index must be turned round."""
    positive = positive_class(model)
    return -1 if positive is not None and positive == model.classes_[0] else 1


def with_columns(table: Table, added: Mapping[str, Any]) -> pa.Table:
    """The table's columns, then the added ones. A column of the table that has one of their names is renamed."""
    names = list(table.names)
    for place, name in enumerate(names):
        if name in added:
            while name in added or name in names:
                name = f"input_{name}"
            names[place] = name
    return pa.table([*table.cells.columns, *added.values()], [*names, *added])


def require_writable(path: Source, inputs: Iterable[Source | None], purpose: str) -> None:
    """Refuse, before the long work, a result that could not be written or would replace an input."""
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        raise ValueError(f"{purpose} must be a file in a folder that exists and can be written; got {str(path)!r}.")
    if target.exists() and any(source and Path(source).exists() and target.samefile(source) for source in inputs):
        raise ValueError(f"{purpose} {str(path)!r} is one of the input files. Choose another name.")
    if target.exists() and DATA_FILE.search(target.name):
        raise ValueError(f"{purpose} {str(path)!r} would replace a file of data. Choose another name.")
