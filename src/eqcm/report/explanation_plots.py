"""Pictures of explanations and of a label audit."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from eqcm.analysis.audit import Audit
from eqcm.analysis.explanation import Explanation, largest
from eqcm.encoding.inputs import Sequences
from eqcm.report.style import COLOURS, by_sign, finish, shorten

_MOST_SYMBOLS_SHOWN = 80


def plot_parts(ax: Axes, explanation: Explanation, by: str = "position", row: int = 0, top: int = 12) -> Axes:
    """What raised one row's index (blue) and what lowered it (red). A sequence's positions run left to right."""
    inputs, parts = explanation.inputs, explanation.parts(by, row)
    label = f"toward {shorten(explanation.labels[row])}" if explanation.labels else "contribution"
    if by != "position" or not isinstance(inputs, Sequences):
        shown = largest(sorted(parts, key=lambda part: -abs(part.contribution)), top)
        values = [part.contribution for part in shown]
        return _listed(ax, [part.name for part in shown], values, by_sign(values), label)
    symbols, found = inputs.symbols(row), explanation.positions[row]
    heights, places = found[: len(symbols)], np.arange(1, len(symbols) + 1)
    ax.bar(places, heights, 0.8 if len(symbols) <= _MOST_SYMBOLS_SHOWN else 1, color=by_sign(heights))
    if len(symbols) <= _MOST_SYMBOLS_SHOWN:
        rotation, size = 90 * (inputs.kind == "tokens"), "small" if len(symbols) > 40 else "medium"
        ax.set_xticks(places, list(map(shorten, symbols)), parse_math=False, rotation=rotation, fontsize=size)
    ax.axhline(0, color="black", linewidth=0.6)
    ax.margins(x=0.01)
    ax.yaxis.label.set_parse_math(False)
    length = f" (the length adds {found[-1]:+.3g})" if found[-1] else ""
    return finish(ax, f"positions 1 to {len(symbols)}{length}", label)


def plot_overall(ax: Axes, explanation: Explanation, by: str = "position", top: int = 12) -> Axes:
    """What moves the index most, over all the rows explained. Answers are coloured by their direction."""
    found, inputs, label = explanation.overall(by), explanation.inputs, "mean size of the contribution"
    if by == "position" and isinstance(inputs, Sequences) and not np.ptp(inputs.lengths):
        sizes = np.abs(explanation.positions[:, :-1]).mean(axis=0)
        ax.bar(np.arange(1, len(sizes) + 1), sizes, color=COLOURS[5])
        ax.locator_params(axis="x", integer=True, nbins=12)
        ax.margins(x=0.01)
        return finish(ax, "position", "mean size")
    found = found if by == "position" and isinstance(inputs, Sequences) else sorted(found, key=lambda f: -f.size)[:top]
    colours = by_sign([f.effect for f in found]) if by == "answer" else [COLOURS[5]]
    if by == "answer":
        toward = f"toward {shorten(explanation.labels[0])}" if len(set(explanation.labels)) == 1 else "raises the index"
        label += f" (blue: {toward})"
    return _listed(ax, [f.name for f in found], [f.size for f in found], colours, label)


def plot_doubt(ax: Axes, audit: Audit) -> Axes:
    """Each row's doubt, from the most to the least doubtful."""
    doubt, disputed = audit.doubt[audit.ranking], (audit.suggested != audit.labels)[audit.ranking]
    edges = np.arange(len(doubt) + 1)
    groups = {"another label is likelier": disputed, "the given label is likeliest": ~disputed}
    for (name, members), colour in zip(groups.items(), COLOURS, strict=False):
        ax.stairs(doubt * members, edges, fill=True, color=colour, label=f"{name} ({members.sum():,})")
    ax.set(xlim=(0, len(doubt)), ylim=(0, 1.25), yticks=np.linspace(0, 1, 5))
    ax.legend(frameon=False, loc="upper right")
    return finish(ax, "rows, most doubtful first", "doubt")


def _listed(ax: Axes, names: Sequence[str], values: Sequence[float], colours: list[str], label: str) -> Axes:
    ax.barh(range(len(names)), values, color=colours)
    ax.set_yticks(range(len(names)), [shorten(name, 60) for name in names], parse_math=False, fontsize="small")
    ax.axvline(0, color="black", linewidth=0.6)
    ax.set_ylim(max(len(names), 3) - 0.4, -0.6)
    ax.xaxis.label.set_parse_math(False)
    return finish(ax, label, "")
