"""Flag anomalies in generated traces of events, where only the order of the events gives them away."""

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from eqcm import EQCMClassifier

TASKS = (["open", "read", "close"], ["lock", "write", "unlock"], ["connect", "send", "receive"], ["idle"])
rng = np.random.default_rng(0)


def generate(count):
    """A trace is a run of tasks. In a fifth of the traces two neighbouring events have changed places."""
    traces, anomalous = [], rng.random(count) < 0.2
    for swap in anomalous:
        trace = [event for task in rng.integers(len(TASKS), size=rng.integers(3, 8)) for event in TASKS[task]]
        if swap:
            at = rng.integers(len(trace) - 1)
            trace[at], trace[at + 1] = trace[at + 1], trace[at]
        traces.append(trace)
    return traces, anomalous


def runs_of_events(trace):
    return [" ".join(trace[at : at + size]) for size in (1, 2, 3) for at in range(len(trace) - size + 1)]


(train, labels), (test, truth) = generate(300), generate(1000)

model = EQCMClassifier(class_weight="balanced").fit(train, labels)  # each row is a list of tokens
tuned = GridSearchCV(LinearSVC(class_weight="balanced"), {"C": [0.01, 0.1, 1]}, cv=3, scoring="roc_auc")
baseline = make_pipeline(CountVectorizer(analyzer=runs_of_events), tuned).fit(train, labels)

index = model.decision_function(test)
print(f"ROC area on {len(test):,} generated traces, after training on {len(train)}")
print(f"  EQCM                 {roc_auc_score(truth, index):.1%}")
print(f"  support vectors      {roc_auc_score(truth, baseline.decision_function(test)):.1%}")
print("The most suspicious trace:", *test[index.argmax()])
