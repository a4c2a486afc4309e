"""Pictures of the reservoir diagnostics and of order effects."""

import numpy as np
from matplotlib.axes import Axes

from eqcm.analysis.diagnostics import Entanglement, FeatureSpread
from eqcm.analysis.level_statistics import GOE_MEAN, POISSON, LevelSpacing
from eqcm.analysis.order_effects import OrderEffect
from eqcm.report.style import COLOURS, finish


def plot_level_spacing(ax: Axes, spacing: LevelSpacing) -> Axes:
    """The spacing ratios beside the laws for a chaotic real Hamiltonian and for uncorrelated levels."""
    r = np.linspace(0, 1, 200)
    ax.hist(spacing.ratios, 15, range=(0, 1), density=True, color=COLOURS[5], label=f"levels, mean {spacing.mean:.2f}")
    ax.plot(r, 27 / 4 * (r + r**2) / (1 + r + r**2) ** 2.5, color="black", linewidth=1, label=f"GOE, {GOE_MEAN:.2f}")
    ax.plot(r, 2 / (1 + r) ** 2, color=COLOURS[0], linewidth=1, linestyle="--", label=f"Poisson, {POISSON:.2f}")
    ax.set_ylim(top=max(ax.get_ylim()[1], 2.3))
    ax.legend(frameon=False, loc="upper right")
    return finish(ax, "spacing ratio $r$", "density")


def plot_entanglement(ax: Axes, found: Entanglement) -> Axes:
    """The mean over the inputs, and the band from the least to the greatest."""
    order = np.argsort(found.times)
    curves = {"entropy of one part": found.entropy, "logarithmic negativity": found.negativity}
    for (name, values), colour in zip(curves.items(), COLOURS, strict=False):
        ax.fill_between(found.times[order], values.min(0)[order], values.max(0)[order], color=colour, alpha=0.15, lw=0)
        ax.plot(found.times[order], values.mean(0)[order], color=colour, label=name)
    ax.margins(y=0.3)
    ax.set_ylim(bottom=0)
    ax.legend(frameon=False, loc="upper left")
    return finish(ax, "time", "bits")


def plot_feature_spread(ax: Axes, found: FeatureSpread) -> Axes:
    """The features' spread along each principal direction, beside the shot noise along it."""
    varied = found.directions > 0
    ranks = 1 + np.flatnonzero(varied)
    label = f"spread, effective rank {found.effective_rank:.1f}"
    ax.semilogy(ranks, found.directions[varied], ".-", color=COLOURS[1], label=label)
    ax.semilogy(ranks, found.direction_noise[varied], "--", color=COLOURS[0], label=f"noise of {found.shots:,} shots")
    ax.margins(y=0.25)
    ax.legend(frameon=False, loc="upper right")
    return finish(ax, "principal direction", "standard deviation")


def plot_order_effect(ax: Axes, effect: OrderEffect) -> Axes:
    """The probability of each pair of answers, in both orders."""
    pairs = [f"{a:+.3g}, {b:+.3g}" for a in effect.outcomes[0] for b in effect.outcomes[1]]
    places = np.arange(len(pairs))
    ax.bar(places - 0.2, effect.a_first.ravel(), 0.4, color=COLOURS[0], label="A asked first")
    ax.bar(places + 0.2, effect.b_first.ravel(), 0.4, color=COLOURS[1], label="B asked first")
    ax.set_xticks(places, pairs, rotation=90 if len(pairs) > 6 else 0)
    ax.margins(y=0.2)
    ax.legend(frameon=False, ncols=2, loc="upper center")
    return finish(ax, "answers to A, B", "probability")
