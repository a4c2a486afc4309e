"""The features that classical models usually get: n-gram counts, symbols by position, one-hot and ranked columns."""

import numpy as np
from scipy.sparse import csr_matrix, hstack

from eqcm.arrays import Hashes, Ints
from eqcm.encoding.inputs import Column, Inputs, Sequences, hash_symbols

Pair = tuple[csr_matrix, csr_matrix]  # training rows, test rows
Terms = tuple[Ints, Hashes]  # the row and the key of each occurrence

_FEW_VALUES = 12
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def classical_views(train: Inputs, test: Inputs) -> dict[str, Pair]:
    """Alternative sets of non-negative features. Vocabularies and ranks come from the training rows alone."""
    sizes = len(train), len(test)
    if isinstance(train, Sequences) and isinstance(test, Sequences):
        grams = _counts(_grams(train), _grams(test), sizes)
        if np.ptp(train.lengths):
            return {"1-3-grams": grams}
        places = _counts(_places(train), _places(test), sizes)
        return {"positions": places, "1-3-grams": grams, "positions and 1-3-grams": _beside([places, grams])}
    assert not isinstance(train, Sequences)
    assert not isinstance(test, Sequences)
    views: dict[str, list[Pair]] = {"one-hot columns": [], "ranked columns": []}
    for seen, new in zip(train.columns, test.columns, strict=True):
        ordered, few = seen.kind != "category", len(np.unique(seen.values)) <= _FEW_VALUES
        one_hot = _counts((np.arange(sizes[0]), seen.hashes()), (np.arange(sizes[1]), new.hashes()), sizes)
        ranked = (_ranks(seen, seen), _ranks(seen, new)) if ordered else one_hot
        views["one-hot columns"].append(one_hot if few else ranked)
        views["ranked columns"].append(ranked)
    return {name: _beside(parts) for name, parts in views.items()}


def _grams(rows: Sequences) -> Terms:
    """Runs of one to three symbols, where a row's start and end count as symbols."""
    edges = np.repeat(rows.offsets, 2)[1:-1]
    symbols = np.insert(hash_symbols(rows.alphabet)[rows.codes], edges, np.tile(np.array([1, 2], np.uint64), len(rows)))
    owner = np.repeat(np.arange(len(rows)), rows.lengths + 2)
    keys, owners, found = symbols, [owner], [symbols]
    for shift in (1, 2):
        keys = keys[:-1] * _MIXER + symbols[shift:]
        inside = owner[:-shift] == owner[shift:]
        owners.append(owner[shift:][inside])
        found.append(keys[inside])
    return np.concatenate(owners), np.concatenate(found)


def _places(rows: Sequences) -> Terms:
    owner = np.repeat(np.arange(len(rows)), rows.lengths)
    position = (np.arange(len(owner)) - rows.offsets[owner]).astype(np.uint64)
    return owner, hash_symbols(rows.alphabet)[rows.codes] + position


def _counts(train: Terms, test: Terms, sizes: tuple[int, int]) -> Pair:
    vocabulary = np.unique(train[1])

    def matrix(rows: Ints, keys: Hashes, size: int) -> csr_matrix:
        columns = np.searchsorted(vocabulary, keys) % len(vocabulary)
        known = vocabulary[columns] == keys
        return csr_matrix((np.ones(known.sum()), (rows[known], columns[known])), shape=(size, len(vocabulary)))

    return matrix(*train, sizes[0]), matrix(*test, sizes[1])


def _ranks(seen: Column, column: Column) -> csr_matrix:
    """The share of training values below and above each value, and whether it is missing."""
    ordered, missing = np.sort(seen.values[~np.isnan(seen.values)]), np.isnan(column.values)
    below = sum(np.searchsorted(ordered, column.values, side) for side in ("left", "right")) / max(1, 2 * len(ordered))
    rank = np.where(missing, 0.5, below)
    return csr_matrix(np.column_stack([rank, 1 - rank, missing]))


def _beside(parts: list[Pair]) -> Pair:
    return hstack([train for train, _ in parts], "csr"), hstack([test for _, test in parts], "csr")
