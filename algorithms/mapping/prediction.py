"""Suitability maps, a tile at a time, and suitability at points."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..learners.model import Model
from ..learners.predictors import Predictor, encode, encode_cells
from ..rasters.bands import Band
from ..rasters.grid import Window
from ..rasters.scenarios import Scenario, present_scenario
from ..rasters.stack import Box, RasterStack, check_size
from ..runtime.monitor import note, warn
from ..samples.reading import predictor_column
from ..text import count, listing
from .extras import ExtraMap, beyond_range
from .legends import Classes
from .map_tag import MapTag
from .marks import marked
from .tiles import write_rasters


@dataclass(frozen=True)
class MapSummary:
    """The counts of a map's cells. `beyond_range` have a predictor outside its training range.

    `top` is where the colour scale ends: 1, except for MaxEnt's raw output. `means` has each written map's mean.
    """

    cells: int
    beyond_range: int
    top: float
    means: dict[str, float]

    @property
    def extrapolated(self) -> float:
        return self.beyond_range / self.cells


def stack_for(predictors: Sequence[Predictor], bands: Sequence[Band], owner: str = "The model") -> RasterStack:
    """Return the predictors from among the bands, in their order."""
    scenario = present_scenario([predictor.name for predictor in predictors], bands, {}, owner)
    if renamed := [f"{name} is {band.name}" for name, band in scenario.matches.items() if band.name != name]:
        note(f"Matched by meaning: {listing(renamed, 60)}.")
    return scenario_stack(predictors, scenario)


def scenario_stack(predictors: Sequence[Predictor], scenario: Scenario) -> RasterStack:
    """Return a scenario's predictors as a stack. Its other layers count towards the choice of grid, as in training."""
    named = [replace(scenario.matches[predictor.name], name=predictor.name) for predictor in predictors]
    others = [band for band in scenario.bands if band not in scenario.matches.values()]
    categorical = [predictor.name for predictor in predictors if predictor.levels]
    return RasterStack.on_common_grid([*named, *others], categorical, [band.name for band in named])


def map_window(stack: RasterStack, extent: Box | None) -> Window:
    window = stack.window_for(extent)
    check_size(window, "The map", "Set a smaller extent.")
    return window


def write_maps(
    model: Model, stack: RasterStack, window: Window, paths: Mapping[str, Path], extras: Sequence[ExtraMap] = ()
) -> MapSummary:
    """Write those of suitability and the extras that have a path. The extras get suitability only if it is written."""
    legends = {name: legend for extra in extras for name, legend in extra.legends.items()}
    classes = [name for name, legend in legends.items() if isinstance(legend, Classes) and len(legend.labels) < 255]

    def predict(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        core, new, unseen = _core_values(model, values)
        scores = model.core.predict_encoded(core) if "suitability" in paths else np.empty(0)
        is_beyond = beyond_range(model.core.predictors_, core) > 0
        if "suitability" in paths and model.marks_no_analogue:
            scores = marked(scores, is_beyond)
        maps = {"suitability": scores}
        for extra in extras:
            maps.update(zip(extra.legends, extra.compute(core, scores)))
        counts = [
            scores.max(initial=0),
            core.shape[1],
            is_beyond.sum(),
            *unseen,
            *(maps[name].sum(dtype=float) for name in paths),
        ]
        return [_with_gaps(maps[name], new) for name in paths], np.array(counts)

    tags = {"suitability": MapTag.of(model, stack.grid).metadata()}
    by_tile = np.array(write_rasters(stack, window, paths, predict, tags, classes, remote=True))
    (_, cells, beyond), unseen, totals = np.split(by_tile.sum(axis=0), [3, 3 + len(model.names)])
    _report_unseen(model, unseen, "cell", cells)
    top = float(by_tile[:, 0].max()) if getattr(model.core, "scale", "") == "raw" else 1
    return MapSummary(int(cells), int(beyond), top, dict(zip(paths, (totals / cells).tolist())))


def map_values(model: Model, values: np.ndarray) -> np.ndarray:
    """Return what a suitability map holds, marks included, for predictors × complete cells, which are overwritten."""
    core, new, _ = _core_values(model, values)
    scores = model.core.predict_encoded(core) if core.size else np.empty(0)
    if model.marks_no_analogue:
        scores = marked(scores, beyond_range(model.core.predictors_, core) > 0)
    return _with_gaps(scores, new).astype(np.float32)


def _core_values(model: Model, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return what the model's core takes for the cells without a new class, and the results of `Model.unseen`."""
    values = encode_cells(values, model.predictors)
    new, unseen = model.unseen(values)
    return model.learner.core_values(values[:, ~new] if new.any() else values), new, unseen


def _with_gaps(values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    if not gaps.any():
        return values
    whole = np.full(len(gaps), np.nan)
    whole[~gaps] = values
    return whole


def predict_points(model: Model, frame: pd.DataFrame) -> np.ndarray:
    """Return the suitability of each row; NaN where a value is missing or a category is new to the model."""
    if len(frame) == 0:
        raise InputError("The table has no rows. Check its filter or selection.")
    names = model.match(frame.columns, "field")
    X = pd.DataFrame({p.name: predictor_column(frame[n], bool(p.levels)) for n, p in zip(names, model.predictors)})
    complete = X.notna().all(axis=1).to_numpy()
    suitability = np.full(len(frame), np.nan)
    suitability[complete], unseen = model.predict_known(encode(X[complete], model.predictors))
    if not complete.all():
        warn(f"No suitability for {count(int((~complete).sum()), 'row')} with a missing predictor value.")
    _report_unseen(model, unseen, "row", int(np.isfinite(suitability).sum()))
    return suitability


def _report_unseen(model: Model, unseen: np.ndarray, noun: str, predicted: int) -> None:
    lines = [
        f"No suitability for {count(int(number), noun)} with a class of “{name}” that the training data lacked."
        for name, number in zip(model.names, unseen)
        if number
    ]
    if predicted == 0:
        cause = " ".join(lines) or f"No {noun} has a value for every predictor."
        raise InputError(f"Nothing can be predicted. {cause} Check that the predictors match the model's.")
    for line in lines:
        warn(line)
