"""Learners: scikit-learn classifiers that take categorical predictors and save as plain arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..errors import InputError
from .registry import Method, configure

if TYPE_CHECKING:
    from .base import Learner

LEARNERS = {
    "ensemble": Method("learners.ensemble", "Ensemble", title="ensemble", label="ENS"),
    "maxent": Method("learners.maxent", "MaxEnt", title="MaxEnt", label="MAXENT"),
    "forest": Method("learners.forest", "Forest", title="random forest", label="RF"),
    "lightgbm": Method("learners.boosting", "LightGbm", title="LightGBM", label="LGBM"),
    "boosted": Method("learners.boosting", "Boosted", title="boosted trees", label="GBM"),
    "tree": Method("learners.forest", "DecisionTree", title="decision tree", label="DT"),
    "svm": Method("learners.svm", "Svm", title="support vector machine", label="SVM"),
    "glm": Method("learners.glm", "Glm", title="generalised linear model", label="GLM"),
    "network": Method("learners.network", "Network", title="neural network", label="NN"),
}
# Learners that models are made of, but that users do not choose by a word.
_PARTS = {
    "reduced": Method("learners.reduced", "Reduced", title="model of components"),
    "robust_maxent": Method("learners.normal_scores", "RobustMaxEnt", title="MaxEnt on normal scores"),
    "classifier": Method("learners.adapter", "ClassifierAdapter"),
}


def find_learner(word: str) -> Method:
    """Return the entry of the learner with this word."""
    if word not in LEARNERS and word not in _PARTS:
        raise InputError(f"There is no learner “{word}”. Choose one of {', '.join(LEARNERS)}.")
    return LEARNERS.get(word) or _PARTS[word]


def learner_class(word: str) -> type[Learner]:
    """Return the class of the learner with this word."""
    return find_learner(word).load()


def make_learner(word: str, *, ignore_unknown: bool = False, **settings: Any) -> Learner:
    """Return an unfitted learner. A setting of None keeps the default.

    A setting that the learner lacks is an error, unless it is `seed` or the caller asks to `ignore_unknown` ones.
    """
    return configure(learner_class(word)(), word, settings, ignore_unknown)
