"""Tables as features to be written."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from qgis.core import (
    NULL,
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsPointXY,
    QgsWkbTypes,
)
from qgis.PyQt import QtCore

from ..algorithms.errors import InputError
from ..algorithms.formulas import escaped
from ..algorithms.records.roles import ROLES_FIELD, Roles
from ..algorithms.runtime.monitor import advance, checkpoint, note
from ..algorithms.tables.columns import coordinate_columns
from ..algorithms.tables.geopackage import point_wkb
from ..algorithms.tables.table import Table
from ..algorithms.text import unique_names
from .layers import Features, renamed

if Qgis.QGIS_VERSION_INT >= 33800:
    _TYPES = QtCore.QMetaType.Type.Double, QtCore.QMetaType.Type.LongLong, QtCore.QMetaType.Type.QString
else:
    _TYPES = QtCore.QVariant.Double, QtCore.QVariant.LongLong, QtCore.QVariant.String
_REAL, _INTEGER, _TEXT = _TYPES
_BATCH = 10_000
# An Excel file marks each cell as text, so it needs no apostrophe.
_RUNS_FORMULAS = (".csv", ".tsv", ".psv", ".ods")
_NO_GEOMETRY = (".csv", ".xlsx", ".ods")


class Rows:
    """The rows of a table output.

    New `columns`, after the attributes of a `source` if there is one.

    `source_rows` gives each row's position in the source, or -1 for a new row; by default they pair up.
    `points` places the rows that have no geometry from the source. A source field with a new column's name is
    renamed, unless `replace` says that the new one holds all that it did. With `progress`, the writing fills the
    current stage of the progress bar.
    """

    def __init__(
        self,
        columns: pd.DataFrame | Mapping[str, Any],
        points: Table | None = None,
        source: Features | None = None,
        source_rows: np.ndarray | None = None,
        roles: Roles | None = None,
        replace: bool = False,
        progress: bool = False,
    ) -> None:
        columns = pd.DataFrame(
            columns, range(len(source_rows)) if source_rows is not None and isinstance(columns, dict) else None
        )
        if roles is not None:
            earlier = Roles.of(source.table.frame) if source else Roles()
            columns = columns.assign(**{ROLES_FIELD: earlier.joined(roles).text()})
        # A GeoPackage takes a field of this name for its own row numbers.
        names = unique_names(f"{name}_old" if name.lower() == "fid" else name for name in columns)
        self._columns = columns.set_axis(names, axis=1)
        self._points, self._source, self._progress = points, source, progress
        self._source_rows = np.arange(len(columns)) if source_rows is None else source_rows
        self.fields, self._escape = QgsFields(), False
        self._carried = self._carry_fields(source, replace) if source else []
        for name, column in self._columns.items():
            self.fields.append(QgsField(name, {"f": _REAL, "i": _INTEGER, "b": _INTEGER}.get(column.dtype.kind, _TEXT)))
        self._own_geometry = (
            source is not None and source_rows is None and source.geometry_type != QgsWkbTypes.Type.NoGeometry
        )
        self.geometry_type = QgsWkbTypes.Type.NoGeometry if points is None else QgsWkbTypes.Type.Point
        if source and self._own_geometry:
            self.geometry_type = source.geometry_type
        self._placed = placed = points if points is not None else source.table if source else None
        self.crs = QgsCoordinateReferenceSystem.fromWkt("" if placed is None else placed.crs)

    def fit_format(self, suffix: str) -> None:
        """Keep what a file of this kind would lose, or refuse it."""
        placed = self._placed
        if suffix in _NO_GEOMETRY and placed is not None and placed.placed.any():
            names = [name.lower() for name in self.fields.names()]
            if coordinate_columns(names) is None and {"x", "y"}.isdisjoint(names):
                self._columns = self._columns.assign(x=placed.x, y=placed.y)
                self.fields.append(QgsField("x", _REAL))
                self.fields.append(QgsField("y", _REAL))
        if suffix in _RUNS_FORMULAS:
            self._escape, self.fields = True, renamed(self.fields, escaped)
        if suffix in (".shp", ".dbf") and ROLES_FIELD in self._columns:
            record = self._columns[ROLES_FIELD].iloc[0]
            if len(record.encode()) > 254 or any(len(name.encode()) > 10 for name in self._columns):
                raise InputError("A Shapefile would cut the predictors' names short. Save the output as a GeoPackage.")

    def batches(self) -> Iterator[list[QgsFeature]]:
        """Yield the rows as features, for a sink."""
        for part in self._parts():
            new = list(zip(*(_cells(column) for _, column in self._columns.iloc[part].items()))) or repeat(())
            features = self._features(part)
            for feature, carried, cells in zip(features, self._carried_cells(part), new):
                feature.setAttributes([*map(escaped, (*carried, *cells))] if self._escape else [*carried, *cells])
            yield features

    def column_batches(self) -> Iterator[tuple[list[bytes], list[Sequence[Any]]]]:
        """Yield the rows as `geopackage.insert_rows` takes them. The GeoPackage numbers them anew, without any fid."""
        for part in self._parts():
            if self._source and self._own_geometry:
                shapes = [_wkb(feature.geometry(), self.geometry_type) for feature in self._source.features[part]]
            elif self._points is not None:
                shapes = point_wkb(self._points.x[part], self._points.y[part])
            else:
                shapes = [b""] * len(self._source_rows[part])
            carried = zip(*self._carried_cells(part)) if self._carried else ()
            columns = [*carried, *(_cells(column, math.nan) for _, column in self._columns.iloc[part].items())]
            named = zip(self.fields.names(), columns)
            yield shapes, [_for_sqlite(cells) for name, cells in named if name.lower() != "fid"]

    def corners(self) -> np.ndarray:
        """Return (x, y) × points whose bounds are those of the rows' geometries."""
        if self._source and self._own_geometry and QgsWkbTypes.flatType(self.geometry_type) != QgsWkbTypes.Type.Point:
            boxes = [feature.geometry().boundingBox() for feature in self._source.features if feature.hasGeometry()]
            return np.reshape([(b.xMinimum(), b.yMinimum(), b.xMaximum(), b.yMaximum()) for b in boxes], (-1, 2)).T
        placed = self._source.table if self._source and self._own_geometry else self._points
        return np.empty((2, 0)) if placed is None else np.array([placed.x, placed.y], float)

    def _parts(self) -> Iterator[slice]:
        for start in range(0, len(self._columns), _BATCH):
            checkpoint()
            if self._progress:
                advance(start / len(self._columns))
            yield slice(start, start + _BATCH)

    def _features(self, part: slice) -> list[QgsFeature]:
        if self._source and self._own_geometry:
            return self._source.features[part]
        features = [QgsFeature() for _ in self._source_rows[part]]
        if self._points is not None:
            for feature, x, y in zip(features, self._points.x[part].tolist(), self._points.y[part].tolist()):
                if math.isfinite(x + y):
                    feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(x, y)))
        return features

    def _carried_cells(self, part: slice) -> list[Sequence[Any]]:
        blank, source = [None] * len(self._carried), self._source
        rows = [blank if source is None or at < 0 else source.attributes[at] for at in self._source_rows[part].tolist()]
        if source is None or len(self._carried) == len(source.fields):
            return list(rows)
        return [row if row is blank else [row[at] for at in self._carried] for row in rows]

    def _carry_fields(self, source: Features, replace: bool) -> list[int]:
        taken = {name.casefold() for name in self._columns}
        names = source.fields.names()
        carried = [
            at for at, name in enumerate(names) if name.casefold() not in (taken if replace else taken & {ROLES_FIELD})
        ]
        wished = [f"{names[at]}_old" if names[at].casefold() in taken else names[at] for at in carried]
        for at, name in zip(carried, unique_names([*self._columns, *wished])[len(self._columns.columns) :]):
            field = QgsField(source.fields.at(at))
            if name != names[at]:
                note(f"The input's field “{names[at]}” is kept as “{name}”.")
                field.setName(name)
            self.fields.append(field)
        return carried


def _cells(column: pd.Series, null: Any = None) -> list[Any]:
    """Return the cells in Python's own types, with `null`, None or NaN, for missing ones. Sinks reject numpy's."""
    if column.dtype == float and null is not None:
        return column.tolist()
    if column.dtype == bool:
        column = column.astype(int)
    return column.to_numpy(object, na_value=null).tolist()


def _wkb(geometry: QgsGeometry, layer_type: Any) -> bytes:
    if QgsWkbTypes.isMultiType(layer_type):
        geometry.convertToMultiType()
    return b"" if geometry.isEmpty() else bytes(geometry.asWkb())


def _for_sqlite(cells: Sequence[Any]) -> Sequence[Any]:
    return cells if {str, float, int}.issuperset(map(type, cells)) else list(map(_stored_value, cells))


def _stored_value(cell: Any) -> Any:
    """Return an attribute as a GeoPackage stores it."""
    if isinstance(cell, (str, float, int, bytes)):
        return cell
    if isinstance(cell, (QtCore.QDate, QtCore.QDateTime, QtCore.QTime)):
        iso = QtCore.Qt.DateFormat.ISODate if isinstance(cell, QtCore.QDate) else QtCore.Qt.DateFormat.ISODateWithMs
        return cell.toString(iso) or None
    if isinstance(cell, QtCore.QByteArray):
        return bytes(cell)
    if isinstance(cell, (list, dict)):
        return json.dumps(cell, ensure_ascii=False, default=_stored_value)
    return None if cell is None or isinstance(cell, type(NULL)) else str(cell)
