"""What every selector shares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from ..learners.base import Learner
from ..samples.samples import Samples

CONSTANT = "It has the same value in every row."
ALWAYS_KEPT = "It is always kept."


class Selector(TransformerMixin, BaseEstimator):
    """After fitting, `selected_` lists the kept names and `reasons_` says why each name is in or out.

    The names in `keep` are never dropped. Predictors that are constant over `uninformative` rows
    ("all", or "presences") are dropped first.
    """

    method_name: ClassVar[str]
    keep: Sequence[str] = ()
    uninformative: str = "all"

    def fit(
        self, X: pd.DataFrame, y: np.ndarray, sample_weight: np.ndarray | None = None, groups: np.ndarray | None = None
    ) -> Selector:
        """`groups` are folds, for the selectors that cross-validate."""
        return self.fit_samples(Samples(X, np.asarray(y), sample_weight, None, groups, np.arange(len(X))))

    def fit_samples(self, samples: Samples) -> Selector:
        self.reasons_: dict[str, str] = {}
        self.selected_ = self._select(samples)
        self.reasons_.update(dict.fromkeys(self.keep, ALWAYS_KEPT))
        return self

    @property
    def uses_response(self) -> bool:
        """Whether the choice depends on which rows are presences, and so flatters a score on the same rows."""
        return True

    def adapt(self, learner: Learner) -> Learner:
        """The learner to fit on the selected predictors."""
        return learner

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """The kept columns in the table's order, so the order of choosing never changes a model."""
        return X[[name for name in X.columns if name in self.selected_]]

    def _select(self, samples: Samples) -> list[str]:
        raise NotImplementedError

    def _varying(self, samples: Samples) -> list[str]:
        """The predictors that are not constant or must be kept, or else the first."""
        X = samples.X[samples.y == 1] if self.uninformative == "presences" else samples.X
        names = [name for name in samples.names if name in self.keep or X[name].nunique() > 1] or samples.names[:1]
        reason = "It has the same value at every presence." if self.uninformative == "presences" else CONSTANT
        self.reasons_.update({name: reason for name in samples.names if name not in names})
        return names


class KeepAll(Selector):
    method_name = "none"

    def _select(self, samples: Samples) -> list[str]:
        self.reasons_ = dict.fromkeys(samples.names, "No selection was asked for.")
        return samples.names


class Informative(Selector):
    """Drops only the predictors that do not vary."""

    method_name = "informative"

    def __init__(self, keep: Sequence[str] = (), uninformative: str = "all") -> None:
        self.keep = keep
        self.uninformative = uninformative

    def _select(self, samples: Samples) -> list[str]:
        names = self._varying(samples)
        self.reasons_.update(dict.fromkeys(names, "It varies."))
        return names
