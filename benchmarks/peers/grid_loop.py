"""The filter study as a plain scikit-learn loop. Prints seconds. Arguments: a CSV, the protocol, and n_jobs.

It runs in our own environment, so both sides have the same libraries. It ranks once for each filter and
fold, and borrows our ReliefF, so only the fitting is compared.
"""

import math
import sys
import time

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif, mutual_info_classif, r_regression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from redstart.algorithms.samples.samples import Samples
from redstart.algorithms.selection.relief import relieff


def rankings(X, y):
    fisher = sum((y == c).sum() * (X[y == c].mean(0) - X.mean(0)) ** 2 for c in (0, 1))
    fisher /= sum((y == c).sum() * X[y == c].var(0) for c in (0, 1))
    relief = relieff(Samples(pd.DataFrame(X).add_prefix("x"), y, None, None, None, np.arange(len(y))))
    scores = relief, abs(r_regression(X, y)), mutual_info_classif(X, y, random_state=0), fisher, f_classif(X, y)[0]
    return [np.argsort(-score) for score in scores]


def published(word, X, y, unseen):
    models = {"forest": RandomForestClassifier(), "tree": DecisionTreeClassifier(), "svm": SVC()}
    return models.get(word, LGBMClassifier(n_jobs=1, verbosity=-1)).fit(X, y).predict(unseen)


def spatial(word, X, y, unseen):
    """The settings of docs/methods.md, and a threshold from the training rows. The classes are about equal."""
    rows = np.arange(len(y))
    if word == "forest":
        model = RandomForestClassifier(min_samples_leaf=3, oob_score=True)
    elif word == "tree":
        model = DecisionTreeClassifier(min_weight_fraction_leaf=0.02, class_weight="balanced")
    elif word == "svm":
        model = make_pipeline(StandardScaler(), SVC(gamma="auto", class_weight="balanced"))
        rows = np.concatenate([np.random.default_rng(0).permutation(rows[y == c])[:2000] for c in (0, 1)])
    else:
        sampling = {"colsample_bytree": 0.7, "subsample": 0.7, "subsample_freq": 1, "class_weight": "balanced"}
        model = LGBMClassifier(n_estimators=150, learning_rate=0.04, num_leaves=8, reg_lambda=1, **sampling)
        model.set_params(n_jobs=1, verbosity=-1)
    model.fit(X[rows], y[rows])
    score = model.decision_function if word == "svm" else lambda cells: model.predict_proba(cells)[:, 1]
    false, true, cuts = metrics.roc_curve(y, model.oob_decision_function_[:, 1] if word == "forest" else score(X))
    return score(unseen) >= cuts[np.argmax(true - false)]


def trial(protocol, word, X, y, test):
    predicted = protocol(word, X[~test], y[~test], X[test])
    return [
        score(y[test], predicted) for score in (metrics.accuracy_score, metrics.cohen_kappa_score, metrics.f1_score)
    ]


if __name__ == "__main__":
    table, start = pd.read_csv(sys.argv[1]), time.perf_counter()
    protocol = {"published": published, "spatial": spatial}[sys.argv[2]]
    X, y, fold = table.filter(like="bio").to_numpy(float), table["presence"].to_numpy(), table["fold"].to_numpy()
    if protocol is published:
        fold = np.random.default_rng(0).permutation(len(y)) % 5
    once = rankings(X, y) if protocol is published else None
    jobs = []
    for test in (fold == label for label in np.unique(fold)):
        orders = once or rankings(X[~test], y[~test])
        subsets = [order[: math.ceil(share * X.shape[1] / 100)] for order in orders for share in (5, 10, 20, 40, 50)]
        for columns in [*subsets, np.arange(X.shape[1])]:
            jobs += [
                delayed(trial)(protocol, word, X[:, columns], y, test) for word in ("forest", "lgbm", "tree", "svm")
            ]
    Parallel(int(sys.argv[3]))(jobs)
    print(time.perf_counter() - start)
