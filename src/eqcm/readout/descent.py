"""Ridge regression on sparse columns by conjugate gradients, for many problems at once."""

import numpy as np

from eqcm.arrays import Floats, Singles
from eqcm.readout.sparse import Centred, in_lines

_MOST_STEPS = 40  # only numbers almost free of noise take so many, and the next round goes on from there
_WIDEST = 64  # problems whose arrays stay in the cache together
_ALONE = 0.2  # how much of its own curvature guides a weight's step; most of it is shared with similar columns


def descend(
    columns: Centred,
    weights: Singles,
    variances: Singles,
    precisions: Singles,
    pulls: Singles,
    tolerance: float,
    truth: Singles | float = 0.0,
) -> Singles:
    """Move `weights` towards the solution under the prior `variances`, and return X (weights - truth).

    The targets are X `truth` + `pulls` / `precisions`. It stops when a step lowers the loss by less than `tolerance`
    times the penalty, which is about the number of weights that the data determine.
    """
    if weights.shape[1] > _WIDEST:
        parts, arrays = [], (weights, variances, precisions, pulls, np.broadcast_to(truth, weights.shape))
        for own in (slice(start, start + _WIDEST) for start in range(0, weights.shape[1], _WIDEST)):
            moved, prior, weighing, pulling, true = (in_lines(array[:, own]) for array in arrays)
            parts.append(descend(columns, moved, prior, weighing, pulling, tolerance, true))
            weights[:, own] = moved
        return np.hstack(parts)
    indices, residual = columns.sweep(in_lines(weights - truth), precisions, pulls)
    residual -= weights / variances
    guide = in_lines(1 / (1 / variances + _ALONE * columns.squares[:, None] * precisions.sum(axis=0)))
    direction, none = in_lines(residual * guide), np.zeros_like(pulls)
    size = np.einsum("ij,ij->j", residual, direction)
    for _ in range(_MOST_STEPS):
        moves, bends = columns.sweep(direction, precisions, none)
        bends -= direction / variances
        step = size / np.maximum(-np.einsum("ij,ij->j", direction, bends), 1e-30)
        weights += step * direction
        indices += step * moves
        residual += step * bends
        if step @ size <= tolerance * np.vdot(weights, weights / variances):
            break
        guided, last = residual * guide, size
        size = np.einsum("ij,ij->j", residual, guided)
        direction *= size / np.maximum(last, 1e-30)
        direction += guided
    return indices


def refined(
    columns: Centred, start: Floats | Singles, variances: Floats, precisions: Floats, pulls: Floats, tolerance: float
) -> Floats:
    """`descend` from `start`, of shape (columns, outputs), with one prior for all outputs."""
    weights = in_lines(start)
    prior = in_lines(np.broadcast_to(variances[:, None], weights.shape))
    descend(columns, weights, prior, in_lines(precisions), in_lines(pulls), tolerance)
    return weights[:, : start.shape[1]].astype(np.float64)
