"""Running tasks on a Dask cluster. Patterns go out and features come back; states never travel.

joblib's back end only says which cluster. It would scatter the machine to one worker, and lose it with that worker.
"""

import logging
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from importlib import metadata
from typing import Any, ClassVar

import joblib

from eqcm.arrays import Floats, Ints
from eqcm.engines import choice
from eqcm.engines.base import Cost, Engine, Job, Refusal
from eqcm.features.tasks import Finish, Outcome, Pool, attempt
from eqcm.features.threads import Threads

try:
    import dask
    import distributed
except ImportError as error:
    raise ImportError("A cluster needs Dask. Install it with: pip install 'eqcm[cluster]'") from error

_WORTH_SENDING_SECONDS = 0.05
_WORTH_PASSING_ON_SECONDS = 2.0  # from within a task, such as a fold, whose siblings keep the workers busy
_PAUSE_FRACTION = 0.8  # of its memory limit, at which Dask pauses a worker
_IDLE_BYTES = 4e8  # Python, the libraries and the compiled kernels

_log = logging.getLogger(__name__)


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Make the Dask scheduler at `address` joblib's back end, for feature maps and folds alike."""
    try:
        client = distributed.Client(address)
    except (OSError, ValueError) as error:
        raise OSError(
            f"No Dask scheduler answers at {address!r} ({error}). Give the address that `dask scheduler` prints, "
            "such as tcp://node1:8786."
        ) from error
    with client:
        _workers(client)
        with joblib.parallel_config(backend="dask"):
            yield


def planned(client: Any, job: Job, engine: object) -> tuple[Pool, choice.Plan]:
    """Where `job` should run, and its plan there."""
    nested = _in_task()
    try:
        plan = choice.plan(job, engine)
    except Refusal:  # the workers may have the memory or the GPU that this computer lacks
        if any(candidate.sampled for candidate in choice.candidates(engine)):
            raise
    else:
        connected = plan.engine.sampled and plan.cost.batch >= len(job.patterns)  # perhaps to a quantum device
        if connected or plan.cost.seconds < (_WORTH_PASSING_ON_SECONDS if nested else _WORTH_SENDING_SECONDS):
            return Threads(1 if nested else job.threads), plan

    workers = _workers(client)
    held = _IDLE_BYTES + (0 if job.machine.matrix is None else job.machine.matrix.nbytes)
    limit = min(worker["memory_limit"] or math.inf for worker in workers.values())
    room = max(_PAUSE_FRACTION * limit - held, _IDLE_BYTES / 10)
    # The scheduler keeps a task's arguments, so it can make this one again if every worker with a copy dies.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        sent = client.submit(_received, job, pure=False)
    with _waiting():
        plan = client.submit(choice.plan, sent, engine, memory=None if room == math.inf else room, pure=False).result()
    return _Cluster(client, sent, {address: worker["nthreads"] for address, worker in workers.items()}, room), plan


@dataclass(frozen=True)
class _Cluster:
    """`sent` is the job's future, `threads` each worker's, and `room` the bytes that the smallest can give."""

    client: Any
    sent: Any
    threads: dict[str, int]
    room: float

    least_seconds: ClassVar[float] = 0.1

    def slots(self, cost: Cost, patterns: int) -> int:
        return sum(max(int(min(threads, self.room / max(cost.bytes, 1))), 1) for threads in self.threads.values())

    def run(self, job: Job, engine: Engine, cost: Cost, tasks: list[Ints], slots: int, finish: Finish) -> None:
        neighbours = math.ceil(min(slots, len(tasks)) / len(self.threads))
        shared = {"job": self.sent, "engine": engine, "share": cost.bytes / self.room, "neighbours": neighbours}
        # Dask spreads tasks evenly only if there are over two a thread. Fewer would all start where the job is held.
        homes: list[Any] = [None] if len(tasks) > 2 * sum(self.threads.values()) else list(self.threads)[: len(tasks)]
        pending: dict[Any, Ints] = {}
        for first, home in enumerate(homes):
            own, hint = tasks[first :: len(homes)], {"workers": home, "allow_other_workers": home is not None}
            futures = self.client.map(evolve_patterns, [job.patterns[r] for r in own], pure=False, **hint, **shared)
            pending |= dict(zip(futures, own, strict=True))
        try:
            with _waiting():
                # All that is ready is fetched and stored at once, so that neither falls behind many workers.
                for ready in distributed.as_completed(pending, loop=self.client.loop).batches():
                    outcomes, ended = self.client.gather(ready), [pending.pop(future) for future in ready]
                    finish(list(zip(ended, outcomes, strict=True)))
                    job.tick(sum(map(len, ended)))
        except distributed.KilledWorker as error:
            raise OSError(
                f"Worker after worker died on one task, most likely for lack of memory ({error.last_worker.address} "
                "was the last). Raise the workers' --memory-limit, and see their logs."
            ) from error
        finally:
            self.client.cancel(list(pending))


def evolve_patterns(patterns: Floats, job: Job, engine: Engine, share: float, neighbours: int) -> Outcome:
    """One task, which needs `share` of its worker's memory, and splits its threads among so many `neighbours`."""
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def tick(_: float) -> None:
        if task.state == "cancelled":  # Dask cannot stop a thread, and one pattern may take an hour
            raise InterruptedError

    with _memory.taken(share):
        tick(0)
        threads = max(worker.state.nthreads // neighbours, 1)
        return attempt(engine, replace(job, patterns=patterns, threads=threads, tick=tick))


class _Budget:
    """A worker's memory. Dask counts only threads, so a task waits here until its share is free."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._shares: list[float] = []

    @contextmanager
    def taken(self, share: float) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._shares or sum(self._shares) + share <= 1)
            self._shares.append(share)
        try:
            yield
        finally:
            with self._changed:
                self._shares.remove(share)
                self._changed.notify_all()


_memory = _Budget()


def _received(job: Job) -> Job:
    return job


def _workers(client: Any) -> dict[str, dict[str, Any]]:
    """What the scheduler knows of each worker, once there is one, and all can be trusted with a task."""
    while not (workers := client.scheduler_info(n_workers=-1)["workers"]):
        _log.warning("Waiting for the first worker to join %s", client.scheduler.address)
        client.submit(int, pure=False).result()  # an adaptive cluster starts workers only for a task
    # A worker that cannot import a task restarts for ever, and one of another version would fill the cache wrongly.
    ours = metadata.version("eqcm")
    for address, theirs in client.run(metadata.version, "eqcm", on_error="return").items():
        if isinstance(theirs, metadata.PackageNotFoundError | str) and theirs != ours:
            found = f"eqcm {theirs}" if isinstance(theirs, str) else "no eqcm"
            raise ImportError(f"The worker at {address} has {found}. Install eqcm {ours} on every node.")
    return workers


def _in_task() -> bool:
    try:
        distributed.get_worker()
    except ValueError:
        return False
    return True


def _waiting() -> Any:
    """A task that waits for other tasks must give up its thread, or the workers could all end up waiting."""
    return distributed.worker_client() if _in_task() else nullcontext()
