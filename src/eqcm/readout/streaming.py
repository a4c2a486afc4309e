"""The tuned readout for a large sample: one pass over batches, in linear time and bounded memory.

The first batch sets the prior. Each batch is then summed up by the curvature of its loss, so the next can be fitted
without it. Every later batch is predicted before it is learned, which gives the out-of-fold index.
"""

from itertools import pairwise

import numpy as np
from scipy.linalg import cholesky, lapack, solve_triangular
from scipy.optimize import minimize

from eqcm.arrays import Floats, Singles
from eqcm.progress import progress
from eqcm.readout import flips
from eqcm.readout.design import Fit
from eqcm.readout.operators import Operators
from eqcm.readout.relevance import Relevance
from eqcm.readout.sample import Sample

_BATCH, _SCOUTED, _CHUNK = 16_000, 4000, 2000
_MOST_FEATURES, _ROUNDS, _STEPS = 2000, 2, 15
_INDEX_VARIANCE = 30  # expected of the log odds


class _Loss:
    """Squared error for numbers, and for classes the log loss of labels that may be flipped."""

    def __init__(self, sample: Sample) -> None:
        self.mean, self.spread, self.classes = sample.mean, sample.spread, sample.classes
        self.noise = 0.5 if sample.classes == 1 else 0.01  # a variance, or a flip rate

    def __call__(self, index: Floats, batch: Sample) -> tuple[float, Floats]:
        if self.classes > 1:
            return flips.log_loss(index, batch.totals, self.noise)[:2]
        errors = index - (batch.totals / batch.counts[:, None] - self.mean) / self.spread
        slope = errors * batch.counts[:, None] / self.noise
        return float(np.vdot(errors, slope)) / 2, slope

    def curvature(self, index: Floats, batch: Sample) -> Floats:
        """The information in each row, averaged over the outputs."""
        if self.classes == 1:
            return batch.counts / self.noise
        chances = flips.true_chances(index)
        seen = flips.flipped(chances, self.noise, self.classes)
        slope = chances * (1 - chances) * (1 - self.noise * self.classes / (self.classes - 1))
        return batch.counts * np.mean(slope**2 / (seen * (1 - seen)), axis=1)

    def adapt(self, index: Floats, batch: Sample, freedom: float) -> None:
        if self.classes > 1:
            self.noise, _ = flips.fit_rate(flips.true_chances(index), batch.totals)
        else:
            self.noise = max(2 * self(index, batch)[0] * self.noise / max(len(batch) - freedom, 1), 1e-4)


def streamed(operators: Operators, sample: Sample) -> tuple[Operators, Floats, Fit, float]:
    """Return the features kept, their means, the fit and its typical penalty. The first batch has no held-out index."""
    first = min(_BATCH, round(0.85 * len(sample)))
    ends = np.arange(first, len(sample), _BATCH)
    whole_units = sample.units.searchsorted(sample.units[ends])
    bounds = [0, *np.where(ends - whole_units < first / 2, whole_units, ends), len(sample)]
    loss, held_out = _Loss(sample), np.full((len(sample), sample.outputs), np.nan)
    with progress("Fitting the readout", len(bounds)) as advance:
        operators, means, prior = _scout(operators, sample.part(slice(min(bounds[1], _SCOUTED))), loss)
        for start, end in pairwise(bounds):
            advance(1)
            batch = sample.part(slice(start, end))
            features = _features(operators, means, batch)
            if start == 0:
                weights, precision, prior = _learn_prior(operators, prior, features, batch, loss, _ROUNDS)
            else:
                held_out[start:end] = index = _times(features, weights)
                updated = precision + _information(features, loss.curvature(index, batch))
                weights, precision = _descend(features, batch, loss, weights, (weights, precision), updated), updated
    return operators, means, Fit(weights[:-1], weights[-1], held_out), float(1 / prior.mean()) if len(prior) else 1.0


def _features(operators: Operators, means: Floats, batch: Sample) -> Singles:
    """Centred, and followed by a column of ones."""
    features, centre = np.ones((len(batch), len(means) + 1), np.float32), means.astype(np.float32)
    for start in range(0, len(batch), _CHUNK):
        rows = slice(start, start + _CHUNK)
        np.subtract(operators.features(batch.rows[rows]), centre, out=features[rows, :-1])
    return features


def _scout(operators: Operators, sample: Sample, loss: _Loss) -> tuple[Operators, Floats, Floats]:
    """Keep the features that promise most on a few rows, with their means and prior."""
    operators, features, means, variances = operators.varying(sample.rows)
    prior = operators.prior(variances) * (_INDEX_VARIANCE if sample.classes > 1 else 1)
    # What a plain fit on single questions leaves unexplained shows which combinations are worth their place.
    single = np.flatnonzero(operators.single)
    single = np.sort(single[np.argsort(-(prior * variances)[single], kind="stable")[: _MOST_FEATURES // 2]])
    plain = np.column_stack([features.take(single, axis=1), np.ones(len(sample), np.float32)])
    weights, _, _ = _learn_prior(operators.only(single), prior[single], plain, sample, loss, 0)
    merit = prior * variances
    for residuals in (sample.deviations, loss(_times(plain, weights), sample)[1]):
        signal = np.mean(_times(features.T, residuals) ** 2, axis=1) / (np.mean(residuals**2) * len(sample) + 1e-300)
        merit += prior * signal
    best = np.sort(np.argsort(-merit, kind="stable")[:_MOST_FEATURES])
    return operators.only(best), means[best], prior[best]


def _learn_prior(
    operators: Operators, prior: Floats, features: Singles, batch: Sample, loss: _Loss, rounds: int
) -> tuple[Floats, Floats, Floats]:
    """Fit the weights and their prior in turn. Return the weights, their precision and the prior."""
    structure, blocks = operators.layout.structure, operators.blocks
    relevance = Relevance(prior, operators.kind, structure.places[blocks], structure.questions[blocks])
    weights = origin = np.zeros((features.shape[1], batch.outputs))
    index, stride = np.zeros((len(batch), batch.outputs)), max(len(batch) // _SCOUTED, 1)
    # Until the last round, a part of the rows gives the curvature well enough.
    information = _information(features[::stride], stride * loss.curvature(index, batch)[::stride] / 2)
    for remaining in range(rounds, -1, -1):
        penalties = np.diag(1 / np.append(relevance.variances, 100))
        weights = _descend(features, batch, loss, weights, (origin, penalties), information + penalties)
        index, stride = _times(features, weights), stride if remaining else 1
        if rounds:
            information = _information(features[::stride], stride * loss.curvature(index, batch)[::stride])
        if remaining:
            root, _ = lapack.dtrtri(cholesky(information + penalties, lower=True, check_finite=False), lower=True)
            freedom = (1 - np.einsum("ij,ij->j", root, root) * penalties.diagonal())[:-1].clip(min=0)
            relevance.update((weights[:-1] ** 2).sum(axis=1) / relevance.variances, batch.outputs * freedom)
            loss.adapt(index, batch, freedom.sum())
    return weights, information + penalties, relevance.variances


def _descend(
    features: Singles, batch: Sample, loss: _Loss, start: Floats, belief: tuple[Floats, Floats], curvature: Floats
) -> Floats:
    """Minimise the loss plus the squared distance from `belief`, a centre and a precision, in whitened steps."""
    centre, precision = belief
    root = cholesky(curvature, lower=True, check_finite=False)

    def moved(step: Floats) -> Floats:
        return np.asarray(start + solve_triangular(root, step.reshape(start.shape), "T", True, check_finite=False))

    def objective(step: Floats) -> tuple[float, Floats]:
        weights = moved(step)
        value, slope = loss(_times(features, weights), batch)
        pull = precision @ (weights - centre)
        gradient = solve_triangular(root, _times(features.T, slope) + pull, lower=True, check_finite=False)
        return value + np.vdot(weights - centre, pull) / 2, gradient.ravel()

    options = {"maxiter": _STEPS, "ftol": 1e-4}
    return moved(minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options).x)


def _information(features: Singles, curvature: Floats) -> Floats:
    total = np.zeros((features.shape[1],) * 2)
    for start in range(0, len(features), 2 * _CHUNK):
        rows = slice(start, start + 2 * _CHUNK)
        scaled = features[rows] * np.sqrt(curvature[rows, None]).astype(np.float32)
        total += scaled.T @ scaled
    total.flat[:: len(total) + 1] *= 1 + 1e-4  # keeps a single-precision sum positive
    return total


def _times(features: Singles, weights: Floats) -> Floats:
    return (features @ weights.astype(np.float32)).astype(np.float64)
