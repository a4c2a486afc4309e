"""Faults that users have reported of similar packages. The others are tested with the layer that they concern."""

import gc
import json
import pickle
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from eqcm import Circuits, EQCMClassifier, Panel, QuantumFeatures, Sampled, presets
from eqcm.features import cache, transformer

WORDS = ["".join(letters) for letters in product("abe", repeat=4)]
LABELS = np.array(["same" if (word[0] == "b") == (word[3] == "b") else "other" for word in WORDS])


def panel(**options):
    return EQCMClassifier(Panel(size=0.05), **options)


def test_memory_levels_off_over_distinct_inputs(monkeypatch):
    monkeypatch.setattr(transformer, "_TABLE_BYTES", 2**16)
    rng, features, model = np.random.default_rng(0), QuantumFeatures(tau=0.3), panel().fit(WORDS, LABELS)

    def held_after(batches):
        for _ in range(batches):
            features.partial_fit_measure(rng.uniform(-1, 1, (200, 2)))
            features.transform(rng.uniform(-1, 1, (200, 2)))
            model.predict(list(map("".join, rng.choice(list("abe"), (500, 12)).tolist())))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(1)  # loads the kernels
    tracemalloc.start()
    try:
        early, late = held_after(2), held_after(8)
    finally:
        tracemalloc.stop()
    assert late - early < 100_000  # keeping the later patterns would take 560,000 bytes


def test_a_new_process_without_the_extras_loads_equal_models(tmp_path):
    models = {"goe": presets.goe(seed=5), "panel": panel()}
    for name, model in models.items():
        model.fit(WORDS[:20], LABELS[:20]).save(tmp_path / name)
    script = """
import json, sys
sys.modules.update(dict.fromkeys(["qiskit", "qiskit_aer", "qiskit_ibm_runtime", "dask", "distributed", "numba_cuda"]))
import eqcm
for name in eqcm.__all__:
    getattr(eqcm, name)
print(json.dumps({name: eqcm.load(name).decision_function(sys.argv[1:]).tolist() for name in ("goe", "panel")}))
"""
    done = subprocess.run([sys.executable, "-c", script, *WORDS], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for name, index in json.loads(done.stdout).items():
        np.testing.assert_allclose(index, models[name].decision_function(WORDS), atol=1e-9)


@pytest.mark.parametrize("make", [panel, presets.ising])
def test_a_whole_model_does_not_depend_on_threads_row_order_or_batch(make):
    order = np.random.default_rng(0).permutation(len(WORDS))
    first = make().set_params(n_jobs=1).fit(WORDS, LABELS)
    second = make().set_params(n_jobs=2).fit(np.array(WORDS)[order], LABELS[order])
    one_by_one = np.concatenate([second.predict_proba([word]) for word in WORDS[::9]])
    np.testing.assert_allclose(one_by_one, first.predict_proba(WORDS)[::9], atol=1e-8)


def test_a_search_in_two_processes_shares_one_cache_folder(tmp_path):
    def scores(n_jobs, folder):
        model = presets.ising().set_params(features__cache=folder)
        search = GridSearchCV(model, {"features__tau": [0, 5]}, cv=3, n_jobs=n_jobs, refit=False, error_score="raise")
        return search.fit(WORDS, LABELS).cv_results_["mean_test_score"]

    np.testing.assert_array_equal(scores(2, tmp_path), scores(1, None))
    with closing(sqlite3.connect(tmp_path / cache.FILE_NAME)) as database:
        assert database.execute("SELECT count(*) FROM entries").fetchone() == (2 * 16,)


def test_the_default_model_takes_four_named_classes_in_a_pipeline_and_pickles():
    labels = np.array(["alone"] + [f"starts with {word[0]}" for word in WORDS[1:]])
    frame = pd.DataFrame({"id": range(len(WORDS)), "word": WORDS})
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["word"])), panel()).fit(frame, labels)
    copy = pickle.loads(pickle.dumps(pipeline))
    assert copy.predict_proba(frame).shape == (len(WORDS), 4)
    assert (copy.predict(frame)[1:] == labels[1:]).all()


@pytest.mark.parametrize("engine", [Sampled(shots=10), Circuits(1, shots=10), Circuits(1, shots=None)], ids=repr)
def test_a_measured_register_is_not_reversed(engine):
    z = [[1, -1, -1, 1, -1]]
    features = QuantumFeatures(tau=0, observables=[f"Z{site}" for site in range(5)], engine=engine)
    np.testing.assert_allclose(features.fit_transform(z), z, atol=1e-12)
