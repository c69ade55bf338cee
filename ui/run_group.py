"""The layers that belong with a run: those that it loaded, and those made from it later."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProject

from .runs import Run


def layer_of(run: Run, output: str) -> Any:
    """Return the project's layer of one of the run's files, or None."""
    path = run.file(output)
    layers = (run.layer, *QgsProject.instance().mapLayers().values())
    return next((layer for layer in layers if layer.isValid() and Path(layer.source().partition("|")[0]) == path), None)


def add_to_run(run: Run, layer: Any, visible: bool = True) -> Any:
    """Put a layer in the run's group, over its maps and under its records, and return the layer."""
    project = QgsProject.instance()
    group = project.layerTreeRoot().findLayer(run.layer.id()).parent()
    records = layer_of(run, "RECORDS")
    on_top = records is not None and group.findLayerIds()[0] == records.id()
    group.insertLayer(int(on_top), project.addMapLayer(layer, False)).setItemVisibilityChecked(visible)
    return layer
