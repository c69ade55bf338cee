"""The rules of backward elimination. Each yields removals one at a time, for as long as it is asked."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..errors import InputError
from ..learners.forest import Forest
from ..learners.maxent import MaxEnt
from ..measures.correlation import correlation_matrix, strongest_pair
from ..measures.importance import permutation_drops
from ..measures.metrics import LABELS
from ..measures.subsets import Landscape, SubsetModels, aicc
from ..runtime.tasks import run_tasks
from ..text import listing
from .stepwise import stepwise_removals


@dataclass(frozen=True)
class Removal:
    """One predictor's removal, at the threshold `level`. NaN means past the last one, to reach a wanted size."""

    name: str
    reason: str
    level: float = math.nan
    partner: str | None = None
    r: float = math.nan
    importance: float = math.nan


@dataclass
class Elimination:
    """The state that the rules work on. The caller takes each removal's name off `left` before asking for more."""

    models: SubsetModels
    left: list[str]
    keep: Sequence[str]
    priorities: Mapping[str, float]
    correlation: str
    reference: pd.DataFrame | None
    by_contribution: bool
    metric: str
    jackknife: bool
    landscape: Landscape | None
    permutations: int
    seed: int

    @property
    def removable(self) -> list[str]:
        return [name for name in self.left if name not in self.keep] if len(self.left) > 1 else []

    @cached_property
    def matrix(self) -> pd.DataFrame:
        return correlation_matrix(self.models.samples.keep(self.left), self.reference, self.correlation)

    @property
    def matrix_left(self) -> pd.DataFrame:
        names = [name for name in self.matrix.index if name in self.left]
        return self.matrix.loc[names, names]

    @property
    def measure(self) -> str:
        return "contribution" if self.by_contribution else "permutation importance"

    def importance(self) -> pd.Series:
        """Return each remaining predictor's importance in percent, from a fit on those that are left."""
        fitted, whole = self.models.fit_baseline(self.left), self.models.whole
        if self.by_contribution and isinstance(fitted, MaxEnt):
            credit = fitted.gain_by_predictor(whole.values(fitted), whole.train.y == 1, whole.weight)
        else:
            credit = permutation_drops(fitted, whole.train, self.seed, self.permutations)
        credit = np.maximum(credit, 0)
        return pd.Series(100 * credit / (credit.sum() or 1), [predictor.name for predictor in fitted.predictors_])

    def priority(self, name: str) -> float:
        return self.priorities.get(name, 0)


def by_correlation(state: Elimination, levels: Sequence[float]) -> Iterator[Removal]:
    """Remove, of the strongest pair, the member that is more correlated with the rest."""
    while pair := strongest_pair(state.matrix_left, state.keep):
        name, partner, r = pair
        level = next((level for level in levels if abs(r) >= level), math.nan)
        yield Removal(name, f"It repeats “{partner}” at r = {r:.2f}, and is closer to the rest.", level, partner, r)


def by_contribution(state: Elimination, levels: Sequence[float]) -> Iterator[Removal]:
    """Refit the model at each level, and remove all the predictors whose importance is under it."""
    for level in levels:
        shares = state.importance().sort_values(kind="stable")
        for name, share in shares[shares < level].items():
            if name in state.removable:
                yield Removal(
                    name, f"Its {state.measure} of {share:.2g}% is under {level:g}%.", level, importance=share
                )


def by_expert(state: Elimination, levels: Sequence[float]) -> Iterator[Removal]:
    """Remove, at each level, the predictors of lower priority, the least important first."""
    for level in levels:
        if any(state.priority(name) < level for name in state.removable):
            shares = state.importance()
            for name in sorted(state.left, key=lambda name: (state.priority(name), shares[name])):
                if name in state.removable and state.priority(name) < level:
                    reason = f"Its expert priority of {state.priority(name):g} is under {level:g}."
                    yield Removal(name, reason, level, importance=shares[name])


def synthetic(state: Elimination, levels: Sequence[float]) -> Iterator[Removal]:
    """Remove, of each correlated pair, the member of lower expert priority or, among equals, the less important."""
    for level in levels:
        shares = None
        while (pair := strongest_pair(state.matrix_left, state.keep)) and abs(pair[2]) >= level:
            shares = state.importance() if shares is None else shares
            merit = {name: (name in state.keep, state.priority(name), shares[name]) for name in pair[:2]}
            name, partner = sorted(merit, key=merit.__getitem__)
            which = next((at for at in (0, 1) if merit[name][at] != merit[partner][at]), 2)
            why = ("is always kept", "has a higher expert priority", f"has no lower a {state.measure}")[which]
            reason = f"At r = {pair[2]:.2f}, it repeats “{partner}”, which {why}."
            yield Removal(name, reason, level, partner, pair[2], shares[name])
            # Correlated predictors split their credit, so the one that stays is judged with both shares.
            shares[partner] += shares[name]


def varsel(state: Elimination, levels: Sequence[float]) -> Iterator[Removal]:
    """Remove predictors as SDMtune's varSel does.

    Of the most important predictor with correlated partners, and those partners, the one goes whose absence gives the
    best training metric.
    """
    (level,) = levels
    while (pair := strongest_pair(matrix := state.matrix_left, state.keep)) and abs(pair[2]) >= level:
        shares = state.importance().sort_values(ascending=False, kind="stable")
        for leader in (name for name in shares.index if name in matrix):
            group = list(matrix.index[matrix[leader].abs() >= level])
            if len(group) > 1 and (options := [name for name in group if name not in state.keep]):
                break
        merits = list(run_tasks(lambda name: _training_score(state, name), options))
        name = options[int(np.argmax(merits))]
        partner = leader if name != leader else matrix.loc[group, name].drop(name).abs().idxmax()
        correlated = listing(group, quote=True)
        reason = f"Of the correlated {correlated}, its absence gives the best training {_LABELS[state.metric]}."
        yield Removal(name, reason, level, partner, matrix.loc[name, partner], shares[name])


def reducevar(state: Elimination, levels: Sequence[float]) -> Iterator[Removal]:
    """Remove the least important predictor while it is at or under the level, as SDMtune's reduceVar does.

    With the jackknife, it goes only if the test metric stays at or above the first model's. Otherwise the next is
    tried.
    """
    (level,) = levels
    bar = _test_score(state, state.left) if state.jackknife else -math.inf
    while state.removable:
        shares = state.importance()[state.removable].sort_values(kind="stable")
        for name, share in shares[shares <= level].items():
            if not state.jackknife or _test_score(state, [n for n in state.left if n != name]) >= bar:
                spared = f", and the {_LABELS[state.metric]} holds without it" * state.jackknife
                yield Removal(
                    name, f"Its {state.measure} of {share:.2g}% is at most {level:g}%{spared}.", level, importance=share
                )
                break
        else:
            return


def stepwise(state: Elimination, levels: Sequence[float]) -> Iterator[Removal]:
    """Remove all but a forest's most important share of the predictors, then thin those by stepwise regression."""
    (level,) = levels
    samples = state.models.samples.keep(state.left)
    forest = Forest(trees=300, seed=state.seed)
    forest.fit(samples.X, samples.y, samples.weight)
    shares = pd.Series(100 * forest.importances_, samples.names).sort_values(kind="stable")
    for name, share in shares[: len(shares) - math.ceil(level * len(shares) / 100)].items():
        if name in state.removable:
            yield Removal(name, f"Not in the top {level:g}% by forest importance.", level, importance=share)
    for name, change in stepwise_removals(samples.keep(state.left), state.keep):
        if change >= 0:
            return
        yield Removal(name, f"Without it, the regression's AIC falls by {-change:.1f}.", level, importance=shares[name])


def down_to_one(state: Elimination) -> Iterator[Removal]:
    """Remove by lowest priority, then least importance. It follows any rule that leaves the set too large."""
    while state.removable:
        shares = state.importance()
        name = min(state.removable, key=lambda name: (state.priority(name), shares[name]))
        measure = "expert priority and " * bool(state.priorities) + state.measure
        yield Removal(name, f"Last by {measure}, and the set was over the wanted size.", importance=shares[name])


_LABELS = {**LABELS, "aicc": "AICc"}


def _training_score(state: Elimination, without: str) -> float:
    """Return the training metric of the remaining predictors but one. Higher is better."""
    names = [name for name in state.left if name != without]
    return _test_score(state, names) if state.metric == "aicc" else state.models.training_score(names, state.metric)


def _test_score(state: Elimination, names: Sequence[str]) -> float:
    """Return the test metric of these predictors. AICc is negated, so that higher is better."""
    if state.metric == "aicc":
        return -aicc(state.models.fit(names), state.models.samples, state.landscape)
    return state.models.test_score(names, state.metric)


def require_expert(state: Elimination) -> None:
    """Raise an `InputError` unless some predictor has an expert priority."""
    if not any(state.priorities.values()):
        raise InputError("Elimination by expert needs expert lists or priorities. Name the predictors that matter.")
