"""The features of a small sample with their prior, and ridge regression on them in kernel form."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from eqcm.arrays import Floats, Ints, Singles
from eqcm.readout.operators import Operators
from eqcm.readout.relevance import Relevance
from eqcm.readout.sample import Sample

_LEADING, _LEADING_SHARE, _EVEN_SHARE, _QUIRK = 20, 0.5, 0.1, 0.2


class Fit(NamedTuple):
    """index = centred features @ weights + offset."""

    weights: Floats  # (features, outputs)
    offset: Floats  # (outputs,)
    held_out: Floats  # (inputs, outputs)

    def linked(self, scale: float, offset: Floats) -> "Fit":
        return Fit(scale * self.weights, scale * self.offset + offset, scale * self.held_out + offset)


@dataclass(frozen=True, eq=False)
class Design:
    """The columns are the operators' centred features, then mixtures of those, then the quirks of repeated units.

    The mixtures let the evidence favour the main directions in which a table's rows vary, or treat all directions
    alike. A quirk absorbs what the rows of one unit share with no other, so copies cannot pass for a pattern.
    """

    operators: Operators
    columns: Singles
    means: Floats
    variances: Floats
    prior: Floats
    kinds: Ints
    mixing: Floats  # (features that ask one question, mixtures)

    @classmethod
    def of(cls, operators: Operators, sample: Sample) -> "Design":
        operators, features, means, variances = operators.varying(sample.rows)
        prior, kinds, single = operators.prior(variances), len(operators.views), operators.single
        parts, mixing = [(features, prior, operators.kind)], np.zeros((single.sum(), 0))
        scales = np.sqrt(prior * ~operators.where(lambda view: view.secondary))[single]
        if operators.layout.structure.tabular and scales.any():
            plain = features.compress(single, axis=1)
            for kind, (mixture, expected) in enumerate(_mixtures(plain, scales), start=kinds + 1):
                parts.append((plain @ mixture.astype(np.float32), expected, np.full(len(expected), kind)))
                mixing = np.hstack([mixing, mixture])
        total = 1 + sum(part[1].sum() for part in parts[1:])
        repeated = np.flatnonzero(np.bincount(sample.units, sample.counts) > 1.5)
        quirks = (sample.units[:, None] == repeated).astype(np.float32)
        parts.append((quirks, np.full(len(repeated), _QUIRK * total), np.full(len(repeated), kinds)))
        columns, priors, all_kinds = map(np.hstack, zip(*parts, strict=True))
        return cls(operators, columns, means, variances, priors / total, all_kinds, mixing)

    def relevance(self, size: float) -> Relevance:
        """Start from an index whose variance is `size`."""
        structure, blocks = self.operators.layout.structure, self.operators.blocks
        others = ((0, len(self.kinds) - len(blocks)), (0, 0))
        places, questions = (
            np.pad(part[blocks], others, constant_values=-1) for part in (structure.places, structure.questions)
        )
        return Relevance(size * self.prior, self.kinds, places, questions, not structure.tabular)

    def weights(self, by_column: Floats) -> Floats:
        """Fold the mixtures back into the features, and drop the quirks."""
        count = len(self.means)
        weights = by_column[:count].copy()
        weights[self.operators.single] += self.mixing @ by_column[count : count + self.mixing.shape[1]]
        return weights


class Kernel:
    """The covariance of the index between inputs under a prior. `constant` is the variance of the intercept."""

    def __init__(self, design: Design, relevance: Relevance, constant: float) -> None:
        self.design, self.relevance, self.constant = design, relevance, constant
        self._compute()

    def _compute(self) -> None:
        self.scaled = self.design.columns * np.sqrt(self.relevance.variances).astype(np.float32)
        self.gram = (self.scaled @ self.scaled.T).astype(np.float64) + self.constant

    def inverse(self, noise: Floats) -> Floats:
        """(gram + diag(noise))^-1."""
        matrix = self.gram.copy()
        # The floor keeps the single-precision Gram matrix positive.
        matrix.flat[:: len(matrix) + 1] += noise + 1e-5 * (self.gram.diagonal() + self.gram.diagonal().mean())
        factor, _ = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        half, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
        inverse = half + half.T
        inverse.flat[:: len(matrix) + 1] /= 2
        return np.asarray(inverse)

    def adapt(self, duals: Floats, inverses: Floats) -> None:
        """Improve the prior, given inverse @ targets and the sum of the outputs' inverses."""
        used = np.square(self.scaled.T @ duals.astype(np.float32), dtype=np.float64).sum(axis=1)
        allowed = np.einsum("ij,ij->j", inverses.astype(np.float32) @ self.scaled, self.scaled)
        self.relevance.update(used, allowed.clip(min=0).astype(np.float64))
        self._compute()

    def fit(self, duals: Floats, held_out: Floats, inverse: Floats, sample: Sample) -> tuple[Fit, Singles]:
        """The readout, and each input's influence on the log of each prior variance.

        `held_out` leaves a unit out of the ridge, but its labels have also helped to choose the prior. That
        influence is taken out to first order, or the index would look better than it is.
        """
        novel = surprises(inverse, inverse.astype(np.float32) @ self.scaled, sample)
        pairs = list(zip(duals.T.astype(np.float32), (self.scaled.T @ duals.astype(np.float32)).T, strict=True))
        slopes = np.zeros((sample.units[-1] + 1, novel.shape[1]), np.float32)
        for dual, weights in pairs:
            own = sample.by_unit(novel * dual[:, None])
            slopes += own * (weights - own)
        influence = self.relevance.influence(slopes)[sample.units]
        moved = influence * novel
        flattery = [
            np.einsum("ij,ij->i", moved, (weights - sample.by_unit(novel * dual[:, None]))[sample.units])
            for dual, weights in pairs
        ]
        by_column = self.relevance.variances[:, None] * (self.design.columns.T @ duals)
        offset = self.constant * duals.sum(axis=0)
        return Fit(self.design.weights(by_column), offset, held_out - np.column_stack(flattery)), influence


def surprises(inverse: Floats, duals: NDArray[Any], sample: Sample) -> NDArray[Any]:
    """Each target less its prediction from all other units."""
    errors = duals / inverse.diagonal()[:, None].astype(duals.dtype)
    for group in sample.groups:
        errors[group] = np.linalg.solve(inverse[group, group], duals[group])
    return errors


def _mixtures(features: Singles, scales: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Principal components of unit variance, with a prior: the leading ones by size and, if they are few, all alike."""
    sizes, axes = _principal_axes(features * scales)
    axes = axes * scales[:, None] / np.sqrt(sizes)
    leading = sizes[:_LEADING] ** 2
    yield axes[:, :_LEADING], _LEADING_SHARE * leading / leading.sum()
    if 3 * len(sizes) < len(features):
        yield axes, np.full(len(sizes), _EVEN_SHARE / len(sizes))


def _principal_axes(features: Floats) -> tuple[Floats, Floats]:
    """Variances, falling, and their axes."""
    wide = features.shape[1] > len(features)
    sizes, axes = np.linalg.eigh(features @ features.T if wide else features.T @ features)
    kept = np.flatnonzero(sizes > 1e-4 * sizes[-1])[::-1]
    axes = features.T @ axes[:, kept] / np.sqrt(sizes[kept]) if wide else axes[:, kept]
    return sizes[kept] / len(features), axes
