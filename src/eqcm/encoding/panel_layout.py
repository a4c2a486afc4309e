"""A batch of rows under a panel's registers. Nothing is expanded until it is asked for."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Floats, Ints, Singles
from eqcm.encoding import window_kernels
from eqcm.encoding.inputs import offsets_of
from eqcm.encoding.questions import ABSENT, Questions
from eqcm.encoding.registers import Registers
from eqcm.layout import Block, Placements, Question, Structure, StructuredLayout

_SYMBOLS_A_CALL = 2**23


class PanelLayout(StructuredLayout):
    """Row i holds `codes[offsets[i]:offsets[i + 1]]`. `patterns` lists all that a view can take, for any batch."""

    def __init__(
        self,
        questions: Questions,
        registers: Registers,
        blocks: Sequence[Block],
        codes: NDArray[np.int32],
        offsets: Ints,
        tabular: bool,
    ) -> None:
        self.questions, self.registers, self.blocks, self.tabular = questions, registers, blocks, tabular
        self.codes, self.starts, self.lengths, self.n_rows = codes, offsets[:-1], np.diff(offsets), len(offsets) - 1
        self.sites, self.levels = np.array([view[1:3] for view in registers.views])[registers.view].T
        self._check()
        shapes = sorted({(view.sites, view.levels) for view in registers.views})
        grids = [_grid(*shape, registers.asked.shape[1]) for shape in shapes]
        self.patterns = np.concatenate(grids)
        shape_of_view = np.array([shapes.index((view.sites, view.levels)) for view in registers.views])
        self._members = shape_of_view[:, None] == np.repeat(np.arange(len(grids)), list(map(len, grids)))
        self._first = self._members.argmax(axis=1)[registers.view]

    def _check(self) -> None:
        """The compiled loops trust these, and a damaged model file might not keep them."""
        registers, (blocks, width) = self.registers, self.registers.asked.shape
        if not (
            registers.offsets.shape == (blocks, width)
            and len(self.sites) == len(registers.sliding) == len(self.blocks) == blocks
            and 1 <= self.sites.min() <= self.sites.max() <= width <= 4
            and 2 <= self.levels.min() <= self.levels.max() <= (self.levels**self.sites).max() <= 256
            and np.isin(registers.offsets[registers.sliding], range(window_kernels.LONGEST_SPAN)).all()
            and max(self.codes.max(initial=0), ABSENT) < self.questions.answers.shape[1] < 2**15
            and np.abs(self.questions.answers).max() <= 1
        ):
            raise ValueError("The panel's registers do not fit its questions. Fit the model again.")

    @cached_property
    def structure(self) -> Structure:
        registers, blank = self.registers, self.registers.asked < 0
        places = np.unique(registers.offsets, return_inverse=True)[1].reshape(blank.shape)
        places[blank | registers.sliding[:, None]] = -1
        questions = np.full_like(places, -1) if self.tabular else registers.asked
        return Structure(
            registers.views, self._members, registers.view, registers.emphasis, places, questions, self.tabular
        )

    def site_questions(self, block: int) -> tuple[Question | None, ...]:
        texts, kinds = self.questions.texts, self.questions.kinds
        asked = self.registers.asked[block]
        return tuple(Question(texts[q], bool(kinds[q] == "scale")) if q >= 0 else None for q in asked)

    def placements(self, block: int) -> Placements:
        sites, registers = self.sites[block], self.registers
        offsets, rows, shares = registers.offsets[block, :sites], np.arange(self.n_rows), np.ones(self.n_rows)
        if registers.sliding[block]:
            counts = np.maximum(self.lengths - offsets[-1] + 2, 1)
            rows = np.repeat(rows, counts)
            positions = (np.arange(len(rows)) - offsets_of(counts)[rows] - 1)[:, None] + offsets
            shares = 1 / np.maximum(self.lengths[rows], 1)
        else:
            positions = offsets + (offsets < 0) * self.lengths[:, None]
        inside = (positions >= 0) & (positions < self.lengths[rows, None])
        symbols = np.full(positions.shape, ABSENT)
        symbols[inside] = self.codes[(self.starts[rows, None] + positions)[inside]]
        patterns = self._first[block] + self._steps[np.arange(sites), symbols, block].sum(axis=1, dtype=np.intp)
        covered = np.full((len(rows), registers.asked.shape[1]), -1)
        covered[:, :sites] = np.where(inside, positions, -1)
        return Placements(rows, patterns, covered, shares)

    def pooled(self, rows: Ints, blocks: Ints, tables: Floats, table_of: Ints) -> Singles:
        out = np.zeros((len(rows), len(blocks)), np.float32)
        table, first = tables.astype(np.float32).ravel(), table_of * len(self.patterns) + self._first[blocks]
        window_kernels.pool(*self._tape(rows, blocks), self._steps.take(blocks, axis=2), first, table, out)
        return out

    def total(self, scores: Floats) -> Floats:
        # Each block keeps only the patterns that it can take, so that the whole table stays in the cache.
        table, first = scores[self._members[self.registers.view]], offsets_of(self.levels**self.sites)[:-1]
        blocks, parts = np.arange(len(self.blocks)), []
        cells = np.cumsum(self.lengths + len(np.unique(self.registers.offsets)) + window_kernels.LONGEST_SPAN)
        for rows in np.split(np.arange(self.n_rows), np.flatnonzero(np.diff(cells // _SYMBOLS_A_CALL)) + 1):
            parts.append(np.zeros((scores.shape[2], len(rows))))
            window_kernels.total(*self._tape(rows, blocks), self._steps, first, table, parts[-1])
        return np.ascontiguousarray(np.hstack(parts).T)

    @cached_property
    def _steps(self) -> NDArray[np.uint8]:
        """What each symbol on each site adds to the number of a block's pattern, of shape (sites, codes, blocks)."""
        asked, answers = self.registers.asked, self.questions.answers
        counts, which = np.unique(self.levels, return_inverse=True)
        levels = np.rint((answers + 1) / 2 * (counts[:, None, None] - 1).astype(np.float32)).astype(np.uint8)
        later = self.sites[:, None] - 1 - np.arange(asked.shape[1])
        strides = np.where(later >= 0, self.levels[:, None] ** later.clip(min=0), 0).astype(np.uint8)
        return np.ascontiguousarray((levels[which[:, None], asked] * strides[..., None]).transpose(1, 2, 0))

    def _tape(self, rows: Ints, blocks: Ints) -> tuple[Any, ...]:
        """The first arguments of the compiled loops."""
        sites, offsets, sliding = self.sites[blocks], self.registers.offsets[blocks], self.registers.sliding[blocks]
        changes = np.diff(np.column_stack([sites, offsets, sliding]), axis=0, prepend=-1).any(axis=1)
        bounds = np.append(np.flatnonzero(changes), len(blocks))
        sites, offsets, sliding = sites[changes], offsets[changes], sliding[changes]
        positions, lengths = np.unique(offsets[~sliding]), self.lengths[rows]
        tape, starts = window_kernels.lay_tape(self.codes, self.starts[rows], lengths, positions, bool(sliding.any()))
        shifts = np.where(sliding[:, None], offsets, positions.searchsorted(offsets) * len(rows))
        return tape, starts, lengths, (bounds, sites, shifts, sliding)


def _grid(sites: int, levels: int, width: int) -> Floats:
    return np.pad(list(product(np.linspace(-1, 1, levels), repeat=sites)), ((0, 0), (0, width - sites)))
