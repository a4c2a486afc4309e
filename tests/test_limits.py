"""Input past a limit is refused before any long work, and docs/limits.md states the code's own figures."""

from pathlib import Path

import numpy as np
import pytest

from eqcm import Attention, EQCMClassifier, Ising, Panel, QuantumFeatures, WeakMeasurements, grid, presets, resources
from eqcm.analysis import attribution, evaluation, folds
from eqcm.encoding import panel
from eqcm.estimators import classifier
from eqcm.physics import limits

LONG = np.ones((1, limits.MAX_SITES))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda: QuantumFeatures(observables="extended").fit(LONG), "extended.* 2000 sites, and the limit is 300"),
        (lambda: QuantumFeatures(Ising(bonds="all")).fit(LONG), "all pairs.* 2000 sites, and the limit is 300"),
        (lambda: QuantumFeatures(attention=Attention(pairs="all")).fit(LONG), "all pairs.*the limit is 300"),
        (lambda: QuantumFeatures(initial_state=["X99999999"]).fit([[0]]), "initial_state.*the limit is 2000"),
        (lambda: WeakMeasurements(times=10**8), "at most 10,000"),
        (lambda: grid(10**4, 10**4), "100000000 sites, and the limit is 2000"),
        (lambda: presets.ising().fit(["a" * 2001, "b" * 2001], [0, 1]), "2001 sites, and the limit is 2000"),
        (lambda: EQCMClassifier(Panel()).fit(["a"] * 3003, np.arange(3003) // 3), "1001 classes, and the limit"),
    ],
)
def test_a_request_past_a_limit_is_refused(request_, message):
    with pytest.raises(ValueError, match=message):
        request_()


def test_features_of_more_rows_than_the_memory_holds_are_refused(monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 10**8)
    with pytest.raises(ValueError, match=r"40 features of 500000 rows needs .* fewer rows"):
        QuantumFeatures().fit_transform(np.ones((500_000, 7)))


@pytest.mark.parametrize(
    ("row", "limit"),
    [
        ("Columns", panel.MAX_COLUMNS),
        ("Alphabet", panel.MAX_SYMBOLS),
        ("Categories in a column", panel.MAX_CATEGORIES),
        ("Classes", classifier.MAX_CLASSES),
        ("Sites", limits.MAX_SITES),
        ("Sites, with all pairs", limits.MAX_SITES_FOR_ALL_PAIRS),
        ("Weak measurements", limits.MAX_WEAK_MEASUREMENTS),
        ("Classes in `evaluate`", evaluation.MOST_CLASSES),
        ("Sequences with `similar`", folds.MOST_COMPARED),
        ("Sites in `explain`", attribution.MAX_SITES),
    ],
)
def test_the_manual_states_each_limit(row, limit):
    assert f"| {row} | {limit:,} |" in (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")
