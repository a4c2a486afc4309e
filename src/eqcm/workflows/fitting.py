"""From labelled rows to a model that remembers how they were read."""

import logging
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.base import clone, is_regressor

from eqcm.estimators import EQCMClassifier
from eqcm.tables import Labelled
from eqcm.tables.numbers import read_numbers
from eqcm.tables.reading import Source
from eqcm.workflows.saved import class_named, require_writable

log = logging.getLogger(__name__)


def fit_table(rows: Labelled, model: Any = None, *, positive: object = None, output: Source | None = None) -> Any:
    """Fit a copy of `model` (by default `EQCMClassifier()`) on what `read_labelled` gave, and save it to `output`.

    `positive` is the class that `predict_file` reports the index and the probability of.
    """
    model = EQCMClassifier() if model is None else clone(model)
    if output is not None:
        require_writable(output, rows.sources, "The model's file")
    notes: dict[str, Any] = {"file": rows.schema.as_dict(), "label": rows.label}
    if is_regressor(model):
        targets = read_numbers(rows.table, rows.label, "Correct it, or leave out --regression.")
        rows.table.refuse_any(pa.array(np.isnan(targets)), rows.label, "is missing. Fill it in or delete the row.")
        model.fit(rows.inputs, targets, groups=rows.groups)
    else:
        require_classes(rows)
        if (chosen := chosen_positive(positive, rows.labels)) is not None:
            notes["positive"] = chosen
            log.info("The positive class is %r%s.", chosen, "; --positive names the other" * (positive is None))
        model.fit(rows.inputs, rows.labels, groups=rows.groups)
    model.metadata_ = notes
    if output is not None:
        model.save(output)
        log.info("Saved the model as %s.", output)
    return model


def require_classes(rows: Labelled) -> None:
    """A label column of measurements or identifiers is a mistake that would otherwise cost a long fit."""
    classes = np.unique(rows.labels).tolist()
    if len(classes) == 1:
        raise ValueError(f"Column {rows.label!r} holds only the class {classes[0]!r}. Add rows of a second class.")
    if len(classes) > max(20, len(rows.labels) // 2):
        raise ValueError(
            f"Column {rows.label!r} has {len(classes):,} different values in {len(rows.labels):,} rows, too many "
            "for classes. Check --label, or predict a number with `eqcm fit --regression`."
        )


def chosen_positive(name: object, labels: Any) -> Any:
    """The positive class: the one named, or else the last of two in order. With more classes there is none."""
    classes = np.unique(labels).tolist()
    if len(classes) != 2:
        if name is not None:
            raise ValueError(f"--positive needs two classes, and there are {len(classes)}. Leave it out.")
        return None
    return classes[1] if name is None else class_named(name, classes, "--positive")
