"""How far a map reaches: the study area and its surroundings, unless the rasters are cut to a region already."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import defaults
from ..errors import InputError
from ..geodesy import EARTH_KM, WGS84, box_in_degrees
from .grid import Grid, Window
from .stack import RasterStack

_DEGREE_KM = EARTH_KM * np.pi / 180
# Rasters that reach further than this beyond the study area are more than the region around it.
_FAR_KM = 4_000
# A map's margin is a quarter of the study area's width. A projection's is the whole width, within these distances,
# which are about what a climate moves by 2100 in mountains and in flat land.
_MARGIN = 0.25
_SHIFT_KM = 100, 1_000


@dataclass(frozen=True)
class StudyBox:
    """A coarse box around a study area, in degrees. Across the date line, `east` is over 180."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, degrees: np.ndarray, least_step: float = 0) -> StudyBox:
        """Return the box around points, rounded outwards by up to a sixteenth of its width, or by `least_step`."""
        longitudes = np.unique((degrees[:, 0] + 180) % 360 - 180)
        widest = int(np.argmax(np.diff(longitudes, append=longitudes[0] + 360)))
        west, east = longitudes[(widest + 1) % len(longitudes)], longitudes[widest]
        ends = np.array([west, degrees[:, 1].min(), east + 360 * (east < west), degrees[:, 1].max()])
        step = max(2 ** np.floor(np.log2(max(ends[2] - ends[0], ends[3] - ends[1], 1e-6) / 16)), least_step)
        return cls(*map(float, (np.floor(ends / step) + np.array([0, 0, 1, 1])) * step))

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> StudyBox | None:
        """Return the box that a model stores. Models of format 1, and those without positions, have none."""
        if "study_box" not in settings:
            return None
        box = cls(*map(float, settings["study_box"]))
        if not (-540 < box.west < box.east < 720 and -180 < box.south < box.north < 180):
            raise ValueError("its study area is impossible")
        return box

    def setting(self) -> dict[str, Any]:
        return {"study_box": list(astuple(self))}

    @property
    def width_km(self) -> float:
        """The longer of its sides."""
        squeeze = np.cos(np.radians((self.south + self.north) / 2))
        return float(_DEGREE_KM * max((self.east - self.west) * squeeze, self.north - self.south))

    def window(self, stack: RasterStack, margin_km: float = 0, to_date_line: bool = False) -> Window:
        """Return the stack's cells within the box and a margin, which may be none."""
        down = margin_km / _DEGREE_KM
        across = down / max(np.cos(np.radians((self.south + self.north) / 2)), 0.2)
        west, east = self.west - across, self.east + across
        west, east = (max(west, -180), min(east, 180)) if to_date_line else (west, east)
        west, east = (-180, 180) if east - west >= 360 else (west, east)
        bounds = west, max(self.south - down, -90), east, min(self.north + down, 90)
        return stack.grid.covered_by_box(bounds, WGS84).overlap(stack.window)

    def is_dwarfed_by(self, stack: RasterStack) -> bool:
        """Return whether the rasters hold the study area and reach far beyond it, as those of the world do."""
        return self.window(stack).size > 0 and self.window(stack, _FAR_KM).size < stack.window.size


def default_window(stack: RasterStack, box: StudyBox | None, map_area: str, for_shift: bool = False) -> Window:
    """Return the cells to map. `for_shift` widens the surroundings by what a range may move.

    Rasters of another place are mapped whole, as are all for a model that has no box.
    """
    if map_area not in defaults.MAP_AREAS:
        raise InputError(f"There is no map area “{map_area}”. Choose {', '.join(defaults.MAP_AREAS)}.")
    if box is None or map_area == "whole" or box.window(stack).size == 0:
        return stack.window
    margin = max(_MARGIN * box.width_km, float(np.clip(box.width_km, *_SHIFT_KM)) * for_shift)
    near = box.window(stack, margin)
    if near.shape[1] == stack.window.shape[1] and box.west > -180 and box.east < 180:
        # On a world map, a margin across the date line would take in every continent.
        near = box.window(stack, margin, to_date_line=True)
    is_wide = box.is_dwarfed_by(stack) or stack.window.size > defaults.WHOLE_MAP_CELLS
    return near if map_area == "surroundings" or (is_wide and near.size < 0.8 * stack.window.size) else stack.window


def wider_cells(stack: RasterStack) -> pd.DataFrame | None:
    """Return the predictors at cells spread evenly over all the rasters' land, or None if hardly any has data."""
    # Each cell of a huge raster costs the reading of a whole block, and a smooth model needs few.
    steps = 130 if stack.window.size <= defaults.WHOLE_MAP_CELLS else 36
    rows, columns = spread_cells(stack.window, steps)
    areas = np.nan_to_num(stack.grid.cell_areas(rows, columns))
    kept = np.random.default_rng(0).random(len(rows)) * areas.max() < areas
    cells = pd.DataFrame(stack.values_at(rows[kept], columns[kept]).T, columns=stack.names).dropna()
    return cells if len(cells) >= 100 else None


def spread_cells(window: Window, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns of an even lattice of at most `steps` × `steps` distinct cells."""
    axes = [
        start + ((np.arange(min(steps, size)) + 0.5) * size / min(steps, size)).astype(np.int64)
        for start, size in zip(window[:2], window.shape)
    ]
    rows, columns = np.meshgrid(*axes, indexing="ij")
    return rows.ravel(), columns.ravel()


def describe_window(grid: Grid, window: Window) -> str:
    """Return a window's extent in words, such as “12°W to 3°E and 27°N to 38°N”."""
    west, south, east, north = box_in_degrees(grid.bounds(window), grid.crs)
    places = int(np.clip(1.5 - np.floor(np.log10(max(east - west, 1e-6))), 0, 5))

    def angle(value: float, sides: str) -> str:
        value = round(value - 360 * (value > 180.5) + 360 * (value < -180.5), places)
        return f"{abs(value):.{places}f}°{sides[value > 0] if value else ''}"

    return f"{angle(west, 'WE')} to {angle(east, 'WE')} and {angle(south, 'SN')} to {angle(north, 'SN')}"
