"""95% intervals for metrics, and for the difference between two models on the same rows.

Each draw gives every independent unit of rows a random exponential weight (the Bayesian bootstrap), and adds half
a unit of each outcome. For independent rows that is the Jeffreys interval, so a perfect score still has a width.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtrit

from eqcm.analysis.baselines import Guess
from eqcm.analysis.metrics import rates
from eqcm.arrays import Floats, Ints

_BATCH = 50
_WORK = 4_000_000  # rows times draws; with many rows the intervals are narrow, and few draws place them well enough


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. All three are NaN where the metric is undefined."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Floats) -> "Estimate":
        """From the value itself, followed by its resampled values."""
        value = float(draws[0])
        if np.isnan(value):
            return cls(value, value, value)
        low, high = np.nanquantile(draws, [0.025, 0.975])
        return cls(value, min(value, float(low)), max(value, float(high)))


def metric_draws(
    guesses: Mapping[str, Sequence[Guess]], truth: Ints, units: Ints, folds: Ints, seed: int
) -> dict[str, dict[str, Floats]]:
    """For each model and metric, the value and then its resampled values. All models share the weights.

    A model has one `Guess` for each row of `folds`, which has shape (repeats, rows).
    """
    rng, count = np.random.default_rng(seed), units.max() + 1
    batches = int(np.clip(_WORK // len(truth), 200, 1_000)) // _BATCH
    scorers = {name: _Scorer(repeats, truth, folds) for name, repeats in guesses.items()}
    found = {name: [scorer(np.ones((1, len(truth))), None)] for name, scorer in scorers.items()}
    for _ in range(batches):
        weights = rng.standard_exponential((_BATCH, count))[:, units] * (count / len(units))  # a mean unit weighs 1
        for name, scorer in scorers.items():
            found[name].append(scorer(weights, rng))
    return {name: {key: np.concatenate([p[key] for p in parts]) for key in parts[0]} for name, parts in found.items()}


def difference(draws: Floats, gains: Floats, weights: Floats, folds: Ints) -> Estimate:
    """The resampled difference, widened to Nadeau and Bengio's corrected t interval where that is wider.

    Resampling rows misses the variation between training sets. `gains` (repeats, rows) is the difference in hits.
    """
    estimate = Estimate.of(draws)
    count = folds.max() + 1
    if count == 1:
        return estimate
    by_fold = [
        np.average(gain[fold_of == fold], weights=weights[fold_of == fold])
        for gain, fold_of in zip(gains, folds, strict=True)
        for fold in np.unique(fold_of)
    ]
    error = np.sqrt((1 / len(by_fold) + 1 / (count - 1)) * np.var(by_fold, ddof=1))
    half = float(stdtrit(len(by_fold) - 1, 0.975) * error)
    low, high = min(estimate.low, estimate.value - half), max(estimate.high, estimate.value + half)
    return Estimate(estimate.value, max(low, -1.0), min(high, 1.0))


class _Scorer:
    """One model's metrics under any weights of the rows. The sorting is done once."""

    def __init__(self, repeats: Sequence[Guess], truth: Ints, folds: Ints) -> None:
        self.classes = classes = repeats[0].scores.shape[1]
        self.present = np.bincount(truth, minlength=classes) > 0
        cells = np.concatenate([truth * classes + guess.predicted for guess in repeats])
        rows = np.tile(np.arange(len(truth)), len(repeats))
        self.cells = csr_array((np.full(len(rows), 1 / len(repeats)), (cells, rows)), (classes**2, len(truth)))
        self.folds = folds.max() + 1
        # Scores of different folds come from different models, so each fold has its own curve.
        self.rankings = {
            label: [
                _Ranking(np.flatnonzero(fold_of == fold), guess.scores[:, label], truth == label)
                for guess, fold_of in zip(repeats, folds, strict=True)
                for fold in np.unique(fold_of)
                if 0 < np.mean(truth[fold_of == fold] == label) < 1
            ]
            for label in ([1] if classes == 2 else range(classes))
        }

    def __call__(self, weights: Floats, rng: np.random.Generator | None) -> dict[str, Floats]:
        def extra(mean: float | Floats, *shape: int) -> Floats:
            return np.zeros((1, *shape)) if rng is None else rng.standard_gamma(mean, (len(weights), *shape))

        classes, by_row = self.classes, np.ascontiguousarray(weights.T)
        half = 1 / classes  # shared among many classes, or the added units would drag every mean toward chance
        prior = np.where(np.eye(classes), half, half / (classes - 1)) * self.present[:, None]
        counts = (self.cells @ by_row).T.reshape(-1, classes, classes) + extra(prior, classes, classes)
        areas = []
        for rankings in filter(None, self.rankings.values()):
            ends = extra(half / 2, 4) / self.folds
            areas.append(np.mean([ranking.areas(by_row, ends.T) for ranking in rankings], axis=0))
        roc, precision = np.mean(areas, axis=0) if areas else np.full((2, len(weights)), np.nan)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            return rates(counts) | {"roc_area": roc, "precision_recall_area": precision}


class _Ranking:
    """Rows in falling order of score, with ties as one step."""

    def __init__(self, rows: Ints, scores: Floats, positive: np.ndarray) -> None:
        levels, step = np.unique(-scores[rows], return_inverse=True)
        place = positive[rows] * (len(levels) + 2) + step + 1  # a spare step at each end, for the added rows
        self.steps = csr_array((np.ones(len(rows)), (place, rows)), (2 * (len(levels) + 2), len(scores)))

    def areas(self, by_row: Floats, ends: Floats) -> Floats:
        """The ROC area and the average precision, as scikit-learn defines them, for each column of weights."""
        negative, positive = (self.steps @ by_row).reshape(2, -1, by_row.shape[1])
        negative[0], negative[-1], positive[0], positive[-1] = ends
        true, false = positive.cumsum(axis=0), negative.cumsum(axis=0)
        roc = (negative * (true - positive / 2)).sum(axis=0) / (true[-1] * false[-1])
        precision = (positive * true / np.maximum(true + false, 1e-300)).sum(axis=0) / true[-1]
        return np.stack([roc, precision])
