import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eqcm import load

QUICK = "--label kind --preset ising --tau 0.3 --alpha 1 --jobs 1"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    words = ["".join(letters) for letters in np.random.default_rng(0).choice(list("aeiostrn"), (60, 5))]
    kinds = np.where([word[-1] in "aeio" for word in words], "=open", "$\\closed$")
    table = pd.DataFrame({"word": words, "source": np.arange(60) // 3, "kind": kinds})
    table.loc[60] = [words[7], 20, "=open" if kinds[7] != "=open" else "$\\closed$"]
    table.to_csv("train.csv", index=False)
    run(f"fit train.csv {QUICK} --group source --positive $\\closed$ -o model")
    return table


def test_a_typed_word_and_a_files_line_are_explained_for_the_positive_class(table, run):
    typed = json.loads(run(f"explain model {table.word[3].upper()} --json"))
    assert typed == json.loads(run("explain model train.csv --line 5 --json"))
    assert typed["index"] == pytest.approx(-load("model").decision_function([table.word[3]])[0], abs=1e-9)
    for by in ("position", "answer", "question", "observable"):
        assert typed["baseline"] + sum(part["contribution"] for part in typed[by]) == pytest.approx(typed["index"])


def test_tables_and_pictures_of_an_input_and_of_the_model(run):
    assert "position 5 (o) is a vowel" in run("explain model stato --top 2 --plot one.png")
    for given in ("", "train.csv"):
        lines = run(f"explain model {given} --by answer --class =open --plot all.svg").splitlines()
        assert "speaks for '=open'" in lines[0]
        assert lines[5].startswith("position 5 is")
    assert Path("one.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in Path("all.svg").read_text()


def test_the_audit_names_the_line_and_lists_the_conflict(table, run):
    command = f"audit train.csv {QUICK} --group source --repeats 1"
    lines = run(f"{command} --plot doubt.pdf").splitlines()
    assert lines[3].split()[:4] == [table.word[7], "62", table.kind[60], table.kind[7]]
    assert any(line.startswith(table.word[7]) and line.endswith("9, 62") for line in lines)
    ranked = pd.read_csv(io.StringIO(run(f"{command} --csv")))
    assert ranked.word.tolist() == table.word[ranked.line - 2].tolist()
    assert ranked.doubt.is_monotonic_decreasing
    assert "'=open" in set(ranked.suggested)
    assert json.loads(run(f"{command} --json"))["conflicts"] == [
        {"lines": [9, 62], "labels": {"=open": 1, "$\\closed$": 1}}
    ]


@pytest.mark.parametrize(
    ("command", "error", "message"),
    [
        ("explain model missing.csv", OSError, "missing.csv"),
        ("explain model train.csv --line 1", ValueError, "lines 2 to 62"),
        ("explain model stato --line 3", ValueError, "none is given"),
        ("explain model toolong", ValueError, "length 5"),
        ("explain model --class shut", ValueError, "the classes are"),
        ("explain model --by letters", ValueError, "--by must be one of"),
        ("explain model --plot model", ValueError, ".png"),
        (f"audit train.csv {QUICK} --csv --json", ValueError, "not both"),
        (f"audit train.csv {QUICK} --plot nowhere/doubt.png", ValueError, "folder that exists"),
    ],
)
def test_mistakes(command, error, message, run):
    with pytest.raises(error, match=message):
        run(command)
