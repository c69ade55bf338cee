"""MaxEnt's three outputs, which rank places alike, and values converted from one to another."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from ..errors import InputError
from .base import Learner
from .model import Model


def scale_of(learner: Learner) -> tuple[str, float]:
    """Return a fitted MaxEnt's output and its entropy. Other learners have one output, which has no name."""
    core = learner.core
    return (core.get_params()["scale"], float(core.arrays_["entropy"])) if core.method_name == "maxent" else ("", 0.0)


def convert(value: float, source: str, target: str, entropy: float) -> float:
    """Return what `value` of the output `source` is in the output `target` (Phillips et al. 2017)."""
    if source == target or value <= 0:
        return value
    with np.errstate(divide="ignore"):
        share = min(value, 1.0)
        logs = {"raw": np.log(value) + entropy, "logistic": logit(share), "cloglog": np.log(-np.log1p(-share))}
    link = min(logs[source], 80)
    return float({"raw": np.exp(link - entropy), "logistic": expit(link), "cloglog": -np.expm1(-np.exp(link))}[target])


def set_scale(learner: Learner, scale: str) -> Learner:
    """Make a MaxEnt give this output, and return it."""
    if learner.method_name != "maxent":
        raise InputError(f"Only the learner “maxent” has a {scale} output. Leave the MaxEnt output at its default.")
    return learner.set_params(scale=scale)


def on_scale(model: Model, scale: str) -> Model:
    """Make the model give this output, and return it with thresholds to match."""
    own, entropy = scale_of(model.learner)
    set_scale(model.core, scale)

    def converted(thresholds: dict[str, float], entropy: float = entropy) -> dict[str, float]:
        return {rule: convert(value, own, scale, entropy) for rule, value in thresholds.items()}

    by_fold = [converted(each, scale_of(fold)[1]) for each, fold in zip(model.fold_thresholds, model.fold_models)]
    matched = list(map(converted, model.matched_thresholds))
    return replace(model, thresholds=converted(model.thresholds), fold_thresholds=by_fold, matched_thresholds=matched)


def without_clamping(learner: Learner) -> Learner:
    """Let a MaxEnt follow its curves beyond the training range, and return it."""
    if learner.method_name != "maxent":
        raise InputError("Only the learner “maxent” can do without clamping. Turn clamping on, or choose MaxEnt.")
    return learner.set_params(clamp=False)
