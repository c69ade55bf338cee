"""What the panel asks of the map canvas."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsCoordinateTransform, QgsProject, QgsReferencedRectangle


def view_of(canvas: Any) -> Any:
    return QgsReferencedRectangle(canvas.extent(), canvas.mapSettings().destinationCrs())


def to_layer(canvas: Any, layer: Any) -> Any:
    return QgsCoordinateTransform(canvas.mapSettings().destinationCrs(), layer.crs(), QgsProject.instance())
