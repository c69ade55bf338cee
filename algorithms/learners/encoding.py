"""Categories and scales as the different learners need them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .base import Arrays, balanced
from .predictors import Predictor


def fit_level_scores(
    predictors: Sequence[Predictor], values: np.ndarray, present: np.ndarray, weight: np.ndarray
) -> Arrays:
    """Return each level's smoothed share of presences. On that order, one split finds the best set of levels."""
    weight = balanced(present, weight)
    scores = [np.empty(0)]
    for predictor, row in zip(predictors, values):
        if predictor.levels:
            ones, total = (np.bincount(row.astype(int), w, len(predictor.levels)) for w in (weight * present, weight))
            scores.append((ones + 0.5) / (total + 1))
    return {"level_scores": np.concatenate(scores)}


def tree_inputs(predictors: Sequence[Predictor], values: np.ndarray, arrays: Arrays) -> np.ndarray:
    """Return rows × predictors in float32, with each level replaced by its score."""
    inputs = np.empty(values.shape[::-1], np.float32)
    start = 0
    for index, predictor in enumerate(predictors):
        row = values[index]
        if predictor.levels:
            scores = arrays["level_scores"][start : start + len(predictor.levels)]
            row = np.append(scores, 0.5)[row.astype(int)]
            start += len(predictor.levels)
        elif 0 < predictor.high - predictor.low < 0.01:
            # scikit-learn's trees treat values closer than 1e-7 as equal.
            row = np.clip((row - predictor.low) / (predictor.high - predictor.low), -1, 2)
        inputs[:, index] = row
    return inputs


def fit_scaling(values: np.ndarray) -> Arrays:
    """Return each predictor's mean and standard deviation. A constant one gets a deviation of 1."""
    deviation = values.std(axis=1)
    return {"centre": values.mean(axis=1), "deviation": np.where(np.ptp(values, axis=1) > 0, deviation, 1)}


def scaled_inputs(
    predictors: Sequence[Predictor], values: np.ndarray, arrays: Arrays, squares: bool = False, clamp: bool = True
) -> np.ndarray:
    """Return rows × columns: continuous predictors clamped and standardised, and a 0/1 column for each level."""
    columns = []
    for predictor, row, centre, deviation in zip(predictors, values, arrays["centre"], arrays["deviation"]):
        if predictor.levels:
            columns.extend(row == np.arange(len(predictor.levels))[:, None])
        else:
            standard = ((np.clip(row, predictor.low, predictor.high) if clamp else row) - centre) / deviation
            columns.extend([standard, standard**2] if squares else [standard])
    return np.array(columns, dtype=float).T
