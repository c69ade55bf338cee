"""The arguments that several functions share, as the settings that the workflows take."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sklearn.base import clone

from ..algorithms import defaults
from ..algorithms.background.points import BackgroundSettings
from ..algorithms.errors import InputError
from ..algorithms.evaluation.crossvalidation import Procedure
from ..algorithms.learners.adapter import as_learner
from ..algorithms.records.roles import Roles
from ..algorithms.records.species import species_column
from ..algorithms.reports.settings import procedure_settings
from ..algorithms.samples.folds import FoldSettings
from ..algorithms.samples.samples import is_categorical
from ..algorithms.selection.base import Selector
from ..algorithms.tables.columns import is_bookkeeping
from ..algorithms.workflows.estimators import build_selector, match_kept
from ..algorithms.workflows.sample_table import SampleTable
from ..algorithms.workflows.selection_log import MemoryLog
from ..algorithms.workflows.thresholds import ThresholdChoice
from .checks import Names, as_names, check_choice, check_number, describe
from .frames import Points, as_polygons, as_table
from .rasters import as_source

# The selections that this process has made, so that a later evaluation of their predictors can repeat them.
SELECTIONS = MemoryLog()


def as_sample_table(
    samples: Points,
    response: str,
    predictors: Names = None,
    categorical: Names = (),
    absence_type: str = "",
    crs: object = "",
    keep: Names = (),
) -> SampleTable:
    """Return samples with the roles of their columns. A predictor of the category dtype is categorical."""
    table, names = as_table(samples, crs, need_positions=False), as_names(predictors)
    if predictors is not None and not names:
        raise InputError("The list of predictors is empty. Name some, or leave it out to use them all.")
    frame = table.frame
    others = (response, species_column(frame))
    known = names or Roles.of(frame).predictors or [n for n in frame if n not in others and not is_bookkeeping(n)]
    classes = [name for name in known if name in frame and is_categorical(frame[name])]
    absence_type = absence_type and check_choice("absence_type", absence_type, defaults.ZEROS)
    return SampleTable(table, response, names, [*as_names(categorical), *classes], absence_type, as_names(keep))


def names_to_keep(selection: object, keep: Names) -> list[str]:
    """Return the predictors that the argument `keep` names or, without it, those that a selector keeps."""
    return as_names(keep) or as_names(getattr(selection, "keep", ()))


def as_procedure(
    selection: Any, learner: Any, names: Sequence[str], max_predictors: int | None, keep: Names, seed: int
) -> Procedure:
    """Return the selector and the learner for predictors of these `names`."""
    learner = as_learner(learner, seed)
    most = check_number("max_predictors", max_predictors or 0, 0, defaults.MAX_BANDS, whole=True) or None
    settings: dict[str, Any] = {"max_predictors": most, "keep": match_kept(names_to_keep(selection, keep), names)}
    if isinstance(selection, str):
        selector = build_selector(selection, names, learner=learner, seed=seed)
    elif isinstance(selection, Selector):
        selector = clone(selection)
    else:
        raise InputError(
            f"The selection is {describe(selection)}. Give a word such as “forward”, or one of Redstart's selectors. "
            "Any other transformer can be a step of a pipeline, which is then the learner."
        )
    for name, value in settings.items():
        if name in selector.get_params(deep=False):
            selector.set_params(**{name: value} if value else {})
        elif value and name != "keep":
            raise InputError(
                f"The selection “{selector.method_name}” takes no {name}. Leave it out, or choose another."
            )
    return Procedure(selector, learner)


def as_folds(folds: int, method: str, block_km: float, method_name: str = "fold_method") -> FoldSettings:
    method = check_choice(method_name, method, defaults.FOLD_METHODS)
    return FoldSettings(method, check_number("folds", folds, 2, 100, whole=True), check_number("block_km", block_km))


def as_threshold(threshold: float | str) -> ThresholdChoice:
    if isinstance(threshold, str):
        return ThresholdChoice(check_choice("threshold", threshold, ("auto", *defaults.THRESHOLD_RULES)))
    return ThresholdChoice(value=check_number("threshold", threshold))


def as_background(given: BackgroundSettings | None) -> BackgroundSettings:
    """Return checked settings, with their points, polygons and raster read from whatever form they have."""
    given = BackgroundSettings() if given is None else given
    if not isinstance(given, BackgroundSettings):
        raise InputError(f"“background” is {describe(given)}. Give such as BackgroundSettings(points=5000).")
    readers: dict[str, Any] = {
        "polygons": as_polygons,
        "target_group": as_table,
        "absences": as_table,
        "bias": as_source,
    }
    return replace(
        given,
        method=check_choice("method", given.method, defaults.BACKGROUND_METHODS),
        points=check_number("points", given.points, 1, defaults.MAX_BACKGROUND_POINTS, whole=True),
        **{name: check_number(name, getattr(given, name)) for name in ("km", "thinning_km", "inner_km")},
        **{name: read(value) for name, read in readers.items() if (value := getattr(given, name)) is not None},
    )


def as_labels(labels: Mapping[str, str] | None) -> dict[str, str]:
    """Return a user's own labels for predictors and classes."""
    labels = {} if labels is None else labels
    if not isinstance(labels, Mapping) or not all(
        isinstance(t, str) and t.strip() for t in (*labels, *labels.values())
    ):
        raise InputError(
            f'“labels” is {describe(labels)}. Give texts such as {{"bio1": "Warmth", "landcover:3": "Forest"}}.'
        )
    return {key: " ".join(text.split()) for key, text in labels.items()}


def shown_settings(procedure: Procedure | None = None, **settings: object) -> dict[str, str]:
    """Return the settings that have a value, under labels for a report."""
    estimators = procedure_settings(procedure) if procedure else {}
    labelled = {name.replace("_", " ").capitalize(): value for name, value in settings.items()}
    return {label: " ".join(str(value).split()) for label, value in {**estimators, **labelled}.items() if value != ""}
