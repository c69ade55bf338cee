"""Backward elimination as a selector."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import ClassVar

import pandas as pd

from .. import defaults
from ..errors import InputError
from ..learners.adapter import as_learner
from ..learners.base import Learner
from ..learners.maxent import MaxEnt
from ..measures.subsets import Landscape, SubsetModels
from ..samples.samples import Samples
from . import removals
from .base import ALWAYS_KEPT, Selector
from .removals import Elimination, Removal

_RULES = {
    "correlation": removals.by_correlation,
    "contribution": removals.by_contribution,
    "expert": removals.by_expert,
    "synthetic": removals.synthetic,
    "varsel": removals.varsel,
    "reducevar": removals.reducevar,
    "stepwise": removals.stepwise,
}
_ON_CORRELATION = ("correlation", "synthetic", "varsel")


class Eliminator(Selector):
    """Remove predictors one at a time, by one of the published rules of backward elimination.

    Settings left at "auto" or 0 follow the rule's source.

    Parameters
    ----------
    method : str, default="synthetic"
        The rule, as a word of `ELIMINATIONS`.
    threshold : float, default=0
        Where the rule stops: an |r|, a percentage or an expert priority, as the rule needs.
    max_predictors : int, default=0
        If more than this are left at the threshold, the removals go on. 0 sets no limit.
    learner : str or classifier, optional
        The model that judges importance. The default is MaxEnt.
    keep : list of str, default=()
        Predictors that are never dropped.
    priorities : dict, optional
        The expert priority of each predictor. Those of lower priority go first.
    uninformative : {"all", "presences"}, default="all"
        Predictors that are constant over these rows are dropped first.
    correlation : {"auto", "pearson", "spearman"}, default="auto"
        The measure of correlation.
    reference : data frame, optional
        A separate sample on which to measure the correlations.
    importance : {"auto", "contribution", "permutation"}, default="auto"
        The measure of importance. Percent contribution needs MaxEnt.
    metric : {"auc", "tss", "aicc"}, default="auc"
        The score that guides varsel and the jackknife.
    jackknife : bool, default=False
        Whether reducevar spares a predictor without which the test score falls.
    landscape : Landscape, optional
        The cells over which AICc normalises MaxEnt.
    permutations : int, default=5
        The shuffles behind permutation importance.
    seed : int, default=0
        The seed of the random draws.

    Attributes
    ----------
    selected_ : list of str
        The names of the kept predictors.
    reasons_ : dict
        Why each predictor is in or out.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(300, 3))
    >>> Eliminator("reducevar").fit(X, X[:, 1] > 1).selected_
    ['x1']
    """

    choices: ClassVar = {
        "method": tuple(_RULES),
        "correlation": ("auto", "pearson", "spearman"),
        "importance": ("auto", "contribution", "permutation"),
        "metric": ("auc", "tss", "aicc"),
    }

    def __init__(
        self,
        method: str = "synthetic",
        threshold: float = 0,
        max_predictors: int = 0,
        learner: Learner | None = None,
        keep: Sequence[str] = (),
        priorities: Mapping[str, float] | None = None,
        uninformative: str = "all",
        correlation: str = "auto",
        reference: pd.DataFrame | None = None,
        importance: str = "auto",
        metric: str = "auc",
        jackknife: bool = False,
        landscape: Landscape | None = None,
        permutations: int = defaults.PERMUTATIONS,
        seed: int = 0,
    ) -> None:
        self.method = method
        self.threshold = threshold
        self.max_predictors = max_predictors
        self.learner = learner
        self.keep = keep
        self.priorities = priorities
        self.uninformative = uninformative
        self.correlation = correlation
        self.reference = reference
        self.importance = importance
        self.metric = metric
        self.jackknife = jackknife
        self.landscape = landscape
        self.permutations = permutations
        self.seed = seed

    @property
    def method_name(self) -> str:  # type: ignore[override]
        return self.method

    @property
    def stop(self) -> float:
        """The level at which the selection ends."""
        lowest_priority = min(filter(None, (self.priorities or {}).values()), default=1)
        return self.threshold or {**defaults.ELIMINATION_THRESHOLDS, "expert": lowest_priority}[self.method]

    @property
    def levels(self) -> list[float]:
        """The thresholds that the rule steps through, mildest first. They may go past `stop`."""
        if self.stop > (1 if self.method in _ON_CORRELATION else math.inf if self.method == "expert" else 100):
            expected = "an |r| up to 1, such as 0.7" if self.method in _ON_CORRELATION else "a percentage"
            raise InputError(f"{self.stop:g} is no threshold for “{self.method}”. Give {expected}.")
        usual = {
            "correlation": defaults.CORRELATION_LEVELS,
            "synthetic": [level for level in defaults.CORRELATION_LEVELS if level > self.stop],
            "contribution": defaults.CONTRIBUTION_LEVELS,
            "expert": list(filter(None, (self.priorities or {}).values())),
        }
        return sorted({self.stop, *usual.get(self.method, ())}, reverse=self.method in _ON_CORRELATION)

    def initial_state(self, samples: Samples, test: Samples | None = None) -> Elimination:
        """Return the state with only the uninformative predictors gone. `reasons_` lists those."""
        self._start(samples)
        learner = MaxEnt() if self.learner is None else as_learner(self.learner, self.seed)
        if self.importance == "contribution" and not isinstance(learner, MaxEnt):
            raise InputError("Percent contribution is defined for the learner “maxent”. Use permutation importance.")
        sdmtune = self.method in ("varsel", "reducevar")
        state = Elimination(
            models=SubsetModels(samples, learner, test, self.seed),
            left=self._varying(samples),
            keep=self.keep,
            priorities=self.priorities or {},
            correlation=self.correlation.replace("auto", "spearman" if sdmtune else "pearson"),
            reference=self.reference,
            by_contribution=self.importance == "contribution"
            or (self.importance == "auto" and isinstance(learner, MaxEnt) and not sdmtune),
            metric=self.metric,
            jackknife=self.jackknife,
            landscape=self.landscape,
            permutations=self.permutations,
            seed=self.seed,
        )
        if self.method == "expert":
            removals.require_expert(state)
        return state

    def removals(self, state: Elimination, size: int = 0) -> Iterator[Removal]:
        """Yield the removals at every level, and on until at most `size` are left, updating `state.left`."""

        def oversized() -> bool:
            return 0 < size < len(state.left)

        def extra() -> Iterator[Removal]:
            yield from removals.down_to_one(state) if oversized() else ()

        for removal in chain(_RULES[self.method](state, self.levels), extra()):
            if math.isnan(removal.level) and not oversized():
                return
            state.left.remove(removal.name)
            yield removal

    def is_chosen(self, removal: Removal, size_before: int) -> bool:
        """Return whether a removal is within the selection's reach, and not only shown for comparison."""
        within = removal.level in self.levels[: self.levels.index(self.stop) + 1]
        return within or 0 < self.max_predictors < size_before

    def apply_removals(self, names: Sequence[str], made: Sequence[Removal]) -> list[str]:
        """Set `selected_` and `reasons_` as these removals leave the names, and return the selection."""
        self.reasons_.update({removal.name: removal.reason for removal in made})
        self.selected_ = [name for name in names if name not in self.reasons_]
        self.reasons_.update(dict.fromkeys(self.selected_, "It meets the rule beside the other kept predictors."))
        self.reasons_.update(dict.fromkeys(self.keep, ALWAYS_KEPT))
        return self.selected_

    def _select(self, samples: Samples) -> list[str]:
        state, made = self.initial_state(samples), []
        for removal in self.removals(state, self.max_predictors):
            if not self.is_chosen(removal, len(state.left) + 1):
                break
            made.append(removal)
        return self.apply_removals(samples.names, made)
