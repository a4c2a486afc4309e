"""The parallel map: take what the cache holds, cut the rest into tasks by its cost, and run them here or on Dask."""

import os
from dataclasses import replace

import joblib
import numpy as np

from eqcm.arrays import Ints
from eqcm.engines import choice
from eqcm.engines.base import Cost, Engine, Expectations, Job, Refusal
from eqcm.features.cache import Cache
from eqcm.features.patterns import concatenate
from eqcm.features.tasks import Outcome, Pool, cut
from eqcm.features.threads import Threads
from eqcm.progress import progress

_WORTH_WATCHING_SECONDS = 2.0


def run(job: Job, engine: object, cache: str | os.PathLike[str] | None) -> Expectations:
    """The expectations of `job`, from the folder `cache` or from an engine that `engine` allows."""
    results = _Results(job, None if cache is None else Cache.of(cache, job, choice.candidates(engine)))
    if results.missing.any():
        # The plan is for the whole job, so that a resumed run picks the engine that the interrupted one had.
        pool, plan = _planned(job, engine)
        if results.cache is not None:
            results.cache.require_writable()
        # An adaptive engine may refuse a pattern only when it gets there. The next quickest then takes that task.
        ranked = plan.engine, *plan.fallbacks
        for candidate in ranked:
            cost = plan.considered[candidate.name]
            if results.missing.any() and isinstance(cost, Cost):
                results.fill(pool, candidate, cost, last_resort=candidate is ranked[-1])
    return Expectations(results.values, results.error, results.sampled)


def _planned(job: Job, engine: object) -> tuple[Pool, choice.Plan]:
    backend, _ = joblib.parallel.get_active_backend()
    if isinstance(backend, joblib.parallel.BACKENDS.get("dask", ())):
        from eqcm.features import cluster

        return cluster.planned(backend.client, job, engine)
    return Threads(job.threads), choice.plan(job, engine)


class _Results:
    """A job's expectations as they come in. Each task's are stored as soon as it ends."""

    def __init__(self, job: Job, cache: Cache | None) -> None:
        self.job, self.cache, self.sampled = job, cache, False
        shape = len(job.patterns), len(job.machine.times), len(job.machine.observables)
        self.values, self.error, self.missing = np.empty(shape), np.empty(shape), np.ones(shape[0], bool)
        if cache is not None:
            for row, values, error in cache.read(job.patterns):
                self.values[row], self.error[row], self.missing[row] = values, error, False

    def fill(self, pool: Pool, engine: Engine, cost: Cost, *, last_resort: bool) -> None:
        """Evolve the missing patterns. `cost` is that of the whole job."""

        def finish(ended: list[tuple[Ints, Outcome]]) -> None:
            if done := [(rows, outcome) for rows, outcome in ended if isinstance(outcome, Expectations)]:
                self._keep(np.concatenate([rows for rows, _ in done]), concatenate([found for _, found in done]))
            for _, outcome in ended:
                if last_resort and isinstance(outcome, Refusal):
                    raise outcome

        rows = np.flatnonzero(self.missing)
        cost = replace(cost, seconds=cost.seconds * len(rows) / len(self.missing))
        slots = pool.slots(cost, len(rows))
        tasks = cut(rows, cost, slots, pool.least_seconds, resumable=self.cache is not None)
        with progress("Evolving", len(rows), show=cost.seconds > _WORTH_WATCHING_SECONDS) as advance:
            pool.run(replace(self.job, tick=advance), engine, cost, tasks, slots, finish)

    def _keep(self, rows: Ints, found: Expectations) -> None:
        self.values[rows], self.error[rows] = found.values, found.error
        self.missing[rows], self.sampled = False, found.sampled
        if self.cache is not None:
            self.cache.write(self.job.patterns[rows], found)
