import itertools
import math

import numpy as np
import pandas as pd
import pytest

from eqcm import EQCMClassifier, EQCMRegressor, Panel, Partition, QuantumFeatures, WeakMeasurements, load, presets
from eqcm.analysis import ledger
from eqcm.analysis.explanation import VIEWS, explain

RNG = np.random.default_rng(0)
WORDS = ["".join(word) for word in RNG.choice(list("aeobcdst"), (128, 5))]
OPEN = np.where([word[-1] in "aeo" for word in WORDS], "open", "closed")
RAGGED = ["".join(RNG.choice(list("aeobcdst"), length)) for length in RNG.integers(1, 16, 128)]
FRAME = pd.DataFrame(
    {
        "size": RNG.normal(size=128),
        "colour": RNG.choice(["red", "green", "blue"], 128),
        "age": RNG.integers(9, size=128),
    }
)
RED = (FRAME["colour"] == "red").to_numpy()
FRAME.loc[::9, "size"] = np.nan

SMALL = Panel(size=0.03)
CASES = {
    "ising": (presets.ising(), WORDS, OPEN, ["aaaaa", "zzzzz"]),
    "mixed and monitored": (
        EQCMClassifier(Partition("aeo", 0.6), QuantumFeatures(tau=[1, 2], weak=WeakMeasurements())),
        WORDS,
        OPEN,
        [],
    ),
    "aligned": (EQCMClassifier(SMALL), WORDS, OPEN, ["zzzzz"]),
    "ragged": (EQCMClassifier(SMALL), RAGGED, [word[-1] in "aeo" for word in RAGGED], ["z", "ab" * 40]),
    "tokens": (EQCMClassifier(SMALL), [[2 * c for c in word] for word in RAGGED], ["a" in word for word in RAGGED], []),
    "classes": (EQCMClassifier(SMALL), WORDS, [min(word[1], "c") for word in WORDS], []),
    "table": (EQCMClassifier(SMALL), FRAME, RED, None),
    "regression": (EQCMRegressor(SMALL), FRAME, FRAME["age"] + 3 * RED, None),
}


@pytest.fixture(scope="module")
def fitted():
    return {name: model.fit(X, y) for name, (model, X, y, _) in CASES.items()}


@pytest.mark.parametrize("name", CASES)
def test_every_view_adds_up_to_the_models_own_index(fitted, name):
    model, (_, X, _, strange) = fitted[name], CASES[name]
    X = X[:6] if strange is None else X[:6] + strange
    index = model.predict(X) if name == "regression" else model.decision_function(X)
    index, found = index if index.ndim == 1 else index.max(axis=1), explain(model, X)
    np.testing.assert_allclose(
        [found.index, found.baseline + found.positions.sum(axis=1)], [index] * 2, atol=1e-9, rtol=0
    )
    for row, by in itertools.product(range(len(X)), VIEWS):
        total = found.baseline[row] + sum(part.contribution for part in found.parts(by, row))
        assert total == pytest.approx(index[row], abs=1e-9)


def test_positions_get_their_shapley_values_against_the_training_frequencies(fitted):
    model, word = fitted["ising"], "asbeo"
    vowel_shares = np.mean([[letter in "aeo" for letter in row] for row in WORDS], axis=0)

    def worth(known):
        options = [[(word[k], 1)] if k in known else [("a", p), ("b", 1 - p)] for k, p in enumerate(vowel_shares)]
        letters, chances = zip(*(zip(*choice, strict=True) for choice in itertools.product(*options)), strict=True)
        return model.decision_function(list(map("".join, letters))) @ np.prod(chances, axis=1)

    worths = {
        known: worth(known) for size in range(6) for known in map(frozenset, itertools.combinations(range(5), size))
    }
    expected = [
        sum(
            (worths[known | {k}] - worths[known]) / (5 * math.comb(4, len(known))) for known in worths if k not in known
        )
        for k in range(5)
    ]
    found = explain(model, [word])
    np.testing.assert_allclose(
        [*found.positions[0, :5], found.baseline[0]], [*expected, worths[frozenset()]], atol=1e-7
    )
    assert found.parts("answer")[0].name == "position 5 (o) is a vowel"


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("ising", "position 5"),
        ("aligned", "position 5"),
        ("ragged", "the last position"),
        ("classes", "position 2"),
        ("table", "colour"),
    ],
)
def test_the_whole_model_view_finds_what_decides(fitted, name, place):
    found = explain(fitted[name])
    assert max(found.overall(), key=lambda influence: influence.size).name == place
    assert found.overall("answer")[0].name.startswith(place)


def test_answers_are_true_of_the_input_and_point_the_right_way(fitted):
    first = explain(fitted["table"], FRAME[RED][:1]).parts("answer")[0]
    assert (first.name, first.contribution > 0) == ("colour is red", True)
    first = explain(fitted["aligned"], ["bbbbs"], label="closed").parts("answer")[0]
    assert (first.name, first.contribution > 0) == ("position 5 (s) is not a vowel", True)


def test_only_ragged_inputs_have_a_part_for_their_length(fitted):
    assert not explain(fitted["aligned"], WORDS[:3]).positions[:, -1].any()
    assert explain(fitted["ragged"], ["sob"]).parts()[-1].name == "length (3)"


def test_an_input_compared_with_itself_has_no_parts(fitted):
    found = explain(fitted["ising"], ["asbeo"], reference=["asbeo"])
    np.testing.assert_allclose([*found.positions[0], *found.observables[0]], 0, atol=1e-12)


def test_a_row_is_explained_alike_in_any_batch_and_after_saving(fitted, tmp_path, monkeypatch):
    fitted["ragged"].save(tmp_path / "model")
    alone = dict(explain(load(tmp_path / "model"), RAGGED[3:4]).parts("answer"))
    monkeypatch.setattr(ledger, "_TERMS_AT_ONCE", 1000)
    assert dict(explain(fitted["ragged"], RAGGED[:9]).parts("answer", 3)) == pytest.approx(alone, abs=1e-7)


def test_bad_input(fitted):
    found = explain(fitted["ising"], WORDS[:2])
    long = EQCMClassifier(Partition("a"), QuantumFeatures(tau=0.01)).fit(["a" * 14, "b" * 14], [0, 1])
    for call, message in [
        (lambda: explain(presets.ising()), "not fitted"),
        (lambda: explain(fitted["ising"], "cantare"), "Put it in a list"),
        (lambda: explain(fitted["ising"], label="shut"), "label must be one of"),
        (lambda: explain(long), "up to 13 sites"),
        (lambda: found.parts("postion"), "Did you mean 'position'"),
        (lambda: found.parts(row=2), "row must be below 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
