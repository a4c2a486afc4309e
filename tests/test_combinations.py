"""Every encoder with every engine: fitted, saved and loaded, explained and evaluated, or else refused clearly."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import eqcm
from eqcm import (
    GOE,
    Circuits,
    EQCMClassifier,
    EQCMRegressor,
    FrequencyBins,
    Panel,
    Partition,
    QuantumFeatures,
    Refusal,
    Sampled,
    WeakMeasurements,
)
from eqcm.engines.choice import ENGINES

WORDS = ["".join(letters) for letters in product("aabc", "abc", "abc")]
LABELS = np.array(["yes" if word[0] == "a" else "no" for word in WORDS])
FRAME = pd.DataFrame({"first": [word[0] for word in WORDS], "size": [np.nan, *np.arange(35) * 11 % 35]})

PURE = {"partition": (Partition("a"), WORDS), "frequency": (FrequencyBins(), [list(word) for word in WORDS])}
MIXED = {
    "mixed partition": (Partition("a", delta=0.8), WORDS),
    "panel on words": (Panel(size=0.01, window=2), WORDS),
    "panel on a frame": (Panel(size=0.01, window=2), FRAME),
}
ENCODERS = PURE | MIXED
DEVICES = {"sampled": Sampled(shots=4000), "circuits": Circuits(4, shots=4000), "trotter": Circuits(4, shots=None)}
# The GPU engine has its own tests, in a simulator that is too slow for whole models.
EXACT = [name for name in ENGINES if name != "gpu"]
PURE_ONLY = ["batched", "mps"]


def model_of(encoder, kind=EQCMClassifier, **machine):
    return kind(ENCODERS[encoder][0], QuantumFeatures(**{"tau": 0.3, "tol": 1e-5} | machine))


def check_saved_and_explained(model, X, path):
    model.save(path)
    loaded = eqcm.load(path)
    index = getattr(model, "decision_function", model.predict)(X)
    np.testing.assert_array_equal(getattr(loaded, "decision_function", loaded.predict)(X), index)
    np.testing.assert_allclose(eqcm.explain(loaded, X[:3]).index, index[:3], atol=1e-4)


@pytest.mark.parametrize("engine", ["auto", *EXACT, *DEVICES])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_every_encoder_with_every_engine(encoder, engine, tmp_path):
    model, X = model_of(encoder, engine=DEVICES.get(engine, engine)), ENCODERS[encoder][1]
    if encoder in MIXED and engine in PURE_ONLY:
        with pytest.raises(Refusal, match=r"(?s)pure states only.*Ways out"):
            model.fit(X, LABELS)
        return
    model.fit(X, LABELS)
    patterns = model.layout(X).patterns
    exact = clone(model.features_).set_params(engine="dense").fit_transform(patterns)
    np.testing.assert_allclose(model.features_.transform(patterns), exact, atol=0.1 if engine in DEVICES else 1e-5)
    check_saved_and_explained(model, X, tmp_path / "model")
    evaluation = eqcm.evaluate(model, X, LABELS, folds=2, repeats=1, baselines=[])
    assert np.mean(evaluation.predicted == evaluation.truth) > 0.8


MACHINES = {
    "goe": {"hamiltonian": GOE(), "observables": "extended"},
    "weak": {"weak": WeakMeasurements(times=1), "tau": [0.1, 0.3]},
}


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("encoder", ["partition", "mixed partition", "panel on a frame"])
def test_other_machines_regress_and_are_refused_by_a_circuit(encoder, machine, tmp_path):
    model, X, y = model_of(encoder, EQCMRegressor, **MACHINES[machine]), ENCODERS[encoder][1], 1.0 * (LABELS == "yes")
    assert model.fit(X, y).score(X, y) > 0.9
    check_saved_and_explained(model, X, tmp_path / "model")
    with pytest.raises(Refusal, match=r"(?s)(GOE or Matrix|weak measurements).*Ways out"):
        model.set_params(features__engine=Circuits(1)).fit(X, y)
