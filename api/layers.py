"""QGIS layers and GeoDataFrames as plain data. They are known by their methods, so neither library is imported."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from osgeo import gdal, ogr

from ..algorithms.background.areas import Polygons
from ..algorithms.errors import InputError
from ..algorithms.rasters.sources import RasterSource, names_in_legend
from ..algorithms.redaction import layer_name
from ..algorithms.runtime.gdal_errors import gdal_errors
from ..algorithms.tables.table import Table
from ..algorithms.tables.vectors import warn_of_other_layers

_NOWHERE = math.nan, math.nan


def is_raster_layer(value: object) -> bool:
    return callable(getattr(value, "source", None)) and not has_shapes(value)


def has_shapes(value: object) -> bool:
    """Return whether it is a vector layer, a GeoDataFrame or a GeoSeries."""
    return hasattr(type(value), "getFeatures") or hasattr(type(value), "geometry")


def raster_of(layer: Any) -> RasterSource:
    """Return a raster layer's file, with the name, the CRS and the nodata values that the layer has in the project."""
    if not hasattr(layer, "bandCount"):
        return RasterSource(str(layer.source()))
    name = layer_name(layer.name(), layer.source())
    if layer.providerType() != "gdal" or not layer.isValid():
        raise InputError(f"“{name}” is not a raster file that opens. Check its path, or export it as a GeoTIFF.")
    ranges = tuple(
        (band, float(np.fmax(span.min(), -math.inf)), float(np.fmin(span.max(), math.inf)))
        for band in range(1, layer.bandCount() + 1)
        for span in layer.dataProvider().userNoDataValues(band)
    )
    return RasterSource(layer.source(), name, layer.crs().toWkt(), ranges, names_in_legend(layer.renderer()))


def points_of(layer: Any) -> Table:
    """Return the rows that a layer shows, or those of a GeoDataFrame. Each part of a multipoint is a row."""
    frame, shapes, crs = _contents(layer)
    if not any(shapes):
        return Table.from_columns(frame, crs)
    if any(shape and shape["type"] not in ("Point", "MultiPoint") for shape in shapes):
        raise InputError("The layer holds lines or polygons. Give points.")
    parts = [
        [_NOWHERE] if not shape else [shape["coordinates"]] if shape["type"] == "Point" else shape["coordinates"]
        for shape in shapes
    ]
    x, y = np.array([point[:2] for points in parts for point in points], float).T
    return Table(frame.iloc[np.repeat(np.arange(len(frame)), list(map(len, parts)))], x, y, crs)


def polygons_of(layer: Any) -> Polygons:
    """Return the polygons of a layer, of a GeoDataFrame, or of the first layer of the file at a path."""
    frame, shapes, crs = _file_contents(layer) if isinstance(layer, str) else _contents(layer)
    rows = [row for row, shape in enumerate(shapes) if shape and shape["type"] in ("Polygon", "MultiPolygon")]
    with gdal_errors("A polygon cannot be read", "Repair the layer's geometries."):
        wkb = tuple(bytes(ogr.CreateGeometryFromJson(json.dumps(shapes[row])).ExportToWkb()) for row in rows)
    return Polygons(wkb, crs, frame.iloc[rows].reset_index(drop=True))


def _contents(layer: Any) -> tuple[pd.DataFrame, list[Any], str]:
    """Return the attributes, each row's shape as GeoJSON or None, and the CRS."""
    if not hasattr(layer, "getFeatures"):
        frame = pd.DataFrame(layer).drop(columns=layer.geometry.name or 0).rename(columns=str)
        frame.attrs = dict(layer.attrs)
        shapes = [None if shape is None or shape.is_empty else shape.__geo_interface__ for shape in layer.geometry]
        return frame, shapes, layer.crs.to_wkt() if layer.crs else ""
    if not layer.isValid():
        raise InputError(f"The layer “{layer_name(layer.name(), layer.source())}” does not open. Check its path.")
    features = list(layer.getFeatures())
    frame = pd.DataFrame([list(map(_cell, row.attributes())) for row in features], columns=layer.fields().names())
    shapes = [None if row.geometry().isEmpty() else json.loads(row.geometry().asJson()) for row in features]
    return frame, shapes, layer.crs().toWkt()


def _file_contents(path: str) -> tuple[pd.DataFrame, list[Any], str]:
    with gdal_errors(f"{Path(path).name} cannot be read", "Check the file, or save it as a GeoPackage."):
        file = gdal.OpenEx(path, gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        if file.GetLayerCount() > 1:
            warn_of_other_layers(Path(path).name, [file.GetLayer(at).GetName() for at in range(file.GetLayerCount())])
        features, system = list(file.GetLayer(0)), file.GetLayer(0).GetSpatialRef()
        outlines = (feature.GetGeometryRef() for feature in features)
        shapes = [outline and json.loads(outline.GetLinearGeometry().ExportToJson()) for outline in outlines]
        frame = pd.DataFrame([feature.items() for feature in features], range(len(features)))
        return frame, shapes, system.ExportToWkt() if system else ""


def _cell(value: Any) -> Any:
    """Return an attribute as one of Python's own values. Qt has types of its own for NULL and for dates."""
    if hasattr(value, "isNull") and value.isNull():
        return None
    return value.toString("yyyy-MM-dd") if hasattr(value, "daysTo") else value
