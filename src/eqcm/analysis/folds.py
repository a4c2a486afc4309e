"""Folds that never part rows which would give each other away."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold

from eqcm.arrays import Ints
from eqcm.encoding.inputs import Inputs, Sequences
from eqcm.estimators.links import LARGEST_SHARE, codes_of, components, joined_by

Split = tuple[Ints, Ints]

MOST_COMPARED = 50_000
_MANY_UNITS = 1_000  # from here on a plain shuffle balances the folds, and the greedy search is slow
_COMPARED_AT_ONCE = 4_000_000


def one_for_each(name: str, values: Any, rows: int) -> NDArray[Any]:
    """The labels or groups of the rows, of which none may be missing."""
    array = np.asarray(values)
    if array.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"{name} must have one entry for each of the {rows} rows; got shape {array.shape}.")
    # NumPy spells a NaN among strings "nan", so look at the objects as they were given.
    if len(missing := np.flatnonzero(pd.isna(np.asarray(values, dtype=object)))):
        raise ValueError(f"{name} is missing in row {missing[0]}. Fill it in, or leave the row out.")
    return array.ravel()


def fold_units(inputs: Inputs, groups: Any = None, similar: float | None = None) -> tuple[Ints, Ints]:
    """Number the rows twice: by the unit that stays in one fold, and by the family of equal or similar inputs.

    Sequences are similar when 1 - edit distance / longer length is at least `similar`, and such links chain.
    A unit joins the groups that share a family. Where a few common inputs would so join most groups, as findings
    do with patients, the units are the groups alone, and `without_relatives` must keep the families apart.
    """
    _, first, families = np.unique(inputs.fingerprints(), return_index=True, return_inverse=True)
    if similar is not None:
        families = codes_of(_families(inputs.take(first), similar))[families]
    if groups is None:
        return families, families
    groups = codes_of(groups)
    joined = joined_by(families, groups)
    swollen = np.bincount(joined).max() > max(LARGEST_SHARE * len(joined), np.bincount(groups).max())
    return groups if swollen else joined, families


def without_relatives(split: Split, families: Ints) -> Split:
    """Leave out the training rows whose input equals, or is similar to, that of a test row."""
    train, test = split
    return train[~np.isin(families[train], families[test])], test


def _families(rows: Inputs, similar: float) -> Ints:
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    if not 0 < similar <= 1:
        raise ValueError(f"similar must be a share in (0, 1], such as 0.8; got {similar!r}.")
    if not isinstance(rows, Sequences):
        raise ValueError("similar compares sequences, but the input is feature columns. Use a group column instead.")
    if len(rows) > MOST_COMPARED:
        raise ValueError(
            f"similar compares all pairs, up to {MOST_COMPARED:,} distinct sequences; got {len(rows):,}. "
            "Cluster them with a tool such as MMseqs2 and give the clusters as groups."
        )
    strings = ["".join(map(chr, codes)) for codes in np.split(rows.codes, rows.offsets[1:-1])]
    families, step = np.arange(len(rows)), max(1, _COMPARED_AT_ONCE // len(rows))
    for start in range(0, len(rows), step):
        scores = cdist(
            strings[start : start + step],
            strings[start:],
            scorer=Levenshtein.normalized_similarity,
            score_cutoff=similar - 1e-6,
            workers=-1,
        )
        left, right = np.nonzero(scores)
        families = components(families[start + left], families[start + right], len(rows))[families]
    return families


def assign_folds(truth: Ints, units: Ints, folds: int, seed: int) -> Ints:
    """Each row's fold. Units stay whole, and the classes are spread as evenly as that allows."""
    _, first, units = np.unique(units, return_index=True, return_inverse=True)
    if len(first) < folds:
        raise ValueError(
            f"{folds} folds need at least {folds} independent sets of rows, but duplicates, groups and similar "
            f"sequences join the rows into {len(first)}. Use fewer folds, finer groups or more data."
        )
    sizes, shuffled = np.bincount(units), {"n_splits": folds, "shuffle": True, "random_state": seed}
    uneven = sizes.max() > 1 and (len(first) < _MANY_UNITS or sizes.max() > len(units) / (10 * folds))
    if np.bincount(truth[first]).max() < folds:
        tests = (test for _, test in KFold(**shuffled).split(first))
    elif uneven:
        tests = (units[test] for _, test in StratifiedGroupKFold(**shuffled).split(units, truth, units))
    else:
        tests = (test for _, test in StratifiedKFold(**shuffled).split(first, truth[first]))
    fold_of = np.empty(len(first), dtype=np.intp)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        for fold, test in enumerate(tests):
            fold_of[test] = fold
    return fold_of[units]


def splits_of(fold_of: Ints) -> list[Split]:
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in np.unique(fold_of)]


def tuning_splits(truth: Ints, units: Ints, seed: int) -> list[Split]:
    """Inner folds for choosing a setting: three, or one where there are rows enough. None if there are too few."""
    if len(np.unique(units)) < 3:
        return []
    splits = splits_of(assign_folds(truth, units, 3, seed))
    usable = [(train, test) for train, test in splits if len(np.unique(truth[train])) > 1]
    return usable[:1] if len(truth) > 3_000 else usable
