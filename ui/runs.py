"""Finished runs and other new layers in the project. A run lives as long as its map layer."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMarkerSymbol,
    QgsProject,
    QgsRasterLayer,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QCoreApplication

from .look import ACCENT
from .study import relative_paths, resolve_path

FILES = {
    "SUITABILITY": "suitability.tif",
    "NO_ANALOGUE": "no_analogue.tif",
    "BINARY": "binary.tif",
    "RANGE": "range.tif",
    "REPORT": "report.html",
    "MODEL": "model.redstart",
    "RECORDS": "records.gpkg",
    "DETAILS": "details.json",
    "SCRIPT": "script.py",
}
_MARK, _RECORDS_MARK = "redstart/run", "redstart/run_records"
_NOTES = {"rasters", "names", "bands", "relative", "threshold"}
_DETAILS = {
    "headline",
    "beats_chance",
    "score_sentence",
    "cautions",
    "selected",
    "importance",
    "curves",
    "thresholds",
    "top",
    "tradeoff",
}


@dataclass(frozen=True)
class Run:
    """A finished run in the project. `notes` holds what the files do not: the rasters and the slider's threshold."""

    layer: Any
    details: dict[str, Any]
    notes: dict[str, Any]

    @classmethod
    def of(cls, layer: Any) -> Run | None:
        try:
            details = json.loads(Path(layer.source()).with_name(FILES["DETAILS"]).read_text(encoding="utf-8"))
            run = cls(layer, details, json.loads(layer.customProperty(_MARK)))
        except (OSError, ValueError, TypeError):
            return None
        return run if layer.isValid() and _DETAILS.issubset(details) and _NOTES.issubset(run.notes) else None

    def file(self, output: str) -> Path:
        return Path(self.layer.source()).with_name(FILES[output])

    def rasters(self) -> list[Any]:
        """Return the rasters as they were given or, if a layer has since been removed or renamed, straight from the
        files.
        """
        relative, names = self.notes["relative"], self.notes["names"]
        unchanged = names == _layer_names(list(names))
        return [
            resolve_path(entry, relative) if isinstance(entry, str) else [resolve_path(entry[0], relative), *entry[1:]]
            for entry in self.notes["rasters" if unchanged else "bands"]
        ]

    def remember(self, **notes: Any) -> None:
        self.notes.update(notes)
        self.layer.setCustomProperty(_MARK, json.dumps(self.notes))
        QgsProject.instance().setDirty(True)


def is_run(layer: Any) -> bool:
    return bool(layer.customProperty(_MARK))


def records_of_runs() -> list[Any]:
    return [layer for layer in QgsProject.instance().mapLayers().values() if layer.customProperty(_RECORDS_MARK)]


def run_layers() -> list[Any]:
    """Return the runs' maps in the order of the layer tree, where the newest is on top."""
    layers = (node.layer() for node in QgsProject.instance().layerTreeRoot().findLayers())
    return [layer for layer in layers if layer is not None and is_run(layer)]


def title_of(layer: Any) -> str:
    return Path(layer.source()).parent.name


def notes_on(given: dict[str, Any], bands: list[list[Any]]) -> dict[str, Any]:
    rasters = given["PREDICTORS"]
    return {
        "rasters": rasters,
        "names": _layer_names([entry for entry in rasters if isinstance(entry, str)]),
        "bands": bands,
        "relative": relative_paths([*rasters, *(path for path, *_ in bands)]),
        "threshold": 0,
        "study_area": given.get("STUDY_AREA", ""),
    }


def _layer_names(entries: list[str]) -> dict[str, str]:
    return {layer.id(): layer.name() for layer in map(QgsProject.instance().mapLayer, entries) if layer}


def add_run(folder: Path, notes: dict[str, Any]) -> Any:
    """Put a run's maps and records in a group of their own, and return the map of suitability."""
    suitability = QgsRasterLayer(str(folder / FILES["SUITABILITY"]), QCoreApplication.translate("Runs", "Suitability"))
    suitability.setCustomProperty(_MARK, json.dumps(notes))
    records = QgsVectorLayer(str(folder / FILES["RECORDS"]), QCoreApplication.translate("Runs", "Records"))
    records.setCustomProperty(_RECORDS_MARK, True)
    rules = QgsRuleBasedRenderer.Rule(None)
    for label, test, colour in (
        (QCoreApplication.translate("Runs", "used"), "\"fate\" = 'used'", "white"),
        (QCoreApplication.translate("Runs", "left out"), "\"fate\" NOT IN ('used', 'of another species')", "#8b9299"),
    ):
        dot = _dot(colour)
        dot.symbolLayer(0).setRenderingPass(int(colour == "white"))
        rules.appendChild(QgsRuleBasedRenderer.Rule(dot, 0, 0, test, label))
    records.setRenderer(QgsRuleBasedRenderer(rules))
    veil, likely = (
        QgsRasterLayer(str(folder / FILES[output]), title)
        for output, title in (
            ("NO_ANALOGUE", QCoreApplication.translate("Runs", "No analogue")),
            ("RANGE", QCoreApplication.translate("Runs", "Likely range")),
        )
    )
    add_group(folder.name, [records, likely, veil, suitability])
    QgsProject.instance().layerTreeRoot().findLayer(likely.id()).setItemVisibilityChecked(False)
    return suitability


def bring_forward(layer: Any) -> None:
    """Show this run's layers and hide those of the others, which would cover them."""
    root = QgsProject.instance().layerTreeRoot()
    for other in run_layers():
        node = root.findLayer(other.id())
        if other is layer:
            node.setItemVisibilityCheckedParentRecursive(True)
        else:
            (node.parent() if node.parent().name() == title_of(other) else node).setItemVisibilityChecked(False)


def records_layer(path: str, name: str) -> Any:
    layer = QgsVectorLayer(path, name)
    layer.setRenderer(QgsSingleSymbolRenderer(_dot(ACCENT)))
    return layer


def add_group(name: str, layers: list[Any]) -> None:
    project = QgsProject.instance()
    group = project.layerTreeRoot().insertGroup(0, name)
    for layer in project.addMapLayers(layers, False):
        group.addLayer(layer)


def _dot(colour: str) -> Any:
    return QgsMarkerSymbol.createSimple(
        {"color": colour, "size": "1.4", "outline_color": "#22272e", "outline_width": "0.15"}
    )
