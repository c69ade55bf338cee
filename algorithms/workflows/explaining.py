"""What a saved model relies on, over a table of samples or at one place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from ..evaluation.crossvalidation import Procedure, cross_validate, refit_in_folds
from ..evaluation.responses import Curve, Surface, response_curves, response_surfaces
from ..learners.base import subsample_per_class
from ..learners.model import Model
from ..learners.predictors import UNSEEN, encode, encode_cells
from ..learners.training_rows import TrainingRows
from ..mapping.extras import extras_for, limiting_factor
from ..mapping.legends import Legend
from ..mapping.prediction import map_window, write_maps
from ..measures.importance import correlated_groups, held_out_importance
from ..measures.shapley import Shap, explain_rows
from ..rasters.geotiff import MapFile
from ..rasters.sources import RasterSource
from ..rasters.stack import Box
from ..runtime.monitor import note, quietly, stage, warn
from ..samples.folds import FoldSettings, with_folds
from ..samples.samples import Samples
from ..text import level_label, listing, match_names
from .predicting import model_on_rasters
from .reduction import model_for_table
from .sample_table import SampleTable
from .selection_log import SelectionLog

_SURFACES = 3


@dataclass(frozen=True)
class Explanation:
    """What a model relies on.

    `drops` is folds × predictors and groups. `shap` is of the samples' `rows`, whose core values are `values`.
    """

    model: Model
    samples: Samples
    refitted: bool
    drops: pd.DataFrame
    curves: list[Curve]
    surfaces: list[Surface]
    shap: Shap
    rows: np.ndarray
    values: np.ndarray

    @property
    def shap_names(self) -> list[str]:
        return [predictor.name for predictor in self.model.core.predictors_]

    def table(self) -> pd.DataFrame:
        """Return a row for each predictor, the most important first, then one for each correlated group."""
        sizes = dict(zip(self.shap_names, np.abs(self.shap.values).mean(axis=1)))
        table = self.drops.agg(["mean", "min", "max"]).T.set_axis(["importance", "lowest", "highest"], axis=1)
        table.insert(0, "kind", ["predictor" if name in self.model.names else "group" for name in table.index])
        table = table.assign(mean_abs_shap=table.index.map(sizes).astype(float)).rename_axis("predictor").reset_index()
        return table.sort_values(["kind", "importance"], ascending=False, kind="stable", ignore_index=True)

    def shap_table(self) -> pd.DataFrame:
        core = self.model.core
        columns = {f"shap_{name}": row for name, row in zip(self.shap_names, self.shap.values)}
        sums = {"prediction": core.link(self.values), "suitability": core.predict_encoded(self.values)}
        return pd.DataFrame({**columns, "baseline": self.shap.baseline, **sums})


class CellExplanation(NamedTuple):
    """Why one place is suitable or not. `table` has a row for each predictor, the strongest first."""

    table: pd.DataFrame
    suitability: float
    baseline: float
    limiting: str


def explain_model(
    model: Model,
    source: SampleTable,
    folds: FoldSettings,
    pairs: Sequence[str],
    shap_rows: int,
    seed: int,
    independent: bool = False,
    log: SelectionLog | None = None,
) -> Explanation:
    """Return the importance, response curves, surfaces and SHAP values of a model on a table's rows.

    Importance comes from rows that a model did not see: held-out folds, or samples known to be `independent`. If the
    `log` holds the selection that chose the model's predictors on these rows, that is repeated in each fold.
    """
    model = model_for_table(model, source.table.frame)
    samples = _samples_for(model, source)
    selection = log.selection_behind(samples, source) if log else None
    samples.require_enough()
    samples, learner = with_folds(samples, folds, seed), model.learner
    values = encode(samples.X, model.predictors)
    wanted = [_pair(entry, model.names) for entry in pairs]
    refitted = _may_have_trained(model, values[:, samples.y == 1], independent)
    with stage(0, 0.35, "Refitting the model in each fold"):
        models = refit_in_folds(learner, samples) if refitted else [learner] * len(np.unique(np.asarray(samples.fold)))
        note(
            "Importance is measured on "
            + ("held-out folds." if refitted else "the samples, which the model never saw.")
        )
    tested, own_models = samples, models
    if refitted and selection:
        with stage(0.35, 0.5, "Repeating the selection in each fold"), quietly():
            tested = with_folds(selection[0], folds, seed)
            own_models = [fit.learner for fit in cross_validate(Procedure(selection[1], learner), tested).fits]
    elif refitted and model.settings.get("selection", "none") != "none" and learner is model.core:
        warn(
            "If the model's predictors were chosen on these rows, their importance here is too high, since that "
            "choice cannot be repeated. The report of “Model a species” has a fair measure."
        )
    with stage(0.5, 0.55, "Shuffling predictors"):
        groups = correlated_groups(samples)
        drops = held_out_importance(own_models, tested, seed, model.names, groups)
    ranked = list(drops[model.names].mean().sort_values(ascending=False, kind="stable").index)
    with stage(0.55, 0.65, "Tracing responses"):
        curves = response_curves(learner, models if refitted else [], samples, seed)
    with stage(0.65, 0.7):
        surfaces = response_surfaces(learner, wanted or list(combinations(ranked[:_SURFACES], 2)), samples, seed)
    with stage(0.7, 1, "Computing SHAP values"):
        rows = np.sort(subsample_per_class(samples.y, (shap_rows + 1) // 2, seed))
        shap = explain_rows(model, values[:, rows], seed)
    curves.sort(key=lambda curve: ranked.index(curve.predictor.name))
    return Explanation(
        model, samples, refitted, drops, curves, surfaces, shap, rows, learner.core_values(values[:, rows])
    )


def map_limiting_factor(
    model: Model, rasters: Sequence[RasterSource], path: Path, extent: Box | None, check_units: bool
) -> tuple[MapFile, Legend]:
    """Write the map of the predictor that limits each cell, and return it with its legend."""
    model, stack = model_on_rasters(model, rasters, check_units)
    extras, window = extras_for(model, ["limiting"]), map_window(stack, extent)
    write_maps(model, stack, window, {"limiting": path}, extras)
    return MapFile(path, stack.grid, window), extras[0].legends["limiting"]


def _samples_for(model: Model, source: SampleTable) -> Samples:
    """Return the table's rows, with the model's predictors under the model's names."""
    fields = model.match(source.table.frame.columns, "field")
    samples = replace(
        source, fields=fields, categorical=[f for f, p in zip(fields, model.predictors) if p.levels]
    ).read()
    return replace(samples, X=samples.X[fields].set_axis(model.names, axis=1))


def _may_have_trained(model: Model, presences: np.ndarray, independent: bool) -> bool:
    if isinstance(model.training, TrainingRows):
        return bool(model.training.holds(model.learner.core_values(presences)).mean() >= 0.05)
    return not independent or model.was_fitted_to(model.learner.predict_encoded(presences))


def explain_cell(model: Model, rasters: Sequence[RasterSource], x: float, y: float, crs: str) -> CellExplanation:
    """Return each predictor's value and effect at a place. An empty `crs` is that of the rasters."""
    model, stack = model_on_rasters(model, rasters, check_units=False)
    cell = stack.values_at(*stack.grid.cells(np.array([x]), np.array([y]), crs or stack.grid.crs))
    if gaps := [name for name, value in zip(model.names, cell[:, 0]) if np.isnan(value)]:
        raise InputError(f"There is no data for {listing(gaps, 5)} at that place. Choose a place on the map.")
    values = encode_cells(cell, model.predictors)
    if new := [p.name for p, value in zip(model.predictors, values[:, 0]) if p.levels and value == UNSEEN]:
        raise InputError(f"The class of {listing(new)} at that place is new to the model. Choose another place.")
    shap, core = explain_rows(model, values, 0, link=False), model.learner.core_values(values)
    rows = [
        (
            p.name,
            level_label(p.levels[int(v)]) if p.levels else f"{v:.5g}",
            effect,
            not (p.levels or p.low <= v <= p.high),
        )
        for p, v, effect in zip(model.core.predictors_, core[:, 0], shap.values[:, 0])
    ]
    table = pd.DataFrame(rows, columns=["predictor", "value", "effect", "beyond_range"])
    limiting = ["", *table["predictor"]][int(limiting_factor(model, core)[0])]
    table = table.sort_values("effect", key=lambda effect: -effect.abs(), kind="stable")
    return CellExplanation(table, float(model.core.predict_encoded(core)[0]), shap.baseline, limiting)


def _pair(entry: str, names: Sequence[str]) -> list[str]:
    pair = match_names([entry], names, "predictor", "model's predictors")
    if len(pair) != 2:
        raise InputError(f"“{entry}” is not a pair of predictors. Write pairs as “bio1, bio12; bio1, bio5”.")
    return pair
