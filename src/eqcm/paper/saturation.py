"""Sec. 7's last question: what becomes of accuracy and of the spectrum as observables are added, up to all 4^7."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard
from sklearn.base import clone

from eqcm.analysis.register_spectrum import semicircle_distance
from eqcm.arrays import Complexes, Floats, Ints
from eqcm.estimators import EQCMClassifier
from eqcm.paper.repeats import PATTERNS
from eqcm.paper.words import LENGTH, Sample
from eqcm.physics.states import basis_index

COUNTS = 2 ** np.arange(1, 2 * LENGTH + 1)
_BASIS = np.arange(2**LENGTH)
_FLIPPED = _BASIS ^ _BASIS[:, None]
_SIGNS = hadamard(2**LENGTH).astype(float)
_PHASES = 1j ** (np.bitwise_count(_BASIS & _BASIS[:, None]) % 4)


class Saturation(NamedTuple):
    """Each of shape (samples, counts)."""

    train: Floats
    test: Floats
    radius: Floats
    radius_bound: Floats
    semicircle_distance: Floats


def lightest_first(rng: np.random.Generator) -> Ints:
    """All Pauli strings, numbered `flips * 2^7 + signs`: by how many sites they act on, and at random among equals."""
    return np.lexsort((rng.random(4**LENGTH), np.bitwise_count(_BASIS | _BASIS[:, None]).ravel()))


def saturation(model: EQCMClassifier, samples: Sequence[Sample], seed: int) -> Saturation:
    """Train Eq. 12 on the first `COUNTS` strings, in a new order for each sample. `model` gives all else."""
    model, rng = clone(model).fit(samples[0].train, samples[0].train_labels), np.random.default_rng(seed)
    table = _all_expectations(model.features_.states(PATTERNS))
    found = [list(_growing(model, table, sample, lightest_first(rng))) for sample in samples]
    return Saturation(*np.moveaxis(np.array(found), -1, 0))


def _growing(model: EQCMClassifier, table: Floats, sample: Sample, order: Ints) -> Iterator[list[float]]:
    """Eq. 12 in its dual form, over the 128 patterns instead of the words, so strings only add to a Gram matrix."""
    encode = model.encoder_.transform
    train, test = basis_index(encode(sample.train)), basis_index(encode(sample.test))
    seen, targets = (np.bincount(train, part, len(_BASIS)) for part in (None, sample.train_labels - 0.5))
    features, gram = table[order], np.zeros((len(_BASIS), len(_BASIS)))
    for before, count in itertools.pairwise([0, *COUNTS]):
        gram += features[before:count].T @ features[before:count]
        dual = np.linalg.solve(seen[:, None] * gram + float(model.alpha) * np.eye(len(gram)), targets)
        verdicts, weights = gram @ dual > 0, np.bincount(order[:count], features[:count] @ dual, len(order))
        levels = np.linalg.eigvalsh(_operator(weights))
        accuracies = np.mean(verdicts[train] == sample.train_labels), np.mean(verdicts[test] == sample.test_labels)
        yield [*accuracies, np.abs(levels).max(), np.abs(weights).sum(), semicircle_distance(levels)]


def _all_expectations(states: Complexes) -> Floats:
    """Shape (strings, states). For given flips, all choices of signs together are a Walsh-Hadamard transform."""
    return np.column_stack([(_PHASES * (psi[_FLIPPED].conj() * psi @ _SIGNS)).real.ravel() for psi in states])


def _operator(weights: NDArray[Any]) -> NDArray[Any]:
    bands = (weights.reshape(_PHASES.shape) * _PHASES) @ _SIGNS
    return bands[_FLIPPED, _BASIS]
