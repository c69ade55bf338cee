"""The shared parameters of a run as objects of the science, and its scores as results."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication

from ..algorithms.background.points import BackgroundSettings
from ..algorithms.evaluation.crossvalidation import Procedure
from ..algorithms.evaluation.uncertainty import AucEstimate
from ..algorithms.learners.base import Learner
from ..algorithms.learners.model import Model
from ..algorithms.measures.subsets import Landscape
from ..algorithms.rasters.labels import Labels, parse_labels
from ..algorithms.rasters.stack import RasterStack
from ..algorithms.samples.folds import FoldSettings
from ..algorithms.samples.samples import Samples
from ..algorithms.workflows.auxiliary_data import read_test_set, sample_landscape
from ..algorithms.workflows.estimators import build_learner, build_selector
from ..algorithms.workflows.modelling import Assessment
from ..algorithms.workflows.predicting import open_model
from ..algorithms.workflows.sample_table import SampleTable
from ..algorithms.workflows.selection_log import SelectionLog
from ..algorithms.workflows.species import SpeciesSettings
from ..algorithms.workflows.thresholds import ThresholdChoice
from .job import Job


def stack(job: Job) -> RasterStack:
    return RasterStack.open(job.rasters("PREDICTORS"), job.names("CATEGORICAL"))


def sample_table(job: Job) -> SampleTable:
    absence_type = job.choice("ZEROS").replace("auto", "") if job.has("ZEROS") else ""
    fields, categorical = job.names("FIELDS"), job.names("CATEGORICAL")
    # Without a list of predictors to keep, naming the fields is the way to insist on one.
    keep = job.names("KEEP") if job.has("KEEP") else fields
    table = job.table("SAMPLES")
    own = labels(job, list(table.frame))
    return SampleTable(table, job.text("RESPONSE"), fields, categorical, absence_type, keep, own)


def labels(job: Job, names: Sequence[str]) -> dict[str, str]:
    """Return the user's own labels, each of which must be for one of these predictors."""
    own = parse_labels(job.lines("LABELS")) if job.has("LABELS") else {}
    Labels().with_own(own, names)
    return own


def folded_samples(job: Job) -> Samples:
    return sample_table(job).folded(folds(job), job.integer("SEED"))


def background(job: Job, method_name: str) -> BackgroundSettings:
    return BackgroundSettings(
        job.choice(method_name),
        job.integer("COUNT"),
        job.number("DISTANCE"),
        job.polygons("STUDY_AREA"),
        job.optional(job.points, "TARGET_GROUP"),
        next(iter(job.rasters("BIAS")), None),
        job.optional(job.points, "ABSENCES"),
        job.number("THINNING"),
        job.number("INNER_DISTANCE"),
        job.flag("CLEAN"),
    )


def species_settings(job: Job, predictors: RasterStack) -> SpeciesSettings:
    return SpeciesSettings(
        procedure(job, job.choice("SELECTION"), predictors.names),
        background(job, "BACKGROUND"),
        folds(job),
        extent=job.extent("EXTENT"),
        map_area=job.choice("MAP_AREA"),
        seed=job.integer("SEED"),
        resamples=job.integer("RESAMPLES"),
        sensitive=job.flag("SENSITIVE"),
        labels=labels(job, predictors.names),
    )


def folds(job: Job, method_name: str = "FOLD_METHOD") -> FoldSettings:
    return FoldSettings(job.choice(method_name), job.integer("FOLDS"), job.number("BLOCK_SIZE"))


def procedure(job: Job, method: str, names: Sequence[str]) -> Procedure:
    return Procedure(build_selector(method, names, **selection_settings(job)), learner(job))


def selection_settings(job: Job) -> dict[str, Any]:
    """Return those of the selection parameters that the algorithm has, under the names that selectors use."""
    sources: dict[str, tuple[str, Callable[[str], Any]]] = {
        "max_predictors": ("MAX_PREDICTORS", job.integer),
        "threshold": ("THRESHOLD", job.number),
        "keep": ("KEEP", job.names),
        "priorities": ("EXPERT", job.lines),
        "stopping": ("STOPPING", job.flag),
        "uninformative": ("UNINFORMATIVE", job.choice),
        "correlation": ("CORRELATION", job.choice),
        "reference": ("CORRELATION_SAMPLE", lambda name: job.optional(job.table, name)),
        "importance": ("IMPORTANCE", job.choice),
        "permutations": ("PERMUTATIONS", job.integer),
        "learner": ("LEARNER", lambda _: learner(job)),
        "seed": ("SEED", job.integer),
    }
    return {key: read(name) for key, (name, read) in sources.items() if job.has(name)}


def selection_log() -> SelectionLog:
    """Return the log of selections, which is in the QGIS profile so that a later run or another process finds it."""
    return SelectionLog(Path(QgsApplication.qgisSettingsDirPath()) / "redstart" / "selections")


def test_set(job: Job, training: Samples) -> Samples | None:
    return read_test_set(job.table("TEST"), job.text("RESPONSE"), training) if job.given("TEST") else None


def landscape(job: Job, training: Samples) -> Landscape | None:
    rasters = job.rasters("PREDICTORS")
    return sample_landscape(training, rasters, job.integer("SEED")) if rasters else None


def learner(job: Job) -> Learner:
    scaled = job.has("SCALE") and (job.choice("LEARNER") == "maxent" or job.changed("SCALE"))
    return build_learner(
        job.choice("LEARNER"),
        clamp=not job.has("CLAMP") or job.flag("CLAMP"),
        scale=job.choice("SCALE") if scaled else "",
        features=job.text("FEATURES"),
        regularization=job.number("REGULARIZATION"),
        add_presences=job.flag("ADD_PRESENCES"),
        trees=job.integer("TREES"),
        seed=job.integer("SEED"),
    )


def model(job: Job) -> Model:
    scale = job.choice("SCALE") if job.has("SCALE") else "model"
    return open_model(job.text("MODEL"), not job.has("CLAMP") or job.flag("CLAMP"), scale)


def optional_model(job: Job) -> Model | None:
    return model(job) if job.given("MODEL") else None


def threshold(job: Job) -> ThresholdChoice:
    return ThresholdChoice(job.choice("RULE"), job.optional(job.number, "THRESHOLD"))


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
