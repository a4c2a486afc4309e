"""From labelled rows of a file to a list of the labels worth a second look."""

from typing import Any

import numpy as np
import pyarrow as pa

from eqcm.analysis.audit import Audit, audit
from eqcm.tables import Labelled
from eqcm.workflows.fitting import require_classes
from eqcm.workflows.saved import with_columns


def audit_table(rows: Labelled, model: Any = None, **options: Any) -> Audit:
    """`audit` on what `read_labelled` gave, with its groups. `options` are those of `audit`."""
    require_classes(rows)
    return audit(rows.inputs, rows.labels, model, groups=rows.groups, **options)


def ranked_rows(rows: Labelled, found: Audit) -> pa.Table:
    """The file's rows, most doubtful first, with their place, doubt, suggested label and number of conflict."""
    table, conflict = rows.table, np.zeros(len(rows.table), dtype=np.int64)
    for number, (members, _) in enumerate(found.conflicts, start=1):
        conflict[members] = number
    added: dict[str, Any] = {} if table.origins is None else {"file": table.origins}
    added |= {"line": table.lines, "doubt": found.doubt, "suggested": found.suggested}
    return with_columns(table, added | {"conflict": pa.array(conflict, mask=conflict == 0)}).take(found.ranking)


def place_of(rows: Labelled, row: int) -> str:
    table = rows.table
    return str(table.lines[row]) if table.origins is None else f"{table.origins[row]}:{table.lines[row]}"


def text_of(rows: Labelled, row: int) -> str:
    """A row's input as the file has it."""
    names = [rows.table.find(name) or "sequence" for name in rows.schema.columns]
    return ", ".join(rows.table.cells.column(name)[row].as_py() for name in names)
