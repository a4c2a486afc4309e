from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqcm.encoding.reading import as_sequences, read_inputs

texts = st.lists(st.text(max_size=6), min_size=1, max_size=8)


def spelt(rows):
    return [rows.symbols(i) for i in range(len(rows))]


@given(texts)
def test_strings_come_back_composed(words):
    assert spelt(read_inputs(words)) == [list(normalize("NFC", word)) for word in words]


def test_an_accent_never_joins_the_row_before():
    assert spelt(read_inputs(["e", "\u0301a", "e\u0301"])) == [["e"], ["\u0301", "a"], ["é"]]


@given(texts, texts)
def test_fingerprints_tell_rows_apart_whatever_the_batch(first, second):
    joined = read_inputs(first).joined(read_inputs(second))
    rows, keys = spelt(joined), joined.fingerprints()
    assert rows == spelt(read_inputs(first + second))
    assert keys[len(first) :].tolist() == read_inputs(second).fingerprints().tolist()
    assert (keys[:, None] == keys).tolist() == [[a == b for b in rows] for a in rows]
    assert spelt(joined.take(np.arange(len(rows))[::-1])) == rows[::-1]


@pytest.mark.parametrize("holder", [tuple, np.array, pd.Series, iter, pd.DataFrame, lambda w: np.array(w)[:, None]])
def test_strings_in_any_holder(holder):
    assert spelt(read_inputs(holder(["ab", "ñ"]))) == [["a", "b"], ["ñ"]]


def test_tokens_are_ragged_or_text():
    assert spelt(read_inputs([["open", 7], [7.0, "7", None]])) == [["open", "7"], ["7", "7", ""]]
    assert read_inputs([["a", "b"], ["b", "c"]]).schema.kind == "tokens"
    assert read_inputs([[1, 2], [3, 4]]).schema.kind == "table"
    assert spelt(read_inputs([[1, 2], [3, 4]], read_inputs([[1], [1, 2]]).schema)) == [["1", "2"], ["3", "4"]]


def test_columns_keep_their_kind_and_their_gaps():
    frame = pd.DataFrame(
        {
            "size": pd.array([1, None, 3], dtype="Int64"),
            "colour": ["red", None, "NA"],
            "grade": pd.Categorical(["high", "low", None], categories=["low", "high"], ordered=True),
            "ward": pd.Categorical([12, 3, 12]),
        }
    )
    table = read_inputs(frame)
    assert [c.kind for c in table.columns] == ["number", "category", "ordinal", "category"]
    assert spelt(as_sequences(table)) == [["1", "red", "high", "12"], ["", "", "low", "3"], ["3", "NA", "", "12"]]

    later = read_inputs([["3", "NA", "unheard of", 12.0]], table.schema)
    assert later.fingerprints()[0] == table.fingerprints()[2]
    assert table.joined(later).fingerprints()[2:].tolist() == 2 * later.fingerprints().tolist()
    with pytest.raises(ValueError, match=r"'size'.*numbers in training.*'big'"):
        read_inputs([["big", "red", "low", 3]], table.schema)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("parola", "bare 'parola'.*list"),
        ([], "no rows"),
        ({"a", "b"}, "got a set"),
        (["ab", None], "row 1 is None"),
        ([float("nan"), "ab"], "row 0 is nan"),
        ([1.0, 2.0], "Reshape your data"),
        ([[1.0, np.inf]], "'x1'.*infinite in row 0"),
        (pd.DataFrame({"day": pd.to_datetime(["2020-01-01"])}), "'day'.*dates"),
    ],
)
def test_bad_input_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        read_inputs(X)
