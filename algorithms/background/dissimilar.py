"""The part of an area whose environment is unlike that at the presences."""

from __future__ import annotations

import numpy as np
from sklearn.covariance import ledoit_wolf

from ..errors import InputError
from ..rasters.stack import RasterStack
from .areas import Area


class Dissimilar:
    """Cells further from the presences' mean, by Mahalanobis distance, than 95% of the presences are."""

    def __init__(self, area: Area, stack: RasterStack, presences: np.ndarray) -> None:
        used = [at for at, name in enumerate(stack.names) if name not in stack.categorical and np.ptp(presences[at])]
        if not used:
            raise InputError("No continuous predictor varies over the presences. Choose another background method.")
        self._area, self._stack, presences = area, stack.subset([stack.names[at] for at in used]), presences[used].T
        self._centre, self._scale = presences.mean(axis=0), presences.std(axis=0)
        # Shrinking the covariance keeps it invertible when predictors are collinear or presences few.
        self._precision = np.linalg.pinv(ledoit_wolf((presences - self._centre) / self._scale)[0])
        self._limit = np.quantile(self._distances(presences), 0.95)
        self.window, self.description = area.window, f"environments unlike the presences' in {area.description}"

    def contains(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        inside = self._area.contains(rows, columns)
        inside[inside] = self._distances(self._stack.values_at(rows[inside], columns[inside]).T) > self._limit
        return inside

    def _distances(self, values: np.ndarray) -> np.ndarray:
        standard = (values - self._centre) / self._scale
        return (standard @ self._precision * standard).sum(axis=1)
