"""The area of applicability (Meyer and Pebesma 2021): how far a place is from what a model was trained on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist

from ..learners.base import Learner, subsample_per_class
from ..learners.pooling import pooled_rows
from ..learners.predictors import Predictor, encode
from ..measures.importance import permutation_drops
from ..runtime.monitor import checkpoint
from ..samples.samples import Samples

# The quartiles of so many distances are sure to about 2%.
_MEASURED_ROWS = 3_000


@dataclass(frozen=True)
class Applicability:
    """The dissimilarity index and the `limit` up to which a model applies.

    The index is the distance to the nearest of the `centres` once each predictor is multiplied by its scale.
    """

    predictors: Sequence[Predictor]
    centres: np.ndarray
    scales: np.ndarray
    limit: float

    @classmethod
    def fit(
        cls, learner: Learner, samples: Samples, pooled: bool = True, weights: np.ndarray | None = None
    ) -> Applicability:
        """Measure the area on a learner's training samples, with folds. Unless `pooled`, each row is a centre.

        Predictors are standardised and weighted by importance, and the mean distance between rows is 1. The limit
        is the upper whisker of the index that rows have to the other folds.
        """
        predictors, fold = learner.predictors_, np.asarray(samples.fold)
        values = encode(samples.X, predictors)
        if weights is None:
            weights = permutation_drops(learner, samples.take(subsample_per_class(samples.y, 1000, 0)), 0).clip(0)
        deviations = [1 if p.levels else row.std(ddof=1) or 1 for p, row in zip(predictors, values)]
        scales = (weights if weights.any() else np.ones(len(weights))) / deviations
        some = slice(None, None, len(samples) // _MEASURED_ROWS + 1)
        scales /= float(pdist(_points(predictors, values[:, some], scales)).mean()) or 1
        centres, centre_fold = pooled_rows(predictors, values, scales, fold) if pooled else (values, fold)
        measured = some if pooled else slice(None)
        points, targets = _points(predictors, values[:, measured], scales), _points(predictors, centres, scales)
        apart = []
        for label in np.unique(fold):
            others = targets[centre_fold != label]
            apart.append(cKDTree(others if len(others) else targets).query(points[fold[measured] == label])[0])
        index = np.concatenate(apart)
        lower, upper = np.quantile(index, [0.25, 0.75])
        return cls(predictors, centres, scales, float(min(upper + 1.5 * (upper - lower), index.max())))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return each cell's index, and 1 where that is within the limit."""
        index = np.empty(values.shape[1])
        for start in range(0, len(index), 2**13):
            checkpoint()
            part = slice(start, start + 2**13)
            index[part] = self._tree.query(_points(self.predictors, values[:, part], self.scales))[0]
        return np.array([index, index <= self.limit])

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(_points(self.predictors, self.centres, self.scales))


def _points(predictors: Sequence[Predictor], values: np.ndarray, scales: np.ndarray) -> np.ndarray:
    columns = [
        scale * (row == np.arange(len(predictor.levels))[:, None] if predictor.levels else row[None])
        for predictor, row, scale in zip(predictors, values, scales)
        if scale > 0
    ]
    return np.vstack(columns).T
