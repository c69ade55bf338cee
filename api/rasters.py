"""Rasters in any form, as the science takes them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..algorithms.errors import InputError
from ..algorithms.learners.model import Model
from ..algorithms.rasters.missing_crs import crs_hint_from_points, crs_hints_from_model, with_crs
from ..algorithms.rasters.sources import RasterSource
from ..algorithms.rasters.stack import Box, RasterStack
from ..algorithms.tables.table import Table
from .checks import Names, as_names, as_path, check_number, describe, is_path
from .layers import is_raster_layer, raster_of

# A file, a folder, a QGIS layer, a list of those, or a mapping from the predictors' names to files.
Rasters = Any
Extent = Sequence[float]


def as_sources(rasters: Rasters) -> list[RasterSource]:
    """Return a source for each file. A folder gives its GeoTIFFs."""
    if isinstance(rasters, Mapping):
        return [replace(as_source(raster), name=str(name)) for name, raster in rasters.items()]
    if is_path(rasters) and (folder := Path(as_path(rasters, "rasters"))).is_dir():
        found = [path for path in folder.iterdir() if path.suffix.lower() in (".tif", ".tiff") and path.name[0] != "."]
        if not found:
            raise InputError(f"The folder {folder} holds no GeoTIFF. Give another folder, or a list of raster files.")
        return list(map(as_source, sorted(found)))
    if isinstance(rasters, Iterable) and not is_path(rasters) and not hasattr(rasters, "to_numpy"):
        return [source for entry in rasters for source in as_sources(entry)]
    return [as_source(rasters)]


def as_source(raster: Any) -> RasterSource:
    if isinstance(raster, RasterSource):
        return raster
    if is_raster_layer(raster):
        return raster_of(raster)
    if not is_path(raster):
        raise InputError(f"A raster must be the path of a file or a QGIS layer, but one is {describe(raster)}.")
    return RasterSource(as_path(raster, "rasters"))


def sources_under(table: Table, sources: Sequence[RasterSource]) -> list[RasterSource]:
    """Return the sources, of which those without a CRS take that of the table's points if these fall on them."""
    return with_crs(sources, [crs_hint_from_points(table)])


def sources_for(model: Model, sources: Sequence[RasterSource]) -> list[RasterSource]:
    """Return the sources, of which those without a CRS take the model's if they lie in its region."""
    return with_crs(sources, crs_hints_from_model(model.settings))


def stack_under(table: Table, sources: Sequence[RasterSource], categorical: Names = ()) -> RasterStack:
    """Open rasters to be read at the table's points."""
    return RasterStack.open(sources_under(table, sources), as_names(categorical))


def as_box(extent: Extent | None) -> Box | None:
    """Return an extent, which is in the rasters' CRS."""
    if extent is None:
        return None
    sides = list(extent) if isinstance(extent, Iterable) and not isinstance(extent, str) else []
    if len(sides) == 4:
        west, south, east, north = (check_number("extent", side, -1e9) for side in sides)
        if west < east and south < north:
            return (west, south, east, north), ""
    raise InputError(f"The extent {extent} is no box. Give four numbers: west, south, east and north.")
