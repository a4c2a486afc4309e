import csv
import io
import json
import sys

import numpy as np
import pytest
from qiskit import qasm3
from qiskit.quantum_info import Statevector
from qiskit_aer import AerSimulator

from eqcm import Circuits, QuantumFeatures, Refusal, load, presets
from eqcm.cli.app import main
from eqcm.engines.circuits import exchange
from eqcm.workflows.circuits import circuit_cost, export_circuits, read_counts, with_engine

Z = np.array([[1.0, -1.0, -1.0], [-1.0, 1.0, -1.0]])
WORDS, LABELS = ["ama", "str", "ora", "try", "uva", "spy"], ["it", "en"] * 3


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text())


def run_elsewhere(folder, seed=0):
    return {
        entry["file"]: AerSimulator(seed_simulator=1000 * seed + number)
        .run(qasm3.load(folder / entry["file"]), shots=entry["shots"])
        .result()
        .get_counts()
        for number, entry in enumerate(manifest_of(folder)["circuits"])
    }


def test_numpy_numbers_go_into_a_manifest(tmp_path):
    engine = Circuits(np.int64(1), seed=np.int64(3), order=np.int64(1), mitigate=np.False_)
    export_circuits(QuantumFeatures(tau=1.0, engine=engine), Z, folder=tmp_path)
    assert manifest_of(tmp_path)["recipe"]["seed"] == 3


def shallow():
    return presets.ising().set_params(features__tau=1.0, features__engine=Circuits(1, shots=200))


@pytest.mark.parametrize("backend", [None, "fake_manila"])
def test_qasm_reads_back_to_the_same_state(tmp_path, backend):
    features = QuantumFeatures(tau=[0.6, 1.0], observables=["Z0"], engine=Circuits(2, backend=backend)).fit(Z)
    qubits = export_circuits(features, Z, folder=tmp_path).qubits
    manifest = manifest_of(tmp_path)
    states = features.states(manifest["patterns"])
    assert len(manifest["circuits"]) == 4
    for entry in manifest["circuits"]:
        circuit = qasm3.load(tmp_path / entry["file"]).remove_final_measurements(inplace=False)
        found = Statevector(circuit).data.reshape([2] * circuit.num_qubits).T  # now axis k is qubit k
        found = np.moveaxis(found, qubits, range(3)).reshape(8, -1)[:, 0]
        assert abs(np.vdot(found, states[entry["pattern"], entry["time"]])) == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize(
    ("z", "options"),
    [(Z, {}), (Z[:1], {"mitigate": True}), (Z[:1], {"shadows": 4}), ([[0.2, -1]], {"shots": 96})],
)
def test_counts_measured_elsewhere_become_the_circuits_features(tmp_path, z, options):
    features = QuantumFeatures(tau=1.0, engine=Circuits(1, **options))
    export_circuits(features, z, folder=tmp_path)
    found = with_engine(features, read_counts(tmp_path, run_elsewhere(tmp_path))).fit_measure(z)
    ideal = QuantumFeatures(tau=1.0, engine=Circuits(1, shots=None)).fit_transform(z)
    assert found.sampled
    assert (np.abs(found.values - ideal) <= 4.5 * found.error).all()
    assert found.error.max() < 0.11


def test_a_model_trains_and_predicts_on_counts_and_never_on_the_same_ones(tmp_path):
    export_circuits(shallow(), WORDS, LABELS, folder=tmp_path / "train")
    training = read_counts(tmp_path / "train", list(run_elsewhere(tmp_path / "train").values()))
    model = with_engine(shallow(), training).fit(WORDS, LABELS)
    with pytest.raises(Refusal, match="memorise"):
        model.predict(WORDS)

    model.save(tmp_path / "model.eqcm")
    model = load(tmp_path / "model.eqcm")
    assert export_circuits(model, ["eta", "dry"], folder=tmp_path / "new").steps == 1
    prediction = read_counts(tmp_path / "new", run_elsewhere(tmp_path / "new", seed=1))
    assert with_engine(model, prediction).predict(["eta", "dry"]).tolist() == ["it", "en"]
    with pytest.raises(Refusal, match="not measured"):
        with_engine(model, prediction).predict(["aaa"])
    with pytest.raises(Refusal, match="another machine"):
        with_engine(shallow().set_params(features__tau=2.0), training).fit(WORDS, LABELS)


def test_an_exact_model_is_counted_whole_and_left_as_it_was():
    model = presets.ising().set_params(features__tau=2.0).fit(WORDS, LABELS)
    before, cost = model.decision_function(WORDS), circuit_cost(model, WORDS)
    assert (cost.patterns, cost.settings, cost.shots, cost.two_qubit_gates) == (2, 3, 6000, 4 * cost.steps)
    assert cost.steps > 10
    assert np.array_equal(model.decision_function(WORDS), before)


def test_a_register_too_large_to_simulate_can_be_counted():
    cost = circuit_cost(QuantumFeatures(tau=1.0, engine=Circuits(2)), np.ones((1, 100)))
    assert cost.two_qubit_gates == 2 * 2 * 99


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ({}, "lacks 1 of the 1 circuits"),
        ([], "list those of all 1"),
        ([{}], "must map bit strings"),
        ([{"0x1": 5}], "strings of 3 bits"),
        ([{"0011": 5}], "strings of 3 bits"),
        ([{"001": 0.5}], "whole numbers"),
        ([{"001": -1}], "whole numbers"),
    ],
)
def test_bad_counts_are_named(tmp_path, counts, message):
    export_circuits(QuantumFeatures(observables=["Z0"], engine=Circuits(1)), Z[:1], folder=tmp_path)
    with pytest.raises(ValueError, match=message):
        read_counts(tmp_path, counts)


def test_a_mixed_state_needs_the_shots_that_were_asked_for(tmp_path):
    cost = export_circuits(QuantumFeatures(observables=["Z0"], engine=Circuits(1)), [[0.8, 1]], folder=tmp_path)
    with pytest.raises(ValueError, match="share of a mixed state"):
        read_counts(tmp_path, [{"00": 1000}] * cost.circuits)


def test_a_manifest_that_lost_a_circuit_is_refused(tmp_path):
    export_circuits(QuantumFeatures(engine=Circuits(1)), Z, folder=tmp_path)
    manifest = manifest_of(tmp_path)
    del manifest["circuits"][2]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match="Export the circuits again"):
        read_counts(tmp_path, [{"000": 1}] * 5)


def test_an_export_overwrites_nothing_and_has_a_limit(tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match="new or empty"):
        export_circuits(QuantumFeatures(engine=Circuits(1)), Z, folder=tmp_path)
    monkeypatch.setattr(exchange, "MAX_FILES", 5)
    with pytest.raises(ValueError, match="limit is 5 files"):
        export_circuits(QuantumFeatures(engine=Circuits(1)), Z, folder=tmp_path / "new")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_command_counts_writes_and_reads_back(tmp_path, monkeypatch, capfd):
    def command(*options):
        monkeypatch.setattr(sys, "argv", ["eqcm", "circuits", "model.eqcm", "new.txt", *options])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or capfd.readouterr().out

    monkeypatch.chdir(tmp_path)
    shallow().fit(WORDS, LABELS).save("model.eqcm")
    (tmp_path / "new.txt").write_text("eta\ndry\nira\n")
    cost = json.loads(command("--json", "--shots", "10", "--backend", "fake_manila"))
    assert (cost["device"], cost["two_qubit_gates"], cost["shots"]) == ("fake_manila", 4, 2 * 3 * 10)
    assert "total shots        1,200" in command("--out", "run")
    (tmp_path / "counts.json").write_text(json.dumps(run_elsewhere(tmp_path / "run")))
    rows = list(csv.DictReader(io.StringIO(command("--out", "run", "--counts", "counts.json"))))
    assert [(row["sequence"], row["prediction"]) for row in rows] == [("eta", "it"), ("dry", "en"), ("ira", "it")]
    assert {"X0", "Z1 Z2"} < rows[0].keys()
    assert "--counts goes with --out" in command("--counts", "counts.json")
    presets.goe().fit(WORDS, LABELS).save("model.eqcm")
    assert "GOE or Matrix" in command()
