"""Evaluating and selecting on a samples table."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.base import clone

from .. import defaults
from ..data.samples import Samples
from ..errors import InputError
from ..evaluation.crossvalidation import Evaluation, Fitted, Procedure, cross_validate_and_fit
from ..evaluation.stability import Stability, assess_stability
from ..evaluation.voting import borda
from ..monitor import note, quietly, stage, warn
from ..selection.base import Selector
from ..selection.elimination import Eliminator
from ..selection.forward import ForwardSelector
from ..selection.ranking import RankSelector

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


def selection_behind(chosen: Samples, read_all: Callable[[], Samples], seed: int) -> tuple[Samples, Selector] | None:
    """All the candidates and a usual selection that yields the chosen ones from them, if one does.

    A list that was chosen on the rows it is scored on looks better than it is. When the list is
    recognised, the caller scores the choosing instead.
    """
    try:
        with quietly():
            everything = read_all()
    except InputError:
        return None
    fields = set(chosen.names)
    if not fields < set(everything.names):
        return None
    with quietly():
        found = _forward_selection_of(fields, everything) or _ranking_of(fields, everything, seed)
        found = found or _elimination_of(fields, everything, seed)
    if found is None:
        warn(
            "The fields are some of the table's predictors. If they were chosen by how well they fit these rows, "
            "the score is too high: leave the fields empty and name a selection method instead."
        )
        return None
    warn(
        f"The fields are what the selection “{found.word}” picks from these rows, so scoring them as they are would "
        "flatter them. The selection was repeated in each fold instead. If you chose them beforehand, set it "
        "to “none”."
    )
    return everything, found


def _forward_selection_of(fields: set[str], samples: Samples) -> Selector | None:
    for selector in (ForwardSelector(), ForwardSelector(len(fields)), ForwardSelector(len(fields), stopping=False)):
        chosen = set(selector.fit_samples(samples).selected_)
        if chosen == fields:
            return selector
        if len(fields) > 1 and chosen.isdisjoint(fields):
            break
    return None


def _ranking_of(fields: set[str], samples: Samples, seed: int) -> Selector | None:
    """One ranking by the default methods and the quick filters tells whether any of them has the fields on top."""
    words = sorted({*defaults.RANKERS, "anova", "mrmr"})
    ranking = RankSelector(words, seed=seed).fit_samples(samples).ranking_.set_index("predictor").loc[samples.names]
    for methods in (defaults.RANKERS, *((word,) for word in words)):
        order = np.argsort(-borda(ranking[list(methods)].to_numpy().T), kind="stable")
        if set(ranking.index[order[: len(fields)]]) == fields:
            return RankSelector(methods, max_predictors=len(fields), seed=seed)
    return None


def _elimination_of(fields: set[str], samples: Samples, seed: int) -> Selector | None:
    """The rules that look at the response. A wrong one soon removes one of the fields, which ends its trial."""
    for method in ("synthetic", "contribution", "varsel", "reducevar", "stepwise"):
        selector = Eliminator(method, max_predictors=len(fields), seed=seed)
        state = selector.begin(samples)
        for removal in selector.removals(state, len(fields)):
            if removal.name in fields:
                break
            if set(state.left) == fields:
                return selector
    return None
