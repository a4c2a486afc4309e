"""Running tasks in this process. Kernels release the GIL, so threads are enough."""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from typing import ClassVar

from eqcm import resources
from eqcm.arrays import Ints
from eqcm.engines.base import Cost, Engine, Job
from eqcm.features.tasks import Finish, attempt

_WORTH_THREADS_SECONDS = 0.02
_LEAST_PATTERN_SECONDS = 1.5e-4  # a quicker pattern is mostly Python, and threads would queue for the GIL


@dataclass(frozen=True)
class Threads:
    count: int

    least_seconds: ClassVar[float] = 0.01

    def slots(self, cost: Cost, patterns: int) -> int:
        if cost.threaded or cost.seconds < max(_WORTH_THREADS_SECONDS, _LEAST_PATTERN_SECONDS * patterns):
            return 1
        slots = max(min(self.count, patterns // cost.batch), 1)
        while slots > 1 and not resources.fits(slots * cost.bytes):
            slots -= 1
        return slots

    def run(self, job: Job, engine: Engine, cost: Cost, tasks: list[Ints], slots: int, finish: Finish) -> None:
        stopped = threading.Event()

        def tick(patterns: float) -> None:
            if stopped.is_set():
                raise KeyboardInterrupt
            job.tick(patterns)

        def run_task(rows: Ints) -> None:
            part = replace(job, patterns=job.patterns[rows], threads=self.count // slots, tick=tick)
            finish([(rows, attempt(engine, part))])

        if slots == 1:
            for rows in tasks:
                run_task(rows)
            return
        # joblib's threads are polled every 10 ms, which is a tenth of a short job.
        pool = ThreadPoolExecutor(slots)
        try:
            for future in as_completed([pool.submit(run_task, rows) for rows in tasks]):
                future.result()
        finally:
            stopped.set()  # only this thread sees Ctrl-C or another task's error
            pool.shutdown(cancel_futures=True)
