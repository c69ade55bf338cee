"""Predictors as normal scores, which keep the order of the values and ignore outliers and skew."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from .base import Arrays, Learner, arrays_with_prefix
from .maxent import MaxEnt
from .predictors import Predictor

# Knots are about a quarter of a deviation apart, which is finer than a response curve can be estimated.
_KNOTS = 32


@dataclass(frozen=True)
class NormalScores:
    """A rising, piecewise linear map of each continuous predictor onto a normal distribution.

    `knots` and `scores` are predictors × knots. Values beyond the training range get the score of its end.
    """

    predictors: Sequence[Predictor]
    knots: np.ndarray
    scores: np.ndarray

    @classmethod
    def fit(cls, predictors: Sequence[Predictor], values: np.ndarray) -> NormalScores:
        """Return the map for these encoded training rows."""
        knots, scores = np.transpose([_knots(row) for row in values], (1, 0, 2))
        return cls(predictors, knots, scores)

    @property
    def scored_predictors(self) -> list[Predictor]:
        """The predictors with the ranges of their scores."""
        return [
            predictor if predictor.levels else Predictor(predictor.name, float(scores[0]), float(scores[-1]))
            for predictor, scores in zip(self.predictors, self.scores)
        ]

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Return the scores of encoded rows. Classes pass through."""
        return np.array(
            [
                row if predictor.levels else np.interp(row, knots, scores)
                for predictor, row, knots, scores in zip(self.predictors, values, self.knots, self.scores)
            ]
        )


def _knots(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the knots of one predictor and their scores. Inner knots lie between values, so that none names a row."""
    distinct, counts = np.unique(values, return_counts=True)
    share = np.cumsum(counts) / len(values)
    knots = np.concatenate([distinct[:1], (distinct[1:] + distinct[:-1]) / 2, distinct[-1:]])
    shares = np.concatenate([share[:1] / 2, share[:-1], [1 - counts[-1] / len(values) / 2]])
    wanted = ndtr(np.linspace(ndtri(shares[0]), ndtri(shares[-1]), _KNOTS))
    chosen = np.searchsorted(shares, wanted).clip(max=len(shares) - 1)
    chosen[[0, -1]] = 0, len(shares) - 1
    return knots[chosen], ndtri(shares[chosen])


class RobustMaxEnt(Learner):
    """MaxEnt on the predictors' normal scores.

    MaxEnt spreads its knots evenly over a predictor's range, so a few extreme cells or a long tail can put
    nearly all the rows between two of them. Normal scores are the same whatever the units or the skew.
    """

    method_name = "robust_maxent"

    def __init__(self, features: str = "auto", regularization: float = 1.0, add_presences: bool = True) -> None:
        self.features = features
        self.regularization = regularization
        self.add_presences = add_presences

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        scale = NormalScores.fit(self.predictors_, values)
        model = MaxEnt(**self.get_params()).fit_encoded(scale.scored_predictors, scale.apply(values), present, weight)
        return {"knots": scale.knots, "scores": scale.scores, **{f"maxent/{k}": v for k, v in model.arrays_.items()}}

    def _prepare(self, arrays: Arrays) -> None:
        knots, scores = arrays["knots"], arrays["scores"]
        if knots.ndim != 2 or knots.shape != scores.shape or len(knots) != len(self.predictors_):
            raise ValueError("its normal scores do not match its predictors")
        self._scale = NormalScores(self.predictors_, knots, scores)
        self._model = MaxEnt(**self.get_params()).restore(
            self._scale.scored_predictors, arrays_with_prefix("maxent", arrays)
        )

    def _predict(self, values: np.ndarray) -> np.ndarray:
        return self._model.predict_encoded(self._scale.apply(values))
