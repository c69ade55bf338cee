"""The study of Cherif, Idri and El Alaoui (2023): which filter, share of predictors and learner do best."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..evaluation.candidates import RankedCandidates, RankingRules, nested_score, rank_candidates
from ..evaluation.nesting import NestedFolds, UnnestedFolds
from ..evaluation.variants import Grid, VariantResult, nested_winners, run_grid
from ..measures.metrics import LABELS
from ..runtime.monitor import note, stage, warn
from ..samples.folds import FoldSettings, assign_folds, inner_folds, with_folds
from ..samples.leakage import without_leaking_predictors
from ..samples.samples import Samples
from ..selection.base import Selector
from ..selection.ranking import RankSelector
from ..text import count, listing
from .species_samples import skip_on_error


@dataclass(frozen=True)
class Comparison(RankedCandidates):
    """One species' comparison. `table` has a row for each variant that ran, in the order of `trials`."""

    species: str
    rules: RankingRules
    trials: list[VariantResult]
    failed: list[VariantResult]

    def among(self, chosen: pd.Series) -> pd.DataFrame:
        """Return some of the rows, best first, clustered and ranked anew among themselves."""
        rows = np.flatnonzero(chosen)
        anew = _rank([self.trials[row] for row in rows], self.rules).set_axis(rows)
        return self.table.loc[rows].assign(**anew).sort_values("rank")


class FilterContest(Selector):
    """A selector of the predictors of the winning variant, or of the `smallest` in the best cluster."""

    method_name = "comparefilters"

    def __init__(self, grid: Grid, folds: FoldSettings, metric: str = "auto", smallest: bool = False) -> None:
        self.grid = grid
        self.folds = folds
        self.metric = metric
        self.smallest = smallest

    def _select(self, samples: Samples) -> list[str]:
        grid, variants = self.grid, self.grid.variants
        samples = _prepare(replace(samples, fold=inner_folds(samples, grid.seed)), grid, self.folds)
        rules = replace(
            RankingRules.suited_to(samples, self.metric, blocked=not grid.published), smallest=self.smallest
        )
        winner = variants[nested_winners(samples, grid, variants, rules, UnnestedFolds(samples, grid.seed))[0]]
        if not winner.filter:
            return samples.names
        return (
            RankSelector([winner.filter], share=winner.share, seed=grid.seed, keep=grid.keep)
            .fit_samples(samples)
            .selected_
        )


def compare_filters(
    species: Mapping[str, Samples], grid: Grid, folds: FoldSettings, metric: str = "auto"
) -> list[Comparison]:
    """Compare the grid's variants for each species. One of several species that fails is left out."""
    if grid.published:
        warn(
            "This is the published protocol: random folds, repeated cells, and predictors ranked on all rows. "
            "Its scores are too high, even for noise. Use it to compare with the paper, not to choose a model."
        )
    comparisons = []
    for at, (name, samples) in enumerate(species.items()):
        with stage(at / len(species), (at + 1) / len(species), name), skip_on_error(name, len(species) > 1):
            prepared = _prepare(without_leaking_predictors(samples, grid.keep), grid, folds)
            comparisons.append(_compare(name, prepared, grid, metric))
    if not comparisons:
        raise InputError("No species could be compared. The log gives the reason for each.")
    return comparisons


def variant_table(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Return a row for each species and variant, best first, with the failed ones last."""
    parts = []
    for comparison in comparisons:
        failed = [{**_describe(trial), "status": "failed", "error": trial.error} for trial in comparison.failed]
        ran = comparison.table.sort_values("rank").assign(status="ok", error=None).to_dict("records")
        parts += [{"species": comparison.species or None, **row} for row in ran + failed]
    return pd.DataFrame(parts).astype(dict.fromkeys(("predictors", "cluster", "rank"), "Int64"))


def _prepare(samples: Samples, grid: Grid, folds: FoldSettings) -> Samples:
    """Return the samples in folds, as the grid's protocol wants them."""
    samples.require_enough()
    if grid.published:
        return assign_folds(samples, replace(folds, method="random"), grid.seed)
    # In a large background, repeats are no accident: they carry the weight of sampling effort.
    repeated = samples.repeated() & ((samples.y == 1) | (samples.y.mean() > 1 / 3))
    if repeated.any():
        note(f"Left out {count(int(repeated.sum()), 'row')} repeating the cell and class of another.")
        samples = samples.take(np.flatnonzero(~repeated))
        samples.require_enough()
    return with_folds(samples, folds, grid.seed)


def _compare(species: str, samples: Samples, grid: Grid, metric: str) -> Comparison:
    with stage(0, 0.4):
        everything = run_grid(samples, grid)
    trials, failed = [t for t in everything if not t.error], [t for t in everything if t.error]
    if not trials:
        raise InputError(f"Every variant failed. {failed[0].error}")
    for error in dict.fromkeys(trial.error for trial in failed):
        warn(f"{listing([trial.variant.label for trial in failed if trial.error == error], 4)} failed: {error}")
    rules = RankingRules.suited_to(samples, metric, blocked=not grid.published)
    scores = np.array([trial.scores for trial in trials])
    table = pd.DataFrame([_describe(trial) for trial in trials]).assign(predictors=[len(t.selected) for t in trials])
    for at, key in enumerate(LABELS):
        table[key] = pd.DataFrame(scores[:, :, at]).mean(axis=1)
    by_fold = pd.DataFrame(scores[:, :, list(LABELS).index(rules.metric)])
    table = table.assign(standard_error=by_fold.sem(axis=1), **_rank(trials, rules))
    table["selected"] = [";".join(trial.selected) for trial in trials]

    with stage(0.4, 1, "Choosing a variant without each fold"):
        winners = nested_winners(
            samples, grid, [trial.variant for trial in trials], rules, NestedFolds(samples, grid.seed)
        )
    results = [(scores[winner, at], trials[winner].held_out[at]) for at, winner in enumerate(winners)]
    corrected, estimate = nested_score(samples, results)
    return Comparison(samples, table, corrected, estimate, species, rules, trials, failed)


def _rank(trials: Sequence[VariantResult], rules: RankingRules) -> pd.DataFrame:
    scores = np.array([trial.scores for trial in trials])
    identities = [(trial.variant.learner, trial.subsets) for trial in trials]
    return rank_candidates(scores, [len(trial.selected) for trial in trials], identities, rules)


def _describe(trial: VariantResult) -> dict[str, object]:
    variant = trial.variant
    return {
        "variant": variant.label,
        "learner": variant.learner,
        "filter": variant.filter or None,
        "share": float(variant.share),
    }
