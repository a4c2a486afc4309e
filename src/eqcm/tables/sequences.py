"""FASTA, and one string a line."""

import io
import logging
import re
from collections import deque
from collections.abc import Iterator

import numpy as np

from eqcm.tables.table import Table, quoted, text_table
from eqcm.tables.text import LONGEST_LINE

log = logging.getLogger(__name__)

CHUNK_CHARACTERS = 1 << 20


def looks_like_fasta(start: str) -> bool:
    """A ``>`` line comes first, or after comments or a short title, and a line of residues follows it."""
    lines = [text for line in start[:10_000].split("\n") if (text := line.strip()) and text[0] not in "#;!"]
    return any(
        line.startswith(">") and (number == 0 or re.fullmatch(r"[A-Za-z*. -]+", following))
        for number, (line, following) in enumerate(zip(lines[:4], [*lines[1:], ""], strict=False))
    )


def read_fasta(blocks: Iterator[str], source: str) -> Iterator[Table]:
    from Bio.SeqIO.FastaIO import SimpleFastaParser  # slow to import

    starts: deque[int] = deque()
    records: list[tuple[str, str, str]] = []
    size = 0

    def chunk() -> Table:
        names = ("id", "description", "sequence")
        cells = text_table({name: [record[k] for record in records] for k, name in enumerate(names)})
        return Table(source, cells, np.array([starts.popleft() for _ in records], dtype=np.int64), "fasta")

    for title, sequence in SimpleFastaParser(_record_lines(blocks, source, starts)):
        name, _, description = title.replace("\t", " ").strip().partition(" ")
        records.append((name, description, sequence.replace("\t", "")))
        size += len(title) + len(sequence) + 1
        if size > CHUNK_CHARACTERS:
            yield chunk()
            records, size = [], 0
    yield chunk()


def _record_lines(blocks: Iterator[str], source: str, starts: deque[int]) -> Iterator[str]:
    """The lines without comments (Pearson's and BLAST's), noting where each record starts."""
    begun = told = False
    length = 0
    for number, raw in enumerate((line for block in blocks for line in io.StringIO(block)), 1):
        line = raw.strip()
        if not line or line[0] in "#;!":
            continue
        if line[0] == ">":
            starts.append(number)
            begun, length = True, 0
        elif begun and (length := length + len(line)) > LONGEST_LINE:
            raise ValueError(
                f"{source}, line {starts[-1]}: this record is longer than the limit of {LONGEST_LINE:,} symbols. "
                "Cut it into the windows that you want to classify."
            )
        elif not begun and not told:
            log.warning("%s: skipped the text above the first '>' line: %s.", source, quoted(line))
            told = True
        yield line
    if not begun:
        raise ValueError(f"{source} has no '>' line, so it is not FASTA. For one string a line, give --format lines.")


def read_lines(blocks: Iterator[str], source: str) -> Iterator[Table]:
    line = 1
    for block in blocks:
        strings = block.split("\n")[:-1]
        yield Table(source, text_table({"sequence": strings}), np.arange(line, line + len(strings)), "lines")
        line += len(strings)
