"""Rows of z: checking them, finding the distinct ones, and looking them up in a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Floats, Ints
from eqcm.engines.base import Expectations
from eqcm.physics.limits import require_sites


def require_patterns(z: Floats) -> None:
    require_sites("z", z.shape[1], "Cut the input into windows.")
    if not (z.min() >= -1 and z.max() <= 1):
        row, site = np.argwhere(~(np.abs(z) <= 1))[0]
        value = "NaN" if np.isnan(z[row, site]) else z[row, site]
        raise ValueError(
            f"z must lie in [-1, 1], but z[{row}, {site}] is {value}. Encode or rescale the input first; "
            "0 stands for an unknown answer."
        )


def distinct(z: Floats) -> tuple[Ints, Ints]:
    """The first row of each distinct pattern, and for each row the number of its pattern."""
    sites, magnitudes = z.shape[1], np.abs(z)
    keys: NDArray[Any]
    if sites <= 52 and (magnitudes == magnitudes.flat[0]).all():
        # Two levels: a row is one whole number, which sorts many times faster than its bytes.
        keys = ((z < 0) @ 2.0 ** np.arange(sites)).astype(np.min_scalar_type(2**sites - 1))
    else:
        keys = np.ascontiguousarray(z + 0.0).view(f"V{z.itemsize * sites}").ravel()  # + 0.0 turns -0.0 into 0.0
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse


@dataclass(frozen=True, eq=False)
class Table:
    """Distinct patterns, of shape (patterns, sites), and their features."""

    patterns: Floats
    features: Expectations

    def find(self, patterns: Floats) -> Ints:
        """The row that holds each pattern, or -1."""
        first, inverse = distinct(np.concatenate([self.patterns, patterns]))
        rows = first[inverse[len(self.patterns) :]]
        return np.where(rows < len(self.patterns), rows, -1)


def take(found: Expectations, rows: Ints) -> Expectations:
    return Expectations(found.values[rows], found.error[rows], found.sampled)


def concatenate(parts: list[Expectations]) -> Expectations:
    values, errors = zip(*((part.values, part.error) for part in parts), strict=True)
    return Expectations(np.concatenate(values), np.concatenate(errors), parts[0].sampled)
