"""What GDAL's view of a NetCDF variable leaves out: uneven or swapped axes, and the time of each band."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from osgeo import gdal

from .grid import Grid, Window
from .sources import RasterSource

# Cells count as evenly spaced if none is further than this share of a cell from its even place.
_EVEN = 0.1
# An uneven axis gets at most this many times as many even cells.
_MOST_CELLS = 8
_DAYS = {"second": 1 / 86400, "minute": 1 / 1440, "hour": 1 / 24, "day": 1, "month": 30.436875, "year": 365.2425}


@dataclass(frozen=True)
class Layout:
    """The place in the file of each row and column of an even grid. If `swapped`, the file's rows run north."""

    grid: Grid
    rows: np.ndarray
    columns: np.ndarray
    swapped: bool

    def read(self, band: Any, window: Window) -> np.ndarray:
        rows, columns = self.rows[window.top : window.bottom], self.columns[window.left : window.right]
        if self.swapped:
            rows, columns = columns, rows
        box = Window.around(rows, columns)
        stored = band.ReadAsArray(box.left, box.top, *box.shape[::-1]).reshape(box.shape)
        stored = stored[np.ix_(rows - box.top, columns - box.left)]
        return stored.T if self.swapped else stored


def layout_of(dataset: Any, source: RasterSource) -> Layout | None:
    """Return the layout of a variable whose axes are uneven or swapped, and None for any other raster."""
    name = dataset.GetRasterBand(1).GetMetadataItem("NETCDF_VARNAME")
    one_band_of = source.path.startswith("vrt://") and source.file.suffix.lower() == ".nc"
    if not name or not (dataset.GetDriver().ShortName == "netCDF" or one_band_of):
        return None
    file = gdal.OpenEx(str(source.file), gdal.OF_MULTIDIM_RASTER, ["netCDF"])
    array = file.GetRootGroup().OpenMDArrayFromFullname("/" + (source.variable or name).lstrip("/"))
    axes = array.GetDimensions()[-2:]
    kinds = "".join(map(_kind, axes))
    if kinds not in ("yx", "xy") or [axis.GetSize() for axis in axes] != [dataset.RasterYSize, dataset.RasterXSize]:
        return None
    down, across = map(_centres, axes)
    if not all(len(np.unique(centres[np.isfinite(centres)])) == len(centres) > 1 for centres in (down, across)):
        return None
    placed = dataset.GetGeoTransform(can_return_null=True) is not None
    if placed and kinds == "yx" and _is_even(down) and _is_even(across):
        return None
    # GDAL turns the rows over, unless it has placed the variable and found that they already run downwards.
    if not placed or down[0] < down[-1]:
        down = down[::-1]
    y, x = (down, across) if kinds == "yx" else (across, down)
    (top, height, rows), (west, width, columns) = _even_cells(-y), _even_cells(x)
    grid = Grid(source.crs or dataset.GetProjection(), west, -top, width, height, len(rows), len(columns))
    return Layout(grid, rows, columns, kinds == "xy")


def steps_of(dataset: Any) -> list[str]:
    """Return each band's place on the variable's further axes, such as its year or depth."""
    facts = dataset.GetMetadata()
    axes = re.findall(r"[^{},]+", facts.get("NETCDF_DIM_EXTRA", ""))
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    labels = []
    for axis in axes:
        values = [band.GetMetadataItem(f"NETCDF_DIM_{axis}") or "" for band in bands]
        years = [_year(value, facts.get(f"{axis}#units", ""), facts.get(f"{axis}#calendar", "")) for value in values]
        if len(set(values)) > 1:
            labels.append(years if len(set(years)) == len(set(values)) else [axis + value for value in values])
    return ["_".join(parts) for parts in zip(*labels)] or [""] * len(bands)


def _year(value: str, units: str, calendar: str) -> str:
    found = re.match(rf"({'|'.join(_DAYS)})s? since (\d+)-(\d+)", units)
    if not found or not value:
        return ""
    days = {"360_day": 360, "365_day": 365, "noleap": 365}.get(calendar, _DAYS["year"])
    # Two days more keep the first of January in its year, wherever the leap days fall.
    return str(int(int(found[2]) + (int(found[3]) - 1) / 12 + (float(value) * _DAYS[found[1]] + 2) / days))


def _kind(axis: Any) -> str:
    """Return "x" or "y" for an axis of the map that has coordinates."""
    if axis.GetIndexingVariable() is None:
        return ""
    names = {"lon": "x", "longitude": "x", "lat": "y", "latitude": "y"}
    return {"HORIZONTAL_X": "x", "HORIZONTAL_Y": "y"}.get(axis.GetType()) or names.get(axis.GetName().lower(), "")


def _centres(axis: Any) -> np.ndarray:
    """Return an axis's coordinates. Longitudes go on across the date line."""
    variable = axis.GetIndexingVariable()
    centres = np.frombuffer(variable.Read(buffer_datatype=gdal.ExtendedDataType.Create(gdal.GDT_Float64)))
    centres = centres * (variable.GetScale() or 1) + (variable.GetOffset() or 0)
    if _kind(axis) == "x" and variable.GetUnit().startswith("degree"):
        centres[1:] -= 360 * np.cumsum(np.round(np.diff(centres) / 360))
    return centres


def _is_even(centres: np.ndarray) -> bool:
    even, step = np.linspace(centres[0], centres[-1], len(centres), retstep=True)
    return bool(np.abs(centres - even).max() <= _EVEN * abs(step))


def _even_cells(centres: np.ndarray) -> tuple[float, float, np.ndarray]:
    """Return the lower edge and size of even cells over an axis, and the position of the centre nearest to each."""
    order = np.argsort(centres)
    centres, steps = centres[order], np.diff(centres[order])
    if _is_even(centres):
        return float(centres[0] - steps.mean() / 2), float(steps.mean()), order
    start, end = centres[0] - steps[0] / 2, centres[-1] + steps[-1] / 2
    # At half the narrowest step, no cell of the file is lost or moved by more than a quarter of itself.
    cells = min(round(2 * (end - start) / steps.min()), _MOST_CELLS * len(centres))
    size = (end - start) / cells
    return (
        float(start),
        float(size),
        order[np.searchsorted(centres[:-1] + steps / 2, start + (np.arange(cells) + 0.5) * size)],
    )
