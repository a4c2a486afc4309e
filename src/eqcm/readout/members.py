"""Three ways to weigh the same features, for a small sample. Each is linear, and so is their average."""

from functools import cache
from typing import NamedTuple

import numpy as np

from eqcm.arrays import Flags, Floats, Singles
from eqcm.readout import flips
from eqcm.readout.design import Design, Fit, Kernel, surprises
from eqcm.readout.sample import Sample

_ROUNDS, _SETTLING = 6, 2  # of learning the prior, and then of propagation alone
_INDEX_VARIANCE = 12  # expected of the log odds between two classes
_FIRST_PRECISION, _LEAST_PRECISION, _DAMPING = 0.08, 0.005, 0.7


class Gains(NamedTuple):
    """The log of how much the evidence has raised each feature's prior variance."""

    overall: Floats  # (features,)
    influence: Singles  # (inputs, features) the part that is due to an input's own unit


def least_squares(design: Design, sample: Sample) -> tuple[Fit, float]:
    """Ridge on the standardised targets, best where labels are sound. Also return its typical penalty."""
    targets, noise = sample.deviations / sample.spread, 0.5
    kernel = Kernel(design, design.relevance(0.5), 1.0)
    for remaining in range(_ROUNDS, -1, -1):
        inverse = kernel.inverse(noise / sample.counts)
        duals = inverse @ targets
        if remaining:
            kernel.adapt(duals, sample.outputs * inverse)
            slack = np.mean(duals**2, axis=1) @ (1 / sample.counts) / (inverse.diagonal() @ (1 / sample.counts))
            noise = max(noise * slack, 0.02 if sample.classes > 1 else 1e-3)
    penalty = noise / kernel.relevance.variances.mean()
    return kernel.fit(duals, targets - surprises(inverse, duals, sample), inverse, sample)[0], float(penalty)


def doubting(design: Design, sample: Sample) -> tuple[Fit, Gains]:
    """A logistic readout that expects some labels to be wrong, and learns how many.

    Expectation propagation (Minka 2001) replaces each label by a target and a precision for ridge. A label that the
    other rows firmly contradict gets hardly any.
    """
    kernel = Kernel(design, design.relevance(_INDEX_VARIANCE * min(sample.outputs, 2)), 4.0)
    precisions = _FIRST_PRECISION * np.repeat(sample.counts[:, None], sample.outputs, axis=1)
    pulls = 4 * precisions * sample.deviations
    for remaining in range(_ROUNDS + _SETTLING, -1, -1):
        targets, inverses = pulls / precisions, np.zeros_like(kernel.gram)
        duals, diagonals, errors = np.empty((3, *targets.shape))
        for output in range(sample.outputs):
            inverse, own = kernel.inverse(1 / precisions[:, output]), slice(output, output + 1)
            duals[:, own], diagonals[:, output] = inverse @ targets[:, own], inverse.diagonal()
            inverses += inverse
            if not remaining:
                errors[:, own] = surprises(inverse, duals[:, own], sample)
        variances = np.maximum(1 / diagonals - 1 / precisions, 1e-6)
        if remaining:
            new_precisions, new_pulls = _matched(targets - duals / diagonals, variances, sample)
            precisions += _DAMPING * (new_precisions - precisions)
            pulls += _DAMPING * (new_pulls - pulls)
        if remaining > _SETTLING:
            kernel.adapt(duals, inverses)
    fit, influence = kernel.fit(duals, targets - errors, inverses / sample.outputs, sample)
    count = len(design.means)
    gains = np.log(kernel.relevance.variances / design.prior)[:count]
    return fit, Gains(gains - gains.max(), influence[:, :count])


def _matched(means: Floats, variances: Floats, sample: Sample) -> tuple[Floats, Floats]:
    """The precisions and pulls that would move these predictions as the labels do."""
    nodes, masses = _normal_nodes(sample.outputs)
    deviations = np.sqrt(variances)
    chances = flips.true_chances(means[:, None] + deviations[:, None] * nodes)
    rate, _ = flips.fit_rate(masses @ chances, sample.totals)
    evidence = np.einsum("inc,ic->in", np.log(flips.flipped(chances, rate, sample.classes)), sample.totals)
    odds = masses * np.exp(evidence - evidence.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    shift = odds @ nodes
    narrowing = np.maximum(odds @ nodes**2 - shift**2, 0.1)
    precisions = np.maximum((1 / narrowing - 1) / variances, _LEAST_PRECISION * np.minimum(sample.counts, 1)[:, None])
    return precisions, (means + deviations * shift) * precisions + shift / deviations


@cache
def _normal_nodes(dimensions: int) -> tuple[Floats, Floats]:
    """Points and masses that stand for a standard normal distribution."""
    if dimensions == 1:
        points, masses = np.polynomial.hermite_e.hermegauss(24)
        return points[:, None], masses / masses.sum()
    draws = np.random.default_rng(0).normal(size=(max(48, dimensions), dimensions))
    half = np.linalg.qr(draws)[0] * np.sqrt(len(draws))
    return np.vstack([half, -half]), np.full(2 * len(half), 0.5 / len(half))


def correlating(design: Design, sample: Sample, chosen: Flags, gains: Gains, trust: float) -> Fit:
    """Weigh each chosen feature by its own regression on the labels, times its gain to the power `trust`.

    This is ridge in the limit of a large penalty. It has little to overfit with, and is best where many labels are
    wrong and the classes form clusters.
    """
    variances, counts = design.variances[chosen], sample.counts[:, None]
    scales = np.exp(trust * gains.overall[chosen]) / (variances + 0.15 * np.median(variances))
    features = design.columns[:, : len(chosen)].compress(chosen, axis=1)
    unaided = features * scales.astype(np.float32)
    if trust:
        unaided *= np.exp(-trust * gains.influence.compress(chosen, axis=1))
    targets = sample.deviations / (sample.deviations.std(axis=0) + 0.01) * counts
    others = sample.units[:, None] != sample.units
    gram = (unaided @ features.T) * others
    held_out = gram @ targets - (gram @ counts) * (others @ targets) / np.maximum(others @ counts, 1e-12)
    weights = np.zeros((len(chosen), sample.outputs))
    weights[chosen] = scales[:, None] * (features.T @ targets)
    # With very few units, the held-out index says nothing of the fitted one's size.
    fitted = (features @ weights[chosen].astype(np.float32)).std()
    size = max(held_out.std(), fitted * min(1, 4 / (sample.units[-1] + 1)), 1e-12)
    return Fit(weights / size, np.zeros(sample.outputs), held_out / size)
