"""The suitable land of a binary map as polygons, each with its true area."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from osgeo import gdal, ogr

from ..background.areas import Polygons
from ..rasters.grid import Grid
from ..rasters.sources import RasterSource
from ..runtime.gdal_errors import gdal_errors
from ..runtime.monitor import checkpoint, current
from .comparing import open_maps
from .marks import SUITABLE
from .measuring import CellAreas


def suitable_parts(binary: RasterSource) -> Polygons:
    """Return a polygon for each group of suitable cells that share edges, the largest first.

    `binary` is a map that Redstart wrote. The attributes are `part`, which counts from 1, and `km2`.
    """
    grid = open_maps([binary]).grid
    with gdal_errors("The polygons cannot be made", "Try a smaller map."):
        shapes = _trace(binary)
        areas = _areas(shapes, grid) if shapes else np.empty(0)
        order = np.argsort(-areas, kind="stable")
        # Some versions of GDAL let a ring touch itself at a corner, which GIS tools reject.
        valid = (shapes[at] if shapes[at].IsValid() else shapes[at].Buffer(0) for at in order)
        wkb = tuple(bytes(shape.ExportToWkb()) for shape in valid)
    return Polygons(wkb, grid.crs, pd.DataFrame({"part": np.arange(1, len(wkb) + 1), "km2": areas[order]}))


def _trace(binary: RasterSource) -> list[Any]:
    """Return the outlines of the suitable cells."""
    dataset, cancelled = binary.open(), current().cancelled
    store = ogr.GetDriverByName("MEM" if int(gdal.VersionInfo()) >= 3110000 else "Memory").CreateDataSource("")
    layer = store.CreateLayer("parts")
    layer.CreateField(ogr.FieldDefn("code", ogr.OFTInteger))
    band = dataset.GetRasterBand(1)
    try:
        gdal.Polygonize(band, band.GetMaskBand(), layer, 0, callback=lambda *_: int(not cancelled()))
    finally:
        del band, dataset
        checkpoint()
    return [feature.GetGeometryRef().Clone() for feature in layer if feature.GetField(0) == SUITABLE]


def _areas(shapes: list[Any], grid: Grid) -> np.ndarray:
    """Return the km² of shapes whose edges are those of the grid's cells."""
    rings = [(at, place, ring.GetPoints()) for at, shape in enumerate(shapes) for place, ring in enumerate(shape)]
    owners, places, points = zip(*rings)
    x, y = np.concatenate(points)[:, :2].T
    rows, columns = np.rint([(grid.north - y) / grid.cell_height, (x - grid.west) / grid.cell_width]).astype(int)
    ends = np.cumsum([len(ring) for ring in points])
    enclosed = CellAreas(grid, grid.window).in_rings(grid.window, rows, columns, ends)
    # A shape's first ring is its outline, and the others are holes.
    return np.bincount(owners, np.where(places, -enclosed, enclosed))
