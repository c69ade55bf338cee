"""A band's stored numbers on another grid."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from osgeo import gdal

from ..runtime.monitor import checkpoint
from .bands import Band
from .grid import Grid, Window

_MOST_CELLS = 2**21


def warp(band: Band, dataset: Any, grid: Grid, window: Window, resampling: str) -> np.ndarray:
    """Return a window of `grid`. No cell without data enters a mean or a commonest class."""
    if resampling != "near" or band.layout:
        return _from_valid_cells(band, dataset, grid, window, resampling)
    nodata = band.nodata if band.nodata is not None or band.whole_numbers else np.nan
    if dataset.RasterCount > 1:
        mask = f"mask,{band.number}" if band.masked else None
        dataset = gdal.Translate("", dataset, format="VRT", bandList=[band.number], maskBand=mask)
    return _warped(dataset, band.grid.crs, None if band.masked else nodata, grid, window, resampling)


def _from_valid_cells(band: Band, dataset: Any, grid: Grid, window: Window, resampling: str) -> np.ndarray:
    """Warp a copy of the cells under the window, since GDAL can leave out only one value."""
    checkpoint()
    placing = band.grid.geotransform(band.grid.window) if band.north_up else dataset.GetGeoTransform()
    part = _cells_under(band, placing, grid, window).overlap(band.stored_window(dataset))
    if part.size == 0:
        return np.full(window.shape, np.nan)
    if part.size > _MOST_CELLS and window.size > 1:
        (height, width), axis = window.shape, int(window.shape[1] > window.shape[0])
        halves = window.tiles(height, (width + 1) // 2) if axis else window.tiles((height + 1) // 2, width)
        return np.concatenate([_from_valid_cells(band, dataset, grid, half, resampling) for half in halves], axis)
    stored = band.read(dataset, part)
    copy = gdal.GetDriverByName("MEM").Create("", *part.shape[::-1], 1, gdal.GDT_Float64)
    west, north = gdal.ApplyGeoTransform(placing, part.left, part.top)
    copy.SetGeoTransform((west, *placing[1:3], north, *placing[4:]))
    copy.GetRasterBand(1).WriteArray(np.where(band.has_data(stored), stored, np.nan))
    return _warped(copy, band.grid.crs, np.nan, grid, window, resampling)


def _cells_under(band: Band, placing: tuple[float, ...], grid: Grid, window: Window) -> Window:
    west, _, _, north = grid.bounds(window)
    target = replace(grid, west=west, north=north, rows=window.shape[0], columns=window.shape[1])
    under = band.grid.covered_by(target)
    if not band.north_up:
        west, south, east, north = band.grid.bounds(under)
        back = gdal.InvGeoTransform(placing)
        corners = np.array([gdal.ApplyGeoTransform(back, x, y) for x in (west, east) for y in (south, north)])
        under = Window.around(corners[:, 1], corners[:, 0])
    return under.grown(2, 2)


def _warped(dataset: Any, crs: str, nodata: float | None, grid: Grid, window: Window, resampling: str) -> np.ndarray:
    # Warping never reads overviews, whose categories may have been averaged. It is exact, so the
    # result does not depend on the window.
    options = ["-ovr", "NONE", "-et", "0", "-r", resampling, "-dstnodata", "nan", "-ot", "Float64"]
    options += ["-of", "MEM", "-s_srs", crs, "-t_srs", grid.crs, "-novshiftgrid"]
    options += ["-te", *map(repr, grid.bounds(window)), "-ts", *map(str, window.shape[::-1])]
    if nodata is not None:
        options += ["-srcnodata", repr(nodata)]
    return gdal.Warp("", dataset, options=options).ReadAsArray()
