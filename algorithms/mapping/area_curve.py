"""A map's suitable area at many thresholds, from one pass over it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..rasters.grid import Window
from ..rasters.sources import RasterSource
from .comparing import open_maps
from .marks import has_mark
from .measuring import CellAreas
from .tiles import write_rasters


def suitable_areas(source: RasterSource, thresholds: Sequence[float], marked: bool) -> np.ndarray:
    """Return the km² that a binary map would call suitable at each of the thresholds, which must rise."""
    stack, cuts = open_maps([source], [marked]), np.array(thresholds, np.float32)
    measure = CellAreas(stack.grid, stack.window)

    def compute(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        reached = np.searchsorted(cuts, values[0].astype(np.float32), side="right")
        areas = measure.of_cells(tile).ravel()[indices] * ~(has_mark(values[0]) & marked)
        return [], np.bincount(reached, areas, len(cuts) + 1)

    between = np.sum(write_rasters(stack, stack.window, {}, compute), axis=0)
    return np.cumsum(between[::-1])[::-1][1:]
