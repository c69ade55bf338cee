"""A grid of filters × shares × learners, cross-validated with each distinct model fitted once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .. import defaults
from ..errors import Cancelled
from ..learners import LEARNERS, make_learner
from ..learners.base import Learner
from ..learners.plain import plain_learner
from ..measures.metrics import LABELS
from ..measures.subsets import Split
from ..runtime.monitor import note, stage
from ..runtime.tasks import run_tasks
from ..samples.folds import splits
from ..samples.samples import Samples
from ..selection import RANKERS
from ..selection.ranking import RankSelector, top_count, top_names
from ..text import count
from .candidates import RankingRules, best_candidate
from .nesting import InnerFold, NestedFolds

Result = TypeVar("Result")

# A plain learner predicts a presence when its score is over one half.
_MAJORITY = float(np.nextafter(0.5, 1))


@dataclass(frozen=True)
class Variant:
    """A learner on the top `share` of predictors by a filter. Without a filter, it uses them all."""

    learner: str
    filter: str = ""
    share: float = 100

    @property
    def label(self) -> str:
        """The short name, such as RFM40 for a forest on the top 40% by mutual information, or SVMORG on all."""
        return LEARNERS[self.learner].label + (f"{RANKERS[self.filter].label}{self.share:g}" if self.filter else "ORG")


@dataclass(frozen=True)
class Grid:
    """Every combination of these filters, shares and learners.

    As `published`, predictors are ranked once on all rows, learners are plain, and 0.5 is the threshold.
    """

    filters: Sequence[str] = defaults.PAPER_FILTERS
    shares: Sequence[float] = defaults.PAPER_SHARES
    learners: Sequence[str] = defaults.PAPER_LEARNERS
    published: bool = False
    seed: int = defaults.SEED
    keep: Sequence[str] = ()

    @property
    def variants(self) -> list[Variant]:
        subsets = [("", 100.0), *((word, share) for word in self.filters for share in self.shares)]
        return [Variant(learner, *subset) for learner in self.learners for subset in subsets]

    @property
    def threshold(self) -> float | None:
        return _MAJORITY if self.published else None

    def learner(self, word: str) -> Learner:
        """Return an unfitted learner as the grid's protocol uses it."""
        return plain_learner(word, self.seed) if self.published else make_learner(word, seed=self.seed)


@dataclass(frozen=True)
class VariantResult:
    """A variant's result. `selected` is from all rows; `subsets`, `scores` and `held_out` go by fold.

    `scores` is folds × metrics. A variant that failed has its `error` and nothing else.
    """

    variant: Variant
    selected: tuple[str, ...] = ()
    subsets: tuple[frozenset[str], ...] = ()
    scores: np.ndarray | None = None
    held_out: tuple[np.ndarray, ...] = ()
    error: str = ""


def run_grid(samples: Samples, grid: Grid) -> list[VariantResult]:
    """Cross-validate every variant of the grid in the samples' folds."""
    folds = splits(np.asarray(samples.fold))
    with stage(0, 0.1, "Ranking the predictors"):
        orders = _rankings(samples, grid, [train for train, _ in folds])

    def subsets(variant: Variant) -> list[tuple[str, ...]] | Exception:
        """Return the variant's predictors on all rows, and then in each fold."""
        ranked = orders[variant.filter]
        size = top_count(variant.share, len(samples.names))
        return _first_failure(ranked) or [
            tuple(top_names(order, size, grid.keep)) for order in ranked if isinstance(order, list)
        ]

    chosen = {variant: subsets(variant) for variant in grid.variants}
    tasks = {
        (variant.learner, frozenset(names), fold): None
        for variant, sets in chosen.items()
        if isinstance(sets, list)
        for fold, names in enumerate(sets[1:])
    }
    note(f"{count(len(chosen), 'variant')} in {len(folds)} folds come to {count(len(tasks), 'distinct fit')}.")
    parts = Split.of_folds(samples, np.asarray(samples.fold))

    def fitter(word: str, names: frozenset[str], fold: int) -> tuple[list[float], np.ndarray]:
        return parts[fold].assess(parts[fold].fit(grid.learner(word), names), grid.threshold)

    # Mixing the learners lets compiled code run on one core while Python code runs on another.
    order = sorted(tasks, key=lambda task: (-len(task[1]), sorted(task[1]), task[2]))
    with stage(0.1, 1, "Fitting the variants"):
        fits = dict(
            zip(order, list(run_tasks(lambda task: _result_or_error(lambda: fitter(*task)), order, remote=True)))
        )

    trials = []
    for variant, sets in chosen.items():
        in_folds = tuple(map(frozenset, sets[1:])) if isinstance(sets, list) else ()
        results = [fits[variant.learner, names, fold] for fold, names in enumerate(in_folds)]
        failure = _first_failure([sets, *results])
        if failure is None and isinstance(sets, list):
            scores, held_out = zip(*(result for result in results if isinstance(result, tuple)))
            trials.append(VariantResult(variant, sets[0], in_folds, np.array(scores), held_out))
        else:
            trials.append(VariantResult(variant, error=str(failure) or type(failure).__name__))
    return trials


def nested_winners(
    samples: Samples, grid: Grid, variants: Sequence[Variant], rules: RankingRules, nesting: NestedFolds
) -> list[int]:
    """Return for each outer fold the variant that wins the inner folds."""
    with stage(0, 0.1):
        orders = _rankings(samples, grid, [fold.train for fold in nesting.folds])
    subsets = [
        [
            frozenset(
                top_names(order, top_count(variant.share, len(order)), grid.keep) if isinstance(order, list) else ()
            )
            for order in orders[variant.filter][1:]
        ]
        for variant in variants
    ]
    learners, scores = [variant.learner for variant in variants], []
    for at, fold in enumerate(nesting.folds):
        with stage(*(0.1 + 0.9 * np.array([at, at + 1]) / len(nesting.folds))):
            scores.append(_inner_scores(samples, grid, fold, list(zip(learners, (row[at] for row in subsets)))))
    return nesting.winners(
        scores,
        lambda own, behind: best_candidate(own, [[row[at] for at in behind] for row in subsets], learners, rules),
    )


def _inner_scores(
    samples: Samples, grid: Grid, fold: InnerFold, models: Sequence[tuple[str, frozenset[str]]]
) -> np.ndarray:
    """Return models × test sets × metrics. A model that cannot be fitted gets NaN, and so loses."""
    split = fold.split(samples)

    def score(model: tuple[str, frozenset[str]]) -> np.ndarray:
        result = _result_or_error(
            lambda: fold.assess(split, split.fit(grid.learner(model[0]), model[1]), grid.threshold)
        )
        return np.full((len(fold.tests), len(LABELS)), np.nan) if isinstance(result, Exception) else result

    distinct = sorted(set(models), key=lambda model: (-len(model[1]), sorted(model[1]), model[0]))
    found = dict(zip(distinct, list(run_tasks(score, distinct, remote=True))))
    return np.array([found[model] for model in models])


def _rankings(samples: Samples, grid: Grid, training: Sequence[np.ndarray]) -> dict[str, list[list[str] | Exception]]:
    """Return, for each filter, the predictors from best to worst: on all rows, and then in each fold."""
    parts = [np.arange(len(samples)), *([] if grid.published else training)]
    tasks = [(word, rows) for word in grid.filters for rows in parts]

    def rank(task: tuple[str, np.ndarray]) -> list[str] | Exception:
        selector = RankSelector([task[0]], share=100, seed=grid.seed)
        return _result_or_error(lambda: list(selector.fit_samples(samples.take(task[1])).ranking_["predictor"]))

    ranked = iter(list(run_tasks(rank, tasks)))
    copies = 1 + len(training) if grid.published else 1
    orders = {word: [next(ranked) for _ in parts] * copies for word in grid.filters}
    return {"": [samples.names] * (1 + len(training)), **orders}


def _result_or_error(work: Callable[[], Result]) -> Result | Exception:
    """Return the work's result or its exception, so that one variant's failure does not end the study."""
    try:
        return work()
    except Cancelled:
        raise
    except Exception as error:
        return error.with_traceback(None)


def _first_failure(results: Sequence[object]) -> Exception | None:
    return next((result for result in results if isinstance(result, Exception)), None)
