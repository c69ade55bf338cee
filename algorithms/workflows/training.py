"""A fitted learner made into a model that can be shared: whatever needs the training rows is computed here."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import defaults
from ..evaluation.applicability import Applicability
from ..evaluation.calibration import calibrate, gives_probability
from ..evaluation.crossvalidation import (
    Fitted,
    Procedure,
    clusters,
    held_out_scores,
    refit_in_folds,
    thresholds_in_training,
)
from ..evaluation.thresholds import on_final_scale
from ..evaluation.uncertainty import estimate_auc
from ..learners.base import Learner, apply_calibration
from ..learners.model import Model
from ..learners.pooling import pooled_values
from ..learners.predictors import decode, encode
from ..learners.training import Training, coarse_places, typical_values
from ..measures import metrics
from ..rasters.map_area import StudyBox
from ..rasters.missing_crs import region_setting
from ..rasters.sources import RasterSource
from ..records.roles import Roles
from ..runtime.monitor import note, stage
from ..samples.folds import inner_folds, splits
from ..samples.samples import Samples
from ..selection.base import KeepAll
from ..text import listing
from .auxiliary_data import with_wider_rasters
from .modelling import Assessment
from .reduction import attach_transform
from .sample_table import SampleTable

# The share of these zeros that a model calls suitable is sure to about 1%.
_MATCHED_ZEROS = 3_000
# A sensitive species' box is rounded to so many degrees.
_SENSITIVE_STEP = 10


def train_on_table(
    source: SampleTable, learner: Learner, seed: int, rasters: Sequence[RasterSource] = (), sensitive: bool = False
) -> Model:
    """Return the model of a samples table, with its region and any transform. `rasters` are of a wider area."""
    model = train_model(with_wider_rasters(source.samples, learner, rasters), learner, seed, sensitive)
    model.settings.update(region_setting(source.table, source.table.crs))
    return attach_transform(model, Roles.of(source.table.frame).transform)


def train_model(samples: Samples, learner: Learner, seed: int, sensitive: bool = False) -> Model:
    """Fit the learner to all the rows, and in folds for its thresholds and their uncertainty."""
    samples.require_enough()
    note(f"Training on {samples.describe()}, with {listing(samples.names, 60)}.")
    with stage(0, 0.25):
        fitted = Procedure(KeepAll(), learner).fit(samples)
    with stage(0.25, 1, "Refitting in folds"):
        samples = replace(samples, fold=inner_folds(samples, seed))
        return build_model(fitted, samples, {"seed": seed, "sensitive": sensitive})


def build_model(
    fitted: Fitted,
    samples: Samples,
    settings: dict[str, Any],
    assessment: Assessment | None = None,
    fold_models: Sequence[Learner] = (),
) -> Model:
    """Return the model of a fit to `samples`, which have folds. With real absences, it gives probabilities.

    `fold_models` are the learner's refits in the folds, if they exist already.
    """
    learner, fold, present = fitted.learner, np.asarray(samples.fold), samples.y == 1
    core, values = learner.core, encode(samples.X, learner.predictors_)
    core_values = learner.core_values(values)
    own = replace(samples, X=decode(core_values, core.predictors_), wider=samples.wider if core is learner else None)
    fold_models = _within_size_limit(all_folds := refit_in_folds(core, own, fold_models if core is learner else ()))
    held_out = held_out_scores(all_folds, own) if assessment is None else assessment.evaluation.held_out
    scaled = on_final_scale(learner, samples, held_out)
    thresholds = [{**fitted.thresholds, **metrics.thresholds(samples.y, scaled)}] + [
        {**thresholds_in_training(model, own.take(train)), **metrics.thresholds(samples.y[train], held_out[train])}
        for model, (train, _) in zip(fold_models, splits(fold))
    ]
    thresholds += _matched_thresholds(core, fold_models, thresholds[1:], own)
    training = _summarise_training(core, own, core_values, settings["sensitive"])
    learners = [
        learner.without_rows(values),
        *(model.without_rows(model.recode(core_values, core.predictors_)) for model in fold_models),
    ]
    scores = _scores(samples, held_out, assessment)
    if gives_probability(learner, samples):
        calibration = calibrate(samples.y, held_out, fold)
        learners = [each.calibrated(calibration.line) for each in learners]
        thresholds = [
            dict(zip(t, apply_calibration(np.array(list(t.values())), calibration.line).tolist())) for t in thresholds
        ]
        scores.update({"brier": calibration.brier} if assessment else {})
    described: dict[str, Any] = {
        "presences": samples.presences,
        "rows": len(samples),
        "zeros": samples.absence_type,
        "mean_at_presences": float(learners[0].predict_encoded(values[:, present]).mean()),
    }
    described.update(samples.labels.setting(predictor.name for predictor in learner.predictors_))
    if samples.lonlat is not None:
        described.update(StudyBox.around(samples.lonlat, _SENSITIVE_STEP * settings["sensitive"]).setting())
    by_fold, matched = thresholds[1 : len(learners)], thresholds[len(learners) :]
    return Model(
        learners[0], training, thresholds[0], scores, {**described, **settings}, learners[1:], by_fold, matched
    )


def _scores(samples: Samples, held_out: np.ndarray, assessment: Assessment | None) -> dict[str, Any]:
    """Return the scores that the model file keeps."""
    if assessment is None:
        # The predictors may have been chosen on these rows, so only a bad score can be believed.
        verdict = estimate_auc(samples.y, held_out, np.asarray(samples.fold), clusters(samples)).verdict
        return verdict.scores() if verdict.in_doubt else {}
    means = {key: None if math.isnan(value) else value for key, value in assessment.evaluation.means().items()}
    return {**means, "auc_p_value": assessment.evaluation.estimate.p_value, **assessment.verdict.scores()}


def _matched_thresholds(
    core: Learner, fold_models: Sequence[Learner], thresholds: Sequence[dict[str, float]], samples: Samples
) -> list[dict[str, float]]:
    """Return, for each fold model and rule, the threshold at which `core` calls as many of the zeros suitable."""
    zeros = samples.X[samples.y == 0]
    zeros = zeros[:: len(zeros) // _MATCHED_ZEROS + 1]
    final, matched = core.suitability(zeros), []
    for model, own in zip(fold_models, thresholds):
        scores = model.suitability(zeros)
        matched.append(
            {rule: float(f"{np.quantile(final, (scores < value).mean()):.4g}") for rule, value in own.items()}
        )
    return matched


def _summarise_training(core: Learner, samples: Samples, values: np.ndarray, sensitive: bool) -> Training:
    """Return what the model file keeps of the training rows, which singles out no record."""
    predictors, present = core.predictors_, samples.y == 1
    applicability = Applicability.fit(core, samples)
    marginals = [np.round(pooled_values(row)) if p.levels else pooled_values(row) for p, row in zip(predictors, values)]
    zeros = np.flatnonzero(~present & (samples.lonlat is not None and not sensitive))
    places = coarse_places(np.empty((0, 2)) if samples.lonlat is None else samples.lonlat[zeros], values[:, zeros])
    typical = typical_values(predictors, values[:, present])
    return Training(
        np.array(marginals),
        applicability.centres,
        typical,
        applicability.scales,
        np.array(applicability.limit),
        *places,
    )


def _within_size_limit(fold_models: Sequence[Learner]) -> Sequence[Learner]:
    """Return as many of the models as leave the file well within its limit of size."""
    sizes = np.cumsum([sum(array.nbytes for array in model.arrays_.values()) for model in fold_models])
    return fold_models[: int((sizes < defaults.MAX_MODEL_BYTES / 4).sum())]
