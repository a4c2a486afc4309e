"""The training rows as the tuned readout sees them: each distinct input once, with what is known of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eqcm.arrays import Floats, Hashes, Ints

MOST_COPIES = 20  # more would add little beside the input's own quirk, and make the fit hard to solve


@dataclass(frozen=True, eq=False)
class Sample:
    rows: Ints  # (inputs,) a row of the layout for each
    totals: Floats  # (inputs, classes) how often it has each label; for numbers, (inputs, 1) their sum
    counts: Floats  # (inputs,)
    units: Ints  # (inputs,) rising; inputs that share one never test each other

    @classmethod
    def of(cls, inputs: Hashes, units: Hashes, targets: Floats, weights: Floats) -> tuple["Sample", Ints]:
        """Merge rows that are sorted by unit and input. Also return each row's place in the sample."""
        is_new = np.append(True, (inputs[1:] != inputs[:-1]) | (units[1:] != units[:-1]))
        rows = np.flatnonzero(is_new)
        # Weights count rows. But copying every row adds no evidence, and weights that sum to 1 take none away.
        multiples = weights / weights.min()
        copied = weights.min() >= 1 and np.allclose(multiples, multiples.round(), rtol=0, atol=1e-9)
        weights = multiples if copied else weights / min(weights.mean(), 1)
        totals, counts = np.add.reduceat(targets * weights[:, None], rows), np.add.reduceat(weights, rows)
        return cls(rows, totals, counts, np.unique(units[rows], return_inverse=True)[1]), np.cumsum(is_new) - 1

    def __len__(self) -> int:
        return len(self.rows)

    def part(self, inputs: Ints) -> "Sample":
        units = np.unique(self.units[inputs], return_inverse=True)[1]
        return Sample(self.rows[inputs], self.totals[inputs], self.counts[inputs], units)

    def folds(self, count: int) -> Ints:
        """Each input's fold. Units are dealt out in turn, by the rarest class that they hold."""
        by_unit = np.add.reduceat(self.totals, np.flatnonzero(np.diff(self.units, prepend=-1)))
        rarest = (by_unit[:, np.argsort(by_unit.sum(axis=0), kind="stable")] > 0).argmax(axis=1)
        return np.argsort(np.argsort(rarest, kind="stable"))[self.units] % count

    @cached_property
    def evidence(self) -> Floats:
        """Each input's weight in a ridge, whose noise is learned: about 1, and for any one at most `MOST_COPIES`."""
        return np.minimum(self.counts / max(float(np.median(self.counts)), 1), MOST_COPIES)

    @property
    def classes(self) -> int:
        """1 stands for regression."""
        return int(self.totals.shape[1])

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1

    @cached_property
    def mean(self) -> Floats:
        return np.asarray(self.totals.sum(axis=0) / self.counts.sum())[-self.outputs :]

    @cached_property
    def deviations(self) -> Floats:
        """Each input's mean target less the overall mean, of shape (inputs, outputs)."""
        return self.totals[:, -self.outputs :] / self.counts[:, None] - self.mean

    @cached_property
    def spread(self) -> float:
        size = np.abs(self.deviations).max()
        return float(size * np.sqrt(np.mean((self.deviations / size) ** 2))) if size > 0 else 1.0
