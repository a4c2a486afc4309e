from pathlib import Path
from typing import Annotated

import typer

from eqcm.cli.model_options import ModelOptions, RunOptions
from eqcm.cli.options import DataFiles, DataOptions, grouped, option


@grouped
def fit(
    data: DataFiles,
    output: Annotated[Path, option("MODEL", "The file to save the model in.", "--output", "-o")],
    reading: DataOptions,
    machine: ModelOptions,
    run: RunOptions,
    regression: Annotated[bool, typer.Option("--regression", help="The label is a number to predict.")] = False,
) -> None:
    """Train a model on labelled rows and save it.

    The input is one column of strings, or feature columns. What was understood is said on standard error.

    \b
    Examples:
      eqcm fit peptides.xlsx --label activity -o peptides.eqcm
      eqcm fit active.fa decoy.fa --positive active -o peptides.eqcm
      eqcm fit findings.csv --label diagnosis --group patient --class-weight balanced -o findings.eqcm
      eqcm fit words.csv --label language --preset ising --tau 10 --set Bx=0.5 -o words.eqcm
    """
    rows = reading.read(data)

    from eqcm.workflows.fitting import fit_table

    model = machine.model(rows, run, regression=regression)
    with run.workers():
        fit_table(rows, model, positive=machine.positive, output=output)
