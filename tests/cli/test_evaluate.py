import base64
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from eqcm import load

QUICK = "--preset ising --folds 3 --repeats 1 --baseline bayes"
MARKUP = "<b>[/x] $\\nope$ & 日本"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("aeiostrn"), (90, 5))]
    is_open = np.array([word[-1] in "aeio" for word in words]) ^ (rng.random(90) < 0.1)
    table = pd.DataFrame({"word": words, "source": np.arange(90) // 3, "kind": np.where(is_open, "open", "closed")})
    table[:60].to_csv("train.csv", index=False)
    table[55:].to_csv("outside.csv", index=False)
    return table


def test_json_has_every_model_the_groups_and_the_search(run):
    found = json.loads(
        run(f"evaluate train.csv --label kind --group source --search tau=1,2 --positive closed --json {QUICK}")
    )
    assert list(found["metrics"]) == ["EQCM", "EQCM at tau = 0", "naive Bayes", "commonest class"]
    assert (found["independent_units"], found["positive"]) == (20, "closed")
    assert sum(entry["folds_won"] for entry in found["search"]) == 3
    (tn, fp), (fn, tp) = found["confusion"]
    assert found["metrics"]["EQCM"]["recall"]["value"] == pytest.approx(tp / (tp + fn))
    assert tn + fp + fn + tp == 60


def test_a_saved_model_is_scored_as_it_is(table, run):
    run("fit train.csv --label kind --preset ising -o m")
    found = json.loads(run("evaluate outside.csv --model m --train train.csv --baseline bayes --json"))
    right = load("m").predict(table.word[55:].tolist()) == table.kind[55:]
    assert found["metrics"]["EQCM"]["accuracy"]["value"] == pytest.approx(right.mean())
    assert (found["overlap"], found["folds"]) == (5, None)
    assert "naive Bayes" in found["comparisons"]
    with pytest.raises(ValueError, match="--tau does not apply to --model"):
        run("evaluate outside.csv --model m --tau 3")
    with pytest.raises(ValueError, match="one of the input files"):
        run("evaluate outside.csv --model m --report m")
    table.replace({"open": "ajar"}).to_csv("outside.csv", index=False)
    with pytest.raises(ValueError, match=r"line \d+: 'ajar' in column 'kind' is none of the model's classes"):
        run("evaluate outside.csv --model m")


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.addresses, self.text = set(), [], ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.names.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("classes", [2, 3])
def test_the_report_is_self_contained_and_users_text_stays_text(table, tmp_path, classes, run):
    table.loc[table.index % 9 < 3 * (classes - 2), "kind"] = "other"
    table.replace({"open": MARKUP}).to_csv("train.csv", index=False)
    printed = run(f"evaluate train.csv --label kind --report page.html {QUICK}")
    assert MARKUP in printed
    assert re.search("(within|more than) the noise|are level", printed)
    page = Tags((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert not page.names & {"b", "script", "link"}
    assert all(title in page.text for title in ("Deliberative index", "Confusion", "ROC", "Calibration", "Weights"))
    pictures = [
        base64.b64decode(address.removeprefix("data:image/svg+xml;base64,"), validate=True)
        for address in page.addresses
    ]
    assert any(MARKUP in "".join(ElementTree.fromstring(picture).itertext()) for picture in pictures)
