"""How output layers of points and polygons look."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsFillSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsSingleSymbolRenderer,
    QgsVectorLayerSimpleLabeling,
)

from ..algorithms.mapping.palette import EXTENT, SITE


def outlines(layer: Any) -> None:
    """Draw polygons without a fill, so that the map under them shows."""
    symbol = QgsFillSymbol.createSimple({"style": "no", "outline_color": EXTENT, "outline_width": "0.5"})
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))


def ranked_points(layer: Any) -> None:
    """Draw points with their rank beside them."""
    layer.setRenderer(QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple({"color": SITE, "size": "3"})))
    labels = QgsPalLayerSettings()
    text = labels.format()
    halo = text.buffer()
    halo.setEnabled(True)
    text.setBuffer(halo)
    labels.setFormat(text)
    labels.fieldName, labels.dist = "rank", 1.5
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)
