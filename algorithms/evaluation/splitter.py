"""Spatial block folds as a scikit-learn splitter."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator

from .. import defaults
from ..errors import InputError
from ..geodesy import WGS84, crs_from_text, equal_area_xy_km
from ..learners.validation import as_frame, read_labels
from ..samples.folds import FoldSettings, assign_folds, splits
from ..samples.samples import Samples
from ..tables.table import Table


class SpatialBlockKFold(BaseCrossValidator):
    """Cross-validation folds of whole spatial blocks, so that test rows lie apart from training rows.

    These are the folds of “Assign folds”. The edges of blocks run through the gaps between clusters of presences,
    and each fold holds both classes. If that takes fewer folds than `n_splits`, there is a warning. The folds
    depend on no seed, nor on the order of the rows.

    Parameters
    ----------
    coordinates : array-like of shape (n_samples, 2)
        Longitude and latitude, or x and y, of each row. The columns of a data frame may be in either order if
        their names tell which is which.
    n_splits : int, default=5
        The number of folds.
    block_km : float, default=0
        The size of a block. 0 takes it from the autocorrelation of `X` and the size of the study area.
    crs : str, default=""
        The coordinates' system, such as "EPSG:32629". Without it they are degrees if they can be, and else metres.

    Examples
    --------
    >>> import numpy as np
    >>> towns = np.repeat([[0, 40], [5, 45], [10, 50]], 4, axis=0)
    >>> folds = SpatialBlockKFold(towns, n_splits=3, block_km=100)
    >>> [test.tolist() for train, test in folds.split(y=[0, 1] * 6)]
    [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]
    """

    def __init__(
        self, coordinates: ArrayLike, n_splits: int = defaults.FOLDS, block_km: float = 0, crs: str = ""
    ) -> None:
        self.coordinates = coordinates
        self.n_splits = n_splits
        self.block_km = block_km
        self.crs = crs

    def split(
        self, X: ArrayLike | None = None, y: ArrayLike | None = None, groups: object = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the training and test rows of each fold. Without `y`, the folds balance the rows as a whole."""
        folds = splits(self._assign(X, y))
        if len(folds) < self.n_splits:
            message = f"There are {len(folds)} folds, not {self.n_splits}: with more, one would have too few records."
            warnings.warn(message, stacklevel=2)
        yield from folds

    def get_n_splits(self, X: ArrayLike | None = None, y: ArrayLike | None = None, groups: object = None) -> int:
        """Return the number of folds that `split` gives for these data or, without data, `n_splits`."""
        return self.n_splits if X is None and y is None else int(self._assign(X, y).max())

    def _assign(self, X: ArrayLike | None, y: ArrayLike | None) -> np.ndarray:
        """Return each row's fold, numbered from 1."""
        if self.n_splits < 2 or self.block_km < 0:
            raise InputError("n_splits must be 2 or more, and block_km 0 or more.")
        points, xy_km = self._positions()
        frame = pd.DataFrame(index=range(len(points))) if X is None else pd.DataFrame(X)
        if len(frame) != len(points):
            raise InputError(f"X has {len(frame):,} rows, but there are {len(points):,} coordinates. Give one a row.")
        # A pipeline may fill in missing values later. Such columns play no part in the size of the blocks.
        frame = as_frame(frame.replace([np.inf, -np.inf], np.nan).dropna(axis=1))
        rows = np.arange(len(frame))
        if y is None:
            # Every row counts once for each class.
            rows, labels = np.tile(rows, 2), np.repeat([1, 0], len(rows))
        else:
            labels = read_labels(y, len(rows))[1].astype(int)
        order = np.lexsort((points.y[rows], points.x[rows], -labels))
        rows, fold = rows[order], np.empty(len(frame), int)
        samples = Samples(frame.iloc[rows], labels[order], None, xy_km[rows], None, rows)
        fold[rows] = assign_folds(samples, FoldSettings("blocks", self.n_splits, self.block_km), 0).fold
        return fold

    def _positions(self) -> tuple[Table, np.ndarray]:
        """Return the points, and their positions in km on a plane."""
        given, crs = self.coordinates, self.crs and crs_from_text(self.crs)
        points = Table.from_columns(given.rename(columns=str), crs) if isinstance(given, pd.DataFrame) else None
        if points is None or not points.placed.any():
            pairs = np.asarray(given, float)
            if pairs.ndim != 2 or pairs.shape[1] != 2:
                raise InputError(f"The coordinates have the shape {pairs.shape}. Give two columns: x, and then y.")
            points = Table(pd.DataFrame(), pairs[:, 0], pairs[:, 1], crs)
        xy_km = np.column_stack([points.x, points.y]) / 1000
        if points.placed.all() and (crs or points.looks_like_degrees()):
            xy_km = equal_area_xy_km(points.x, points.y, crs or WGS84)
        if not np.isfinite(xy_km).all() or (not crs and points.looks_like_degrees() and np.abs(points.y).max() > 90):
            raise InputError("Some coordinates are missing or impossible. Give longitude first, or the true `crs`.")
        return points, xy_km
