"""Figures 2-4: for each experiment, the weights and the index on the training and the test words."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import confusion_matrix

from eqcm.arrays import Floats
from eqcm.paper.experiments import EXPERIMENTS, Draw, Experiment, draw
from eqcm.paper.words import WordLists
from eqcm.report.index_plots import plot_confusion, plot_index, plot_weights

STYLE: Any = {
    "font.family": "STIXGeneral",  # comes with Matplotlib, so the figures look the same everywhere
    "mathtext.fontset": "stix",
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "legend.fontsize": 7.5,
    "legend.handlelength": 1.0,
    "legend.handletextpad": 0.5,
    "legend.borderaxespad": 0.1,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 300,
}
_RIVALS = {"random": ("random", "rand."), "english": ("English", "Eng.")}
_BIN_WIDTH = 0.075


def draw_figures(lists: WordLists, out: Path, seed: int) -> list[Path]:
    """Draw the first repeat of each experiment, whatever it scores, and return the files."""
    drawn, paths = draw(lists, seed, repeat=0), []
    with matplotlib.rc_context(STYLE):
        for number, experiments in groupby(EXPERIMENTS, key=lambda experiment: experiment.figure[0]):
            paths += save_figure(experiment_figure(list(experiments), drawn), out, f"figure-{number}")
    return paths


def save_figure(figure: Figure, out: Path, name: str) -> list[Path]:
    paths = [out / f"{name}.pdf", out / f"{name}.png"]
    figure.savefig(paths[0], metadata={"CreationDate": None})
    figure.set_layout_engine("none")  # the first drawing has placed everything
    figure.savefig(paths[1])
    return paths


def experiment_figure(experiments: Sequence[Experiment], drawn: Draw) -> Figure:
    """Two columns of a journal wide, with a row of three panels for each experiment."""
    figure = Figure(figsize=(7.2, 2.25 * len(experiments)), layout="constrained")
    grid = figure.subplots(len(experiments), 3, squeeze=False, width_ratios=[1.15, 1, 1])
    letters = iter("abcdef")
    for experiment, (weights, *histograms) in zip(experiments, grid, strict=True):
        sample = drawn.samples[experiment.rival]
        model = experiment.model(drawn.goe_seed).fit(sample.train, sample.train_labels)
        plot_weights(weights, model).set_title(f"({next(letters)}) {experiment.title}")
        indices = model.decision_function(sample.train), model.decision_function(sample.test)
        parts = zip(histograms, ("Training", "Test"), indices, (sample.train_labels, sample.test_labels), strict=True)
        for ax, part, index, labels in parts:
            _plot_verdicts(ax, index, labels, experiment)
            ax.set_title(f"({next(letters)}) {part}: {np.mean((index > 0) == labels):.1%} right")
    return figure


def _plot_verdicts(ax: Axes, index: Floats, labels: Any, experiment: Experiment) -> None:
    reach = np.ceil(max(np.abs(index).max(), 1) / _BIN_WIDTH)
    edges = _BIN_WIDTH * np.arange(-reach, reach + 1)  # no bar straddles the decision at 0
    rival, short = _RIVALS[experiment.rival]
    plot_index(ax, index, np.where(labels, "Italian", rival), [rival, "Italian"], edges)
    tallest = [np.histogram(index[side], edges)[0].max() for side in (~labels, labels)]
    # Leave room above the bars for the matrix on the left and the legend on the right.
    ax.set(xlim=edges[[0, -1]], ylim=(0, max(2.0 * tallest[0], 1.3 * tallest[1])), ylabel="words")
    ax.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 5, 10]))
    if legend := ax.get_legend():
        legend.set_loc("upper right")
    with matplotlib.rc_context({"font.size": 7, "xtick.labelsize": 6.5, "ytick.labelsize": 6.5, "axes.labelpad": 1}):
        inset = ax.inset_axes((0.19, 0.68, 0.25, 0.3))
        inset.set_in_layout(False)
        plot_confusion(inset, confusion_matrix(labels, index > 0), [short, "It."])
        inset.tick_params(labelsize=6.5, pad=1.5)
