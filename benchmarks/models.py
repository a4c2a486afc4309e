"""Time the default model against character 1-3-gram TF-IDF with logistic regression tuned by a 5-fold search.

usage: python benchmarks/models.py [--large]

The words are the packaged Italian and English ones. Sets larger than those lists are made up from their letter
trigrams, so most words are distinct. `--large` adds a fit on 200,000 words.
"""

import argparse
import resource

import numpy as np
from classical import tuned_ngrams
from sklearn.model_selection import StratifiedKFold
from timing import timed

from eqcm import EQCMClassifier, presets
from eqcm.analysis.baselines import BASELINES, Training, baseline_guesses
from eqcm.encoding.reading import read_inputs
from eqcm.paper.words import WordLists


def made_up(words, count, rng):
    """Each next letter is copied from a random word that has the same last two letters at that place."""
    letters = np.array(words).view(np.uint32).reshape(len(words), -1).astype(np.int64)
    new = letters[rng.integers(len(words), size=count)]
    for place in range(3, letters.shape[1]):
        known, wanted = (rows[:, place - 2] << 32 | rows[:, place - 1] for rows in (letters, new))
        order = known.argsort()
        low, high = (known[order].searchsorted(wanted, side) for side in ("left", "right"))
        new[:, place] = letters[order[rng.integers(low, high)], place]
    return new.astype(np.uint32).view(f"<U{letters.shape[1]}").ravel()


def mixed(italian, english, rng):
    order = rng.permutation(len(italian) + len(english))
    return np.concatenate([italian, english])[order].tolist(), (order < len(italian)).astype(int)


def line(task, ours, theirs=None, note=""):
    rival = "| |" if theirs is None else f"| {theirs:.3g} | {ours / theirs:.2g}"
    print(f"| {task} | {ours:.3g} {rival} | {note} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", action="store_true")
    args, rng, lists = parser.parse_args(), np.random.default_rng(0), WordLists.read()
    words, labels = mixed(lists.italian, lists.english, rng)
    EQCMClassifier().fit(words[:50], labels[:50]).predict(words[:50])  # compiles the kernels
    print("| Task | eqcm, s | Classical, s | Ratio | Note |\n|---|---|---|---|---|")

    few, new, truth = read_inputs(words[:300]), read_inputs(words[-1200:]), labels[:300]
    training = Training(truth, 2, np.ones(300), list(StratifiedKFold(5).split(truth, truth)))
    ours = timed(lambda: EQCMClassifier().fit(few, truth).predict(new), repeats=3)[0]
    theirs = timed(baseline_guesses, list(BASELINES), few, new, training, repeats=3)[0]
    line("Fit 300 words, predict 1,200", ours, theirs, "against the four baselines of `eqcm evaluate`")

    (ours, model), (theirs, rival) = (
        timed(m.fit, words[:20_000], labels[:20_000]) for m in (EQCMClassifier(), tuned_ngrams())
    )
    wrong = [1 - m.score(words[20_000:], labels[20_000:]) for m in (model, rival)]
    line(
        "Fit 20,000 words", ours, theirs, f"errors on {len(words) - 20_000:,} others: {wrong[0]:.1%} and {wrong[1]:.1%}"
    )

    many, classes = mixed(made_up(lists.italian, 500_000, rng), made_up(lists.english, 500_000, rng), rng)
    if args.large:
        ours, large = timed(EQCMClassifier().fit, many[:200_000], classes[:200_000])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        line("Fit 200,000 words", ours, note=f"{len(large.examples_.y):,} distinct; the process peaks at {peak:.1f} GB")
    theirs = timed(rival.predict, many)[0]
    line("Predict a million words", timed(model.predict, many)[0], theirs, f"{len(set(many)):,} distinct")
    paper = presets.ising().fit(words[:20_000], labels[:20_000])
    line("The same with the paper's machine", timed(paper.predict, many)[0], theirs)


if __name__ == "__main__":
    main()
