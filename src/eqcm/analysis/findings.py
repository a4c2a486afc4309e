"""What an evaluation found: metrics with intervals, the comparison with each rival, and the labels' ceiling."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from eqcm.analysis.contest import OURS, Round, Rows
from eqcm.analysis.intervals import Estimate, difference, metric_draws
from eqcm.analysis.metrics import ceiling
from eqcm.arrays import Floats, Ints
from eqcm.estimators.links import codes_of


@dataclass(frozen=True)
class Contradictions:
    """Inputs that occur with more than one label, and the best scores that any classifier could then reach."""

    inputs: int
    rows: int
    accuracy_ceiling: float
    balanced_accuracy_ceiling: float


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate` or `evaluate_fitted`. The arrays hold our model's answers for unseen rows."""

    classes: list[Any]  # with two, the positive one is last
    metrics: dict[str, dict[str, Estimate]]  # by model, then by metric
    compared_by: str  # "accuracy", or "balanced_accuracy" under class weights
    differences: dict[str, Estimate]  # ours minus each rival's
    contradictions: Contradictions
    units: int  # independent sets of rows
    truth: Ints = field(repr=False)  # (rows,), places in `classes`
    folds: Ints = field(repr=False)  # (repeats, rows); all 0 for outside data
    predicted: Ints = field(repr=False)  # (repeats, rows)
    index: Floats = field(repr=False)  # (repeats, rows)
    probabilities: Floats = field(repr=False)  # (repeats, rows, classes)
    undecided: np.ndarray = field(repr=False)  # (repeats, rows)
    chosen: list[tuple[dict[str, Any], int]] = field(default_factory=list)  # searched settings, and the folds each won
    withheld: float = 0.0  # the share of training rows left out because another group has their input in the test fold
    overlap: int | None = None  # outside rows whose input was trained on, if that is known

    def __str__(self) -> str:
        scores = {name: own[self.compared_by] for name, own in self.metrics.items()}
        lines = (f"{name:<20} {e.value:6.1%} ({e.low:.1%} to {e.high:.1%})" for name, e in scores.items())
        return "\n".join([f"{'':<20} {self.compared_by.replace('_', ' ')} (95% interval)", *lines])

    @property
    def cross_validated(self) -> bool:
        return bool(self.folds.any())

    @property
    def confusion(self) -> Floats:
        """Rows by true and predicted class, as a mean over the repeats."""
        size = len(self.classes)
        counts = np.bincount((self.truth * size + self.predicted).ravel(), minlength=size**2)
        return counts.reshape(size, size) / len(self.predicted)

    def verdict(self, rival: str) -> str:
        """Whether our model is "better" or "worse" than a rival, or "within the noise"."""
        gap = self.differences[rival]
        return "better" if gap.low > 0 else "worse" if gap.high < 0 else "within the noise"

    def as_dict(self) -> dict[str, Any]:
        """Everything but the rows, ready for JSON. An undefined metric is `None`."""

        def plain(estimate: Estimate) -> dict[str, float] | None:
            return None if np.isnan(estimate.value) else asdict(estimate)

        return {
            "rows": len(self.truth),
            "independent_units": self.units,
            "folds": int(self.folds.max()) + 1 if self.cross_validated else None,
            "repeats": len(self.folds),
            "classes": self.classes,
            "positive": self.classes[1] if len(self.classes) == 2 else None,
            "metrics": {name: {key: plain(e) for key, e in own.items()} for name, own in self.metrics.items()},
            "confusion": self.confusion.tolist(),
            "undecided": float(self.undecided.mean()),
            "compared_by": self.compared_by,
            "comparisons": {
                name: asdict(gap) | {"verdict": self.verdict(name)} for name, gap in self.differences.items()
            },
            "contradictions": asdict(self.contradictions),
            "search": [{"setting": setting, "folds_won": wins} for setting, wins in self.chosen],
            "withheld": self.withheld,
            "overlap": self.overlap,
        }


def findings(model: Any, rows: Rows, folds: Ints, repeats: Sequence[Round], seed: int) -> Evaluation:
    """Sum up one `Round` for each repeat, each covering all the rows."""
    guesses = {name: [played.guesses[name] for played in repeats] for name in repeats[0].guesses}
    draws = metric_draws(guesses, rows.truth, rows.units, folds, seed)
    balancing = 1 / np.bincount(rows.truth)[rows.truth]
    metric, weights = ("balanced_accuracy", balancing) if model.class_weight else ("accuracy", np.ones(len(balancing)))
    hits = {name: np.array([guess.predicted == rows.truth for guess in own], float) for name, own in guesses.items()}
    return Evaluation(
        classes=rows.classes.tolist(),
        metrics={name: {key: Estimate.of(values) for key, values in own.items()} for name, own in draws.items()},
        compared_by=metric,
        differences={
            name: difference(draws[OURS][metric] - draws[name][metric], hits[OURS] - hits[name], weights, folds)
            for name in guesses
            if name != OURS
        },
        contradictions=_contradictions(codes_of(rows.inputs.fingerprints()), rows.truth, balancing),
        units=int(rows.units.max()) + 1,
        truth=rows.truth,
        folds=folds,
        predicted=np.stack([guess.predicted for guess in guesses[OURS]]),
        index=np.stack([played.index for played in repeats]),
        probabilities=np.stack([guess.scores for guess in guesses[OURS]]),
        undecided=np.stack([played.undecided for played in repeats]),
    )


def _contradictions(keys: Ints, truth: Ints, balancing: Floats) -> Contradictions:
    size = truth.max() + 1
    disputed = np.bincount(np.unique(keys * size + truth) // size) > 1
    ceilings = ceiling(keys, truth), ceiling(keys, truth, balancing)
    return Contradictions(int(disputed.sum()), int(disputed[keys].sum()), *ceilings)
