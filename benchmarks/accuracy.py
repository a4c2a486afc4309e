"""The default model against tuned classical ones, on small training sets with sound and with wrong labels.

usage: python benchmarks/accuracy.py [FILE.csv ...] [--repeats N] [--rows N] [--seed N]

A file has a `label` column, and a `sequence` column or feature columns. Without files, the packaged words,
scikit-learn's bundled tables and two generated tasks are used. Each repeat trains on 300 rows (two thirds of a smaller
set) and tests on up to 1,200 others whose inputs were not trained on. The figures are balanced errors in percent.
A ratio is (error + 1) / (the best classical error + 1), where the best is picked for each line after the fact.
"""

import warnings

import numpy as np
import pandas as pd
from data_sets import from_file, packaged_words, parse_options
from sklearn import datasets
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.class_weight import compute_sample_weight

from eqcm import Attention, EQCMClassifier
from eqcm.analysis.baselines import BASELINES, Training, baseline_guesses
from eqcm.encoding.reading import read_inputs

OURS = {
    "Default": {},
    "tau = 0": {"features__tau": 0.0},
    "No attention": {"features__attention": Attention(g1=0, g2=0)},
}


def built_in(rng):
    yield packaged_words("Italian or English")
    yield "breast cancer", *datasets.load_breast_cancer(return_X_y=True)
    yield "wine", *datasets.load_wine(return_X_y=True)
    yield "digits", *datasets.load_digits(return_X_y=True)

    labels = rng.integers(2, size=1500)
    strands = ["".join(rng.choice(list("ACGT"), rng.integers(25, 50))) for _ in labels]
    cuts = rng.integers(19, size=len(labels))
    planted = [s[:cut] + "TATAAT" + s[cut + 6 :] if y else s for s, cut, y in zip(strands, cuts, labels, strict=True)]
    yield "a motif in DNA", planted, labels

    cells = rng.choice(["low", "mid", "high"], (1500, 8))
    yield "a rule on three of eight columns", cells, (cells[:, 0] == cells[:, 1]) | (cells[:, 2] == "high")


def errors(inputs, labels, rows, wrong, rng):
    order, classes = rng.permutation(len(labels)), labels.max() + 1
    train, rest = np.split(order, [min(rows, 2 * len(order) // 3)])
    keys = inputs.fingerprints()
    test = rest[~np.isin(keys[rest], keys[train])][:1200]
    given = (labels[train] + (rng.random(len(train)) < wrong) * rng.integers(1, classes, len(train))) % classes
    seen, new = inputs.take(train), inputs.take(test)

    predictions = {
        name: EQCMClassifier(class_weight="balanced").set_params(**settings).fit(seen, given).predict(new)
        for name, settings in OURS.items()
    }
    splits = list(StratifiedKFold(5).split(given, given))
    training = Training(given, classes, compute_sample_weight("balanced", given), splits)
    guesses = baseline_guesses(list(BASELINES), seen, new, training)
    predictions |= {name: guess.predicted for name, guess in guesses.items()}
    return {name: 100 - 100 * balanced_accuracy_score(labels[test], found) for name, found in predictions.items()}


def main():
    args = parse_options(__doc__, repeats=2, rows=300)
    warnings.simplefilter("ignore")

    print(f"| Data | Wrong labels | {' | '.join(OURS)} | Best classical | Ratio |\n|---|---|---|---|---|---|---|")
    ratios = []
    for name, X, y in map(from_file, args.files) if args.files else built_in(np.random.default_rng(args.seed)):
        inputs, labels = read_inputs(X), np.unique(y, return_inverse=True)[1]
        for wrong in (0, 0.3):
            draws = (np.random.default_rng([args.seed, repeat]) for repeat in range(args.repeats))
            mean = pd.DataFrame([errors(inputs, labels, args.rows, wrong, rng) for rng in draws]).mean()
            ours, theirs = mean[list(OURS)], mean.drop(list(OURS))
            ratios.append((ours + 1) / (theirs.min() + 1))
            cells = " | ".join(f"{error:.1f}" for error in ours)
            best = f"{theirs.min():.1f}, {theirs.idxmin()}"
            print(f"| {name} | {wrong:.0%} | {cells} | {best} | {ratios[-1]['Default']:.2f} |", flush=True)
    means = " | ".join(f"**{ratio:.2f}**" for ratio in np.exp(np.log(ratios).mean(axis=0)))
    print(f"| **Geometric mean of the ratios** | | {means} | | |")


if __name__ == "__main__":
    main()
