"""The readout that alpha="auto" selects for a panel."""

from contextlib import nullcontext

import numpy as np

from eqcm.arrays import Floats
from eqcm.blas import one_blas_thread
from eqcm.readout import flips, members
from eqcm.readout.design import Design, Fit
from eqcm.readout.operators import Operators
from eqcm.readout.ridge import Readout
from eqcm.readout.sample import Sample
from eqcm.readout.streaming import streamed

_MOST_IN_KERNEL_FORM = 2500  # for one output; the cost is the cube of this, times the outputs
_DOUBT = 0.3  # how far the labels may move a member's share
_ODDS = np.array([1, 2, 0.7, 1.5, 0.7])  # of the members, before their losses are known
_TEMPERATURE = 8.0  # the difference in log loss that makes a member e times less likely


def tuned_readout(operators: Operators, sample: Sample, class_weights: Floats | None) -> Readout:
    """For classes, the index is in log odds under `class_weights`. `held_out` is NaN where there is none."""
    if sample.outputs * len(sample) ** 3 > _MOST_IN_KERNEL_FORM**3:
        operators, means, fit, penalty = streamed(operators, sample)
    else:
        # Small matrices gain nothing from threads, and NumPy's and SciPy's pools would wait for each other.
        with one_blas_thread() if len(sample) < 1000 else nullcontext():
            operators, means, fit, penalty = _in_kernel_form(operators, sample)
    if class_weights is None:
        fit = fit.linked(sample.spread, sample.mean)
    else:
        fit = fit.linked(1.0, _shift(fit, sample, class_weights))
    return Readout(operators.coef(fit.weights), fit.offset - means @ fit.weights, penalty, fit.held_out)


def _in_kernel_form(operators: Operators, sample: Sample) -> tuple[Operators, Floats, Fit, float]:
    design = Design.of(operators, sample)
    if not len(design.means):
        return design.operators, design.means, _constant(sample), 1.0
    fit, penalty = members.least_squares(design, sample)
    return design.operators, design.means, _averaged(design, sample, fit) if sample.classes > 1 else fit, penalty


def _averaged(design: Design, sample: Sample, ridge: Fit) -> Fit:
    """Weigh the members by how well each predicts held-out labels, then let them adjust to one another."""
    operators, totals = design.operators, sample.totals
    literal = operators.where(lambda view: view.literal)
    simple = operators.single | (literal & operators.where(lambda view: view.sites == 2))
    doubting, gains = members.doubting(design, sample)
    fits = [ridge, doubting]
    for chosen, trust in ((literal, 0.0), (simple, 0.5), (np.ones_like(simple), 1.0)):
        fits.append(members.correlating(design, sample, chosen if chosen.any() else ~chosen, gains, trust))
    fits = [_stacked([fit], totals, np.ones(1), 5.0) for fit in fits]
    losses = np.array([flips.fit_rate(flips.true_chances(fit.held_out), totals)[1] for fit in fits])
    shares = _ODDS * np.exp((losses.min() - losses) / _TEMPERATURE)
    return _stacked(fits, totals, shares / shares.sum(), _DOUBT)


def _stacked(fits: list[Fit], totals: Floats, guess: Floats, doubt: float) -> Fit:
    scales, offsets = flips.fit_link(np.array([fit.held_out for fit in fits]), totals, guess, doubt)
    return Fit(*(np.tensordot(scales, part, 1) for part in zip(*fits, strict=True))).linked(1.0, offsets)


def _constant(sample: Sample) -> Fit:
    """No feature tells any two inputs apart."""
    offset = _relative(np.log(sample.totals.sum(axis=0) + 0.5)) if sample.classes > 1 else np.zeros(1)
    return Fit(np.zeros((0, sample.outputs)), offset, np.tile(offset, (len(sample), 1)))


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
    return _relative(wanted)


def _relative(scores: Floats) -> Floats:
    return np.diff(scores) if len(scores) == 2 else scores - scores.mean()
