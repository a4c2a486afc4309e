"""Tasks: how a job is cut into them, and what a place that runs them must offer."""

from collections.abc import Callable
from typing import ClassVar, Protocol

from eqcm.arrays import Ints
from eqcm.blas import blas_threads_for
from eqcm.engines.base import Cost, Engine, Expectations, Job, Refusal

Outcome = Expectations | Refusal
Finish = Callable[[list[tuple[Ints, Outcome]]], None]

_MOST_SECONDS = 0.5
_MOST_UNSAVED_SECONDS = 0.02


class Pool(Protocol):
    least_seconds: ClassVar[float]
    """The shortest task that is worth its overhead."""

    def slots(self, cost: Cost, patterns: int) -> int:
        """How many tasks to run at once."""

    def run(self, job: Job, engine: Engine, cost: Cost, tasks: list[Ints], slots: int, finish: Finish) -> None:
        """Evolve each task's rows of `job.patterns`, and hand the outcomes to `finish`, in any order and thread."""


def cut(rows: Ints, cost: Cost, slots: int, least_seconds: float, *, resumable: bool) -> list[Ints]:
    """Tasks of at least `cost.batch` rows. Those of a `resumable` run are short, since a kill loses the open ones."""
    per_second = len(rows) / max(cost.seconds, 1e-9)
    least = max(int(least_seconds * per_second), cost.batch)
    most = int((_MOST_UNSAVED_SECONDS if resumable else _MOST_SECONDS) * per_second)
    tasks = []
    while len(rows):
        # Tasks shrink towards the end: few pay for setting up, and yet the slots finish together.
        size = max(min(most, len(rows) // (2 * slots) if slots > 1 else len(rows)), least)
        size = size if len(rows) - size >= cost.batch else len(rows)
        tasks.append(rows[:size])
        rows = rows[size:]
    return tasks


def attempt(engine: Engine, job: Job) -> Outcome:
    try:
        with blas_threads_for(2**job.machine.sites):
            return engine.run(job)
    except Refusal as refusal:
        return refusal
