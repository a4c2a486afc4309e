import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eqcm import Panel
from eqcm.encoding.reading import read_inputs
from eqcm.layout import Block, Layout

WORDS = ["banana", "cabbage", "a", "", "perché", "strength", "queue", "idea 2"]
FRAME = pd.DataFrame(
    {
        "size": [1.5, 2.5, np.nan, 9.0, 4.0, 4.0],
        "colour": ["red", "green", None, "blue", "red", "red"],
        "grade": pd.Categorical(["lo", "hi", "mid", "lo", "hi", "mid"], ["lo", "mid", "hi"], ordered=True),
    }
)


def z_of(panel, X, question, place):
    layout = panel.encode(X)
    placed = layout.placements(layout.blocks.index(Block(question, place)))
    return layout.patterns[placed.patterns], placed


def assert_kernels_follow_placements(layout):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(len(layout.blocks), len(layout.patterns), 2))
    np.testing.assert_allclose(layout.total(scores), Layout.total(layout, scores), atol=1e-10)
    blocks, rows = np.arange(len(layout.blocks)), np.arange(layout.n_rows)[::-1]
    expected = np.column_stack([layout.occupancy(b)[rows] @ scores[b, :, 0] for b in blocks])
    np.testing.assert_allclose(layout.pooled(rows, blocks, scores[..., 0], blocks), expected, atol=1e-4)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(*2 * [st.lists(st.text("abeé語 ", max_size=9), min_size=1, max_size=8)])
def test_compiled_loops_equal_the_plain_sum_over_windows(train, new):
    assert_kernels_follow_placements(Panel(size=0.02).fit(train).encode(new))


def test_compiled_loops_on_tables_and_on_windows_too_varied_for_a_direct_table():
    assert_kernels_follow_placements(Panel(size=0.05).fit(FRAME).encode(FRAME))
    rows = ["".join(row) for row in np.random.default_rng(0).choice(list("ACDEFGHIKLMNPQRSTVWY"), (200, 3))]
    assert_kernels_follow_placements(Panel(size=0.02).fit(rows).encode([*rows, "AC", "ACDEF"]))


def test_a_window_reaches_one_place_past_each_end():
    z, placed = z_of(Panel().fit(["banana", "an"]), ["nan"], "is a, is n", "anywhere")
    assert z.tolist() == [[-1, 1, 0, 0], [-1, -1, 0, 0], [1, 1, 0, 0], [-1, -1, 0, 0]]
    assert placed.positions[:, :2].tolist() == [[-1, 0], [0, 1], [1, 2], [2, -1]]
    np.testing.assert_allclose(placed.shares, 1 / 3)


def test_an_unseen_symbol_answers_no_and_both_forms_of_an_accent_are_one():
    z, _ = z_of(Panel().fit(WORDS), ["語", "perche\u0301", "perché", "ok"], "is é", "position -1")
    assert z[:, 0].tolist() == [-1, 1, 1, -1]


def test_columns_of_each_kind():
    panel = Panel().fit(FRAME)
    new = FRAME.assign(size=[-50, 2.5, np.nan, 99, 3.2, 3.3], colour=["red", "pink", None, "blue", "red", "red"])
    assert z_of(panel, new, "is above 3.25", "size")[0][:, 0].tolist() == [-1, -1, 0, 1, -1, 1]
    assert z_of(panel, new, "is red", "colour")[0][:, 0].tolist() == [1, -1, -1, -1, 1, 1]
    assert z_of(panel, new, "is missing", "colour")[0][:, 0].tolist() == [-1, -1, 1, -1, -1, -1]
    low, high, middle = z_of(panel, new, "is high", "grade")[0][:3, 0]
    assert low < middle == 0 < high


@pytest.mark.parametrize(
    ("rows", "alphabet"),
    [
        (["ACGTTGCA", "GGNAC-TA"], "nucleotides"),
        (["acguuagc"], "nucleotides"),
        (["GLFDIVKKVVGALGSL", "RRWQWRMKKYPTE"], "amino_acids"),
        (["THE QUICK BROWN FOX", "JUMPS OVER"], "letters"),
        (["молоко", "хлеб"], "letters"),
        ([["open", "read"], ["close"]], "none"),
    ],
)
def test_the_alphabet_is_recognised(rows, alphabet):
    assert Panel(size=0.01).fit(rows).alphabet_ == alphabet


def test_own_classes_scales_and_embeddings_reach_symbols_that_training_lacked():
    own = {"a write": ["write", "pwrite"], "risk": {"read": 0, "write": 5, "exec": 10}}
    own["meaning"] = dict(zip(["read", "write", "exec"], np.random.default_rng(0).normal(size=(3, 300)), strict=True))
    panel = Panel(own).fit([["read", "write"], ["write"], ["read"]])
    new = [["pwrite"], ["exec"], ["read"], ["other"]]
    assert z_of(panel, new, "is a write", "position 1")[0][:, 0].tolist() == [1, -1, -1, -1]
    assert z_of(panel, new, "has high risk", "position 2")[0][:, 0].tolist() == [0, 0, 0, 0]
    assert z_of(panel, new, "has high risk", "position 1")[0][:, 0].tolist() == [0, 1, -1, 0]
    assert sum("meaning" in text for text in panel.questions_.texts) == 2  # three points span a plane


def test_order_and_repeats_of_rows_change_nothing():
    assert Panel(size=0.1).fit(WORDS).blocks_ == Panel(size=0.1).fit(WORDS[::-1] + WORDS[:3]).blocks_


def test_images_become_regions():
    images = np.random.default_rng(0).random((5, 24, 24))
    table = read_inputs(images)
    regions = {column.name: column.values for column in table.columns}
    np.testing.assert_allclose(regions["region [2:6, 0:4]"], images[:, 2:6, :4].mean(axis=(1, 2)))
    with pytest.raises(ValueError, match=r"shape \(24, 24\)"):
        read_inputs(images[:, :9], table.schema)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"window": 7}, "window must be from 1 to 4"),
        ({"size": 0}, "size must be"),
        ({"alphabet": "letter"}, "Did you mean 'letters'"),
        ({"questions": ["aeiou"]}, "questions must be a dict"),
        ({"questions": {"big": "AEIOU"}}, "spelling and case"),
        ({"questions": {"weight": {"a": 1, "b": "heavy"}}}, "finite number"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        Panel(**arguments).fit(WORDS)


def test_too_many_columns_are_refused():
    with pytest.raises(ValueError, match="limit is 5,000"):
        Panel().fit(np.zeros((2, 5001)))
