import io
import json
import os
import pickle
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError

import eqcm
from eqcm import EQCMClassifier, EQCMRegressor, FrequencyBins, Panel, Partition, QuantumFeatures, load, presets
from eqcm.encoding.block_names import BlockNames
from eqcm.engines.dense import Dense
from eqcm.estimators.storage import archive
from eqcm.physics.weak import WeakMeasurements

WORDS = ["".join(letters) for letters in product("aèbc", repeat=3)]
LABELS = ["sì" if word[-1] in "aè" else "no" for word in WORDS]
SEEN = slice(24)  # the other words have patterns that a loaded model must evolve itself
FRAME = pd.DataFrame(
    {
        "size": [np.nan, *np.arange(63) % 7],
        "first": [word[0] for word in WORDS],
        "last": pd.Categorical([word[-1] for word in WORDS], categories=list("aèbc"), ordered=True),
    }
)


def machine(**options):
    return EQCMClassifier(Partition("aè"), QuantumFeatures(**{"tau": 1.0} | options), alpha=0.01)


MODELS = {
    "default on words": lambda: (EQCMClassifier(), WORDS, LABELS),
    "panel on tokens": lambda: (
        EQCMClassifier(Panel({"a size": {"a": 1, "c": 2}, "an end": {"end"}}, size=0.05)),
        [[*w.strip("b"), "end"] for w in WORDS],
        LABELS,
    ),
    "panel on a frame": lambda: (EQCMClassifier(Panel(size=0.05)), FRAME, pd.Series([word[-1] for word in WORDS])),
    "panel on images": lambda: (EQCMClassifier(Panel(size=0.05)), np.arange(64 * 36).reshape(64, 6, 6) % 7, LABELS),
    "panel regressor": lambda: (EQCMRegressor(Panel(size=0.05)), FRAME, np.arange(64.0) % 4),
    "goe": lambda: (presets.goe(seed=3).set_params(class_weight={"no": 2}), WORDS, LABELS),
    "mixed": lambda: (machine().set_params(encoder=FrequencyBins("no", delta=0.5)), WORDS, LABELS),
    "pandas arguments": lambda: (
        machine(tau=pd.Series([1.0, 2.0])).set_params(encoder=Partition(pd.Series(list("aèa")).unique())),
        WORDS,
        LABELS,
    ),
    "disorder": lambda: (machine(hamiltonian=eqcm.Ising(J=eqcm.Uniform(0, 1)), tau=[0.3, 2]), WORDS, LABELS),
    "matrix": lambda: (machine(hamiltonian=eqcm.Matrix(1j * (np.tri(8) - np.tri(8).T))), WORDS, LABELS),
    "terms": lambda: (machine(hamiltonian=eqcm.PauliSum({"X0 Y2": 1}), engine=Dense()), WORDS, LABELS),
    "weak": lambda: (machine(weak=WeakMeasurements(), initial_state=np.eye(8) / 8), WORDS, LABELS),
    "sampled": lambda: (machine(engine=eqcm.Sampled(shots=50, seed=1)), WORDS, LABELS),
    "circuits": lambda: (machine(engine=eqcm.Circuits(steps=1, shots=50, seed=1)), WORDS, LABELS),
}


def answers(model, X):
    return np.asarray(getattr(model, "predict_proba", model.predict)(X))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "goe.eqcm"
    presets.goe().fit(WORDS, LABELS).save(path)
    return path


@pytest.mark.parametrize("name", MODELS)
def test_every_model_comes_back_the_same(name, tmp_path):
    model, X, y = MODELS[name]()
    model.fit(X[SEEN], y[SEEN]).save(tmp_path / "first")
    loaded = load(tmp_path / "first")
    loaded.save(tmp_path / "second")
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()
    np.testing.assert_array_equal(answers(loaded, X), answers(model, X))
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))


def test_column_names_are_still_checked(tmp_path):
    EQCMClassifier(Panel(size=0.05)).fit(FRAME, LABELS).save(tmp_path / "model")
    with pytest.raises(ValueError, match="feature names should match"):
        load(tmp_path / "model").predict(FRAME.rename(columns={"size": "mass"}))


def test_the_goe_is_read_and_not_drawn_again(saved, monkeypatch):
    monkeypatch.delattr(eqcm.GOE, "declare")
    assert load(saved).states(WORDS[:2]).shape == (2, 8)


def test_training_rows_are_kept_only_on_request(tmp_path):
    rows = [[f"private-{word}", word[-1]] for word in WORDS]
    model = EQCMClassifier(Partition(["a", "è"]), QuantumFeatures(), alpha=0.1).fit(rows[SEEN], LABELS[SEEN])
    model.save(tmp_path / "bare")
    assert b"private" not in (tmp_path / "bare").read_bytes()
    with pytest.raises(ValueError, match="keep_rows=True"):
        load(tmp_path / "bare").partial_fit(rows, LABELS)
    model.save(tmp_path / "full", keep_rows=True)
    resumed = load(tmp_path / "full").partial_fit(rows, LABELS)
    np.testing.assert_allclose(resumed.coef_, model.partial_fit(rows, LABELS).coef_, atol=1e-9)


def test_a_panel_keeps_no_training_row(tmp_path):
    words = list(map("".join, np.random.default_rng(0).choice(list("abcdefgh"), (40, 12)).tolist()))
    model = EQCMClassifier(Panel(size=0.05)).fit(words, [0, 1] * 20)
    for keep_rows in (False, True):
        model.save(tmp_path / "model", keep_rows=keep_rows)
        with np.load(tmp_path / "model") as members:
            arrays = [members[name].ravel() for name in members if name != "model.json"]
        spelt = " ".join("".join(chr(97 + code % 26) for code in a) for a in arrays if a.dtype == np.int32)
        assert [word in spelt for word in words] == [keep_rows] * 40


def test_cache_folder_and_live_device_stay_behind(tmp_path):
    from qiskit.primitives import StatevectorSampler

    sampler = StatevectorSampler()
    sampler.token = "my-secret"
    model = machine(engine=eqcm.Circuits(steps=1, shots=20, sampler=sampler), cache=tmp_path / "my-secret")
    model.fit(WORDS, LABELS).save(tmp_path / "model")
    assert b"my-secret" not in (tmp_path / "model").read_bytes()
    assert model.features_.engine.sampler is sampler
    with pytest.raises(ValueError, match="StatevectorSampler"):
        load(tmp_path / "model").predict(WORDS)


leaves = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
plain_data = st.recursive(leaves, lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(leaves, inner))


@given(plain_data)
def test_metadata_comes_back(saved, notes):
    load(saved).save(saved.with_name("noted"), metadata={"type": notes})
    assert load(saved.with_name("noted")).metadata_ == {"type": notes}


def test_a_failed_save_leaves_the_old_file_and_nothing_else(saved, tmp_path, monkeypatch):
    path, model = tmp_path / "model", load(saved)
    path.write_bytes(b"old")
    with pytest.raises(NotFittedError):
        presets.goe().save(path)
    with pytest.raises(ValueError, match=r"holds a builtins\.object"):
        model.save(path, metadata={"thing": object()})
    with pytest.raises(ValueError, match="folder or a device"):
        model.save(tmp_path)
    monkeypatch.setattr(os, "fsync", lambda _: (_ for _ in ()).throw(OSError("disk full")))
    with pytest.raises(OSError, match="model: disk full"):
        model.save(path)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("model", b"old")]


def test_a_model_that_could_not_be_loaded_replaces_no_file(saved, tmp_path):
    (tmp_path / "model").write_bytes(b"old")
    with pytest.raises(ValueError, match="alpha must be"):
        load(saved).set_params(alpha="atuo").save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == b"old"


def test_replacing_keeps_links_and_permissions(saved, tmp_path):
    (tmp_path / "real").touch(mode=0o600)
    (tmp_path / "link").symlink_to("real")
    load(saved).save(tmp_path / "link")
    assert (tmp_path / "real").read_bytes() == saved.read_bytes()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


WRITER = """
import itertools, sys, numpy, eqcm
model = eqcm.load(sys.argv[1])
print(model.decision_function(["abc"])[0], flush=True)
for turn in itertools.count():
    model.save(sys.argv[1], metadata={"ballast": numpy.full(2_000_000, turn)})
"""


def test_a_writer_killed_in_mid_save_leaves_a_whole_model(saved, tmp_path):
    path = tmp_path / "model"
    path.write_bytes(saved.read_bytes())
    expected = load(saved).decision_function(["abc"])[0]
    with subprocess.Popen([sys.executable, "-c", WRITER, path], stdout=subprocess.PIPE, text=True) as writer:
        try:
            assert float(writer.stdout.readline()) == expected  # a new process gives the same index
            deadline = time.monotonic() + 60
            while not ("ballast" in load(path).metadata_ and any(tmp_path.glob(".*.part"))):
                assert time.monotonic() < deadline
        finally:
            writer.kill()
    survivor = load(path)
    assert np.ptp(survivor.metadata_["ballast"]) == 0
    assert survivor.decision_function(["abc"])[0] == expected


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(1, 255))
def test_a_changed_byte_is_noticed_or_harmless(saved, place, flip):
    content, copy = bytearray(saved.read_bytes()), saved.with_name("flipped")
    content[place * 7919 % len(content)] ^= flip
    copy.write_bytes(content)
    try:
        load(copy).save(copy)
    except archive.ModelFileError:
        return
    assert copy.read_bytes() == saved.read_bytes()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: b"", "not an eqcm model"),
        (lambda content: b"word,label\n", "not an eqcm model"),
        (lambda content: pickle.dumps(presets.goe()), "not an eqcm model"),
        (lambda content: content[:-100], "damaged"),
    ],
)
def test_other_files_are_refused(saved, tmp_path, spoil, message):
    (tmp_path / "model").write_bytes(spoil(saved.read_bytes()))
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "model")


def test_oversized_files_are_neither_read_nor_written(saved, tmp_path, monkeypatch):
    model = load(saved)
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    for action in (lambda: load(saved), lambda: model.save(tmp_path / "model")):
        with pytest.raises(ValueError, match=r"limit for a model file is 1\.0 kB"):
            action()


def rewritten(source, target, change, compression=ZIP_STORED):
    with ZipFile(source) as old, ZipFile(target, "w", compression) as new:
        members = {name: old.read(name) for name in old.namelist()}
        document = json.loads(members["model.json"])
        change(document, members)
        for name, content in (members | {"model.json": json.dumps(document)}).items():
            new.writestr(name, content)
    return target


def fitted(document, *path):
    part = document["model"]
    for name in path:
        part = part["fitted"][name]
    return part


def pickled_array():
    buffer = io.BytesIO()
    np.save(buffer, np.array([{}]))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, _: d.update(version=3), "format version 3.*Upgrade"),
        (lambda d, _: d["model"].update(type="pathlib:Path"), "unknown type 'pathlib:Path'"),
        (lambda d, _: d["model"]["fitted"].update(predict=1), "'predict' is not a fitted attribute"),
        (lambda d, _: d["model"]["fitted"].update(coef_=fitted(d, "intercept_")), "coef_ has shape"),
        (lambda d, _: fitted(d, "encoder_")["fitted"].pop("symbols_"), "symbols_ is missing"),
        (lambda d, _: fitted(d, "encoder_")["fitted"].update(sites_=4), "length 4"),
        (lambda d, _: fitted(d, "features_")["arguments"].update(cache="elsewhere"), "cache folder"),
        (lambda d, _: fitted(d, "features_", "machine_")["arguments"].update(sites=2), "has 2 sites"),
        (lambda _, members: members.update({"0.npy": pickled_array()}), "allow_pickle=False"),
    ],
)
def test_edited_files_are_refused(saved, tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        load(rewritten(saved, tmp_path / "model", change))


def test_compressed_contents_are_refused(saved, tmp_path):
    with pytest.raises(ValueError, match="compressed"):
        load(rewritten(saved, tmp_path / "model", lambda *_: None, ZIP_DEFLATED))


@pytest.mark.parametrize("name", ["format-1/goe", "format-1/panel", "format-2/panel"])
def test_files_of_every_format_keep_their_meaning(name, tmp_path):
    old = load(Path(__file__).parent / f"{name}.eqcm")
    old.save(tmp_path / "again")
    for model in (old, load(tmp_path / "again")):
        rows, expected = model.metadata_["rows"], model.metadata_["probabilities"]
        np.testing.assert_allclose(answers(model, rows), expected, atol=1e-6)
        np.testing.assert_allclose(eqcm.explain(model, rows).index, model.decision_function(rows), atol=1e-8)
        assert len(model.expectation_names()) == model.coef_.shape[1]


def test_a_panel_spells_the_names_that_format_1_stored():
    encoder = load(Path(__file__).parent / "format-1" / "panel.eqcm").encoder_
    names = BlockNames(encoder.registers_, encoder.questions_.texts, tuple(c.name for c in encoder.schema_.columns))
    assert tuple(names) == encoder.blocks_
    assert (names[-1], names[2:9:3]) == (encoder.blocks_[-1], encoder.blocks_[2:9:3])
