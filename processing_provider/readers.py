"""The shared parameters of a run as objects of the science, and its scores as results."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from ..algorithms.background.points import BackgroundSettings
from ..algorithms.errors import InputError
from ..algorithms.evaluation.crossvalidation import Procedure
from ..algorithms.evaluation.uncertainty import AucEstimate
from ..algorithms.learners import make_learner
from ..algorithms.learners.base import Learner
from ..algorithms.learners.model import Model
from ..algorithms.learners.modelfile import load_model
from ..algorithms.learners.predictors import encoded
from ..algorithms.learners.scales import on_scale, set_scale, without_clamping
from ..algorithms.mapping.prediction import MapSummary, map_window, stack_for
from ..algorithms.mapping.units import check_units
from ..algorithms.measures.subsets import Landscape
from ..algorithms.rasters.grid import Window
from ..algorithms.rasters.opening import open_bands
from ..algorithms.rasters.stack import RasterStack
from ..algorithms.runtime.monitor import note, quietly
from ..algorithms.samples.folds import FoldSettings, with_folds
from ..algorithms.samples.leakage import without_leaking_predictors
from ..algorithms.samples.samples import Samples, read_samples
from ..algorithms.selection import make_selector
from ..algorithms.selection.expert import read_priorities
from ..algorithms.tables.table import Table
from ..algorithms.text import find_name, match_names, natural_key
from ..algorithms.verdict import announce
from ..algorithms.workflows.auxiliary_data import landscape_of, other_rows, rows_for_correlation
from ..algorithms.workflows.modelling import Assessment
from ..algorithms.workflows.reduction import for_inputs, transform_source
from ..algorithms.workflows.species import SpeciesSettings
from ..algorithms.workflows.training import with_wider_area
from .job import Job


def stack(job: Job) -> RasterStack:
    return RasterStack.open(job.rasters("PREDICTORS"), job.names("CATEGORICAL"))


def any_samples(job: Job, table: Table) -> Samples:
    """However few the rows."""
    zeros = job.word("ZEROS").replace("auto", "")
    return read_samples(table, job.text("RESPONSE"), job.names("FIELDS"), job.names("CATEGORICAL"), zeros)


def samples(job: Job, table: Table | None = None) -> Samples:
    found = any_samples(job, job.features("SAMPLES").table if table is None else table)
    found.require_enough()
    # Without a list of predictors to keep, naming the fields is the way to insist on one.
    insisted = job.names("KEEP" if job.has("KEEP") else "FIELDS")
    return without_leaking_predictors(
        found, [name for name in found.names if find_name(name, map(str.strip, insisted))]
    )


def with_wider(job: Job, found: Samples) -> Samples:
    """Return the samples with cells of the run's wider rasters, if it has any."""
    if not job.rasters("PREDICTORS"):
        return found
    stack = stack_for(encoded(found.X)[0], open_bands(job.rasters("PREDICTORS")), "The samples table")
    return with_wider_area(found, learner(job), stack)


def folded_samples(job: Job, table: Table | None = None) -> Samples:
    return with_folds(samples(job, table), folds(job), job.integer("SEED"))


def background(job: Job, method_name: str) -> BackgroundSettings:
    group, absences = (
        job.features(n, points_only=True).table if job.given(n) else None for n in ("TARGET_GROUP", "ABSENCES")
    )
    return BackgroundSettings(
        job.word(method_name),
        job.integer("COUNT"),
        job.number("DISTANCE"),
        job.polygons("STUDY_AREA"),
        group,
        next(iter(job.rasters("BIAS")), None),
        absences,
        job.number("THINNING"),
        job.number("INNER_DISTANCE"),
        job.flag("CLEAN"),
    )


def species_settings(job: Job, predictors: RasterStack) -> SpeciesSettings:
    return SpeciesSettings(
        Procedure(selector(job, job.word("SELECTION"), predictors.names), learner(job)),
        background(job, "BACKGROUND"),
        folds(job),
        extent=job.extent("EXTENT", predictors.grid.crs),
        map_area=job.word("MAP_AREA"),
        seed=job.integer("SEED"),
        resamples=job.integer("RESAMPLES"),
        sensitive=job.flag("SENSITIVE"),
    )


def folds(job: Job, method_name: str = "FOLD_METHOD") -> FoldSettings:
    return FoldSettings(job.word(method_name), job.integer("FOLDS"), job.number("BLOCK_SIZE"))


def selector(job: Job, word: str, names: Sequence[str]) -> Any:
    settings = selection_settings(job, names)
    chosen = make_selector(word, **settings)
    for key, what in {
        "max_predictors": "number of predictors",
        "threshold": "threshold",
        "priorities": "expert lists",
    }.items():
        if settings.get(key) and key not in chosen.get_params():
            raise InputError(f"The selection “{word}” takes no {what}. Clear that setting, or choose another method.")
    return chosen


def selection_settings(job: Job, names: Sequence[str]) -> dict[str, Any]:
    """Those of the selection parameters that the algorithm has, as selectors name them."""
    sources: dict[str, tuple[str, Callable[[str], Any]]] = {
        "max_predictors": ("MAX_PREDICTORS", job.integer),
        "threshold": ("THRESHOLD", job.number),
        "keep": ("KEEP", lambda _: keep(job, names)),
        "priorities": ("EXPERT", lambda name: read_priorities(job.lines(name), names)),
        "uninformative": ("UNINFORMATIVE", job.word),
        "correlation": ("CORRELATION", job.word),
        "reference": ("CORRELATION_SAMPLE", lambda name: _reference(job, name, names)),
        "importance": ("IMPORTANCE", job.word),
        "permutations": ("PERMUTATIONS", job.integer),
        "learner": ("LEARNER", lambda _: learner(job)),
        "seed": ("SEED", job.integer),
    }
    return {key: read(name) for key, (name, read) in sources.items() if job.has(name)}


def keep(job: Job, names: Sequence[str]) -> list[str]:
    return sorted(match_names(job.names("KEEP"), names, "predictor to keep", "predictors"), key=natural_key)


def test(job: Job, training: Samples) -> Samples | None:
    return other_rows(job.features("TEST").table, job.text("RESPONSE"), training) if job.given("TEST") else None


def landscape(job: Job, training: Samples) -> Landscape | None:
    rasters = job.rasters("PREDICTORS")
    return landscape_of(training, open_bands(rasters), job.integer("SEED")) if rasters else None


def _reference(job: Job, name: str, names: Sequence[str]) -> pd.DataFrame | None:
    return rows_for_correlation(job.features(name).table, names) if job.given(name) else None


def learner(job: Job) -> Learner:
    chosen = make_learner(
        job.word("LEARNER"),
        features=job.text("FEATURES"),
        regularization=job.number("REGULARIZATION"),
        add_presences=job.flag("ADD_PRESENCES"),
        trees=job.integer("TREES"),
        seed=job.integer("SEED"),
    )
    if job.has("CLAMP") and not job.flag("CLAMP"):
        without_clamping(chosen)
    scaled = job.has("SCALE") and (chosen.method_name == "maxent" or job.changed("SCALE"))
    return set_scale(chosen, job.word("SCALE")) if scaled else chosen


def model(job: Job, names: Sequence[str], transform: str) -> Model:
    """For inputs of these names, which may be components from the raster `transform`."""
    loaded = for_inputs(load_model(job.text("MODEL")), names, transform)
    announce(loaded.verdict)
    if job.has("CLAMP") and not job.flag("CLAMP"):
        without_clamping(loaded.core)
    if job.has("SCALE") and job.word("SCALE") != "model":
        return on_scale(loaded, job.word("SCALE"))
    return loaded


def model_on_rasters(job: Job) -> tuple[Model, RasterStack, Window]:
    """The model, its predictors from among the rasters, and the part of them to map."""
    bands = open_bands(job.rasters("PREDICTORS"))
    loaded = model(job, [band.name for band in bands], transform_source(bands))
    found = stack_for(loaded.predictors, bands)
    if job.has("CHECK_UNITS") and job.flag("CHECK_UNITS"):
        with quietly():
            check_units(loaded, found, "The rasters")
    return loaded, found, map_window(found, job.extent("EXTENT", found.grid.crs)) if job.has("EXTENT") else found.window


def extrapolation(summary: MapSummary) -> dict[str, float]:
    """Also says it in the log."""
    note(f"In {summary.extrapolated:.1%} of the map, a predictor is outside its training range.")
    return {"EXTRAPOLATED": summary.extrapolated}


def or_null(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def scores(assessment: Assessment) -> dict[str, Any]:
    """Return the held-out scores and the verdict as results."""
    evaluation, verdict = assessment.evaluation, assessment.verdict
    answers = {"SKILL": verdict.skill, "EVIDENCE_P": verdict.evidence_p, "SUPPORTED": ";".join(verdict.supported)}
    return {**score_results(evaluation.estimate, evaluation.means()), **answers, "POSITION_AUC": verdict.position_auc}


def score_results(estimate: AucEstimate, means: dict[str, float]) -> dict[str, Any]:
    return {
        "AUC": estimate.auc,
        "AUC_LOW": estimate.low,
        "AUC_HIGH": estimate.high,
        "P_VALUE": estimate.p_value,
        "TSS": or_null(means["tss"]),
        "BOYCE": or_null(means["boyce"]),
    }
