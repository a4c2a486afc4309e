"""From training rows and their expectation values to the problem that a readout solves."""

from dataclasses import replace

import numpy as np

from eqcm import resources
from eqcm.arrays import Floats
from eqcm.engines.base import Expectations
from eqcm.estimators.examples import Examples
from eqcm.layout import Layout, StructuredLayout
from eqcm.readout.batches import MOST_ROWS
from eqcm.readout.calibration import class_targets
from eqcm.readout.operators import Operators
from eqcm.readout.pooling import pooled_features, shot_penalty
from eqcm.readout.ridge import FOLDS, Problem, Readout
from eqcm.readout.sample import Sample
from eqcm.readout.tuned import tuned_readout


def tuned_panel(
    layout: StructuredLayout, found: Expectations, rows: Examples, class_weights: Floats | None, threads: int
) -> Readout:
    targets = rows.y[:, None]
    if class_weights is not None:
        in_folds = 8 * min(len(targets), 2 * MOST_ROWS)  # each fold's problem holds one batch
        _require_room(
            len(class_weights), len(layout.blocks) * found.values.shape[1] + len(targets) + in_folds, "classes"
        )
        targets = targets == np.arange(len(class_weights))
    sample, places = Sample.of(rows.inputs.fingerprints(), rows.units, targets, rows.weights)
    operators = Operators.of(layout, found.values, found.error * found.sampled)
    readout = tuned_readout(operators, sample, class_weights, threads)
    return replace(readout, held_out=readout.held_out[places])


def least_squares(layout: Layout, found: Expectations, rows: Examples, class_weights: Floats | None) -> Problem:
    side = min(layout.n_rows, len(layout.blocks) * found.values.shape[1])  # of each fold's Gram matrices
    remedy = 'Use fewer rows, or a Panel with alpha="auto".'
    resources.require_memory(32 * FOLDS * side**2, f"A ridge on {layout.n_rows:,} rows", remedy)
    weights, targets = rows.weights, rows.y[:, None]
    if class_weights is not None:
        weights, targets = weights * class_weights[rows.y], class_targets(rows.y, len(class_weights))
    noise = shot_penalty(layout, found.error, weights) if found.sampled else 0.0
    return Problem(pool(layout, found.values), targets, weights, rows.units, noise)


def _require_room(count: int, width: int, things: str) -> None:
    resources.require_memory(32 * count * width, f"{width:,} features of {count:,} {things}", f"Use fewer {things}.")


def pool(layout: Layout, values: Floats) -> Floats:
    _require_room(layout.n_rows, len(layout.blocks) * values.shape[1], "rows")
    return pooled_features(layout, values)
