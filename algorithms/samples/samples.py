"""The samples table that every selector and learner works on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from .. import defaults
from ..errors import InputError
from ..rasters.labels import Labels
from ..text import count, listing


@dataclass(frozen=True)
class Samples:
    """Complete rows in canonical order, so that the input's order never changes a result.

    `X` has a float or categorical column for each predictor, sorted by name. `xy_km` holds positions
    in km on an equal-area plane, and `lonlat` as longitude and latitude. `source` is each row's position
    in the table it came from.
    """

    X: pd.DataFrame
    y: np.ndarray
    weight: np.ndarray | None
    xy_km: np.ndarray | None
    fold: np.ndarray | None
    source: np.ndarray
    absence_type: str = "background"
    fold_method: str = ""
    lonlat: np.ndarray | None = None
    # How far the predictors resemble themselves, once the folds have measured it.
    autocorrelation_range_km: float | None = None
    # The predictors at cells of a much wider area, for a learner that can use them.
    wider: pd.DataFrame | None = None
    labels: Labels = field(default_factory=Labels)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def names(self) -> list[str]:
        return list(self.X.columns)

    @property
    def categorical(self) -> list[str]:
        return [name for name, kind in self.X.dtypes.items() if isinstance(kind, pd.CategoricalDtype)]

    @property
    def presences(self) -> int:
        return int(self.y.sum())

    @property
    def row_weights(self) -> np.ndarray:
        """`weight`, or ones if the table has none."""
        return np.ones(len(self)) if self.weight is None else self.weight

    def take(self, rows: np.ndarray) -> Samples:
        arrays = {key: value[rows] for key, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, X=self.X.iloc[rows], **arrays)  # type: ignore[arg-type]

    def keep(self, names: Sequence[str]) -> Samples:
        return replace(self, X=self.X[[name for name in self.names if name in names]])

    def repeated(self) -> np.ndarray:
        """Return which rows repeat a cell: they match an earlier row in class and predictors, and lie near it."""
        keys = self.X.set_axis(range(self.X.shape[1]), axis=1).assign(y=self.y)
        if self.xy_km is None:
            return keys.duplicated().to_numpy()
        group = keys.groupby(list(keys.columns), observed=True).ngroup().to_numpy()
        first = np.unique(group, return_index=True)[1][group]
        near = np.linalg.norm(self.xy_km - self.xy_km[first], axis=1) <= np.ptp(self.xy_km, axis=0).max() / 10
        return near & (first != np.arange(len(self)))

    def describe(self) -> str:
        zeros = count(len(self) - self.presences, "absence" if self.absence_type == "absences" else "background point")
        return f"{count(self.presences, 'presence')} and {zeros}"

    def require_enough(self) -> None:
        """Fail unless a model can be fitted."""
        if min(self.presences, len(self) - self.presences) < defaults.MIN_PRESENCES:
            remedy = "Add records." if self.presences < defaults.MIN_PRESENCES else "Use “Draw pseudo-absences”."
            raise InputError(
                f"There are too few rows: {self.describe()}. "
                f"A model needs at least {defaults.MIN_PRESENCES} of each. {remedy}"
            )
        if all(self.X[name].nunique() == 1 for name in self.names):
            raise InputError(f"No predictor varies over the samples ({listing(self.names)}). Add predictors that do.")


def concatenate_samples(first: Samples, second: Samples) -> Samples:
    """Return the rows of both, without positions or folds, since those of two tables do not compare."""
    X = pd.concat([first.X, second.X], ignore_index=True).astype(dict.fromkeys(first.categorical, "category"))
    return Samples(X, np.append(first.y, second.y), None, None, None, np.arange(len(X)), second.absence_type)


def is_categorical(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)
