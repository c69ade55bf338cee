"""Several selections, one after another."""

from __future__ import annotations

from collections.abc import Sequence

from sklearn.base import clone

from ..learners.base import Learner
from ..samples.samples import Samples
from .base import Selector


class Chain(Selector):
    """A selector whose steps each choose from what the step before kept. The last step adapts the learner."""

    method_name = "chain"

    def __init__(self, steps: Sequence[Selector]) -> None:
        self.steps = steps

    def adapt(self, learner: Learner) -> Learner:
        return self.steps[-1].adapt(learner)

    def _select(self, samples: Samples) -> list[str]:
        selected = samples.names
        for step in self.steps:
            fitted = clone(step).fit_samples(samples.keep(selected))
            selected = fitted.selected_
            self.reasons_.update(fitted.reasons_)
        return selected
