"""A ridge that learns its prior, in time linear in the rows.

It is fitted once for each fold, without that fold and with a prior of its own, so a held-out index owes nothing to its
own labels. What the evidence needs of the inverse Hessian comes from probes: targets that are simulated from the
prior, and fitted in the same passes as the real ones.
"""

from typing import NamedTuple

import numpy as np

from eqcm.arrays import Floats, Singles
from eqcm.readout.descent import descend, refined
from eqcm.readout.design import Design
from eqcm.readout.sample import Sample
from eqcm.readout.sparse import Centred, in_lines

_FEWEST_PROBES, _FOLDS, _FOLDS_OF_MANY_CLASSES = 8, 8, 5  # for one output, folds and probes fill one line
_TOLERANCE = 0.01


class Fit(NamedTuple):
    """index = columns @ weights, where the last column is the constant 1."""

    weights: Floats  # (columns, outputs)
    held_out: Floats  # (inputs, outputs)

    def linked(self, scale: float, offset: Floats) -> "Fit":
        weights = scale * self.weights
        weights[-1] += offset
        return Fit(weights, scale * self.held_out + offset)


class Solver:
    """The index is first expected to have the variance `size`, and its intercept the variance `constant`.

    The problems lie side by side: each output under each fold's model, which are the `real` ones, and then the probes.
    """

    def __init__(self, design: Design, columns: Centred, sample: Sample, size: float, constant: float) -> None:
        self.design, self.columns, self.sample, self.constant = design, columns, sample, constant
        self.models = _FOLDS if sample.outputs == 1 else _FOLDS_OF_MANY_CLASSES
        self.folds, self.relevance = sample.folds(self.models), design.relevance(size, self.models)
        self.targets = self.precisions = self.held_out = np.empty((len(sample), 0))  # of the last solution

    def _lay_out(self, outputs: int) -> None:
        self.real = self.models * outputs
        self.weights = in_lines(np.zeros((len(self.columns.centre), self.real + _FEWEST_PROBES)))
        self.owners = np.arange(self.weights.shape[1]) % self.models
        # The probes' noise and weights, in standard deviations, stay the same: each solution starts from the last.
        rng, probes = np.random.default_rng(0), len(self.owners) - self.real
        self.draws = [rng.choice([-1.0, 1.0], (count, probes)) for count in (len(self.sample), len(self.weights))]

    @property
    def variances(self) -> Floats:
        """The prior of each column's weight, of shape (columns, models)."""
        return np.vstack([self.relevance.variances, np.full(self.models, self.constant)])

    def solve(self, targets: Floats, precisions: Floats) -> tuple[Floats, float]:
        """Fit `targets`. Return their held-out index, and the variance of its error about the noiseless one."""
        if targets.shape != self.targets.shape:
            self._lay_out(targets.shape[1])
        real, seen, (noise, drawn) = self.real, self.folds[:, None] != self.owners, self.draws
        self.targets, self.precisions = np.broadcast_arrays(targets, precisions)
        variances, typical = self.variances[:, self.owners], precisions.mean(axis=1, keepdims=True) * seen[:, real:]
        weighing = in_lines(self.precisions.repeat(self.models, axis=1) * seen[:, :real], typical)
        pulls = in_lines(targets.repeat(self.models, axis=1) * weighing[:, :real], np.sqrt(typical) * noise)
        truth = in_lines(np.zeros((len(variances), real)), np.sqrt(variances[:, real:]) * drawn)
        found = descend(self.columns, self.weights, in_lines(variances), weighing, pulls, _TOLERANCE, truth)
        self.held_out = self._unseen(found)
        return self.held_out, float(np.mean(found[:, real:][~seen[:, real:]] ** 2)) + 1e-6

    def adapt(self) -> None:
        """Improve each prior by the evidence of the last solution. The probes use as much of it as is allowed."""
        before, real, outputs = self.variances, self.real, self.targets.shape[1]
        squares = (self.weights / before[:, self.owners])[:-1] ** 2
        used = self._by_model(squares).sum(axis=1) * before[:-1]
        allowed = np.minimum(squares[:, real:].mean(axis=1, keepdims=True) * before[:-1], 1)
        self.relevance.update(used, outputs * allowed)
        self.weights[:, real:] *= np.sqrt(self.variances / before)[:, self.owners[real:]]  # as their truth does

    def fit(self) -> Fit:
        """The last solution, on all the rows and under the mean prior."""
        start, pulls = self._by_model(self.weights).mean(axis=2), self.targets * self.precisions
        weights = refined(self.columns, start, self.variances.mean(axis=1), self.precisions, pulls, _TOLERANCE)
        return Fit(weights, self.held_out)

    def correlate(self, targets: Floats, scales: Floats, trust: float) -> Fit:
        """Weigh each feature by its covariance with `targets`, its scale, and its prior's gain to the power `trust`."""
        seen, counts = self.folds[:, None, None] != np.arange(self.models), self.sample.evidence[:, None, None]
        means = (targets[..., None] * counts * seen).sum(axis=0) / np.maximum((counts * seen).sum(axis=0), 1e-12)
        pulls = in_lines(((targets[..., None] - means) * counts * seen).reshape(len(targets), -1))
        weights, none, count = in_lines(np.zeros((len(self.weights), self.real))), np.zeros_like(pulls), len(scales)
        gains = (self.relevance.variances / self.design.prior[:, None])[:count]
        factors = (scales[:, None] * (gains / gains.max(axis=0)) ** trust)[:, self.owners[: pulls.shape[1]]]
        weights[:count] = factors * self.columns.sweep(weights, none, pulls)[1][:count]
        held_out = self._unseen(self.columns.sweep(weights, none, none)[0])
        return Fit(self._by_model(weights).mean(axis=2, dtype=np.float64), held_out)

    def _by_model(self, problems: Singles | Floats) -> Singles | Floats:
        """The real problems, of shape (..., outputs, models)."""
        return problems[:, : self.real].reshape(len(problems), -1, self.models)

    def _unseen(self, indices: Singles) -> Floats:
        """Each input's index under the model that left it out."""
        return self._by_model(indices)[np.arange(len(indices)), :, self.folds].astype(np.float64)
