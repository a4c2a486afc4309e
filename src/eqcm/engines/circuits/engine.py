"""The engine that runs the machine as a gate circuit."""

import importlib.util
import math
import os
import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eqcm import checks
from eqcm.arrays import Complexes
from eqcm.engines.base import Cost, Expectations, Job, Refusal, StateEngine
from eqcm.engines.circuits import ideal, steps
from eqcm.engines.circuits.formula import ORDERS, Formula
from eqcm.engines.scale import rounding_error
from eqcm.engines.shots import settings, simulated

if TYPE_CHECKING:
    from eqcm.engines.circuits.experiment import Experiment

MAX_LOCAL_SITES = 30


@dataclass(frozen=True)
class Unplugged:
    """Stands in a saved model for the back end or sampler that it was trained on."""

    device: str


@dataclass(frozen=True)
class Circuits(StateEngine):
    """Run the machine as one parametrised Trotter circuit, and measure it.

    Parameters
    ----------
    steps : int
        Trotter steps. With few, the circuit is a reservoir of its own, not an approximation of the exact machine.
        `None` picks enough for an error below the features' `tol`, or a third of the shot noise if that is larger.
    shots : int
        Shots in each measurement setting. `None` gives the circuit's exact expectations, on the local simulator.
    backend : Qiskit back end, or the name of an IBM fake device such as "fake_torino"
        Without `backend` and `sampler`, a noiseless local simulator runs the circuit and Qiskit is not needed.
    sampler : Qiskit V2 sampler
        The circuit is compiled for the sampler's own back end, or for `backend` if that is given too.
    seed : int
        Fixes the compilation, the shadows, the preparation of mixed states, and the shots of simulators.
    order : 1, 2 or 4
    shadows : int
        Measure in this many random settings (classical shadows), instead of grouping the observables.
    mitigate : bool
        Undo readout errors, with eight more circuits a call.
    layout : list of int
        The qubit for each site. `None` leaves the choice to Qiskit.
    max_circuits, max_shots : int
        The most circuits, and the most shots in all, in one job. The back end's own limits apply too.
    journal : path
        A folder that keeps each finished job, so that a repeated call sends only the others.
    """

    steps: int | None = None
    shots: int | None = 1000
    backend: Any = None
    sampler: Any = None
    seed: int = 0
    order: int = 2
    shadows: int | None = None
    mitigate: bool = False
    layout: Sequence[int] | None = None
    max_circuits: int | None = None
    max_shots: int = 1_000_000
    journal: str | os.PathLike[str] | None = None

    name = "circuits"
    sampled = True

    def __post_init__(self) -> None:
        for name in ("steps", "shots", "shadows", "max_circuits"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, checks.integer(name, getattr(self, name), at_least=1))
        checks.integer("max_shots", self.max_shots, at_least=1)
        if self.order not in ORDERS:
            raise ValueError(f"order must be 1, 2 or 4; got {reprlib.repr(self.order)}.")
        if not isinstance(self.mitigate, bool | np.bool_):
            raise ValueError(f"mitigate must be True or False; got {reprlib.repr(self.mitigate)}.")
        # NumPy's numbers would not go into a manifest.
        plain = {"seed": checks.integer("seed", self.seed), "order": int(self.order), "mitigate": bool(self.mitigate)}
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        if self.sampler is not None and (not hasattr(self.sampler, "run") or hasattr(self.sampler, "target")):
            kind = type(self.sampler).__name__
            raise ValueError(f"sampler must be a Qiskit V2 sampler; got a {kind}. A back end goes in backend=.")
        if self.layout is not None:
            qubits = tuple(checks.integer("layout", q) for q in self.layout) if np.iterable(self.layout) else ()
            if not qubits or len(set(qubits)) < len(qubits):
                raise ValueError(f"layout must list a different qubit for each site; got {reprlib.repr(self.layout)}.")
            object.__setattr__(self, "layout", qubits)

    def __deepcopy__(self, memo: object) -> Self:
        """scikit-learn's `clone` must share a connection to a device, not copy it."""
        return self

    @property
    def device(self) -> str:
        """The name of what runs the circuits."""
        if isinstance(self.backend, str):
            return self.backend
        if isinstance(self.backend, Unplugged):
            return self.backend.device
        if self._local:
            return "local simulator"
        from eqcm.engines.circuits.devices import backend_of

        return getattr(backend_of(self.backend, self.sampler), "name", type(self.sampler).__name__)

    def portable(self) -> "Circuits":
        """A copy for a model file: no live object, account or path. It refuses to run until it has a device again."""
        plain = self.sampler is None and isinstance(self.backend, str | None)
        return replace(self, backend=self.backend if plain else Unplugged(self.device), sampler=None, journal=None)

    def cost(self, job: Job) -> Cost:
        if job.machine.matrix is not None:
            raise Refusal(
                "a GOE or Matrix couples all sites at once, so its circuit would need about 4^sites gates; "
                "use a Hamiltonian made of terms, Ising(...) or PauliSum(...)"
            )
        # One call takes all the patterns, so that the steps are chosen and the circuit is compiled once.
        whole = len(job.patterns)
        if not self._local:
            shots = whole * len(job.machine.times) * (self.shadows or 3) * (self.shots or 0)
            return Cost(3e-5 * shots, shots * math.ceil(job.machine.sites / 8), batch=whole, threaded=True)
        if self.layout is not None:
            raise ValueError("layout names qubits of a back end, and there is none. Give backend= too.")
        if job.machine.sites > MAX_LOCAL_SITES:
            raise Refusal(f"its local simulator takes at most {MAX_LOCAL_SITES} sites; give backend= for more")
        formula = Formula.build(job.machine, self.order)
        if self.steps is not None and formula.rotations(self.steps) > steps.MAX_ROTATIONS:
            raise Refusal(f"steps={self.steps} is past the limit of {steps.MAX_ROTATIONS:,} rotations")
        evolving = ideal.cost(job, formula, self.steps or math.ceil(400 * job.machine.longest_time))
        seconds, size = simulated.measuring_cost(job, self.shadows or 3)
        return Cost(evolving.seconds + seconds, evolving.bytes + size, batch=whole if self.steps is None else 1)

    def run(self, job: Job) -> Expectations:
        if not self._local:
            experiment = self.experiment(job)
            return experiment.estimates(experiment.send())
        chosen = settings.choose(job.machine.observables, job.machine.sites, self.shadows, self.seed)
        found = simulated.measure(job, self.states(job), chosen, self.shots, self.seed)
        if self.shots is not None:
            return found
        error = job.tol if self.steps is None else self.steps * rounding_error(job)
        return Expectations(found.values, np.full_like(found.values, error))

    def states(self, job: Job) -> Iterator[Complexes]:
        """What the circuit would leave on a perfect device."""
        formula = Formula.build(job.machine, self.order)
        return ideal.states(job, formula, self.steps_for(job, formula))

    def steps_for(self, job: Job, formula: Formula) -> int:
        tol = job.tol if self.shots is None else max(job.tol, 1 / (3 * math.sqrt(self.shots)))
        return self.steps or steps.needed(job, formula, tol)

    def experiment(self, job: Job) -> "Experiment":
        """Compile the circuit and list its runs. Nothing is sent."""
        engine = self
        if isinstance(self.backend, Unplugged):
            if self.sampler is None:
                raise Refusal(
                    f"This model was trained on {self.device}, and a model file holds no connection to a device. "
                    "Attach it again with model.features_.set_params(engine__backend=...) or (engine__sampler=...)."
                )
            engine = replace(self, backend=None)
        if importlib.util.find_spec("qiskit") is None:
            raise ImportError("Compiling circuits needs Qiskit. Install it with: pip install 'eqcm[qiskit]'")
        from eqcm.engines.circuits.experiment import Experiment

        return Experiment(engine, job)

    @property
    def _local(self) -> bool:
        return self.backend is None and self.sampler is None
