"""The one cross-validation routine. Whatever is fitted, selection included, sees training folds only."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone

from .. import defaults
from ..learners.adapter import as_learner
from ..learners.base import Learner
from ..learners.scales import convert, scale_of
from ..measures import metrics
from ..runtime.monitor import final_fit
from ..runtime.tasks import run_tasks
from ..samples.blocks import block_size, cluster_blocks
from ..samples.folds import splits
from ..samples.samples import Samples
from ..selection.base import Selector
from .uncertainty import AucEstimate, estimate_auc


@dataclass(frozen=True)
class Fitted:
    """The result of a `Procedure`: its fitted selector and learner, and the threshold of each rule."""

    selector: Selector
    learner: Learner
    thresholds: dict[str, float]


@dataclass(frozen=True)
class Procedure:
    """The steps from samples to a model: select predictors, fit a learner on them, and set thresholds.

    The learner may also be given as its word, or as any scikit-learn classifier.
    """

    selector: Selector
    learner: Learner

    def __post_init__(self) -> None:
        object.__setattr__(self, "learner", as_learner(self.learner))

    def fit(self, samples: Samples) -> Fitted:
        """Run the steps on the samples, with copies of the selector and the learner."""
        selector = clone(self.selector).fit_samples(samples)
        X = samples.keep(selector.selected_).X
        learner = fit_learner(selector.adapt(self.learner), X, samples)
        return Fitted(selector, learner, thresholds_in_training(learner, samples))


def fit_learner(learner: Learner, X: pd.DataFrame, samples: Samples) -> Learner:
    """Return a copy of the learner, fitted to the columns `X` of the samples and to any wider area that they have."""
    fitted = clone(learner).fit(X, samples.y, samples.weight)
    return fitted if samples.wider is None else fitted.fit_beyond(X[samples.y == 1], samples.wider)


def thresholds_in_training(learner: Learner, samples: Samples) -> dict[str, float]:
    """Return the thresholds of a learner that was just fitted to the samples. All MaxEnt's outputs cut alike."""
    scores, (scale, entropy) = learner.training_suitability(samples.X), scale_of(learner)
    if scale in ("", "cloglog"):
        return metrics.training_thresholds(samples.y, scores)
    cloglog = np.array([convert(score, scale, "cloglog", entropy) for score in scores.tolist()])
    found = metrics.training_thresholds(samples.y, cloglog)
    return {rule: convert(value, "cloglog", scale, entropy) for rule, value in found.items()}


@dataclass(frozen=True)
class Evaluation:
    """The result of a cross-validation.

    `table` has a row for each fold, and `held_out` and `blocks` a prediction and a cluster for each sample.
    """

    table: pd.DataFrame
    held_out: np.ndarray
    fits: list[Fitted]
    estimate: AucEstimate
    blocks: np.ndarray

    def means(self) -> dict[str, float]:
        """Return each metric's mean over the folds."""
        return {key: float(self.table[key].mean()) for key in metrics.LABELS}


def cross_validate(procedure: Procedure, samples: Samples) -> Evaluation:
    """Fit the procedure without each of the samples' folds, and score it on that fold."""
    folds = splits(np.asarray(samples.fold))
    fits = list(run_tasks(lambda split: procedure.fit(samples.take(split[0])), folds))
    return score_folds(fits, samples)


def cross_validate_and_fit(procedure: Procedure, samples: Samples) -> tuple[Evaluation, Fitted]:
    """Return the cross-validation and the fit on all rows, which runs beside the folds."""
    training = [np.arange(len(samples)), *(train for train, _ in splits(np.asarray(samples.fold)))]

    def fit(task: int) -> Fitted:
        with final_fit(task == 0):
            return procedure.fit(samples.take(training[task]))

    final, *fits = run_tasks(fit, range(len(training)))
    return score_folds(fits, samples, final), final


def refit_in_folds(learner: Learner, samples: Samples, ready: Sequence[Learner] = ()) -> list[Learner]:
    """Return a learner's refits to its own predictors on each training fold. Any that are `ready` are reused."""
    names, folds = [predictor.name for predictor in learner.predictors_], splits(np.asarray(samples.fold))

    def fit(index: int) -> Learner:
        if ready and [predictor.name for predictor in ready[index].predictors_] == names:
            return ready[index]
        train = samples.take(folds[index][0])
        return fit_learner(learner, train.X[names], train)

    return list(run_tasks(fit, range(len(folds))))


def held_out_scores(models: Sequence[Learner], samples: Samples) -> np.ndarray:
    """Return each row's suitability by the model that did not see its fold."""
    scores = np.empty(len(samples))
    for model, (_, test) in zip(models, splits(np.asarray(samples.fold))):
        scores[test] = model.suitability(samples.X.iloc[test])
    return scores


def score_folds(fits: list[Fitted], samples: Samples, final: Fitted | None = None) -> Evaluation:
    """Score each fold at the threshold of the `final` fit, which is the map's, or else at that of its own fit."""
    fold = np.asarray(samples.fold)
    held_out, rows = held_out_scores([fitted.learner for fitted in fits], samples), []
    for fitted, (_, test) in zip(fits, splits(fold)):
        y, threshold = samples.y[test], _threshold_for(fitted, final or fitted)
        rows.append(
            {
                "fold": int(fold[test[0]]),
                "presences": int(y.sum()),
                "zeros": int((y == 0).sum()),
                **metrics.all_metrics(y, held_out[test], threshold, samples.absence_type),
                "threshold": threshold,
                "selected": ";".join(fitted.selector.selected_),
            }
        )
    blocks = clusters(samples)
    return Evaluation(pd.DataFrame(rows), held_out, fits, estimate_auc(samples.y, held_out, fold, blocks), blocks)


def _threshold_for(fitted: Fitted, source: Fitted) -> float:
    """Return the default threshold of `source` on the scale of `fitted`. MaxEnt's raw output differs between fits."""
    value, (scale, entropy) = source.thresholds[defaults.THRESHOLD_RULE], scale_of(source.learner)
    return value * float(np.exp(entropy - scale_of(fitted.learner)[1])) if scale == "raw" else value


def clusters(samples: Samples) -> np.ndarray:
    """Return the units taken as independent: spatial blocks, whatever the folds. Without positions, the folds."""
    fold = np.unique(np.asarray(samples.fold), return_inverse=True)[1]
    if samples.xy_km is None:
        return np.arange(len(samples)) if samples.fold_method == "random" else fold
    return cluster_blocks(samples.xy_km, samples.y == 1, block_size(samples))
