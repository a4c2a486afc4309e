"""The numerical results that Sec. 7 describes and leaves out, for the machine of Sec. 6 on Italian against English."""

import json
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eqcm.analysis.register_spectrum import Sectors, Spectrum
from eqcm.analysis.spectrum import spectrum
from eqcm.arrays import Floats
from eqcm.blas import one_blas_thread
from eqcm.estimators import presets
from eqcm.paper.experiments import draw
from eqcm.paper.figures import STYLE, save_figure
from eqcm.paper.saturation import COUNTS, Saturation, saturation
from eqcm.paper.words import Sample, WordLists
from eqcm.report.spectrum_plots import plot_density, plot_populations, plot_running_index, plot_sectors
from eqcm.report.style import COLOURS, finish

DRAWS = 20


@one_blas_thread()
def draw_figures(lists: WordLists, out: Path, seed: int) -> list[Path]:
    """Write the spectrum of the first draw, the saturation over `DRAWS` draws, and their numbers as JSON."""
    draws = [draw(lists, seed, repeat) for repeat in range(DRAWS)]
    samples = [drawn.samples["english"] for drawn in draws]
    local, chiral = (_spectra(family, samples) for family in ("local", "chiral"))
    machines = {"Ising chain": presets.ising(), "GOE": presets.goe(seed=draws[0].goe_seed)}
    curves = {name: saturation(model, samples, seed) for name, model in machines.items()}
    numbers = {
        "draws": DRAWS,
        "local": _summary(local, samples),
        "chiral": _summary(chiral, samples),
        "saturation": {
            name: {"observables": COUNTS.tolist()}
            | {key: v.mean(axis=0).tolist() for key, v in found._asdict().items()}
            for name, found in curves.items()
        },
    }
    (out / "spectrum.json").write_text(json.dumps(numbers, indent=2) + "\n")
    with matplotlib.rc_context(STYLE):
        paths = save_figure(_spectrum_figure(local[0], chiral[0], samples[0]), out, "spectrum")
        return [*paths, *save_figure(_saturation_figure(curves), out, "saturation"), out / "spectrum.json"]


def _spectra(observables: str, samples: list[Sample]) -> list[Spectrum]:
    models = [presets.ising().set_params(features__observables=observables) for _ in samples]
    found = [spectrum(model.fit(s.train, s.train_labels)) for model, s in zip(models, samples, strict=True)]
    return [one for one in found if isinstance(one, Spectrum)]


def _languages(labels: Any) -> Any:
    return np.where(labels, "Italian", "English")


def _summary(spectra: list[Spectrum], samples: list[Sample]) -> dict[str, Any]:
    """Means over the draws. The sectors are those of the test words."""
    pairs = list(zip(spectra, samples, strict=True))
    summary: dict[str, Any] = {
        name: np.mean([getattr(found, name) for found in spectra])
        for name in ("mean", "variance", "radius", "radius_bound", "asymmetry")
    }
    summary["semicircle_distance"] = np.mean([found.semicircle_distance() for found in spectra])
    summary["test_accuracy"] = np.mean([found.model.score(s.test, s.test_labels) for found, s in pairs])
    sectors = [found.sectors_by_class(s.test, _languages(s.test_labels)) for found, s in pairs]
    for language in sectors[0]:
        mean = Sectors(*np.mean([by_class[language] for by_class in sectors], axis=0))
        summary[language] = mean._asdict() | {"edge_share": mean.edge_share}
    return summary


def _spectrum_figure(local: Spectrum, chiral: Spectrum, sample: Sample) -> Figure:
    figure = Figure(figsize=(7.2, 4.5), layout="constrained")
    a, b, c, d, e, f = figure.subplots(2, 3).flat
    words, languages = sample.test, _languages(sample.test_labels)
    plot_density(a, local).set_title(f"(a) Spectrum: radius {local.radius:.1f}, bound {local.radius_bound:.1f}")
    plot_populations(b, local, words, languages).set_title("(b) Edges shaded, even share dotted")
    plot_running_index(c, local, words, languages).set_title("(c) The sectors nearly cancel")
    plot_sectors(d, local, words, languages).set_title("(d) Parts of the index")
    shots = local.verdicts(words, shots=4096)
    taken = 2 ** np.arange(13)
    right = [np.mean((shots.reshape(len(words), -1, n).mean(2) > 0) == sample.test_labels[:, None]) for n in taken]
    e.semilogx(taken, right, ".-", color=COLOURS[1])
    e.axhline(local.model.score(words, sample.test_labels), color="black", linewidth=0.6, linestyle="--", label="exact")
    e.legend(frameon=False, loc="lower right")
    finish(e, "measurements of $O_w$ averaged", "test accuracy").set_title("(e) Verdicts from single shots")
    plot_density(f, chiral).set_title("(f) Chiral observables")
    return figure


def _saturation_figure(curves: dict[str, Saturation]) -> Figure:
    figure = Figure(figsize=(7.2, 2.4), layout="constrained")
    accuracy, radius, shape = figure.subplots(1, 3)
    for (name, found), colour in zip(curves.items(), COLOURS, strict=False):
        _curve(accuracy, found.test, colour, "-", f"{name}, test")
        _curve(accuracy, found.train, colour, ":", f"{name}, training")
        _curve(radius, found.radius, colour, "-", name)
        _curve(radius, found.radius_bound, colour, ":", "its bound")
        _curve(shape, found.semicircle_distance, colour, "-", name)
    radius.set_yscale("log")
    radius.set_ylim(bottom=0.02)
    shape.set_ylim(bottom=0)
    titles = ("(a) Accuracy; bands hold half the draws", "(b) Spectral radius", "(c) Distance from the semicircle")
    for ax, title, label in zip(figure.axes, titles, ("accuracy", r"$\|O_w\|$", "Kolmogorov-Smirnov"), strict=True):
        finish(ax, "observables, fewest sites first", label).set_title(title)
        ax.legend(frameon=False, handlelength=1.6)
    return figure


def _curve(ax: Axes, values: Floats, colour: str, style: str, label: str) -> None:
    """The mean over the draws, and for a solid line their middle half."""
    ax.semilogx(COUNTS, values.mean(axis=0), style, color=colour, linewidth=1, label=label)
    if style == "-":
        ax.fill_between(COUNTS, *np.quantile(values, [0.25, 0.75], axis=0), color=colour, alpha=0.15, linewidth=0)
