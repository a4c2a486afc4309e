"""The few operators through which the tuned readout reads each register.

A panel has some 100,000 expectation values a row, and a few hundred labels. So each block's weights are confined
to the sum of Pauli strings that best detects its answers together, and, where z is graded, to the one that
responds most in some other way. What these can detect depends on the machine.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eqcm.arrays import Flags, Floats, Ints, Singles
from eqcm.layout import StructuredLayout, View

_FAINT = 1e-5  # a response with less variance than this is not worth amplifying
_NIL = 1e-6
_REFINEMENTS, _OTHER_SHARE = 14, 0.3


@dataclass(frozen=True, eq=False)
class Operators:
    """Feature j is the pooled expectation of `weights[kind[j]]` in block `blocks[j]`."""

    layout: StructuredLayout
    views: tuple[View, ...]  # one for each kind
    weights: Floats  # (kinds, observables)
    tables: Floats  # (kinds, patterns) their expectation values
    blocks: Ints
    kind: Ints

    @classmethod
    def of(cls, layout: StructuredLayout, values: Floats, shot_error: Floats) -> "Operators":
        """`values` and their standard errors have the shape (patterns, observables)."""
        structure, views, weights, blocks = layout.structure, [], [], []
        for number, (view, members) in enumerate(zip(structure.views, structure.members, strict=True)):
            z, seen = layout.patterns[members, : view.sites], values[members]
            for response, share in _responses(view, z, seen):
                weights.append(_detector(seen, shot_error[members], response))
                views.append(view._replace(share=share * view.share, secondary=view.secondary or share < 1))
                blocks.append(np.flatnonzero(structure.view == number))
        kind, every = np.repeat(np.arange(len(views)), list(map(len, blocks))), np.concatenate(blocks)
        order = np.argsort(every, kind="stable")
        return cls(layout, tuple(views), np.array(weights), np.array(weights) @ values.T, every[order], kind[order])

    @property
    def single(self) -> Flags:
        """Which features ask one question."""
        return self.where(lambda view: view.sites == 1)

    def where(self, test: Callable[[View], bool]) -> Flags:
        """Which features belong to a view that passes `test`."""
        return np.array(list(map(test, self.views)), bool)[self.kind]

    def only(self, kept: Flags | Ints) -> "Operators":
        return replace(self, blocks=self.blocks[kept], kind=self.kind[kept])

    def features(self, rows: Ints) -> Singles:
        # Most rows do not give a register's answers together, and an exact zero keeps their features sparse.
        return self.layout.pooled(rows, self.blocks, self.tables * (np.abs(self.tables) > _NIL), self.kind)

    def prior(self, variances: Floats) -> Floats:
        """The variance of each weight, such that every view explains its share of an index of variance 1."""
        shares, evenness = np.array([(view.share, view.evenness) for view in self.views])[self.kind].T
        prior = self.layout.structure.emphasis[self.blocks] * variances**-evenness
        prior *= shares / np.bincount(self.kind, prior * variances)[self.kind]
        return np.asarray(prior / (prior @ variances))

    def coef(self, weights: Floats) -> Floats:
        """From weights of shape (features, outputs) to one for each Pauli string: (outputs, blocks * observables)."""
        coef = np.zeros((weights.shape[1], len(self.layout.blocks), self.weights.shape[1]))
        for kind, operator in enumerate(self.weights):
            own = self.kind == kind
            coef[:, self.blocks[own]] += weights[own].T[..., None] * operator
        return coef.reshape(len(coef), -1)


def _detector(values: Floats, shot_error: Floats, response: Floats) -> Floats:
    """The weights whose sum of `values` is nearest to `response`. Refining frees clear signals of the penalty."""
    faint, weights = _FAINT * len(values), np.zeros(values.shape[1])
    inverse = np.linalg.inv(values.T @ values + np.diag(faint + (shot_error**2).sum(axis=0)))
    for _ in range(_REFINEMENTS):
        weights = inverse @ (values.T @ response + faint * weights)
    return weights


def _responses(view: View, z: Floats, values: Floats) -> list[tuple[Floats, float]]:
    """What to detect in each pattern, and its part of the view's share."""
    if not view.graded:
        return [(np.prod((1 + z) / 2, axis=1), 1.0)]
    together = np.prod(z, axis=1)
    plain = np.column_stack([np.ones(len(z)), z, together])
    rest = values - plain @ np.linalg.lstsq(plain, values)[0]
    left, sizes, _ = np.linalg.svd(rest, full_matrices=False)
    return [(together, 1.0)] + [(left[:, 0] * np.sqrt(len(z) / 3), _OTHER_SHARE)] * int(sizes[0] > 1e-4)
