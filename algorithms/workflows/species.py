"""The main job: records and rasters in; predictors, model, honest score and map out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import defaults
from ..background.points import Background, BackgroundSettings
from ..evaluation.calibration import Calibration, calibrate
from ..evaluation.crossvalidation import Evaluation, Procedure, refit_in_folds
from ..evaluation.responses import Curve, response_curves
from ..evaluation.stability import Stability
from ..evaluation.thresholds import on_final_scale
from ..learners.ensemble import Ensemble
from ..learners.model import Model
from ..mapping import legends
from ..mapping.change import ThresholdedMap
from ..mapping.extras import extras_for
from ..mapping.occupancy import AccessibilityWeight, RangeArea, range_map
from ..mapping.prediction import MapSummary, map_window, write_maps
from ..measures.importance import held_out_importance
from ..rasters.grid import Grid, Window
from ..rasters.labels import label_predictors
from ..rasters.map_area import StudyBox, default_window
from ..rasters.missing_crs import region_setting
from ..rasters.sources import RasterSource
from ..rasters.stack import Box, RasterStack, check_size
from ..records.occurrences import Occurrences
from ..records.roles import FOLD_FIELD, Roles, check_predictor_names
from ..runtime.monitor import note, stage
from ..samples.folds import FoldSettings, with_folds
from ..samples.leakage import without_leaking_predictors
from ..samples.samples import Samples
from ..selection.base import Selector
from ..selection.forward import ForwardSelector
from ..tables.table import Table
from ..text import km2
from ..verdict import NONE
from .auxiliary_data import with_wider_area
from .modelling import Assessment, select_and_score
from .predicting import log_extrapolation
from .ranges import measure_map
from .reduction import attach_transform, transform_source
from .sampling import build_samples, records_and_background, require_enough_records
from .training import build_model


@dataclass(frozen=True)
class SpeciesSettings:
    """The settings of the main job. `size_curve` also scores each number of predictors."""

    procedure: Procedure = field(default_factory=lambda: Procedure(ForwardSelector(), Ensemble()))
    background: BackgroundSettings = field(default_factory=BackgroundSettings)
    folds: FoldSettings = field(default_factory=FoldSettings)
    species: str = ""
    extent: Box | None = None
    map_area: str = "auto"
    seed: int = defaults.SEED
    resamples: int = defaults.RESAMPLES
    size_curve: bool = True
    sensitive: bool = False
    # The user's own labels, for predictors and classes.
    labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SpeciesResult:
    """Everything that the main job found. `table` holds the points from which `samples` were read."""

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
    # The suitable area, with its interval and the area that it is of.
    areas: dict[str, Any]
    range: RangeArea
    calibration: Calibration | None

    @property
    def threshold(self) -> float:
        return self.model.thresholds[defaults.THRESHOLD_RULE]

    @property
    def legend(self) -> legends.Ramp:
        return legends.of_model(self.model, self.map.top)

    @property
    def held_out(self) -> np.ndarray:
        """Each sample's held-out prediction, on the scale of the map."""
        scores = on_final_scale(self.model.learner, self.samples, self.evaluation.held_out)
        return self.model.core.calibrate(scores)

    @property
    def evaluation(self) -> Evaluation:
        return self.assessment.evaluation

    @property
    def ranked(self) -> list[str]:
        """The model's predictors, the most important first."""
        return list(self.importance.mean().sort_values(ascending=False, kind="stable").index)

    def samples_table(self) -> tuple[Table, Roles]:
        """Return the samples with their folds and held-out suitability."""
        samples = self.samples
        table = self.table.take(samples.source)
        frame = table.frame.assign(**{FOLD_FIELD: samples.fold, "suitability": self.held_out})
        roles = Roles(
            tuple(samples.names),
            tuple(samples.categorical),
            samples.absence_type,
            samples.fold_method,
            transform_source(self.stack.bands),
        )
        return replace(table, frame=frame), roles


@dataclass(frozen=True)
class MapPaths:
    """Where to write the maps. All but suitability may be left out."""

    suitability: Path
    binary: Path | None = None
    range: Path | None = None
    no_analogue: Path | None = None


def model_species(table: Table, stack: RasterStack, paths: MapPaths, settings: SpeciesSettings) -> SpeciesResult:
    """Run the main job. The score is that of the whole procedure: each fold selects its own predictors."""
    check_predictor_names(stack.names)
    if settings.extent:
        map_window(stack, settings.extent)
    with stage(0, 0.08):
        records, background = records_and_background(table, stack, settings.background, settings.seed, settings.species)
    with stage(0.08, 1):
        result = fit_and_map(records, background, stack, settings, paths)
    log_extrapolation(result.map)
    return result


def fit_and_map(
    records: Occurrences,
    background: Background,
    stack: RasterStack,
    settings: SpeciesSettings,
    paths: MapPaths,
    within: Window | None = None,
    wider: Callable[[], pd.DataFrame | None] | None = None,
) -> SpeciesResult:
    """Model records that have their background. A batch gives the window to stay `within`, and the `wider` cells."""
    seed, procedure = settings.seed, settings.procedure
    with stage(0, 0.1):
        require_enough_records(records)
        table, samples = build_samples(records, background, stack)
        samples.require_enough()
        labels = label_predictors(samples.X, stack.bands).with_own(settings.labels, stack.names)
        samples = replace(samples, labels=labels)
        samples = with_folds(without_leaking_predictors(samples, procedure.selector.keep), settings.folds, seed)
        samples = with_wider_area(samples, procedure.learner, stack, wider)
        window = _window(stack, samples, settings).overlap(within or stack.window)
    with stage(0.1, 0.75):
        fitted, assessment, stability = select_and_score(
            samples, procedure, settings.resamples, seed, settings.size_curve
        )
    described: dict[str, Any] = {
        "species": records.species,
        "selection": fitted.selector.method_name,
        "folds": samples.fold_method,
    }
    described.update(background=background.description, seed=seed, sensitive=settings.sensitive)
    described.update(region_setting(table, stack.grid.crs))
    own_models = [fit.learner for fit in assessment.evaluation.fits]
    with stage(0.75, 0.8, "Explaining the model"):
        refits = refit_in_folds(fitted.learner, samples, own_models)
    with stage(0.8, 0.8):
        model = build_model(fitted, samples, described, assessment, refits)
    with stage(0.8, 0.83):
        importance = held_out_importance(own_models, samples, seed, model.names)
    calibration = None
    if model.gives_probability:
        calibration = calibrate(samples.y, assessment.evaluation.held_out, np.asarray(samples.fold))
        refits = [refit.calibrated(calibration.line) for refit in refits]
    with stage(0.83, 0.86):
        curves = response_curves(model.learner, refits, samples, seed)
    with stage(0.86, 0.95, "Making the map"):
        written = {
            "suitability": paths.suitability,
            **({"no_analogue": paths.no_analogue} if paths.no_analogue else {}),
        }
        summary = write_maps(model, stack.subset(model.names), window, written, extras_for(model, list(written)[1:]))
    with stage(0.95, 0.95, "Measuring the range"):
        areas, likely = _areas(model, samples, records, stack.grid, window, paths)
    model = attach_transform(model, transform_source(stack.bands))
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
        areas,
        likely,
        calibration,
    )


def _window(stack: RasterStack, samples: Samples, settings: SpeciesSettings) -> Window:
    """Return the cells to map."""
    if settings.extent:
        return map_window(stack, settings.extent)
    window = default_window(stack, StudyBox.around(np.asarray(samples.lonlat)), settings.map_area)
    if window != stack.window:
        note("The map covers the study area and its surroundings. For more, set the area or the extent of the map.")
    check_size(window, "The map", "Set a smaller extent.")
    return window


def _areas(
    model: Model, samples: Samples, records: Occurrences, grid: Grid, window: Window, paths: MapPaths
) -> tuple[dict[str, Any], RangeArea]:
    """Return the suitable area and the likely range, and write their maps."""
    rule, occupied = defaults.THRESHOLD_RULE, records.table.cell_keys[records.used]
    alternatives = [thresholds[rule] for thresholds in model.matched_thresholds]
    cut = ThresholdedMap(RasterSource(str(paths.suitability)), model.thresholds[rule], True, alternatives)
    areas, scores = measure_map(cut, paths.binary), model.learner.suitability(samples.X)
    habitat = scores * (scores >= cut.threshold)
    reached = AccessibilityWeight.fit(np.asarray(samples.lonlat), samples.y == 1, habitat, grid.cell_km())
    trusted = model.scores["skill"] != NONE
    likely = range_map(cut, grid, window, reached, occupied, paths.range, trusted)
    note(
        f"Of the {km2(areas['mapped_km2'])} mapped, {km2(areas['suitable_km2'])} are suitable, and the likely range "
        f"is {km2(likely.km2)}. {km2(areas['no_analogue_km2'])} have no analogue in the training rows."
    )
    return areas, likely
