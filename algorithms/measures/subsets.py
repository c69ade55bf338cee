"""One learner fitted to many subsets of the predictors, and scored on training and held-out rows."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..errors import InputError
from ..learners.adapter import as_learner
from ..learners.base import Learner
from ..learners.maxent import MaxEnt
from ..learners.predictors import encode, encoded
from ..runtime.tasks import run_tasks
from ..samples.folds import inner_folds, splits
from ..samples.samples import Samples
from . import metrics


class Split:
    """Training rows and test rows, encoded once for every fit on them."""

    def __init__(self, train: Samples, test: Samples | None = None) -> None:
        self.train, self.test = train, train if test is None else test
        self._predictors, self._values = encoded(train.X)
        self._unseen = self._values if test is None else encode(test.X, self._predictors)
        self._place = {predictor.name: at for at, predictor in enumerate(self._predictors)}
        self.weight = train.row_weights

    @classmethod
    def of_folds(cls, samples: Samples, fold: np.ndarray) -> list[Split]:
        """Return a split for each fold. Rows that make only one fold are tested on themselves."""
        return [cls(samples.take(train if len(train) else test), samples.take(test)) for train, test in splits(fold)]

    def fit(self, learner: Learner, names: Collection[str], start: Learner | None = None) -> Learner:
        """Return a copy of the learner fitted to these predictors. MaxEnt begins at `start`, a similar model."""
        fitted, places = clone(learner), sorted(self._place[name] for name in names)
        if isinstance(fitted, MaxEnt) and isinstance(start, MaxEnt):
            fitted.start_from(start)
        return fitted.fit_encoded(
            [self._predictors[at] for at in places], self._values[places], self.train.y == 1, self.weight
        )

    def values(self, fitted: Learner, held_out: bool = False) -> np.ndarray:
        """Return the encoded training or `held_out` rows of a fitted learner's predictors."""
        return (self._unseen if held_out else self._values)[[self._place[p.name] for p in fitted.predictors_]]

    def threshold(self, fitted: Learner) -> float:
        """Return the threshold that maximises sensitivity + specificity on the training rows."""
        return metrics.best_threshold(self.train.y, fitted.training_scores(self.values(fitted)))

    def training_score(self, fitted: Learner, metric: str) -> float:
        """Return the "auc" or "tss" on the training rows."""
        y, scores = self.train.y, fitted.training_scores(self.values(fitted))
        return _score(y, scores, metric, lambda: metrics.best_threshold(y, scores))

    def test_score(self, fitted: Learner, metric: str) -> float:
        """Return the "auc" or "tss" on the test rows."""
        scores = fitted.predict_encoded(self.values(fitted, held_out=True))
        return _score(self.test.y, scores, metric, lambda: self.threshold(fitted))

    def assess(self, fitted: Learner, threshold: float | None = None) -> tuple[list[float], np.ndarray]:
        """Return every metric on the test rows, and their predictions."""
        scores = fitted.predict_encoded(self.values(fitted, held_out=True))
        threshold = self.threshold(fitted) if threshold is None else threshold
        return list(metrics.all_metrics(self.test.y, scores, threshold, self.test.absence_type).values()), scores


def _score(y: np.ndarray, scores: np.ndarray, metric: str, threshold: Callable[[], float]) -> float:
    """Return AUC or TSS. Only TSS needs the threshold, which can cost a prediction."""
    return metrics.auc(y, scores) if metric == "auc" else metrics.at_threshold(y, scores, threshold())["tss"]


@dataclass(frozen=True)
class Landscape:
    """Predictor values at some or all of a raster's `cells`, over which AICc normalises MaxEnt."""

    X: pd.DataFrame
    cells: int


def aicc(fitted: Learner, samples: Samples, landscape: Landscape | None) -> float:
    """Return Warren and Seifert's AICc, with k the non-zero coefficients. It is infinite with too few presences.

    Without a landscape, the density is normalised over the training background.
    """
    if not isinstance(fitted, MaxEnt):
        raise InputError("AICc is defined for the learner “maxent” alone. Choose that, or another metric.")
    k, n = len(fitted.arrays_["coefficient"]), samples.presences
    likelihood = fitted.log_density(encode(samples.X[samples.y == 1], fitted.predictors_)).sum()
    if landscape is not None:
        raw = np.exp(fitted.log_density(encode(landscape.X, fitted.predictors_)))
        likelihood -= n * np.log(raw.mean() * landscape.cells)
    return float(2 * k - 2 * likelihood + 2 * k * (k + 1) / (n - k - 1)) if k < n - 1 else np.inf


class SubsetModels:
    """One learner's fits to subsets of the predictors, each made once.

    Scores come from the `test` rows if there are any, and otherwise from the samples' folds.

    New fits start from the model of the last subset given to `fit_baseline`.
    """

    def __init__(self, samples: Samples, learner: Learner, test: Samples | None = None, seed: int = 0) -> None:
        self.samples, self.learner, self.whole = samples, as_learner(learner, seed), Split(samples, test)
        self._has_test, self._seed = test is not None, seed
        self._baseline: Learner | None = None
        self._fits: dict[frozenset[str], Learner] = {}

    @cached_property
    def _folds(self) -> list[Split]:
        return Split.of_folds(self.samples, inner_folds(self.samples, self._seed))

    def fit(self, names: Collection[str]) -> Learner:
        """Return the learner fitted to these predictors on all the rows."""
        if frozenset(names) not in self._fits:
            self._fits[frozenset(names)] = self.whole.fit(self.learner, names, self._baseline)
        return self._fits[frozenset(names)]

    def fit_baseline(self, names: Collection[str]) -> Learner:
        """Fit the subset from which later fits start, forget the other fits, and return it."""
        self._baseline = self.fit(names)
        self._fits = {frozenset(names): self._baseline}
        return self._baseline

    def training_score(self, names: Collection[str], metric: str) -> float:
        """Return the subset's score on the training rows."""
        return self.whole.training_score(self.fit(names), metric)

    def test_score(self, names: Collection[str], metric: str) -> float:
        """Return the subset's score on the test rows or, without any, its mean over the folds."""
        fitted = self.fit(names)
        if self._has_test:
            return self.whole.test_score(fitted, metric)
        scores = run_tasks(lambda split: split.test_score(split.fit(self.learner, names, fitted), metric), self._folds)
        return float(np.mean(list(scores)))
