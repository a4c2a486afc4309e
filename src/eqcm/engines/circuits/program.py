"""The one parametrised Qiskit circuit that serves every pattern, time and measurement setting."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.circuit import ParameterVector

from eqcm.arrays import Floats, Longs
from eqcm.engines.circuits.formula import Formula
from eqcm.engines.circuits.runs import CALIBRATION, Runs
from eqcm.engines.shots.settings import Settings
from eqcm.physics import PauliString

# RZ and then RY by these angles turn X, Y and Z into Z.
_TO_Z = np.array([[0, -math.pi / 2], [-math.pi / 2, -math.pi / 2], [0, 0]])


class Program:
    """Prepare a basis state, evolve it, turn each site's axis into Z, and measure site k into bit k of register "c".

    Every angle that varies is a parameter of its own and is worked out here, so no device evaluates products of
    parameters. Rotations on several sites are ladders of CX, since a native RZZ takes only part of the circle.
    """

    def __init__(self, formula: Formula, steps: int, backend: Any, layout: Sequence[int] | None, seed: int) -> None:
        machine, sites = formula.machine, formula.machine.sites
        varying = set(machine.attention_strings if len(machine.times) == 1 else formula.strings)
        turns = [(string, share) for layer, share in formula.schedule(steps) for string in formula.layers[layer]]
        self._formula = formula
        self._varying = list(dict.fromkeys(turn for turn in turns if formula.strings[turn[0]] in varying))
        angles = ParameterVector("angle", 3 * sites + len(self._varying))
        parameters = dict(zip(self._varying, angles[3 * sites :], strict=True))
        fixed = 2 * machine.times[0] * formula.coefficients(np.zeros((1, sites)))[0]

        self._backend, self._seed, self._flips = backend, seed, angles[:sites]
        circuit = self._prepared()
        for string, share in turns:
            _rotate(circuit, formula.strings[string], parameters.get((string, share), fixed[string] * share))
        for site in range(sites):
            circuit.rz(angles[sites + 2 * site], site)
            circuit.ry(angles[sites + 2 * site + 1], site)
        self.circuit = circuit = self._compiled(circuit, layout)
        read = {step.clbits[0]: circuit.find_bit(step.qubits[0]).index for step in circuit.data if step.clbits}
        self.qubits = tuple(read[bit] for bit in circuit.clbits)

    @cached_property
    def calibration(self) -> QuantumCircuit:
        """Prepare a basis state on the qubits that `circuit` reads, and read it at once."""
        return self._compiled(self._prepared(), self.qubits)

    def bindings(
        self, runs: Runs, rows: Longs, patterns: Floats, settings: Settings
    ) -> Iterator[tuple[QuantumCircuit, Floats]]:
        """For the calibration runs among `rows` and then the others: the circuit, and its parameters for each run."""
        times = np.array(self._formula.machine.times)
        strings, shares = np.array([s for s, _ in self._varying], dtype=np.intp), [s for _, s in self._varying]
        calibrating = runs.cells[rows] == CALIBRATION
        for calibrates in (True, False):
            if len(part := rows[calibrating == calibrates]):
                circuit = self.calibration if calibrates else self.circuit
                pattern, time = np.divmod(runs.cells[part], len(times))
                turned = 2 * self._formula.coefficients(patterns[pattern])[:, strings] * shares * times[time, None]
                to_z = _TO_Z[settings.axes[runs.settings[part]]].reshape(len(part), -1)
                angles = np.hstack([math.pi * runs.prepared[part], to_z, turned])
                yield circuit, angles[:, [parameter.index for parameter in circuit.parameters]]

    def _prepared(self) -> QuantumCircuit:
        circuit = QuantumCircuit(len(self._flips), len(self._flips))
        for site, angle in enumerate(self._flips):
            circuit.rx(angle, site)
        return circuit

    def _compiled(self, circuit: QuantumCircuit, layout: Sequence[int] | None) -> QuantumCircuit:
        circuit.measure(circuit.qubits, circuit.clbits)
        if self._backend is None:
            return circuit
        placed, seed = layout and list(layout), self._seed % 2**31
        return transpile(circuit, self._backend, initial_layout=placed, optimization_level=2, seed_transpiler=seed)


def bound_qasm(circuit: QuantumCircuit, values: Floats) -> Iterator[str]:
    """OpenQASM 3 for each row of `values`. The exporter is slow, so it runs once and the numbers are filled in."""
    columns = {parameter.index: column for column, parameter in enumerate(circuit.parameters)}
    pieces = re.split(r"_angle_(\d+)_", re.sub(r"(?m)^input .*\n", "", qasm3.dumps(circuit)))
    slots = [columns[int(index)] for index in pieces[1::2]]
    for row in values.tolist():
        pieces[1::2] = [f"({row[slot]!r})" for slot in slots]
        yield "".join(pieces)


def _rotate(circuit: QuantumCircuit, string: PauliString, angle: Any) -> None:
    """Append exp(-i angle P / 2)."""
    if len(string.sites) == 1:
        getattr(circuit, f"r{string.axes.lower()}")(angle, string.sites[0])
        return
    factors, ladder = list(zip(string.axes, string.sites, strict=True)), list(itertools.pairwise(string.sites))

    def turn_axes(sign: int) -> None:
        for axis, site in factors:
            if axis == "X":
                circuit.h(site)
            elif axis == "Y":
                circuit.rx(sign * math.pi / 2, site)

    turn_axes(1)
    for control, target in ladder:
        circuit.cx(control, target)
    circuit.rz(angle, string.sites[-1])
    for control, target in reversed(ladder):
        circuit.cx(control, target)
    turn_axes(-1)
