"""The default learner: the mean of smooth MaxEnt models and of trees, which err in different ways."""

from __future__ import annotations

import json

import numpy as np
import pandas as pd

from .. import defaults
from . import learner_class
from .base import Arrays, Learner, arrays_with_prefix
from .boosting import Boosted
from .bounds import Bounds, fit_fade, fit_wider
from .forest import Forest
from .normal_scores import RobustMaxEnt
from .predictors import encode

_NEGLIGIBLE = 1e-4


class Ensemble(Learner):
    """The mean of two MaxEnt models, a down-sampled forest, extra trees and boosted trees.

    Every member goes by the order of a predictor's values, so outliers and skew do no harm. Beyond the training
    environments, suitability fades. A fitted ensemble stores its members and their shares, so a saved one does not
    depend on the members that a later release would choose.

    Parameters
    ----------
    features : str, default="auto"
        MaxEnt's feature classes, as letters: l (linear), q (quadratic), p (product), h (hinge) and t (threshold).
        "auto" chooses by the number of presences, as maxnet does.
    regularization : float, default=1.0
        The multiplier of the first MaxEnt's penalties. The second has 2.5 times as much.
    add_presences : bool, default=True
        Whether MaxEnt adds to the background those presences whose values it lacks.
    trees : int, default=100
        The number of trees in each forest. Boosting has half as many.
    seed : int, default=0
        The seed of the random draws.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. The second marks the presences.
    predictors_ : list of Predictor
        Each predictor's name, and its training range or classes.
    members_ : list of Learner
        The fitted members.

    Examples
    --------
    >>> X = [[degrees] for degrees in range(40)]
    >>> model = Ensemble(trees=20).fit(X, [degrees >= 30 for [degrees] in X])
    >>> model.predict([[5], [36]]).tolist()
    [False, True]
    """

    method_name = "ensemble"
    skips_duplicates = True

    def __init__(
        self,
        features: str = "auto",
        regularization: float = 1.0,
        add_presences: bool = True,
        trees: int = defaults.TREES,
        seed: int = 0,
    ) -> None:
        self.features = features
        self.regularization = regularization
        self.add_presences = add_presences
        self.trees = trees
        self.seed = seed

    def _make_members(self) -> list[tuple[Learner, float]]:
        return [
            (RobustMaxEnt(self.features, self.regularization, self.add_presences), 0.2),
            (RobustMaxEnt(self.features, 2.5 * self.regularization, self.add_presences), 0.2),
            (Forest(self.trees, leaf=8, seed=self.seed), 0.2),
            (Forest(self.trees, extra=True, seed=self.seed + 1), 0.2),
            (Boosted(self.trees // 2 + 1, 10 / max(self.trees, 40), self.seed), 0.2),
        ]

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        members, shares = zip(*self._make_members())
        self._fitted = [member.fit_encoded(self.predictors_, values, present, weight) for member in members]
        listed = json.dumps([[member.method_name, member.get_params()] for member in members], default=np.generic.item)
        arrays = {f"{at}/{key}": value for at, member in enumerate(members) for key, value in member.arrays_.items()}
        return {"members": np.array(listed), "share": np.array(shares), **fit_fade(self.predictors_, values), **arrays}

    def fit_beyond(self, presences: pd.DataFrame, wider: pd.DataFrame) -> Learner:
        self.arrays_.update(fit_wider(self.predictors_, encode(presences, self.predictors_), wider))
        self.bounds_ = Bounds(self.predictors_, self.arrays_)
        return self

    def _prepare(self, arrays: Arrays) -> None:
        self.members_: list[Learner] = self.__dict__.pop("_fitted", None) or [
            learner_class(word)(**settings).restore(self.predictors_, arrays_with_prefix(str(at), arrays))
            for at, (word, settings) in enumerate(json.loads(str(arrays["members"])))
        ]
        self.bounds_ = Bounds(self.predictors_, arrays)

    def _suitability(self, values: np.ndarray) -> np.ndarray:
        """Return the members' mean within its bounds. Where those leave nothing, the members are not asked."""
        scores = self.bounds_.factor(values)
        asked = scores > _NEGLIGIBLE
        scores[asked] *= super()._suitability(values if asked.all() else values[:, asked])
        scores[~asked] *= _NEGLIGIBLE
        return scores

    def _predict(self, values: np.ndarray) -> np.ndarray:
        return self._mean([member._predict(values) for member in self.members_])

    def training_scores(self, values: np.ndarray) -> np.ndarray:
        return self._mean([member.training_scores(values) for member in self.members_]) * self.bounds_.factor(values)

    def _mean(self, scores: list[np.ndarray]) -> np.ndarray:
        return (self.arrays_["share"][:, None] * scores).sum(axis=0)
