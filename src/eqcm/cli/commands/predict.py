import sys
from typing import Annotated

import typer

from eqcm.cli.model_options import RunOptions, TargetPrecision, Threshold
from eqcm.cli.options import DataFile, FormatOptions, ModelFile, Sequence, grouped


@grouped
def predict(
    model: ModelFile,
    data: DataFile,
    reading: FormatOptions,
    run: RunOptions,
    sequence: Sequence = None,
    threshold: Threshold = None,
    target_precision: TargetPrecision = None,
    all_classes: Annotated[bool, typer.Option("--all-classes", help="Add each class's probability.")] = False,
) -> None:
    """Print a file's rows as CSV, with a prediction, index and probability for each.

    With two classes, the index and the probability are those of the positive class; with more, those of the
    predicted one. Columns are matched by name, and the file may be of any length.

    \b
    Examples:
      eqcm predict peptides.eqcm candidates.fa.gz > ranked.csv
      eqcm predict findings.eqcm new.xlsx --threshold 0.2
      echo cantare | eqcm predict words.eqcm -
    """
    from eqcm.estimators import load
    from eqcm.workflows.prediction import predict_file

    file_format = reading.file_format()
    with run.workers():
        predict_file(
            run.applied_to(load(model)),
            data,
            sys.stdout.buffer,
            file_format,
            sequence=sequence,
            threshold=threshold,
            target_precision=target_precision,
            all_classes=all_classes,
        )
