"""The engine that answers from counts measured elsewhere."""

from dataclasses import dataclass, field

from eqcm.arrays import Floats
from eqcm.engines.base import Cost, Engine, Expectations, Job, Refusal
from eqcm.engines.circuits.engine import Circuits
from eqcm.engines.shots.noise import digest
from eqcm.physics import Machine

PURPOSES = ("training", "prediction")  # by `Job.draw`


def fingerprint(machine: Machine) -> str:
    parts = (machine.sites, machine.terms, machine.g1, machine.g2, machine.pairs, machine.times, machine.observables)
    return digest(*parts)


@dataclass(frozen=True, eq=False)
class Measured(Engine):
    """What `read_counts` returns: `values` and their standard `error`, of shape (patterns, times, observables).

    It serves only the machine, the `patterns` and the `purpose` for which its `circuits` were written.
    """

    circuits: Circuits
    machine: str
    purpose: str
    patterns: Floats = field(repr=False)
    values: Floats = field(repr=False)
    error: Floats = field(repr=False)

    name = "measured"
    sampled = True

    def portable(self) -> Circuits:
        """A model file keeps the circuits' recipe, and not the counts."""
        return self.circuits

    def cost(self, job: Job) -> Cost:
        return Cost(0, 0, batch=len(job.patterns))

    def run(self, job: Job) -> Expectations:
        if fingerprint(job.machine) != self.machine:
            raise Refusal(
                "These counts come from the circuits of another machine: its Hamiltonian, attention, tau or "
                "observables differ. Use the model that exported them."
            )
        if PURPOSES[job.draw] != self.purpose:
            raise Refusal(
                f"These counts were measured for {self.purpose}, and {PURPOSES[job.draw]} needs its own, or the "
                "readout would memorise their noise. An unfitted model exports circuits for training, and a fitted "
                "one for prediction."
            )
        places = {(z + 0.0).tobytes(): row for row, z in enumerate(self.patterns)}
        rows = [places.get((z + 0.0).tobytes(), -1) for z in job.patterns]
        if -1 in rows:
            raise Refusal(
                f"{rows.count(-1)} of these {len(rows)} patterns were not measured, such as "
                f"{job.patterns[rows.index(-1)].tolist()}. Use the rows for which the circuits were exported."
            )
        return Expectations(self.values[rows], self.error[rows], sampled=True)
