"""The main job: records and rasters in; predictors, model, honest score and map out."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from .. import defaults
from ..data.background import Background, BackgroundSettings
from ..data.folds import FoldSettings, with_folds
from ..data.giveaways import without_giveaways
from ..data.grid import Window
from ..data.missing_crs import region_setting
from ..data.occurrences import Occurrences
from ..data.roles import FOLD_FIELD, Roles, check_predictor_names
from ..data.samples import Samples
from ..data.stack import Box, RasterStack
from ..data.table import Table
from ..evaluation.crossvalidation import Evaluation, Procedure, refit_in_folds
from ..evaluation.explanation import Curve, held_out_importance, response_curves
from ..evaluation.stability import Stability
from ..learners.ensemble import Ensemble
from ..learners.model import Model
from ..mapping.extras import extras_for
from ..mapping.prediction import MapSummary, map_window, write_maps
from ..monitor import stage, warn
from ..selection.base import Selector
from ..selection.forward import ForwardSelector
from .modelling import Assessment, select_and_score
from .reduction import on_original_predictors, transform_in, transform_source
from .sampling import records_and_background, require_enough_records, samples_of
from .training import as_model


@dataclass(frozen=True)
class SpeciesSettings:
    procedure: Procedure = field(default_factory=lambda: Procedure(ForwardSelector(), Ensemble()))
    background: BackgroundSettings = field(default_factory=BackgroundSettings)
    folds: FoldSettings = field(default_factory=FoldSettings)
    species: str = ""
    extent: Box | None = None
    seed: int = defaults.SEED
    resamples: int = defaults.RESAMPLES
    size_curve: bool = True
    sensitive: bool = False


@dataclass(frozen=True)
class SpeciesResult:
    stack: RasterStack
    records: Occurrences
    background: Background
    table: Table
    samples: Samples
    selector: Selector
    assessment: Assessment
    stability: Stability
    model: Model
    importance: pd.DataFrame
    curves: list[Curve]
    map: MapSummary
    window: Window

    @property
    def evaluation(self) -> Evaluation:
        return self.assessment.evaluation

    @property
    def ranked(self) -> list[str]:
        """The model's predictors, the most important first."""
        return list(self.importance.mean().sort_values(ascending=False, kind="stable").index)

    def samples_table(self) -> tuple[Table, Roles]:
        """The samples with their folds and held-out suitability."""
        samples = self.samples
        table = self.table.take(samples.source)
        frame = table.frame.assign(**{FOLD_FIELD: samples.fold, "suitability": self.evaluation.held_out})
        roles = Roles(
            tuple(samples.names),
            tuple(samples.categorical),
            samples.zeros,
            samples.fold_method,
            transform_source(self.stack.bands),
        )
        return replace(table, frame=frame), roles


def model_species(table: Table, stack: RasterStack, map_path: Path, settings: SpeciesSettings) -> SpeciesResult:
    """The score is that of the whole procedure: each fold selects its own predictors."""
    check_predictor_names(stack.names)
    window = map_window(stack, settings.extent) if settings.extent else None
    with stage(0, 0.08):
        records, background = records_and_background(table, stack, settings.background, settings.seed, settings.species)
    with stage(0.08, 1):
        return model_placed(records, background, stack, settings, window, map_path)


def model_placed(
    records: Occurrences,
    background: Background,
    stack: RasterStack,
    settings: SpeciesSettings,
    window: Window | None,
    map_path: Path,
    binary_path: Path | None = None,
) -> SpeciesResult:
    seed, components = settings.seed, transform_source(stack.bands)
    with stage(0, 0.1):
        require_enough_records(records)
        table, samples = samples_of(records, background, stack)
        samples.require_enough()
        samples = with_folds(without_giveaways(samples, settings.procedure.selector.keep), settings.folds, seed)
    with stage(0.1, 0.78):
        fitted, assessment, stability = select_and_score(
            samples, settings.procedure, settings.resamples, seed, settings.size_curve
        )
    described: dict[str, Any] = {
        "species": records.species,
        "selection": fitted.selector.word,
        "folds": samples.fold_method,
    }
    described.update(background=background.description, seed=seed, sensitive=settings.sensitive)
    described.update(region_setting(table, stack.grid.crs))
    own_models = [fit.learner for fit in assessment.evaluation.fits]
    with stage(0.78, 0.82, "Explaining the model"):
        models = refit_in_folds(fitted.learner, samples, own_models)
    with stage(0.82, 0.82):
        model = as_model(fitted.learner, samples, described, assessment, models)
    with stage(0.82, 0.85):
        importance = held_out_importance(own_models, samples, seed, model.names)
    with stage(0.85, 0.88):
        curves = response_curves(fitted.learner, models, samples, seed)
    with stage(0.88, 1, "Making the map"):
        window = window or default_window(stack, background.window)
        paths = {"suitability": map_path, **({"binary": binary_path} if binary_path else {})}
        extras = extras_for(model, list(paths)[1:], model.thresholds["max_sensitivity_specificity"])
        summary = write_maps(model, stack.subset(model.names), window, paths, extras)
    model = on_original_predictors(model, transform_in(components))
    return SpeciesResult(
        stack,
        records,
        background,
        table,
        samples,
        fitted.selector,
        assessment,
        stability,
        model,
        importance,
        curves,
        summary,
        window,
    )


def default_window(stack: RasterStack, study_area: Window) -> Window:
    window = study_area.overlap(stack.window)
    if stack.window.size <= defaults.WHOLE_MAP_CELLS or window.size > 0.8 * stack.window.size:
        return stack.window
    warn("The rasters are very large, so the map covers only the study area. Set the map's extent for more.")
    return window
