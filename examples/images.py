"""Tell handwritten 3s from 8s, given few images and partly wrong labels.

The data are the 8 x 8 digits (Alpaydin and Kaynak), bundled with scikit-learn. The wrong labels are generated.
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.svm import SVC

from eqcm import EQCMClassifier

digits = load_digits()
chosen = np.isin(digits.target, (3, 8))
train, test, labels, truth = train_test_split(
    digits.images[chosen], digits.target[chosen] == 8, train_size=100, random_state=0
)
labels ^= np.random.default_rng(0).random(len(labels)) < 0.15

model = EQCMClassifier().fit(train, labels)  # an array of shape (rows, height, width) is read as images
baseline = GridSearchCV(SVC(), {"C": [0.1, 0.3, 1, 3, 10]}, cv=3).fit(train.reshape(-1, 64), labels)

print(f"Accuracy on {len(test)} digits, from {len(train)} with about 15% of their labels wrong")
print(f"  EQCM                 {model.score(test, truth):.1%}")
print(f"  support vectors      {baseline.score(test.reshape(-1, 64), truth):.1%}")
