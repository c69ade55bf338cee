"""The base class of the learners, and their helpers for weights, rows and arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from ..errors import InputError
from ..runtime.monitor import checkpoint
from . import find_learner
from .predictors import UNSEEN, Predictor, encode, encoded
from .validation import TableEstimator, has_names, read_labels, read_training, require_both_classes

Arrays = dict[str, np.ndarray]


class Learner(ClassifierMixin, TableEstimator):
    """The base of Redstart's classifiers of presence against absence or background.

    A subclass turns training data into plain arrays (`_fit`), gets ready to predict from those arrays alone
    (`_prepare`), and predicts (`_predict`). A saved model thus runs the very code that a fresh one does. All three work
    on encoded arrays of predictors × rows, and give an unseen level a neutral effect.
    """

    method_name: ClassVar[str]
    # Rows predicted at once: few enough to stay in the processor's cache, and to cancel promptly.
    chunk: ClassVar[int] = 2**15

    # Whether equal rows are predicted once. That suits a slow learner that is flat beyond the training range.
    skips_duplicates: ClassVar[bool] = False
    # What `link` gives, for reports.
    link_name: ClassVar[str] = "suitability"

    @property
    def title(self) -> str:
        """The learner's name in reports."""
        return find_learner(self.method_name).title

    @property
    def core(self) -> Learner:
        """The learner that takes `core_values`. Only one that transforms its inputs has another."""
        return self

    def core_values(self, values: np.ndarray) -> np.ndarray:
        """Return encoded rows as `core` takes them."""
        return values

    def link(self, values: np.ndarray) -> np.ndarray:
        """Return predictions on the scale on which the model's terms add up."""
        return self.predict_encoded(values)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Learner:
        """Fit the learner, and return it.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_features)
            The predictors, with no missing values. Columns of text or of the category dtype are categorical.
        y : array-like of shape (n_samples,)
            Any two labels. The one that sorts last, such as 1, True or "present", marks the presences.
        sample_weight : array-like of shape (n_samples,), optional
            The weight of each row within its class. Rows of weight 0 are left out.
        """
        frame, weight, rows = read_training(X, sample_weight)
        classes, present = read_labels(y, len(frame))
        self.fit_encoded(*encoded(frame.iloc[rows]), present[rows], weight[rows])
        self.classes_ = classes
        self._set_columns(frame.columns, has_names(X))
        return self

    def fit_encoded(
        self, predictors: Sequence[Predictor], values: np.ndarray, present: np.ndarray, weight: np.ndarray
    ) -> Learner:
        """Fit to an array of predictors × rows, as `encode` gives it, and return the learner."""
        require_both_classes(present)
        if not np.isfinite(values).all():
            raise InputError("Some predictor values are missing. Leave out those rows.")
        checkpoint()
        self.predictors_ = list(predictors)
        return self.restore(predictors, self._fit(values, present, weight))

    def restore(self, predictors: Sequence[Predictor], arrays: Mapping[str, np.ndarray]) -> Learner:
        """Take on the fitted state that these arrays describe, and return the learner."""
        self.predictors_ = list(predictors)
        self.arrays_ = dict(arrays)
        self.classes_ = np.array([0, 1])
        self._set_columns([predictor.name for predictor in predictors])
        self._prepare(self.arrays_)
        return self

    def without_rows(self, values: np.ndarray) -> Learner:
        """Return a learner that predicts alike, and whose arrays hold none of these encoded training rows."""
        return self

    def calibrated(self, line: np.ndarray) -> Learner:
        """Return a copy that gives probabilities, by a line from the log odds of its suitability to theirs."""
        return clone(self).restore(self.predictors_, {**self.arrays_, "calibration": line})

    def calibrate(self, scores: np.ndarray) -> np.ndarray:
        """Return raw suitability on the learner's own scale."""
        return apply_calibration(scores, self.arrays_["calibration"]) if "calibration" in self.arrays_ else scores

    def fit_beyond(self, presences: pd.DataFrame, wider: pd.DataFrame) -> Learner:
        """Learn from cells of a much wider area where the species is not to be expected. Only the ensemble does."""
        return self

    def predict_encoded(self, values: np.ndarray) -> np.ndarray:
        """Return the suitability of encoded rows. For speed, it does not check that they are complete."""
        return self.calibrate(self._suitability(values))

    def _suitability(self, values: np.ndarray) -> np.ndarray:
        """Return the suitability of encoded rows before any calibration."""
        if self.skips_duplicates and values.shape[1] > 2000:
            # Whole-number climate, classes and cells beyond the training range often repeat.
            clamped = (row if p.levels else row.clip(p.low, p.high) for p, row in zip(self.predictors_, values))
            codes, distinct = pd.factorize(row_keys(clamped))
            if len(distinct) < 0.9 * len(codes):
                example = np.empty(len(distinct), np.intp)
                example[codes] = np.arange(len(codes))
                return self._in_chunks(values[:, example])[codes]
        return self._in_chunks(values)

    def _in_chunks(self, values: np.ndarray) -> np.ndarray:
        result = np.empty(values.shape[1])
        for start in range(0, len(result), self.chunk):
            checkpoint()
            result[start : start + self.chunk] = self._predict(values[:, start : start + self.chunk])
        return result

    def recode(self, values: np.ndarray, predictors: Sequence[Predictor]) -> np.ndarray:
        """Return rows that were encoded with the levels of `predictors`, such as another fold's, in its own codes."""
        values = values.copy()
        for row, own, other in zip(values, self.predictors_, predictors):
            if own.levels != other.levels:
                row[:] = np.append(own.codes(np.array(other.levels)), UNSEEN)[row.astype(int)]
        return values

    def suitability(self, X: ArrayLike) -> np.ndarray:
        """Return the suitability of each row. A missing or infinite value is an error."""
        check_is_fitted(self, "arrays_")
        return self.predict_encoded(encode(self._read(X, self._columns), self.predictors_))

    def training_suitability(self, X: pd.DataFrame) -> np.ndarray:
        """Return `training_scores` of the table that the learner was fitted to."""
        return self.training_scores(encode(X, self.predictors_))

    def training_scores(self, values: np.ndarray) -> np.ndarray:
        """Return scores of the encoded training rows, for setting thresholds. Forests give out-of-bag ones."""
        return self.predict_encoded(values)

    def rescorer(self, values: np.ndarray) -> Callable[[int, np.ndarray], np.ndarray]:
        """Return a function that scores the rows with one predictor's values replaced, by one row of them or by
        several.

        Only the order of scores counts.
        """

        def rescore(index: int, rows: np.ndarray) -> np.ndarray:
            changed = np.tile(values, rows.size // max(values.shape[1], 1))
            changed[index] = rows.ravel()
            return self.predict_encoded(changed).reshape(rows.shape)

        return rescore

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return a column for each of `classes_`: one minus the suitability, and the suitability."""
        suitability = self.suitability(X)
        return np.column_stack([1 - suitability, suitability])

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the label of presence where the suitability is over 0.5, and the other label elsewhere."""
        present = self.suitability(X) > 0.5
        return self.classes_[present.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _more_tags(self) -> dict[str, bool]:
        """Return the tags as scikit-learn reads them before version 1.6."""
        return {"binary_only": True}

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        """Return the arrays that describe a model of the encoded rows."""
        raise NotImplementedError

    def _prepare(self, arrays: Arrays) -> None:
        """Check the arrays, raising ValueError, and derive whatever `_predict` needs."""

    def _predict(self, values: np.ndarray) -> np.ndarray:
        """Return the suitability of one chunk of encoded rows."""
        raise NotImplementedError


def log_odds(scores: np.ndarray) -> np.ndarray:
    """Return the log odds of suitability. A forest's votes tell nothing finer than about one in a thousand."""
    return logit(0.001 + 0.998 * scores.clip(0, 1))


def apply_calibration(scores: np.ndarray, line: np.ndarray) -> np.ndarray:
    """Return probabilities from suitability, by the intercept and slope of a line in log odds."""
    intercept, slope = line
    return expit(intercept + slope * log_odds(scores))


def row_keys(values: Iterable[np.ndarray]) -> np.ndarray:
    """Return a 64-bit hash of each row, which equal rows share."""
    key: Any = np.uint64(0)
    for row in values:
        key = (key ^ (row + 0.0).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    return key


def balanced(present: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return weights under which each class sums to the size of the smaller one."""
    size = min(present.sum(), (~present).sum())
    return weight * size / np.where(present, weight[present].sum(), weight[~present].sum())


def arrays_with_prefix(folder: str, arrays: Arrays) -> Arrays:
    """Return the arrays that a composite learner stored for one of its parts."""
    return {key.split("/", 1)[1]: array for key, array in arrays.items() if key.startswith(f"{folder}/")}


def subsample_per_class(y: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Return the numbers of random rows: at most `most` zeros, then at most `most` presences."""
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.permutation(np.flatnonzero(y == label))[:most] for label in (0, 1)])
