import logging
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from eqcm.cli.options import DataFile, FormatOptions, Json, ModelFile, Sequence, grouped, option


@dataclass(frozen=True)
class CircuitOptions:
    """Changes to the model's own `Circuits`; `None` keeps what it has."""

    steps: Annotated[int | None, option("N", "Trotter steps.  [default: the model's, or enough to follow it]")] = None
    order: Annotated[int | None, option("1|2|4", "The order of the Trotter formula.  [default: 2]")] = None
    shots: Annotated[int | None, option("N", "Shots in each measurement setting.  [default: 1000]")] = None
    shadows: Annotated[int | None, option("N", "Measure in N random settings (classical shadows).")] = None
    backend: Annotated[str | None, option("NAME", "Compile for an IBM fake device, such as fake_torino.")] = None
    mitigate: Annotated[bool | None, typer.Option("--mitigate", help="Add circuits that calibrate the readout.")] = None

    def changes(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@grouped
def circuits(
    model: ModelFile,
    data: DataFile,
    settings: CircuitOptions,
    reading: FormatOptions,
    out: Annotated[Path | None, option("DIR", "A new folder for the OpenQASM 3 files and their manifest.")] = None,
    counts: Annotated[Path | None, option("FILE", "JSON with the counts of the circuits in --out.")] = None,
    sequence: Sequence = None,
    as_json: Json = False,
) -> None:
    """Print what a file's rows would cost on a quantum device, and write their circuits. Nothing is sent anywhere.

    With --counts, read back what a device measured instead, and print the rows as CSV with a prediction and the
    features of each.

    \b
    Examples:
      eqcm circuits words.eqcm new.txt --backend fake_torino
      eqcm circuits words.eqcm new.txt --out run
      eqcm circuits words.eqcm new.txt --out run --counts counts.json > features.csv
    """
    import json

    from eqcm.estimators import load
    from eqcm.tables import read_table, write_csv
    from eqcm.workflows.circuits import circuit_cost, circuits_of, export_circuits, read_counts, with_engine
    from eqcm.workflows.saved import schema_of, with_columns

    if counts is not None and (out is None or as_json or settings.changes()):
        raise ValueError("--counts goes with --out, whose manifest fixes the circuits, and with no other settings.")
    fitted = load(model)
    schema = schema_of(fitted, sequence)
    table = read_table(data, schema.columns, reading.file_format())
    rows = schema.inputs(table)
    if counts is not None and out is not None:
        measured = with_engine(fitted, read_counts(out, counts))
        features = dict(zip(measured.expectation_names(), measured.expectations(rows).T, strict=True))
        write_csv(with_columns(table, {"prediction": measured.predict(rows), **features}), sys.stdout.buffer)
        return

    own = circuits_of(fitted)
    engine = replace(own, **settings.changes())
    if engine.steps is not None and (engine.steps, engine.order) != (own.steps, own.order):
        logging.getLogger("eqcm").warning(
            "The model was not trained on this circuit. With few steps its features are other ones, and its "
            f"predictions do not hold: fit it again with --steps {engine.steps}."
        )
    if out is None:
        cost = circuit_cost(fitted, rows, engine=engine)
    else:
        cost = export_circuits(fitted, rows, folder=out, engine=engine)
    from eqcm.engines.circuits.experiment import LEAST_ERROR_FREE_CHANCE  # it needs Qiskit, which the cost has found

    if cost.error_free is not None and cost.error_free < LEAST_ERROR_FREE_CHANCE:
        logging.getLogger("eqcm").warning(
            "On this device, most shots would hold an error. Train on a shallow circuit, such as "
            "`eqcm fit ... --tau 1 --steps 2`."
        )
    print(json.dumps(asdict(cost)) if as_json else cost)
