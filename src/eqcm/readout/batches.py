"""Cutting a sample that is too large to hold as features."""

import numpy as np

from eqcm.arrays import Ints
from eqcm.readout.design import differences, usual_values
from eqcm.readout.operators import Operators
from eqcm.readout.sample import Sample

_FEWEST_ROWS, MOST_ROWS, _ENTRIES = 4000, 20_000, 10**7  # of a batch, whose features then take about 100 MB
_ROWS_COUNTED, _FEWEST_UNITS, _ROWS_A_CLASS = 64, 32, 500


def batches(operators: Operators, sample: Sample) -> list[Ints]:
    """The inputs of each batch. The first decides the prior, so it holds many units and enough of every class."""
    size = _FEWEST_ROWS
    if len(sample) > size:
        counted = sample.part(np.arange(_ROWS_COUNTED))
        entries = differences(operators, usual_values(operators, sample), counted).nnz
        size = int(np.clip(_ENTRIES * _ROWS_COUNTED / (entries + 1), _FEWEST_ROWS, MOST_ROWS))
    # Units stay whole, except that large ones take turns, a piece at a time.
    turns = _ranks(sample.units) // max(size // _FEWEST_UNITS, 1)
    order = np.argsort(turns, kind="stable")
    pieces = (turns * len(sample) + sample.units)[order]
    batch = pieces.searchsorted(pieces) * max(round(len(sample) / size), 1) // len(sample)
    if sample.classes > 1:
        batch[_ranks(sample.totals.argmax(axis=1)[order]) < min(_ROWS_A_CLASS, size / (2 * sample.classes))] = 0
    return [np.sort(order[batch == number]) for number in np.unique(batch)]


def _ranks(values: Ints) -> Ints:
    """How many equal values come before each."""
    order, ranks = np.argsort(values, kind="stable"), np.empty_like(values)
    ranks[order] = np.arange(len(values)) - values[order].searchsorted(values[order])
    return ranks
