"""Diagnose breast tumours from ten measurements, and leave the doubtful cases undecided.

The data are the Wisconsin Diagnostic Breast Cancer set (Wolberg, Street and Mangasarian), bundled with scikit-learn.
"""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from eqcm import EQCMClassifier, explain

data = load_breast_cancer(as_frame=True)
findings, diagnoses = data.data.filter(like="worst"), data.target_names[data.target]
train, test, labels, truth = train_test_split(findings, diagnoses, train_size=200, stratify=diagnoses, random_state=0)

model = EQCMClassifier(target_precision=0.98).fit(train, labels)
tuned = GridSearchCV(LinearSVC(), {"C": [0.001, 0.01, 0.1, 1]}, cv=3)
baseline = make_pipeline(StandardScaler(), tuned).fit(train, labels)

print(f"Accuracy on {len(test)} tumours, after training on {len(train)}")
print(f"  EQCM                 {model.score(test, truth):.1%}")
print(f"  support vectors      {baseline.score(test, truth):.1%}")

verdicts = model.deliberate(test)
right = (verdicts.labels == truth)[~verdicts.undecided]
print(f"With a target of 98%, {verdicts.undecided.sum()} are undecided and {right.mean():.1%} of the others are right.")

print(f"The first is called {verdicts.labels[0]}. The largest parts of its index, where above 0 speaks for malignant:")
parts = explain(model, test[:1], label="malignant").parts("position")
for name, contribution in sorted(parts, key=lambda part: -abs(part.contribution))[:3]:
    print(f"  {contribution:+.2f}  {name}")
