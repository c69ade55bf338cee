"""The checks that learners and selectors make on scikit-learn's arguments `X`, `y` and `sample_weight`.

Some messages hold a phrase that scikit-learn's own estimators use, since its checks look for those.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from ..errors import InputError
from ..samples.samples import is_categorical
from ..text import listing


class TableEstimator(BaseEstimator):
    """An estimator that matches the columns of data frames by name, and those of arrays by position."""

    def _set_columns(self, names: Sequence[str], named: bool = True) -> None:
        """Record the training columns. Unless they were `named`, later tables are matched by position."""
        self._columns = list(names)
        self.n_features_in_ = len(names)
        self.feature_names_in_ = np.array(names, object)
        if not named:
            del self.feature_names_in_

    def _read(self, X: ArrayLike, needed: Sequence[str]) -> pd.DataFrame:
        """Return the `needed` columns of a table to predict or transform."""
        if has_names(X) and hasattr(self, "feature_names_in_"):
            require_columns(X, needed)
            return as_frame(X[list(needed)])  # type: ignore[index, call-overload]
        frame = as_frame(X)
        if frame.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                f"features as input. Give these columns, in this order: {listing(self._columns)}."
            )
        return frame.set_axis(self._columns, axis=1)[list(needed)]


def has_names(X: Any) -> bool:
    """Return whether `X` is a data frame whose columns are all named by text."""
    return isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)


def require_columns(frame: Any, names: Sequence[str]) -> None:
    """Raise an `InputError` unless the frame has these columns."""
    if missing := [name for name in names if name not in frame]:
        raise InputError(f"The table lacks {listing(missing, quote=True)}. Add every predictor of the model.")


def as_frame(X: ArrayLike) -> pd.DataFrame:
    """Return a table of finite numbers and categories. Text becomes categories, and unnamed columns x0, x1…"""
    with config_context(assume_finite=True):
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(check_array(X, dtype=float))
    if not has_names(frame):
        frame = frame.set_axis([f"x{number}" for number in range(frame.shape[1])], axis=1)
    if frame.columns.has_duplicates:
        raise InputError(f"Several columns are named “{frame.columns[frame.columns.duplicated()][0]}”. Rename them.")
    if other := [name for name, column in frame.items() if not _is_ready(column)]:
        frame = pd.DataFrame({**dict(frame.items()), **{name: _numbers_or_categories(frame[name]) for name in other}})
    if incomplete := [
        name
        for name, column in frame.items()
        if (column.isna().any() if is_categorical(column) else not np.isfinite(column.to_numpy()).all())
    ]:
        raise InputError(
            f"Some values of {listing(incomplete, 5, quote=True)} are missing (NaN) or infinite. "
            "Leave out those rows, or fill in the values."
        )
    return frame


def _is_ready(column: pd.Series) -> bool:
    """Return whether a column holds floats, or categories that are numbers or text."""
    if is_categorical(column):
        return column.cat.categories.inferred_type in ("string", "integer", "floating", "boolean")
    return bool(column.dtype == float)


def _numbers_or_categories(column: pd.Series) -> pd.Series:
    if is_categorical(column):
        return column.cat.rename_categories(str)
    if pd.api.types.infer_dtype(column) == "string":
        return column.astype("category")
    if column.dtype.kind not in "mMc":
        try:
            return column.where(column.notna()).astype(float)
        except (TypeError, ValueError):
            pass
    raise InputError(f"The column “{column.name}” is neither numbers nor text. Convert it, or leave it out.")


def read_labels(y: ArrayLike | None, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the two classes in sorted order, and whether each row has the second, which stands for presence."""
    if y is None:
        raise InputError("This method requires y to be passed, but the target y is None. Give a label for each row.")
    labels = column_or_1d(np.asarray(y), warn=True)
    if len(labels) != rows:
        raise InputError(f"X has {rows:,} rows, but y has {len(labels):,}. Give a label for each row.")
    if pd.isna(labels).any() or (labels.dtype.kind == "f" and np.isinf(labels).any()):
        raise InputError("Some labels are missing (NaN) or infinite. Leave out those rows.")
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) > 2:
        raise InputError(
            f"Only binary classification is supported. There are {len(classes):,} labels in y. "
            "Give one label to the presences, and another to the absences or background."
        )
    require_both_classes(codes == 1)
    return classes, codes == 1


def require_both_classes(present: np.ndarray) -> None:
    """Raise an `InputError` unless some rows are presences and some are not."""
    if present.all() or not present.any():
        raise InputError("The training rows hold only one class. Add presences and absences or background.")


def read_training(X: ArrayLike, sample_weight: ArrayLike | None = None) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Return a training table, the weight of each row, and the numbers of the rows that weigh more than 0."""
    frame = as_frame(X)
    if frame.empty:
        raise InputError(f"X has {len(frame)} rows and {frame.shape[1]} columns. Give a table with values.")
    weight = np.ones(len(frame)) if sample_weight is None else np.asarray(sample_weight, float)
    if weight.shape != (len(frame),) or not np.isfinite(weight).all() or weight.min() < 0:
        raise InputError(f"sample_weight must be {len(frame):,} numbers of 0 or more, one for each row.")
    if not weight.any():
        raise InputError("Every sample weight is zero. Give some rows a weight above 0.")
    return frame, weight, np.flatnonzero(weight)
