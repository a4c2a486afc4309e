import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqcm.tables import write_csv


def written(columns):
    write_csv(columns, out := io.BytesIO())
    return list(csv.reader(io.StringIO(out.getvalue().decode(), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-A1", "@cmd", " =1", "--ACGT"])
def test_a_formula_stays_text_in_cells_and_names(text):
    assert written({text: [text]}) == [["'" + text]] * 2


def test_a_formula_after_a_semicolon_stays_text():
    assert written({"a": ["x;=1+1"]})[1] == ["x;'=1+1"]


def test_numbers_are_left_alone_and_lose_no_digit():
    rows = written({"text": ["-1.5", "-2,5", "-"], "value": np.array([-1 / 3, 1e-20, 2.0])})[1:]
    assert [(text, float(value)) for text, value in rows] == [("-1.5", -1 / 3), ("-2,5", 1e-20), ("-", 2)]


@given(st.lists(st.lists(st.text('a ,;"\n\ré'), min_size=2, max_size=2)))
def test_any_text_reads_back(rows):
    assert written({"a": [a for a, _ in rows], "b": [b for _, b in rows]}) == [["a", "b"], *rows]
