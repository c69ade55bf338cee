"""A learner that works on principal components, but takes the original predictors."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from . import learner_class
from .base import Arrays, Learner, arrays_with_prefix
from .components import Transform, fit_transform
from .predictors import Predictor


class Reduced(Learner):
    """A learner fitted to components of the continuous predictors.

    `learner` and `settings` describe the inner learner. Categories and the names in `keep` pass through.
    """

    method_name = "reduced"

    def __init__(
        self,
        learner: str = "maxent",
        settings: Mapping[str, Any] | None = None,
        method: str = "pca",
        components: int = 0,
        keep: Sequence[str] = (),
        seed: int = 0,
    ) -> None:
        self.learner = learner
        self.settings = settings
        self.method = method
        self.components = components
        self.keep = keep
        self.seed = seed

    @classmethod
    def around(cls, inner: Learner, transform: Transform) -> Learner:
        """Return a fitted `Reduced`, given a learner that was fitted to the transform's components and any others."""
        taken = {*transform.names, *(predictor.name for predictor in transform.inputs)}
        predictors = [*transform.inputs, *(p for p in inner.predictors_ if p.name not in taken)]
        wrapper = cls(inner.method_name, inner.get_params(deep=False), transform.method, len(transform.names))
        return wrapper.restore(predictors, _arrays(inner, transform))

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        fed = [at for at, p in enumerate(self.predictors_) if not p.levels and p.name not in self.keep]
        others = [at for at in range(len(values)) if at not in fed]
        transform = fit_transform(
            self.method, [self.predictors_[at] for at in fed], values[fed], self.components, self.seed
        )
        components = transform.apply(values[fed])
        predictors = [
            Predictor(name, float(row.min()), float(row.max())) for name, row in zip(transform.names, components)
        ]
        inner = learner_class(self.learner)(**(self.settings or {}))
        self._fitted = inner.fit_encoded(
            predictors + [self.predictors_[at] for at in others],
            np.vstack([components, values[others]]),
            present,
            weight,
        )
        return _arrays(inner, transform)

    def _prepare(self, arrays: Arrays) -> None:
        layout, names = json.loads(str(arrays["layout"])), [predictor.name for predictor in self.predictors_]
        self._fed = [names.index(name) for name in layout["inputs"]]
        self.transform_ = Transform(
            self.method, [self.predictors_[at] for at in self._fed], arrays_with_prefix("transform", arrays)
        )
        self.inner_: Learner = self.__dict__.pop("_fitted", None) or learner_class(self.learner)(
            **(self.settings or {})
        ).restore([Predictor.from_description(entry) for entry in layout["inner"]], arrays_with_prefix("inner", arrays))
        self._sources = [[*self.transform_.names, *names].index(p.name) for p in self.inner_.predictors_]

    def _predict(self, values: np.ndarray) -> np.ndarray:
        return self.inner_.predict_encoded(self.core_values(values))

    def training_scores(self, values: np.ndarray) -> np.ndarray:
        return self.inner_.training_scores(self.core_values(values))

    def without_rows(self, values: np.ndarray) -> Learner:
        inner = self.inner_.without_rows(self.core_values(values))
        return self if inner is self.inner_ else clone(self).restore(self.predictors_, _arrays(inner, self.transform_))

    def calibrated(self, line: np.ndarray) -> Learner:
        return clone(self).restore(self.predictors_, _arrays(self.inner_.calibrated(line), self.transform_))

    @property
    def core(self) -> Learner:
        return self.inner_

    def core_values(self, values: np.ndarray) -> np.ndarray:
        return np.vstack([self.transform_.apply(values[self._fed]), values])[self._sources]


def _arrays(inner: Learner, transform: Transform) -> Arrays:
    layout = {"inputs": [p.name for p in transform.inputs], "inner": [p.description() for p in inner.predictors_]}
    return {
        "layout": np.array(json.dumps(layout)),
        **{f"transform/{key}": array for key, array in transform.arrays.items()},
        **{f"inner/{key}": array for key, array in inner.arrays_.items()},
    }
