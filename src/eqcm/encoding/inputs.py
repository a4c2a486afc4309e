"""The two forms of input that every encoder receives: sequences of symbols, and tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Floats, Hashes, Ints

ColumnKind: TypeAlias = Literal["number", "ordinal", "category"]


@dataclass(frozen=True)
class Heading:
    """How a column was read in training. `levels` is the order of an ordinal column."""

    name: str
    kind: ColumnKind
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    """How the training inputs were read, so that later ones are read the same way."""

    kind: Literal["strings", "tokens", "table"]
    columns: tuple[Heading, ...] = ()
    image: tuple[int, ...] = ()  # the shape of a picture, if the columns are its regions


@dataclass(frozen=True, eq=False)
class Sequences:
    """Rows of symbols, end to end: row i is `alphabet[c] for c in codes[offsets[i]:offsets[i + 1]]`."""

    kind: Literal["strings", "tokens"]
    alphabet: tuple[str, ...]  # sorted; it belongs to this batch, not to the training set
    codes: NDArray[np.int32]
    offsets: Ints

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def schema(self) -> Schema:
        return Schema(self.kind)

    def symbols(self, row: int) -> list[str]:
        return [self.alphabet[c] for c in self.codes[self.offsets[row] : self.offsets[row + 1]]]

    def take(self, rows: Ints) -> Self:
        lengths = self.lengths[rows]
        offsets = offsets_of(lengths)
        sources = np.repeat(self.offsets[rows] - offsets[:-1], lengths) + np.arange(offsets[-1])
        alphabet, codes = without_unused(self.alphabet, self.codes[sources])
        return replace(self, alphabet=alphabet, codes=codes, offsets=offsets)

    def joined(self, other: Self) -> Self:
        alphabet = tuple(sorted({*self.alphabet, *other.alphabet}))
        codes = [places_in(alphabet, part.alphabet)[part.codes] for part in (self, other)]
        offsets = np.concatenate([self.offsets, self.offsets[-1] + other.offsets[1:]])
        return replace(self, alphabet=alphabet, codes=np.concatenate(codes), offsets=offsets)

    def fingerprints(self) -> Hashes:
        """Hash each row. Equal rows get equal numbers, whichever batch they come in."""
        positions = np.arange(len(self.codes)) - np.repeat(self.offsets[:-1], self.lengths)
        terms = scramble(hash_symbols(self.alphabet)[self.codes] + positions.view(np.uint64))
        return np.diff(np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])[self.offsets])


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, or places in `levels` (ordered if ordinal, else sorted). NaN is a missing cell."""

    name: str
    kind: ColumnKind
    values: Floats
    levels: tuple[str, ...] = ()

    @property
    def codes(self) -> NDArray[np.int32]:
        """The places in `levels`, with -1 for a missing cell."""
        return np.nan_to_num(self.values, nan=-1).astype(np.int32)

    def joined(self, other: Self) -> Self:
        if self.kind != "category":
            return replace(self, values=np.concatenate([self.values, other.values]))
        levels = tuple(sorted({*self.levels, *other.levels}))
        values = [np.append(places_in(levels, c.levels), np.nan)[c.codes] for c in (self, other)]
        return replace(self, values=np.concatenate(values), levels=levels)

    def hashes(self) -> Hashes:
        if self.kind == "number":
            # Adding zero merges -0.0 with 0.0; no cell is infinite, so that can stand for a gap.
            return scramble(np.nan_to_num(self.values + 0.0, nan=np.inf).view(np.uint64))
        return hash_symbols([*self.levels, ""])[self.codes]


@dataclass(frozen=True, eq=False)
class Table:
    """Records with the same columns."""

    columns: tuple[Column, ...]
    image: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0].values)

    @property
    def schema(self) -> Schema:
        headings = (Heading(c.name, c.kind, c.levels if c.kind == "ordinal" else ()) for c in self.columns)
        return Schema("table", tuple(headings), self.image)

    def take(self, rows: Ints) -> "Table":
        return Table(tuple(replace(c, values=c.values[rows]) for c in self.columns), self.image)

    def joined(self, other: "Table") -> "Table":
        return Table(tuple(a.joined(b) for a, b in zip(self.columns, other.columns, strict=True)), self.image)

    def fingerprints(self) -> Hashes:
        """Hash each row. Equal rows get equal numbers, whichever batch they come in."""
        keys = np.zeros(len(self), np.uint64)
        for column in self.columns:
            keys = scramble(keys + column.hashes())
        return keys


Inputs: TypeAlias = Sequences | Table


def offsets_of(lengths: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.intp)


def places_in(alphabet: Sequence[str], symbols: Iterable[str]) -> NDArray[np.int32]:
    """Look each symbol up in `alphabet`; one that is not there gets -1."""
    place = {symbol: i for i, symbol in enumerate(alphabet)}
    return np.array([place.get(symbol, -1) for symbol in symbols], dtype=np.int32)


def renumber(numbers: NDArray[np.integer]) -> tuple[Ints, NDArray[np.int32]]:
    """Do `np.unique(numbers, return_inverse=True)` without sorting, for small natural numbers."""
    present = np.zeros(int(numbers.max(initial=0)) + 1, dtype=bool)
    present[numbers] = True
    return np.flatnonzero(present), (np.cumsum(present, dtype=np.int32) - 1)[numbers]


def without_unused(alphabet: Sequence[str], codes: NDArray[np.int32]) -> tuple[tuple[str, ...], NDArray[np.int32]]:
    used, codes = renumber(codes)
    return tuple(alphabet[i] for i in used), codes


def hash_symbols(symbols: Iterable[str]) -> Hashes:
    digests = (blake2b(s.encode(errors="surrogatepass"), digest_size=8).digest() for s in symbols)
    return np.frombuffer(b"".join(digests), dtype="<u8")


def scramble(x: Hashes) -> Hashes:
    """SplitMix64's finaliser: a bijection in which every bit affects every other."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
