"""SHAP values: how much of a prediction's distance from the usual one each predictor accounts for."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..learners.boosting import LightGbm
from ..learners.maxent import MaxEnt
from ..learners.model import Model
from ..runtime.tasks import run_tasks

# A bound on the predictions made for one explanation, which sets how many reference rows it can afford.
_PREDICTIONS = 1_000_000


@dataclass(frozen=True)
class Shap:
    """SHAP `values` as predictors × rows. With `baseline`, those of a row sum to its prediction on `scale`."""

    values: np.ndarray
    baseline: float
    scale: str
    method: str


def explain_rows(model: Model, values: np.ndarray, seed: int, link: bool = True) -> Shap:
    """Return SHAP values of encoded rows, on the model's additive scale or, without `link`, as suitability."""
    learner = model.learner
    if learner is not model.core:
        learner, values = model.core, learner.core_values(values)
    if link and isinstance(learner, LightGbm):
        with suppress(InputError):
            *parts, baseline = learner.contributions(values)
            return Shap(np.array(parts), float(baseline[0]), learner.link_name, "LightGBM's own TreeSHAP")
    exact = link and isinstance(learner, MaxEnt)
    reference = model.reference(100 if exact else int(np.clip(_PREDICTIONS // (2 * values.size), 10, 100)), seed)
    predict, scale = (learner.link, learner.link_name) if link else (learner.predict_encoded, "suitability")
    method = f"{'exact' if exact else 'sampled'}, against {reference.shape[1]} reference rows"
    return Shap(shap_values(predict, values, reference, seed), float(predict(reference).mean()), scale, method)


def shap_values(
    predict: Callable[[np.ndarray], np.ndarray], values: np.ndarray, reference: np.ndarray, seed: int
) -> np.ndarray:
    """Return interventional SHAP values of encoded rows, as predictors × rows.

    From each reference row, the predictors take their real values one by one, in a random order and in
    its reverse. That is exact for a model whose terms hold at most two predictors, and an unbiased
    estimate otherwise. A row's values always sum to its prediction less the reference's mean one.
    """

    count, rows = values.shape

    def walk(columns: np.ndarray) -> np.ndarray:
        orders = np.array([np.random.default_rng([seed, column]).permutation(count) for column in columns])
        paths, each = np.vstack([orders, orders[:, ::-1]]), np.arange(2 * len(columns))
        start = np.tile(reference[:, columns], 2)
        mixed, before = np.repeat(start[:, :, None], rows, axis=2), predict(start)[:, None]
        credit = np.zeros(mixed.shape)
        for step in paths.T:
            mixed[step, each] = values[step]
            after = predict(mixed.reshape(count, -1)).reshape(-1, rows)
            credit[step, each], before = after - before, after
        return credit.sum(axis=1) / 2

    # Few rows are walked from several references at once, since each call of a model has a fixed cost.
    columns, together = np.arange(reference.shape[1]), max(4000 // rows, 1)
    batches = [columns[start : start + together] for start in columns[::together]]
    return sum(run_tasks(walk, batches), np.zeros(values.shape)) / len(columns)
