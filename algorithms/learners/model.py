"""A fitted learner with everything needed to use and cite it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import InputError
from ..rasters.labels import Labels
from ..rasters.map_area import StudyBox
from ..text import find_name, listing
from ..verdict import Verdict
from .base import Learner
from .predictors import UNSEEN, Predictor
from .training import Training
from .training_rows import TrainingRows


@dataclass
class Model:
    """A fitted learner with its thresholds, scores, settings and a summary of its training rows.

    `training` and `fold_models`, which are its refits in the folds, are in the terms of `core`.
    """

    learner: Learner
    training: Training | TrainingRows
    thresholds: dict[str, float] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    fold_models: list[Learner] = field(default_factory=list)
    # For each fold model: its own thresholds, and those at which this model calls as much of the study area suitable.
    fold_thresholds: list[dict[str, float]] = field(default_factory=list)
    matched_thresholds: list[dict[str, float]] = field(default_factory=list)

    @property
    def predictors(self) -> list[Predictor]:
        return self.learner.predictors_

    @property
    def names(self) -> list[str]:
        return [predictor.name for predictor in self.predictors]

    @property
    def core(self) -> Learner:
        """The learner itself or, for a model of components, the one that takes the components."""
        return self.learner.core

    @property
    def verdict(self) -> Verdict | None:
        verdict = Verdict.from_scores(self.scores)
        return verdict and verdict.named(self.labels.in_sentence)

    @property
    def labels(self) -> Labels:
        """The predictors and their classes as people read them."""
        return Labels.from_settings(self.settings)

    @property
    def study_box(self) -> StudyBox | None:
        return StudyBox.from_settings(self.settings)

    @property
    def marks_no_analogue(self) -> bool:
        """Whether its maps set apart the cells beyond its training range. Those of format 1 never did."""
        return isinstance(self.training, Training)

    @property
    def gives_probability(self) -> bool:
        return "calibration" in self.core.arrays_

    def reference(self, rows: int, seed: int = 0) -> np.ndarray:
        """Return values of the core's predictors that stand for the study area."""
        return self.training.reference(self.core.predictors_, rows, seed)

    def was_fitted_to(self, suitability: np.ndarray) -> bool:
        """Return whether presences with these predictions are, by their number and mean, the model's training
        presences.
        """
        same_number = len(suitability) == self.settings.get("presences")
        return same_number and bool(np.isclose(suitability.mean(), self.settings.get("mean_at_presences", -1), 1e-5, 0))

    def match(self, available: Iterable[str], kind: str) -> list[str]:
        """Return the available name for each predictor. `kind`, such as "field", is for the error message."""
        return match_predictors(self.predictors, available, kind, "The model")

    def unseen(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return which encoded rows have a level that training lacked, and the count of those by predictor."""
        unseen, counts = np.zeros(values.shape[1], bool), np.zeros(len(values), int)
        for index, predictor in enumerate(self.predictors):
            if predictor.levels:
                new = values[index] == UNSEEN
                counts[index] = new.sum()
                unseen |= new
        return unseen, counts

    def predict_known(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the suitability of encoded rows, NaN where a level is unseen, and the counts of `unseen`."""
        (unseen, counts), suitability = self.unseen(values), self.learner.predict_encoded(values)
        suitability[unseen] = np.nan
        return suitability, counts


def match_predictors(predictors: Iterable[Predictor], available: Iterable[str], kind: str, owner: str) -> list[str]:
    """Return the available name for each predictor. They match by name, never by order."""
    names = list(available)
    found = {predictor.name: find_name(predictor.name, names) for predictor in predictors}
    missing = [name for name, match in found.items() if match is None]
    if missing:
        raise InputError(
            f"{owner} needs {listing(missing, quote=True)}, but the {kind}s given are {listing(names, 60)}. "
            f"Add the missing {kind}, or rename the one that holds it."
        )
    return [name for name in found.values() if name is not None]
