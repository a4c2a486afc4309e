"""Splitting the index of encoded inputs among the answers on each site, and among the observables."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqcm.analysis.shapley import shapley_values
from eqcm.checks import Floats
from eqcm.features import QuantumFeatures
from eqcm.layout import Layout, Placements

MAX_SITES = 13
Codes = NDArray[np.intp]


class BlockParts(NamedTuple):
    """One block's part of the index: `typical + length + sites` and `typical + observables` both add up to it."""

    block: int
    placed: Placements
    sites: Floats  # (registers, sites) Shapley values, times the register's share
    length: Floats  # (rows,) from having more or fewer registers than the reference inputs do
    observables: Floats  # (rows, observables)
    typical: Floats  # (rows,) what a reference input with independent answers would get


class _Window(NamedTuple):
    """The answers that occur on each site of a block, as places in the list of all levels of z."""

    levels: tuple[tuple[int, ...], ...]
    marginals: list[Floats]
    share: float


def attribute(
    features: QuantumFeatures, layout: Layout, reference: Layout, coef: Floats, outputs: Codes
) -> Iterator[BlockParts]:
    """`coef` has the shape (outputs, blocks, observables), and `outputs` says which one each row is about."""
    if (sites := layout.patterns.shape[1]) > MAX_SITES:
        raise ValueError(
            f"Exact Shapley values need all 2^sites patterns, so registers of up to {MAX_SITES} sites; this model's "
            f"have {sites}. Use the Panel encoder, whose windows are short. The observables' parts alone are "
            "model.expectations(X) * model.coef_."
        )
    levels = np.union1d(layout.patterns, reference.patterns)
    own, usual = np.searchsorted(levels, layout.patterns), np.searchsorted(levels, reference.patterns)
    windows = {
        block: _window(own[layout.placements(block).patterns], usual, reference, block, len(levels))
        for block in np.flatnonzero(coef.any(axis=(0, 2))).tolist()
    }
    tables = _tables(features, levels, [window.levels for window in windows.values() if window])
    for block, window in windows.items():
        if window is not None:
            placed = layout.placements(block)
            yield _split(block, placed, own[placed.patterns], window, tables[window.levels], coef[:, block], outputs)


def _window(asked: Codes, usual: Codes, reference: Layout, block: int, count: int) -> _Window | None:
    placed = reference.placements(block)
    if not len(asked) + len(placed.rows):
        return None
    # Where no reference input has a register, any distribution would do: `length` makes up the difference.
    answers, shares = (usual[placed.patterns], placed.shares) if len(placed.rows) else (asked, np.ones(len(asked)))
    levels, marginals = [], []
    for theirs, ours in zip(answers.T, asked.T, strict=True):
        mass = np.bincount(theirs, shares, count)
        occurring = np.flatnonzero(mass + np.bincount(ours, minlength=count))
        levels.append(tuple(occurring.tolist()))
        marginals.append(mass[occurring] / shares.sum())
    return _Window(tuple(levels), marginals, placed.shares.sum() / reference.n_rows)


def _tables(
    features: QuantumFeatures, levels: Floats, grids: list[tuple[tuple[int, ...], ...]]
) -> dict[tuple[tuple[int, ...], ...], Floats]:
    """The features of every combination of each grid's levels, from one measurement of all of them."""
    if not (grids := list(dict.fromkeys(grids))):
        return {}
    combinations = [np.stack(np.meshgrid(*grid, indexing="ij"), axis=-1).reshape(-1, len(grid)) for grid in grids]
    values = features.transform(levels[np.concatenate(combinations)])
    ends = np.cumsum([math.prod(map(len, grid)) for grid in grids])
    return dict(zip(grids, np.split(np.asarray(values), ends[:-1]), strict=True))


def _split(
    block: int, placed: Placements, asked: Codes, window: _Window, table: Floats, coef: Floats, outputs: Codes
) -> BlockParts:
    shape, rows = tuple(map(len, window.levels)), len(outputs)
    entries = np.ravel_multi_index(list(map(np.searchsorted, window.levels, asked.T)), shape)
    shapley = shapley_values((coef @ table.T).reshape(-1, *shape), window.marginals).reshape(len(coef), len(table), -1)
    mean = table
    for marginal in window.marginals:
        mean = marginal @ mean.reshape(len(marginal), -1)
    worth, pooled = (coef @ mean)[outputs], np.zeros((rows, table.shape[1]))
    np.add.at(pooled, placed.rows, placed.shares[:, None] * table[entries])
    return BlockParts(
        block,
        placed,
        placed.shares[:, None] * shapley[outputs[placed.rows], entries],
        (np.bincount(placed.rows, placed.shares, rows) - window.share) * worth,
        (pooled - window.share * mean) * coef[outputs],
        window.share * worth,
    )
