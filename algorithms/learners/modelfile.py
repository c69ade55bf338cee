"""The model file. See docs/model-file.md."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from .. import defaults
from ..errors import InputError
from . import learner_class
from .archive import read_archive, write_archive
from .base import Learner, arrays_with_prefix
from .model import Model
from .predictors import Predictor
from .training import Training
from .training_rows import TrainingRows

VERSION = 2
# Settings are counts up to 100,000 or positive numbers, apart from these.
_RANGES = {
    "seed": (0, 2**32 - 1),
    "components": (0, defaults.MAX_BANDS),
    "leaves": (2, 100_000),
    "leaf_share": (0, 1),
    "regularization": (0, 1e7),
}
_LARGEST = 1e100
_BY_FOLD = "fold_thresholds", "matched_thresholds"


def save_model(model: Model, path: str | Path) -> None:
    """Write a newly trained model, in the newest format."""
    if any(array.dtype == object for array in model.learner.arrays_.values()):
        raise InputError(
            f"A model of a {model.core.title} cannot be saved, since model files hold no code. "
            "Use one of Redstart's learners, or keep the model with pickle."
        )
    description = {
        "learner": model.learner.method_name,
        "learner_settings": model.learner.get_params(),
        "predictors": _describe_predictors(model.learner),
        "thresholds": model.thresholds,
        "scores": model.scores,
        "settings": model.settings,
        "fold_models": list(map(_describe_predictors, model.fold_models)),
        "fold_thresholds": model.fold_thresholds,
        "matched_thresholds": model.matched_thresholds,
    }
    arrays = {**model.learner.arrays_, **{f"training/{key}": array for key, array in vars(model.training).items()}}
    for number, fold_model in enumerate(model.fold_models):
        arrays.update({f"folds/{number}/{key}": array for key, array in fold_model.arrays_.items()})
    write_archive(path, "model", VERSION, description, arrays)


def load_model(path: str | Path) -> Model:
    """Return the model in a file of any format so far. A damaged file raises an `InputError`."""
    return read_archive(path, "model", VERSION, _rebuild)


def _describe_predictors(learner: Learner) -> list[dict[str, Any]]:
    return [predictor.description() for predictor in learner.predictors_]


def _restore(learner: Learner, predictors: list[dict[str, Any]], arrays: dict[str, np.ndarray]) -> Learner:
    _check_learner(learner.restore(list(map(Predictor.from_description, predictors)), arrays))
    return learner


def _rebuild(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> Model:
    """Return the model that an archive's description and arrays hold."""
    own = {key: array for key, array in arrays.items() if not key.startswith(("training/", "folds/"))}
    blank = learner_class(description["learner"])(**description["learner_settings"])
    learner = _restore(blank, description["predictors"], own)
    core, has_rows = learner.core, description["version"] == 1
    training = (TrainingRows if has_rows else Training).from_arrays(
        arrays_with_prefix("training", arrays), core.predictors_
    )
    fold_models = [
        _restore(clone(core), predictors, arrays_with_prefix(str(number), arrays_with_prefix("folds", arrays)))
        for number, predictors in enumerate([] if has_rows else description["fold_models"])
    ]
    kinds = [[(p.name, bool(p.levels)) for p in model.predictors_] for model in (core, *fold_models)]
    if kinds.count(kinds[0]) < len(kinds):
        raise ValueError("the models of its folds have other predictors")
    thresholds = {str(rule): float(value) for rule, value in description["thresholds"].items()}
    own_thresholds, matched = ([] if has_rows else list(map(_read_thresholds, description[key])) for key in _BY_FOLD)
    if not len(own_thresholds) == len(matched) == len(fold_models):
        raise ValueError("its folds lack thresholds")
    settings = dict(description["settings"])
    if "mean_at_presences" in settings:
        settings["mean_at_presences"] = float(settings["mean_at_presences"])
    thresholds, scores = thresholds if has_rows else _read_thresholds(thresholds), dict(description["scores"])
    model = Model(learner, training, thresholds, scores, settings, fold_models, own_thresholds, matched)
    # What cannot be read is damage, and is found here.
    _ = model.verdict, model.study_box
    return model


def _read_thresholds(thresholds: dict[str, Any]) -> dict[str, float]:
    if set(thresholds) != set(defaults.THRESHOLD_RULES):
        raise ValueError("it lacks thresholds")
    return {rule: float(value) for rule, value in thresholds.items()}


def _check_learner(learner: Learner) -> None:
    """Raise ValueError if a restored learner would fail halfway through a map, or when it is fitted again."""
    predictors = learner.predictors_
    if not 0 < len({predictor.name for predictor in predictors}) == len(predictors) <= defaults.MAX_BANDS:
        raise ValueError("its predictors are repeated, or there are none or too many")
    for predictor in predictors:
        _check_predictor(predictor)
    for (name, value), usual in zip(learner.get_params().items(), type(learner)().get_params().values()):
        if not _is_valid_setting(name, value, usual):
            raise ValueError(f"its setting “{name}” is impossible")
    for part in getattr(learner, "members_", [] if learner.core is learner else [learner.core]):
        _check_learner(part)
    # Two numbers of rows, so that no array fits by chance.
    for rows in (3, 7):
        values = [np.arange(rows) % len(p.levels) if p.levels else np.linspace(p.low, p.high, rows) for p in predictors]
        scores = learner.predict_encoded(np.array(values, float))
        if not ((scores >= 0) & (scores <= (1e35 if getattr(learner, "scale", "") == "raw" else 1.001))).all():
            raise ValueError("it gives impossible predictions")


def _check_predictor(predictor: Predictor) -> None:
    levels = predictor.levels
    kinds = {str if isinstance(level, str) else type(level + 0.0) for level in levels}
    if len(kinds) > 1 or len(set(levels)) < len(levels) or not -_LARGEST < predictor.low <= predictor.high < _LARGEST:
        raise ValueError(f"the range or the levels of “{predictor.name}” are impossible")


def _is_valid_setting(name: str, value: Any, usual: Any) -> bool:
    """Return whether a stored setting has the type of its `usual` value, and lies in its range."""
    if isinstance(usual, (bool, str)):
        return type(value) is type(usual)
    if isinstance(usual, (int, float)):
        least, most = _RANGES.get(name, (1, 100_000) if isinstance(usual, int) else (1e-12, 1e7))
        return type(value) in (int, type(usual)) and least <= value <= most
    return True
