"""The pictures of the paper's Figures 2-4: weights, the histogram of the index, and the confusion matrix."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike

from eqcm.report.style import COLOURS, by_sign, class_colour, class_legend, finish, shorten

_MOST_WEIGHTS_IN_ORDER = 120
_MOST_CLASSES_WITH_COUNTS = 20


def plot_weights(ax: Axes, model: Any, largest: int = 20) -> Axes:
    """A fitted model's weights w_k: all of them by family for a small register, else the `largest` by name."""
    names, coef = model.expectation_names(), model.coef_
    if len(coef) == 1 and len(names) <= _MOST_WEIGHTS_IN_ORDER and not any("|" in name for name in names):
        return _weights_by_family(ax, names, coef[0])

    outputs, columns = np.unravel_index(np.argsort(-np.abs(coef), axis=None)[:largest], coef.shape)
    owners = [f"{shorten(model.classes_[output])}: " if len(coef) > 1 else "" for output in outputs]
    labels = [owner + shorten(names[column], 60) for owner, column in zip(owners, columns, strict=True)]
    weights = coef[outputs, columns]
    ax.barh(range(len(weights)), weights, color=by_sign(weights))
    ax.set_yticks(range(len(weights)), labels, parse_math=False, fontsize="small")
    ax.axvline(0, color="black", linewidth=0.6)
    label = f"weight $w_k$ (the {len(weights)} largest of {coef.size:,})"
    return finish(ax, label, "", ylim=(len(weights) - 0.4, -0.6))


def _weights_by_family(ax: Axes, names: Sequence[str], weights: Any) -> Axes:
    start, centres, families = 0, [], []
    for number, (family, members) in enumerate(groupby(map(_family, names))):
        count = len(list(members))
        places = np.arange(start, start + count) + number
        ax.bar(places, weights[start : start + count], width=0.8, color=COLOURS[1] if number % 2 else COLOURS[5])
        centres.append(places.mean())
        families.append(family)
        start += count
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set_xticks(centres, families, rotation=90 if len(families) > 10 else 0)
    ax.tick_params(axis="x", length=0)
    ax.margins(x=0.02)
    return finish(ax, "category $Q_k$", "weight $w_k$")


def _family(name: str) -> str:
    axes = "".join(factor[0] for factor in name.split())
    return "Z runs" if len(axes) > 2 and set(axes) == {"Z"} else axes


def plot_index(
    ax: Axes, index: ArrayLike, labels: ArrayLike, classes: Sequence[Any] | None = None, bins: Any = 30
) -> Axes:
    """Histograms of the deliberative index y, of shape (rows,), one for each true label, and the line y = 0."""
    index, labels = np.asarray(index), np.asarray(labels)
    classes = np.unique(labels).tolist() if classes is None else classes
    edges = np.histogram_bin_edges(index, bins)
    handles = []
    for number, label in enumerate(classes):
        counts, colour = np.histogram(index[labels == label], edges)[0], class_colour(number)
        handles.append(ax.stairs(counts, edges, fill=True, facecolor=(colour, 0.45), edgecolor=colour, linewidth=0.8))
    ax.axvline(0, color="black", linewidth=0.6, linestyle="--")
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    class_legend(ax, handles, classes)
    return finish(ax, "deliberative index $y$", "rows")


def plot_confusion(ax: Axes, counts: ArrayLike, classes: Sequence[Any]) -> Axes:
    """A confusion matrix, with true classes down the side. The shade is a cell's share of its row."""
    counts = np.asarray(counts)
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, 1)
    ax.imshow(shares, cmap=LinearSegmentedColormap.from_list("", ["white", COLOURS[1]]), vmin=0, vmax=1)
    many = len(classes) > 5
    if len(classes) <= _MOST_CLASSES_WITH_COUNTS:
        for (row, column), count in np.ndenumerate(counts):
            colour, size = "white" if shares[row, column] > 0.6 else "black", "x-small" if many else None
            ax.text(column, row, f"{count:,.0f}", ha="center", va="center", color=colour, fontsize=size)
    names = [shorten(label) for label in classes]
    crowded = many or sum(map(len, names)) > 30
    ax.set_xticks(range(len(names)), names, parse_math=False, rotation=90 if crowded else 0)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.tick_params(length=0)
    ax.set(xlabel="predicted", ylabel="true")
    return ax
