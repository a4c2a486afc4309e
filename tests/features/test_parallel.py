import signal
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eqcm import QuantumFeatures, Refusal, resources
from eqcm.engines import choice
from eqcm.engines.base import Cost, Engine, Expectations
from eqcm.features import parallel
from eqcm.features.tasks import cut

Z = np.linspace(-1, 1, 40)[:, None]


@dataclass(frozen=True)
class Echo(Engine):
    """Claims `seconds` a pattern, answers with the pattern, and records its calls."""

    seconds: float = 1.0
    size: float = 1.0
    batch: int = 1
    threaded: bool = False
    act: object = None
    name: str = "echo"
    calls: list = field(default_factory=list)

    def cost(self, job):
        return Cost(self.seconds * len(job.patterns), self.size, self.batch, self.threaded)

    def run(self, job):
        self.calls.append((threading.current_thread(), len(job.patterns), job.threads))
        if self.act:
            self.act(job)
        job.tick(len(job.patterns))
        return Expectations(job.patterns[:, None].copy(), np.zeros((len(job.patterns), 1, 1)))


def transform(engine, n_jobs=2):
    return QuantumFeatures(observables=["Z0"], engine=engine, n_jobs=n_jobs).fit_transform(Z)


def test_threads_give_the_features_of_one_thread():
    z = np.random.default_rng(0).choice([-1.0, 1.0], (30, 12))
    one, three = (QuantumFeatures(n_jobs=n_jobs).fit_transform(z) for n_jobs in (1, 3))
    np.testing.assert_allclose(one, three, rtol=0, atol=2e-8)


def test_tasks_run_at_the_same_time_and_rows_keep_their_order():
    meeting = threading.Barrier(2, timeout=30)
    np.testing.assert_array_equal(transform(Echo(act=lambda _: meeting.wait())), Z)


def test_a_small_job_is_one_call_in_the_calling_thread():
    transform(engine := Echo(seconds=1e-5))
    assert engine.calls == [(threading.current_thread(), len(Z), 2)]


def test_threads_go_to_one_call_when_memory_holds_only_one(monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 3e9)
    transform(engine := Echo(size=2e9), n_jobs=4)
    assert {(thread, threads) for thread, _, threads in engine.calls} == {(threading.current_thread(), 4)}


@settings(deadline=None, derandomize=True)
@given(st.integers(1, 500), st.floats(0, 1e4), st.integers(1, 200), st.integers(1, 9), st.booleans())
def test_tasks_hold_each_row_once_and_whole_batches(count, seconds, batch, slots, resumable):
    tasks = cut(np.arange(count), Cost(seconds, 1, batch), slots, 0.01, resumable=resumable)
    np.testing.assert_array_equal(np.concatenate(tasks), np.arange(count))
    assert min(map(len, tasks)) >= min(batch, count)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_progress_bar_reaches_its_end(monkeypatch, n_jobs):
    steps = []

    @contextmanager
    def progress(description, total, show):
        assert (total, show) == (len(Z), True)
        yield steps.append

    monkeypatch.setattr(parallel, "progress", progress)
    transform(Echo(), n_jobs)
    assert sum(steps) == len(Z)


def endless(job):
    for _ in range(30_000):
        job.tick(0)
        time.sleep(0.001)
    pytest.fail("the task was never stopped")


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_the_running_tasks_and_starts_no_other(n_jobs):
    started, before = threading.Barrier(n_jobs, action=_interrupt, timeout=30), threading.active_count()

    def act(job):
        started.wait()
        endless(job)

    with pytest.raises(KeyboardInterrupt):
        transform(engine := Echo(act=act), n_jobs)
    assert len(engine.calls) == n_jobs
    assert threading.active_count() <= before


def _interrupt():
    time.sleep(0.05)  # lets the calling thread reach its wait
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def test_one_tasks_error_stops_the_others():
    started = threading.Barrier(2, timeout=30)

    def act(job):
        if len(engine.calls) <= 2 and started.wait():
            raise MemoryError("no room")
        endless(job)

    with pytest.raises(MemoryError, match="no room"):
        transform(engine := Echo(act=act))
    assert len(engine.calls) <= 3


def refuse_positive(job):
    if (job.patterns > 0).any():
        raise Refusal("too entangled")


def test_refused_tasks_go_to_the_next_engine_under_its_own_memory_limit(monkeypatch):
    quick, large = Echo(act=refuse_positive), Echo(seconds=9, size=2e9, name="large")
    monkeypatch.setattr(choice, "candidates", lambda _: [large, quick])
    monkeypatch.setattr(resources, "available_memory", lambda: 3e9)
    np.testing.assert_array_equal(transform("auto"), Z)
    assert large.calls == [(threading.current_thread(), 1, 2)] * (Z > 0).sum()


def test_the_last_engines_refusal_reaches_the_user():
    with pytest.raises(Refusal, match="too entangled"):
        transform(Echo(act=refuse_positive))
