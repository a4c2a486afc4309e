"""The table of engines, and the choice among them by estimated cost."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from eqcm import checks, resources
from eqcm.engines.base import Cost, Engine, Job, Refusal, StateEngine
from eqcm.physics.states import mixed_sites


class Entry(NamedTuple):
    """Where an engine's class lives, and whether `auto` may pick it. It is imported only when considered."""

    location: str
    automatic: bool = True


ENGINES = {
    "dense": Entry("eqcm.engines.dense:Dense"),
    "chebyshev": Entry("eqcm.engines.chebyshev:Chebyshev"),
    "batched": Entry("eqcm.engines.batched:Batched"),
    "mps": Entry("eqcm.engines.mps:MatrixProduct"),
    "density": Entry("eqcm.engines.density:Density"),
    "gpu": Entry("eqcm.engines.gpu:GPU", automatic=False),  # until it has passed on a real GPU
}


@dataclass(frozen=True)
class Plan:
    """The engine that would run, its estimated cost, and what was found of each engine considered.

    An adaptive engine may refuse only as it runs. The `fallbacks` then take over, quickest first.
    """

    engine: Engine
    cost: Cost
    considered: Mapping[str, Cost | str]
    fallbacks: tuple[Engine, ...] = ()

    def __str__(self) -> str:
        return f"engine: {self.engine.name}\n{_describe(self.considered)}"


def candidates(engine: object) -> list[Engine]:
    """The engines that the argument `engine` allows."""
    if isinstance(engine, Engine):
        return [engine]
    name = checks.choice("engine", engine, ["auto", *ENGINES], otherwise="an engine such as Sampled(shots=1000)")
    entries = [entry for entry in ENGINES.values() if entry.automatic] if name == "auto" else [ENGINES[name]]
    return [pkgutil.resolve_name(entry.location)() for entry in entries]


def plan(job: Job, engine: object = "auto", *, states: bool = False, memory: float | None = None) -> Plan:
    """Pick the quickest allowed engine that can do `job`, and give `states` if asked.

    It must fit in the memory available here, or else in a cluster worker's `memory` bytes.
    """
    allowed = {candidate.name: candidate for candidate in candidates(engine)}
    considered = {name: _assess(candidate, job, states, memory) for name, candidate in allowed.items()}
    costs = {name: cost for name, cost in considered.items() if isinstance(cost, Cost)}
    if not costs:
        others = "" if engine == "auto" else 'engine="auto", '
        raise Refusal(
            f"engine={engine!r} cannot evolve these {job.machine.sites} sites at tol={job.tol:g}.\n"
            f"{_describe(considered)}\n"
            f"Ways out: {others}fewer sites (such as windows of the input), a larger tol, or pure inputs (delta=1) on "
            "a chain with nearest-neighbour terms, which can have hundreds of sites."
        )
    best, *slower = sorted(costs, key=lambda name: costs[name].seconds)
    return Plan(allowed[best], costs[best], considered, tuple(allowed[name] for name in slower))


def _assess(engine: Engine, job: Job, states: bool, memory: float | None) -> Cost | str:
    """The engine's cost, or its reason for refusing."""
    if states and not isinstance(engine, StateEngine):
        return "it gives expectation values only, not states"
    if job.machine.general and not engine.takes_general:
        return "it takes neither an initial_state nor weak measurements"
    if job.machine.matrix is not None and not engine.takes_matrix:
        return "it needs a Hamiltonian made of terms (Ising or PauliSum), not a dense matrix (GOE or Matrix)"
    if not engine.takes_mixed and mixed_sites(job.patterns).any():
        return "it takes pure states only, where every z is +1 or -1"
    try:
        cost = engine.cost(job)
    except Refusal as refusal:
        return str(refusal)
    if memory is not None:
        needed, given = map(resources.format_bytes, (cost.bytes, memory))
        return (
            cost if cost.bytes <= memory else f"it needs {needed} of memory, and the smallest worker can give {given}"
        )
    return cost if resources.fits(cost.bytes) else f"it {resources.shortage(cost.bytes)}"


def _describe(considered: Mapping[str, Cost | str]) -> str:
    def line(found: Cost | str) -> str:
        if isinstance(found, str):
            return found
        return f"about {found.seconds:.2g} s on one thread, in {resources.format_bytes(found.bytes)}"

    return "\n".join(f"  {name}: {line(found)}" for name, found in considered.items())
