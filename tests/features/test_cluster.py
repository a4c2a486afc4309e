"""On a real cluster: a scheduler in this process, and worker processes of two threads each, all on loopback."""

import json
import os
import signal
import socket
import time
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata

import joblib
import numpy as np
import pytest
from typer.testing import CliRunner

from eqcm import GOE, QuantumFeatures, Refusal, Sampled, resources
from eqcm.cli.app import app
from eqcm.engines.base import Cost, Engine, Expectations

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
from eqcm.features import cluster  # noqa: E402

Z = np.random.default_rng(0).choice([-1.0, 1.0], (12, 12))
LINE = np.linspace(-1, 1, 16)[:, None]


@dataclass(frozen=True)
class Witness(Engine):
    """Answers with the pattern, and as its error with the process, the threads given, and when it ran."""

    size: float = 1.0
    act: object = None

    name = "witness"

    def cost(self, job):
        return Cost(len(job.patterns), self.size)

    def run(self, job):
        start = time.monotonic()
        time.sleep(0.03)
        if self.act:
            self.act(job)
        facts = [[[os.getpid(), job.threads, start, time.monotonic()]]] * len(job.patterns)
        return Expectations(np.repeat(job.patterns[:, None, :1], 4, axis=2), np.array(facts, float))


def witnessed(engine, z=LINE, **arguments):
    with joblib.parallel_config(backend="dask"):
        features = QuantumFeatures(observables=["X0", "Y0", "Z0", "Z1"], engine=engine, **arguments)
        found = features.fit_measure(np.hstack([z, z]))
    np.testing.assert_array_equal(found.values[:, :1], z)
    return found.error.T


@pytest.fixture(scope="module")
def client(pytestconfig):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    patience = {"distributed.comm.timeouts.connect": "5s"}  # how long a killed worker is asked for its results
    with pytest.MonkeyPatch.context() as patch, dask.config.set(patience):
        patch.syspath_prepend(pytestconfig.rootpath)  # the workers inherit it, and import this file
        local = distributed.LocalCluster(n_workers=2, threads_per_worker=2, memory_limit="3GB", **loopback)
        with local, distributed.Client(local) as client:
            yield client


@contextmanager
def tasks_run(client):
    """Yields a function that counts the tasks, with names that start so, that have run since."""

    def finished(dask_scheduler):
        return {name: prefix.state_counts["memory"] for name, prefix in dask_scheduler.task_prefixes.items()}

    before = client.run_on_scheduler(finished)
    yield lambda start: sum(
        count - before.get(name, 0)
        for name, count in client.run_on_scheduler(finished).items()
        if name.startswith(start)
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_features_equal_the_local_ones_and_reach_the_cache(client, tmp_path):
    with tasks_run(client) as count, joblib.parallel_config(backend="dask"):
        remote = QuantumFeatures(tau=200, cache=tmp_path).fit_transform(Z)
        assert (tasks := count("evolve_patterns")) > 1
        np.testing.assert_array_equal(QuantumFeatures(tau=200, cache=tmp_path).fit_transform(Z), remote)
        assert count("evolve_patterns") == tasks
    np.testing.assert_allclose(remote, QuantumFeatures(tau=200).fit_transform(Z), rtol=0, atol=1e-13)


def test_a_large_hamiltonian_is_sent_once(client, monkeypatch, recwarn):
    sent, submit = [], client._send_to_scheduler

    def measure(message):
        sent.extend(sum(map(distributed.utils.nbytes, v.frames)) for v in message.values() if hasattr(v, "frames"))
        submit(message)

    monkeypatch.setattr(client, "_send_to_scheduler", measure)
    with joblib.parallel_config(backend="dask"):
        QuantumFeatures(GOE(), observables=["X0", "Y0", "Z0", "Z1"], engine=Witness()).fit_transform(Z[:, :11])
    assert 1 <= sum(sent) / (8 * 4**11) < 1.01
    assert not [warning for warning in recwarn if "large graph" in str(warning.message)]


def test_simulated_shots_do_not_depend_on_the_worker(client, monkeypatch):
    monkeypatch.setattr(cluster, "_WORTH_SENDING_SECONDS", 0)
    features = QuantumFeatures(tau=1, engine=Sampled(shots=50))
    with tasks_run(client) as count, joblib.parallel_config(backend="dask"):
        remote = features.fit_measure(Z[:, :4])
        assert count("evolve_patterns")
    assert remote.sampled
    np.testing.assert_array_equal(remote.values, features.fit_transform(Z[:, :4]))


def test_small_jobs_and_connected_devices_stay_in_this_process(client):
    @dataclass(frozen=True)
    class Device(Witness):
        sampled = True

        def cost(self, job):
            return Cost(1000, 1, batch=len(job.patterns))

    with tasks_run(client) as count, joblib.parallel_config(backend="dask"):
        QuantumFeatures().fit_transform(Z[:, :4])
        assert set(witnessed(Device())[0]) == {os.getpid()}
        assert not count("")


def test_both_workers_work_and_their_memory_counts_not_ours(client, monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 1e8)
    process, threads, start, end = witnessed(Witness(size=1.5e9))
    assert len(set(process) - {os.getpid()}) == 2
    assert set(threads) == {2}
    for own in (process == worker for worker in set(process)):
        assert (np.sort(start[own])[1:] >= np.sort(end[own])[:-1]).all()
    with pytest.raises(Refusal, match=r"needs 2\.5 GB of memory, and the smallest worker can give 2\.0 GB"):
        witnessed(Witness(size=2.5e9))


def test_a_few_tasks_are_spread_and_get_whole_workers(client):
    process, threads, _, _ = witnessed(Witness(), LINE[:2])
    assert (len(set(process)), set(threads)) == (2, {2})


def test_tasks_may_pass_work_on_without_blocking_the_workers(client):
    with joblib.parallel_config(backend="dask"), tasks_run(client) as count:
        joblib.Parallel(-1, batch_size=1)(joblib.delayed(witnessed)(Witness(), LINE[:3]) for _ in range(6))
        assert count("evolve_patterns") == 18


def test_an_error_cancels_the_tasks_that_are_still_running(client, tmp_path):
    def act(job):
        if job.patterns[0, 0] < 0:
            wait_until((tmp_path / "running").exists)
            raise Refusal("too entangled")
        (tmp_path / "running").touch()
        try:
            wait_until(lambda: job.tick(0))
        except InterruptedError:
            (tmp_path / "stopped").touch()

    with pytest.raises(Refusal, match="too entangled"):
        witnessed(Witness(act=act), LINE[[0, -1]])
    wait_until((tmp_path / "stopped").exists)


def test_the_commands_run_on_the_scheduler(client, tmp_path, monkeypatch):
    data, model, new = tmp_path / "words.csv", tmp_path / "model.eqcm", tmp_path / "new.csv"
    words = ["".join(row) for row in np.where(Z > 0, "a", "b")]
    data.write_text("word,first\n" + "".join(f"{word},{'xy'[k % 2]}\n" for k, word in enumerate(words)))
    new.write_text("word\n" + "".join(f"{word[::-1]}\n" for word in words))
    training = [data, "--label", "first", "--preset", "ising", "--partition", "a", "--tau", 100]

    def output(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    remotely = ["--scheduler", client.scheduler.address]
    for command in (["fit", *training, "-o", model], ["predict", model, new]):
        with tasks_run(client) as count:
            output(*command, *remotely)
            assert count("evolve_patterns")
    evaluate = ["evaluate", *training, "--folds", 2, "--repeats", 1, "--baseline", "bayes", "--json"]
    monkeypatch.chdir(tmp_path)
    with tasks_run(client) as count:
        remote = output(*evaluate, *remotely, "--cache", "kept")
        assert count("batch_of_play")
    assert (tmp_path / "kept").is_dir()
    assert json.loads(remote) == json.loads(output(*evaluate, "--jobs", 1, "--cache", "kept"))


def test_a_worker_without_this_version_is_named(client, monkeypatch):
    def missing(name):
        if os.getpid() != ours:
            raise metadata.PackageNotFoundError(name)
        return "1"

    ours = os.getpid()
    for version, found in ((missing, "no eqcm"), (lambda _: "1" if os.getpid() == ours else "0.9", "eqcm 0.9")):
        monkeypatch.setattr(metadata, "version", version)
        with pytest.raises(ImportError, match=f"The worker at tcp://.* has {found}. Install eqcm 1"):
            witnessed(Witness())


def test_an_address_without_a_scheduler_is_named():
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(OSError, match=f"No Dask scheduler answers at '{address}'"), cluster.cluster(address):
            pass


def test_killing_workers_loses_nothing(client, tmp_path):
    """Each of the two first workers dies in a task, so the copies of the machine that they held are lost too."""
    doomed = set(client.run(os.getpid).values())

    def act(job):
        if os.getpid() in doomed and job.patterns[0, 0] > -0.5:
            os.kill(os.getpid(), signal.SIGKILL)

    process = witnessed(Witness(act=act))[0]
    assert not doomed.intersection(process[LINE[:, 0] > -0.5])
