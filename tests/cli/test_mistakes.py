"""Plausible slips that would otherwise give a wrong result without a word."""

import io
import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eqcm import EQCMClassifier, audit, evaluate, load, presets
from eqcm.tables import Roles, read_labelled

RNG = np.random.default_rng(0)
DNA = ["".join(bases) for bases in RNG.choice(list("ACGT"), (60, 5))]
SITES = pd.DataFrame({"dna": DNA, "kind": ["end" if "T" in bases[:2] else "other" for bases in DNA]})
FINDINGS = pd.DataFrame(
    {"size": RNG.normal(size=60).round(1), "smoker": RNG.choice(["yes", "no"], 60), "label": RNG.choice(["a", "b"], 60)}
)


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else content.to_csv(index=False))
    return name


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("sites.csv", SITES)
    write("findings.csv", FINDINGS)


def warnings_in(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]


@pytest.mark.parametrize(
    ("files", "classes"),
    [
        ("AMP.tr.fa DECOY.tr.fa AMP.te.fa", "AMP DECOY AMP"),
        ("pos/train.fa pos/test.fa neg/train.fa neg/test.fa", "pos pos neg neg"),
        ("train/pos.fa train/neg.fa test/pos.fa", "pos neg pos"),
        ("train_pos.fa train_neg.fa", "pos neg"),
        ("words_tr.fa words_en.fa te.fa", "words_tr words_en te"),
    ],
)
def test_parts_of_a_data_set_are_not_classes(files, classes):
    assert read_labelled([write(name, ">a\nKK\n") for name in files.split()]).labels.tolist() == classes.split()


def test_a_forgotten_label_does_not_make_classes_of_the_files():
    with pytest.raises(ValueError, match="is column 'kind' the label"):
        read_labelled(["sites.csv", write("more.csv", SITES)])
    assert set(read_labelled(["sites.csv", "more.csv"], Roles(identifiers=["kind"])).labels) == {"sites", "more"}
    named = FINDINGS.rename(columns={"label": "Diagnosis"})
    with pytest.raises(ValueError, match="is column 'Diagnosis' the label"):
        read_labelled([write("may.csv", named), write("june.csv", named)])
    with pytest.raises(ValueError, match="names do not tell classes apart"):
        read_labelled([write("train.csv", named), write("test.csv", named)])


@pytest.mark.parametrize("name", ["dna", "fragment"])
def test_sequences_that_were_measured_several_times_are_not_categories(name):
    table = pd.concat([SITES.assign(lab=lab) for lab in "xyz"]).rename(columns={"dna": name})
    schema = read_labelled(write("data.csv", table), Roles("kind")).schema
    assert (schema.sequence, schema.columns) == (True, [name])


@pytest.mark.parametrize("name", ["Patient", "patient_id", "SubjectID", "MRN"])
def test_repeated_patients_are_groups_and_no_input(name):
    write("data.csv", FINDINGS.assign(**{name: np.arange(60) // 3 * 7}))
    rows = read_labelled("data.csv")
    assert rows.schema.columns == ["size", "smoker"]
    assert len(set(rows.groups)) == 20
    assert read_labelled("data.csv", Roles(identifiers=[name])).groups is None


def test_a_table_of_labels_gives_only_the_label_and_the_group():
    ids = [f"s{k}" for k in range(60)]
    write("inputs.csv", pd.DataFrame({"id": ids, "size": FINDINGS["size"]}))
    write("labels.csv", pd.DataFrame({"id": ids, "rating": [1, 5] * 30, "ward": ["x", "y"] * 30, "label": "a"}))
    assert read_labelled("inputs.csv", labels="labels.csv").schema.columns == ["size"]
    write("data.csv", pd.DataFrame({"id": ids}).join(FINDINGS))
    write("wards.csv", pd.read_csv("labels.csv").drop(columns="label")[::-1])
    rows = read_labelled("data.csv", Roles(group="ward"), labels="wards.csv")
    assert (rows.schema.columns, rows.groups.tolist()) == (["size", "smoker"], ["x", "y"] * 30)


def test_a_reviewed_file_does_not_train_on_earlier_results(run):
    run("fit findings.csv -o m")
    write("predicted.csv", run("predict m findings.csv --all-classes"))
    write("audited.csv", run("audit findings.csv --csv --folds 2 --repeats 1 --jobs 1"))
    for name in ("predicted.csv", "audited.csv"):
        assert read_labelled(name).schema.columns == ["size", "smoker"]


def test_a_copy_of_the_label_is_pointed_out(caplog):
    read_labelled(write("data.csv", FINDINGS.assign(code=(FINDINGS.label == "a").astype(int))))
    assert [text[:34] for text in warnings_in(caplog)] == ["Column 'code' gives the label away"]


def test_new_categories_symbols_and_lengths_are_pointed_out(caplog, run):
    run("fit findings.csv -o table")
    run("fit sites.csv --label kind -o dna")
    run("predict table " + write("new.csv", "size,smoker\n1,YES\n1,\n1,Y\n1,N\n"))
    run("predict dna " + write("new.txt", "acgtt\nACGT\nAC]TT\n"))
    category, symbol, length = warnings_in(caplog)
    assert "line 4: 'Y' is new in column 'smoker'" in category
    assert "line 3: no training sequence had ']'" in symbol
    assert "line 2: its length is 4" in length


def test_rna_is_read_as_the_dna_of_training(run):
    run("fit sites.csv --label kind -o m")
    found = pd.read_csv(io.StringIO(run("predict m " + write("new.txt", "TTACT\nuuacu\n"))))
    np.testing.assert_allclose(found["index"], load("m").decision_function(["TTACT"] * 2), atol=1e-9)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit sites.csv --label kind -o findings.csv", "would replace a file of data"),
        ("evaluate sites.csv --label kind --report findings.csv", "would replace a file of data"),
        ("fit sites.csv --label kind -o m --set tua=1", "Did you mean 'tau'"),
        ("evaluate sites.csv --label kind --search tau=1 --search tau=2", "names 'tau' twice"),
        ("fit reads.fq sites.csv -o m", "is FASTQ"),
    ],
)
def test_a_slip_is_refused(command, message, run):
    write("reads.fq", "@r1\nACGT\n+\nIIII\n")
    with pytest.raises(ValueError, match=message):
        run(command)
    pd.testing.assert_frame_equal(pd.read_csv("findings.csv"), FINDINGS)


def test_the_commonest_class_never_scores_below_its_share():
    groups = np.arange(60) // 15
    labels = groups % 2 == 0  # whichever group is held out, its class is the rarer one in training
    result = evaluate(
        presets.ising(), [f"{k:06b}".replace("0", "a") for k in range(60)], labels, groups=groups, folds=4, baselines=[]
    )
    assert result.metrics["commonest class"]["accuracy"].value == pytest.approx(0.5)


def test_a_partition_follows_the_letter_case_of_the_data(run):
    run("fit sites.csv --label kind --partition ag --tau 1 -o m")
    assert load("m").encoder.symbols == "AG"
    with pytest.raises(ValueError, match="None of the symbols 'XY' occurs"):
        run("fit sites.csv --label kind --partition xy -o m")


def test_a_boolean_column_of_a_model_from_python_is_read_from_csv(run):
    X = FINDINGS.drop(columns="label").assign(smoker=FINDINGS.smoker == "yes")
    (model := EQCMClassifier().fit(X, FINDINGS.label)).save("m")
    found = pd.read_csv(io.StringIO(run("predict m " + write("new.csv", X))))
    np.testing.assert_allclose(found["index"], model.decision_function(X), atol=1e-9)


@pytest.mark.parametrize("gap", [None, np.nan])
@pytest.mark.parametrize("name", ["y", "groups"])
@pytest.mark.parametrize("function", [evaluate, audit])
def test_a_missing_label_or_group_is_named(function, name, gap):
    given = {"y": ["a", "b"] * 30, "groups": list("abcdef") * 10}
    given[name][7] = gap
    with pytest.raises(ValueError, match=f"{name} is missing in row 7"):
        function(model=presets.ising(), X=DNA, **given)


def test_a_genome_is_refused_before_it_is_held(monkeypatch):
    monkeypatch.setattr("eqcm.tables.sequences.LONGEST_LINE", 10)
    with pytest.raises(ValueError, match="line 3: this record is longer than the limit"):
        read_labelled(write("genome.fa", ">a\nACGTACGT\n>b\nACGTAC\nACGTAC\n"))


@pytest.mark.parametrize("train", ["--train sites.csv", "--train=sites.csv"])
def test_a_second_training_file_is_not_scored(run, train):
    write("more.csv", SITES[:30])
    run("fit sites.csv --label kind --preset ising --partition AG -o model")
    with pytest.raises(ValueError, match="its own --train"):
        run(f"evaluate sites.csv --model model {train} more.csv")
    assert "30 outside rows" in run(f"evaluate --model model --baseline bayes {train} more.csv")


@pytest.mark.parametrize(("options", "warned"), [("--tau 5", True), ("--tau 1 --steps 1", False)])
def test_a_circuit_that_noise_would_drown_is_pointed_out(run, caplog, options, warned):
    run(f"fit sites.csv --label kind --preset ising --partition AG {options} -o model")
    run("circuits model sites.csv --backend fake_torino")
    assert any("shallow circuit" in message for message in warnings_in(caplog)) == warned


def test_a_columns_commonest_and_largest_value_is_called_typical(run):
    grades = np.repeat([1, 2, 3], [5, 5, 50])
    write("grades.csv", FINDINGS.assign(grade=grades, label=np.where(grades < 3, "low", "top")))
    run("fit grades.csv -o model")
    told = run(f"explain model grades.csv --line {2 + grades.argmax()} --by answer --by question --top 50")
    assert "grade (3) is typical" in told
    assert "By question, whether the answer is yes or no" in told
