"""Which of many cross-validated candidates are best: Scott-Knott clusters, then a Borda count."""

from __future__ import annotations

from collections.abc import Hashable, Sequence, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..measures.metrics import LABELS
from ..measures.voting import borda
from ..samples.folds import splits
from ..samples.samples import Samples
from .crossvalidation import clusters
from .scott_knott import scott_knott
from .uncertainty import AucEstimate, estimate_auc


@dataclass(frozen=True)
class RankingRules:
    """How candidates are ranked: clusters on `metric`, then votes by the `voters`. `blocked` takes folds as blocks."""

    metric: str
    voters: tuple[str, ...]
    blocked: bool
    # Whether the winner is the candidate of the best cluster with the fewest predictors.
    smallest: bool = False

    @classmethod
    def suited_to(cls, samples: Samples, metric: str = "auto", blocked: bool = True) -> RankingRules:
        """Return rules for the samples. Accuracy, kappa and F1 vote only if the classes are about as common."""
        balanced = 0.4 <= samples.y.mean() <= 0.6
        voters = ("accuracy", "kappa", "f1") if balanced else ("auc", "tss", "boyce")
        return cls(voters[0] if metric == "auto" else metric, voters, blocked)


@dataclass(frozen=True)
class RankedCandidates:
    """Compared candidates. `table` has a row for each, with its `cluster`, `rank` and number of `predictors`.

    `corrected` and `estimate` score the act of choosing: each fold is predicted by the candidate that wins
    a cross-validation within the other folds.
    """

    samples: Samples
    table: pd.DataFrame
    corrected: dict[str, float]
    estimate: AucEstimate

    @property
    def winner(self) -> pd.Series:
        return self.table.loc[self.table["rank"].idxmin()]

    @property
    def smallest(self) -> pd.Series:
        """The candidate of the best cluster with the fewest predictors."""
        return self.table[self.table["cluster"] == 1].sort_values(["predictors", "rank"]).iloc[0]


def rank_candidates(
    scores: np.ndarray, sizes: Sequence[int], identities: Sequence[Hashable], rules: RankingRules
) -> pd.DataFrame:
    """Return the `cluster`, `borda` and `rank` of each candidate, from scores as candidates × folds × metrics.

    Borda points are given within each cluster, and ties go to fewer predictors. With blocks, candidates
    of one identity are the same model, and count once towards the error.
    """
    columns = list(LABELS)
    # A Boyce index that could not be computed shows no relation.
    scores = np.nan_to_num(scores)
    criterion, means = scores[:, :, columns.index(rules.metric)], scores.mean(axis=1)
    which = pd.factorize(pd.Series(identities, dtype=object))[0] if rules.blocked else np.arange(len(scores))
    first = np.unique(which, return_index=True)[1]
    cluster = scott_knott(criterion[first], rules.blocked)[which]
    points = np.zeros(len(scores))
    for label in np.unique(cluster):
        points[cluster == label] = borda(means[cluster == label][:, [columns.index(v) for v in rules.voters]].T)
    order = np.lexsort((-criterion.mean(axis=1), np.array(sizes), -points, cluster))
    return pd.DataFrame({"cluster": cluster, "borda": points, "rank": np.argsort(order) + 1})


def best_candidate(
    scores: np.ndarray, subsets: Sequence[Sequence[Sized]], kinds: Sequence[Hashable], rules: RankingRules
) -> int:
    """Return the candidate that ranks first on inner folds. `subsets` has each one's predictors in each fit."""
    sizes = [sum(map(len, fits)) for fits in subsets]
    table = rank_candidates(scores, sizes, list(zip(kinds, map(tuple, subsets))), rules).assign(size=sizes)
    return int(table.sort_values(["cluster", "size", "rank"] if rules.smallest else "rank").index[0])


def nested_score(samples: Samples, results: Sequence[tuple[Any, np.ndarray]]) -> tuple[dict[str, float], AucEstimate]:
    """Return the score of choosing, from each fold's metrics and predictions by the candidate chosen without it."""
    fold, predictions, chosen = np.asarray(samples.fold), np.empty(len(samples)), [scores for scores, _ in results]
    for (_, held_out), (_, test) in zip(results, splits(fold)):
        predictions[test] = held_out
    means = pd.DataFrame(chosen, columns=list(LABELS)).mean().to_dict()
    return means, estimate_auc(samples.y, predictions, fold, clusters(samples))
