"""ROC and calibration curves, and the models of an evaluation side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from eqcm.analysis.contest import COMMONEST, OURS, STILL
from eqcm.analysis.findings import Evaluation
from eqcm.report.style import COLOURS, class_legend, finish
from eqcm.report.wording import TITLES


def plot_roc(ax: Axes, probabilities: ArrayLike, labels: ArrayLike, classes: Sequence[Any]) -> Axes:
    """The ROC curve of the last of two classes, or of each of the commonest classes against the rest.

    `probabilities` has shape (rows, classes), in the order of `classes`.
    """
    probabilities, labels = np.asarray(probabilities), np.asarray(labels)
    sizes = np.array([np.sum(labels == label) for label in classes])
    shown = [1] if len(classes) == 2 else sorted(np.argsort(-sizes, kind="stable")[: len(COLOURS)])
    shown = [place for place in shown if 0 < sizes[place] < len(labels)]
    lines = [
        ax.plot(*roc_curve(labels == classes[place], probabilities[:, place])[:2], color=colour, clip_on=False)[0]
        for place, colour in zip(shown, COLOURS[len(classes) == 2 :], strict=False)
    ]
    if lines:
        class_legend(ax, lines, [classes[place] for place in shown], loc="lower right")
    return _unit_square(ax, "false positive rate", "true positive rate")


def plot_calibration(ax: Axes, probabilities: ArrayLike, labels: ArrayLike, classes: Sequence[Any]) -> Axes:
    """How often a stated probability comes true: that of the last of two classes, or else of the likeliest class.

    Each point stands for an equal share of the rows.
    """
    probabilities, labels = np.asarray(probabilities), np.asarray(labels)
    binary = len(classes) == 2
    meant = np.ones(len(labels), dtype=int) if binary else probabilities.argmax(axis=1)
    stated, happened = probabilities[np.arange(len(labels)), meant], labels == np.asarray(classes)[meant]
    bins = int(np.clip(len(labels) // 30, 2, 10))
    share, mean = calibration_curve(happened, stated, pos_label=True, n_bins=bins, strategy="quantile")
    ax.plot(mean, share, "o-", color=COLOURS[1], markersize=4, clip_on=False)
    return _unit_square(ax, "stated probability", "share that is positive" if binary else "share that is right")


def plot_comparison(ax: Axes, result: Evaluation) -> Axes:
    """Each model's score with its interval, and the ceiling that contradictory labels set."""
    scores = {name: own[result.compared_by] for name, own in result.metrics.items()}
    if len(scores) > 2:
        del scores[COMMONEST]  # it would squeeze the others into a corner
    for place, (name, score) in enumerate(scores.items()):
        colour = {OURS: COLOURS[1], STILL: COLOURS[5]}.get(name, "#555555")
        ax.errorbar(
            score.value, place, xerr=[[score.value - score.low], [score.high - score.value]], fmt="o", color=colour
        )
    if result.contradictions.inputs:
        ceiling = getattr(result.contradictions, f"{result.compared_by}_ceiling")
        ax.axvline(ceiling, color=COLOURS[0], linewidth=0.8, linestyle="--")
        ax.text(ceiling, -0.5, "ceiling ", color=COLOURS[0], ha="right", va="top", fontsize="small")
    ax.set_yticks(range(len(scores)), list(scores))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.locator_params(axis="x", nbins=4)
    return finish(ax, TITLES[result.compared_by], "", ylim=(len(scores) - 0.5, -0.6))


def _unit_square(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    ax.plot([0, 1], [0, 1], color="black", linewidth=0.6, linestyle="--")
    return finish(ax, xlabel, ylabel, xlim=(0, 1), ylim=(0, 1))
