"""Find a binding motif in generated DNA whose labels are partly wrong, and ask the model where it is."""

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from eqcm import EQCMClassifier, explain

MOTIF, START, LENGTH = "TATAAT", 8, 20
rng = np.random.default_rng(0)


def generate(count):
    """Random bases. In the bound half, each base of the motif is planted with a chance of 70%."""
    bases, bound = rng.choice(list("ACGT"), (count, LENGTH)), rng.random(count) < 0.5
    planted = bound[:, None] & (rng.random((count, len(MOTIF))) < 0.7)
    site = slice(START, START + len(MOTIF))
    bases[:, site] = np.where(planted, list(MOTIF), bases[:, site])
    return ["".join(row) for row in bases], bound


def by_position(sequence):
    return [f"{base}{position}" for position, base in enumerate(sequence)]


(train, bound), (test, truth) = generate(200), generate(1000)
labels = bound ^ (rng.random(len(bound)) < 0.1)

model = EQCMClassifier().fit(train, labels)
tuned = GridSearchCV(LinearSVC(), {"C": [0.001, 0.01, 0.1, 1]}, cv=3)
baseline = make_pipeline(CountVectorizer(analyzer=by_position), tuned).fit(train, labels)

print("Accuracy on generated DNA, from 200 sequences with a tenth of their labels wrong")
print(f"  EQCM                 {model.score(test, truth):.1%}")
print(f"  support vectors      {baseline.score(test, truth):.1%}")

influences = sorted(explain(model, test[:50], label=True).overall("position"), key=lambda found: -found.size)
print(f"The motif is at {START + 1}-{START + len(MOTIF)}. The model relies most on:")
print(" ", ", ".join(found.name for found in influences[: len(MOTIF)]))
