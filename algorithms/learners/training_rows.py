"""The training rows that a model file of format 1 holds, in place of the summaries of later formats."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..samples.samples import Samples
from .base import Arrays
from .predictors import Predictor, decode
from .training import is_within, typical_values


@dataclass(frozen=True)
class TrainingRows:
    """The training rows of a model of format 1, with the interface of `Training`.

    `values` is encoded predictors × rows. The rows `probes` are zeros whose place is kept in `degrees`.
    """

    predictors: Sequence[Predictor]
    values: np.ndarray
    present: np.ndarray
    weight: np.ndarray
    fold: np.ndarray
    probes: np.ndarray
    degrees: np.ndarray

    @classmethod
    def from_arrays(cls, arrays: Arrays, predictors: Sequence[Predictor]) -> TrainingRows:
        """Return the rows in a file's arrays, or raise ValueError if they are impossible."""
        training = cls(predictors, **arrays)
        rows = len(training.present)
        shapes = [array.shape for array in (training.values, training.weight, training.fold, training.degrees)]
        if shapes != [(len(predictors), rows), (rows,), (rows,), (len(training.probes), 2)]:
            raise ValueError("its training rows differ in length")
        if training.present.dtype != bool or not 0 < training.present.sum() < rows:
            raise ValueError("its training rows lack a class")
        kinds = "".join(array.dtype.kind for array in list(vars(training).values())[1:])
        if training.present.ndim != 1 or not re.fullmatch("fb[fi][fi]if", kinds):
            raise ValueError("its training rows hold the wrong kind of number")
        if not all(map(is_within, predictors, training.values)):
            raise ValueError("its training rows lie outside its predictors' ranges")
        weighed = all(0 < training.weight[training.present == side].sum() < 1e100 for side in (False, True))
        if not weighed or training.weight.min() < 0:
            raise ValueError("its training weights are impossible")
        if training.fold.min() == training.fold.max():
            raise ValueError("its training rows are all in one fold")
        if training.probes.ndim != 1 or ((training.probes < 0) | (training.probes >= rows)).any():
            raise ValueError("its probes are not among its training rows")
        return training

    @property
    def marginals(self) -> np.ndarray:
        return self.values

    @property
    def typical(self) -> np.ndarray:
        return typical_values(self.predictors, self.values[:, self.present])

    @property
    def places(self) -> np.ndarray:
        return self.degrees

    @property
    def place_values(self) -> np.ndarray:
        return self.values[:, self.probes]

    def samples(self) -> Samples:
        """Return the rows as samples without positions."""
        X, rows = decode(self.values, self.predictors), np.arange(len(self.present))
        return Samples(X, self.present.astype(int), self.weight, None, self.fold, rows)

    def holds(self, values: np.ndarray) -> np.ndarray:
        """Return whether each row equals a training presence, as far as a float32 raster or a CSV file keeps values."""
        seen = self.values[:, self.present]
        scale = np.abs(self.values).max(axis=1, keepdims=True) + 1e-30
        return np.isfinite(cKDTree((seen / scale).T).query((values / scale).T, distance_upper_bound=1e-6, p=np.inf)[0])

    def reference(self, predictors: Sequence[Predictor], rows: int, seed: int = 0) -> np.ndarray:
        """Return the values of some zeros, which stand for the study area."""
        return self.values[:, np.random.default_rng(seed).permutation(np.flatnonzero(~self.present))[:rows]]
