"""Evaluating and selecting on a samples table."""

from __future__ import annotations

import pandas as pd
from sklearn.base import clone

from ..data.samples import Samples
from ..evaluation.crossvalidation import Evaluation, Fitted, Procedure, cross_validate_and_fit
from ..evaluation.stability import Stability, assess_stability
from ..monitor import note, quietly, stage
from ..selection.base import Selector
from ..selection.forward import ForwardSelector

# Under this held-out AUC, whatever forward selection found is most likely noise.
_NOTHING_FOUND = 0.55


def select_and_score(
    samples: Samples, procedure: Procedure, resamples: int, seed: int, size_curve: bool = True
) -> tuple[Fitted, Evaluation, Stability]:
    """The fit on all rows, the score of repeating the procedure in each fold, and how firm its selection is."""
    with stage(0, 0.6, "Selecting predictors and fitting, in each fold and on all the rows"):
        evaluation, fitted = cross_validate_and_fit(procedure, samples)
    selector = fitted.selector
    if isinstance(selector, ForwardSelector) and selector.stopping and evaluation.estimate.auc < _NOTHING_FOUND:
        with quietly():
            fitted = Procedure(clone(selector).set_params(max_predictors=1), procedure.learner).fit(samples)
        dropped = (name for name in samples.names if name not in fitted.selector.selected_)
        fitted.selector.reasons_.update(dict.fromkeys(dropped, "Held-out folds show no signal, so only one is kept."))
    with stage(0.6, 1, "Testing how firm the selection is"):
        stability = assess_stability(fitted.selector, samples, evaluation, resamples, seed, size_curve)
    note(f"Selected: {'; '.join(map(stability.phrase, fitted.selector.selected_))}.")
    return fitted, evaluation, stability


def choices_table(samples: Samples, selector: Selector, stability: Stability) -> pd.DataFrame:
    """A row for each predictor, the kept ones first."""
    kept = selector.selected_
    names = [*kept, *(name for name in samples.names if name not in kept)]
    choices = {
        "predictor": names,
        "selected": [name in kept for name in names],
        "frequency": [stability.times(name) / len(stability.chosen) for name in names],
        "group_frequency": [stability.times(name, or_stand_in=True) / len(stability.chosen) for name in names],
        "stand_ins": [";".join(stability.stand_ins.get(name, ())) or None for name in names],
        "reason": [selector.reasons_[name] for name in names],
    }
    return pd.DataFrame(choices)
