"""The initial state as a few real unit vectors with weights, which a pure-state method evolves one by one.

rho_0 is a mixture of basis states. The likeliest are members as they are. The rest are dropped if they weigh little
enough. Past 12 mixed sites they may instead be stood in for by random vectors with amplitudes +-sqrt(probability).
"""

import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Floats, Longs
from eqcm.engines.base import Refusal
from eqcm.physics.states import basis_index, mixed_sites, mixture

MAX_MEMBERS = 4096
_RISK = 1e-9  # the chance that a random estimate of one feature misses its bound


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The basis states `indices`, then random vectors up to `len(weights)` members; `error` is a feature's bound."""

    z: Floats
    indices: Longs
    weights: Floats
    error: float

    def write(self, first: int, rows: NDArray[Any], unit: float = 1.0) -> None:
        """Put the members from `first` on, times `unit`, into the zeroed `rows`."""
        basis = self.indices[first : first + len(rows)]
        rows[np.arange(len(basis)), basis] = unit
        if len(basis) < len(rows):
            indices, probabilities = mixture(self.z)
            probabilities[np.isin(indices, self.indices)] = 0
            amplitudes = unit * np.sqrt(probabilities / probabilities.sum())
            for row in range(len(basis), len(rows)):
                random = np.random.default_rng([zlib.crc32((self.z + 0.0).tobytes()), first + row])
                rows[row, indices] = amplitudes * random.choice([-1, 1], len(indices))


def ensemble(z: Floats, tol: float) -> Ensemble:
    """The fewest members whose error leaves enough of `tol` for their evolution."""
    if not mixed_sites(z):
        return Ensemble(z, basis_index(z[None]), np.ones(1), 0.0)
    allowed = max(0.3 * tol, tol - 2e-4)
    indices, weights, unlisted, unlisted_squares = _likeliest(z)
    # With h basis states kept: the weight of the rest, and the sum of its squared probabilities.
    rest, squares = _tail_sums(weights) + unlisted, _tail_sums(weights**2) + unlisted_squares
    kept, samples = np.arange(len(rest)), np.zeros(len(rest))
    if unlisted:
        # Hutchinson's estimate with R vectors misses by e with chance below 2 exp(-R e^2 / (8 |A|_F^2 + 8 e |A|_2))
        # (Cortinovis and Kressner, 2022). For a Pauli string, |A|_F^2 <= squares and |A|_2 <= 2 * largest.
        confidence, largest = 8 * math.log(2 / _RISK), np.append(weights, weights[-1])
        samples = np.ceil(confidence * (squares + 2 * allowed * largest) / allowed**2) * (rest > allowed)
    members = np.where((rest <= allowed) | (samples > 0), kept + samples, np.inf)
    members[members == 0] = np.inf
    best = int(members.argmin())
    if members[best] > MAX_MEMBERS:
        reachable = _sampling_error(squares[:-1], largest[:-1], confidence / (MAX_MEMBERS - kept[:-1])).min()
        reachable = min(reachable, rest[-1])
        raise Refusal(
            f"{mixed_sites(z)} mixed sites are past the 12 that are exact, and an estimate from {MAX_MEMBERS} states "
            f"misses tol={tol:g}; tol={1.1 * min(reachable / 0.3, reachable + 2e-4):.1e} could be met"
        )
    count = int(samples[best])
    error = _sampling_error(squares[best], largest[best], confidence / count) if count else rest[best]
    return Ensemble(
        z, indices[:best], np.append(weights[:best], np.full(count, rest[best] / max(count, 1))), float(error)
    )


def largest_ensemble(patterns: Floats, tol: float) -> Ensemble:
    """As a rule that of the least pure pattern. Those past the exact limit may be refused, so they count apart."""
    purity, inexact = np.log1p(patterns**2).sum(axis=1), mixed_sites(patterns) > math.log2(MAX_MEMBERS)
    found = (ensemble(patterns[kind][purity[kind].argmin()], tol) for kind in (inexact, ~inexact) if kind.any())
    return max(found, key=lambda members: len(members.weights))


def member_counts(patterns: Floats, most: float = MAX_MEMBERS) -> Floats:
    """For each pattern, its number of basis states, or `most` if that is less."""
    return np.minimum(2.0 ** mixed_sites(patterns), most)


def _likeliest(z: Floats) -> tuple[Longs, Floats, float, float]:
    """The heaviest `MAX_MEMBERS` basis states in order, and the summed weights and squared weights of all others."""
    indices, weights = basis_index(z[None]), np.ones(1)
    unlisted = unlisted_squares = 0.0
    mixed = np.flatnonzero(np.abs(z) < 1)
    for start in range(0, len(mixed), 6):
        doubts = np.ones_like(z)
        doubts[mixed[start : start + 6]] = np.abs(z[mixed[start : start + 6]])
        flips, chances = mixture(doubts)
        indices, weights = (indices[:, None] ^ flips).ravel(), np.outer(weights, chances).ravel()
        order = np.argsort(-weights, kind="stable")
        left_out = weights[order[MAX_MEMBERS:]]
        unlisted += left_out.sum()
        unlisted_squares = float(unlisted_squares * (chances @ chances) + left_out @ left_out)
        indices, weights = indices[order[:MAX_MEMBERS]], weights[order[:MAX_MEMBERS]]
    return indices, weights, unlisted, unlisted_squares


def _tail_sums(values: Floats) -> Floats:
    return np.append(np.cumsum(values[::-1])[::-1], 0.0)


def _sampling_error(squares: Any, largest: Any, ratio: Any) -> Any:
    """The e that solves e^2 = ratio * (squares + 2 e largest)."""
    return ratio * largest + np.sqrt((ratio * largest) ** 2 + ratio * squares)
