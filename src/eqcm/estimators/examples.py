"""The training set, with equal rows merged and related rows tied together."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Floats, Hashes, Ints
from eqcm.encoding import Encoder
from eqcm.encoding.inputs import Inputs, hash_symbols, scramble
from eqcm.encoding.symbols import as_symbol, factorize
from eqcm.estimators.links import LARGEST_SHARE, codes_of, joined_by
from eqcm.readout.ridge import FOLDS


@dataclass(frozen=True, eq=False)
class Examples:
    """Weighted rows. Those that share a unit must never be used to test one another.

    A unit is a hash of content, so folds depend neither on the rows' order nor on their chunking.
    """

    inputs: Inputs
    y: NDArray[Any]  # places in `classes_`, or numbers to regress on
    weights: Floats
    units: Hashes
    groups: Hashes  # a hash of the user's own group, or 0

    def take(self, rows: Ints) -> "Examples":
        return Examples(self.inputs.take(rows), self.y[rows], self.weights[rows], self.units[rows], self.groups[rows])

    def joined(self, other: Self) -> "Examples":
        return Examples(
            self.inputs.joined(other.inputs),  # type: ignore[arg-type]  # one schema, one type
            np.concatenate([self.y, other.y]),
            np.concatenate([self.weights, other.weights]),
            np.concatenate([self.units, other.units]),
            np.concatenate([self.groups, other.groups]),
        )

    def merged(self) -> "Examples":
        """Sort the rows, and add up the weights of those that are the same in all else."""
        keys = (self.groups, self.y, self.inputs.fingerprints(), self.units)
        order = np.lexsort(keys)
        differs = np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0)
        starts = np.flatnonzero(np.append(True, differs))
        weights = np.add.reduceat(self.weights[order], starts)
        return replace(self.take(order[starts]), weights=weights)

    def recur(self, typical: Inputs) -> bool:
        """Whether equal inputs are separate observations rather than copies, as there are few inputs to be had.

        `typical` holds made-up rows with the same frequencies, which then mostly turn out to be real ones.
        """
        distinct = np.unique(self.inputs.fingerprints())
        if len(distinct) <= 16 and self.weights.sum() >= 5 * len(distinct):
            return True
        return bool(
            self.weights.sum() >= 1.5 * len(distinct) and np.isin(typical.fingerprints(), distinct).mean() > 0.5
        )

    def apart(self) -> "Examples":
        """Untie equal inputs, so that a unit is a group, or else a row. Very many equal rows go several at a time."""
        if self.groups.any():
            return replace(self, units=np.where(self.groups, self.groups, self.units)).merged()
        most = max(1000, 20 * len(np.unique(self.inputs.fingerprints())))
        pieces = np.ceil(self.weights / max(self.weights.sum() / most, 1) - 1e-9).clip(min=1).astype(np.intp)
        units = scramble(np.arange(pieces.sum(), dtype=np.uint64))
        order = units.argsort()
        rows = np.repeat(np.arange(len(pieces)), pieces)[order]
        return replace(self.take(rows), weights=(self.weights / pieces)[rows], units=units[order])

    def added_to(self, earlier: Self | None, encoder: Encoder) -> "Examples":
        """Return all the rows so far, in the least room that `encoder` allows."""
        rows: Examples
        coarse = encoder.coarsen(self.inputs)
        if coarse is not None:
            rows = replace(self, inputs=coarse, units=self.units % np.uint64(FOLDS), groups=np.zeros_like(self.groups))
            return (rows if earlier is None else earlier.joined(rows)).merged()
        if earlier is None:
            return self.merged()
        rows = earlier.joined(self)
        return replace(rows, units=_link(rows.inputs.fingerprints(), rows.units)).merged()


def ties(inputs: Inputs, groups: Any, salt: int) -> tuple[Hashes, Hashes]:
    """Each row's unit and group. A unit joins rows that are equal or in one group, also through a chain of these."""
    if groups is None:
        return scramble(inputs.fingerprints() + np.uint64(salt)), np.zeros(len(inputs), np.uint64)
    groups = np.asarray(groups)
    if groups.shape != (len(inputs),):
        raise ValueError(f"groups must have shape ({len(inputs)},), one a row, got {groups.shape}.")
    distinct, codes = factorize(groups.tolist())
    hashes = scramble(hash_symbols(map(as_symbol, distinct)) + np.uint64(salt))[codes]
    return _link(inputs.fingerprints(), hashes), hashes


def _link(contents: Hashes, groups: Hashes) -> Hashes:
    equal = codes_of(contents)
    sets = joined_by(equal, codes_of(groups))
    # A few common inputs may join most groups, and leave nothing to hold out. Each then goes with one of its groups.
    sets = equal if np.bincount(sets).max() > LARGEST_SHARE * len(sets) else sets
    least = np.full(sets.max() + 1, np.iinfo(np.uint64).max, dtype=np.uint64)
    np.minimum.at(least, sets, groups)
    return np.take(least, sets)
