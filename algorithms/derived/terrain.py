"""Terrain predictors from a DEM."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geodesy import is_geographic, spatial_reference
from ..rasters.bands import Band
from ..rasters.grid import Window
from ..rasters.opening import open_bands
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack, check_size
from ..runtime.monitor import note, stage, warn
from ..text import count
from . import HORIZON_METRES, MAX_DRAINAGE_CELLS, MAX_HORIZON_CELLS, TERRAIN_INDICES, TERRAIN_WINDOW
from .ground import CellGeometry
from .layer_files import LayerFiles, Ranges, large_parts, small_tiles
from .sky import Sky
from .surface import Surface

_FOOT = 0.3048
_WETNESS = "compound_topographic_index"
_FROM_SKY = ("solar_radiation", "sky_view")
_HIGHEST_METRES = 9000
# The least tangent of a slope in the wetness index, which would be infinite on level ground.
_LEAST_STEEPNESS = 0.001


@dataclass(frozen=True)
class TerrainSettings:
    indices: Sequence[str] = TERRAIN_INDICES
    window: int = TERRAIN_WINDOW
    position_window: int = TERRAIN_WINDOW
    horizon: float = HORIZON_METRES
    unit: str = "auto"


class _Dem:
    """A DEM whose heights are read in metres."""

    def __init__(self, source: RasterSource, unit: str) -> None:
        bands = open_bands([source])
        if len(bands) > 1:
            raise InputError(f"“{source.label}” has {len(bands)} bands. Choose a DEM, which has one band of heights.")
        self.stack = RasterStack.on_common_grid(bands, ())
        self._metres = _metres_in_unit(bands[0]) if unit == "auto" else {"metres": 1, "feet": _FOOT}[unit]
        # The highest cell of each window that was read and had any.
        self.tops: list[float] = []

    def read(self, window: Window) -> np.ndarray:
        (heights,) = self.stack.read_layers(window, np.float32)
        top = np.fmax.reduce(heights, axis=None)
        if self._metres != 1:
            heights *= self._metres
        if not math.isnan(top):
            self.tops.append(float(top) * self._metres)
        return heights


def derive_terrain(source: RasterSource, settings: TerrainSettings, path_for: Callable[[str], Path]) -> Ranges:
    """Write the chosen indices. Each has data wherever the DEM does."""
    if not settings.indices:
        raise InputError(f"No layers were chosen. Choose from {', '.join(TERRAIN_INDICES)}.")
    for size in (settings.window, settings.position_window):
        if size % 2 == 0:
            raise InputError(f"A window of {size} cells has no middle cell. Use {size - 1} or {size + 1}.")
    dem = _Dem(source, settings.unit)
    grid, window = dem.stack.grid, dem.stack.window
    check_size(window, "The DEM", "Crop it first.")
    paths = {name: path_for(name) for name in settings.indices}
    cell, reach, margin = (0.0, 0.0), 0.0, max(settings.window, settings.position_window) // 2
    if any(name in paths for name in _FROM_SKY):
        cell, reach = _horizon_reach(dem.stack, settings.horizon)
        margin = max(margin, math.ceil(reach / min(cell)) + 1)
    start = 0.3 * (_WETNESS in paths)
    if _WETNESS in paths:
        with stage(0, start, "Filling depressions and following the water"):
            drained = _drained_area(dem)

    def compute(part: Window) -> Iterator[tuple[str, Window, np.ndarray]]:
        for tile, heights in small_tiles(part, dem.read(part.grown(margin, margin))):
            surface = Surface(heights, margin, CellGeometry(grid, tile), settings.window, settings.position_window)
            empty = np.isnan(surface.centre[0, 0]) and np.isnan(surface.centre).all()
            sky = Sky(surface, cell, reach) if reach and not empty else None
            for name in paths:
                if empty:
                    yield name, tile, surface.centre
                elif name == _WETNESS:
                    area = drained[tile.within(window)]
                    steepness = np.maximum(surface.steepness, _LEAST_STEEPNESS)
                    yield name, tile, np.log(area / surface.ground.area() ** 0.5 / steepness)
                else:
                    yield name, tile, getattr(sky if name in _FROM_SKY else surface, name)()

    with stage(start, 1, "Writing the indices"):
        # Slopes and the like shrink by only a tenth, and compressing them takes longer than working them out.
        ranges = LayerFiles(dem.stack, paths, compress=False).fill(large_parts(dem.stack), compute)
    if not dem.tops:
        raise InputError(f"“{source.label}” has no cell with a height. Check the layer and its nodata value.")
    if max(dem.tops) > _HIGHEST_METRES:
        warn(f"The DEM reaches {max(dem.tops):,.0f} m, which no land does. If it is in feet, set the unit of height.")
    note(f"Wrote {count(len(paths), 'layer')} of {window.shape[1]:,} × {window.shape[0]:,} cells.")
    return ranges


def _metres_in_unit(band: Band) -> float:
    """Return the metres in a unit of height, by what the band says, or else its vertical CRS, or else the unit of its
    coordinates.
    """
    with band.source.errors():
        dataset = band.source.open()
        stated = dataset.GetRasterBand(band.number).GetUnitType().strip().casefold()
    system, metres = spatial_reference(band.grid.crs), 1.0
    if any(word in stated for word in ("ft", "foot", "feet")):
        metres = _FOOT
    elif stated in ("m", "metre", "metres", "meter", "meters"):
        pass
    elif stated in ("cm", "dm"):
        metres = 0.01 if stated == "cm" else 0.1
    elif system.IsVertical():
        metres = float(system.GetTargetLinearUnits("VERT_CS"))
    elif not is_geographic(band.grid.crs) and abs(system.GetLinearUnits() - _FOOT) < 1e-4:
        warn("Heights are read as feet, like the DEM's coordinates. If they are metres, set the unit of height.")
        return _FOOT
    note("Heights are read as metres." if metres == 1 else f"Heights are converted to metres (× {metres:.4g}).")
    return metres


def _horizon_reach(stack: RasterStack, metres: float) -> tuple[tuple[float, float], float]:
    """Return the sides of the central cell, and how far to look."""
    row, column = stack.grid.rows // 2, stack.grid.columns // 2
    middle = CellGeometry(stack.grid, Window(row, column, row + 1, column + 1))
    cell = float(np.mean(middle.width)), float(np.mean(middle.height))
    if metres > (most := MAX_HORIZON_CELLS * min(cell)):
        note(f"The horizon is sought within {MAX_HORIZON_CELLS} cells, which is {most:,.0f} m.")
    return cell, min(max(metres, max(cell)), most)


def _drained_area(dem: _Dem) -> np.ndarray:
    from .drainage import drained_area

    window = dem.stack.window
    if window.size > MAX_DRAINAGE_CELLS:
        raise InputError(
            f"The DEM has {window.size:,} cells; the limit for the compound topographic index is "
            f"{MAX_DRAINAGE_CELLS:,}. Leave that index out, or crop the DEM."
        )
    heights = np.full(np.add(window.shape, 2), np.nan, np.float32)
    for part in large_parts(dem.stack):
        heights[part.within(window.grown(1, 1))] = dem.read(part)
    return drained_area(heights, dem.stack.grid, window)[1:-1, 1:-1]
