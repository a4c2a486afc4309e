"""The readout that alpha="auto" selects for a panel."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from eqcm.arrays import Floats
from eqcm.blas import one_blas_thread
from eqcm.readout import flips, members
from eqcm.readout.batches import batches
from eqcm.readout.calibration import relative_scores
from eqcm.readout.design import Design
from eqcm.readout.operators import Operators
from eqcm.readout.ridge import Readout
from eqcm.readout.sample import Sample
from eqcm.readout.solver import Fit, Solver
from eqcm.readout.sparse import Centred
from eqcm.readout.streaming import continued

_DOUBT = 0.3  # how far the labels may move a member's share
_ODDS = np.array([1, 2, 0.7, 1.5, 0.7])  # of the members, before their losses are known
_TEMPERATURE = 8.0  # the difference in log loss that makes a member e times less likely


@one_blas_thread()  # its threads would only compete with ours
def tuned_readout(operators: Operators, sample: Sample, class_weights: Floats | None, threads: int) -> Readout:
    """For classes, the index is in log odds under `class_weights`. `held_out` is NaN where there is none."""
    cut = batches(operators, sample)
    first = sample.part(cut[0])
    with ThreadPoolExecutor(threads) as pool:
        design, columns = Design.of(operators, first, pool.map if threads > 1 else map)
        if len(design.means):
            solver, noise = members.least_squares(design, columns, first)
            penalty = noise / solver.relevance.variances.mean()
            fit, variances = _of_labels(solver) if sample.classes > 1 else (solver.fit(), solver.variances.mean(axis=1))
            fit = continued(fit, design, variances, noise, sample, cut)
        else:
            fit, penalty = _constant(sample, columns), 1.0
    if class_weights is None:
        fit = fit.linked(first.spread, first.mean)
    else:
        fit = fit.linked(1.0, _shift(fit, sample, class_weights))
    return Readout(*design.coef(fit.weights), penalty, fit.held_out)


def _of_labels(ridge: Solver) -> tuple[Fit, Floats]:
    """The average of the members, and a prior that suits it."""
    solvers = [ridge]
    if ridge.sample.classes <= members.MOST_DOUBTED:
        solvers.append(members.doubting(ridge.design, ridge.columns, ridge.sample))
    fits, last = [solver.fit() for solver in solvers], solvers[-1]
    average = _averaged([*fits, *_correlating(last)], ridge.sample.totals)
    stretch = (average.held_out.var() + 1e-9) / (last.held_out.var() + 1e-9)  # from that member's units to log odds
    return average, stretch * last.variances.mean(axis=1)


def _correlating(solver: Solver) -> list[Fit]:
    operators = solver.design.operators
    literal = operators.where(lambda view: view.literal)
    simple = operators.single | (literal & operators.where(lambda view: view.sites == 2))
    choices = (literal, 0.0), (simple, 0.5), (np.ones_like(simple), 1.0)
    return [members.correlating(solver, chosen if chosen.any() else ~chosen, trust) for chosen, trust in choices]


def _averaged(fits: list[Fit], totals: Floats) -> Fit:
    """Weigh the members by how well each predicts held-out labels, then let them adjust to one another."""
    fits = [_stacked([fit], totals, np.ones(1), 5.0) for fit in fits]
    losses = np.array([flips.fit_rate(flips.true_chances(fit.held_out), totals)[1] for fit in fits])
    shares = _ODDS[-len(fits) :] * np.exp((losses.min() - losses) / _TEMPERATURE)
    return _stacked(fits, totals, shares / shares.sum(), _DOUBT)


def _stacked(fits: list[Fit], totals: Floats, guess: Floats, doubt: float) -> Fit:
    scales, offsets = flips.fit_link(np.array([fit.held_out for fit in fits]), totals, guess, doubt)
    return Fit(*(np.tensordot(scales, part, 1) for part in zip(*fits, strict=True))).linked(1.0, offsets)


def _constant(sample: Sample, columns: Centred) -> Fit:
    """No feature tells any two inputs apart."""
    offset = relative_scores(np.log(sample.totals.sum(axis=0) + 0.5)) if sample.classes > 1 else np.zeros(1)
    return Fit(np.zeros((len(columns.centre), sample.outputs)), np.zeros((len(sample), sample.outputs))).linked(
        1.0, offset
    )


def _shift(fit: Fit, sample: Sample, class_weights: Floats) -> Floats:
    """What the class weights add to the log odds.

    Flips make a rare class look commoner than it is. So as far as the weights are meant to balance the classes,
    they are corrected to balance the true ones.
    """
    known = ~np.isnan(fit.held_out[:, 0])
    true = sample.counts[known] @ flips.true_chances(fit.held_out[known]) / sample.counts[known].sum()
    seen, wanted = sample.totals.sum(axis=0), np.log(class_weights)
    present = seen > 0
    rarity = -np.log(seen[present])
    rarity -= rarity.mean()
    balancing = np.clip((rarity @ wanted[present] + 1e-9) / (rarity @ rarity + 1e-9), 0, 1)
    wanted[present] += (
        balancing * np.log(seen / seen.sum() / (true + 1e-9), where=present, out=np.zeros_like(seen))[present]
    )
    return relative_scores(wanted)
