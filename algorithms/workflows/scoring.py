"""A saved model, or any suitability map, scored against records that did not make it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .. import defaults
from ..background.points import BackgroundSettings
from ..errors import InputError
from ..evaluation.crossvalidation import clusters
from ..evaluation.uncertainty import AucEstimate, estimate_auc
from ..learners.model import Model
from ..learners.predictors import encode
from ..learners.scales import on_scale, scale_of
from ..learners.training_rows import TrainingRows
from ..mapping.comparing import open_maps
from ..mapping.map_tag import read_tag
from ..measures import metrics
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from ..records.locating import locate
from ..records.occurrences import ABSENT, place_records
from ..records.roles import Roles
from ..records.species import POOL
from ..runtime.monitor import note, quietly, warn
from ..samples.samples import Samples
from ..tables.table import Table
from ..text import count
from .predicting import model_on_rasters
from .sampling import build_samples, records_and_background
from .thresholds import ThresholdChoice, map_verdict


@dataclass(frozen=True)
class Score:
    """The scores of a set of records. Without a threshold, the metrics that need one are NaN."""

    estimate: AucEstimate
    metrics: dict[str, float]
    table: pd.DataFrame


def score_records(
    table: Table,
    rasters: Sequence[RasterSource],
    model: Model | None,
    choice: ThresholdChoice,
    background: BackgroundSettings,
    species: str,
    seed: int,
    is_map: bool,
    training: Table | None = None,
    check_units: bool = True,
) -> Score:
    """Score a model on its predictors in `rasters` or, if `is_map`, the map in `rasters`, which `model` may have made.

    Records in the cells of the `training` records are left out.
    """
    if is_map or model is None:
        model, stack, threshold = _open_map(rasters, model, choice)
    else:
        model, stack = model_on_rasters(model, rasters, check_units)
        threshold = choice.for_model(model)[0]
    records, drawn = records_and_background(table, stack, background, seed, species)
    points, samples = build_samples(records, drawn, stack)
    scores = samples.X.iloc[:, 0].to_numpy(float) if is_map or model is None else _predicted(model, samples)
    seen = None
    if training is not None:
        seen = _in_cells_of(training, points.take(samples.source), stack, background.clean)
    elif model is not None:
        seen = _recognised(model, samples, scores, is_map)
    if seen is not None and (repeats := seen & (samples.y == 1)).any():
        warn(f"Left out {count(int(repeats.sum()), 'record')} in the cells of the training presences.")
        scores = np.where(
            seen if training is not None or samples.absence_type == "background" else repeats, np.nan, scores
        )
    kept = np.flatnonzero(~np.isnan(scores))
    samples, scores = samples.take(kept), scores[kept]
    if min(samples.presences, len(samples) - samples.presences) < defaults.MIN_PRESENCES:
        raise InputError(
            f"A score needs at least {defaults.MIN_PRESENCES} independent presences and as many zeros, but there are "
            f"{samples.describe()}. Add records that were not used in training."
        )
    one_fold = np.zeros(len(samples), int)
    estimate = estimate_auc(samples.y, scores, one_fold, clusters(replace(samples, fold=one_fold)))
    found = metrics.all_metrics(
        samples.y, scores, np.median(scores) if threshold is None else threshold, samples.absence_type
    )
    if threshold is None:
        found = {key: value if key in ("auc", "boyce") else np.nan for key, value in found.items()}
    note(
        f"On {samples.describe()}{'' if seen is None else ' that did not train the model'}, "
        f"AUC is {estimate.auc:.2f} (95% interval {estimate.low:.2f} to {estimate.high:.2f})."
    )
    if seen is None:
        held_out = None if model is None else model.scores.get("auc")
        warn(
            "Some of these records may have trained the model, which would make the scores too high. "
            + (f"Its own held-out AUC was {held_out:.2f}. " if isinstance(held_out, float) else "")
            + "Give the training records, and those in their cells are left out."
        )
    counts = {"presences": samples.presences, "zeros": len(samples) - samples.presences}
    ends = {"auc_low": estimate.low, "auc_high": estimate.high, "threshold": np.nan if threshold is None else threshold}
    return Score(estimate, found, pd.DataFrame([{**counts, **found, **ends, "training_left_out": seen is not None}]))


def _open_map(
    rasters: Sequence[RasterSource], model: Model | None, choice: ThresholdChoice
) -> tuple[Model | None, RasterStack, float | None]:
    """Return the model on the map's scale, the map as a stack, and the threshold if there is one."""
    if model and (tag := read_tag(rasters[0])) and tag.scale and scale_of(model.learner)[0]:
        model = on_scale(model, tag.scale)
    stack = open_maps(rasters)
    map_verdict(rasters, model)
    threshold = choice.for_maps(rasters, model)[0][0].threshold if model or choice.value is not None else None
    return model, RasterStack([replace(stack.bands[0], name="map")], (), stack.grid), threshold


def _predicted(model: Model, samples: Samples) -> np.ndarray:
    """Return each row's suitability, or NaN for a class that the model does not know."""
    scores, unseen = model.predict_known(encode(samples.X, model.predictors))
    if unseen.any():
        warn(f"Left out {count(int(np.isnan(scores).sum()), 'point')} with a class that the training data lacked.")
    return scores


def _in_cells_of(training: Table, points: Table, stack: RasterStack, clean: bool) -> np.ndarray:
    """Return whether each point shares its cell with a training record, as the main job would have placed that."""
    try:
        with quietly():
            placed = place_records(training, stack, POOL, False, clean)
    except InputError as error:
        raise InputError(f"The training records: {error} If they lie in another region, leave them out.") from error
    # The zeros of a samples table are background, which says nothing of the species.
    is_record = (placed.fate != ABSENT) | (Roles.of(training.frame).absence_type != "background")
    cells = placed.table.cell_keys[is_record & placed.table.placed]
    return np.isin(locate(points, stack.grid).cell_keys, cells)


def _recognised(model: Model, samples: Samples, scores: np.ndarray, is_map: bool) -> np.ndarray | None:
    """Return which rows the model file itself shows to be training presences, or None if it cannot tell."""
    present, rows = samples.y == 1, model.training
    if not isinstance(rows, TrainingRows):
        return present if model.was_fitted_to(scores[present]) else None
    if is_map:
        own = model.core.predict_encoded(rows.values[:, rows.present])
        seen = np.isin(scores.astype(np.float32), own.astype(np.float32))
    else:
        seen = rows.holds(model.learner.core_values(encode(samples.X, model.predictors)))
    # With coarse predictors many places are alike by chance, as the zeros show, and a match proves nothing.
    return seen if seen[~present].mean() < 0.5 and (seen.any() or not is_map) else None
