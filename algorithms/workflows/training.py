"""A fitted learner made into a model that can be shared: whatever needs the training rows is computed here."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from .. import defaults
from ..data.folds import inner_folds
from ..data.samples import Samples
from ..evaluation import metrics
from ..evaluation.applicability import Applicability
from ..evaluation.crossvalidation import clusters, held_out_scores, refit_in_folds
from ..evaluation.thresholds import on_final_scale
from ..evaluation.uncertainty import estimate_auc
from ..learners.base import Learner
from ..learners.model import Model
from ..learners.pooling import pooled_values
from ..learners.predictors import decode, encode
from ..learners.training import Training, coarse_places, typical_values
from ..monitor import note, stage
from ..text import listing
from .modelling import Assessment

# More tell little more about the spread, and each is as large as the model itself.
_MOST_FOLD_MODELS = 10


def train_model(samples: Samples, learner: Learner, seed: int, sensitive: bool = False) -> Model:
    """Fit the learner to all the rows, and in folds for its thresholds."""
    samples.require_enough()
    note(f"Training on {samples.describe()}, with {listing(samples.names, 60)}.")
    with stage(0, 0.25):
        fitted = clone(learner).fit(samples.X, samples.y, samples.weight)
    with stage(0.25, 1, "Refitting in folds, for the thresholds"):
        return as_model(
            fitted, replace(samples, fold=inner_folds(samples, seed)), {"seed": seed, "sensitive": sensitive}
        )


def as_model(
    learner: Learner,
    samples: Samples,
    settings: dict[str, Any],
    assessment: Assessment | None = None,
    fold_models: Sequence[Learner] = (),
) -> Model:
    """Return the model of a learner that was fitted on `samples`, which have folds.

    `fold_models` are the learner's refits in the folds, if they exist already.
    """
    core, present, values = learner.core, samples.y == 1, encode(samples.X, learner.predictors_)
    core_values = learner.core_values(values)
    own = replace(samples, X=decode(core_values, core.predictors_))
    fold_models = refit_in_folds(core, own, fold_models if core is learner else ())
    held_out = held_out_scores(fold_models, own) if assessment is None else assessment.evaluation.held_out
    thresholds = metrics.thresholds(samples.y, on_final_scale(learner, samples, held_out))
    if assessment is None:
        # The predictors may have been chosen on these rows, so only a bad score can be believed.
        verdict = estimate_auc(samples.y, held_out, np.asarray(samples.fold), clusters(samples)).verdict
        scores = verdict.scores() if verdict.in_doubt else {}
    else:
        means = {key: None if math.isnan(value) else value for key, value in assessment.evaluation.means().items()}
        scores = {**means, "auc_p_value": assessment.evaluation.estimate.p_value, **assessment.verdict.scores()}
    learner = learner.without_rows(values)
    described = {
        "presences": samples.presences,
        "rows": len(samples),
        "zeros": samples.zeros,
        "mean_at_presences": float(learner.predict_encoded(values[:, present]).mean()),
    }
    training = _summary(core, own, core_values, settings["sensitive"])
    kept = [model.without_rows(model.recode(core_values, core.predictors_)) for model in _affordable(fold_models)]
    return Model(learner, training, thresholds, scores, {**described, **settings}, kept)


def _summary(core: Learner, samples: Samples, values: np.ndarray, sensitive: bool) -> Training:
    predictors, present = core.predictors_, samples.y == 1
    applicability = Applicability.fit(core, samples)
    marginals = [np.round(pooled_values(row)) if p.levels else pooled_values(row) for p, row in zip(predictors, values)]
    zeros = np.flatnonzero(~present & (samples.degrees is not None and not sensitive))
    places = coarse_places(np.empty((0, 2)) if samples.degrees is None else samples.degrees[zeros], values[:, zeros])
    typical = typical_values(predictors, values[:, present])
    return Training(
        np.array(marginals),
        applicability.centres,
        typical,
        applicability.scales,
        np.array(applicability.limit),
        *places,
    )


def _affordable(fold_models: Sequence[Learner]) -> Sequence[Learner]:
    """Return as many of the models as leave the file well within its limit of size."""
    sizes = np.cumsum([sum(array.nbytes for array in model.arrays_.values()) for model in fold_models])
    return fold_models[: min(int((sizes < defaults.MAX_MODEL_BYTES / 4).sum()), _MOST_FOLD_MODELS)]
