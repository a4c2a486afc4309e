"""Probabilities from the index, and how far they can be trusted. Both are fitted out of fold."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from eqcm.arrays import Flags, Floats, Ints

_LEAST_SHARPNESS = 1e-3


def class_targets(labels: Ints, n_classes: int) -> Floats:
    """Return +-0.5: one column for two classes, else one for each class against the rest."""
    own = labels[:, None] == np.arange(n_classes)
    return (own[:, 1:] if n_classes == 2 else own) - 0.5


def class_scores(index: Floats) -> Floats:
    """Give each class a column. Of two, the negative class scores 0, so it wins a tie."""
    return np.concatenate([np.zeros_like(index), index], axis=-1) if index.shape[-1] == 1 else index


def relative_scores(scores: Floats) -> Floats:
    """The index that has these scores of the classes."""
    return np.diff(scores) if len(scores) == 2 else scores - scores.mean()


def probabilities(index: Floats, sharpness: float) -> Floats:
    """Return softmax(sharpness * index), so the likeliest class is always the index's own."""
    return np.asarray(softmax(sharpness * class_scores(index), axis=1))


def fit_sharpness(held_out: Floats, labels: Ints, weights: Floats, most: float = 100.0) -> float:
    """Minimise the weighted log loss of the out-of-fold index."""
    scores = class_scores(held_out)
    n_classes = scores.shape[1]
    # Laplace's rule of succession: classes that a few rows separate perfectly are not certain.
    doubt = 1 / (_as_counts(weights).sum() + n_classes)
    truth = doubt + (1 - n_classes * doubt) * (labels[:, None] == np.arange(n_classes))
    truth *= (weights / weights.sum())[:, None]

    def loss(log_sharpness: float) -> float:
        return -float(np.vdot(truth, log_softmax(np.exp(log_sharpness) * scores, axis=1)))

    best = minimize_scalar(loss, bounds=np.log([_LEAST_SHARPNESS, most]), method="bounded")
    return round(float(np.exp(best.x)), 4)


@dataclass(frozen=True, eq=False)
class PrecisionCurve:
    """Claiming a class at probabilities of `cutoffs[i]` or more had precision `precisions[i]`."""

    cutoffs: Floats  # rising
    precisions: Floats  # rising

    def cutoff(self, precision: float) -> float:
        """Return the lowest probability that gave `precision`, or infinity if none did."""
        return float(np.append(self.cutoffs, np.inf)[np.searchsorted(self.precisions, precision)])


def fit_precision_curve(probability: Floats, is_member: Flags, weights: Floats) -> PrecisionCurve:
    """Tabulate one class's precision, on a grid of cutoffs that is finest near 0 and 1."""
    cutoffs = np.append(0, 1 / (1 + np.exp(-np.linspace(-12, 12, 1201))))
    step = np.searchsorted(cutoffs, probability, side="right") - 1
    counts = _as_counts(weights)
    right, claimed = (
        np.cumsum(np.bincount(step, part, len(cutoffs))[::-1])[::-1] for part in (counts * is_member, counts)
    )
    # One imaginary mistake keeps a lucky handful of rows from promising a high precision.
    precisions = np.maximum.accumulate(right / (claimed + 1))
    precisions, first = np.unique(precisions, return_index=True)
    # Vouch for nothing below the least sure row that was counted.
    occupied = np.unique(step)
    lowest = occupied[np.searchsorted(occupied, first).clip(max=len(occupied) - 1)]
    return PrecisionCurve(cutoffs[lowest], precisions)


def _as_counts(weights: Floats) -> Floats:
    """Read weights as numbers of rows, unless they add up to fewer rows than there are."""
    return weights / min(1.0, float(weights.mean()))
