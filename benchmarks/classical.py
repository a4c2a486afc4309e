"""What a user would otherwise run on strings: character 1-3-gram TF-IDF and logistic regression, tuned by 5 folds.

usage: python benchmarks/classical.py fit|predict FILE.csv      with the columns word and label
"""

import sys

import joblib
import pandas as pd
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline


def tuned_ngrams():
    search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [0.1, 1, 10, 100]}, cv=5)
    return make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(1, 3)), search)


if __name__ == "__main__":
    action, path = sys.argv[1:]
    rows = pd.read_csv(path, keep_default_na=False)
    if action == "fit":
        joblib.dump(tuned_ngrams().fit(rows.word, rows.label), "classical.joblib")
    else:
        model = joblib.load("classical.joblib")
        index = model.decision_function(rows.word)
        decided = rows.assign(prediction=model.classes_[(index > 0) * 1], index=index, probability=expit(index))
        decided.to_csv(sys.stdout, index=False)
