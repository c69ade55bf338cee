"""The base class of the selectors, and the two simplest ones."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..errors import InputError
from ..learners.base import Learner
from ..learners.validation import TableEstimator, has_names, read_labels, read_training, require_both_classes
from ..samples.samples import Samples
from ..text import listing

CONSTANT = "It has the same value in every row."
ALWAYS_KEPT = "It is always kept."


class Selector(TransformerMixin, TableEstimator):
    """A scikit-learn transformer that keeps some of the predictors. A subclass implements `_select`.

    The names in `keep` are never dropped. Predictors that are constant over the `uninformative` rows
    ("all", or "presences") are dropped first. The columns of an array are named x0, x1 and so on.

    Attributes
    ----------
    selected_ : list of str
        The names of the kept predictors.
    reasons_ : dict
        Why each predictor is in or out.
    """

    method_name: ClassVar[str]
    # Whether the method needs `y`, whatever `uninformative` is.
    supervised: ClassVar[bool] = True
    # The words that each of these settings may be.
    choices: ClassVar[Mapping[str, Collection[str]]] = {}
    keep: Sequence[str] = ()
    uninformative: str = "all"

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Selector:
        """Select among the columns of `X`, and return the selector.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_features)
            The predictors, with no missing values. Columns of text or of the category dtype are categorical.
        y : array-like of shape (n_samples,)
            Any two labels, of which the one that sorts last marks the presences. Screens and PCA ignore it.
        sample_weight : array-like of shape (n_samples,), optional
            The weight of each row within its class. Rows of weight 0 are left out.
        groups : array-like of shape (n_samples,), optional
            Each row's fold, for the methods that cross-validate. By default, their folds are random.
        """
        frame, weight, rows = read_training(X, sample_weight)
        present = read_labels(y, len(frame))[1] if self._needs_labels else np.zeros(len(frame), bool)
        if self._needs_labels:
            require_both_classes(present[rows])
        if groups is not None and np.shape(groups) != present.shape:
            raise InputError(f"groups must be {len(frame):,} labels, one for each row.")
        if isinstance(self.keep, str) or not set(self.keep) <= set(frame.columns):
            raise InputError(f"keep is {self.keep!r}. Give a list of names from {listing(frame.columns)}.")
        fold = None if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
        self.fit_samples(Samples(frame, present.astype(int), weight, None, fold, np.arange(len(frame))).take(rows))
        self._set_columns(frame.columns, has_names(X))
        return self

    def fit_samples(self, samples: Samples) -> Selector:
        """Select among the samples' predictors, and return the selector."""
        self._start(samples)
        self.selected_ = self._select(samples)
        self.reasons_.update(dict.fromkeys(self.keep, ALWAYS_KEPT))
        return self

    @property
    def uses_response(self) -> bool:
        """Whether the choice depends on which rows are presences, and so flatters a score on the same rows."""
        return True

    def adapt(self, learner: Learner) -> Learner:
        """Return the learner to fit on the selected predictors."""
        return learner

    def transform(self, X: ArrayLike) -> pd.DataFrame | np.ndarray:
        """Return the kept columns in their training order: as a data frame if `X` is one, and else as an array."""
        names = self._kept()
        frame = self._transform(self._read(X, names))
        return frame if isinstance(X, pd.DataFrame) else frame.to_numpy(float)

    def get_support(self, indices: bool = False) -> np.ndarray:
        """Return whether each training column is kept or, with `indices`, the positions of those that are."""
        names = self._kept()
        mask = np.isin(self._columns, names)
        return np.flatnonzero(mask) if indices else mask

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """Return the names of the columns that `transform` gives. `input_features` names those of an array."""
        mask = self.get_support()
        names = np.array(self._columns if input_features is None else input_features, object)
        if len(names) != len(mask):
            raise InputError(f"input_features should have length equal to the number of features, {len(mask)}.")
        if (names != getattr(self, "feature_names_in_", names)).any():
            raise InputError("input_features is not equal to feature_names_in_. Leave it out.")
        return names[mask]

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        if self._needs_labels:
            tags.target_tags.required, tags.classifier_tags = True, ClassifierTags(multi_class=False)
        return tags

    def _more_tags(self) -> dict[str, bool]:
        """Return the tags as scikit-learn reads them before version 1.6."""
        return {"binary_only": self._needs_labels, "requires_y": self._needs_labels}

    @property
    def _needs_labels(self) -> bool:
        return self.supervised or self.uninformative == "presences"

    def _start(self, samples: Samples) -> None:
        """Check the settings, and forget any earlier fit."""
        for name, words in {"uninformative": ("all", "presences"), **self.choices}.items():
            given = getattr(self, name)
            for word in [given] if isinstance(given, str) else given:
                if word not in words:
                    raise InputError(f"“{word}” is no choice for {name}. Choose from {', '.join(words)}.")
        self.reasons_: dict[str, str] = {}
        self._set_columns(samples.names)

    def _kept(self) -> list[str]:
        """Return the kept names in the table's order, so that the order of choosing never changes a model."""
        check_is_fitted(self, "selected_")
        return [name for name in self._columns if name in self.selected_]

    def _transform(self, kept: pd.DataFrame) -> pd.DataFrame:
        return kept

    def _select(self, samples: Samples) -> list[str]:
        """Return the names to keep, and record in `reasons_` why each name is in or out."""
        raise NotImplementedError

    def _varying(self, samples: Samples) -> list[str]:
        """Return the predictors that are not constant or must be kept, or else the first."""
        X = samples.X[samples.y == 1] if self.uninformative == "presences" else samples.X
        names = [name for name in samples.names if name in self.keep or X[name].nunique() > 1] or samples.names[:1]
        reason = "It has the same value at every presence." if self.uninformative == "presences" else CONSTANT
        self.reasons_.update({name: reason for name in samples.names if name not in names})
        return names


class KeepAll(Selector):
    """A selector that keeps every predictor."""

    method_name = "none"
    supervised = False

    def _select(self, samples: Samples) -> list[str]:
        self.reasons_ = dict.fromkeys(samples.names, "No selection was asked for.")
        return samples.names


class Informative(Selector):
    """A selector that drops only the predictors that do not vary."""

    method_name = "informative"
    supervised = False

    def __init__(self, keep: Sequence[str] = (), uninformative: str = "all") -> None:
        self.keep = keep
        self.uninformative = uninformative

    def _select(self, samples: Samples) -> list[str]:
        names = self._varying(samples)
        self.reasons_.update(dict.fromkeys(names, "It varies."))
        return names
