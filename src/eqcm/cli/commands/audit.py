import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eqcm.cli.model_options import ModelOptions, RunOptions
from eqcm.cli.options import DataFiles, DataOptions, Json, grouped, option

if TYPE_CHECKING:
    from eqcm.analysis.audit import Audit
    from eqcm.tables import Labelled


@grouped
def audit(
    data: DataFiles,
    reading: DataOptions,
    machine: ModelOptions,
    run: RunOptions,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="Rows to show in each table.")] = 20,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print every row as CSV, most doubtful first.")] = False,
    as_json: Json = False,
    plot: Annotated[Path | None, option("FILE", "Draw the ranking, as PNG, PDF or SVG.")] = None,
    folds: Annotated[int, option("N", "Folds of the cross-validation.  [default: 5]")] = 5,
    repeats: Annotated[int | None, option("N", "Repeats of it.  [default: 3, and 1 above 2,000 rows]")] = None,
) -> None:
    """Rank the rows by how doubtful their label is, and list equal inputs with different labels.

    Each row is judged by models that saw neither it nor the other rows of its --group. The file is not changed.

    \b
    Examples:
      eqcm audit peptides.xlsx --label activity
      eqcm audit findings.csv --label diagnosis --group patient --csv > to_review.csv
    """
    if as_csv and as_json:
        raise ValueError("Give --csv or --json, not both.")
    rows = reading.read(data)

    from eqcm.tables import write_csv
    from eqcm.workflows.auditing import audit_table, ranked_rows

    model = machine.model(rows, run)  # the cores go to each fit: starting processes would take longer than most audits
    if plot is not None:
        from eqcm.workflows.pictures import require_picture, save_audit

        require_picture(plot, rows.sources)
    with run.workers():
        jobs = -1 if run.scheduler else None
        found = audit_table(rows, model, folds=folds, repeats=repeats, seed=machine.seed, n_jobs=jobs)
    if plot is not None:
        save_audit(found, plot)
    if as_csv:
        write_csv(ranked_rows(rows, found), sys.stdout.buffer)
    elif as_json:
        conflicts = [{"lines": rows.table.lines[c.rows].tolist(), "labels": c.counts} for c in found.conflicts]
        print(json.dumps({"rows": ranked_rows(rows, found).to_pylist(), "conflicts": conflicts}, indent=2))
    else:
        _print(rows, found, top)


def _print(rows: "Labelled", found: "Audit", top: int) -> None:
    from eqcm.cli.printing import print_grid, print_text
    from eqcm.report.style import shorten
    from eqcm.workflows.auditing import place_of, text_of

    doubt, suggested, conflicts = found.doubt, found.suggested, found.conflicts
    print_grid(
        "The most doubtful labels",
        ["input", "line", "label", "suggested", "doubt"],
        (
            [shorten(text_of(rows, r), 40), place_of(rows, r), found.labels[r], suggested[r], f"{doubt[r]:.3f}"]
            for r in found.ranking[:top]
        ),
    )
    if conflicts:
        print_grid(
            "Equal inputs with different labels",
            ["input", "labels", "lines"],
            (
                [
                    shorten(text_of(rows, members[0]), 40),
                    ", ".join(f"{count} {label}" for label, count in counts.items()),
                    ", ".join(place_of(rows, row) for row in members[:6]) + ", ..." * (len(members) > 6),
                ]
                for members, counts in conflicts[:top]
            ),
        )
    print_text(
        f"Another label is likelier for {(suggested != found.labels).sum():,} of {len(doubt):,} rows. "
        "The model errs too, so review them before changing any.\n"
        f"Inputs that occur with different labels: {len(conflicts):,}. --csv lists every row."
    )
