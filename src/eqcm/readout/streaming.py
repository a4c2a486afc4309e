"""Learning the batches after the first, each by one correction of the fit.

A correction is a Newton step on all the rows so far, in which the batch stands in for the curvature of the earlier
ones. Every batch is predicted before it is learned, which gives a held-out index for the units that are new in it.
"""

import numpy as np

from eqcm.arrays import Floats, Ints
from eqcm.progress import progress
from eqcm.readout import flips
from eqcm.readout.calibration import relative_scores
from eqcm.readout.descent import refined
from eqcm.readout.design import Design
from eqcm.readout.sample import MOST_COPIES, Sample
from eqcm.readout.solver import Fit

_TOLERANCE = 0.001
_LONGEST_STEP = 2.0  # in log odds, that one label can ask for


def continued(fit: Fit, design: Design, variances: Floats, noise: float, sample: Sample, batches: list[Ints]) -> Fit:
    """Go on from the `fit` of the first batch. `variances` is the prior, and `noise` the variance of numbers."""
    first, shares = sample.part(batches[0]), (sample.totals.sum(axis=0) + 1e-9) / sample.counts.sum()
    held_out, known = np.full((len(sample), sample.outputs), np.nan), np.zeros(sample.units[-1] + 1, bool)
    weights, held_out[batches[0]] = fit.linked(1.0, -_enrichment(first, shares))
    known[sample.units[batches[0]]], seen = True, first.evidence.sum()
    with progress("Fitting the readout", len(batches) - 1, show=len(batches) > 2) as advance:
        for inputs in batches[1:]:
            batch, units = sample.part(inputs), sample.units[inputs]
            columns, seen = design.columns(batch), seen + batch.evidence.sum()
            index = columns.times(weights)
            held_out[inputs], known[units] = np.where(known[units, None], np.nan, index), True
            if batch.classes > 1:
                pulls, precisions = _of_labels(index + _enrichment(batch, shares), batch)
            else:
                precisions = batch.evidence[:, None] / noise
                pulls = precisions * ((batch.deviations + batch.mean - first.mean) / first.spread - index)
            precisions *= seen / batch.evidence.sum()
            weights = weights + refined(columns, 0 * weights, variances, precisions, pulls, _TOLERANCE)
            advance(1)
    return Fit(weights, held_out)


def _enrichment(batch: Sample, shares: Floats) -> Floats:
    """What the batch's own mix of classes adds to the log odds. A class that it lacks is so left as it is."""
    if batch.classes == 1:
        return np.zeros(1)
    return relative_scores(np.log((batch.totals.sum(axis=0) + 1e-9) / shares + 1e-3))


def _of_labels(index: Floats, batch: Sample) -> tuple[Floats, Floats]:
    """How the labels, of which some are wrong, pull at the index, and the information in each."""
    chances, classes = flips.true_chances(index), batch.classes
    totals = batch.totals * (np.minimum(batch.counts, MOST_COPIES) / batch.counts)[:, None]
    rate, _ = flips.fit_rate(chances, totals)
    seen = flips.flipped(chances, rate, classes)
    slope = chances * (1 - chances) * (1 - rate * classes / (classes - 1))
    information = (totals.sum(axis=1, keepdims=True) * slope**2 / (seen * (1 - seen)))[:, -batch.outputs :]
    pulls = -flips.log_loss(index, totals, rate)[1]
    return pulls, np.maximum(information, np.abs(pulls) / _LONGEST_STEP)
