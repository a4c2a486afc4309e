"""The registers of a panel: which question each site asks, and where."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqcm.arrays import Flags, Floats, Ints, Singles
from eqcm.layout import View

YES_NO, YES_NO_MISSING, COARSE, FINE = 2, 3, 9, 33  # numbers of levels of z


@dataclass(frozen=True, eq=False)
class Registers:
    """One row a block, with those that read the same positions side by side."""

    views: tuple[View, ...]
    view: Ints  # (blocks,)
    asked: Ints  # (blocks, sites) the question on each site; -1 is none
    offsets: Ints  # (blocks, sites) its place in a sliding window; else its position, from the end if negative
    sliding: Flags  # (blocks,)
    emphasis: Floats  # (blocks,)


@dataclass
class Draft:
    """Collects the registers, view by view."""

    sites: int
    views: list[View] = field(default_factory=list)
    parts: list[tuple[NDArray[Any], ...]] = field(default_factory=list)

    def add(self, view: View, asked: Ints, offsets: Any, *, sliding: bool = False, emphasis: Any = 1.0) -> None:
        if not len(asked) or view.sites > self.sites or view.share <= 0:
            return
        count, asked = len(asked), asked.reshape(len(asked), -1)
        offsets = np.broadcast_to(np.reshape(offsets, (-1, view.sites)), asked.shape)
        blanks = ((0, 0), (0, self.sites - view.sites))
        wide = np.pad(asked, blanks, constant_values=-1), np.pad(offsets, blanks)
        self.parts.append((np.full(count, len(self.views)), *wide, np.full(count, sliding), np.ones(count) * emphasis))
        self.views.append(view)

    def finished(self) -> Registers:
        view, asked, offsets, sliding, emphasis = map(np.concatenate, zip(*self.parts, strict=True))
        order = np.lexsort((*offsets.T[::-1], (asked >= 0).sum(axis=1), sliding))
        return Registers(tuple(self.views), view[order], asked[order], offsets[order], sliding[order], emphasis[order])


def affirmed(answers: Singles, candidates: Ints, odds: Floats, codes: Ints, rng: np.random.Generator) -> Ints:
    """For each code draw one of its `candidates` (last axis) that it answers yes to, or -1 if there is none.

    Registers that are drawn like this from real rows are never empty, and common ones come up often.
    """
    chances = np.cumsum((answers[candidates, codes[..., None]] > 0) * odds[candidates].astype(np.float32), axis=-1)
    total = chances[..., -1]
    picks = (chances <= (rng.random(total.shape) * total)[..., None]).sum(axis=-1).clip(max=chances.shape[-1] - 1)
    drawn = np.take_along_axis(np.broadcast_to(candidates, chances.shape), picks[..., None], axis=-1)[..., 0]
    return np.where(total > 0, drawn, -1)


def tally(draws: Ints, most: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The commonest rows of `draws` that have no -1, and how often each came up."""
    draws = draws[(draws >= 0).all(axis=1)]
    draws = draws[np.lexsort(draws.T)]
    starts = np.flatnonzero(np.append(True, np.diff(draws, axis=0).any(axis=1)))[: len(draws)]
    counts = np.diff(starts, append=len(draws))
    kept = np.lexsort((rng.random(len(counts)), -counts))[:most]
    return draws[starts[kept]], counts[kept]


def add_conjunctions(
    draft: Draft, view: View, count: int, cells: Ints, candidates: Ints, answers: Any, odds: Floats, rng: Any
) -> None:
    """Add registers whose sites ask about different places, with answers that some row gives together.

    `cells` has the shape (rows, places), and `candidates` (places, questions).
    """
    places = rng.integers(cells.shape[1], size=(count, view.sites))
    codes = cells[rng.integers(len(cells), size=(count, 1)), places]
    asked = affirmed(answers, candidates[places], odds, codes, rng)
    probes, counts = tally(np.sort(np.where(asked < 0, -1, places * len(answers) + asked), axis=1), count, rng)
    draft.add(view, probes % len(answers), probes // len(answers), emphasis=counts)


def some(items: Ints, most: int, rng: np.random.Generator) -> Ints:
    return items if len(items) <= most else items[np.sort(rng.choice(len(items), most, replace=False))]
