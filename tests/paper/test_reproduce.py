import json
from collections import Counter
from unicodedata import normalize

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from typer.testing import CliRunner

from eqcm.cli.app import app
from eqcm.estimators.presets import VOWELS
from eqcm.paper import spectral
from eqcm.paper.experiments import EXPERIMENTS, REFERENCES, draw
from eqcm.paper.repeats import measure, reproduce
from eqcm.paper.words import WordLists

LISTS = WordLists.read()
NAMES = ["task1-attention", "task1-free", "task2-vowels", "task2-frequency", "ising-attention", "ising-free"]


def run(*arguments):
    return CliRunner().invoke(app, ["reproduce", *map(str, arguments)], catch_exceptions=False)


def test_shared_tables_give_what_the_classifier_gives():
    found, drawn = measure(EXPERIMENTS + REFERENCES[1:], LISTS, repeats=2, seed=5), draw(LISTS, seed=5, repeat=1)
    for experiment, accuracies in found.items():
        sample = drawn.samples[experiment.rival]
        model = experiment.model(drawn.goe_seed).fit(sample.train, sample.train_labels)
        assert accuracies.train[1] == model.score(sample.train, sample.train_labels)
        assert accuracies.test[1] == model.score(sample.test, sample.test_labels)
        ridge = Ridge(2e-3).fit(model.encoder_.transform(sample.train), sample.train_labels - 0.5)
        verdicts = ridge.predict(model.encoder_.transform(sample.test)) > 0
        assert accuracies.ridge[1] == np.mean(verdicts == sample.test_labels)


def test_means_and_ceilings():
    records = {record["experiment"]: record for record in reproduce(LISTS, repeats=20)}
    # From dense diagonalisation on 800 draws of Debian's lists, less the 1.2 points that the shipped Italian costs.
    for name, expected in zip(NAMES, [0.908, 0.890, 0.912, 0.853, 0.926, 0.917], strict=True):
        assert records[name]["test_accuracy"] == pytest.approx(expected, abs=0.035)
    by_reference = [summary["test_accuracy"] for summary in records["task2-frequency"]["references"].values()]
    assert by_reference == sorted(by_reference, reverse=True)

    italian, english = (Counter(tuple(c in VOWELS for c in w) for w in ws) for ws in (LISTS.italian, LISTS.english))
    best = sum(max(italian[p] / italian.total(), english[p] / english.total()) for p in italian | english) / 2
    assert records["task2-vowels"]["ceiling"] == pytest.approx(best)
    assert records["task1-free"]["ceiling"] == pytest.approx(0.937, abs=5e-4)


def test_each_repeat_has_its_own_words_and_matrix():
    first, again, second = draw(LISTS, 0, 0), draw(LISTS, 0, 0), draw(LISTS, 0, 1)
    assert first.goe_seed == again.goe_seed != second.goe_seed
    assert first.samples["random"].test == again.samples["random"].test != second.samples["random"].test
    sample = first.samples["english"]
    assert len({*sample.train[:150], *sample.test[:40]}) == 190


@pytest.mark.parametrize(("encoding", "form"), [("utf-8-sig", "NFD"), ("utf-16", "NFC"), ("cp1252", "NFC")])
def test_a_whole_dictionary_is_filtered_however_it_was_saved(tmp_path, encoding, form):
    lines = [*LISTS.italian, "Abruzzo", "dell'io", "breve", LISTS.italian[0] + " ", ""]
    (tmp_path / "words").write_bytes(normalize(form, "\r\n".join(lines)).encode(encoding))
    assert WordLists.read(italian=tmp_path / "words") == LISTS


def test_too_short_a_list_is_refused(tmp_path):
    (tmp_path / "words").write_text("abbagli\nciao\n")
    with pytest.raises(ValueError, match="has 1 words of 7 lower-case letters, and a draw takes 190"):
        run("--english", tmp_path / "words")


def test_table_fits_a_terminal():
    lines = run("--repeats", 1).stdout.splitlines()
    assert [line.split()[0] for line in lines[3:9]] == NAMES
    assert max(map(len, lines)) <= 80


def test_json_and_figures(tmp_path, monkeypatch):
    monkeypatch.setattr(spectral, "DRAWS", 2)
    records = json.loads(run("--repeats", 1, "--json", "--out", tmp_path / "new").stdout)
    assert [record["experiment"] for record in records] == NAMES
    assert all(0.5 < record[f"{part}_accuracy"] <= 1 for record in records for part in ("train", "test"))
    for name in ("figure-2", "figure-3", "figure-4", "spectrum", "saturation"):
        assert (tmp_path / f"new/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (tmp_path / f"new/{name}.png").stat().st_size > 20_000
