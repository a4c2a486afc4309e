"""One call's work on a device: compiled and counted first, sent only when asked."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from qiskit.transpiler import TranspilerError

from eqcm.arrays import Floats
from eqcm.engines.base import Expectations, Job, Refusal
from eqcm.engines.circuits import devices
from eqcm.engines.circuits.formula import Formula
from eqcm.engines.circuits.journal import JobFailed, Journal
from eqcm.engines.circuits.measured import fingerprint
from eqcm.engines.circuits.program import Program
from eqcm.engines.circuits.runs import CALIBRATION, Runs
from eqcm.engines.shots import settings
from eqcm.engines.shots.noise import digest
from eqcm.engines.shots.tally import Bits

if TYPE_CHECKING:
    from eqcm.engines.circuits.engine import Circuits

MAX_COMPILED_ROTATIONS = 500_000

LEAST_ERROR_FREE_CHANCE = 0.5


@dataclass(frozen=True)
class CircuitCost:
    """What a call would send. Depth and gates are those of one compiled circuit, and `shots` is the total.

    `qubits` holds the qubit on which each site is read, and `error_free` the chance that no gate of a circuit fails,
    where the device reports error rates.
    """

    device: str
    qubits: tuple[int, ...]
    order: int
    steps: int
    depth: int
    two_qubit_gates: int
    error_free: float | None
    patterns: int
    settings: int
    circuits: int
    jobs: int
    shots: int

    def __str__(self) -> str:
        lines = {
            "device": self.device,
            "qubits": " ".join(map(str, self.qubits)),
            "Trotter steps": f"{self.steps:,} of order {self.order}",
            "depth": f"{self.depth:,}",
            "two-qubit gates": f"{self.two_qubit_gates:,} a circuit",
            "no gate fails": None if self.error_free is None else f"in {self.error_free:.0%} of shots",
            "distinct patterns": f"{self.patterns:,}",
            "settings": f"{self.settings:,}",
            "circuits": f"{self.circuits:,}",
            "jobs": f"{self.jobs:,}",
            "total shots": f"{self.shots:,}",
        }
        return "\n".join(f"{name:<19}{value}" for name, value in lines.items() if value is not None)


class Experiment:
    def __init__(self, engine: "Circuits", job: Job) -> None:
        if engine.shots is None:
            raise ValueError("shots=None is the limit of infinitely many, which no device can run. Give a number.")
        self.engine, self.job, machine = engine, job, job.machine
        self._backend = backend = devices.backend_of(engine.backend, engine.sampler)
        self._target = None if backend is None else backend.target
        self._device = getattr(backend, "name", "none (standard gates)" if engine.sampler is None else engine.device)
        self._require_qubits()
        self.formula = Formula.build(machine, engine.order)
        self.steps = engine.steps_for(job, self.formula)
        self.program = self._compiled()
        self.settings = settings.choose(machine.observables, machine.sites, engine.shadows, engine.seed)
        longest = min(engine.max_shots, getattr(backend, "max_shots", None) or engine.max_shots)
        self.runs = Runs.build(job, len(self.settings), engine.shots, engine.seed, engine.mitigate).at_most(longest)
        limits = (engine.max_circuits, getattr(backend, "max_circuits", None))
        self._jobs = self.runs.jobs(min(filter(None, limits), default=None), engine.max_shots)

    def cost(self) -> CircuitCost:
        circuit = self.program.circuit
        return CircuitCost(
            device=self._device,
            qubits=self.program.qubits,
            order=self.formula.order,
            steps=self.steps,
            depth=circuit.depth(),
            two_qubit_gates=circuit.num_nonlocal_gates(),
            error_free=devices.error_free_chance(circuit, self._target),
            patterns=len(self.job.patterns),
            settings=len(self.settings),
            circuits=len(self.runs),
            jobs=len(self._jobs),
            shots=int(self.runs.shots.sum()),
        )

    def estimates(self, packed: dict[int, Bits]) -> Expectations:
        """The features, from what `send` returned."""
        return self.runs.estimates(partial(self._outcomes, packed), self.settings, len(self.job.machine.times))

    def send(self) -> dict[int, Bits]:
        """Each run's packed shots. Jobs go one at a time, so nothing more is spent after a failure."""
        self._require_signal()
        engine, job, machine = self.engine, self.job, self.job.machine
        sampler = engine.sampler or devices.sampler_for(self._backend, self.program.circuit)
        journal, packed = Journal(engine.journal), dict[int, Bits]()
        # The qubits are left out: a recalibration may move them, and should not void what is finished.
        # The patterns are in, or one call's calibration would serve every later call.
        call = digest(fingerprint(machine), engine.order, self.steps, engine.layout, job.patterns, engine.seed)
        calibrating = np.count_nonzero(self.runs.cells == CALIBRATION)
        for number, rows in enumerate(self._jobs):
            if len(packed) == calibrating:
                self.runs.calibration(partial(self._outcomes, packed))  # a useless readout stops the call here
            pubs = list(self.program.bindings(self.runs, rows, job.patterns, self.settings))
            shots = int(self.runs.shots[rows[0]])
            key = digest(self._device, call, job.draw, number, shots, *(v for _, v in pubs))
            try:
                if (outcomes := journal.find(key)) is None:
                    outcomes = _sample(sampler, pubs, shots, int(key, 16))
                    journal.keep(key, outcomes)
                job.tick(len(job.patterns) * len(rows) / len(self.runs))
            except Exception as error:
                place = f"Job {number + 1} of {len(self._jobs)} on {self._device}"
                raise JobFailed(f"{place} failed ({type(error).__name__}: {error}). {journal.rescue()}") from error
            except KeyboardInterrupt as interrupt:
                interrupt.add_note(journal.rescue())
                raise
            packed.update(zip(rows.tolist(), outcomes, strict=True))
        return packed

    def _outcomes(self, packed: dict[int, Bits], run: int) -> tuple[Bits, Floats]:
        # Qiskit packs bit 0 into the lowest place of the last byte.
        bits = np.unpackbits(packed[run][:, ::-1], axis=1, count=self.job.machine.sites, bitorder="little")
        return bits, np.ones(len(bits))

    def _require_qubits(self) -> None:
        sites, layout = self.job.machine.sites, self.engine.layout
        available = None if self._target is None else self._target.num_qubits
        if layout is not None and self._target is None:
            raise ValueError("layout cannot be placed without knowing the device. Give backend= too.")
        if available is not None and sites > available:
            raise Refusal(f"The input has {sites} sites, and {self._device} has {available} qubits. Use a larger one.")
        if layout is not None and (len(layout) != sites or max(layout) >= (available or np.inf)):
            raise ValueError(
                f"layout must name one of the {available} qubits of {self._device} for each of the {sites} sites; "
                f"got {list(layout)}."
            )

    def _compiled(self) -> Program:
        if self.formula.rotations(self.steps) > MAX_COMPILED_ROTATIONS:
            raise Refusal(
                f"{self.steps:,} steps of order {self.formula.order} are past the limit of {MAX_COMPILED_ROTATIONS:,} "
                "rotations in a compiled circuit. Use fewer steps."
            )
        try:
            return Program(self.formula, self.steps, self._backend, self.engine.layout, self.engine.seed)
        except TranspilerError as error:
            raise Refusal(f"The circuit cannot be compiled for {self._device}: {error}") from error

    def _require_signal(self) -> None:
        """Steps chosen for a tolerance promise the exact machine, which a circuit lost in noise cannot give."""
        if self.engine.steps is not None:
            return
        chance = devices.error_free_chance(self.program.circuit, self._target)
        if chance is not None and chance < LEAST_ERROR_FREE_CHANCE:
            raise Refusal(
                f"Following tau={self.job.machine.longest_time:g} takes {self.steps:,} steps, and on {self._device} "
                f"only {chance:.0%} of the shots would pass their {self.program.circuit.num_nonlocal_gates():,} "
                "two-qubit gates unharmed. Nothing was sent. Train on a shallow circuit instead, such as tau=1 "
                "with Circuits(steps=2), or give steps= to run this one all the same."
            )


def _sample(sampler: Any, pubs: list[tuple[Any, Floats]], shots: int, key: int) -> Bits:
    """Of shape (runs, shots, bytes)."""
    with devices.reseeded(sampler, key):
        results = sampler.run(pubs, shots=shots).result()
    return np.concatenate([result.data.c.array for result in results])
