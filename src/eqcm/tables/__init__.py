"""Users' tables and FASTA files, in and out. Nothing here knows of models.

What was understood or skipped is logged under ``eqcm.tables``.
"""

from eqcm.tables.inference import Roles
from eqcm.tables.labelled import Labelled, read_labelled
from eqcm.tables.reading import read_chunks, read_table
from eqcm.tables.schema import Schema
from eqcm.tables.table import FileFormat, Table
from eqcm.tables.writing import write_csv

__all__ = [
    "FileFormat",
    "Labelled",
    "Roles",
    "Schema",
    "Table",
    "read_chunks",
    "read_labelled",
    "read_table",
    "write_csv",
]
