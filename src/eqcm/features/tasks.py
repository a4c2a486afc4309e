"""Tasks: how a job is cut into them, and what a place that runs them must offer."""

import math
from collections.abc import Callable
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from eqcm.engines.base import Cost, Engine, Expectations, Job, Refusal

Rows = NDArray[np.intp]
Outcome = Expectations | Refusal
Finish = Callable[[Rows, Outcome], None]

_TASKS_PER_SLOT = 16  # patterns differ in cost, and slots idle while the last task runs
_MOST_SECONDS = 0.5
_MOST_UNSAVED_SECONDS = 0.02


class Pool(Protocol):
    least_seconds: ClassVar[float]
    """The shortest task that is worth its overhead."""

    def slots(self, cost: Cost, patterns: int) -> int:
        """How many tasks to run at once."""

    def run(self, job: Job, engine: Engine, cost: Cost, tasks: list[Rows], slots: int, finish: Finish) -> None:
        """Evolve each task's rows of `job.patterns`, and hand the outcome to `finish`, in any order and thread."""


def cut(rows: Rows, cost: Cost, slots: int, least_seconds: float, *, resumable: bool) -> list[Rows]:
    """Tasks of at least `cost.batch` rows. Those of a `resumable` run are short, since a kill loses the open ones."""
    seconds = _MOST_UNSAVED_SECONDS if resumable else _MOST_SECONDS
    if slots > 1:
        seconds = min(seconds, cost.seconds / (_TASKS_PER_SLOT * slots))
    count = min(slots * math.ceil(cost.seconds / max(seconds, least_seconds) / slots), len(rows) // cost.batch)
    return np.array_split(rows, count) if count > 1 else [rows]


def attempt(engine: Engine, job: Job) -> Outcome:
    try:
        return engine.run(job)
    except Refusal as refusal:
        return refusal
