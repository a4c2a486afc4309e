"""From labelled rows to an evaluation and its page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import is_classifier

from eqcm.analysis.evaluation import evaluate, evaluate_fitted
from eqcm.analysis.findings import Evaluation
from eqcm.analysis.settings import configured
from eqcm.estimators import EQCMClassifier
from eqcm.tables import Labelled
from eqcm.tables.reading import Source
from eqcm.tables.spelling import known_spellings
from eqcm.tables.table import listed
from eqcm.workflows.fitting import chosen_positive, require_classes
from eqcm.workflows.saved import positive_class, require_writable


def evaluate_table(
    rows: Labelled,
    model: Any = None,
    *,
    train: Labelled | None = None,
    positive: object = None,
    report: Source | None = None,
    **options: Any,
) -> Evaluation:
    """Evaluate a model on what `read_labelled` gave, and write the HTML page to `report`.

    An unfitted model (by default `EQCMClassifier()`) is cross-validated, and `options` go to `evaluate`.
    A fitted one is scored as it is, and they go to `evaluate_fitted`; `train` is then the data it was fitted on.
    """
    model = EQCMClassifier() if model is None else model
    if not is_classifier(model):
        raise ValueError("Only classifiers can be evaluated, and this model predicts a number.")
    if report is not None:
        require_writable(report, [*rows.sources, *(train.sources if train else ())], "The report's file")
    if hasattr(model, "classes_"):
        positive = positive_class(model) if positive is None else chosen_positive(positive, model.classes_)
        seen = None if train is None else (train.inputs, _known_labels(train, model))
        labels = _known_labels(rows, model)
        result = evaluate_fitted(
            model, rows.inputs, labels, groups=rows.groups, train=seen, positive=positive, **options
        )
    elif train is not None:
        raise ValueError("--train belongs with --model. Cross-validation trains on parts of the data itself.")
    else:
        require_classes(rows)
        positive = chosen_positive(positive, rows.labels)
        result = evaluate(model, rows.inputs, rows.labels, groups=rows.groups, positive=positive, **options)
    if report is not None:
        Path(report).write_text(_page(result, model, rows, options), encoding="utf-8", errors="replace")
    return result


def _known_labels(rows: Labelled, model: Any) -> NDArray[Any]:
    """The labels as the model's own classes, which may differ in letter case or be numbers."""
    places = {str(label): place for place, label in enumerate(model.classes_.tolist())}
    spelling = known_spellings(rows.labels.tolist(), places)
    found = np.array([places.get(spelling[label], -1) for label in rows.labels.tolist()])
    rows.table.refuse_any(pa.array(found < 0), rows.label, f"is none of the model's classes, {listed(list(places))}.")
    return model.classes_[found]


def _page(result: Evaluation, model: Any, rows: Labelled, options: Mapping[str, Any]) -> str:
    from eqcm.report.page import report_page  # Matplotlib is slow to import

    if result.cross_validated:
        favourite = result.chosen[0][0] if result.chosen else {}
        model = configured(model, favourite).fit(rows.inputs, rows.labels, groups=rows.groups)
    together = ["equal inputs"]
    if rows.groups is not None:
        together.append(f"rows of one group ({len(np.unique(rows.groups)):,} groups)")
    if options.get("similar"):
        together.append(f"sequences at least {options['similar']:.0%} alike")
    counts = zip(result.classes, np.bincount(result.truth, minlength=len(result.classes)), strict=True)
    facts = {
        "Input": rows.schema.describe(),
        "Label": f"{rows.label!r}: " + ", ".join(f"{label!r} ({count:,})" for label, count in counts),
        "Kept together": ", ".join(together),
    }
    return report_page(result, model, f"Evaluation of {_names(rows.sources)}", facts)


def _names(sources: Sequence[Source]) -> str:
    """File names without their folders, which a page that is passed around should not give away."""
    return ", ".join("standard input" if source == "-" else Path(source).name for source in sources)
