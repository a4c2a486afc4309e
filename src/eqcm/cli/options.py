"""Arguments and groups of options that several commands share. Nothing heavy is imported until it is needed."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from eqcm.tables import FileFormat, Labelled, Roles, Schema


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


DataFiles = Annotated[
    list[str],
    typer.Argument(metavar="DATA", help="CSV, TSV, xlsx, Parquet or FASTA, or one file per class; - is stdin."),
]
DataFile = Annotated[
    str, typer.Argument(metavar="DATA", help="CSV, TSV, xlsx, Parquet, FASTA or one string a line; - is stdin.")
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model saved by `eqcm fit` or `model.save`.")]
Sequence = Annotated[str | None, option("COLUMN", "The column of strings that is the only input.", "--sequence")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of each dataclass among its parameters as options, and pass it the instances."""
    own = inspect.signature(command).parameters.values()
    groups = {p.name: p.annotation for p in own if dataclasses.is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}  # type: ignore[arg-type]

    @functools.wraps(command)
    def flat(**values: Any) -> None:
        built = {name: groups[name](**{key: values.pop(key) for key in keys}) for name, keys in members.items()}  # type: ignore[operator]
        command(**values, **built)

    parameters = [q for p in own for q in (members[p.name].values() if p.name in groups else [p])]
    flat.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])  # type: ignore[attr-defined]
    flat.__annotations__ = {p.name: p.annotation for p in parameters}
    return flat


@dataclass(frozen=True)
class FormatOptions:
    kind: Annotated[
        str | None, option("KIND", "csv, xlsx, parquet, fasta or lines (one string a line).", "--format")
    ] = None
    delimiter: Annotated[str | None, option("CHAR", "The separator between cells, or 'tab'.")] = None
    decimal: Annotated[str | None, option(".|,", "The decimal mark.")] = None
    encoding: Annotated[str | None, option("NAME", "A text encoding other than UTF-8, UTF-16 and Windows-1252.")] = None
    sheet: Annotated[str | None, option("NAME", "The sheet of a spreadsheet.")] = None

    def file_format(self) -> "FileFormat":
        from eqcm.tables import FileFormat

        return FileFormat(self.kind, self.delimiter, self.decimal, self.encoding, self.sheet)


@dataclass(frozen=True)
class DataOptions(FormatOptions):
    """The options for labelled data."""

    label: Annotated[str | None, option("COLUMN", "The column to predict.  [default: label]", "--label")] = None
    labels: Annotated[Path | None, option("TABLE", "A table with the label or group of each id.", "--labels")] = None
    group: Annotated[str | None, option("COLUMN", "Rows with one value here, such as a patient, share a fold.")] = None
    sequence: Sequence = None
    tokens: Annotated[bool, typer.Option("--tokens", help="The sequence's symbols are words between spaces.")] = False
    feature: Annotated[list[str] | None, option("COLUMN", "Use only these columns as input. Repeatable.")] = None
    categorical: Annotated[list[str] | None, option("COLUMN", "Read this column as categories. Repeatable.")] = None
    identifier: Annotated[
        list[str] | None, option("COLUMN", "Keep this column out of the model. Repeatable.", "--id")
    ] = None
    keep_case: Annotated[bool, typer.Option("--keep-case", help="Letter case tells values apart.")] = False

    def roles(self) -> "Roles":
        from eqcm.tables import Roles

        lists = (self.feature or (), self.categorical or (), self.identifier or ())
        return Roles(self.label, self.group, self.sequence, *lists, self.tokens, self.keep_case)

    def read(self, data: list[str], schema: "Schema | None" = None) -> "Labelled":
        from eqcm.tables import read_labelled

        return read_labelled(data, self.roles(), self.file_format(), labels=self.labels, schema=schema)
