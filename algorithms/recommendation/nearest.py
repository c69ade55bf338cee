"""The nearest records vote, each with a weight that falls in a straight line from the first to the last."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree

from ..learners.base import Arrays
from ..runtime.monitor import checkpoint
from .encoding import TrainingData
from .forest import weighted_rows

# A k-d tree is no faster than a full search in many more dimensions.
_COMPONENTS = 6


def fit(training: TrainingData, seed: int, records: int) -> Arrays:
    """Return the projection in which neighbours are sought.

    Distance is measured in location and the predictors' main components, which together count half as much.
    """
    spatial, environment = training.spatial, training.inputs[:, training.spatial :].astype(float)
    projection = np.eye(training.inputs.shape[1], spatial)
    if environment.size:
        centred = environment - environment.mean(axis=0)
        variance, axes = (part[..., -_COMPONENTS:] for part in np.linalg.eigh(centred.T @ centred / len(centred)))
        scaled = axes * 0.5 * np.sqrt(2 / max(variance.sum(), 1e-9))
        projection = np.hstack([projection, np.vstack([np.zeros((spatial, axes.shape[1])), scaled])])
    return {"projection": projection, "records": np.array(records)}


def predictor(training: TrainingData, arrays: Arrays) -> Callable[[np.ndarray], np.ndarray]:
    community, records = training.community, int(arrays["records"])
    if records < 1:
        raise ValueError("no record votes")
    tree = cKDTree(training.inputs @ arrays["projection"])
    # No more sites than the poorest ones would take.
    reach = min(int(np.searchsorted(np.cumsum(np.sort(community.by_site)), records)) + 1, len(community.sites))

    def vote(points: np.ndarray) -> np.ndarray:
        checkpoint()
        rows = tree.query(points, reach)[1].reshape(len(points), reach)
        held = community.by_site[rows]
        return weighted_rows(community.counts, rows, np.maximum(1 - (np.cumsum(held, axis=1) - held) / records, 0))

    def predict(inputs: np.ndarray) -> np.ndarray:
        points, step = inputs @ arrays["projection"], max(2**19 // reach, 1)
        return np.vstack([vote(points[start : start + step]) for start in range(0, len(points), step)])

    return predict
