"""Dimension reduction as a selection method."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ..learners.base import Learner
from ..learners.components import fit_transform
from ..learners.predictors import encode, encoded
from ..learners.reduced import Reduced
from ..samples.samples import Samples
from . import REDUCTIONS
from .base import Selector


class Reduction(Selector):
    """Replace the continuous predictors by their principal components.

    In a pipeline, `transform` gives the components and then the predictors that pass through. In a `Procedure`
    the learner computes the components (see `adapt`), so that its model takes the original predictors.

    Parameters
    ----------
    method : {"pca", "nlpca"}, default="pca"
        Linear, or hierarchical non-linear, components of the standardised predictors.
    max_predictors : int, default=0
        The number of components. 0 takes as many as explain 95% of the variance.
    keep : list of str, default=()
        Predictors that pass through unchanged, as categorical ones do.
    seed : int, default=0
        The seed of the non-linear fit.

    Attributes
    ----------
    transform_ : Transform
        The fitted components.

    Examples
    --------
    >>> Reduction().fit([[1, 10], [2, 21], [3, 30]]).get_feature_names_out().tolist()
    ['pc1']
    """

    supervised = False
    choices: ClassVar = {"method": REDUCTIONS}

    def __init__(self, method: str = "pca", max_predictors: int = 0, keep: Sequence[str] = (), seed: int = 0) -> None:
        self.method = method
        self.max_predictors = max_predictors
        self.keep = keep
        self.seed = seed

    @property
    def method_name(self) -> str:  # type: ignore[override]
        return self.method

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Selector:
        """Fit the components to the rows that weigh more than 0, and return the selector."""
        super().fit(X, y, sample_weight, groups)
        frame = self._read(X, [name for name in self._kept() if name not in self.keep])
        frame = frame if sample_weight is None else frame[np.asarray(sample_weight) > 0]
        self.transform_ = fit_transform(
            self.method, *encoded(frame.select_dtypes("number")), self.max_predictors, self.seed
        )
        return self

    def adapt(self, learner: Learner) -> Learner:
        settings = learner.get_params(deep=False)
        return Reduced(learner.method_name, settings, self.method, self.max_predictors, list(self.keep), self.seed)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        check_is_fitted(self, "transform_")
        passed = ~np.isin(self._kept(), [predictor.name for predictor in self.transform_.inputs])
        return np.array([*self.transform_.names, *super().get_feature_names_out(input_features)[passed]], object)

    def _transform(self, kept: pd.DataFrame) -> pd.DataFrame:
        check_is_fitted(self, "transform_")
        inputs = self.transform_.inputs
        components = pd.DataFrame(self.transform_.apply(encode(kept, inputs)).T, kept.index, self.transform_.names)
        return pd.concat([components, kept.drop(columns=[predictor.name for predictor in inputs])], axis=1)

    def _select(self, samples: Samples) -> list[str]:
        names = self._varying(samples)
        for name in names:
            self.reasons_[name] = (
                "Categories are not reduced." if name in samples.categorical else "It feeds the components."
            )
        return names
