"""The parallel map: cut a job into tasks by its cost, and run them with progress."""

import math
import threading
from dataclasses import replace

import joblib
import numpy as np

from eqcm import resources
from eqcm.engines import choice
from eqcm.engines.base import Cost, Expectations, Job
from eqcm.features.patterns import concatenate
from eqcm.progress import progress

_TASK_SECONDS = 0.5
_WORTH_THREADS_SECONDS = 0.05  # joblib polls for results every 10 ms
_WORTH_WATCHING_SECONDS = 2.0


def run(job: Job, engine: object, cache: object) -> Expectations:
    """Run `job` on up to `job.threads` threads."""
    plan = choice.plan(job, engine)
    cost, count = plan.cost, len(job.patterns)
    workers = _workers(cost, job)
    tasks = workers * math.ceil(cost.seconds / _TASK_SECONDS / workers)
    chunks = np.array_split(job.patterns, max(min(tasks, count // cost.batch), 1))
    stopped = threading.Event()

    with progress("Evolving", count, show=cost.seconds > _WORTH_WATCHING_SECONDS) as advance:

        def tick(patterns: float) -> None:
            if stopped.is_set():
                raise KeyboardInterrupt
            advance(patterns)

        jobs = [replace(job, patterns=chunk, threads=job.threads // workers, tick=tick) for chunk in chunks]
        try:
            if workers == 1:
                return concatenate([plan.engine.run(part) for part in jobs])
            return concatenate(
                joblib.Parallel(workers, require="sharedmem")(map(joblib.delayed(plan.engine.run), jobs))
            )
        finally:
            stopped.set()  # only this thread sees Ctrl-C or another task's error


def _workers(cost: Cost, job: Job) -> int:
    if cost.threaded or cost.seconds < _WORTH_THREADS_SECONDS:
        return 1
    workers = max(min(job.threads, len(job.patterns) // cost.batch), 1)
    while workers > 1 and not resources.fits(workers * cost.bytes):
        workers -= 1
    return workers
