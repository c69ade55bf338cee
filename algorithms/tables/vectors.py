"""Points from the vector formats that GDAL reads, such as KML and GeoPackage."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from osgeo import gdal

from .. import defaults
from ..errors import InputError
from ..runtime.gdal_errors import gdal_errors, load_layers
from ..runtime.monitor import checkpoint, note, warn
from ..text import count, listing
from .table import Table

# Each folder of these files is a layer to GDAL, and all of them are one set of records to the user.
FOLDERED = (".kml", ".kmz")
VECTORS = (*FOLDERED, ".gpkg", ".shp", ".geojson", ".json", ".gpx", ".fgb", ".gml", ".sqlite", ".tab")


def read_points(path: Path) -> Table:
    """Return the points of every folder of a KML file, or of the first layer of another.

    A multipoint gives several rows.
    """
    with gdal_errors(f"{path.name} cannot be read", "Check the file, or save it as a GeoPackage."):
        file = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        layers = [layer for layer in load_layers(file) if layer.GetFeatureCount()]
        if path.suffix.lower() not in FOLDERED and len(layers) > 1:
            warn_of_other_layers(path.name, [layer.GetName() for layer in layers])
            layers = layers[:1]
        if sum(layer.GetFeatureCount() for layer in layers) > defaults.MAX_ROWS:
            raise InputError(f"{path.name} has over {defaults.MAX_ROWS:,} rows. Split it by species or region.")
        parts = {number: _rows(layer) for number, layer in enumerate(layers)}
        parts = {number: part for number, part in parts.items() if part}
        if not parts:
            raise InputError(f"{path.name} has no records that are points. Choose a file that does.")
        system = layers[next(iter(parts))].GetSpatialRef()
        crs, folders = system.ExportToWkt() if system else "", [layers[number].GetName() for number in parts]
    frame = pd.DataFrame([cells for part in parts.values() for cells, _ in part])
    for name in frame.columns[frame.dtypes == np.dtype(object)]:
        # A field may hold lists, or numbers in one folder and text in another.
        frame[name] = frame[name].map(str, na_action="ignore")
    if len(parts) > 1:
        note(f"Reading {count(len(parts), 'folder')}: {listing(folders, quote=True)}.")
        frame["folder"] = np.repeat(folders, [len(part) for part in parts.values()])
    x, y = np.array([place for part in parts.values() for _, place in part]).T
    return Table(frame.reindex(range(len(x))), x, y, crs)


def warn_of_other_layers(file: str, names: list[str]) -> None:
    warn(f"{file} has several layers, and only “{names[0]}” is read. Left out: {listing(names[1:], 8, quote=True)}.")


def _rows(layer: Any) -> list[tuple[dict[str, Any], tuple[float, float]]]:
    """Return the attributes and position of each point.

    Other shapes, such as a walked route, are left out and counted.
    """
    rows, shapes = [], 0
    for number, feature in enumerate(layer):
        if number % 4096 == 0:
            checkpoint()
        geometry = feature.GetGeometryRef()
        if geometry is None or geometry.IsEmpty():
            rows.append((feature.items(), (math.nan, math.nan)))
            continue
        if geometry.GetDimension() > 0:
            shapes += 1
            continue
        points = [geometry.GetGeometryRef(at) for at in range(geometry.GetGeometryCount())] or [geometry]
        rows += [(feature.items(), (point.GetX(), point.GetY())) for point in points]
    if shapes:
        warn(f"Left out {count(shapes, 'shape')} of “{layer.GetName()}” that are lines or polygons.")
    return rows
