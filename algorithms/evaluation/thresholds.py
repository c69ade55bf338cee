"""Where to split suitable from unsuitable."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pandas as pd

from .. import defaults
from ..errors import InputError
from ..learners.base import Learner
from ..learners.model import Model
from ..learners.training_rows import TrainingRows
from ..measures import metrics
from ..runtime.monitor import note
from ..samples.samples import Samples
from .crossvalidation import held_out_scores, refit_in_folds


def rule_for(thresholds: Collection[str], rule: str) -> str:
    """Return the rule, with "auto" as the default of a model that has these thresholds. Format 1 keeps its own."""
    usual = defaults.THRESHOLD_RULE if defaults.THRESHOLD_RULE in thresholds else "max_sensitivity_specificity"
    return usual if rule == "auto" else rule


def threshold_of(model: Model, rule: str) -> float:
    """Return the rule's threshold. A model of format 1 that lacks it is cross-validated on the rows that it holds."""
    if rule in model.thresholds or not isinstance(model.training, TrainingRows):
        return model.thresholds[rule]
    if rule not in defaults.HELD_OUT_RULES:
        raise InputError(
            f"A model from Redstart 0.1.0 has no threshold “{rule}”. Choose another rule, or train it again."
        )
    note("Refitting the model in folds, to take its threshold from held-out predictions.")
    samples = model.training.samples()
    scores = held_out_scores(refit_in_folds(model.core, samples), samples)
    return metrics.thresholds(samples.y, on_final_scale(model.core, samples, scores))[rule]


def on_final_scale(learner: Learner, samples: Samples, held_out: np.ndarray) -> np.ndarray:
    """Return held-out scores on the scale of the model that was fitted to all the rows.

    MaxEnt's raw output sums to 1 over the background, of which a fold's model saw only a part.
    """
    if getattr(learner.core, "scale", "") != "raw":
        return held_out
    zeros = pd.Series(samples.y == 0)
    return held_out * (1 - zeros.groupby(samples.fold).transform("sum").to_numpy() / zeros.sum())


def tradeoff(y: np.ndarray, scores: np.ndarray, top: float) -> list[dict[str, float]]:
    """Return sensitivity and specificity at 201 thresholds from 0 to `top`."""
    cuts = np.linspace(0, top, 201)
    missed, cleared = (np.searchsorted(np.sort(scores[y == label]), cuts) / (y == label).sum() for label in (1, 0))
    return pd.DataFrame({"threshold": cuts, "sensitivity": 1 - missed, "specificity": cleared}).to_dict("records")
