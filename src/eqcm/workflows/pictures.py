"""Explanations and audits as picture files."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from eqcm.analysis.audit import Audit
from eqcm.analysis.explanation import Explanation
from eqcm.report.explanation_plots import plot_doubt, plot_overall, plot_parts
from eqcm.report.style import any_script
from eqcm.tables.reading import Source
from eqcm.workflows.saved import require_writable


def require_picture(path: Path, inputs: Iterable[Source | None]) -> None:
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"--plot must name a file that ends in .png, .pdf or .svg; got {str(path)!r}.")
    require_writable(path, inputs, "--plot")


def save_explanation(found: Explanation, path: Path, views: Sequence[str], top: int) -> None:
    """One panel for each view: of the input if there is one, else of all the rows."""
    top = min(top, 60)
    figure = Figure((8, (1 + 0.17 * max(top, 9)) * len(views)), layout="constrained")
    for panel, by in zip(figure.subfigures(len(views), squeeze=False).flat, views, strict=True):
        ax = panel.subplots()
        (plot_parts if len(found.index) == 1 else plot_overall)(ax, found, by, top=top)
        panel.suptitle(found.heading(by), x=0.01, ha="left", fontweight="bold")
    _save(figure, path)


def save_audit(found: Audit, path: Path) -> None:
    figure = Figure((6, 3.5), layout="constrained")
    plot_doubt(figure.subplots(), found)
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with any_script():
        figure.savefig(path, dpi=150)
