"""Inputs that come from text tables, workbooks, archives and KML files.

QGIS misreads many such files, or cannot open them, so Redstart's own reader reads them. What the user did to the layer
in the project still counts: its CRS, its coordinate fields, its filter and its selection.
"""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from qgis.core import (
    NULL,
    QgsExpression,
    QgsExpressionContext,
    QgsFeature,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ..algorithms.errors import InputError
from ..algorithms.runtime.monitor import note
from ..algorithms.tables.archives import WORKBOOKS
from ..algorithms.tables.delimited import NoHeader
from ..algorithms.tables.reading import read_table, table_cells, with_fields
from ..algorithms.tables.table import Fields, Table
from ..algorithms.tables.vectors import FOLDERED, warn_of_other_layers
from .layers import Features, read_features, wkt
from .rows import Rows

_TEXT = (".csv", ".tsv", ".txt", ".psv")


class TableInput:
    """One parameter's points or table. It is made on the main thread, and keeps no layer.

    `source` and `layer` are None if QGIS cannot open the file at `path`. `value` is the parameter's value.
    """

    def __init__(self, source: Any, layer: Any, value: Any, path: str) -> None:
        self._source, self._path, self._sheet = source, Path(path), ""
        self._axes, self._filters, self._other_layers = Fields(), [], []
        self._selected = bool(getattr(value, "selectedFeaturesOnly", False))
        self._limit = getattr(value, "featureLimit", -1)
        self._read_as_file = layer is None and source is None
        if layer is None:
            return
        self._provider, self._unfiltered = layer.providerType(), layer.source()
        parts = QgsProviderRegistry.instance().decodeUri(self._provider, layer.source())
        self._path, self._sheet = Path(parts.get("path") or ""), parts.get("layerName") or ""
        self._filters = [text for text in (layer.subsetString(), getattr(value, "filterExpression", "")) if text]
        self._read_as_file = os.path.isfile(self._path) and not _is_changed(layer) and self._should_read_as_file(layer)
        if self._provider == "ogr" and layer.source() == parts.get("path") and not self._read_as_file:
            self._other_layers = _layer_names(layer)
        if self._read_as_file and self._is_restricted and self._path.suffix.lower() in WORKBOOKS:
            # The selection is of the sheet that QGIS shows.
            self._sheet = self._sheet or next(iter(_layer_names(layer)), "")

    def _should_read_as_file(self, layer: Any) -> bool:
        suffix = self._path.suffix.lower()
        if self._provider == "ogr":
            self._unfiltered = layer.source().partition("|subset=")[0]
            if suffix in FOLDERED:
                return layer.source() == self._unfiltered and "|" not in layer.source() and not self._is_restricted
            return suffix in (*_TEXT, *WORKBOOKS, ".zip", ".gz") and not layer.isSpatial()
        if self._provider != "delimitedtext":
            return False
        url = QUrl.fromEncoded(layer.source().encode())
        query = QUrlQuery(url)
        options = dict(query.queryItems(QUrl.ComponentFormattingOption.FullyDecoded))
        query.removeAllQueryItems("subset")
        url.setQuery(query)
        self._unfiltered = bytes(url.toEncoded()).decode()
        self._axes = Fields(options.get("xField", ""), options.get("yField", ""))
        # With these settings the user has told QGIS what no reader could find out.
        by_hand = (
            options.get("type") == "regexp"
            or options.get("useHeader", "").lower() in ("no", "n", "false")
            or not re.match("(?i)utf|system|windows-1252|iso-8859-1$|latin1", options.get("encoding", "utf"))
        )
        return not by_hand and (bool(self._axes.x) or not layer.isSpatial())

    @property
    def _is_restricted(self) -> bool:
        return bool(self._selected or self._filters or self._limit >= 0)

    def read(self, points_only: bool, fields: Fields | None = None) -> Features:
        """Return the rows as a table and as features. With `points_only`, they must have coordinates."""
        fields = fields or Fields()
        if not self._read_as_file:
            return self._from_layer(points_only, fields)
        asked = fields if fields.x or fields.y else replace(fields, x=self._axes.x, y=self._axes.y)
        crs = (
            wkt(self._source.sourceCrs())
            if self._source is not None and (asked.x, asked.y) == (self._axes.x, self._axes.y)
            else ""
        )
        try:
            table = read_table(self._path, asked, crs, self._sheet, points_only)
        except InputError as error:
            # QGIS may have been given a separator or a header line that our reader does not know.
            if self._axes.x:
                return self._from_layer(points_only, fields)
            if not (points_only and isinstance(error, NoHeader)):
                raise
            # The algorithm then lists the columns, from which the user can choose the coordinates.
            table = read_table(self._path, asked, crs, self._sheet, need_positions=False)
        rows = self._visible_rows(table, asked, points_only) if self._is_restricted else np.arange(len(table))
        if len(rows) < len(table):
            note(
                f"The layer's selection or filter leaves {len(rows):,} of the {len(table):,} rows of {self._path.name}."
            )
        return _as_features(table.take(rows), bool(table.crs))

    def _from_layer(self, points_only: bool, fields: Fields) -> Features:
        if len(self._other_layers) > 1:
            warn_of_other_layers(self._path.name, self._other_layers)
        found = read_features(self._source, points_only)
        if fields.x or fields.y:
            return replace(found, table=with_fields(found.table, fields), geometry_type=QgsWkbTypes.Type.NoGeometry)
        table = found.table
        return replace(found, table=replace(table, fields=replace(fields, x=table.fields.x, y=table.fields.y)))

    def _visible_rows(self, table: Table, fields: Fields, need_positions: bool) -> np.ndarray:
        """Return the positions of the rows that the layer's filter and selection leave."""
        lines = table.frame.index
        options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
        options.skipCrsValidation = True
        agrees = QgsVectorLayer(self._unfiltered, "", self._provider, options).featureCount() == len(table)
        if not (agrees or self._selected):
            rows = np.flatnonzero(self._passing(table))
            return rows if self._limit < 0 else rows[: self._limit]
        features = list(self._source.getFeatures())
        ids = [feature.id() for feature in features]
        # These number their features by line, and GDAL's CSV driver counts them from 1.
        if self._provider == "delimitedtext" or self._path.suffix.lower() in WORKBOOKS:
            return np.flatnonzero(lines.isin(ids))
        if agrees:
            return np.sort(np.array(ids, int)) - 1
        cells = table_cells(self._path, fields, self._sheet, need_positions)
        return np.flatnonzero(lines.isin(self._lines_like(features, cells)))

    def _passing(self, table: Table) -> np.ndarray:
        """Return which rows pass the filters, including rows that QGIS does not see."""
        rows = _as_features(table, spatial=True)
        expression = QgsExpression(" AND ".join(f"({text})" for text in self._filters) or "true")
        context = QgsExpressionContext()
        context.setFields(rows.fields)
        passes = []
        for feature, attributes in zip(rows.features, rows.attributes):
            feature.setFields(rows.fields)
            feature.setAttributes(attributes)
            context.setFeature(feature)
            passes.append(bool(expression.evaluate(context)))
            if expression.hasParserError() or expression.hasEvalError():
                raise self._mismatch_error("filter")
        return np.array(passes, bool)

    def _lines_like(self, features: list[Any], cells: pd.DataFrame) -> list[int]:
        """Return the lines with the features' letters and digits, however QGIS split and decoded them."""
        lines: dict[str, list[int]] = {}
        for line, row in zip(cells.index, cells.to_numpy()):
            lines.setdefault(_alphanumerics(row), []).append(line)
        found = []
        for feature in features:
            key = _alphanumerics([str(cell) for cell in feature.attributes() if cell != NULL])
            if lines.get(key):
                found.append(lines[key].pop(0))
            elif key and key != _alphanumerics(cells.columns) and feature.id() >= min(cells.index, default=0) - 1:
                raise self._mismatch_error("selection")
        return found

    def _mismatch_error(self, what: str) -> InputError:
        return InputError(
            f"QGIS does not show the rows of {self._path.name} as they are written, so the layer's {what} cannot be "
            f"applied. Read the file with “Import occurrences”, and make the {what} on that layer."
        )


def _layer_names(layer: Any) -> list[str]:
    """Return the names of all layers in the layer's file. QGIS lists one of mixed shapes once for each shape."""
    provider = layer.dataProvider()
    return list(dict.fromkeys(entry.split(provider.sublayerSeparator())[1] for entry in provider.subLayers()))


def _is_changed(layer: Any) -> bool:
    """Return whether the layer holds what its file does not: unsaved edits, joins or virtual fields."""
    return layer.isModified() or layer.fields().count() != layer.dataProvider().fields().count()


def _alphanumerics(cells: Any) -> str:
    return re.sub("[^0-9A-Za-z]", "", "".join(cells))


def _as_features(table: Table, spatial: bool) -> Features:
    frame = table.frame
    features: list[QgsFeature] = [
        feature for batch in Rows(frame[[]], table if spatial else None).batches() for feature in batch
    ]
    for number, feature in enumerate(features):
        feature.setId(number)
    attributes = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    kind = QgsWkbTypes.Type.Point if spatial else QgsWkbTypes.Type.NoGeometry
    return Features(table, features, attributes, Rows(frame.iloc[:0]).fields, kind)
