"""MaxEnt's regularised training gain for subsets of the predictors, always against the same background.

The predictors enter as normal scores, so that outliers or skew cannot hide a driver.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..learners.maxent import MaxEnt, has_equal_row
from ..learners.maxent_features import default_classes
from ..learners.normal_scores import NormalScores
from ..learners.predictors import encode, encoded
from ..runtime.tasks import run_tasks
from ..samples.folds import inner_folds, splits
from ..samples.samples import Samples

# One presence that a model deems impossible must not outweigh all the others.
_SURPRISE_FLOOR = 0.02


@dataclass(frozen=True)
class FittedSubset:
    """Some predictors and their MaxEnt model. The empty subset has none, and no gain."""

    names: tuple[str, ...] = ()
    model: MaxEnt | None = None

    @property
    def gain(self) -> float:
        return 0.0 if self.model is None else self.model.gain


class GainScorer:
    """Fits of MaxEnt to subsets of the samples' predictors, whose gains can be compared."""

    def __init__(self, samples: Samples) -> None:
        self._classes = default_classes(samples.presences)
        self._names = samples.names
        predictors, values = encoded(samples.X)
        self._scale = NormalScores.fit(predictors, values)
        self._predictors = self._scale.scored_predictors
        weight = samples.row_weights
        # Presences join the background once, by all their values, or each subset would have its own.
        added = np.flatnonzero(~has_equal_row(values, samples.y == 0))
        self._samples, self._rows = samples, np.concatenate([np.arange(len(samples)), added])
        self._values = self._scale.apply(values)[:, self._rows]
        self._present = np.append(samples.y == 1, np.zeros(len(added), bool))
        self._weight = np.append(weight, np.full(len(added), weight[samples.y == 0].mean()))

    def fit(self, names: Sequence[str], start: FittedSubset, tolerance: float = 1e-3) -> FittedSubset:
        """Return the subset fitted to all the rows, beginning at the model of `start`."""
        return FittedSubset(tuple(names), self._model(names, start, tolerance, slice(None)))

    def log_densities(self, subsets: Sequence[FittedSubset], X: pd.DataFrame) -> np.ndarray:
        """Return each subset's log density at other rows, as subsets × rows."""
        values = self._scale.apply(encode(X, self._scale.predictors))
        return np.array(
            [
                subset.model.log_density(values[self._places(subset.names)]) if subset.model else np.zeros(len(X))
                for subset in subsets
            ]
        )

    def held_out(self, subset: FittedSubset) -> float:
        """Return the mean log density, over that of a uniform model, at presences whose fold the fit did not see."""
        scores, values = np.zeros(len(self._rows)), self._values[self._places(subset.names)]
        for train, test in (split for split in splits(self._fold) if len(split[0])):
            density = self._model(subset.names, subset, 1e-3, train).log_density(values[:, test])
            relative = np.exp(density - density.max())
            relative /= np.average(relative, weights=self._weight[test] * ~self._present[test]) + 1e-300
            scores[test] = np.log((1 - _SURPRISE_FLOOR) * relative + _SURPRISE_FLOOR)
        return float(scores[self._present].mean())

    @cached_property
    def _fold(self) -> np.ndarray:
        return inner_folds(self._samples, 0)[self._rows]

    def _places(self, names: Sequence[str]) -> list[int]:
        return sorted(self._names.index(name) for name in names)

    def _model(self, names: Sequence[str], start: FittedSubset, tolerance: float, rows: np.ndarray | slice) -> MaxEnt:
        places, model = self._places(names), MaxEnt(self._classes, add_presences=False, tolerance=tolerance)
        data = self._values[places][:, rows], self._present[rows], self._weight[rows]
        model.start_from(start.model).fit_encoded([self._predictors[at] for at in places], *data)
        return model

    def best_of(self, options: Sequence[Sequence[str]], start: FittedSubset, rough: bool = False) -> FittedSubset:
        """Return the option with the highest gain.

        With `rough`, each option gets one Newton step, and only the most promising few are fitted in full.
        """
        if rough and len(options) > 4:
            tried = sorted(run_tasks(lambda names: self.fit(names, start, np.inf), options), key=_negative_gain)
            return min(run_tasks(lambda subset: self.fit(subset.names, subset), tried[:3]), key=_negative_gain)
        return min(run_tasks(lambda names: self.fit(names, start), options), key=_negative_gain)


def _negative_gain(subset: FittedSubset) -> float:
    """Return the key that sorts the best subset first. It is rounded, so that copies of a predictor tie."""
    return -round(subset.gain, 9)
