"""What a model keeps of its training rows: summaries from which no record's cell can be read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from .base import Arrays
from .pooling import MIN_GROUP_ROWS
from .predictors import Predictor

_SQUARES_ACROSS = 16


@dataclass(frozen=True)
class Training:
    """Summaries of the training rows. Each array but `places` has an entry or a row for each encoded predictor.

    `marginals` stands for each predictor's distribution, and `centres` for the rows themselves. `typical` is the
    mean or commonest class at the presences. `scales` and `limit` define the area of applicability. `places` holds
    the longitude and latitude of some squares, and `place_values` the usual value in each.
    """

    marginals: np.ndarray
    centres: np.ndarray
    typical: np.ndarray
    scales: np.ndarray
    limit: np.ndarray
    places: np.ndarray
    place_values: np.ndarray

    @classmethod
    def from_arrays(cls, arrays: Arrays, predictors: Sequence[Predictor]) -> Training:
        """Return the summaries in a file's arrays, or raise ValueError if they are impossible."""
        training, count = cls(**arrays), len(predictors)
        if any(array.dtype.kind != "f" for array in arrays.values()):
            raise ValueError("its training summary holds the wrong kind of number")
        tables = training.marginals, training.centres, training.typical[:, None]
        shapes = training.scales.shape, training.limit.shape, training.places.shape, training.place_values.shape
        places = len(training.places)
        if shapes != ((count,), (), (places, 2), (count, places)) or any(
            table.ndim != 2 or len(table) != count or not table.size for table in tables
        ):
            raise ValueError("its training summary does not match its predictors")
        if not all(all(map(is_within, predictors, table)) for table in tables):
            raise ValueError("its training summary lies outside its predictors' ranges")
        if min(training.scales.min(), float(training.limit)) < 0 or not 0 < training.scales.max() < 1e100:
            raise ValueError("its area of applicability is impossible")
        return training

    def reference(self, predictors: Sequence[Predictor], rows: int, seed: int = 0) -> np.ndarray:
        """Return made-up rows that stand for the study area: centres, spread out to the real distributions."""
        shares = rankdata(self.centres, axis=1) / (self.centres.shape[1] + 1)
        spread = [
            centres if predictor.levels else np.quantile(marginal, share)
            for predictor, centres, marginal, share in zip(predictors, self.centres, self.marginals, shares)
        ]
        return np.array(spread)[:, np.random.default_rng(seed).permutation(shares.shape[1])[:rows]]


def typical_values(predictors: Sequence[Predictor], values: np.ndarray) -> np.ndarray:
    """Return each predictor's mean over the encoded rows, or its commonest class."""
    typical = [np.bincount(row.astype(int)).argmax() if p.levels else row.mean() for p, row in zip(predictors, values)]
    return np.array(typical, float)


def coarse_places(degrees: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres of the squares of a coarse lattice that hold several rows, and the usual values there.

    A usual value is the mean of the middle half. The lattice lies on round degrees, whatever the rows.
    """
    distinct = np.unique(degrees, axis=0, return_index=True)[1]
    degrees, values = degrees[distinct], values[:, distinct]
    if len(degrees) < MIN_GROUP_ROWS:
        return np.empty((0, 2)), values[:, :0]
    across = min(_SQUARES_ACROSS, np.sqrt(len(degrees) / (2 * MIN_GROUP_ROWS)))
    size = 2 ** np.round(np.log2(np.ptp(degrees, axis=0).max() / across))
    squares, square, counts = np.unique(np.floor(degrees / size), axis=0, return_inverse=True, return_counts=True)
    table, square = pd.DataFrame(values.T), square.ravel()
    rank = table.groupby(square).rank(method="first").sub(0.5).div(counts[square], axis=0)
    usual = table.where((rank >= 0.25) & (rank <= 0.75)).groupby(square).mean().to_numpy()
    return (squares[counts >= MIN_GROUP_ROWS] + 0.5) * size, usual[counts >= MIN_GROUP_ROWS].T


def is_within(predictor: Predictor, row: np.ndarray) -> bool:
    """Return whether encoded values are among the predictor's classes, or within its range."""
    if predictor.levels:
        return bool(np.isin(row, np.arange(len(predictor.levels))).all())
    slack = 1e-6 * max(abs(predictor.low), abs(predictor.high), 1)
    return bool(predictor.low - slack <= row.min() and row.max() <= predictor.high + slack)
