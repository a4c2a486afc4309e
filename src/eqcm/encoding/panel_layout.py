"""A batch of rows under a panel's registers. Nothing is expanded until it is asked for."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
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

_SYMBOLS_A_THREAD, _SYMBOLS_A_CALL = 2**15, 2**23
_FEW_BLOCKS = 8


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
        self._last: tuple[Any, Any] | None = None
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
        registers, steps = self.registers, self._steps[..., block]
        place = registers.offsets[block, : self.sites[block]].tolist(), bool(registers.sliding[block])
        last = self._last
        if last is None or last[0] != place:  # blocks that read the same positions come one after another
            self._last = last = place, self._windows(np.array(place[0]), place[1])
        rows, symbols, covered, shares = last[1]
        patterns = sum(step.take(own) for step, own in zip(steps, symbols, strict=False))
        return Placements(rows, self._first[block] + np.asarray(patterns, np.intp), covered, shares)

    def _windows(self, offsets: Ints, sliding: bool) -> tuple[Ints, Ints, Ints, Floats]:
        """Each register's row, its symbols as (sites, registers), its positions, and its share."""
        rows, shares = np.arange(self.n_rows), np.ones(self.n_rows)
        if sliding:
            counts = np.maximum(self.lengths - offsets[-1] + 2, 1)
            rows = np.repeat(rows, counts)
            positions = (np.arange(len(rows)) - offsets_of(counts)[rows] - 1)[:, None] + offsets
            shares = 1 / np.maximum(self.lengths[rows], 1)
        else:
            positions = offsets + (offsets < 0) * self.lengths[:, None]
        inside = (positions >= 0) & (positions < self.lengths[rows, None])
        symbols = np.full(positions.shape, ABSENT)
        symbols[inside] = self.codes[(self.starts[rows, None] + positions)[inside]]
        covered = np.full((len(rows), self.registers.asked.shape[1]), -1)
        covered[:, : len(offsets)] = np.where(inside, positions, -1)
        return rows, np.ascontiguousarray(symbols.T), covered, shares

    def pooled(self, rows: Ints, blocks: Ints, tables: Floats, table_of: Ints) -> Singles:
        out = np.zeros((len(rows), len(blocks)), np.float32)
        table, first = tables.astype(np.float32).ravel(), table_of * len(self.patterns) + self._first[blocks]
        (tape, starts, lengths), shifts = self._tape(rows)
        groups, steps = self._groups(blocks, shifts), self._steps.take(blocks, axis=2)
        window_kernels.pool(tape, starts, lengths, groups, steps, first, table, out)
        return out

    def total(self, scores: Floats, threads: int = 1) -> Floats:
        # Each block keeps only the patterns that it can take, so that the whole table stays in the cache.
        table, first = scores[self._members[self.registers.view]], offsets_of(self.levels**self.sites)[:-1]
        # Many blocks on the same few symbols are quicker to look up together, and the others to work out one by one.
        sizes = np.diff(self._bounds(np.arange(len(self.blocks))))
        together = self.registers.sliding | ((np.repeat(sizes, sizes) > _FEW_BLOCKS) & (self.sites <= 2))
        grouped, lone = np.flatnonzero(together), np.flatnonzero(~together)
        steps = self._steps_of(grouped)

        def add_up(rows: Ints) -> Floats:
            out, ((tape, starts, lengths), shifts) = np.zeros((scores.shape[2], len(rows))), self._tape(rows)
            window_kernels.total(
                tape, starts, lengths, self._groups(grouped, shifts), steps, first[grouped], table, out
            )
            window_kernels.add_fixed(tape, *self._answers(lone, shifts), self._strides[lone], first[lone], table, out)
            return out

        cells = np.cumsum(self.lengths + len(self._positions) + window_kernels.LONGEST_SPAN)
        calls = max(min(threads, cells[-1] // _SYMBOLS_A_THREAD), cells[-1] // _SYMBOLS_A_CALL + 1)
        parts = np.split(np.arange(self.n_rows), np.flatnonzero(np.diff((cells - 1) * calls // cells[-1])) + 1)
        with ThreadPoolExecutor(threads) as pool:
            return np.ascontiguousarray(np.hstack(list((pool.map if len(parts) > 1 else map)(add_up, parts))).T)

    @cached_property
    def _levels(self) -> tuple[NDArray[np.uint8], Ints]:
        """Each question's answers as whole numbers on each grid in use, and the row of those for each block's sites."""
        asked, answers = self.registers.asked, self.questions.answers
        counts, grid = np.unique(self.levels, return_inverse=True)
        levels = np.rint((answers + 1) / 2 * (counts[:, None, None] - 1).astype(np.float32)).astype(np.uint8)
        return levels.reshape(-1, answers.shape[1]), np.arange(len(answers))[asked] + len(answers) * grid[:, None]

    @cached_property
    def _strides(self) -> NDArray[np.uint8]:
        """What a level on each site adds to the number of a block's pattern, of shape (blocks, sites)."""
        later = self.sites[:, None] - 1 - np.arange(self.registers.asked.shape[1])
        return np.where(later >= 0, self.levels[:, None] ** later.clip(min=0), 0).astype(np.uint8)

    @cached_property
    def _steps(self) -> NDArray[np.uint8]:
        return self._steps_of(np.arange(len(self.blocks)))

    def _steps_of(self, blocks: Ints) -> NDArray[np.uint8]:
        """What each symbol on each site adds to the number of a block's pattern, of shape (sites, codes, blocks)."""
        levels, asked = self._levels
        return np.ascontiguousarray((levels[asked[blocks]] * self._strides[blocks, :, None]).transpose(1, 2, 0))

    @cached_property
    def _positions(self) -> Ints:
        return np.unique(self.registers.offsets[~self.registers.sliding])

    def _tape(self, rows: Ints) -> tuple[tuple[Any, ...], Ints]:
        """The tape, its rows' starts and lengths, and how far along it each block's sites read."""
        offsets, sliding, lengths = self.registers.offsets, self.registers.sliding, self.lengths[rows]
        laid = window_kernels.lay_tape(self.codes, self.starts[rows], lengths, self._positions, bool(sliding.any()))
        return (*laid, lengths), np.where(sliding[:, None], offsets, self._positions.searchsorted(offsets) * len(rows))

    def _bounds(self, blocks: Ints) -> Ints:
        """Where each run of blocks that read the same positions begins, and where the last ends."""
        places = np.column_stack([self.sites, self.registers.offsets, self.registers.sliding])[blocks]
        return np.append(np.flatnonzero(np.diff(places, axis=0, prepend=-1).any(axis=1)), len(blocks))

    def _groups(self, blocks: Ints, shifts: Ints) -> tuple[Any, ...]:
        bounds = self._bounds(blocks)
        leaders = blocks[bounds[:-1]]
        return bounds, self.sites[leaders], shifts[leaders], self.registers.sliding[leaders]

    def _answers(self, blocks: Ints, shifts: Ints) -> tuple[Any, ...]:
        """The shifts and levels of the distinct answers that fixed `blocks` take, and which one each site takes."""
        levels, asked = self._levels
        distinct, reads = np.unique((shifts * len(levels) + asked)[blocks], return_inverse=True)
        return distinct // len(levels), levels[distinct % len(levels)], reads.reshape(-1, asked.shape[1])


def _grid(sites: int, levels: int, width: int) -> Floats:
    return np.pad(list(product(np.linspace(-1, 1, levels), repeat=sites)), ((0, 0), (0, width - sites)))
