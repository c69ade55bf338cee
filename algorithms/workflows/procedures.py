"""The Fagus hayatae study: subsets from several selection procedures, compared on the same folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..errors import InputError
from ..evaluation.candidates import RankedCandidates, RankingRules, best_candidate, nested_score, rank_candidates
from ..evaluation.nesting import InnerFold, NestedFolds, UnnestedFolds
from ..evaluation.scott_knott import anova
from ..learners.base import Learner
from ..learners.maxent import MaxEnt
from ..measures.metrics import LABELS, swets_grade
from ..measures.subsets import Split
from ..runtime.monitor import note, stage, warn
from ..runtime.tasks import run_tasks
from ..samples.folds import splits
from ..samples.samples import Samples
from ..selection import PROCEDURES, REDUCTIONS
from ..selection.base import Selector
from ..selection.elimination import Eliminator
from ..selection.reduction import Reduction
from ..text import count

_RULES = RankingRules("auc", ("auc", "tss"), blocked=True)

# A procedure, and the level at which it stopped. The level is None when the size sets the subset.
Recipe = tuple[str, "float | None"]
_ALL: Recipe = ("all", None)


@dataclass(frozen=True)
class ProcedureStudy(RankedCandidates):
    """The comparison of the procedures' subsets.

    `table` has a row for each subset, in the order of `scores` (subsets × folds × metrics).

    A row's label and predictors come from all the samples. Its scores come from following the same procedure to the
    same level within each training fold.
    """

    scores: np.ndarray
    anovas: pd.DataFrame
    replicates: dict[str, list[Learner]]

    def series(self) -> dict[str, list[str]]:
        """Return the subsets of each procedure that eliminates, from all predictors down."""
        table = self.table[~self.table["procedure"].isin(("all", *REDUCTIONS))]
        return {
            PROCEDURES[method]: [self.table["subset"][0], *rows["subset"]]
            for method, rows in table.groupby("procedure", sort=False)
        }


class ProcedureContest(Selector):
    """A selector of the subset that wins the comparison, or of the `smallest` in the best cluster."""

    method_name = "compareprocedures"

    def __init__(self, words: Sequence[str], template: Eliminator, size: int = 0, smallest: bool = False) -> None:
        self.words = words
        self.template = template
        self.size = size
        self.smallest = smallest

    @property
    def usable(self) -> list[str]:
        return [method for method in self.words if method != "expert" or self.template.priorities]

    def subsets(self, samples: Samples) -> dict[Recipe, list[str]]:
        """Return the subset of every procedure and level on these rows."""
        found = {_ALL: clone(self.template).initial_state(samples).left}
        for method in self.usable:
            by_level = _subsets(method, samples, self.template, self.size)
            found.update({(method, level): names for level, names in by_level.items()})
        return found

    def winners(self, samples: Samples, nesting: NestedFolds) -> list[Recipe]:
        """Return for each outer fold the procedure and level that win the inner folds."""
        inner = list(run_tasks(lambda fold: self._scored(samples, fold), nesting.folds, remote=True))
        recipes, rules = list(inner[0]), replace(_RULES, smallest=self.smallest)

        def choose(scores: np.ndarray, behind: list[int]) -> int:
            subsets = [[inner[at][recipe][1] for at in behind] for recipe in recipes]
            return best_candidate(scores, subsets, list(map(_reduction_of, recipes)), rules)

        scores = [np.array([results[recipe][0] for recipe in recipes]) for results in inner]
        return [recipes[at] for at in nesting.winners(scores, choose)]

    def _scored(self, samples: Samples, fold: InnerFold) -> dict[Recipe, tuple[np.ndarray, tuple[str, ...]]]:
        """Return each recipe's scores and the inputs of its model. Recipes that agree share one fit."""
        split, fitted, results, known = fold.split(samples), None, {}, {}
        for recipe, names in self.subsets(split.train).items():
            if (key := (_reduction_of(recipe), *names)) not in known:
                fitted = split.fit(_learner(recipe, self.template, self.size), names, fitted)
                inputs = fitted.transform_.names if key[0] else names  # type: ignore[attr-defined]
                known[key] = fold.assess(split, fitted), tuple(inputs)
            results[recipe] = known[key]
        return results

    def _select(self, samples: Samples) -> list[str]:
        return self.subsets(samples)[self.winners(samples, UnnestedFolds(samples, self.template.seed))[0]]


def compare_procedures(samples: Samples, words: Sequence[str], template: Eliminator, size: int = 0) -> ProcedureStudy:
    """Make each procedure's subsets, and compare them on the same folds.

    `template` carries the learner and the experts' choices. With a `size`, each procedure gives one subset of it.
    """
    if "expert" in words and not template.priorities:
        warn("No expert lists or priorities were given, so there are no E subsets, and S goes by contribution alone.")
    contest = ProcedureContest(words, template, size)
    words = contest.usable
    if not words:
        raise InputError("There is no procedure to compare. Choose some, or give expert lists.")
    with stage(0, 0.08, "Following each procedure on all the samples"):
        found = list(run_tasks(lambda method: _subsets(method, samples, template, size), words))
    everything = template.initial_state(samples).left
    for name, reason in template.reasons_.items():
        note(f"{name} is left out. {reason}")
    subsets = {_ALL: everything}
    for method, by_level in zip(words, found):
        for level, names in by_level.items():
            # Levels that change nothing would only repeat a subset.
            if method in REDUCTIONS or names not in [v for (w, _), v in subsets.items() if w in (method, "all")]:
                subsets[method, level] = names
    if len(subsets) == 1:
        raise InputError("No procedure removes any predictor, so there is nothing to compare. Set a smaller size.")

    reference = Split(samples)
    models = {recipe: _learner(recipe, template, size) for recipe in subsets}
    reduced = [recipe for recipe in subsets if recipe[0] in REDUCTIONS]
    sizes = {recipe: len(names) for recipe, names in subsets.items()}
    with stage(0.08, 0.1):
        for recipe, fitted in zip(reduced, list(run_tasks(lambda r: reference.fit(models[r], everything), reduced))):
            sizes[recipe] = len(fitted.transform_.names)  # type: ignore[attr-defined]

    def replicate(task: tuple[Any, Recipe]) -> dict[Recipe, tuple[Learner, float, list[float], np.ndarray]]:
        (train, test), winner = task
        split = Split(samples.take(train), samples.take(test))
        own, results, fitted = contest.subsets(split.train), {}, None
        for recipe in dict.fromkeys([*subsets, winner]):
            fitted = split.fit(_learner(recipe, template, size), own[recipe], fitted)
            threshold = split.threshold(fitted)
            results[recipe] = (fitted, threshold, *split.assess(fitted, threshold))
        return results

    folds = splits(np.asarray(samples.fold))
    note(
        f"Comparing {count(len(subsets), 'subset')} in {len(folds)} folds: {count(len(subsets) * len(folds), 'model')}."
    )
    nesting = NestedFolds(samples, template.seed)
    middle = 0.1 + 0.9 * len(nesting.folds) / (len(nesting.folds) + len(folds))
    with stage(0.1, middle, "Choosing a subset without each fold"):
        winners = contest.winners(samples, nesting)
    with stage(middle, 1, "Repeating the procedures in each fold"):
        outer = list(run_tasks(replicate, list(zip(folds, winners)), remote=True))
    fits = [[results[recipe] for results in outer] for recipe in subsets]
    scores = np.array([[fit[2] for fit in row] for row in fits])
    table = _table(subsets, sizes, scores).assign(threshold=[np.mean([fit[1] for fit in row]) for row in fits])
    ranked = rank_candidates(scores, list(sizes.values()), list(subsets), _RULES)
    table = table.assign(**ranked, selected=[";".join(names) for names in subsets.values()])
    corrected, estimate = nested_score(samples, [results[winner][2:] for results, winner in zip(outer, winners)])
    replicates = {label: [fit[0] for fit in row] for label, row in zip(table["subset"], fits)}
    return ProcedureStudy(samples, table, corrected, estimate, scores, _anovas(table, scores), replicates)


def _subsets(method: str, samples: Samples, template: Eliminator, size: int) -> dict[float | None, list[str]]:
    """Return what is left after each of a procedure's levels, or at the given size."""
    selector = clone(template).set_params(method=method if method not in REDUCTIONS else "correlation")
    state = selector.initial_state(samples)
    if method in REDUCTIONS:
        return {None: state.left}
    if size:
        removals = selector.removals(state, size)
        while len(state.left) > size and next(removals, None):
            pass
        return {None: state.left}
    everything, made = list(state.left), list(selector.removals(state))
    levels = selector.levels
    gone = {
        level: {removal.name for removal in made if levels.index(removal.level) <= at}
        for at, level in enumerate(levels)
    }
    # The synthetic strategy is its end point; its steps are not subsets of their own.
    shown = levels[-1:] if method == "synthetic" else levels
    return {level: [name for name in everything if name not in gone[level]] for level in shown}


def _reduction_of(recipe: Recipe) -> str:
    return recipe[0] if recipe[0] in REDUCTIONS else ""


def _learner(recipe: Recipe, template: Eliminator, size: int) -> Learner:
    learner = template.learner or MaxEnt()
    return (
        Reduction(recipe[0], size, template.keep, template.seed).adapt(learner) if recipe[0] in REDUCTIONS else learner
    )


def _table(subsets: dict[Recipe, list[str]], sizes: dict[Recipe, int], scores: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "subset": [f"{PROCEDURES.get(recipe[0], 'ALL')}{size}" for recipe, size in sizes.items()],
            "procedure": [method for method, _ in subsets],
            "level": np.array([level for _, level in subsets], float),
            "predictors": list(sizes.values()),
        }
    )
    for at, key in enumerate(("auc", "tss", "boyce")):
        by_fold = pd.DataFrame(scores[:, :, at])
        table[key], table[f"{key}_sd"] = by_fold.mean(axis=1), by_fold.std(axis=1)
    return table.assign(grade=table["auc"].map(swets_grade))


def _anovas(table: pd.DataFrame, scores: np.ndarray) -> pd.DataFrame:
    """Return an ANOVA within each procedure's subsets, the full set included, and one over all subsets."""
    groups = {method: table["procedure"].isin(("all", method)) for method in table["procedure"].unique()[1:]}
    rows = [
        (method, LABELS[key], int(rows.sum()), *anova(scores[rows, :, list(LABELS).index(key)]))
        for method, rows in {**groups, "all": table["predictors"] > 0}.items()
        for key in ("auc", "tss")
    ]
    return pd.DataFrame(rows, columns=["procedure", "metric", "subsets", "f", "p"])
