"""Learners: scikit-learn classifiers that take categorical predictors and save as plain arrays."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from .base import Learner

# Word: module, class, name in reports and short label. Modules load on first use, to keep QGIS's start quick.
LEARNERS = {
    "ensemble": ("ensemble", "Ensemble", "ensemble", "ENS"),
    "maxent": ("maxent", "MaxEnt", "MaxEnt", "MAXENT"),
    "forest": ("forest", "Forest", "random forest", "RF"),
    "lightgbm": ("boosting", "LightGbm", "LightGBM", "LGBM"),
    "boosted": ("boosting", "Boosted", "boosted trees", "GBM"),
    "tree": ("forest", "DecisionTree", "decision tree", "DT"),
    "svm": ("svm", "Svm", "support vector machine", "SVM"),
    "glm": ("glm", "Glm", "generalised linear model", "GLM"),
    "network": ("network", "Network", "neural network", "NN"),
}
# Learners that model files hold, but that users do not choose: module and class.
_PARTS = {"reduced": ("reduced", "Reduced"), "robust_maxent": ("normal_scores", "RobustMaxEnt")}


def learner_class(word: str) -> type[Learner]:
    if word not in LEARNERS and word not in _PARTS:
        raise InputError(f"There is no learner “{word}”. Choose one of {', '.join(LEARNERS)}.")
    module, name = _PARTS.get(word) or LEARNERS[word][:2]
    return getattr(import_module(f".{module}", __name__), name)


def make_learner(word: str, **settings: Any) -> Learner:
    """The named learner, with those of the settings that it has."""
    learner = learner_class(word)()
    return learner.set_params(**{key: settings[key] for key in learner.get_params() if key in settings})
