"""The columns that the tuned readout weighs, and their prior."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from eqcm.arrays import Floats, Ints, Singles
from eqcm.readout.operators import Operators
from eqcm.readout.relevance import Relevance
from eqcm.readout.sample import Sample
from eqcm.readout.sparse import Centred, Map, compressed

_CONSTANT = 1e-9  # a feature that varies less holds only rounding error
_LEADING, _LEADING_SHARE, _EVEN_SHARE, _QUIRK = 20, 0.5, 0.1, 0.2
_ROWS_FOR_AXES, _ROWS_FOR_USUAL, _CELLS_AT_ONCE = 500, 31, 2**20


@dataclass(frozen=True, eq=False)
class Design:
    """The columns are the operators' features, mixtures of those, the quirks of repeated units, and a constant.

    The mixtures let the evidence favour the main directions in which a table's rows vary, or treat all directions
    alike. A quirk absorbs what the rows of one unit share with no other, so copies cannot pass for a pattern.
    """

    operators: Operators
    usual: Singles  # (features,)
    means: Floats  # (features,)
    variances: Floats  # (features,)
    mixing: Floats  # (features that ask one question, mixtures)
    prior: Floats  # of all columns but the constant
    kinds: Ints
    each: Map

    @classmethod
    def of(cls, operators: Operators, sample: Sample, each: Map) -> tuple["Design", Centred]:
        """The design, which leaves out the features that are constant in `sample`, and its columns there."""
        usual = usual_values(operators, sample)
        entries = differences(operators, usual, sample, each)
        shifts = entries.sum(axis=0, dtype=np.float64) / len(sample)
        variances = np.bincount(entries.indices, entries.data.astype(float) ** 2, len(usual)) / len(sample) - shifts**2
        kept = np.flatnonzero(variances > _CONSTANT)
        operators, entries, variances = operators.only(kept), entries[:, kept], variances[kept]
        prior, views, single = operators.prior(variances), len(operators.views), operators.single
        parts, mixing = [(prior, operators.kind)], np.zeros((single.sum(), 0))
        scales = np.sqrt(prior * ~operators.where(lambda view: view.secondary))[single]
        if operators.layout.structure.tabular and scales.any():
            plain = entries[:_ROWS_FOR_AXES][:, single].toarray() - shifts[kept][single]
            for kind, (mixture, expected) in enumerate(_mixtures(plain, scales), start=views + 1):
                parts.append((expected, np.full(len(expected), kind)))
                mixing = np.hstack([mixing, mixture])
        total = 1 + sum(expected.sum() for expected, _ in parts[1:])
        repeated = np.flatnonzero(np.bincount(sample.units, sample.counts) > 1.5)
        parts.append((np.full(len(repeated), _QUIRK * total), np.full(len(repeated), views)))
        priors, kinds = map(np.hstack, zip(*parts, strict=True))
        design = cls(operators, usual[kept], (usual + shifts)[kept], variances, mixing, priors / total, kinds, each)
        return design, design._columns(entries, sample, repeated)

    def columns(self, later: Sample) -> Centred:
        """The columns for further units, which have no quirks."""
        return self._columns(differences(self.operators, self.usual, later, self.each), later, np.empty(0, np.intp))

    def _columns(self, entries: csr_array, sample: Sample, repeated: Ints) -> Centred:
        shifts, single, rows = self.means - self.usual, self.operators.single, len(sample)
        mixtures = csr_array(entries[:, single] @ self.mixing.astype(np.float32))
        quirky = np.flatnonzero(np.isin(sample.units, repeated))
        places = quirky.astype(np.int32), repeated.searchsorted(sample.units[quirky]).astype(np.int32)
        others = len(self.prior) - len(shifts) - mixtures.shape[1]
        quirks = csr_array((np.ones(len(quirky), np.float32), places), (rows, others + 1))
        centre = np.concatenate([shifts, shifts[single] @ self.mixing, np.zeros(others), [-1]])
        squares = np.concatenate([self.variances, np.ones(mixtures.shape[1]), quirks.sum(axis=0) / rows])
        squares[-1] = 1
        return Centred(hstack([entries, mixtures, quirks], "csr"), centre.astype(np.float32), squares, self.each)

    def relevance(self, size: float, models: int) -> Relevance:
        """Start from an index whose variance is `size`."""
        structure, blocks = self.operators.layout.structure, self.operators.blocks
        others = ((0, len(self.kinds) - len(blocks)), (0, 0))
        places, questions = (
            np.pad(part[blocks], others, constant_values=-1) for part in (structure.places, structure.questions)
        )
        variances = np.repeat(size * self.prior[:, None], models, axis=1)
        return Relevance(variances, self.kinds, places, questions, not structure.tabular)

    def coef(self, weights: Floats) -> tuple[Floats, Floats]:
        """From the columns' weights to those of the Pauli strings, and the intercept. The quirks are dropped."""
        count = len(self.means)
        by_feature = weights[:count].copy()
        by_feature[self.operators.single] += self.mixing @ weights[count : count + self.mixing.shape[1]]
        return self.operators.coef(by_feature), weights[-1] - self.means @ by_feature


def usual_values(operators: Operators, sample: Sample) -> Singles:
    """A value of each feature, which is its commonest if most rows share one."""
    return np.sort(first := operators.features(sample.rows[:_ROWS_FOR_USUAL]), axis=0)[len(first) // 2]


def differences(operators: Operators, usual: Singles, sample: Sample, each: Map = map) -> csr_array:
    chunks = np.array_split(sample.rows, min(1 + len(sample) * len(usual) // _CELLS_AT_ONCE, len(sample)))
    return vstack(list(each(lambda rows: compressed(operators.features(rows), usual), chunks)), "csr")


def _mixtures(features: Floats, scales: Floats) -> Iterator[tuple[Floats, Floats]]:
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
