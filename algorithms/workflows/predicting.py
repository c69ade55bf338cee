"""A saved model applied to a table or to rasters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..learners.model import Model
from ..learners.modelfile import load_model
from ..learners.scales import on_scale, without_clamping
from ..mapping import units
from ..mapping.extras import extras_for
from ..mapping.mapset import MapSet
from ..mapping.prediction import MapSummary, map_window, predict_points, stack_for, write_maps
from ..rasters.opening import open_bands
from ..rasters.sources import RasterSource
from ..rasters.stack import Box, RasterStack
from ..runtime.monitor import note, quietly, stage
from ..verdict import announce
from .reduction import model_for_bands, model_for_table


def open_model(path: str | Path, clamp: bool = True, scale: str = "model") -> Model:
    """Load a model and log its verdict. Only MaxEnt can do without `clamp`, or take another `scale`."""
    model = load_model(path)
    announce(model.verdict)
    if not clamp:
        without_clamping(model.core)
    return model if scale == "model" else on_scale(model, scale)


def model_on_rasters(
    model: Model, rasters: Sequence[RasterSource], check_units: bool = True
) -> tuple[Model, RasterStack]:
    """Return the model in the form that suits the rasters, and its predictors from among them."""
    bands = open_bands(rasters)
    model = model_for_bands(model, bands)
    stack = stack_for(model.predictors, bands)
    if check_units:
        with quietly():
            units.check_units(model, stack, "The rasters")
    return model, stack


def predict_table(model: Model, frame: pd.DataFrame) -> np.ndarray:
    """Return each row's suitability, or NaN where a value is missing or a class is new to the model."""
    return predict_points(model_for_table(model, frame), frame)


def predict_raster(
    model: Model,
    rasters: Sequence[RasterSource],
    paths: Mapping[str, Path],
    extent: Box | None = None,
    check_units: bool = True,
) -> MapSummary:
    """Write the map "suitability" and, if it has a path too, "no_analogue"."""
    model, stack = model_on_rasters(model, rasters, check_units)
    extras = extras_for(model, [kind for kind in paths if kind != "suitability"])
    return log_extrapolation(write_maps(model, stack, map_window(stack, extent), paths, extras))


def map_trust(
    model: Model, stack: RasterStack, kinds: Sequence[str], spread: str, extent: Box | None, maps: MapSet
) -> MapSummary:
    """Write these kinds of maps of trust and explanation, such as "mess"."""
    window = map_window(stack, extent)
    with stage(0, 0.2):
        extras = extras_for(model, kinds, spread=spread)
    paths = {k: maps.add("", k, legend, stack, window) for extra in extras for k, legend in extra.legends.items()}
    with stage(0.2, 1):
        return log_extrapolation(write_maps(model, stack, window, paths, extras))


def log_extrapolation(summary: MapSummary) -> MapSummary:
    """Log how much of a map is extrapolated, and return its summary."""
    note(f"In {summary.extrapolated:.1%} of the map, a predictor is outside its training range.")
    return summary
