"""An evaluation in plain words and tables of text, for the terminal and for the page alike."""

import math
from dataclasses import dataclass

import numpy as np

from eqcm.analysis.contest import COMMONEST, OURS, STILL
from eqcm.analysis.findings import Evaluation
from eqcm.analysis.intervals import Estimate

TITLES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "recall": "recall (sensitivity)",
    "specificity": "specificity",
    "false_positive_rate": "false positive rate",
    "false_negative_rate": "false negative rate",
    "precision": "precision",
    "negative_predictive_value": "negative predictive value",
    "roc_area": "ROC area",
    "precision_recall_area": "precision-recall area",
}


@dataclass(frozen=True)
class Grid:
    title: str
    header: list[str]
    rows: list[list[str]]


def design(result: Evaluation) -> str:
    """How the figures were obtained."""
    rows, repeats = len(result.truth), len(result.folds)
    linked = f" in {result.units:,} independent sets" if result.units < rows else ""
    if not result.cross_validated:
        return f"A saved model, scored on {rows:,} outside rows{linked}."
    times = f", repeated {repeats} times" if repeats > 1 else ""
    return f"{result.folds.max() + 1}-fold cross-validation of {rows:,} rows{linked}{times}."


def conclusions(result: Evaluation) -> list[str]:
    """Which model is better, whether that is noise, and what limits the score."""
    metric = result.compared_by
    scores = {name: own[metric] for name, own in result.metrics.items()}
    ours, sentences = scores[OURS], []
    sentences.append(
        f"The {TITLES[metric]} of EQCM is {ours.value:.1%} (95% interval {ours.low:.1%} to {ours.high:.1%})."
    )
    if result.verdict(COMMONEST) != "better":
        sentences.append("It is not clearly better than always answering the commonest class.")
    if classical := [name for name in scores if name not in (OURS, STILL, COMMONEST)]:
        best = max(classical, key=lambda name: scores[name].value)
        sentences.append(
            f"The best classical model is {best}, at {scores[best].value:.1%}. {_against(result, best, best)}"
        )
        areas = {name: own["roc_area"] for name, own in result.metrics.items()}
        if areas[best := max(classical, key=lambda name: areas[name].value)].value > areas[OURS].high:
            sentences.append(
                f"For ranking rows, {best} does better: its ROC area is {areas[best].value:.1%}, "
                f"against {areas[OURS].value:.1%}."
            )
    if STILL in scores:
        rest = _against(result, STILL, "the model without dynamics")
        sentences.append(f"Without the quantum dynamics (tau = 0) it reaches {scores[STILL].value:.1%}. {rest}")
    return sentences + _limits(result)


def _against(result: Evaluation, rival: str, name: str) -> str:
    gap = result.differences[rival]
    points = f"{abs(100 * gap.value):.1f} points"
    if points == "0.0 points" and result.verdict(rival) == "within the noise":
        return "The two are level."
    leader = "EQCM" if gap.value > 0 else name[0].upper() + name[1:]
    if result.verdict(rival) == "within the noise":
        return f"{leader} is ahead by {points}, which is within the noise."
    return f"{leader} is better by {points}, which is more than the noise."


def _limits(result: Evaluation) -> list[str]:
    found, clashes = [], result.contradictions
    if clashes.inputs:
        found.append(
            f"Labels contradict each other on {clashes.inputs:,} repeated input{'s' * (clashes.inputs > 1)} "
            f"({clashes.rows:,} rows), so no model can exceed {clashes.accuracy_ceiling:.1%} accuracy or "
            f"{clashes.balanced_accuracy_ceiling:.1%} balanced accuracy here."
        )
    else:
        found.append("No input occurs with two different labels.")
    ours = result.metrics[OURS]
    if result.compared_by == "accuracy" and ours["accuracy"].value - ours["balanced_accuracy"].value > 0.05:
        found.append("The rarer classes are missed more often. If all matter equally, use balanced class weights.")
    if result.undecided.any():
        hits = (result.predicted == result.truth)[~result.undecided]
        rest = f"; {hits.mean():.1%} of the others are right" if len(hits) else ""
        found.append(f"{result.undecided.mean():.1%} of the rows are undecided{rest}.")
    if result.withheld:
        found.append(
            f"Many inputs occur in several groups. To keep every test input unseen, {result.withheld:.0%} of the "
            "training rows were left out of each fold, so all scores err on the low side."
        )
    sizes = np.bincount(result.folds[0])
    if result.cross_validated and sizes.max() > max(len(result.truth) / 3, 1.6 * sizes.mean()):
        found.append(
            f"Rows that belong together put {sizes.max() / sizes.sum():.0%} of the data in one fold, which leaves "
            "little to train on there. Treat these scores with caution."
        )
    if result.overlap:
        found.append(f"{result.overlap:,} of these rows have an input that was trained on, which flatters the scores.")
    if not result.cross_validated and result.overlap is None:
        found.append("Give the training data too, to see classical models on these rows and to check for overlap.")
    return found


def grids(result: Evaluation) -> list[Grid]:
    """The models side by side, our model's metrics, and the outcome of a search."""
    shown = list(dict.fromkeys([result.compared_by, "balanced_accuracy", "accuracy", "roc_area"]))
    models = [
        [name, _percent(own[shown[0]]), _lead(result, name), *(_percent(own[key]) for key in shown[1:])]
        for name, own in result.metrics.items()
    ]
    scope = f"positive class {result.classes[1]!r}" if len(result.classes) == 2 else "means over the classes"
    metrics = [[title, _percent(result.metrics[OURS][key])] for key, title in TITLES.items()]
    found = [
        Grid(
            "All models on the same rows, in percent (95% interval)",
            ["model", TITLES[shown[0]], "lead of EQCM", *(TITLES[key] for key in shown[1:])],
            models,
        ),
        Grid(f"EQCM, {scope}", ["metric", "percent (95% interval)"], metrics),
    ]
    if result.chosen:
        rows = [[", ".join(f"{k} = {v}" for k, v in setting.items()), str(wins)] for setting, wins in result.chosen]
        found.append(Grid("Settings chosen inside the folds", ["setting", "folds won"], rows))
    return found


def confusion_grid(result: Evaluation) -> Grid:
    counts, names = result.confusion, list(map(str, result.classes))
    title = "Rows by true class" + (", as a mean over the repeats" if len(result.folds) > 1 else "")

    def text(values: np.ndarray) -> list[str]:
        return [f"{value:,.1f}".removesuffix(".0") for value in values]

    if len(names) <= 4:
        rows = [[name, *text(row)] for name, row in zip(names, counts, strict=True)]
        return Grid(title, ["true class", *(f"predicted {name}" for name in names)], rows)
    columns = map(text, (counts.sum(axis=1), counts.diagonal(), counts.sum(axis=0) - counts.diagonal()))
    return Grid(
        title, ["class", "rows", "found", "wrongly given it"], list(map(list, zip(names, *columns, strict=True)))
    )


def _percent(estimate: Estimate) -> str:
    if math.isnan(estimate.value):
        return "undefined"
    return f"{100 * estimate.value:.1f} ({100 * estimate.low:.1f}-{100 * estimate.high:.1f})"


def _lead(result: Evaluation, rival: str) -> str:
    if rival == OURS:
        return ""
    gap = result.differences[rival]
    return f"{100 * gap.value:+z.1f} ({100 * gap.low:+z.1f} to {100 * gap.high:+z.1f})"
