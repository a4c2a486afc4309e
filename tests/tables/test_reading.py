import csv
import gzip
import io
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqcm.tables import FileFormat, read_chunks, read_table, reading

CLEAN = "id,sequence,label\n007,NA,null\nb,città,sì\nc,None,nan\n"
CELLS = {"id": ["007", "b", "c"], "sequence": ["NA", "città", "None"], "label": ["null", "sì", "nan"]}
AS_SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no last line end": CLEAN.rstrip().encode(),
    "semicolons": CLEAN.replace(",", ";").encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "sep line": ("sep=|\n" + CLEAN.replace(",", "|")).encode(),
    "spaces": CLEAN.replace(",", " \u00a0, ").encode(),
    "spaces around quotes": CLEAN.replace("città", ' "città" ').encode(),
    "title": ("Screen of May, plate 2\n,,\n" + CLEAN).encode(),
    "two header rows": ("a,b,c\n" + CLEAN).encode(),
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,\n").encode(),
    "trailing separator": CLEAN.replace("\n", ",\n").encode(),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", wanted=("label",), **file_format):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, wanted, FileFormat(**file_format))

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def parquet(columns):
    pyarrow.parquet.write_table(pa.table(columns), content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, form):
    assert read(AS_SAVED[form]).cells.to_pydict() == CELLS


def test_skipped_lines_are_reported_and_rows_keep_their_line(read, caplog):
    caplog.set_level("INFO")
    table = read('Plate 2\n\nid,label\na,x\n\n"b\nb",y\nc,z\n')
    assert table.lines.tolist() == [4, 6, 8]
    assert "'Plate 2'" in caplog.text
    assert "1 empty row" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,label\n1,x\n2,y,z\n", "line 3: 3 cells"),
        ("a,label\n1,x\n2\n", "line 3: 1 cell "),
        ('a,label\n1,x\n2,"y\n3,z\n', "line 3: a quoted cell is not closed"),
        ("a,a,label\n1,2,x\n", "repeats 'a'"),
        ("a,label\n", "no rows"),
        (" \n", "is empty"),
        (b"a,label\n1,x\n\0\0\0", "line 3: a NUL"),
        (b"a,label\n1,x\n\x81\x8d,y\n", "line 3: the text cannot be decoded"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged or incomplete gzip"),
        (b"PK\x03\x04 and no more", "cannot be read as a spreadsheet"),
        (parquet(CELLS)[:-20], "cannot be read as a Parquet"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place_and_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_change_of_width_or_encoding_deep_in_a_file(read):
    start = "a,label\n" + "abcdefgh,x\n" * 250_000
    with pytest.raises(ValueError, match="line 250002: 3 cells"):
        read(start + "1,2,3\n")
    assert read((start + "città,y\n").encode("cp1252")).column("a")[-1].as_py() == "città"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_blocks_may_end_inside_a_character(read, encoding):
    table = read(("a,label\n" + "日本語,x\n" * 200_000).encode(encoding))
    assert (len(table), table.column("a").unique().to_pylist()) == (200_000, ["日本語"])


cell = st.text('ab ,;"\n=é', min_size=1, max_size=6).filter(lambda text: text == text.strip())


@given(rows=st.lists(st.tuples(cell, cell), min_size=1, max_size=30), delimiter=st.sampled_from(",;\t"))
def test_any_quoted_rows_survive_being_cut_into_blocks(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.mktemp("rows") / "data.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("a", "label"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "BLOCK_BYTES", 16)
        cells = read_table(path, ["label"], FileFormat(encoding="utf-8")).cells
    assert list(zip(*cells.to_pydict().values(), strict=True)) == rows


def test_a_large_file_comes_in_bounded_chunks(tmp_path):
    (tmp_path / "big.csv").write_text("a,b\n" + "abcdefgh,x\n" * 500_000)
    sizes = [len(chunk) for chunk in read_chunks(tmp_path / "big.csv")]
    assert sum(sizes) == 500_000
    assert max(sizes) < 200_000


def test_spreadsheet_with_a_title_on_a_later_sheet(read):
    rows = [[], [None, "Results"], [], [None, "id", "dose", "label"], [None, "007", 2.0, "NA"], [], [None, 8, 0.1, "x"]]
    table = read(workbook(Notes=[["about"]], Data=rows), "data.xlsx")
    assert table.cells.to_pydict() == {"id": ["007", "8"], "dose": ["2", "0.1"], "label": ["NA", "x"]}
    assert table.lines.tolist() == [5, 7]


def test_two_likely_sheets_need_a_choice(read):
    content = workbook(May=[["a", "label"], [1, "x"]], June=[["a", "label"], [2, "y"]])
    with pytest.raises(ValueError, match="'May', 'June'"):
        read(content)
    assert read(content, sheet="june").column("a").to_pylist() == ["2"]


def test_parquet_keeps_every_row_and_digit(read):
    table = read(parquet({"x": [0.1 + 0.2, None], "calls": [["open", "read"], None]}))
    assert table.cells.to_pydict() == {"x": ["0.30000000000000004", ""], "calls": ["open read", ""]}


def test_fasta_with_comments_gaps_and_repeated_ids(read):
    table = read("Exported today\n>a first, long\n;note\nAC-G\n#note\nTT \n\n>a\nGG", "x.seq")
    assert table.cells.to_pydict() == {
        "id": ["a", "a"],
        "description": ["first, long", ""],
        "sequence": ["AC-GTT", "GG"],
    }
    assert table.lines.tolist() == [2, 8]


def test_one_string_a_line_keeps_its_first_line_unless_it_names_the_column(read):
    assert read("NA\nnull\n", "x.txt", ["sequence"]).column("sequence").to_pylist() == ["NA", "null"]
    assert read("Sequence\nnull\n", "x.txt", ["sequence"]).column("Sequence").to_pylist() == ["null"]
    assert len(read("sequence\na,b\n", "x.txt", ["sequence"], kind="lines")) == 2


@pytest.mark.parametrize("content", [CLEAN.encode(), gzip.compress(parquet(CELLS))], ids=["csv", "parquet.gz"])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))
    assert read_table("-", ["label"]).cells.to_pydict() == CELLS
