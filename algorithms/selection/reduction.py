"""Dimension reduction as a selection method."""

from __future__ import annotations

from collections.abc import Sequence

from ..learners.base import Learner
from ..learners.reduced import Reduced
from ..samples.samples import Samples
from .base import Selector


class Reduction(Selector):
    """Drops nothing, but has the learner work on components of the predictors.

    Categorical predictors and those in `keep` stay as they are. `max_predictors` is the number of components.
    """

    def __init__(self, method: str = "pca", max_predictors: int = 0, keep: Sequence[str] = (), seed: int = 0) -> None:
        self.method = method
        self.max_predictors = max_predictors
        self.keep = keep
        self.seed = seed

    @property
    def method_name(self) -> str:  # type: ignore[override]
        return self.method

    def adapt(self, learner: Learner) -> Learner:
        return Reduced(
            learner.method_name, learner.get_params(), self.method, self.max_predictors, list(self.keep), self.seed
        )

    def _select(self, samples: Samples) -> list[str]:
        names = self._varying(samples)
        for name in names:
            self.reasons_[name] = (
                "Categories are not reduced." if name in samples.categorical else "It feeds the components."
            )
        return names
