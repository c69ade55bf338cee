"""Nested cross-validation: for each fold, a choice among candidates by models that never saw that fold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from .. import defaults
from ..learners.base import Learner
from ..measures import metrics
from ..measures.subsets import Split
from ..samples.folds import inner_folds, splits
from ..samples.samples import Samples


@dataclass(frozen=True)
class InnerFold:
    """Training rows, and sets of test rows. The score on each set helps to choose for one group of outer folds."""

    train: np.ndarray
    tests: list[np.ndarray]
    groups: list[int]

    def split(self, samples: Samples) -> Split:
        """Return the training rows, and all the test rows together, encoded."""
        return Split(samples.take(self.train), samples.take(np.concatenate(self.tests)))

    def assess(self, split: Split, fitted: Learner, threshold: float | None = None) -> np.ndarray:
        """Return the scores of a model that was fitted on `split`, as test sets × metrics."""
        predicted = fitted.predict_encoded(split.values(fitted, held_out=True))
        threshold = split.threshold(fitted) if threshold is None else threshold
        ends = np.cumsum([len(rows) for rows in self.tests])[:-1]
        parts = zip(np.split(split.test.y, ends), np.split(predicted, ends))
        return np.array(
            [list(metrics.all_metrics(*part, threshold, split.test.absence_type).values()) for part in parts]
        )


class NestedFolds:
    """The inner folds of a nested cross-validation, which are at most ten whatever the number of outer folds.

    A model that leaves out two folds is scored on each to choose for the other, which halves the fits. More than
    five outer folds are dealt into five groups, and the folds of a group share one choice.
    """

    def __init__(self, samples: Samples, seed: int = defaults.SEED) -> None:
        outer = splits(np.asarray(samples.fold))
        self._group_of = np.arange(len(outer)) % defaults.FOLDS
        self.folds: list[InnerFold] = []
        if len(outer) == 2:
            # One fold is left for training, so it is cut anew. Rows too few to cut are tested on themselves.
            for group, (rows, _) in enumerate(outer):
                for train, test in splits(inner_folds(replace(samples.take(rows), fold=None), seed)):
                    self.folds.append(InnerFold(rows[train if len(train) else test], [rows[test]], [group]))
            return
        for first, second in combinations(range(self._group_of.max() + 1), 2):
            left_out = np.flatnonzero(np.isin(self._group_of, (first, second)))
            tests = [outer[fold][1] for fold in left_out]
            served = [second if self._group_of[fold] == first else first for fold in left_out]
            self.folds.append(InnerFold(np.setdiff1d(np.arange(len(samples)), np.concatenate(tests)), tests, served))

    def winners(self, scores: Sequence[np.ndarray], choose: Callable[[np.ndarray, list[int]], int]) -> list[int]:
        """Return the winning candidate for each outer fold.

        `scores` holds candidates × test sets × metrics for each inner fold. `choose` gets such an array for one
        group, and the numbers of the inner folds behind it.
        """
        joined = np.concatenate(scores, axis=1)
        served = np.concatenate([fold.groups for fold in self.folds])
        chosen = {
            group: choose(joined[:, served == group], [at for at, one in enumerate(self.folds) if group in one.groups])
            for group in set(self._group_of)
        }
        return [int(chosen[group]) for group in self._group_of]


class UnnestedFolds(NestedFolds):
    """A plain cross-validation in at most five folds, which makes one choice for all the rows."""

    def __init__(self, samples: Samples, seed: int = defaults.SEED) -> None:
        fold = np.unique(inner_folds(samples, seed), return_inverse=True)[1] % defaults.FOLDS
        self._group_of = np.zeros(1, int)
        self.folds = [InnerFold(train if len(train) else test, [test], [0]) for train, test in splits(fold)]
