"""Adding up the Shapley values of many registers by what they say about each position."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from eqcm import resources
from eqcm.analysis import phrases
from eqcm.analysis.attribution import BlockParts
from eqcm.arrays import Floats, Ints
from eqcm.encoding.inputs import Inputs, Sequences
from eqcm.layout import Layout, Placements, Question

_TERMS_AT_ONCE = 2**21
_MIDDLING = 0.375  # a boundary between two of the nine levels of a coarsely graded z
_ABOUT_LENGTH = Question("is past the end")


class Terms(NamedTuple):
    """The finest parts: one for each answer about each position of each row. Position -1 is the row's length."""

    rows: Ints
    positions: Ints
    statements: Ints
    contributions: Floats


class Ledger:
    """Each row has a cell for its length, and then one for each position.

    Blocks that read the same positions come one after another, so their values are first added as they lie.
    """

    def __init__(self, inputs: Inputs, layout: Layout) -> None:
        lengths = inputs.lengths if isinstance(inputs, Sequences) else np.full(len(inputs), len(inputs.columns))
        self.starts, self.patterns = np.append(0, np.cumsum(lengths + 1)), layout.patterns
        self.missing = np.zeros(self.starts[-1], dtype=bool)
        if not isinstance(inputs, Sequences):
            self.missing.reshape(len(inputs), -1)[:, 1:] = np.isnan([column.values for column in inputs.columns]).T
        self.length, self.numbers = np.zeros(len(inputs)), {phrases.LENGTH: 0}
        self.placed: Placements | None = None
        self.open: dict[tuple[int, Question], tuple[Floats, Floats]] = {}
        self.entries: list[tuple[NDArray[Any], ...]] = []
        self.room = _TERMS_AT_ONCE

    def add(self, parts: BlockParts, questions: tuple[Question | None, ...]) -> None:
        placed, last = parts.placed, self.placed
        self.length += parts.length
        if questions[0] == _ABOUT_LENGTH and not any(questions[1:]):
            self.length += np.bincount(placed.rows, parts.sites[0], len(self.length))
            return
        same = last and np.array_equal(placed.positions, last.positions) and np.array_equal(placed.rows, last.rows)
        if not same or len(self.open) * len(placed.rows) > _TERMS_AT_ONCE:
            self._post()
        self.placed = placed
        for site, question in enumerate(questions):
            if question is None:
                continue
            if (site, question) in self.open:
                self.open[site, question][1][:] += parts.sites[site]
            else:
                self.open[site, question] = self.patterns[placed.patterns, site], parts.sites[site].copy()

    def close(self) -> tuple[Terms, tuple[phrases.Statement, ...]]:
        self._post()
        uneven = np.flatnonzero(np.abs(self.length) > 1e-12)
        self.entries.append((self.length[uneven], self.starts[uneven], np.zeros_like(uneven)))
        contributions, cells, statements = self._merge()
        rows = np.repeat(np.arange(len(self.length)), np.diff(self.starts))[cells]
        return Terms(rows, cells - self.starts[rows] - 1, statements.astype(np.intp), contributions), tuple(
            self.numbers
        )

    def _post(self) -> None:
        if self.placed is None:
            return
        cells = {site: self._cells(self.placed, site) for site in {site for site, _ in self.open}}
        overhangs, for_length = self.placed.positions < 0, self.starts[self.placed.rows]
        for (site, question), (z, contributions) in self.open.items():
            own = cells[site]
            said = phrases.MIDDLING + np.sign(z).astype(np.intp) * (np.abs(z) > _MIDDLING * question.graded)
            said[self.missing[own]], said[overhangs[:, site]] = phrases.MISSING, phrases.AT_END
            numbers = np.array([self.numbers.setdefault(s, len(self.numbers)) for s in phrases.statements(question)])
            self.entries.append((contributions, own, np.where(own == for_length, 0, numbers[said])))
            self.room -= len(own)
        self.open.clear()
        if self.room < 0:
            self._merge()

    def _cells(self, placed: Placements, site: int) -> Ints:
        """A site beyond a row's end speaks for that end, or for the length if its register is fixed out there."""
        rows, positions = placed.rows, placed.positions
        nearest = positions[:, site]
        if (nearest < 0).any():
            distance = np.where(positions < 0, np.inf, np.abs(np.arange(positions.shape[1]) - site))
            nearest = positions[np.arange(len(rows)), distance.argmin(axis=1)]
            first, last = np.diff(rows, prepend=-1) != 0, np.diff(rows, append=-1) != 0
            final = np.diff(self.starts)[rows] - 2
            nearest = np.select([(nearest >= 0) | (first & last), first], [nearest, np.minimum(final, 0)], final)
        return self.starts[rows] + 1 + nearest

    def _merge(self) -> tuple[NDArray[Any], ...]:
        values, cells, statements = map(np.concatenate, zip(*self.entries, strict=True))
        sums = coo_array((values, (cells, statements)), (self.starts[-1], len(self.numbers))).tocsr().tocoo()
        self.entries, self.room = [(sums.data, sums.row, sums.col)], max(_TERMS_AT_ONCE, sums.nnz)
        resources.require_memory(100 * sums.nnz, f"Holding {sums.nnz:,} contributions", "Pass fewer rows at a time.")
        return self.entries[0]
