"""What an engine is asked, what it answers, and what it declares about itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from eqcm.arrays import Complexes, Floats
from eqcm.physics import Machine


class Refusal(ValueError):
    """An engine cannot do what was asked, or not within `tol`. The message gives the reason and the ways out."""


def ignore_progress(patterns: float) -> None:
    """Nobody is watching."""


@dataclass(frozen=True, eq=False)
class Job:
    """Evolve the distinct `patterns`, of shape (patterns, sites), with each value's error at most `tol`.

    An engine calls `tick` every fraction of a second with how many patterns' worth of work it has done since the
    last call; after Ctrl-C, `tick` raises. Sampling engines mix `draw` into their seed: it is 0 for training and 1
    for prediction, so the two never share noise. `threads` is for engines whose `Cost` says `threaded`.
    """

    machine: Machine
    patterns: Floats
    tol: float
    threads: int = 1
    draw: int = 0
    tick: Callable[[float], None] = ignore_progress


@dataclass(frozen=True, eq=False)
class Expectations:
    """Values and their errors, of one shape; engines give (patterns, times, observables).

    The error is a bound, or where `sampled`, the standard error of a finite number of shots.
    """

    values: Floats
    error: Floats
    sampled: bool = False


@dataclass(frozen=True)
class Cost:
    """An estimate for a whole job: `seconds` on one thread, and the peak `bytes` of one call.

    A call should get at least `batch` patterns. A `threaded` engine spreads one call over the cores by itself.
    """

    seconds: float
    bytes: float
    batch: int = 1
    threaded: bool = False


class Engine(ABC):
    """A method of computing expectations. Engines are frozen dataclasses and keep nothing between calls."""

    name: ClassVar[str]
    takes_mixed: ClassVar[bool] = True
    takes_matrix: ClassVar[bool] = True
    takes_general: ClassVar[bool] = False
    sampled: ClassVar[bool] = False

    @abstractmethod
    def cost(self, job: Job) -> Cost:
        """Quick, and without large allocations. Raises `Refusal` for a job that it knows it cannot do."""

    @abstractmethod
    def run(self, job: Job) -> Expectations: ...


class StateEngine(Engine):
    """An engine that can also give the evolved states."""

    @abstractmethod
    def states(self, job: Job) -> Iterator[Complexes]:
        """For each pattern, vectors v of shape (times, members, 2^sites) with rho = sum over members of |v><v|.

        A pure pattern has one member. No observable of norm 1 is off by more than `tol` in these states.
        """


def require_precision(job: Job, reachable: float) -> None:
    """Refuse a tolerance below what rounding allows."""
    if reachable > job.tol:
        raise Refusal(
            f"rounding errors at tau={job.machine.longest_time:g} may exceed tol={job.tol:g}; "
            f"tol={2 * reachable:.0e} could be met"
        )
