import json
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer.core import TyperCommand

from eqcm.cli.model_options import ModelOptions, RunOptions, assignments
from eqcm.cli.options import DataFiles, DataOptions, Json, grouped, option

if TYPE_CHECKING:
    from eqcm.analysis.findings import Evaluation


class Parser(TyperCommand):
    """After `--train A B`, B would join the rows that are scored, and flatter the model."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = [word for arg in args for word in (arg.split("=", 1) if arg.startswith("--train=") else [arg])]
        rest = super().parse_args(ctx, args)
        for flag, first, second in zip(words, words[1:], words[2:], strict=False):
            if flag == "--train" and second in ctx.params["data"][1:]:
                raise ValueError(
                    f"Is {second} training data, like {first}, or to be scored? Give each training file its own "
                    "--train, and put the files to score before it."
                )
        return rest


@grouped
def evaluate(
    data: DataFiles,
    reading: DataOptions,
    machine: ModelOptions,
    run: RunOptions,
    report: Annotated[Path | None, option("FILE.html", "Write one self-contained page with tables and plots.")] = None,
    as_json: Json = False,
    folds: Annotated[int | None, option("N", "Folds of the cross-validation.  [default: 5]")] = None,
    repeats: Annotated[int | None, option("N", "Repeats of it.  [default: 3, fewer above 2,000 rows]")] = None,
    similar: Annotated[
        float | None, option("SHARE", "Keep sequences at least this alike, say 0.8, in one fold.")
    ] = None,
    search: Annotated[list[str] | None, option("NAME=A,B", "Choose among values inside each fold. Repeatable.")] = None,
    baseline: Annotated[list[str] | None, option("NAME", "Only logistic, bayes, svm or forest. Repeatable.")] = None,
    saved: Annotated[Path | None, option("MODEL", "Score this saved model on the data instead.", "--model")] = None,
    train: Annotated[list[str] | None, option("DATA", "With --model: a file it was trained on. Repeatable.")] = None,
) -> None:
    """Measure how well a model decides on unseen rows, beside classical models.

    Equal inputs and the rows of a --group stay in one fold, and all fitting and tuning happens inside the folds.

    \b
    Examples:
      eqcm evaluate findings.csv --label diagnosis --group patient --report findings.html
      eqcm evaluate active.fa decoy.fa --similar 0.7
      eqcm evaluate words.csv --preset ising --search tau=1,5,20 --search attention=0,2 --search delta=0.5,1
      eqcm evaluate outside.csv --model findings.eqcm --train findings.csv --json
    """
    from eqcm.estimators import load
    from eqcm.resources import thread_count
    from eqcm.workflows.evaluation import evaluate_table
    from eqcm.workflows.prediction import with_decision_rule
    from eqcm.workflows.saved import require_writable, schema_of

    options: dict[str, Any] = {"similar": similar, "baselines": baseline, "seed": machine.seed}
    if saved is None:
        rows = reading.read(data)
        model = machine.model(rows, replace(run, jobs=None))  # the cores go to the folds
        grid = {name: v if isinstance(v, list) else [v] for name, v in assignments(search or [], "--search").items()}
        options |= {"folds": 5 if folds is None else folds, "repeats": repeats, "search": grid}
        options |= {"n_jobs": -1 if run.scheduler else thread_count(run.jobs)}
        schema = rows.schema
    else:
        _refuse_training_options(machine, folds=folds, repeats=repeats, search=search)
        if report is not None:
            require_writable(report, [saved], "The report's file")
        model = with_decision_rule(run.applied_to(load(saved)), machine.threshold, machine.target_precision)
        reading = replace(reading, label=reading.label or model.metadata_.get("label"))
        rows = reading.read(data, schema_of(model, reading.sequence))
        schema = schema_of(model)
    seen = replace(reading, group=None, sequence=None).read(train, schema) if train else None
    with run.workers():
        result = evaluate_table(rows, model, train=seen, positive=machine.positive, report=report, **options)
    if as_json:
        print(json.dumps(result.as_dict(), indent=2))
    else:
        _print(result)


def _refuse_training_options(machine: ModelOptions, **others: object) -> None:
    allowed = ("threshold", "target_precision", "seed")
    given = [f.name for f in fields(machine) if f.name not in allowed and getattr(machine, f.name) != f.default]
    if given := given + [name for name, value in others.items() if value is not None]:
        flag = "set" if given[0] == "setting" else given[0].replace("_", "-")
        raise ValueError(f"--{flag} does not apply to --model, which is scored as it was saved. Leave out one of them.")


def _print(result: "Evaluation") -> None:
    from eqcm.cli.printing import print_grid, print_text
    from eqcm.report.wording import conclusions, confusion_grid, design, grids

    print_text(design(result) + "\n")
    for grid in [*grids(result), confusion_grid(result)]:
        print_grid(grid.title, grid.header, grid.rows)
    print_text("\n".join(conclusions(result)))
