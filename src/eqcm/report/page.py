"""One self-contained HTML page for an evaluation."""

import base64
import copy
import io
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eqcm.analysis.audit import Audit
from eqcm.analysis.explanation import explain
from eqcm.analysis.findings import Evaluation
from eqcm.report.curves import plot_calibration, plot_comparison, plot_roc
from eqcm.report.explanation_plots import plot_doubt, plot_overall
from eqcm.report.index_plots import plot_confusion, plot_index, plot_weights
from eqcm.report.style import any_script
from eqcm.report.wording import conclusions, design, grids

# Text stays text in the pictures, so that the browser finds a font for any script.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "eqcm", "font.size": 9.5}


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    address: str
    wide: bool


def report_page(
    result: Evaluation, model: Any, title: str = "Evaluation", facts: Mapping[str, str] | None = None
) -> str:
    """The page as a string. `model` is the fitted model whose weights are shown; `facts` are listed at the end."""
    environment = Environment(loader=PackageLoader("eqcm.report"), autoescape=True, undefined=StrictUndefined)
    return environment.get_template("evaluation.html").render(
        title=title,
        design=design(result),
        conclusions=conclusions(result),
        grids=grids(result),
        pictures=_pictures_of_answers(result, model) + _pictures_of_model(result, model),
        facts={**(facts or {}), "Model": " ".join(repr(model).split()), "Made with": f"eqcm {version('eqcm')}"},
    )


def _pictures_of_answers(result: Evaluation, model: Any) -> list[Picture]:
    classes, binary = result.classes, len(result.classes) == 2
    labels = np.asarray(classes)[result.truth]
    curves = result.probabilities.reshape(-1, len(classes)), np.tile(labels, len(result.folds)), classes
    if binary:
        by_class = labels, classes
        meaning = f"One histogram for each true class. Above 0 speaks for {classes[1]!r}."
    else:
        by_class = np.where(result.predicted[0] == result.truth, "right", "wrong"), ["wrong", "right"]
        meaning = "The index of the predicted class, for right and wrong answers."
    weighted = " Class weights shift the probabilities on purpose." if model.class_weight else ""
    audit = Audit(np.asarray(classes), labels, result.probabilities.mean(axis=0), ())
    return [
        _picture("Models", "Scores on unseen rows, with 95% intervals.", lambda ax: plot_comparison(ax, result)),
        _picture("Deliberative index", meaning, lambda ax: plot_index(ax, result.index[0], *by_class)),
        _picture(
            "Confusion matrix",
            "Rows, as a mean over the repeats." if len(result.folds) > 1 else "Rows, by true and predicted class.",
            lambda ax: plot_confusion(ax, result.confusion, classes),
            wide=len(classes) > 8,
            height=7 if len(classes) > 8 else 3,
        ),
        _picture("ROC", "What each threshold trades. The diagonal is chance.", lambda ax: plot_roc(ax, *curves)),
        _picture(
            "Calibration",
            "On the diagonal, probabilities mean what they say." + weighted,
            lambda ax: plot_calibration(ax, *curves),
        ),
        _picture(
            "Doubtful labels",
            "How unlikely each given label is. The command eqcm audit lists such rows, from folds of its own.",
            lambda ax: plot_doubt(ax, audit),
        ),
    ]


def _pictures_of_model(result: Evaluation, model: Any) -> list[Picture]:
    origin = "a fit on all the rows" if result.cross_validated else "the saved model"
    positive, pictures = result.classes[1] if len(result.classes) == 2 else None, []
    with suppress(ValueError):  # a long register has no exact explanation
        found = explain(model, label=positive)
        pictures = [
            _picture(
                "What matters",
                f"Each position's or column's mean part of the index, in {origin}.",
                lambda ax: plot_overall(ax, found, "position"),
            ),
            _picture(
                "Answers",
                "The answers that move the index most.",
                lambda ax: plot_overall(ax, found, "answer"),
                wide=True,
            ),
        ]
    if positive is not None and model.classes_[1] != positive:
        model = copy.copy(model)
        model.coef_ = -model.coef_
    parts = " A name gives a register's questions, where it asks them, and a Pauli string at a time."
    caption = f"The readout of {origin}." + parts * (len(model.blocks_) > 1)
    weights = _picture("Weights", caption, lambda ax: plot_weights(ax, model, 15), wide=True)
    return [*pictures, weights]


def _picture(
    title: str, caption: str, draw: Callable[[Axes], object], wide: bool = False, height: float = 3
) -> Picture:
    with rc_context(_STYLE), any_script():
        figure = Figure((7.6 if wide else 3.7, height), layout="constrained")
        draw(figure.subplots())
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    # In an <img>, an SVG can run no script, whatever a label holds.
    return Picture(title, caption, "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode(), wide)
