import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eqcm.cli.model_options import RunOptions
from eqcm.cli.options import FormatOptions, Json, ModelFile, Sequence, grouped, option

if TYPE_CHECKING:
    from eqcm.analysis.explanation import Explanation


@grouped
def explain(
    model: ModelFile,
    reading: FormatOptions,
    run: RunOptions,
    given: Annotated[
        str | None, typer.Argument(metavar="[INPUT]", help="One sequence, or a file of inputs; - is stdin.")
    ] = None,
    line: Annotated[int | None, option("N", "Explain only the row on this line of the file.")] = None,
    by: Annotated[
        list[str] | None, option("VIEW", "Only position (or column), answer, question or observable. Repeatable.")
    ] = None,
    label: Annotated[str | None, option("CLASS", "The class whose index is explained.", "--class")] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="Parts to show in each view.")] = 10,
    plot: Annotated[Path | None, option("FILE", "Draw the views, as PNG, PDF or SVG.")] = None,
    sequence: Sequence = None,
    as_json: Json = False,
) -> None:
    """Split an input's index exactly into the parts of its positions or columns, questions and observables.

    For a file of several rows, or without INPUT, show what moves the model's index overall.

    \b
    Examples:
      eqcm explain words.eqcm cantare --plot cantare.png
      eqcm explain findings.eqcm new.csv --line 17
      eqcm explain peptides.eqcm --by position --by answer
    """
    from eqcm import checks
    from eqcm.analysis.explanation import VIEWS
    from eqcm.estimators import load
    from eqcm.workflows.explaining import as_record, explain_file, names_a_file

    chosen = [checks.choice("--by", "position" if view == "column" else view, VIEWS) for view in by or VIEWS]
    views = list(dict.fromkeys(chosen))
    data, text = (given, None) if given is not None and names_a_file(given) else (None, given)
    if plot is not None:
        from eqcm.workflows.pictures import require_picture, save_explanation

        require_picture(plot, [model, data])
    with run.workers():
        fitted = run.applied_to(load(model))
        found = explain_file(fitted, data, reading.file_format(), text=text, line=line, sequence=sequence, label=label)
    if plot is not None:
        save_explanation(found, plot, views, top)
    if as_json:
        print(json.dumps(as_record(found, views), indent=2))
    elif len(found.index) == 1:
        _print_input(found, views, top)
    else:
        _print_overall(found, views, top, "rows" if data else "made-up inputs like the training rows")


def _print_input(found: "Explanation", views: list[str], top: int) -> None:
    from eqcm.analysis.explanation import largest
    from eqcm.cli.printing import print_grid, print_text

    index, baseline = found.index[0], found.baseline[0]
    print_text(
        f"Index {index:+.4f} = baseline {baseline:+.4f} + parts {index - baseline:+.4f}. {_meaning(found)}\n"
        "The baseline is the mean index of the training rows' values, shuffled. Each table splits the same sum.\n"
    )
    for by in views:
        rows = ([name, f"{value:+.4f}"] for name, value in largest(found.parts(by), top))
        print_grid(found.heading(by), [found.title(by), "contribution"], rows)


def _print_overall(found: "Explanation", views: list[str], top: int, what: str) -> None:
    from eqcm.cli.printing import print_grid, print_text

    print_text(f"What moves the index, over {len(found.index):,} {what}. {_meaning(found)}\n")
    for by in views:
        influences = sorted(found.overall(by), key=lambda influence: -influence.size)
        total, columns = sum(influence.size for influence in influences) or 1, 4 if by == "answer" else 3
        print_grid(
            found.heading(by),
            [found.title(by), "mean size", "share", "mean where it holds"][:columns],
            (
                [name, f"{size:.4f}", f"{size / total:.1%}", f"{effect:+.4f}"][:columns]
                for name, size, effect in influences[:top]
            ),
        )


def _meaning(found: "Explanation") -> str:
    if len(set(found.labels)) > 1:
        return "Above 0 speaks for each input's predicted class; --class picks one."
    return f"Above 0 speaks for {found.labels[0]!r}." if found.labels else "It is the predicted number."
