import json
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import fields, replace

import numpy as np
import pytest
from typer.testing import CliRunner

from eqcm import GOE, Attention, Ising, MatrixProduct, QuantumFeatures, Sampled, WeakMeasurements, presets
from eqcm.cli.app import app
from eqcm.engines import choice
from eqcm.engines.base import Job
from eqcm.features import cache, fingerprint, store, tasks, threads
from eqcm.physics import Machine

Z = 1.0 - 2 * (np.arange(16)[:, None] >> np.arange(4) & 1)
WORDS = ["casa", "cane", "luna", "sole", "vino", "mare", "back", "with", "from", "that", "stop", "west"]
LABELS = ["it"] * 6 + ["en"] * 6


@pytest.fixture
def evolved(monkeypatch):
    """Every pattern that reaches an engine."""
    seen = []

    def attempt(engine, job):
        seen.extend(job.patterns.tolist())
        return tasks.attempt(engine, job)

    monkeypatch.setattr(threads, "attempt", attempt)
    return seen


def sql(folder, statement):
    with closing(sqlite3.connect(folder / cache.FILE_NAME, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def test_only_new_patterns_are_evolved_and_errors_are_kept(tmp_path, evolved):
    first = QuantumFeatures(cache=tmp_path / "a" / "b", tau=[1, 2]).fit_measure(Z[:10])
    evolved.clear()
    second = QuantumFeatures(cache=str(tmp_path / "a" / "b"), tau=(1.0, 2.0), n_jobs=3).fit_measure(Z[::-1])
    assert sorted(evolved) == sorted(Z[10:].tolist())
    np.testing.assert_array_equal(second.values[::-1][:10], first.values)
    np.testing.assert_array_equal(second.error[::-1][:10], first.error)


def test_nothing_is_written_unless_asked_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    QuantumFeatures().fit_transform(Z)
    assert not list(tmp_path.iterdir())
    QuantumFeatures(cache="~/kept").fit_transform(Z)
    assert [path.name for path in (tmp_path / "kept").iterdir()] == [cache.FILE_NAME]


def test_a_sweep_over_alpha_evolves_nothing_new(tmp_path, evolved):
    presets.goe().set_params(features__cache=tmp_path).fit(WORDS, LABELS)
    assert evolved
    evolved.clear()
    presets.goe().set_params(features__cache=tmp_path, alpha=0.5).fit(WORDS, LABELS)
    assert not evolved


def test_no_two_settings_share_entries(tmp_path, evolved):
    settings = [
        {},
        {"tau": 20 + 1e-12},
        {"tol": 1e-7},
        {"engine": "dense"},
        {"hamiltonian": Ising(Bx=0.71)},
        {"hamiltonian": GOE(seed=1)},
        {"hamiltonian": GOE(seed=2)},
        {"attention": Attention(2, 2, "all")},
        {"observables": ["X0"]},
        {"observables": ["X1"]},
        {"initial_state": ["X0", "Z1", "Z2", "Z3"]},
        {"initial_state": np.eye(16)[0]},
        {"initial_state": np.eye(16)[1]},
        {"weak": WeakMeasurements(0.1, [5], ["Z0"])},
        {"weak": WeakMeasurements(0.2, [5], ["Z0"])},
    ]
    for rounds in (1, 2):
        for number, setting in enumerate(settings):
            QuantumFeatures(cache=tmp_path, **setting).fit_transform(Z[:1])
            assert len(evolved) == (number + 1 if rounds == 1 else len(settings))


def test_the_key_covers_every_field_the_engines_options_and_the_version(monkeypatch):
    job = Job(Machine.build(2, Ising(), Attention(), [1.0], "local"), Z, 1e-8)
    engines = choice.candidates("mps")
    jobs = [job, *(replace(job, machine=replace(job.machine, **{field.name: "other"})) for field in fields(Machine))]
    keys = [fingerprint.fingerprint(one, engines) for one in jobs]
    keys.append(fingerprint.fingerprint(job, [MatrixProduct(max_bond=7)]))
    monkeypatch.setattr(fingerprint, "_version", lambda: "another")
    keys.append(fingerprint.fingerprint(job, engines))
    assert len(set(keys)) == len(keys)


def test_shots_are_never_cached(tmp_path):
    features = QuantumFeatures(engine=Sampled(shots=20), cache=tmp_path)
    assert (features.fit_transform(Z) != features.transform(Z)).any()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "damage", ["data = zeroblob(length(data))", "data = substr(data, 9)", "data = NULL", "data = 7", "checksum = 'x'"]
)
def test_a_damaged_entry_is_computed_again_once(tmp_path, evolved, damage):
    right = QuantumFeatures(cache=tmp_path).fit_transform(Z)
    sql(tmp_path, f"UPDATE entries SET {damage} WHERE rowid = 3")
    for _ in range(2):
        np.testing.assert_allclose(QuantumFeatures(cache=tmp_path).fit_transform(Z), right, rtol=0, atol=2e-8)
        assert len(evolved) == len(Z) + 1


def test_a_file_damaged_anywhere_gives_right_features_and_heals(tmp_path, evolved):
    right = QuantumFeatures(cache=tmp_path).fit_transform(Z)
    file, random = tmp_path / cache.FILE_NAME, np.random.default_rng(0)
    sound = file.read_bytes()
    places = [*range(0, 66, 6), *range(3980, 4104, 18), *random.integers(len(sound) - 8, size=6)]
    damaged = [sound[:place] + random.bytes(6) + sound[place + 6 :] for place in places]
    for content in [b"", b"not a database" * 99, sound[: len(sound) // 2], *damaged]:
        file.write_bytes(content)
        for _ in range(3):
            evolved.clear()
            np.testing.assert_allclose(QuantumFeatures(cache=tmp_path).fit_transform(Z), right, rtol=0, atol=2e-8)
            if not evolved:
                break
        assert not evolved


def test_the_file_stays_bounded_and_keeps_the_newest(tmp_path, monkeypatch, evolved):
    monkeypatch.setattr(store, "MAX_BYTES", 100_000)
    for tau in range(1, 30):
        QuantumFeatures(tau=tau, cache=tmp_path).fit_transform(Z)
    assert (tmp_path / cache.FILE_NAME).stat().st_size < 120_000
    evolved.clear()
    QuantumFeatures(tau=29, cache=tmp_path).fit_transform(Z)
    assert not evolved
    QuantumFeatures(tau=1, cache=tmp_path).fit_transform(Z)
    assert len(evolved) == len(Z)


def test_concurrent_writers_lose_nothing(tmp_path):
    def write(tau):
        return QuantumFeatures(tau=tau, cache=tmp_path / "new").fit_transform(Z)

    taus = [1, 2, 3, 4] * 4
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(write, taus))
    assert sql(tmp_path / "new", "SELECT count(*) FROM entries") == [(4 * len(Z),)]
    np.testing.assert_allclose(found, [QuantumFeatures(tau=tau).fit_transform(Z) for tau in taus], rtol=0, atol=2e-8)


def test_a_bad_folder_is_refused_before_any_work(tmp_path, evolved):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(OSError, match=r"cache=.*file.* is not a folder"):
        QuantumFeatures(cache=tmp_path / "file").fit_transform(Z)
    for value in (True, ""):
        with pytest.raises(ValueError, match="cache must be the path of a folder"):
            QuantumFeatures(cache=value).fit_transform(Z)
    assert not evolved


def test_a_disk_that_fills_up_does_not_end_the_run(tmp_path, monkeypatch, caplog):
    def put(path, entries):
        if entries:
            raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(store, "put", put)
    np.testing.assert_array_equal(QuantumFeatures(cache=tmp_path).fit_transform(Z), QuantumFeatures().fit_transform(Z))
    assert "disk is full" in caplog.text


KILLED_RUN = """
import itertools, json, os, signal, sys
from eqcm import QuantumFeatures
from eqcm.features import tasks, threads

def attempt(engine, job, calls=itertools.count(1)):
    if next(calls) == 6:
        os.kill(os.getpid(), signal.SIGKILL)
    os.write(1, b"%d " % len(job.patterns))
    return tasks.attempt(engine, job)

threads.attempt = attempt
QuantumFeatures(tau=60, cache=sys.argv[1], n_jobs=2).fit_transform(json.loads(sys.argv[2]))
"""


def test_a_killed_run_repeats_only_the_patterns_in_flight(tmp_path, evolved):
    z = np.random.default_rng(0).choice([-1.0, 1.0], (10, 14))
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, tmp_path, json.dumps(z.tolist())], capture_output=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    started = sum(map(int, killed.stdout.split()))
    resumed = QuantumFeatures(tau=60, cache=tmp_path).fit_transform(z)
    assert started >= 4
    assert len(evolved) <= len(z) - started + 1  # one was running on the other thread
    np.testing.assert_array_equal(resumed, QuantumFeatures(tau=60).fit_transform(z))


def test_the_commands_use_the_cache(tmp_path, evolved):
    data, model, kept = tmp_path / "words.csv", tmp_path / "model.eqcm", ["--cache", tmp_path / "kept", "--jobs", 1]
    data.write_text("word,language\n" + "".join(f"{word},{label}\n" for word, label in zip(WORDS, LABELS, strict=True)))
    (tmp_path / "new.csv").write_text("word\naaaa\n")
    training = [data, "--label", "language", "--partition", "aeiou", "--preset", "ising"]

    def evolves(*arguments):
        evolved.clear()
        result = CliRunner().invoke(app, list(map(str, [*arguments, *kept])), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return bool(evolved)

    for command in (
        ["fit", *training, "-o", model],
        ["predict", model, tmp_path / "new.csv"],
        ["evaluate", *training, "--folds", 2, "--repeats", 1, "--baseline", "bayes"],
    ):
        assert (evolves(*command), evolves(*command)) == (True, False)
