"""The circuit itself, without noise."""

import itertools
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qiskit.quantum_info import Pauli, Statevector

from eqcm import GOE, Attention, Circuits, Ising, Matrix, PauliSum, QuantumFeatures, Refusal
from eqcm.engines.base import Job
from eqcm.engines.circuits import steps
from eqcm.engines.circuits.formula import Formula

Z = np.array([[1.0, -1.0, -1.0, -1.0], [-1.0, 1.0, -1.0, 1.0]])
TANGLED = PauliSum({"X0 X1": 0.9, "Y1 Y2": -0.6, "Z2 X3": 0.5, "Y0": 0.7, "X0 Y2 Z3": 0.3, "Z1": 0.4, "I": 2.0})


def job_for(z, **machine):
    return Job(QuantumFeatures(**machine).fit(z).machine_, np.asarray(z, dtype=float), 1e-8)


def by_qiskit(engine, job):
    """Each observable of the decomposed circuit, read in the first setting that covers it, by Qiskit alone."""
    experiment = engine.experiment(job)
    runs, chosen = experiment.runs, experiment.settings
    [(circuit, values)] = experiment.program.bindings(runs, np.arange(len(runs)), job.patterns, chosen)
    assert set(circuit.count_ops()) <= {"rx", "ry", "rz", "h", "cx", "measure"}
    unread = circuit.remove_final_measurements(inplace=False)
    states = [Statevector(unread.assign_parameters(row)) for row in values]
    first = chosen.covers.toarray().argmax(axis=0)
    return np.array(
        [
            states[cell * len(chosen) + setting].expectation_value(Pauli("Z" * len(s.sites)), s.sites).real
            if s.sites
            else 1
            for cell in range(len(job.patterns) * len(job.machine.times))
            for setting, s in zip(first, job.machine.observables, strict=True)
        ]
    ).reshape(len(job.patterns), len(job.machine.times), -1)


@pytest.mark.parametrize("hamiltonian", [Ising(), TANGLED])
@pytest.mark.parametrize(("order", "count"), [(1, 16), (2, 8), (4, 4)])
def test_the_error_of_the_decomposed_circuit_falls_at_its_order(hamiltonian, order, count):
    machine = {"hamiltonian": hamiltonian, "tau": 0.3}
    exact = QuantumFeatures(engine="dense", **machine).fit_transform(Z[:1])
    coarse, fine = (
        np.abs(by_qiskit(Circuits(n, order=order), job_for(Z[:1], **machine))[:, 0] - exact).max()
        for n in (count, 2 * count)
    )
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.15)


@settings(max_examples=15)
@given(
    st.dictionaries(st.text("IXYZ", min_size=3, max_size=3), st.floats(-2, 2), max_size=5),
    st.sampled_from([1, 2, 4]),
    st.sampled_from([Attention(), Attention(0, 0), Attention(0, 1, "all")]),
    st.sampled_from([0.7, [-0.4, 0.0, 1.1]]),
)
def test_the_local_simulator_runs_the_circuit_that_a_device_gets(words, order, attention, tau):
    terms = {" ".join(f"{a}{k}" for k, a in enumerate(word) if a != "I") or "I": c for word, c in words.items()}
    job = job_for(Z[:1, :3], hamiltonian=PauliSum(terms), attention=attention, tau=tau)
    local = Circuits(2, shots=None, order=order).run(job).values
    assert np.allclose(local, by_qiskit(Circuits(2, order=order), job), atol=1e-10)


@pytest.mark.parametrize("order", [1, 2])
def test_a_chain_takes_one_layer_of_neighbour_gates_a_step(order):
    experiment = Circuits(3, order=order).experiment(job_for(np.ones((1, 7))))
    circuit = experiment.program.circuit
    pairs = [[circuit.find_bit(q).index for q in step.qubits] for step in circuit.data if len(step.qubits) > 1]
    assert len(pairs) == experiment.cost().two_qubit_gates == 3 * 6 * 2
    assert all(second == first + 1 for first, second in pairs)
    assert circuit.depth(lambda step: len(step.qubits) > 1) == 3 * 4


@pytest.mark.parametrize(("order", "tol"), [(1, 1e-2), (2, 1e-4), (4, 1e-8)])
@pytest.mark.parametrize("z", [Z, Z * [0.3, 1, 0, 0.9], [[1, -1, -1, 1, 1, 1, -1, 1]]])
def test_steps_chosen_for_a_tolerance_meet_it(order, tol, z):
    exact = QuantumFeatures(tau=[0.5, 1.5], tol=1e-11).fit_transform(z)
    found = QuantumFeatures(tau=[0.5, 1.5], tol=tol, engine=Circuits(shots=None, order=order)).fit_measure(z)
    assert np.abs(found.values - exact).max() <= found.error.max() == tol


@pytest.mark.parametrize(("order", "tol"), [(1, 1e-2), (2, 1e-4), (4, 1e-8)])
def test_few_more_steps_are_chosen_than_the_worst_pattern_needs(order, tol):
    z = list(itertools.product([1, -1], repeat=4))
    job = replace(job_for(z, tau=1.5), tol=tol)
    chosen = Circuits(shots=None, order=order).steps_for(job, Formula.build(job.machine, order))
    fewer = QuantumFeatures(tau=1.5, engine=Circuits(int(0.85 * chosen), shots=None, order=order)).fit_transform(z)
    assert np.abs(fewer - QuantumFeatures(tau=1.5, tol=1e-11).fit_transform(z)).max() > tol


def test_the_chosen_steps_do_not_depend_on_the_batch():
    jobs = [job_for(z, tau=2.0) for z in (Z, Z[:1], np.ones((1, 4)))]
    assert len({Circuits().steps_for(job, Formula.build(job.machine, 2)) for job in jobs}) == 1


@pytest.mark.parametrize("hamiltonian", [Ising(), TANGLED])
@pytest.mark.parametrize("order", [1, 2])
def test_the_bound_for_large_registers_holds(monkeypatch, hamiltonian, order):
    monkeypatch.setattr(steps, "MAX_MEASURED_SITES", 0)
    exact = QuantumFeatures(hamiltonian, tau=0.1).fit_transform(Z)
    found = QuantumFeatures(hamiltonian, tau=0.1, tol=1e-3, engine=Circuits(shots=None, order=order)).fit_transform(Z)
    assert 1e-6 < np.abs(found - exact).max() < 1e-3


def test_states_are_those_of_the_circuit():
    features = QuantumFeatures(tau=1.0, observables=["Z0"], engine=Circuits(2, shots=None))
    chances = np.abs(features.fit(Z).states(Z)) ** 2
    assert np.allclose(chances[:, :8].sum(axis=1) - chances[:, 8:].sum(axis=1), features.transform(Z)[:, 0])


@pytest.mark.parametrize("hamiltonian", [GOE(), Matrix(np.eye(16))])
def test_a_dense_hamiltonian_is_refused_with_the_reason(hamiltonian):
    with pytest.raises(Refusal, match=r"GOE or Matrix couples all sites.*Ising"):
        QuantumFeatures(hamiltonian, engine=Circuits(2)).fit_transform(Z)


@pytest.mark.parametrize(
    ("engine", "sites", "reason"),
    [
        (Circuits(shots=None, order=1), 4, "past the limit"),
        (Circuits(10**8), 4, "past the limit"),
        (Circuits(order=4), 13, "order=2"),
        (Circuits(2), 40, "at most 30 sites"),
    ],
)
def test_what_is_out_of_reach_is_refused(engine, sites, reason):
    with pytest.raises(Refusal, match=reason):
        QuantumFeatures(tau=2.0, engine=engine).fit_transform(np.ones((1, sites)))


@pytest.mark.parametrize(
    "bad",
    [{"steps": 0}, {"shots": 0.5}, {"order": 3}, {"mitigate": "no"}, {"layout": [1, 1]}, {"sampler": "aer"}],
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Circuits(**bad)


def test_only_compiling_needs_qiskit():
    script = """
import sys
sys.modules["qiskit"] = None
from eqcm import Circuits, QuantumFeatures
print(QuantumFeatures(tau=0, observables=["Z1"], engine=Circuits(1)).fit_transform([[1, -1]]))
QuantumFeatures(engine=Circuits(1, backend="fake_torino")).fit_transform([[1, -1]])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[[-1.]]\n"
    assert "pip install 'eqcm[qiskit]'" in done.stderr
