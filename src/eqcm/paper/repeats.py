"""Run the experiments over many draws of words and of the GOE."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from string import ascii_lowercase
from typing import Any

import numpy as np

from eqcm import checks
from eqcm.analysis.metrics import ceiling
from eqcm.arrays import Floats
from eqcm.blas import one_blas_thread
from eqcm.encoding import Partition
from eqcm.encoding.reading import read_inputs
from eqcm.estimators.presets import ALPHA
from eqcm.paper.experiments import EXPERIMENTS, REFERENCES, Draw, Experiment, draw
from eqcm.paper.words import LENGTH, Rival, Sample, WordLists
from eqcm.physics.states import basis_index
from eqcm.progress import progress
from eqcm.readout.calibration import class_targets
from eqcm.readout.ridge import Problem, fixed_ridge

# Seven two-bin symbols make 128 patterns, so a machine is a table that its experiments share.
# `basis_index` gives the row.
PATTERNS = np.array(list(product([1.0, -1.0], repeat=LENGTH)))
_BITS = np.column_stack([PATTERNS, np.ones(len(PATTERNS))])


@dataclass(frozen=True, eq=False)
class Accuracies:
    """One value for each repeat. `ridge` is the test accuracy of the same readout on the seven bits."""

    train: Floats
    test: Floats
    ridge: Floats
    ceiling: Floats

    def summary(self) -> dict[str, Any]:
        """Means, and the ranges that hold the central 95% of the draws."""
        return {
            "train_accuracy": float(self.train.mean()),
            "train_range": np.quantile(self.train, [0.025, 0.975]).tolist(),
            "test_accuracy": float(self.test.mean()),
            "test_range": np.quantile(self.test, [0.025, 0.975]).tolist(),
            "ceiling": float(self.ceiling.mean()),
            "ridge_accuracy": float(self.ridge.mean()),
        }


def reproduce(lists: WordLists, repeats: int, seed: int = 0) -> list[dict[str, Any]]:
    """A record for each of the paper's six experiments. That of the frequency bins also compares the references."""
    found = measure(list(dict.fromkeys(EXPERIMENTS + REFERENCES)), lists, repeats, seed)
    references = {"references": {variant.bins: found[variant].summary() for variant in REFERENCES}}
    return [
        {"experiment": e.name, "figure": e.figure, "repeats": repeats}
        | {"paper_train_accuracy": e.paper_train, "paper_test_accuracy": e.paper_test}
        | found[e].summary()
        | (references if e.bins else {})
        for e in EXPERIMENTS
    ]


@one_blas_thread()
def measure(
    experiments: Sequence[Experiment], lists: WordLists, repeats: int, seed: int
) -> dict[Experiment, Accuracies]:
    checks.integer("repeats", repeats, at_least=1)
    checks.integer("seed", seed)
    ceiling_of = _ceilings(lists)
    tables: dict[tuple[str, bool], Floats] = {}
    rows = []
    with progress("Drawing words and machines", repeats) as advance:
        for repeat in range(repeats):
            tables = {key: table for key, table in tables.items() if key[0] != "goe"}
            drawn = draw(lists, seed, repeat)
            rows.append([_run(experiment, drawn, tables, ceiling_of) for experiment in experiments])
            advance(1)
    return {e: Accuracies(*columns) for e, columns in zip(experiments, np.transpose(rows, (1, 2, 0)), strict=True)}


def _run(
    experiment: Experiment, drawn: Draw, tables: dict[tuple[str, bool], Floats], ceiling_of: Callable[..., float]
) -> tuple[float, float, float, float]:
    model: Any = experiment.model(drawn.goe_seed)
    key = (experiment.machine, experiment.attention)
    if key not in tables:
        tables[key] = model.features.fit_transform(PATTERNS)
    sample = drawn.samples[experiment.rival]
    encoder = model.encoder.fit(sample.train, sample.train_labels)
    numbers = basis_index(encoder.transform(sample.train + sample.test))
    train, test = _accuracies(tables[key][numbers], sample)
    return train, test, _accuracies(_BITS[numbers], sample)[1], ceiling_of(experiment.rival, encoder.symbols_)


def _accuracies(features: Floats, sample: Sample) -> tuple[float, float]:
    """Fit Eq. 12 on the training rows, which come first, and score both parts."""
    rows = len(sample.train)
    problem = Problem(
        features[:rows], class_targets(sample.train_labels.astype(np.intp), 2), np.ones(rows), np.zeros(rows, np.uint64)
    )
    italian = features @ fixed_ridge(problem, ALPHA).coef[0] > 0
    return float(np.mean(italian[:rows] == sample.train_labels)), float(np.mean(italian[rows:] == sample.test_labels))


def _ceilings(lists: WordLists) -> Callable[[Rival, tuple[str, ...]], float]:
    """The best accuracy that a split of the alphabet allows on the whole lists, with both classes equally likely."""
    italian, english = read_inputs(lists.italian), read_inputs(lists.english)

    @lru_cache
    def ceiling_of(rival: Rival, symbols: tuple[str, ...]) -> float:
        encoder = Partition(symbols).fit(italian)
        own, others = (
            np.bincount(basis_index(encoder.transform(words)), minlength=len(PATTERNS)) / len(words)
            for words in (italian, english)
        )
        if rival == "random":
            listed = np.mean([letter in symbols for letter in ascii_lowercase])
            others = np.where(PATTERNS < 0, listed, 1 - listed).prod(axis=1)
        classes, patterns = np.indices((2, len(PATTERNS))).reshape(2, -1)
        return ceiling(patterns, classes, np.append(own, others))

    return ceiling_of
