"""Flip a fifth of the labels, and see who finds them: `eqcm.audit`, or cleanlab on tuned logistic regression.

usage: python benchmarks/audit.py [FILE.csv ...] [--repeats N] [--rows N] [--seed N]        needs: cleanlab, pandas

A file has a `label` column, and a `sequence` column or feature columns. Without files, the packaged words are used.
The score is the average precision of the ranking at finding the flipped rows. cleanlab gets five-fold out-of-sample
probabilities, with the features and C that give the least log loss, and is shown with the best of its three scores.
"""

import itertools
import warnings

import numpy as np
from cleanlab.rank import get_label_quality_scores
from data_sets import from_file, packaged_words, parse_options
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import normalize

from eqcm.analysis.audit import audit
from eqcm.analysis.classical_features import classical_views
from eqcm.encoding.reading import read_inputs

METHODS = ("self_confidence", "normalized_margin", "confidence_weighted_entropy")


def spoiled(X, y, rows, rng):
    """A sample's inputs, its labels with a fifth moved to another class, and which those are."""
    drawn = rng.permutation(len(y))[:rows]
    classes, labels = np.unique(np.asarray(y)[drawn], return_inverse=True)
    flipped = rng.permutation(len(labels)) < len(labels) // 5
    labels = (labels + flipped * rng.integers(1, len(classes), len(labels))) % len(classes)
    return [X[row] for row in drawn] if isinstance(X, list) else X.iloc[drawn], labels, flipped


def cleanlab_precisions(X, labels, flipped):
    inputs, folds = read_inputs(X), StratifiedKFold(5, shuffle=True, random_state=0)
    views = [normalize(view[0]) for view in classical_views(inputs, inputs.take(np.arange(1))).values()]
    guesses = (
        cross_val_predict(LogisticRegression(C=C, max_iter=300), view, labels, cv=folds, method="predict_proba")
        for view, C in itertools.product(views, (0.1, 0.3, 1, 3, 10, 30, 100))
    )
    best = min(guesses, key=lambda probabilities: log_loss(labels, probabilities))
    return [average_precision_score(flipped, -get_label_quality_scores(labels, best, method=m)) for m in METHODS]


def main():
    options = parse_options(__doc__, repeats=3, rows=1000)
    warnings.simplefilter("ignore")
    print("| Data | Rows | `audit` | cleanlab |\n|---|---:|---:|---:|")
    scores = []
    for name, *data in map(from_file, options.files) if options.files else [packaged_words("words")]:
        draws = [spoiled(*data, options.rows, np.random.default_rng([options.seed, r])) for r in range(options.repeats)]
        ours = np.mean([average_precision_score(flipped, audit(X, y).doubt) for X, y, flipped in draws])
        theirs = np.mean([cleanlab_precisions(*drawn) for drawn in draws], axis=0).max()
        scores.append((ours, theirs))
        print(f"| {name} | {len(draws[0][1]):,} | {ours:.3f} | {theirs:.3f} |", flush=True)
    print("| **Mean** | | **{:.3f}** | **{:.3f}** |".format(*np.mean(scores, axis=0)))


if __name__ == "__main__":
    main()
