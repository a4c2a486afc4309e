"""Bytes to blocks of whole lines."""

import codecs
import io
from collections.abc import Iterable, Iterator

from charset_normalizer import from_bytes

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
LONGEST_LINE = 1 << 24


def text_blocks(blocks: Iterable[bytes], source: str, encoding: str | None) -> Iterator[str]:
    r"""Non-empty pieces of text that end at a line end, with every line end as ``\n``."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    pending, line = "", 1
    try:
        for text in _decoded(blocks, encoding):
            text = pending + newlines.decode(text).replace("\ufeff", "")
            if "\0" in text:
                line += text.count("\n", 0, text.index("\0"))
                raise ValueError(
                    f"{source}, line {line}: a NUL character, so this is not plain text. "
                    "Save it as CSV, xlsx, Parquet or FASTA, or give --encoding."
                )
            end = text.rfind("\n") + 1
            pending = text[end:]
            if end:
                yield text[:end]
                line += text.count("\n")
            if len(pending) > LONGEST_LINE:
                raise ValueError(f"{source}, line {line}: longer than the limit of {LONGEST_LINE:,} characters.")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise ValueError(
            f"{source}, line {line}: the text cannot be decoded ({error}). Save it as UTF-8, or give --encoding."
        ) from None
    if last := pending + newlines.decode("", final=True):
        yield last.removesuffix("\n") + "\n"


def _decoded(blocks: Iterable[bytes], encoding: str | None) -> Iterator[str]:
    """ASCII says nothing about the encoding, so the first block with another byte decides it."""
    blocks = iter(blocks)
    held = b""
    for block in blocks:
        if encoding is not None or not block.isascii():
            held = block + next(blocks, b"")
            break
        yield block.decode("ascii")
    decoder = codecs.getincrementaldecoder(encoding or _encoding(held))()
    yield decoder.decode(held)
    yield from map(decoder.decode, blocks)
    yield decoder.decode(b"", final=True)


def _encoding(start: bytes) -> str:
    if len(start) > 1 << 20:  # more may follow: cut between characters, in UTF-16 too
        start = start[: (start.rfind(b"\n") + 1) & ~1]
    # Sequences look like noise to the library's ranking, so take its decodable candidates in our order.
    matches = from_bytes(start, cp_isolation=ENCODINGS, threshold=100.0)
    possible = {name for match in matches for name in match.could_be_from_charset}
    return next((name for name in ENCODINGS if name in possible), "utf_8")
