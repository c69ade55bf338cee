"""Backward elimination with every step scored."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from ..evaluation.crossvalidation import Procedure, clusters, cross_validate
from ..evaluation.uncertainty import AucEstimate, estimate_auc
from ..measures import metrics
from ..measures.subsets import SubsetModels, aicc
from ..runtime.monitor import note, quietly, stage, warn
from ..samples.samples import Samples
from ..selection.elimination import Eliminator
from ..selection.removals import Removal
from ..text import listing


@dataclass(frozen=True)
class EliminationResult:
    """A fitted elimination.

    `steps` starts with a row for the full set. `estimate` and `means` score the final selection.
    """

    selector: Eliminator
    steps: pd.DataFrame
    estimate: AucEstimate
    means: dict[str, float]
    tested: bool


def trace_elimination(
    selector: Eliminator, samples: Samples, test: Samples | None
) -> tuple[pd.DataFrame, SubsetModels]:
    """Fit the selector, going through all its levels, and score and report each step as it is made."""
    state = selector.initial_state(samples, test)
    metric = "tss" if selector.metric == "tss" else "auc"
    label, made = metrics.LABELS[metric], []
    rows: list[dict[str, object]] = []
    scorer = state.models

    def record(removal: Removal | None, left: list[str], chosen: bool) -> None:
        done = len(samples.names) - len(left)
        with stage(*np.minimum(np.array([done, done + 1]) / len(samples.names), 1)):
            # Only a rule that uses the model may move its warm start, so scoring never changes what a rule sees.
            fitted = scorer.fit_baseline(left) if selector.method == "correlation" else scorer.fit(left)
            scores = {
                f"train_{metric}": scorer.training_score(left, metric),
                f"test_{metric}": scorer.test_score(left, metric),
            }
        if selector.metric == "aicc":
            scores["aicc"] = aicc(fitted, samples, selector.landscape)
        what = asdict(removal or Removal("", "All the predictors."))
        rows.append({"step": len(rows), "removed": what.pop("name") or None, **what, "predictors": len(left), **scores})
        rows[-1].update(applied=chosen, remaining=";".join(left))
        action = f"Removed {removal.name}. {removal.reason}" if removal else "Start."
        note(
            "{} {} left; {} {:.3f} in training and {:.3f} held out.".format(action, len(left), label, *scores.values())
        )

    left = list(samples.names)
    record(None, left, True)
    for name, reason in selector.reasons_.items():
        left.remove(name)
        record(Removal(name, reason), left, True)
    removals = selector.removals(state, selector.max_predictors)
    while True:
        with quietly():
            removal = next(removals, None)
        if removal is None:
            break
        chosen = bool(rows[-1]["applied"]) and selector.is_chosen(removal, len(state.left) + 1)
        made += [removal] * chosen
        record(removal, list(state.left), chosen)
    selector.apply_removals(samples.names, made)
    note(f"Selected: {listing(selector.selected_, 60)}.")
    return pd.DataFrame(rows).replace(np.inf, np.nan), scorer


def eliminate(selector: Eliminator, samples: Samples, test: Samples | None) -> EliminationResult:
    """Eliminate predictors, and score the result on the test rows, or else by repeating that in each fold."""
    with stage(0, 0.9 if test else 0.55, "Eliminating predictors"):
        steps, models = trace_elimination(selector, samples, test)
    guided = selector.method == "reducevar" and selector.jackknife and selector.metric != "aicc"
    if test is not None and not guided:
        scores, held_out = models.whole.assess(models.fit(selector.selected_))
        fold = np.ones(len(test), int)
        estimate = estimate_auc(test.y, held_out, fold, clusters(replace(test, fold=fold, fold_method="random")))
        return EliminationResult(selector, steps, estimate, dict(zip(metrics.LABELS, scores)), True)
    if guided and test is not None:
        warn("The test set guided the jackknife, so the final score comes from cross-validating the samples instead.")
    with stage(0.9 if test else 0.55, 1, "Repeating the elimination in each fold"):
        evaluation = cross_validate(Procedure(selector, models.learner), samples)
    return EliminationResult(selector, steps, evaluation.estimate, evaluation.means(), False)
