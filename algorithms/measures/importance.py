"""Permutation importance: the fall in AUC when predictors are shuffled."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import defaults
from ..learners.base import Learner, subsample_per_class
from ..learners.predictors import encode
from ..runtime.tasks import run_tasks
from ..samples.folds import splits
from ..samples.samples import Samples
from .correlation import cluster_predictors, quick_correlations
from .metrics import auc

_SHUFFLES = 3

_ROWS_PER_CLASS = 1000


def permutation_drops(learner: Learner, samples: Samples, seed: int, shuffles: int = _SHUFFLES) -> np.ndarray:
    """Return the fall in AUC when each of the learner's predictors is shuffled over the rows."""
    values = encode(samples.X, learner.predictors_)
    rng = np.random.default_rng(seed)
    rescore = learner.rescorer(values)
    drops = np.full(len(values), auc(samples.y, rescore(0, values[0])))
    for index, row in enumerate(values):
        shuffled = rescore(index, np.array([rng.permutation(row) for _ in range(shuffles)]))
        drops[index] -= np.mean([auc(samples.y, scores) for scores in shuffled])
    return drops


def held_out_importance(
    models: Sequence[Learner], samples: Samples, seed: int, names: Sequence[str], groups: Sequence[Sequence[str]] = ()
) -> pd.DataFrame:
    """Return permutation drops as folds × names and groups, each model scored on the fold that it did not see.

    A fold's model may have chosen other predictors. One that is closely correlated with a name which it lacks
    counts for that name. Otherwise the name's drop is 0.
    """
    tests = [
        test[subsample_per_class(samples.y[test], _ROWS_PER_CLASS, seed)]
        for _, test in splits(np.asarray(samples.fold))
    ]
    alike = quick_correlations(samples).abs()

    def drops(at: int) -> np.ndarray:
        model, test = models[at], samples.take(tests[at])
        own = [predictor.name for predictor in model.predictors_]
        counts_for = _stand_ins(own, names, alike)
        single = dict(zip(counts_for, permutation_drops(model, test, seed)))
        members = [[name for name, owner in zip(own, counts_for) if owner in group] for group in groups]
        return np.append([single.get(name, 0) for name in names], group_drops(model, test, members, seed))

    return pd.DataFrame(list(run_tasks(drops, range(len(tests)))), columns=[*names, *map(";".join, groups)])


def _stand_ins(own: Sequence[str], names: Sequence[str], alike: pd.DataFrame) -> list[str]:
    """Return, for each of a model's own predictors, the name that it counts for. The closest pairs match first."""
    spare, lacking = (
        [n for n in some if n not in other and n in alike] for some, other in ((own, names), (names, own))
    )
    matched: dict[str, str] = {}
    for r, name, owner in sorted(((alike.loc[a, b], a, b) for a in spare for b in lacking), reverse=True):
        if r >= defaults.CORRELATION_THRESHOLD and name not in matched and owner not in matched.values():
            matched[name] = owner
    return [matched.get(name, name) for name in own]


def correlated_groups(samples: Samples) -> list[list[str]]:
    """Return the sets of two or more predictors whose mean |r| is at least the usual threshold."""
    return [names for names in cluster_predictors(quick_correlations(samples)).groups if len(names) > 1]


def group_drops(learner: Learner, samples: Samples, groups: Sequence[Sequence[str]], seed: int) -> np.ndarray:
    """Return the fall in AUC when a group's predictors are shuffled together, so that none can stand in for another."""
    values, rng = encode(samples.X, learner.predictors_), np.random.default_rng(seed)
    drops = np.full(len(groups), auc(samples.y, learner.predict_encoded(values)) if groups else 0)
    for index, group in enumerate(groups):
        members, changed = [predictor.name in group for predictor in learner.predictors_], values.copy()
        for _ in range(_SHUFFLES):
            changed[members] = values[members][:, rng.permutation(len(samples))]
            drops[index] -= auc(samples.y, learner.predict_encoded(changed)) / _SHUFFLES
    return drops
