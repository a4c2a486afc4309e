"""The data sets and the options of the benchmarks that score models. A data set is its name, inputs and labels."""

import argparse
from pathlib import Path

import pandas as pd

from eqcm.paper.words import WordLists


def parse_options(description, repeats, rows):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--repeats", type=int, default=repeats)
    parser.add_argument("--rows", type=int, default=rows)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def from_file(path):
    table = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={"label": str, "sequence": str})
    labels = table.pop("label")
    return path.stem, list(table["sequence"]) if "sequence" in table else table, labels


def packaged_words(name):
    lists = WordLists.read()
    return name, [*lists.italian, *lists.english], [1] * len(lists.italian) + [0] * len(lists.english)
