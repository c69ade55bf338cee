"""QGIS layers as plain data."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from qgis.core import (
    NULL,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsFields,
    QgsGeometry,
    QgsProcessingFeatureSource,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDate, QDateTime

from ..algorithms import defaults
from ..algorithms.background.areas import Polygons
from ..algorithms.errors import InputError
from ..algorithms.formulas import unescaped
from ..algorithms.rasters.sources import RasterSource, names_in_legend
from ..algorithms.redaction import layer_name
from ..algorithms.runtime.monitor import checkpoint
from ..algorithms.tables.table import Table


@dataclass(frozen=True)
class Features:
    """A source's rows, both as a table and as QGIS has them, so that outputs can carry them along."""

    table: Table
    features: list[Any]
    attributes: list[list[Any]]
    fields: Any
    geometry_type: Any


def wkt(crs: Any) -> str:
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL) if crs.isValid() else ""


def extent_text(algorithm: Any, name: str, value: Any, context: Any) -> str:
    """Return an extent as coordinates, also if it was given as a layer or its path."""
    box = algorithm.parameterAsExtent({name: value}, name, context)
    if box.isNull():
        return ""
    crs = algorithm.parameterAsExtentCrs({name: value}, name, context)
    sides = ",".join(map(repr, (box.xMinimum(), box.xMaximum(), box.yMinimum(), box.yMaximum())))
    return f"{sides} [{crs.authid() or f'WKT:{wkt(crs)}'}]" if crs.isValid() else sides


def raster_source(layer: Any) -> RasterSource:
    """Return a layer's file, with the name, CRS and nodata that the project gives it."""
    name = layer_name(_whole_name(layer), layer.source())
    if layer.providerType() != "gdal":
        raise InputError(f"“{name}” is not a raster file. Export it as a GeoTIFF, and use that.")
    ranges = tuple(
        (band, -math.inf if math.isnan(span.min()) else span.min(), math.inf if math.isnan(span.max()) else span.max())
        for band in range(1, layer.bandCount() + 1)
        for span in layer.dataProvider().userNoDataValues(band)
    )
    return RasterSource(layer.source(), name, wkt(layer.crs()), ranges, names_in_legend(layer.renderer()))


def _whole_name(layer: Any) -> str:
    """Return a layer's name, unless that is its file's name as Processing cuts it, at the first dot.

    A user may have chosen the same name, but hardly one that ends within a version, as "wc2" of wc2.1_10m_bio_1 does.
    """
    source = RasterSource(layer.source())
    by_processing = layer.parent() is not None and layer.project() is None
    is_cut = layer.name() == source.file.name.partition(".")[0]
    return (
        source.label if is_cut and (by_processing or re.match(r"[^.]*\d\.\d(?!\d)", source.file.stem)) else layer.name()
    )


def read_features(source: Any, points_only: bool) -> Features:
    """Read a layer's rows.

    Each part of a multipoint is a row. Other shapes stand at their centroid, unless `points_only`.
    """
    if source.featureCount() > defaults.MAX_ROWS:
        raise InputError(
            f"“{source.sourceName()}” has {source.featureCount():,} rows; the limit is {defaults.MAX_ROWS:,}. "
            "Filter or thin it first."
        )
    kind = source.wkbType()
    shape = QgsWkbTypes.geometryType(kind)
    if points_only and shape in (QgsWkbTypes.GeometryType.LineGeometry, QgsWkbTypes.GeometryType.PolygonGeometry):
        raise InputError(
            f"“{source.sourceName()}” holds lines or polygons. "
            "Choose a point layer, or run “Presences from a range polygon”."
        )
    plain_points = shape == QgsWkbTypes.GeometryType.PointGeometry
    features, attributes, x, y = [], [], [], []
    for number, feature in enumerate(_iterate(source)):
        if number % 4096 == 0:
            checkpoint()
        geometry = feature.geometry()
        if geometry.isEmpty():
            parts = [(feature, None)]
        elif plain_points and geometry.isMultipart():
            parts = [(_with_geometry(feature, part), part.asPoint()) for part in geometry.asGeometryCollection()]
        else:
            parts = [(feature, (geometry if plain_points else geometry.centroid()).asPoint())]
        for part, point in parts:
            features.append(part)
            attributes.append(part.attributes())
            x.append(point.x() if point else math.nan)
            y.append(point.y() if point else math.nan)
    frame = _frame(source, attributes)
    crs, fields = wkt(source.sourceCrs()), renamed(source.fields(), unescaped)
    if shape == QgsWkbTypes.GeometryType.NullGeometry:
        return Features(Table.from_columns(frame, crs), features, attributes, fields, kind)
    table = Table(frame, np.array(x, float), np.array(y, float), crs)
    return Features(table, features, attributes, fields, QgsWkbTypes.singleType(kind) if plain_points else kind)


def read_polygons(source: Any) -> Polygons:
    polygon = QgsWkbTypes.GeometryType.PolygonGeometry
    features = [f for f in _iterate(source) if not f.geometry().isEmpty() and f.geometry().type() == polygon]
    wkb = tuple(bytes(feature.geometry().asWkb()) for feature in features)
    return Polygons(wkb, wkt(source.sourceCrs()), _frame(source, [feature.attributes() for feature in features]))


def renamed(fields: Any, rename: Callable[[str], str]) -> Any:
    """Return a copy of the fields under new names. One whose new name is taken keeps its own."""
    result = QgsFields()
    for field in fields.toList():
        if (name := rename(field.name())) not in fields.names():
            field.setName(name)
        result.append(field)
    return result


def _frame(source: Any, rows: list[list[Any]]) -> pd.DataFrame:
    """Return the rows as a frame. Text that was escaped for a spreadsheet is restored, in `rows` too."""
    names = renamed(source.fields(), unescaped).names()
    columns = {name: _column(cells) for name, cells in zip(names, zip(*rows))}
    for at, column in enumerate(columns.values()):
        for row, cell in enumerate(column if column.dtype == object else ()):
            if type(cell) is str and cell[:1] == "'":
                column[row] = rows[row][at] = unescaped(cell)
    return pd.DataFrame(columns, range(len(rows)), names)


def _iterate(source: Any) -> Any:
    return source.getFeatures(QgsFeatureRequest(), QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks)


def _with_geometry(feature: Any, geometry: QgsGeometry) -> QgsFeature:
    copy = QgsFeature(feature)
    copy.setGeometry(geometry)
    return copy


def _column(cells: tuple[Any, ...]) -> np.ndarray:
    """Return the cells as numbers if they all are, and otherwise as objects with None for NULL."""
    kinds = set(map(type, cells))
    if kinds <= {float, int, bool}:
        return np.array(cells, float if float in kinds else None)
    column = np.empty(len(cells), object)
    for at, cell in enumerate(cells):
        column[at] = (
            None
            if isinstance(cell, type(NULL))
            else cell.toString("yyyy-MM-dd")
            if isinstance(cell, (QDate, QDateTime))
            else cell
        )
    return column


def polygon_features(polygons: Polygons, multipart: bool = False) -> Features:
    """Return the shapes of polygons, without attributes, as the source of an output's rows."""
    features = [QgsFeature() for _ in polygons.wkb]
    for feature, wkb in zip(features, polygons.wkb):
        shape = QgsGeometry()
        shape.fromWkb(wkb)
        feature.setGeometry(shape)
    nowhere = np.full(len(features), np.nan)
    table = Table(pd.DataFrame(index=range(len(features))), nowhere, nowhere, polygons.crs)
    kind = QgsWkbTypes.Type.MultiPolygon if multipart else QgsWkbTypes.Type.Polygon
    return Features(table, features, [[]] * len(features), QgsFields(), kind)
