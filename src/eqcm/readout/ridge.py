"""Ridge regression (Sec. 4.4), with each row's index as predicted without its own fold."""

from dataclasses import dataclass

import numpy as np

from eqcm.arrays import Floats, Hashes

FOLDS = 10
_RELATIVE_ALPHAS = np.logspace(2, -4, 13)  # times the features' total variance


@dataclass(frozen=True, eq=False)
class Readout:
    """index = features @ coef.T + intercept."""

    coef: Floats  # (outputs, features)
    intercept: Floats  # (outputs,)
    alpha: float
    held_out: Floats  # (rows, outputs) the out-of-fold index


@dataclass(frozen=True, eq=False)
class Problem:
    """A weighted least-squares problem whose rows are divided into folds."""

    features: Floats  # (rows, features)
    targets: Floats  # (rows, outputs)
    weights: Floats  # (rows,)
    units: Hashes  # (rows,) hashes; rows that share one stay in the same fold
    noise: Floats | float = 0.0  # (features,) penalty for the shot variance


def fixed_ridge(problem: Problem, alpha: float, *, intercept: bool = False) -> Readout:
    """Solve Eq. 12, w = (X'X + alpha I)^-1 X't: nothing is centred or scaled.

    An `intercept` is not penalised.
    """
    scale = 1 / np.sqrt(alpha + problem.noise)
    features = problem.features * scale
    basis = None
    if features.shape[1] > len(features):  # the weights lie in the span of the rows
        basis, triangle = np.linalg.qr(features.T)
        features = triangle.T
    width = features.shape[1]
    penalty = np.ones(width + 1)
    penalty[-1] = 1e-9  # keeps a fold without any training rows solvable
    features = np.column_stack([features, np.full(len(features), float(intercept))])

    folds = problem.units % np.uint64(FOLDS)
    members = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    weighted = [features[rows].T * problem.weights[rows] for rows in members]
    grams = np.array([w @ features[rows] for w, rows in zip(weighted, members, strict=True)])
    moments = np.array([w @ problem.targets[rows] for w, rows in zip(weighted, members, strict=True)])
    gram, moment = grams.sum(axis=0), moments.sum(axis=0)
    held_out = np.empty_like(problem.targets)
    fold_solutions = np.linalg.solve(gram - grams + np.diag(penalty), moment - moments)
    for rows, fold_solution in zip(members, fold_solutions, strict=True):
        held_out[rows] = features[rows] @ fold_solution

    solution = np.linalg.solve(gram + np.diag(penalty), moment)
    coef = solution[:width] if basis is None else basis @ solution[:width]
    return Readout(coef.T * scale, solution[width], alpha, held_out)


def tuned_ridge(problem: Problem) -> Readout:
    """Return the ridge, with an intercept, whose out-of-fold squared error is least."""
    weights = problem.weights
    centred = problem.features - np.average(problem.features, axis=0, weights=weights)
    variance = max(float(np.average((centred**2).sum(axis=1), weights=weights)), 1e-6)
    candidates = (fixed_ridge(problem, a, intercept=True) for a in variance * _RELATIVE_ALPHAS)
    return min(candidates, key=lambda r: weights @ ((r.held_out - problem.targets) ** 2).sum(axis=1))
