"""Three ways to weigh the same features. Each is linear, and so is their average."""

from functools import cache

import numpy as np

from eqcm.arrays import Flags, Floats
from eqcm.readout import flips
from eqcm.readout.design import Design
from eqcm.readout.sample import MOST_COPIES, Sample
from eqcm.readout.solver import Fit, Solver
from eqcm.readout.sparse import Centred

_ROUNDS, _SETTLING = 9, 2  # of learning the prior, and then of propagation alone
_INDEX_VARIANCE = 12  # expected of the log odds between two classes
_FIRST_PRECISION, _LEAST_PRECISION, _DAMPING = 0.08, 0.005, 0.7
_ROWS_AT_ONCE, _SKETCHED = 2000, 11
MOST_DOUBTED = 48  # classes; the quadrature has twice as many points


def least_squares(design: Design, columns: Centred, sample: Sample) -> tuple[Solver, float]:
    """Ridge on the standardised targets, best where labels are sound. Also return the variance of their noise."""
    targets = sketch = sample.deviations / sample.spread
    if sample.outputs > _SKETCHED:  # all outputs share the prior, so a few random mixtures of them can teach it
        sketch = targets @ np.random.default_rng(0).choice([-1, 1], (sample.outputs, _SKETCHED)) / sample.outputs**0.5
    solver, noise, counts = Solver(design, columns, sample, 0.5, 1.0), 0.5, sample.evidence[:, None]
    for _ in range(_ROUNDS):
        means, variance = solver.solve(sketch, counts / noise)
        solver.adapt()
        expected = variance * counts + noise
        slack = np.mean(((sketch - means) / expected) ** 2 * counts) / np.mean(1 / expected)
        noise = max(noise * float(slack), 0.02 if sample.classes > 1 else 1e-3)
    solver.solve(targets, counts / noise)
    return solver, noise


def doubting(design: Design, columns: Centred, sample: Sample) -> Solver:
    """A logistic readout that expects some labels to be wrong, and learns how many.

    Expectation propagation (Minka 2001) replaces each label by a target and a precision for ridge. A label that the
    other rows firmly contradict gets hardly any.
    """
    solver = Solver(design, columns, sample, _INDEX_VARIANCE * min(sample.outputs, 2), 4.0)
    precisions = _FIRST_PRECISION * np.repeat(np.minimum(sample.counts, MOST_COPIES)[:, None], sample.outputs, axis=1)
    pulls = 4 * precisions * sample.deviations
    for remaining in range(_ROUNDS + _SETTLING, -1, -1):
        means, variance = solver.solve(pulls / precisions, precisions)
        if remaining:
            new_precisions, new_pulls = _matched(means, variance, sample)
            precisions += _DAMPING * (new_precisions - precisions)
            pulls += _DAMPING * (new_pulls - pulls)
        if remaining > _SETTLING:
            solver.adapt()
    return solver


def _matched(means: Floats, variance: float, sample: Sample) -> tuple[Floats, Floats]:
    """The precisions and pulls that would move these predictions as the labels do."""
    (nodes, masses), deviation = _normal_nodes(sample.outputs), variance**0.5
    shift, squares = np.empty((2, *means.shape))
    for start in range(0, len(means), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        chances, totals = flips.true_chances(means[rows, None] + deviation * nodes), sample.totals[rows]
        if not start:  # the rows are in random order, and these are enough to tell the rate
            rate, _ = flips.fit_rate(masses @ chances, totals)
        evidence = np.einsum("inc,ic->in", np.log(flips.flipped(chances, rate, sample.classes)), totals)
        odds = masses * np.exp(evidence - evidence.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        shift[rows], squares[rows] = odds @ nodes, odds @ nodes**2
    narrowing = np.maximum(squares - shift**2, 0.1)
    precisions = np.maximum((1 / narrowing - 1) / variance, _LEAST_PRECISION * np.minimum(sample.counts, 1)[:, None])
    return precisions, (means + deviation * shift) * precisions + shift / deviation


@cache
def _normal_nodes(dimensions: int) -> tuple[Floats, Floats]:
    """Points and masses that stand for a standard normal distribution."""
    if dimensions == 1:
        points, masses = np.polynomial.hermite_e.hermegauss(24)
        return points[:, None], masses / masses.sum()
    draws = np.random.default_rng(0).normal(size=(MOST_DOUBTED, dimensions))
    half = np.linalg.qr(draws)[0] * np.sqrt(len(draws))
    return np.vstack([half, -half]), np.full(2 * len(half), 0.5 / len(half))


def correlating(solver: Solver, chosen: Flags, trust: float) -> Fit:
    """Weigh each chosen feature by its own regression on the labels, times its gain to the power `trust`.

    This is ridge in the limit of a large penalty. It has little to overfit with, and is best where many labels are
    wrong and the classes form clusters.
    """
    sample, variances = solver.sample, solver.design.variances
    targets = sample.deviations / (sample.deviations.std(axis=0) + 0.01)
    fit = solver.correlate(targets, chosen / (variances + 0.15 * np.median(variances[chosen])), trust)
    # With very few units, the held-out index says nothing of the fitted one's size.
    fitted = solver.columns.times(fit.weights).std()
    size = max(fit.held_out.std(), fitted * min(1, 4 / (sample.units[-1] + 1)), 1e-12)
    return Fit(fit.weights / size, fit.held_out / size)
