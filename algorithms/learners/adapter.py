"""Any scikit-learn classifier as a learner."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ..errors import InputError
from ..text import level_label
from . import make_learner
from .base import Arrays, Learner


class ClassifierAdapter(Learner):
    """A scikit-learn classifier or pipeline, made fit for selection, cross-validation and maps.

    The classifier gets a data frame with the continuous predictors as they are, and a 0/1 column such as
    ``landcover_3`` for each class of a categorical one. Nothing is scaled, and the classes are not balanced.
    Model files hold no code, so its models cannot be saved.

    Parameters
    ----------
    classifier : scikit-learn classifier
        It needs `predict_proba` or `decision_function`. A copy is fitted.

    Attributes
    ----------
    classifier_ : scikit-learn classifier
        The fitted copy.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> ClassifierAdapter(LogisticRegression()).fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[7]]).tolist()
    [1]
    """

    method_name = "classifier"

    def __init__(self, classifier: Any = None) -> None:
        self.classifier = classifier

    @property
    def title(self) -> str:
        return f"{type(self.classifier).__name__} classifier"

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        classifier = clone(self.classifier)
        step, last = classifier.steps[-1] if isinstance(classifier, Pipeline) else ("", classifier)
        weights = {} if (weight == 1).all() else {f"{step}__" * bool(step) + "sample_weight": weight}
        if weights and not has_fit_parameter(last, "sample_weight"):
            raise InputError(f"{type(last).__name__} takes no weights. Remove them, or choose another classifier.")
        # Kept among the arrays, the classifier follows them into calibrated copies and composite learners.
        held = np.empty(1, object)
        held[0] = self.classifier_ = classifier.fit(self._inputs(values), present.astype(int), **weights)
        # A map's tag tells models apart by their numeric arrays.
        return {"classifier": held, "fingerprint": self._predict(values[:, :: len(present) // 100 + 1])}

    def _prepare(self, arrays: Arrays) -> None:
        self.classifier_ = arrays["classifier"][0]

    def _predict(self, values: np.ndarray) -> np.ndarray:
        if hasattr(self.classifier_, "predict_proba"):
            return self.classifier_.predict_proba(self._inputs(values))[:, 1]
        return expit(self.classifier_.decision_function(self._inputs(values)))

    def _inputs(self, values: np.ndarray) -> pd.DataFrame:
        columns = []
        for p, row in zip(self.predictors_, values):
            indicators = [(f"{p.name}_{level_label(level)}", row == code) for code, level in enumerate(p.levels)]
            columns += indicators or [(p.name, row)]
        names, rows = zip(*columns)
        return pd.DataFrame(np.array(rows, float).T, columns=names)


def as_learner(learner: Any, seed: int | None = None) -> Learner:
    """Return a learner, given one, its word (which gets the `seed`), or any scikit-learn classifier."""
    if isinstance(learner, Learner):
        return learner
    if isinstance(learner, str):
        return make_learner(learner, seed=seed)
    if isinstance(learner, type) or not any(hasattr(learner, name) for name in ("predict_proba", "decision_function")):
        raise InputError(
            f"{learner!r} cannot be a learner. Give a word such as “maxent”, or a classifier with predict_proba or "
            "decision_function, such as LogisticRegression()."
        )
    return ClassifierAdapter(learner)
