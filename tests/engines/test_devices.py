"""Circuits on samplers and back ends, all of them simulated in this process."""

import itertools
import re
import tempfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from qiskit.primitives import BackendSamplerV2, BitArray, StatevectorSampler
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError, depolarizing_error
from qiskit_aer.primitives import SamplerV2 as AerSampler
from qiskit_ibm_runtime import SamplerV2 as RuntimeSampler
from qiskit_ibm_runtime.fake_provider import FakeManilaV2, FakeTorino

from eqcm import Attention, Circuits, EQCMClassifier, QuantumFeatures, Refusal, load, presets
from eqcm.engines.circuits import JobFailed, devices, program
from eqcm.paper.words import WordLists
from eqcm.workflows.circuits import circuit_cost

pytestmark = pytest.mark.filterwarnings("ignore:.*has no QubitProperties")

Z = np.array([[1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [1.0, 1.0, 1.0], [1.0, 1.0, -1.0]])
WORDS, LABELS = ["ama", "str", "ora", "try", "uva", "spy"], ["it", "en"] * 3


class Recorder:
    """Passes jobs on to Aer, and notes the circuits and shots of each. The jobs numbered in `failing` raise."""

    def __init__(self, failing=(), error=RuntimeError):
        self.jobs, self.failing, self.error = [], failing, error

    def run(self, pubs, *, shots):
        self.jobs.append((sum(len(values) for _, values in pubs), shots))
        if len(self.jobs) in self.failing:
            raise self.error("the queue is closed")
        return AerSampler(seed=len(self.jobs)).run(pubs, shots=shots)


class PureNoise:
    """Random bits, from a fixed seed that makes every job alike unless it is replaced."""

    def __init__(self, seed):
        self.options = SimpleNamespace(seed_simulator=seed)

    def run(self, pubs, *, shots):
        rng = np.random.default_rng(self.options.seed_simulator)
        bits = [BitArray.from_bool_array(rng.random((len(v), shots, c.num_clbits)) < 0.5) for c, v in pubs]
        return SimpleNamespace(result=lambda: [SimpleNamespace(data=SimpleNamespace(c=c)) for c in bits])


def deviations(engine, z=Z, **machine):
    """From the same circuit without any noise: the differences, their standard errors, and their binomial spread."""
    machine = {"tau": 1.0} | machine
    ideal = QuantumFeatures(engine=Circuits(engine.steps, shots=None), **machine).fit_transform(z)
    found = QuantumFeatures(engine=engine, **machine).fit_measure(z)
    return (found.values - ideal)[:, :-1], found.error[:, :-1], np.sqrt(np.abs(1 - ideal[:, :-1] ** 2) / engine.shots)


def assert_only_shot_noise(engine, z=Z, **machine):
    differences, errors, binomial = deviations(engine, z, **machine)
    # Near +1 and -1, a value that overshoots also underestimates its own error.
    assert np.abs(differences / np.maximum(errors, binomial)).max() < 4.5
    assert np.sqrt(np.mean(differences**2) / np.mean(errors**2)) == pytest.approx(1, abs=0.35)


def line(qubits):
    edges = [[k, k + 1] for k in range(qubits - 1)]
    return GenericBackendV2(qubits, coupling_map=edges + [edge[::-1] for edge in edges], noise_info=False, seed=0)


@pytest.mark.parametrize(
    "device",
    [
        {"backend": AerSimulator()},
        {"backend": line(4)},
        {"sampler": StatevectorSampler(seed=1)},
        {"sampler": AerSampler(seed=1)},
        {"sampler": BackendSamplerV2(backend=AerSimulator(), options={"seed_simulator": 1})},
        {"sampler": RuntimeSampler(mode=AerSimulator(), options={"simulator": {"seed_simulator": 1}})},
    ],
    ids=["aer", "generic", "statevector", "aer sampler", "backend sampler", "runtime"],
)
def test_every_kind_of_device_gives_the_circuits_values_with_fresh_noise(device):
    engine = Circuits(2, shots=300, **device)
    assert_only_shot_noise(engine, tau=[0.4, 1.0])

    # X and Y are fair coins for all of these rows, so shared draws would give equal values.
    features = QuantumFeatures(tau=0, observables=["X0", "Y0", "X1", "Y1"], engine=engine)
    training, prediction = features.fit_transform(Z), features.transform(Z)
    assert len(np.unique(np.vstack([training, prediction]), axis=0)) == 2 * len(Z)
    assert np.array_equal(features.fit_transform(Z), training)


@pytest.mark.parametrize("layout", [None, [4, 3, 2, 1], [2, 5, 0, 3]])
def test_sites_keep_their_order_under_a_permuted_layout(layout):
    z, engine = [[1, -1, -1, -1], [1, 1, -1, 1]], Circuits(1, shots=400, backend=line(6), layout=layout)
    assert QuantumFeatures(tau=0, observables=["Z0", "Z1", "Z2", "Z3"], engine=engine).fit_transform(z).tolist() == z
    z = list(itertools.product([1, -1], repeat=4))[::2]
    assert_only_shot_noise(engine, z, attention=Attention(pairs="all"))  # these need swaps, which move the sites


def test_a_register_wider_than_a_byte_keeps_its_order():
    z = np.where(np.arange(21) % 7 < 2, -1.0, 1.0)[None]
    engine = Circuits(1, shots=3, backend=AerSimulator(method="matrix_product_state"))
    found = QuantumFeatures(tau=0, observables=[f"Z{k}" for k in range(21)], engine=engine).fit_transform(z)
    assert np.array_equal(found, z)


def test_mixed_states_are_sampled_without_bias_or_extra_shots():
    z, sampler = [[0.5, -1, 0], [-0.2, 0.9, 0.6], [1, 1, -1], [0, 0, 0]], Recorder()
    assert_only_shot_noise(Circuits(2, shots=500, sampler=sampler), z)
    assert sum(circuits * shots for circuits, shots in sampler.jobs) == 500 * 3 * 4
    assert len(sampler.jobs) <= 10


def test_a_call_compiles_once_and_sends_what_was_counted(monkeypatch):
    compiled, transpile = [], program.transpile
    monkeypatch.setattr(
        program, "transpile", lambda *given, **options: compiled.append(1) or transpile(*given, **options)
    )
    backend, sampler, z = AerSimulator(), Recorder(), np.tile(Z, (50, 1))
    monkeypatch.setattr(AerSimulator, "max_circuits", 10)
    features = QuantumFeatures(tau=1.0, engine=Circuits(2, shots=50, backend=backend, sampler=sampler), n_jobs=2)
    cost = circuit_cost(features, z)
    assert (sampler.jobs, cost.patterns, cost.circuits, cost.jobs, cost.shots) == ([], 4, 12, 2, 50 * 3 * 4)
    compiled.clear()
    features.fit_transform(z)
    assert sampler.jobs == [(10, 50), (2, 50)]
    assert len(compiled) == 1


def test_jobs_keep_to_the_limit_on_shots():
    sampler = Recorder()
    assert_only_shot_noise(Circuits(2, shots=250, sampler=sampler, max_shots=200))
    assert sampler.jobs == [(1, 200)] * 12 + [(4, 50)] * 3


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_a_failed_job_does_not_lose_the_finished_ones(tmp_path, monkeypatch, error):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    sampler = Recorder(failing=[3], error=error)
    engine = Circuits(2, sampler=sampler, max_circuits=3)
    with pytest.raises((JobFailed, KeyboardInterrupt), match="the queue is closed") as caught:
        QuantumFeatures(tau=1.0, engine=engine).fit_transform(Z)
    folder = re.search(r"journal='(.*?)'", " ".join([str(caught.value), *getattr(caught.value, "__notes__", [])]))[1]
    assert_only_shot_noise(replace(engine, journal=folder))
    assert len(sampler.jobs) == 3 + 2


def test_a_journal_serves_neither_prediction_nor_another_machine_from_training(tmp_path):
    sampler = Recorder()
    features = QuantumFeatures(tau=1.0, engine=Circuits(2, shots=20, sampler=sampler, journal=tmp_path))
    assert np.array_equal(features.fit_transform(Z), features.fit_transform(Z))
    assert len(sampler.jobs) == 1
    features.transform(Z)
    features.set_params(hamiltonian__Bx=0.3).fit_transform(Z)
    assert len(sampler.jobs) == 3


def test_a_journal_does_not_serve_one_calls_calibration_to_another(tmp_path):
    sampler = Recorder()
    engine = Circuits(1, shots=20, sampler=sampler, mitigate=True, journal=tmp_path)
    features = QuantumFeatures(tau=1.0, engine=engine).fit(Z)
    for z in (Z[:1], Z[1:2], Z[1:2]):
        features.transform(z)
    assert sampler.jobs == [(8, 20), (3, 20)] * 2


def test_mitigation_undoes_each_qubits_own_readout_error():
    noise = NoiseModel()
    for qubit, (up, down) in enumerate([(0.02, 0.2), (0.15, 0.05), (0.0, 0.0), (0.1, 0.25)]):
        noise.add_readout_error(ReadoutError([[1 - up, up], [down, 1 - down]]), [qubit])
    sampler = AerSampler(seed=0, options={"backend_options": {"noise_model": noise}})
    engine = Circuits(2, shots=2000, backend=line(4), sampler=sampler, layout=[3, 0, 1])
    assert np.abs(deviations(engine)[0]).max() > 0.3
    assert_only_shot_noise(replace(engine, mitigate=True))


def test_mitigation_refuses_a_readout_that_tells_nothing(tmp_path):
    with pytest.raises(Refusal, match="cannot undo the readout"):
        QuantumFeatures(engine=Circuits(1, sampler=PureNoise(0), mitigate=True, journal=tmp_path)).fit_transform(Z)
    assert len(list(tmp_path.iterdir())) == 1  # only the calibration was sent


def test_the_gate_noise_of_an_aer_back_end_acts():
    noise = NoiseModel()
    noise.add_all_qubit_quantum_error(depolarizing_error(1, 2), "cx")
    features = QuantumFeatures(tau=0.1, engine=Circuits(1, backend=AerSimulator(noise_model=noise)))
    assert np.abs(features.fit_transform(Z)[:, :-1]).max() < 0.15


def test_a_fake_device_has_the_noise_that_runtimes_local_mode_gives_it():
    device, z = FakeManilaV2(), Z[:2]
    sampler = RuntimeSampler(mode=device, options={"simulator": {"seed_simulator": 1}})
    ours, errors, _ = deviations(Circuits(6, shots=5000, backend="fake_manila"), z)
    theirs, _, _ = deviations(Circuits(6, shots=5000, sampler=sampler), z)
    assert np.abs(ours / errors).max() > 10
    assert np.abs((ours - theirs) / errors).max() < 4.5 * np.sqrt(2)


def test_an_account_back_end_goes_through_runtimes_sampler(monkeypatch):
    monkeypatch.setattr("qiskit_ibm_runtime.IBMBackend", FakeManilaV2)
    assert isinstance(devices.sampler_for(FakeManilaV2(), None), RuntimeSampler)


def test_task_2_keeps_its_accuracy_on_a_fake_device():
    words = WordLists.read().draw("english", np.random.default_rng(0))
    model = presets.ising().set_params(features__tau=1.0, features__engine=Circuits(2, backend=FakeTorino()))
    exact, noisy = (
        m.fit(words.train, words.train_labels).score(words.test, words.test_labels) for m in (presets.ising(), model)
    )
    assert circuit_cost(model, words.test).two_qubit_gates == 24
    assert noisy >= exact - 0.02


def test_a_device_that_returns_pure_noise_scores_chance():
    # The test rows are the training rows, so a readout could score 100% if it saw the same noise twice.
    words = list(map("".join, itertools.product("ab", repeat=5)))
    labels, scores = [word[-1] for word in words], []
    for seed in range(30):
        model = presets.ising().set_params(features__engine=Circuits(1, shots=100, sampler=PureNoise(seed)))
        scores.append(model.fit(words, labels).score(words, labels))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.05)


def test_the_default_model_sends_what_was_counted():
    sampler = Recorder()
    model = EQCMClassifier().set_params(features__engine=Circuits(1, shots=8, sampler=sampler))
    for call in (lambda: model.fit(WORDS, LABELS), lambda: model.predict(WORDS)):
        sampler.jobs.clear()
        cost = circuit_cost(model, WORDS, LABELS)
        call()
        assert (cost.jobs, cost.shots) == (len(sampler.jobs), sum(runs * shots for runs, shots in sampler.jobs))


def test_a_circuit_that_noise_would_drown_is_not_sent():
    sampler = Recorder()
    with pytest.raises(Refusal, match=r"Nothing was sent.*steps=2"):
        QuantumFeatures(tau=5, engine=Circuits(backend="fake_manila", sampler=sampler)).fit_transform(Z)
    assert not sampler.jobs


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"backend": line(2)}, "3 sites, and .* has 2 qubits"),
        ({"backend": line(4), "layout": [0, 1]}, "layout must name"),
        ({"backend": line(4), "layout": [0, 1, 4]}, "layout must name"),
        ({"layout": [0, 1, 2]}, "Give backend="),
        ({"mitigate": True, "shots": None, "backend": line(4)}, "no device can run"),
        ({"backend": "fake_torinno"}, "Did you mean 'fake_torino'"),
        ({"backend": StatevectorSampler()}, "goes in sampler="),
    ],
)
def test_a_device_that_does_not_fit_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        QuantumFeatures(engine=Circuits(1, **arguments)).fit_transform(Z)


def test_a_saved_model_never_runs_on_another_device_unasked(tmp_path):
    engine = Circuits(2, shots=50, backend=AerSimulator(), journal=tmp_path / "journal")
    model = presets.ising().set_params(features__tau=1.0, features__engine=engine).fit(WORDS, LABELS)
    model.save(tmp_path / "model.eqcm")
    loaded = load(tmp_path / "model.eqcm")
    assert loaded.features_.engine.journal is None
    with pytest.raises(Refusal, match="trained on aer_simulator"):
        loaded.predict(WORDS)
    loaded.features_.set_params(engine__backend=AerSimulator())
    assert np.array_equal(loaded.decision_function(WORDS), model.decision_function(WORDS))
