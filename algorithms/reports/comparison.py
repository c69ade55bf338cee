"""What goes into the reports on rankings and on the filter study."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..evaluation.variants import Grid
from ..learners import LEARNERS
from ..measures.metrics import LABELS
from ..samples.samples import Samples
from ..selection import RANKERS
from ..selection.ranking import RankSelector
from ..text import count, listing
from ..workflows.comparison import Comparison
from ..workflows.comparison_questions import answer_questions, equivalent_filters
from . import comparison_figures as figures
from .page import Settings, write_page

_SAME_RANKING = {"correlation", "fisher", "anova"}


def ranking_report(path: Path, samples: Samples, selector: RankSelector, settings: Settings) -> None:
    methods = {method: ranker.title for method, ranker in RANKERS.items() if method in selector.ranking_}
    write_page(
        path,
        "ranking.html",
        samples=samples,
        selector=selector,
        methods=methods,
        alike=[name for method, name in methods.items() if method in _SAME_RANKING],
        plot=figures.ranking(selector.ranking_, samples.labels),
        most=figures.MOST_RANKED,
        settings=settings,
    )


def comparison_report(path: Path, comparisons: Sequence[Comparison], grid: Grid, settings: Settings) -> None:
    answers = answer_questions(comparisons)
    plots: list[dict[str, Any]] = []
    for at, comparison in enumerate(comparisons):
        style = comparison.rules.metric, LABELS[comparison.rules.metric]
        plots.append(
            {
                "all": figures.clusters(comparison.table, *style),
                "size": figures.score_by_size(comparison.table, *style),
                "finalists": answers and figures.clusters(answers.finalists[at], *style),
                "by_learner": answers and figures.clusters_by_learner(answers.by_learner[at], *style),
            }
        )
    write_page(
        path,
        "comparison.html",
        sections=list(zip(comparisons, plots)),
        several=len(comparisons) > 1,
        doubt=grid.published or not any(comparison.estimate.beats_chance for comparison in comparisons),
        grid=grid,
        answers=answers,
        equivalent=[
            (listing(RANKERS[method].title for method in group), set(group) <= _SAME_RANKING)
            for group in equivalent_filters(comparisons)
        ],
        metrics=LABELS,
        learners=LEARNERS,
        rankers=RANKERS,
        in_words=in_words,
        headline=headline,
        score_sentence=score_sentence,
        settings=settings,
    )


def in_words(row: pd.Series) -> str:
    """Describe a variant, as in 'RFM40 (random forest; top 40% by mutual information)'."""
    chosen = "all predictors" if pd.isna(row["filter"]) else f"top {row['share']:g}% by {RANKERS[row['filter']].title}"
    learner = LEARNERS[row["learner"]].title
    return f"{row['variant']} ({learner}; {chosen})"


def headline(comparison: Comparison) -> str:
    if not comparison.estimate.beats_chance:
        return "The best variant cannot be shown to beat chance on these data, so none is recommended."
    return f"The winner is {in_words(comparison.winner)}."


def score_sentence(comparison: Comparison) -> str:
    estimate, metric = comparison.estimate, comparison.rules.metric
    label = metric if metric in ("accuracy", "kappa") else LABELS[metric]
    other = "" if metric == "auc" else f" and its {label} {comparison.corrected[metric]:.2f}"
    return (
        f"Corrected for having picked it from {count(len(comparison.trials), 'variant')}, its AUC is "
        f"{estimate.auc:.2f} (95% interval {estimate.low:.2f} to {estimate.high:.2f}){other}. "
        f"Uncorrected, its {label} is {comparison.winner[metric]:.2f}."
    )
