"""Runs one job of everything.py in a process of its own, and holds the data and alternatives that the jobs name.

The alternatives import their libraries when called, so that a cold start of eqcm does not pay for them.
"""

import json
import pickle
import sys
import warnings
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import mkdtemp
from timeit import timeit

import numpy as np

import eqcm
from eqcm import EQCMClassifier, EQCMRegressor, FrequencyBins, QuantumFeatures, presets  # noqa: F401


def words(n):
    """Italian and English words by turns, drawn with replacement from the packaged lists."""
    lists = [
        (files("eqcm") / f"paper/wordlists/{name}.txt").read_text("utf-8").split() for name in ("english", "italian")
    ]
    draws, labels = np.random.default_rng(0).random(n), np.arange(n) % 2
    return [lists[label][int(draw * len(lists[label]))] for draw, label in zip(draws, labels, strict=True)], labels


def write_words(n):
    rows = (f"{word},{('english', 'italian')[label]}\n" for word, label in zip(*words(n), strict=True))
    Path(f"{n}.csv").write_text("word,label\n" + "".join(rows), "utf-8")


def table(n):
    X = np.random.default_rng(0).normal(size=(n, 21))
    return X[:, :20], (X[:, 0] * X[:, 1] + X[:, 2] + X[:, 20] > 0) * 1


def signs(n, sites):
    codes = np.random.default_rng(0).permutation(2**sites)[:n]
    return 1.0 - 2 * (codes[:, None] >> np.arange(sites) & 1)


def bits(X):
    return np.array([[-1.0 if letter in presets.VOWELS else 1.0 for letter in word] for word in X])


def constraints(n):
    bonds = [f"{a}{k} {b}{k + 1}" for a in "XYZ" for b in "XYZ" for k in range(5)]
    return dict.fromkeys([*bonds, *(f"X{k}" for k in range(6))][:n], 0.03)


def shallow():
    return QuantumFeatures(tau=1, engine=eqcm.Circuits(steps=2))


def exported(n):
    """A folder of circuits, and made-up counts of 500 outcomes for each."""
    folder = Path(mkdtemp(dir="."), "run")
    eqcm.export_circuits(shallow(), signs(n, 10), folder=folder)
    circuits = json.loads((folder / "manifest.json").read_text())["circuits"]
    return folder, len(circuits) * [{f"{outcome:010b}": 2 for outcome in range(500)}]


def fit_predict(model, X, y):
    """The paper's split: 300 of every 380 rows train."""
    cut = len(X) * 300 // 380
    model.fit(X[:cut], y[:cut])
    return model.predict(X[cut:])


def ngrams():
    from classical import tuned_ngrams

    return tuned_ngrams()


def forest(regression=False):
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    return (RandomForestRegressor if regression else RandomForestClassifier)(200, random_state=0, n_jobs=-1)


fitted_ngrams = cache(lambda: ngrams().fit(*words(300)))
fitted_forest = cache(lambda: forest().fit(*table(300)))


def repickle(model):
    Path("model.pickle").write_bytes(pickle.dumps(model))
    return pickle.loads(Path("model.pickle").read_bytes())


def held_out(X, y):
    from sklearn.model_selection import cross_val_predict

    return cross_val_predict(ngrams(), X, y, method="predict_proba")


def cleanlab_scores(X, y):
    from cleanlab.rank import get_label_quality_scores

    return get_label_quality_scores(y, held_out(X, y))


def qrc():
    """Seven qubits and 55 observables on qulacs, as large as the paper's machine."""
    from squlearn import Executor
    from squlearn.encoding_circuit import HubregtsenEncodingCircuit
    from squlearn.qrc import QRCClassifier

    return QRCClassifier(HubregtsenEncodingCircuit(num_qubits=7, num_layers=2), Executor("qulacs"), num_operators=55)


def sesolve(z):
    """The evolution alone, at QuTiP's default tolerances, which are looser than ours."""
    import qutip

    from eqcm.physics.pauli import sparse_matrix
    from eqcm.physics.states import basis_index

    machine = QuantumFeatures().fit(z).machine_
    for row in z:
        h = qutip.Qobj(sparse_matrix(machine.terms_for(row), machine.sites))
        qutip.sesolve(h, qutip.basis(2**machine.sites, int(basis_index(row))), [0, 20], options={"nsteps": 10**6})


def seconds(call, names, *, warm_up):
    if not call:
        return "-"
    times = [timeit(call, number=1, globals=names) for _ in range(1 + warm_up)]
    return min(times + [timeit(call, number=1, globals=names) for _ in range(4 if times[-1] < 0.2 else 0)])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    mode, size, setup, call, *others = sys.argv[1:]
    small, large = (globals() | {"n": factor * int(size)} for factor in (1, 10))
    exec(setup, small)
    if mode == "cold":
        exec(call, small)
    else:
        exec(setup, large)
        for code, names in ((call, small), (call, large), (others[0], small), (others[1], large)):
            print(seconds(code, names, warm_up=names is small))
