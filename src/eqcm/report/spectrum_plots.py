"""Pictures of the deliberative operator's spectrum (Sec. 7)."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from eqcm.analysis.register_spectrum import Spectrum, class_means
from eqcm.report.style import COLOURS, class_colour, class_legend, finish


def plot_density(ax: Axes, spectrum: Spectrum, bins: int = 24) -> Axes:
    """The eigenvalues' density beside the semicircle law of the same mean and variance."""
    ax.hist(spectrum.eigenvalues, bins, density=True, color=COLOURS[5], label="eigenvalues")
    if spectrum.variance:
        law = spectrum.semicircle()
        points = law.mean() + 2 * law.std() * np.cos(np.linspace(0, np.pi, 100))
        ax.plot(points, law.pdf(points), color="black", linewidth=1, label="semicircle")
    ax.margins(y=0.25)
    ax.legend(frameon=False, ncols=2, loc="upper center")
    return finish(ax, r"eigenvalue $\lambda$", "density")


def plot_populations(ax: Axes, spectrum: Spectrum, X: Any, y: ArrayLike, edge: float = 0.1) -> Axes:
    """Each class's mean population of each eigenstate. The spectrum's edges are shaded."""
    means = class_means(spectrum.populations(X), y)
    marks = [
        ax.plot(spectrum.eigenvalues, p, ".", color=class_colour(n), ms=4)[0] for n, p in enumerate(means.values())
    ]
    ax.axhline(1 / len(spectrum.eigenvalues), color="black", linewidth=0.6, linestyle=":")
    _shade_edges(ax, spectrum, edge)
    ax.set_ylim(0, 1.25 * ax.get_ylim()[1])
    class_legend(ax, marks, means, ncols=3, loc="upper center", columnspacing=0.8)
    return finish(ax, r"eigenvalue $\lambda_i$", "mean population $p_i$")


def plot_running_index(ax: Axes, spectrum: Spectrum, X: Any, y: ArrayLike, edge: float = 0.1) -> Axes:
    """The sum of lambda_i p_i from the lowest level up: the negative sector digs, and the positive one fills to y."""
    levels, means = spectrum.eigenvalues, class_means(spectrum.populations(X), y)
    lines = [
        ax.step(levels, np.cumsum(levels * p), where="post", color=class_colour(n), marker="o", ms=4, markevery=[-1])[0]
        for n, p in enumerate(means.values())
    ]
    ax.axhline(0, color="black", linewidth=0.6)
    _shade_edges(ax, spectrum, edge)
    class_legend(ax, lines, means)
    return finish(ax, r"eigenvalue $\lambda$", r"$\sum_{\lambda_i \leq \lambda} \lambda_i p_i$")


def plot_sectors(ax: Axes, spectrum: Spectrum, X: Any, y: ArrayLike, edge: float = 0.1) -> Axes:
    """Each class's mean index, split by the eigenvalues' sign and again into edges and bulk."""
    sectors, places = spectrum.sectors_by_class(X, y, edge), np.array([0, 1, 2.4, 3.4, 4.8])
    width, bars = 0.8 / len(sectors), []
    for number, part in enumerate(sectors.values()):
        heights = [part.positive, part.negative, part.edges, part.bulk, part.edges + part.bulk]
        bars.append(ax.bar(places - 0.4 + (number + 0.5) * width, heights, width, color=class_colour(number)))
    ax.set_xticks(places, [r"$\lambda > 0$", r"$\lambda < 0$", "edges", "bulk", "$y$"])
    ax.axhline(0, color="black", linewidth=0.6)
    class_legend(ax, bars, sectors)
    return finish(ax, "part of the spectrum", "mean contribution to $y$")


def _shade_edges(ax: Axes, spectrum: Spectrum, edge: float) -> None:
    levels, outer = spectrum.eigenvalues, spectrum.is_edge(edge)
    ax.fill_between(levels, 0, 1, where=outer.tolist(), color="0.92", zorder=0, transform=ax.get_xaxis_transform())
