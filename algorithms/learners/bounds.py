"""What keeps the ensemble from holding its last value for ever, beyond the environments that it was trained on."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .base import Arrays, arrays_with_prefix
from .maxent import MaxEnt
from .predictors import Predictor

# The wider model is smooth, since it must hold far from the records.
_WIDER_REGULARIZATION = 3.0
# It changes nothing down to a quarter of its rating of the lowest tenth of the presences. A higher level ranks far
# places a little better, but lowers the held-out AUC at home. Both were measured on species that the benchmark
# `far_populations` does not use.
_PRESENCES_BELOW, _SHARE_OF_RATING = 0.1, 0.25
_MOST_LIMITING, _LEAST_RULED_OUT = 2, 0.1


class Bounds:
    """A factor from 0 to 1 on suitability, rebuilt from a learner's arrays. Without those arrays it is 1.

    It fades as exp(−½ Σ d²), d being each predictor's distance past its training range in standard deviations.
    If there is a model of the presences against a wider area, it also falls where that model rates a place low.
    """

    def __init__(self, predictors: Sequence[Predictor], arrays: Arrays) -> None:
        self._rows = [at for at, predictor in enumerate(predictors) if predictor.high > predictor.low]
        self._predictors = [predictors[at] for at in self._rows]
        self._deviations, self._wider = arrays.get("deviations"), None
        if self._deviations is not None and (
            self._deviations.shape != (len(self._rows),) or (self._deviations <= 0).any()
        ):
            raise ValueError("its deviations do not match its predictors")
        if wider := arrays_with_prefix("wider", arrays):
            ranges = _with_ranges(self._predictors, wider.pop("ranges"))
            self._level = float(wider.pop("level"))
            self._wider = MaxEnt().restore(ranges, wider)

    def factor(self, values: np.ndarray) -> np.ndarray:
        if self._deviations is None:
            return np.ones(values.shape[1])
        squares = np.zeros(values.shape[1])
        for at, predictor, deviation in zip(self._rows, self._predictors, self._deviations):
            squares += ((values[at] - values[at].clip(predictor.low, predictor.high)) / deviation) ** 2
        fade = np.exp(-squares / 2)
        if self._wider is None:
            return fade
        return fade * np.minimum(self._wider.predict_encoded(values[self._rows]) / self._level, 1)


def fit_fade(predictors: Sequence[Predictor], values: np.ndarray) -> Arrays:
    """Return the deviation of each predictor that varies. A few extreme rows do not widen it."""
    rows = [row for predictor, row in zip(predictors, values) if predictor.high > predictor.low]
    return {"deviations": np.array([row.clip(*np.quantile(row, [0.005, 0.995])).std() or row.std() for row in rows])}


def fit_wider(predictors: Sequence[Predictor], presences: np.ndarray, wider: pd.DataFrame) -> Arrays:
    """Return the arrays of a smooth MaxEnt model of the encoded presences against cells of a much wider area."""
    rows = [at for at, predictor in enumerate(predictors) if predictor.high > predictor.low]
    if not rows:
        return {}
    presences, cells = presences[rows], wider[[predictors[at].name for at in rows]].to_numpy(float).T
    ends = np.vstack([np.quantile(cells, [0.002, 0.998], axis=1), np.quantile(presences, [0.05, 0.95], axis=1)])
    ranges = np.column_stack([ends.min(axis=0), ends.max(axis=0)])
    values = np.hstack([presences, cells]).clip(ranges[:, :1], ranges[:, 1:])
    present = np.arange(values.shape[1]) < presences.shape[1]
    described = _with_ranges([predictors[at] for at in rows], ranges)
    model = MaxEnt("lq", _WIDER_REGULARIZATION).fit_encoded(described, values, present, np.ones(len(present)))
    rating = np.quantile(model.predict_encoded(presences), _PRESENCES_BELOW)
    level = max(float(f"{_SHARE_OF_RATING * rating:.2g}"), 1e-6)
    return {
        f"wider/{key}": array for key, array in {**model.arrays_, "ranges": ranges, "level": np.array(level)}.items()
    }


def _with_ranges(predictors: Sequence[Predictor], ranges: np.ndarray) -> list[Predictor]:
    return [Predictor(p.name, float(low), float(high)) for p, (low, high) in zip(predictors, ranges)]


def limiting_predictors(X: pd.DataFrame, wider: pd.DataFrame) -> list[str]:
    """Return the one or two predictors whose range in the study area `X` rules out most of the wider area.

    The response plays no part. A selection within the study area can miss them, since there they may not limit.
    """
    own = X.select_dtypes("number")
    beyond = wider[own.columns].lt(own.min()) | wider[own.columns].gt(own.max())
    names: list[str] = []
    while len(names) < _MOST_LIMITING and beyond.size and beyond.mean().max() >= _LEAST_RULED_OUT:
        names.append(beyond.mean().idxmax())
        beyond = beyond[~beyond[names[-1]]]
    return names
