"""Inputs as they come from pandas, databases and sequence files."""

from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import pytest

from eqcm import EQCMClassifier, Panel, resources

DNA = ["".join(bases) for bases in product("ACGT", repeat=3)]
LABELS = np.array([read[0] in "AC" for read in DNA])


def panel(**options):
    return EQCMClassifier(Panel(size=0.05), **options)


def test_case_matters_only_if_training_had_both():
    model = panel().fit(DNA, LABELS)
    np.testing.assert_array_equal(model.predict_proba([read.lower() for read in DNA]), model.predict_proba(DNA))
    both = DNA + [read.lower() for read in DNA]
    assert panel().fit(both, [read.islower() for read in both]).predict(["ACG", "acg"]).tolist() == [False, True]


def test_numbered_columns_in_another_order_are_refused():
    frame = pd.DataFrame({2019: LABELS * 1.0, 2020: np.arange(64) % 5})
    with pytest.raises(ValueError, match="another order"):
        panel().fit(frame, LABELS).predict(frame[[2020, 2019]])


def test_true_is_not_read_as_a_1_of_the_same_batch():
    model = panel().fit([[True, "x"], ["y", "x", "x"], [1, "x"]] * 5, [1, 0, 0] * 5)
    assert model.predict([[1, "x"], [True, "x"]]).tolist() == [0, 1]


def test_a_text_column_that_was_empty_in_training_takes_text():
    frame = pd.DataFrame({"sign": LABELS, "note": pd.Series([None] * 63 + ["seen twice"], dtype=object)})
    assert panel().fit(frame[:63], LABELS[:63]).score(frame, LABELS) == 1


def test_bins_are_ordinal_and_decimals_are_numbers():
    frame = pd.DataFrame({"bin": pd.cut(np.arange(64), 4), "price": [Decimal(k) / 10 for k in range(64)]})
    model = panel().fit(frame, LABELS)
    assert [column.kind for column in model.schema_.columns] == ["ordinal", "number"]
    assert model.score(frame, LABELS) == 1


def test_nullable_labels_keep_their_type_and_a_missing_one_is_named():
    assert panel().fit(DNA, pd.Series(LABELS, dtype="boolean")).predict(DNA).dtype == bool
    with pytest.raises(ValueError, match=r"missing .* row 1"):
        panel().fit(DNA[:3], pd.Series(["a", None, "b"], dtype="string"))


def test_a_plain_ridge_past_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 3 * 10**8)
    words = list(map("".join, product("ACGT", repeat=5)))
    with pytest.raises(ValueError, match=r'ridge on 1,024 rows needs .* alpha="auto"'):
        panel(alpha=0.1).fit(words, np.arange(1024) % 2)
