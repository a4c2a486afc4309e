"""Where an encoder's patterns sit in the inputs, and how the readout pools them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from eqcm.arrays import Flags, Floats, Ints, Singles


class Block(NamedTuple):
    """A set of readout weights, shared by the patterns of one question at one place."""

    question: str
    place: str


class Question(NamedTuple):
    """What one site asks. z = +1 affirms `text`, such as "is a vowel"; a graded z says how far it holds."""

    text: str
    graded: bool = False


class Placements(NamedTuple):
    """The n registers that are pooled into one block."""

    rows: Ints  # (n,) the input that each register belongs to
    patterns: Ints  # (n,) its row of `Layout.patterns`
    positions: Ints  # (n, sites) the position or column on each site; -1 is padding
    shares: Floats  # (n,) its coefficient in the pooled sum


class Layout(ABC):
    """A batch of encoded inputs.

    With K observables, feature `b * K + k` of a row is the sum over its registers in block `b` of
    `share * <Q_k>`. Blocks are expanded one at a time, so many questions cost no more memory than one.
    """

    patterns: Floats  # (distinct patterns, sites)
    blocks: Sequence[Block]
    n_rows: int

    @abstractmethod
    def placements(self, block: int) -> Placements:
        """List the registers of one block."""

    def occupancy(self, block: int) -> csr_array:
        """Return the summed share of each pattern in each row, shape (rows, patterns)."""
        placed = self.placements(block)
        shape = (self.n_rows, len(self.patterns))
        return csr_array((placed.shares, (placed.rows, placed.patterns)), shape=shape)

    def total(self, scores: Floats, threads: int = 1) -> Floats:
        """Add up each row's `scores`, from shape (blocks, patterns, outputs) to (rows, outputs).

        Prediction needs nothing else, so a layout with a shortcut overrides this.
        """
        total = np.zeros((self.n_rows, scores.shape[2]))
        for block, block_scores in enumerate(scores):
            total += self.occupancy(block) @ block_scores
        return total


class View(NamedTuple):
    """Blocks of one kind, such as pairs of neighbouring symbols, and what is expected of them before any label."""

    name: str
    sites: int  # how many sites ask something; the others stay maximally mixed
    levels: int  # of z on each of them
    share: float  # of the index's variance, relative to the other views
    evenness: float = 0.0  # at 0 all blocks get weights of one size, and at 1 all explain as much, however rare
    literal: bool = False  # it asks for particular symbols of a sequence, one after another
    secondary: bool = False  # it adds detail to what another view asks

    @property
    def graded(self) -> bool:
        return self.levels > 3


class Structure(NamedTuple):
    """What the blocks have in common, so that the readout can judge them together."""

    views: tuple[View, ...]
    members: Flags  # (views, patterns) the patterns that each view can take
    view: Ints  # (blocks,)
    emphasis: Floats  # (blocks,) relative to the rest of its view
    places: Ints  # (blocks, sites) a number for each position or column; -1 is none
    questions: Ints  # (blocks, sites) a number for each question that several places share; -1 is none
    tabular: bool


class StructuredLayout(Layout):
    """A layout with so many blocks that the readout needs their structure, and a fast way to pool them."""

    @property
    @abstractmethod
    def structure(self) -> Structure: ...

    @abstractmethod
    def site_questions(self, block: int) -> tuple[Question | None, ...]:
        """What each site of a block asks. A site that asks nothing has z = 0."""

    @abstractmethod
    def pooled(self, rows: Ints, blocks: Ints, tables: Floats, table_of: Ints) -> Singles:
        """Return the matrix whose column j is `occupancy(blocks[j])[rows] @ tables[table_of[j]]`."""
