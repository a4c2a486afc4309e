"""Shot noise without a device: real outcomes, drawn from the exactly evolved state."""

from dataclasses import dataclass, replace

from eqcm import checks
from eqcm.engines import choice
from eqcm.engines.base import Cost, Engine, Expectations, Job, Refusal, StateEngine
from eqcm.engines.ensemble import member_counts
from eqcm.engines.shots import settings, simulated


@dataclass(frozen=True)
class Sampled(Engine):
    """Measure the exact state a finite number of times.

    Parameters
    ----------
    shots : int
        Shots in each measurement setting.
    seed : int
        Fixes the outcomes of each pattern, whatever its batch. Training and prediction never share them.
    shadows : int
        Measure in this many random settings (classical shadows), instead of grouping the observables.
    """

    shots: int = 1000
    seed: int = 0
    shadows: int | None = None

    name = "sampled"
    sampled = True
    takes_general = True

    def __post_init__(self) -> None:
        checks.integer("shots", self.shots, at_least=1)
        checks.integer("seed", self.seed)
        if self.shadows is not None:
            checks.integer("shadows", self.shadows, at_least=1)

    def cost(self, job: Job) -> Cost:
        if job.machine.monitor is not None:
            raise Refusal("it samples the final measurement only, not the readings of weak measurements")
        try:
            evolving = choice.plan(job, states=True).cost
        except Refusal as refusal:
            reasons = "; ".join(line.strip() for line in str(refusal).splitlines() if line.startswith(" "))
            raise Refusal(f"it needs whole states, and no engine can give them ({reasons})") from None
        seconds, size = simulated.measuring_cost(job, self.shadows or 3)
        # A pattern's states are gathered from their parts while the last pattern's are still held.
        states = 64 * len(job.machine.times) * member_counts(job.patterns).max() * 2.0**job.machine.sites
        return replace(evolving, seconds=evolving.seconds + seconds, bytes=evolving.bytes + max(size, states))

    def run(self, job: Job) -> Expectations:
        engine = choice.plan(job, states=True).engine
        assert isinstance(engine, StateEngine)
        chosen = settings.choose(job.machine.observables, job.machine.sites, self.shadows, self.seed)
        return simulated.measure(job, engine.states(job), chosen, self.shots, self.seed)
