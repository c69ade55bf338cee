"""The filter study's three questions, answered from the comparisons of one or more species."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from .comparison import Comparison

LEADING_CLUSTERS = (1, 2, 3)


@dataclass(frozen=True)
class Answers:
    """The answers to the study's questions.

    `counts` is (species, cluster) × share. The lists have a table for each species.

    `finalists` holds the variants of the best shares, clustered together; `by_learner` holds the same variants,
    clustered within each learner.
    """

    counts: pd.DataFrame
    best_shares: list[float]
    finalists: list[pd.DataFrame]
    best_learners: list[str]
    by_learner: list[pd.DataFrame]
    combinations: pd.DataFrame


def answer_questions(comparisons: Sequence[Comparison]) -> Answers | None:
    """Return the best shares, learners and combinations, or None if a species has no filtered variant that ran."""
    filtered = [
        comparison.table.dropna(subset="filter").assign(species=comparison.species) for comparison in comparisons
    ]
    if any(table.empty for table in filtered):
        return None
    pooled = pd.concat(filtered, ignore_index=True)
    index = pd.MultiIndex.from_product([[comparison.species for comparison in comparisons], LEADING_CLUSTERS])
    counts = pd.crosstab([pooled["species"], pooled["cluster"]], pooled["share"]).reindex(index, fill_value=0)

    # Like the paper, go on with the two shares that lead. Mean rank decides when the clusters do not.
    totals = counts.groupby(level=1).sum().T.assign(rank=-pooled.groupby("share")["rank"].mean())
    leading = totals.sort_values([*LEADING_CLUSTERS, "rank"], ascending=False).head(2)
    best_shares = sorted(leading.index[leading[1] > 0] if leading[1].any() else leading.index)

    finalists, by_learner = [], []
    for comparison in comparisons:
        table = comparison.table
        chosen = table["filter"].notna() & table["share"].isin(best_shares)
        chosen = chosen if chosen.any() else table["filter"].notna()
        finalists.append(comparison.among(chosen))
        learners = table["learner"][chosen].unique()
        by_learner.append(pd.concat([comparison.among(chosen & (table["learner"] == learner)) for learner in learners]))

    top = pd.concat(finalists).query("cluster == 1").groupby("learner")["rank"].agg(["size", "min"])
    best_learners = list(top.sort_values(["size", "min"], ascending=[False, True]).index)
    mean_ranks = pd.concat(by_learner).groupby(["learner", "variant", "filter", "share"], sort=False, as_index=False)
    combinations = mean_ranks["rank"].mean().sort_values("rank", kind="stable").drop_duplicates("learner")
    combinations["clusters"] = combinations["learner"].map(pd.concat(by_learner).groupby("learner")["cluster"].max())
    return Answers(counts, best_shares, finalists, best_learners, by_learner, combinations)


def equivalent_filters(comparisons: Sequence[Comparison]) -> list[list[str]]:
    """Return groups of filters that chose the same predictors at every share, in every fold, for every species."""
    choices: dict[str, dict[tuple[str, float], object]] = {}
    for comparison in comparisons:
        for trial in comparison.trials:
            if trial.variant.filter:
                choices.setdefault(trial.variant.filter, {})[comparison.species, trial.variant.share] = trial.subsets
    groups = {tuple(other for other in choices if choices[other] == chosen): None for chosen in choices.values()}
    return [list(group) for group in groups if len(group) > 1]
