"""Maps that can be written beside suitability, in the same pass over the rasters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..evaluation.applicability import Applicability
from ..evaluation.crossvalidation import refit_in_folds
from ..learners.base import Learner
from ..learners.ensemble import Ensemble
from ..learners.model import Model
from ..learners.predictors import Predictor
from ..learners.training_rows import TrainingRows
from ..runtime.monitor import note, warn
from . import legends, palette
from .marks import classes
from .novelty import Mess


@dataclass(frozen=True)
class ExtraMap:
    """One or more maps that are computed beside suitability.

    `compute` takes the values that the model's core takes, and suitability. It gives a row for each legend.
    """

    legends: dict[str, legends.Legend]
    compute: Callable[[np.ndarray, np.ndarray], Sequence[np.ndarray] | np.ndarray]


def extras_for(model: Model, kinds: Sequence[str], threshold: float = 0, spread: str = "auto") -> list[ExtraMap]:
    makers: dict[str, Callable[[], ExtraMap | None]] = {
        "binary": lambda: ExtraMap(
            {"binary": legends.BINARY}, lambda _, scores: [classes(scores, threshold, model.marks_no_analogue)]
        ),
        "no_analogue": lambda: ExtraMap(
            {"no_analogue": legends.NO_ANALOGUE}, lambda values, _: [beyond_range(model.core.predictors_, values) > 0]
        ),
        "mess": lambda: _mess(model),
        "clamping": lambda: _clamping(model.core.predictors_),
        "applicability": lambda: _applicability(model),
        "spread": lambda: _spread(model, spread),
        "limiting": lambda: _limiting(model),
    }
    return list(filter(None, (makers[kind]() for kind in kinds)))


def beyond_range(predictors: Sequence[Predictor], values: np.ndarray) -> np.ndarray:
    """Return, for each row, how many predictors are outside their training range."""
    counts = np.zeros(values.shape[1], np.int16)
    for row, predictor in zip(values, predictors):
        if not predictor.levels:
            counts += (row < predictor.low) | (row > predictor.high)
    return counts


def _mess(model: Model) -> ExtraMap | None:
    predictors = model.core.predictors_
    used = [at for at, predictor in enumerate(predictors) if not predictor.levels]
    if not used:
        warn("There is no MESS map, since the model has no continuous predictor.")
        return None
    similarity = Mess(model.training.marginals[used])
    return ExtraMap(
        mess_legends([model.labels.brief(predictors[at].name) for at in used]),
        lambda values, _: similarity(values[used]),
    )


def mess_legends(names: Sequence[str]) -> dict[str, legends.Legend]:
    return {"mess": legends.SIMILARITY, "most_dissimilar": legends.predictors("Most dissimilar predictor", names)}


def _clamping(predictors: Sequence[Predictor]) -> ExtraMap:
    colours = (palette.UNSUITABLE, *palette.DEVIATION_COLOURS[1:])
    legend = legends.Classes(
        "Predictors held at their training limit", ("None", "One", "Two", "Three or more"), colours
    )
    return ExtraMap({"clamping": legend}, lambda values, _: [beyond_range(predictors, values).clip(max=3)])


def _applicability(model: Model) -> ExtraMap:
    training = model.training
    applicability = (
        Applicability.fit(model.core, training.samples(), pooled=False)
        if isinstance(training, TrainingRows)
        else Applicability(model.core.predictors_, training.centres, training.scales, float(training.limit))
    )
    note(f"The area of applicability ends at a dissimilarity index of {applicability.limit:.3g}.")
    index = legends.amount("Dissimilarity index", 3 * applicability.limit)
    return ExtraMap(
        {"dissimilarity": index, "applicability": legends.APPLICABLE}, lambda values, _: applicability(values)
    )


def _spread(model: Model, across: str) -> ExtraMap:
    core = model.core
    members = getattr(core, "members_", None)
    if across == "members" and not members:
        raise InputError("Only an ensemble has members. Take the spread across folds instead.")
    if across == "folds" or not members:
        members, across = fold_models(model), "folds"

    def compute(values: np.ndarray, _: np.ndarray) -> list[np.ndarray]:
        scores = [member.predict_encoded(member.recode(values, core.predictors_)) for member in members]
        if isinstance(core, Ensemble) and members is core.members_:
            scores = [core.calibrate(own * core.bounds_.factor(values)) for own in scores]
        return [np.std(scores, axis=0, ddof=1)]

    high = float(np.quantile(compute(model.reference(2000), np.empty(0))[0], 0.99))
    title = f"Deviation across {across.replace('auto', 'members')}"
    return ExtraMap({"spread": legends.amount(title, float(f"{1.2 * high:.1g}"))}, compute)


def fold_models(model: Model) -> list[Learner]:
    """Return the core's refits in the folds, with the output scale that it has now."""
    if isinstance(model.training, TrainingRows):
        return refit_in_folds(model.core, model.training.samples())
    if len(model.fold_models) < 2:
        raise InputError("The model was too large to be saved with those of its folds. Train it with fewer trees.")
    return [fold_model.set_params(**model.core.get_params()) for fold_model in model.fold_models]


def _limiting(model: Model) -> ExtraMap:
    names = [model.labels.brief(predictor.name) for predictor in model.core.predictors_]
    legend = legends.predictors("Limiting factor", names, "None")
    return ExtraMap({"limiting": legend}, lambda values, _: [limiting_factor(model, values)])


def limiting_factor(model: Model, values: np.ndarray) -> np.ndarray:
    """Return the number, from 1, of the predictor that would raise suitability most if it were typical of the presences
    (Elith et al. 2010), or 0 if none would.
    """
    rescore = model.core.rescorer(values)
    best, which = rescore(0, values[0]) + 1e-8, np.zeros(values.shape[1])
    for index, typical in enumerate(model.training.typical):
        scores = rescore(index, np.full(values.shape[1], typical))
        which[scores > best] = index + 1
        best = np.maximum(best, scores)
    return which
