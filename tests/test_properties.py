"""What must hold for any input, from the file that it is read from to the model file that it ends in."""

import csv
import gzip
import io
import textwrap

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import eqcm
from eqcm import EQCMClassifier, FrequencyBins, Panel
from eqcm.tables import read_labelled, read_table, reading, sequences

KINDS_OF_CELL = [
    st.floats(-1e150, 1e150) | st.just(np.nan),
    st.integers(-3, 3),
    st.booleans(),
    st.sampled_from(["a", "è", "e\u0300", "7", "NA", " ", None]),
]


@st.composite
def frames(draw):
    rows = draw(st.integers(2, 12))
    kinds = draw(st.lists(st.sampled_from(KINDS_OF_CELL), min_size=2, max_size=4))
    return pd.DataFrame({f"c{k}": draw(st.lists(cell, min_size=rows, max_size=rows)) for k, cell in enumerate(kinds)})


texts = st.lists(st.text(max_size=8), min_size=2, max_size=12)
traces = st.lists(st.lists(st.text(max_size=2), max_size=6), min_size=2, max_size=12)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "file"


@given(texts | traces | frames())
def test_any_inputs_give_a_model_that_survives_its_file_and_reads_each_row_alone(path, X):
    model = EQCMClassifier(Panel(size=0.01, window=2)).fit(X, np.arange(len(X)) % 2)
    chances = model.predict_proba(X)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    model.save(path, keep_rows=True)
    loaded = eqcm.load(path)
    np.testing.assert_array_equal(loaded.predict_proba(X), chances)
    np.testing.assert_allclose(np.vstack([loaded.predict_proba(X[k : k + 1]) for k in range(len(X))]), chances)


@given(frames(), st.randoms())
def test_a_panel_reads_a_table_alike_whatever_the_order_of_its_training_rows(frame, random):
    order = random.sample(range(len(frame)), len(frame))
    first, second = (Panel(size=0.01).fit(rows).encode(frame) for rows in (frame, frame.iloc[order + order[:1]]))
    assert first.blocks == second.blocks
    assert np.abs(first.patterns).max() <= 1
    for block in range(len(first.blocks)):
        np.testing.assert_array_equal(first.placements(block).patterns, second.placements(block).patterns)


@given(st.lists(st.text("abcdef", min_size=3, max_size=3), min_size=1, max_size=20))
def test_frequency_bins_cut_the_ranked_symbols_nearest_to_half(words):
    text = "".join(words)
    frequent = FrequencyBins().fit(words).symbols_
    counts = sorted(map(text.count, set(text)), reverse=True)
    assert sorted(map(text.count, frequent), reverse=True) == counts[: len(frequent)]
    gaps = [abs(sum(counts[:cut]) - len(text) / 2) for cut in range(1, len(counts) + 1)]
    assert gaps[len(frequent) - 1] == min(gaps)


line_ends = st.sampled_from(["\n", "\r\n", "\r"])
residues = st.text("ACDEFGHIKLMNPQRSTVWY", max_size=40)


@given(st.lists(residues, min_size=1, max_size=12), st.integers(1, 50), line_ends, st.booleans())
def test_fasta_records_survive_any_wrapping_and_chunking(path, records, width, end, zipped):
    lines = [line for k, record in enumerate(records) for line in (f">s{k} note", *textwrap.wrap(record, width))]
    content = end.join(lines).encode()
    path.write_bytes(gzip.compress(content) if zipped else content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "BLOCK_BYTES", 16)
        patch.setattr(sequences, "CHUNK_CHARACTERS", 30)
        table = read_table(path)
    assert table.cells["sequence"].to_pylist() == records
    assert [lines[number - 1] for number in table.lines] == [f">s{k} note" for k in range(len(records))]


@given(
    st.lists(st.tuples(st.text("abèüß,;'\"", min_size=1, max_size=8), st.sampled_from(["NA", "sì"])), min_size=2),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(",;\t"),
    line_ends,
)
def test_a_table_is_read_alike_however_it_was_saved(path, rows, encoding, delimiter, end):
    assume(len({label for _, label in rows}) == 2)
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end).writerows([("sequence", "label"), *rows])
    path.write_bytes(text.getvalue().encode(encoding))
    data = read_labelled(path)
    assert list(zip(data.inputs, data.labels.tolist(), strict=True)) == rows


pieces = [b"label", b"a", b"1,5", b",", b";", b"\n", b"\r", b'"', b">", b" ", b"\xff\xfe", b"\x1f\x8b", b"PK\x03\x04"]


@given(st.lists(st.sampled_from(pieces) | st.binary(max_size=3), max_size=30).map(b"".join))
def test_any_bytes_are_read_whole_or_refused_by_name(path, content):
    path.write_bytes(content)
    try:
        data = read_labelled(path)
    except ValueError as error:
        outcome = str(path) in str(error)
    else:
        outcome = len(data.inputs) == len(data.labels) > 0
    assert outcome
