"""A run's settings in plain words, for the table that ends each report."""

from __future__ import annotations

from inspect import signature
from typing import Any

from ..evaluation.crossvalidation import Procedure
from ..selection import ELIMINATIONS, RANKERS

_SELECTIONS = {
    "none": "No selection",
    "forward": "Forward selection on MaxEnt's regularised gain",
    "spearman": "Screening by Spearman's correlation",
    "pearson": "Screening by Pearson's correlation",
    "vif": "Screening by variance inflation factors",
    "informative": "Dropping the constant predictors",
    "pca": "Reduction to principal components",
    "nlpca": "Reduction to non-linear principal components",
}


def selection_in_words(method: str) -> str:
    """Return what a paper calls a method of selection."""
    if method in ELIMINATIONS:
        return f"Backward elimination by the {method} rule"
    ranker = RANKERS[method].title if method in RANKERS else "a consensus of methods"
    return _SELECTIONS.get(method) or f"Ranking by {ranker}"


def procedure_settings(procedure: Procedure) -> dict[str, str]:
    """Return a procedure's selector and learner, each with its settings that are not the defaults."""
    selector, learner = procedure.selector, procedure.learner
    return {
        "Predictor selection": _with_changes(selection_in_words(selector.method_name), selector),
        "Learner": _with_changes(learner.title[:1].upper() + learner.title[1:], learner),
    }


def _with_changes(title: str, estimator: Any) -> str:
    usual = {name: entry.default for name, entry in signature(type(estimator)).parameters.items()}
    settings = estimator.get_params(deep=False).items()
    changed = {name: _in_words(value) for name, value in settings if _in_words(value) != _in_words(usual.get(name))}
    return "; ".join([title, *(f"{name.replace('_', ' ')}: {value}" for name, value in changed.items())])


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)
