"""Where an encoder's patterns sit in the inputs, and how the readout pools them."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


class Block(NamedTuple):
    """A set of readout weights, shared by the patterns of one question at one place."""

    question: str
    place: str


class Placements(NamedTuple):
    """The n registers that are pooled into one block."""

    rows: NDArray[np.intp]  # (n,) the input that each register belongs to
    patterns: NDArray[np.intp]  # (n,) its row of `Layout.patterns`
    positions: NDArray[np.intp]  # (n, sites) the position or column on each site; -1 is padding
    shares: NDArray[np.float64]  # (n,) its coefficient in the pooled sum


class Layout(ABC):
    """A batch of encoded inputs.

    With K observables, feature `b * K + k` of a row is the sum over its registers in block `b` of
    `share * <Q_k>`. Blocks are expanded one at a time, so many questions cost no more memory than one.
    """

    patterns: NDArray[np.float64]  # (distinct patterns, sites)
    blocks: tuple[Block, ...]
    n_rows: int

    @abstractmethod
    def placements(self, block: int) -> Placements:
        """List the registers of one block."""

    def occupancy(self, block: int) -> csr_array:
        """Return the summed share of each pattern in each row, shape (rows, patterns)."""
        placed = self.placements(block)
        shape = (self.n_rows, len(self.patterns))
        return csr_array((placed.shares, (placed.rows, placed.patterns)), shape=shape)

    def total(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Add up each row's `scores`, from shape (blocks, patterns, outputs) to (rows, outputs).

        Prediction needs nothing else, so a layout with a shortcut overrides this.
        """
        total = np.zeros((self.n_rows, scores.shape[2]))
        for block, block_scores in enumerate(scores):
            total += self.occupancy(block) @ block_scores
        return total
