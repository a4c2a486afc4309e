"""Samples too large to hold as features: the first batch is fitted in full, and each later one corrects that fit.

A correction is one Newton step on all the rows so far, in which the batch stands in for the curvature of the earlier
ones. Every later batch is predicted before it is learned, which gives its held-out index.
"""

from itertools import pairwise

import numpy as np

from eqcm.arrays import Floats
from eqcm.progress import progress
from eqcm.readout import flips
from eqcm.readout.descent import refined
from eqcm.readout.design import Design, differences, usual_values
from eqcm.readout.operators import Operators
from eqcm.readout.sample import Sample
from eqcm.readout.solver import Fit

_FEWEST_ROWS, MOST_ROWS, _ENTRIES = 4000, 20_000, 10**7  # of a batch
_ROWS_COUNTED, _TOLERANCE = 64, 0.001


def batches(operators: Operators, sample: Sample) -> list[Sample]:
    """Parts whose features take about 100 MB. A unit is parted only if it fills most of one."""
    if len(sample) <= _FEWEST_ROWS:
        return [sample]
    entries = differences(operators, usual_values(operators, sample), sample.part(slice(_ROWS_COUNTED))).nnz
    size = int(np.clip(_ENTRIES * _ROWS_COUNTED / (entries + 1), _FEWEST_ROWS, MOST_ROWS))
    # A short last batch would say little of the curvature, so the rows are shared out evenly.
    ends = np.linspace(0, len(sample), max(round(len(sample) / size), 1) + 1)[1:-1].astype(np.intp)
    whole_units = sample.units.searchsorted(sample.units[ends])
    bounds = [0, *np.where(ends - whole_units < size / 2, whole_units, ends), len(sample)]
    return [sample.part(slice(*pair)) for pair in pairwise(bounds)]


def continued(fit: Fit, design: Design, variances: Floats, noise: float, parts: list[Sample]) -> Fit:
    """Go on from the `fit` of the first part, under the prior `variances`. Numbers are standardised by that part."""
    first, weights, held_out, seen = parts[0], fit.weights, [fit.held_out], parts[0].counts.sum()
    with progress("Fitting the readout", len(parts) - 1, show=len(parts) > 2) as advance:
        for batch in parts[1:]:
            columns, counts = design.columns(batch), batch.counts[:, None]
            held_out.append(index := columns.times(weights))
            if batch.classes > 1:
                pulls, precisions = _of_labels(index, batch)
            else:
                pulls, precisions = (
                    ((batch.totals - counts * first.mean) / first.spread - counts * index) / noise,
                    counts / noise,
                )
            seen += counts.sum()
            weights = weights + refined(
                columns, 0 * weights, variances, precisions * seen / counts.sum(), pulls, _TOLERANCE
            )
            advance(1)
    return Fit(weights, np.vstack(held_out))


def _of_labels(index: Floats, batch: Sample) -> tuple[Floats, Floats]:
    """How the labels, of which some are wrong, pull at the index, and the information in each."""
    chances, classes = flips.true_chances(index), batch.classes
    rate, _ = flips.fit_rate(chances, batch.totals)
    seen = flips.flipped(chances, rate, classes)
    slope = chances * (1 - chances) * (1 - rate * classes / (classes - 1))
    information = (slope**2 / (seen * (1 - seen)))[:, -batch.outputs :]
    return -flips.log_loss(index, batch.totals, rate)[1], batch.counts[:, None] * information
