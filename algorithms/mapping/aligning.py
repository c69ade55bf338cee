"""A stack written out as one GeoTIFF for each predictor, on one grid and with one mask."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..background.areas import Area
from ..errors import InputError
from ..rasters.bands import CATEGORICAL_KEY, MAP_KEY, TITLE_KEY, TRANSFORM_KEY, UNIT_KEY
from ..rasters.class_names import CLASSES_KEY
from ..rasters.grid import Window
from ..rasters.stack import RasterStack, check_size
from ..runtime.monitor import note
from ..text import count, file_stems
from .tiles import write_rasters


def write_layers(stack: RasterStack, window: Window, mask: Area | None, path_for: Callable[[str], Path]) -> None:
    """Write a GeoTIFF for each predictor.

    A cell has data only if every predictor does, and its centre is in the mask.
    """
    window = window if mask is None else window.overlap(mask.window)
    if window.size == 0:
        raise InputError("The mask does not overlap the rasters. Check the polygon layer and its CRS.")
    check_size(window, "The stack", "Set a smaller extent.")
    stems = file_stems(stack.names)
    metadata = {
        band.name: {
            CATEGORICAL_KEY: "yes" * (band.name in stack.categorical),
            TRANSFORM_KEY: band.transform,
            MAP_KEY: band.map_tag,
            TITLE_KEY: band.title,
            UNIT_KEY: band.unit,
            CLASSES_KEY: json.dumps(band.classes) if band.classes else "",
        }
        for band in stack.bands
    }

    def compute(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[np.ndarray, int]:
        inside = np.ones(len(indices), bool) if mask is None else mask.contains(*tile.cells(indices))
        values[:, ~inside] = np.nan
        return values, int(inside.sum())

    paths = {name: path_for(stem) for name, stem in zip(stack.names, stems)}
    cells = sum(write_rasters(stack, window, paths, compute, metadata))
    if cells == 0:
        raise InputError(
            "No cell of that area has a value in every raster. Check the area, and leave out empty rasters."
        )
    note(f"Wrote {count(len(paths), 'layer')} of {window.shape[1]:,} × {window.shape[0]:,} cells, {cells:,} with data.")
