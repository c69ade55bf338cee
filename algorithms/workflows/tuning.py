"""MaxEnt's feature classes and multiplier, chosen by cross-validation or AICc."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..evaluation.candidates import nested_score
from ..evaluation.nesting import InnerFold, NestedFolds
from ..evaluation.uncertainty import AucEstimate
from ..learners.base import Learner
from ..learners.maxent import MaxEnt, feature_classes
from ..measures.metrics import LABELS
from ..measures.subsets import Landscape, Split, aicc
from ..runtime.monitor import stage
from ..runtime.tasks import run_tasks
from ..samples.samples import Samples


@dataclass(frozen=True)
class Tuning:
    """The scores of every setting.

    `table` is best first. `corrected` and `estimate` score settings chosen without each fold.
    """

    table: pd.DataFrame
    criterion: str
    corrected: dict[str, float]
    estimate: AucEstimate


def tune_maxent(
    samples: Samples,
    features: Sequence[str],
    multipliers: Sequence[float],
    criterion: str,
    add_presences: bool,
    landscape: Landscape | None,
) -> Tuning:
    """Score every pair of a feature set and a multiplier, and rank them by the criterion."""
    classes = list(dict.fromkeys(feature_classes(letters, samples.presences) for letters in features))
    strongest_first = sorted(multipliers, reverse=True)
    parts = [Split(samples), *Split.of_folds(samples, np.asarray(samples.fold))]

    def along(letters: str, split: Split) -> Iterator[Learner]:
        """Yield a fit for each multiplier. Each starts from the one before it, which has fewer features."""
        fitted = None
        for multiplier in strongest_first:
            yield (fitted := split.fit(MaxEnt(letters, multiplier, add_presences), samples.names, fitted))

    def path(task: tuple[str, Split]) -> list[tuple[float, int, list[float], np.ndarray]]:
        split = task[1]
        return [
            (aicc(fitted, split.train, landscape), len(fitted.arrays_["coefficient"]), *split.assess(fitted))
            for fitted in along(*task)
        ]

    def inner_scores(fold: InnerFold) -> np.ndarray:
        split = fold.split(samples)
        return np.array([fold.assess(split, fitted) for letters in classes for fitted in along(letters, split)])

    def merits(scores: np.ndarray) -> np.ndarray:
        return np.nan_to_num(scores[:, :, list(LABELS).index(criterion)]).sum(axis=1)

    with stage(0, 1 if criterion == "aicc" else 0.45):
        paths = list(run_tasks(path, [(letters, split) for letters in classes for split in parts]))
    # A row for each setting; in it, the fit on all rows and then each fold's.
    fits = [row for at in range(0, len(paths), len(parts)) for row in zip(*paths[at : at + len(parts)])]
    information = np.array([[fit[0] for fit in row] for row in fits])
    scores = np.array([[fit[2] for fit in row[1:]] for row in fits])
    if criterion == "aicc":
        if np.isinf(information[:, 0]).all():
            raise InputError("Every model has too many coefficients for AICc. Add higher multipliers, or tune by AUC.")
        merit, winners = -information[:, 0], list(information[:, 1:].argmin(axis=0))
    else:
        merit, nesting = merits(scores), NestedFolds(samples)
        with stage(0.45, 1, "Repeating the tuning without each fold"):
            inner = list(run_tasks(inner_scores, nesting.folds))
        winners = nesting.winners(inner, lambda scores, _: int(merits(scores).argmax()))
    corrected, estimate = nested_score(samples, [fits[winner][1 + at][2:] for at, winner in enumerate(winners)])
    table = pd.DataFrame(
        {
            "features": np.repeat(classes, len(multipliers)),
            "regularization": np.tile(strongest_first, len(classes)),
            "coefficients": [row[0][1] for row in fits],
            "aicc": np.where(np.isinf(information[:, 0]), np.nan, information[:, 0]),
            "train_auc": [row[0][2][0] for row in fits],
            **{key: pd.DataFrame(scores[:, :, at]).mean(axis=1) for at, key in enumerate(LABELS)},
        }
    )
    return Tuning(table.iloc[np.argsort(-merit, kind="stable")].reset_index(drop=True), criterion, corrected, estimate)
