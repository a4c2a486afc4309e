"""Work out from a training table which columns are the input."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eqcm.tables.numbers import is_missing, is_number, read_numbers
from eqcm.tables.schema import Schema
from eqcm.tables.spelling import folded, usual_spellings
from eqcm.tables.table import Table, listed, quoted

log = logging.getLogger(__name__)

PERSON_NAME = re.compile(r"patient|participant|mrn|(patient|participant|subject|donor)[ .-]?(id|no|nr|number)")
IDENTIFIER_NAME = re.compile(
    r"(.*[ .-])?(id|uuid|guid|identifier|accession)|id[ .-].*"
    rf"|(row|record|case|sample) ?(id|no|nr|number)|#|index level \d+|{PERSON_NAME.pattern}"
)
# What `eqcm predict` and `eqcm audit --csv` add. A file that was reviewed and comes back must not learn from them.
OWN_OUTPUTS = {
    ("prediction", "index", "probability"): re.compile(r"(input_)*(prediction|index|probability(_.*)?|undecided)"),
    ("line", "doubt", "suggested", "conflict"): re.compile(r"(input_)*(file|line|doubt|suggested|conflict)"),
}
REMARK_NAME = re.compile(r"name|description|notes?|comments?|remarks?")
SEQUENCE_NAME = re.compile(r"(.* )?(sequences?|seq|peptide|string|word|domain|tokens|dna|rna|protein|epitope)")
SERIAL = r"^[^0-9]{1,20}[0-9][0-9_.-]*$|^[0-9a-fA-F-]{32,36}$"  # P0017, LIDC-IDRI-0078, a UUID
NUMBER_LIKE = r"^[^\pL\pN]{0,2}\pN[\pN., ]*([^\pN]{0,4})$"  # 12 kg, $5, (3.5), <0.1
FEW_VALUES = 12


@dataclass(frozen=True)
class Roles:
    """What the user says about the columns. The rest is worked out from their names and content."""

    label: str | None = None
    group: str | None = None
    sequence: str | None = None
    features: Sequence[str] = ()
    categorical: Sequence[str] = ()
    identifiers: Sequence[str] = ()
    tokens: bool = False
    keep_case: bool = False

    def __post_init__(self) -> None:
        if (self.sequence or self.tokens) and (self.features or self.categorical):
            raise ValueError(
                "A model reads either a sequence (--sequence, --tokens) or feature columns (--feature, --categorical). "
                "Give options of one kind."
            )

    @property
    def named(self) -> list[str]:
        single = [name for name in (self.label, self.group, self.sequence) if name]
        return [*single, *self.features, *self.categorical, *self.identifiers]


def infer_schema(table: Table, roles: Roles, taken: Collection[str] = ()) -> Schema:
    """The input among the table's columns. ``taken`` are the label and group columns."""
    excluded = {*taken, *(table.require(name, "--id") for name in roles.identifiers)}
    categorical = [table.require(name, "--categorical") for name in roles.categorical]
    features = list(dict.fromkeys(table.require(name, "--feature") for name in roles.features))
    sequence = table.require(roles.sequence, "--sequence") if roles.sequence else None
    if clash := [name for name in (*categorical, *features, sequence) if name in excluded]:
        raise ValueError(f"Column {clash[0]!r} cannot be both an input and the label, the group or an identifier.")
    if table.kind in ("fasta", "lines") and not features:
        sequence = sequence or "sequence"
    if sequence is None and not features:
        outputs = [pattern for names, pattern in OWN_OUTPUTS.items() if all(map(table.find, names))]
        excluded |= {name for name in table.names for pattern in outputs if pattern.fullmatch(name)}
        candidates = [name for name in table.names if name not in excluded]
        sequence, features = _choose(table, candidates, categorical, roles.tokens)
    if sequence is not None:
        case = None if roles.keep_case else _letter_case(table.filled(sequence), table.kind)
        schema = Schema([sequence], sequence=True, tokens=roles.tokens, case=case, keep_case=roles.keep_case)
        return schema if roles.tokens else _with_symbols(schema, table)
    features += [name for name in categorical if name not in features]
    categories = {
        name: sorted(set(merged_spellings(table, name, roles.keep_case).values()) - {""})
        for name in features
        if name in categorical or not _is_numeric(table, name)
    }
    return Schema(features, categories=categories, keep_case=roles.keep_case)


def _with_symbols(schema: Schema, table: Table) -> Schema:
    cells = schema.strings(table)
    lengths = pc.utf8_length(cells).unique()
    symbols = "".join(sorted(set("".join(cells.to_pylist()))))
    return replace(schema, symbols=symbols, length=lengths[0].as_py() if len(lengths) == 1 else None)


def _choose(table: Table, candidates: list[str], categorical: list[str], tokens: bool) -> tuple[str | None, list[str]]:
    """A sequence column, or else feature columns."""
    present = {name: cells for name in candidates if len(cells := _present(table.column(name)))}
    usable = [name for name in present if name in categorical or not _is_identifier(name, present[name])]
    usable = [name for name in usable if name in categorical or not REMARK_NAME.fullmatch(folded(name))] or usable
    if not usable:
        raise ValueError(
            f"{table.source} has no column to learn from: {listed(table.names)} are labels, identifiers or empty. "
            "Name the input with --sequence or --feature."
        )
    texts = [name for name in usable if name not in categorical and _is_free_text(name, present[name], len(usable))]
    named = [name for name in texts if SEQUENCE_NAME.fullmatch(folded(name))]
    sequences = named or [name for name in texts if len(usable) == 1 or _is_biological(present[name])]
    if len(sequences) == 1 and not categorical:
        return sequences[0], []
    if texts:
        raise ValueError(
            f"{table.source}: column {texts[0]!r} holds free text such as {quoted(present[texts[0]][0].as_py())}, "
            "beside other columns. Say what it is: --sequence (the only input), --id (no input) or --categorical."
        )
    if tokens:
        raise ValueError(f"{table.source}: name the column of tokens with --sequence. There are {listed(usable)}.")
    return None, usable


def _present(cells: pa.Array) -> pa.Array:
    return cells.filter(pc.not_equal(cells, ""))


def _share(flags: pa.Array) -> float:
    return float(flags.true_count / max(1, len(flags)))


def _is_identifier(name: str, cells: pa.Array) -> bool:
    distinct = len(cells.unique())
    if IDENTIFIER_NAME.fullmatch(folded(re.sub(r"(?<=[a-z])(?=I[Dd]$)", " ", name))):
        return True
    if SEQUENCE_NAME.fullmatch(folded(name)):
        return False
    if distinct == len(cells) and _share(pc.match_substring_regex(cells, r"^[0-9]{1,18}$")) == 1:
        steps = np.diff(np.sort(cells.cast(pa.int64()).to_numpy()))
        return name.startswith("unnamed ") or (distinct > FEW_VALUES and bool(np.median(steps) == 1))
    varied = distinct > max(FEW_VALUES, len(cells) // 10) or distinct == len(cells) > 2
    return varied and _share(pc.match_substring_regex(cells, SERIAL)) == 1 and _share(is_number(cells)) < 0.5


def _is_free_text(name: str, cells: pa.Array, columns: int) -> bool:
    """Whether a column holds strings to look into, rather than numbers or a few categories."""
    if SEQUENCE_NAME.fullmatch(folded(name)) and (columns == 1 or folded(name) in ("sequence", "seq")):
        return True
    cells = cells.filter(pc.invert(is_missing(cells)))
    if _share(pc.or_(is_number(cells), pc.match_substring_regex(cells, NUMBER_LIKE))) > 0.5:
        return columns == 1 and _share(pc.match_substring_regex(cells, r"^0[0-9]+$")) > 0  # bit strings, codes
    distinct = len(cells.unique())
    if columns == 1 or distinct > max(FEW_VALUES, min(len(cells) // 2, 1_000)):
        return True
    if SEQUENCE_NAME.fullmatch(folded(name)) and distinct > 4 * FEW_VALUES:  # each was measured several times
        return True
    return distinct > FEW_VALUES and _share(pc.greater(pc.utf8_length(cells), 4)) == 1 and _is_biological(cells)


def _is_numeric(table: Table, name: str) -> bool:
    """Numbers with a stray word among them are refused, but a few codes such as 1, 2, 3+ are categories."""
    cells = table.column(name)
    cells = cells.filter(pc.invert(is_missing(cells)))
    numbers = is_number(cells)
    if words := numbers.false_count:
        many = len(cells.unique()) > FEW_VALUES
        mostly_numbers = _share(pc.or_(numbers, pc.match_substring_regex(cells, NUMBER_LIKE))) > 0.5
        if not mostly_numbers or not (many or (words == 1 and numbers.true_count > 1)):
            return False
    read_numbers(table, name, "Correct it, or name the column in --categorical or --id.")
    return bool(len(cells))


def _letters(cells: pa.Array, letters: str) -> float:
    """The share of the characters that are among ``letters``, in either case."""
    counts = Counter("".join(cells[:2_000].to_pylist()).upper())
    return sum(counts[letter] for letter in letters) / max(1, counts.total())


def _is_biological(cells: pa.Array) -> bool:
    residues = _letters(cells, "ACDEFGHIKLMNPQRSTVWYX-*") > 0.995
    single_case = _share(pc.or_(pc.utf8_is_upper(cells), pc.utf8_is_lower(cells))) > 0.99
    return _letters(cells, "ACGTUN-") > 0.95 or (residues and single_case)


def _letter_case(cells: pa.Array, kind: str) -> str | None:
    """Case means nothing in DNA and proteins. Strings that are all in one case keep new strings to it."""
    upper, lower = (_share(pc.equal(cells, change(cells))) == 1 for change in (pc.utf8_upper, pc.utf8_lower))
    if upper and lower:
        return None
    if upper or kind == "fasta" or _is_biological(cells):
        return "upper"
    return "lower" if lower else None


def merged_spellings(table: Table, name: str, keep_case: bool) -> dict[str, str]:
    """Each of a column's values with its usual spelling. Says which were merged."""
    counts = {entry["values"]: entry["counts"] for entry in table.column(name).value_counts().to_pylist()}
    spelling = usual_spellings(counts, keep_case)
    if merged := [f"{quoted(value)} as {quoted(usual)}" for value, usual in spelling.items() if value != usual]:
        log.info("%s: in column %r, read %s (--keep-case keeps them apart).", table.source, name, ", ".join(merged[:5]))
    return spelling
