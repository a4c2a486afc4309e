"""Features as a sparse matrix, and the one pass over it from which every fit is made."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy import uint64 as index
from scipy.sparse import csr_array

from eqcm.arrays import Floats, Singles
from eqcm.jit import kernel
from eqcm.tiles import LINE, aligned_empty, load_like, store, zero_line

Map = Callable[..., Iterable[Any]]  # `map`, or that of a pool of threads

_ENTRIES_A_TASK, _MOST_TASKS = 200_000, 8


def compressed(features: Singles, usual: Singles) -> csr_array:
    """The differences from each column's `usual` value."""
    return csr_array(_compress(features, usual), shape=features.shape)


def in_lines(*parts: Floats | Singles) -> Singles:
    """Columns side by side, as `Centred.sweep` takes them: followed by zeros up to a whole number of cache lines."""
    width = sum(part.shape[1] for part in parts)
    padded = aligned_empty((len(parts[0]), width + -width % LINE), np.float32)
    padded[:, width:] = 0
    np.concatenate(parts, axis=1, out=padded[:, :width], casting="same_kind")
    return padded


@dataclass(frozen=True, eq=False)
class Centred:
    """The matrix X = `entries` - `centre`, which is never formed."""

    entries: csr_array
    centre: Singles
    squares: Floats  # about the mean square of each column
    each: Map

    def times(self, weights: Floats) -> Floats:
        return np.asarray(self.entries @ weights.astype(np.float32) - self.centre @ weights)

    def sweep(self, weights: Singles, precisions: Singles, pulls: Singles) -> tuple[Singles, Singles]:
        """X w and X'(pulls - precisions * X w). Each column of w is a problem, and a line of them costs as one."""
        entries, lanes = self.entries, range(0, weights.shape[1], LINE)
        # The shares depend on the size alone, so that sums round alike on any number of threads.
        shares = 2 ** max(min(entries.nnz // _ENTRIES_A_TASK, _MOST_TASKS // len(lanes)).bit_length() - 1, 0)
        indices, slopes = aligned_empty(pulls.shape, np.float32), aligned_empty((shares, *weights.shape), np.float32)
        arrays = entries.indptr, entries.indices, entries.data, self.centre, weights, precisions, pulls, indices

        def run(task: tuple[int, int]) -> None:
            share, lane = task
            _sweep(*arrays, slopes[share], len(pulls) * share // shares, len(pulls) * (share + 1) // shares, lane)

        each = self.each if entries.nnz * len(lanes) >= 2 * _ENTRIES_A_TASK else map
        list(each(run, product(range(shares), lanes)))
        return indices, slopes.sum(axis=0) if shares > 1 else slopes[0]


@kernel
def _compress(features: Singles, usual: Singles) -> tuple[Any, Any, Any]:
    rows, columns = features.shape
    values, places = np.empty(features.size + 1, np.float32), np.empty(features.size + 1, np.int32)
    starts, count = np.zeros(rows + 1, np.int32), 0
    for row in range(rows):
        for column in range(columns):
            value = features[row, column] - usual[column]
            values[index(count)], places[index(count)] = value, column
            count += value != 0  # a branch here could not be predicted
        starts[row + 1] = count
    return values[:count].copy(), places[:count].copy(), starts


@kernel
def _sweep(
    starts: Any,
    places: Any,
    values: Singles,
    centre: Singles,
    weights: Singles,
    precisions: Singles,
    pulls: Singles,
    indices: Singles,
    slopes: Singles,
    start: int,
    stop: int,
    lane: int,
) -> None:
    width = weights.shape[1]
    shift = total = zero = zero_line()
    for column in range(len(centre)):
        shift -= load_like(zero, weights, column * width + lane) * centre[column]
        store(slopes, column * width + lane, zero)
    for row in range(start, stop):
        first, last, own = index(starts[row]), index(starts[row + 1]), row * width + lane
        newer, older = shift, zero  # two sums by turns, so that neither waits for its last addition
        for entry in range(first, last):
            newer, older = older + load_like(zero, weights, places[entry] * width + lane) * values[entry], newer
        store(indices, own, newer + older)
        push = load_like(zero, pulls, own) - load_like(zero, precisions, own) * (newer + older)
        total += push
        for entry in range(first, last):
            place = places[entry] * width + lane
            store(slopes, place, load_like(zero, slopes, place) + push * values[entry])
    for column in range(len(centre)):
        place = column * width + lane
        store(slopes, place, load_like(zero, slopes, place) - total * centre[column])
