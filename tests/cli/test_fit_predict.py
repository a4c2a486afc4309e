import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from eqcm import Circuits, EQCMClassifier, EQCMRegressor, FrequencyBins, Sampled, load, presets
from eqcm.tables import reading

EQCM = [sys.executable, "-c", "from eqcm.cli.app import main; main()"]
RNG = np.random.default_rng(0)
WORDS = ["".join(letters) for letters in RNG.choice(list("aeiostrn"), (90, 5))]
LABELS = ["open" if word[-1] in "aeio" else "closed" for word in WORDS]


@pytest.fixture
def predictions(run):
    return lambda command: pd.read_csv(io.StringIO(run(f"predict {command}")), keep_default_na=False)


@pytest.fixture(autouse=True)
def words(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"id": [f"w{k}" for k in range(len(WORDS))], "word": WORDS, "label": LABELS})
    table.to_csv("words.csv", index=False)
    return table


def test_fit_and_predict_give_what_python_gives(words, run, predictions):
    assert run("fit words.csv -o m") == ""
    found, model = predictions("m words.csv"), EQCMClassifier().fit(WORDS, LABELS)
    assert list(found) == ["id", "word", "label", "prediction", "index", "probability"]
    pd.testing.assert_frame_equal(found[list(words)], words)
    assert found.prediction.tolist() == model.predict(WORDS).tolist()
    np.testing.assert_allclose(found["index"], model.decision_function(WORDS), atol=1e-9)
    np.testing.assert_allclose(found.probability, model.predict_proba(WORDS)[:, 1], atol=1e-9)


def test_feature_columns_with_three_classes_in_any_order_and_style(run, predictions):
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"dose": rng.normal(size=60).round(2), "colour": rng.choice(["red", "blue", None], 60)})
    y = np.array(["low", "mid", "top"])[np.digitize(X.dose, [-0.5, 0.5])]
    X.assign(label=y).to_csv("train.csv", index=False)
    X[["colour", "dose"]].rename(columns=str.upper).assign(index=1).to_csv("new.csv", sep=";", decimal=",", index=False)
    run("fit train.csv -o m")
    found, model = predictions("m new.csv --all-classes"), EQCMClassifier().fit(X, y)
    assert list(found)[:4] == ["COLOUR", "DOSE", "input_index", "prediction"]
    np.testing.assert_allclose(found["index"], model.decision_function(X).max(axis=1), atol=1e-9)
    np.testing.assert_allclose(found.filter(like="probability_"), model.predict_proba(X), atol=1e-9)


def test_options_reach_the_papers_machine(run):
    run("fit words.csv -o m --preset ising --tau 3 --attention 1,0.5 --delta 0.8 --set Bx=0.2 --class-weight OPEN=2")
    changes = {"tau": 3, "attention__g1": 1, "attention__g2": 0.5, "hamiltonian__Bx": 0.2}
    model = presets.ising().set_params(encoder__delta=0.8, class_weight={"open": 2})
    model.features.set_params(**changes)
    np.testing.assert_allclose(load("m").coef_, model.fit(WORDS, LABELS).coef_, atol=1e-6)


def test_the_positive_class_turns_the_index_the_probability_and_the_threshold(run, predictions):
    run("fit words.csv -o m --preset ising --frequency-bins --positive Closed --threshold 0.9")
    model = presets.ising().set_params(encoder=FrequencyBins(reference="closed")).fit(WORDS, LABELS)
    found = predictions("m words.csv")
    np.testing.assert_allclose(found["index"], -model.decision_function(WORDS), atol=1e-9)
    np.testing.assert_allclose(found.probability, model.predict_proba(WORDS)[:, 0], atol=1e-9)
    for threshold, table in [(0.9, found), (0.2, predictions("m words.csv --threshold 0.2"))]:
        assert ((table.prediction == "closed") == (table.probability > threshold)).all()
    assert "undecided" in predictions("m words.csv --target-precision 0.99")


@pytest.mark.parametrize(
    ("options", "engine"), [("--shots 50", Sampled(50)), ("--steps 2 --shots 50", Circuits(2, 50))]
)
def test_options_choose_a_measuring_engine(options, engine, run):
    run(f"fit words.csv -o m --preset ising {options}")
    assert load("m").features_.engine == engine


def test_regression(words, run, predictions):
    vowels = [sum(letter in "aeio" for letter in word) / 2 for word in WORDS]
    words.assign(label=vowels).to_csv("train.csv", index=False)
    run("fit train.csv -o m --regression --preset ising")
    ising = presets.ising()
    model = EQCMRegressor(ising.encoder, ising.features, ising.alpha).fit(WORDS, vowels)
    np.testing.assert_allclose(predictions("m train.csv").prediction, model.predict(WORDS), atol=1e-9)


def test_a_model_from_python_reads_lines_in_chunks_and_keeps_their_order(tmp_path, monkeypatch, run, predictions):
    model = presets.ising().fit(WORDS, [int(label == "open") for label in LABELS])
    model.save("m")
    (tmp_path / "new.txt").write_text("\n".join([*WORDS, "=1+11"]))
    monkeypatch.setattr(reading, "BLOCK_BYTES", 64)
    found = predictions("m new.txt")
    assert found.sequence.tolist() == [*WORDS, "'=1+11"]
    assert found.prediction.tolist()[:-1] == model.predict(WORDS).tolist()
    (tmp_path / "new.txt").write_text("\n".join([*WORDS, "toolong", *WORDS]))
    with pytest.raises(ValueError, match=r"new\.txt, line 91: .*'toolong'"):
        run("predict m new.txt")
    (tmp_path / "new.txt").write_text("sequence\n")
    assert run("predict m new.txt") == "sequence,prediction,index,probability\n"


def test_a_panel_from_python_reads_another_letter_case(words, predictions):
    model = EQCMClassifier().fit(WORDS, LABELS)
    model.save("m")
    words.assign(word=words.word.str.upper()).to_csv("new.csv", index=False)
    np.testing.assert_allclose(
        predictions("m new.csv --sequence word")["index"], model.decision_function(WORDS), atol=1e-9
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o words.csv", "one of the input files"),
        ("-o nowhere/m", "folder that exists"),
        ("-o m --preset isign", "Did you mean 'ising'"),
        ("-o m --positive shut", "classes are 'closed', 'open'"),
        ("-o m --threshold 50", "between 0 and 1"),
        ("-o m --class-weight heavy", "balanced, or CLASS=WEIGHT"),
        ("-o m --delta 0.5", "a panel has none"),
        ("-o m --tau soon", "tau must be"),
        ("-o m --set colour=red", "'colour'"),
        ("-o m --label id --sequence word", "too many for classes"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, options, message, run):
    with pytest.raises(ValueError, match=message):
        run(f"fit words.csv {options}")
    assert [path.name for path in tmp_path.iterdir()] == ["words.csv"]


def test_in_a_pipe_results_and_messages_stay_apart_and_a_closed_pipe_is_quiet(tmp_path):
    presets.ising().fit(WORDS, LABELS).save("m")
    (tmp_path / "many.txt").write_text("\n".join(WORDS * 500))
    with (tmp_path / "many.txt").open() as source:
        pipes = {"stdin": source, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([*EQCM, "predict", "m", "-"], text=True, **pipes) as process:
            assert process.stdout.readline() == "sequence,prediction,index,probability\n"
            process.stdout.close()
            (message,) = process.stderr.read().splitlines()
    assert message.startswith("standard input: reading one string a line")


def test_a_missing_file_is_one_line_and_a_failure():
    done = subprocess.run([*EQCM, "fit", "absent.csv", "-o", "m"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (1, "", "eqcm: absent.csv: No such file or directory\n")


@pytest.mark.parametrize("command", ["fit", "predict", "evaluate"])
def test_help_has_examples_and_loads_nothing_heavy(command):
    done = subprocess.run([EQCM[0], "-X", "importtime", *EQCM[1:], command, "--help"], capture_output=True, text=True)
    assert f"Examples:\n    eqcm {command} " in done.stdout
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "sklearn", "numba", "pandas", "pyarrow"}
