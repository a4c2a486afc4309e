"""Labels that may be wrong: the true class follows the softmax of the index, and a share of labels is flipped."""

import numpy as np
from scipy.optimize import minimize

from eqcm.arrays import Floats
from eqcm.readout.calibration import class_scores

_RATES = np.array([0.002, 0.01, 0.02, 0.04, 0.07, *np.arange(0.1, 0.72, 0.05)])
_SCEPTICISM = 3  # the prior of the flip rate falls as exp(-3 rate)


def true_chances(index: Floats) -> Floats:
    """The probability of each class, on the last axis, before any flip."""
    odds = np.exp(class_scores(index).clip(-300, 300))  # NumPy's max and sum are slow along a short axis
    return np.asarray(odds / (odds @ np.ones(odds.shape[-1]))[..., None])


def flipped(chances: Floats, rate: float | Floats, classes: int) -> Floats:
    return chances * (1 - rate) + (1 - chances) * (rate / (classes - 1))


def fit_rate(chances: Floats, totals: Floats) -> tuple[float, float]:
    """The mean of the flip rate given the labels, and their log loss at the likeliest rate."""
    classes, given = totals.shape[1], totals > 0
    rates = _RATES[0.99 - 1 / classes > _RATES]
    evidence = totals[given] @ np.log(flipped(chances[given][:, None], rates, classes))
    odds = np.exp(evidence - evidence.max())
    return float(odds @ rates / odds.sum()), -float(evidence.max())


def log_loss(index: Floats, totals: Floats, rate: float) -> tuple[float, Floats, float]:
    """The loss of the labels, and its slopes in the index and in the rate."""
    chances, classes = true_chances(index), totals.shape[1]
    seen = flipped(chances, rate, classes)
    pull = totals / seen
    credit = pull * chances * (1 - rate * classes / (classes - 1))
    slope = chances * (credit @ np.ones((classes, 1))) - credit
    rate_slope = np.vdot(pull, chances * classes - 1) / (classes - 1)
    return -float(np.vdot(totals, np.log(seen))), slope[:, -index.shape[1] :], float(rate_slope)


def fit_link(held_out: Floats, totals: Floats, guess: Floats, doubt: float) -> tuple[Floats, Floats]:
    """The scales and the offsets that turn out-of-fold indices into log odds of the true class.

    `held_out` has the shape (indices, inputs, outputs). The scales, which cannot be negative, are believed to be
    within `doubt` of `guess`, and the offsets to be near those that keep the guess's mean.
    """
    count, _, outputs = held_out.shape
    means = held_out.mean(axis=1)
    centred, start = held_out - means[:, None], np.concatenate([[0.1], guess, guess @ means])
    firmness = np.repeat([0, doubt**-2, min(1, doubt**-2)], [1, count, outputs])

    def loss(point: Floats) -> tuple[float, Floats]:
        rate, scales, offsets = np.split(point, [1, 1 + count])
        value, slope, rate_slope = log_loss(np.tensordot(scales, centred, 1) + offsets, totals, rate[0])
        slopes = np.concatenate([[rate_slope + _SCEPTICISM], np.tensordot(centred, slope, 2), slope.sum(axis=0)])
        pull = firmness * (point - start)
        return value + _SCEPTICISM * rate[0] + pull @ (point - start) / 2, slopes + pull

    bounds = [(0.001, 0.8 - 0.8 / totals.shape[1]), *[(0.05 * g, None) for g in guess], *[(None, None)] * outputs]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 20}).x
    scales, offsets = np.split(best[1:], [count])
    return scales, offsets - scales @ means
