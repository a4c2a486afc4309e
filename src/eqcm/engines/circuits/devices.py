"""From the arguments `backend` and `sampler` to a target to compile for and a V2 sampler to run on."""

import functools
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.primitives import BackendSamplerV2, StatevectorSampler
from qiskit.providers import BackendV2
from qiskit.transpiler import Target

from eqcm import checks

_RUNTIME, _FAKE = "qiskit_ibm_runtime", "qiskit_ibm_runtime.fake_provider.fake_backend"
_DENSITY_MATRIX_QUBITS = 11

# Where Qiskit's and Aer's samplers, BackendSamplerV2 and Runtime's sampler keep their seed.
_SEED_PLACES = (((), "_seed"), (("options",), "seed_simulator"), (("options", "simulator"), "seed_simulator"))
_reseeding = threading.RLock()


def backend_of(backend: Any, sampler: Any) -> Any:
    """The back end that was given, named, or is behind `sampler`; `None` if there is none."""
    if isinstance(backend, str):
        from qiskit_ibm_runtime import fake_provider

        kinds = (kind for kind in vars(fake_provider).values() if getattr(kind, "backend_name", None))
        fakes = {kind.backend_name: kind for kind in kinds}
        return fakes[checks.choice("backend", backend, fakes, otherwise="a Qiskit back end object")]()
    if backend is None:
        # Runtime's samplers have a method, BackendSamplerV2 has a property, and Aer's has nothing public.
        behind = getattr(sampler, "backend", None) or getattr(sampler, "_backend", None)
        behind = behind() if callable(behind) else behind
        return behind if isinstance(behind, BackendV2) else None
    if not isinstance(backend, BackendV2):
        raise ValueError(
            f"backend must be a Qiskit BackendV2, or a fake device's name such as 'fake_torino'; got a "
            f"{type(backend).__name__}. A sampler goes in sampler=."
        )
    return backend


def sampler_for(backend: BackendV2, circuit: QuantumCircuit) -> Any:
    """The sampler that suits `backend`. Those that simulate hold a seed, which `reseeded` replaces."""
    if _is(backend, _RUNTIME, "IBMBackend"):
        return sys.modules[_RUNTIME].SamplerV2(mode=backend)
    if _is(backend, _FAKE, "FakeBackendV2"):
        backend = _noisy_simulator(backend.target, {q for _, qubits in operations(circuit) for q in qubits})
    if _is(backend, "qiskit_aer", "AerSimulator"):
        from qiskit_aer.primitives import SamplerV2

        return SamplerV2.from_backend(backend, seed=0)
    simulates = hasattr(backend.options, "seed_simulator") or _is(
        backend, "qiskit.providers.fake_provider", "GenericBackendV2"
    )
    return BackendSamplerV2(backend=backend, options={"seed_simulator": 0 if simulates else None})


@contextmanager
def reseeded(sampler: Any, key: int) -> Iterator[None]:
    """Mix `key` into a sampler's fixed seed for one job.

    Left alone, such a sampler repeats its draws in every job, and prediction would see the noise of training.
    """
    for path, name in _SEED_PLACES:
        holder = functools.reduce(lambda part, step: getattr(part, step, None), path, sampler)
        with _reseeding:
            if isinstance(seed := getattr(holder, name, None), int | np.integer):
                rng = np.random.default_rng([int(seed), key])
                # Given an integer, StatevectorSampler also repeats its draws in every circuit of a job.
                setattr(holder, name, rng if isinstance(sampler, StatevectorSampler) else int(rng.integers(1, 2**31)))
                try:
                    yield
                finally:
                    setattr(holder, name, seed)
                return
    yield


def operations(circuit: QuantumCircuit) -> Iterator[tuple[str, tuple[int, ...]]]:
    numbers = {qubit: number for number, qubit in enumerate(circuit.qubits)}
    return ((step.name, tuple(numbers[qubit] for qubit in step.qubits)) for step in circuit.data)


def error_free_chance(circuit: QuantumCircuit, target: Target | None) -> float | None:
    """The chance that no gate fails, by the device's reported error rates; `None` if it reports none."""
    if target is None:
        return None
    gates = (target[name].get(qubits) for name, qubits in operations(circuit) if name != "measure")
    errors = np.array([gate.error for gate in gates if gate is not None and gate.error], dtype=float)
    return float(np.prod(1 - errors)) if len(errors) else None


def _is(value: object, module: str, kind: str) -> bool:
    """`isinstance` that imports nothing: a class whose module is not loaded has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def _noisy_simulator(target: Target, active: Collection[int]) -> Any:
    """Aer with the device's noise on the `active` qubits alone; for all of a large device it costs seconds a job."""
    from qiskit_aer import AerSimulator
    from qiskit_aer.noise import NoiseModel, device

    used = Target(num_qubits=target.num_qubits, dt=target.dt, qubit_properties=target.qubit_properties)
    for name, places in target.items():
        kept = {qubits: gate for qubits, gate in places.items() if qubits and all(q in active for q in qubits)}
        if kept:
            used.add_instruction(target.operation_from_name(name), kept, name=name)
    noise = NoiseModel(basis_gates=list(used.operation_names))
    for qubits, error in device.basic_device_readout_errors(target=used):
        if qubits[0] in active:
            noise.add_readout_error(error, qubits)
    for name, qubits, error in device.basic_device_gate_errors(target=used):
        noise.add_quantum_error(error, name, qubits)
    if len(active) > _DENSITY_MATRIX_QUBITS:
        return AerSimulator(noise_model=noise)
    return AerSimulator(noise_model=noise, method="density_matrix", fusion_threshold=1)
