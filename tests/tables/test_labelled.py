import numpy as np
import pytest

from eqcm.tables import FileFormat, Roles, Schema, read_labelled, read_table


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(content, name="data.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return name

    return write


def records(header, row, count=30):
    return header + "\n" + "".join(f"{row(k)},{'ab'[k % 2]}\n" for k in range(count))


def peptide(k):
    return "".join(np.random.default_rng(k).choice(list("ACDEFGHIKLMNPQRSTVWY"), 9))


def test_words_that_look_missing_or_numeric_stay_text(write):
    data = read_labelled(write("word,Label\nNA,null\n007,007\nnull,7\n"))
    assert (data.inputs, data.labels.tolist()) == (["NA", "007", "null"], ["null", "007", "7"])


def test_identifiers_stay_out_of_the_model(write):
    header = ",patientID,tube,counter,age,colour,notes,blank,label"
    data = read_labelled(
        write(records(header, lambda k: f"{k},{k // 3},T-{k * 7},{100 + k},{k * k % 31},{'xy'[k % 2]},ok,"))
    )
    assert data.schema == Schema(["age", "colour"], categories={"colour": ["x", "y"]})


def test_a_peptide_column_is_found_beside_other_columns(write):
    data = read_labelled(write(records("fragment,batch,label", lambda k: f"{peptide(k)},{k % 3}")))
    assert (data.schema.sequence, data.schema.columns) == (True, ["fragment"])


def test_free_text_beside_features_needs_a_choice(write):
    name = write(records("who,age,label", lambda k: f"Mr {peptide(k).title()},{k * k % 31}"))
    with pytest.raises(ValueError, match=r"'who' holds free text.*--sequence.*--id"):
        read_labelled(name)
    assert read_labelled(name, Roles(identifiers=["WHO"])).schema.columns == ["age"]
    assert read_labelled(name, Roles(sequence="who")).inputs[0].startswith("Mr ")


def test_letter_case_of_labels_dna_and_categories(write):
    name = write("dna,label\nacgt,Sick\nACGT,sick\nAcgN,sick\nTTTT,well\n")
    data = read_labelled(name)
    assert data.inputs == ["ACGT", "ACGT", "ACGN", "TTTT"]
    assert data.labels.tolist() == ["sick", "sick", "sick", "well"]
    assert read_labelled(name, Roles(keep_case=True)).labels[0] == "Sick"
    data = read_labelled(write("colour,genotype,label\nred,AA,x\nred,Aa,y\nRED,aa,x\n"))
    assert data.schema.categories == {"colour": ["red"], "genotype": ["AA", "Aa", "aa"]}


def test_names_keep_their_capitals(write):
    assert read_labelled(write("name,label\nO'Brien,x\nde Souza,y\n")).inputs == ["O'Brien", "de Souza"]


@pytest.mark.parametrize(
    "cells",
    [("1234.5", "-0.25", ""), ("1234,5", "-0,25", "n/a"), ("1.234,5", "−0,25", "#N/A"), ("1,234.5", "-2.5e-1", "?")],
)
def test_numbers_in_any_one_style(write, cells):
    data = read_labelled(write("x;y;label\n" + "".join(f"{cell};1;a\n" for cell in cells)))
    np.testing.assert_array_equal(data.inputs["x"], [1234.5, -0.25, np.nan])


def test_an_ambiguous_number_is_settled_by_other_columns_or_an_option(write):
    name = write("x;y;label\n1.234;1;a\n567;3;b\n")
    with pytest.raises(ValueError, match=r"line 2: '1.234' in column 'x' could have.*--decimal"):
        read_labelled(name)
    assert read_labelled(name, file_format=FileFormat(decimal=".")).inputs["x"][0] == 1.234
    assert read_labelled(write("x;y;label\n1.234;0,5;a\n567;3;b\n")).inputs["x"][0] == 1234


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y,label\n1,5,a\n2,5,b\nabout 3,5,a\n", "line 4: 'about 3' in column 'x' is not a number"),
        ('x,y,label\n1.5,5,a\n2.5,5,b\n"3,5",5,a\n', "line 4: '3,5' .* is written differently"),
        ("x,y,label\n1,5,a\n3,10,\n", "line 3: column 'label' is empty"),
        ("sequence,label\nAC,a\n,b\n", "line 3: column 'sequence' is empty"),
        ("sequence,label\nAC,a\nsequence,label\n", "line 3: the header is repeated"),
        ("sequence,lable\nAC,a\n", "no column 'label'.*Did you mean 'lable'"),
        ("id,label\n1,a\n", "no column to learn from"),
        (">a\nACGT\n", "one file per class"),
    ],
)
def test_what_is_ambiguous_gets_the_line_and_cause(write, content, message):
    with pytest.raises(ValueError, match=message):
        read_labelled(write(content))


def test_a_few_codes_are_categories(write):
    data = read_labelled(write(records("doors,seats,label", lambda k: f"{['2', '3', '4', '5+'][k % 4]},{k % 5}")))
    assert list(data.schema.categories) == ["doors"]


def test_one_fasta_file_per_class(write):
    data = read_labelled([write(">a\nkkLw\n>b\nRRW\n", "active.fa"), write(">c\nDDE\n", "decoy.fa")])
    assert (data.inputs, data.labels.tolist()) == (["KKLW", "RRW", "DDE"], ["active", "active", "decoy"])
    with pytest.raises(ValueError, match=r"decoy\.fa, line 3: column 'sequence' is empty"):
        read_labelled(["active.fa", write(">c\nDDE\n>d\n", "decoy.fa")])


def test_fasta_with_labels_and_groups_from_a_table(write):
    fasta = write(">a x\nKK\n>b\nDD\n", "all.fa")
    data = read_labelled(fasta, Roles("kind", "family"), labels=write("family,name,kind\nf,b,no\ng,a,yes\n"))
    assert (data.labels.tolist(), data.groups.tolist()) == (["yes", "no"], ["g", "f"])
    with pytest.raises(ValueError, match=r"line 3: 'b' in column 'id' is not in data\.csv"):
        read_labelled(fasta, labels=write("id,label\na,yes\n"))
    with pytest.raises(ValueError, match="line 4: 'a' in column 'id' stands earlier with another label"):
        read_labelled(fasta, labels=write("id,label\na,yes\nb,no\na,no\n"))


def test_new_files_are_matched_by_name(write):
    schema = read_labelled(write("age,colour,label\n3,red,x\n5,blue,y\n")).schema
    inputs = Schema(**schema.as_dict()).inputs(read_table(write("COLOUR;extra;Age\nRed;z;4,5\n;z;\n"), schema.columns))
    assert inputs.iloc[0].to_dict() == {"age": 4.5, "colour": "red"}
    assert inputs.iloc[1].isna().all()
    with pytest.raises(ValueError, match="no column 'colour'"):
        schema.inputs(read_table(write("age,extra\n1,2\n"), schema.columns))
