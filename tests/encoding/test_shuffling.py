from collections import Counter

import numpy as np
import pandas as pd
import pytest

from eqcm.encoding.reading import read_inputs
from eqcm.encoding.shuffling import shuffled


def strings(rows, weights=None):
    made = shuffled(read_inputs(rows), np.ones(len(rows)) if weights is None else np.array(weights))
    return ["".join(made.symbols(row)) for row in range(len(made))]


def test_each_position_keeps_its_weighted_frequencies_and_loses_its_neighbours():
    made = strings(["aaaaaaaaaaax", "bbbbbbbbbbby"], [3.0, 1.0])
    assert [Counter(word[k] for word in made) for k in (0, 6, 11)] == [{"a": 192, "b": 64}] * 2 + [{"x": 192, "y": 64}]
    assert made.count("bbbbbbbbbbby") == 0


def test_ragged_rows_keep_their_lengths_and_ends_but_not_the_only_long_row():
    made = strings(["<ab>"] * 3 + ["<the.secret.of.one.patient>"])
    assert Counter(map(len, made)) == {4: 192, 27: 64}
    assert {word[0] + word[-1] for word in made} == {"<>"}
    assert not any("secret" in word for word in made)


def test_columns_keep_their_values_and_gaps():
    frame = pd.DataFrame({"size": [1.5, 2.5, np.nan, 2.5], "colour": ["red", None, "blue", "red"]})
    size, colour = shuffled(read_inputs(frame), np.ones(4)).columns
    assert (np.nanmean(size.values), np.isnan(size.values).mean()) == pytest.approx((6.5 / 3, 0.25))
    assert np.bincount(colour.codes + 1).tolist() == [64, 64, 128]


def test_long_rows_make_few_and_empty_ones_stay_empty():
    assert len(strings(["ab" * 2000, "ba" * 3000])) == 16
    assert set(strings(["", "a"])) == {"", "a"}
