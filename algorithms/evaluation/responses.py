"""Response curves and surfaces: suitability as one or two predictors change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..learners.base import Learner
from ..learners.predictors import Predictor, encode
from ..runtime.tasks import run_tasks
from ..samples.samples import Samples

_CURVE_POINTS = 40
_CURVE_ROWS = 60
_SURFACE_POINTS = 25
# A curve matters if it rises by this share of its top, and is at its peak within this share of the rise.
_MIN_RISE, _AT_PEAK = 0.2, 0.05


@dataclass(frozen=True)
class Curve:
    """Mean suitability as one predictor varies and the others stay as they are at the presences."""

    predictor: Predictor
    x: np.ndarray
    mean: np.ndarray
    by_fold: np.ndarray
    at_presences: np.ndarray

    def ticks(self, most: int) -> np.ndarray:
        """Return up to `most` quantiles of the presences, within the range that is drawn."""
        count = min(len(self.at_presences), most)
        ticks = np.quantile(self.at_presences, np.linspace(0, 1, count)) if count else self.at_presences
        return ticks[(ticks >= self.x[0]) & (ticks <= self.x[-1])]

    @property
    def open_end(self) -> str:
        """The end, "lowest" or "highest", at which a marked curve peaks, so that its limit is unknown. Else empty."""
        rise, top = np.ptp(self.mean), self.mean.max()
        if self.predictor.levels or rise <= _MIN_RISE * top:
            return ""
        ends = {"lowest": self.mean[0], "highest": self.mean[-1]}
        return next((name for name, value in ends.items() if top - value <= _AT_PEAK * rise), "")

    def without_records(self) -> Curve:
        """Return the curve without the values at the presences."""
        return replace(self, at_presences=self.at_presences[:0])


@dataclass(frozen=True)
class Surface:
    """Mean suitability as two predictors vary. `mean` has a row for each value of the second."""

    predictors: list[Predictor]
    mean: np.ndarray
    at_presences: np.ndarray


def response_curves(learner: Learner, models: Sequence[Learner], samples: Samples, seed: int) -> list[Curve]:
    """Return a curve for each of the learner's predictors, with a line for each of the folds' `models`."""
    predictors, base = [_without_extremes(p, samples) for p in learner.predictors_], _sample_presences(samples, seed)
    grids = [np.array(p.levels or np.linspace(p.low, p.high, _CURVE_POINTS)) for p in predictors]
    by_model = run_tasks(
        lambda model: _mean_responses(model, base, [{at: x} for at, x in enumerate(grids)]), [learner, *models]
    )
    at_presences = encode(samples.X[samples.y == 1], predictors)
    return [
        Curve(predictor, x, lines[0], np.array(lines[1:] or lines), seen)
        for predictor, x, seen, lines in zip(predictors, grids, at_presences, list(zip(*by_model)))
    ]


def response_surfaces(learner: Learner, pairs: Sequence[Sequence[str]], samples: Samples, seed: int) -> list[Surface]:
    """Return the response surface of each pair of predictors."""
    names, base = [predictor.name for predictor in learner.predictors_], _sample_presences(samples, seed)

    def surface(pair: Sequence[str]) -> Surface:
        places = [names.index(name) for name in pair]
        predictors = [_without_extremes(learner.predictors_[at], samples) for at in places]
        axes = [np.array(p.levels or np.linspace(p.low, p.high, _SURFACE_POINTS)) for p in predictors]
        grids = np.meshgrid(*axes)
        mean = _mean_responses(learner, base, [{at: grid.ravel() for at, grid in zip(places, grids)}])[0]
        return Surface(predictors, mean.reshape(grids[0].shape), encode(samples.X[samples.y == 1], predictors))

    return list(run_tasks(surface, pairs))


def _without_extremes(predictor: Predictor, samples: Samples) -> Predictor:
    """Return the predictor with the range to draw: all of it, unless outliers would squeeze the rows into a corner."""
    if predictor.levels:
        return predictor
    values = samples.X[predictor.name].to_numpy()
    ends = np.append(np.quantile(values, [0.01, 0.99]), np.quantile(values[samples.y == 1], [0.05, 0.95]))
    low, high = ends.min(), ends.max()
    squeezed = 0 < high - low < (predictor.high - predictor.low) / 4
    return replace(predictor, low=float(low), high=float(high)) if squeezed else predictor


def _sample_presences(samples: Samples, seed: int) -> pd.DataFrame:
    presences = samples.X[samples.y == 1]
    return presences.iloc[np.random.default_rng(seed).permutation(len(presences))[:_CURVE_ROWS]]


def _mean_responses(model: Learner, base: pd.DataFrame, plans: Sequence[dict[int, np.ndarray]]) -> list[np.ndarray]:
    """Return, for each plan, the base rows' mean suitability at each value that it gives some predictors."""
    rows, means = encode(base, model.predictors_), []
    # Several plans share a call, since a call has a fixed cost for each of the model's terms.
    for start in range(0, len(plans), 10):
        some = plans[start : start + 10]
        ends = np.cumsum([len(next(iter(plan.values()))) for plan in some])
        values = np.repeat(rows[:, None], ends[-1], axis=1)
        for plan, end in zip(some, ends):
            for index, x in plan.items():
                predictor = model.predictors_[index]
                values[index, end - len(x) : end] = (predictor.codes(x) if predictor.levels else x)[:, None]
        scores = model.predict_encoded(values.reshape(len(rows), -1))
        means += np.split(scores.reshape(ends[-1], -1).mean(axis=1), ends[:-1])
    return means
