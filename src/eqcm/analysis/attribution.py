"""Splitting the index of encoded inputs among the answers on each site, and among the observables."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from eqcm.analysis.shapley import shapley_values
from eqcm.arrays import Floats, Ints
from eqcm.features import QuantumFeatures
from eqcm.layout import Layout, Placements, StructuredLayout

MAX_SITES = 13
_SMALL_TABLE, _BLOCKS_AT_ONCE = 128, 512


class BlockParts(NamedTuple):
    """One block's part of the index: `typical + length + sites` and `typical + observables` both add up to it."""

    block: int
    placed: Placements
    sites: Floats  # (sites, registers) Shapley values, times the register's share
    length: Floats  # (rows,) from having more or fewer registers than the reference inputs do
    observables: Floats  # (rows, observables)
    typical: Floats  # (rows,) what a reference input with independent answers would get


class _Table(NamedTuple):
    """The features of every combination of the answers that a kind of block can get on its sites."""

    shape: tuple[int, ...]
    values: Floats  # (entries, observables)
    entry: Ints  # of each of the layout's patterns
    reference_entry: Ints


def attribute(
    features: QuantumFeatures, layout: Layout, reference: Layout, coef: Floats, outputs: Ints
) -> Iterator[BlockParts]:
    """`coef` has the shape (outputs, blocks, observables), and `outputs` says which one each row is about."""
    if (sites := layout.patterns.shape[1]) > MAX_SITES:
        raise ValueError(
            f"Exact Shapley values need all 2^sites patterns, so registers of up to {MAX_SITES} sites; this model's "
            f"have {sites}. Use the Panel encoder, whose windows are short. The observables' parts alone are "
            "model.expectations(X) * model.coef_."
        )
    if isinstance(layout, StructuredLayout):
        members, kind_of_view = np.unique(layout.structure.members, axis=0, return_inverse=True)
        kinds, kind = [layout.patterns[own] for own in members], kind_of_view[layout.structure.view]
    else:
        kinds, kind = [np.concatenate([layout.patterns, reference.patterns])], np.zeros(len(layout.blocks), np.intp)
    for number, patterns in enumerate(kinds):
        table = _table(features, patterns, layout, reference)
        blocks = np.flatnonzero((kind == number) & coef.any(axis=(0, 2)))
        for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
            yield from _split(blocks[start : start + _BLOCKS_AT_ONCE], table, layout, reference, coef, outputs)


def _table(features: QuantumFeatures, patterns: Floats, layout: Layout, reference: Layout) -> _Table:
    levels = [np.unique(answers) for answers in patterns.T]
    shape = tuple(map(len, levels))
    grid = np.stack(np.meshgrid(*levels, indexing="ij"), axis=-1).reshape(-1, len(shape))
    entry, reference_entry = (
        np.asarray(np.ravel_multi_index(list(map(np.searchsorted, levels, one.patterns.T)), shape, mode="clip"))
        for one in (layout, reference)
    )
    return _Table(shape, features.measure(grid).values, entry, reference_entry)


def _split(
    blocks: Ints, table: _Table, layout: Layout, reference: Layout, coef: Floats, outputs: Ints
) -> Iterator[BlockParts]:
    size, rows = len(table.values), len(outputs)
    shares, marginals = _frequencies(blocks, table, reference)
    independent = np.ones((len(blocks), 1))
    for marginal in marginals:
        independent = (independent[:, :, None] * marginal[:, None]).reshape(len(blocks), -1)
    means, scores = independent @ table.values, coef[:, blocks] @ table.values.T
    shapley = shapley_values(scores.reshape(*scores.shape[:2], *table.shape), marginals)
    shapley = (
        shapley.reshape(len(coef), len(blocks), size, -1)
        .transpose(1, 3, 0, 2)
        .reshape(len(blocks), -1, len(coef) * size)
    )
    for block, share, mean, values in zip(blocks.tolist(), shares, means, shapley, strict=True):
        placed, worth = layout.placements(block), (coef[:, block] @ mean)[outputs]
        entries = table.entry[placed.patterns]
        if size <= _SMALL_TABLE:
            occupancy = np.bincount(placed.rows * size + entries, placed.shares, rows * size).reshape(rows, size)
        else:
            occupancy = coo_array((placed.shares, (placed.rows, entries)), (rows, size)).tocsr()
        yield BlockParts(
            block,
            placed,
            placed.shares * values.take(outputs[placed.rows] * size + entries, axis=1),
            (occupancy.sum(axis=1) - share) * worth,
            (occupancy @ table.values - share * mean) * coef[outputs, block],
            share * worth,
        )


def _frequencies(blocks: Ints, table: _Table, reference: Layout) -> tuple[Floats, list[Floats]]:
    """Each block's mean summed share in a reference input, and for each site how often it gets each answer there."""
    placements = map(reference.placements, blocks.tolist())
    mass = np.array(
        [np.bincount(table.reference_entry[p.patterns], p.shares, len(table.values)) for p in placements], float
    )
    shares = mass.sum(axis=1) / reference.n_rows
    mass[shares == 0] = 1  # any distribution will do, since `length` makes up the difference
    joint = (mass / mass.sum(axis=1, keepdims=True)).reshape(len(blocks), *table.shape)
    return shares, [np.einsum(joint, range(joint.ndim), [0, axis]) for axis in range(1, joint.ndim)]
