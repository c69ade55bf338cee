"""Correlations among the continuous predictors."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, leaves_list, linkage
from scipy.stats import rankdata

from .. import defaults
from ..runtime.monitor import checkpoint
from ..samples.samples import Samples, is_categorical


def correlations(X: pd.DataFrame, method: str = "spearman") -> pd.DataFrame:
    """Return Spearman's or Pearson's matrix for the continuous predictors that vary."""
    names = [name for name in X.columns if not is_categorical(X[name]) and np.ptp(X[name].to_numpy()) > 0]
    values = np.empty((len(names), len(X)))
    for row, name in zip(values, names):
        checkpoint()
        row[:] = rankdata(X[name]) if method == "spearman" else X[name]
        row -= row.mean()
        row /= np.linalg.norm(row)
    return pd.DataFrame(np.clip(values @ values.T, -1, 1), index=names, columns=names)


def quick_correlations(samples: Samples) -> pd.DataFrame:
    """Return Spearman's matrix from at most 3,000 evenly spaced rows, which is enough to group predictors."""
    return correlations(samples.X.iloc[:: len(samples) // 3000 + 1])


@dataclass(frozen=True)
class Correlations:
    """The matrices of a sample, which can stand in for its rows as a `reference`."""

    pearson: pd.DataFrame
    spearman: pd.DataFrame

    @classmethod
    def of(cls, X: pd.DataFrame) -> Correlations:
        """Return both matrices of a table's numeric columns."""
        numbers = X.select_dtypes("number")
        return cls(correlations(numbers, "pearson"), correlations(numbers, "spearman"))


def correlation_matrix(samples: Samples, reference: pd.DataFrame | Correlations | None, method: str) -> pd.DataFrame:
    """Return the matrix for the samples' predictors, on the `reference` rows if there are any."""
    categorical = samples.categorical
    names = [name for name in samples.names if name not in categorical]
    if isinstance(reference, Correlations):
        matrix = getattr(reference, method)
        varying = [name for name in names if name in matrix]
        return matrix.loc[varying, varying]
    return correlations((samples.X if reference is None else reference)[names], method)


@dataclass(frozen=True)
class Clustering:
    """Predictors in an `order` that puts alike ones together, and in `groups` of a high mean |r|."""

    order: list[str]
    groups: list[list[str]]


def cluster_predictors(matrix: pd.DataFrame) -> Clustering:
    """Cluster a correlation matrix by average linkage on 1 − |r|, and cut it at the usual threshold."""
    names = matrix.index
    if len(names) < 2:
        return Clustering(list(names), [[name] for name in names])
    tree = linkage(1 - np.abs(matrix.to_numpy()[np.triu_indices(len(names), 1)]), "average")
    groups = names.groupby(fcluster(tree, 1 - defaults.CORRELATION_THRESHOLD, "distance"))
    return Clustering(list(names[leaves_list(tree)]), [list(group) for group in groups.values()])


def correlated_pairs(matrix: pd.DataFrame, threshold: float = 0) -> pd.DataFrame:
    """Return the pairs with |r| at or over the threshold, strongest first."""
    first, second = np.triu_indices(len(matrix), 1)
    table = pd.DataFrame(
        {"first": matrix.index[first], "second": matrix.index[second], "r": matrix.to_numpy()[first, second]}
    )
    return table[table["r"].abs() >= threshold].sort_values("r", key=lambda r: -r.abs(), kind="stable")


def inflation_factors(pearson: pd.DataFrame) -> pd.Series:
    """Return each predictor's 1 / (1 − R²) on the others. Exact dependence gives about 1e9 or more."""
    inverse = np.linalg.inv(pearson.to_numpy() + 1e-10 * np.eye(len(pearson)))
    return pd.Series(np.diag(inverse), index=pearson.index)


def strongest_pair(matrix: pd.DataFrame, keep: Collection[str] = ()) -> tuple[str, str, float] | None:
    """Return the pair with the highest |r| that has a member to drop: that member, its partner, and r.

    The member to drop is the one that is more correlated with the rest.
    """
    strength, kept = np.round(np.abs(matrix.to_numpy()), 12), matrix.index.isin(list(keep))
    eligible = np.where(np.eye(len(matrix), dtype=bool) | np.outer(kept, kept), -1, strength)
    if eligible.max(initial=-1) < 0:
        return None
    stay, drop = sorted(np.unravel_index(eligible.argmax(), eligible.shape))
    if kept[drop] or (not kept[stay] and strength[stay].sum() > strength[drop].sum() + 1e-9):
        stay, drop = drop, stay
    return matrix.index[drop], matrix.index[stay], float(matrix.iloc[stay, drop])
