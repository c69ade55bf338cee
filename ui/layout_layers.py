"""The outlines on a run's print layout. They join the run's group, since a layout shows only the project's layers."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from qgis.core import QgsFillSymbol, QgsLineSymbol, QgsProject, QgsSingleSymbolRenderer, QgsVectorLayer
from qgis.PyQt.QtCore import QCoreApplication

from ..processing_provider.settings import world_map_file
from .run_group import add_to_run
from .runs import Run

_MARK = "redstart/outline"


def country_outlines(run: Run) -> Any:
    """Return the countries of QGIS's world map as thin lines, or None if this QGIS lacks it."""
    symbol = QgsFillSymbol.createSimple({"style": "no", "outline_color": "#55595f", "outline_width": "0.2"})
    name = QCoreApplication.translate("Layout", "Countries")
    return _outline(run, f"{world_map_file()}|layername=countries", name, symbol)


def study_area_outline(run: Run) -> Any:
    """Return the edge of the run's study area, or None if it has none. Its file is made on first use."""
    lines, path = run.details.get("study_area"), run.file("DETAILS").with_name("study_area.geojson")
    if not lines:
        return None
    content = json.dumps({"type": "MultiLineString", "coordinates": lines}).encode()
    if not path.exists() or path.read_bytes() != content:
        path.write_bytes(content)
    symbol = QgsLineSymbol.createSimple({"color": "#e0308c", "width": "0.4", "capstyle": "round"})
    return _outline(run, str(path), QCoreApplication.translate("Layout", "Study area"), symbol)


def _outline(run: Run, source: str, name: str, symbol: Any) -> Any:
    for layer in QgsProject.instance().mapLayers().values():
        if layer.customProperty(_MARK) == run.layer.id() and Path(layer.source()) == Path(source):
            return layer
    layer = QgsVectorLayer(source, name, "ogr", QgsVectorLayer.LayerOptions(loadDefaultStyle=False))
    if not layer.isValid():
        return None
    layer.setCustomProperty(_MARK, run.layer.id())
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))
    layer.setReadOnly(True)
    return add_to_run(run, layer, visible=False)
