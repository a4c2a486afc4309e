"""Made-up inputs that keep how often each symbol or value occurs in each place, and nothing of any one row."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Floats, Ints
from eqcm.encoding.inputs import Column, Inputs, Sequences, Table, offsets_of, without_unused

MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 256, 16, 30_000
_END = 4  # of ragged sequences, so many symbols at each end keep their own frequencies
_MOST_READ = 20_000


def shuffled(inputs: Inputs, weights: Floats) -> Inputs:
    """Up to 256 rows in which each position or column is drawn by itself from the weighted `inputs`."""
    rng = np.random.default_rng(0)
    if len(inputs) > _MOST_READ:
        inputs = inputs.take(np.sort(rng.choice(len(inputs), _MOST_READ, p=weights / weights.sum())))
        weights = np.ones(_MOST_READ)
    width = len(inputs.columns) if isinstance(inputs, Table) else max(inputs.lengths.mean(), 1)
    count = int(np.clip(_MOST_CELLS / width, _FEWEST_ROWS, MOST_ROWS))
    if isinstance(inputs, Table):
        return replace(inputs, columns=tuple(_shuffled_column(c, weights, count, rng) for c in inputs.columns))
    offsets = offsets_of(_draw(inputs.lengths, weights, count, rng))
    aligned = not np.ptp(inputs.lengths)
    given, wanted = _places(inputs.offsets, aligned), _places(offsets, aligned)
    codes, cell_weights = np.empty(len(wanted), np.int32), np.repeat(weights, inputs.lengths)
    sources, targets = _members(given), _members(wanted)
    for place, cells in targets.items():
        codes[cells] = _draw(inputs.codes[sources[place]], cell_weights[sources[place]], len(cells), rng)
    return Sequences(inputs.kind, *without_unused(inputs.alphabet, codes), offsets)


def places_from_ends(offsets: Ints, end: int) -> Ints:
    """For each symbol: 1, 2, ... from the start of its row, -1, -2, ... from the end, and 0 further in than `end`."""
    lengths, cells = np.diff(offsets), np.arange(offsets[-1])
    forward, backward = cells + 1 - np.repeat(offsets[:-1], lengths), cells - np.repeat(offsets[1:], lengths)
    nearer = np.where(forward <= -backward, forward, backward)
    return np.where(np.abs(nearer) <= end, nearer, 0)


def _shuffled_column(column: Column, weights: Floats, count: int, rng: np.random.Generator) -> Column:
    values = _draw(column.values, weights, count, rng)
    if column.kind != "category":
        return replace(column, values=values)
    filled = ~np.isnan(values)
    levels, values[filled] = without_unused(column.levels, values[filled].astype(np.int32))
    return replace(column, values=values, levels=levels)


def _places(offsets: Ints, aligned: bool) -> Ints:
    return places_from_ends(offsets, offsets[1] if aligned else _END)


def _members(places: Ints) -> dict[int, Ints]:
    order = np.argsort(places, kind="stable")
    names, starts = np.unique(places[order], return_index=True)
    return dict(zip(names.tolist(), np.split(order, starts)[1:], strict=True))


def _draw(values: NDArray[Any], weights: Floats, count: int, rng: np.random.Generator) -> NDArray[Any]:
    """Evenly spaced quantiles, in random order: frequencies come out right to 1 / count."""
    order = np.argsort(values, kind="stable")
    cumulative = np.cumsum(weights[order])
    steps = (np.arange(count) + 0.5 - 1e-7) / count  # off the ties, where rounding would decide
    return rng.permutation(values[order[np.searchsorted(cumulative, steps * cumulative[-1])]])
